import csv
import subprocess
import sys
from pathlib import Path

from figures import scaling, sweep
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


def plot(folder):
    return subprocess.run([sys.executable, SCRIPT, folder], capture_output=True, text=True, check=False)


def test_lines_show_the_summarys_figures_in_one_colour_per_search(experiment):
    folder = experiment(SWEEP)
    rows = list(csv.DictReader((folder / "summary.csv").open()))
    results = Results(folder)
    [group] = results.groups()
    speedup, overheads = (
        {line.get_label(): line for line in draw(results, group).axes[0].get_lines()}
        for draw in (scaling.speedup, scaling.overheads)
    )
    for search in ["hda zobrist", "hda abstraction", "_=$\\bad$"]:
        own = [row for row in rows if row["search"] == search]
        assert list(speedup[search].get_ydata()) == [float(row["speedup"]) for row in own if row["speedup"]]
        assert overheads[search].get_xydata().tolist() == [
            [float(own[1]["comm_overhead"]), float(own[1]["search_overhead"])]
        ]
        assert speedup[search].get_color() == overheads[search].get_color()


def test_the_script_writes_pictures_whatever_the_names(experiment):
    folder = experiment(SWEEP)
    assert plot(folder).returncode == 0
    for name in ["speedup", "overheads"]:
        assert (folder / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (folder / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")


def test_an_experiment_without_a_solved_run_says_so(experiment):
    reply = plot(experiment("expansion_limit = 1\n" + SWEEP))
    assert (reply.returncode, reply.stdout) == (0, "")
    assert "nothing to draw" in reply.stderr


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
    axes = sweep.speedup(results, next(results.groups()), "expansion_delay").axes[0]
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
    labels = [scaling.speedup(results, group).axes[0].get_ylabel().split()[0] for group in results.groups()]
    assert labels == ["measured", "modelled"]
    kinds = [Path(line).name.split("-")[0] for line in plot(folder).stdout.splitlines()]
    assert [kinds.count(kind) for kind in ["speedup", "timeline", "load", "traffic"]] == [2, 2, 2, 2]


def test_another_folder_is_refused(tmp_path):
    reply = plot(tmp_path)
    assert reply.returncode == 2
    assert "not a result folder" in reply.stderr
