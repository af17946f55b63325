//! CLOSED: a table from states to a number and whatever finds their parents.
//!
//! A state is stored *scrambled*: its first word is replaced by a hash from which, with the other
//! words, it could be recovered. So equal keys mean equal states, growing needs no hashing, and
//! one byte of the hash serves as a tag at no cost in space. Seven records and their tags form a
//! group, which for a one-word state with a one-byte cost is exactly a cache line.
//!
//! The table grows by spiral storage (Martin, 1979): its segments, a page each, are numbered
//! `n..2n`, and the fullest, `n`, splits into `2n` and `2n + 1`. Memory per state is therefore
//! the same at every size, with no moment at which the whole table doubles.

use super::node::{Kept, Layout, Link, Node};
use super::nodes::Batch;
use super::pool::{Block, LINE, PAGE, Pool};
use super::state::{State, words_mut, words_of};
use super::table::Table;
use crate::machine::prefetch;
use crate::random::mix;
use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;

const SLOTS: usize = 7;
/// How full the fullest segment gets. Above this, probes spill into further cache lines.
const MAX_LOAD: f64 = 0.85;
const UNDER_WAY: usize = 16;
/// The bit of `origin` that marks a node until the batch is closed up.
const DROPPED: u32 = 31;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Record<S, Tail, K> {
    /// The scrambled state, with the value's first byte in place of the tag.
    key: S,
    tail: Tail,
    kept: K,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Group<R> {
    /// The seven tags from the lowest byte up, then the number of records.
    header: u64,
    records: [R; SLOTS],
}

type RecordOf<L> = Record<<L as Layout>::State, <L as Layout>::CostTail, Kept<L>>;

impl<R: Pod> Group<R> {
    #[inline(always)]
    fn len(&self) -> usize {
        (self.header >> 56) as usize & SLOTS
    }

    /// The top bit of each byte that holds exactly `tag`.
    #[inline(always)]
    fn matches(&self, tag: u8) -> u64 {
        let low_bits = 0x7F * EACH_BYTE;
        let differences = self.header ^ (u64::from(tag) * EACH_BYTE);
        !(((differences & low_bits) + low_bits) | differences | low_bits) & ((1 << (8 * self.len())) - 1)
    }

    #[inline(always)]
    fn append(&mut self, slot: usize, tag: u8, record: R) {
        self.records[slot] = record;
        self.header += u64::from(tag) << (8 * slot) | 1 << 56;
    }
}

#[inline(always)]
fn hash_of<S: State>(state: &S) -> u64 {
    let words = words_of(state);
    mix(words[1..].iter().fold(0, |hash, &word| mix(hash ^ word).wrapping_add(EACH_BYTE)) ^ words[0])
}

#[inline(always)]
fn with_first_word<S: State>(mut state: S, word: u64) -> S {
    words_mut(&mut state)[0] = word;
    state
}

/// About 2^x with 32 bits after the point, for the hash as an x in [0, 1). Its leading bits name
/// the segment, and its curve gives segment `n` twice the share of segment `2n`.
#[inline(always)]
fn spiral(hash: u64) -> u64 {
    let x = hash >> 32;
    (1 << 32) + x - ((((x * ((1 << 32) - x)) >> 32) * 11) >> 5)
}

/// A look-up that waits for its group to reach the cache.
#[derive(Clone, Copy, Default)]
struct Lookup {
    hash: u64,
    node: u32,
    segment: u32,
    group: u32,
    home: u32,
}

pub(crate) struct Closed<'pool, L: Layout> {
    segments: Vec<Block<'pool, u8>>,
    /// The number of the first segment, which is also the number of segments.
    first: u64,
    shift: u32,
    /// Groups per segment.
    groups: usize,
    len: usize,
    grow_at: usize,
    /// The values that are too large for their record.
    large: FxHashMap<L::State, u64>,
    pool: &'pool Pool,
}

impl<'pool, L: Layout> Closed<'pool, L> {
    const GROUP_BYTES: usize = size_of::<Group<RecordOf<L>>>();
    /// Groups start on cache lines where that wastes little.
    const STRIDE: usize = {
        assert!(Self::GROUP_BYTES <= PAGE / 4, "this state is too wide for the closed table");
        let padded = Self::GROUP_BYTES.next_multiple_of(LINE);
        if padded - Self::GROUP_BYTES <= padded / 8 { padded } else { Self::GROUP_BYTES }
    };
    /// In a record, this stands for a value in `large`.
    const LARGE: u64 = u64::MAX >> (56 - 8 * size_of::<L::CostTail>());

    pub fn new(pool: &'pool Pool) -> Self {
        let segments = vec![Block::default(), Block::default()];
        Self {
            segments,
            first: 1,
            shift: 32,
            groups: 0,
            len: 0,
            grow_at: 0,
            large: FxHashMap::default(),
            pool,
        }
    }

    /// The segment and the first group to look in.
    #[inline(always)]
    fn home(&self, hash: u64) -> (usize, usize) {
        let fine = spiral(hash) >> (self.shift - 1);
        let segment = if fine >> 1 < self.first { fine } else { fine >> 1 };
        (segment as usize, (((hash >> 8) & 0xFF_FFFF) as usize * self.groups) >> 24)
    }

    #[inline(always)]
    fn group(segment: &[u8], index: usize) -> &Group<RecordOf<L>> {
        bytemuck::from_bytes(&segment[index * Self::STRIDE..index * Self::STRIDE + Self::GROUP_BYTES])
    }

    #[inline(always)]
    fn group_mut(segment: &mut [u8], index: usize) -> &mut Group<RecordOf<L>> {
        bytemuck::from_bytes_mut(&mut segment[index * Self::STRIDE..index * Self::STRIDE + Self::GROUP_BYTES])
    }

    #[inline(always)]
    fn prefetch(&self, lookup: &Lookup) {
        let start = self.segments[lookup.segment as usize]
            .as_ptr()
            .wrapping_add(lookup.group as usize * Self::STRIDE);
        for line in 0..Self::STRIDE.div_ceil(LINE).min(4) {
            prefetch(start.wrapping_add(line * LINE));
        }
    }

    /// Finds where a state belongs, and starts loading that memory.
    #[inline(always)]
    fn begin(&self, hash: u64, node: usize) -> Lookup {
        let (segment, group) = self.home(hash);
        let lookup = Lookup {
            hash,
            node: node as u32,
            segment: segment as u32,
            group: group as u32,
            home: group as u32,
        };
        self.prefetch(&lookup);
        lookup
    }

    /// The slot of `state` in a group.
    #[inline(always)]
    fn find(group: &Group<RecordOf<L>>, state: L::State, hash: u64) -> Option<usize> {
        let (wanted, mut matches) = (with_first_word(state, hash >> 8), group.matches(hash as u8));
        while matches != 0 {
            let slot = matches.trailing_zeros() as usize / 8;
            let key = group.records[slot].key;
            if with_first_word(key, words_of(&key)[0] >> 8) == wanted {
                return Some(slot);
            }
            matches &= matches - 1;
        }
        None
    }

    /// Ends a look-up, and says whether the node stays. `None` if its state may lie in the next group.
    #[inline(always)]
    fn settle(
        &mut self,
        lookup: &Lookup,
        node: &Node<L>,
        decide: &mut impl FnMut(&Node<L>, Option<u64>) -> Option<u64>,
    ) -> Option<bool> {
        let (state, kept, hash) = (node.state, node.link.kept(), lookup.hash);
        let group = Self::group_mut(&mut self.segments[lookup.segment as usize], lookup.group as usize);
        let value = match Self::find(group, state, hash) {
            Some(slot) => decide(node, Some(Self::value(group.records[slot], state, &self.large)))
                .inspect(|&value| group.records[slot] = Self::record(state, hash, value, kept)),
            None if group.len() < SLOTS => decide(node, None).inspect(|&value| {
                group.append(group.len(), hash as u8, Self::record(state, hash, value, kept));
                self.len += 1;
            }),
            None => return None,
        };
        if let Some(value) = value.filter(|&value| value >= Self::LARGE) {
            self.store_large(state, value);
        }
        Some(value.is_some())
    }

    #[inline(always)]
    fn value(record: RecordOf<L>, state: L::State, large: &FxHashMap<L::State, u64>) -> u64 {
        let Record { key, tail, .. } = record;
        let mut bytes = [0; 8];
        bytes[..size_of::<L::CostTail>()].copy_from_slice(bytemuck::bytes_of(&tail));
        let value = u64::from_le_bytes(bytes) << 8 | words_of(&key)[0] & 0xFF;
        if value == Self::LARGE { large[&state] } else { value }
    }

    #[inline(always)]
    fn record(key: L::State, hash: u64, value: u64, kept: Kept<L>) -> RecordOf<L> {
        let value = value.min(Self::LARGE);
        let tail = bytemuck::pod_read_unaligned(&(value >> 8).to_le_bytes()[..size_of::<L::CostTail>()]);
        Record { key: with_first_word(key, hash & !0xFF | value & 0xFF), tail, kept }
    }

    /// Grows for a segment that filled up before its turn, and begins the look-ups anew.
    #[cold]
    fn grow_under(&mut self, lookups: &mut [Lookup]) {
        self.grow();
        for lookup in lookups.iter_mut() {
            *lookup = self.begin(lookup.hash, lookup.node as usize);
        }
    }

    #[cold]
    fn store_large(&mut self, state: L::State, value: u64) {
        if self.large.insert(state, value).is_none() {
            // A hash map that has just doubled holds its old and its new array.
            self.pool.budget.charge(4 * size_of::<(L::State, u64)>());
        }
    }

    fn empty_segment(&self, groups: usize) -> Block<'pool, u8> {
        let mut segment = self.pool.take(groups * Self::STRIDE);
        for index in 0..segment.len() / Self::STRIDE {
            Self::group_mut(&mut segment, index).header = 0;
        }
        segment
    }

    /// Doubles the only segment until it is a page, and from then on splits the fullest.
    #[cold]
    fn grow(&mut self) {
        let old = std::mem::take(&mut self.segments[self.first as usize]);
        if old.len() < PAGE {
            self.segments[1] = self.empty_segment((2 * self.groups).max(1));
            self.groups = self.segments[1].len() / Self::STRIDE;
        } else {
            let halves = [self.empty_segment(self.groups), self.empty_segment(self.groups)];
            self.segments.extend(halves);
            self.first += 1;
            self.shift = 32 - self.first.ilog2();
        }
        let fullest_share = (1.0 + 1.0 / self.first as f64).log2();
        self.grow_at = ((self.groups * SLOTS) as f64 * MAX_LOAD / fullest_share) as usize;

        for index in 0..old.len() / Self::STRIDE {
            let group = Self::group(&old, index);
            let mut tags = group.header;
            for slot in 0..group.len() {
                let record = group.records[slot];
                let key = record.key;
                let (segment, mut index) = self.home(words_of(&key)[0]);
                let segment = &mut *self.segments[segment];
                // No new segment is smaller than the old one, so there is room somewhere.
                loop {
                    let group = Self::group_mut(segment, index);
                    if group.len() < SLOTS {
                        group.append(group.len(), tags as u8, record);
                        break;
                    }
                    index = if index + 1 == self.groups { 0 } else { index + 1 };
                }
                tags >>= 8;
            }
        }
    }
}

impl<L: Layout> Table<L> for Closed<'_, L> {
    fn get(&self, state: L::State) -> Option<(u64, Kept<L>)> {
        if self.len == 0 {
            return None;
        }
        let hash = hash_of(&state);
        let (segment, home) = self.home(hash);
        for index in (home..self.groups).chain(0..home) {
            let group = Self::group(&self.segments[segment], index);
            match Self::find(group, state, hash).map(|slot| group.records[slot]) {
                Some(record) => return Some((Self::value(record, state, &self.large), record.kept)),
                None if group.len() < SLOTS => break,
                None => {}
            }
        }
        None
    }

    /// Memory delivers only so many lines at a time, and a burst of more stalls the processor. So a queue
    /// keeps that many look-ups under way, and one that must go on to another group joins its end again.
    #[inline(never)]
    fn update(
        &mut self,
        nodes: &mut Batch<L>,
        mut decide: impl FnMut(&Node<L>, Option<u64>) -> Option<u64>,
    ) -> usize {
        let len_before = self.len;
        while self.len + nodes.len() > self.grow_at {
            self.grow();
        }
        let (slots, mut queue) = (&mut nodes[..], [Lookup::default(); 2 * UNDER_WAY]);
        let mut begun = slots.len().min(UNDER_WAY);
        for index in 0..begun {
            queue[index] = self.begin(hash_of(&slots[index].state), index);
        }
        let (mut front, mut back) = (0, begun);
        while front < back {
            let mut lookup = queue[front % queue.len()];
            front += 1;
            let node = &mut slots[lookup.node as usize];
            if let Some(stays) = self.settle(&lookup, node, &mut decide) {
                node.origin |= u32::from(!stays) << DROPPED;
                let Some(next) = slots.get(begun) else { continue };
                queue[back % queue.len()] = self.begin(hash_of(&next.state), begun);
                begun += 1;
            } else {
                lookup.group = if lookup.group as usize + 1 == self.groups { 0 } else { lookup.group + 1 };
                self.prefetch(&lookup);
                queue[back % queue.len()] = lookup;
                if lookup.group == lookup.home {
                    self.grow_under(&mut queue);
                }
            }
            back += 1;
        }
        nodes.retain(|_, node| node.origin >> DROPPED == 0);
        self.len - len_before
    }

    #[inline(always)]
    fn warm(&self, state: L::State) {
        self.begin(hash_of(&state), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;
    use crate::store::Shape;
    use std::collections::HashMap;

    fn agrees_with_a_hash_map<L: Layout>(state: impl Fn(u64) -> L::State, link: impl Fn(u64) -> L::Link) {
        let kept = |turn| link(turn).kept();
        let pool = Pool::new(u64::MAX);
        let mut closed = Closed::<L>::new(&pool);
        let (mut oracle, mut batch) = (HashMap::new(), Batch::default());
        let mut random = Random::new(7, "closed");
        assert!(closed.get(state(0)).is_none());
        for turn in 0..200_000 {
            let number = random.below(150_000) as u64;
            let value = random.word() >> [0, 40, 56, 56, 60][random.below(5)];
            let known = oracle.get(&number).map(|&(value, _)| value);
            batch.clear();
            batch.push(Node::new(state(number), 0, 0, link(turn)));
            closed.update(&mut batch, |_, old| {
                assert_eq!(old, known);
                old.is_none_or(|old| value < old).then_some(value)
            });
            if !batch.is_empty() {
                oracle.insert(number, (value, turn));
            }
        }
        assert_eq!(closed.len, oracle.len());
        for number in 0..150_000 {
            let found =
                closed.get(state(number)).map(|(value, kept)| (value, bytemuck::bytes_of(&kept).to_vec()));
            let expected =
                oracle.get(&number).map(|&(value, turn)| (value, bytemuck::bytes_of(&kept(turn)).to_vec()));
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn every_layout_keeps_values_of_every_size() {
        agrees_with_a_hash_map::<Shape<u64, u8, 0>>(|number| number, |_| 0);
        agrees_with_a_hash_map::<Shape<u128, (), 3>>(|number| u128::from(number) << 60, |_| ());
        agrees_with_a_hash_map::<Shape<[u64; 3], [[u64; 3]; 1], 7>>(
            |number| [5, number % 7, number / 7],
            |turn| [[turn; 3]],
        );
    }

    #[test]
    fn states_that_crowd_one_segment_are_all_kept() {
        let pool = Pool::new(u64::MAX);
        let mut closed = Closed::<Shape<u64, u8, 0>>::new(&pool);
        let crowd: Vec<u64> = (0..).filter(|state| hash_of(state) >> 60 == 15).take(20_000).collect();
        for states in crowd.chunks(100) {
            let mut batch = Batch::default();
            for &state in states.iter() {
                batch.push(Node::new(state, 0, 0, 0));
            }
            closed.update(&mut batch, |node, _| Some(node.state % 200));
            assert_eq!(batch.len(), 100);
        }
        assert!(crowd.iter().all(|&state| closed.get(state) == Some((state % 200, ()))));
    }
}
