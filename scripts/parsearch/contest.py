"""Which of several searches is fastest, and whether its lead is more than noise."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .results import Results

# Student's t at 97.5%, from one degree of freedom on.
T_QUANTILES = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228]
NOISE = "A lead in brackets is within the noise: its paired 95% t interval includes zero, or there is one instance."


@dataclass
class Verdict:
    """The rows of the summary of the fastest search and of the next, and the next one's time over the fastest's."""

    winner: pd.Series
    runner_up: pd.Series
    margin: float
    is_noise: bool

    @property
    def lead(self) -> str:
        size = f"{self.margin:.1f}\N{MULTIPLICATION SIGN}" if self.margin >= 2 else f"{self.margin - 1:.0%}"
        return f"({size})" if self.is_noise else size


def judge(results: Results, rows: pd.DataFrame) -> Verdict | None:
    """Compares these rows of the summary and their baselines, by geometric means on the instances that are compared."""
    fair = rows[~rows["oversubscribed"]]
    entrants = results.with_baselines(fair)
    if fair.empty or len(entrants) < 2:
        return None
    clock = "virtual_s" if entrants["backend"].iloc[0] == "sim" else "search_s"
    times = {variant: results.of_variant(variant).query("compared")[clock] for variant in entrants["variant"]}
    logs = pd.DataFrame(times).dropna().astype(float).clip(lower=1e-9).apply(np.log)
    if logs.empty:
        return None
    first, second = logs.mean().sort_values(kind="stable").index[:2]
    leads, freedom = logs[second] - logs[first], len(logs) - 1
    is_noise = True
    if freedom > 0:
        quantile = T_QUANTILES[freedom - 1] if freedom <= len(T_QUANTILES) else 1.96 + 2.7 / freedom
        is_noise = bool(leads.mean() <= quantile * leads.std() / math.sqrt(len(leads)))
    winner, runner_up = (entrants[entrants["variant"] == variant].iloc[0] for variant in (first, second))
    return Verdict(winner, runner_up, math.exp(leads.mean()), is_noise)
