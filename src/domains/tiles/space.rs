//! The tuned expansion of tile boards: table-driven, without a branch, and never back to the parent.

use super::conflict::LinearConflict;
use super::links::{ROOT, TileLayout};
use super::packing::{Packing, SLOTS};
use super::puzzle::Tiles;
use crate::kit::domain::{
    Domain, IterationCounts, Kernel, Predecessors, Profile, Simd, Space, SpaceExpander,
};
use crate::machine::with_bit_instructions;
use crate::store::{Batch, Cost, Destination, Generate, Layout, Node, Targets};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HeuristicKind {
    Zero,
    Manhattan,
    LinearConflict,
}

/// The move that leads to a node with some link.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Move<P> {
    pair: P,
    /// Where the tile comes from, and where it goes.
    cell: u8,
    to_cell: u8,
    /// The change of h, by tile.
    changes: [i8; SLOTS],
}

/// The links of a node's successors, in the order up, left, right, down.
#[derive(Clone, Copy, Default)]
struct Onward {
    links: [u32; 4],
    count: u8,
}

pub(crate) struct TileSpace<P> {
    tiles: Arc<Tiles<P>>,
    estimate: HeuristicKind,
    conflicts: LinearConflict,
    moves: [Move<P>; ROOT as usize],
    onward: [Onward; 256],
}

impl<P: Packing> TileSpace<P> {
    pub fn new(tiles: Arc<Tiles<P>>, estimate: HeuristicKind) -> Self {
        let conflicts = tiles.linear_conflict();
        let manhattan = (estimate != HeuristicKind::Zero).then_some(&conflicts.manhattan);
        let mut moves = [Move { pair: P::zeroed(), cell: 0, to_cell: 0, changes: [0; SLOTS] }; ROOT as usize];
        let mut onward = [Onward::default(); 256];
        let distance = |tile, cell| manhattan.map_or(0, |manhattan| manhattan.distance(tile, cell) as i8);
        for blank in 0..tiles.size.cells() {
            for (direction, cell) in tiles.size.neighbours(blank).into_iter().enumerate() {
                let Some(cell) = cell else { continue };
                let link = 4 * cell + direction;
                let changes = std::array::from_fn(|tile| distance(tile, blank) - distance(tile, cell));
                moves[link] =
                    Move { pair: P::cell_pair(cell, blank), cell: cell as u8, to_cell: blank as u8, changes };
                let arrivals =
                    (0..4).filter(|arrival| arrival + direction != 3).map(|arrival| 4 * blank + arrival);
                for before in arrivals.chain([usize::from(ROOT) + blank]) {
                    let Onward { links, count } = &mut onward[before];
                    links[usize::from(*count)] = link as u32;
                    *count += 1;
                }
            }
        }
        Self { tiles, estimate, conflicts, moves, onward }
    }

    /// Lists the moves of `parents`, and returns their number. That number cannot be predicted for one parent, so all of a parent's four
    /// slots are written, and the next parent's overwrite those that are not needed.
    #[inline(always)]
    pub(super) fn list_moves<L: Layout<Link = u8>>(
        &self,
        parents: &[Node<L>],
        moves: &mut MoveList,
    ) -> usize {
        if moves.slots.len() < 4 * parents.len() {
            moves.slots.resize(4 * parents.len(), 0);
        }
        let (slots, mut len) = (&mut moves.slots[..], 0);
        for (origin, parent) in (0..).zip(parents) {
            let Onward { links, count } = &self.onward[usize::from(parent.link)];
            slots[len..len + 4].copy_from_slice(&links.map(|link| origin << 8 | link));
            len += usize::from(*count);
        }
        moves.len = len;
        len
    }

    /// Calls `emit` with the link of each move onward from `link`, and whether that move exists.
    #[inline(always)]
    pub(super) fn each_move(&self, link: u8, mut emit: impl FnMut(u8, bool)) {
        let &Onward { ref links, count } = &self.onward[usize::from(link)];
        for index in 0..3 {
            emit(links[usize::from(index)] as u8, index < count);
        }
        if count == 4 {
            emit(links[3] as u8, true);
        }
    }

    /// What h gains when `tile` makes the move of `link`.
    #[inline(always)]
    pub(super) fn change(&self, link: u8, tile: u8) -> i8 {
        self.moves[usize::from(link % ROOT)].changes[usize::from(tile) % SLOTS]
    }

    /// The state after the move of `link`, and the tile that moves.
    #[inline(always)]
    pub(super) fn slide(&self, state: P, link: u8) -> (P, usize) {
        let step = &self.moves[usize::from(link % ROOT)];
        let tile = state.tile(step.cell.into());
        (state.slide(tile, step.pair), tile)
    }

    /// The tile that the move of `link` has just moved.
    pub(super) fn moved_tile(&self, state: P, link: u8) -> usize {
        let (_, low, high) = self.moves[usize::from(link % ROOT)].pair.moved(P::zeroed());
        state.tile(low) + state.tile(high)
    }

    #[inline(always)]
    fn child(&self, parent: &Node<TileLayout<P>>, origin: u32, link: u8) -> Node<TileLayout<P>> {
        let (state, tile) = self.slide(parent.state, link);
        Node {
            state,
            g: parent.g + 1,
            h: parent.h.wrapping_add_signed(self.change(link, tile as u8).into()),
            origin,
            link,
        }
    }
}

impl<P: Packing> Space<TileLayout<P>> for TileSpace<P> {
    fn profile(&self) -> Profile {
        let writes_in_place = self.estimate != HeuristicKind::LinearConflict;
        Profile {
            check_on_insert: false,
            surely_ends: true,
            writes_in_place,
            largest_step: Some(1),
            ..Profile::default()
        }
    }

    fn start(&self) -> P {
        self.tiles.start
    }

    fn node(&self, state: P) -> Node<TileLayout<P>> {
        let h = match self.estimate {
            HeuristicKind::Zero => 0,
            HeuristicKind::Manhattan => self.conflicts.manhattan.of(state),
            HeuristicKind::LinearConflict => self.conflicts.of(state),
        };
        Node::new(state, 0, h, ROOT + state.cell(0) as u8)
    }

    fn is_goal(&self, state: P) -> bool {
        self.tiles.is_goal(state)
    }

    fn expander(&self) -> Box<dyn SpaceExpander<TileLayout<P>> + '_> {
        Box::new(TileExpander::new(self))
    }

    fn move_keys(&self, feature_keys: &[u32]) -> Vec<u32> {
        let cells = self.tiles.size.cells();
        let mut move_keys = vec![0; 4 * cells * SLOTS];
        for (step, keys) in self.moves.iter().zip(move_keys.chunks_mut(SLOTS)) {
            for (key, of_tile) in keys.iter_mut().zip(feature_keys.chunks(cells)) {
                *key = of_tile[usize::from(step.cell)] ^ of_tile[usize::from(step.to_cell)];
            }
        }
        move_keys
    }

    fn parents(&self, state: P, (): (), emit: &mut dyn FnMut(P, Cost)) {
        self.tiles.predecessors(state, |parent| emit(parent, 1));
    }

    fn arrival_cost(&self, _: &Node<TileLayout<P>>) -> Cost {
        1
    }

    fn kernel(&self, simd: Simd) -> Option<Box<dyn Kernel<TileLayout<P>> + '_>> {
        #[cfg(target_arch = "x86_64")]
        if self.estimate == HeuristicKind::Manhattan {
            return Some(Box::new(super::vector::SimdKernel::new(&self.tiles, simd)?));
        }
        let _ = simd;
        None
    }
}

/// The moves of a batch.
#[derive(Default)]
pub(super) struct MoveList {
    slots: Vec<u32>,
    len: usize,
}

impl MoveList {
    /// The position of each move's parent, and the link of its successor.
    #[inline(always)]
    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, u8)> {
        self.slots[..self.len].iter().map(|&listed| (listed >> 8, listed as u8))
    }
}

/// What the move of `link` changes of a Zobrist hash, from the table of [`Space::move_keys`].
#[inline(always)]
pub(super) fn hash_change(move_keys: &[u32], link: u8, tile: usize) -> u32 {
    move_keys[usize::from(link % ROOT) * SLOTS + tile]
}

pub(super) struct TileExpander<'a, P> {
    space: &'a TileSpace<P>,
    moves: MoveList,
}

impl<'a, P> TileExpander<'a, P> {
    pub fn new(space: &'a TileSpace<P>) -> Self {
        Self { space, moves: MoveList::default() }
    }
}

impl<P: Packing> Generate<TileLayout<P>> for TileExpander<'_, P> {
    #[inline(always)]
    fn list_moves(&mut self, parents: &[Node<TileLayout<P>>]) -> usize {
        self.space.list_moves(parents, &mut self.moves)
    }

    #[inline(always)]
    fn make_moves(
        &mut self,
        parents: &[Node<TileLayout<P>>],
        destination: &mut impl Destination<TileLayout<P>>,
    ) {
        let space = self.space;
        for (origin, link) in self.moves.iter() {
            let parent = &parents[origin as usize];
            let (_, tile) = space.slide(parent.state, link);
            destination.put(space.child(parent, origin, link), |keys| hash_change(keys, link, tile));
        }
    }
}

impl<P: Packing> SpaceExpander<TileLayout<P>> for TileExpander<'_, P> {
    fn expand_into(
        &mut self,
        parents: &[Node<TileLayout<P>>],
        targets: Targets<'_, '_>,
        staged: &mut Batch<TileLayout<P>>,
    ) -> usize {
        with_bit_instructions(
            #[inline(always)]
            || targets.fill(self, parents, staged),
        )
    }

    fn dive(
        &mut self,
        stack: &mut Batch<TileLayout<P>>,
        path: &mut Batch<TileLayout<P>>,
        bound: Cost,
        limit: u64,
        counts: &mut IterationCounts,
    ) {
        if self.space.estimate != HeuristicKind::Manhattan {
            return;
        }
        // No path is longer than the bound, and each of its nodes leaves at most three on the stack.
        let (mut len, mut depth) = (stack.len(), path.len());
        stack.clear();
        path.clear();
        let (nodes, visited) = (stack.room(len + 3 * (bound as usize + 2)), path.room(bound as usize + 1));
        let (first_len, mut expanded, mut generated) = (len, 0, 0);
        while expanded < limit && len > 0 && nodes[len - 1].h > 0 {
            len -= 1;
            // Field by field: one wide load could not take its bytes from the narrow stores just made.
            let Node { state, h, origin, link, .. } = nodes[len];
            let parent = Node { state, g: origin.into(), h, origin, link };
            visited[origin as usize] = parent;
            depth = origin as usize + 1;
            // Only the root has four moves, and it is never left to this loop.
            let &Onward { ref links, count } = &self.space.onward[usize::from(link)];
            for index in (0..3).rev() {
                let child = self.space.child(&parent, origin + 1, links[index] as u8);
                nodes[len] = child;
                len += usize::from((index < usize::from(count)) & (child.g.wrapping_add(child.h) <= bound));
            }
            expanded += 1;
            generated += u64::from(count);
        }
        stack.set_len(len);
        path.set_len(depth);
        counts.expanded += expanded;
        counts.generated += generated;
        // A move raises f by 2 or not at all.
        if generated + first_len as u64 > expanded + len as u64 {
            counts.next_bound = counts.next_bound.min(bound + 2);
        }
    }

    fn expand(&mut self, parents: &[Node<TileLayout<P>>], children: &mut Batch<TileLayout<P>>) {
        self.fill_batch(parents, children);
        if self.space.estimate == HeuristicKind::LinearConflict {
            for child in children.iter_mut() {
                child.h = child.h.wrapping_add(
                    self.space.conflicts.change(parents[child.origin as usize].state, child.state),
                );
            }
        }
    }
}
