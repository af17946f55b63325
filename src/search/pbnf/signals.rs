//! How good an nblock is, and what workers learn of that without the lock.

use crate::domain::Cost;
use crossbeam_utils::CachePadded;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Ranks nblocks by their best node: f, then h.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(u128);

impl Rank {
    pub const EMPTY: Self = Self(u128::MAX);

    pub fn new(f: Cost, h: Cost) -> Self {
        Self(u128::from(f) << 64 | u128::from(h))
    }

    /// The best rank with this one's f. Whatever is below it has a lower f.
    pub fn layer(self) -> Self {
        Self(self.0 >> 64 << 64)
    }

    /// Ranks below this are worth a switch: a lower f, or an h lower by a quarter. Switching for any
    /// lower h costs more in locking than it saves; never doing so can double the last layer.
    pub fn worth_leaving_for(self) -> Self {
        Self(self.0 - (self.0 - self.layer().0).div_ceil(4))
    }
}

/// A rank that is written under the lock and read without it. A stale or torn reading only makes a
/// worker switch a little late, or once too often.
pub(super) struct Signal(CachePadded<[AtomicU64; 2]>);

impl Signal {
    fn new() -> Self {
        Self(CachePadded::new([u64::MAX; 2].map(AtomicU64::new)))
    }

    pub fn get(&self) -> Rank {
        Rank::new(self.0[0].load(Relaxed), self.0[1].load(Relaxed))
    }

    pub fn set(&self, rank: Rank) {
        self.0[0].store((rank.0 >> 64) as u64, Relaxed);
        self.0[1].store(rank.0 as u64, Relaxed);
    }
}

pub(super) struct Signals {
    pub best_free: Signal,
    /// For each worker, the best nblock outside its scope that it is known to block.
    pub blocked: Vec<Signal>,
}

impl Signals {
    pub fn new(workers: usize) -> Self {
        Self { best_free: Signal::new(), blocked: (0..workers).map(|_| Signal::new()).collect() }
    }

    /// The best nblock that `worker` could take, or is in the way of.
    pub fn best_elsewhere(&self, worker: usize) -> Rank {
        self.best_free.get().min(self.blocked[worker].get())
    }
}
