//! The memory limit of one search.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Counts the bytes that a search holds.
///
/// Allocation never fails here. Everything grows in small steps, so it is enough that the backend
/// stops the workers at their next step once the budget is spent.
pub(crate) struct Budget {
    limit: u64,
    used: AtomicU64,
    spent: crossbeam_utils::CachePadded<AtomicBool>,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { limit, used: AtomicU64::new(0), spent: Default::default() }
    }

    pub fn charge(&self, bytes: usize) {
        if self.used.fetch_add(bytes as u64, Relaxed) + bytes as u64 > self.limit {
            self.exhaust();
        }
    }

    pub fn has_room(&self, bytes: usize) -> bool {
        self.used.load(Relaxed).saturating_add(bytes as u64) <= self.limit
    }

    pub fn refund(&self, bytes: usize) {
        self.used.fetch_sub(bytes as u64, Relaxed);
    }

    /// For a refund whose size is a plug-in's word.
    pub fn refund_at_most(&self, bytes: usize) {
        let _ = self.used.fetch_update(Relaxed, Relaxed, |used| Some(used.saturating_sub(bytes as u64)));
    }

    pub fn exhaust(&self) {
        self.spent.store(true, Relaxed);
    }

    #[inline(always)]
    pub fn is_spent(&self) -> bool {
        self.spent.load(Relaxed)
    }

    /// Charges for a growing collection as its high-water mark passes `charged`. Capacity beyond
    /// that mark is untouched, and so takes no memory.
    #[inline(always)]
    pub fn track(&self, charged: &mut usize, bytes: usize) {
        if bytes > *charged {
            let ahead = bytes + (bytes / 2).min(1 << 16);
            self.charge(ahead - *charged);
            *charged = ahead;
        }
    }
}
