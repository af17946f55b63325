"""A table of plain cells, and its Markdown."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field

NONE = "\N{EN DASH}"


@dataclass(frozen=True)
class Cell:
    text: str
    is_bold: bool = False
    # What stands for a search in LaTeX: its label, and the plain text after that.
    latex: tuple[str, str] | None = None


@dataclass
class Block:
    """Columns that stay together when a table is split, perhaps below a common heading."""

    header: list[Cell]
    columns: list[list[Cell]]
    heading: Cell | None = None


@dataclass
class Table:
    key: str
    caption: str
    # The first block names the rows.
    blocks: list[Block] = field(default_factory=list)

    def add(self, header: str | Cell, cells: list[str] | list[Cell]) -> None:
        own = [cell if isinstance(cell, Cell) else Cell(cell) for cell in [header, *cells]]
        self.blocks.append(Block(own[:1], [own[1:]]))

    def header(self) -> list[str]:
        return [
            f"{block.heading.text} {cell.text}" if block.heading else cell.text
            for block in self.blocks
            for cell in block.header
        ]

    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column for block in self.blocks for column in block.columns)))

    def markdown(self) -> str:
        def text(cell: Cell) -> str:
            escaped = re.sub(r"([\\`*_\[\]<>|$~&#!])", r"\\\1", cell.text.replace("\n", " "))
            return f"**{escaped}**" if cell.is_bold else escaped

        header = [text(Cell(name)) for name in self.header()]
        rows = [header, ["---"] + ["--:"] * (len(header) - 1), *([text(cell) for cell in row] for row in self.rows())]
        return f"Table: {text(Cell(self.caption))}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def digits(value: float) -> str:
    """Three significant digits, without an exponent."""
    if math.isnan(value):
        return NONE
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0}f}"


def decimals(value: float) -> str:
    return NONE if math.isnan(value) else f"{round(value, 2) + 0:.2f}"
