//! Zobrist hashing: the xor of a seeded key per feature. Its variants differ only in which
//! features share a key or have none.

use super::{Capability, Context, Distribution, DistributionEntry, FeatureView, Successors};
use crate::domain::view::Projection;
use crate::error::Result;
use crate::random::{Random, mix};
use std::sync::Arc;

pub(crate) fn plain() -> DistributionEntry {
    DistributionEntry::new("zobrist", "a key per feature: even load, most nodes sent", |context| {
        context.zobrist(Some)
    })
    .needs(Capability::Features)
}

pub(crate) fn abstract_features() -> DistributionEntry {
    DistributionEntry::new("abstract-zobrist", "a key per group of features: few nodes sent", |context| {
        projected(context, &context.views.abstract_features, Capability::AbstractFeatures)
    })
    .needs(Capability::AbstractFeatures)
}

pub(crate) fn abstract_state() -> DistributionEntry {
    DistributionEntry::new("abstraction", "an owner per abstract state", |context| {
        projected(context, &context.views.abstract_state, Capability::AbstractState)
    })
    .needs(Capability::AbstractState)
}

fn projected(
    context: &Context<'_>,
    projection: &Option<Projection>,
    need: Capability,
) -> Result<Box<dyn Distribution>> {
    context.zobrist(projection.as_deref().ok_or_else(|| need.missing())?)
}

pub(super) struct Zobrist {
    features: Arc<dyn FeatureView>,
    pub keys: Vec<u32>,
    workers: u64,
}

impl Zobrist {
    pub fn new(context: &Context<'_>, group: impl Fn(usize) -> Option<usize>) -> Result<Self> {
        let features = context.features()?;
        let salt = Random::new(context.seed, "zobrist").word();
        let key = |group: usize| (mix(mix(group as u64) ^ salt) >> 32) as u32;
        let keys = (0..features.count()).map(|feature| group(feature).map_or(0, key)).collect();
        Ok(Self { features, keys, workers: context.workers as u64 })
    }

    #[inline(always)]
    fn owner_of(&self, hash: u32) -> u32 {
        ((u64::from(hash) * self.workers) >> 32) as u32
    }
}

impl Distribution for Zobrist {
    fn owner(&self, state: &[u64]) -> usize {
        let mut hash = 0;
        self.features.features(state, &mut |feature| hash ^= self.keys[feature]);
        self.owner_of(hash) as usize
    }

    fn assign(&self, successors: &Successors<'_>, owners: &mut [u32]) {
        if self.workers.is_power_of_two() {
            // The owner is then the hash's leading bits, so the parents' are the worker's own number.
            owners.fill(((successors.worker() as u64) << 32 >> self.workers.ilog2()) as u32);
        } else {
            self.features.xor_parents(&self.keys, successors, owners);
        }
        self.features.xor_changes(&self.keys, successors, owners);
        owners.iter_mut().for_each(|owner| *owner = self.owner_of(*owner));
    }
}
