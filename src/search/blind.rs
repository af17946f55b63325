//! Breadth-first and depth-first search. Both visit each state once, whatever a later path costs.

use super::engine::Engine;
use super::lists::{Check, Lists};
use super::{Backend, Finish, Gauge, Halt, Port, Step, Task, Worker, path};
use crate::domain::Cost;
use crate::domain::space::{Batch, Layout, MOST_PARENTS, Node};
use crate::store::{Budget, Order, Table};
use std::collections::VecDeque;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Traversal {
    /// With `exhaust`, it goes on past the first goal, to count every state.
    BreadthFirst {
        exhaust: bool,
    },
    DepthFirst,
}

struct Blind<'a, L: Layout> {
    traversal: Traversal,
    most_parents: usize,
    engine: Engine<'a, L>,
    /// Only its table is used, which holds the g of each state's first visit.
    lists: Lists<'a, L>,
    waiting: VecDeque<(L::State, Cost, L::Link)>,
    children: Batch<L>,
    /// The states at each depth so far, and those of the last that are still waiting.
    depths: Vec<u64>,
    left_at_depth: usize,
    budget: &'a Budget,
    charged: usize,
}

impl<L: Layout> Worker for Blind<'_, L> {
    fn step(&mut self, port: &mut dyn Port) -> Result<Step, Halt> {
        if self.waiting.is_empty() {
            return Ok(Step::Idle);
        }
        self.take();
        if self.engine.goal.is_none() {
            self.engine.goal = self.engine.goal_among_parents().map(|goal| (goal.g, goal.state));
        }
        if self.engine.goal.is_some() && self.traversal != (Traversal::BreadthFirst { exhaust: true }) {
            return Ok(Step::Idle);
        }
        self.engine.expand(&mut self.children, port);
        self.keep_new_children()?;
        Ok(Step::Busy)
    }

    fn gauge(&self) -> Gauge {
        Gauge { least_f: None, open: self.waiting.len(), ..self.engine.gauge() }
    }
}

impl<L: Layout> Blind<'_, L> {
    fn take(&mut self) {
        let taken = if self.traversal == Traversal::DepthFirst {
            self.waiting.len() - 1..self.waiting.len()
        } else {
            if self.left_at_depth == 0 {
                self.left_at_depth = self.waiting.len();
                self.depths.push(self.waiting.len() as u64);
            }
            let count = self.left_at_depth.min(self.most_parents);
            self.left_at_depth -= count;
            0..count
        };
        self.engine.parents.clear();
        self.waiting
            .drain(taken)
            .for_each(|(state, g, link)| self.engine.parents.push(Node::new(state, g, 0, link)));
    }

    fn keep_new_children(&mut self) -> Result<(), Halt> {
        self.children.iter().try_for_each(|child| Order::check(child.g))?;
        self.lists.states.table.update(&mut self.children, |node, old| old.is_none().then_some(node.g));
        if self.traversal == Traversal::DepthFirst {
            self.children.reverse();
        }
        self.waiting.extend(self.children.iter().map(|node| (node.state, node.g, node.link)));
        // A ring touches all its capacity, and doubles when it is full.
        let capacity =
            self.waiting.capacity().max((self.waiting.len() + self.waiting.len() / 16).next_power_of_two());
        self.budget.track(&mut self.charged, capacity * size_of::<(L::State, Cost, L::Link)>());
        Ok(())
    }
}

pub(crate) fn search<L: Layout>(
    task: &Task<'_, L>,
    traversal: Traversal,
    backend: &mut dyn Backend,
) -> Result<Finish, Halt> {
    let mut worker = Blind {
        traversal,
        most_parents: if task.slow { 1 } else { MOST_PARENTS },
        engine: Engine::new(task),
        lists: Lists::whole(task, Check::OnPop),
        waiting: VecDeque::new(),
        children: task.root(),
        depths: Vec::new(),
        left_at_depth: 0,
        budget: &task.pool.budget,
        charged: 0,
    };
    worker.keep_new_children()?;
    let halt = backend.drive(vec![&mut worker]);
    let records = |state| worker.lists.record(state).into_iter().collect();
    let finish = path::finish(task.space, (halt, None), [&worker.engine], worker.lists.stored(), records);
    Ok(Finish {
        series: Vec::from_iter(
            (traversal != Traversal::DepthFirst).then_some(("states_per_depth", worker.depths)),
        ),
        ..finish
    })
}
