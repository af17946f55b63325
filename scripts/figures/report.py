"""report.html: one file with the failures, the tables, the figures and where they came from."""

from __future__ import annotations

import base64
from html import escape
from pathlib import Path
from typing import Any

from . import tables
from .results import Results, label, workers_of
from .style import Picture
from .tables import Table

MOST_ROWS = 500
MOST_NOTICES = 100
LIMITS = {"timeouts": "timed out", "out_of_memory": "out of memory", "expansion_limits": "expansion limit"}
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 84rem; margin: 0 auto;
  padding: 1rem 1.5rem 4rem; }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ccc; }
details { margin: .8rem 0; }
nav a { margin-right: 1rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: 14px; }
th, td { padding: .2rem .4rem; text-align: right; white-space: pre; }
th { border-bottom: 1px solid #666; vertical-align: bottom; }
th:first-child, td:first-child, .facts td { text-align: left; }
tbody tr:nth-child(even) { background: #f4f4f4; }
.scroll, pre { overflow-x: auto; }
.caption, figcaption { color: #555; font-size: 14px; }
.error, .warning, .fine { padding: .4rem .8rem; margin: .4rem 0; border-left: 4px solid; overflow-wrap: anywhere; }
.error { border-color: #d55e00; background: #fdeee3; }
.warning { border-color: #e69f00; background: #fdf6e3; }
.fine { border-color: #009e73; background: #e9f7f2; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 32rem), 1fr)); gap: 1.5rem; }
figure { margin: 0; }
img { max-width: 100%; max-height: 30rem; }
pre { background: #f4f4f4; padding: .8rem; }
"""


def failures(results: Results) -> list[str]:
    parts, notices, summary = [], results.notices, results.summary
    for level in ["error", "warning"]:
        own = notices[notices["level"] == level]
        for _, notice in own.head(MOST_NOTICES).iterrows():
            log = Path("stderr") / f"{notice['run_id']}.txt"
            see = f" Its output is in <code>{escape(str(log))}</code>." if (results.folder / log).exists() else ""
            kind = f"{level.capitalize()} ({notice['kind']})"
            parts.append(f'<p class="{level}"><b>{escape(kind)}:</b> {escape(notice["message"])}.{see}</p>')
        if len(own) > MOST_NOTICES:
            parts.append(f'<p class="{level}">{len(own) - MOST_NOTICES} more are in notices.csv.</p>')
    if not (notices["level"] == "error").any():
        parts.insert(0, '<p class="fine">Every run has its row, and none crashed or was wrong.</p>')
    if not summary["solved"].any():
        parts.insert(0, '<p class="warning"><b>No instance was solved.</b></p>')
    stopped = summary[summary[list(LIMITS)].any(axis="columns")]
    if not stopped.empty:
        rows = [
            [f"{row['set']}: {label(row)}", workers_of(row["backend"]), *(str(row[name]) for name in ["runs", *LIMITS])]
            for _, row in stopped.iterrows()
        ]
        header = ["search", "on", "runs", *LIMITS.values()]
        parts.append(Table("Runs that a limit stopped.", header, rows).html(MOST_ROWS))
    return parts


def figures(pictures: list[Picture]) -> list[str]:
    parts = []
    for heading in dict.fromkeys(picture.heading for picture in pictures):
        parts.append(f'<h3>{escape(heading)}</h3><div class="figures">')
        for picture in (picture for picture in pictures if picture.heading == heading):
            data, name = base64.b64encode(picture.path.read_bytes()).decode(), escape(picture.path.stem)
            caption = f"<figcaption><b>{name}.</b> {escape(picture.caption)}</figcaption>"
            parts.append(f'<figure><img alt="{name}" src="data:image/png;base64,{data}">{caption}</figure>')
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


def write(results: Results, pictures: list[Picture]) -> Path:
    groups = list(results.groups())
    sections = {
        "Failures": failures(results),
        "Summary": [
            f"<h3>{escape(group.heading)}</h3>" + tables.summary(results, group).html(MOST_ROWS) for group in groups
        ],
        "Instances": [
            f"<details{' open' if len(results.instances) <= 60 else ''}><summary>{escape(group.heading)}</summary>"
            + "".join(table.html(MOST_ROWS) for table in tables.per_instance(results, group))
            + "</details>"
            for group in groups
        ],
        "Figures": figures(pictures),
        "Provenance": [part for design in results.meta["designs"] for part in provenance(design)],
    }
    name = escape(results.folder.resolve().name)
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{name}: parsearch report</title>\n<style>{STYLE}</style>\n<h1>{name}</h1>",
        "<nav>" + "".join(f'<a href="#{title}">{title}</a>' for title in sections) + "</nav>",
    ]
    for title, parts in sections.items():
        lines += [f'<h2 id="{title}">{title}</h2>', *parts]
    path = results.folder / "report.html"
    path.write_text("\n".join(lines) + "\n</html>\n", encoding="utf-8")
    return path
