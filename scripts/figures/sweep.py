"""Speedup against any swept option, with the winner at each of its values."""

from __future__ import annotations

import re
from pathlib import Path

from matplotlib.figure import Figure

from . import style
from .results import BadResults, Group, Results

UNITS = {"": 1, "ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}


def magnitude(value: str) -> tuple[float, str]:
    """Orders numbers and times by size, and anything else after them by name."""
    match = re.fullmatch(r"([0-9.]+)(?:/([0-9]+))?([a-z]*)", value)
    if not match or match[3] not in UNITS:
        return float("inf"), value
    return float(match[1]) / int(match[2] or 1) * UNITS[match[3]], value


def speedup(results: Results, group: Group, option: str) -> Figure | None:
    rows = group.summary[~group.summary["is_baseline"] & (group.summary[option] != "")].dropna(subset=["speedup"])
    if rows.empty:
        return None
    rows = rows.assign(search=[results.without(name, option) for name in rows["search"]])
    values = sorted(set(rows[option]), key=magnitude)
    rows = rows.assign(position=[values.index(value) for value in rows[option]]).sort_values("position", kind="stable")
    counts = sorted(set(rows["threads"]))
    title = group.title + (f", {counts[0]} {group.workers}" if len(counts) == 1 else "")
    figure, axes = style.new_figure(title, f"{option}, and the fastest search", group.speedup_label)
    for (search, threads), line in rows.groupby(["search", "threads"], sort=False):
        look = style.look(results, str(search), option)
        if len(counts) > 1:
            look["label"] = f"{search}, {threads} {group.workers}"
            look["linestyle"] = ["-", "--", "-.", ":"][counts[::-1].index(threads) % 4]
        axes.plot(line["position"], line["speedup"], **look)
    axes.axhline(1, color=style.GUIDE, linestyle="--", label="baseline", zorder=1)
    best = rows.sort_values("speedup").groupby("position").last()
    winners = best["search"].where(best["speedup"] > 1, "baseline")
    axes.set_xticks(range(len(values)), [f"{value}\n{winner}" for value, winner in zip(values, winners)])
    axes.set_ylim(bottom=0)
    style.legend(axes)
    return figure


def draw(results: Results, option: str) -> list[Path]:
    if option not in results.options:
        raise BadResults(
            f"{results.folder}: no run has the option {option!r}; choose from {', '.join(results.options)}"
        )
    figures = ((group, speedup(results, group, option)) for group in results.groups())
    return [style.save(figure, results, f"speedup-by-{option}{group.stem}") for group, figure in figures if figure]
