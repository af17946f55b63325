"""The look of every figure, with one colour and marker per search throughout."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .results import Results

# Okabe and Ito's palette, which colour-blind readers can tell apart, without its faint yellow.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = "osD^vPX<>*"
GUIDE = "#888888"

matplotlib.rcParams.update(
    {
        # Names are users' text, in which a dollar sign is only a dollar sign.
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.titlesize": "medium",
        "grid.color": "#E6E6E6",
        "legend.frameon": False,
        "pdf.fonttype": 42,
    }
)


def look(results: Results, search: str, option: str | None = None) -> dict[str, Any]:
    """The colour and marker of `search`. Baselines come last, to leave the best colours to the rest."""
    names = results.summary.sort_values("is_baseline", kind="stable")["search"]
    searches = list(dict.fromkeys(results.without(name, option) for name in names))
    index = searches.index(search)
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)], "label": search}


def new_figure(title: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7.6, 4.2), layout="constrained")
    axes = figure.add_subplot()
    axes.set(title=title, xlabel=x_label, ylabel=y_label)
    return figure, axes


def legend(axes: Axes) -> None:
    # Passing the labels keeps those that start with an underscore.
    lines = [line for line in axes.get_lines() if not str(line.get_label()).startswith("_child")]
    labels = [str(line.get_label()) for line in lines]
    columns = 1 + len(lines) // 19
    axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(1.01, 1), ncols=columns, fontsize="small")
    # The figure grows with its legend, so that the axes keep their size.
    if isinstance(axes.figure, Figure):
        axes.figure.set_figwidth(5.8 + columns * (0.7 + 0.065 * max(map(len, labels), default=0)))


def save(figure: Figure, results: Results, name: str) -> Path:
    """Write `figure` as PNG and PDF, and give the PNG's path."""
    folder = results.folder / "figures"
    folder.mkdir(exist_ok=True)
    figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
    figure.savefig(folder / f"{name}.png", dpi=130)
    return folder / f"{name}.png"
