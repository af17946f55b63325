//! The built-in work distributions.

mod afg;
mod auto;
mod cut;
mod dynamic_abstraction;
mod graz;
mod hash;
mod hyperplane;
mod operator_zobrist;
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
        afg::greedy(),
        afg::fluency(),
        operator_zobrist::entry(),
        dynamic_abstraction::entry(),
        auto::entry(),
    ]
}
