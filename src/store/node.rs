//! A search node, and the types that decide how a domain's nodes are stored.

use super::state::{Cost, State};
use bytemuck::Pod;
use std::marker::PhantomData;

/// The types that make up a node.
pub(crate) trait Layout: Copy + Send + Sync + 'static {
    type State: State;
    type Link: Link;
    /// The bytes of a stored cost after its first. It is a guess at what is enough, not a limit:
    /// every store has a slower place for larger costs.
    type CostTail: Pod + Send + Sync;

    /// Whether [`Self::short_key`] exists. CLOSED then keeps a state and its cost in one word, which needs a `CostTail` of no bytes
    /// and a link that keeps nothing.
    const HAS_SHORT_KEY: bool = false;

    /// A number from 1 to below 2^56 that no other reachable state has.
    fn short_key(_state: Self::State) -> u64 {
        unreachable!("this layout has no short keys")
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Shape<S, K, const COST_TAIL: usize>(PhantomData<(S, K)>);

impl<S: State, K: Link, const COST_TAIL: usize> Layout for Shape<S, K, COST_TAIL> {
    type State = S;
    type Link = K;
    type CostTail = [u8; COST_TAIL];
}

/// What an open node remembers of the move that made it.
pub(crate) trait Link: Pod + Send + Sync {
    /// The part that outlives the expansion, to rebuild the path.
    type Kept: Pod + Send + Sync;
    fn kept(self) -> Self::Kept;
}

pub(crate) type Kept<L> = <<L as Layout>::Link as Link>::Kept;

impl Link for () {
    type Kept = ();
    fn kept(self) {}
}

/// A byte that lets the domain skip the move back to the parent.
impl Link for u8 {
    type Kept = ();
    fn kept(self) {}
}

/// The parent itself.
impl<S: State> Link for [S; 1] {
    type Kept = S;
    fn kept(self) -> S {
        self[0]
    }
}

/// A node on its way between the lists. The lists and the messages hold it more tightly.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Node<L: Layout> {
    pub state: L::State,
    pub g: Cost,
    pub h: Cost,
    /// Scratch space for whoever holds the batch. An expander writes the position of a successor's parent
    /// here. Each other use is explained where it is made, and ends there.
    pub origin: u32,
    pub link: L::Link,
}

impl<L: Layout> Node<L> {
    #[inline(always)]
    pub fn new(state: L::State, g: Cost, h: Cost, link: L::Link) -> Self {
        Self { state, g, h, origin: 0, link }
    }
}
