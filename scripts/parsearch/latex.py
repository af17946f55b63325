"""Tables in LaTeX. None is scaled down: one that is too wide or too long is split."""

from __future__ import annotations

import re
import textwrap

from pylatexenc.latexencode import RULE_DICT, RULE_REGEX, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from .table import Block, Cell, Table

POINTS_PER_INCH = 72.27
# The narrowest column of the usual two-column styles, and the least width that is taken for a whole page's.
COLUMN_INCHES = 3.05
PAGE_INCHES = 4.2
MOST_ROWS = 36
# In points. \footnotesize is 8 in a document of 10 points, and 9 in one of 11.
FONT_SIZE = 8.5
COLUMN_GAP = 3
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

    def __init__(self, block: Block) -> None:
        self.columns = block.columns
        rooms = [max(map(width_of, column), default=0) for column in block.columns]
        self.header = [header_lines(cell, room) for cell, room in zip(block.header, rooms)]
        self.widths = [max(room, *map(width_of, lines)) for room, lines in zip(rooms, self.header)]
        self.width = sum(self.widths) + 2 * COLUMN_GAP * len(rooms)
        self.heading = header_lines(block.heading, self.width - 2 * COLUMN_GAP) if block.heading else []
        self.width = max([self.width, *(width_of(line) + 2 * COLUMN_GAP for line in self.heading)])


def latex(table: Table, inches: float) -> str:
    """One float or several, each at most this wide."""
    room = inches * POINTS_PER_INCH
    names, *blocks = (SetBlock(block) for block in table.blocks)
    # Long names of rows are broken into lines, so that the widest block fits beside them.
    excess = names.width - min(0.5 * room, room - max((block.width for block in blocks), default=0))
    excess = min(excess, names.widths[0] - 50)
    first_column = f"p{{{names.widths[0] - excess:.0f}pt}}" if excess > 0 else "l"
    parts: list[list[SetBlock]] = [[]]
    left = room - names.width + max(excess, 0)
    for block in blocks:
        if parts[-1] and sum(other.width for other in parts[-1]) + block.width > left:
            parts.append([])
        parts[-1].append(block)

    floats: list[str] = []
    for part in parts:
        width = room - left + sum(block.width for block in part)
        kind = "table*" if inches >= PAGE_INCHES and width > COLUMN_INCHES * POINTS_PER_INCH else "table"
        for first_row in range(0, max(1, len(table.rows())), MOST_ROWS):
            caption = rf"Table~\ref{{tab:{table.key}}}, continued." if floats else escaped(table.caption)
            label = table.key + (f"-part-{len(floats) + 1}" if floats else "")
            lines = [rf"\begin{{{kind}}}[tp]", r"\centering", rf"\caption{{{caption}}}\label{{tab:{label}}}"]
            lines += [rf"\smallskip\footnotesize\setlength{{\tabcolsep}}{{{COLUMN_GAP}pt}}"]
            lines += tabular([names, *part], first_column, slice(first_row, first_row + MOST_ROWS))
            floats.append("\n".join([*lines, rf"\end{{{kind}}}", ""]))
    # LaTeX holds only so many floats, and places none before a paragraph ends.
    return "\n".join(text + ("\\clearpage\n" if number % 12 == 11 else "") for number, text in enumerate(floats))


def tabular(blocks: list[SetBlock], first_column: str, rows: slice) -> list[str]:
    columns = [column for block in blocks for column in block.columns]
    lines = [rf"\begin{{tabular}}{{{first_column}{'r' * (len(columns) - 1)}}}", r"\toprule"]
    if any(block.heading for block in blocks):
        headings, rules, position = [], "", 1
        for block in blocks:
            count = len(block.columns)
            headings.append(rf"\multicolumn{{{count}}}{{c}}{{{stacked(block.heading, 'c') if block.heading else ''}}}")
            rules += rf"\cmidrule(lr){{{position}-{position + count - 1}}}" if block.heading else ""
            position += count
        lines += [" & ".join(headings) + r" \\", rules]
    header = [own for block in blocks for own in block.header]
    lines += [" & ".join(stacked(own, "r" if place else "l") for place, own in enumerate(header)) + r" \\", r"\midrule"]
    opening = "{}" if first_column == "l" else r"\raggedright{}"
    lines += [opening + " & ".join(map(body_cell, row)) + r" \\" for row in list(zip(*columns))[rows]]
    return [*lines, r"\bottomrule", r"\end{tabular}"]
