//! A domain's structure with the state's type erased, so that one distribution serves every domain.

use super::capability::Capability;
use super::structure::{Coordinates, Features, Nblocks, PerfectHash, TransitionGraphs};
use super::successors::Successors;
use super::traits::{Edges, PairwiseHeuristic};
use crate::machine::with_bit_instructions;
use crate::store::{Cost, Nodes, from_words, words_of};

use std::sync::Arc;

/// The [`Features`] of any domain.
pub trait FeatureView: Send + Sync + sealed::View {
    /// Features are numbered from 0 to below this count.
    fn count(&self) -> usize;

    /// Calls `emit` with each feature of `state`.
    fn features(&self, state: &[u64], emit: &mut dyn FnMut(usize));

    /// Calls `emit` with each feature that only one of `parent` and its successor `child` has. A feature
    /// that both have may be given twice.
    fn changes(&self, parent: &[u64], child: &[u64], emit: &mut dyn FnMut(usize));

    /// Replaces `hashes` with the xor of `keys[feature]` over each node's features.
    fn hashes_of(&self, keys: &[u32], nodes: &Nodes, hashes: &mut Vec<u32>);

    /// Writes, for each successor, the xor of `keys[feature]` over its parent's features.
    fn xor_parents(&self, keys: &[u32], successors: &Successors<'_>, hashes: &mut [u32]);

    /// Xors into each successor's hash the keys of the features that its move changed.
    fn xor_changes(&self, keys: &[u32], successors: &Successors<'_>, hashes: &mut [u32]);
}

mod sealed {
    /// Only domains are views, so that a view can gain methods.
    pub trait View {}
    impl<D: crate::kit::domain::traits::Domain> View for D {}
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

    fn hashes_of(&self, keys: &[u32], nodes: &Nodes, hashes: &mut Vec<u32>) {
        hashes.clear();
        hashes.resize(nodes.len(), 0);
        for (node, hash) in nodes.iter().zip(hashes) {
            Features::features(self, from_words(node.state()), |feature| *hash ^= keys[feature]);
        }
    }

    fn xor_parents(&self, keys: &[u32], successors: &Successors<'_>, hashes: &mut [u32]) {
        // The successors of one parent follow each other, so its hash is computed once.
        let (mut last_parent, mut sum) = (usize::MAX, 0);
        for ((_, parent), hash) in successors.children().zip(hashes) {
            if parent != last_parent {
                (last_parent, sum) = (parent, 0);
                Features::features(self, from_words(successors.parent(parent)), |feature| {
                    sum ^= keys[feature]
                });
            }
            *hash = sum;
        }
    }

    fn xor_changes(&self, keys: &[u32], successors: &Successors<'_>, hashes: &mut [u32]) {
        with_bit_instructions(
            #[inline(always)]
            || {
                for ((child, origin), hash) in successors.children().zip(hashes) {
                    let parent = successors.parent(origin);
                    let mut sum = *hash;
                    self.feature_changes(from_words(parent), from_words(child), |feature| {
                        sum ^= keys[feature]
                    });
                    *hash = sum;
                }
            },
        );
    }
}

/// One of the two numberings of a [`PerfectHash`].
#[derive(Clone, Copy)]
pub(crate) enum Numbering {
    Own,
    Burns,
}

/// The [`PerfectHash`] of any domain.
pub(crate) trait PerfectHashView: Send + Sync {
    fn rank(&self, numbering: Numbering, state: &[u64]) -> u64;

    fn rank_change(&self, numbering: Numbering, parent: &[u64], child: &[u64]) -> Option<i64>;

    /// Writes each successor's rank modulo `modulus`. `of_parents` is that of all their parents, if it is known.
    fn remainders(
        &self,
        numbering: Numbering,
        successors: &Successors<'_>,
        modulus: u32,
        of_parents: Option<u32>,
        remainders: &mut [u32],
    );
}

impl<D: PerfectHash> PerfectHashView for D {
    #[inline(always)]
    fn rank(&self, numbering: Numbering, state: &[u64]) -> u64 {
        match numbering {
            Numbering::Own => PerfectHash::rank(self, from_words(state)),
            Numbering::Burns => self.burns_rank(from_words(state)),
        }
    }

    #[inline(always)]
    fn rank_change(&self, numbering: Numbering, parent: &[u64], child: &[u64]) -> Option<i64> {
        match numbering {
            Numbering::Own => PerfectHash::rank_change(self, from_words(parent), from_words(child)),
            Numbering::Burns => self.burns_rank_change(from_words(parent), from_words(child)),
        }
    }

    fn remainders(
        &self,
        numbering: Numbering,
        successors: &Successors<'_>,
        modulus: u32,
        of_parents: Option<u32>,
        remainders: &mut [u32],
    ) {
        with_bit_instructions(
            #[inline(always)]
            || {
                let (mut last_parent, mut of_parent) = (usize::MAX, of_parents.unwrap_or(0));
                for ((child, origin), remainder) in successors.children().zip(remainders) {
                    let parent = successors.parent(origin);
                    let Some(change) = PerfectHashView::rank_change(self, numbering, parent, child) else {
                        *remainder =
                            (PerfectHashView::rank(self, numbering, child) % u64::from(modulus)) as u32;
                        continue;
                    };
                    // The successors of one parent follow each other, so its rank is computed once.
                    if of_parents.is_none() && origin != last_parent {
                        last_parent = origin;
                        of_parent =
                            (PerfectHashView::rank(self, numbering, parent) % u64::from(modulus)) as u32;
                    }
                    let sum = of_parent + change.rem_euclid(modulus.into()) as u32;
                    *remainder = sum.min(sum.wrapping_sub(modulus));
                }
            },
        );
    }
}

/// The [`Nblocks`] of any domain.
pub trait NblockView: Send + Sync + sealed::View {
    /// Replaces `nblocks` with the nblock of each node.
    fn nblocks_of(&self, nodes: &Nodes, nblocks: &mut Vec<u64>);

    /// The nblock of `state`.
    fn nblock_of(&self, state: &[u64]) -> u64;

    /// Appends the abstract successors of `nblock` to `successors`.
    fn abstract_successors(&self, nblock: u64, successors: &mut Vec<u64>);

    /// The nblocks that suit so many workers, if the domain has a choice. A search's context gives it those already.
    fn for_workers(&self, workers: usize) -> Option<Arc<dyn NblockView>>;
}

impl<D: Nblocks> NblockView for D {
    fn nblocks_of(&self, nodes: &Nodes, nblocks: &mut Vec<u64>) {
        nblocks.resize(nodes.len(), 0);
        for (nblock, node) in nblocks.iter_mut().zip(nodes.iter()) {
            *nblock = self.nblock(from_words(node.state()));
        }
    }

    fn nblock_of(&self, state: &[u64]) -> u64 {
        self.nblock(from_words(state))
    }

    fn abstract_successors(&self, nblock: u64, successors: &mut Vec<u64>) {
        self.nblock_successors(nblock, |successor| successors.push(successor));
    }

    fn for_workers(&self, workers: usize) -> Option<Arc<dyn NblockView>> {
        Some(Arc::new(self.with_nblocks_for(workers)?))
    }
}

/// The [`PairwiseHeuristic`] of any domain.
pub trait PairwiseView: Send + Sync + sealed::View {
    /// At most the cost of the cheapest path from `from` to `to`.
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
    fn variable(&self, feature: usize) -> Option<usize>;
    fn operators(&self, emit: &mut dyn FnMut(&[usize], &[usize]));
}

impl<D: TransitionGraphs> TransitionView for D {
    fn transitions(&self, emit: &mut dyn FnMut(usize, usize, f64)) {
        TransitionGraphs::transitions(self, emit);
    }

    fn variable(&self, feature: usize) -> Option<usize> {
        self.feature_variable(feature)
    }

    fn operators(&self, emit: &mut dyn FnMut(&[usize], &[usize])) {
        self.feature_operators(emit);
    }
}

/// The [`Edges`] of any domain, for the contract checker.
pub(crate) trait EdgeView: Send + Sync {
    fn successors_by_edges(&self, state: &[u64]) -> Vec<(Vec<u64>, Cost)>;
}

impl<D: Edges> EdgeView for D {
    fn successors_by_edges(&self, state: &[u64]) -> Vec<(Vec<u64>, Cost)> {
        let edges =
            (0..self.edge_count(from_words(state))).filter_map(|index| self.edge(from_words(state), index));
        edges.map(|(child, cost)| (words_of(&child).to_vec(), cost)).collect()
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

/// The optional parts that one problem has declared.
#[derive(Clone, Default)]
pub(crate) struct Views {
    pub features: Option<Arc<dyn FeatureView>>,
    pub abstract_features: Option<Projection>,
    pub abstract_state: Option<Projection>,
    pub transitions: Option<Arc<dyn TransitionView>>,
    pub coordinates: Option<Arc<dyn CoordinateView>>,
    pub ranks: Option<Arc<dyn PerfectHashView>>,
    pub nblocks: Option<Arc<dyn NblockView>>,
    pub pairwise: Option<Arc<dyn PairwiseView>>,
    pub edges: Option<Arc<dyn EdgeView>>,
}

impl Views {
    pub fn has(&self, capability: Capability) -> bool {
        match capability {
            Capability::Features => self.features.is_some(),
            Capability::AbstractFeatures => self.abstract_features.is_some() || self.transitions.is_some(),
            Capability::AbstractState => self.abstract_state.is_some(),
            Capability::TransitionGraphs => self.transitions.is_some(),
            Capability::Coordinates => self.coordinates.is_some(),
            Capability::PerfectHash => self.ranks.is_some(),
            Capability::Nblocks => self.nblocks.is_some(),
            Capability::PairwiseHeuristic => self.pairwise.is_some(),
            Capability::Edges => self.edges.is_some(),
        }
    }
}
