"""Lets any numeric column be drawn, a plug-in's counters included."""

from __future__ import annotations

import difflib
from dataclasses import replace

from .chart import Chart
from .means import INTERVALS, Measure, against
from .results import BadResults, Group, Results

NOT_FIGURES = {"threads", "seed", "repeat", "build"}
OVER_THE_BASELINE = ("speedup", "efficiency", "search_overhead")


def column_names(results: Results) -> list[str]:
    """The columns of summary.csv and runs.csv that have numbers."""
    tables = [
        table.select_dtypes("number").dropna(axis="columns", how="all") for table in (results.summary, results.runs)
    ]
    names = dict.fromkeys(str(name) for table in tables for name in table.columns)
    return [name for name in names if name not in NOT_FIGURES]


def with_mean_of(results: Results, group: Group, column: str) -> Group:
    """Averages a column of runs.csv as the summary would: the median of the repeats, then the mean of the instances."""
    solved = results.runs[results.runs["status"] == "solved"]
    medians = solved[column].astype(float).groupby([solved["variant"], solved["instance"]]).median()
    compared = results.instances[results.instances["compared"]].set_index(["variant", "instance"]).index
    means = medians.reindex(compared).groupby(level="variant").mean()
    return replace(group, summary=group.summary.assign(**{column: group.summary["variant"].map(means)}))


def chart_of_column(results: Results, group: Group, column: str, x: str) -> Chart:
    """The column against the workers, or against the swept option `x`."""
    if column not in group.summary:
        group = with_mean_of(results, group, column)
    # Times are on one clock or the other, and a reader must know which.
    is_timed = column.endswith(("_s", "_share", "_rate")) and column not in ("search_s", "setup_s", "cpu_s", "system_s")
    label = column.replace("{", "{{").replace("}", "}}") + (" ({kind})" if is_timed or "speedup" in column else "")
    caption = f"The column {column}." + (INTERVALS if f"{column}_low" in group.summary else "")
    is_relative = column.startswith(OVER_THE_BASELINE)
    return against(results, group, Measure(f"column-{column}", column, label, caption, is_relative=is_relative), x)


def check_column(results: Results, column: str) -> None:
    names = column_names(results)
    if column not in names:
        nearest = difflib.get_close_matches(column, names, n=3) or names
        raise BadResults(f"{results.folder}: no column {column!r} has numbers; choose from {', '.join(nearest)}")
