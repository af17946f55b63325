//! A domain and its heuristic as the searches see them: something that expands batches of nodes.
//!
//! Searches are generic over the [`Layout`] of a node only, and call the domain through `dyn` once
//! a batch. So each domain's inner loop is compiled once, and domains of one layout share the
//! compiled searches.

use super::{Cost, State};
use bytemuck::{Pod, Zeroable};
use std::marker::PhantomData;

/// The types that make up a node.
pub(crate) trait Layout: Copy + Send + Sync + 'static {
    type State: State;
    type Link: Link;
    /// The bytes of a stored cost after its first. It is a guess at what is enough, not a limit:
    /// every store has a slower place for larger costs.
    type CostTail: Pod + Send + Sync;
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
    /// For a fresh successor, its parent's position in the expanded batch.
    pub origin: u32,
    pub link: L::Link,
}

impl<L: Layout> Node<L> {
    #[inline(always)]
    pub fn new(state: L::State, g: Cost, h: Cost, link: L::Link) -> Self {
        Self { state, g, h, origin: 0, link }
    }
}

/// A reusable list of nodes. Unlike a `Vec` it lends out room beyond its end, so a loop can write
/// every candidate and keep some by advancing a count, without a branch.
pub(crate) struct Batch<L: Layout> {
    slots: Vec<Node<L>>,
    len: usize,
}

impl<L: Layout> Default for Batch<L> {
    fn default() -> Self {
        Self { slots: Vec::new(), len: 0 }
    }
}

impl<L: Layout> Batch<L> {
    /// `count` slots past the end, which [`Self::set_len`] then takes in.
    #[inline(always)]
    pub fn room(&mut self, count: usize) -> &mut [Node<L>] {
        if self.slots.len() < self.len + count {
            self.grow(self.len + count);
        }
        &mut self.slots[self.len..self.len + count]
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        self.slots.resize(len, Node::new(Zeroable::zeroed(), 0, 0, Zeroable::zeroed()));
    }

    #[inline(always)]
    pub fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn push(&mut self, node: Node<L>) {
        self.room(1)[0] = node;
        self.len += 1;
    }

    /// Keeps the nodes that `keep` accepts, without a branch on its answer.
    #[inline(always)]
    pub fn retain(&mut self, mut keep: impl FnMut(usize, &Node<L>) -> bool) {
        let slots = &mut self.slots[..self.len];
        let mut kept = 0;
        for index in 0..slots.len() {
            let node = slots[index];
            let stays = keep(index, &node);
            slots[kept] = node;
            kept += usize::from(stays);
        }
        self.len = kept;
    }
}

impl<L: Layout> std::ops::Deref for Batch<L> {
    type Target = [Node<L>];

    #[inline(always)]
    fn deref(&self) -> &[Node<L>] {
        &self.slots[..self.len]
    }
}

impl<L: Layout> std::ops::DerefMut for Batch<L> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Node<L>] {
        &mut self.slots[..self.len]
    }
}

/// No batch of parents is larger.
pub(crate) const MOST_PARENTS: usize = 256;

/// What the lists need to know of a space in order to suit it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Profile {
    /// Whether f never falls along a move.
    pub consistent: bool,
    /// Whether a successor comes with only what its parent's h implies of its own, which
    /// [`Expander::evaluate`] completes at its owner.
    pub deferred: bool,
    /// Whether duplicates are common enough to drop them before they enter OPEN.
    pub check_on_insert: bool,
    /// The most nodes worth expanding together.
    pub most_parents: usize,
    /// A bound on the states as numbers, where it is small enough for an array.
    pub dense: Option<usize>,
    /// Whether a solution is known to exist and no move is free, so that IDA* needs no cycle check.
    pub surely_ends: bool,
}

impl Default for Profile {
    /// For a cheap, consistent heuristic on a space with many duplicates.
    fn default() -> Self {
        Self {
            consistent: true,
            deferred: false,
            check_on_insert: true,
            most_parents: MOST_PARENTS,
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

    fn root(&self) -> Node<L> {
        self.node(self.start())
    }

    /// One worker's means of expanding nodes.
    fn expander(&self) -> Box<dyn Expander<L> + '_>;

    /// Calls `emit` with each state that may be the parent of `state`, and the cost of the move.
    fn parents(&self, state: L::State, kept: Kept<L>, emit: &mut dyn FnMut(L::State, Cost));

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
pub(crate) struct Swept {
    pub expanded: u64,
    pub generated: u64,
    /// The least f that was cut off, or [`Cost::MAX`].
    pub next_bound: Cost,
}

impl Default for Swept {
    fn default() -> Self {
        Self { expanded: 0, generated: 0, next_bound: Cost::MAX }
    }
}

pub(crate) trait Kernel<L: Layout>: Sync {
    /// Whether a goal lies below `root` with no f above `bound` on the way. Now and then it tells
    /// `go_on` how many nodes it has expanded since, and gives up if the answer is false.
    fn sweep(
        &self,
        root: &Node<L>,
        bound: Cost,
        counts: &mut Swept,
        go_on: &mut dyn FnMut(u64) -> bool,
    ) -> bool;
}

pub(crate) trait Expander<L: Layout>: Send {
    fn is_goal(&self, state: L::State) -> bool;

    /// Replaces `children` with the successors of `parents`. A g that overflows saturates.
    fn expand(&mut self, parents: &[Node<L>], children: &mut Batch<L>);

    /// A domain's own form of unweighted IDA*'s inner loop, without cycle checks. It pops `stack`,
    /// where a node's `origin` is its depth, puts that node at its depth in `path`, and pushes its
    /// children within `bound`, the first on top. It may stop at any time, and must before a goal or
    /// after `most` expansions.
    fn dive(
        &mut self,
        _stack: &mut Batch<L>,
        _path: &mut Batch<L>,
        _bound: Cost,
        _most: u64,
        _counts: &mut Swept,
    ) {
    }

    /// Fills in h where the profile is deferred.
    fn evaluate(&mut self, _nodes: &mut [Node<L>]) {}
}
