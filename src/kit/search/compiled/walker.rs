//! One bounded depth-first walk, in the textbook order, on a stack of its own.

use crate::kit::domain::{Deadline, IterationCounts, Kernel, Simd, Space, SpaceExpander, TimedEvaluation};
use crate::kit::search::protocol::{Halt, LimitCheck};
use crate::options::Ratio;
use crate::store::{Batch, Budget, Cost, Layout, Node, NodeRef, Nodes, Weighting};
use rustc_hash::FxHashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// Cheap expansions are counted against the limits this many at a time.
const EXPANSIONS_PER_CHECK: u64 = 1024;

#[derive(Clone, Copy)]
pub(crate) struct WalkRules {
    pub weighting: Weighting,
    /// The kind of kernel to use, if the space has one.
    pub simd: Option<Simd>,
    /// Whether a limit or a delay must see every single expansion.
    pub counts_each_expansion: bool,
    pub deadline: Deadline,
    pub edge_delay: Duration,
}

/// One thread's means of searching depth first under a bound on f. The `ancestors` of a node are the path from
/// the start to its parent.
pub(crate) trait DepthFirstWalker: Send {
    fn has_kernel(&self) -> bool;

    fn counts(&mut self) -> &mut IterationCounts;
    /// Evaluations of a costly heuristic.
    fn evaluated(&self) -> u64;

    fn is_goal(&self, node: NodeRef<'_>) -> bool;

    /// Appends those children of `node` that are within `bound`, first to last.
    fn branch(
        &mut self,
        ancestors: &Nodes,
        node: NodeRef<'_>,
        bound: Cost,
        limits: &dyn LimitCheck,
        children: &mut Nodes,
    ) -> Result<(), Halt>;

    /// Searches below `root` until `stop` is set, and returns the path from the start to a goal, if it finds one.
    fn search(
        &mut self,
        ancestors: &Nodes,
        root: NodeRef<'_>,
        bound: Cost,
        limits: &dyn LimitCheck,
        stop: &AtomicBool,
    ) -> Result<Option<Nodes>, Halt>;
}

/// Obeys the limits without using up expansions.
struct Uncounted<'a>(&'a dyn LimitCheck);

impl LimitCheck for Uncounted<'_> {
    fn count_expansions(&self, _: u64) -> Result<(), Halt> {
        self.0.count_expansions(0)
    }
}

pub(super) struct Walker<'a, L: Layout> {
    space: &'a dyn Space<L>,
    kernel: Option<Box<dyn Kernel<L> + 'a>>,
    expander: Box<dyn SpaceExpander<L> + 'a>,
    weighting: Weighting,
    /// For a costly heuristic.
    evaluation: Option<TimedEvaluation>,
    budget: &'a Budget,
    charged: usize,
    expansions_per_check: u64,
    edge_delay: Duration,
    /// The nodes still to visit, the next on top. Each one's `origin` is its depth.
    stack: Batch<L>,
    children: Batch<L>,
    /// From the start to the node visited last.
    path: Batch<L>,
    /// The states of `path`, unless the domain is known to have a solution and no free moves.
    on_path: Option<FxHashSet<L::State>>,
    counts: IterationCounts,
    evaluated: u64,
}

impl<L: Layout> DepthFirstWalker for Walker<'_, L> {
    fn has_kernel(&self) -> bool {
        self.kernel.is_some()
    }

    fn counts(&mut self) -> &mut IterationCounts {
        &mut self.counts
    }

    fn evaluated(&self) -> u64 {
        self.evaluated
    }

    fn is_goal(&self, node: NodeRef<'_>) -> bool {
        self.is_goal_node(&node.typed())
    }

    fn branch(
        &mut self,
        ancestors: &Nodes,
        node: NodeRef<'_>,
        bound: Cost,
        limits: &dyn LimitCheck,
        children: &mut Nodes,
    ) -> Result<(), Halt> {
        limits.count_expansions(1)?;
        self.place(ancestors.typed());
        self.stack.clear();
        self.visit(node.typed(), ancestors.len());
        self.expand(bound, limits)?;
        for &child in self.stack.iter().rev() {
            children.typed_mut().push(child);
        }
        Ok(())
    }

    fn search(
        &mut self,
        ancestors: &Nodes,
        root: NodeRef<'_>,
        bound: Cost,
        limits: &dyn LimitCheck,
        stop: &AtomicBool,
    ) -> Result<Option<Nodes>, Halt> {
        let root = root.typed();
        let Some(kernel) = &self.kernel else {
            self.place(ancestors.typed());
            return self.walk(root, bound, limits, stop);
        };
        let mut within_limits = Ok(());
        let has_goal = kernel.sweep(&root, bound, &mut self.counts, &mut |expanded| {
            within_limits = limits.count_expansions(expanded);
            within_limits.is_ok() && !stop.load(Relaxed)
        });
        within_limits?;
        if !has_goal {
            return Ok(None);
        }

        // A kernel keeps no path, so the subtree is walked again, outside the counts.
        let counts = self.counts;
        self.place(ancestors.typed());
        let path = self.walk(root, bound, &Uncounted(limits), stop);
        self.counts = counts;
        assert!(!matches!(path, Ok(None)) || stop.load(Relaxed), "the kernel saw a goal that is not there");
        path
    }
}

impl<'a, L: Layout> Walker<'a, L> {
    pub fn new(space: &'a dyn Space<L>, rules: WalkRules, budget: &'a Budget) -> Self {
        let profile = space.profile();
        let is_cheap = profile.surely_ends && !profile.deferred && !rules.counts_each_expansion;
        Self {
            space,
            kernel: rules.simd.and_then(|simd| space.kernel(simd)),
            expander: space.expander(),
            weighting: rules.weighting,
            evaluation: profile.deferred.then(|| TimedEvaluation::new(rules.deadline)),
            budget,
            charged: 0,
            expansions_per_check: if is_cheap { EXPANSIONS_PER_CHECK } else { 1 },
            edge_delay: rules.edge_delay,
            stack: Batch::default(),
            children: Batch::default(),
            path: Batch::default(),
            on_path: (!profile.surely_ends).then(FxHashSet::default),
            counts: IterationCounts::default(),
            evaluated: 0,
        }
    }

    fn is_goal_node(&self, node: &Node<L>) -> bool {
        node.h == 0 && self.space.is_goal(node.state)
    }

    /// Makes `ancestors` the path, with the next node to visit below them.
    fn place(&mut self, ancestors: &[Node<L>]) {
        self.path.clear();
        for &node in ancestors {
            self.path.push(node);
        }
        if let Some(on_path) = &mut self.on_path {
            on_path.clear();
            on_path.extend(ancestors.iter().map(|node| node.state));
        }
    }

    /// Makes `node` the path's end, at `depth`.
    #[inline(always)]
    fn visit(&mut self, node: Node<L>, depth: usize) {
        if let Some(on_path) = &mut self.on_path {
            for left in &self.path[depth..] {
                on_path.remove(&left.state);
            }
            on_path.insert(node.state);
        }
        self.path.set_len(depth);
        self.path.push(node);
    }

    /// Expands the path's end, and stacks those of its children that are within `bound`.
    #[inline(always)]
    fn expand(&mut self, bound: Cost, limits: &dyn LimitCheck) -> Result<(), Halt> {
        let depth = self.path.len();
        self.expander.expand(&self.path[depth - 1..], &mut self.children);
        self.counts.expanded += 1;
        self.counts.generated += self.children.len() as u64;
        if !self.edge_delay.is_zero() {
            let edges = self.expander.own_edge_count(&self.path[depth - 1]).unwrap_or(self.children.len());
            limits.wait(self.edge_delay.saturating_mul(edges as u32));
        }
        if let Some(on_path) = &self.on_path {
            self.children.retain(|_, child| !on_path.contains(&child.state));
        }
        if let Some(evaluation) = &mut self.evaluation {
            self.evaluated += self.children.len() as u64;
            evaluation.evaluate(&mut *self.expander, &mut self.children);
        }
        let below = self.stack.len();
        let slots = self.stack.room(self.children.len());
        let (mut kept, mut next_bound) = (0, self.counts.next_bound);
        for child in self.children.iter().rev() {
            let f = self.weighting.f(child.g, child.h)?.unwrap_or(Cost::MAX);
            // Whether a child is cut off is a coin toss, so it is written either way.
            slots[kept] = Node { origin: depth as u32, ..*child };
            kept += usize::from(f <= bound);
            next_bound = next_bound.min(std::hint::select_unpredictable(f <= bound, Cost::MAX, f));
        }
        self.counts.next_bound = next_bound;
        self.stack.set_len(below + kept);
        Ok(())
    }

    /// Searches from `root`, which lies below the path, until it finds a goal or `stop` is set.
    fn walk(
        &mut self,
        root: Node<L>,
        bound: Cost,
        limits: &dyn LimitCheck,
        stop: &AtomicBool,
    ) -> Result<Option<Nodes>, Halt> {
        let first_depth = self.path.len();
        self.stack.clear();
        self.stack.push(Node { origin: first_depth as u32, ..root });
        while let Some(&node) = self.stack.last() {
            self.stack.set_len(self.stack.len() - 1);
            self.visit(node, node.origin as usize);
            if self.is_goal_node(&node) {
                self.discount_unvisited(first_depth);
                return Ok(Some(self.path.to_nodes()));
            }
            if self.counts.expanded & (self.expansions_per_check - 1) == 0 {
                if stop.load(Relaxed) {
                    break;
                }
                self.budget.track(
                    &mut self.charged,
                    (self.stack.len() + 3 * self.path.len()) * size_of::<Node<L>>(),
                );
                limits.count_expansions(self.expansions_per_check)?;
            }
            self.expand(bound, limits)?;
            if self.on_path.is_none() && self.weighting.weight == Ratio::ONE {
                let until_next_look = self.counts.expanded.wrapping_neg() & (self.expansions_per_check - 1);
                self.expander.dive(&mut self.stack, &mut self.path, bound, until_next_look, &mut self.counts);
            }
        }
        Ok(None)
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
