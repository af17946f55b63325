//! Duplicate detection, on whichever table a search keeps its states in.

use super::{Halt, Task};
use crate::domain::Cost;
use crate::domain::space::{Batch, Kept, Layout, Node};
use crate::store::{Open, Order, OwnTable, Table};

/// When duplicates are dropped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Check {
    /// As they leave OPEN. The table holds the g of each expanded state.
    OnPop,
    /// Before they enter OPEN. The table holds twice the best g of each generated state, plus 1
    /// once the state has been expanded.
    OnInsert,
    /// As `OnInsert`, and an expanded state is never reopened.
    Once,
}

impl Check {
    pub fn of<L: Layout>(task: &Task<'_, L>) -> Self {
        if task.space.profile().check_on_insert { Self::OnInsert } else { Self::OnPop }
    }
}

/// The states that a search has seen.
pub(super) struct States<T> {
    pub table: T,
    pub check: Check,
}

impl<T> States<T> {
    /// The g with which `state` is stored, and what finds its parent.
    pub fn record<L: Layout>(&self, state: L::State) -> Option<(Cost, Kept<L>)>
    where
        T: Table<L>,
    {
        self.table.get(state).map(|(value, kept)| (value >> u32::from(self.check != Check::OnPop), kept))
    }

    /// Keeps the fresh nodes that may enter OPEN.
    #[inline(always)]
    pub fn admit<L: Layout>(&mut self, nodes: &mut Batch<L>) -> Result<(), Halt>
    where
        T: Table<L>,
    {
        let (mut widest, final_once_expanded) = (0, u64::from(self.check == Check::Once));
        self.table.update(nodes, |node, old| {
            widest = widest.max(node.g);
            // An absent state reads as unexpanded and dearer than any.
            let old = old.unwrap_or(!1);
            ((node.g < old >> 1) & (old & final_once_expanded == 0)).then_some(node.g << 1 | old & 1)
        });
        Ok(Order::check(widest)?)
    }

    /// Whether a node from OPEN is still its state's best, where duplicates are checked on insertion.
    pub fn is_current<L: Layout>(&self, node: &Node<L>) -> bool
    where
        T: Table<L>,
    {
        self.record::<L>(node.state).is_some_and(|(g, _)| g == node.g)
    }

    /// Keeps the popped nodes that are no duplicates, closes them, and counts those closed before.
    #[inline(always)]
    pub fn close<L: Layout>(&mut self, nodes: &mut Batch<L>) -> u64
    where
        T: Table<L>,
    {
        let mut again = 0;
        if self.check == Check::OnPop {
            self.table.update(nodes, |node, old| {
                let better = old.is_none_or(|old| node.g < old);
                again += u64::from(better && old.is_some());
                better.then_some(node.g)
            });
        } else {
            self.table.update(nodes, |node, old| {
                let current = old.filter(|old| old >> 1 == node.g)?;
                again += current & 1;
                Some(current | 1)
            });
        }
        again
    }
}

/// An open list and its closed table.
pub(super) struct Lists<'a, L: Layout> {
    pub open: Open<'a, L>,
    pub states: States<OwnTable<'a, L>>,
}

impl<'a, L: Layout> Lists<'a, L> {
    /// Lists for a part of the states.
    pub fn part(task: &Task<'a, L>) -> Self {
        let states = States { table: OwnTable::new(task.pool, None), check: Check::of(task) };
        Self { open: Open::new(task.order, task.pool), states }
    }

    /// Lists for all the states, which a dense domain can index directly.
    pub fn whole(task: &Task<'a, L>, check: Check) -> Self {
        let states = States { table: OwnTable::new(task.pool, task.space.profile().dense), check };
        Self { open: Open::new(task.order, task.pool), states }
    }

    pub fn stored(&self) -> u64 {
        self.states.table.len() as u64
    }

    pub fn record(&self, state: L::State) -> Option<(Cost, Kept<L>)> {
        self.states.record::<L>(state)
    }
}
