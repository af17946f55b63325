//! IDA*'s inner loop on AVX2, for the Manhattan distance on up to 16 cells.
//!
//! Under that heuristic a move leaves f as it is or raises it by 2, so a node needs no g or h: only
//! its *slack*, the number of rises that the bound still allows. The kernel keeps a stack of boards
//! and of words, pops 16 at a time, makes each of the four moves in four lanes at once, and pushes
//! the lanes that survive.

use super::space::{ROOT, TileLayout};
use super::{Packing, Tiles};
use crate::domain::space::{Kernel, Node, Swept};
use crate::domain::{Cost, words_of};
use bytemuck::cast;
use std::arch::x86_64::*;

const LANES: usize = 4;
const VECTORS: usize = 4;
const POPPED: usize = LANES * VECTORS;
/// Passes between two looks at the limits.
const PASSES: usize = 1024;

// A word holds four times the blank's cell in its first byte, a bit for each move that the blank may
// make in its second, and the slack above.
const MOVES: i32 = 8;
const SLACK: i32 = 16;

/// For each set of lanes, the permutation of half-lanes that packs them to the front.
static PACK: [[u32; 8]; 16] = {
    let mut table = [[0; 8]; 16];
    let mut index = 0;
    while index < 16 * LANES {
        let (set, lane) = (index / LANES, index % LANES);
        if set >> lane & 1 == 1 {
            let place = (set & ((1 << lane) - 1)).count_ones() as usize;
            (table[set][2 * place], table[set][2 * place + 1]) = (2 * lane as u32, 2 * lane as u32 + 1);
        }
        index += 1;
    }
    table
};

/// Exists only where the processor has AVX2.
pub(super) struct Avx2 {
    goal: u64,
    width: i64,
    /// By cell: the moves that keep the blank on the board.
    moves: [u8; 16],
    /// By cell, and by tile for its goal: the row, then the column.
    lines: [[u8; 16]; 2],
    homes: [[u8; 16]; 2],
}

struct Stack {
    boards: Vec<u64>,
    words: Vec<u64>,
    len: usize,
}

impl Avx2 {
    pub fn new<P: Packing>(tiles: &Tiles<P>) -> Option<Self> {
        if size_of::<P>() != 8 || !is_x86_feature_detected!("avx2") || !is_x86_feature_detected!("popcnt") {
            return None;
        }
        let (size, goal) = (tiles.size, words_of(&tiles.goal)[0]);
        let lines: [[u8; 16]; 2] = [
            std::array::from_fn(|cell| (cell / size.width()) as u8),
            std::array::from_fn(|cell| (cell % size.width()) as u8),
        ];
        let moves = |cell| {
            (0..4)
                .filter(|&direction| size.neighbours(cell)[direction].is_some())
                .map(|direction| 1 << direction)
                .sum()
        };
        let homes = lines.map(|lines| std::array::from_fn(|tile| lines[goal.cell(tile) % 16]));
        Some(Self { goal, width: size.width() as i64, moves: std::array::from_fn(moves), lines, homes })
    }

    /// Makes up to `PASSES` passes. True if it met the goal.
    #[target_feature(enable = "avx2,popcnt")]
    fn passes(&self, stack: &mut Stack, counts: &mut Swept, cut_off: &mut u32) -> bool {
        let all = _mm256_set1_epi64x;
        // A byte shuffle is a look-up in a table of 16; an index with its top bit set gives 0.
        let look_up = |table: [u8; 16], index| {
            _mm256_shuffle_epi8(
                cast([table; 2]),
                _mm256_or_si256(index, all(0x8080_8080_8080_8000u64 as i64)),
            )
        };
        let signs = |lanes| _mm256_movemask_pd(_mm256_castsi256_pd(lanes)) as u32;
        for _ in 0..PASSES {
            if stack.len == 0 {
                break;
            }
            let popped = stack.len.min(POPPED);
            let base = stack.len - popped;
            // Room for every child, and for the unused lanes of the last store.
            let room = 4 * POPPED + LANES;
            if stack.boards.len() < base + room {
                stack.boards.resize(2 * (base + room), 0);
                stack.words.resize(2 * (base + room), 0);
            }
            let (boards, words) = (&mut stack.boards[base..][..room], &mut stack.words[base..][..room]);
            // Lanes beyond the stack get a board that is not the goal, and no moves.
            if popped < POPPED {
                boards[popped..POPPED].fill(!self.goal);
                words[popped..POPPED].fill(0);
            }
            let load = |values: &[u64]| {
                bytemuck::pod_read_unaligned::<[__m256i; VECTORS]>(bytemuck::cast_slice(&values[..POPPED]))
            };
            let (parents, parent_words) = (load(boards), load(words));
            if parents.iter().any(|&board| signs(_mm256_cmpeq_epi64(board, all(self.goal as i64))) != 0) {
                return true;
            }

            let (mut pushed, mut generated) = (0, 0);
            for (board, word) in parents.into_iter().zip(parent_words) {
                let blank = _mm256_and_si256(word, all(0xFF));
                let slack = _mm256_and_si256(word, all(-1 << SLACK));
                let cell = _mm256_srli_epi64::<2>(blank);
                let lines = [look_up(self.lines[0], cell), look_up(self.lines[1], cell)];
                macro_rules! push_move {
                    ($direction:literal, $step:expr, $axis:literal) => {
                        let legal = signs(_mm256_slli_epi64::<{ 63 - MOVES - $direction }>(word));
                        let from = _mm256_add_epi64(blank, all($step));
                        let tile = _mm256_and_si256(_mm256_srlv_epi64(board, from), all(15));
                        // The tile comes into the blank's line, and so moves away if its goal lies behind.
                        let (home, line) = (look_up(self.homes[$axis], tile), lines[$axis]);
                        let away = if $direction < 2 {
                            _mm256_cmpgt_epi64(line, home)
                        } else {
                            _mm256_cmpgt_epi64(home, line)
                        };
                        let left = _mm256_add_epi64(slack, _mm256_slli_epi64::<SLACK>(away));
                        let kept = legal & !signs(left);
                        let child = _mm256_xor_si256(
                            board,
                            _mm256_xor_si256(_mm256_sllv_epi64(tile, from), _mm256_sllv_epi64(tile, blank)),
                        );
                        let onward = look_up(
                            self.moves.map(|moves| moves & !(8 >> $direction)),
                            _mm256_srli_epi64::<2>(from),
                        );
                        let child_word =
                            _mm256_or_si256(_mm256_or_si256(from, left), _mm256_slli_epi64::<MOVES>(onward));
                        let pack = cast(PACK[kept as usize % 16]);
                        boards[pushed..][..LANES].copy_from_slice(&cast::<_, [u64; LANES]>(
                            _mm256_permutevar8x32_epi32(child, pack),
                        ));
                        words[pushed..][..LANES].copy_from_slice(&cast::<_, [u64; LANES]>(
                            _mm256_permutevar8x32_epi32(child_word, pack),
                        ));
                        pushed += kept.count_ones() as usize;
                        generated += legal.count_ones() as usize;
                    };
                }
                push_move!(3, 4 * self.width, 0);
                push_move!(2, 4, 1);
                push_move!(1, -4, 1);
                push_move!(0, -4 * self.width, 0);
            }
            stack.len = base + pushed;
            counts.expanded += popped as u64;
            counts.generated += generated as u64;
            *cut_off |= (generated - pushed) as u32;
        }
        false
    }
}

impl<P: Packing> Kernel<TileLayout<P>> for Avx2 {
    fn is_vector(&self) -> bool {
        true
    }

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
        let mut cut_off = 0;
        loop {
            let before = counts.expanded;
            // SAFETY: `new` has checked that the processor has AVX2 and POPCNT.
            let found = unsafe { self.passes(&mut stack, counts, &mut cut_off) };
            if cut_off != 0 {
                counts.next_bound = counts.next_bound.min(bound + 2);
            }
            if found || !go_on(counts.expanded - before) || stack.len == 0 {
                return found;
            }
        }
    }
}
