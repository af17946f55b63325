//! Drives this process's one worker, and finds the end together with the other ranks.
//!
//! There is no shared counter, so the end is found by counting waves (Mattern, 1987). A rank joins a wave
//! only while idle, with the messages that it has sent and received. If one wave's sends equal the last
//! wave's receipts, then nothing was under way between the two and nobody woke, so nobody ever will.
//! A rank that halts tells the others and then only counts what arrives, so a halt ends the same way.

use super::{Cluster, Transport};
use crate::backend::{Limits, Traffic};
use crate::domain::Cost;
use crate::search::{Backend, Halt, Peers, Port, Step, Worker, guarded};
use std::time::{Duration, Instant};

// A message ends in three words: its kind, a number, and when it was sent.
const BATCH: u64 = 0;
const SOLUTION: u64 = 1;
const HALT: u64 = 2;
const MOST_SPARE_BUFFERS: usize = 64;
/// What a message takes in the library, beside its own bytes.
const MESSAGE_OVERHEAD: usize = 1024;
/// A step reads no more messages than this, so that a flood cannot make it endless.
const MOST_READ: usize = 4096;

pub(crate) struct Rank<'a> {
    cluster: &'a Cluster,
    limits: &'a Limits<'a>,
    delay: Duration,
    traffic: &'a mut Traffic,
    /// Whether it has taken its part in a search, for which the other ranks wait.
    pub has_driven: bool,
}

impl<'a> Rank<'a> {
    pub fn new(
        cluster: &'a Cluster,
        limits: &'a Limits<'a>,
        delay: Duration,
        traffic: &'a mut Traffic,
    ) -> Self {
        Self { cluster, limits, delay, traffic, has_driven: false }
    }

    /// Takes part with a worker, or with the reason that there is none. Every rank gives the same answer.
    pub fn take_part(&mut self, worker: Result<&mut dyn Worker, Halt>) -> Option<Halt> {
        self.has_driven = true;
        // Latencies are read off clocks that start here.
        self.cluster.exchange(&());
        let mut transport = self.cluster.transport.borrow_mut();
        let mut port = RankPort {
            transport: &mut **transport,
            rank: self,
            began: Instant::now(),
            incumbent: Cost::MAX,
            counts: [0; 2],
            is_halted: false,
            unread: None,
            incoming: Vec::new(),
            spare_buffers: Vec::new(),
            leaving: 0,
        };
        let own = port.run(worker);
        drop(transport);
        let halts = self
            .cluster
            .exchange(&own)
            .into_iter()
            .enumerate()
            .filter_map(|(rank, halt)| Some((rank, halt?)));
        // A fault says more than the limit that it may have caused elsewhere.
        halts.min_by_key(|(_, halt)| !matches!(halt, Halt::Fault(_))).map(|halt| match halt {
            (rank, Halt::Fault(cause)) => Halt::Fault(format!("rank {rank}: {cause}")),
            (_, limit) => limit,
        })
    }
}

impl Backend for Rank<'_> {
    fn drive(&mut self, mut workers: Vec<&mut dyn Worker>) -> Option<Halt> {
        self.take_part(workers.pop().ok_or_else(|| Halt::Fault("it has no worker".to_owned())))
    }

    fn peers(&self) -> Option<&dyn Peers> {
        Some(self.cluster)
    }
}

impl Peers for Cluster {
    fn own(&self) -> usize {
        self.rank
    }

    fn share(&self, bytes: &[u8]) -> Vec<u8> {
        self.transport.borrow_mut().gather(bytes, true).concat()
    }
}

struct RankPort<'a, 'b> {
    transport: &'b mut dyn Transport,
    rank: &'b mut Rank<'a>,
    began: Instant,
    incumbent: Cost,
    /// The messages sent, and those received.
    counts: [u64; 2],
    is_halted: bool,
    /// The nodes of the batch in `incoming` and when it was sent, until the worker reads it.
    unread: Option<(usize, u64)>,
    incoming: Vec<u8>,
    spare_buffers: Vec<Vec<u8>>,
    /// The messages whose buffers the transport still has.
    leaving: usize,
}

impl RankPort<'_, '_> {
    /// Gives the halt that began on this rank, if any did.
    fn run(&mut self, worker: Result<&mut dyn Worker, Halt>) -> Option<Halt> {
        let (mut worker, mut halt) = (worker, None);
        let (mut idle_since, mut in_wave, mut last_receipts) = (None, false, None);
        loop {
            if self.is_halted {
                self.unread = None;
            } else if idle_since.is_none() || self.unread.is_some() {
                idle_since
                    .take()
                    .into_iter()
                    .for_each(|since| self.rank.traffic.note_idle(since, self.clock()));
                match worker
                    .as_deref_mut()
                    .map_err(|halt| halt.clone())
                    .and_then(|worker| guarded(|| self.step(worker)))
                {
                    Ok(Step::Busy) if self.rank.cluster.oversubscribed => std::thread::yield_now(),
                    Ok(Step::Busy) => {}
                    Ok(Step::Idle) => idle_since = Some(self.clock()),
                    Err(own) => {
                        (halt, self.is_halted) = (Some(own), true);
                        self.tell_all(HALT, 0);
                    }
                }
                continue;
            }
            if self.fetch() {
                continue;
            }
            self.reclaim();
            if !std::mem::replace(&mut in_wave, true) {
                self.transport.join_sum(self.counts);
            }
            match self.transport.sum() {
                Some([sends, receipts]) if last_receipts.replace(receipts) == Some(sends) => break,
                Some(_) => in_wave = false,
                None => std::thread::yield_now(),
            }
        }
        while self.leaving > 0 {
            self.reclaim();
        }
        let end = self.clock();
        idle_since.into_iter().for_each(|since| self.rank.traffic.note_idle(since, end));
        self.rank.traffic.whole_nanoseconds = end;
        halt
    }

    fn step(&mut self, worker: &mut dyn Worker) -> Result<Step, Halt> {
        let (step, began) = (worker.step(self)?, self.began);
        self.rank.traffic.observe(|| began.elapsed().as_nanos() as u64, worker);
        self.rank.limits.check().map(|()| step)
    }

    fn clock(&self) -> u64 {
        self.began.elapsed().as_nanos() as u64
    }

    /// Takes in news until a batch is waiting to be read. False if nothing more has arrived.
    fn fetch(&mut self) -> bool {
        while self.unread.is_none() && self.transport.receive(&mut self.incoming) {
            self.counts[1] += 1;
            let end = self.incoming.len() - size_of::<[u64; 3]>();
            let [kind, number, sent_at]: [u64; 3] = bytemuck::pod_read_unaligned(&self.incoming[end..]);
            self.incoming.truncate(end);
            match kind {
                BATCH => self.unread = Some((number as usize, sent_at)),
                SOLUTION => self.incumbent = self.incumbent.min(number),
                _ => self.is_halted = true,
            }
        }
        self.unread.is_some()
    }

    fn post(&mut self, to: usize, bytes: &[u8], kind: u64, number: u64) {
        self.reclaim();
        let mut buffer = self.spare_buffers.pop().unwrap_or_default();
        buffer.clear();
        buffer.reserve(bytes.len() + size_of::<[u64; 3]>());
        buffer.extend_from_slice(bytes);
        buffer.extend_from_slice(bytemuck::bytes_of(&[kind, number, self.clock()]));
        self.rank.limits.budget.charge(buffer.capacity() + MESSAGE_OVERHEAD);
        (self.counts[0], self.leaving) = (self.counts[0] + 1, self.leaving + 1);
        self.transport.send(to, buffer);
    }

    fn tell_all(&mut self, kind: u64, number: u64) {
        let Cluster { rank, size, .. } = *self.rank.cluster;
        (0..size).filter(|&other| other != rank).for_each(|other| self.post(other, &[], kind, number));
    }

    fn reclaim(&mut self) {
        while let Some(buffer) = self.transport.reclaim() {
            self.rank.limits.budget.refund(buffer.capacity() + MESSAGE_OVERHEAD);
            self.leaving -= 1;
            if self.spare_buffers.len() < MOST_SPARE_BUFFERS {
                self.spare_buffers.push(buffer);
            }
        }
    }
}

impl Port for RankPort<'_, '_> {
    fn incumbent(&self) -> Cost {
        self.incumbent
    }

    fn offer(&mut self, cost: Cost) {
        self.incumbent = self.incumbent.min(cost);
        self.tell_all(SOLUTION, cost);
    }

    fn spend(&mut self, wanted: usize) -> usize {
        self.rank.limits.spend(wanted, self.rank.delay)
    }

    fn send(&mut self, to: usize, bytes: &[u8], nodes: usize) {
        self.rank.traffic.note_sent(to, nodes);
        self.post(to, bytes, BATCH, nodes as u64);
    }

    fn wake(&mut self, _: usize) {
        unreachable!("only searches that share no memory run on ranks");
    }

    fn acquire(&mut self, _: usize, _: &mut dyn FnMut(bool) -> bool) {
        unreachable!("only searches that share no memory run on ranks");
    }

    fn receive(&mut self, read: &mut dyn FnMut(&[u8]) -> Result<(), Halt>) -> Result<(), Halt> {
        for _ in 0..MOST_READ {
            let Some((nodes, sent_at)) = self.fetch().then(|| self.unread.take()).flatten() else { break };
            self.rank.traffic.note_received(nodes, self.clock().saturating_sub(sent_at));
            read(&self.incoming)?;
        }
        Ok(())
    }
}
