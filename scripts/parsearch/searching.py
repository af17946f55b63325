"""`solve` and `run`: the program's two main commands as functions."""

from __future__ import annotations

import csv
import io
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from .program import Error, Program, Progress, call, flags, plain
from .results import TEXT_COLUMNS, BadResults, Results, load, read_table, with_whole_numbers

# An unsolvable instance and a run that a limit has stopped are results, and have their rows.
EXIT_CODES_OF_RESULTS = (0, 3, 4)
EXIT_CODE_OF_FAILED_RUNS = 1
# These parts of the program's JSON are no columns.
TABLES_IN_JSON = ("solution", "solutions", "timeline", "flows")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C has stopped `solve`. `results` has the rows of the instances that were done."""

    def __init__(self, results: pd.DataFrame) -> None:
        super().__init__(f"{len(results)} rows are in the attribute `results` of this exception")
        self.results = results


def solve(
    input: str | os.PathLike[str] | None = None,
    *,
    program: Program | None = None,
    progress: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """Solve each instance of `input`, which is a file, a folder or a built-in set. For one instance, give `board`.

    `options` are those of `parsearch solve`, such as `algorithm="hda"`. `program` is a plug-in program of your own.
    The result has a row for each instance, with the columns of `runs.csv` and the list of moves in `solution`.
    """
    rows: list[dict[str, Any]] = []
    shown = Progress(progress)

    def on_output(line: str) -> None:
        # A plug-in may print too.
        if line.startswith('{"run_id":') and line.endswith("}"):
            rows.append(json.loads(line))
            shown.update(f"[{len(rows)}] {rows[-1]['instance']}: {rows[-1]['status']}")
        elif progress:
            shown.say(line)

    inputs = [] if input is None else ["--", os.fspath(input)]
    ending = call(program, ["solve", "--format=json", *flags(options), *inputs], "", shown, on_output)
    table = table_of(rows)
    if ending.was_interrupted:
        raise Interrupted(table)
    if ending.exit_code not in EXIT_CODES_OF_RESULTS or not rows:
        # The program names its flag as the place of a fault, where the caller knows a keyword.
        raise Error(re.sub(r"^--board\b", "board", ending.error_message()), table if rows else None)
    return table


def table_of(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """The rows pass through CSV, so that their cells get the types that `load` gives."""
    if not rows:
        return pd.DataFrame()
    names = [name for name in rows[0] if name not in TABLES_IN_JSON]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(names)
    for row in rows:
        writer.writerow(" ".join(map(str, row[name])) if isinstance(row[name], list) else row[name] for name in names)
    # The options stand between these two columns.
    options = names[names.index("repeat") + 1 : names.index("status")]
    table = read_table(io.StringIO(text.getvalue()), {*TEXT_COLUMNS, *options})
    return with_whole_numbers(table).assign(solution=[row["solution"] for row in rows])


def run(
    config: str | os.PathLike[str] | Mapping[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    program: Program | None = None,
    progress: bool = True,
    **options: Any,
) -> Results:
    """Run an experiment, and return its results as `load` does. Runs that already have their rows are skipped.

    `config` is a TOML file, or a dictionary with the same keys, whose paths start in the working folder.
    `out` is by default `results/` and the file's name, or `results/experiment`.
    `options` are those of `parsearch run`, such as `tag`.
    """
    if isinstance(config, Mapping):
        # Drawing figures does not need this package.
        import tomli_w

        path, text, name = "-", tomli_w.dumps(plain("config", config)), "experiment"
    else:
        path, text, name = os.fspath(config), "", Path(config).stem
    if "dry_run" in options:
        raise Error("dry_run gives no results to return; use `parsearch run --dry-run`")
    if out is None and "shard" in options:
        raise Error("each shard needs a folder of its own; give out")
    folder = Path("results", name) if out is None else Path(out)
    words = ["run", *flags({"out": folder, **options}), "--", path]
    ending = call(program, words, text, Progress(progress), lambda _: None)
    if ending.was_interrupted:
        raise KeyboardInterrupt(f"the finished runs are in {folder}, and the same call resumes")
    if ending.exit_code == 0:
        return load(folder)
    try:
        results = load(folder) if ending.exit_code == EXIT_CODE_OF_FAILED_RUNS else None
    except BadResults:
        results = None
    raise Error(ending.error_message(), results)
