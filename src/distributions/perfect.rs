//! A perfect hash modulo the workers.

use crate::kit::distribution::{Distribution, DistributionEntry, OwnParents};
use crate::kit::domain::{Capability, Numbering, PerfectHashView, Successors};
use std::sync::Arc;

pub(crate) fn lexicographic() -> DistributionEntry {
    entry("perfect", "the state's rank modulo the workers", Numbering::Own)
}

pub(crate) fn burns() -> DistributionEntry {
    entry("perfect-burns", "the rank that Burns's and Jinnai's programs use", Numbering::Burns)
}

fn entry(name: &'static str, help: &'static str, numbering: Numbering) -> DistributionEntry {
    DistributionEntry::new(name, help, move |context| {
        Ok(Box::new(Perfect { ranks: context.ranks()?, numbering, workers: context.workers() as u32 }))
    })
    .needs(Capability::PerfectHash)
}

struct Perfect {
    ranks: Arc<dyn PerfectHashView>,
    numbering: Numbering,
    workers: u32,
}

impl Distribution for Perfect {
    fn owner(&self, state: &[u64]) -> usize {
        (self.ranks.rank(self.numbering, state) % u64::from(self.workers)) as usize
    }

    fn assign(&self, successors: &Successors<'_>, owners: &mut [u32]) {
        self.ranks.remainders(self.numbering, successors, self.workers, None, owners);
    }

    fn assign_from_own_parents(&self, successors: &Successors<'_>, owners: &mut [u32], _: OwnParents) {
        let worker = successors.worker() as u32;
        self.ranks.remainders(self.numbering, successors, self.workers, Some(worker), owners);
    }
}
