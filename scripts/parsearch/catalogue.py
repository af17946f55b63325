"""Every figure that a result folder has, and the way to draw one on your own axes."""

from __future__ import annotations

from dataclasses import replace

from matplotlib.axes import Axes

from . import instances, layout, means, quality, shares, traces, winners
from .chart import Chart
from .names import check_swept
from .results import BadResults, Results

MOST_PANELS = 24


def charts(results: Results, x: str = "threads", y: str | None = None, compare: list[str] | None = None) -> list[Chart]:
    """In the order in which a reader wants them. Each is of one group of searches."""
    if x == y:
        raise BadResults(f"--x and --y must be two options, and both are {x}")
    made: list[Chart] = []
    for option in [x, *([y] if y else [])]:
        check_swept(results, option)
    if y:
        made += [winners.winner_map(results, group, x, y) for group in results.groups(x, y)]
        if not any(chart.panels for chart in made):
            raise BadResults(f"{results.folder}: no instance set has solved runs that sweep both {x} and {y}")
    for group in results.groups(x) if x != "threads" else []:
        made += [means.against(results, group, measure, x) for measure in [*means.MEASURES, *means.OVERHEADS]]
    for group in results.groups():
        if group.is_greedy:
            made += [means.against(results, group, measure) for measure in means.GREEDY]
            made += [instances.expansions(results, group), means.against(results, group, means.COST)]
        speedup, *others = [means.against(results, group, measure) for measure in means.MEASURES]
        made += [speedup, quality.over_weights(results, group), quality.anytime(results, group)]
        made += [means.overheads(results, group), shares.time_shares(results, group), *others]
        made += [means.latency(results, group), instances.cactus(results, group)]
        made.append(instances.times(results, group, compare))
    made = [chart for chart in made if chart.panels]
    if compare and all(chart.name != "scatter" for chart in made):
        known = ", ".join(dict.fromkeys(f"{row['search']}@{row['threads']}" for _, row in results.summary.iterrows()))
        raise BadResults(
            f"{results.folder}: no set has both {compare[0]!r} and {compare[1]!r} on one clock; see {known}"
        )
    return made


def across_sets(results: Results, per_group: list[Chart]) -> list[tuple[Chart, list[Chart]]]:
    """Charts with a panel for each instance set, each with the charts that it joins."""
    joined = []
    for group in results.groups("set", "heuristic"):
        keys = {key: group.key(key) for key in ["backend", "baseline"]}
        own = [chart for chart in per_group if keys.items() <= chart.panels[0].keys.items() and not chart.title]
        for name in dict.fromkeys(chart.name for chart in own):
            parts = [chart for chart in own if chart.name == name]
            # Lists and plots do not share a figure well.
            parts = [chart for chart in parts if bool(chart.panels[0].rows) == bool(parts[0].panels[0].rows)]
            panels = [panel for chart in parts for panel in chart.panels]
            if len(parts) > 1 and len(panels) <= MOST_PANELS:
                chart = replace(parts[0], panels=panels, stem="-all-sets" + group.stem, heading=group.heading)
                joined.append((chart, parts))
    return joined


def figure_names(results: Results, x: str = "threads", y: str | None = None) -> list[str]:
    """The names that `draw` takes for this folder."""
    return list(
        dict.fromkeys(chart.name.split("-by-")[0] for chart in charts(results, x, y) + traces.charts(results, None))
    )


def draw(
    results: Results,
    name: str,
    axes: Axes | None = None,
    *,
    x: str = "threads",
    y: str | None = None,
    compare: list[str] | None = None,
    legend: bool = True,
    **selection: object,
) -> Axes:
    """Draw the figure of this name on `axes`, by default pyplot's current ones, and return them.

    `x`, `y` and `compare` are as the flags of `plot.py`. Where the figure has several panels, select one by its `set`,
    `heuristic`, `backend`, `baseline`, `threads` or `search`, or for a trace by its `run_id` and `quantity`.
    """
    run_id = selection.get("run_id")
    known = charts(results, x, y, compare) + traces.charts(results, None if run_id is None else str(run_id))
    fitting = [chart for chart in known if chart.name.split("-by-")[0] == name]
    if not fitting:
        raise BadResults(
            f"{results.folder}: no figure is called {name!r}; it has {', '.join(figure_names(results, x, y))}"
        )
    # With x, the figure against that option comes first.
    panels = [panel for chart in fitting if chart.name == fitting[0].name for panel in chart.panels]
    chosen = [panel for panel in panels if all(panel.keys.get(key) == str(value) for key, value in selection.items())]
    if len(chosen) != 1:
        values = {key: list(dict.fromkeys(panel.keys.get(key) for panel in panels)) for key in panels[0].keys}
        choices = "; ".join(f"{key} from {own}" for key, own in values.items() if len(own) > 1 or key in selection)
        raise BadResults(f"{len(chosen)} panels of {name} fit, and one must; choose {choices or 'nothing'}")
    if axes is None:
        # Importing pyplot starts a backend, which a script does not need.
        from matplotlib import pyplot

        axes = pyplot.gca()
    chosen[0].draw(axes)
    axes.set_title(chosen[0].title)
    if legend and layout.legend_entries([axes]):
        axes.legend()
    layout.place_labels(axes)
    return axes
