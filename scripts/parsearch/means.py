"""Figures of summary.csv: a mean against the workers or any swept option, the overheads, and latencies."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from . import style
from .chart import Chart, Panel, chart_of, panel_of
from .conditions import Field, by_form
from .names import at_threads, shortened, values_of
from .results import LIMITS, Group, Results

INTERVALS = " Bars are 95% bootstrap intervals, where there are at least three instances."
MOST_LINEAR_OVERHEAD = 3
COUNTS = {"coverage", "instances", "solved", "unproved", "compared", "runs", "failures", *LIMITS}


@dataclass
class Measure:
    name: str
    column: str
    label: str
    caption: str
    unit: float = 1
    # Whether it is a ratio to the baseline or between workers, which says nothing of the baseline itself.
    is_relative: bool = True

    @property
    def is_mean(self) -> bool:
        """Whether it is a mean over the instances that every search solved, and not a count over all of them."""
        return self.column not in COUNTS

    def of(self, rows: pd.DataFrame, end: str = "") -> pd.Series:
        return rows.get(self.column + end, rows[self.column] * float("nan")) / self.unit


SPEEDUP = Measure("speedup", "speedup", "{kind} speedup", "Geometric mean speedup over the baseline." + INTERVALS)
MEASURES = [
    SPEEDUP,
    Measure("efficiency", "efficiency", "{kind} speedup per worker", "Efficiency." + INTERVALS),
    Measure("balance", "load_balance", "busiest worker over the mean", "Load balance, in expansions." + INTERVALS),
    Measure("memory", "peak_rss_bytes", "peak memory (MiB)", "Mean peak resident memory of a run.", 2**20, False),
]
OVERHEADS = [
    Measure("comm-overhead", "comm_overhead", "share of nodes sent", "Communication overhead." + INTERVALS),
    Measure("search-overhead", "search_overhead", "share of extra expansions", "Search overhead." + INTERVALS),
]
GREEDY = [
    Measure("coverage", "coverage", "share of instances solved", "Coverage within the limits.", 1, False),
    Measure("evaluations", "evaluation_rate", "{kind} evaluations a second", "Evaluation rate." + INTERVALS, 1, False),
]
COST = Measure("cost", "cost_ratio", "cost over the best known", "The quality of the solutions." + INTERVALS, 1, False)


def against(results: Results, group: Group, measure: Measure, option: str = "threads") -> Chart:
    """A line per search, or a row per search where there is one thread count."""
    rows = group.summary.dropna(subset=[measure.column])
    rows = rows[~rows["is_baseline"]] if measure.is_relative else rows
    name = measure.name.replace(":", "-") + ("" if option == "threads" else f"-by-{option}")
    panels: list[Panel] = []
    if rows.empty or (measure.name in ["balance", "efficiency"] and (rows["threads"] == 1).all()):
        return chart_of(group, name, measure.caption, panels)
    lines = Lines(results, group, measure, option)
    # Each form has a baseline of its own, so their ratios to it do not belong in one panel.
    for field in by_form(rows, option) if measure.is_relative else [Field({}, rows)]:
        said_by_panel = ["form"] if "form" in field.settings else []
        panels += panels_of(lines, replace(field, rows=shortened(field.rows, option, *said_by_panel)))
    return chart_of(group, name, measure.caption, panels)


def panels_of(lines: Lines, field: Field) -> list[Panel]:
    group, option, rows = lines.group, lines.option, field.rows
    counts = sorted(set(rows[~rows["is_baseline"]]["threads"])) or [1]
    if option == "threads" and len(counts) > 1:
        draw = partial(lines.by_threads, rows)
        return [panel_of(group, draw, field.label, 0, of=rows, has_means=lines.measure.is_mean, **field.settings)]
    panels = []
    for count in counts:
        own = rows[(rows["threads"] == count) | rows["is_baseline"]]
        keys: dict[str, Any] = {"has_means": lines.measure.is_mean, "threads": count, **field.settings}
        detail = ", ".join(filter(None, [field.label, f"{count} {group.workers}" if count > 1 else "1 worker"]))
        if option == "threads":
            panels.append(panel_of(group, partial(lines.by_search, own), detail, len(own), of=own, **keys))
        elif len(values_of(own, option)) > 1:
            panels.append(panel_of(group, partial(lines.by_option, own), detail, 0, of=own, **keys))
    return panels


class Lines:
    """The ways to draw one measure."""

    def __init__(self, results: Results, group: Group, measure: Measure, option: str) -> None:
        self.results, self.group, self.measure, self.option = results, group, measure, option
        self.palette = style.Palette(results, option)
        self.label = measure.label.format(kind=group.kind)
        # Where a relative measure says that nothing differs.
        self.level = 0 if "overhead" in measure.column else 1

    def line(self, axes: Axes, x: Any, rows: pd.DataFrame, look: dict[str, Any]) -> None:
        axes.plot(x, self.measure.of(rows), **look)
        ends = self.measure.of(rows, "_low"), self.measure.of(rows, "_high")
        axes.vlines(x, *ends, color=look["color"], alpha=0.4, linewidth=1.8)

    def fit_y(self, axes: Axes, linear_span: float = 16) -> None:
        """The axis is logarithmic if the largest value is over `linear_span` times the least."""
        low, high = axes.yaxis.get_data_interval()
        axes.set_ylabel(self.label)
        if self.measure.name == "coverage":
            axes.set_ylim(0, 1.05)
        else:
            style.logarithmic(axes, axes.yaxis, is_suited=low > 0 and high / low > linear_span)
        # The lines to compare with come later, and must not stretch the axis.
        axes.set_ylim(axes.get_ylim())

    def by_threads(self, rows: pd.DataFrame, axes: Axes) -> None:
        for search, line in rows.sort_values("threads", kind="stable").groupby("search", sort=False):
            self.line(axes, line["threads"], line, self.palette.look(search))
        threads = sorted(set(rows["threads"]))
        is_wide = style.has_scale(axes.xaxis, "log", threads[-1] > 8 * threads[0])
        if is_wide:
            axes.set_xscale("log")
        if self.measure is SPEEDUP:
            # On two axes of one kind, the ideal is a straight line.
            self.fit_y(axes, linear_span=3 if is_wide else math.inf)
        else:
            self.fit_y(axes)
        if self.measure is SPEEDUP and threads[0] < axes.get_ylim()[1]:
            ideal = [threads[0] * (threads[-1] / threads[0]) ** (step / 40) for step in range(41)]
            axes.plot(ideal, ideal, **style.guide(linestyle="--", label="ideal"))
        if self.measure.is_relative:
            axes.axhline(self.level, **style.guide())
        axes.set_xticks(threads, [str(count) for count in threads])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set_xlabel(self.group.workers)

    def by_search(self, rows: pd.DataFrame, axes: Axes) -> None:
        for place, search in enumerate(rows["search"]):
            row, look = rows.iloc[[place]], self.palette.look(search, label=None, linestyle="none")
            axes.plot(self.measure.of(row), [place], **look)
            ends = self.measure.of(row, "_low"), self.measure.of(row, "_high")
            axes.hlines([place], *ends, color=look["color"], alpha=0.4, linewidth=1.8)
        if self.measure.name != "balance":
            low, high = axes.get_xlim()
            is_negative = axes.xaxis.get_data_interval()[0] < 0
            axes.set_xlim(low if is_negative else 0, 1.05 * max(high, 0))
        if self.measure.is_relative:
            axes.axvline(self.level, **style.guide())
        axes.xaxis.set_major_formatter(FuncFormatter(style.short_number))
        axes.set_xlabel(self.label)
        style.list_rows(axes, [style.shown(self.results, search) for search in rows["search"]])

    def by_option(self, rows: pd.DataFrame, axes: Axes) -> None:
        values = values_of(rows, self.option)
        level, rows = rows[rows[self.option] == ""], rows[rows[self.option] != ""]
        rows = rows.assign(position=[values.index(value) for value in rows[self.option]])
        for search, line in rows.sort_values("position", kind="stable").groupby("search", sort=False):
            look = self.palette.look(search)
            if line["position"].duplicated().any():
                look["linestyle"] = "none"
            self.line(axes, line["position"], line, look)
        for search, value in zip(level["search"], self.measure.of(level)):
            look = self.palette.look(search, marker="", linewidth=0.7)
            axes.plot([-0.25, len(values) - 0.75], [value, value], **look)
        self.fit_y(axes)
        if self.measure is SPEEDUP:
            axes.axhline(1, **style.guide(label="baseline"))
        axes.set_xticks(range(len(values)), [style.plain(value) for value in values])
        axes.set_xlabel(self.option)


def overheads(results: Results, group: Group) -> Chart:
    rows = group.summary[group.summary["threads"] > 1].dropna(subset=["comm_overhead", "search_overhead"])
    has_labels = rows["threads"].nunique() > 1 or rows["oversubscribed"].any()

    def draw(axes: Axes) -> None:
        palette = style.Palette(results)
        for search, line in rows.sort_values("threads", kind="stable").groupby("search", sort=False):
            x, y = line["comm_overhead"], line["search_overhead"]
            (drawn,) = axes.plot(x, y, linewidth=0.7, **palette.look(search))
            if len(line) > 1:
                # A label may find no room, and then this still says which end has the most workers.
                axes.scatter(x.iloc[-1], y.iloc[-1], s=55, facecolors="none", edgecolors=drawn.get_color(), lw=0.5)
            for _, row in (line if len(line) <= 3 else line.iloc[[0, -1]]).iterrows() if has_labels else []:
                text = f"{row['threads']}{'*' if row['oversubscribed'] else ''}"
                style.label_point(axes, text, (row["comm_overhead"], row["search_overhead"]), drawn)
        axes.axhline(0, **style.guide())
        axes.set(xlim=(0, 1.12), xlabel="communication overhead", ylabel="search overhead")
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
        axes.margins(y=0.14)
        if style.has_scale(axes.yaxis, "symlog", rows["search_overhead"].max() > MOST_LINEAR_OVERHEAD):
            axes.set_yscale("symlog", linthresh=0.5)
            top = max(1.8 * rows["search_overhead"].max(), 0.3)
            axes.set_ylim(min(rows["search_overhead"].min(), 0) - 0.08, top)
            axes.set_yticks([tick for tick in [0, 0.25, 0.5, 1, 2, 5, 10, 30, 100, 1000] if tick < top])
            axes.yaxis.set_major_formatter("{x:g}")

    workers = "" if has_labels else f"{rows['threads'].max()} {group.workers}"
    caption = "The two costs of a distribution: the share of extra expansions against the share of nodes sent."
    if has_labels:
        caption += f" The labels count the {group.workers}, and a ring marks the most."
    if rows["search_overhead"].max() > MOST_LINEAR_OVERHEAD:
        caption += " The search overhead is logarithmic above 0.5."
    if rows["oversubscribed"].any():
        caption += " A star marks more threads than cores."
    return chart_of(group, "overheads", caption, [] if rows.empty else [panel_of(group, draw, workers, of=rows)])


def latency(results: Results, group: Group) -> Chart:
    rows = style.at_most_workers(group.summary[group.summary["latency_p50_s"] > 0])

    def draw(axes: Axes) -> None:
        palette = style.Palette(results)
        for place, (_, row) in enumerate(rows.iterrows()):
            look = palette.look(row["search"], label=None)
            quantiles = [1e6 * row[f"latency_p{percent}_s"] for percent in (50, 90, 99)]
            axes.plot(quantiles, [place] * 3, color=look["color"], marker="|", markersize=7)
            axes.plot(quantiles[0], place, **look)
        style.logarithmic(axes, axes.xaxis)
        style.list_rows(axes, [style.shown(results, row["search"]) + at_threads(row) for _, row in rows.iterrows()])
        axes.set_xlabel(f"{group.kind} latency (µs)")

    caption = "The time from sending a message to reading it: the median, with ticks at 90% and 99%."
    return chart_of(group, "latency", caption, [] if rows.empty else [panel_of(group, draw, rows=len(rows), of=rows)])
