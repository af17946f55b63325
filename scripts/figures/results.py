"""Reading a result folder."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

FORMAT_VERSION = 2
TEXT_COLUMNS = ["run_id", "variant", "tag", "set", "search", "instance", "heuristic", "backend", "reference", "message"]
# Their values stand in a search's name without the option's.
SELF_EXPLAINING = ["algorithm", "distribution", "heuristic"]
GROUP_KEYS = ("set", "heuristic", "backend")


class BadResults(Exception):
    """The folder is not one that this script can read."""


@dataclass
class Group:
    """Searches that are compared with each other: one instance set, heuristic and backend."""

    name: str
    stem: str
    summary: pd.DataFrame

    @property
    def backend(self) -> str:
        return str(self.summary["backend"].iloc[0])

    @property
    def kind(self) -> str:
        """Measured or modelled."""
        return str(self.summary["speedup_kind"].iloc[0])

    @property
    def clock(self) -> str:
        return "virtual_s" if self.backend == "sim" else "search_s"

    @property
    def workers(self) -> str:
        return workers_of(self.backend)

    @property
    def heading(self) -> str:
        return f"{self.name}, {self.kind}" + (" over MPI" if self.backend == "mpi" else "")

    @property
    def compared(self) -> str:
        counts = sorted(set(self.summary["compared"]))
        count = f"{counts[0]}" if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
        return f"{count} of {self.summary['instances'].max()} instances"


def workers_of(backend: str) -> str:
    return {"sim": "simulated workers", "mpi": "ranks"}.get(backend, "threads")


def label(row: pd.Series) -> str:
    """A search at one thread count."""
    return str(row["search"]) + ("" if row["threads"] == 1 else f" @ {row['threads']}")


def without(row: pd.Series, option: str) -> str:
    """The name of a search, less the part that gives its value of `option`."""
    if option == "threads" or not row[option]:
        return str(row["search"])
    part = row[option] if option in SELF_EXPLAINING else f"{option}={row[option]}"
    return re.sub(rf"(^| ){re.escape(part)}(?= |$)", "", row["search"], count=1).strip() or "search"


def file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:60]


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.meta: dict[str, Any] = json.loads((folder / "meta.json").read_text(encoding="utf-8-sig"))
            if (version := self.meta["format_version"]) > FORMAT_VERSION:
                raise BadResults(f"{folder}: format version {version} needs a newer plot.py")
            variants = [variant for design in self.meta["designs"] for variant in design["variants"]]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise BadResults(f"{folder}: not a result folder; `parsearch run` makes one ({error})") from error
        names = {name for variant in variants for name in variant["settings"]}
        self.text_columns = {*TEXT_COLUMNS, *names} - {"threads"}
        self.baselines: dict[str, str] = {variant["id"]: variant["baseline"] for variant in variants}
        self.summary = self.table("summary.csv")
        self.instances = self.table("instances.csv")
        self.notices = self.table("notices.csv")
        self.options = sorted(names & set(self.summary.columns))

    def table(self, name: str) -> pd.DataFrame:
        path = self.folder / name
        try:
            table = pd.read_csv(
                path, dtype=dict.fromkeys(self.text_columns, str), keep_default_na=False, na_values=[""]
            )
        except (OSError, ValueError) as error:
            advice = "run the experiment to its end, or `parsearch summarize` the folder"
            raise BadResults(f"{path}: cannot read it; {advice} ({error})") from error
        for column in self.text_columns & set(table.columns):
            # An apostrophe keeps a spreadsheet from running the cell.
            table[column] = table[column].fillna("").str.removeprefix("'")
        return table

    def of_variant(self, variant: str) -> pd.DataFrame:
        """Its rows of instances.csv, by instance."""
        return self.instances[self.instances["variant"] == variant].set_index("instance")

    def with_baselines(self, group: Group) -> pd.DataFrame:
        """The group's rows, below their baselines even where those belong to another group."""
        own = self.summary["variant"].isin([*group.summary["variant"], *group.summary["variant"].map(self.baselines)])
        return self.summary[own].sort_values("is_baseline", ascending=False, kind="stable")

    def groups(self, across: str = "") -> Iterator[Group]:
        """With `across`, groups that differ only in that key are joined."""
        keys = [key for key in GROUP_KEYS if key != across]
        stems: set[str] = set()
        for _, summary in self.summary.groupby(keys, sort=False):
            first = summary.iloc[0]
            stem = "".join("-" + file_name(first[key]) for key in keys if self.summary[key].nunique() > 1)
            if stem.lower() in stems:
                stem += f"-{len(stems)}"
            stems.add(stem.lower())
            yield Group(", ".join(first[key] for key in keys if key != "backend"), stem, summary)
