//! One search on one instance: the medians of its repeats, and its ratios to other searches.

use super::statistics::{Mean, median, ratio};
use crate::experiment::table::Table;
use crate::registry::Status;
use csv::StringRecord;

/// A figure of `instances.csv`, and how `summary.csv` sums it up.
pub(super) struct Column {
    pub name: &'static str,
    pub mean: Option<Mean>,
    pub has_interval: bool,
}

const fn estimated(name: &'static str, mean: Mean) -> Column {
    Column { name, mean: Some(mean), has_interval: true }
}

const fn averaged(name: &'static str) -> Column {
    Column { name, mean: Some(Mean::Arithmetic), has_interval: false }
}

const fn own(name: &'static str) -> Column {
    Column { name, mean: None, has_interval: false }
}

pub(super) const COLUMNS: [Column; 25] = [
    own("cost"),
    estimated("speedup", Mean::Geometric),
    estimated("efficiency", Mean::Geometric),
    estimated("self_speedup", Mean::Geometric),
    estimated("search_overhead", Mean::GeometricOverOne),
    estimated("search_overhead_below", Mean::GeometricOverOne),
    estimated("time_ratio", Mean::Geometric),
    estimated("expanded_ratio", Mean::Geometric),
    estimated("comm_overhead", Mean::Arithmetic),
    estimated("load_balance", Mean::Arithmetic),
    averaged("load_balance_assigned"),
    averaged("idle_share"),
    averaged("mean_message_size"),
    averaged("latency_p50_s"),
    averaged("latency_p90_s"),
    averaged("latency_p99_s"),
    averaged("search_s"),
    averaged("virtual_s"),
    own("time_min_s"),
    own("time_max_s"),
    averaged("time_spread"),
    averaged("expanded"),
    averaged("expanded_spread"),
    averaged("expanded_below"),
    averaged("peak_rss_bytes"),
];

/// What a run that a limit stopped would have had more of than any that ended.
const EFFORTS: [&str; 4] = ["search_s", "virtual_s", "expanded", "peak_rss_bytes"];

#[derive(Clone, Default)]
pub(super) struct Entry {
    pub repeats: usize,
    pub solved: bool,
    pub oversubscribed: bool,
    /// On the real clock, or for a simulated run the modelled one.
    pub time: Option<f64>,
    /// By [`COLUMNS`].
    pub values: [Option<f64>; COLUMNS.len()],
}

fn position(name: &str) -> usize {
    COLUMNS.iter().position(|column| column.name == name).expect("it is one of the columns")
}

impl Entry {
    pub fn new(table: &Table, repeats: &[&StringRecord], simulated: bool) -> Self {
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
            return entry;
        }
        let values = |column| solved.iter().filter_map(move |record| table.number(record, column));
        for (value, Column { name, .. }) in entry.values.iter_mut().zip(&COLUMNS) {
            *value = median(values(name), if EFFORTS.contains(name) { stopped } else { 0 });
        }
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
        self.values[position(name)]
    }

    fn set(&mut self, name: &str, value: Option<f64>) {
        self.values[position(name)] = value;
    }

    /// Oversubscribed times measure the scheduler, not the search.
    pub fn fair_time(&self) -> Option<f64> {
        self.time.filter(|_| !self.oversubscribed)
    }

    /// This entry with its ratios to the baseline, to the same search on one thread and to the reference.
    pub fn compared(&self, threads: usize, [baseline, alone, reference]: [Option<&Self>; 3]) -> Self {
        let time = |other: Option<&Self>| other.and_then(Self::fair_time);
        let over = |other: Option<&Self>, column| ratio(self.get(column), other?.get(column));
        let speedup = ratio(time(baseline), self.fair_time());
        let mut entry = self.clone();
        entry.set("speedup", speedup);
        entry.set("efficiency", speedup.map(|speedup| speedup / threads as f64));
        entry.set("self_speedup", ratio(time(alone), self.fair_time()));
        entry.set("search_overhead", over(baseline, "expanded").map(|work| work - 1.0));
        entry.set("search_overhead_below", over(baseline, "expanded_below").map(|work| work - 1.0));
        entry.set("time_ratio", ratio(self.fair_time(), time(reference)));
        entry.set("expanded_ratio", over(reference, "expanded"));
        entry
    }
}
