//! Parallel A* for slow expansions (Phillips, Likhachev and Koenig, 2014).
//!
//! Workers share one pair of lists, and expand outside their lock. A state is expanded only when no
//! state that is being expanded, or is ahead of it in OPEN, could still lower its g by more than
//! the factor epsilon allows. So no state is expanded twice.

use super::engine::Engine;
use super::lists::{Check, Lists};
use super::shared::{Locked, WaitingRoom};
use super::{Backend, Finish, Gauge, Halt, Port, Step, Task, Worker, path};
use crate::domain::space::{Batch, Layout, Node};
use crate::domain::view::PairwiseView;
use crate::domain::{Cost, words_of};
use crate::options::units::Ratio;

#[derive(Clone, Copy)]
pub(crate) struct Options<'a> {
    pub pairwise: &'a dyn PairwiseView,
    /// At least the weight.
    pub epsilon: Ratio,
    /// How many dependent states a worker passes over before it waits.
    pub lookahead: usize,
}

struct Shared<'a, L: Layout> {
    lists: Lists<'a, L>,
    /// The states being expanded, with their workers. A state stays until its successors are in.
    expanding: Vec<(usize, Node<L>)>,
}

struct Pase<'a, 'b, L: Layout> {
    id: usize,
    engine: Engine<'a, L>,
    options: Options<'a>,
    shared: &'b Locked<Shared<'a, L>>,
    waiting: &'b WaitingRoom,
    children: Batch<L>,
    /// The states passed over, by rising f, and those values.
    passed: Batch<L>,
    passed_f: Vec<Cost>,
    checks: u64,
    waits: u64,
}

impl<L: Layout> Worker for Pase<'_, '_, L> {
    fn step(&mut self, port: &mut dyn Port) -> Result<Step, Halt> {
        let mut shared = self.shared.lock(port);
        self.engine.refresh_bound(port);
        shared.lists.states.admit(&mut self.children)?;
        shared.lists.open.extend(&self.children, self.engine.bound)?;
        self.children.clear();
        shared.expanding.retain(|&(worker, _)| worker != self.id);

        let found = self.take_independent(&mut shared, port);
        shared.lists.open.extend(&self.passed, self.engine.bound)?;
        if !found {
            self.waits += u64::from(!self.passed.is_empty());
            // Still under the lock, so that whoever changes the lists next finds this worker waiting.
            self.waiting.enter(self.id);
            return Ok(Step::Idle);
        }
        shared.lists.states.close(&mut self.engine.parents);
        shared.expanding.push((self.id, self.engine.parents[0]));
        self.engine.open_len = shared.lists.open.len();
        drop(shared);

        if self.engine.open_len > 0 {
            self.waiting.wake_one(port);
        }
        self.engine.expand(&mut self.children, port);
        self.engine.evaluate(&mut self.children);
        Ok(Step::Busy)
    }

    fn gauge(&self) -> Gauge {
        self.engine.gauge()
    }
}

impl<'a, L: Layout> Pase<'a, '_, L> {
    /// Makes the best independent state the engine's parent. Those before it are left in `passed`.
    fn take_independent(&mut self, shared: &mut Shared<'a, L>, port: &mut dyn Port) -> bool {
        self.passed.clear();
        self.passed_f.clear();
        while self.passed.len() < self.options.lookahead {
            let f = shared.lists.open.pop(1, self.engine.bound, &mut self.engine.parents);
            let Some(&node) = self.engine.parents.first() else { return false };
            // A goal is only an incumbent, and stays open to a cheaper path.
            if !shared.lists.states.is_current(&node)
                || !self.can_beat(&node, port.incumbent())
                || self.engine.reach_goal(port)
            {
                continue;
            }
            let ahead = &self.passed[..self.passed_f.partition_point(|&other| other < f)];
            let mut others = shared.expanding.iter().map(|(_, other)| other).chain(ahead);
            let independent = others.all(|other| {
                self.checks += 1;
                self.options.cannot_improve(other, &node)
            });
            if independent {
                self.engine.parents_f = f;
                return true;
            }
            self.passed.push(node);
            self.passed_f.push(f);
        }
        false
    }

    /// Whether g + epsilon h is below the incumbent. Once that holds for no state, the incumbent is
    /// within its bound.
    fn can_beat(&self, node: &Node<L>, incumbent: Cost) -> bool {
        incumbent == Cost::MAX
            || !self.options.at_most_epsilon_times(incumbent.saturating_sub(node.g), node.h)
    }
}

impl Options<'_> {
    fn at_most_epsilon_times(&self, cost: Cost, estimate: Cost) -> bool {
        u128::from(cost) * u128::from(self.epsilon.denominator)
            <= u128::from(estimate) * u128::from(self.epsilon.numerator)
    }

    /// Whether g(node) - g(other) <= epsilon h(other, node).
    fn cannot_improve<L: Layout>(&self, other: &Node<L>, node: &Node<L>) -> bool {
        node.g <= other.g
            || self.at_most_epsilon_times(
                node.g - other.g,
                self.pairwise.between(words_of(&other.state), words_of(&node.state)),
            )
    }
}

pub(crate) fn search<'a, L: Layout>(
    task: &Task<'a, L>,
    options: Options<'a>,
    backend: &mut dyn Backend,
) -> Result<Finish, Halt> {
    let shared = Locked::new(Shared { lists: Lists::whole(task, Check::Once), expanding: Vec::new() });
    let waiting = WaitingRoom::default();
    let mut workers: Vec<Pase<L>> = (0..task.workers)
        .map(|id| Pase {
            id,
            engine: Engine::new(task),
            options,
            shared: &shared,
            waiting: &waiting,
            children: if id == 0 { task.root() } else { Batch::default() },
            passed: Batch::default(),
            passed_f: Vec::new(),
            checks: 0,
            waits: 0,
        })
        .collect();

    let halt = backend.drive_all(&mut workers);
    for worker in &mut workers {
        worker.engine.counters.own = vec![("independence_checks", worker.checks), ("waits", worker.waits)];
    }
    let lists = &shared.outside_search().lists;
    let records = |state| lists.record(state).into_iter().collect();
    Ok(path::finish(
        task.space,
        (halt, None),
        workers.iter().map(|worker| &worker.engine),
        lists.stored(),
        records,
    ))
}
