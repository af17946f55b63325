"""report.html: one file with what was found, the figures, the tables, and where they came from."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from .findings import findings
from .names import at_threads
from .results import Results, workers_of
from .table import Table
from .tables import Tables

MOST_ROWS = 500
MOST_NOTICES = 100
# More findings or warnings than this would push the figures far down, so the rest are folded away.
FINDINGS_SHOWN = 14
NOTICES_SHOWN = 5
LIMITS = {"timeouts": "timed out", "out_of_memory": "out of memory", "expansion_limits": "expansion limit"}


@dataclass
class Picture:
    name: str
    heading: str
    caption: str
    png: bytes
    inches: float


def folded(title: str, content: str, is_open: bool = False) -> str:
    return f"<details{' open' if is_open else ''}><summary>{escape(title)}</summary>{content}</details>"


def notices(results: Results, level: str) -> list[str]:
    own, parts = results.notices[results.notices["level"] == level], []
    for _, notice in own.head(MOST_NOTICES).iterrows():
        log = Path("stderr") / f"{notice['run_id']}.txt"
        see = f" Its output is in <code>{escape(str(log))}</code>." if (results.folder / log).exists() else ""
        kind = f"{level.capitalize()} ({notice['kind']})"
        parts.append(f'<p class="{level}"><b>{escape(kind)}:</b> {escape(notice["message"])}.{see}</p>')
    if len(own) > MOST_NOTICES:
        parts.append(f'<p class="{level}">{len(own) - MOST_NOTICES} more are in notices.csv.</p>')
    rest = parts[NOTICES_SHOWN:]
    return parts[:NOTICES_SHOWN] + ([folded(f"{len(own) - NOTICES_SHOWN} more", "".join(rest))] if rest else [])


def stopped_runs(results: Results) -> list[str]:
    stopped = results.summary[results.summary[list(LIMITS)].any(axis="columns")]
    if stopped.empty:
        return []
    table = Table("stopped", "Runs that a limit stopped.")
    table.add("search", [f"{row['set']}: {row['search']}{at_threads(row)}" for _, row in stopped.iterrows()])
    table.add("on", [workers_of(backend) for backend in stopped["backend"]])
    for column, heading in {"runs": "runs", **LIMITS}.items():
        table.add(heading, [str(count) for count in stopped[column]])
    count = stopped[list(LIMITS)].to_numpy().sum()
    return [f'<div class="warning">{folded(f"A limit stopped {count} of the runs.", table.html(MOST_ROWS))}</div>']


def opening(results: Results) -> list[str]:
    """An error comes before the findings, since it may void them."""
    errors, table = notices(results, "error"), findings(results)
    parts = list(errors)
    if not results.summary["solved"].any():
        parts.append('<p class="warning"><b>No instance was solved.</b></p>')
    elif table:
        style = ' style="max-height: 27rem; overflow-y: auto"' if len(table.rows()) > FINDINGS_SHOWN else ""
        parts.append(table.html(MOST_ROWS).replace('class="scroll"', f'class="scroll"{style}', 1))
    else:
        parts.append("<p>No two searches have times that can be compared.</p>")
    parts += notices(results, "warning") + stopped_runs(results)
    return parts + ([] if errors else ['<p class="fine">Every run has its row, and none crashed or was wrong.</p>'])


def figures(pictures: list[Picture]) -> list[str]:
    parts = []
    for heading in dict.fromkeys(picture.heading for picture in pictures):
        parts.append(f'<h3>{escape(heading)}</h3><div class="figures">')
        for picture in (picture for picture in pictures if picture.heading == heading):
            data, name = base64.b64encode(picture.png).decode(), escape(picture.name)
            image = f'<img alt="{name}" width="{120 * picture.inches:.0f}" src="data:image/png;base64,{data}">'
            parts.append(f"<figure>{image}<figcaption><b>{name}.</b> {escape(picture.caption)}</figcaption></figure>")
        parts.append("</div>")
    return parts or ["<p>There is nothing to draw.</p>"]


def provenance(design: dict[str, Any]) -> list[str]:
    parts = [f"<h3>Tag {escape(design['tag'])}</h3>"] if design["tag"] else []
    for origin in design["provenance"]:
        memory = f", {origin['memory_bytes'] / 2**30:.0f} GiB" if origin["memory_bytes"] else ""
        facts = {
            "Program": f"parsearch {origin['version']}" + (f", commit {origin['commit']}" if origin["commit"] else ""),
            "Executable's hash": origin["executable_hash"] or "unknown",
            "Compiler": origin["compiler"],
            "Machine": f"{origin['cpu'] or 'unknown'}, {origin['cores']} cores{memory}, host {origin['host_hash']}",
        }
        rows = "".join(f"<tr><td>{name}</td><td>{escape(value)}</td></tr>" for name, value in facts.items())
        parts.append(f'<div class="scroll"><table class="facts">{rows}</table></div>')
    if shard := design["shard"]:
        parts.append(f"<p>This is shard {int(shard['index'])} of {int(shard['count'])}.</p>")
    return [*parts, f"<pre>{escape(design['config'])}</pre>"]


def write(results: Results, pictures: list[Picture], tables: Tables) -> Path:
    headings, is_short = [group.heading for group in results.groups()], len(results.instances) <= 60
    across = [table.html(MOST_ROWS) for table in tables.across if len(table.rows()) > 1]
    summaries = [f"<h3>{escape(name)}</h3>{table.html(MOST_ROWS)}" for name, table in zip(headings, tables.summaries)]
    sections = {
        "Findings": opening(results),
        "Figures": figures(pictures),
        "Summary": across + summaries,
        "Instances": [folded(name, table.html(MOST_ROWS), is_short) for name, table in zip(headings, tables.instances)],
        "Provenance": [part for design in results.meta["designs"] for part in provenance(design)],
    }
    name = escape(results.folder.resolve().name)
    style, script = (Path(__file__).with_suffix(ending).read_text(encoding="utf-8") for ending in [".css", ".js"])
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{name}: parsearch report</title>\n<style>{style}</style>\n<h1>{name}</h1>",
        "<nav>" + "".join(f'<a href="#{title}">{title}</a>' for title in sections) + "</nav>",
    ]
    for title, parts in sections.items():
        lines += [f'<h2 id="{title}">{title}</h2>', *parts]
    path = results.folder / "report.html"
    path.write_text("\n".join(lines) + f"\n<script>\n{script}</script>\n</html>\n", encoding="utf-8")
    return path
