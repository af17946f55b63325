//! OPEN for small keys: a stack for each f and h, holding only states and links.

use super::pool::{Block, LINE, Pool};
use super::state::Cost;
use crate::machine::prefetch;
use bytemuck::Pod;

/// Keys from these on do not fit the buckets.
pub(super) const F_LIMIT: Cost = 1 << 12;
pub(super) const H_LIMIT: Cost = 1 << 8;
const NO_KEY: u64 = u64::MAX;

/// Items for a run of consecutive keys, which starts empty and widens as keys are used.
struct Window<T> {
    first: u64,
    items: Vec<T>,
}

impl<T> Default for Window<T> {
    fn default() -> Self {
        Self { first: 0, items: Vec::new() }
    }
}

impl<T: Default> Window<T> {
    #[inline(always)]
    fn get(&mut self, key: u64) -> Option<&mut T> {
        self.items.get_mut(usize::try_from(key.wrapping_sub(self.first)).ok()?)
    }

    fn widen_to(&mut self, key: u64, pool: &Pool) -> &mut T {
        let capacity = self.items.capacity();
        if self.items.is_empty() {
            self.first = key;
        } else if key < self.first {
            self.items.splice(0..0, (key..self.first).map(|_| T::default()));
            self.first = key;
        }
        let index = (key - self.first) as usize;
        if index >= self.items.len() {
            self.items.resize_with(index + 1, T::default);
        }
        if self.items.capacity() > capacity {
            pool.budget.charge((self.items.capacity() - capacity) * size_of::<T>());
        }
        &mut self.items[index]
    }

    /// The items from `key` on, with their keys.
    fn starting_at(&mut self, key: u64) -> impl Iterator<Item = (u64, &mut T)> {
        let key = key.max(self.first);
        (key..).zip(self.items.iter_mut().skip((key - self.first) as usize))
    }
}

/// A stack of blocks that double in size up to a page. Only an empty stack has an empty top.
struct Stack<'pool, T> {
    top: Block<'pool, T>,
    filled: usize,
    below: Vec<Block<'pool, T>>,
}

impl<T> Default for Stack<'_, T> {
    fn default() -> Self {
        Self { top: Block::default(), filled: 0, below: Vec::new() }
    }
}

impl<'pool, T: Pod> Stack<'pool, T> {
    fn push(&mut self, item: T, pool: &'pool Pool) {
        if self.filled == self.top.len() {
            let full = std::mem::replace(&mut self.top, pool.take((2 * self.filled).max(6)));
            if self.filled > 0 {
                self.below.push(full);
            }
            self.filled = 0;
        }
        self.top[self.filled] = item;
        self.filled += 1;
    }

    /// Passes up to `limit` items from the top block to `take`, and says how many.
    #[inline(always)]
    fn pop(&mut self, limit: usize, take: impl FnOnce(&[T])) -> usize {
        let count = limit.min(self.filled);
        self.filled -= count;
        take(&self.top[self.filled..self.filled + count]);
        if self.filled == 0
            && let Some(block) = self.below.pop()
        {
            self.filled = block.len();
            self.top = block;
        }
        count
    }
}

pub(super) struct Buckets<'pool, T> {
    layers: Window<Window<Stack<'pool, T>>>,
    /// No stack with a smaller `f * H_LIMIT + h` holds anything.
    least: u64,
    pool: &'pool Pool,
}

impl<'pool, T: Pod> Buckets<'pool, T> {
    pub fn new(pool: &'pool Pool) -> Self {
        Self { layers: Window::default(), least: NO_KEY, pool }
    }

    /// The common case of [`Self::push`]: the stack exists and has room. Any key may be tried.
    #[inline(always)]
    pub fn try_push(&mut self, f: Cost, h: Cost, item: T) -> bool {
        let Some(stack) = self.layers.get(f).and_then(|layer| layer.get(h)) else { return false };
        let Some(slot) = stack.top.get_mut(stack.filled) else { return false };
        *slot = item;
        // Dozens of stacks grow at once, which is more than the processor follows by itself.
        prefetch(std::ptr::from_ref(slot).cast::<u8>().wrapping_add(4 * LINE));
        stack.filled += 1;
        self.least = self.least.min(f * H_LIMIT + h);
        true
    }

    pub fn push(&mut self, f: Cost, h: Cost, item: T) {
        debug_assert!(f < F_LIMIT && h < H_LIMIT);
        self.layers.widen_to(f, self.pool).widen_to(h, self.pool).push(item, self.pool);
        self.least = self.least.min(f * H_LIMIT + h);
    }

    /// Calls `visit` with each f and h that some item has.
    pub fn each_key(&self, mut visit: impl FnMut(Cost, Cost)) {
        for (f, layer) in (self.layers.first..).zip(&self.layers.items) {
            for (h, _) in (layer.first..).zip(&layer.items).filter(|(_, stack)| stack.filled > 0) {
                visit(f, h);
            }
        }
    }

    /// The least f and h.
    pub fn least(&mut self) -> Option<(Cost, Cost)> {
        self.least_f().map(|f| (f, self.least % H_LIMIT))
    }

    #[inline(always)]
    pub fn least_f(&mut self) -> Option<Cost> {
        if self.least == NO_KEY { None } else { self.find_least_f() }
    }

    fn find_least_f(&mut self) -> Option<Cost> {
        let (from_f, mut from_h) = (self.least / H_LIMIT, self.least % H_LIMIT);
        let found = self.layers.starting_at(from_f).find_map(|(f, layer)| {
            let (h, _) =
                layer.starting_at(std::mem::take(&mut from_h)).find(|(_, stack)| stack.filled > 0)?;
            Some((f, h))
        });
        self.least = found.map_or(NO_KEY, |(f, h)| f * H_LIMIT + h);
        let (f, _) = found?;
        if f > from_f {
            self.free_layers_below(from_f);
        }
        Some(f)
    }

    /// The layer just emptied stays, since other workers are likely to refill it.
    #[cold]
    fn free_layers_below(&mut self, f: Cost) {
        for layer in self.layers.items.drain(..(f - self.layers.first) as usize) {
            self.pool.budget.refund(layer.items.capacity() * size_of::<Stack<T>>());
        }
        self.layers.first = f;
    }

    /// Passes up to `limit` items of the f that [`Self::least_f`] just gave to `take`, in runs of
    /// equal h, the lowest h first.
    #[inline(always)]
    pub fn pop(&mut self, limit: usize, mut take: impl FnMut(Cost, &[T])) {
        let (f, from_h) = (self.least / H_LIMIT, self.least % H_LIMIT);
        let Some(layer) = self.layers.get(f) else { return };
        let mut wanted = limit;
        for (h, stack) in layer.starting_at(from_h) {
            self.least = f * H_LIMIT + h;
            while stack.filled > 0 {
                wanted -= stack.pop(wanted, |items| take(h, items));
                if wanted == 0 {
                    return;
                }
            }
        }
    }
}
