//! The tables and the stack that the inner loops of both instruction sets use.

use crate::domains::tiles::packing::Packing;
use crate::domains::tiles::puzzle::Tiles;
use crate::kit::domain::Simd;
use crate::store::words_of;

pub(super) const VECTORS: usize = 4;
/// Passes between two looks at the limits.
pub(super) const PASSES: usize = 512;

// A word holds four times the blank's cell in its first byte, a bit for each move that the blank may
// make in its second, and the slack above.
pub(super) const MOVES: i32 = 8;
pub(super) const SLACK: i32 = 16;

pub(crate) struct Vector {
    /// Set only to what the processor has.
    wide: bool,
    pub(super) goal: u64,
    pub(super) width: i64,
    /// By cell: the moves that keep the blank on the board.
    pub(super) moves: [u8; 16],
    /// By cell, and by tile for its goal: the row, then the column. The first of each is 0.
    pub(super) lines: [[u8; 16]; 2],
    pub(super) homes: [[u8; 16]; 2],
}

pub(super) struct Stack {
    pub(super) boards: Vec<u64>,
    pub(super) words: Vec<u64>,
    pub(super) len: usize,
}

impl Stack {
    /// Takes up to `popped` nodes off, and says how many. They lie at the start of the slices, which
    /// have room for every child and for the unused lanes of the last store. Lanes beyond the stack
    /// get a board that is not the goal, and no moves.
    #[inline(always)]
    pub(super) fn pop(&mut self, popped: usize, goal: u64) -> (usize, &mut [u64], &mut [u64]) {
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
    pub(super) fn has_avx512(&self) -> bool {
        self.wide
    }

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
