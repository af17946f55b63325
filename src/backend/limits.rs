//! The time, memory and expansion limits of one search.

use crate::kit::search::Halt;
use crate::store::Budget;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub(crate) struct Limits<'a> {
    pub budget: &'a Budget,
    deadline: Option<Instant>,
    max_expansions: Option<u64>,
    expansions: crossbeam_utils::CachePadded<AtomicU64>,
    /// Whether a worker has been granted fewer expansions than it asked for.
    refused: AtomicBool,
}

impl<'a> Limits<'a> {
    pub fn new(budget: &'a Budget, deadline: Option<Instant>, max_expansions: Option<u64>) -> Self {
        Self {
            budget,
            deadline,
            max_expansions,
            expansions: Default::default(),
            refused: AtomicBool::new(false),
        }
    }

    /// Counts `wanted` expansions against the limit, and returns how many of them are allowed.
    #[inline(always)]
    pub fn grant(&self, wanted: usize) -> usize {
        let Some(most) = self.max_expansions else { return wanted };
        let left = most.saturating_sub(self.expansions.fetch_add(wanted as u64, Relaxed));
        if left < wanted as u64 {
            self.refused.store(true, Relaxed);
        }
        left.min(wanted as u64) as usize
    }

    /// Like [`Self::grant`], but also busy-waits for `delay` per granted expansion.
    #[inline(always)]
    pub fn spend(&self, wanted: usize, delay: Duration) -> usize {
        let allowed = self.grant(wanted);
        if !delay.is_zero() {
            self.busy_wait(delay.saturating_mul(allowed as u32));
        }
        allowed
    }

    /// It stops early at a limit.
    pub fn busy_wait(&self, time: Duration) {
        let began = Instant::now();
        while began.elapsed() < time && self.check().is_ok() {}
    }

    /// Fails if a limit has been reached. Backends call this after every step, so a worker that was refused
    /// expansions never continues as if it had made them.
    #[inline(always)]
    pub fn check(&self) -> Result<(), Halt> {
        if self.refused.load(Relaxed) {
            Err(Halt::ExpansionLimit)
        } else if self.budget.is_spent() {
            Err(Halt::OutOfMemory)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Halt::Timeout)
        } else {
            Ok(())
        }
    }
}
