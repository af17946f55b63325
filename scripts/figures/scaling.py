"""How searches scale: speedup against threads, and the two overheads against each other."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from . import style
from .results import Group, Results


def speedup(results: Results, group: Group) -> Figure | None:
    rows = group.summary[~group.summary["is_baseline"]].dropna(subset=["speedup"])
    if rows.empty:
        return None
    figure, axes = style.new_figure(group.title, "threads", group.speedup_label)
    for search, line in rows.sort_values("threads", kind="stable").groupby("search", sort=False):
        axes.plot(line["threads"], line["speedup"], **style.look(results, str(search)))
    threads = sorted({1, *rows["threads"]})
    axes.plot(threads, threads, color=style.GUIDE, linestyle="--", label="ideal", zorder=1)
    if threads[-1] > 8:
        axes.set(xscale="log", yscale="log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
    else:
        axes.set_ylim(bottom=0)
    axes.set_xticks(threads, [str(count) for count in threads])
    axes.xaxis.set_minor_locator(NullLocator())
    style.legend(axes)
    return figure


def overheads(results: Results, group: Group) -> Figure | None:
    rows = group.summary[group.summary["threads"] > 1].dropna(subset=["comm_overhead", "search_overhead"])
    if rows.empty:
        return None
    x_label = "communication overhead (share of nodes sent); labels give the threads"
    figure, axes = style.new_figure(group.title, x_label, "search overhead (share of extra expansions)")
    for search, line in rows.sort_values("threads", kind="stable").groupby("search", sort=False):
        axes.plot(line["comm_overhead"], line["search_overhead"], linewidth=0.8, **style.look(results, str(search)))
        for _, row in line.iterrows():
            label = f"{row['threads']}{' (oversubscribed)' if row['oversubscribed'] else ''}"
            point = (row["comm_overhead"], row["search_overhead"])
            axes.annotate(label, point, xytext=(5, 4), textcoords="offset points", fontsize="small")
    axes.axhline(0, color=style.GUIDE, linewidth=0.8)
    axes.set_xlim(0, 1.05)
    style.legend(axes)
    return figure


def draw(results: Results) -> list[Path]:
    written = []
    for group in results.groups():
        for name, plot in [("speedup", speedup), ("overheads", overheads)]:
            if figure := plot(results, group):
                written.append(style.save(figure, results, name + group.stem))
    return written
