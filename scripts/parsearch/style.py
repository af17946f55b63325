"""The look of every figure. A search keeps its colour, marker and dashes throughout, so grey print loses nothing."""

from __future__ import annotations

import re
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator

from .names import latex_parts, without
from .results import Results

# Okabe and Ito's palette, which colour-blind readers can tell apart, without its faint yellow.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = "osD^vPX<>*h"
DASHES = ["-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2))]
GUIDE = "#888888"
# In points, as printed.
NORMAL, SMALL = 9, 8
# The ticks of a logarithmic axis within each power of ten, by the least ratio of its two ends.
STEPS_BY_SPAN = [(1000, (1,)), (60, (1, 3)), (8, (1, 2, 5)), (2.5, (1, 2, 3, 5, 7)), (0, ())]
REQUIRED_SCALES: WeakKeyDictionary[Axis, str] = WeakKeyDictionary()

SETTINGS: dict[Any, Any] = {
    "font.size": NORMAL,
    **dict.fromkeys(["axes.titlesize", "axes.labelsize", "figure.titlesize", "figure.labelsize"], NORMAL),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], SMALL),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "axes.titlepad": 3,
    "axes.labelpad": 2,
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 2.5),
    **dict.fromkeys(["xtick.major.pad", "ytick.major.pad"], 2),
    **dict.fromkeys(["figure.constrained_layout.w_pad", "figure.constrained_layout.h_pad"], 0.025),
    # A user's matplotlibrc must not lay out again what `layout.render` has placed.
    **dict.fromkeys(["figure.autolayout", "figure.constrained_layout.use"], False),
    "legend.borderpad": 0.1,
    "legend.borderaxespad": 0.2,
    "legend.labelspacing": 0.25,
    "legend.handletextpad": 0.5,
    "grid.color": "#E6E6E6",
    "grid.linewidth": 0.5,
    "hatch.linewidth": 0.4,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.8,
    "legend.frameon": False,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.hashsalt": "parsearch",
}


def plain(text: str) -> str:
    """Users' text, in which a dollar sign is only a dollar sign. Legends leave out what starts with an underscore."""
    return re.sub("^_", "\N{ZERO WIDTH SPACE}_", text).replace("$", r"\$")


def shown(results: Results, name: str) -> str:
    """A search's LaTeX label if matplotlib can set that, and otherwise its name."""
    label, rest = latex_parts(results, name)
    if label and not re.search(r"[\\{}]", "".join(label.split("$")[::2])):
        try:
            MathTextParser("path").parse(label)
            # matplotlib sets a star as a product, with space before it, even in a superscript.
            return re.sub(r"\^(\*|\{\*\})", r"^{\\!\\!*}", label) + plain(rest)
        except ValueError:
            pass
    return plain(name)


def in_any_form(search: str) -> str:
    return re.sub(r"(^| )form=\S+", "", search).strip() or "search"


class Palette:
    """The look of each search. Baselines come last, to leave the best colours to the rest.

    Both forms of a search have one colour and one marker. A name that says `form=published` gets it half filled.
    """

    def __init__(self, results: Results, *options: str) -> None:
        self.results = results
        rows = results.summary.sort_values("is_baseline", kind="stable")
        whole = list(dict.fromkeys(map(in_any_form, rows["search"])))
        shortened = dict.fromkeys(in_any_form(without(row, *options)) for _, row in rows.iterrows())
        # A name that the options do not shorten keeps its look, and the others take those left over.
        free = (index for index, name in enumerate(whole + [None] * len(shortened)) if name not in shortened)
        self.indexes = {name: whole.index(name) if name in whole else next(free) for name in shortened}

    def look(self, search: object, suffix: str = "", **more: Any) -> dict[str, Any]:
        name = str(search)
        index, is_published = self.indexes[in_any_form(name)], "form=published" in name.split()
        return {
            "color": COLOURS[index % len(COLOURS)],
            "marker": MARKERS[index % len(MARKERS)],
            "fillstyle": "left" if is_published else "full",
            "linestyle": DASHES[(index + 2 * is_published) % len(DASHES)],
            "label": shown(self.results, name) + suffix,
            **more,
        }


def guide(**more: Any) -> dict[str, Any]:
    """The look of a line to compare with."""
    return {"color": GUIDE, "linewidth": 0.7, "zorder": 1, **more}


def short_number(value: float, _: object = None) -> str:
    for factor, letter in [(1e9, "G"), (1e6, "M"), (1e3, "k")]:
        if abs(value) >= factor:
            return f"{value / factor:g}{letter}"
    return f"{value:g}"


def require_scale(axis: Axis, scale: str) -> None:
    """Overrules what a panel would choose for this axis, so that it matches the panels beside it."""
    REQUIRED_SCALES[axis] = scale


def has_scale(axis: Axis, scale: str, is_suited: bool) -> bool:
    """Whether the axis should get this scale. It should if that suits its data, unless another one is required."""
    return REQUIRED_SCALES[axis] == scale if axis in REQUIRED_SCALES else is_suited


def logarithmic(axes: Axes, axis: Axis, is_suited: bool = True) -> None:
    """Call it once the data is drawn. An axis with a narrow range stays linear."""
    low, high = axis.get_data_interval()
    if has_scale(axis, "log", is_suited and not 0 < low < high < 3 * low):
        axes.set(**{"xscale" if axis is axes.xaxis else "yscale": "log"})
        low, high = axis.get_view_interval()
        steps = next(steps for span, steps in STEPS_BY_SPAN if high >= span * low)
        axis.set_major_locator(LogLocator(subs=steps) if steps else MaxNLocator(4))
        axis.set_minor_formatter("")
    axis.set_major_formatter(FuncFormatter(short_number))


def label_point(axes: Axes, text: str, point: tuple[float, float], line: Line2D) -> None:
    """Labels a point of `line`. `labels.place_labels` later finds room for the label."""
    # The colour says whose label it is. Darkened, it stays legible in grey.
    ink = tuple(0.7 * part for part in to_rgb(line.get_color()))
    axes.annotate(text, point, xytext=(4, 3), textcoords="offset points", fontsize=SMALL, color=ink)


def list_rows(axes: Axes, names: list[str]) -> None:
    """Make the y axis a list of `names`, the first on top."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)


def at_most_workers(rows: pd.DataFrame) -> pd.DataFrame:
    """Each search at its most workers that had cores of their own."""
    fair = rows[~rows["oversubscribed"]].sort_values("threads", kind="stable")
    return fair.drop_duplicates("search", keep="last").sort_index()
