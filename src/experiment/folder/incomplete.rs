//! Finds the runs that have lost rows of `workers.csv` or `solutions.csv`. A run's row in `runs.csv` says which it had.

use super::contents::{Contents, DETAIL_FILES};
use crate::experiment::table::Table;
use std::collections::{HashMap, HashSet};

impl Contents {
    /// Drops a last row of details that has no line end, unless its last cell is known to be whole.
    pub(super) fn drop_doubtful_rows(&mut self) {
        let listed = [&self.meta.columns.workers, &self.meta.columns.solutions];
        for (file, table) in self.details.iter_mut().enumerate().filter(|(_, table)| table.is_unterminated) {
            let (Some(last), Some(column)) = (table.records.last(), table.columns.last()) else { continue };
            let is_workers = file == 0;
            if listed[file].contains(column)
                && !(is_workers && adds_up(table, table.id(last), column, &self.runs))
            {
                table.dropped_line =
                    last.position().map(|at| (at.line() as usize, table.id(last).to_owned()));
                table.records.pop();
            }
        }
    }

    /// For each of [`DETAIL_FILES`], the ids of the runs that lack rows in it.
    pub(super) fn incomplete_runs(&self) -> [HashSet<String>; 2] {
        let [workers, solutions] = &self.details;
        let mut worker_counts: HashMap<&str, f64> = HashMap::new();
        for record in &workers.records {
            *worker_counts.entry(workers.id(record)).or_default() += 1.0;
        }
        let mut best_costs: HashMap<&str, f64> = HashMap::new();
        for record in &solutions.records {
            let best = best_costs.entry(solutions.id(record)).or_insert(f64::INFINITY);
            *best = best.min(solutions.number(record, "cost").unwrap_or(f64::INFINITY));
        }

        let mut cautions = self.meta.designs.iter().flat_map(|design| &design.cautions);
        let has_inadmissible = cautions.any(|(kind, _)| kind == "inadmissible");
        let (runs, mut incomplete) = (&self.runs, [HashSet::new(), HashSet::new()]);
        // A run without counts was killed or never searched, and has no details.
        for record in runs.records.iter().filter(|record| !runs.get(record, "expanded").is_empty()) {
            let id = runs.id(record);
            if worker_counts.get(id).copied().unwrap_or(0.0) < runs.number(record, "threads").unwrap_or(0.0) {
                incomplete[0].insert(id.to_owned());
            }
            let is_anytime = runs.get(record, "anytime").eq_ignore_ascii_case("true");
            let Some(cost) = runs.number(record, "cost").filter(|_| is_anytime) else { continue };
            let best = best_costs.get(id).copied();
            let lacks_solutions = if runs.get(record, "lower_bound").is_empty() {
                // Without an admissible heuristic, the path may cost less than the last improvement said.
                let was_cut = solutions.dropped_line.as_ref().is_some_and(|(_, dropped)| dropped == id);
                was_cut || best.is_none() && has_inadmissible
            } else {
                // A spreadsheet may have rounded the costs.
                best.is_none_or(|best| best > cost * (1.0 + 1e-6))
            };
            if lacks_solutions && runs.get(record, "status") != "wrong" {
                incomplete[1].insert(id.to_owned());
            }
        }
        incomplete
    }

    /// A message for each line that reading has dropped, and for each file in which runs lack rows.
    pub fn losses(&self) -> Vec<String> {
        let mut losses = Vec::new();
        for table in [&self.runs].into_iter().chain(&self.details) {
            if let Some((line, _)) = table.dropped_line {
                losses.push(format!("{}:{line}: this line was cut short, and is dropped", table.name));
            }
        }
        for (file, ids) in DETAIL_FILES.into_iter().zip(self.incomplete_runs()) {
            if !ids.is_empty() {
                losses.push(format!("{file} lacks rows of {} of the runs; `run` repeats those", ids.len()));
            }
        }
        losses
    }
}

/// Whether the workers' cells in `column` add up to that of their run.
fn adds_up(workers: &Table, id: &str, column: &str, runs: &Table) -> bool {
    let sum = |table: &Table| {
        let own = table.records.iter().filter(|record| table.id(record) == id);
        own.filter_map(|record| table.number(record, column)).sum::<f64>()
    };
    runs.has_column(column) && sum(workers) == sum(runs)
}
