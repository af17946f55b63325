//! What a worker counts.

use super::duplicated::ExpansionLog;
use crate::store::{Budget, Cost};
use serde::{Deserialize, Serialize};

/// One of a search's own counters, from [`SearchContext::counter`](super::SearchContext::counter).
#[derive(Clone, Copy, Debug)]
pub struct Counter(pub(super) usize);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Counters {
    pub expanded: u64,
    pub reexpanded: u64,
    pub generated: u64,
    /// Evaluations of a costly heuristic.
    pub evaluated: u64,
    /// The states that it has added to closed lists.
    pub stored: u64,
    /// The nodes that it has received, and those of its own successors that a distribution left with it.
    pub assigned: u64,
    pub layers: ExpansionsByF,
    /// Those of `layers` that were re-expansions.
    pub reexpanded_layers: ExpansionsByF,
    /// Only where several workers could expand one state.
    pub expansion_log: Option<ExpansionLog>,
    /// Whether they could although there is no log, since nothing showed that before the search.
    pub has_unlogged_duplicates: bool,
    /// The search's own counters, in the order of their declaration.
    pub own: Vec<u64>,
    /// What the worker has used, which decides the columns that apply to its run.
    pub has_closed_list: bool,
    pub has_distributed: bool,
}

impl Counters {
    pub(super) fn new(own_counters: usize, is_strictly_best_first: bool) -> Self {
        let layers =
            if is_strictly_best_first { ExpansionsByF::best_first() } else { ExpansionsByF::default() };
        Self { reexpanded_layers: layers.clone(), layers, own: vec![0; own_counters], ..Self::default() }
    }
}

/// Expansions by f. Which of them lie below the solution's cost is known only at the end.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ExpansionsByF {
    counts: Vec<(Cost, u64)>,
    merge_at: usize,
    charged: usize,
    /// Whether each f is the least in the whole search, and so at most the optimal cost.
    best_first: bool,
}

impl ExpansionsByF {
    /// For a search that always expands the least f of all. It needs one entry, however many
    /// values f takes: whatever came before its highest f is below the optimal cost.
    pub fn best_first() -> Self {
        Self { best_first: true, ..Self::default() }
    }

    #[inline(always)]
    pub fn add(&mut self, f: Cost, expansions: u64, budget: &Budget) {
        match self.counts.last_mut() {
            Some((last, count)) if *last == f => *count += expansions,
            Some(last) if self.best_first => *last = (*last).max((f, expansions)),
            _ => self.begin(f, expansions, budget),
        }
    }

    fn begin(&mut self, f: Cost, expansions: u64, budget: &Budget) {
        if self.counts.len() >= self.merge_at {
            self.counts.sort_unstable();
            self.counts.dedup_by(|next, kept| {
                let same = next.0 == kept.0;
                kept.1 += if same { next.1 } else { 0 };
                same
            });
            self.merge_at = (4 * self.counts.len()).max(256);
        }
        self.counts.push((f, expansions));
        budget.track(&mut self.charged, size_of_val(&self.counts[..]));
    }

    /// The expansions with an f of at least `cost`, which must be the optimal one.
    pub fn at_least(&self, cost: Cost) -> u64 {
        self.counts.iter().filter(|&&(f, _)| f >= cost).map(|&(_, count)| count).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn layers_count_the_expansions_from_the_optimal_cost_on() {
        let budget = Budget::new(u64::MAX);
        let mut random = Random::new(0, "layers");
        let values: Vec<Cost> = (0..5000).map(|_| random.below(600) as Cost).collect();
        let (mut any_order, mut best_first) = (ExpansionsByF::default(), ExpansionsByF::best_first());
        for &f in &values {
            any_order.add(f, 2, &budget);
            best_first.add(f, 2, &budget);
        }
        let at_least = |cost| 2 * values.iter().filter(|&&f| f >= cost).count() as u64;
        assert_eq!(any_order.at_least(300), at_least(300));
        assert_eq!([599, 600].map(|cost| best_first.at_least(cost)), [at_least(599), 0]);
    }
}
