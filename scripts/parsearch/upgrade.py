"""Gives a summary that an earlier release wrote the columns that `parsearch summarize` would give it today."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import pandas as pd


def upgrade(meta: dict[str, Any], summary: pd.DataFrame, instances: pd.DataFrame, notices: pd.DataFrame) -> None:
    """Changes `summary` and `instances` in place. All that they lack follows from meta.json and the notices."""
    for column in {"cost_ratio", "evaluation_rate", "p_value", "unproved"} - set(summary.columns):
        summary[column] = math.nan
    cells: dict[str, dict[str, Any]] = {}
    for design in meta["designs"]:
        cells |= cells_of(design)
    factors = {own["old_name"]: own["promised_factor"] for own in cells.values()}
    warned = "".join(notices[notices["kind"] == "reference"]["message"])
    for variant, reference in zip(summary["variant"], summary["reference"]):
        own = cells[variant]
        if reference and (factors[reference] != own["promised_factor"] or f" {own['old_name']} in " in warned):
            own["caveats"] = " ".join(sorted([*own["caveats"].split(), "reference"]))
    for table in (summary, instances):
        for column in ["search", "baseline", "baseline_search", "promised_factor", "caveats"]:
            table[column] = [cells[variant][column] for variant in table["variant"]]
        table["promised_factor"] = table["promised_factor"].replace(math.inf, math.nan)
        table["busy_machine"] = False


def cells_of(design: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """By the id of each variant."""
    variants, cells = {variant["id"]: variant for variant in design["variants"]}, {}
    for key, variant in variants.items():
        baseline = variants[variant["baseline"]]
        baseline_name, heuristic = name_of(design, baseline), baseline["settings"]["heuristic"]
        if heuristic != variant["settings"]["heuristic"] and heuristic not in baseline_name.split(" "):
            baseline_name += f" with {heuristic}"
        caveats = {
            "looser-bound": promised_factor(design, variant) > promised_factor(design, baseline),
            "uncalibrated": has_borrowed_constants(design, variant) or has_borrowed_constants(design, baseline),
        }
        cells[key] = {
            "old_name": variant["search"],
            "search": name_of(design, variant),
            "baseline": baseline["settings"]["algorithm"],
            "baseline_search": baseline_name,
            "promised_factor": promised_factor(design, variant),
            "caveats": " ".join(kind for kind, applies in caveats.items() if applies),
        }
    return cells


def is_simulated(variant: dict[str, Any]) -> bool:
    return bool(variant["settings"]["backend"] == "sim")


def name_of(design: dict[str, Any], variant: dict[str, Any]) -> str:
    name, settings = str(variant["search"]), variant["settings"]
    for other in design["variants"] if variant["id"] == variant["baseline"] else []:
        share_tables = other["set"] == variant["set"] and is_simulated(other) == is_simulated(variant)
        differ_in_workers = (
            other["settings"]["algorithm"] == settings["algorithm"]
            and other["settings"]["threads"] != settings["threads"]
        )
        if other["id"] != other["baseline"] and share_tables and (other["search"] == name or differ_in_workers):
            return f"{name} (baseline)"
    return name


def has_caution(design: dict[str, Any], opening: str) -> bool:
    return any(message.startswith(opening) for _, message in design.get("cautions", []))


def promised_factor(design: dict[str, Any], variant: dict[str, Any]) -> float:
    """It is infinite for a search that promises no cost."""
    settings = variant["settings"]
    if variant["optimal_for"] is not None:
        return 1.0
    if "weight" not in settings or has_caution(design, f"{settings['heuristic']} is not admissible"):
        return math.inf
    epsilon = settings.get("epsilon", "1") if settings["algorithm"] in ("pase", "epase") else "1"
    factor = float(max(Fraction(settings["weight"]), Fraction(epsilon)))
    return factor if factor > 1 else math.inf


def has_borrowed_constants(design: dict[str, Any], variant: dict[str, Any]) -> bool:
    settings = variant["settings"]
    if not is_simulated(variant) or "expansion_time" in settings:
        return False
    part = "domain " + next(own["domain"] for own in design["sets"] if own["name"] == variant["set"])
    for option in (option for option in ["heuristic", "algorithm", "distribution"] if option in settings):
        part += f", {option} {settings[option]}"
        if has_caution(design, f"the simulator has no constants for {part}, and "):
            return True
    return False
