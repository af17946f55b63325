//! The link of a sliding-tile node: one byte that records the move that generated the node.

use crate::store::Shape;

/// A node's link is four times the blank's cell, plus the direction in which the blank moved to get there.
/// The root's link is `ROOT` plus the blank's cell. Costs are stored in a byte.
pub(crate) type TileLayout<P> = Shape<P, u8, 0>;

pub(super) const ROOT: u8 = 128;

#[inline(always)]
pub(super) fn blank_of(link: u8) -> usize {
    usize::from(if link < ROOT { link / 4 } else { link - ROOT })
}
