//! The heavy puzzle, in which moving tile t costs t. It has the unit puzzle's moves, and each tile's Manhattan distance
//! counts t times.

use super::links::ROOT;
use super::packing::Packing;
use super::puzzle::Tiles;
use super::space::{HeuristicKind, MoveList, TileSpace, hash_change};
use crate::kit::domain::{Domain, PairwiseHeuristic, Profile, Space, SpaceExpander};
use crate::store::{Batch, Cost, Destination, Generate, Node, Shape, Targets};
use std::sync::Arc;

/// As the unit puzzle's, with costs in two bytes.
pub(super) type HeavyLayout<P> = Shape<P, u8, 1>;

pub(super) struct HeavySpace<P> {
    tiles: Arc<Tiles<P>>,
    moves: TileSpace<P>,
    zero_heuristic: bool,
}

impl<P: Packing> HeavySpace<P> {
    pub fn new(tiles: Arc<Tiles<P>>, zero_heuristic: bool) -> Self {
        let estimate = if zero_heuristic { HeuristicKind::Zero } else { HeuristicKind::Manhattan };
        Self { moves: TileSpace::new(tiles.clone(), estimate), tiles, zero_heuristic }
    }
}

impl<P: Packing> Space<HeavyLayout<P>> for HeavySpace<P> {
    fn profile(&self) -> Profile {
        Profile { largest_step: Some(self.tiles.size.cells() as Cost - 1), ..self.moves.profile() }
    }

    fn start(&self) -> P {
        self.tiles.start
    }

    fn node(&self, state: P) -> Node<HeavyLayout<P>> {
        let h = if self.zero_heuristic { 0 } else { self.tiles.between(state, self.tiles.goal) };
        Node::new(state, 0, h, ROOT + state.cell(0) as u8)
    }

    fn is_goal(&self, state: P) -> bool {
        self.tiles.is_goal(state)
    }

    fn expander(&self) -> Box<dyn SpaceExpander<HeavyLayout<P>> + '_> {
        Box::new(HeavyExpander { space: &self.moves, moves: MoveList::default() })
    }

    fn move_keys(&self, feature_keys: &[u32]) -> Vec<u32> {
        self.moves.move_keys(feature_keys)
    }

    fn parents(&self, state: P, (): (), emit: &mut dyn FnMut(P, Cost)) {
        // A move is undone at the same cost.
        self.tiles.successors(state, emit);
    }

    fn arrival_cost(&self, node: &Node<HeavyLayout<P>>) -> Cost {
        if node.link < ROOT { self.moves.moved_tile(node.state, node.link) as Cost } else { 0 }
    }
}

struct HeavyExpander<'a, P> {
    space: &'a TileSpace<P>,
    moves: MoveList,
}

impl<P: Packing> Generate<HeavyLayout<P>> for HeavyExpander<'_, P> {
    #[inline(always)]
    fn list_moves(&mut self, parents: &[Node<HeavyLayout<P>>]) -> usize {
        self.space.list_moves(parents, &mut self.moves)
    }

    #[inline(always)]
    fn make_moves(
        &mut self,
        parents: &[Node<HeavyLayout<P>>],
        destination: &mut impl Destination<HeavyLayout<P>>,
    ) {
        for (origin, link) in self.moves.iter() {
            let parent = &parents[origin as usize];
            let (state, tile) = self.space.slide(parent.state, link);
            let h =
                parent.h.wrapping_add_signed(i64::from(self.space.change(link, tile as u8)) * tile as i64);
            destination.put(Node { state, g: parent.g + tile as Cost, h, origin, link }, |keys| {
                hash_change(keys, link, tile)
            });
        }
    }
}

impl<P: Packing> SpaceExpander<HeavyLayout<P>> for HeavyExpander<'_, P> {
    fn expand(&mut self, parents: &[Node<HeavyLayout<P>>], children: &mut Batch<HeavyLayout<P>>) {
        self.fill_batch(parents, children);
    }

    fn expand_into(
        &mut self,
        parents: &[Node<HeavyLayout<P>>],
        targets: Targets<'_, '_>,
        staged: &mut Batch<HeavyLayout<P>>,
    ) -> usize {
        targets.fill(self, parents, staged)
    }
}
