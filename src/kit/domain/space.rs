//! A domain and its heuristic as the searches see them: something that expands batches of nodes.
//!
//! The kit's parts are generic over the [`Layout`] of a node only, and call the domain through `dyn` once
//! per batch. So each domain's inner loop is compiled once, and domains of one layout share the parts.

use crate::error::Error;
use crate::store::{Batch, Cost, DEAD_END, DenseStates, Kept, Layout, Link, Node, Targets};

/// No batch of parents is larger.
pub(crate) const MAX_BATCH_SIZE: usize = 2048;

/// What the lists need to know of a space in order to suit it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Profile {
    /// Whether f never falls along a move.
    pub consistent: bool,
    /// Whether a successor comes with only what its parent's h implies of its own, which
    /// [`SpaceExpander::evaluate`] completes at its owner.
    pub deferred: bool,
    /// Whether duplicates are common enough to drop them before they enter OPEN.
    pub check_on_insert: bool,
    /// Whether its expander has [`SpaceExpander::expand_into`].
    pub writes_in_place: bool,
    /// If it is small: the most that a move costs, and the most that it changes h by. Successors can then go straight into OPEN.
    pub largest_step: Option<Cost>,
    /// Whether many nodes share each f.
    pub has_ties: bool,
    /// The most nodes worth expanding together.
    pub max_batch_size: usize,
    /// The states as numbers, where they are few enough for an array.
    pub dense: Option<DenseStates>,
    /// Whether a solution is known to exist and no move is free, so that IDA* needs no cycle check.
    pub surely_ends: bool,
}

impl Profile {
    /// This profile, for a heuristic with these properties.
    pub fn with_heuristic(self, is_consistent: bool, is_costly: bool) -> Self {
        Self {
            consistent: is_consistent,
            deferred: is_costly,
            writes_in_place: false,
            check_on_insert: self.check_on_insert || is_costly,
            max_batch_size: if is_costly { 1 } else { self.max_batch_size },
            ..self
        }
    }
}

impl Default for Profile {
    /// For a cheap, consistent heuristic on a space with many duplicates.
    fn default() -> Self {
        Self {
            consistent: true,
            deferred: false,
            writes_in_place: false,
            check_on_insert: true,
            max_batch_size: MAX_BATCH_SIZE,
            largest_step: None,
            has_ties: true,
            dense: None,
            surely_ends: false,
        }
    }
}

/// A domain with its heuristic.
pub(crate) trait Space<L: Layout>: Send + Sync {
    fn profile(&self) -> Profile;

    fn start(&self) -> L::State;

    /// `state` as the root of a search, with its h.
    fn node(&self, state: L::State) -> Node<L>;

    fn is_goal(&self, state: L::State) -> bool;

    fn root(&self) -> Node<L> {
        self.node(self.start())
    }

    /// One worker's means of expanding nodes.
    fn expander(&self) -> Box<dyn SpaceExpander<L> + '_>;

    /// Calls `emit` with each state that may be the parent of `state`, and the cost of the move.
    fn parents(&self, state: L::State, kept: Kept<L>, emit: &mut dyn FnMut(L::State, Cost));

    /// At most the cost of the move that made `node`.
    fn arrival_cost(&self, node: &Node<L>) -> Cost {
        let mut cheapest = None;
        self.parents(node.state, node.link.kept(), &mut |_, cost| {
            cheapest = Some(cheapest.unwrap_or(cost).min(cost))
        });
        cheapest.unwrap_or(0)
    }

    /// The table from which its expander reads each move's change of a Zobrist hash, given the key of each feature.
    fn move_keys(&self, feature_keys: &[u32]) -> Vec<u32> {
        feature_keys.to_vec()
    }

    /// A kernel that expands several nodes at a time for unweighted IDA*, if this space and this
    /// processor have one of the kind.
    fn kernel(&self, _simd: Simd) -> Option<Box<dyn Kernel<L> + '_>> {
        None
    }
}

/// The kind of kernel that is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Simd {
    /// The fastest, whether or not it uses vectors.
    Auto,
    Avx2,
    Avx512,
}

/// What bounded depth-first searches have counted.
#[derive(Clone, Copy)]
pub(crate) struct IterationCounts {
    pub expanded: u64,
    pub generated: u64,
    /// The least f that was cut off, or [`Cost::MAX`].
    pub next_bound: Cost,
}

impl Default for IterationCounts {
    fn default() -> Self {
        Self { expanded: 0, generated: 0, next_bound: Cost::MAX }
    }
}

pub(crate) trait Kernel<L: Layout>: Send {
    /// Whether a goal lies below `root` with no f above `bound` on the way. Now and then it tells
    /// `should_continue` how many nodes it has expanded since, and gives up if the answer is false.
    fn sweep(
        &self,
        root: &Node<L>,
        bound: Cost,
        counts: &mut IterationCounts,
        should_continue: &mut dyn FnMut(u64) -> bool,
    ) -> bool;
}

/// Generates and evaluates successors for one worker.
pub(crate) trait SpaceExpander<L: Layout>: Send {
    /// Replaces `children` with the successors of `parents`. A g that overflows saturates.
    fn expand(&mut self, parents: &[Node<L>], children: &mut Batch<L>);

    /// Writes the successors of `parents` straight into `targets`, appends those that go nowhere else to `staged`, and returns the
    /// number of all. An expander that implements [`Generate`](crate::store::Generate) passes itself to [`Targets::fill`].
    fn expand_into(
        &mut self,
        _parents: &[Node<L>],
        _targets: Targets<'_, '_>,
        _staged: &mut Batch<L>,
    ) -> usize {
        unreachable!("the profile says that this expander does not write in place")
    }

    /// The number of edges, blocked ones included, where the domain's own [`Edges`](super::Edges) are used. Otherwise the edges are
    /// the successors that [`Self::expand`] gives, which suits a built-in domain, whose edges cost next to nothing.
    fn own_edge_count(&self, _parent: &Node<L>) -> Option<usize> {
        None
    }

    /// Replaces `child` with the successor along one edge, if there is one.
    fn follow_edge(&mut self, parent: &Node<L>, index: usize, child: &mut Batch<L>) {
        self.expand(&[*parent], child);
        child.retain(|position, _| position == index);
    }

    /// A domain's own form of unweighted IDA*'s inner loop, without cycle checks. It pops `stack`,
    /// where a node's `origin` is its depth, puts that node at its depth in `path`, and pushes its
    /// children within `bound`, the first on top. It may stop at any time, and must before a goal or
    /// after `limit` expansions.
    fn dive(
        &mut self,
        _stack: &mut Batch<L>,
        _path: &mut Batch<L>,
        _bound: Cost,
        _limit: u64,
        _counts: &mut IterationCounts,
    ) {
    }

    /// Fills in h where the profile is deferred.
    fn evaluate(&mut self, _nodes: &mut [Node<L>]) {}

    /// The heuristic's work since the last call, in its own units.
    fn take_work(&mut self) -> u64 {
        0
    }
}

/// Ends the search if `is_goal` holds for a node whose h is not 0. A search tests only nodes with h = 0 for being goals,
/// so it would pass this one by.
#[inline(always)]
pub(super) fn check_goal_estimate(h: Cost, is_goal: impl FnOnce() -> bool) {
    if h != 0 && is_goal() {
        let value = if h == DEAD_END { "DEAD_END".to_owned() } else { h.to_string() };
        let cause =
            format!("the heuristic is not admissible: it must be 0 at a goal, and there it is {value}");
        // Unlike a panic this prints nothing, and the run's message is the error's.
        std::panic::resume_unwind(Box::new(Error::failure(cause)));
    }
}
