//! OPEN for wide keys that often tie: a stack for each value of f, found by hashing.
//!
//! On grids and with uneven action costs, dozens of nodes share each f. Only the values then climb
//! a heap, and the nodes leave in batches. Within a layer, those pushed since its last pop go first,
//! by least h: in a search they are the successors of the least h so far.

use super::state::Cost;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

struct FLayer<T> {
    /// Each with its h. The next to leave is the last.
    items: Vec<(Cost, T)>,
    /// Those below this position have been put in order.
    ordered: usize,
}

pub(super) struct FLayers<T> {
    layers: Vec<FLayer<T>>,
    positions: FxHashMap<Cost, u32>,
    values: BinaryHeap<Reverse<(Cost, u32)>>,
    unused: Vec<u32>,
    /// The memory held, roughly.
    pub bytes: usize,
}

impl<T: Copy> FLayers<T> {
    /// An empty layer keeps a list of up to this many items for the next value of f.
    const MAX_KEPT: usize = 128;

    pub fn new() -> Self {
        Self {
            layers: Vec::new(),
            positions: FxHashMap::default(),
            values: BinaryHeap::new(),
            unused: Vec::new(),
            bytes: 0,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, f: Cost, h: Cost, item: T) {
        let position = self.positions.get(&f).copied().unwrap_or_else(|| self.begin(f));
        let items = &mut self.layers[position as usize].items;
        if items.len() == items.capacity() {
            self.bytes += Self::grow(items);
        }
        items.push((h, item));
    }

    #[cold]
    fn grow(items: &mut Vec<(Cost, T)>) -> usize {
        let capacity = items.capacity();
        // Small lists double, since there the allocator costs more than the memory.
        items.reserve_exact((capacity / 2).max(capacity.clamp(8, Self::MAX_KEPT)));
        (items.capacity() - capacity) * size_of::<(Cost, T)>()
    }

    #[inline(never)]
    fn begin(&mut self, f: Cost) -> u32 {
        let position = self.unused.pop().unwrap_or_else(|| {
            self.layers.push(FLayer { items: Vec::new(), ordered: 0 });
            self.bytes += 4 * size_of::<FLayer<T>>();
            self.layers.len() as u32 - 1
        });
        self.positions.insert(f, position);
        self.values.push(Reverse((f, position)));
        position
    }

    /// The least f, and the h of a recent node with it.
    #[inline(always)]
    pub fn least(&self) -> Option<(Cost, Cost)> {
        let &Reverse((f, position)) = self.values.peek()?;
        Some((f, self.layers[position as usize].items.last()?.0))
    }

    /// Passes up to `limit` items of the least f to `take`, each with its h.
    #[inline(always)]
    pub fn pop(&mut self, limit: usize, take: impl FnOnce(&[(Cost, T)])) {
        let Some(&Reverse((f, position))) = self.values.peek() else { return };
        let FLayer { items, ordered } = &mut self.layers[position as usize];
        let left = items.len().saturating_sub(limit);
        if left > *ordered {
            items[*ordered..].sort_unstable_by_key(|&(h, _)| Reverse(h));
        }
        take(&items[left..]);
        items.truncate(left);
        *ordered = left;
        if left == 0 {
            if items.capacity() > Self::MAX_KEPT {
                self.bytes -= std::mem::take(items).capacity() * size_of::<(Cost, T)>();
            }
            self.values.pop();
            self.positions.remove(&f);
            self.unused.push(position);
        }
    }
}
