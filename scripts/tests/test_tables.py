"""The tables and the report."""

import csv
import shutil
import string
import subprocess

import pytest
from conftest import plot
from matplotlib.figure import Figure

import parsearch
from parsearch.latex import body_cell, escaped, latex
from parsearch.table import Block, Cell, Table, digits
from parsearch.tables import HEADINGS, Tables

TWO_SETS = r"""
backend = "sim"
threads = [2, 4]
[[instances]]
name = "boards"
generate = { size = "3x3", count = 45 }
[[instances]]
name = "a_rather_long_name_of_a_set_of_grids & more"
generate = { domain = "grid", size = "20x20", count = 3 }
[[searches]]
algorithm = "hda"
[[searches]]
latex = 'AZHDA$^*$'
algorithm = "hda"
distribution = "abstract-zobrist"
[baseline]
latex = 'A$^*$'
"""


def test_users_text_stays_text_in_every_table(experiment, tmp_path):
    (tmp_path / "boards.csv").write_text("id,tiles\n=1+1<b>_$,1 0 2 3\n")
    folder = experiment('[[instances]]\ninput = "boards.csv"\nname = "<script>|%"\n[[searches]]\nname = "<script>"')
    folder = folder.rename(tmp_path / "<script>{{ 7 * 191 }}")
    assert plot(folder).returncode == 0
    report = (folder / "report.html").read_text()
    assert "<h1>&lt;script&gt;{{ 7 * 191 }}</h1>" in report
    assert "<td>=1+1&lt;b&gt;_$</td>" in report and "<td>&lt;script&gt;</td>" in report
    # The one script sorts the tables.
    assert report.count("<script") == 1
    assert 'src="http' not in report
    assert r"=1+1\ensuremath{<}b\ensuremath{>}\_\$ & 1 &" in (folder / "tables" / "instances.tex").read_text()
    assert r"| =1+1\<b\>\_\$ | 1 |" in (folder / "tables" / "instances.md").read_text()


def test_latex_escaping_leaves_no_active_character_and_keeps_the_letters_of_any_script():
    for sign in string.punctuation:
        assert (escaped(sign) != sign) == (sign in '#$%&\\^_{}~<>|`-"'), sign
    assert escaped("a--b\n\\input{x}") == r"a{-}{-}b {\textbackslash}input\{x\}"
    assert escaped("Łódź Жук 迷路") == "Łódź Жук 迷路"


def test_numbers_keep_three_digits():
    assert [digits(value) for value in [0.012345, 1.999, 123456.7, 0]] == ["0.0123", "2.00", "123,457", "0"]


def test_the_table_across_sets_has_labels_and_the_best_in_bold_and_fits_one_column(experiment):
    folder = experiment(TWO_SETS)
    assert plot(folder, "--width", "3.05in", "--format", "pdf").returncode == 0
    across = (folder / "tables" / "across.tex").read_text()
    assert "AZHDA$^*$" in across and "{}A$^*$ &" in (folder / "tables" / "summary.tex").read_text()
    rows = [row for row in csv.DictReader((folder / "summary.csv").open()) if row["threads"] == "4"]
    best = max(float(row["speedup"]) for row in rows if row["set"] == "boards")
    [table] = Tables(parsearch.load(folder)).across
    [boards] = [row for row in table.rows() if row[0].text == "boards"]
    assert Cell(digits(best), is_bold=True) in boards
    assert rf"\textbf{{{digits(best)}}}" in across and across.count(r"\begin{table") == 1
    report = (folder / "report.html").read_text()
    assert (
        report.index("<button>fastest") < report.index("<img") < report.index("<button>speedup", report.index("<img"))
    )

    if not shutil.which("pdflatex"):
        pytest.skip("there is no pdflatex to compile the tables with")
    tables = "".join(rf"\input{{tables/{name}}}" for name in ["across", "summary", "instances"])
    opening = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
    (folder / "all.tex").write_text(opening + "Text." + tables + r"\end{document}")
    log = subprocess.run(
        ["pdflatex", "-halt-on-error", "all.tex"], cwd=folder, capture_output=True, text=True, check=True
    )
    assert "Overfull" not in log.stdout and "too large" not in log.stdout


def test_searches_that_promise_different_costs_are_never_ranked_against_each_other(experiment):
    config = """
    backend = "sim"
    threads = [2, 4]
    [[instances]]
    generate = { size = "3x3", count = 3 }
    [[searches]]
    algorithm = "hda"
    weight = [1, 3]
    batch_size = [1, 8]
    [[searches]]
    algorithm = "spa"
    threads = 2
    """
    results = parsearch.load(experiment(config))
    [table] = Tables(results).across
    assert [row[0].text for row in table.rows()] == ["generated-tiles, weight 1", "generated-tiles, weight 3"]
    assert table.caption.endswith("on as many workers: spa.")
    axes = parsearch.draw(results, "winners", Figure().subplots(), x="threads", y="batch_size", weight=1)
    assert axes.texts and not any("weight=3" in line.get_label() for line in axes.get_lines())


THIRTEEN_ROWS = """
backend = "sim"
threads = [2, 4, 8]
[[instances]]
name = "boards"
generate = { size = "3x3", count = 4 }
[[searches]]
algorithm = "hda"
distribution = ["zobrist", "abstract-zobrist", "abstraction", "perfect"]
"""


@pytest.mark.parametrize("inches", [3.05, 3.3, 6.3])
@pytest.mark.parametrize(
    "columns", [None, ["speedup", "time", "expanded", "search_overhead", "load_balance"], list(HEADINGS)]
)
def test_compared_searches_stay_in_one_float_with_all_their_cells(experiment, inches, columns):
    results = parsearch.load(experiment(THIRTEEN_ROWS))
    columns = columns and [column for column in columns if column == "time" or column in results.summary]
    tables = Tables(results, columns)
    tables.write(results.folder / "tables", inches)
    for name in ["summary", "across", "instances"]:
        floats = (results.folder / "tables" / f"{name}.tex").read_text().split(r"\begin{table")[1:]
        assert len(floats) == 1 or (columns and len(columns) > 5)
        assert all(search in text for text in floats for search in ["zobrist", "abstraction", "perfect"])
    summary = (results.folder / "tables" / "summary.tex").read_text()
    assert all(digits(speedup) in summary for speedup in results.summary["speedup"])
    assert not columns or all(body_cell(cell) in summary for row in tables.summaries[0].rows() for cell in row[2:])


def test_many_searches_side_by_side_get_upright_headings_and_a_row_for_each_instance():
    table = Table("key", "", has_searches_across=True)
    table.add("instance", [str(number) for number in range(100)])
    for number in range(12):
        table.add(f"hda dynamic-abstraction @ {number}", ["0.123"] * 100)
    text = latex(table, 3.3)
    assert text.count(r"\begin{table*}") == 3 and text.count(r"\rotatebox") == 3 * 12
    assert text.count(" & ".join(["0.123"] * 12)) == 100


def test_turning_and_stacking_keep_each_cell_with_its_row_and_column():
    table = Table("key", "", has_searches_across=True)
    table.add("set", ["p", "q"])
    for search in "ab":
        columns = [[Cell(search + name + row) for row in "pq"] for name in "xy"]
        table.blocks.append(Block([Cell("x"), Cell("y")], columns, Cell(search)))
    turned = table.turned()
    assert turned.header() == ["search", "p x", "p y", "q x", "q y"]
    assert [cell.text for cell in turned.rows()[1]] == ["b", "bxp", "byp", "bxq", "byq"]
    stacked = turned.stacked()
    assert stacked.sections == {0: Cell("p"), 2: Cell("q")}
    assert [cell.text for cell in stacked.rows()[2]] == ["a", "axq", "ayq"]
