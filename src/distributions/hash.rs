//! Distributes states by a hash of their packed form, which needs no support from the domain.

use crate::kit::distribution::{Distribution, DistributionEntry};
use crate::random::{Random, mix, scale};

pub(crate) fn entry() -> DistributionEntry {
    DistributionEntry::new("hash", "a seeded hash of the packed state; serves any domain", |context| {
        // The salt also makes this hash independent of the closed table's hash. Otherwise each worker's table
        // would see only one slice of the hash range.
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
