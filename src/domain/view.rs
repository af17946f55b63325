//! A domain's structure with the state's type erased, so that one distribution serves every domain.

use super::space::{Layout, MOST_PARENTS, Node};
use super::{
    Coordinates, Cost, Features, Nblocks, PairwiseHeuristic, PerfectHash, TransitionGraphs, from_words,
};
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
    serial: u64,
}

impl<'a> Successors<'a> {
    #[inline(always)]
    pub(crate) fn new<L: Layout>(
        parents: &'a [Node<L>],
        children: &'a [Node<L>],
        worker: usize,
        serial: u64,
    ) -> Self {
        Self { parents: Nodes::of(parents), children: Nodes::of(children), worker, serial }
    }

    /// The worker that expanded the parents, which is their owner.
    pub fn worker(&self) -> usize {
        self.worker
    }

    /// How many successors this worker generated before these.
    pub fn serial(&self) -> u64 {
        self.serial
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
pub trait FeatureView: Send + Sync + sealed::View {
    /// Features are numbered from 0 to below this count.
    fn count(&self) -> usize;

    /// Calls `emit` with each feature of `state`.
    fn features(&self, state: &[u64], emit: &mut dyn FnMut(usize));

    /// Calls `emit` with each feature that only one of `parent` and its successor `child` has. A feature
    /// that both have may be given twice.
    fn changes(&self, parent: &[u64], child: &[u64], emit: &mut dyn FnMut(usize));

    /// Writes, for each successor, the xor of `keys[feature]` over its parent's features.
    fn xor_parents(&self, keys: &[u32], successors: &Successors<'_>, hashes: &mut [u32]);

    /// Xors into each successor's hash the keys of the features that its move changed.
    fn xor_changes(&self, keys: &[u32], successors: &Successors<'_>, hashes: &mut [u32]);
}

mod sealed {
    /// Only domains are views, so that a view can gain methods.
    pub trait View {}
    impl<D: super::Features> View for D {}
}

impl<D: Features> FeatureView for D {
    fn count(&self) -> usize {
        self.feature_count()
    }

    fn features(&self, state: &[u64], emit: &mut dyn FnMut(usize)) {
        Features::features(self, from_words(state), emit);
    }

    fn changes(&self, parent: &[u64], child: &[u64], emit: &mut dyn FnMut(usize)) {
        self.feature_changes(from_words(parent), from_words(child), emit);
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

/// The [`Nblocks`] of any domain.
pub(crate) trait NblockView: Send + Sync {
    fn nblock(&self, state: &[u64]) -> u64;
    /// Writes the nblock of each successor.
    fn assign(&self, successors: &Successors<'_>, nblocks: &mut [u64]);
    /// Appends the abstract successors of `nblock`.
    fn successors(&self, nblock: u64, out: &mut Vec<u64>);
}

impl<D: Nblocks> NblockView for D {
    fn nblock(&self, state: &[u64]) -> u64 {
        Nblocks::nblock(self, from_words(state))
    }

    fn assign(&self, successors: &Successors<'_>, nblocks: &mut [u64]) {
        successors
            .children()
            .zip(nblocks)
            .for_each(|((state, _), nblock)| *nblock = Nblocks::nblock(self, from_words(state)));
    }

    fn successors(&self, nblock: u64, out: &mut Vec<u64>) {
        self.nblock_successors(nblock, |successor| out.push(successor));
    }
}

/// The [`PairwiseHeuristic`] of any domain.
pub(crate) trait PairwiseView: Send + Sync {
    fn between(&self, from: &[u64], to: &[u64]) -> Cost;
}

impl<D: PairwiseHeuristic> PairwiseView for D {
    fn between(&self, from: &[u64], to: &[u64]) -> Cost {
        PairwiseHeuristic::between(self, from_words(from), from_words(to))
    }
}

/// The [`TransitionGraphs`] of any domain.
pub(crate) trait TransitionView: Send + Sync {
    fn transitions(&self, emit: &mut dyn FnMut(usize, usize, f64));
}

impl<D: TransitionGraphs> TransitionView for D {
    fn transitions(&self, emit: &mut dyn FnMut(usize, usize, f64)) {
        TransitionGraphs::transitions(self, emit);
    }
}

/// The [`Coordinates`] of any domain.
pub(crate) trait CoordinateView: Send + Sync {
    fn coordinate(&self, feature: usize) -> u64;
    fn total_length(&self) -> u64;
}

impl<D: Coordinates> CoordinateView for D {
    fn coordinate(&self, feature: usize) -> u64 {
        Coordinates::coordinate(self, feature)
    }

    fn total_length(&self) -> u64 {
        Coordinates::total_length(self)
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
    /// [`TransitionGraphs`](super::TransitionGraphs).
    TransitionGraphs,
    /// [`Coordinates`](super::Coordinates).
    Coordinates,
    /// [`PerfectHash`](super::PerfectHash).
    PerfectHash,
    /// [`Nblocks`](super::Nblocks).
    Nblocks,
    /// [`PairwiseHeuristic`](super::PairwiseHeuristic), with a heuristic that agrees with it.
    PairwiseHeuristic,
}

impl Capability {
    /// The error for a run that needs this from a domain that does not declare it.
    pub(crate) fn missing(self) -> crate::Error {
        crate::Error::input(format!("the run needs {}, which this domain does not declare", self.name()))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Features => "features",
            Self::AbstractFeatures => "abstract features",
            Self::AbstractState => "an abstract state",
            Self::TransitionGraphs => "transition graphs",
            Self::Coordinates => "coordinates",
            Self::PerfectHash => "a perfect hash",
            Self::Nblocks => "nblocks",
            Self::PairwiseHeuristic => "a pairwise heuristic",
        }
    }
}

/// The optional parts that one problem has declared.
#[derive(Clone, Default)]
pub(crate) struct Views {
    pub features: Option<Arc<dyn FeatureView>>,
    pub abstract_features: Option<Projection>,
    pub abstract_state: Option<Projection>,
    pub transitions: Option<Arc<dyn TransitionView>>,
    pub coordinates: Option<Arc<dyn CoordinateView>>,
    pub ranks: Option<Arc<dyn RankView>>,
    pub nblocks: Option<Arc<dyn NblockView>>,
    pub pairwise: Option<Arc<dyn PairwiseView>>,
}

impl Views {
    pub fn has(&self, capability: Capability) -> bool {
        match capability {
            Capability::Features => self.features.is_some(),
            Capability::AbstractFeatures => self.abstract_features.is_some(),
            Capability::AbstractState => self.abstract_state.is_some(),
            Capability::TransitionGraphs => self.transitions.is_some(),
            Capability::Coordinates => self.coordinates.is_some(),
            Capability::PerfectHash => self.ranks.is_some(),
            Capability::Nblocks => self.nblocks.is_some(),
            Capability::PairwiseHeuristic => self.pairwise.is_some(),
        }
    }
}
