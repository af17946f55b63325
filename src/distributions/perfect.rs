//! A perfect hash modulo the workers.

use crate::kit::distribution::{Distribution, DistributionEntry};
use crate::kit::domain::{Capability, PerfectHashView};
use std::sync::Arc;

type RankFunction = fn(&dyn PerfectHashView, &[u64]) -> u64;

pub(crate) fn lexicographic() -> DistributionEntry {
    entry("perfect", "the state's rank modulo the workers", |ranks, state| ranks.rank(state))
}

pub(crate) fn burns() -> DistributionEntry {
    entry("perfect-burns", "the rank that Burns's and Jinnai's programs use", |ranks, state| {
        ranks.burns_rank(state)
    })
}

fn entry(name: &'static str, help: &'static str, rank: RankFunction) -> DistributionEntry {
    DistributionEntry::new(name, help, move |context| {
        Ok(Box::new(Perfect { ranks: context.ranks()?, rank, workers: context.workers() as u64 }))
    })
    .needs(Capability::PerfectHash)
}

struct Perfect {
    ranks: Arc<dyn PerfectHashView>,
    rank: RankFunction,
    workers: u64,
}

impl Distribution for Perfect {
    fn owner(&self, state: &[u64]) -> usize {
        ((self.rank)(&*self.ranks, state) % self.workers) as usize
    }
}
