"""parsearch's result folders as data frames, and their figures.

>>> results = parsearch.load("results/experiment")
>>> results.runs.groupby("search")["expanded"].median()
>>> parsearch.draw(results, "speedup", axes, backend="sim")
"""

from .catalogue import draw, figure_names
from .results import BadResults, Results, load

__all__ = ["BadResults", "Results", "draw", "figure_names", "load"]
