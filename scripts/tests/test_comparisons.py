"""Baselines, marks and failed figures, in the report, the figures and the LaTeX tables."""

import json
import sys
import tarfile

import matplotlib
import pandas as pd
import pytest
from conftest import PROGRAM, ROOT, edit_rows, summarize
from matplotlib.figure import Figure

import parsearch
from parsearch import catalogue, command, layout, means, shares, style
from parsearch.conditions import fields
from parsearch.contest import judge
from parsearch.findings import findings, in_words
from parsearch.latex import latex
from parsearch.tables import Tables

BOARDS = """
backend = "sim"
threads = 4
[[instances]]
board = ["8 0 6 5 4 7 2 3 1", "1 2 5 3 4 0 6 7 8"]
"""
GRID = """
backend = "sim"
threads = 4
[[instances]]
name = "map"
generate = { domain = "grid", size = "20x20", count = 2 }
[[searches]]
algorithm = ["hda", "dfs", "tds"]
expansion_limit = 1e5
[[searches]]
algorithm = "epase"
epsilon = 3
"""
HDA = '[[searches]]\nalgorithm = "hda"\n'


def drawn(results, name, **more):
    return parsearch.draw(results, name, Figure().subplots(), **more)


def lines_of(table):
    return [dict(zip(table.header(), (cell.text for cell in row))) for row in table.rows()]


def assert_marked_everywhere(results, search, mark, in_latex, words):
    """The search, and no other, bears the mark in each table and figure that shows it."""
    tables = Tables(results)
    for table in [*tables.summaries, *tables.instances, *tables.across]:
        text = latex(table, 6.3)
        assert (in_latex in text) == (words in text) == (search in table.markdown()), table.key
    names = {line["search"] for table in tables.summaries for line in lines_of(table)}
    assert {name for name in names if mark in name} == {search + mark}
    charts = [chart for chart in catalogue.charts(results) if chart.name in ["speedup", "time", "cactus", "overheads"]]
    marked = [chart for chart in charts if any(note.startswith(mark) and search in note for note in chart.notes)]
    assert {"speedup", "cactus"} <= {chart.name for chart in marked}
    with matplotlib.rc_context(style.SETTINGS):
        figure = layout.render(marked[0], layout.Page(6.3))
    assert words in figure.texts[0].get_text() and mark in figure.axes[0].get_title()


def test_a_table_names_a_baseline_with_another_heuristic_and_marks_a_looser_search(experiment):
    results = parsearch.load(experiment(BOARDS + '[[searches]]\nalgorithm = ["hda", "bfs"]'))
    own, blind = Tables(results).summaries
    assert "The baseline is astar." in own.caption and "The baseline is astar with manhattan." in blind.caption
    assert "against astar with manhattan" in drawn(results, "speedup", heuristic="zero").get_title()
    assert "against astar with manhattan" in Tables(results).across[0].rows()[1][0].text
    assert_marked_everywhere(results, "bfs", "†", r"$^{\dagger}$", "costlier solution")
    assert "bfs†" in findings(results).markdown()


def test_searches_with_different_baselines_or_promises_are_told_apart(experiment):
    others = '[[searches]]\nalgorithm = "bfs"\n[[searches]]\nalgorithm = "pase"\nepsilon = 3\nheuristic = "zero"\n'
    results = parsearch.load(
        experiment(BOARDS.replace('"8 0 6 5 4 7 2 3 1", ', "") + HDA + 'heuristic = "zero"\n' + others)
    )
    [table] = [table for table in Tables(results).summaries if "baseline" in table.header()]
    baselines = {line["search"]: line["baseline"] for line in lines_of(table)}
    assert baselines["bfs†"] == "astar manhattan" and baselines["hda zobrist"] == "astar zero"
    assert "bfs is against astar manhattan" in drawn(results, "speedup").get_title().replace("\n", " ")
    assert [line["setting"] for line in lines_of(findings(results))] == [
        "\N{EN DASH}",
        "cost bound none",
        "cost bound 3",
    ]


def test_a_p_value_against_a_greedy_reference_is_marked(experiment):
    folder = experiment(BOARDS + HDA + '[[searches]]\nname = "greedy"\nalgorithm = "hdgbfs"')
    summarize(folder, "--reference", "greedy")
    optimal, greedy = (latex(table, 6.3) for table in Tables(parsearch.load(folder)).summaries)
    marked = [line for line in optimal.partition(r"\toprule")[2].splitlines() if r"$^{\ddagger}$" in line]
    assert any("hda" in line for line in marked) and "Differs from its reference" in optimal
    assert "dagger" not in greedy


def test_the_findings_do_not_pass_a_baseline_off_as_its_search(experiment):
    config = BOARDS + '[[searches]]\nalgorithm = "tds"\nlatex = "TDS"\nlatency = "1ms"\n[baseline]\nlatex = "One"'
    results = parsearch.load(experiment(config))
    [line] = lines_of(findings(results))
    assert (line["fastest"], line["over"]) == ("tds zobrist (baseline)", "tds zobrist")
    assert results.latex_labels == {"tds zobrist (baseline)": "One", "tds zobrist": "TDS"}


def test_a_plug_in_with_borrowed_constants_is_marked(experiment):
    program = PROGRAM.parent / "examples" / "custom_distribution"
    results = parsearch.load(experiment(BOARDS + HDA + 'distribution = ["zobrist", "sparse"]\ntrace = true', program))
    assert_marked_everywhere(results, "hda sparse", "§", r"$^{\mathsection}$", "constants borrowed")
    assert "borrowed" in drawn(results, "time", search="hda sparse").get_title()
    assert "borrowed" in drawn(results, "load", search="hda sparse").get_title()
    assert "borrowed" not in drawn(results, "load", search="hda zobrist").get_title()


def test_a_time_from_a_busy_machine_is_marked(experiment):
    folder = experiment(BOARDS.replace('backend = "sim"\nthreads = 4', "threads = [1, 2]") + HDA)
    edit_rows(folder / "runs.csv", lambda row: row.update(busy_machine=row["threads"] == "2", oversubscribed=False))
    summarize(folder)
    results = parsearch.load(folder)
    assert results.runs["busy_machine"].sum() == 2
    [table] = Tables(results).summaries
    assert [line["search"] for line in lines_of(table)] == ["astar", "hda zobrist", "hda zobrist¶"]
    assert_marked_everywhere(results, "hda zobrist", "¶", r"$^{\mathparagraph}$", "busy machine")
    assert "hda zobrist @ 2" in drawn(results, "speedup").get_title().replace("\n", " ")
    assert ["¶" in line["fastest"] + line["over"] for line in lines_of(findings(results))] == [False, True]


def test_the_time_figure_draws_the_share_of_duplicates(experiment):
    folder = experiment(BOARDS + HDA)
    parts = dict.fromkeys(list(shares.PARTS)[1:], 0) | {"below_share": 0.5, "duplicate_share": 0.3, "idle_share": 0.2}
    edit_rows(folder / "runs.csv", lambda row: row.update(parts))
    summarize(folder)
    axes = drawn(parsearch.load(folder), "time", search="hda zobrist")
    bars = {bars.get_label(): (bars[0].get_y(), bars[0].get_height()) for bars in axes.containers}
    assert bars["duplicating other workers"] == pytest.approx((0.5, 0.3))


def test_a_cell_of_the_winner_map_says_who_timed_out(experiment):
    folder = experiment(BOARDS + HDA + 'threads = [2, 4]\nlatency = ["1us", "2us"]\ndistribution = ["zobrist", "hash"]')

    def time_out(row):
        seconds = {"": 8, "zobrist": 2, "hash": 1}[row["distribution"]]
        is_stopped = row["latency"] == "2us" and row["distribution"] == "hash" and row["threads"] == "4"
        row.update(virtual_s=seconds, status="timeout" if is_stopped else "solved")

    edit_rows(folder / "runs.csv", time_out)
    assert {row["compared"] for row in summarize(folder)} == {"0"}
    results = parsearch.load(folder)
    cells = {}
    for text in drawn(results, "winners", x="latency", y="threads").texts:
        cells.setdefault(tuple(round(part) for part in text.get_position()), []).append(text.get_text())
    assert cells.pop((1, 1)) == ["4.0\N{MULTIPLICATION SIGN}", "timed out:\nhda hash 2/2"]
    assert list(cells.values()) == [["2.0\N{MULTIPLICATION SIGN}"]] * 3
    last = lines_of(findings(results))[-1]
    assert (last["speedup"], last["solved fewer"]) == ("4.00", "hda hash latency=2us (0/2, timed out)")


def test_a_search_does_not_win_by_failing_on_an_instance(experiment):
    folder = experiment(BOARDS + HDA + 'distribution = ["zobrist", "hash"]')

    def time_out(row):
        seconds = {"": 8, "zobrist": 2, "hash": 1}[row["distribution"]]
        is_stopped = row["distribution"] == "hash" and row["instance"] == "1"
        row.update(virtual_s=seconds, status="timeout" if is_stopped else "solved")

    edit_rows(folder / "runs.csv", time_out)
    summarize(folder)
    results = parsearch.load(folder)
    assert judge(results, results.summary[~results.summary["is_baseline"]]).winner["distribution"] == "zobrist"


def test_a_figure_that_cannot_be_drawn_costs_no_other_and_not_the_report(experiment, monkeypatch, capsys):
    folder = experiment(BOARDS + HDA + "trace = true")
    for path in folder.glob("traces/*.flows.csv"):
        path.unlink()
    # One figure fails as it is planned, and all but the speedup as they are drawn.
    monkeypatch.setattr(means, "latency", lambda *_: 1 / 0)
    render = layout.render
    monkeypatch.setattr(
        layout, "render", lambda chart, width: render(chart, width if chart.name == "speedup" else None)
    )
    monkeypatch.setattr(sys, "argv", ["plot.py", str(folder), "--format", "png"])
    assert command.main() == 1
    report, errors = (folder / "report.html").read_text(), capsys.readouterr().err
    for words in ["latency could not be drawn: ZeroDivisionError", "cactus could not be drawn", "flows.csv"]:
        assert words in report and words in errors
    assert report.count("<img") == 1 and (folder / "tables" / "summary.tex").exists()


def test_an_earlier_releases_summary_gets_what_summarize_gives_today(experiment):
    folder = experiment(GRID)
    summarize(folder, "--reference", "dfs")
    today, added = parsearch.load(folder), ["baseline_search", "promised_factor", "caveats", "busy_machine"]
    assert today.summary["search"].str.endswith("(baseline)").any()
    for name in ["summary.csv", "instances.csv"]:
        table = pd.read_csv(folder / name, dtype=str, keep_default_na=False).drop(columns=added)
        table.assign(search=table["search"].str.removesuffix(" (baseline)")).to_csv(folder / name, index=False)
    upgraded = parsearch.load(folder)
    for own, other in [(upgraded.summary, today.summary), (upgraded.instances, today.instances)]:
        pd.testing.assert_frame_equal(own[["search", *added]], other[["search", *added]], check_dtype=False)


def test_a_stored_folder_has_its_tables_and_a_later_format_is_refused(tmp_path):
    with tarfile.open(ROOT / "tests" / "stored" / "2" / "bundle.tar.gz") as bundle:
        for name in ["meta.json", "summary.csv", "instances.csv", "notices.csv"]:
            (tmp_path / name).write_bytes(bundle.extractfile(f"parsearch-bundle/results/{name}").read())
    folder = tmp_path
    summaries = Tables(parsearch.load(folder)).summaries
    assert len(summaries) == 2 and all("The baseline is astar." in table.caption for table in summaries)
    meta = json.loads((folder / "meta.json").read_text())
    (folder / "meta.json").write_text(json.dumps(meta | {"format_version": 99}))
    with pytest.raises(parsearch.BadResults, match="needs a newer"):
        parsearch.load(folder)


def test_each_form_is_ranked_by_itself(experiment):
    config = BOARDS + HDA + 'form = ["tuned", "published"]\ndistribution = ["zobrist", "hash"]\n'
    results = parsearch.load(experiment(config + HDA + 'form = "published"\nexpansion_batch = 4\n'))
    searches = results.summary[~results.summary["is_baseline"]]
    found = {field.label: sorted(field.rows["search"]) for field in fields(results, searches)}
    assert found == {
        "form tuned": ["hda hash form=tuned", "hda zobrist form=tuned"],
        "form published": ["hda hash form=published", "hda zobrist form=published"],
        "form published, expansion_batch 4": ["hda zobrist expansion_batch=4 form=published"],
    }


def test_a_search_that_won_by_solving_more_is_not_called_the_fastest(experiment):
    config = """
    backend = "sim"
    threads = 2
    [[instances]]
    board = ["8 0 6 5 4 7 2 3 1", "1 2 5 3 4 0 6 7 8"]
    [[searches]]
    algorithm = "spa"
    [[searches]]
    algorithm = "hda"
    expansion_limit = 500
    [baseline]
    expansion_limit = 500
    """
    [sentence] = in_words(parsearch.load(experiment(config)))
    assert "spa solved the most instances (2/2)" in sentence and "fastest" not in sentence
