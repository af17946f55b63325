//! IDA*'s inner loop in SIMD instructions, for the Manhattan distance on boards of up to 16 cells.
//!
//! With that heuristic a move either leaves f unchanged or raises it by 2. A node therefore needs no g or h,
//! only its *slack*: the number of such increases that the bound still allows. A kernel keeps a stack of
//! boards, each with a word that holds its blank, legal moves and slack. It pops four vectors of nodes at a
//! time, makes each of the four moves in all lanes at once, and pushes the children that are within the
//! bound.

mod avx2;
mod avx512;
mod kernel;
mod lanes;

pub(super) use lanes::SimdKernel;
