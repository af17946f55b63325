"""Reading a result folder."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from .upgrade import upgrade

FORMAT_VERSION = 4
# These may look like numbers, and are none.
TEXT_COLUMNS = ["run_id", "variant", "tag", "set", "search", "instance", "heuristic", "backend", "reference", "message"]
TEXT_COLUMNS += ["instance_hash", "distribution", "choice", "projection", "translator", "baseline_search", "caveats"]
GROUP_KEYS = ("set", "heuristic", "backend", "baseline")
# The columns of the summary that count the runs which a limit stopped.
LIMITS = {
    "timeouts": "timed out",
    "out_of_memory": "out of memory",
    "out_of_disk": "out of disk",
    "expansion_limits": "expansion limit",
}


class BadResults(Exception):
    """The folder cannot be read, or does not hold what was asked for."""


@dataclass
class Group:
    """Searches that are compared with each other: one instance set, heuristic, backend and kind of baseline."""

    name: str
    stem: str
    summary: pd.DataFrame
    results: Results

    def key(self, column: str) -> str:
        return str(self.summary[column].iloc[0])

    @property
    def kind(self) -> str:
        """Measured or modelled."""
        return self.key("speedup_kind")

    @property
    def clock(self) -> str:
        return "virtual_s" if self.key("backend") == "sim" else "search_s"

    @property
    def workers(self) -> str:
        return workers_of(self.key("backend"))

    @property
    def how(self) -> str:
        return self.kind + (" over MPI" if self.key("backend") == "mpi" else "")

    @property
    def heading(self) -> str:
        return f"{self.name}, {self.how}"

    @property
    def title(self) -> str:
        """Its name, without a heuristic that is the only one of its set."""
        of_set = self.results.summary[self.results.summary["set"] == self.key("set")]
        is_only_one = of_set["heuristic"].nunique() == 1
        return self.name.replace(f"{self.key('set')}, {self.key('heuristic')}", self.key("set"), int(is_only_one))

    @property
    def subject(self) -> str:
        """Its name, as part of a sentence."""
        words = f"{self.key('set')} with the heuristic {self.key('heuristic')}"
        return self.name.replace(f"{self.key('set')}, {self.key('heuristic')}", words, 1)

    @property
    def baseline(self) -> str:
        """The search that all its speedups are over. It is empty if there are several."""
        return self.key("baseline_search") if self.summary["baseline_search"].nunique() == 1 else ""

    @property
    def is_greedy(self) -> bool:
        return self.key("baseline") == "gbfs"

    @property
    def compared(self) -> str:
        counts = sorted(set(self.summary["compared"]))
        count = f"{counts[0]}" if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
        total = self.summary["instances"].max()
        return f"{count} of {total} {'instance' if total == 1 else 'instances'}"


def workers_of(backend: str) -> str:
    return {"sim": "simulated workers", "mpi": "ranks"}.get(backend, "threads")


def file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:60]


class Results:
    """A result folder. Each table is a data frame with the columns of its file.

    Ids, names and options are text, but for `threads`. Flags are booleans. Counts are integers, which in `runs`,
    `workers` and `solutions` may be missing. Other cells that do not apply are NaN, or empty text.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.meta: dict[str, Any] = json.loads((folder / "meta.json").read_text(encoding="utf-8-sig"))
            if (version := self.meta["format_version"]) > FORMAT_VERSION:
                raise BadResults(f"{folder}: format version {version} needs a newer plot.py")
            variants = {variant["id"]: variant for design in self.meta["designs"] for variant in design["variants"]}
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise BadResults(f"{folder}: not a result folder; `parsearch run` makes one ({error})") from error
        names = {name for variant in variants.values() for name in variant["settings"]}
        self.text_columns = {*TEXT_COLUMNS, *names} - {"threads", "seed"}
        self.baselines: dict[str, str] = {name: variant["baseline"] for name, variant in variants.items()}
        self.summary = self.table("summary.csv")
        # A summary that was written before there was such a limit has no run that it stopped.
        for limit in LIMITS.keys() - set(self.summary):
            self.summary[limit] = 0
        self.instances = self.table("instances.csv")
        self.notices = self.table("notices.csv")
        self.options = sorted(names & set(self.summary.columns))
        if not set(self.summary["variant"]) | set(self.instances["variant"]) <= set(variants):
            advice = "run the experiment to its end, or `parsearch summarize` the folder"
            raise BadResults(f"{folder}: its summary is of an earlier config; {advice}")
        if "baseline_search" not in self.summary:
            upgrade(self.meta, self.summary, self.instances, self.notices)
        # By the name of a search.
        self.latex_labels: dict[str, str] = {
            search: variants[variant]["latex"]
            for variant, search in zip(self.summary["variant"], self.summary["search"])
            if variants[variant].get("latex")
        }

    @cached_property
    def runs(self) -> pd.DataFrame:
        return with_whole_numbers(self.table("runs.csv"))

    @cached_property
    def workers(self) -> pd.DataFrame:
        return with_whole_numbers(self.table("workers.csv"))

    @cached_property
    def solutions(self) -> pd.DataFrame:
        """The improvements of anytime runs. It is empty if there are none."""
        if not self.meta.get("columns", {}).get("solutions"):
            return pd.DataFrame(columns=["run_id", "time_s", "cost", "lower_bound", "expanded"])
        return with_whole_numbers(self.table("solutions.csv"))

    @cached_property
    def validation(self) -> pd.DataFrame:
        """Modelled beside measured times. It is empty unless the folder has the same runs on both backends."""
        if not (self.folder / "validation.csv").exists():
            columns = ["measured_s", "modelled_s", "measured_speedup", "modelled_speedup"]
            return pd.DataFrame(columns=["set", "instance", "search", "threads", *columns])
        return self.table("validation.csv")

    def table(self, name: str) -> pd.DataFrame:
        path = self.folder / name
        try:
            table = read_table(path, self.text_columns)
        except (OSError, ValueError) as error:
            advice = "run the experiment to its end, or `parsearch summarize` the folder"
            raise BadResults(f"{path}: cannot read it; {advice} ({error})") from error
        if len(table.columns) == 1:
            advice = "`parsearch summarize FOLDER --out NEW` writes a copy that has them"
            raise BadResults(f"{path}: its cells are not separated by commas; {advice}")
        for column in self.text_columns & set(table.columns):
            # An apostrophe keeps a spreadsheet from running the cell.
            table[column] = table[column].str.removeprefix("'")
        return table.copy()

    def of_variant(self, variant: str) -> pd.DataFrame:
        """Its rows of instances.csv, by instance."""
        return self.instances[self.instances["variant"] == variant].set_index("instance")

    def baseline_of(self, row: pd.Series) -> pd.DataFrame:
        """The baseline's row of the summary, or no row if it was left out."""
        return self.summary[self.summary["variant"] == self.baselines[row["variant"]]]

    def with_baselines(self, rows: pd.DataFrame) -> pd.DataFrame:
        """These rows of the summary, below their baselines even where those belong to another group."""
        own = self.summary["variant"].isin([*rows["variant"], *rows["variant"].map(self.baselines)])
        return self.summary[own].sort_values("is_baseline", ascending=False, kind="stable")

    def with_other_heuristic(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Those of these rows whose baseline has another heuristic than they have, as that of `bfs` does."""
        heuristics = self.summary.set_index("variant")["heuristic"]
        return rows[rows["variant"].map(self.baselines).map(heuristics) != rows["heuristic"]]

    def groups(self, *across: str) -> Iterator[Group]:
        """Groups that differ only in the keys `across` are joined."""
        keys = [key for key in GROUP_KEYS if key not in across]
        stems: set[str] = set()
        for _, summary in self.summary.groupby(keys, sort=False):
            first = summary.iloc[0]
            differing = [key for key in keys if self.summary[key].nunique() > 1]
            stem = "".join("-" + file_name(first[key]) for key in differing)
            if stem.lower() in stems:
                stem += f"-{len(stems)}"
            stems.add(stem.lower())
            parts = [first[key] for key in keys if key in ("set", "heuristic")]
            group = Group("", stem, summary, self)
            if "baseline" in differing or (group.baseline and not self.with_other_heuristic(summary).empty):
                parts.append(f"against {group.baseline or first['baseline']}")
            group.name = ", ".join(parts) or "All sets"
            yield group


def read_table(source: Path | io.StringIO, text_columns: set[str]) -> pd.DataFrame:
    text = dict.fromkeys(text_columns, str)
    table = pd.read_csv(source, dtype=text, keep_default_na=False, na_values=[""], low_memory=False)
    for column in text_columns & set(table.columns):
        table[column] = table[column].fillna("").astype(str)
    return table


def with_whole_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Gives counts and flags their types back, which pandas takes from a column that has an empty cell."""
    is_measured = re.compile(r"_s$|_share$|cost$|_bound$|_h$|overhead|balance|^mean_")
    types = {}
    for column, cells in table.items():
        if cells.dtype == float and not is_measured.search(str(column)) and (cells.dropna() % 1 == 0).all():
            types[column] = "Int64"
    flags = {"oversubscribed", "shared_cores", "busy_machine"} & set(table.columns)
    return table.astype(types | dict.fromkeys(flags, "boolean"))


def load(folder: str | os.PathLike[str]) -> Results:
    """Read the folder that `parsearch run` wrote."""
    return Results(Path(folder))
