//! The tuned expansion of tile boards: table-driven, without a branch, and never back to the parent.

use super::conflict::LinearConflict;
use super::links::{ROOT, TileLayout};
use super::packing::{Packing, SLOTS};
use super::puzzle::Tiles;
use crate::kit::domain::{
    Domain, IterationCounts, Kernel, Predecessors, Profile, Simd, Space, SpaceExpander,
};
use crate::machine::with_bit_instructions;
use crate::store::{Batch, Cost, Destination, Generate, Node, Targets, ZobristOwners};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HeuristicKind {
    Zero,
    Manhattan,
    LinearConflict,
}

/// The move that leads to a node with some link.
#[derive(Clone, Copy)]
struct Move<P> {
    pair: P,
    /// Where the tile comes from, and where it goes.
    cell: u8,
    to_cell: u8,
    /// The change of h, by tile.
    changes: [i8; SLOTS],
}

/// The links of a node's successors, in the order up, left, right, down. The last is repeated to fill the array.
#[derive(Clone, Copy, Default)]
struct Onward {
    links: [u8; 4],
    count: u8,
}

pub(crate) struct TileSpace<P> {
    tiles: Arc<Tiles<P>>,
    cells: usize,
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
                    links[usize::from(*count)..].fill(link as u8);
                    *count += 1;
                }
            }
        }
        Self { cells: tiles.size.cells(), tiles, estimate, conflicts, moves, onward }
    }

    /// Calls `emit` with the link of each move onward from `link`, and returns their number. That number cannot be predicted, so
    /// there are always three calls, each of which says whether its move is a new one. Only the root can have a fourth move.
    #[inline(always)]
    pub(super) fn each_move(&self, link: u8, mut emit: impl FnMut(u8, bool)) -> usize {
        let Onward { links, count } = self.onward[usize::from(link)];
        emit(links[0], true);
        emit(links[1], count > 1);
        emit(links[2], count > 2);
        if count == 4 {
            std::hint::cold_path();
            emit(links[3], true);
        }
        count.into()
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

    /// The two features of which the move of `link` exchanges one for the other.
    #[inline(always)]
    pub(super) fn changed_features(&self, link: u8, tile: usize) -> [usize; 2] {
        let step = &self.moves[usize::from(link % ROOT)];
        [step.cell, step.to_cell].map(|cell| tile * self.cells + usize::from(cell))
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
        Profile { check_on_insert: false, surely_ends: true, writes_in_place, ..Profile::default() }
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
        Box::new(self)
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

impl<P: Packing> Generate<TileLayout<P>> for &TileSpace<P> {
    #[inline(always)]
    fn generate(
        &mut self,
        parents: &[Node<TileLayout<P>>],
        destination: &mut impl Destination<TileLayout<P>>,
    ) -> usize {
        let (space, mut generated) = (*self, 0);
        for (origin, parent) in (0..).zip(parents) {
            let parent = *parent;
            generated += space.each_move(
                parent.link,
                #[inline(always)]
                |link, exists| {
                    let (_, tile) = space.slide(parent.state, link);
                    destination.put(
                        space.child(&parent, origin, link),
                        exists,
                        space.changed_features(link, tile),
                    );
                },
            );
        }
        generated
    }
}

impl<P: Packing> SpaceExpander<TileLayout<P>> for &TileSpace<P> {
    fn expand_into(
        &mut self,
        parents: &[Node<TileLayout<P>>],
        targets: Targets<'_, '_>,
        owners: Option<ZobristOwners<'_>>,
        staged: &mut Batch<TileLayout<P>>,
    ) -> usize {
        with_bit_instructions(
            #[inline(always)]
            || targets.fill(self, parents, owners, staged),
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
        if self.estimate != HeuristicKind::Manhattan {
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
            let Onward { links, count } = self.onward[usize::from(link)];
            for index in (0..3).rev() {
                let child = self.child(&parent, origin + 1, links[index]);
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
        children.refill(4 * parents.len(), |slots| self.generate(parents, slots));
        if self.estimate == HeuristicKind::LinearConflict {
            for child in children.iter_mut() {
                child.h = child
                    .h
                    .wrapping_add(self.conflicts.change(parents[child.origin as usize].state, child.state));
            }
        }
    }
}
