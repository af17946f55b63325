//! Keeps a worker from running far ahead of one that the system has descheduled.
//!
//! Without its peer's nodes, a worker of a message-passing search soon expands nodes that A* never would. The peer must
//! later take in all their successors, and so falls further behind. Waiting for it costs less.

use crossbeam_utils::CachePadded;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A peer is stalled if it ends no step between two looks. These lie at least so many steps apart, so that a slow expansion is
/// not taken for a stall.
const STEPS_BETWEEN_LOOKS: u64 = 8;
const TIME_BETWEEN_LOOKS: Duration = Duration::from_micros(400);
/// A look misses the cache once for each peer.
const TIME_BETWEEN_LOOKS_PER_WORKER: Duration = Duration::from_micros(10);
/// Several time slices. The peer may also be waiting for something that only this worker can do.
const MAX_WAIT: Duration = Duration::from_millis(20);

/// A counter for each worker, which rises while its thread runs. Only that worker writes it.
pub(super) struct Heartbeats(Vec<CachePadded<AtomicU64>>);

impl Heartbeats {
    pub fn new(workers: usize) -> Self {
        Self((0..workers).map(|_| CachePadded::default()).collect())
    }

    fn of(&self, worker: usize) -> u64 {
        self.0[worker].load(Relaxed)
    }
}

/// One worker's view of the others' progress.
pub(super) struct Pacing<'a> {
    heartbeats: &'a Heartbeats,
    own: usize,
    beats: u64,
    /// Every worker's heartbeat at the last look.
    seen: Vec<u64>,
    next_look: Instant,
}

impl<'a> Pacing<'a> {
    pub fn new(heartbeats: &'a Heartbeats, own: usize) -> Self {
        Self {
            heartbeats,
            own,
            beats: 0,
            seen: vec![u64::MAX; heartbeats.0.len()],
            next_look: Instant::now(),
        }
    }

    fn beat(&mut self) {
        self.beats += 1;
        self.heartbeats.0[self.own].store(self.beats, Relaxed);
    }

    /// Notes the end of a step. Now and then it returns a worker that `has_unread_messages` and has stalled.
    #[inline]
    pub fn after_step(&mut self, has_unread_messages: impl Fn(usize) -> bool) -> Option<usize> {
        self.beat();
        if !self.beats.is_multiple_of(STEPS_BETWEEN_LOOKS) {
            return None;
        }
        let now = Instant::now();
        if now < self.next_look {
            return None;
        }
        self.next_look = now + TIME_BETWEEN_LOOKS.max(TIME_BETWEEN_LOOKS_PER_WORKER * self.seen.len() as u32);
        let mut stalled = None;
        for (worker, seen) in self.seen.iter_mut().enumerate() {
            let heartbeat = self.heartbeats.of(worker);
            if std::mem::replace(seen, heartbeat) == heartbeat && has_unread_messages(worker) {
                stalled = Some(worker);
            }
        }
        stalled
    }

    /// Waits until `stalled` runs again or the search `has_ended`.
    pub fn wait_for(&mut self, stalled: usize, has_ended: impl Fn() -> bool) {
        let since = Instant::now();
        while self.heartbeats.of(stalled) == self.seen[stalled] && !has_ended() && since.elapsed() < MAX_WAIT
        {
            // A waiting worker is not stalled, so two never wait for each other.
            self.beat();
            std::thread::yield_now();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The workers that the next look finds stalled, if those in `running` step meanwhile.
    fn look(workers: &mut [Pacing<'_>], running: &[usize], with_messages: &[usize]) -> Vec<usize> {
        for &worker in running {
            workers[worker].beat();
        }
        workers[0].next_look = Instant::now();
        let has_unread_messages = |worker| with_messages.contains(&worker);
        (0..STEPS_BETWEEN_LOOKS).filter_map(|_| workers[0].after_step(has_unread_messages)).collect()
    }

    #[test]
    fn only_a_silent_worker_with_unread_messages_has_stalled() {
        let heartbeats = Heartbeats::new(3);
        let mut workers = [0, 1, 2].map(|own| Pacing::new(&heartbeats, own));
        assert!(look(&mut workers, &[], &[0, 1, 2]).is_empty(), "the first look has nothing to compare");
        assert!(look(&mut workers, &[1, 2], &[0, 1, 2]).is_empty());
        assert!(look(&mut workers, &[1], &[0, 1]).is_empty(), "an idle worker is silent too");
        assert_eq!(look(&mut workers, &[2], &[0, 1, 2]), [1]);
        // It gives up on a worker that never comes back.
        workers[0].wait_for(1, || false);
    }
}
