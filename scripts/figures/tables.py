"""The summary and the per-instance times as tables, in LaTeX, Markdown and HTML. Every cell is plain text."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .results import Group, Results, label

# The letters that fit across a page beside the instance and its cost.
PAGE_WIDTH = 54
NONE = "\N{EN DASH}"
LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    # After a line's end, these two would be read as its arguments.
    "[": "{[}",
    "*": "{*}",
    "]": "{]}",
    "-": "{-}",
    NONE: "--",
    **{letter: "\\" + letter for letter in "&%$#_{}"},
}


@dataclass
class Table:
    caption: str
    header: list[str]
    rows: list[list[str]]
    key: str = ""

    def latex(self, long: bool) -> str:
        def text(cell: str) -> str:
            return "".join(LATEX.get(letter, letter) for letter in cell)

        def stacked(cell: str) -> str:
            return r"\shortstack[r]{" + r"\\".join(map(text, cell.split("\n"))) + "}" if "\n" in cell else text(cell)

        columns = "{l" + "r" * (len(self.header) - 1) + "}"
        caption = rf"\caption{{{text(self.caption)}}}\label{{tab:{self.key}}}"
        head = [r"\toprule", " & ".join(map(stacked, self.header)) + r" \\", r"\midrule"]
        body = [" & ".join(map(text, row)) + r" \\" for row in self.rows] + [r"\bottomrule"]
        if long:
            lines = [r"\begin{longtable}" + columns, caption + r" \\", *head, r"\endhead", *body, r"\end{longtable}"]
            return "\n".join([r"{\footnotesize", *lines, "}\n"])
        opening = [
            r"\begin{table}",
            r"\centering",
            caption,
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        ]
        return "\n".join([*opening, r"\begin{tabular}" + columns, *head, *body, r"\end{tabular}}", "\\end{table}\n"])

    def markdown(self) -> str:
        def text(cell: str) -> str:
            return re.sub(r"([\\`*_\[\]<>|$~&#!])", r"\\\1", cell.replace("\n", " "))

        rule = ["---"] + ["--:"] * (len(self.header) - 1)
        rows = [[text(cell) for cell in self.header], rule, *([text(cell) for cell in row] for row in self.rows)]
        return f"Table: {text(self.caption)}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)

    def html(self, most_rows: int) -> str:
        def line(tag: str, row: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"

        body = "\n".join(line("td", row) for row in self.rows[:most_rows])
        rest = (
            f" The first {most_rows} of {len(self.rows)} rows; tables/ has all." if len(self.rows) > most_rows else ""
        )
        table = f"<table><thead>{line('th', self.header)}</thead><tbody>\n{body}</tbody></table>"
        return f'<p class="caption">{html.escape(self.caption + rest)}</p><div class="scroll">{table}</div>'


def digits(value: float) -> str:
    """Three significant digits, without an exponent."""
    if math.isnan(value):
        return NONE
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0}f}"


def decimals(value: float) -> str:
    return NONE if math.isnan(value) else f"{round(value, 2) + 0:.2f}"


def estimate(row: pd.Series, column: str) -> str:
    low, high = row[f"{column}_low"], row[f"{column}_high"]
    return digits(row[column]) + ("" if math.isnan(low) or low == high else f" [{digits(low)}, {digits(high)}]")


def summary(results: Results, group: Group) -> Table:
    cells: dict[str, Callable[[pd.Series], str]] = {
        "search": lambda row: str(row["search"]),
        group.workers.replace(" ", "\n"): lambda row: f"{row['threads']}{'*' if row['oversubscribed'] else ''}",
        "solved": lambda row: f"{row['solved']}/{row['instances']}",
        "time (s)": lambda row: digits(row[group.clock]),
        "spread": lambda row: decimals(row["time_spread"]),
        "speedup": lambda row: estimate(row, "speedup"),
        "by total\ntime": lambda row: digits(row["speedup_total"]),
        "over one\nthread": lambda row: digits(row["self_speedup"]) if row["threads"] > 1 else NONE,
        "time over\nreference": lambda row: estimate(row, "time_ratio"),
        "search\noverhead": lambda row: decimals(row["search_overhead"]),
        "without\nlast layer": lambda row: decimals(row["search_overhead_below"]),
        "comm.\noverhead": lambda row: decimals(row["comm_overhead"]),
        "load\nbalance": lambda row: decimals(row["load_balance"]),
        "message\nsize": lambda row: digits(row["mean_message_size"]),
    }
    columns = {name: [cell(row) for _, row in group.summary.iterrows()] for name, cell in cells.items()}
    columns = {name: column for name, column in columns.items() if set(column) != {NONE}}
    caption = f"{group.heading}. "
    if group.summary["compared"].any():
        caption += f"Means over {group.compared} that every search solved; ratios have geometric means."
    else:
        caption += "No instance was solved by every search, so there are no means."
    compared = results.of_variant(group.summary["variant"].iloc[0]).query("compared").index
    if 0 < len(compared) <= 8:
        caption += f" The instances: {', '.join(compared)}."
    if least := results.meta["summary"]["min_baseline_s"]:
        caption += f" Instances whose baseline takes under {least:g} s are left out."
    if any("[" in cell for cell in columns.get("speedup", [])):
        caption += " Brackets hold 95% bootstrap intervals."
    if "spread" in columns:
        caption += " The spread is the range of the repeats' times over their median."
    if "time over\nreference" in columns:
        caption += f" The reference is {results.meta['summary']['reference']}."
    if group.summary["oversubscribed"].any():
        caption += " *More threads than cores, so no speedup is given."
    return Table(caption, list(columns), [list(row) for row in zip(*columns.values())], "summary" + group.stem)


def per_instance(results: Results, group: Group) -> list[Table]:
    variants = [row for _, row in results.with_baselines(group).iterrows()]
    own = [results.of_variant(row["variant"]) for row in variants]
    instances = list(dict.fromkeys(instance for rows in own for instance in rows.index))
    costs = pd.concat([rows["cost"] for rows in own]).groupby(level=0).min().reindex(instances)
    first = [instances, [NONE if math.isnan(cost) else f"{cost:.10g}" for cost in costs]]
    caption = f"{group.heading}. The least cost found, and each search's median seconds; a dash is unsolved."
    tables: list[Table] = []
    widest = max(len(word) for row in variants for word in [*label(row).split(), "0.000123"])
    count = max(1, PAGE_WIDTH // (widest + 2))
    for start in range(0, len(variants), count):
        part = slice(start, start + count)
        names = [label(row) + ("*" if row["oversubscribed"] else "") for row in variants[part]]
        header = ["instance", "cost", *(re.sub(r"(?<!@) ", "\n", name) for name in names)]
        columns = [[digits(time) for time in rows[group.clock].reindex(instances)] for rows in own[part]]
        tables.append(
            Table(
                caption,
                header,
                [list(row) for row in zip(*first, *columns)],
                f"instances{group.stem}-{len(tables) + 1}",
            )
        )
    return tables


def write(results: Results) -> list[Path]:
    groups = list(results.groups())
    summaries = [summary(results, group) for group in groups]
    instances = [table for group in groups for table in per_instance(results, group)]
    texts = {
        "summary.tex": ["% Needs booktabs and graphicx.", *(table.latex(long=False) for table in summaries)],
        "instances.tex": ["% Needs booktabs and longtable.", *(table.latex(long=True) for table in instances)],
        "summary.md": [table.markdown() for table in summaries],
        "instances.md": [table.markdown() for table in instances],
    }
    texts |= {f"{table.key}.tex": [table.latex(long=False)] for table in summaries if len(summaries) > 1}
    folder = results.folder / "tables"
    folder.mkdir(exist_ok=True)
    for name, parts in texts.items():
        (folder / name).write_text("\n".join(parts), encoding="utf-8")
    return [folder / name for name in texts]
