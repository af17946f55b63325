//! The gap heuristic (Helmert, 2010), and its weakened form GAP-x (Holte, Felner, Sharon and Sturtevant, 2016).
//!
//! Two neighbours have a *gap* if they are not neighbours in the goal. A flip separates only one pair, so each gap takes a move.

use super::stack::{Pancakes, Stack, flipped_between};
use parsearch::domain::{Cost, Heuristic};

#[derive(Clone, Copy)]
pub struct Gap<const WORDS: usize> {
    pub pancakes: Pancakes<WORDS>,
    /// The x of GAP-x. Two pancakes have no gap if one of them is among the x smallest.
    pub ignored_pancakes: u8,
}

impl<const WORDS: usize> Gap<WORDS> {
    /// 1 if there is a gap below the pancake at `position`.
    #[inline(always)]
    fn gap_below(&self, stack: Stack<WORDS>, position: usize) -> Cost {
        let (upper, lower) = self.pancakes.pair_at(stack, position);
        let lies_on_plate = position + 1 == self.pancakes.count;
        let counts = lies_on_plate | (upper.min(lower) >= self.ignored_pancakes);
        Cost::from(counts & (upper.abs_diff(lower) > 1))
    }
}

impl<const WORDS: usize> Heuristic<Stack<WORDS>> for Gap<WORDS> {
    fn estimate(&mut self, stack: Stack<WORDS>) -> Cost {
        (0..self.pancakes.count).map(|position| self.gap_below(stack, position)).sum()
    }

    /// Only the gap at the spatula changes.
    #[inline(always)]
    fn update(&mut self, parent: Stack<WORDS>, parent_estimate: Cost, child: Stack<WORDS>) -> Cost {
        let last_flipped = flipped_between(parent, child) - 1;
        parent_estimate + self.gap_below(child, last_flipped) - self.gap_below(parent, last_flipped)
    }

    fn is_consistent(&self) -> bool {
        true
    }
}
