"""The parts of plot.py. They only draw: parsearch computes every statistic."""
