//! Zobrist hashing: the xor of a seeded key for each feature of a state.

use super::owner::{Distribution, OwnParents, ZobristKeys};
use crate::kit::domain::{FeatureView, Successors};
use crate::random::{Random, mix};
use crate::store::{Nodes, owner_of_hash};
use std::sync::{Arc, OnceLock};

pub(crate) struct Zobrist {
    features: Arc<dyn FeatureView>,
    pub keys: Vec<u32>,
    move_keys: OnceLock<Vec<u32>>,
    workers: u64,
}

impl Zobrist {
    pub fn new(
        features: Arc<dyn FeatureView>,
        seed: u64,
        workers: usize,
        group: impl Fn(usize) -> Option<usize>,
    ) -> Self {
        let salt = Random::new(seed, "zobrist").word();
        let key = |group: usize| (mix(mix(group as u64) ^ salt) >> 32) as u32;
        let keys = (0..features.count()).map(|feature| group(feature).map_or(0, key)).collect();
        Self::with_keys(features, keys, workers)
    }

    pub fn with_keys(features: Arc<dyn FeatureView>, keys: Vec<u32>, workers: usize) -> Self {
        Self { features, keys, move_keys: OnceLock::new(), workers: workers as u64 }
    }

    /// Turns the hash of each successor's parent into the successor's owner.
    #[inline(always)]
    fn apply_moves(&self, successors: &Successors<'_>, hashes: &mut [u32]) {
        self.features.xor_changes(&self.keys, successors, hashes);
        for hash in hashes {
            *hash = self.owner_of(*hash);
        }
    }

    #[inline(always)]
    fn owner_of(&self, hash: u32) -> u32 {
        owner_of_hash(hash, self.workers)
    }

    /// The owner is the hash's leading bits. If those are whole bits, the worker's number gives them for each of its states.
    fn hash_of_own_states(&self, worker: usize) -> Option<u32> {
        self.workers.is_power_of_two().then(|| ((worker as u64) << 32 >> self.workers.ilog2()) as u32)
    }
}

impl Distribution for Zobrist {
    fn owner(&self, state: &[u64]) -> usize {
        let mut hash = 0;
        self.features.features(state, &mut |feature| hash ^= self.keys[feature]);
        self.owner_of(hash) as usize
    }

    fn assign(&self, successors: &Successors<'_>, owners: &mut [u32]) {
        self.features.xor_parents(&self.keys, successors, owners);
        self.apply_moves(successors, owners);
    }

    fn assign_from_own_parents(&self, successors: &Successors<'_>, owners: &mut [u32], _: OwnParents) {
        let Some(hash) = self.hash_of_own_states(successors.worker()) else {
            return self.assign(successors, owners);
        };
        owners.fill(hash);
        self.apply_moves(successors, owners);
    }

    fn as_zobrist(&self, _: OwnParents) -> Option<&dyn ZobristKeys> {
        Some(self)
    }
}

impl ZobristKeys for Zobrist {
    fn move_keys(&self, derive: &dyn Fn(&[u32]) -> Vec<u32>) -> &[u32] {
        self.move_keys.get_or_init(|| derive(&self.keys))
    }

    fn hash_parents(&self, parents: &Nodes, worker: usize, hashes: &mut Vec<u32>) {
        match self.hash_of_own_states(worker) {
            Some(hash) => hashes.resize(hashes.len().max(parents.len()), hash),
            None => self.features.hashes_of(&self.keys, parents, hashes),
        }
    }
}
