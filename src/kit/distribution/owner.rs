//! The contract of a work distribution.

use crate::kit::domain::Successors;
use crate::store::Nodes;

/// A function from states to workers. A state is given as its packed words.
///
/// Duplicates are found only where one state always has one owner.
pub trait Distribution: Send + Sync {
    /// The owner of `state`, below [`Context::workers`](super::Context::workers).
    fn owner(&self, state: &[u64]) -> usize;

    /// Whether a state always goes to its [`Self::owner`]. If not, [`Self::assign`] may choose
    /// freely, and the path is rebuilt by asking every worker.
    fn is_fixed(&self) -> bool {
        true
    }

    /// Writes the owner of each successor. Override it where the parent makes that cheaper.
    fn assign(&self, successors: &Successors<'_>, owners: &mut [u32]) {
        for ((state, _), owner) in successors.children().zip(owners) {
            *owner = u32::try_from(self.owner(state)).unwrap_or(u32::MAX);
        }
    }

    /// As [`Self::assign`], for parents that are known to be the worker's own.
    #[doc(hidden)]
    fn assign_from_own_parents(&self, successors: &Successors<'_>, owners: &mut [u32], _: OwnParents) {
        self.assign(successors, owners);
    }

    /// Itself, if it is Zobrist hashing. An expander can then find the owners as it goes.
    #[doc(hidden)]
    fn as_zobrist(&self, _: OwnParents) -> Option<&dyn ZobristKeys> {
        None
    }
}

/// Zobrist hashing as an expander needs it. No other crate can name this trait.
pub trait ZobristKeys: Sync {
    /// What `derive` makes of the keys by feature. It is made once for all workers.
    fn move_keys(&self, derive: &dyn Fn(&[u32]) -> Vec<u32>) -> &[u32];

    /// Makes `hashes` begin with those of `parents`, which are the `worker`'s own. Pass the same vector each time.
    fn hash_parents(&self, parents: &Nodes, worker: usize, hashes: &mut Vec<u32>);
}

/// Proof that the worker which expanded the parents is their owner under the distribution that is given
/// this value. No other crate can name it, so a wrapper can never pass the claim on to the distribution
/// inside it, for which it might be false.
pub struct OwnParents(pub(crate) ());
