"""A table of plain cells, and its Markdown and HTML."""

from __future__ import annotations

import html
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

    def html(self, most_rows: int) -> str:
        def cell_html(cell: Cell) -> str:
            return f"<td><b>{html.escape(cell.text)}</b></td>" if cell.is_bold else f"<td>{html.escape(cell.text)}</td>"

        rows, top = self.rows(), ""
        if any(block.heading for block in self.blocks):
            for block in self.blocks:
                heading = html.escape(block.heading.text) if block.heading else ""
                top += f'<th colspan="{len(block.header)}" class="spans">{heading}</th>'
        names = [cell.text for block in self.blocks for cell in block.header]
        header = "".join(f"<th><button>{html.escape(name)}</button></th>" for name in names)
        body = "\n".join(f"<tr>{''.join(map(cell_html, row))}</tr>" for row in rows[:most_rows])
        rest = f" The first {most_rows} of {len(rows)} rows; tables/ has all." if len(rows) > most_rows else ""
        table = f"<table><thead>{top and f'<tr>{top}</tr>'}<tr>{header}</tr></thead><tbody>\n{body}</tbody></table>"
        return f'<div class="scroll">{table}</div><p class="caption">{html.escape(self.caption + rest)}</p>'


def digits(value: float) -> str:
    """Three significant digits, without an exponent."""
    if math.isnan(value):
        return NONE
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0}f}"


def decimals(value: float) -> str:
    return NONE if math.isnan(value) else f"{round(value, 2) + 0:.2f}"
