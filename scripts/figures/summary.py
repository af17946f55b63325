"""Figures of summary.csv: a mean against the workers or any swept option, the overheads, and latencies."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from . import style
from .results import SELF_EXPLAINING, BadResults, Group, Results, label, without

UNITS = {"": 1, "ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}
INTERVALS = " Bars are 95% bootstrap intervals over the instances, where there are at least three."


@dataclass
class Measure:
    name: str
    column: str
    label: str
    caption: str
    unit: float = 1
    # The value that is drawn as a dashed line.
    ideal: float | None = 1

    def of(self, rows: pd.DataFrame, end: str = "") -> pd.Series:
        return rows.get(self.column + end, rows[self.column] * float("nan")) / self.unit


SPEEDUP = Measure("speedup", "speedup", "{kind} speedup over the baseline", "Geometric mean speedup." + INTERVALS)
MEASURES = [
    SPEEDUP,
    Measure("efficiency", "efficiency", "{kind} efficiency (speedup per worker)", "Speedup per worker." + INTERVALS),
    Measure("balance", "load_balance", "load balance (busiest over the mean)", "In expansions." + INTERVALS),
    Measure("memory", "peak_rss_bytes", "peak memory (MiB)", "Mean peak resident memory of a run.", 2**20, None),
]


def magnitude(value: str) -> tuple[float, str]:
    """Orders numbers and times by size, and anything else after them by name."""
    match = re.fullmatch(r"([0-9]+\.?[0-9]*)(?:/([1-9][0-9]*))?([a-z]*)", value)
    if not match or match[3] not in UNITS:
        return float("inf"), value
    return float(match[1]) / int(match[2] or 1) * UNITS[match[3]], value


def title(group: Group) -> str:
    return f"{group.name} ({group.compared})"


def against(results: Results, group: Group, measure: Measure, option: str) -> Figure | None:
    """A line per search, or a row per search where `option` has one value."""
    rows = group.summary.dropna(subset=[measure.column])
    if measure.ideal is not None:
        rows = rows[~rows["is_baseline"]]
    if rows.empty or (measure.name in ["balance", "efficiency"] and (rows["threads"] == 1).all()):
        return None
    rows = rows.assign(search=[without(row, option) for _, row in rows.iterrows()])
    palette, value_label = style.Palette(results, option), measure.label.format(kind=group.kind)
    counts = sorted(set(rows["threads"]))
    if option != "threads":
        return by_option(rows, palette, group, measure, option) if len(set(rows[option]) - {""}) > 1 else None
    parallel = sorted(set(rows[~rows["is_baseline"]]["threads"]))
    if len(parallel) <= 1:
        workers = f"{counts[-1]} {group.workers}" if counts[-1] > 1 else "1 worker"
        figure, axes = style.new_figure(f"{title(group)}, {workers}", value_label, "")
        by_search(axes, rows, palette, measure)
        style.list_rows(figure, axes, list(rows["search"]))
        return figure

    figure, axes = style.new_figure(title(group), group.workers, value_label)
    lines = list(rows.sort_values("threads", kind="stable").groupby("search", sort=False))
    for search, line in lines:
        draw_line(axes, line["threads"], line, measure, palette.look(str(search)))
    threads = sorted({1, *counts})
    if measure.ideal is not None:
        ideal = threads if measure is SPEEDUP else [1] * len(threads)
        axes.plot(threads, ideal, color=style.GUIDE, linestyle="--", label="ideal", zorder=1)
    if measure is SPEEDUP:
        axes.axhline(1, color=style.GUIDE, linewidth=0.8, zorder=1)
    if threads[-1] > 8:
        axes.set_xscale("log")
    scale(axes, measure)
    axes.set_xticks(threads, [str(count) for count in threads])
    axes.xaxis.set_minor_locator(NullLocator())
    style.legend(axes)
    return figure


def draw_line(axes: Axes, x: pd.Series, rows: pd.DataFrame, measure: Measure, look: dict[str, Any]) -> None:
    axes.plot(x, measure.of(rows), **look)
    axes.vlines(x, measure.of(rows, "_low"), measure.of(rows, "_high"), color=look["color"], alpha=0.45, linewidth=2.5)


def scale(axes: Axes, measure: Measure) -> None:
    low, high = axes.yaxis.get_data_interval()
    if 0 < 16 * low < high and measure.name != "efficiency":
        style.logarithmic(axes, axes.yaxis)
    elif measure.name != "balance":
        axes.set_ylim(bottom=0)


def by_search(axes: Axes, rows: pd.DataFrame, palette: style.Palette, measure: Measure) -> None:
    for place, search in enumerate(rows["search"]):
        row, look = rows.iloc[[place]], palette.look(search)
        axes.plot(measure.of(row), [place], **look)
        ends = measure.of(row, "_low"), measure.of(row, "_high")
        axes.hlines([place], *ends, color=look["color"], alpha=0.45, linewidth=2.5)
    if measure.ideal is not None:
        ideal = rows["threads"].max() if measure is SPEEDUP else measure.ideal
        axes.axvline(ideal, color=style.GUIDE, linestyle="--", zorder=1)
        axes.set_xlabel(f"{axes.get_xlabel()}; dashed: ideal")
    if measure is SPEEDUP:
        axes.axvline(1, color=style.GUIDE, linewidth=0.8, zorder=1)
    if measure.name != "balance":
        axes.set_xlim(0, 1.05 * axes.get_xlim()[1])


def by_option(rows: pd.DataFrame, palette: style.Palette, group: Group, measure: Measure, option: str) -> Figure:
    level, rows = rows[rows[option] == ""], rows[rows[option] != ""]
    values = sorted(set(rows[option]), key=magnitude)
    rows = rows.assign(position=[values.index(value) for value in rows[option]]).sort_values("position", kind="stable")
    counts = sorted(set(rows["threads"]))
    heading = title(group) + (f", {counts[0]} {group.workers}" if len(counts) == 1 and counts[0] > 1 else "")
    figure, axes = style.new_figure(heading, option, measure.label.format(kind=group.kind))
    for (search, threads), line in rows.groupby(["search", "threads"], sort=False):
        look = palette.look(str(search))
        if len(counts) > 1:
            look["label"] = label(line.iloc[0])
            look["linestyle"] = ["-", "--", "-.", ":"][counts[::-1].index(threads) % 4]
        if line["position"].duplicated().any():
            look["linestyle"] = "none"
        draw_line(axes, line["position"], line, measure, look)
    level = level[level["threads"].isin(counts)]
    for (_, row), value in zip(level.iterrows(), measure.of(level)):
        look = palette.look(row["search"], linestyle=":", label=label(row) if len(counts) > 1 else row["search"])
        axes.plot([-0.25, len(values) - 0.75], [value, value], markersize=4, **look)
    if measure is SPEEDUP:
        axes.axhline(1, color=style.GUIDE, linestyle="--", label="baseline", zorder=1)
        best = rows.sort_values("speedup").groupby("position").last()
        winners = best["search"].where(best["speedup"] > 1, "baseline")
        if level.empty and rows["search"].nunique() > 1 and len(values) * winners.str.len().max() < 60:
            values = [f"{value}\n{winner}" for value, winner in zip(values, winners)]
            axes.set_xlabel(f"{option}, and the fastest search")
    crowded = len(values) * max(len(part) for value in values for part in value.split("\n")) >= 60
    axes.set_xticks(range(len(values)), values, rotation=30 if crowded else 0, ha="right" if crowded else "center")
    scale(axes, measure)
    style.legend(axes)
    return figure


def overheads(results: Results, group: Group) -> Figure | None:
    rows = group.summary[group.summary["threads"] > 1].dropna(subset=["comm_overhead", "search_overhead"])
    if rows.empty:
        return None
    heading, x_label = title(group), "communication overhead (share of nodes sent)"
    has_labels = rows["threads"].nunique() > 1
    if has_labels:
        x_label += f"\nlabels give the {group.workers}"
    else:
        heading += (
            f", {rows['threads'].max()} {group.workers}{' (oversubscribed)' * bool(rows['oversubscribed'].any())}"
        )
    figure, axes = style.new_figure(heading, x_label, "search overhead (share of extra expansions)")
    palette = style.Palette(results)
    for search, line in rows.sort_values("threads", kind="stable").groupby("search", sort=False):
        axes.plot(line["comm_overhead"], line["search_overhead"], linewidth=0.8, **palette.look(str(search)))
        # On a long line the labels would cover each other.
        for _, row in (line if len(line) <= 3 else line.iloc[[0, -1]]).iterrows() if has_labels else []:
            text = f"{row['threads']}{' (oversubscribed)' if row['oversubscribed'] else ''}"
            point = (row["comm_overhead"], row["search_overhead"])
            axes.annotate(text, point, xytext=(5, 4), textcoords="offset points", fontsize="small")
    axes.axhline(0, color=style.GUIDE, linewidth=0.8)
    axes.set_xlim(0, 1.08)
    if rows["search_overhead"].max() > 3:
        axes.set_yscale("symlog", linthresh=0.5)
        axes.set_ylabel("search overhead (logarithmic above 0.5)")
        top = 1.5 * rows["search_overhead"].max()
        axes.set_ylim(min(rows["search_overhead"].min(), 0) - 0.05, top)
        axes.set_yticks([tick for tick in [0, 0.25, 0.5, 1, 2, 5, 10, 30, 100, 1000] if tick < top])
        axes.yaxis.set_major_formatter("{x:g}")
    style.legend(axes)
    return figure


def latency(results: Results, group: Group) -> Figure | None:
    rows = group.summary[~group.summary["oversubscribed"] & (group.summary["latency_p50_s"] > 0)]
    if rows.empty:
        return None
    x_label = f"{group.kind} latency (µs): median, then ticks at 90% and 99%"
    figure, axes = style.new_figure(title(group), x_label, "")
    palette = style.Palette(results)
    for place, (_, row) in enumerate(rows.iterrows()):
        look = palette.look(row["search"])
        quantiles = [1e6 * row[f"latency_p{percent}_s"] for percent in (50, 90, 99)]
        axes.plot(quantiles, [place] * 3, color=look["color"], marker="|", markersize=9)
        axes.plot(quantiles[0], place, **look)
    style.logarithmic(axes, axes.xaxis)
    style.list_rows(figure, axes, [label(row) for _, row in rows.iterrows()])
    return figure


def draw(results: Results, option: str) -> list[style.Picture]:
    swept = [name for name in results.options if name != "backend" and len(set(results.summary[name]) - {""}) > 1]
    if option != "threads" and option not in swept:
        cause = "backends get figures of their own" if option == "backend" else f"no option {option!r} is swept"
        # The simulator's constants differ from search to search without being swept.
        kinds = results.summary.groupby(["set", *SELF_EXPLAINING], dropna=False)
        offered = [name for name in swept if name in SELF_EXPLAINING or kinds[name].nunique().max() > 1]
        raise BadResults(f"{results.folder}: {cause}; choose from {', '.join(sorted({*offered, 'threads'}))}")
    pictures = []
    for group in results.groups(across=option):
        suffix = "" if option == "threads" else f"-by-{option}"
        figures = [(each.name + suffix, each.caption, against(results, group, each, option)) for each in MEASURES]
        if option == "threads":
            figures.insert(2, ("overheads", "The two costs of a distribution.", overheads(results, group)))
            figures.append(("latency", "The time from sending a message to reading it.", latency(results, group)))
        for name, caption, figure in figures:
            if figure:
                pictures.append(style.save(figure, results, name + group.stem, group.heading, caption))
    return pictures
