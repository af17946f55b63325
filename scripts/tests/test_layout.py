"""Figures as they stand on a page: their size, font, captions, axes and labels. Also the figures of any column."""

import itertools
import random
import re

import matplotlib
import numpy as np
import pytest
from conftest import PROGRAM, SWEEP, plot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import parsearch
from parsearch import catalogue, labels, layout, style

# With slow expansions the speedups span a wide range, and on the tiny board they do not.
TWO_SETS = """
backend = "sim"
threads = [2, 4, 32]
[[instances]]
name = "hard"
board = "8 0 6 5 4 7 2 3 1"
expansion_delay = "100us"
[[instances]]
name = "easy"
board = "1 2 5 3 4 0 6 7 8"
expansion_delay = "100us"
[[searches]]
algorithm = "hda"
[baseline]
latex = 'A$^*$'
"""


def size_of(path):
    return [float(side) / 72 for side in re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", path.read_bytes()).groups()]


def test_two_panels_suit_a_column_and_their_remarks_are_in_the_caption(experiment):
    folder = experiment(TWO_SETS)
    figures = folder / "figures"
    reply = plot(folder, "--width", "3.3in", "--format", "pdf,svg")
    assert "hard, modelled on 32 simulated workers: hda zobrist is fastest" in reply.stdout
    assert reply.stdout.endswith(f"The report is {folder / 'report.html'}\n") and len(reply.stdout.splitlines()) < 10
    width, height = size_of(figures / "speedup-all-sets.pdf")
    assert width == pytest.approx(3.3) and height < 2.2
    assert b"STIXGeneral" in (figures / "speedup-all-sets.pdf").read_bytes()
    drawing = (figures / "speedup-all-sets.svg").read_text()
    assert "<!-- hard -->" in drawing and "instances" not in drawing
    caption = (figures / "speedup-all-sets-caption.tex").read_text()
    assert re.search("hard with.*1 of 1 instance\\b.*; easy with", caption)
    assert caption.endswith("The baseline is A$^*$.}\\label{fig:speedup-all-sets}\n")

    options = ["--height", "4cm", "--font", "sans", "--no-titles", "--format", "pdf,svg", "--figures", "speedup"]
    assert plot(folder, *options).returncode == 0
    assert size_of(figures / "speedup-all-sets.pdf") == pytest.approx([6.3, 4 / 2.54], rel=1e-3)
    assert b"STIX" not in (figures / "speedup-all-sets.pdf").read_bytes()
    assert "<!-- hard -->" not in (figures / "speedup-all-sets.svg").read_text()
    assert "knows no font" in plot(folder, "--font", "No Such Font").stderr


def test_panels_that_share_a_quantity_share_a_kind_of_axis(experiment):
    results = parsearch.load(experiment(TWO_SETS))
    alone = [parsearch.draw(results, "speedup", Figure().subplots(), set=name) for name in ["hard", "easy"]]
    assert [axes.get_yscale() for axes in alone] == ["log", "linear"]
    for chart, _ in catalogue.across_sets(results, catalogue.charts(results)):
        with matplotlib.rc_context(style.SETTINGS):
            first, second = layout.render(chart, layout.Page(3.3)).axes
        assert first.get_yscale() == second.get_yscale(), chart.name


def test_the_two_forms_of_a_set_share_the_range_of_their_speedups(experiment):
    results = parsearch.load(experiment('backend = "sim"\nform = ["tuned", "published"]\n' + SWEEP))
    alone = [parsearch.draw(results, "speedup", Figure().subplots(), form=form) for form in ["tuned", "published"]]
    assert alone[0].get_ylim() != alone[1].get_ylim()
    [chart] = [chart for chart in catalogue.charts(results) if chart.name == "speedup"]
    with matplotlib.rc_context(style.SETTINGS):
        tuned, published = layout.render(chart, layout.Page(6.3)).axes
    ends = [end for axes in alone for end in axes.get_ylim()]
    assert tuned.get_ylim() == published.get_ylim() == (min(ends), max(ends))


def test_a_column_keeps_its_sign_its_forms_apart_and_its_true_basis(experiment):
    config = 'backend = "sim"\nform = ["tuned", "published"]\n' + SWEEP.replace("[1, 2]", "2")
    results = parsearch.load(experiment(config + '[[searches]]\nalgorithm = "spa"\nthreads = 2\n'))
    results.summary["search_overhead"] = -0.25
    assert parsearch.draw(results, "search_overhead", Figure().subplots(), form="tuned").get_xlim()[0] < -0.25
    assert parsearch.draw(results, "speedup", Figure().subplots(), x="algorithm", form="published").get_lines()
    solved, expanded = catalogue.column_charts(results, ["solved", "expanded"])
    assert "means over" in expanded.full_caption() and "means over" not in solved.full_caption()
    with matplotlib.rc_context(style.SETTINGS), pytest.raises(parsearch.BadResults, match="more --height"):
        layout.render(expanded, layout.Page(3.3, 0.2))


def test_a_label_crosses_no_line_and_is_nearest_its_own_point():
    shown = 0
    for seed in range(25):
        numbers = random.Random(seed)
        axes = FigureCanvasAgg(Figure((3.3, 2))).figure.subplots()
        for _ in range(3):
            points = [(numbers.random(), numbers.random()) for _ in range(3)]
            (line,) = axes.plot(*zip(*points), marker="o")
            for point in points:
                style.label_point(axes, "64", point, line)
        axes.set(xlim=(0, 1), ylim=(0, 1))
        labels.place_labels(axes)
        series = [axes.transData.transform(line.get_xydata()) for line in axes.get_lines()]
        dots = np.vstack([np.linspace(own[i], own[i + 1], 500) for own in series for i in range(2)])
        boxes = [(text, text.get_window_extent()) for text in axes.texts if text.get_visible()]
        for text, box in boxes:
            assert box.count_contains(dots) == 0
            nearest = dots[np.argmin(labels.distances(box, dots))]
            own = next(own for own in series if np.isclose(own, axes.transData.transform(text.xy)).all(axis=1).any())
            assert any(np.isclose(np.linspace(own[i], own[i + 1], 500), nearest).all(axis=1).any() for i in range(2))
        assert not any(first.overlaps(second) for (_, first), (_, second) in itertools.combinations(boxes, 2))
        shown += len(boxes)
    assert shown > 25 * 9 / 2


def test_a_column_of_the_runs_alone_is_averaged_as_the_summary_would(experiment):
    config = 'backend = "sim"\nrepeats = 3\n' + SWEEP.replace(
        'board = "8 0 6 5 4 7 2 3 1"', 'generate = { size = "3x3", count = 3 }'
    )
    results = parsearch.load(experiment(config))
    runs = results.runs.query("search == 'hda zobrist'")
    for column in ["generated", "expanded"]:
        expected = [
            np.mean([own[column].median() for _, own in rows.groupby("instance")])
            for _, rows in runs.groupby("threads")
        ]
        [line] = [
            line
            for line in parsearch.draw(results, column, Figure().subplots()).get_lines()
            if line.get_label() == "hda zobrist"
        ]
        assert list(line.get_ydata()) == pytest.approx(expected, rel=1e-5)
    assert "choose from generated" in plot(results.folder, "--draw", "generatd").stderr


def test_a_plug_ins_counter_can_be_drawn_against_any_swept_option(experiment):
    config = """
    backend = "sim"
    [[instances]]
    board = "8 0 6 5 4 7 2 3 1"
    [[searches]]
    algorithm = "stealing"
    threads = 4
    latency = ["1us", "10us"]
    """
    folder = experiment(config, PROGRAM.parent / "examples" / "custom_search")
    results = parsearch.load(folder)
    axes = parsearch.draw(results, "steals", Figure().subplots(), x="latency")
    assert list(axes.get_lines()[0].get_ydata()) == list(
        results.runs.query("threads == 4").sort_values("latency", ascending=False)["steals"]
    )
    assert (
        plot(folder, "--draw", "steals", "--x", "latency", "--format", "svg", "--figures", "column-steals").returncode
        == 0
    )
    assert (folder / "figures" / "column-steals-by-latency.svg").exists()
