import csv
import subprocess
import sys
from pathlib import Path

from figures import instances, shares, summary, tables
from figures.results import Results

SCRIPT = Path(__file__).resolve().parents[1] / "plot.py"
SWEEP = """
[[instances]]
board = "8 0 6 5 4 7 2 3 1"
[[searches]]
algorithm = "hda"
threads = [1, 2]
distribution = ["zobrist", "abstraction"]
[[searches]]
name = '_=$\\bad$'
algorithm = "hda"
threads = [1, 2]
distribution = "hash"
"""


def plot(folder, *options):
    return subprocess.run([sys.executable, SCRIPT, folder, *options], capture_output=True, text=True, check=False)


def test_lines_show_the_summarys_figures_in_one_colour_per_search(experiment):
    folder = experiment('backend = "sim"\n' + SWEEP)
    rows = list(csv.DictReader((folder / "summary.csv").open()))
    results = Results(folder)
    [group] = results.groups()
    speedup, overheads = (
        {line.get_label(): line for line in figure.axes[0].get_lines()}
        for figure in (summary.against(results, group, summary.SPEEDUP, "threads"), summary.overheads(results, group))
    )
    for search in ["hda zobrist", "hda abstraction", "_=$\\bad$"]:
        own = [row for row in rows if row["search"] == search]
        assert list(speedup[search].get_ydata()) == [float(row["speedup"]) for row in own if row["speedup"]]
        assert overheads[search].get_xydata().tolist() == [
            [float(own[1]["comm_overhead"]), float(own[1]["search_overhead"])]
        ]
        assert speedup[search].get_color() == overheads[search].get_color()


def test_the_script_writes_pictures_whatever_the_names(experiment):
    folder = experiment('backend = "sim"\n' + SWEEP)
    assert plot(folder).returncode == 0
    for name in ["speedup", "efficiency", "overheads", "balance", "memory", "latency", "cactus", "scatter", "time"]:
        assert (folder / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (folder / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")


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
    results = Results(experiment(config))
    axes = summary.against(results, next(results.groups()), summary.SPEEDUP, "expansion_delay").axes[0]
    assert [label.get_text().split()[0] for label in axes.get_xticklabels()] == ["0", "20us", "100us", "1ms"]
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
    results = Results(folder)
    figures = [summary.against(results, group, summary.SPEEDUP, "threads") for group in results.groups()]
    labels = [(figure.axes[0].get_ylabel() or figure.axes[0].get_xlabel()).split()[0] for figure in figures]
    assert labels == ["measured", "modelled"]
    kinds = [Path(line).name.split("-")[0] for line in plot(folder).stdout.splitlines()]
    assert [kinds.count(kind) for kind in ["speedup", "timeline", "load", "traffic"]] == [2, 2, 2, 2]


def test_another_folder_is_refused(tmp_path):
    reply = plot(tmp_path)
    assert reply.returncode == 2
    assert "not a result folder" in reply.stderr


def test_heuristics_and_distributions_can_be_the_x_axis_too(experiment):
    folder = experiment('backend = "sim"\nheuristic = ["manhattan", "zero"]\n' + SWEEP)
    results = Results(folder)
    [group] = results.groups(across="heuristic")
    axes = summary.against(results, group, summary.SPEEDUP, "heuristic").axes[0]
    assert [len(line.get_xdata()) for line in axes.get_lines() if line.get_label() == "hda zobrist @ 2"] == [2]
    assert "speedup-by-distribution" in plot(folder, "--x", "distribution").stdout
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
    results = Results(experiment(config))
    [group] = results.groups()
    axes = instances.scatter(results, group, *instances.pair(results, group, ["astar", "hda zobrist@2"])).axes[0]
    solved, unsolved = (line.get_xydata() for line in axes.get_lines() if line.get_label() == "hda zobrist")
    times = results.instances.set_index(["search", "instance"])["virtual_s"]
    assert solved.tolist() == [[times["astar", "2"], times["hda zobrist", "2"]]]
    assert unsolved[0][0] == times["astar", "1"]
    assert times.max() < unsolved[0][1] < axes.get_ylim()[1]
    assert plot(results.folder, "--compare", "astar", "pbnf").returncode == 2


def test_users_text_stays_text_in_every_table(experiment, tmp_path):
    (tmp_path / "boards.csv").write_text("id,tiles\n=1+1<b>_$,1 0 2 3\n")
    folder = experiment('[[instances]]\ninput = "boards.csv"\nname = "<script>|%"')
    assert plot(folder).returncode == 0
    report = (folder / "report.html").read_text()
    assert "<td>=1+1&lt;b&gt;_$</td>" in report
    assert "<script" not in report
    assert 'src="http' not in report
    assert r"=1+1\textless{}b\textgreater{}\_\$ & 1 &" in (folder / "tables" / "instances.tex").read_text()
    assert r"| =1+1\<b\>\_\$ | 1 |" in (folder / "tables" / "instances.md").read_text()


def test_numbers_keep_three_digits():
    assert [tables.digits(value) for value in [0.012345, 1.999, 123456.7, 0]] == ["0.0123", "2.00", "123,457", "0"]


def test_searches_without_the_swept_option_are_level_lines(experiment):
    config = SWEEP.replace("[1, 2]", "2").replace('"abstraction"]', '"graz"]\ngraz_cuts = [1, 2]')
    results = Results(experiment('backend = "sim"\n' + config))
    axes = summary.against(results, next(results.groups()), summary.SPEEDUP, "graz_cuts").axes[0]
    lines = {line.get_label(): list(line.get_ydata()) for line in axes.get_lines()}
    speedups = results.summary.set_index("search")["speedup"]
    assert lines["hda zobrist"] == [speedups["hda zobrist"]] * 2
    assert lines["hda graz"] == [speedups[f"hda graz graz_cuts={cuts}"] for cuts in (1, 2)]


def test_each_search_has_a_panel_of_whole_bars_with_the_summarys_shares(experiment):
    folder = experiment('backend = "sim"\n' + SWEEP + '[[searches]]\nalgorithm = "spa"\nthreads = 2\nweight = 2\n')
    rows = [row for row in csv.DictReader((folder / "summary.csv").open()) if row["idle_share"]]
    [group] = Results(folder).groups()
    panels = {axes.get_title(): axes for axes in shares.of_group(group).axes}
    assert list(panels) == list(dict.fromkeys(row["search"] for row in rows))
    for search, axes in panels.items():
        [idle] = [bars for bars in axes.containers if bars.get_label().startswith("idle")]
        expected = [float(row["idle_share"]) for row in rows if row["search"] == search]
        assert all(abs(bar.get_height() - share) < 1e-9 for bar, share in zip(idle, expected))
        assert all(abs(bar.get_y() + bar.get_height() - 1) < 1e-3 for bar in idle)
