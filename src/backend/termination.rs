//! Detects that no worker is active and no message is under way.
//!
//! Idle flags are unsound, because a message can arrive after its receiver last looked. So one
//! counter holds the active workers plus the undelivered messages. Only something that is counted
//! can add to it, which makes zero final.

use std::sync::atomic::{AtomicUsize, Ordering};

/// The counter's operations. The model checker brings an atomic of its own.
pub(super) trait Count {
    fn new(value: usize) -> Self;
    fn increment(&self);
    /// Gives the new value.
    fn decrement(&self) -> usize;
}

macro_rules! count_with {
    ($atomic:ty) => {
        impl Count for $atomic {
            fn new(value: usize) -> Self {
                Self::new(value)
            }

            fn increment(&self) {
                self.fetch_add(1, Ordering::AcqRel);
            }

            fn decrement(&self) -> usize {
                self.fetch_sub(1, Ordering::AcqRel) - 1
            }
        }
    };
}

count_with!(AtomicUsize);

pub(super) struct Termination<C = AtomicUsize>(C);

impl<C: Count> Termination<C> {
    /// All workers start active.
    pub fn new(workers: usize) -> Self {
        Self(C::new(workers))
    }

    /// Counts a message, and only then lets `deliver` make it visible.
    pub fn send(&self, deliver: impl FnOnce()) {
        self.0.increment();
        deliver();
    }

    /// An idle receiver becomes active, and the message's count stands for it from now on.
    pub fn received(&self, active: &mut bool) {
        if std::mem::replace(active, true) {
            self.0.decrement();
        }
    }

    /// An active worker runs out of work. True, for exactly one call, if that ends the search.
    pub fn go_idle(&self, active: &mut bool) -> bool {
        std::mem::take(active) && self.0.decrement() == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use loom::sync::{Arc, Condvar, Mutex};

    count_with!(loom::sync::atomic::AtomicUsize);

    /// Workers pass tokens round a ring. A token's value is the hops that it has left.
    struct Ring {
        termination: Termination<loom::sync::atomic::AtomicUsize>,
        /// `None` announces the end.
        inboxes: Vec<(Mutex<Vec<Option<u32>>>, Condvar)>,
        // Not part of the protocol, so the model checker need not interleave them.
        unfinished: AtomicUsize,
        endings: AtomicUsize,
    }

    impl Ring {
        fn deliver(&self, to: usize, message: Option<u32>) {
            let (inbox, arrived) = &self.inboxes[to % self.inboxes.len()];
            inbox.lock().unwrap().push(message);
            arrived.notify_one();
        }

        fn work(&self, id: usize, mut tokens: Vec<u32>) {
            let (inbox, arrived) = &self.inboxes[id];
            let mut active = true;
            loop {
                for hops in tokens.drain(..) {
                    if hops == 0 {
                        self.unfinished.fetch_sub(1, Ordering::SeqCst);
                    } else {
                        self.termination.send(|| self.deliver(id + 1, Some(hops - 1)));
                    }
                }
                let mut messages = std::mem::take(&mut *inbox.lock().unwrap());
                if messages.is_empty() {
                    if self.termination.go_idle(&mut active) {
                        assert_eq!(self.unfinished.load(Ordering::SeqCst), 0, "ended with work in flight");
                        self.endings.fetch_add(1, Ordering::SeqCst);
                        return (1..self.inboxes.len()).for_each(|other| self.deliver(id + other, None));
                    }
                    let mut waiting = inbox.lock().unwrap();
                    while waiting.is_empty() {
                        waiting = arrived.wait(waiting).unwrap();
                    }
                    messages = std::mem::take(&mut *waiting);
                }
                for message in messages {
                    let Some(hops) = message else { return };
                    self.termination.received(&mut active);
                    tokens.push(hops);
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
                inboxes: tokens.iter().map(|_| (Mutex::new(Vec::new()), Condvar::new())).collect(),
                unfinished: AtomicUsize::new(tokens.concat().len()),
                endings: AtomicUsize::new(0),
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
            assert_eq!(ring.endings.load(Ordering::SeqCst), 1);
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
}
