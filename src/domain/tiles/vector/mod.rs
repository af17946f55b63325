//! IDA*'s inner loop on vector lanes, for the Manhattan distance on up to 16 cells.
//!
//! Under that heuristic a move leaves f as it is or raises it by 2, so a node needs no g or h: only
//! its *slack*, the number of rises that the bound still allows. A kernel keeps a stack of boards
//! and of words, pops four vectors of them at a time, makes each of the four moves in all lanes at
//! once, and pushes the lanes that survive.

mod avx2;
mod avx512;

use super::space::{ROOT, TileLayout};
use super::{Packing, Tiles};
use crate::domain::space::{Kernel, Node, Simd, Swept};
use crate::domain::{Cost, words_of};

const VECTORS: usize = 4;
/// Passes between two looks at the limits.
const PASSES: usize = 512;

// A word holds four times the blank's cell in its first byte, a bit for each move that the blank may
// make in its second, and the slack above.
const MOVES: i32 = 8;
const SLACK: i32 = 16;

pub(super) struct Vector {
    /// Set only to what the processor has.
    wide: bool,
    goal: u64,
    width: i64,
    /// By cell: the moves that keep the blank on the board.
    moves: [u8; 16],
    /// By cell, and by tile for its goal: the row, then the column. The first of each is 0.
    lines: [[u8; 16]; 2],
    homes: [[u8; 16]; 2],
}

struct Stack {
    boards: Vec<u64>,
    words: Vec<u64>,
    len: usize,
}

impl Stack {
    /// Takes up to `popped` nodes off, and says how many. They lie at the start of the slices, which
    /// have room for every child and for the unused lanes of the last store. Lanes beyond the stack
    /// get a board that is not the goal, and no moves.
    #[inline(always)]
    fn pop(&mut self, popped: usize, goal: u64) -> (usize, &mut [u64], &mut [u64]) {
        let count = self.len.min(popped);
        self.len -= count;
        let room = 4 * popped + popped / VECTORS;
        if self.boards.len() < self.len + room {
            self.boards.resize(2 * (self.len + room), 0);
            self.words.resize(2 * (self.len + room), 0);
        }
        let (boards, words) = (&mut self.boards[self.len..][..room], &mut self.words[self.len..][..room]);
        if count < popped {
            boards[count..popped].fill(!goal);
            words[count..popped].fill(0);
        }
        (count, boards, words)
    }
}

impl Vector {
    pub fn new<P: Packing>(tiles: &Tiles<P>, simd: Simd) -> Option<Self> {
        let has_avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt");
        let has_avx512 = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bw");
        let wide = simd == Simd::Avx512 || simd == Simd::Auto && has_avx512;
        if size_of::<P>() != 8 || !has_avx2 || wide && !has_avx512 {
            return None;
        }
        let (size, goal) = (tiles.size, words_of(&tiles.goal)[0]);
        let lines: [[u8; 16]; 2] = [
            std::array::from_fn(|cell| (cell / size.width()) as u8),
            std::array::from_fn(|cell| (cell % size.width()) as u8),
        ];
        let moves = std::array::from_fn(|cell| {
            let directions = (0..4).filter(|&direction| size.neighbours(cell)[direction].is_some());
            directions.map(|direction| 1 << direction).sum()
        });
        let home = |tile| if tile == 0 { 0 } else { goal.cell(tile) % 16 };
        let homes = lines.map(|lines| std::array::from_fn(|tile| lines[home(tile)]));
        Some(Self { wide, goal, width: size.width() as i64, moves, lines, homes })
    }
}

impl<P: Packing> Kernel<TileLayout<P>> for Vector {
    fn sweep(
        &self,
        root: &Node<TileLayout<P>>,
        bound: Cost,
        counts: &mut Swept,
        go_on: &mut dyn FnMut(u64) -> bool,
    ) -> bool {
        let blank = root.state.cell(0);
        let back = if root.link < ROOT { 8 >> (root.link % 4) } else { 0 };
        let word = (4 * blank as u64)
            | u64::from(self.moves[blank] & !back) << MOVES
            | ((bound - root.g - root.h) / 2) << SLACK;
        let mut stack =
            Stack { boards: vec![words_of(&root.state)[0]; 1024], words: vec![word; 1024], len: 1 };
        loop {
            let (before, waiting) = (*counts, stack.len as u64);
            // SAFETY: `new` has checked that the processor has the instructions that `wide` selects.
            let found = unsafe {
                if self.wide { self.avx512(&mut stack, counts) } else { self.avx2(&mut stack, counts) }
            };
            let expanded = counts.expanded - before.expanded;
            // A node that was neither expanded nor is waiting was cut off.
            if waiting + counts.generated - before.generated > expanded + stack.len as u64 {
                counts.next_bound = counts.next_bound.min(bound + 2);
            }
            if found || !go_on(expanded) || stack.len == 0 {
                return found;
            }
        }
    }
}
