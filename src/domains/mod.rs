//! The built-in domains. Each keeps its parser, its generator and its heuristics in its own folder.

pub mod grid;
mod hanoi;
pub mod msa;
mod pancake;
pub mod planning;
pub mod rotation;
pub mod tiles;

use crate::kit::DomainEntry;

/// The first is the default.
pub(crate) fn entries() -> Vec<DomainEntry> {
    vec![
        tiles::entry(),
        grid::entry(),
        msa::entry(),
        planning::entry(),
        rotation::entry(),
        pancake::entry(),
        hanoi::entry(),
    ]
}
