"""How searches scale: speedup and load balance against the workers, and the two overheads against each other."""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from . import style
from .results import Group, Results


def by_workers(results: Results, group: Group, column: str, label: str) -> Figure | None:
    """A line per search against the number of workers, on logarithmic axes if those range widely."""
    rows = group.summary[~group.summary["is_baseline"]].dropna(subset=[column])
    if rows.empty:
        return None
    figure, axes = style.new_figure(group.title, group.workers, label)
    for search, line in rows.sort_values("threads", kind="stable").groupby("search", sort=False):
        axes.plot(line["threads"], line[column], **style.look(results, str(search)))
    threads = sorted({1, *rows["threads"]})
    ideal = threads if column == "speedup" else [1] * len(threads)
    axes.plot(threads, ideal, color=style.GUIDE, linestyle="--", label="ideal", zorder=1)
    if threads[-1] > 8:
        axes.set_xscale("log")
    if max(ideal[-1], rows[column].max()) > 16:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
    elif column == "speedup":
        axes.set_ylim(bottom=0)
    axes.set_xticks(threads, [str(count) for count in threads])
    axes.xaxis.set_minor_locator(NullLocator())
    style.legend(axes)
    return figure


def speedup(results: Results, group: Group) -> Figure | None:
    return by_workers(results, group, "speedup", group.speedup_label)


def balance(results: Results, group: Group) -> Figure | None:
    return by_workers(results, group, "load_balance", "load balance (busiest worker over the mean)")


def overheads(results: Results, group: Group) -> Figure | None:
    rows = group.summary[group.summary["threads"] > 1].dropna(subset=["comm_overhead", "search_overhead"])
    if rows.empty:
        return None
    x_label = f"communication overhead (share of nodes sent)\nlabels give the {group.workers}"
    figure, axes = style.new_figure(group.title, x_label, "search overhead (share of extra expansions)")
    for search, line in rows.sort_values("threads", kind="stable").groupby("search", sort=False):
        axes.plot(line["comm_overhead"], line["search_overhead"], linewidth=0.8, **style.look(results, str(search)))
        # On a long line the labels would cover each other.
        for _, row in (line if len(line) <= 3 else line.iloc[[0, -1]]).iterrows():
            label = f"{row['threads']}{' (oversubscribed)' if row['oversubscribed'] else ''}"
            point = (row["comm_overhead"], row["search_overhead"])
            axes.annotate(label, point, xytext=(5, 4), textcoords="offset points", fontsize="small")
    axes.axhline(0, color=style.GUIDE, linewidth=0.8)
    axes.set_xlim(0, 1.08)
    if rows["search_overhead"].max() > 3:
        axes.set_yscale("symlog", linthresh=0.5)
        top = 1.5 * rows["search_overhead"].max()
        axes.set_ylim(min(rows["search_overhead"].min(), 0) - 0.05, top)
        axes.set_yticks([tick for tick in [0, 0.25, 0.5, 1, 2, 5, 10, 30, 100, 1000] if tick < top])
        axes.yaxis.set_major_formatter("{x:g}")
    style.legend(axes)
    return figure


def draw(results: Results) -> list[Path]:
    written = []
    for group in results.groups():
        for name, plot in [("speedup", speedup), ("overheads", overheads), ("balance", balance)]:
            if figure := plot(results, group):
                written.append(style.save(figure, results, name + group.stem))
    return written
