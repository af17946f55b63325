"""Where the time went: stacked bars against the workers, with a panel for each search."""

from __future__ import annotations

import math

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from . import style
from .results import Group, Results

# From the bottom of a bar up: the work that A* does too, then what the search adds to it.
PARTS = {
    "expanding": ("expanding, where no optimum is known", "#004C77"),
    "below_share": ("expanding below the optimum", "#0072B2"),
    "at_share": ("expanding at the optimum", "#56B4E9"),
    "above_share": ("expanding above the optimum", "#D55E00"),
    "reexpansion_share": ("re-expanding", "#CC79A7"),
    "messaging_share": ("messaging", "#009E73"),
    "locking_share": ("taking and holding locks", "#E69F00"),
    "idle_share": ("idle, or waiting for a lock", "#C8C8C8"),
}
MOST_COLUMNS = 4
MOST_PANELS = 48
CAPTION = "Mean shares of the workers' whole time."


def parts_of(rows: pd.DataFrame) -> pd.DataFrame:
    parts = rows.reindex(columns=list(PARTS)).astype(float)
    is_unsplit = parts["below_share"].isna()
    parts["expanding"] = (1 - parts.sum(axis="columns")).where(is_unsplit)
    return parts.fillna(0)


def of_group(group: Group) -> Figure | None:
    rows = group.summary.reindex(columns=["search", "threads", "oversubscribed", *PARTS])
    # Beside too many threads, the time that a worker is descheduled would pass for work.
    rows = rows[~rows["oversubscribed"]].dropna(subset=["idle_share", "messaging_share"])
    if rows.empty or (rows["threads"] == 1).all():
        return None
    searches = list(rows.groupby("search", sort=False))[:MOST_PANELS]
    lines = math.ceil(len(searches) / MOST_COLUMNS)
    columns, counts = math.ceil(len(searches) / lines), sorted(set(rows["threads"]))
    width = max(2.0, 0.8 + 0.3 * len(counts))
    figure = Figure(figsize=(3.2 + width * columns, 0.8 + 2.4 * lines), layout="constrained")
    panels = figure.subplots(lines, columns, sharey=True, squeeze=False).ravel()
    used = [name for name, total in parts_of(rows).sum().items() if total > 0]
    for axes, (search, own) in zip(panels, searches):
        parts, places = parts_of(own)[used], [counts.index(count) for count in own["threads"]]
        bottoms = parts.cumsum(axis="columns") - parts
        for name in parts:
            label, colour = PARTS[str(name)]
            axes.bar(places, parts[name], 0.8, bottoms[name], color=colour, label=label)
        axes.set_title(style.wrapped(str(search), width), fontsize="small")
        axes.set_xticks(range(len(counts)), [str(count) for count in counts], fontsize="small")
        axes.set(xlim=(-0.6, len(counts) - 0.4), ylim=(0, 1), xlabel=group.workers)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(visible=False)
    for axes in panels[len(searches) :]:
        axes.set_visible(False)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles[::-1], labels[::-1], loc="outside right center", fontsize="small")
    figure.suptitle(f"{group.name} ({group.compared})", fontsize="medium")
    figure.supylabel(f"share of the {group.kind} time", fontsize="medium")
    return figure


def draw(results: Results) -> list[style.Picture]:
    figures = [(group, of_group(group)) for group in results.groups()]
    return [style.save(each, results, "time" + group.stem, group.heading, CAPTION) for group, each in figures if each]
