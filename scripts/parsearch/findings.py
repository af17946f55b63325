"""What an experiment found: the fastest search for each instance set and worker count."""

from __future__ import annotations

from .conditions import fields
from .contest import NOISE, judge
from .results import Group, Results
from .table import NONE, Table, decimals, digits


def of_group(results: Results, group: Group) -> list[dict[str, str]]:
    found = []
    by_field = fields(results, group.summary[~group.summary["is_baseline"]])
    for setting, own in [(field.label, own) for field in by_field for _, own in field.rows.groupby("threads")]:
        if verdict := judge(results, own):
            first, winner = own.iloc[0], verdict.winner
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
    caption = "Times are compared on the instances that every search solved. "
    table = Table("findings", caption + NOISE)
    for column in found[0] if found else []:
        if any(line[column] != NONE for line in found):
            table.add(column, [line[column] for line in found])
    return table if found else None
