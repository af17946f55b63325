//! A domain's structure with the state's type erased, so that one distribution serves every domain.

use super::space::{Layout, MOST_PARENTS, Node};
use super::{Features, PerfectHash, from_words};
use std::marker::PhantomData;
use std::mem::offset_of;
use std::sync::Arc;

/// The nodes of a batch, of any layout.
#[derive(Clone, Copy)]
struct Nodes<'a> {
    first: *const u8,
    len: usize,
    stride: usize,
    words: usize,
    origin_offset: usize,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> Nodes<'a> {
    #[inline(always)]
    fn of<L: Layout>(nodes: &'a [Node<L>]) -> Self {
        const { assert!(offset_of!(Node<L>, state) == 0) };
        Self {
            first: nodes.as_ptr().cast(),
            len: nodes.len(),
            stride: size_of::<Node<L>>(),
            words: size_of::<L::State>() / 8,
            origin_offset: offset_of!(Node<L>, origin),
            borrow: PhantomData,
        }
    }

    #[inline(always)]
    fn get(&self, index: usize) -> (&'a [u64], usize) {
        assert!(index < self.len);
        // SAFETY: `index` is within the borrowed slice. Each of its nodes starts with a state,
        // which is `words` aligned words without padding, and has a `u32` at `origin_offset`.
        unsafe {
            let node = self.first.add(index * self.stride);
            let origin = node.add(self.origin_offset).cast::<u32>().read();
            (std::slice::from_raw_parts(node.cast(), self.words), origin as usize)
        }
    }
}

/// The successors that one worker has just generated, with their parents. States are given as
/// their packed words.
#[derive(Clone, Copy)]
pub struct Successors<'a> {
    parents: Nodes<'a>,
    children: Nodes<'a>,
    worker: usize,
}

impl<'a> Successors<'a> {
    #[inline(always)]
    pub(crate) fn new<L: Layout>(parents: &'a [Node<L>], children: &'a [Node<L>], worker: usize) -> Self {
        Self { parents: Nodes::of(parents), children: Nodes::of(children), worker }
    }

    /// The worker that expanded the parents, which is their owner.
    pub fn worker(&self) -> usize {
        self.worker
    }

    /// The states that were expanded.
    #[inline(always)]
    pub fn parents(&self) -> impl ExactSizeIterator<Item = &'a [u64]> + use<'a> {
        let parents = self.parents;
        (0..parents.len).map(move |index| parents.get(index).0)
    }

    /// Each successor, with its parent's position in [`Self::parents`].
    #[inline(always)]
    pub fn children(&self) -> impl ExactSizeIterator<Item = (&'a [u64], usize)> + use<'a> {
        let children = self.children;
        (0..children.len).map(move |index| children.get(index))
    }
}

/// The [`Features`] of any domain.
pub trait FeatureView: Send + Sync {
    /// Features are numbered from 0 to below this count.
    fn count(&self) -> usize;

    /// Calls `emit` with each feature of `state`.
    fn features(&self, state: &[u64], emit: &mut dyn FnMut(usize));

    /// Writes, for each successor, the xor of `keys[feature]` over its parent's features.
    fn xor_parents(&self, keys: &[u32], successors: &Successors<'_>, hashes: &mut [u32]);

    /// Xors into each successor's hash the keys of the features that its move changed.
    fn xor_changes(&self, keys: &[u32], successors: &Successors<'_>, hashes: &mut [u32]);
}

impl<D: Features> FeatureView for D {
    fn count(&self) -> usize {
        self.feature_count()
    }

    fn features(&self, state: &[u64], emit: &mut dyn FnMut(usize)) {
        Features::features(self, from_words(state), emit);
    }

    fn xor_parents(&self, keys: &[u32], successors: &Successors<'_>, hashes: &mut [u32]) {
        let mut parent_hashes = [0; MOST_PARENTS];
        for (parent, hash) in successors.parents().zip(&mut parent_hashes) {
            let mut sum = 0;
            Features::features(self, from_words(parent), |feature| sum ^= keys[feature]);
            *hash = sum;
        }
        successors.children().zip(hashes).for_each(|((_, origin), hash)| *hash = parent_hashes[origin]);
    }

    fn xor_changes(&self, keys: &[u32], successors: &Successors<'_>, hashes: &mut [u32]) {
        for ((child, origin), hash) in successors.children().zip(hashes) {
            let parent = successors.parents.get(origin).0;
            let mut sum = *hash;
            self.feature_changes(from_words(parent), from_words(child), |feature| sum ^= keys[feature]);
            *hash = sum;
        }
    }
}

/// The [`PerfectHash`] of any domain.
pub(crate) trait RankView: Send + Sync {
    fn rank(&self, state: &[u64]) -> u64;
    fn burns_rank(&self, state: &[u64]) -> u64;
}

impl<D: PerfectHash> RankView for D {
    fn rank(&self, state: &[u64]) -> u64 {
        PerfectHash::rank(self, from_words(state))
    }

    fn burns_rank(&self, state: &[u64]) -> u64 {
        PerfectHash::burns_rank(self, from_words(state))
    }
}

/// A feature's group, or `None` for one that is ignored.
pub(crate) type Projection = Arc<dyn Fn(usize) -> Option<usize> + Send + Sync>;

/// An optional part of a domain, which a search or a distribution may need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Capability {
    /// [`Features`](super::Features).
    Features,
    /// [`AbstractFeatures`](super::AbstractFeatures).
    AbstractFeatures,
    /// [`AbstractState`](super::AbstractState).
    AbstractState,
    /// [`PerfectHash`](super::PerfectHash).
    PerfectHash,
}

impl Capability {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Features => "features",
            Self::AbstractFeatures => "abstract features",
            Self::AbstractState => "an abstract state",
            Self::PerfectHash => "a perfect hash",
        }
    }
}

/// The optional parts that one problem has declared.
#[derive(Clone, Default)]
pub(crate) struct Views {
    pub features: Option<Arc<dyn FeatureView>>,
    pub abstract_features: Option<Projection>,
    pub abstract_state: Option<Projection>,
    pub ranks: Option<Arc<dyn RankView>>,
}

impl Views {
    pub fn has(&self, capability: Capability) -> bool {
        match capability {
            Capability::Features => self.features.is_some(),
            Capability::AbstractFeatures => self.abstract_features.is_some(),
            Capability::AbstractState => self.abstract_state.is_some(),
            Capability::PerfectHash => self.ranks.is_some(),
        }
    }
}
