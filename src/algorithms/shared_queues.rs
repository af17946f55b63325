//! Best-first search from shared, locked open lists over one shared closed list.
//!
//! With one open list this is simple parallel A*. With several it is a MultiQueue (Rihani, Sanders and
//! Dementiev, 2015): successors go to a random list, and a worker takes from the better of two.

use crossbeam_utils::CachePadded;
use parsearch::domain::Cost;
use parsearch::search::{
    ClosedList, Duplicates, Expander, Locked, Nodes, OpenList, Port, Promise, SearchContext, SearchEntry,
    Solution, Step, WaitingRoom, Worker,
};
use parsearch::{OptionSpec, Random, Result};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub fn spa() -> SearchEntry {
    let help = "simple parallel A*: one locked open list";
    SearchEntry::new("spa", help, Promise::Bounded, |context| search(context, 1))
        .parallel()
        .never_sends()
        .best_first()
        .shares_closed_list()
}

pub fn multiqueue() -> SearchEntry {
    let with_many_queues = |context: &mut SearchContext<'_>| {
        let queues_per_thread: usize = context.settings().get("queues_per_thread")?;
        search(context, context.workers() * queues_per_thread)
    };
    SearchEntry::new(
        "multiqueue",
        "relaxed A* on several locked open lists",
        Promise::Bounded,
        with_many_queues,
    )
    .parallel()
    .never_sends()
    .best_first()
    .shares_closed_list()
    .option(
        OptionSpec::integer("queues_per_thread", 1..=64, "multiqueue: open lists per worker").default("2"),
    )
}

struct Queue<'a> {
    open: Locked<OpenList<'a>>,
    /// This is written under the lock. The worker that changed a queue last therefore sees its true value,
    /// and does not go idle while that is useful.
    least_f: AtomicU64,
}

struct QueueWorker<'a, 'b> {
    queues: &'b [CachePadded<Queue<'a>>],
    waiting: &'b WaitingRoom,
    closed: ClosedList<'a>,
    expander: Expander<'a>,
    parents: Nodes,
    /// Successors that are in no queue yet.
    successors: Nodes,
    /// Whether `successors` holds the start, which the closed list has not seen yet.
    holds_start: bool,
    random: Random,
}

impl Worker for QueueWorker<'_, '_> {
    fn step(&mut self, port: &mut Port<'_>) -> Result<Step> {
        if std::mem::take(&mut self.holds_start) {
            self.closed.drop_duplicates(&mut self.successors, port)?;
        }

        let chosen = if self.successors.is_empty() {
            self.promising_queue(port.f_bound())
        } else {
            Some(self.random.below(self.queues.len()))
        };
        let Some(queue) = chosen.map(|index| &self.queues[index]) else {
            self.waiting.enter(port);
            return Ok(Step::Idle);
        };

        // A queue that was chosen at random to take successors is no good place to take nodes from.
        let only_pushes = !self.successors.is_empty() && self.queues.len() > 1;
        let mut open = queue.open.lock(port);
        open.push(&self.successors, port)?;
        self.successors.clear();
        let has_parents = !only_pushes && open.pop_best(&mut self.parents, port);
        let least_f = open.best_key().map_or(Cost::MAX, |key| key.value);
        queue.least_f.store(least_f, Relaxed);
        drop(open);

        if least_f < port.f_bound() {
            self.waiting.wake_one(port);
        }
        if has_parents {
            self.closed.close(&mut self.parents, port);
            self.expander.expand(&mut self.parents, &mut self.successors, port);
            self.closed.drop_duplicates(&mut self.successors, port)?;
            self.expander.evaluate(&mut self.successors, port);
        }
        Ok(Step::Busy)
    }
}

impl QueueWorker<'_, '_> {
    /// The better of two random queues or, if neither has a node below `f_bound`, the best of all.
    fn promising_queue(&mut self, f_bound: Cost) -> Option<usize> {
        let count = self.queues.len();
        let sample = [self.random.below(count), self.random.below(count)];
        let useful = |index: usize| {
            Some((self.queues[index].least_f.load(Relaxed), index)).filter(|&(f, _)| f < f_bound)
        };
        let better_of_two = sample.into_iter().filter_map(useful).min_by_key(|&(f, _)| f);
        let (_, index) = better_of_two.or_else(|| (0..count).filter_map(useful).min())?;
        Some(index)
    }
}

fn search(context: &mut SearchContext<'_>, queue_count: usize) -> Result<Option<Solution>> {
    let (parts, seed) = (context.parts(), context.seed());
    let new_queue = |_| Queue { open: Locked::new(parts.open_list()), least_f: AtomicU64::new(Cost::MAX) };
    let queues: Vec<_> = (0..queue_count).map(new_queue).map(CachePadded::new).collect();
    let closed = parts.shared_closed_list(Duplicates::Reopen);
    let waiting = WaitingRoom::new();

    let new_worker = |number| QueueWorker {
        queues: &queues,
        waiting: &waiting,
        closed: closed.handle(),
        expander: parts.expander(),
        parents: Nodes::new(),
        successors: if number == 0 { parts.start() } else { Nodes::new() },
        holds_start: number == 0,

        random: Random::new(seed, &format!("queues {number}")),
    };
    context.run(&mut context.local_workers().map(new_worker).collect::<Vec<_>>())?;
    context.rebuild_path([&closed.handle()])
}
