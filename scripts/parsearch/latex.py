"""Tables in LaTeX. None is scaled down. One that is too wide is turned, and only one that is too long is split."""

from __future__ import annotations

import math
import re
import textwrap

from pylatexenc.latexencode import RULE_DICT, RULE_REGEX, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from .table import Block, Cell, Table

POINTS_PER_INCH = 72.27
# The narrowest column of the usual two-column styles, and the least width that is taken for a whole page's.
COLUMN_INCHES = 3.05
PAGE_INCHES = 4.2
GAP_BETWEEN_COLUMNS_INCHES = 0.2
# What a page holds beside a long caption.
MOST_LINES = 46
# Names are broken into lines rather than take more than this share of the width, if the table needs the room.
SHARE_OF_NAMES = 0.45
# In points. \footnotesize is 8 in a document of 10 points, and 9 in one of 11.
FONT_SIZE = 8.5
COLUMN_GAP = 3
LINE_HEIGHT = 10
# The height that upright headings may take.
UPRIGHT_ROOM = 80
# LaTeX reads letters of any script as they are.
KEPT_LETTERS = UnicodeToLatexConversionRule(RULE_REGEX, [(re.compile(r"[^\W\x00-\x7f]"), r"\g<0>")])
FONT_QUIRKS = UnicodeToLatexConversionRule(
    RULE_DICT,
    {
        # LaTeX's default font would turn these into other signs.
        ord("|"): r"\textbar",
        ord("`"): r"\textasciigrave",
        ord("-"): "{-}",
        # As text, the marks may come in a font of Type 3, which publishers refuse.
        ord("\N{DAGGER}"): r"$^{\dagger}$",
        ord("\N{DOUBLE DAGGER}"): r"$^{\ddagger}$",
        ord("\N{SECTION SIGN}"): r"$^{\mathsection}$",
        ord("\N{PILCROW SIGN}"): r"$^{\mathparagraph}$",
    },
)
ENCODER = UnicodeToLatexEncoder(conversion_rules=[KEPT_LETTERS, FONT_QUIRKS, "defaults"], unknown_char_warning=False)


def escaped(text: str) -> str:
    # A long word may break anywhere, since LaTeX finds no hyphens in an id.
    text = re.sub(r"\S{20,}", lambda word: "\0".join(textwrap.wrap(word[0], 5)), re.sub(r"[\x00-\x1f]", " ", text))
    return r"\allowbreak{}".join(ENCODER.unicode_to_latex(piece) for piece in text.split("\0"))


def points(text: str) -> float:
    """The width of text in Computer Modern, which is wider than Times, with a little to spare."""
    narrow, wide = sum(text.count(letter) for letter in " .,:;iljft()[]-"), len(re.findall("[A-Z@%mw=<>+]", text))
    return FONT_SIZE * (0.53 * len(text) - 0.2 * narrow + 0.27 * wide)


def width_of(cell: Cell) -> float:
    text = re.sub(r"\\[a-zA-Z]+|[${}^_]", "", cell.latex[0]) + cell.latex[1] if cell.latex else cell.text
    return max(map(points, text.split("\n"))) * (1.16 if cell.is_bold else 1)


def body_cell(cell: Cell) -> str:
    text = cell.latex[0] + escaped(cell.latex[1]) if cell.latex else escaped(cell.text)
    if re.fullmatch(r"-[0-9.,]+", cell.text):
        text = "$-$" + cell.text[1:]
    return rf"\textbf{{{text}}}" if cell.is_bold else text


def header_lines(cell: Cell, room: float) -> list[Cell]:
    """A heading in lines of about `room` points, or of its longest word up to a limit."""
    label, text = cell.latex or ("", cell.text)
    letters = max(int(room / points("n")), min(18, max(map(len, text.split()), default=1)))
    lines = [Cell(line) for part in text.split("\n") for line in textwrap.wrap(part.strip(), letters)]
    return [Cell(label, latex=(label, "")), *lines] if label else lines or [Cell("")]


def stacked(lines: list[Cell], alignment: str) -> str:
    texts = [body_cell(line) for line in lines]
    return texts[0] if len(texts) == 1 else rf"\shortstack[{alignment}]{{" + r"\\{}".join(texts) + "}"


class SetBlock:
    """A block with its headings broken into lines, and its width in points."""

    def __init__(self, block: Block, is_upright: bool) -> None:
        self.columns, self.is_upright = block.columns, is_upright
        rooms = [max(map(width_of, column), default=0) for column in block.columns]
        if is_upright:
            self.header = [header_lines(cell, UPRIGHT_ROOM) for cell in block.header]
            self.widths = [max(room, LINE_HEIGHT * len(lines)) for room, lines in zip(rooms, self.header)]
        else:
            self.header = [header_lines(cell, room) for cell, room in zip(block.header, rooms)]
            self.widths = [max(room, *map(width_of, lines)) for room, lines in zip(rooms, self.header)]
        self.width = sum(self.widths) + 2 * COLUMN_GAP * len(rooms)
        self.heading = header_lines(block.heading, self.width - 2 * COLUMN_GAP) if block.heading else []
        self.width = max([self.width, *(width_of(line) + 2 * COLUMN_GAP for line in self.heading)])


class SetTable:
    """A table for a given width. Long names of rows are broken into lines where that makes it fit."""

    def __init__(self, table: Table, inches: float, has_upright_headings: bool = False) -> None:
        self.table = table
        self.blocks = [SetBlock(block, has_upright_headings and place > 0) for place, block in enumerate(table.blocks)]
        self.most_lines = MOST_LINES - (UPRIGHT_ROOM / LINE_HEIGHT if has_upright_headings else 0)
        room, natural = inches * POINTS_PER_INCH, sum(block.width for block in self.blocks)
        widest_name = self.blocks[0].widths[0]
        self.names_width = max(widest_name - max(natural - room, 0), min(widest_name, SHARE_OF_NAMES * room))
        self.breaks_names = self.names_width < widest_name
        self.width = natural - widest_name + self.names_width
        self.fits = self.width <= room + 1e-6

    def pages(self) -> list[range]:
        """The rows of each float. A section stays in one float if it can."""
        names, sections = self.table.blocks[0].columns[0], self.table.sections
        # Breaking at spaces wastes some of each line.
        lines = [math.ceil(1.15 * width_of(name) / self.names_width) if self.breaks_names else 1 for name in names]
        pages, first, used = [], 0, 0.0
        for row, own in enumerate(lines):
            end = min((start for start in sections if start > row), default=len(lines))
            needed = sum(lines[row:end]) + 1.5 if row in sections else own
            if used + needed > self.most_lines and row > first:
                pages.append(range(first, row))
                first, used = row, 0
            used += max(own, 1) + (1.5 if row in sections else 0)
        return [*pages, range(first, len(lines))]


def fits(table: Table, inches: float) -> bool:
    return SetTable(table, inches).fits


def arranged(table: Table, inches: float) -> SetTable:
    """The first arrangement that fits. Each keeps the searches that are compared together."""
    if fits(table, inches) or len(table.blocks) == 1:
        return SetTable(table, inches)
    turned = table.turned()
    narrowest = SetTable((turned if table.has_searches_across else table).stacked(), inches)
    choices = [SetTable(turned, inches)]
    if table.has_searches_across and len(narrowest.pages()) == 1:
        choices.append(narrowest)
    page_inches = inches if inches >= PAGE_INCHES else 2 * inches + GAP_BETWEEN_COLUMNS_INCHES
    choices += [SetTable(own, page_inches) for own in (table, turned)]
    # Many searches side by side are as wide as their names, though their cells are narrow.
    if table.has_searches_across and not any(block.heading for block in table.blocks):
        choices.append(SetTable(table, page_inches, has_upright_headings=True))
    return next((choice for choice in choices if choice.fits), narrowest)


def caption_of(table: Table) -> str:
    if table.baseline is None:
        return escaped(table.caption)
    name = re.escape(table.baseline.text)
    parts = re.split(rf"(?:(?<=against )|(?<=baseline is )){name}(?=[.,])", table.caption)
    return body_cell(table.baseline).join(map(escaped, parts))


def latex(table: Table, inches: float) -> str:
    """One float, or several if it is too long for a page. `inches` is the width of a column, or of the whole page."""
    chosen, floats = arranged(table, inches), []
    column_inches = COLUMN_INCHES if inches >= PAGE_INCHES else inches
    kind = "table*" if chosen.width > column_inches * POINTS_PER_INCH + 1e-6 else "table"
    for number, rows in enumerate(chosen.pages()):
        caption = rf"Table~\ref{{tab:{table.key}}}, continued." if number else caption_of(table)
        label = table.key + (f"-part-{number + 1}" if number else "")
        lines = [rf"\begin{{{kind}}}[tp]", r"\centering", rf"\caption{{{caption}}}\label{{tab:{label}}}"]
        lines += [rf"\smallskip\footnotesize\setlength{{\tabcolsep}}{{{COLUMN_GAP}pt}}", *tabular(chosen, rows)]
        # LaTeX holds only so many floats, and places none before a paragraph ends.
        floats.append("\n".join([*lines, rf"\end{{{kind}}}", "\\clearpage\n" if number % 12 == 11 else ""]))
    return "\n".join(floats)


def tabular(chosen: SetTable, rows: range) -> list[str]:
    blocks, cells = chosen.blocks, chosen.table.rows()
    count = sum(len(block.columns) for block in blocks)
    first_column = f"p{{{math.floor(chosen.names_width)}pt}}" if chosen.breaks_names else "l"
    lines = [rf"\begin{{tabular}}{{{first_column}{'r' * (count - 1)}}}", r"\toprule"]
    if any(block.heading for block in blocks):
        headings, rules, position = [], "", 1
        for block in blocks:
            span = len(block.columns)
            headings.append(rf"\multicolumn{{{span}}}{{c}}{{{stacked(block.heading, 'c') if block.heading else ''}}}")
            rules += rf"\cmidrule(lr){{{position}-{position + span - 1}}}" if block.heading else ""
            position += span
        lines += [" & ".join(headings) + r" \\", rules]
    header: list[str] = []
    for block in blocks:
        for own in block.header:
            flat = stacked(own, "r" if header and not block.is_upright else "l")
            header.append(rf"\rotatebox{{90}}{{{flat}}}" if block.is_upright else flat)
    lines += [" & ".join(header) + r" \\", r"\midrule"]
    opening = r"\raggedright{}" if chosen.breaks_names else "{}"
    for row in rows:
        if section := chosen.table.sections.get(row):
            title = body_cell(section)
            width = rf"p{{{math.floor(chosen.width) - 2 * COLUMN_GAP}pt}}"
            column = width if width_of(section) > chosen.width else "l"
            lines += [r"\addlinespace"] if row > rows.start else []
            lines.append(rf"\multicolumn{{{count}}}{{{column}}}{{\emph{{{title}}}}} \\")
        lines.append(opening + " & ".join(map(body_cell, cells[row])) + r" \\")
    return [*lines, r"\bottomrule", r"\end{tabular}"]
