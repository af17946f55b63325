"""The marks on results that must not be taken at face value. The column `caveats` of the summary says which apply."""

from __future__ import annotations

import pandas as pd

# The marks and their meanings, as the program prints them.
CAVEATS = {
    "looser-bound": ("\N{DAGGER}", "May return a costlier solution than its baseline"),
    "reference": ("\N{DOUBLE DAGGER}", "Differs from its reference in more than the search"),
    "uncalibrated": ("\N{SECTION SIGN}", "Simulated with constants borrowed from another part"),
    "busy-machine": ("\N{PILCROW SIGN}", "Rests on a time that was taken on a busy machine"),
}


def marks(row: pd.Series) -> str:
    """What follows the name or the figure of this row."""
    return "".join(mark for kind, (mark, _) in CAVEATS.items() if kind in row["caveats"].split())


def explained(used: str) -> str:
    """The sentences that end a caption, for a table in which the marks `used` occur."""
    return "".join(f" {mark}{meaning}." for mark, meaning in CAVEATS.values() if mark in used)
