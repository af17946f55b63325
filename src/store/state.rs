//! Packed states, and their view as words for code that serves every domain.

use bytemuck::Pod;
use std::fmt::Debug;

/// A state packed into whole words: `u64`, `u128` or `[u64; N]`. It is its own key, so bits that
/// mean nothing must be zero.
pub trait State: Pod + Eq + std::hash::Hash + Debug + Send + Sync + sealed::Words {}

impl State for u64 {}
impl State for u128 {}
impl<const N: usize> State for [u64; N] {}

mod sealed {
    /// The stores rely on a state being aligned whole words that are equal when their bits are.
    pub trait Words {}
    impl Words for u64 {}
    impl Words for u128 {}
    impl<const N: usize> Words for [u64; N] {}
}

#[inline(always)]
pub(crate) fn words_of<S: State>(state: &S) -> &[u64] {
    const { assert!(size_of::<S>() > 0, "a state needs at least one word") };
    bytemuck::cast_slice(std::slice::from_ref(state))
}

#[inline(always)]
pub(crate) fn from_words<S: State>(words: &[u64]) -> S {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(words))
}

#[inline(always)]
pub(crate) fn words_mut<S: State>(state: &mut S) -> &mut [u64] {
    bytemuck::cast_slice_mut(std::slice::from_mut(state))
}

/// The cost of a move or a path. A sum that overflows is an error, never a wrong result.
pub type Cost = u64;

/// A heuristic's value for a state from which no goal can be reached.
pub const DEAD_END: Cost = Cost::MAX;
