"""Python functions as heuristics: what they are given, their faults, and their part in a run's identity."""

import os
import shutil
import signal
import subprocess
import tarfile
import textwrap
import time
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT

import parsearch

BOARD = "8 0 6 5 4 7 2 3 1"
OPTIMUM = 31
MANHATTAN = f"{ROOT}/examples/learned/manhattan.py:manhattan"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def function(body, top=""):
    """Writes a function `h` whose body begins on line 4, and gives the options that choose it."""
    lines = ["import os, sys, time, numpy as np", top, "def h(states, instance):", textwrap.indent(body, "    ")]
    Path("h.py").write_text("\n".join(lines))
    return {"heuristic": "python", "evaluator": "h.py:h"}


def row_of(input=None, **options):
    """The first row, whatever its status."""
    try:
        return parsearch.solve(input, program=PROGRAM, progress=False, **options).iloc[0]
    except parsearch.Error as error:
        if error.results is None:
            raise
        return error.results.iloc[0]


def command(*words):
    return subprocess.run([PROGRAM, *words], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "batch-astar", "round_size": 50},
        {"algorithm": "batch-astar", "round_size": 50, "overlap": True},
        {"algorithm": "k-focal", "round_size": 50},
        {"algorithm": "hda", "threads": 3},
        {"algorithm": "hda", "threads": 16, "backend": "sim", "accelerators": 1},
        {"algorithm": "pbnf", "threads": 2},
        {"algorithm": "tds", "threads": 2},
        {"algorithm": "ida"},
    ],
    ids=str,
)
def test_manhattan_in_numpy_is_optimal(options):
    row = row_of(board=BOARD, heuristic="python", evaluator=MANHATTAN, admissible=True, **options)
    assert (row["cost"], row["initial_h"]) == (OPTIMUM, 21)


def test_a_decorator_may_supply_a_parameter():
    lines = ["import functools", "def h(factor, states): return factor * states[:, 0]"]
    lines += ["@functools.wraps(h)", "def wrapper(states): return h(0, states)"]
    Path("decorated.py").write_text("\n".join(lines))
    assert row_of(board="1 2 5 3 4 0 6 7 8", heuristic="python", evaluator="decorated.py:wrapper")["cost"] == 3


def test_a_function_expands_what_the_built_in_heuristic_does():
    own = row_of(
        "korf100", select=12, algorithm="batch-astar", heuristic="python", evaluator=MANHATTAN, admissible=True
    )
    built_in = row_of("korf100", select=12, algorithm="batch-astar", backend="sim", accelerators=1)
    columns = ["cost", "expanded", "generated", "evaluated", "evaluator_calls"]
    assert list(own[columns]) == list(built_in[columns])
    assert own["mean_evaluator_batch"] > 1000


SAS = "begin_version\n3\nend_version\nbegin_metric\n0\nend_metric\n2\n"
SAS += "begin_variable\nv\n-1\n2\noff\non\nend_variable\n" * 2
SAS += "0\nbegin_state\n1\n0\nend_state\nbegin_goal\n1\n1 1\nend_goal\n"
SAS += "1\nbegin_operator\ngo\n0\n1\n0 1 0 1\n1\nend_operator\n0\n"
ROTATION = "2 2 2 2 2 2 2 1 1 2 3 1 1 3 3 1 1 1 3 3 1 3 3 3"
WIDE_MAP = "type octile\nheight 2\nwidth 300\nmap\n" + "." * 299 + "@\n" + "." * 300 + "\n"


@pytest.mark.parametrize(
    ("name", "text", "options", "start", "facts"),
    [
        ("a.txt", "1 2 0 / 3 4 5", {}, [1, 2, 0, 3, 4, 5], {"goal": [0, 1, 2, 3, 4, 5], "width": 3, "height": 2}),
        ("a.map", WIDE_MAP, {"start": "298,0", "goal": "1,1"}, [298, 0], {"goal": [1, 1], "moves": 8}),
        ("a.fasta", ">a\nACD\n>b\nAD\n", {}, [0, 0], {"goal": [3, 2], "sequences": ["ACD", "AD"]}),
        ("a.sas", SAS, {}, [1, 0], {"goal": [-1, 1], "domain_sizes": [2, 2], "facts": ["off", "on"] * 2}),
        ("a.txt", ROTATION, {"domain": "rotation"}, [int(symbol) for symbol in ROTATION.split()], {}),
        ("a.pancake", "3 1 2", {}, [2, 0, 1], {"goal": [0, 1, 2]}),
        ("a.hanoi", "(0) 2 (1) 1 (2) (3)", {}, [1, 0], {"goal": [3, 3]}),
    ],
    ids=["tiles", "grid", "msa", "planning", "rotation", "pancake", "hanoi"],
)
def test_each_domain_gives_its_documented_row(name, text, options, start, facts):
    Path(name).write_text(text)
    body = f"""
assert states.dtype == np.int64 and states.flags.writeable
assert all(np.array(instance[key]).tolist() == value for key, value in {facts | {"start": start}}.items()), instance
assert "passable" not in instance or instance["passable"][:, 299].tolist() == [0, 1]
first.append(states[0].tolist())
assert first[0] == {start}, first
return np.zeros(len(states))"""
    row = row_of(name, algorithm="batch-astar", admissible=True, **function(body, "first = []"), **options)
    assert (row["status"], row["cost"]) == ("solved", row_of(name, **options)["cost"]), row["message"]


def test_a_graph_names_its_vertices_and_values_are_in_printed_units():
    Path("a.csv").write_text("from,to,cost\na,b,0.5\nb,d,0.75\na,c,0.25\nc,d,2\n")
    options = function('return [{"a": 1.25, "b": 0.75, "c": 2, "d": 0}[instance["names"][row[0]]] for row in states]')
    row = row_of("a.csv", domain="graph", start="a", goal="d", admissible=True, **options)
    assert (row["cost"], row["initial_h"], row["expanded"]) == (1.25, 1.25, 2)


def test_a_plug_in_domain_gives_its_packed_words():
    options = function("assert states.shape[1] == len(instance['start']) == 4\nreturn np.zeros((len(states), 1))")
    program = PROGRAM.parent / "examples" / "custom_domain"
    rows = parsearch.solve(board="3 1 2", domain="pancakes", program=program, admissible=True, **options)
    assert list(rows["cost"]) == [2]


LATER = "if len(states) < 5: return np.zeros(len(states))\n"


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("raise KeyError('no such layer')", "crashed", "h.py:h: line 5, in h: KeyError: 'no such layer'"),
        ("sys.exit('giving up')", "crashed", "SystemExit: giving up"),
        ("os._exit(7)", "crashed", "Python ended with exit status: 7"),
        ("os.kill(os.getpid(), 9)", "crashed", "signal: 9"),
        ("input()", "crashed", "EOFError"),
        ("return np.full(len(states), np.nan)", "crashed", "returned NaN for the row ["),
        ("return np.full(len(states), -0.5)", "crashed", "returned -0.5"),
        ("return np.full(len(states), np.inf)", "crashed", "dead end"),
        ("return np.full(len(states), 1e300)", "crashed", "too large"),
        ("return np.zeros(len(states) + 1)", "crashed", "returned the shape"),
        ("return states", "crashed", "returned the shape"),
        ("return 1.0", "crashed", "returned the shape ()"),
        ("return None", "crashed", "returned None"),
        ("return ['far'] * len(states)", "crashed", "ValueError"),
        ("time.sleep(1000)", "timeout", "at the time_limit; it was at line 5, in h"),
        ("sum(range(10**15))", "timeout", "had not returned at the time_limit"),
    ],
)
def test_a_fault_gives_a_row_with_its_cause(fault, status, words):
    searches = [{"algorithm": "batch-astar", "overlap": True}, {"algorithm": "hda", "threads": 2}]
    for search in searches[: 2 if "raise" in fault or "exit(7)" in fault else 1]:
        row = row_of(
            board=BOARD, time_limit="500ms" if status == "timeout" else None, **function(LATER + fault), **search
        )
        assert row["status"] == status and words in row["message"]


@pytest.mark.parametrize("before", ["", LATER])
def test_a_hang_ends_without_a_time_limit(before):
    row = row_of(board=BOARD, algorithm="batch-astar", evaluator_limit="2s", **function(before + "time.sleep(1000)"))
    assert row["status"] == "timeout" and "evaluator_limit" in row["message"]


@pytest.mark.parametrize(
    ("top", "name", "words"),
    [
        ("import nothing_of_the_kind", "h", "line 2, in <module>: ModuleNotFoundError"),
        ("", "g", "no function g; it defines h"),
        ("def g(states, inst): pass", "g", "may take a parameter called instance"),
        ("def g(states, instance): instance['moves']", "g", "moves; in this domain, instance has"),
    ],
)
def test_a_function_that_cannot_be_loaded_is_named(top, name, words):
    options = function("return []", top) | {"evaluator": f"h.py:{name}"}
    row = row_of(board=BOARD, **options)
    assert row["status"] == "crashed" and words in row["message"]
    with pytest.raises(parsearch.Error, match=words) as caught:
        parsearch.run({"instances": [{"board": BOARD}], "searches": [options]}, program=PROGRAM)
    assert set(caught.value.results.runs["status"]) == {"crashed"}


def test_check_says_whether_it_has_tested_admissibility():
    function("return 9 * (states != instance['goal']).sum(axis=1)")
    words = [
        "check",
        "--board",
        "1 2 5 3 4 0 6 7 8",
        "--states",
        "500",
        "--heuristic",
        "python",
        "--evaluator",
        "h.py:h",
    ]
    assert "that was not tested" in command(*words).stdout
    assert "is not admissible" in command(*words, "--admissible").stderr


def test_printing_is_harmless_and_loading_is_set_up():
    noise = "print('{\"run_id\":1}'); os.write(1, bytes(range(256)))"
    options = function(f"{noise}\nreturn np.zeros(len(states))", f"{noise}; time.sleep(1.5)")
    row = row_of(board="1 2 5 3 4 0 6 7 8", algorithm="batch-astar", time_limit="1s", **options)
    assert row["cost"] == 3 and row["setup_s"] > 1.5


def test_nothing_is_promised_unless_the_function_is_called_admissible():
    options = function("return 3 * manhattan(states, instance) + 1", "from manhattan import manhattan")
    shutil.copy(ROOT / "examples/learned/manhattan.py", ".")
    options |= {"algorithm": "batch-astar", "round_size": 10}
    row = row_of("korf100", select=12, **options)
    assert row["status"] == "solved" and row["cost"] > 45
    results = parsearch.run(
        {"instances": [{"board": BOARD}], "searches": [options], "baseline": {"heuristic": "manhattan"}},
        program=PROGRAM,
    )
    assert results.summary.set_index("heuristic")["promised_factor"].isna().to_dict() == {
        "manhattan": False,
        "python": True,
    }

    function("return 3 * manhattan(states, instance)", "from manhattan import manhattan")
    row = row_of("korf100", select=12, admissible=True, **options)
    assert row["status"] == "wrong" and "the optimal cost 45" in row["message"]


@pytest.mark.parametrize("overlap", [False, True])
def test_k_focal_keeps_its_bound_with_noise(overlap):
    function("return np.random.default_rng(len(states)).random(len(states)) * 50")
    row = row_of(board=BOARD, algorithm="k-focal", focal_evaluator="h.py:h", weight=1.2, round_size=20, overlap=overlap)
    assert OPTIMUM <= row["cost"] <= 1.2 * OPTIMUM and row["evaluator_calls"] > 10


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until(condition):
    began = time.monotonic()
    while not condition():
        assert time.monotonic() - began < 60
        time.sleep(0.01)


@pytest.mark.parametrize("ending", [None, signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("in_experiment", [False, True])
def test_no_child_outlives_its_run(ending, in_experiment):
    top = "import subprocess; own = subprocess.Popen(['sleep', '1000']); "
    top += "print(os.getpid(), own.pid, file=open('ids', 'a'))"
    function(LATER + "open('busy', 'w')\n" + ("sum(range(10**15))" if ending else "return np.zeros(len(states))"), top)
    Path("c.toml").write_text(
        f"[[instances]]\nboard = '{BOARD}'\n[baseline]\nheuristic = 'manhattan'\n"
        "[[searches]]\nalgorithm = 'batch-astar'\nheuristic = 'python'\nevaluator = 'h.py:h'"
    )
    solve = ["solve", "--board", BOARD, "--algorithm=batch-astar", "--heuristic=python", "--evaluator=h.py:h"]
    with subprocess.Popen([PROGRAM, *(["run", "c.toml"] if in_experiment else solve)]) as program:
        wait_until(Path("busy").exists)
        if ending:
            os.kill(program.pid, ending)
    wait_until(lambda: not any(map(is_running, Path("ids").read_text().split())))


STUDY = """
backend = "sim"
[[instances]]
board = "1 2 5 3 4 0 6 7 8"
[baseline]
heuristic = "manhattan"
[[searches]]
algorithm = "batch-astar"
heuristic = "python"
evaluator = "h.py:h"
evaluator_data = "weights.txt"
"""


def write_study(value, weights):
    function(
        f"return np.full(len(states), {value} + data)",
        "data = int(open(sys.argv[1]).read()); print('loaded', file=open(os.environ['LOG'], 'a'))",
    )
    Path("weights.txt").write_text(str(weights))
    Path("study.toml").write_text(STUDY)


def test_editing_the_function_or_its_data_makes_new_runs_and_moving_them_does_not(monkeypatch):
    monkeypatch.setenv("LOG", os.path.abspath("log"))
    for value, weights in [(1, 0), (2, 0), (2, 5), (1, 0)]:
        write_study(value, weights)
        results = parsearch.run("study.toml", "out", program=PROGRAM, progress=False)
        assert list(results.summary.query("heuristic == 'python'")["runs"]) == [1]
        assert list(results.instances.query("heuristic == 'python'")["initial_h"]) == [value + weights]
    results = parsearch.run(Path("study.toml").resolve(), "out", program=PROGRAM, progress=False)
    assert len(results.runs) == 4 and Path("log").read_text().count("loaded") == 3


def test_a_bundle_holds_the_function_and_runs_it_only_on_request(monkeypatch):
    monkeypatch.setenv("LOG", os.path.abspath("log"))
    write_study(1, 2)
    parsearch.run(Path("study.toml").resolve(), "out", program=PROGRAM, progress=False)
    assert command("bundle", "out", "--out", "a.tar.gz").returncode == 0
    with tarfile.open("a.tar.gz") as archive:
        assert {"h.py", "weights.txt"} <= {Path(name).name for name in archive.getnames()}
        assert not any(os.getcwd().encode() in archive.extractfile(file).read() for file in archive if file.isfile())
    Path("weights.txt").write_text("3")
    refusal = command("bundle", "out", "--out", "b.tar.gz")
    assert refusal.returncode == 2 and "has changed" in refusal.stderr
    for name in ["log", "h.py", "weights.txt"]:
        Path(name).unlink()

    without = command("verify", "a.tar.gz").stdout
    assert "skipped 1 runs of batch-astar" in without and without.endswith("verified, but for the 1 skipped runs\n")
    assert not Path("log").exists()
    assert "repeated 2 of 2 runs: 2 simulated ones agree exactly" in command("verify", "a.tar.gz", "--run-code").stdout
    assert Path("log").exists()


def test_the_stored_bundle_with_a_function_verifies():
    verified = command("verify", ROOT / "tests/stored/4/bundle-with-function.tar.gz", "--run-code")
    assert verified.returncode == 0 and "repeated 2 of 2 runs" in verified.stdout


def test_two_files_with_one_text_are_not_taken_for_one_search():
    for folder in ["a", "b"]:
        Path(folder).mkdir()
        shutil.copy(ROOT / "examples/learned/manhattan.py", folder)
    search = {"heuristic": "python", "evaluator": [f"{folder}/manhattan.py:manhattan" for folder in "ab"]}
    with pytest.raises(parsearch.Error, match="have the same contents"):
        parsearch.run({"instances": [{"board": BOARD}], "searches": [search]}, program=PROGRAM)


@pytest.mark.parametrize(
    ("search", "baseline", "is_on_accelerator"),
    [
        ({"algorithm": "batch-astar"}, {}, True),
        ({"algorithm": "batch-astar"}, {"heuristic": "manhattan"}, True),
        ({"algorithm": "k-focal", "focal_evaluator": MANHATTAN}, {}, False),
        (
            {"algorithm": "batch-astar", "heuristic": "python", "evaluator": MANHATTAN},
            {"heuristic": "manhattan"},
            False,
        ),
    ],
)
def test_a_baseline_waits_for_the_accelerator_only_with_the_heuristic_that_its_search_has_there(
    search, baseline, is_on_accelerator
):
    config = {"backend": "sim", "accelerators": 1, "instances": [{"board": "1 2 5 3 4 0 6 7 8"}]}
    runs = parsearch.run(config | {"searches": [search], "baseline": baseline}, program=PROGRAM).runs
    waits = runs.set_index("algorithm")["accelerator_busy_share"].notna().to_dict()
    assert waits == {"astar": is_on_accelerator, search["algorithm"]: True}
