//! One bounded depth-first walk, in the textbook order, on a stack of its own.

use crate::domain::Cost;
use crate::domain::space::{Batch, Expander, Layout, Node, Swept};
use crate::options::units::Ratio;
use crate::search::{Halt, Pace, Task};
use crate::store::{Budget, Order};
use rustc_hash::FxHashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Cheap expansions are counted against the limits this many at a time.
const STRIDE: u64 = 1024;

/// How a walk ended, short of a halt.
#[derive(PartialEq, Eq)]
pub(super) enum Walked {
    Goal,
    /// It saw everything within the bound, or another walk had found a goal.
    Nothing,
}

pub(super) struct Walker<'a, L: Layout> {
    expander: Box<dyn Expander<L> + 'a>,
    order: Order,
    deferred: bool,
    budget: &'a Budget,
    charged: usize,
    stride: u64,
    /// The nodes still to visit, the next on top. Each one's `origin` is its depth.
    stack: Batch<L>,
    children: Batch<L>,
    /// From the start to the node visited last.
    pub path: Batch<L>,
    /// The states of `path`, unless the domain is known to have a solution and no free moves.
    on_path: Option<FxHashSet<L::State>>,
    pub counts: Swept,
}

impl<'a, L: Layout> Walker<'a, L> {
    pub fn new(task: &Task<'a, L>, exact_limit: bool) -> Self {
        let profile = task.space.profile();
        Self {
            expander: task.space.expander(),
            order: task.order,
            deferred: profile.deferred,
            budget: &task.pool.budget,
            charged: 0,
            stride: if exact_limit || task.slow || !profile.surely_ends { 1 } else { STRIDE },
            stack: Batch::default(),
            children: Batch::default(),
            path: Batch::default(),
            on_path: (!profile.surely_ends).then(FxHashSet::default),
            counts: Swept::default(),
        }
    }

    pub fn is_goal(&self, node: &Node<L>) -> bool {
        node.h == 0 && self.expander.is_goal(node.state)
    }

    /// Makes `ancestors` the path, with the next node to visit below them.
    pub fn place(&mut self, ancestors: &[Node<L>]) {
        self.path.clear();
        ancestors.iter().for_each(|&node| self.path.push(node));
        if let Some(on_path) = &mut self.on_path {
            on_path.clear();
            on_path.extend(ancestors.iter().map(|node| node.state));
        }
    }

    /// Makes `node` the path's end, at `depth`.
    #[inline(always)]
    fn visit(&mut self, node: Node<L>, depth: usize) {
        if let Some(on_path) = &mut self.on_path {
            self.path[depth..].iter().for_each(|left| _ = on_path.remove(&left.state));
            on_path.insert(node.state);
        }
        self.path.set_len(depth);
        self.path.push(node);
    }

    /// Expands the path's end, and stacks those of its children that are within `bound`.
    #[inline(always)]
    fn expand(&mut self, bound: Cost) -> Result<(), Halt> {
        let depth = self.path.len();
        self.expander.expand(&self.path[depth - 1..], &mut self.children);
        self.counts.expanded += 1;
        self.counts.generated += self.children.len() as u64;
        if let Some(on_path) = &self.on_path {
            self.children.retain(|_, child| !on_path.contains(&child.state));
        }
        if self.deferred {
            self.expander.evaluate(&mut self.children);
        }
        let below = self.stack.len();
        let slots = self.stack.room(self.children.len());
        let (mut kept, mut next_bound) = (0, self.counts.next_bound);
        for child in self.children.iter().rev() {
            let f = self.order.f(child.g, child.h)?.unwrap_or(Cost::MAX);
            // Whether a child is cut off is a coin toss, so it is written either way.
            slots[kept] = Node { origin: depth as u32, ..*child };
            kept += usize::from(f <= bound);
            next_bound = next_bound.min(std::hint::select_unpredictable(f <= bound, Cost::MAX, f));
        }
        self.counts.next_bound = next_bound;
        self.stack.set_len(below + kept);
        Ok(())
    }

    /// The children of `node`, which lies below the path, that are within `bound`; first to last.
    pub fn branch(
        &mut self,
        node: Node<L>,
        bound: Cost,
        pace: &dyn Pace,
    ) -> Result<impl Iterator<Item = &Node<L>>, Halt> {
        pace.spend(1)?;
        self.stack.clear();
        self.visit(node, self.path.len());
        self.expand(bound)?;
        Ok(self.stack.iter().rev())
    }

    /// Searches from `root`, which lies below the path, until it finds a goal or `stop` is set.
    pub fn walk(
        &mut self,
        root: Node<L>,
        bound: Cost,
        pace: &dyn Pace,
        stop: &AtomicBool,
    ) -> Result<Walked, Halt> {
        let first_depth = self.path.len();
        self.stack.clear();
        self.stack.push(Node { origin: first_depth as u32, ..root });
        while let Some(&node) = self.stack.last() {
            self.stack.set_len(self.stack.len() - 1);
            self.visit(node, node.origin as usize);
            if self.is_goal(&node) {
                self.discount_unvisited(first_depth);
                return Ok(Walked::Goal);
            }
            if self.counts.expanded & (self.stride - 1) == 0 {
                if stop.load(Relaxed) {
                    break;
                }
                self.budget.track(
                    &mut self.charged,
                    (self.stack.len() + 3 * self.path.len()) * size_of::<Node<L>>(),
                );
                pace.spend(self.stride)?;
            }
            self.expand(bound)?;
            if self.on_path.is_none() && self.order.weight == Ratio::ONE {
                let until_next_look = self.counts.expanded.wrapping_neg() & (self.stride - 1);
                self.expander.dive(&mut self.stack, &mut self.path, bound, until_next_look, &mut self.counts);
            }
        }
        Ok(Walked::Nothing)
    }

    /// A child counts as generated when it is visited, so those after the path's do not.
    fn discount_unvisited(&mut self, first_depth: usize) {
        for pair in self.path[first_depth..].windows(2) {
            self.expander.expand(&pair[..1], &mut self.children);
            let later = self
                .children
                .iter()
                .skip_while(|child| (child.state, child.g) != (pair[1].state, pair[1].g))
                .skip(1);
            self.counts.generated -= later.count() as u64;
        }
    }
}
