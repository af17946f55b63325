"""One traced run: its workers over time, their loads, and who sent to whom."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from . import style
from .results import BadResults, Results, file_name, workers_of

MOST_RUNS = 8
TIME_STEPS = 300
CAPTIONS = {"timeline": "Each worker over time.", "load": "Expansions by worker.", "traffic": "Who sent to whom."}


def paint(axes: Axes, grid: np.ndarray, end: float, label: str, colours: str, whole: bool = False) -> None:
    """A row per worker and a column per moment. Gaps stay white."""
    # The odd worker that runs far ahead would otherwise take up the whole scale.
    top = np.nanquantile(grid, 0.995) if np.isfinite(grid).any() else None
    extent = (0, end, -0.5, len(grid) - 0.5)
    image = axes.imshow(
        grid, aspect="auto", origin="lower", extent=extent, cmap=colours, vmax=top, interpolation="nearest"
    )
    axes.figure.colorbar(image, ax=axes, label=label, ticks=MaxNLocator(5, integer=whole))
    axes.set_ylabel("worker")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    axes.grid(False)


def timeline(run: pd.Series, samples: pd.DataFrame) -> Figure:
    end = max(float(samples["time_s"].max()), 1e-9)
    edges = np.linspace(0, end, TIME_STEPS + 1)
    least_f, open_size, idle = (np.full((int(run["threads"]), TIME_STEPS), np.nan) for _ in range(3))
    for worker, own in samples.groupby("worker"):
        row = int(str(worker))
        latest = own.iloc[np.maximum(np.searchsorted(own["time_s"], edges[1:] - end / TIME_STEPS / 2) - 1, 0)]
        least_f[row], open_size[row] = latest["least_f"], latest["open"]
        idle[row] = np.diff(np.interp(edges, own["time_s"], own["idle_s"])) * TIME_STEPS / end
    figure = Figure(figsize=(7.6, 6.6), layout="constrained")
    top, middle, bottom = figure.subplots(3, sharex=True)
    paint(top, least_f, 1e3 * end, "least f", "viridis", whole=True)
    paint(middle, open_size, 1e3 * end, "nodes in OPEN", "cividis", whole=True)
    paint(bottom, idle, 1e3 * end, "idle share", "Oranges")
    bottom.images[0].set_clim(0, 1)
    top.set_title(title(run))
    bottom.set_xlabel("modelled time (ms)" if run["backend"] == "sim" else "time (ms)")
    return figure


def load(run: pd.Series, workers: pd.DataFrame) -> Figure:
    figure, axes = style.new_figure(title(run), "worker", "expansions")
    axes.bar(workers["worker"], workers["expanded"], width=0.8 if len(workers) <= 64 else 1, color=style.COLOURS[0])
    axes.axhline(workers["expanded"].mean(), color=style.COLOURS[1], linestyle="--", label="mean")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    style.legend(axes)
    return figure


def traffic(run: pd.Series, flows: pd.DataFrame) -> Figure:
    size, workers = int(flows["group_size"].iloc[0]), int(run["threads"])
    groups = -(-workers // size)
    grid = np.full((groups, groups), np.nan)
    grid[flows["from"] // size, flows["to"] // size] = flows["nodes"]
    grouped = f" (in groups of {size})" if size > 1 else ""
    figure, axes = style.new_figure(title(run), f"receiver{grouped}", f"sender{grouped}")
    figure.set_size_inches(6.4, 5.2)
    edge = groups * size - 0.5
    image = axes.imshow(grid, origin="lower", extent=(-0.5, edge, -0.5, edge), vmin=0, interpolation="nearest")
    figure.colorbar(image, ax=axes, label="nodes sent (white: none)")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(False)
    return figure


def title(run: pd.Series) -> str:
    return f"{run['search']}, {run['threads']} {workers_of(run['backend'])}, {run['set']} {run['instance']}"


def draw(results: Results, run_id: str | None) -> list[style.Picture]:
    """The figures of one traced run, or else of the first of each search at its most workers."""
    traced = {path.name.split(".")[0] for path in results.folder.glob("traces/*.timeline.csv")}
    if run_id is not None and run_id not in traced:
        raise BadResults(f"{results.folder}: no run with the id {run_id!r} has a trace; set trace = true")
    if not traced:
        return []
    runs, workers = results.table("runs.csv"), results.table("workers.csv")
    runs = runs[runs["run_id"].isin([run_id] if run_id else traced)]
    if run_id is None:
        runs = runs[runs["variant"].isin(results.summary["variant"])].sort_values(
            "threads", ascending=False, kind="stable"
        )
        runs = runs.drop_duplicates(["set", "search", "backend"]).head(MOST_RUNS)
    written = []
    for _, run in runs.iterrows():
        stem = f"{file_name(run['search'])}-{run['threads']}-{run['run_id'][:6]}"
        samples, flows = (results.table(f"traces/{run['run_id']}.{name}.csv") for name in ["timeline", "flows"])
        figures = {"timeline": timeline(run, samples), "load": load(run, workers[workers["run_id"] == run["run_id"]])}
        if not flows.empty:
            figures["traffic"] = traffic(run, flows)
        written += [
            style.save(figure, results, f"{name}-{stem}", "Traces", CAPTIONS[name]) for name, figure in figures.items()
        ]
    return written
