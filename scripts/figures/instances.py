"""Figures of instances.csv: how many instances each search solves in what time, and two searches head to head."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from . import style
from .results import BadResults, Group, Results, label


def at_most_workers(rows: pd.DataFrame) -> pd.DataFrame:
    """Each search at its most workers that had cores of their own."""
    fair = rows[~rows["oversubscribed"]].sort_values("threads", kind="stable")
    return fair.drop_duplicates("search", keep="last").sort_index()


def times(results: Results, row: pd.Series) -> pd.Series:
    """By instance, for those that were run. An unsolved one has no value."""
    own = results.of_variant(row["variant"])
    seconds = own[own["repeats"] > 0]["virtual_s" if row["backend"] == "sim" else "search_s"]
    return seconds.astype(float).clip(lower=1e-9)


def cactus(results: Results, group: Group) -> Figure | None:
    rows = at_most_workers(results.with_baselines(group))
    if not rows["solved"].any():
        return None
    count = int(rows["instances"].max())
    figure, axes = style.new_figure(group.name, f"instances solved, of {count}", f"{group.kind} time per instance (s)")
    palette = style.Palette(results)
    for _, row in rows.iterrows():
        solved = np.sort(times(results, row).dropna().to_numpy())
        look = palette.look(row["search"], label=label(row))
        axes.plot(np.arange(1, len(solved) + 1), solved, markevery=1 + count // 25, markersize=4, **look)
    style.logarithmic(axes, axes.yaxis)
    axes.set_xlim(0.5, count + 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    style.legend(axes)
    return figure


def scatter(results: Results, group: Group, across: pd.Series, up: pd.Series) -> Figure | None:
    both = pd.DataFrame({"x": times(results, across), "y": times(results, up)})
    both = both.loc[times(results, across).index.intersection(times(results, up).index)]
    if not both.notna().to_numpy().any():
        return None
    low, high = np.nanmin(both.to_numpy()) / 1.5, np.nanmax(both.to_numpy()) * 1.5
    edge = high * (high / low) ** 0.05
    figure, axes = style.new_figure(f"{group.name}: {group.kind} time", f"{label(across)} (s)", f"{label(up)} (s)")
    figure.set_size_inches(5.6, 5.4)
    look = style.Palette(results).look(up["search"], linestyle="none", alpha=0.8)
    solved, unsolved = both.dropna(), both[both.isna().any(axis="columns")].fillna(edge)
    axes.plot(solved["x"], solved["y"], **look)
    axes.plot([low, edge], [low, edge], color=style.GUIDE, linestyle="--", zorder=1)
    if not unsolved.empty:
        axes.plot(unsolved["x"], unsolved["y"], markerfacecolor="none", **look)
        axes.plot([low, edge, edge], [edge, edge, low], color=style.GUIDE, linewidth=0.8, zorder=1)
        axes.annotate("unsolved", (low, edge), xytext=(4, 4), textcoords="offset points", fontsize="small")
        high = edge * (high / low) ** 0.06
    axes.set(xlim=(low, high), ylim=(low, high))
    for axis in (axes.xaxis, axes.yaxis):
        style.logarithmic(axes, axis)
    axes.set_aspect("equal")
    return figure


def named(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows that NAME or NAME@THREADS means, the one with the most workers first."""
    search, _, threads = name.rpartition("@")
    exact = rows[(rows["search"] == search.strip()) & (rows["threads"].astype(str) == threads.strip())]
    return at_most_workers(rows[rows["search"] == name]) if exact.empty else exact


def pair(results: Results, group: Group, names: list[str] | None) -> tuple[pd.Series, pd.Series] | None:
    """The named searches, the second from this group; or else the fastest search and its baseline."""
    rows = results.summary
    if names:
        same_clock = rows[(rows["set"] == group.summary["set"].iloc[0]) & (rows["speedup_kind"] == group.kind)]
        first, second = named(same_clock, names[0]), named(group.summary, names[1])
    else:
        others = at_most_workers(group.summary[~group.summary["is_baseline"]])
        second = others.sort_values(["solved", "speedup"], ascending=False)
        first = rows[rows["variant"].isin(second["variant"].head(1).map(results.baselines))]
    return None if first.empty or second.empty else (first.iloc[0], second.iloc[0])


def draw(results: Results, names: list[str] | None) -> list[style.Picture]:
    pairs = [(group, pair(results, group, names)) for group in results.groups()]
    if names and not any(both for _, both in pairs):
        known = ", ".join(dict.fromkeys(f"{row['search']}@{row['threads']}" for _, row in results.summary.iterrows()))
        raise BadResults(f"{results.folder}: no set has both {names[0]!r} and {names[1]!r} on one clock; see {known}")
    pictures = []
    for group, both in pairs:
        figures = [
            ("cactus", "Each search's times in rising order, at its most workers.", cactus(results, group)),
            (
                "scatter",
                "A point per instance; below the line, the y axis wins.",
                both and scatter(results, group, *both),
            ),
        ]
        for name, caption, figure in figures:
            if figure:
                pictures.append(style.save(figure, results, name + group.stem, group.heading, caption))
    return pictures
