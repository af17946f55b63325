//! What searches over shared memory need: locks that their backend sees, and a place to wait.

use super::Port;
use parking_lot::{Mutex, MutexGuard};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A lock that is taken through a port, which measures the wait for it.
pub(super) struct Locked<T>(Mutex<T>);

impl<T> Locked<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn lock(&self, port: &mut dyn Port) -> MutexGuard<'_, T> {
        let mut guard = None;
        port.acquire(std::ptr::from_ref(self).addr(), &mut |wait| {
            guard = if wait { Some(self.0.lock()) } else { self.0.try_lock() };
            guard.is_some()
        });
        guard.expect("the port has acquired the lock")
    }

    /// For set-up and results, while no worker runs.
    pub fn outside_search(&self) -> MutexGuard<'_, T> {
        self.0.lock()
    }
}

/// The workers that went idle for lack of work. Each is woken at most once per visit.
#[derive(Default)]
pub(super) struct WaitingRoom {
    workers: Mutex<Vec<usize>>,
    /// Spares the lock while nobody waits.
    count: AtomicUsize,
}

impl WaitingRoom {
    /// The worker must go idle next.
    pub fn enter(&self, worker: usize) {
        let mut workers = self.workers.lock();
        workers.push(worker);
        self.count.store(workers.len(), Relaxed);
    }

    /// Wakes one worker, which wakes the next if it finds more work than it can take.
    #[inline]
    pub fn wake_one(&self, port: &mut dyn Port) {
        if self.count.load(Relaxed) == 0 {
            return;
        }
        let mut workers = self.workers.lock();
        let woken = workers.pop();
        self.count.store(workers.len(), Relaxed);
        drop(workers);
        woken.into_iter().for_each(|worker| port.wake(worker));
    }
}
