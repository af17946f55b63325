//! The link of a sliding-tile node: one byte that records the move that generated the node.

use super::packing::Packing;
use crate::store::{Layout, words_of};
use std::marker::PhantomData;

/// A node's link is four times the blank's cell, plus the direction in which the blank moved to get there.
/// The root's link is `ROOT` plus the blank's cell. Costs are stored in a byte.
#[derive(Clone, Copy)]
pub(crate) struct TileLayout<P>(PhantomData<P>);

impl<P: Packing> Layout for TileLayout<P> {
    type State = P;
    type Link = u8;
    type CostTail = [u8; 0];

    const HAS_SHORT_KEY: bool = size_of::<P>() == 8;

    /// Leaves out cells 0 and 15. The other cells say which two tiles those hold, and only one order of the two can be reached. That is
    /// because the two cells are an even number of moves apart on every board of 16 cells.
    #[inline(always)]
    fn short_key(state: P) -> u64 {
        words_of(&state)[0] << 4 >> 8
    }
}

pub(super) const ROOT: u8 = 128;

#[inline(always)]
pub(super) fn blank_of(link: u8) -> usize {
    usize::from(if link < ROOT { link / 4 } else { link - ROOT })
}
