//! The structure of a domain that distributions and some searches exploit.

use super::traits::Domain;

/// States as sets of numbered features, such as "tile 3 is in cell 7". Zobrist hashing needs it.
pub trait Features: Domain {
    /// Features are numbered from 0 to below this count.
    fn feature_count(&self) -> usize;

    /// Calls `emit` once with each feature of `state`.
    fn features(&self, state: Self::State, emit: impl FnMut(usize));

    /// Calls `emit` with each feature that only one of `parent` and its successor `child` has.
    /// A feature that both have may be given twice, as it is by default.
    #[inline(always)]
    fn feature_changes(&self, parent: Self::State, child: Self::State, mut emit: impl FnMut(usize)) {
        self.features(parent, &mut emit);
        self.features(child, emit);
    }
}

/// A projection that groups features, so that most moves change no group.
pub trait AbstractFeatures: Features {
    /// The group of `feature`, as any number; `None` ignores the feature.
    fn abstract_feature(&self, feature: usize) -> Option<usize>;
}

/// A projection of whole states onto a small abstract space.
pub trait AbstractState: Features {
    /// What the abstract state keeps of `feature`, as any number; `None` if it keeps nothing.
    fn abstract_state_feature(&self, feature: usize) -> Option<usize>;
}

/// Features as the values of variables, with the changes of value that moves can make.
pub trait TransitionGraphs: Features {
    /// Calls `emit` with each pair of features of which a move can replace the first by the second, and a
    /// weight for how often that happens. The weights of a pair add up. Connected features are one variable.
    fn transitions(&self, emit: impl FnMut(usize, usize, f64));

    /// The variable that `feature` is a value of, as any number, for a domain whose transitions do not connect all the values
    /// of each variable. It must answer for every feature or for none.
    fn feature_variable(&self, feature: usize) -> Option<usize> {
        let _ = feature;
        None
    }

    /// Calls `emit` with the features that each operator needs, and with those that it makes true. By default each transition
    /// is an operator of its own, which suits a domain whose moves change one variable.
    fn feature_operators(&self, mut emit: impl FnMut(&[usize], &[usize])) {
        self.transitions(|from, to, _| emit(&[from], &[to]));
    }
}

/// States as points of a lattice, with a feature for each coordinate's value.
pub trait Coordinates: Features {
    /// The value that `feature` gives its coordinate.
    fn coordinate(&self, feature: usize) -> u64;

    /// The sum of the coordinates' largest values.
    fn total_length(&self) -> u64;
}

/// A partition of the states into nblocks, with the abstract graph of the moves between them.
pub trait Nblocks: Domain {
    /// The nblock of `state`. The numbers need not be dense.
    fn nblock(&self, state: Self::State) -> u64;

    /// Calls `emit` with every other nblock that one move from a state of `nblock` can reach.
    fn nblock_successors(&self, nblock: u64, emit: impl FnMut(u64));

    /// This problem with the nblocks that suit a search on so many workers, if it has a choice of them. Fewer
    /// nblocks mean fewer switches and fuller batches, and more let more workers hold one at a time.
    fn with_nblocks_for(&self, workers: usize) -> Option<Self>
    where
        Self: Sized,
    {
        let _ = workers;
        None
    }
}

/// A numbering of the states in which no two share a number.
pub trait PerfectHash: Domain {
    /// The number of `state`.
    fn rank(&self, state: Self::State) -> u64;

    /// The number that Burns's and Jinnai's programs give `state`, where that is another one.
    fn burns_rank(&self, state: Self::State) -> u64 {
        self.rank(state)
    }

    /// The rank of `child` less that of its `parent`, where that is cheaper to find than a rank.
    fn rank_change(&self, parent: Self::State, child: Self::State) -> Option<i64> {
        let _ = (parent, child);
        None
    }

    /// As [`Self::rank_change`], for [`Self::burns_rank`].
    fn burns_rank_change(&self, parent: Self::State, child: Self::State) -> Option<i64> {
        let _ = (parent, child);
        None
    }
}
