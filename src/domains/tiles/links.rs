//! What a tile node remembers of the move that made it.

use crate::store::Shape;

/// A node's link is four times its blank's cell, plus the direction in which the blank got there.
/// The root's is `ROOT` plus its blank's cell. Costs are stored in a byte.
pub(crate) type TileLayout<P> = Shape<P, u8, 0>;

pub(super) const ROOT: u8 = 128;

#[inline(always)]
pub(super) fn blank_of(link: u8) -> usize {
    usize::from(if link < ROOT { link / 4 } else { link - ROOT })
}
