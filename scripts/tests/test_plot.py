"""The figures, against the cells of the result files."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROGRAM, SWEEP, plot
from matplotlib.figure import Figure

import parsearch


def drawn(folder, name, **more):
    return parsearch.draw(parsearch.load(folder), name, Figure().subplots(), **more)


def lines(axes):
    return {line.get_label().lstrip("\N{ZERO WIDTH SPACE}").replace(r"\$", "$"): line for line in axes.get_lines()}


def summary_of(folder):
    return list(csv.DictReader((folder / "summary.csv").open()))


def test_lines_show_the_summarys_figures_in_one_look_per_search(experiment):
    folder = experiment('backend = "sim"\n' + SWEEP)
    speedup, overheads = lines(drawn(folder, "speedup")), lines(drawn(folder, "overheads"))
    searches = ["hda zobrist", "hda abstraction", "_=$\\bad$"]
    for search in searches:
        own = [row for row in summary_of(folder) if row["search"] == search]
        assert list(speedup[search].get_ydata()) == [float(row["speedup"]) for row in own]
        point = [float(own[1]["comm_overhead"]), float(own[1]["search_overhead"])]
        assert overheads[search].get_xydata().tolist() == [point]
        assert speedup[search].get_color() == overheads[search].get_color()
    assert len({speedup[search].get_marker() for search in searches}) == 3


def test_pictures_have_the_width_and_formats_asked_for_whatever_the_names(experiment):
    folder = experiment('backend = "sim"\n' + SWEEP)
    assert plot(folder, "--width", "7.62cm", "--format", "pdf,png,svg").returncode == 0
    for name in ["speedup", "efficiency", "overheads", "balance", "memory", "latency", "cactus", "scatter", "time"]:
        pdf = (folder / "figures" / f"{name}.pdf").read_bytes()
        assert b"/MediaBox [ 0 0 216 " in pdf and b"/Type3" not in pdf and b"/FontFile2" in pdf
        assert (folder / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert 'width="216pt"' in (folder / "figures" / f"{name}.svg").read_text()
    assert "with its unit" in plot(folder, "--width", "3.3").stderr


def test_an_experiment_without_a_solved_run_says_so(experiment):
    folder = experiment("expansion_limit = 1\n" + SWEEP)
    reply = plot(folder)
    assert reply.returncode == 0
    assert "nothing to draw" in reply.stderr
    report = (folder / "report.html").read_text()
    assert report.index("No instance was solved") < report.index("<table") < report.index('id="Provenance"')


def test_any_swept_option_can_be_the_x_axis_in_order_of_size(experiment):
    config = """
    expansion_delay = ["100us", "0", "1ms", "20us"]
    [[instances]]
    board = "1 2 5 3 4 0 6 7 8"
    [[searches]]
    algorithm = ["spa", "pase"]
    threads = 1
    """
    axes = drawn(experiment(config), "speedup", x="expansion_delay")
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0", "20us", "100us", "1ms"]
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["spa", "pase", "baseline"]


def test_simulated_runs_get_figures_of_their_own_and_traces_three_more(experiment):
    config = """
    backend = ["threads", "sim"]
    [[instances]]
    board = "8 0 6 5 4 7 2 3 1"
    [[searches]]
    algorithm = "hda"
    threads = [1, 3]
    trace = true
    """
    folder = experiment(config)
    for backend, kind in [("threads", "measured"), ("sim", "modelled")]:
        axes = drawn(folder, "speedup", backend=backend)
        assert kind in axes.get_ylabel() + axes.get_xlabel()
    with pytest.raises(parsearch.BadResults, match="choose backend from"):
        drawn(folder, "speedup")
    assert plot(folder, "--format", "pdf", "--figures", "speedup,timeline,load,traffic").returncode == 0
    kinds = [path.name.split("-")[0] for path in folder.glob("figures/*.pdf")]
    assert [kinds.count(kind) for kind in ["speedup", "timeline", "load", "traffic"]] == [2, 2, 2, 2]


def test_another_folder_is_refused(tmp_path):
    reply = plot(tmp_path)
    assert reply.returncode == 2
    assert "not a result folder" in reply.stderr


def test_heuristics_and_distributions_can_be_the_x_axis_too(experiment):
    folder = experiment('backend = "sim"\nheuristic = ["manhattan", "zero"]\n' + SWEEP)
    assert len(lines(drawn(folder, "speedup", x="heuristic", threads=2))["hda zobrist"].get_xdata()) == 2
    assert {"speedup", "comm-overhead"} <= set(parsearch.figure_names(parsearch.load(folder), x="distribution"))
    assert "choose from algorithm, distribution, heuristic, threads" in plot(folder, "--x", "weight").stderr


def test_an_unsolved_instance_lies_at_the_scatters_edge(experiment):
    config = """
    backend = "sim"
    [[instances]]
    board = ["8 0 6 5 4 7 2 3 1", "1 2 5 3 4 0 6 7 8"]
    [[searches]]
    algorithm = "hda"
    threads = 2
    expansion_limit = 500
    [baseline]
    expansion_limit = 1e6
    """
    folder = experiment(config)
    axes = drawn(folder, "scatter", compare=["astar", "hda zobrist@2"])
    solved, unsolved = (line.get_xydata() for line in axes.get_lines()[:2])
    times = parsearch.load(folder).instances.set_index(["search", "instance"])["virtual_s"]
    assert solved.tolist() == [[times["astar", "2"], times["hda zobrist", "2"]]]
    assert unsolved[0][0] == times["astar", "1"]
    assert times.max() < unsolved[0][1] < axes.get_ylim()[1]
    assert plot(folder, "--compare", "astar", "pbnf").returncode == 2


def test_searches_without_the_swept_option_are_level_lines(experiment):
    config = SWEEP.replace("[1, 2]", "2").replace('"abstraction"]', '"graz"]\ngraz_cuts = [1, 2]')
    folder = experiment('backend = "sim"\n' + config)
    own = lines(drawn(folder, "speedup", x="graz_cuts"))
    speedups = {row["search"]: float(row["speedup"]) for row in summary_of(folder)}
    assert list(own["hda zobrist"].get_ydata()) == [speedups["hda zobrist"]] * 2
    assert list(own["hda graz"].get_ydata()) == [speedups[f"hda graz graz_cuts={cuts}"] for cuts in (1, 2)]


def test_each_search_has_a_panel_of_whole_bars_with_the_summarys_shares(experiment):
    folder = experiment('backend = "sim"\n' + SWEEP + '[[searches]]\nalgorithm = "spa"\nthreads = 2\nweight = 2\n')
    for search in ["hda zobrist", "spa"]:
        axes = drawn(folder, "time", search=search)
        [idle] = [bars for bars in axes.containers if bars.get_label().startswith("idle")]
        expected = [float(row["idle_share"]) for row in summary_of(folder) if row["search"] == search]
        assert [bar.get_height() for bar in idle] == pytest.approx(expected)
        assert all(abs(bar.get_y() + bar.get_height() - 1) < 1e-3 for bar in idle)


def test_the_winner_map_shows_the_fastest_search_and_its_lead(experiment):
    config = """
    backend = "sim"
    threads = [2, 8]
    expansion_delay = "5us"
    latency = ["1us", "10ms"]
    [[instances]]
    generate = { size = "3x3", count = 6 }
    [[searches]]
    algorithm = "hda"
    """
    folder = experiment(config)
    axes = drawn(folder, "winners", x="threads", y="latency")
    speedups = {(row["threads"], row["latency"]): float(row["speedup"]) for row in summary_of(folder)}
    cells = [(threads, latency) for threads in ["2", "8"] for latency in ["1us", "10ms"]]
    assert speedups["2", "1us"] > 1 > speedups["2", "10ms"]
    for cell, text, mark in zip(cells, axes.texts, axes.get_lines()):
        shown = text.get_text().strip("()")
        lead = 1 + float(shown[:-1]) / 100 if shown.endswith("%") else float(shown[:-1])
        assert lead == pytest.approx(max(speedups[cell], 1 / speedups[cell]), rel=0.03)
        assert (mark.get_marker() == lines(axes)["hda zobrist"].get_marker()) == (speedups[cell] > 1)
    assert len(axes.texts) == 4
    assert plot(folder, "--x", "threads", "--y", "latency", "--figures", "winners").returncode == 0


def test_quality_figures_end_at_the_summarys_costs(experiment):
    config = """
    backend = "sim"
    [[instances]]
    generate = { size = "3x3", count = 4 }
    [[searches]]
    name = "weighted"
    algorithm = "hda"
    threads = 2
    weight = [1.5, 5]
    [[searches]]
    name = "anytime"
    algorithm = "astar"
    weight = 5
    anytime = true
    """
    folder = experiment(config)
    ratios = [float(row["cost_ratio"]) for row in summary_of(folder) if row["algorithm"] == "hda"]
    assert list(lines(drawn(folder, "weights"))["weighted @ 2"].get_ydata()) == ratios
    profile = list(lines(drawn(folder, "anytime"))["anytime"].get_ydata())
    assert profile == sorted(profile, reverse=True) and profile[0] > profile[-1] == 1


def test_frames_keep_ids_as_text_and_counts_as_integers(experiment, tmp_path):
    (tmp_path / "boards.csv").write_text("id,tiles\n007,1 0 2 3\n")
    results = parsearch.load(experiment('[[instances]]\ninput = "boards.csv"\nname = "1e3"'))
    assert results.runs[["set", "instance", "expanded"]].to_numpy().tolist() == [["1e3", "007", 1]]
    assert results.runs["expanded"].dtype.kind == "i" and results.summary["is_baseline"].dtype == bool


def test_runs_on_both_backends_get_the_validation_figure_and_its_verdict(experiment):
    folder = experiment('backend = ["threads", "sim"]\n' + SWEEP)
    rows = [row for row in csv.DictReader((folder / "validation.csv").open()) if row["search"] == "hda zobrist"]
    points = [[float(row["measured_speedup"]), float(row["modelled_speedup"])] for row in rows if row["threads"] == "2"]
    assert lines(drawn(folder, "validation"))["hda zobrist"].get_xydata().tolist() == points
    assert plot(folder, "--format", "svg").returncode == 0
    report = (folder / "report.html").read_text()
    assert 'alt="validation"' in report and "The worst factor is" in report


def test_validate_draws_its_figure_without_a_checkout(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "PARSEARCH_CACHE_DIR": str(tmp_path / "cache")}
    command = [PROGRAM, "validate", "-", "--select", "1", "--algorithm", "hda", "--out=-v"]
    subprocess.run(command, input=b"8 0 6 5 4 7 2 3 1", cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "-v" / "figures" / "validation.png").read_bytes().startswith(b"\x89PNG")


def test_each_form_has_a_panel_of_its_own(experiment):
    folder = experiment('backend = "sim"\nform = ["tuned", "published"]\n' + SWEEP)
    tuned, published = (lines(drawn(folder, "speedup", form=form)) for form in ["tuned", "published"])
    rows = summary_of(folder)
    for search in ["hda abstraction", "hda zobrist"]:
        for form, shown in [("tuned", tuned), ("published", published)]:
            expected = [float(row["speedup"]) for row in rows if row["search"] == f"{search} form={form}"]
            assert list(shown[search].get_ydata()) == expected
        assert tuned[search].get_color() == published[search].get_color()
    together = lines(drawn(folder, "cactus"))
    looks = {(line.get_color(), line.get_marker(), line.get_fillstyle()) for line in together.values()}
    assert len(looks) == len({name.split(" @ ")[0] for name in together})

    assert "there is no figure 'speed'" in plot(folder, "--figures", "speed").stderr
    assert plot(folder, "--figures", "speedup", "--format", "pdf").returncode == 0
    assert sorted(path.name for path in (folder / "figures").iterdir()) == ["speedup-caption.tex", "speedup.pdf"]
    assert "own baseline: astar form=" in (folder / "figures" / "speedup-caption.tex").read_text()
