"""A figure before it has a size: panels, each of which can draw itself on any axes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from matplotlib.axes import Axes

from .results import GROUP_KEYS, Group
from .style import plain


@dataclass
class Panel:
    title: str
    draw: Callable[[Axes], object]
    # What selects it, such as its set and its backend.
    keys: dict[str, str] = field(default_factory=dict)
    # For a panel that is a list: its rows, from which its height follows.
    rows: int = 0


@dataclass
class Chart:
    name: str
    caption: str
    panels: list[Panel]
    # What follows the name in its file's, and its heading in the report.
    stem: str = ""
    heading: str = ""
    title: str = ""
    # The least width of a panel in inches, and its height over its width.
    panel_width: float = 2.1
    aspect: float = 0.68
    least_height: float = 1.45
    # Whether all panels have one scale, which only the first of each line then shows.
    shares_y: bool = False


def panel_of(group: Group, draw: Callable[[Axes], object], detail: str = "", rows: int = 0, **keys: object) -> Panel:
    title = f"{group.name} ({group.compared})" + (f", {detail}" if detail else "")
    own = {key: group.key(key) for key in GROUP_KEYS} | {key: str(value) for key, value in keys.items()}
    return Panel(plain(title), draw, own, rows)


def chart_of(group: Group, name: str, caption: str, panels: list[Panel]) -> Chart:
    return Chart(name, caption, panels, group.stem, group.heading)
