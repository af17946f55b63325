//! The loop that all best-first searches share: take the best nodes, drop duplicates, expand.
//!
//! The search is bound by cache misses in CLOSED, so nodes move in batches of equal f, whose
//! misses overlap.

use super::lists::{Check, Lists, States};
use super::{Counters, Gauge, Halt, Port, Task};
use crate::domain::Cost;
use crate::domain::space::{Batch, Expander, Layout, Node, Profile};
use crate::options::units::Ratio;
use crate::store::{Open, Order, Pool, Table};

/// A batch takes at most this fraction of OPEN, so that a small search stays strictly best-first.
const OPEN_PER_PARENT: usize = 16;
/// And at most this fraction of the expansions in earlier layers. In the last layer a batch does the work of
/// several paths where one would do, which is then small beside the work that was needed.
const EXPANDED_PER_PARENT: u64 = 32;
/// And its children take about this much at most, to stay in the cache.
const CHILDREN_BYTES: usize = 32 << 10;
/// Larger batches keep good nodes from other workers for too long.
const SHARED_BATCH: usize = 64;

/// One worker's share of a best-first search, apart from its lists.
#[repr(align(128))]
pub(super) struct Engine<'a, L: Layout> {
    expander: Box<dyn Expander<L> + 'a>,
    profile: Profile,
    order: Order,
    pool: &'a Pool,
    /// The incumbent's f, as of the last call of [`Self::refresh_bound`].
    pub bound: Cost,
    /// The nodes taken last, and their f.
    pub parents: Batch<L>,
    pub parents_f: Cost,
    /// The size of the open list that they came from.
    pub open_len: usize,
    /// The f expanded last, and the largest batch that the expansions before its layer allow.
    layer_f: Cost,
    most_parents: usize,
    /// A search that shares no lists may change this.
    pub batch_limit: usize,
    /// The best goal that this worker has found, and its g.
    pub goal: Option<(Cost, L::State)>,
    pub counters: Counters,
}

impl<'a, L: Layout> Engine<'a, L> {
    pub fn new(task: &Task<'a, L>) -> Self {
        let mut profile = task.space.profile();
        // Where f can fall, the next best node is not known until this one has been expanded.
        if task.slow || !profile.consistent || task.order.weight != Ratio::ONE {
            profile.most_parents = 1;
        }
        Self {
            expander: task.space.expander(),
            profile,
            order: task.order,
            pool: task.pool,
            bound: Cost::MAX,
            parents: Batch::default(),
            parents_f: Cost::MAX,
            open_len: 0,
            layer_f: 0,
            most_parents: 1,
            batch_limit: SHARED_BATCH,
            goal: None,
            counters: Counters::default(),
        }
    }

    #[inline(always)]
    pub fn refresh_bound(&mut self, port: &dyn Port) {
        self.bound = self.order.bound(port.incumbent());
    }

    pub fn gauge(&self) -> Gauge {
        Gauge {
            least_f: Some(self.parents_f).filter(|&f| f < Cost::MAX),
            open: self.open_len,
            expanded: self.counters.expanded,
        }
    }

    /// How many nodes a batch from `open` holds at most.
    #[inline(always)]
    fn batch_size(&self, open: &Open<'a, L>) -> usize {
        (open.len() / OPEN_PER_PARENT).max(1).min(self.most_parents).min(self.batch_limit)
    }

    /// Puts `nodes` into `lists`, but for duplicates and those that cannot beat the incumbent.
    #[inline(always)]
    pub fn insert(&mut self, lists: &mut Lists<'a, L>, nodes: &mut Batch<L>) -> Result<(), Halt> {
        self.screen(&mut lists.states, nodes)?;
        Ok(lists.open.extend(nodes, self.bound)?)
    }

    /// Readies fresh nodes for OPEN: drops the duplicates if it is time to, and completes h.
    #[inline(always)]
    pub fn screen(&mut self, states: &mut States<impl Table<L>>, nodes: &mut Batch<L>) -> Result<(), Halt> {
        if states.check != Check::OnPop {
            states.admit(nodes)?;
        } else if self.profile.most_parents == 1 {
            // One of these is likely to be popped next.
            nodes.iter().for_each(|node| states.table.warm(node.state));
        }
        self.evaluate(nodes);
        Ok(())
    }

    #[inline(always)]
    pub fn evaluate(&mut self, nodes: &mut Batch<L>) {
        if self.profile.deferred {
            self.expander.evaluate(nodes);
        }
    }

    /// Expands the best batch of `lists` into `children`. False if no useful node was left.
    #[inline(always)]
    pub fn expand_best(
        &mut self,
        lists: &mut Lists<'a, L>,
        children: &mut Batch<L>,
        port: &mut dyn Port,
    ) -> bool {
        let took = self.take_best(&mut lists.open);
        if took {
            self.expand_taken(&mut lists.states, children, port);
        }
        took
    }

    /// Makes the best batch of `open` the parents. False if no useful node was left.
    #[inline(always)]
    pub fn take_best(&mut self, open: &mut Open<'a, L>) -> bool {
        self.parents_f = open.pop(self.batch_size(open), self.bound, &mut self.parents);
        self.open_len = open.len();
        !self.parents.is_empty()
    }

    /// Closes the parents and expands those that are no duplicates, unless one is a goal.
    #[inline(always)]
    pub fn expand_taken(
        &mut self,
        states: &mut States<impl Table<L>>,
        children: &mut Batch<L>,
        port: &mut dyn Port,
    ) {
        let at_goal = self.reach_goal(port);
        let again = states.close(&mut self.parents);
        if at_goal || self.parents.is_empty() {
            self.parents.clear();
            children.clear();
        } else {
            self.counters.reexpanded += again;
            self.expand(children, port);
        }
    }

    /// Replaces `children` with the successors of the parents.
    #[inline(always)]
    pub fn expand(&mut self, children: &mut Batch<L>, port: &mut dyn Port) {
        if self.parents_f != self.layer_f {
            self.layer_f = self.parents_f;
            let Counters { expanded, generated, .. } = self.counters;
            let fitting = (CHILDREN_BYTES / size_of::<Node<L>>()) as u64 * expanded / (generated + 1);
            self.most_parents = (1 + fitting.min(expanded / EXPANDED_PER_PARENT))
                .min(self.profile.most_parents as u64) as usize;
        }
        let allowed = port.spend(self.parents.len());
        self.parents.set_len(allowed);
        self.expander.expand(&self.parents, children);
        self.counters.expanded += allowed as u64;
        self.counters.generated += children.len() as u64;
        self.counters.layers.add(self.parents_f, allowed as u64, &self.pool.budget);
    }

    /// An admissible h is 0 at a goal.
    #[inline(always)]
    pub fn goal_among_parents(&self) -> Option<Node<L>> {
        self.parents.iter().find(|node| node.h == 0 && self.expander.is_goal(node.state)).copied()
    }

    /// Announces a goal among the parents, if there is one, and then drops the other parents: they
    /// have its f, and so cannot beat it.
    #[inline(always)]
    pub fn reach_goal(&mut self, port: &mut dyn Port) -> bool {
        let Some(goal) = self.goal_among_parents() else {
            return false;
        };
        self.parents.clear();
        self.parents.push(goal);
        self.goal = Some((goal.g, goal.state));
        port.offer(goal.g);
        self.refresh_bound(port);
        true
    }
}
