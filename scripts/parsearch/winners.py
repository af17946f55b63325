"""The winner map: which search is fastest in each cell of two swept options."""

from __future__ import annotations

from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Rectangle

from . import style
from .chart import Chart, chart_of, panel_of
from .conditions import fields
from .contest import NOISE, judge
from .names import values_of, without
from .results import Group, Results

CAPTION = "The fastest search in each cell, and its lead over the next. "


def winner_map(results: Results, group: Group, x: str, y: str) -> Chart:
    def draw(rows: pd.DataFrame, axes: Axes) -> None:
        palette, across, up = style.Palette(results, x, y), values_of(rows, x), values_of(rows, y)
        is_in = {
            # A search without the option stands in every cell of its line.
            (option, value): rows[option].astype(str).isin([value, ""])
            for option, values in [(x, across), (y, up)]
            for value in values
        }
        labelled, has_noise = set(), False
        for column, line in [(column, line) for column in range(len(across)) for line in range(len(up))]:
            verdict = judge(results, rows[is_in[x, across[column]] & is_in[y, up[line]]])
            if not verdict:
                continue
            name = without(verdict.winner, x, y)
            look = palette.look(name, linestyle="none", markersize=4.5)
            fill = tuple(0.7 + 0.3 * part for part in to_rgb(look["color"]))
            hatch = "////" if verdict.is_noise else ""
            axes.add_patch(Rectangle((column - 0.5, line - 0.5), 1, 1, facecolor=fill, edgecolor="white", hatch=hatch))
            axes.plot(column, line + 0.22, **(look | {"label": None} if name in labelled else look))
            axes.text(column, line - 0.18, verdict.lead, ha="center", va="center", fontsize=style.SMALL)
            labelled.add(name)
            has_noise |= verdict.is_noise
        if has_noise:
            label = "(lead within the noise)"
            axes.add_patch(Rectangle((0, 0), 0, 0, facecolor="#C4C4C4", edgecolor="white", hatch="////", label=label))
        axes.set(xlim=(-0.5, len(across) - 0.5), ylim=(-0.5, len(up) - 0.5))
        axes.set_xticks(range(len(across)), [style.plain(value) for value in across])
        axes.set_yticks(range(len(up)), [style.plain(value) for value in up])
        axes.set(xlabel=group.workers if x == "threads" else x, ylabel=group.workers if y == "threads" else y)
        axes.grid(visible=False)

    rows = group.summary[~group.summary["is_baseline"] & (group.summary["compared"] > 0)]
    chart = chart_of(group, f"winners-by-{x}-{y}", CAPTION + NOISE, [])
    for field in fields(results, rows, x, y):
        for count, own in [(0, field.rows)] if "threads" in (x, y) else list(field.rows.groupby("threads")):
            if len(values_of(own, x)) > 1 and len(values_of(own, y)) > 1:
                detail = ", ".join(filter(None, [f"{count!s} {group.workers}" if count else group.kind, field.label]))
                panel = panel_of(group, partial(draw, own), detail, threads=count)
                panel.keys |= field.settings
                chart.panels.append(panel)
                chart.panel_width = max(chart.panel_width, 0.7 + 0.42 * len(values_of(own, x)))
                chart.least_height = max(chart.least_height, 0.4 + 0.3 * len(values_of(own, y)))
    return chart
