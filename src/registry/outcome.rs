//! The result of one run, and the figures that become its columns.

use crate::backend::Traffic;
use crate::domain::Cost;
use crate::search::{Counters, Finish};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Values by column. A column that does not apply is absent.
pub(crate) type Figures = serde_json::Map<String, Value>;

/// The result columns of a run, in order. `docs/columns.md` defines them.
pub(crate) const RUN_FIGURES: &[&str] = &[
    "status",
    "cost",
    "length",
    "expanded",
    "expanded_below",
    "reexpanded",
    "generated",
    "stored",
    "sent",
    "messages",
    "mean_message_size",
    "comm_overhead",
    "load_balance",
    "load_balance_assigned",
    "idle_share",
    "latency_p50_s",
    "latency_p90_s",
    "latency_p99_s",
    "switches",
    "hot_markings",
    "independence_checks",
    "waits",
    "locks",
    "lock_waits",
    "lock_wait_s",
    "lock_wait_p50_s",
    "iteration_bounds",
    "iteration_expanded",
    "iteration_generated",
    "states_per_depth",
    "choice",
    "setup_s",
    "search_s",
    "cpu_s",
    "virtual_s",
    "peak_rss_bytes",
    "oversubscribed",
    "message",
];

/// The columns of a worker, in order.
pub(crate) const WORKER_FIGURES: &[&str] = &[
    "worker",
    "expanded",
    "reexpanded",
    "generated",
    "stored",
    "assigned",
    "sent",
    "received",
    "messages",
    "switches",
    "hot_markings",
    "independence_checks",
    "waits",
    "locks",
    "lock_waits",
    "lock_wait_s",
    "lock_wait_p50_s",
    "idle_s",
    "batch_p50",
    "batch_p90",
    "batch_p99",
    "batch_max",
    "latency_p50_s",
    "latency_p90_s",
    "latency_p99_s",
    "latency_max_s",
    "idle_p50_s",
    "idle_p90_s",
    "idle_p99_s",
    "idle_max_s",
    "peak_rss_bytes",
];

const QUANTILES: [(&str, f64); 4] = [("p50", 0.5), ("p90", 0.9), ("p99", 0.99), ("max", 1.0)];

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Status {
    /// A solution was found, replayed and checked.
    Solved,
    /// No goal can be reached.
    Unsolvable,
    /// The time limit ended it.
    Timeout,
    /// The memory limit ended it.
    OutOfMemory,
    /// The expansion limit ended it.
    ExpansionLimit,
    /// It panicked or broke off.
    Crashed,
    /// Its answer failed a check.
    Wrong,
}

impl Status {
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        use Status::*;
        [Solved, Unsolvable, Timeout, OutOfMemory, ExpansionLimit, Crashed, Wrong]
            .into_iter()
            .find(|status| status.name() == name)
    }

    pub(crate) fn is_limit(self) -> bool {
        matches!(self, Self::Timeout | Self::OutOfMemory | Self::ExpansionLimit)
    }

    /// Its name in the `status` column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Solved => "solved",
            Self::Unsolvable => "unsolvable",
            Self::Timeout => "timeout",
            Self::OutOfMemory => "out-of-memory",
            Self::ExpansionLimit => "expansion-limit",
            Self::Crashed => "crashed",
            Self::Wrong => "wrong",
        }
    }
}

/// The result of one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// How it ended.
    pub status: Status,
    /// The replayed cost of the solution, in the domain's own units.
    pub cost: Option<Cost>,
    /// The solution's moves.
    pub solution: Vec<String>,
    /// What went wrong, or why there is no solution.
    pub message: Option<String>,
    /// The words of each state of the solution.
    #[serde(skip)]
    pub(crate) path: Vec<u64>,
    pub(crate) figures: Figures,
    pub(crate) workers: Vec<Figures>,
    pub(crate) trace: Option<super::trace::TraceTables>,
}

impl Outcome {
    pub(crate) fn new(status: Status, message: Option<String>) -> Self {
        Self {
            status,
            cost: None,
            solution: Vec::new(),
            message,
            path: Vec::new(),
            figures: Figures::new(),
            workers: Vec::new(),
            trace: None,
        }
    }

    /// The value of a numeric column of `runs.csv`, such as `expanded`, if it applies to this run.
    pub fn figure(&self, column: &str) -> Option<f64> {
        self.figures.get(column)?.as_f64()
    }

    /// The value for each worker of a column of `workers.csv`.
    pub fn worker_figures(&self, column: &str) -> Vec<Option<f64>> {
        self.workers.iter().map(|worker| worker.get(column)?.as_f64()).collect()
    }

    /// The figures with the status and the message.
    pub(crate) fn columns(&self) -> Figures {
        let mut columns = self.figures.clone();
        columns.insert("status".to_owned(), self.status.name().into());
        columns.extend(self.message.iter().map(|message| ("message".to_owned(), message.as_str().into())));
        columns
    }

    pub(super) fn set(&mut self, column: &str, value: impl Into<Value>) {
        put(&mut self.figures, column, value);
    }

    /// Records what the workers counted. `exchange` says whether they exchange nodes at all.
    pub(super) fn count(&mut self, finish: &Finish, traffic: &[Traffic], parallel: bool, exchange: bool) {
        let counters = &finish.counters;
        let total = |count: fn(&Counters) -> u64| counters.iter().map(count).sum::<u64>();
        let share = |part: u64, whole: u64| (whole > 0).then(|| rounded(part as f64 / whole as f64));
        let balance = |count: fn(&Counters) -> u64| {
            share(counters.iter().map(count).max().unwrap_or(0) * counters.len() as u64, total(count))
        };
        self.set("expanded", total(|worker| worker.expanded));
        self.set("reexpanded", finish.stored.map(|_| total(|worker| worker.reexpanded)));
        self.set("generated", total(|worker| worker.generated));
        self.set("stored", finish.stored);
        for (index, (column, _)) in counters.iter().take(1).flat_map(|first| &first.own).enumerate() {
            self.set(column, counters.iter().map(|worker| worker.own[index].1).sum::<u64>());
        }

        let time = |nanoseconds: fn(&Traffic) -> u64| {
            traffic.iter().map(|worker| nanoseconds(worker) as f64).sum::<f64>() / 1e9
        };
        let mut all = Traffic::default();
        traffic.iter().for_each(|worker| all.merge(worker));
        if parallel {
            self.set("load_balance", balance(|worker| worker.expanded));
            let whole = time(|worker| worker.whole_nanoseconds);
            self.set(
                "idle_share",
                (whole > 0.0).then(|| rounded(time(|worker| worker.idle_nanoseconds) / whole)),
            );
        }
        if all.locks > 0 {
            lock_figures(&mut self.figures, &all, time(|worker| worker.lock_wait_nanoseconds));
        }
        if exchange {
            self.set("sent", all.sent);
            self.set("messages", all.messages);
            self.set("mean_message_size", share(all.sent, all.messages));
            self.set("comm_overhead", share(all.sent, total(|worker| worker.generated)));
            self.set("load_balance_assigned", balance(|worker| worker.assigned));
            for (name, quantile) in &QUANTILES[..3] {
                self.set(&format!("latency_{name}_s"), all.latencies.quantile(*quantile).map(seconds));
            }
        }
        let workers = counters.iter().zip(traffic).enumerate();
        self.workers = workers
            .map(|(id, (counters, traffic))| worker_figures(id, counters, traffic, parallel, exchange))
            .collect();
        if finish.stored.is_none() {
            self.workers.iter_mut().for_each(|worker| drop(worker.remove("reexpanded")));
        }
    }
}

fn worker_figures(
    id: usize,
    counters: &Counters,
    traffic: &Traffic,
    parallel: bool,
    exchange: bool,
) -> Figures {
    let mut figures = Figures::new();
    let Counters { expanded, reexpanded, generated, stored, assigned, .. } = *counters;
    let always =
        [("worker", id as u64), ("expanded", expanded), ("reexpanded", reexpanded), ("generated", generated)];
    let exchanged = [
        ("assigned", assigned),
        ("sent", traffic.sent),
        ("received", traffic.received),
        ("messages", traffic.messages),
    ];
    for (column, count) in always
        .into_iter()
        .chain(counters.own.iter().copied())
        .chain(exchanged.into_iter().filter(|_| exchange))
    {
        put(&mut figures, column, count);
    }
    put(&mut figures, "stored", stored);
    if traffic.locks > 0 {
        lock_figures(&mut figures, traffic, seconds(traffic.lock_wait_nanoseconds));
    }
    put(
        &mut figures,
        "idle_s",
        (parallel && traffic.whole_nanoseconds > 0).then(|| seconds(traffic.idle_nanoseconds)),
    );
    for (name, quantile) in QUANTILES {
        put(&mut figures, &format!("batch_{name}"), traffic.message_sizes.quantile(quantile));
        put(&mut figures, &format!("latency_{name}_s"), traffic.latencies.quantile(quantile).map(seconds));
        put(&mut figures, &format!("idle_{name}_s"), traffic.idle_spells.quantile(quantile).map(seconds));
    }
    figures
}

fn lock_figures(figures: &mut Figures, traffic: &Traffic, wait_s: f64) {
    put(figures, "lock_wait_p50_s", traffic.lock_spells.quantile(0.5).map(seconds));
    put(figures, "locks", traffic.locks);
    put(figures, "lock_waits", traffic.lock_waits);
    put(figures, "lock_wait_s", wait_s);
}

fn put(figures: &mut Figures, column: &str, value: impl Into<Value>) {
    let value = value.into();
    if !value.is_null() {
        figures.insert(column.to_owned(), value);
    }
}

pub(super) fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}

/// A ratio to six significant digits, which is more than any measurement here supports.
pub(crate) fn rounded(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}
