//! Fits all constants together to the timed activities of many runs.
//!
//! Each activity of each run gives one equation: its time is the sum of its events' costs. Constants that several runs
//! share are one unknown, so two searches on the same parts are charged the same for them.

use super::least_squares::{self, Equation};
use crate::backend::Timing;
use crate::error::Result;
use crate::kit::search::{Activity, Event};
use crate::run::costs::{EVENT_OPTIONS, Scope};
use std::collections::BTreeMap;

/// An activity's error counts relative to its time, or to this share of its run's if that is more.
const LEAST_SHARE: f64 = 0.1;

/// A search may count next to no work on two workers, and much on many. Such runs could give its unit any cost, so a guess
/// enters as one more equation. It weighs too little to move a cost that the runs do determine.
const SEARCH_WORK_GUESS: f64 = 25.0;
const GUESS_WEIGHT: f64 = 0.004;

/// The option of a constant, and what it belongs to.
pub(super) type Unknown = (Scope, &'static str);

/// What decides which constants a run has.
#[derive(Clone)]
pub(super) struct RunKind {
    pub scope: Scope,
    pub has_several_workers: bool,
    /// A search over shared memory has lists of other kinds and sizes than A*'s.
    pub has_own_lists: bool,
    pub is_over_mpi: bool,
}

/// One kind of run on one instance, in one repeat. The times and counts are sums over its workers.
pub(super) struct Measurement {
    pub kind: RunKind,
    pub timing: Timing,
}

impl Measurement {
    pub fn nanoseconds(&self) -> f64 {
        self.timing.nanoseconds.iter().sum()
    }

    /// The time per expansion.
    pub fn pace(&self) -> f64 {
        self.nanoseconds() / self.timing.events[Activity::Expanding as usize][Event::Parent as usize].max(1.0)
    }

    /// Each constant that an activity paid for, and how often.
    fn terms(&self, activity: usize) -> Vec<(Unknown, f64)> {
        let (RunKind { scope, has_several_workers, has_own_lists, is_over_mpi }, counts) =
            (&self.kind, &self.timing.events[activity]);
        let count = |event: Event| counts[event as usize];
        let mut terms = Vec::new();
        for (event, option, ..) in EVENT_OPTIONS {
            let owner = match event {
                Event::Owner => scope.of_distribution(),
                Event::Step | Event::SearchWork | Event::Handover => scope.of_search(),
                Event::LookUp | Event::Queue if *has_own_lists => scope.of_search(),
                _ => scope.of_heuristic(),
            };
            terms.push(((owner, option), count(event)));
        }
        terms.push(((scope.of_search(), "lock_time"), count(Event::Lock)));
        if *has_several_workers {
            terms.push(((scope.of_search(), "sharing_ns"), count(Event::LookUp) + count(Event::Queue)));
        }
        // Each end of a message pays half.
        let [messages, nodes] = [count(Event::Message) / 2.0, count(Event::Node) / 2.0];
        if !is_over_mpi {
            terms.extend([
                ((scope.of_heuristic(), "message_time"), messages),
                ((scope.of_heuristic(), "node_time"), nodes),
            ]);
        } else if activity == Activity::Messaging as usize {
            let steps = self.timing.events.iter().map(|counts| counts[Event::Step as usize]).sum();
            let remote =
                [("remote_message_time", messages), ("remote_node_time", nodes), ("remote_poll_ns", steps)];
            terms.extend(remote.map(|(option, count)| ((Scope::default(), option), count)));
        }
        terms.retain(|&(_, count)| count > 0.0);
        terms
    }
}

/// The nanoseconds of each constant that the measurements involve.
pub(super) fn fit<'a>(measurements: impl Iterator<Item = &'a Measurement>) -> Result<BTreeMap<Unknown, f64>> {
    let (mut numbers, mut equations) = (BTreeMap::new(), Vec::new());
    for measurement in measurements {
        for (activity, &time) in measurement.timing.nanoseconds.iter().enumerate() {
            let scale = time.max(LEAST_SHARE * measurement.nanoseconds()).max(1.0);
            let mut terms = Vec::new();
            for (unknown, count) in measurement.terms(activity) {
                let next = numbers.len();
                terms.push((*numbers.entry(unknown).or_insert(next), count / scale));
            }
            equations.push(Equation { terms, target: time / scale });
        }
    }
    for ((_, option), &number) in &numbers {
        if *option == "search_work_ns" {
            equations.push(Equation {
                terms: vec![(number, GUESS_WEIGHT)],
                target: GUESS_WEIGHT * SEARCH_WORK_GUESS,
            });
        }
    }
    let values = least_squares::solve(&equations, numbers.len())?;
    Ok(numbers.into_iter().map(|(unknown, number)| (unknown, values[number])).collect())
}
