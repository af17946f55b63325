//! The heavy puzzle, in which moving tile t costs t. It has the unit puzzle's moves, and each tile's Manhattan distance
//! counts t times.

use super::links::ROOT;
use super::packing::Packing;
use super::puzzle::Tiles;
use super::space::{HeuristicKind, TileSpace};
use crate::kit::domain::{Domain, PairwiseHeuristic, Profile, Space, SpaceExpander};
use crate::store::{Batch, Cost, Destination, Generate, Node, Shape, Targets, ZobristOwners};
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
        self.moves.profile()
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
        Box::new(self)
    }

    fn parents(&self, state: P, (): (), emit: &mut dyn FnMut(P, Cost)) {
        // A move is undone at the same cost.
        self.tiles.successors(state, emit);
    }

    fn arrival_cost(&self, node: &Node<HeavyLayout<P>>) -> Cost {
        if node.link < ROOT { self.moves.moved_tile(node.state, node.link) as Cost } else { 0 }
    }
}

impl<P: Packing> Generate<HeavyLayout<P>> for &HeavySpace<P> {
    #[inline(always)]
    fn generate(
        &mut self,
        parents: &[Node<HeavyLayout<P>>],
        destination: &mut impl Destination<HeavyLayout<P>>,
    ) -> usize {
        let (moves, mut generated) = (&self.moves, 0);
        for (origin, parent) in (0..).zip(parents) {
            generated += moves.each_move(
                parent.link,
                #[inline(always)]
                |link, exists| {
                    let (state, tile) = moves.slide(parent.state, link);
                    let h =
                        parent.h.wrapping_add_signed(i64::from(moves.change(link, tile as u8)) * tile as i64);
                    let child = Node { state, g: parent.g + tile as Cost, h, origin, link };
                    destination.put(child, exists, moves.changed_features(link, tile));
                },
            );
        }
        generated
    }
}

impl<P: Packing> SpaceExpander<HeavyLayout<P>> for &HeavySpace<P> {
    fn expand(&mut self, parents: &[Node<HeavyLayout<P>>], children: &mut Batch<HeavyLayout<P>>) {
        children.refill(4 * parents.len(), |slots| self.generate(parents, slots));
    }

    fn expand_into(
        &mut self,
        parents: &[Node<HeavyLayout<P>>],
        targets: Targets<'_, '_>,
        owners: Option<ZobristOwners<'_>>,
        staged: &mut Batch<HeavyLayout<P>>,
    ) -> usize {
        targets.fill(self, parents, owners, staged)
    }
}
