//! What searches ask of a table of states, and the choice of one for a single owner.

use super::closed::Closed;
use super::dense::Dense;
use super::pool::Pool;
use crate::domain::space::{Batch, Kept, Layout, Node};

/// A map from states to a number below `u64::MAX` and whatever finds their parents.
pub(crate) trait Table<L: Layout> {
    fn len(&self) -> usize;

    fn get(&self, state: L::State) -> Option<(u64, Kept<L>)>;

    /// Shows `decide` each node and the value of its state, if it has one. A node for which it
    /// answers with a new value is stored and stays in the batch; the others are dropped.
    fn update(&mut self, nodes: &mut Batch<L>, decide: impl FnMut(&Node<L>, Option<u64>) -> Option<u64>);

    /// Hints that `state` will be looked up soon.
    fn warm(&self, _state: L::State) {}
}

/// The table of one worker, nblock or lock.
pub(crate) enum OwnTable<'pool, L: Layout> {
    Hashed(Closed<'pool, L>),
    Dense(Dense<'pool>),
}

impl<'pool, L: Layout> OwnTable<'pool, L> {
    /// `dense` is the number of states, if they are numbered from 0 and keep no parent.
    pub fn new(pool: &'pool Pool, dense: Option<usize>) -> Self {
        match dense.filter(|_| size_of::<Kept<L>>() == 0) {
            Some(states) => Self::Dense(Dense::new(pool, states)),
            None => Self::Hashed(Closed::new(pool)),
        }
    }
}

macro_rules! either {
    ($own:expr, $method:ident($($argument:expr),*)) => {
        match $own {
            OwnTable::Hashed(table) => table.$method($($argument),*),
            OwnTable::Dense(table) => Table::<L>::$method(table, $($argument),*),
        }
    };
}

impl<L: Layout> Table<L> for OwnTable<'_, L> {
    fn len(&self) -> usize {
        either!(self, len())
    }

    fn get(&self, state: L::State) -> Option<(u64, Kept<L>)> {
        either!(self, get(state))
    }

    #[inline(always)]
    fn update(&mut self, nodes: &mut Batch<L>, decide: impl FnMut(&Node<L>, Option<u64>) -> Option<u64>) {
        either!(self, update(nodes, decide));
    }

    #[inline(always)]
    fn warm(&self, state: L::State) {
        either!(self, warm(state));
    }
}
