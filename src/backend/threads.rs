//! A thread per worker, with messages over unbounded channels. Bounded ones could deadlock, since
//! every worker sends to every other; queued bytes count against the memory limit instead.

use super::termination::Termination;
use super::{Limits, Traffic};
use crate::domain::Cost;
use crate::machine::Pinned;
use crate::search::{Backend, Halt, Pace, Port, Step, Worker, guarded};
use crossbeam_channel::{Receiver, Sender};
use crossbeam_utils::CachePadded;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// An idle worker polls this long before it sleeps, since waking takes tens of microseconds.
const POLLING: Duration = Duration::from_millis(2);
const LOCK_POLLING: Duration = Duration::from_micros(50);
const MOST_SPARE_BUFFERS: usize = 64;
/// What a queued message takes beside its bytes: its slot in the channel, and the allocator's share.
const MESSAGE_OVERHEAD: usize = 96;

pub(crate) struct Threads<'a> {
    pub limits: &'a Limits<'a>,
    /// With more threads than cores, workers take turns. One that is descheduled for a whole time
    /// slice would leave the others to expand useless nodes meanwhile.
    pub oversubscribed: bool,
    /// The processor of each worker, or none to leave that to the system.
    pub processors: &'a [usize],
    /// Busy time added to each expansion.
    pub delay: Duration,
    /// An entry per worker, which [`Backend::drive`] fills in.
    pub traffic: &'a mut [Traffic],
}

enum Mail {
    Batch(Message),
    Wake,
    End,
}

struct Message {
    bytes: Vec<u8>,
    nodes: usize,
    sent_at: Instant,
}

struct Shared<'a> {
    limits: &'a Limits<'a>,
    oversubscribed: bool,
    delay: Duration,
    began: Instant,
    senders: Vec<Sender<Mail>>,
    termination: CachePadded<Termination>,
    incumbent: CachePadded<AtomicU64>,
    /// Set once, by whoever ends the search.
    ending: OnceLock<Option<Halt>>,
}

impl Shared<'_> {
    /// Nanoseconds since the search began.
    fn clock(&self) -> u64 {
        self.began.elapsed().as_nanos() as u64
    }

    fn end(&self, halt: Option<Halt>) {
        if self.ending.set(halt).is_ok() {
            // A worker that has already left no longer needs waking.
            self.senders.iter().for_each(|sender| drop(sender.send(Mail::End)));
        }
    }
}

impl Backend for Threads<'_> {
    fn drive(&mut self, workers: Vec<&mut dyn Worker>) -> Option<Halt> {
        let (senders, receivers): (Vec<_>, Vec<_>) =
            workers.iter().map(|_| crossbeam_channel::unbounded()).unzip();
        let shared = Shared {
            limits: self.limits,
            oversubscribed: self.oversubscribed,
            delay: self.delay,
            began: Instant::now(),
            senders,
            termination: CachePadded::new(Termination::new(workers.len())),
            incumbent: CachePadded::new(AtomicU64::new(Cost::MAX)),
            ending: OnceLock::new(),
        };
        std::thread::scope(|scope| {
            let shared = &shared;
            let seats = workers.into_iter().zip(receivers).zip(&mut *self.traffic).enumerate();
            let mut seats = seats.map(|(id, ((worker, inbox), traffic))| {
                let processor = self.processors.get(id);
                move || {
                    let _pinned = processor.and_then(|&processor| Pinned::to(processor));
                    *traffic = ThreadPort::new(shared, inbox, std::mem::take(traffic)).run(worker);
                }
            });
            // It comes last, or the new threads would inherit its processor and queue for it.
            let own = seats.next();
            for work in seats {
                // Thousands of stacks can pass a small memory limit by themselves.
                if let Err(halt) = shared.limits.check() {
                    return shared.end(Some(halt));
                }
                if let Err(error) = std::thread::Builder::new().spawn_scoped(scope, work) {
                    return shared.end(Some(Halt::Fault(format!("cannot start another thread: {error}"))));
                }
            }
            own.into_iter().for_each(|work| work());
        });
        shared.ending.into_inner().flatten()
    }

    fn pace(&self) -> Option<&dyn Pace> {
        Some(self)
    }
}

impl Pace for Threads<'_> {
    fn pin(&self, worker: usize) -> Option<Pinned> {
        Pinned::to(*self.processors.get(worker)?)
    }

    fn spend(&self, expansions: u64) -> Result<(), Halt> {
        self.limits.spend(expansions as usize, self.delay);
        self.limits.check()
    }
}

struct ThreadPort<'a> {
    shared: &'a Shared<'a>,
    inbox: Receiver<Mail>,
    /// The message that ended an idle spell, until the worker reads it.
    waking: Option<Message>,
    active: bool,
    spare_buffers: Vec<Vec<u8>>,
    traffic: Traffic,
}

impl<'a> ThreadPort<'a> {
    fn new(shared: &'a Shared<'a>, inbox: Receiver<Mail>, traffic: Traffic) -> Self {
        Self { shared, inbox, waking: None, active: true, spare_buffers: Vec::new(), traffic }
    }

    fn run(mut self, worker: &mut dyn Worker) -> Traffic {
        // A thread takes a while to start, and has no work meanwhile.
        self.traffic.idle_nanoseconds = self.shared.clock();
        if let Err(halt) = guarded(|| self.work(worker)) {
            self.shared.end(Some(halt));
        }
        self.traffic.whole_nanoseconds = self.shared.clock();
        self.traffic
    }

    fn work(&mut self, worker: &mut dyn Worker) -> Result<(), Halt> {
        let shared = self.shared;
        while shared.ending.get().is_none() {
            let step = worker.step(self)?;
            self.traffic.observe(|| shared.clock(), worker);
            shared.limits.check()?;
            match step {
                Step::Busy if shared.oversubscribed => std::thread::yield_now(),
                Step::Busy => {}
                Step::Idle if shared.termination.go_idle(&mut self.active) => shared.end(None),
                Step::Idle => self.wait_for_mail(),
            }
        }
        Ok(())
    }

    fn wait_for_mail(&mut self) {
        // The last step may have read the announcement of the end, which comes only once.
        if self.shared.ending.get().is_some() {
            return;
        }
        let since = Instant::now();
        let mail = loop {
            match self.inbox.try_recv() {
                Ok(mail) => break Ok(mail),
                Err(_) if self.shared.oversubscribed || since.elapsed() > POLLING => break self.inbox.recv(),
                // Yielding costs little on a free core, and spares a busy machine the spinning.
                Err(_) => std::thread::yield_now(),
            }
        };
        self.traffic.note_idle((since - self.shared.began).as_nanos() as u64, self.shared.clock());
        self.waking = mail.ok().and_then(|mail| self.accept(mail));
    }

    fn accept(&mut self, mail: Mail) -> Option<Message> {
        if !matches!(mail, Mail::End) {
            self.shared.termination.received(&mut self.active);
        }
        if let Mail::Batch(message) = mail { Some(message) } else { None }
    }

    fn buffer(&mut self, bytes: usize) -> Vec<u8> {
        let budget = self.shared.limits.budget;
        match self.spare_buffers.pop() {
            Some(buffer) if buffer.capacity() >= bytes => return buffer,
            Some(small) => budget.refund(small.capacity() + MESSAGE_OVERHEAD),
            None => {}
        }
        let buffer = Vec::with_capacity(bytes.next_power_of_two());
        budget.charge(buffer.capacity() + MESSAGE_OVERHEAD);
        buffer
    }

    fn recycle(&mut self, mut buffer: Vec<u8>) {
        if self.spare_buffers.len() < MOST_SPARE_BUFFERS {
            buffer.clear();
            self.spare_buffers.push(buffer);
        } else {
            self.shared.limits.budget.refund(buffer.capacity() + MESSAGE_OVERHEAD);
        }
    }
}

impl Port for ThreadPort<'_> {
    fn incumbent(&self) -> Cost {
        // A stale value only prunes less.
        self.shared.incumbent.load(Relaxed)
    }

    fn offer(&mut self, cost: Cost) {
        self.shared.incumbent.fetch_min(cost, Relaxed);
    }

    fn spend(&mut self, wanted: usize) -> usize {
        self.shared.limits.spend(wanted, self.shared.delay)
    }

    fn wake(&mut self, worker: usize) {
        self.shared.termination.send(|| drop(self.shared.senders[worker].send(Mail::Wake)));
    }

    fn acquire(&mut self, _: usize, attempt: &mut dyn FnMut(bool) -> bool) {
        if attempt(false) {
            return self.traffic.note_lock(None);
        }
        let since = Instant::now();
        // Critical sections are far shorter than falling asleep and waking.
        let spins = || !self.shared.oversubscribed && since.elapsed() < LOCK_POLLING;
        while !attempt(!spins()) {
            (0..8).for_each(|_| std::hint::spin_loop());
        }
        self.traffic.note_lock(Some(since.elapsed().as_nanos() as u64));
    }

    fn send(&mut self, to: usize, bytes: &[u8], nodes: usize) {
        let mut buffer = self.buffer(bytes.len());
        buffer.extend_from_slice(bytes);
        self.traffic.note_sent(to, nodes);
        let message = Message { bytes: buffer, nodes, sent_at: Instant::now() };
        // Sending fails only after the end, when the receiver has left.
        self.shared.termination.send(|| drop(self.shared.senders[to].send(Mail::Batch(message))));
    }

    fn receive(&mut self, read: &mut dyn FnMut(&[u8]) -> Result<(), Halt>) -> Result<(), Halt> {
        // Only what is here now, so that a flood of mail cannot make a step endless.
        for _ in 0..self.inbox.len() + usize::from(self.waking.is_some()) {
            let Some(message) = self.waking.take().or_else(|| self.accept(self.inbox.try_recv().ok()?))
            else {
                break;
            };
            self.traffic.note_received(message.nodes, message.sent_at.elapsed().as_nanos() as u64);
            read(&message.bytes)?;
            self.recycle(message.bytes);
        }
        Ok(())
    }
}
