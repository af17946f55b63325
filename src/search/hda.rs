//! Hash-distributed A* (Kishimoto, Fukunaga and Botea, 2009).
//!
//! Every state has an owner, which alone keeps it in its lists. A worker expands its own best
//! nodes and sends each successor to its owner, in batches and without waiting.

use super::engine::Engine;
use super::lists::Lists;
use super::outbox::{self, Outboxes};
use super::{Backend, Finish, Gauge, Halt, Port, Step, Task, Worker, path};
use crate::distribution::{Distribution, Successors};
use crate::domain::space::{Batch, Layout};
use crate::domain::words_of;
use crate::store::Open;

/// Without a `flush_interval`, it is this fraction of the worker's expansions so far, up to a limit.
/// In the last layer each step toward the goal waits for a flush while all workers expand in vain, so
/// the interval must stay small beside a worker's share of the search.
const EXPANDED_PER_INTERVAL: u64 = 256;
const LONGEST_INTERVAL: u64 = 512;
const MOST_EVALUATED: usize = 4;

pub(crate) struct Options<'a> {
    pub distribution: &'a dyn Distribution,
    pub batch_size: usize,
    pub flush_interval: Option<usize>,
}

struct Hda<'a, L: Layout> {
    id: usize,
    workers: usize,
    engine: Engine<'a, L>,
    lists: Lists<'a, L>,
    /// With a costly heuristic, the nodes that still lack their own h.
    unevaluated: Option<Box<Open<'a, L>>>,
    distribution: &'a dyn Distribution,
    nodes: Batch<L>,
    leaving: Batch<L>,
    owners: Vec<u32>,
    outboxes: Outboxes,
    flush_interval: Option<usize>,
    since_flush: usize,
}

impl<L: Layout> Worker for Hda<'_, L> {
    fn step(&mut self, port: &mut dyn Port) -> Result<Step, Halt> {
        self.engine.refresh_bound(port);
        self.receive(port)?;
        if self.evaluate_best()? {
            return Ok(Step::Busy);
        }
        let automatic = (self.engine.counters.expanded / EXPANDED_PER_INTERVAL).clamp(1, LONGEST_INTERVAL);
        let interval = self.flush_interval.unwrap_or(automatic as usize);
        self.engine.batch_limit = interval;
        if !self.engine.expand_best(&mut self.lists, &mut self.nodes, port) {
            self.flush(port);
            return Ok(Step::Idle);
        }
        self.distribute(port)?;
        self.since_flush += self.engine.parents.len();
        if self.since_flush >= interval {
            self.flush(port);
        }
        Ok(Step::Busy)
    }

    fn gauge(&self) -> Gauge {
        self.engine.gauge()
    }
}

impl<L: Layout> Hda<'_, L> {
    /// Small messages are put together, so that their cache misses overlap too.
    fn receive(&mut self, port: &mut dyn Port) -> Result<(), Halt> {
        port.receive(&mut |mut bytes| {
            while !bytes.is_empty() {
                bytes = outbox::unpack(bytes, &mut self.nodes);
                if self.nodes.len() >= outbox::MOST_UNPACKED {
                    self.keep()?;
                }
            }
            Ok(())
        })?;
        self.keep()
    }

    /// Moves `nodes` into this worker's lists.
    fn keep(&mut self) -> Result<(), Halt> {
        if !self.nodes.is_empty() {
            self.engine.counters.assigned += self.nodes.len() as u64;
            match &mut self.unevaluated {
                None => self.engine.insert(&mut self.lists, &mut self.nodes)?,
                Some(unevaluated) => {
                    self.lists.states.admit(&mut self.nodes)?;
                    unevaluated.extend(&self.nodes, self.engine.bound)?;
                }
            }
            self.nodes.clear();
        }
        Ok(())
    }

    /// Evaluates the nodes that could be better than any in OPEN, if there are any. A worker that evaluated
    /// on arrival would spend its time on the successors of whatever poor nodes the others expand.
    fn evaluate_best(&mut self) -> Result<bool, Halt> {
        let Some(unevaluated) = &mut self.unevaluated else { return Ok(false) };
        if unevaluated.least().is_none_or(|own| self.lists.open.least().is_some_and(|best| best < own)) {
            return Ok(false);
        }
        unevaluated.pop(MOST_EVALUATED, self.engine.bound, &mut self.nodes);
        self.engine.evaluate(&mut self.nodes);
        self.lists.open.extend(&self.nodes, self.engine.bound)?;
        let evaluated = !self.nodes.is_empty();
        self.nodes.clear();
        Ok(evaluated)
    }

    /// Gives each fresh successor to its owner.
    fn distribute(&mut self, port: &mut dyn Port) -> Result<(), Halt> {
        self.owners.resize(self.nodes.len(), 0);
        let serial = self.engine.counters.generated - self.nodes.len() as u64;
        self.distribution
            .assign(&Successors::new(&self.engine.parents, &self.nodes, self.id, serial), &mut self.owners);

        if serial == 0 && self.distribution.is_fixed() {
            self.check_owners()?;
        }

        // Who owns a node is a coin toss, so each is written to both sides rather than branched on.
        self.leaving.clear();
        let leaving = self.leaving.room(self.owners.len());
        let mut left = 0;
        self.nodes.retain(|index, node| {
            let owner = self.owners[index];
            leaving[left] = *node;
            leaving[left].origin = owner;
            left += usize::from(owner as usize != self.id);
            owner as usize == self.id
        });
        for node in &leaving[..left] {
            self.outboxes.add(checked(node.origin as usize, self.workers)?, node, port);
        }
        self.keep()
    }

    /// A distribution whose two methods disagree would lose duplicates and paths without a sign.
    #[cold]
    fn check_owners(&self) -> Result<(), Halt> {
        let owners = self.nodes.iter().map(|node| self.distribution.owner(words_of(&node.state)));
        match owners.zip(&self.owners).find(|&(owner, &assigned)| owner != assigned as usize) {
            Some((owner, assigned)) => Err(Halt::Fault(format!(
                "the distribution assigned a state to worker {assigned}, and then gave its owner as {owner}"
            ))),
            None => Ok(()),
        }
    }

    fn flush(&mut self, port: &mut dyn Port) {
        self.outboxes.flush(port);
        self.since_flush = 0;
    }
}

#[inline(always)]
fn checked(owner: usize, workers: usize) -> Result<usize, Halt> {
    if owner < workers {
        return Ok(owner);
    }
    Err(Halt::Fault(format!(
        "the distribution chose worker {owner}, but they are numbered from 0 to {}",
        workers - 1
    )))
}

pub(crate) fn search<'a, L: Layout>(
    task: &Task<'a, L>,
    options: &Options<'a>,
    backend: &mut dyn Backend,
) -> Result<Finish, Halt> {
    let here = backend.peers().map_or(0..task.workers, |peers| peers.own()..peers.own() + 1);
    let mut workers: Vec<Hda<L>> = here
        .map(|id| Hda {
            id,
            workers: task.workers,
            engine: Engine::new(task),
            lists: Lists::part(task),
            unevaluated: task.space.profile().deferred.then(|| Box::new(Open::new(task.order, task.pool))),
            distribution: options.distribution,
            nodes: Batch::default(),
            leaving: Batch::default(),
            owners: Vec::new(),
            outboxes: Outboxes::new(task.workers, options.batch_size),
            flush_interval: options
                .flush_interval
                .or((task.slow || task.space.profile().deferred).then_some(1)),
            since_flush: 0,
        })
        .collect();
    let owner = |state: L::State| options.distribution.owner(words_of(&state));
    let first = checked(owner(task.space.start()), task.workers)?;
    if let Some(first) = workers.iter_mut().find(|worker| worker.id == first) {
        first.nodes = task.root();
        first.keep()?;
    }

    let halt = backend.drive_all(&mut workers);
    workers.iter_mut().for_each(|worker| worker.engine.counters.stored = Some(worker.lists.stored()));
    let stored = workers.iter().map(|worker| worker.lists.stored()).sum();
    let records = |state| {
        let asked = if options.distribution.is_fixed() && workers.len() > 1 {
            owner(state)..owner(state) + 1
        } else {
            0..workers.len()
        };
        workers[asked].iter().filter_map(|worker| worker.lists.record(state)).collect()
    };
    Ok(path::finish(
        task.space,
        (halt, backend.peers()),
        workers.iter().map(|worker| &worker.engine),
        stored,
        records,
    ))
}
