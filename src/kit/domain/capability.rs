//! The optional parts of a domain, by name.

use crate::error::Error;

/// An optional part of a domain, which a search or a distribution may need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Capability {
    /// [`Features`](super::Features).
    Features,
    /// [`AbstractFeatures`](super::AbstractFeatures), or the transition graphs from which GreedyAFG makes them.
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
    /// [`Edges`](super::Edges).
    Edges,
}

impl Capability {
    /// The error for a run that needs this from a domain that does not declare it.
    pub(crate) fn missing(self) -> Error {
        Error::input(format!("the run needs {}, which this domain does not declare", self.name()))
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
            Self::Edges => "single edges",
        }
    }
}
