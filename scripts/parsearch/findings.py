"""What an experiment found: the fastest search for each instance set and worker count."""

from __future__ import annotations

import pandas as pd

from .contest import NOISE, judge
from .names import SELF_EXPLAINING
from .results import Group, Results
from .table import NONE, Table, decimals, digits

# These make it another problem or another machine, so searches are compared only where they are equal.
CONDITIONS = [
    "weight",
    "anytime",
    "expansion_delay",
    "edge_delay",
    "moves",
    "move_cost",
    "tile_cost",
    "goal",
    "gap_cost",
]
CONDITIONS += ["latency", "remote_latency", "bandwidth", "workers_per_machine", "expansion_time", "jitter"]


def conditions_of(rows: pd.DataFrame) -> list[str]:
    """Those that some search sweeps, or in which searches promise different costs."""
    kinds = rows.groupby(SELF_EXPLAINING)
    present = [option for option in CONDITIONS if option in rows]
    promises = [option for option in ["weight", "anytime"] if option in rows and rows[option].nunique() > 1]
    return [option for option in present if option in promises or kinds[option].nunique().max() > 1]


def of_group(results: Results, group: Group) -> list[dict[str, str]]:
    rows, found = group.summary[~group.summary["is_baseline"]], []
    if "weight" in rows:
        # A search that takes no weight has that of its baseline.
        weights = results.summary.set_index("variant")["weight"]
        rows = rows.assign(
            weight=rows["weight"]
            .where(rows["weight"] != "", rows["variant"].map(results.baselines).map(weights))
            .fillna("")
        )
    conditions = conditions_of(rows)
    for _, own in rows.groupby([*conditions, "threads"], sort=False):
        if verdict := judge(results, own):
            first, winner = own.iloc[0], verdict.winner
            setting = ", ".join(f"{option} {first[option]}" for option in conditions if first[option])
            found.append(
                {
                    "set": group.heading,
                    "setting": setting or NONE,
                    "workers": str(first["threads"]),
                    "fastest": winner["search"],
                    "speedup": digits(winner["speedup"]),
                    "lead": verdict.lead,
                    "over": verdict.runner_up["search"],
                    "it solved": f"{winner['solved']}/{winner['instances']}",
                    "most solved": str(own["solved"].max()) if own["solved"].max() > winner["solved"] else NONE,
                    "cost ratio": decimals(winner["cost_ratio"]) if winner["cost_ratio"] > 1 else NONE,
                }
            )
    return found


def findings(results: Results) -> Table | None:
    found = [line for group in results.groups() for line in of_group(results, group)]
    caption = "Times are compared on the instances that every search solved. A lead in brackets is within the noise. "
    table = Table("findings", caption + NOISE)
    for column in found[0] if found else []:
        if any(line[column] != NONE for line in found):
            table.add(column, [line[column] for line in found])
    return table if found else None
