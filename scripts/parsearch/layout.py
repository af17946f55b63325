"""Sets a chart's panels and legend into a figure of a given width, so that no text collides or leaves the page."""

from __future__ import annotations

import math
import re
import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox

from .chart import Chart
from .style import SMALL

# Of text in 8 points, with some to spare.
LETTERS_PER_INCH = 15.5
MAX_PANEL_HEIGHT = 3.3
# Where a point's label is tried, in points from it.
LABEL_PLACES = [(4, 3, "left"), (4, -8, "left"), (-4, 3, "right"), (-4, -8, "right"), (0, 6, "center")]


def wrapped(text: str, inches: float) -> str:
    # Breaking a formula would leave its dollar signs unpaired.
    if "$" in text.replace(r"\$", ""):
        return text
    width = max(6, int(LETTERS_PER_INCH * inches))
    # A setting that fits no line is better broken after its sign than within its name.
    text = re.sub(r"\S+", lambda word: word[0].replace("=", "=\n") if len(word[0]) > width else word[0], text)
    return "\n".join(textwrap.fill(line, width, max_lines=5, break_on_hyphens=False) for line in text.split("\n"))


def wrapped_note(text: str, inches: float) -> str:
    """A note is never cut short, and may hold formulas, which stay on one line."""
    glued = re.sub(r"(?<!\\)\$.*?(?<!\\)\$", lambda formula: formula[0].replace(" ", "\0"), text)
    lines = textwrap.fill(glued, max(6, int(LETTERS_PER_INCH * inches)), break_long_words=False, break_on_hyphens=False)
    return lines.replace("\0", " ")


def render(chart: Chart, width: float) -> Figure:
    """Call it within `style.SETTINGS`."""
    lines = math.ceil(len(chart.panels) / max(1, int(width / chart.panel_width)))
    columns = math.ceil(len(chart.panels) / lines)
    panel_width, rows = width / columns, max(panel.rows for panel in chart.panels)
    panel_height = (
        0.5 + 0.2 * rows if rows else max(chart.least_height, min(MAX_PANEL_HEIGHT, chart.aspect * panel_width))
    )
    figure = Figure(figsize=(width, lines * panel_height), layout="constrained")
    FigureCanvasAgg(figure)
    cells = list(figure.subplots(lines, columns, squeeze=False).ravel())
    for axes in cells[len(chart.panels) :]:
        axes.remove()
    cells = cells[: len(chart.panels)]
    for position, (axes, panel) in enumerate(zip(cells, chart.panels)):
        panel.draw(axes)
        is_inner = position % columns > 0
        # Labels are centred on the axes, which a list's names push aside.
        room = (0.55 if rows else 0.85) * panel_width
        axes.set_title(wrapped(panel.marked_title, room))
        axes.set_xlabel(wrapped(axes.get_xlabel(), room))
        repeats_label = is_inner and wrapped(axes.get_ylabel(), 0.9 * panel_height) == cells[0].get_ylabel()
        axes.set_ylabel("" if repeats_label else wrapped(axes.get_ylabel(), 0.9 * panel_height))
        if rows:
            names = [wrapped(name.get_text(), 0.45 * panel_width) for name in axes.get_yticklabels()]
            axes.set_yticks(axes.get_yticks(), names)
        axes.tick_params(labelleft=not (chart.shares_y and is_inner))

    text_lines = max(axes.get_title().count("\n") + axes.get_xlabel().count("\n") + 2 for axes in cells)
    if rows:
        text_lines += rows * max(name.get_text().count("\n") for axes in cells for name in axes.get_yticklabels())
    height = lines * (panel_height + 0.13 * text_lines) + add_legend(figure, cells)
    heading = [wrapped(chart.title, width)] if chart.title else []
    heading += [wrapped_note(note, width) for note in chart.notes]
    if heading:
        title = figure.suptitle("\n".join(heading), fontsize=SMALL if chart.notes else "medium")
        height += 0.15 * (1 + title.get_text().count("\n"))
    figure.set_figheight(min(height, 200))
    figure.draw_without_rendering()
    for axes in cells:
        untangle_ticks(axes.xaxis)
        untangle_ticks(axes.yaxis)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for axes in cells:
        place_labels(axes)
    return figure


def legend_entries(cells: list[Axes]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for axes in cells:
        for handle, label in zip(*axes.get_legend_handles_labels()):
            entries.setdefault(label, handle)
    return entries


def add_legend(figure: Figure, cells: list[Axes]) -> float:
    """Puts one legend below all panels, in as many columns as fit. Returns its height in inches."""
    entries = legend_entries(cells)
    labels = [wrapped(label, figure.get_figwidth() - 0.4) for label in entries]
    for columns in range(min(len(entries), 6), 0, -1):
        legend = figure.legend(
            list(entries.values()), labels, loc="outside lower center", ncols=columns, columnspacing=1, handlelength=2.6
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


def untangle_ticks(axis: Axis) -> None:
    """Where labels collide, names are turned upright, and of numbers only some stay."""
    ticks = visible_ticks(axis)
    if not collide([label for _, label in ticks]):
        return
    if not all(label.get_text().lstrip("\N{MINUS SIGN}")[:1].isdigit() for _, label in ticks):
        axis.set_tick_params(labelrotation=90 if axis is axis.axes.xaxis else 0)
        return
    step = next(step for step in range(2, len(ticks) + 2) if not collide([label for _, label in ticks[::-step]]))
    kept, limits = ticks[::-step][::-1], list(axis.get_view_interval())
    texts = [label.get_text() for _, label in kept]
    axis.set_major_locator(FixedLocator([place for place, _ in kept]))
    axis.set_ticklabels(texts)
    axis.set_view_interval(limits[0], limits[1], ignore=True)


def place_labels(axes: Axes) -> None:
    """Moves each point's label to where it covers no other label and no point, or hides it."""
    labels = [text for text in axes.texts if isinstance(text, Annotation)]
    points = (point for line in axes.get_lines() for point in line.get_transform().transform(line.get_xydata()))
    taken = [Bbox.from_bounds(x - 2, y - 2, 4, 4) for x, y in points] if labels else []
    for label in labels:
        for across, up, alignment in LABEL_PLACES:
            label.set(position=(across, up), horizontalalignment=alignment)
            box = label.get_window_extent()
            is_inside = all(axes.bbox.contains(x, y) for x, y in box.corners())
            if is_inside and not any(box.overlaps(other) for other in taken):
                # Two numbers with no gap between them read as one.
                taken.append(box.padded(3 * axes.figure.dpi / 72, 0))
                break
        else:
            label.set_visible(False)
