"""Reading a result folder."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

FORMAT_VERSION = 1
TEXT_COLUMNS = ["run_id", "variant", "set", "search", "instance", "heuristic", "backend"]


class BadResults(Exception):
    """The folder is not one that this script can read."""


@dataclass
class Group:
    """Searches that are compared with each other: one instance set, heuristic and backend."""

    title: str
    stem: str
    summary: pd.DataFrame

    @property
    def speedup_label(self) -> str:
        return f"{self.summary['speedup_kind'].iloc[0]} speedup over the baseline"

    @property
    def workers(self) -> str:
        return "simulated workers" if self.summary["backend"].iloc[0] == "sim" else "threads"


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.meta = json.loads((folder / "meta.json").read_text(encoding="utf-8"))
            version = self.meta["format_version"]
        except (OSError, ValueError, KeyError) as error:
            raise BadResults(f"{folder}: not a result folder; `parsearch run` makes one ({error})") from error
        if version > FORMAT_VERSION:
            raise BadResults(f"{folder}: format version {version} needs a newer plot.py")
        names = {name for variant in self.meta["variants"] for name in variant["settings"]}
        self.text_columns = {*TEXT_COLUMNS, *names} - {"threads"}
        self.summary = self.table("summary.csv")
        self.options = sorted(names & set(self.summary.columns))

    @staticmethod
    def without(search: str, option: str | None) -> str:
        """The name of a search, less the part that gives its value of `option`."""
        return re.sub(rf" {re.escape(option)}=.*?(?= \w+=|$)", "", search) if option else search

    @staticmethod
    def file_name(text: str) -> str:
        return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:60]

    def table(self, name: str) -> pd.DataFrame:
        path = self.folder / name
        try:
            table = pd.read_csv(
                path, dtype=dict.fromkeys(self.text_columns, str), keep_default_na=False, na_values=[""]
            )
        except (OSError, ValueError) as error:
            raise BadResults(f"{path}: cannot read it; run the experiment to its end ({error})") from error
        for column in self.text_columns & set(table.columns):
            # An apostrophe keeps a spreadsheet from running the cell.
            table[column] = table[column].fillna("").str.removeprefix("'")
        return table

    def groups(self) -> Iterator[Group]:
        keys = ["set", "heuristic", "backend"]
        stems: set[str] = set()
        for _, summary in self.summary.groupby(keys, sort=False):
            first = summary.iloc[0]
            parts = [first[key] for key in keys if self.summary[key].nunique() > 1]
            stem = "".join("-" + self.file_name(part) for part in parts)
            if stem.lower() in stems:
                stem += f"-{len(stems)}"
            stems.add(stem.lower())
            title = f"{first['set']}, {first['heuristic']} ({first['compared']} of {first['instances']} instances)"
            yield Group(title, stem, summary)
