"""Sets a chart's panels and legend into a figure of a given width, so that no text collides or leaves the page."""

from __future__ import annotations

import math
import re
import textwrap
import warnings
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

from . import style
from .chart import Chart
from .fonts import letters_per_inch
from .labels import place_labels
from .results import BadResults

# In inches.
MAX_PANEL_HEIGHT = 2.5
MAX_STACKED_PANEL_HEIGHT = 1.45
LINE_HEIGHT = 0.14


@dataclass
class Page:
    """What the user has asked of every figure. Sizes are in inches."""

    width: float
    # Without it, each figure gets the height that suits its panels.
    height: float | None = None
    has_titles: bool = True


def wrapped(text: str, inches: float) -> str:
    # Breaking a formula would leave its dollar signs unpaired.
    if "$" in text.replace(r"\$", ""):
        return text
    width = max(6, int(letters_per_inch() * inches))
    # A setting that fits no line is better broken after its sign than within its name.
    text = re.sub(r"\S+", lambda word: word[0].replace("=", "=\n") if len(word[0]) > width else word[0], text)
    return "\n".join(textwrap.fill(line, width, max_lines=5, break_on_hyphens=False) for line in text.split("\n"))


def wrapped_note(text: str, inches: float) -> str:
    """A note is never cut short, and may hold formulas, which stay on one line."""
    glued = re.sub(r"(?<!\\)\$.*?(?<!\\)\$", lambda formula: formula[0].replace(" ", "\0"), text)
    lines = textwrap.fill(
        glued, max(6, int(letters_per_inch() * inches)), break_long_words=False, break_on_hyphens=False
    )
    return lines.replace("\0", " ")


def render(chart: Chart, page: Page) -> Figure:
    """Call it within `style.SETTINGS`."""
    lines = math.ceil(len(chart.panels) / max(1, int(page.width / chart.panel_width)))
    columns = math.ceil(len(chart.panels) / lines)
    # The two forms of a set stay side by side.
    if columns > 1 and columns % 2 and lines > 1 and all("form" in panel.keys for panel in chart.panels):
        columns -= 1
        lines = math.ceil(len(chart.panels) / columns)
    panel_width = page.width / columns
    panel_height = page.height / lines if page.height else suitable_height(chart, panel_width, lines)
    size = (page.width, lines * panel_height)
    figure, cells = draw_panels(chart, size, (lines, columns), {})
    if scales := common_scales(cells):
        figure, cells = draw_panels(chart, size, (lines, columns), scales)
    share_ranges_between_forms(chart, cells)
    label_panels(chart, cells, columns, (panel_width, panel_height), page.has_titles)

    height = lines * panel_height + add_legend(figure, cells)
    for first in range(0, len(cells), columns):
        height += LINE_HEIGHT * max(map(lines_of_text, cells[first : first + columns]))
    heading = [wrapped(chart.title, page.width)] if chart.title and page.has_titles else []
    # Without its notes a figure could mislead, so they stay even without titles.
    heading += [wrapped_note(note, page.width) for note in chart.notes]
    if heading:
        title = figure.suptitle("\n".join(heading), fontsize=style.SMALL if chart.notes else "medium")
        height += LINE_HEIGHT * (1 + title.get_text().count("\n"))
    figure.set_figheight(page.height or min(height, 200))
    lay_out(figure)
    if page.height:
        fit_y_labels(cells)
        lay_out(figure)
    tangled = [axis for axes in cells for axis in [axes.xaxis, axes.yaxis] if is_tangled(axis)]
    for axis in tangled:
        untangle_ticks(axis)
    if tangled:
        lay_out(figure)
    # With an engine, saving would lay the figure out again, which is slow and would move the panels under their labels.
    figure.set_layout_engine(None)
    for axes in cells:
        place_labels(axes)
    return figure


def lay_out(figure: Figure) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "constrained_layout not applied")
        try:
            figure.draw_without_rendering()
        except UserWarning:
            raise BadResults("its text leaves no room for its panels; give it more --height or --width") from None


def fit_y_labels(cells: list[Axes]) -> None:
    """With a given height, the panels get only what the legend and the titles leave."""
    for axes in cells:
        # A label may reach beside its panel's title.
        room = axes.bbox.height / axes.figure.dpi + LINE_HEIGHT
        axes.set_ylabel(wrapped_note(axes.get_ylabel(), room))


def suitable_height(chart: Chart, panel_width: float, lines: int) -> float:
    """Of one panel, without its title and the label of its x axis."""
    if rows := max(panel.rows for panel in chart.panels):
        return 0.3 + 0.17 * rows
    most = MAX_PANEL_HEIGHT if lines == 1 else max(MAX_STACKED_PANEL_HEIGHT, 0.3 * panel_width)
    return max(chart.least_height, min(most, chart.aspect * panel_width))


def draw_panels(
    chart: Chart, size: tuple[float, float], grid: tuple[int, int], scales: dict[tuple[int, int], str]
) -> tuple[Figure, list[Axes]]:
    """`scales` has those that are required, by the panel's position and by 0 for x or 1 for y."""
    figure = Figure(figsize=size, layout="constrained")
    FigureCanvasAgg(figure)
    cells = list(figure.subplots(*grid, squeeze=False).ravel())
    for axes in cells[len(chart.panels) :]:
        axes.remove()
    for (position, side), scale in scales.items():
        style.require_scale([cells[position].xaxis, cells[position].yaxis][side], scale)
    for axes, panel in zip(cells, chart.panels):
        panel.draw(axes)
    return figure, cells[: len(chart.panels)]


def common_scales(cells: list[Axes]) -> dict[tuple[int, int], str]:
    """Where panels have chosen different scales for one quantity, the one that suits them all."""
    by_quantity: dict[tuple[int, str], dict[int, Axis]] = {}
    for position, axes in enumerate(cells):
        for side, axis in enumerate([axes.xaxis, axes.yaxis]):
            by_quantity.setdefault((side, axis.get_label_text()), {})[position] = axis
    scales: dict[tuple[int, int], str] = {}
    for (side, _), alike in by_quantity.items():
        chosen = {axis.get_scale() for axis in alike.values()}
        if len(chosen) > 1:
            is_positive = all(axis.get_data_interval()[0] > 0 for axis in alike.values())
            scale = "symlog" if "symlog" in chosen else "log" if is_positive else "linear"
            scales |= {(position, side): scale for position in alike}
    return scales


def share_ranges_between_forms(chart: Chart, cells: list[Axes]) -> None:
    """Panels that differ only in their form are there to be compared, so they show their measure over one range."""
    alike: dict[tuple[tuple[str, str], ...], list[Axis]] = {}
    for axes, panel in zip(cells, chart.panels):
        if "form" in panel.keys:
            others = tuple((key, value) for key, value in panel.keys.items() if key != "form")
            alike.setdefault(others, []).append(axes.xaxis if panel.rows else axes.yaxis)
    for own in alike.values():
        ends = [end for axis in own for end in axis.get_view_interval()]
        for axis in own:
            axis.axes.set(**{"xlim" if axis is axis.axes.xaxis else "ylim": (min(ends), max(ends))})


def label_panels(chart: Chart, cells: list[Axes], columns: int, size: tuple[float, float], has_titles: bool) -> None:
    """Breaks long labels into lines, and leaves out those that the panel to the left or below has too."""
    width, height = size
    x_labels, y_labels = [axes.get_xlabel() for axes in cells], [axes.get_ylabel() for axes in cells]
    for position, (axes, panel) in enumerate(zip(cells, chart.panels)):
        is_inner, below = position % columns > 0, position + columns
        # Labels are centred on the axes, which a list's names push aside.
        room = (0.55 if panel.rows else 0.85) * width
        axes.set_title(wrapped(panel.marked_title, room) if has_titles else "")
        is_below_too = below < len(cells) and x_labels[below] == x_labels[position]
        axes.set_xlabel("" if is_below_too else wrapped(x_labels[position], room))
        is_left_too = is_inner and y_labels[position - 1] == y_labels[position]
        axes.set_ylabel("" if is_left_too else wrapped(y_labels[position], height))
        if panel.rows:
            names = [wrapped(name.get_text(), 0.5 * width) for name in axes.get_yticklabels()]
            axes.set_yticks(axes.get_yticks(), names)
        axes.tick_params(labelleft=not (chart.shares_y and is_inner))


def lines_of_text(axes: Axes) -> int:
    """Those that add to the height of a panel."""
    breaks = [name.get_text().count("\n") for name in axes.get_yticklabels()]
    return len(axes.get_title().splitlines() + axes.get_xlabel().splitlines()) + len(breaks) * max(breaks, default=0)


def legend_entries(cells: list[Axes]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for axes in cells:
        for handle, label in zip(*axes.get_legend_handles_labels()):
            entries.setdefault(label, handle)
    # A later panel may bring a new search, and the guides belong behind all searches.
    is_guide = {label: label in ("ideal", "baseline") or label.startswith("(") for label in entries}
    return {label: entries[label] for label in sorted(entries, key=is_guide.__getitem__)}


def add_legend(figure: Figure, cells: list[Axes]) -> float:
    """Puts one legend below all panels, in as many columns as fit. Returns its height in inches."""
    entries = legend_entries(cells)
    labels = [wrapped(label, figure.get_figwidth() - 0.4) for label in entries]
    for columns in range(min(len(entries), 6), 0, -1):
        legend = figure.legend(
            list(entries.values()), labels, loc="outside lower center", ncols=columns, columnspacing=1, handlelength=2.2
        )
        box = legend.get_window_extent()
        if box.width < 0.98 * figure.bbox.width or columns == 1:
            return float(box.height / figure.dpi + 0.05)
        legend.remove()
    return 0


def visible_ticks(axis: Axis) -> list[tuple[float, Text]]:
    low, high = sorted(axis.get_view_interval())
    ticks = zip(axis.get_majorticklocs(), axis.get_majorticklabels())
    return [(place, label) for place, label in ticks if low <= place <= high and label.get_text()]


def collide(labels: list[Text]) -> bool:
    boxes = [label.get_window_extent().padded(0.8) for label in labels]
    return any(first.overlaps(second) for first, second in zip(boxes, boxes[1:]))


def is_tangled(axis: Axis) -> bool:
    return collide([label for _, label in visible_ticks(axis)])


def untangle_ticks(axis: Axis) -> None:
    """Names are turned upright, and of numbers only some stay."""
    ticks = visible_ticks(axis)
    if not all(label.get_text().lstrip("\N{MINUS SIGN}")[:1].isdigit() for _, label in ticks):
        axis.set_tick_params(labelrotation=90 if axis is axis.axes.xaxis else 0)
        return
    step = next(step for step in range(2, len(ticks) + 2) if not collide([label for _, label in ticks[::-step]]))
    kept, limits = ticks[::-step][::-1], list(axis.get_view_interval())
    texts = [label.get_text() for _, label in kept]
    axis.set_major_locator(FixedLocator([place for place, _ in kept]))
    axis.set_ticklabels(texts)
    axis.set_view_interval(limits[0], limits[1], ignore=True)
