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
use crate::machine::{prefetch, prefetch_far, with_bit_instructions};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::hint::select_unpredictable;

/// How full the fullest segment gets. Above this, look-ups spill into further groups.
const MAX_LOAD: f64 = 0.86;
/// The look-ups that are planned together.
const LOOKUPS_PER_ROUND: usize = 1024;
/// How many look-ups ahead a group is fetched into the second-level cache, and its header into the first.
const PREFETCH_DISTANCE: usize = 64;
const NEAR_DISTANCE: usize = 4;
const MAX_PREFETCHED_LINES: usize = 4;
/// The bit of `origin` that marks a node until the batch is closed up.
const DROPPED: u32 = 1 << 31;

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
    group: u16,
    /// The node's position in its round.
    node: u16,
}

/// Removes the nodes that [`Closed::mark_dropped`] has marked.
#[inline(always)]
pub(super) fn remove_dropped<L: Layout>(nodes: &mut Batch<L>) {
    nodes.retain(|_, node| node.origin & DROPPED == 0);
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
    fn home(&self, hash: u64, node: usize) -> Lookup {
        let fine = spiral(hash) >> (self.shift - 1);
        let segment = select_unpredictable(fine >> 1 < self.first, fine, fine >> 1);
        Lookup { hash, segment: segment as u32, group: self.home_group(hash) as u16, node: node as u16 }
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
        lookup.group = if usize::from(lookup.group) + 1 == self.groups { 0 } else { lookup.group + 1 };
    }

    #[inline(always)]
    fn address(&self, lookup: &Lookup) -> *const u8 {
        self.segments[lookup.segment as usize]
            .as_ptr()
            .wrapping_add(usize::from(lookup.group) * Self::GROUP_BYTES)
    }

    #[inline(always)]
    fn prefetch(&self, lookup: &Lookup) {
        for line in 0..(Self::GROUP_BYTES / LINE).min(MAX_PREFETCHED_LINES) {
            prefetch_far(self.address(lookup).wrapping_add(line * LINE));
        }
    }

    /// As [`Table::update`], but the nodes to drop are only marked, for [`remove_dropped`].
    #[inline(always)]
    pub(super) fn mark_dropped(
        &mut self,
        nodes: &mut [Node<L>],
        decide: &mut impl FnMut(&Node<L>, Option<u64>) -> Option<u64>,
    ) -> usize {
        let len_before = self.len;
        while self.len + nodes.len() > self.grow_at {
            self.grow();
        }
        for round in nodes.chunks_mut(LOOKUPS_PER_ROUND) {
            with_bit_instructions(
                #[inline(always)]
                || self.look_up_together(round, decide),
            );
        }
        self.len - len_before
    }

    /// Nearly every look-up misses the cache, so many are kept under way. Those that find their group full go on to the
    /// next one in a further pass, by when that has arrived too.
    #[inline(always)]
    fn look_up_together(
        &mut self,
        nodes: &mut [Node<L>],
        decide: &mut impl FnMut(&Node<L>, Option<u64>) -> Option<u64>,
    ) {
        let mut lookups = SmallVec::<[Lookup; LOOKUPS_PER_ROUND]>::new();
        lookups.extend(nodes.iter().enumerate().map(|(index, node)| {
            let lookup = self.home(hash_of(&node.state), index);
            if index < PREFETCH_DISTANCE {
                self.prefetch(&lookup);
            }
            lookup
        }));
        let (mut pending, mut passes) = (&mut lookups[..], 0);
        while !pending.is_empty() {
            let (mut unsettled, prefetch_until) = (0, if passes == 0 { pending.len() } else { 0 });
            for index in 0..pending.len() {
                if let Some(ahead) = pending[..prefetch_until].get(index + PREFETCH_DISTANCE) {
                    self.prefetch(ahead);
                }
                if let Some(near) = pending.get(index + NEAR_DISTANCE) {
                    prefetch(self.address(near));
                }
                let mut lookup = pending[index];
                if !self.settle(&lookup, &mut nodes[usize::from(lookup.node)], decide) {
                    self.go_to_next_group(&mut lookup);
                    self.prefetch(&lookup);
                    pending[unsettled] = lookup;
                    unsettled += 1;
                }
            }
            pending = &mut pending[..unsettled];
            passes += 1;
            if passes == self.groups && unsettled > 0 {
                self.grow_under(pending);
                passes = 0;
            }
        }
    }

    /// Ends a look-up, unless its state may lie in the next group.
    #[inline(always)]
    fn settle(
        &mut self,
        lookup: &Lookup,
        node: &mut Node<L>,
        decide: &mut impl FnMut(&Node<L>, Option<u64>) -> Option<u64>,
    ) -> bool {
        let (state, hash) = (node.state, lookup.hash);
        let mut group =
            Group::<_, L>::at_mut(&mut self.segments[lookup.segment as usize], lookup.group.into());
        let Some(slot) = group.slot_for(state, hash) else { return false };
        // A free slot holds a stale record, which is read and then ignored.
        let (len, old_record) = (group.len(), group.record(slot));
        let (is_known, mut old) = (slot < len, old_record.value());
        if is_known & (old == Self::LARGE) {
            std::hint::cold_path();
            old = self.large[&state];
        }
        let new = decide(node, select_unpredictable(is_known, Some(old), None));
        let (is_kept, value) = (new.is_some(), new.unwrap_or(0));
        let record = RecordOf::<L>::new(state, hash, value, node.link.kept());
        if size_of_val(&record) <= 16 {
            group.set(slot, hash as u8, select_unpredictable(is_kept, record, old_record));
        } else if is_kept {
            group.set(slot, hash as u8, record);
        }
        let added = usize::from(is_kept & !is_known);
        group.set_len(len + added);
        self.len += added;
        node.origin |= select_unpredictable(is_kept, 0, DROPPED);
        if value >= Self::LARGE {
            self.store_large(state, value);
        }
        true
    }

    #[inline(always)]
    fn value(record: RecordOf<L>, state: L::State, large: &FxHashMap<L::State, u64>) -> u64 {
        if record.value() == Self::LARGE { large[&state] } else { record.value() }
    }

    /// Grows for a segment that filled up before its turn, and begins the look-ups anew.
    #[cold]
    fn grow_under(&mut self, lookups: &mut [Lookup]) {
        self.grow();
        for lookup in lookups {
            *lookup = self.home(lookup.hash, lookup.node.into());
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
            Group::<_, L>::at_mut(&mut segment, index).set_len(0);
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
            self.split(&old);
        } else {
            self.segments[1] = self.empty_segment((2 * self.groups).max(1));
            self.groups = self.segments[1].len() / Self::GROUP_BYTES;
            for index in 0..old.len() / Self::GROUP_BYTES {
                let source = Group::<_, L>::at(&old, index);
                for slot in 0..source.len() {
                    self.put_back(source.tag(slot), source.record(slot));
                }
            }
        }
        let fullest_share = (1.0 + 1.0 / self.first as f64).log2();
        self.grow_at = ((self.groups * group_slots::<L>()) as f64 * MAX_LOAD / fullest_share) as usize;
    }

    /// Appends the two halves of a segment. A record has the same home group in its half, so the records that lie at home are
    /// dealt out group by group.
    fn split(&mut self, old: &[u8]) {
        let mut halves = [self.pool.take::<u8>(PAGE), self.pool.take::<u8>(PAGE)];
        let mut displaced = vec![(0u16, 0u8); self.groups * group_slots::<L>() + 1];
        let (mut displaced_count, high_from) = (0, self.first_hash_of(self.segments.len() + 1));
        for index in 0..self.groups {
            for line in 0..Self::GROUP_BYTES / LINE {
                prefetch_far(old.as_ptr().wrapping_add((index + 16) * Self::GROUP_BYTES + line * LINE));
            }
            let source = Group::<_, L>::at(old, index);
            let [mut low, mut high] = halves.each_mut().map(|half| Group::<_, L>::at_mut(half, index));
            let (mut low_len, mut high_len) = (0, 0);
            for slot in 0..source.len() {
                // Each record is written everywhere, and kept where a count advances.
                let (tag, record) = (source.tag(slot), source.record(slot));
                let (is_at_home, is_high) =
                    (self.home_group(record.hash()) == index, record.hash() >= high_from);
                low.set(low_len, tag, record);
                high.set(high_len, tag, record);
                displaced[displaced_count] = (index as u16, slot as u8);
                low_len += usize::from(is_at_home & !is_high);
                high_len += usize::from(is_at_home & is_high);
                displaced_count += usize::from(!is_at_home);
            }
            low.set_len(low_len);
            high.set_len(high_len);
        }
        self.segments.extend(halves);
        for &(index, slot) in &displaced[..displaced_count] {
            let source = Group::<_, L>::at(old, index.into());
            self.put_back(source.tag(slot.into()), source.record(slot.into()));
        }
    }

    /// Stores a record of the segment that has just been replaced. No new one is smaller, so there is room somewhere.
    #[inline(always)]
    fn put_back(&mut self, tag: u8, record: RecordOf<L>) {
        let mut place = self.home(record.hash(), 0);
        loop {
            let mut target =
                Group::<_, L>::at_mut(&mut self.segments[place.segment as usize], place.group.into());
            if !target.is_full() {
                return target.append(tag, record);
            }
            self.go_to_next_group(&mut place);
        }
    }
}

impl<L: Layout> Table<L> for Closed<'_, L> {
    fn get(&self, state: L::State) -> Option<(u64, Kept<L>)> {
        let mut lookup = self.home(hash_of(&state), 0);
        for _ in 0..self.groups {
            let group = Group::<_, L>::at(&self.segments[lookup.segment as usize], lookup.group.into());
            match group.find(state, lookup.hash).map(|slot| group.record(slot)) {
                Some(record) => return Some((Self::value(record, state, &self.large), record.kept)),
                None if group.is_full() => self.go_to_next_group(&mut lookup),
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
        let added = self.mark_dropped(nodes, &mut decide);
        remove_dropped(nodes);
        added
    }

    #[inline(always)]
    fn warm(&self, state: L::State) {
        self.prefetch(&self.home(hash_of(&state), 0));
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
