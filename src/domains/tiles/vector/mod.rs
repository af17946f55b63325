//! IDA*'s inner loop on vector lanes, for the Manhattan distance on up to 16 cells.
//!
//! Under that heuristic a move leaves f as it is or raises it by 2, so a node needs no g or h: only
//! its *slack*, the number of rises that the bound still allows. A kernel keeps a stack of boards
//! and of words, pops four vectors of them at a time, makes each of the four moves in all lanes at
//! once, and pushes the lanes that survive.

mod avx2;
mod avx512;
mod kernel;
mod lanes;

pub(super) use lanes::Vector;
