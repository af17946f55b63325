"""Which of several searches is fastest, and whether its lead is more than noise."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .results import LIMITS, Results

# Student's t at 97.5%, from one degree of freedom on.
T_QUANTILES = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228]
NOISE = "A lead in brackets is within the noise: its paired 95% t interval includes zero, or there is one instance."


@dataclass
class Verdict:
    """The rows of the summary of the fastest search and of the next, and the next one's time over the fastest's."""

    winner: pd.Series
    # There is none if no other search solved as many instances.
    runner_up: pd.Series | None
    # Those on which the times were compared.
    instances: list[str]
    margin: float = math.nan
    is_noise: bool = False

    @property
    def lead(self) -> str:
        if self.runner_up is None:
            return "alone"
        size = f"{self.margin:.1f}\N{MULTIPLICATION SIGN}" if self.margin >= 2 else f"{self.margin - 1:.0%}"
        return f"({size})" if self.is_noise else size


def times_of(results: Results, row: pd.Series) -> pd.Series:
    """By instance, the times of those that the search solved and that `--min-baseline` lets in."""
    clock = "virtual_s" if row["backend"] == "sim" else "search_s"
    times = results.of_variant(row["variant"])[clock].dropna()
    if least := results.meta["summary"]["min_baseline_s"]:
        of_baseline = results.of_variant(results.baselines[row["variant"]])[clock]
        return times[times.index.isin(of_baseline[of_baseline >= least].index)]
    return times


def judge(results: Results, rows: pd.DataFrame) -> Verdict | None:
    """Compares these rows of the summary and their baselines, by geometric means on the instances that all solved.

    Only the searches that solved the most instances take part. Any other could win by failing on its worst instance.
    """
    fair = rows[~rows["oversubscribed"]]
    entrants = {row["variant"]: row for _, row in results.with_baselines(fair).iterrows()}
    if fair.empty or len(entrants) < 2:
        return None
    times = pd.DataFrame({variant: times_of(results, row) for variant, row in entrants.items()})
    if times.empty:
        return None
    times = times.loc[:, times.count() == times.count().max()]
    while times.dropna().empty:
        times = times.drop(columns=times.count().idxmin())
    logs = times.dropna().astype(float).clip(lower=1e-9).apply(np.log)
    first, *others = logs.mean().sort_values(kind="stable").index
    if not others:
        return Verdict(entrants[first], None, list(logs.index))
    second = others[0]
    leads, freedom = logs[second] - logs[first], len(logs) - 1
    is_noise = True
    if freedom > 0:
        quantile = T_QUANTILES[freedom - 1] if freedom <= len(T_QUANTILES) else 1.96 + 2.7 / freedom
        is_noise = bool(leads.mean() <= quantile * leads.std() / math.sqrt(len(leads)))
    return Verdict(entrants[first], entrants[second], list(logs.index), math.exp(leads.mean()), is_noise)


def setbacks(results: Results, rows: pd.DataFrame) -> dict[str, list[pd.Series]]:
    """Those of these rows and their baselines that left instances unsolved, by the most common cause."""
    causes = LIMITS | {"failures": "failed"}
    found: dict[str, list[pd.Series]] = {}
    for _, row in results.with_baselines(rows).query("solved < instances").iterrows():
        column = max(causes, key=lambda column: int(row[column]))
        found.setdefault(causes[column] if row[column] else "unsolved", []).append(row)
    return found
