//! Makes the parts of a search for the problem at hand.

use super::closed_list::{ClosedList, PartitionedClosedList, SharedClosedList};
use super::compiled::{Check, OpenRules};
use super::environment::Environment;
use super::expander::Expander;
use super::lists::Lists;
use super::open_list::OpenList;
use super::ordering::{Duplicates, Order, TieBreaking};
use super::outbox::Outbox;
use super::pruning::WeightedMode;
use super::traced::TracedNodes;
use super::transpositions::TranspositionTable;
use crate::kit::distribution::Distribution;
use crate::options::Ratio;
use crate::store::{DenseStates, Nodes};
use std::sync::atomic::Ordering::Relaxed;

/// Each worker may touch all of its array, however few of the states it owns. This bounds all arrays together.
const MAX_DENSE_STATES: usize = 1 << 24;

/// Makes lists, expanders and outboxes that suit the run's problem and settings. A worker may keep a copy, to
/// make more of them as it goes.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    pub(super) environment: &'a Environment<'a>,
}

impl<'a> Parts<'a> {
    /// A batch that holds the start node.
    pub fn start(self) -> Nodes {
        self.environment.start().clone()
    }

    /// One worker's expander.
    pub fn expander(self) -> Expander<'a> {
        Expander {
            domain: self.environment.space.expander(self.environment.deadline),
            sibling_counts: Vec::new(),
            has_made_free_move: false,
            staged: Nodes::new(),
        }
    }

    /// An open list by f, with the run's `weight` and `tie_breaking`.
    pub fn open_list(self) -> OpenList<'a> {
        self.open_list_by(Order::F, self.tie_breaking())
    }

    /// An open list by h, with the run's `tie_breaking`.
    pub fn greedy_open_list(self) -> OpenList<'a> {
        self.open_list_by(Order::H, self.tie_breaking())
    }

    /// The start node, with its empty path.
    pub fn traced_start(self) -> TracedNodes {
        TracedNodes::of_start(self.start())
    }

    /// One worker's table of at most `bytes`.
    pub fn transposition_table(self, bytes: u64) -> TranspositionTable<'a> {
        TranspositionTable::new(
            self.environment.start().get(0).state().len(),
            bytes,
            &self.environment.pool.budget,
        )
    }

    /// An open list with these rules.
    pub fn open_list_by(self, order: Order, tie_breaking: TieBreaking) -> OpenList<'a> {
        let Environment { space, pool, parameters, weighting, .. } = *self.environment;
        let is_batched =
            parameters.weight == Ratio::ONE || parameters.weighted_mode != WeightedMode::Textbook;
        let expects_ties = is_batched && self.environment.profile.has_ties;
        let rules =
            OpenRules { order, tie_breaking, weighting, uses_buckets: parameters.uses_buckets, expects_ties };
        OpenList::new(space.open_list(rules, pool), order)
    }

    /// A closed list for some of the states, such as those of one worker.
    pub fn closed_list(self, duplicates: Duplicates) -> ClosedList<'a> {
        self.exclusive_closed_list(duplicates, None)
    }

    /// A closed list for the states of one worker, which has no other. Where the states are small numbers, as on a grid, and
    /// the workers are few, it is an array.
    pub fn worker_closed_list(self, duplicates: Duplicates) -> ClosedList<'a> {
        let workers = self.environment.parameters.workers;
        let is_small = |states: &DenseStates| workers <= 2 || states.count() * workers <= MAX_DENSE_STATES;
        self.exclusive_closed_list(duplicates, self.environment.profile.dense.filter(is_small))
    }

    /// The only closed list of a search. Where the states are small numbers, as on a grid, it is an array.
    pub fn whole_closed_list(self, duplicates: Duplicates) -> ClosedList<'a> {
        self.exclusive_closed_list(duplicates, self.environment.profile.dense)
    }

    fn exclusive_closed_list(self, duplicates: Duplicates, dense: Option<DenseStates>) -> ClosedList<'a> {
        self.environment.separate_closed_lists.fetch_add(1, Relaxed);
        let check = Check::new(duplicates, &self.environment.profile);
        ClosedList::new(self.environment.space.closed_list(check, dense, self.environment.pool), check, true)
    }

    /// A closed list that all workers use at once, without a [`Locked`](super::Locked) around it.
    pub fn shared_closed_list(self, duplicates: Duplicates) -> SharedClosedList<'a> {
        let Environment { space, pool, parameters, .. } = *self.environment;
        let states = space.shared_table(parameters.shared_table, parameters.workers, pool);
        SharedClosedList { states, check: Check::new(duplicates, &self.environment.profile) }
    }

    /// A closed list in parts, for a search that gives every state to one part alone.
    pub fn partitioned_closed_list(self, duplicates: Duplicates) -> PartitionedClosedList<'a> {
        let states = self.environment.space.partitioned_table(self.environment.pool);
        PartitionedClosedList { states, check: Check::new(duplicates, &self.environment.profile) }
    }

    /// The lists of A* for some of the states: [`Self::open_list`], and a [`Self::closed_list`] that reopens.
    pub fn lists(self) -> Lists<'a> {
        Lists { open: self.open_list(), closed: self.closed_list(Duplicates::Reopen) }
    }

    /// One worker's outbox, whose messages are full at `batch_size` nodes.
    pub fn outbox(self, distribution: &'a dyn Distribution, batch_size: usize) -> Outbox<'a> {
        Outbox::new(distribution, self.environment.parameters.workers, batch_size, self.environment.weighting)
    }

    /// The run's `tie_breaking`.
    pub fn tie_breaking(self) -> TieBreaking {
        self.environment.parameters.tie_breaking
    }

    /// Whether successors get their h only from [`Expander::evaluate`], so that duplicates need none.
    pub fn heuristic_is_costly(self) -> bool {
        self.environment.profile.deferred
    }

    /// Whether the run has an `expansion_delay` or an `edge_delay`, which makes batching pointless.
    pub fn expansions_are_delayed(self) -> bool {
        self.environment.parameters.is_delayed()
    }
}
