//! The loop that all best-first searches share: take the best nodes, drop duplicates, expand.
//!
//! The search is bound by cache misses in CLOSED, so nodes move in batches of equal f, whose
//! misses overlap.

use super::{Counters, Halt, Port, Task};
use crate::domain::Cost;
use crate::domain::space::{Batch, Expander, Kept, Layout, Node, Profile};
use crate::options::units::Ratio;
use crate::store::{Closed, Open, Order, Place, Pool};

/// A batch takes at most this fraction of OPEN, so that a small search stays strictly best-first.
const OPEN_PER_PARENT: usize = 16;

/// An open list and its closed table.
///
/// Where duplicates are checked on popping, CLOSED holds the g of each expanded state. Where they
/// are checked on insertion, it holds twice the best g of each generated state, plus 1 once the
/// state has been expanded.
pub(super) struct Lists<'a, L: Layout> {
    pub open: Open<'a, L>,
    closed: Closed<'a, L>,
    check_on_insert: bool,
}

impl<'a, L: Layout> Lists<'a, L> {
    pub fn new(task: &Task<'a, L>) -> Self {
        let check_on_insert = task.space.profile().check_on_insert;
        Self { open: Open::new(task.order, task.pool), closed: Closed::new(task.pool), check_on_insert }
    }

    pub fn stored(&self) -> u64 {
        self.closed.len() as u64
    }

    /// The g with which `state` is stored, and what finds its parent.
    pub fn record(&self, state: L::State) -> Option<(Cost, Kept<L>)> {
        self.closed.get(state).map(|(value, kept)| (value >> u32::from(self.check_on_insert), kept))
    }

    /// Keeps the nodes that are new or cheaper than before.
    #[inline(never)]
    fn admit(&mut self, nodes: &mut Batch<L>, places: &mut Vec<Place>) -> Result<(), Halt> {
        let mut widest = 0;
        self.closed.update(nodes, places, |node, old| {
            widest = widest.max(node.g);
            match old {
                None => Some(node.g << 1),
                Some(old) => (node.g < old >> 1).then_some(node.g << 1 | old & 1),
            }
        });
        Ok(Order::check(widest)?)
    }

    /// Keeps the popped nodes that are no duplicates, closes them, and counts those closed before.
    #[inline(never)]
    fn close(&mut self, nodes: &mut Batch<L>, places: &mut Vec<Place>) -> u64 {
        let mut again = 0;
        if self.check_on_insert {
            self.closed.update(nodes, places, |node, old| {
                let current = old.filter(|old| old >> 1 == node.g)?;
                again += current & 1;
                Some(current | 1)
            });
        } else {
            self.closed.update(nodes, places, |node, old| {
                let better = old.is_none_or(|old| node.g < old);
                again += u64::from(better && old.is_some());
                better.then_some(node.g)
            });
        }
        again
    }
}

/// One worker's share of a best-first search, apart from its lists.
#[repr(align(128))]
pub(super) struct Engine<'a, L: Layout> {
    expander: Box<dyn Expander<L> + 'a>,
    profile: Profile,
    order: Order,
    pool: &'a Pool,
    /// The incumbent's f, as of the last call of [`Self::refresh_bound`].
    bound: Cost,
    /// The nodes expanded last.
    pub parents: Batch<L>,
    places: Vec<Place>,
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
            places: Vec::new(),
            goal: None,
            counters: Counters::default(),
        }
    }

    #[inline(always)]
    pub fn refresh_bound(&mut self, port: &dyn Port) {
        self.bound = self.order.bound(port.incumbent());
    }

    /// How many nodes a batch from `lists` holds at most.
    #[inline(always)]
    pub fn batch_size(&self, lists: &Lists<'a, L>) -> usize {
        (lists.open.len() / OPEN_PER_PARENT).clamp(1, self.profile.most_parents)
    }

    /// Puts `nodes` into `lists`, but for duplicates and those that cannot beat the incumbent.
    #[inline]
    pub fn insert(&mut self, lists: &mut Lists<'a, L>, nodes: &mut Batch<L>) -> Result<(), Halt> {
        if self.profile.check_on_insert {
            lists.admit(nodes, &mut self.places)?;
        } else if self.profile.most_parents == 1 {
            // One of these is likely to be popped next.
            nodes.iter().for_each(|node| _ = lists.closed.prefetch(node.state));
        }
        if self.profile.deferred {
            self.expander.evaluate(nodes);
        }
        Ok(lists.open.extend(nodes, self.bound)?)
    }

    /// Puts the start into `lists`.
    pub fn insert_root(&mut self, lists: &mut Lists<'a, L>, root: Node<L>) -> Result<(), Halt> {
        let mut nodes = Batch::default();
        nodes.push(root);
        self.insert(lists, &mut nodes)
    }

    /// Expands the best batch of `lists` into `children`. False if no useful node was left.
    #[inline]
    pub fn expand_best(
        &mut self,
        lists: &mut Lists<'a, L>,
        children: &mut Batch<L>,
        port: &mut dyn Port,
    ) -> bool {
        children.clear();
        let f = lists.open.pop(self.batch_size(lists), self.bound, &mut self.parents);
        if self.parents.is_empty() {
            return false;
        }
        if self.reach_goal(lists, port) {
            // The whole batch has one f, so none of it is below the bound.
            self.parents.clear();
            return true;
        }
        self.counters.reexpanded += lists.close(&mut self.parents, &mut self.places);
        self.expand(f, children, port);
        true
    }

    #[inline(always)]
    fn expand(&mut self, f: Cost, children: &mut Batch<L>, port: &mut dyn Port) {
        let allowed = port.spend(self.parents.len());
        self.parents.set_len(allowed);
        self.expander.expand(&self.parents, children);
        self.counters.expanded += allowed as u64;
        self.counters.generated += children.len() as u64;
        self.counters.layers.add(f, allowed as u64, &self.pool.budget);
    }

    /// Announces a goal among the parents, if there is one. An admissible h is 0 there.
    #[inline(always)]
    fn reach_goal(&mut self, lists: &mut Lists<'a, L>, port: &mut dyn Port) -> bool {
        let Some(&goal) = self.parents.iter().find(|node| node.h == 0 && self.expander.is_goal(node.state))
        else {
            return false;
        };
        self.parents.clear();
        self.parents.push(goal);
        lists.close(&mut self.parents, &mut self.places);
        self.goal = Some((goal.g, goal.state));
        port.offer(goal.g);
        self.refresh_bound(port);
        true
    }
}
