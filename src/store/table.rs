//! What searches ask of a table of states.

use super::node::{Kept, Layout, Node};
use super::nodes::Batch;

/// A map from states to a number below `u64::MAX` and whatever finds their parents.
pub(crate) trait Table<L: Layout> {
    fn get(&self, state: L::State) -> Option<(u64, Kept<L>)>;

    /// Shows `decide` each node and the value of its state, if it has one. A node for which it
    /// answers with a new value is stored and stays in the batch; the others are dropped. Returns the number of
    /// states that are new to the table.
    fn update(
        &mut self,
        nodes: &mut Batch<L>,
        decide: impl FnMut(&Node<L>, Option<u64>) -> Option<u64>,
    ) -> usize;

    /// Hints that `state` will be looked up soon.
    fn warm(&self, _state: L::State) {}
}
