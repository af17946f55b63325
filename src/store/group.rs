//! The unit of CLOSED: a few records behind a header of one-byte tags, in whole cache lines.
//!
//! A state is stored *scrambled*: its first word is replaced by a hash from which, with the other words, it could be
//! recovered. So equal keys mean equal states, growing needs no hashing, and one byte of the hash serves as the tag at no
//! cost in space.

use super::node::{Kept, Layout};
use super::pool::{LINE, PAGE};
use super::state::{State, words_mut, words_of};
use crate::machine::equal_bytes;
use crate::random::mix;
use bytemuck::{Pod, Zeroable};
use std::marker::PhantomData;

/// Smaller groups overflow too often. One line is worth a little more of that.
const MIN_SLOTS: usize = 7;
const MIN_SLOTS_IN_ONE_LINE: usize = 6;

#[inline(always)]
pub(super) fn hash_of<S: State>(state: &S) -> u64 {
    let words = words_of(state);
    mix(words[1..].iter().fold(0, |hash, &word| mix(hash ^ word).wrapping_add(0x0101_0101_0101_0101))
        ^ words[0])
}

#[inline(always)]
fn with_first_word<S: State>(mut state: S, word: u64) -> S {
    words_mut(&mut state)[0] = word;
    state
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct Record<S, Tail, K> {
    /// The scrambled state, with the value's first byte in place of the tag.
    key: S,
    tail: Tail,
    pub kept: K,
}

pub(super) type RecordOf<L> = Record<<L as Layout>::State, <L as Layout>::CostTail, Kept<L>>;

impl<S: State, Tail: Pod, K: Pod> Record<S, Tail, K> {
    /// The largest value that a record holds. Larger ones are cut down to it.
    pub const MAX_VALUE: u64 = u64::MAX >> (56 - 8 * size_of::<Tail>());

    #[inline(always)]
    pub fn new(state: S, hash: u64, value: u64, kept: K) -> Self {
        let value = value.min(Self::MAX_VALUE);
        let tail = bytemuck::pod_read_unaligned(&(value >> 8).to_le_bytes()[..size_of::<Tail>()]);
        Self { key: with_first_word(state, hash & !0xFF | value & 0xFF), tail, kept }
    }

    /// Whether it is the record of `state`, given that the tag agrees.
    #[inline(always)]
    fn is_of(self, state: S, hash: u64) -> bool {
        with_first_word(self.key, self.hash() >> 8) == with_first_word(state, hash >> 8)
    }

    /// The state's hash, but for its lowest byte.
    #[inline(always)]
    pub fn hash(self) -> u64 {
        words_of(&{ self.key })[0]
    }

    #[inline(always)]
    pub fn value(self) -> u64 {
        let mut bytes = [0; 8];
        bytes[..size_of::<Tail>()].copy_from_slice(bytemuck::bytes_of(&{ self.tail }));
        u64::from_le_bytes(bytes) << 8 | self.hash() & 0xFF
    }
}

/// The bytes of one group. `B` is a shared or an exclusive slice.
pub(super) struct Group<B, L>(B, PhantomData<L>);

const fn fits_one_line<L: Layout>() -> bool {
    8 + MIN_SLOTS_IN_ONE_LINE * size_of::<RecordOf<L>>() <= LINE
}

/// The header holds a tag for each record, and ends with a bit for each slot that is in use.
const fn header_bytes<L: Layout>() -> usize {
    if fits_one_line::<L>() { 8 } else { 16 }
}

/// The bytes of a group: the fewest cache lines that hold enough records. On the 15-puzzle one line holds seven.
pub(super) const fn group_bytes<L: Layout>() -> usize {
    let bytes = (header_bytes::<L>() + MIN_SLOTS * size_of::<RecordOf<L>>()).next_multiple_of(LINE);
    assert!(bytes <= PAGE / 4, "this state is too wide for the closed table");
    if fits_one_line::<L>() { LINE } else { bytes }
}

/// The records that a group can hold.
pub(super) const fn group_slots<L: Layout>() -> usize {
    (group_bytes::<L>() - header_bytes::<L>()) / size_of::<RecordOf<L>>()
}

impl<'a, L: Layout> Group<&'a [u8], L> {
    #[inline(always)]
    pub fn at(segment: &'a [u8], index: usize) -> Self {
        let bytes = const { group_bytes::<L>() };
        Self(&segment[index * bytes..index * bytes + bytes], PhantomData)
    }
}

impl<B: AsRef<[u8]>, L: Layout> Group<B, L> {
    const HEADER: usize = header_bytes::<L>();
    pub const SLOTS: usize = {
        assert!(group_slots::<L>() + Self::USED_BYTES <= Self::HEADER);
        group_slots::<L>()
    };
    const USED_BYTES: usize = Self::HEADER / 8;

    /// A bit for each slot that is in use.
    #[inline(always)]
    pub fn used(&self) -> u32 {
        let mut bytes = [0; 4];
        bytes[..Self::USED_BYTES]
            .copy_from_slice(&self.0.as_ref()[Self::HEADER - Self::USED_BYTES..Self::HEADER]);
        u32::from_le_bytes(bytes)
    }

    #[inline(always)]
    pub fn free_slot(&self) -> Option<usize> {
        Some(self.used().trailing_ones() as usize).filter(|&slot| slot < Self::SLOTS)
    }

    #[inline(always)]
    pub fn tag(&self, slot: usize) -> u8 {
        self.0.as_ref()[slot]
    }

    #[inline(always)]
    pub fn record(&self, slot: usize) -> RecordOf<L> {
        bytemuck::cast_slice(&self.0.as_ref()[Self::HEADER..][..Self::SLOTS * size_of::<RecordOf<L>>()])[slot]
    }

    /// A bit for each record that has the tag of `hash`.
    #[inline(always)]
    fn matches(&self, hash: u64) -> u32 {
        equal_bytes(bytemuck::from_bytes(&self.0.as_ref()[..16]), hash as u8) & self.used()
    }

    /// The slot of `state`.
    #[inline(always)]
    pub fn find(&self, state: L::State, hash: u64) -> Option<usize> {
        let mut matches = self.matches(hash);
        while matches != 0 {
            let slot = matches.trailing_zeros() as usize;
            if self.record(slot).is_of(state, hash) {
                return Some(slot);
            }
            matches &= matches - 1;
        }
        None
    }

    /// The slot of `state` and true, or else a free slot and false. It is `None` if there is neither.
    ///
    /// Whether a state is known is a coin toss. So this branches only on a full group and on another state with the same tag.
    #[inline(always)]
    pub fn slot_for(&self, state: L::State, hash: u64) -> Option<(usize, bool)> {
        let matches = self.matches(hash);
        let slot =
            std::hint::select_unpredictable(matches != 0, matches, !self.used()).trailing_zeros() as usize;
        if slot >= Self::SLOTS {
            return None;
        }
        if (matches != 0) & !self.record(slot).is_of(state, hash) {
            std::hint::cold_path();
            return self
                .find(state, hash)
                .map(|slot| (slot, true))
                .or(self.free_slot().map(|slot| (slot, false)));
        }
        Some((slot, matches != 0))
    }
}

impl<'a, L: Layout> Group<&'a mut [u8], L> {
    #[inline(always)]
    pub fn at_mut(segment: &'a mut [u8], index: usize) -> Self {
        let bytes = const { group_bytes::<L>() };
        Self(&mut segment[index * bytes..index * bytes + bytes], PhantomData)
    }

    #[inline(always)]
    pub fn set_used(&mut self, used: u32) {
        self.0[Self::HEADER - Self::USED_BYTES..Self::HEADER]
            .copy_from_slice(&used.to_le_bytes()[..Self::USED_BYTES]);
    }

    /// Writes a slot, and puts it into use if told to.
    #[inline(always)]
    pub fn set(&mut self, slot: usize, tag: u8, record: RecordOf<L>, is_used: bool) {
        self.set_used(self.used() | u32::from(is_used) << slot);
        bytemuck::cast_slice_mut(&mut self.0[Self::HEADER..][..Self::SLOTS * size_of::<RecordOf<L>>()])
            [slot] = record;
        self.0[slot] = tag;
    }
}
