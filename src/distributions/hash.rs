//! A hash of the packed state, which asks nothing of the domain.

use crate::kit::distribution::{Distribution, DistributionEntry};
use crate::random::{Random, mix, scale};

pub(crate) fn entry() -> DistributionEntry {
    DistributionEntry::new("hash", "a seeded hash of the packed state; serves any domain", |context| {
        // The salt also keeps this hash apart from the closed table's, which would otherwise see
        // only one slice of its range.
        Ok(Box::new(Hash { salt: Random::new(context.seed(), "hash").word(), workers: context.workers() }))
    })
}

struct Hash {
    salt: u64,
    workers: usize,
}

impl Distribution for Hash {
    fn owner(&self, state: &[u64]) -> usize {
        scale(state.iter().fold(self.salt, |hash, &word| mix(hash ^ word)), self.workers)
    }
}
