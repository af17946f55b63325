"""What the tables hold: each group's summary, its times per instance, and the table across instance sets."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .caveats import explained, marks
from .conditions import Field, fields
from .latex import fits, latex
from .names import at_threads, latex_parts, without
from .results import BadResults, Group, Results
from .style import at_most_workers
from .table import NONE, Block, Cell, Table, decimals, digits

# The headings of the columns of summary.csv that a summary shows by default, and of some more.
HEADINGS = {
    "solved": "solved",
    "unproved": "stopped with\na solution",
    "evaluation_rate": "evaluations\na second",
    "cost_ratio": "cost\nratio",
    "time": "time (s)",
    "time_spread": "spread",
    "speedup": "speedup",
    "speedup_total": "by total\ntime",
    "self_speedup": "over one\nthread",
    "time_ratio": "time over\nreference",
    "wins": "wins/ties/\nlosses",
    "p_value": "p",
    "search_overhead": "search\noverhead",
    "search_overhead_below": "without\nlast layer",
    "comm_overhead": "comm.\noverhead",
    "load_balance": "load\nbalance",
    "mean_message_size": "message\nsize",
}
# A LaTeX table loses these columns, from the first, until it fits. It keeps the others wherever they say something.
DISPENSABLE = ["mean_message_size", "search_overhead_below", "self_speedup", "speedup_total", "time_spread"]
DISPENSABLE += ["load_balance", "time", "comm_overhead", "search_overhead", "wins", "evaluation_rate"]
ACROSS_SETS = ["speedup", "comm_overhead", "search_overhead"]
SHORT_HEADINGS = {"speedup": "spd", "comm_overhead": "CO", "search_overhead": "SO", "load_balance": "LB"}
MEANINGS = {"spd": "speedup", "CO": "communication overhead", "SO": "search overhead", "LB": "load balance"}
MORE_IS_BETTER = {"speedup", "speedup_total", "self_speedup", "efficiency", "solved", "coverage", "evaluation_rate"}
MORE_IS_BETTER |= {"wins"}
LESS_IS_BETTER = {
    "time",
    "search_s",
    "virtual_s",
    "time_ratio",
    "losses",
    "cost_ratio",
    "peak_rss_bytes",
    "load_balance",
}
LESS_IS_BETTER |= {
    "comm_overhead",
    "search_overhead",
    "search_overhead_below",
    "expanded",
    "expanded_ratio",
    "idle_share",
}


def search_cell(results: Results, name: str, suffix: str = "") -> Cell:
    label, rest = latex_parts(results, name)
    return Cell(name + suffix, latex=(label, rest + suffix) if label else None)


def meanings_of(headings: list[str]) -> str:
    return "".join(f" {short}: {MEANINGS[short]}." for short in headings if short in MEANINGS)


def value_of(row: pd.Series, column: str) -> float:
    clock = "virtual_s" if row["backend"] == "sim" else "search_s"
    return float(row.get(clock if column == "time" else column, math.nan))


def number(value: float, column: str) -> str:
    if column in ["solved", "unproved", "wins", "ties", "losses", "instances", "compared"]:
        return NONE if math.isnan(value) else f"{value:.0f}"
    if column == "p_value" and value < 0.001:
        return "<0.001"
    return decimals(value) if any(word in column for word in ["overhead", "balance", "spread"]) else digits(value)


def summary_text(row: pd.Series, column: str) -> str:
    text, low, high = number(value_of(row, column), column), *(row.get(column + end) for end in ["_low", "_high"])
    if column == "solved":
        return f"{text}/{row['instances']}"
    if column == "wins" and text != NONE:
        return "/".join(number(row[each], each) for each in ["wins", "ties", "losses"])
    if column in ["speedup", "time_ratio"] and low is not None and high is not None and low < high:
        return f"{text} [{digits(low)}, {digits(high)}]"
    return NONE if column == "self_speedup" and row["threads"] == 1 else text


def default_columns(group: Group) -> list[str]:
    """Those that say something of this group."""
    rows = group.summary
    is_shown = {
        "unproved": rows["unproved"].max() > 0,
        "evaluation_rate": group.is_greedy,
        "cost_ratio": rows["cost_ratio"].max() > 1,
    }
    return [column for column in HEADINGS if is_shown.get(column, True)]


def printed_summary(results: Results, group: Group, columns: list[str] | None, inches: float) -> Table:
    """For LaTeX: with short headings, and with as many of the default columns as fit."""
    if columns:
        return summary(results, group, columns, is_short=True)
    columns = default_columns(group)
    if (group.summary["solved"] == group.summary["instances"]).all():
        columns.remove("solved")
    # Only the time compares searches that have no speedups, or speedups over different baselines.
    needed = [] if group.baseline and group.summary["speedup"].notna().any() else ["time"]
    for dispensable in DISPENSABLE:
        if fits(summary(results, group, columns, is_short=True), inches):
            break
        columns = [column for column in columns if column != dispensable or column in needed]
    return summary(results, group, columns, is_short=True)


def summary(results: Results, group: Group, columns: list[str] | None = None, is_short: bool = False) -> Table:
    rows = [row for _, row in group.summary.iterrows()]
    searches = [search_cell(results, row["search"], marks(row)) for row in rows]
    workers = [Cell(f"{row['threads']}{'*' if row['oversubscribed'] else ''}") for row in rows]
    unit = group.workers.split()[-1] if is_short else group.workers.replace(" ", "\n")
    names = Block([Cell("search"), Cell(unit)], [searches, workers])
    table, shown = Table("summary" + group.stem, f"{group.heading}. ", [names]), {}
    table.row_names = [search_cell(results, row["search"], at_threads(row) + marks(row)) for row in rows]
    table.baseline = search_cell(results, group.baseline) if group.baseline else None
    headings = HEADINGS | (SHORT_HEADINGS | {"speedup": "speedup"} if is_short else {})
    for column in columns or default_columns(group):
        cells = [summary_text(row, column) for row in rows]
        if set(cells) != {NONE}:
            table.add(headings.get(column, column.replace("_", " ")), cells)
            shown[column] = cells
    if not group.baseline:
        table.add("baseline", [search_cell(results, row["baseline_search"]) for row in rows])
    if group.summary["compared"].any():
        table.caption += f"Means over {group.compared} that every search solved; ratios have geometric means."
    else:
        table.caption += "No instance was solved by every search, so there are no means."
    compared = results.of_variant(group.key("variant")).query("compared").index
    least, reference = (results.meta["summary"][key] for key in ["min_baseline_s", "reference"])
    notes = [
        (True, f"The baseline is {group.baseline or 'named in each row'}."),
        (0 < len(compared) <= 8, f"The instances: {', '.join(compared)}."),
        (least, f"Instances whose baseline takes under {least or 0:g} s are left out."),
        (any("[" in cell for cells in shown.values() for cell in cells), "Brackets hold 95% bootstrap intervals."),
        ("time_spread" in shown, "The spread is the range of the repeats' times over their median."),
        ({"time_ratio", "wins", "p_value"} & set(shown), f"The reference is {reference}."),
        ("p_value" in shown, "p is from Wilcoxon's signed-rank test, with Holm's correction."),
        (group.summary["oversubscribed"].any(), "*More threads than cores, so no speedup is given."),
    ]
    table.caption += "".join(f" {note}" for applies, note in notes if applies)
    table.caption += meanings_of([headings.get(column, "") for column in shown]) + explained("".join(map(marks, rows)))
    return table


def per_instance(results: Results, group: Group) -> Table:
    variants = [row for _, row in results.with_baselines(group.summary).iterrows()]
    own = [results.of_variant(row["variant"]) for row in variants]
    instances = list(dict.fromkeys(instance for rows in own for instance in rows.index))
    costs = pd.concat([rows["cost"] for rows in own]).groupby(level=0).min().reindex(instances)
    first = [[Cell(name) for name in instances], [Cell(NONE if math.isnan(cost) else f"{cost:.10g}") for cost in costs]]
    # Leading zeros would double the width of the table.
    unit, per_second = (
        ("milliseconds", 1000) if max(rows[group.clock].fillna(0).max() for rows in own) < 1 else ("seconds", 1)
    )
    caption = f"{group.heading}. The least cost found, and each search's median {unit}; a dash is unsolved."
    caption += explained("".join(map(marks, variants)))
    table = Table(f"instances{group.stem}-1", caption, [Block([Cell("instance"), Cell("cost")], first)], True)
    table.row_names = [Cell(f"{name.text} (cost {cost.text})") for name, cost in zip(*first)]
    for row, rows in zip(variants, own):
        name = search_cell(
            results, row["search"], at_threads(row) + ("*" if row["oversubscribed"] else "") + marks(row)
        )
        table.add(name, [digits(per_second * time) for time in rows[group.clock].reindex(instances)])
    return table


@dataclass
class Line:
    """A row of the table across sets, with the figures of each search at its thread count."""

    name: str
    figures: dict[tuple[str, int], pd.Series]


def lines_of(results: Results, joined: Group, name: str, field: Field, by_instance: bool) -> list[Line]:
    """Only searches that have the field's most workers, or one, can stand side by side."""
    rows = at_most_workers(field.rows)
    rows = rows[rows["threads"].isin([1, rows["threads"].max()])]
    own = {(without(row, *field.settings), row["threads"]): row for _, row in rows.iterrows()}
    baselines = dict.fromkeys(rows["baseline_search"])
    is_surprising = joined.baseline == "" and not results.with_other_heuristic(rows).empty
    name = ", ".join(filter(None, [name, field.label, f"against {' or '.join(baselines)}" if is_surprising else ""]))
    if not own or not by_instance:
        return [Line(name, own)] if own else []
    frames, lines = {key: results.of_variant(row["variant"]) for key, row in own.items()}, []
    for instance in next(iter(frames.values())).index:
        figures = {key: frame.loc[[instance]].iloc[0] for key, frame in frames.items() if instance in frame.index}
        lines.append(Line(f"{name} {instance}".strip(), figures))
    return lines


def across_sets(results: Results, joined: Group, columns: list[str] | None, by_instance: bool) -> Table | None:
    """A row per set or instance, and some columns per search."""
    searches = joined.summary[~joined.summary["is_baseline"]]
    parts, lines = searches.groupby(["set", "heuristic"], sort=False), []
    for _, rows in parts:
        name = rows["set"].iloc[0] if parts.ngroups > 1 or not by_instance else ""
        name += f", {rows['heuristic'].iloc[0]}" if parts.ngroups > searches["set"].nunique() else ""
        for field in fields(results, rows):
            lines += lines_of(results, joined, name, field, by_instance)
    counts = {max(threads for _, threads in line.figures) for line in lines}
    shown = {row["search"] for line in lines for row in line.figures.values()}
    if not lines:
        return None

    columns = columns or ACROSS_SETS
    headings = [SHORT_HEADINGS.get(column, HEADINGS.get(column, column.replace("_", " "))) for column in columns]
    workers = f" on {max(counts)} {joined.workers}" if len(counts) == 1 and max(counts) > 1 else ""
    unit = "instance" if by_instance else "set"
    means = "" if by_instance else " Means are over the instances of a set that every search solved."
    baseline = joined.baseline or f"{joined.key('baseline')} with the same settings"
    against = "" if "against" in joined.name else f", against {baseline}"
    caption = f"{joined.heading}{workers}{against}. The best of each {unit} is bold.{meanings_of(headings)}{means}"
    caption += explained("".join(marks(row) for line in lines for row in line.figures.values()))
    if left_out := [search for search in dict.fromkeys(searches["search"]) if search not in shown]:
        caption += f" Left out, for lack of a run on as many workers: {', '.join(left_out)}."
    table = Table("across" + joined.stem, caption, has_searches_across=True)
    table.baseline = search_cell(results, joined.baseline) if joined.baseline else None
    table.add(unit, [line.name for line in lines])
    for key in dict.fromkeys(key for line in lines for key in line.figures):
        search, threads = key
        block = Block([], [], search_cell(results, search, "" if workers and threads > 1 else f" @ {threads}"))
        for column, heading in zip(columns, headings):
            cells = [ranked_cell(line.figures, key, column, is_marked=not block.columns) for line in lines]
            if any(cell.text != NONE for cell in cells):
                block.header.append(Cell(heading))
                block.columns.append(cells)
        table.blocks += [block] if block.columns else []
    return table


def ranked_cell(rows: dict[tuple[str, int], pd.Series], key: tuple[str, int], column: str, is_marked: bool) -> Cell:
    """Figures that print alike are equally good."""
    values = {other: value for other, row in rows.items() if not math.isnan(value := value_of(row, column))}
    if key not in values:
        return Cell(NONE)
    figure = column.removesuffix("_low").removesuffix("_high")
    best = (max if figure in MORE_IS_BETTER else min)(values.values())
    is_best = figure in MORE_IS_BETTER | LESS_IS_BETTER and number(values[key], column) == number(best, column)
    text = summary_text(rows[key], column) if column == "wins" else number(values[key], column)
    return Cell(text + (marks(rows[key]) if is_marked else ""), is_bold=is_best and len(values) > 1)


class Tables:
    """All the tables of a folder. `columns` are those of summary.csv, or `time`."""

    def __init__(self, results: Results, columns: list[str] | None = None, by_instance: bool = False) -> None:
        numeric = ["time", *results.summary.select_dtypes("number").columns]
        for column in (column for column in columns or [] if column not in numeric):
            raise BadResults(f"--columns: summary.csv has no figure {column!r}; some are {', '.join(HEADINGS)}")
        self.results, self.columns = results, columns
        self.summaries = [summary(results, group, columns) for group in results.groups()]
        self.instances = [per_instance(results, group) for group in results.groups()]
        across = (across_sets(results, group, columns, by_instance) for group in results.groups("set", "heuristic"))
        self.across = [table for table in across if table]

    def write(self, folder: Path, inches: float) -> None:
        files = {"summary": self.summaries, "instances": self.instances, "across": self.across}
        texts = {f"{name}.md": [table.markdown() for table in tables] for name, tables in files.items()}
        files["summary"] = [printed_summary(self.results, own, self.columns, inches) for own in self.results.groups()]
        for tables in [files["summary"], self.across]:
            files |= {table.key: [table] for table in tables if len(tables) > 1}
        for name, tables in files.items():
            texts[f"{name}.tex"] = ["% Needs booktabs and graphicx.", *(latex(table, inches) for table in tables)]
        folder.mkdir(exist_ok=True)
        for name, parts in texts.items():
            (folder / name).write_text("\n".join(parts), encoding="utf-8")
