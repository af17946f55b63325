//! An open list with its closed list, which is what most searches keep.

use super::closed_list::ClosedList;
use super::expander::Expander;
use super::open_list::OpenList;
use super::port::Port;
use crate::error::Result;
use crate::machine::prefetch_all;
use crate::nodes::Nodes;

/// An [`OpenList`] and the [`ClosedList`] that detects its duplicates.
pub struct Lists<'a> {
    /// The nodes that wait to be expanded.
    pub open: OpenList<'a>,
    /// The states that have been seen.
    pub closed: ClosedList<'a>,
}

impl Lists<'_> {
    /// Moves fresh successors into OPEN, which leaves `nodes` empty. Duplicates are dropped first, so a
    /// costly heuristic is evaluated only for the rest.
    #[inline(always)]
    pub fn insert(
        &mut self,
        nodes: &mut Nodes,
        expander: &mut Expander<'_>,
        port: &mut Port<'_>,
    ) -> Result<()> {
        insert_into(&mut self.open, &mut self.closed, nodes, Some(expander), port)
    }

    /// Moves nodes that come out of another OPEN list into this one, which leaves `nodes` empty.
    pub fn insert_moved(&mut self, nodes: &mut Nodes, port: &mut Port<'_>) -> Result<()> {
        self.closed.drop_duplicates_of_moved(nodes, port)?;
        self.open.push(nodes, port)?;
        nodes.clear();
        Ok(())
    }

    /// Hints that these lists are about to be used. It helps a search that moves among many lists.
    #[inline]
    pub fn prefetch(&self) {
        prefetch_all(&*self.open.nodes);
        prefetch_all(&*self.closed.states);
    }

    /// Takes the best batch from OPEN and [closes](ClosedList::close) it. Returns false if no useful node was
    /// left. Otherwise `parents` holds the nodes to expand, which may be none.
    #[inline(always)]
    pub fn close_best(&mut self, parents: &mut Nodes, port: &mut Port<'_>) -> bool {
        let has_nodes = self.open.pop_best(parents, port);
        if has_nodes {
            self.closed.close(parents, port);
        }
        has_nodes
    }

    /// As [`Self::close_best`], for a [round](super::SearchEntry::gathers_rounds) of the best nodes whatever their keys.
    pub fn close_round(&mut self, parents: &mut Nodes, port: &mut Port<'_>) -> bool {
        let has_nodes = self.open.pop_many(port.round_size(), parents, port);
        if has_nodes {
            self.closed.close(parents, port);
        }
        has_nodes
    }
}

/// [`Lists::insert`] for any two lists. Without an `evaluator`, the nodes keep the h that they have.
#[inline(always)]
pub(super) fn insert_into(
    open: &mut OpenList<'_>,
    closed: &mut ClosedList<'_>,
    nodes: &mut Nodes,
    evaluator: Option<&mut Expander<'_>>,
    port: &mut Port<'_>,
) -> Result<()> {
    closed.drop_duplicates(nodes, port)?;
    if let Some(evaluator) = evaluator {
        evaluator.evaluate(nodes, port);
    }
    open.push(nodes, port)?;
    nodes.clear();
    Ok(())
}
