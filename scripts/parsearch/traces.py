"""One traced run: its workers over time, their loads, and who sent to whom."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from . import style
from .chart import Chart, Panel, attempted, notes_on
from .results import BadResults, Results, file_name, workers_of

MOST_RUNS = 8
TIME_STEPS = 300
# The panels of a timeline, each with its colours.
QUANTITIES = {"least f": "viridis", "nodes in OPEN": "cividis", "idle share": "Oranges"}


def timeline(run: pd.Series, samples: pd.DataFrame, quantity: str, axes: Axes) -> None:
    """A row per worker and a column per moment. Gaps stay white."""
    end = max(float(samples["time_s"].max()), 1e-9)
    edges = np.linspace(0, end, TIME_STEPS + 1)
    grid = np.full((int(run["threads"]), TIME_STEPS), np.nan)
    for worker, own in samples.groupby("worker"):
        latest = own.iloc[np.maximum(np.searchsorted(own["time_s"], edges[1:] - end / TIME_STEPS / 2) - 1, 0)]
        idle = np.diff(np.interp(edges, own["time_s"], own["idle_s"])) * TIME_STEPS / end
        grid[int(str(worker))] = {"least f": latest["least_f"], "nodes in OPEN": latest["open"]}.get(quantity, idle)
    extent = (0, 1e3 * end, -0.5, len(grid) - 0.5)
    image = axes.imshow(
        grid, aspect="auto", origin="lower", extent=extent, cmap=QUANTITIES[quantity], interpolation="nearest"
    )
    if quantity == "idle share":
        image.set_clim(0, 1)
    elif np.isfinite(grid).any():
        # The odd worker that runs far ahead would otherwise take up the whole scale.
        image.set_clim(vmax=float(np.nanquantile(grid, 0.995)))
    axes.figure.colorbar(image, ax=axes, label=quantity, ticks=MaxNLocator(5, integer=quantity != "idle share"))
    axes.set(xlabel="modelled time (ms)" if run["backend"] == "sim" else "time (ms)", ylabel="worker")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    axes.grid(False)


def load(workers: pd.DataFrame, axes: Axes) -> None:
    expanded = workers["expanded"].astype(float)
    axes.bar(workers["worker"], expanded, width=0.8 if len(workers) <= 64 else 1, color=style.COLOURS[5])
    axes.axhline(expanded.mean(), color="black", linestyle="--", label="mean")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(FuncFormatter(style.short_number))
    axes.set(xlabel="worker", ylabel="expansions")


def traffic(run: pd.Series, flows: pd.DataFrame, axes: Axes) -> None:
    size, workers = int(flows["group_size"].iloc[0]), int(run["threads"])
    groups = -(-workers // size)
    grid = np.full((groups, groups), np.nan)
    grid[flows["from"] // size, flows["to"] // size] = flows["nodes"]
    edge, grouped = groups * size - 0.5, f" (in groups of {size})" if size > 1 else ""
    extent = (-0.5, edge, -0.5, edge)
    image = axes.imshow(grid, aspect="auto", origin="lower", extent=extent, vmin=0, interpolation="nearest")
    axes.figure.colorbar(image, ax=axes, label="nodes sent (white: none)")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel=f"receiver{grouped}", ylabel=f"sender{grouped}")
    axes.grid(False)


def charts(results: Results, run_id: str | None) -> list[Chart]:
    """The figures of one traced run, or else of the first of each search at its most workers."""
    traced = {path.name.split(".")[0] for path in results.folder.glob("traces/*.timeline.csv")}
    if run_id is not None and run_id not in traced:
        raise BadResults(f"{results.folder}: no run with the id {run_id!r} has a trace; set trace = true")
    if not traced:
        return []
    runs = results.runs[results.runs["run_id"].isin([run_id] if run_id else traced)]
    if run_id is None:
        runs = runs[runs["variant"].isin(results.summary["variant"])]
        runs = runs.sort_values("threads", ascending=False, kind="stable")
        runs = runs.drop_duplicates(["set", "search", "backend"]).head(MOST_RUNS)
    made = []
    for _, run in runs.iterrows():
        made += attempted("timeline", partial(of_run, results, run))
    return made


def of_run(results: Results, run: pd.Series) -> list[Chart]:
    row = results.summary[results.summary["variant"] == run["variant"]]
    search = run["search"] if row.empty else row["search"].iloc[0]
    stem = f"-{file_name(run['search'])}-{run['threads']}-{run['run_id'][:6]}"
    title = f"{search}, {run['threads']} {workers_of(run['backend'])}, {run['set']} {run['instance']}"
    keys = {key: str(run[key]) for key in ["run_id", "search", "set", "backend"]}
    samples, flows = (results.table(f"traces/{run['run_id']}.{name}.csv") for name in ["timeline", "flows"])
    # A trace compares nothing, so only the caveats of this very run apply.
    caveats = ["uncalibrated"] if row["caveats"].str.contains("uncalibrated").any() else []
    caveats += ["busy-machine"] if str(run.get("busy_machine")) == "True" else []
    notes = notes_on(results, row.assign(caveats=" ".join(caveats)))

    def panel(draw: Callable[[Axes], object], **more: str) -> Panel:
        return Panel("", draw, keys | more, notes=notes)

    new_chart = partial(Chart, stem=stem, heading="Traces", title=style.plain(title))
    panels = [panel(partial(timeline, run, samples, each), quantity=each) for each in QUANTITIES]
    workers = results.workers[results.workers["run_id"] == run["run_id"]]
    made = [
        new_chart("timeline", "Each worker over time.", panels, panel_width=99, aspect=0.2),
        new_chart("load", "Expansions by worker.", [panel(partial(load, workers))]),
    ]
    if not flows.empty:
        made.append(new_chart("traffic", "Who sent to whom.", [panel(partial(traffic, run, flows))]))
    return made
