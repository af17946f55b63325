//! A random owner for every node: the baseline without duplicate detection across workers.

use crate::kit::distribution::{Distribution, DistributionEntry};
use crate::kit::domain::Successors;
use crate::random::{Random, mix, scale};

pub(crate) fn entry() -> DistributionEntry {
    DistributionEntry::new(
        "random",
        "a random owner per node; duplicates are not found across workers",
        |context| {
            Ok(Box::new(RandomDistribution {
                salt: Random::new(context.seed(), "random").word(),
                workers: context.workers(),
            }))
        },
    )
}

struct RandomDistribution {
    salt: u64,
    workers: usize,
}

impl Distribution for RandomDistribution {
    /// Only the start state gets its owner from this method.
    fn owner(&self, _: &[u64]) -> usize {
        scale(self.salt, self.workers)
    }

    fn is_fixed(&self) -> bool {
        false
    }

    fn assign(&self, successors: &Successors<'_>, owners: &mut [u32]) {
        let stream = mix(self.salt ^ successors.worker() as u64);
        for (serial, owner) in (successors.serial()..).zip(owners) {
            *owner = scale(mix(stream.wrapping_add(mix(serial))), self.workers) as u32;
        }
    }
}
