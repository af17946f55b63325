//! OPEN for small keys: a stack for each f and h, holding only states and links.
//!
//! The stacks form a table with a row for each f and a column for each h. It covers only the keys that are in use, since a
//! search may have thousands of open lists.

use super::cursor::{Stacks, Writer};
use super::pool::Pool;
use super::state::Cost;
use bytemuck::Pod;

/// Keys from these on do not fit the buckets.
pub(super) const F_LIMIT: Cost = 1 << 12;
pub(super) const H_LIMIT: Cost = 1 << 8;
/// Nor does a key for which the table would need more stacks than this.
const MAX_BUCKETS: u64 = 1 << 15;

/// The keys that the table covers.
#[derive(Clone, Copy, Default)]
pub(super) struct Window {
    first_f: Cost,
    /// Rows are 2 to this power apart in f. On the sliding-tile puzzle, f changes in steps of two.
    f_shift: u32,
    rows: u64,
    first_h: Cost,
    columns: u64,
}

impl Window {
    /// The bucket of a key, if the table has one.
    #[inline(always)]
    pub fn bucket(&self, f: Cost, h: Cost) -> Option<usize> {
        // An f between two rows leaves bits that the rotation makes into a huge row.
        let (row, column) =
            (f.wrapping_sub(self.first_f).rotate_right(self.f_shift), h.wrapping_sub(self.first_h));
        (row < self.rows && column < self.columns).then(|| (row * self.columns + column) as usize)
    }

    /// The same window without the rows from `bound` on.
    #[inline(always)]
    pub fn below(self, bound: Cost) -> Self {
        let room = bound.min(F_LIMIT).saturating_sub(self.first_f);
        Self { rows: self.rows.min((room + (1 << self.f_shift) - 1) >> self.f_shift), ..self }
    }

    #[inline(always)]
    fn key(&self, bucket: usize) -> (Cost, Cost) {
        let (row, column) = (bucket as u32 / self.columns as u32, bucket as u32 % self.columns as u32);
        (self.first_f + (u64::from(row) << self.f_shift), self.first_h + u64::from(column))
    }

    /// A window for this key and for all of this one's keys from `least_f` on. It has spare room on the side on which it grew.
    fn widened(&self, least_f: Cost, f: Cost, h: Cost) -> Self {
        let (last_f, last_h) = self.key((self.rows * self.columns - 1) as usize);
        let f_shift = self.f_shift.min(f.abs_diff(self.first_f).trailing_zeros());
        let spare_rows = 1 + ((last_f.max(f) - least_f.min(f)) >> f_shift) / 4;
        // The last row stays, since other workers are likely to refill the layer that has just been emptied.
        let rows_below = if f < self.first_f { spare_rows } else { u64::from(least_f > self.first_f) };
        let first_f = least_f.min(f) - (rows_below.min(least_f.min(f) >> f_shift) << f_shift);
        let rows = 1 + ((last_f.max(f) - first_f) >> f_shift) + if f > last_f { spare_rows } else { 0 };
        let spare_columns = 2 + self.columns / 4;
        let first_h = if h < self.first_h { h.saturating_sub(spare_columns) } else { self.first_h };
        let last_h = if h > last_h { (h + spare_columns).min(H_LIMIT - 1) } else { last_h };
        Self { first_f, f_shift, rows, first_h, columns: last_h + 1 - first_h }
    }
}

/// It holds entries as bytes, so that an expander can write into it whatever list it belongs to.
pub(crate) struct Buckets<'pool> {
    pub(super) window: Window,
    stacks: Stacks<'pool>,
    /// No earlier bucket holds anything.
    least: usize,
    len: usize,
    pool: &'pool Pool,
}

impl<'pool> Buckets<'pool> {
    pub(super) fn new(pool: &'pool Pool) -> Self {
        Self { window: Window::default(), stacks: Stacks::new(0, pool), least: usize::MAX, len: 0, pool }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The writer of a bucket. What it keeps must then be [noted](Self::note_written).
    #[inline(always)]
    pub(super) fn writer(&mut self, bucket: usize) -> Writer<'_> {
        self.stacks.writer(bucket)
    }

    /// Notes that `count` entries have been added, none of them before the bucket `least`.
    #[inline(always)]
    pub(super) fn note_written(&mut self, least: usize, count: usize) {
        self.least = self.least.min(least);
        self.len += count;
    }

    /// Adds an entry, and widens the table if need be. Returns false if its key does not fit.
    pub(super) fn push<T: Pod>(&mut self, f: Cost, h: Cost, entry: T) -> bool {
        if f >= F_LIMIT || h >= H_LIMIT {
            return false;
        }
        let Some(bucket) = self.window.bucket(f, h).or_else(|| self.widen(f, h)) else { return false };
        self.push_slowly(bucket, entry);
        true
    }

    /// Adds an entry to a bucket whose block may be full.
    #[inline(never)]
    pub(super) fn push_slowly<T: Pod>(&mut self, bucket: usize, entry: T) {
        if !self.stacks.writer(bucket).try_write(entry, size_of::<T>()) {
            self.stacks.push_into_new_block(bucket, entry, size_of::<T>());
        }
        self.note_written(bucket, 1);
    }

    #[cold]
    fn widen(&mut self, f: Cost, h: Cost) -> Option<usize> {
        let (old, least_f) = (self.window, self.least().map_or(f, |(f, _)| f));
        let window = if self.stacks.len() == 0 {
            let first_h = h.saturating_sub(3);
            Window { first_f: f, f_shift: 1, rows: 2, first_h, columns: 7.min(H_LIMIT - first_h) }
        } else {
            old.widened(least_f, f, h)
        };
        if window.rows * window.columns > MAX_BUCKETS {
            return None;
        }
        let mut stacks = Stacks::new((window.rows * window.columns) as usize, self.pool);
        for row_start in (0..self.stacks.len()).step_by(old.columns.max(1) as usize) {
            // Rows that the new window lacks are empty.
            let (f, h) = old.key(row_start);
            let Some(new_start) = window.bucket(f, h) else { continue };
            for column in 0..old.columns as usize {
                self.stacks.hand_over(row_start + column, &mut stacks, new_start + column);
            }
        }
        (self.window, self.stacks, self.least) = (window, stacks, 0);
        window.bucket(f, h)
    }

    /// Calls `visit` with each f and h that some entry has.
    pub(super) fn each_key(&self, mut visit: impl FnMut(Cost, Cost)) {
        let mut next = self.least;
        while let Some(bucket) = self.stacks.first_filled(next..self.stacks.len()) {
            let (f, h) = self.window.key(bucket);
            visit(f, h);
            next = bucket + 1;
        }
    }

    /// The least f and h.
    #[inline(always)]
    pub(super) fn least(&mut self) -> Option<(Cost, Cost)> {
        if self.len == 0 {
            self.least = usize::MAX;
            return None;
        }
        self.least = self.stacks.first_filled(self.least..self.stacks.len())?;
        Some(self.window.key(self.least))
    }

    /// Passes up to `limit` entries of the least f to `take`, in runs of equal h, the lowest h first. [`Self::least`] must
    /// just have given `least_h`.
    #[inline(always)]
    pub(super) fn pop<T: Pod>(&mut self, least_h: Cost, limit: usize, mut take: impl FnMut(Cost, &[T])) {
        let row_start = self.least - (least_h - self.window.first_h) as usize;
        let row_end = row_start + self.window.columns as usize;
        let mut wanted = limit;
        while wanted > 0
            && let Some(bucket) = self.stacks.first_filled(self.least..row_end)
        {
            let h = self.window.first_h + (bucket - row_start) as Cost;
            wanted -= self.stacks.pop(bucket, wanted, |entries| take(h, entries));
            self.least = bucket;
        }
        self.len -= limit - wanted;
    }
}
