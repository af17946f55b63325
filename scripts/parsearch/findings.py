"""What an experiment found: the fastest search for each instance set and worker count."""

from __future__ import annotations

import re

import numpy as np

from .caveats import CAVEATS, explained, marks
from .conditions import fields
from .contest import NOISE, judge, setbacks
from .results import Group, Results
from .table import NONE, Table, decimals, digits

MOST_SENTENCES = 8
MARKS = "".join(mark for mark, _ in CAVEATS.values())


def of_group(results: Results, group: Group) -> list[dict[str, str]]:
    found = []
    by_field = fields(results, group.summary[~group.summary["is_baseline"]])
    for setting, own in [(field.label, own) for field in by_field for _, own in field.rows.groupby("threads")]:
        if verdict := judge(results, own):
            first, winner, runner_up = own.iloc[0], verdict.winner, verdict.runner_up
            figures = results.of_variant(winner["variant"]).reindex(
                index=verdict.instances, columns=["speedup", "cost_ratio"]
            )
            speedup, cost_ratio = np.exp(figures.astype(float).apply(np.log).mean())
            behind = [
                f"{row['search']} ({row['solved']}/{row['instances']}, {cause})"
                for cause, rows in setbacks(results, own).items()
                for row in rows
                if row["solved"] < winner["solved"]
            ]
            found.append(
                {
                    "set": group.heading,
                    "setting": setting or NONE,
                    "workers": str(first["threads"]),
                    "fastest": winner["search"] + marks(winner),
                    "speedup": digits(speedup),
                    "baseline": NONE if group.baseline or winner["is_baseline"] else winner["baseline_search"],
                    "lead": verdict.lead,
                    "over": NONE if runner_up is None else runner_up["search"] + marks(runner_up),
                    "compared on": str(len(verdict.instances)) if len(verdict.instances) < first["instances"] else NONE,
                    "it solved": f"{winner['solved']}/{winner['instances']}",
                    "most solved": str(own["solved"].max()) if own["solved"].max() > winner["solved"] else NONE,
                    "cost ratio": decimals(cost_ratio) if cost_ratio > 1 else NONE,
                    "solved fewer": "\n".join(behind) or NONE,
                }
            )
    return found


def findings(results: Results) -> Table | None:
    found = [line for group in results.groups() for line in of_group(results, group)]
    caption = "Each row compares its searches and their baseline on the instances that all of them solved. "
    table = Table("findings", caption + NOISE + explained("".join(line["fastest"] + line["over"] for line in found)))
    for column in found[0] if found else []:
        if any(line[column] != NONE for line in found):
            table.add(column, [line[column] for line in found])
    return table if found else None


def sentence_on(group: Group, line: dict[str, str]) -> str:
    workers = group.workers.removesuffix("s") if line["workers"] == "1" else group.workers
    where = ", ".join(part for part in [group.title, line["setting"], group.how] if part != NONE)
    sentence = f"{where} on {line['workers']} {workers}: {line['fastest']} "
    baseline = group.baseline or line["baseline"]
    has_speedup = baseline not in (NONE, line["fastest"].rstrip(MARKS)) and line["speedup"] != NONE
    # Searches that solved fewer instances took no part, however fast they were on those.
    if line["over"] == NONE:
        sentence += f"solved the most instances ({line['it solved']})"
    elif line["solved fewer"] != NONE:
        sentence += f"is fastest of those that solved {line['it solved']}"
    else:
        sentence += "is fastest"
    if has_speedup:
        sentence += f", {'and is ' if line['over'] == NONE else ''}{line['speedup']} times as fast as {baseline}"
    if line["over"] != NONE and line["lead"].startswith("("):
        sentence += f". Its lead over {line['over']} is within the noise"
    elif line["over"].rstrip(MARKS) not in (NONE, baseline):
        sentence += f". It leads {line['over']} by {line['lead']}"
    # The sentence opens with the settings, so the names need not repeat them.
    for setting in line["setting"].split(", "):
        sentence = re.sub(rf" {re.escape(setting.replace(' ', '='))}(?![\w/]|\.\d)", "", sentence)
    return sentence + "." + explained(line["fastest"] + line["over"])


def in_words(results: Results) -> list[str]:
    """For the terminal: a sentence on the fastest search of each group and setting, at its most workers."""
    sentences = []
    for group in results.groups():
        # A setting's lines are in the order of their workers, so the last one stays.
        by_setting = {line["setting"]: line for line in of_group(results, group)}
        sentences += [sentence_on(group, line) for line in by_setting.values()]
    if len(sentences) > MOST_SENTENCES:
        return [*sentences[:MOST_SENTENCES], f"{len(sentences) - MOST_SENTENCES} more findings are in the report."]
    return sentences
