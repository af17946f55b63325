//! Safe parallel best-nblock-first search (Burns, Lemons, Ruml and Zhou, 2010).
//!
//! Each nblock has lists of its own. A worker holds one nblock and its abstract successors, which
//! is everywhere that the nblock's moves lead, and so searches there without a lock. It switches
//! when its nblock runs dry or, after a minimum of expansions, when another is better.

mod graph;
mod signals;

use super::engine::Engine;
use super::lists::Lists;
use super::shared::{Locked, WaitingRoom};
use super::{Backend, Finish, Gauge, Halt, Port, Step, Task, Worker, path};
use crate::domain::space::{Batch, Layout};
use crate::domain::view::{NblockView, Successors};
use crate::domain::words_of;
use graph::{Graph, Holding, Member};
use signals::{Rank, Signals};

#[derive(Clone, Copy)]
pub(crate) struct Options<'a> {
    pub nblocks: &'a dyn NblockView,
    pub min_expansions: usize,
}

struct Shared<'a, 'b, L: Layout> {
    graph: Locked<Graph<'b, Lists<'a, L>>>,
    signals: &'b Signals,
    waiting: WaitingRoom,
}

struct Pbnf<'a, 'b, L: Layout> {
    id: usize,
    task: &'b Task<'a, L>,
    options: Options<'a>,
    shared: &'b Shared<'a, 'b, L>,
    engine: Engine<'a, L>,
    holding: Holding<Lists<'a, L>>,
    children: Batch<L>,
    numbers: Vec<u64>,
    /// The children for each member of the scope.
    sorted: Vec<Batch<L>>,
    since_switch: usize,
    switches: u64,
    hot_markings: u64,
}

fn rank<L: Layout>(lists: &mut Lists<'_, L>) -> Rank {
    lists.open.least().map_or(Rank::EMPTY, |(f, h)| Rank::new(f, h))
}

impl<L: Layout> Worker for Pbnf<'_, '_, L> {
    fn step(&mut self, port: &mut dyn Port) -> Result<Step, Halt> {
        self.engine.refresh_bound(port);
        if self.should_switch() {
            return Ok(self.switch(port));
        }
        let own =
            self.holding.members.get_mut(self.holding.own).and_then(|member| member.lists.as_deref_mut());
        if !own.is_some_and(|lists| self.engine.expand_best(lists, &mut self.children, port)) {
            return Ok(self.switch(port));
        }
        self.since_switch += self.engine.parents.len();
        self.insert_children()?;
        Ok(Step::Busy)
    }

    fn gauge(&self) -> Gauge {
        self.engine.gauge()
    }
}

impl<L: Layout> Pbnf<'_, '_, L> {
    fn refresh_ranks(&mut self) {
        for member in &mut self.holding.members {
            member.rank = member.lists.as_deref_mut().map_or(Rank::EMPTY, rank);
        }
    }

    /// Whether, after the minimum of expansions, a free or a blocked nblock is better.
    fn should_switch(&mut self) -> bool {
        if self.since_switch < self.options.min_expansions {
            return false;
        }
        self.refresh_ranks();
        let ranks = self.holding.members.iter().map(|member| member.rank);
        ranks.fold(self.shared.signals.best_elsewhere(self.id), Ord::min)
            < self.holding.members[self.holding.own].rank.worth_leaving_for()
    }

    fn switch(&mut self, port: &mut dyn Port) -> Step {
        self.refresh_ranks();
        self.since_switch = 0;
        let bound = Rank::new(self.engine.bound, 0);
        let mut graph = self.shared.graph.lock(port);
        self.hot_markings += u64::from(graph.release(&mut self.holding, bound));
        let acquired = graph.acquire(self.id, &mut self.holding, bound);
        let more = graph.publish() < bound;
        let grown = std::mem::take(&mut graph.bytes);
        if !acquired {
            // Still under the lock, so that whoever frees an nblock next finds this worker waiting.
            self.shared.waiting.enter(self.id);
        }
        drop(graph);

        if grown > 0 {
            self.task.pool.budget.charge(grown);
        }
        if more {
            self.shared.waiting.wake_one(port);
        }
        self.switches += u64::from(acquired);
        if acquired { Step::Busy } else { Step::Idle }
    }

    /// Puts each fresh successor into the lists of its nblock.
    fn insert_children(&mut self) -> Result<(), Halt> {
        let members = &mut self.holding.members;
        self.numbers.resize(self.children.len(), 0);
        self.options
            .nblocks
            .assign(&Successors::new(&self.engine.parents, &self.children, self.id, 0), &mut self.numbers);
        if self.sorted.len() < members.len() {
            self.sorted.resize_with(members.len(), Batch::default);
        }
        for (node, number) in self.children.iter().zip(&self.numbers) {
            let Ok(place) = members.binary_search_by_key(number, |member| member.number) else {
                let own = members[self.holding.own].number;
                return Err(Halt::Fault(format!(
                    "a move leads from nblock {own} to nblock {number}, which is not among its \
                     nblock_successors"
                )));
            };
            self.sorted[place].push(*node);
        }
        for (Member { lists, .. }, nodes) in
            members.iter_mut().zip(&mut self.sorted).filter(|(_, nodes)| !nodes.is_empty())
        {
            let lists = lists.get_or_insert_with(|| {
                self.task.pool.budget.charge(2 * size_of::<Lists<L>>());
                Box::new(Lists::part(self.task))
            });
            self.engine.insert(lists, nodes)?;
            nodes.clear();
        }
        Ok(())
    }
}

pub(crate) fn search<'a, L: Layout>(
    task: &Task<'a, L>,
    options: Options<'a>,
    backend: &mut dyn Backend,
) -> Result<Finish, Halt> {
    let nblock = |state: L::State| options.nblocks.nblock(words_of(&state));
    let successors = |number, out: &mut Vec<u64>| options.nblocks.successors(number, out);
    let signals = Signals::new(task.workers);
    let mut graph = Graph::new(&successors, &signals);
    let mut first = Lists::part(task);
    Engine::new(task).insert(&mut first, &mut task.root())?;
    let first_rank = rank(&mut first);
    graph.seed(nblock(task.space.start()), first, first_rank);

    let shared = Shared { graph: Locked::new(graph), signals: &signals, waiting: WaitingRoom::default() };
    let mut workers: Vec<Pbnf<L>> = (0..task.workers)
        .map(|id| Pbnf {
            id,
            task,
            options,
            shared: &shared,
            engine: Engine::new(task),
            holding: Holding::default(),
            children: Batch::default(),
            numbers: Vec::new(),
            sorted: Vec::new(),
            since_switch: 0,
            switches: 0,
            hot_markings: 0,
        })
        .collect();

    let halt = backend.drive_all(&mut workers);
    for worker in &mut workers {
        worker.engine.counters.own =
            vec![("switches", worker.switches), ("hot_markings", worker.hot_markings)];
    }
    let graph = shared.graph.outside_search();
    // A search that was stopped early leaves scopes held.
    let held = workers
        .iter()
        .flat_map(|worker| &worker.holding.members)
        .filter_map(|member| member.lists.as_deref());
    let stored = graph.all_lists().chain(held).map(Lists::stored).sum();
    let records =
        |state| graph.lists(nblock(state)).and_then(|lists| lists.record(state)).into_iter().collect();
    Ok(path::finish(task.space, (halt, None), workers.iter().map(|worker| &worker.engine), stored, records))
}
