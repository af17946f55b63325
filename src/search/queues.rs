//! Best-first search from shared, locked open lists over one shared table.
//!
//! With one list this is simple parallel A*. With several it is a MultiQueue (Rihani, Sanders and
//! Dementiev, 2015): successors go to a random list, and a worker takes from the better of two.

use super::engine::Engine;
use super::lists::{Check, States};
use super::shared::{Locked, WaitingRoom};
use super::{Backend, Finish, Gauge, Halt, Port, Step, Task, Worker, path};
use crate::domain::Cost;
use crate::domain::space::{Batch, Layout};
use crate::random::Random;
use crate::store::{Concurrent, Open, Table};
use crossbeam_utils::CachePadded;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

struct Queue<'a, L: Layout> {
    open: Locked<Open<'a, L>>,
    /// Written under the lock. A worker that changed a queue last therefore sees its true value, and
    /// does not go idle while that is useful.
    least_f: AtomicU64,
}

struct QueueWorker<'a, 'b, L: Layout> {
    id: usize,
    engine: Engine<'a, L>,
    states: States<&'b Concurrent<'a, L>>,
    queues: &'b [CachePadded<Queue<'a, L>>],
    waiting: &'b WaitingRoom,
    /// Successors that are in no queue yet.
    children: Batch<L>,
    random: Random,
}

impl<L: Layout> Worker for QueueWorker<'_, '_, L> {
    fn step(&mut self, port: &mut dyn Port) -> Result<Step, Halt> {
        self.engine.refresh_bound(port);
        let only_pushing = !self.children.is_empty() && self.queues.len() > 1;
        let chosen = if self.children.is_empty() {
            self.promising_queue()
        } else {
            Some(self.random.below(self.queues.len()))
        };
        let Some(queue) = chosen.map(|index| &self.queues[index]) else {
            self.waiting.enter(self.id);
            return Ok(Step::Idle);
        };

        let mut open = queue.open.lock(port);
        open.extend(&self.children, self.engine.bound)?;
        self.children.clear();
        let took = !only_pushing && self.engine.take_best(&mut open);
        let least_f = open.least_f();
        queue.least_f.store(least_f, Relaxed);
        drop(open);

        if least_f < self.engine.bound {
            self.waiting.wake_one(port);
        }
        if took {
            self.engine.expand_taken(&mut self.states, &mut self.children, port);
            self.engine.screen(&mut self.states, &mut self.children)?;
        }
        Ok(Step::Busy)
    }

    fn gauge(&self) -> Gauge {
        self.engine.gauge()
    }
}

impl<L: Layout> QueueWorker<'_, '_, L> {
    /// The better of two random queues or, if neither has a useful node, the best of all.
    fn promising_queue(&mut self) -> Option<usize> {
        let count = self.queues.len();
        let sample = [self.random.below(count), self.random.below(count)];
        let useful = |index: usize| {
            Some((self.queues[index].least_f.load(Relaxed), index)).filter(|&(f, _)| f < self.engine.bound)
        };
        let best = sample
            .into_iter()
            .filter_map(useful)
            .min_by_key(|&(f, _)| f)
            .or_else(|| (0..count).filter_map(useful).min());
        best.map(|(_, index)| index)
    }
}

pub(crate) fn search<L: Layout>(
    task: &Task<'_, L>,
    queues: usize,
    backend: &mut dyn Backend,
) -> Result<Finish, Halt> {
    let queue =
        |_| Queue { open: Locked::new(Open::new(task.order, task.pool)), least_f: AtomicU64::new(Cost::MAX) };
    let queues: Vec<_> = (0..queues).map(queue).map(CachePadded::new).collect();
    let (table, waiting) = (Concurrent::<L>::new(&task.pool.budget), WaitingRoom::default());
    let mut workers: Vec<QueueWorker<L>> = (0..task.workers)
        .map(|id| QueueWorker {
            id,
            engine: Engine::new(task),
            states: States { table: &table, check: Check::of(task) },
            queues: &queues,
            waiting: &waiting,
            children: Batch::default(),
            random: Random::new(task.seed, &format!("queues {id}")),
        })
        .collect();
    let first = &mut workers[0];
    first.children = task.root();
    first.engine.screen(&mut first.states, &mut first.children)?;

    let halt = backend.drive_all(&mut workers);
    let states = &workers[0].states;
    let records = |state| states.record::<L>(state).into_iter().collect();
    Ok(path::finish(
        task.space,
        (halt, None),
        workers.iter().map(|worker| &worker.engine),
        states.table.len() as u64,
        records,
    ))
}
