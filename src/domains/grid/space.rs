//! The tuned expansion of grid cells.
//!
//! A node skips its parent, and every cell that its parent can move to. The direct move is always
//! cheaper than the two, so these successors would be dropped as duplicates anyway.

use super::map::DIRECTIONS;
use super::search_graph::{Distance, Grid};
use crate::kit::domain::{Domain, Profile, Space, SpaceExpander};
use crate::store::{Batch, Cost, Node, Shape};
use std::sync::Arc;

/// A node's link is the direction of the move to it. Costs are stored in six bytes.
pub(crate) type GridLayout = Shape<u64, u8, 5>;

const ROOT: u8 = 8;
/// The direction that undoes each of `DIRECTIONS`.
const OPPOSITE_DIRECTIONS: [usize; 8] = [3, 2, 1, 0, 7, 6, 5, 4];

/// The exits worth taking, by a node's link and its parent's exits.
static WORTHWHILE: std::sync::LazyLock<[[u8; 256]; 9]> = std::sync::LazyLock::new(|| {
    let worthwhile = |arrival: (i32, i32), parent_exits: usize, onward: (i32, i32)| {
        let both = (arrival.0 + onward.0, arrival.1 + onward.1);
        both != (0, 0)
            && DIRECTIONS
                .iter()
                .position(|&direct| direct == both)
                .is_none_or(|direct| parent_exits >> direct & 1 == 0)
    };
    std::array::from_fn(|link| {
        std::array::from_fn(|parent_exits| {
            let keeps = |exit: &usize| {
                DIRECTIONS
                    .get(link)
                    .is_none_or(|&arrival| worthwhile(arrival, parent_exits, DIRECTIONS[*exit]))
            };
            (0..8).filter(keeps).map(|exit| 1 << exit).sum()
        })
    })
});

pub(crate) struct GridSpace {
    grid: Arc<Grid>,
    distance: Distance,
    /// By link; the root's step is 0.
    steps: [u64; 16],
    costs: [Cost; 8],
    worthwhile: &'static [[u8; 256]; 9],
}

impl GridSpace {
    pub fn new(grid: Arc<Grid>, zero_heuristic: bool) -> Self {
        let distance = if zero_heuristic {
            Distance { straight: 0, bonus: 0, ..grid.distance() }
        } else {
            grid.distance()
        };
        let steps = std::array::from_fn(|link| if link < 8 { grid.map.step(link) } else { 0 });
        let costs = std::array::from_fn(|direction| grid.moves.cost(direction));
        Self { grid, distance, steps, costs, worthwhile: &WORTHWHILE }
    }
}

impl Space<GridLayout> for GridSpace {
    fn profile(&self) -> Profile {
        Profile { dense: Some(self.grid.map.states()), ..Profile::default() }
    }

    fn start(&self) -> u64 {
        self.grid.start
    }

    fn node(&self, state: u64) -> Node<GridLayout> {
        Node::new(state, 0, self.distance.of(state), ROOT)
    }

    fn is_goal(&self, state: u64) -> bool {
        self.grid.is_goal(state)
    }

    fn expander(&self) -> Box<dyn SpaceExpander<GridLayout> + '_> {
        Box::new(self)
    }

    fn parents(&self, state: u64, (): (), emit: &mut dyn FnMut(u64, Cost)) {
        for direction in OPPOSITE_DIRECTIONS {
            let parent = state.wrapping_sub(self.steps[direction]);
            let is_on_map = parent < self.grid.map.states() as u64;
            if is_on_map && (self.grid.map.exits(parent) & self.grid.moves.mask()) >> direction & 1 == 1 {
                emit(parent, self.costs[direction]);
            }
        }
    }
}

impl SpaceExpander<GridLayout> for &GridSpace {
    fn expand(&mut self, parents: &[Node<GridLayout>], children: &mut Batch<GridLayout>) {
        let (map, allowed) = (&*self.grid.map, self.grid.moves.mask());
        children.clear();
        let slots = children.room(8 * parents.len() + 1);
        let mut len = 0;
        for (origin, parent) in (0..).zip(parents) {
            let link = usize::from(parent.link);
            let before = map.exits(parent.state.wrapping_sub(self.steps[link % 16])) & allowed;
            let mut exits =
                u32::from(map.exits(parent.state) & allowed & self.worthwhile[link][usize::from(before)]);
            // Most cells have three successors or a few more, so they are made three at a time
            // whether or not they exist, and the count keeps the real ones.
            while exits != 0 {
                for _ in 0..3 {
                    let direction = exits.trailing_zeros() as usize % 8;
                    let (state, g) =
                        (parent.state.wrapping_add(self.steps[direction]), parent.g + self.costs[direction]);
                    slots[len] = Node { state, g, h: self.distance.of(state), origin, link: direction as u8 };
                    len += usize::from(exits != 0);
                    exits &= exits.wrapping_sub(1);
                }
            }
        }
        children.set_len(len);
    }
}
