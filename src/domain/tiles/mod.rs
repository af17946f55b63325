//! The sliding-tile puzzle, for any board of up to 25 cells and any goal.
//!
//! ```
//! use parsearch::domain::tiles::{Board, Tiles};
//! use parsearch::{Problem, Registry, Settings};
//!
//! let start: Board = "1 2 0 / 3 4 5 / 6 7 8".parse()?;
//! let goal = Board::blank_first(start.size());
//! let tiles = Tiles::<u64>::new(&start, &goal)?;
//! let manhattan = tiles.manhattan();
//! let problem = Problem::builder(tiles).with_features().heuristic(manhattan);
//!
//! let settings = Settings::new().with("algorithm", "hda").with("threads", 2);
//! let outcome = Registry::new().solve(&problem, &settings)?;
//! assert_eq!(outcome.solution, ["2", "1"]);
//! # Ok::<(), parsearch::Error>(())
//! ```

mod board;
mod conflict;
pub(crate) mod generate;
mod manhattan;
mod packing;
pub(crate) mod pdb;
pub(crate) mod read;
pub(crate) mod space;
mod structure;
#[cfg(target_arch = "x86_64")]
mod vector;

pub use board::{Board, Size};
pub use conflict::LinearConflict;
pub use manhattan::Manhattan;
pub use packing::Packing;

use super::{Cost, Domain, Predecessors};
use crate::error::{Error, Result};

/// Tables indexed by tile or cell have this length, so that a masked index needs no check.
const SLOTS: usize = 32;

/// One puzzle. `P` is `u64` for up to 16 cells and `u128` for any board.
#[derive(Clone, Debug)]
pub struct Tiles<P> {
    size: Size,
    start: P,
    goal: P,
    /// The region of each cell, for abstract features.
    regions: Vec<u8>,
    /// The tiles whose cells make the abstract state.
    abstraction_tiles: Vec<u8>,
}

impl<P: Packing> Tiles<P> {
    /// Refuses a goal of another size or one that `start` cannot reach, and a board too large for `P`.
    pub fn new(start: &Board, goal: &Board) -> Result<Self> {
        let tiles = Self::unchecked(start, goal)?;
        if !start.can_reach(goal) {
            return Err(Error::input("the goal cannot be reached from this board"));
        }
        Ok(tiles)
    }

    /// As [`Self::new`], for a goal that may be out of reach.
    pub(crate) fn unchecked(start: &Board, goal: &Board) -> Result<Self> {
        let size = start.size();
        if goal.size() != size {
            return Err(Error::option(
                "goal",
                format!("the goal is {} and the board is {size}", goal.size()),
            ));
        }
        if size.cells() > P::MOST_CELLS {
            return Err(Error::input(format!(
                "a {size} board does not fit a state of {} bits",
                8 * size_of::<P>()
            )));
        }
        let (start, goal) = (P::pack(start.tiles()), P::pack(goal.tiles()));
        Ok(Self { size, start, goal, regions: structure::halves(size), abstraction_tiles: vec![1, 2, 3] })
    }

    /// The board's size.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The board that `state` stands for.
    pub fn board(&self, state: P) -> Result<Board> {
        Board::new(self.size, (0..self.size.cells()).map(|cell| state.tile(cell) as u8).collect())
    }

    /// The Manhattan distance to this puzzle's goal.
    pub fn manhattan(&self) -> Manhattan {
        Manhattan::new(self.size, self.goal)
    }

    /// The Manhattan distance with linear conflicts.
    pub fn linear_conflict(&self) -> LinearConflict {
        LinearConflict::new(self.size, self.goal)
    }
}

impl<P: Packing> Domain for Tiles<P> {
    type State = P;

    fn start(&self) -> P {
        self.start
    }

    fn is_goal(&self, state: P) -> bool {
        state == self.goal
    }

    fn successors(&self, state: P, mut emit: impl FnMut(P, Cost)) {
        let blank = state.cell(0);
        for cell in self.size.neighbours(blank).into_iter().flatten() {
            emit(state.slide(state.tile(cell), P::cell_pair(cell, blank)), 1);
        }
    }

    fn move_name(&self, from: P, to: P) -> String {
        from.moved(to).0.to_string()
    }

    fn state_text(&self, state: P) -> Option<String> {
        self.board(state).ok().map(|board| format!("{board:#}"))
    }
}

impl<P: Packing> Predecessors for Tiles<P> {
    fn predecessors(&self, state: P, mut emit: impl FnMut(P)) {
        self.successors(state, |neighbour, _| emit(neighbour));
    }
}
