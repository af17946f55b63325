//! How good an nblock is, and what workers learn of that without the lock.

use crossbeam_utils::CachePadded;
use parsearch::domain::Cost;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Orders nblocks by their best node: f, then h.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NblockPriority(u128);

impl NblockPriority {
    pub const EMPTY: Self = Self(u128::MAX);

    pub fn new(f: Cost, h: Cost) -> Self {
        Self(u128::from(f) << 64 | u128::from(h))
    }

    /// The best priority with this one's f. Whatever is below it has a lower f.
    pub fn layer(self) -> Self {
        Self(self.0 >> 64 << 64)
    }

    /// Whether its f exceeds that of `best` by less than a 128th. With an f below 128, as in A* on the 15-puzzle, that is never so.
    pub fn is_nearly_as_good_as(self, best: Self) -> bool {
        let (own_f, best_f) = (self.0 >> 64, best.0 >> 64);
        own_f.saturating_sub(best_f) < best_f / 128
    }

    /// Priorities below this are worth a switch: a lower f, or an h lower by a quarter. Switching for any
    /// lower h costs more in locking than it saves; never doing so can double the last layer.
    pub fn worth_leaving_for(self) -> Self {
        Self(self.0 - (self.0 - self.layer().0).div_ceil(4))
    }
}

/// A priority that is written under the lock and read without it. A stale or torn reading only makes a
/// worker switch a little late, or once too often.
pub(super) struct Signal(CachePadded<[AtomicU64; 2]>);

impl Signal {
    fn new() -> Self {
        Self(CachePadded::new([u64::MAX; 2].map(AtomicU64::new)))
    }

    pub fn get(&self) -> NblockPriority {
        NblockPriority::new(self.0[0].load(Relaxed), self.0[1].load(Relaxed))
    }

    pub fn set(&self, priority: NblockPriority) {
        // A write takes the cache line from every reader, even if it changes nothing.
        if self.get() != priority {
            self.0[0].store((priority.0 >> 64) as u64, Relaxed);
            self.0[1].store(priority.0 as u64, Relaxed);
        }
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
    pub fn best_elsewhere(&self, worker: usize) -> NblockPriority {
        self.best_free.get().min(self.blocked[worker].get())
    }
}
