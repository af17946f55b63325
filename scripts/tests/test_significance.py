"""The tests of `summarize --reference`, against SciPy's."""

import csv
import random

import numpy as np
import pytest
from conftest import summarize
from scipy import stats

CONFIG = """
backend = "sim"
threads = 2
[[instances]]
generate = {{ size = "3x3", walk = 6, count = {count} }}
[[searches]]
algorithm = "hda"
distribution = ["zobrist", "hash", "abstraction"]
latency = ["1us", "50us"]
"""


@pytest.mark.parametrize("count", [5, 13, 14, 50, 51])
def test_p_values_equal_scipys_with_and_without_ties_and_zeros(experiment, count):
    folder = experiment(CONFIG.format(count=count))
    runs = list(csv.DictReader((folder / "runs.csv").open()))
    chance = random.Random(count)
    # Distinct times; few times, which give ties and zeros; and ties without zeros.
    draws = [
        lambda run: round(chance.uniform(1, 2 if run["distribution"] == "hash" else 3), 5),
        lambda run: chance.choice([1, 2, 4]),
        lambda run: 4 if run["distribution"] == "zobrist" else chance.choice([1, 2, 2, 8]),
    ]
    for draw in draws:
        for run in runs:
            run["virtual_s"] = draw(run)
        with (folder / "runs.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(runs[0]))
            writer.writeheader()
            writer.writerows(runs)
        time = {(run["search"], run["instance"]): run["virtual_s"] for run in runs}
        rows = [row for row in summarize(folder, "--reference", "hda zobrist") if row["p_value"]]
        assert sum(row["algorithm"] == "hda" for row in rows) == 4
        expected = []
        for row in rows:
            assert row["reference"] == f"hda zobrist latency={row['latency']}"
            ratios = [time[row["search"], str(n)] / time[row["reference"], str(n)] for n in range(1, count + 1)]
            differences = np.log([float(f"{ratio:.5e}") for ratio in ratios])
            tally = [sum(differences < 0), sum(differences == 0), sum(differences > 0)]
            assert [int(row[column]) for column in ["wins", "ties", "losses"]] == tally
            expected.append(stats.wilcoxon(differences).pvalue if differences.any() else 1)
        assert [float(row["p_value_uncorrected"]) for row in rows] == pytest.approx(expected, rel=1e-9)
        ordered = sorted(expected)
        holm = [min(1, max((len(ordered) - i) * p for i, p in enumerate(ordered) if p <= own)) for own in expected]
        assert [float(row["p_value"]) for row in rows] == pytest.approx(holm, rel=1e-9)


def test_a_whole_name_is_the_reference_at_every_setting(experiment):
    folder = experiment(CONFIG.format(count=3))
    rows = summarize(folder, "--reference", "hda zobrist latency=1us")
    assert "hda hash latency=50us in latency" in (folder / "notices.csv").read_text()
    assert {row["reference"] for row in rows} == {"hda zobrist latency=1us"}
