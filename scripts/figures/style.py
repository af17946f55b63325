"""The look of every figure, with one colour and marker per search throughout."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from .results import Results, without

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


@dataclass
class Picture:
    path: Path
    heading: str
    caption: str


class Palette:
    """The colour and marker of each search. Baselines come last, to leave the best colours to the rest."""

    def __init__(self, results: Results, option: str = "threads") -> None:
        rows = results.summary.sort_values("is_baseline", kind="stable")
        whole = list(dict.fromkeys(rows["search"]))
        shortened = dict.fromkeys(without(row, option) for _, row in rows.iterrows())
        # A name that the option does not shorten keeps its look, and the others take those left over.
        free = (index for index, name in enumerate(whole + [None] * len(shortened)) if name not in shortened)
        self.indexes = {name: whole.index(name) if name in whole else next(free) for name in shortened}

    def look(self, search: str, **more: Any) -> dict[str, Any]:
        index = self.indexes[search]
        return {
            "color": COLOURS[index % len(COLOURS)],
            "marker": MARKERS[index % len(MARKERS)],
            "label": search,
            **more,
        }


def new_figure(title: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7.6, 4.2), layout="constrained")
    axes = figure.add_subplot()
    axes.set(title=title, xlabel=x_label, ylabel=y_label)
    return figure, axes


def wrapped(text: str, inches: float) -> str:
    """`text` in lines that fit this width in the small font."""
    return textwrap.fill(text, int(13 * inches), max_lines=4, break_on_hyphens=False)


def logarithmic(axes: Axes, axis: Axis) -> None:
    """Call it once the data is drawn: a narrow range gets more ticks than the powers of ten."""
    axes.set(**{"xscale" if axis is axes.xaxis else "yscale": "log"})
    low, high = axis.get_view_interval()
    steps = (1,) if high > 1e4 * low else (1, 3) if high > 100 * low else (1, 2, 5) if high > 6 * low else range(1, 10)
    axis.set_major_locator(LogLocator(subs=tuple(steps)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def legend(axes: Axes) -> None:
    # Passing the labels keeps those that start with an underscore.
    lines = [line for line in axes.get_lines() if not str(line.get_label()).startswith("_child")]
    labels = [str(line.get_label()) for line in lines]
    columns = 1 + len(lines) // 19
    axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(1.01, 1), ncols=columns, fontsize="small")
    # The figure grows with its legend, so that the axes keep their size.
    if isinstance(axes.figure, Figure):
        axes.figure.set_figwidth(5.8 + columns * (0.7 + 0.065 * min(max(map(len, labels), default=0), 120)))


def list_rows(figure: Figure, axes: Axes, names: list[str]) -> None:
    """Make the y axis a list of `names`, the first on top."""
    axes.set_yticks(range(len(names)), names, fontsize="small")
    axes.set_ylim(len(names) - 0.5, -0.5)
    figure.set_size_inches(5.6 + 0.065 * min(max(map(len, names)), 120), min(1.4 + 0.26 * len(names), 40))


def save(figure: Figure, results: Results, name: str, heading: str, caption: str) -> Picture:
    """Write `figure` as PNG and PDF."""
    folder = results.folder / "figures"
    folder.mkdir(exist_ok=True)
    figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
    figure.savefig(folder / f"{name}.png", dpi=130)
    return Picture(folder / f"{name}.png", heading, caption)
