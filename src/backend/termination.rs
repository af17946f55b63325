//! Detects that no worker is active and no message is under way, by credit recovery (Mattern, 1989).
//!
//! Idle flags are unsound, because a message can arrive after its receiver last looked. So every active worker and every
//! message holds some credit, and one counter holds the sum. Only a holder can add to it, which makes zero final.
//!
//! A message takes its credit from its sender and leaves it with its receiver, without touching the counter. A worker writes
//! that shared cache line only when it goes idle, and at its first message after that.

use std::sync::atomic::{AtomicU64, Ordering};

/// The credit that a worker draws when it has none to spare.
const GRANT: u64 = 1 << 32;

/// The counter's operations. The model checker brings an atomic of its own.
pub(super) trait Count {
    fn new(value: u64) -> Self;
    fn add(&self, amount: u64);
    /// Gives the new value.
    fn subtract(&self, amount: u64) -> u64;
}

macro_rules! count_with {
    ($atomic:ty) => {
        impl Count for $atomic {
            fn new(value: u64) -> Self {
                Self::new(value)
            }

            fn add(&self, amount: u64) {
                self.fetch_add(amount, Ordering::AcqRel);
            }

            fn subtract(&self, amount: u64) -> u64 {
                self.fetch_sub(amount, Ordering::AcqRel) - amount
            }
        }
    };
}

count_with!(AtomicU64);

/// What one worker holds. It is zero while the worker is idle.
pub(super) struct Credit(u64);

impl Credit {
    /// All workers start active.
    pub fn initial() -> Self {
        Self(1)
    }

    pub fn is_held(&self) -> bool {
        self.0 > 0
    }

    /// Takes over the credit of a message, which makes an idle receiver active.
    pub fn receive(&mut self) {
        self.0 += 1;
    }
}

pub(super) struct Termination<C = AtomicU64>(C);

impl<C: Count> Termination<C> {
    pub fn new(workers: usize) -> Self {
        Self(C::new(workers as u64))
    }

    /// Parts with the credit for a message, which may be delivered after this call and not before. Returns whether
    /// that took a write to the counter.
    pub fn before_sending(&self, credit: &mut Credit) -> bool {
        let needs_grant = credit.0 <= 1;
        if needs_grant {
            self.0.add(GRANT);
            credit.0 += GRANT;
        }
        credit.0 -= 1;
        needs_grant
    }

    /// An active worker runs out of work. True, for exactly one call, if that ends the search.
    pub fn go_idle(&self, credit: &mut Credit) -> bool {
        let held = std::mem::take(&mut credit.0);
        held > 0 && self.0.subtract(held) == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use loom::sync::atomic::AtomicBool;
    use loom::sync::{Arc, Condvar, Mutex};

    count_with!(loom::sync::atomic::AtomicU64);

    /// A token that halts the search where it arrives, as a limit does.
    const HALT: u32 = 100;

    /// Workers pass tokens round a ring, in the loop of the thread backend. A token's value is the hops that it has left.
    struct Ring {
        termination: Termination<loom::sync::atomic::AtomicU64>,
        has_ended: AtomicBool,
        /// `None` announces the end.
        inboxes: Vec<(Mutex<Vec<Option<u32>>>, Condvar)>,
        // Not part of the protocol, so the model checker need not interleave them.
        unfinished: AtomicU64,
        natural_endings: AtomicU64,
    }

    impl Ring {
        fn deliver(&self, to: usize, message: Option<u32>) {
            let (inbox, arrived) = &self.inboxes[to % self.inboxes.len()];
            inbox.lock().unwrap().push(message);
            arrived.notify_one();
        }

        fn end(&self, id: usize) {
            if !self.has_ended.swap(true, Ordering::AcqRel) {
                for other in 1..self.inboxes.len() {
                    self.deliver(id + other, None);
                }
            }
        }

        fn work(&self, id: usize, mut tokens: Vec<u32>) {
            let (inbox, arrived) = &self.inboxes[id];
            let mut credit = Credit::initial();
            while !self.has_ended.load(Ordering::Acquire) {
                // A step reads the announcement of the end like any message, and goes on.
                for hops in std::mem::take(&mut *inbox.lock().unwrap()).into_iter().flatten() {
                    credit.receive();
                    tokens.push(hops);
                }
                for hops in tokens.drain(..) {
                    match hops {
                        HALT => return self.end(id),
                        0 => drop(self.unfinished.fetch_sub(1, Ordering::SeqCst)),
                        _ => {
                            self.termination.before_sending(&mut credit);
                            self.deliver(id + 1, Some(hops - 1));
                        }
                    }
                }
                if self.termination.go_idle(&mut credit) {
                    assert_eq!(self.unfinished.load(Ordering::SeqCst), 0, "ended with work in flight");
                    self.natural_endings.fetch_add(1, Ordering::SeqCst);
                    return self.end(id);
                }
                if !self.has_ended.load(Ordering::Acquire) {
                    let mut waiting = inbox.lock().unwrap();
                    while waiting.is_empty() {
                        waiting = arrived.wait(waiting).unwrap();
                    }
                }
            }
        }
    }

    /// A missed end shows as a deadlock, which loom reports.
    fn check(tokens: &'static [&'static [u32]], preemptions: usize) {
        let mut model = loom::model::Builder::new();
        model.preemption_bound = Some(preemptions);
        model.check(move || {
            let ring = Arc::new(Ring {
                termination: Termination::new(tokens.len()),
                has_ended: AtomicBool::new(false),
                inboxes: tokens.iter().map(|_| (Mutex::new(Vec::new()), Condvar::new())).collect(),
                unfinished: AtomicU64::new(tokens.concat().len() as u64),
                natural_endings: AtomicU64::new(0),
            });
            let others: Vec<_> = (1..tokens.len())
                .map(|id| {
                    let ring = ring.clone();
                    loom::thread::spawn(move || ring.work(id, tokens[id].to_vec()))
                })
                .collect();
            ring.work(0, tokens[0].to_vec());
            for other in others {
                other.join().unwrap();
            }
            let halts = tokens.concat().iter().any(|&hops| hops >= HALT);
            assert_eq!(ring.natural_endings.load(Ordering::SeqCst), u64::from(!halts));
        });
    }

    #[test]
    fn two_workers_end_once_and_only_after_all_work() {
        check(&[&[2, 1], &[1]], 4);
    }

    #[test]
    fn three_workers_end_once_and_only_after_all_work() {
        check(&[&[3], &[], &[1]], 2);
    }

    #[test]
    fn a_halt_reaches_every_worker_and_is_never_taken_for_the_end() {
        check(&[&[HALT + 1, 2], &[1]], 3);
        check(&[&[HALT + 1], &[1], &[HALT]], 2);
    }

    #[test]
    fn messages_between_active_workers_leave_the_counter_alone() {
        let termination = Termination::<AtomicU64>::new(2);
        let (mut sender, mut receiver) = (Credit::initial(), Credit::initial());
        let writes = (0..1000).filter(|_| termination.before_sending(&mut sender)).count();
        assert_eq!(writes, 1);
        for _ in 0..999 {
            receiver.receive();
        }
        assert!(!termination.go_idle(&mut sender) && !termination.go_idle(&mut receiver));
        receiver.receive();
        assert!(termination.go_idle(&mut receiver));
    }
}
