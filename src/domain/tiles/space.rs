//! The tuned expansion of tile boards: table-driven, without a branch, and never back to the parent.

use super::{Manhattan, Packing, SLOTS, Tiles};
use crate::domain::space::{Batch, Expander, MOST_PARENTS, Node, Profile, Shape, Space};
use crate::domain::{Cost, Domain, Predecessors};
use std::sync::Arc;

/// A node's link is four times its blank's cell, plus the direction in which the blank got there.
/// The root's is `ROOT` plus its blank's cell. Costs are stored in a byte.
pub(crate) type TileLayout<P> = Shape<P, u8, 0>;

const ROOT: u8 = 128;

/// The move that leads to a node with some link.
#[derive(Clone, Copy)]
struct Move<P> {
    pair: P,
    /// Where the tile comes from.
    cell: u8,
    /// The change of h, by tile.
    changes: [i8; SLOTS],
}

/// The links of a node's successors, in the order up, left, right, down.
#[derive(Clone, Copy, Default)]
struct Onward {
    links: [u8; 4],
    count: u8,
}

pub(crate) struct TileSpace<P> {
    tiles: Arc<Tiles<P>>,
    root_h: Cost,
    moves: [Move<P>; ROOT as usize],
    onward: [Onward; 256],
}

impl<P: Packing> TileSpace<P> {
    /// Without a `manhattan` distance, h is zero.
    pub fn new(tiles: Arc<Tiles<P>>, manhattan: Option<&Manhattan>) -> Self {
        let mut moves = [Move { pair: P::zeroed(), cell: 0, changes: [0; SLOTS] }; ROOT as usize];
        let mut onward = [Onward::default(); 256];
        let distance = |tile, cell| manhattan.map_or(0, |manhattan| manhattan.distance(tile, cell) as i8);
        for blank in 0..tiles.size.cells() {
            for (direction, cell) in tiles.size.neighbours(blank).into_iter().enumerate() {
                let Some(cell) = cell else { continue };
                let link = 4 * cell + direction;
                let changes = std::array::from_fn(|tile| distance(tile, blank) - distance(tile, cell));
                moves[link] = Move { pair: P::cell_pair(cell, blank), cell: cell as u8, changes };
                let arrivals =
                    (0..4).filter(|arrival| arrival + direction != 3).map(|arrival| 4 * blank + arrival);
                for before in arrivals.chain([usize::from(ROOT) + blank]) {
                    let Onward { links, count } = &mut onward[before];
                    links[usize::from(*count)] = link as u8;
                    *count += 1;
                }
            }
        }
        Self { root_h: manhattan.map_or(0, |manhattan| manhattan.of(tiles.start)), tiles, moves, onward }
    }

    #[inline(always)]
    fn child(&self, parent: &Node<TileLayout<P>>, origin: u32, link: u8) -> Node<TileLayout<P>> {
        let step = &self.moves[usize::from(link % ROOT)];
        let tile = parent.state.tile(step.cell.into());
        let h = parent.h.wrapping_add_signed(step.changes[tile % SLOTS].into());
        Node { state: parent.state.slide(tile, step.pair), g: parent.g + 1, h, origin, link }
    }
}

impl<P: Packing> Space<TileLayout<P>> for TileSpace<P> {
    fn profile(&self) -> Profile {
        Profile {
            consistent: true,
            deferred: false,
            check_on_insert: false,
            most_parents: MOST_PARENTS,
            dense: None,
        }
    }

    fn start(&self) -> P {
        self.tiles.start
    }

    fn root(&self) -> Node<TileLayout<P>> {
        Node::new(self.tiles.start, 0, self.root_h, ROOT + self.tiles.start.cell(0) as u8)
    }

    fn expander(&self) -> Box<dyn Expander<TileLayout<P>> + '_> {
        Box::new(self)
    }

    fn parents(&self, state: P, (): (), emit: &mut dyn FnMut(P, Cost)) {
        self.tiles.predecessors(state, |parent| emit(parent, 1));
    }
}

impl<P: Packing> Expander<TileLayout<P>> for &TileSpace<P> {
    fn is_goal(&self, state: P) -> bool {
        self.tiles.is_goal(state)
    }

    fn expand(&mut self, parents: &[Node<TileLayout<P>>], children: &mut Batch<TileLayout<P>>) {
        children.clear();
        let slots = children.room(4 * parents.len());
        let mut len = 0;
        for (origin, parent) in (0..).zip(parents) {
            let Onward { links, count } = self.onward[usize::from(parent.link)];
            let slots = &mut slots[len..len + 4];
            // Three moves are made whether or not they exist, and the count keeps the real ones.
            for index in 0..3 {
                slots[index] = self.child(parent, origin, links[index]);
            }
            if count == 4 {
                slots[3] = self.child(parent, origin, links[3]);
            }
            len += usize::from(count);
        }
        children.set_len(len);
    }
}
