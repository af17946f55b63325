//! OPEN for keys of any width.

use super::Budget;
use crate::domain::Cost;
use std::cmp::Ordering;
use std::collections::BinaryHeap;

struct Keyed<T> {
    f: Cost,
    h: Cost,
    item: T,
}

impl<T> Keyed<T> {
    /// One wide comparison has no branch to mispredict.
    #[inline(always)]
    fn key(&self) -> u128 {
        u128::from(self.f) << 64 | u128::from(self.h)
    }
}

impl<T> Ord for Keyed<T> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        other.key().cmp(&self.key())
    }
}

impl<T> PartialOrd for Keyed<T> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    #[inline(always)]
    fn le(&self, other: &Self) -> bool {
        other.key() <= self.key()
    }
}

impl<T> PartialEq for Keyed<T> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl<T> Eq for Keyed<T> {}

/// Items by least f, then least h.
pub(super) struct Heap<T> {
    items: BinaryHeap<Keyed<T>>,
    charged: usize,
}

impl<T> Heap<T> {
    pub fn new() -> Self {
        Self { items: BinaryHeap::new(), charged: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, f: Cost, h: Cost, item: T, budget: &Budget) {
        self.items.push(Keyed { f, h, item });
        budget.track(&mut self.charged, self.items.len() * size_of::<Keyed<T>>());
    }

    #[inline(always)]
    pub fn least_f(&self) -> Option<Cost> {
        self.items.peek().map(|least| least.f)
    }

    /// The least item with its h, if its f is `f`.
    #[inline(always)]
    pub fn pop(&mut self, f: Cost) -> Option<(Cost, T)> {
        if self.least_f() != Some(f) {
            return None;
        }
        self.items.pop().map(|least| (least.h, least.item))
    }
}
