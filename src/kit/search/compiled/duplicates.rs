//! Duplicate detection, on whichever table a search keeps its states in.

use crate::kit::domain::Profile;
use crate::kit::search::ordering::Duplicates;
use crate::store::{
    Closed, Concurrent, Cost, DenseHandle, Layout, Node, NodeRef, NodeSlice, Nodes, Overflow, Pool, Sharded,
    SharedDense, Table, Weighting, from_words,
};
use std::marker::PhantomData;
use std::sync::Arc;

/// An absent state reads as unexpanded, and costlier than any.
const ABSENT: u64 = !1;

/// When duplicates are dropped, and what the table holds for a state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Check {
    /// As they leave OPEN. The table holds the g of each expanded state.
    OnPop,
    /// Before they enter OPEN. The table holds twice the best g of each generated state, plus 1 once the
    /// state has been expanded with that g or a higher one.
    OnInsert,
    /// As `OnInsert`, and an expanded state is never reopened.
    NeverReopen,
    /// As `OnInsert`, and a state's g never changes.
    KeepFirst,
}

impl Check {
    pub fn new(duplicates: Duplicates, profile: &Profile) -> Self {
        match duplicates {
            Duplicates::Reopen if profile.check_on_insert => Self::OnInsert,
            Duplicates::Reopen => Self::OnPop,
            Duplicates::NeverReopen => Self::NeverReopen,
            Duplicates::KeepFirst => Self::KeepFirst,
        }
    }
}

/// Where nodes on their way into OPEN come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrival {
    Generated,
    /// From another open list.
    Moved,
}

pub(crate) struct Closing {
    pub new_states: u64,
    pub reexpansions: u64,
}

/// Decides whether a cheaper path to a state that was expanded with this g is to be ignored.
pub(crate) type Leniency<'a> = Option<&'a mut dyn FnMut(NodeRef<'_>, Cost) -> bool>;

#[inline(always)]
fn is_ignored<L: Layout>(leniency: &mut Leniency<'_>, node: &Node<L>, old_g: Cost) -> bool {
    leniency.as_mut().is_some_and(|ignores| ignores(NodeSlice::of(&[*node]).get(0), old_g))
}

pub(crate) trait CompiledClosed: Send + Sync {
    /// Keeps the nodes that may enter OPEN, where duplicates are checked on insertion. Returns the number of
    /// states that are new to the table.
    fn admit(&mut self, nodes: &mut Nodes, arrival: Arrival, leniency: Leniency<'_>)
    -> Result<u64, Overflow>;

    /// Keeps the popped nodes that are no duplicates, and closes them.
    fn close(&mut self, nodes: &mut Nodes, leniency: Leniency<'_>) -> Closing;

    fn prefetch(&self, nodes: &Nodes);

    /// If `state` is stored, passes its g to `emit`, with the words that find its parent.
    fn look_up(&self, state: &[u64], emit: &mut dyn FnMut(Cost, &[u8]));
}

/// It is aligned so that the tables of two workers never share a cache line.
#[repr(align(64))]
pub(super) struct States<L, T> {
    table: T,
    check: Check,
    layout: PhantomData<L>,
}

impl<L, T> States<L, T> {
    pub fn new(table: T, check: Check) -> Self {
        Self { table, check, layout: PhantomData }
    }
}

impl<L: Layout, T: Table<L> + Send + Sync> CompiledClosed for States<L, T> {
    fn admit(
        &mut self,
        nodes: &mut Nodes,
        arrival: Arrival,
        mut leniency: Leniency<'_>,
    ) -> Result<u64, Overflow> {
        let (nodes, mut largest_g) = (nodes.typed_mut(), 0);
        let new_states =
            if self.check == Check::OnInsert && arrival == Arrival::Generated && leniency.is_none() {
                self.table.update(nodes, |node, old| {
                    largest_g = largest_g.max(node.g);
                    let old = old.unwrap_or(ABSENT);
                    (node.g < old >> 1).then_some(node.g << 1 | old & 1)
                })
            } else {
                let final_once_expanded = u64::from(self.check == Check::NeverReopen);
                let keeps_first = self.check == Check::KeepFirst && arrival == Arrival::Generated;
                // A moved node may equal its own record. It gets in even if the state was expanded, since that may
                // have been with a higher g.
                let allowance = u64::from(arrival == Arrival::Moved);
                self.table.update(nodes, |node, old| {
                    largest_g = largest_g.max(node.g);
                    let old = old.unwrap_or(ABSENT);
                    let is_final = (old & final_once_expanded != 0) | (keeps_first & (old != ABSENT));
                    let is_better = (node.g < (old >> 1) + allowance) & !is_final;
                    if is_better & (old & 1 == 1) && is_ignored(&mut leniency, node, old >> 1) {
                        return None;
                    }
                    is_better.then_some(node.g << 1 | old & 1)
                })
            };
        Weighting::check(largest_g)?;
        Ok(new_states as u64)
    }

    fn close(&mut self, nodes: &mut Nodes, mut leniency: Leniency<'_>) -> Closing {
        let mut reexpansions = 0;
        let new_states = if self.check == Check::OnPop && leniency.is_none() {
            self.table.update(
                nodes.typed_mut(),
                #[inline(always)]
                |node, old| {
                    let is_better = node.g < old.unwrap_or(Cost::MAX);
                    reexpansions += u64::from(is_better & old.is_some());
                    std::hint::select_unpredictable(is_better, Some(node.g), None)
                },
            )
        } else if self.check == Check::OnPop {
            self.table.update(nodes.typed_mut(), |node, old| {
                let is_better = old.is_none_or(|old| node.g < old);
                if let Some(old) = old.filter(|_| is_better) {
                    if is_ignored(&mut leniency, node, old) {
                        return None;
                    }
                    reexpansions += 1;
                }
                is_better.then_some(node.g)
            })
        } else {
            self.table.update(nodes.typed_mut(), |node, old| {
                // A node that was never admitted is closed all the same, so that none is lost without a sign.
                let old = old.unwrap_or(ABSENT);
                let is_current = node.g <= old >> 1;
                reexpansions += old & u64::from(is_current);
                is_current.then_some(node.g << 1 | 1)
            })
        };
        Closing { new_states: new_states as u64, reexpansions }
    }

    fn prefetch(&self, nodes: &Nodes) {
        for node in nodes.typed::<L>() {
            self.table.warm(node.state);
        }
    }

    fn look_up(&self, state: &[u64], emit: &mut dyn FnMut(Cost, &[u8])) {
        if let Some((value, kept)) = self.table.get(from_words(state)) {
            emit(value >> u32::from(self.check != Check::OnPop), bytemuck::bytes_of(&kept));
        }
    }
}

/// A table that all workers use at once.
pub(crate) trait SharedTable<'a>: Send + Sync {
    fn handle(self: Arc<Self>, check: Check) -> Box<dyn CompiledClosed + 'a>;
}

impl<'a, L: Layout> SharedTable<'a> for Sharded<'a, L> {
    fn handle(self: Arc<Self>, check: Check) -> Box<dyn CompiledClosed + 'a> {
        Box::new(States::<L, _>::new(Sharded::handle(self), check))
    }
}

impl<'a, L: Layout> SharedTable<'a> for Concurrent<'a, L> {
    fn handle(self: Arc<Self>, check: Check) -> Box<dyn CompiledClosed + 'a> {
        Box::new(States::<L, _>::new(self, check))
    }
}

/// An array for the states of layout `L`.
pub(super) struct SharedArray<'a, L, const LOCKS: bool>(Arc<SharedDense<'a>>, PhantomData<L>);

impl<'a, L, const LOCKS: bool> SharedArray<'a, L, LOCKS> {
    pub fn new(array: SharedDense<'a>) -> Arc<Self> {
        Arc::new(Self(Arc::new(array), PhantomData))
    }
}

impl<'a, L: Layout, const LOCKS: bool> SharedTable<'a> for SharedArray<'a, L, LOCKS> {
    fn handle(self: Arc<Self>, check: Check) -> Box<dyn CompiledClosed + 'a> {
        Box::new(States::<L, _>::new(DenseHandle::<LOCKS>(self.0.clone()), check))
    }
}

/// No table in common: each handle is a new one.
pub(super) struct SeparateTables<'a, L>(pub &'a Pool, pub PhantomData<L>);

impl<'a, L: Layout> SharedTable<'a> for SeparateTables<'a, L> {
    fn handle(self: Arc<Self>, check: Check) -> Box<dyn CompiledClosed + 'a> {
        Box::new(States::<L, _>::new(Closed::<L>::new(self.0), check))
    }
}
