//! The built-in work distributions.

mod auto;
mod cut;
mod graz;
mod hash;
mod hyperplane;
mod perfect;
mod random;
mod zobrist;

use crate::kit::distribution::DistributionEntry;

/// The first is the default.
pub(crate) fn entries() -> Vec<DistributionEntry> {
    vec![
        zobrist::plain(),
        zobrist::abstract_features(),
        zobrist::abstract_state(),
        perfect::lexicographic(),
        perfect::burns(),
        hash::entry(),
        random::entry(),
        hyperplane::entry(),
        graz::entry(),
        auto::entry(),
    ]
}
