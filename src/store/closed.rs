//! CLOSED: a table from states to a number and whatever finds their parents.
//!
//! The table grows by spiral storage (Martin, 1979): its segments, a page each, are numbered
//! `n..2n`, and the fullest, `n`, splits into `2n` and `2n + 1`. Memory per state is therefore
//! the same at every size, with no moment at which the whole table doubles.
//!
//! Within a segment, a state lies in the first [`Group`] from its home on that had room for it.

use super::group::{Group, RecordOf, group_bytes, group_slots, hash_of};
use super::node::{Kept, Layout, Link, Node};
use super::nodes::Batch;
use super::pool::{Block, LINE, PAGE, Pool};
use super::table::Table;
use crate::machine::{prefetch_far, with_bit_instructions};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::hint::select_unpredictable;

/// How full the fullest segment gets. Above this, look-ups spill into further groups.
const MAX_LOAD: f64 = 0.86;
/// How many look-ups ahead a group is fetched into the second-level cache. It is a power of two.
const PREFETCH_DISTANCE: usize = 64;
const MAX_PREFETCHED_LINES: usize = 4;

/// About 2^x with 32 bits after the point, for the hash as an x in [0, 1). Its leading bits name
/// the segment, and its curve gives segment `n` twice the share of segment `2n`.
#[inline(always)]
fn spiral(hash: u64) -> u64 {
    let x = hash >> 32;
    (1 << 32) + x - ((((x * ((1 << 32) - x)) >> 32) * 11) >> 5)
}

/// A look-up that waits for its group to reach the cache.
#[derive(Clone, Copy)]
struct Lookup {
    hash: u64,
    segment: u32,
    group: u32,
}

/// The look-ups that have found their group full, each with its node's position.
type Overflows = SmallVec<[(Lookup, usize); 512]>;

/// The slots of a bit mask.
#[inline(always)]
fn slots_of(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let slot = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        slot
    })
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
    const GROUP_BYTES: usize = group_bytes::<L>();
    /// In a record, this stands for a value in `large`.
    const LARGE: u64 = RecordOf::<L>::MAX_VALUE;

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

    /// The look-up of a state at its home: the first group to look in.
    #[inline(always)]
    fn home(&self, hash: u64) -> Lookup {
        let fine = spiral(hash) >> (self.shift - 1);
        let segment = select_unpredictable(fine >> 1 < self.first, fine, fine >> 1);
        Lookup { hash, segment: segment as u32, group: self.home_group(hash) as u32 }
    }

    #[inline(always)]
    fn home_group(&self, hash: u64) -> usize {
        (((hash >> 8) & 0xFF_FFFF) as usize * self.groups) >> 24
    }

    /// The least hash that belongs to a segment. One comparison with it tells which half of a split a record goes to.
    fn first_hash_of(&self, segment: usize) -> u64 {
        let wanted = (segment as u64) << (32 - segment.ilog2());
        let mut last_before = 0;
        for bit in (32..64).rev() {
            if spiral(last_before | 1 << bit) < wanted {
                last_before |= 1 << bit;
            }
        }
        last_before + (1 << 32)
    }

    #[inline(always)]
    fn go_to_next_group(&self, lookup: &mut Lookup) {
        lookup.group = if lookup.group as usize + 1 == self.groups { 0 } else { lookup.group + 1 };
    }

    #[inline(always)]
    fn prefetch(&self, lookup: &Lookup) {
        let group = self.segments[lookup.segment as usize]
            .as_ptr()
            .wrapping_add(lookup.group as usize * Self::GROUP_BYTES);
        for line in 0..(Self::GROUP_BYTES / LINE).min(MAX_PREFETCHED_LINES) {
            prefetch_far(group.wrapping_add(line * LINE));
        }
    }

    /// Begins a look-up, whose group then travels to the cache.
    #[inline(always)]
    fn begin(&self, node: &Node<L>) -> Lookup {
        let lookup = self.home(hash_of(&node.state));
        self.prefetch(&lookup);
        lookup
    }

    /// As [`Table::update`]. It moves the nodes that stay to the front, in their order. It returns their number, and that of the new states.
    #[inline(always)]
    pub(super) fn filter(
        &mut self,
        nodes: &mut [Node<L>],
        decide: &mut impl FnMut(&Node<L>, Option<u64>) -> Option<u64>,
    ) -> (usize, usize) {
        let len_before = self.len;
        while self.len + nodes.len() > self.grow_at {
            self.grow();
        }
        let kept = with_bit_instructions(
            #[inline(always)]
            || {
                let mut overflows = Overflows::new();
                let kept = self.look_up_at_home(nodes, decide, &mut overflows);
                if overflows.is_empty() {
                    kept
                } else {
                    self.look_up_further(&mut nodes[..kept], decide, &mut overflows)
                }
            },
        );
        (kept, self.len - len_before)
    }

    /// Nearly every look-up misses the cache, so many are kept under way. Hashing and closing up the batch are done in the same loop,
    /// where they fill the waits. A node whose group is full stays for now, and is added to `overflows`.
    #[inline(always)]
    fn look_up_at_home(
        &mut self,
        nodes: &mut [Node<L>],
        decide: &mut impl FnMut(&Node<L>, Option<u64>) -> Option<u64>,
        overflows: &mut Overflows,
    ) -> usize {
        let mut under_way = SmallVec::<[Lookup; PREFETCH_DISTANCE]>::new();
        for node in nodes.iter().take(PREFETCH_DISTANCE) {
            under_way.push(self.begin(node));
        }
        let (under_way, mut kept) = (&mut under_way[..], 0);
        for index in 0..nodes.len() {
            let place = &mut under_way[index % PREFETCH_DISTANCE];
            let mut lookup = *place;
            if let Some(ahead) = nodes.get(index + PREFETCH_DISTANCE) {
                *place = self.begin(ahead);
            }
            let stays = self.settle(&lookup, &nodes[index], decide).unwrap_or_else(|| {
                self.go_to_next_group(&mut lookup);
                self.prefetch(&lookup);
                overflows.push((lookup, kept));
                true
            });
            nodes[kept] = nodes[index];
            kept += usize::from(stays);
        }
        kept
    }

    /// Tries the next group of each of `overflows`, in passes, until all have ended. Returns the number of nodes that stay.
    #[inline(always)]
    fn look_up_further(
        &mut self,
        nodes: &mut [Node<L>],
        decide: &mut impl FnMut(&Node<L>, Option<u64>) -> Option<u64>,
        overflows: &mut Overflows,
    ) -> usize {
        let (mut pending, mut dropped, mut passes) = (&mut overflows[..], SmallVec::<[usize; 256]>::new(), 1);
        while !pending.is_empty() {
            if passes >= self.groups {
                self.grow_under(pending);
                passes = 0;
            }
            let mut unsettled = 0;
            for index in 0..pending.len() {
                let (mut lookup, position) = pending[index];
                match self.settle(&lookup, &nodes[position], decide) {
                    Some(true) => {}
                    Some(false) => dropped.push(position),
                    None => {
                        self.go_to_next_group(&mut lookup);
                        self.prefetch(&lookup);
                        pending[unsettled] = (lookup, position);
                        unsettled += 1;
                    }
                }
            }
            (pending, passes) = (&mut pending[..unsettled], passes + 1);
        }
        dropped.sort_unstable();
        for (earlier, &position) in dropped.iter().enumerate() {
            let next = dropped.get(earlier + 1).map_or(nodes.len(), |&next| next);
            nodes.copy_within(position + 1..next, position - earlier);
        }
        nodes.len() - dropped.len()
    }

    /// Ends a look-up, and returns whether its node stays. It is `None` if the state may lie in the next group.
    #[inline(always)]
    fn settle(
        &mut self,
        lookup: &Lookup,
        node: &Node<L>,
        decide: &mut impl FnMut(&Node<L>, Option<u64>) -> Option<u64>,
    ) -> Option<bool> {
        let (state, hash) = (node.state, lookup.hash);
        let mut group =
            Group::<_, L>::at_mut(&mut self.segments[lookup.segment as usize], lookup.group as usize);
        let (slot, is_known) = group.slot_for(state, hash)?;
        // A free slot holds a stale record, which is read and then ignored.
        let old_record = group.record(slot);
        let mut old = old_record.value();
        if is_known & (old == Self::LARGE) {
            std::hint::cold_path();
            old = self.large[&state];
        }
        let new = decide(node, select_unpredictable(is_known, Some(old), None));
        let (stays, value) = (new.is_some(), new.unwrap_or(0));
        let record = RecordOf::<L>::new(state, hash, value, node.link.kept());
        if size_of_val(&record) <= 16 {
            group.set(slot, hash as u8, select_unpredictable(stays, record, old_record), stays);
        } else if stays {
            group.set(slot, hash as u8, record, true);
        }
        self.len += usize::from(stays & !is_known);
        if value >= Self::LARGE {
            self.store_large(state, value);
        }
        Some(stays)
    }

    #[inline(always)]
    fn value(record: RecordOf<L>, state: L::State, large: &FxHashMap<L::State, u64>) -> u64 {
        if record.value() == Self::LARGE { large[&state] } else { record.value() }
    }

    /// Grows for a segment that filled up before its turn, and begins the look-ups anew.
    #[cold]
    fn grow_under(&mut self, lookups: &mut [(Lookup, usize)]) {
        self.grow();
        for (lookup, _) in lookups {
            *lookup = self.home(lookup.hash);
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
        let mut segment = self.pool.take(groups * Self::GROUP_BYTES);
        for index in 0..segment.len() / Self::GROUP_BYTES {
            Group::<_, L>::at_mut(&mut segment, index).set_used(0);
        }
        segment
    }

    /// Doubles the only segment until it is a page, and from then on splits the fullest.
    #[inline(never)]
    fn grow(&mut self) {
        let old = std::mem::take(&mut self.segments[self.first as usize]);
        if old.len() == PAGE {
            self.first += 1;
            self.shift = 32 - self.first.ilog2();
            self.split(old);
        } else {
            self.segments[1] = self.empty_segment((2 * self.groups).max(1));
            self.groups = self.segments[1].len() / Self::GROUP_BYTES;
            for index in 0..old.len() / Self::GROUP_BYTES {
                let source = Group::<_, L>::at(&old, index);
                for slot in slots_of(source.used()) {
                    self.put_back(1, source.tag(slot), source.record(slot));
                }
            }
        }
        let fullest_share = (1.0 + 1.0 / self.first as f64).log2();
        self.grow_at = ((self.groups * group_slots::<L>()) as f64 * MAX_LOAD / fullest_share) as usize;
    }

    /// Appends the two halves of a segment. A record has the same home group in its half. So both halves begin as copies of the
    /// segment, and each group then only has to say which of its slots are still in use.
    fn split(&mut self, mut low: Block<'pool, u8>) {
        let mut high = self.pool.take::<u8>(PAGE);
        high.copy_from_slice(&low);
        let (high_from, mut displaced) =
            (self.first_hash_of(self.segments.len() + 1), vec![0u32; self.groups]);
        with_bit_instructions(
            #[inline(always)]
            || {
                for (index, displaced) in displaced.iter_mut().enumerate() {
                    let mut group = Group::<_, L>::at_mut(&mut low, index);
                    let (mut are_high, mut are_at_home) = (0, 0);
                    for slot in (0..Group::<&[u8], L>::SLOTS).rev() {
                        let hash = group.record(slot).hash();
                        are_high = 2 * are_high + u32::from(hash >= high_from);
                        are_at_home = 2 * are_at_home + u32::from(self.home_group(hash) == index);
                    }
                    let used = group.used();
                    group.set_used(used & are_at_home & !are_high);
                    Group::<_, L>::at_mut(&mut high, index).set_used(used & are_at_home & are_high);
                    *displaced = used & !are_at_home;
                }
            },
        );
        let mut records = Vec::with_capacity(2 * self.groups);
        for (index, &slots) in displaced.iter().enumerate() {
            let group = Group::<_, L>::at(&low, index);
            for slot in slots_of(slots) {
                records.push((group.tag(slot), group.record(slot)));
            }
        }
        self.segments.extend([low, high]);
        for (tag, record) in records {
            self.put_back(self.segments.len() - 2 + usize::from(record.hash() >= high_from), tag, record);
        }
    }

    /// Stores a record of the segment that has just been replaced. No new one is smaller, so there is room somewhere.
    #[inline(always)]
    fn put_back(&mut self, segment: usize, tag: u8, record: RecordOf<L>) {
        let mut place =
            Lookup { hash: 0, segment: segment as u32, group: self.home_group(record.hash()) as u32 };
        loop {
            let mut target = Group::<_, L>::at_mut(&mut self.segments[segment], place.group as usize);
            if let Some(slot) = target.free_slot() {
                return target.set(slot, tag, record, true);
            }
            self.go_to_next_group(&mut place);
        }
    }
}

impl<L: Layout> Table<L> for Closed<'_, L> {
    fn get(&self, state: L::State) -> Option<(u64, Kept<L>)> {
        let mut lookup = self.home(hash_of(&state));
        for _ in 0..self.groups {
            let group = Group::<_, L>::at(&self.segments[lookup.segment as usize], lookup.group as usize);
            match group.find(state, lookup.hash).map(|slot| group.record(slot)) {
                Some(record) => return Some((Self::value(record, state, &self.large), record.kept)),
                None if group.free_slot().is_none() => self.go_to_next_group(&mut lookup),
                None => break,
            }
        }
        None
    }

    fn update(
        &mut self,
        nodes: &mut Batch<L>,
        mut decide: impl FnMut(&Node<L>, Option<u64>) -> Option<u64>,
    ) -> usize {
        let (kept, added) = self.filter(nodes, &mut decide);
        nodes.set_len(kept);
        added
    }

    #[inline(always)]
    fn warm(&self, state: L::State) {
        self.prefetch(&self.home(hash_of(&state)));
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
