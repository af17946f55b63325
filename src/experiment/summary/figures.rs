//! Summarizes one search on one instance: the medians of its repeats, and its ratios to other searches.

use super::statistics::{median, ratio};
use crate::experiment::table::Table;
use crate::metrics::{self, Column, File};
use crate::run::Status;
use csv::StringRecord;
use std::sync::LazyLock;

/// The columns that hold measurements of one search on one instance.
pub(super) static INSTANCE_METRICS: LazyLock<Vec<&Column>> =
    LazyLock::new(|| metrics::columns_of(File::Instances).filter(|column| column.is_per_instance).collect());

#[derive(Clone, Default)]
pub(super) struct Entry {
    pub repeats: usize,
    pub solved: bool,
    pub oversubscribed: bool,
    /// The repeats that did not get their cores.
    pub busy_repeats: usize,
    /// Whether those are behind its figures, for lack of clean ones.
    pub busy_machine: bool,
    /// The wall-clock time, or the simulated time for a simulated run.
    pub time: Option<f64>,
    /// One value per column of [`INSTANCE_METRICS`], followed by the search-specific counters. It is empty unless the
    /// instance has a solution.
    values: Vec<Option<f64>>,
}

fn position(name: &str) -> usize {
    INSTANCE_METRICS.iter().position(|column| column.name == name).expect("it is one of the columns")
}

/// Whether a run has a solution that passed its checks.
pub(super) fn has_usable_cost(table: &Table, record: &StringRecord) -> bool {
    let status = Status::from_name(table.get(record, "status"));
    status.is_some_and(|status| status == Status::Solved || status.is_limit())
        && table.number(record, "cost").is_some()
}

impl Entry {
    /// A busy machine distorts the time of a run, and through the timing of its workers its counts too. So such
    /// repeats are left out if the others solve the instance.
    pub fn new(table: &Table, repeats: &[&StringRecord], simulated: bool, counters: &[&str]) -> Self {
        let is_busy = |record| table.get(record, "busy_machine").eq_ignore_ascii_case("true");
        let clean: Vec<&StringRecord> = repeats.iter().copied().filter(|record| !is_busy(record)).collect();
        let busy_repeats = repeats.len() - clean.len();
        let of_clean = Self::of_repeats(table, &clean, simulated, counters);
        if of_clean.solved || busy_repeats == 0 {
            return Self { busy_repeats, ..of_clean };
        }
        Self { busy_repeats, busy_machine: true, ..Self::of_repeats(table, repeats, simulated, counters) }
    }

    fn of_repeats(table: &Table, repeats: &[&StringRecord], simulated: bool, counters: &[&str]) -> Self {
        let status = |record| Status::from_name(table.get(record, "status"));
        let solved: Vec<_> = repeats.iter().filter(|record| status(record) == Some(Status::Solved)).collect();
        let stopped = repeats.iter().filter(|record| status(record).is_some_and(Status::is_limit)).count();
        let mut entry = Self {
            repeats: repeats.len(),
            solved: 2 * solved.len() > repeats.len(),
            oversubscribed: repeats
                .iter()
                .any(|record| table.get(record, "oversubscribed").eq_ignore_ascii_case("true")),
            ..Self::default()
        };
        if !entry.solved {
            // An anytime search that a limit stopped still has a cost, and nothing else that could be compared.
            let unproved: Vec<_> = repeats.iter().filter(|record| has_usable_cost(table, record)).collect();
            if 2 * unproved.len() > repeats.len() {
                entry.values = vec![None; INSTANCE_METRICS.len()];
                for column in ["cost", "lower_bound"] {
                    entry.set(
                        column,
                        median(unproved.iter().filter_map(|record| table.number(record, column)), 0),
                    );
                }
            }
            return entry;
        }
        let values = |column| solved.iter().filter_map(move |record| table.number(record, column));
        for column in INSTANCE_METRICS.iter() {
            entry.values.push(median(values(column.name), if column.is_effort { stopped } else { 0 }));
        }
        entry.values.extend(counters.iter().map(|counter| median(values(counter), 0)));
        let clock = if simulated { "virtual_s" } else { "search_s" };
        entry.time = entry.get(clock);
        let range = |column| values(column).reduce(f64::min).zip(values(column).reduce(f64::max));
        entry.set("time_min_s", range(clock).map(|range| range.0));
        entry.set("time_max_s", range(clock).map(|range| range.1));
        for (spread, column) in [("time_spread", clock), ("expanded_spread", "expanded")] {
            let both =
                range(column).zip(entry.get(column)).filter(|&(_, middle)| solved.len() > 1 && middle > 0.0);
            entry.set(spread, both.map(|((least, most), middle)| (most - least) / middle));
        }
        entry
    }

    pub fn get(&self, name: &str) -> Option<f64> {
        self.at(position(name))
    }

    pub fn at(&self, position: usize) -> Option<f64> {
        *self.values.get(position)?
    }

    pub fn set(&mut self, name: &str, value: Option<f64>) {
        if let Some(own) = self.values.get_mut(position(name)) {
            *own = value;
        }
    }

    /// The time, or `None` if there were more threads than cores. Such a time measures the scheduler, not the
    /// search.
    pub fn comparable_time(&self) -> Option<f64> {
        self.time.filter(|_| !self.oversubscribed)
    }

    /// Returns this entry with its ratios to the baseline, to the same search on one thread, and to the
    /// reference search.
    pub fn compared(&self, threads: usize, [baseline, alone, reference]: [Option<&Self>; 3]) -> Self {
        let time = |other: Option<&Self>| other.and_then(Self::comparable_time);
        let over = |other: Option<&Self>, column| ratio(self.get(column), other?.get(column));
        let speedup = ratio(time(baseline), self.comparable_time());
        let mut entry = self.clone();
        entry.set("speedup", speedup);
        entry.set("evaluation_rate", ratio(self.get("evaluated"), self.comparable_time()));
        entry.set("efficiency", speedup.map(|speedup| speedup / threads as f64));
        entry.set("self_speedup", ratio(time(alone), self.comparable_time()));
        entry.set("search_overhead", over(baseline, "expanded").map(|work| work - 1.0));
        entry.set("search_overhead_below", over(baseline, "expanded_below").map(|work| work - 1.0));
        entry.set("time_ratio", ratio(self.comparable_time(), time(reference)));
        entry.set("expanded_ratio", over(reference, "expanded"));
        entry
    }
}
