//! Maps a placement of a pattern's tiles to its index in the pattern's table.
//!
//! A placement has three parts: the set of cells that the pattern occupies; optionally the blank's region,
//! which is a connected component of the other cells; and the order (permutation) of the tiles over the set.
//! The first two identify a *cohort*. A cohort's entries are contiguous in the table, and all have the same
//! moves.

use crate::domains::tiles::board::Size;

/// The most tiles in a pattern. Their cells must fit in a `u64`, at one byte each.
pub(super) const MAX_TILES: usize = 8;
/// A mask of cells is ranked by two table look-ups: one for this many low bits, and one for the rest.
const LOWER_BITS: usize = 12;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// Describes one set of cells: the number of its first cohort, and the region of each cell outside the set,
/// in four bits per cell.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub(super) struct Subset {
    regions: [u8; 13],
    first_cohort: [u8; 3],
}

impl Subset {
    #[inline(always)]
    pub fn first_cohort(&self) -> usize {
        let [low, middle, high] = self.first_cohort;
        u32::from_le_bytes([low, middle, high, 0]) as usize
    }

    #[inline(always)]
    pub fn region(&self, cell: usize) -> usize {
        usize::from(bytemuck::bytes_of(self)[cell / 2 % 16] >> (4 * (cell % 2)) & 15)
    }

    #[inline(always)]
    pub fn cohort(&self, blank: usize) -> usize {
        self.first_cohort() + self.region(blank)
    }
}

/// The indexing tables that all patterns with the same number of tiles share on one board size.
pub(super) struct Index {
    pub size: Size,
    pub tiles: usize,
    /// The number of permutations of the tiles, which is the number of entries in a cohort.
    pub orders: usize,
    pub cohorts: usize,
    /// Every set of `tiles` cells as a bit mask, in ascending order. `subsets` has the same order.
    pub masks: Vec<u32>,
    pub subsets: Vec<Subset>,
    /// A mask's position in `masks` is `runs[upper bits] + ranks[lower bits]`: the start of the run of masks
    /// with the same upper bits, plus the mask's rank within that run.
    runs: Vec<u32>,
    ranks: [u16; 1 << LOWER_BITS],
    /// Every permutation, indexed by its rank. For each tile it holds the tile's place: the position of its
    /// cell among the cells of the set.
    pub places: Vec<[u8; MAX_TILES]>,
    /// The permutation's rank after a move, indexed by the moving tile's old place, its new place, and the
    /// rank before the move.
    reorderings: Vec<u16>,
}

fn all_orders(tiles: usize, count: usize) -> Vec<[u8; MAX_TILES]> {
    let unrank = |mut rank: usize| {
        let (mut unused, mut weight): (Vec<u8>, _) = ((0..tiles as u8).collect(), count);
        std::array::from_fn(|tile| {
            if tile >= tiles {
                return 0;
            }
            weight /= tiles - tile;
            let place = unused.remove(rank / weight);
            rank %= weight;
            place
        })
    };
    (0..count).map(unrank).collect()
}

/// A table of population counts, because the default build cannot assume a `popcnt` instruction.
static BITS: [u8; 1 << 13] = {
    let (mut table, mut index) = ([0; 1 << 13], 0);
    while index < table.len() {
        table[index] = index.count_ones() as u8;
        index += 1;
    }
    table
};

/// A tile's move between two cells, as bit masks of cells.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    /// The source cell and the target cell.
    pub both: u32,
    /// The cells numbered below the source, and the cells numbered below the target except for the source.
    before: [u32; 2],
}

impl Step {
    pub fn new(from: usize, to: usize) -> Self {
        Self { both: 1 << from | 1 << to, before: [(1 << from) - 1, ((1 << to) - 1) & !(1 << from)] }
    }
}

#[inline(always)]
fn count(mask: u32) -> usize {
    usize::from(BITS[mask as usize % BITS.len()] + BITS[mask as usize / BITS.len() % BITS.len()])
}

impl Index {
    /// If `regions` is false, all the cells outside a set count as one region.
    pub fn new(size: Size, tiles: usize, regions: bool) -> Self {
        // Gosper's hack finds the next larger number with the same number of set bits.
        let next = |&mask: &u32| {
            let carried = mask + (mask & mask.wrapping_neg());
            Some(carried | (mask ^ carried) >> (2 + mask.trailing_zeros()))
                .filter(|next| next >> size.cells() == 0)
        };
        let masks: Vec<u32> = std::iter::successors(Some((1 << tiles) - 1), next).collect();
        let (mut runs, mut ranks) =
            (vec![u32::MAX; 1 << size.cells().saturating_sub(LOWER_BITS)], [0; 1 << LOWER_BITS]);
        for (position, &mask) in (0..).zip(&masks) {
            let run = &mut runs[mask as usize >> LOWER_BITS];
            *run = position.min(*run);
            ranks[mask as usize % (1 << LOWER_BITS)] = (position - *run) as u16;
        }

        let around: Vec<u32> = (0..size.cells())
            .map(|cell| size.neighbours(cell).into_iter().flatten().map(|next| 1 << next).sum())
            .collect();
        let mut cohorts = 0u32;
        let subset = |&mask: &u32| {
            let [low, middle, high, _] = cohorts.to_le_bytes();
            let mut subset = Subset { regions: [0; 13], first_cohort: [low, middle, high] };
            let (mut unseen, mut count) = (if regions { !mask & ((1 << size.cells()) - 1) } else { 0 }, 0);
            while unseen != 0 {
                let mut frontier = unseen & unseen.wrapping_neg();
                while frontier != 0 {
                    let cell = frontier.trailing_zeros() as usize;
                    subset.regions[cell / 2] |= count << (4 * (cell % 2));
                    unseen ^= 1 << cell;
                    frontier = (frontier | around[cell]) & unseen;
                }
                count += 1;
            }
            cohorts += u32::from(count.max(1));
            subset
        };
        let subsets = masks.iter().map(subset).collect();
        let (orders, cohorts) = ((1..=tiles).product(), cohorts as usize);
        let (places, reorderings) = (all_orders(tiles, orders), Vec::new());
        let index = Self { size, tiles, orders, cohorts, masks, subsets, runs, ranks, places, reorderings };
        let pairs = (0..tiles as u8).flat_map(|from| (0..tiles as u8).map(move |to| (from, to)));
        let reorderings = pairs.flat_map(|(from, to)| index.reordered(from, to)).collect();
        Self { reorderings, ..index }
    }

    fn reordered(&self, from: u8, to: u8) -> impl Iterator<Item = u16> {
        let moved = move |place: u8| {
            let without = place - u8::from(place > from);
            if place == from { to } else { without + u8::from(without >= to) }
        };
        let used = u64::MAX >> (8 * (MAX_TILES - self.tiles));
        self.places.iter().map(move |places| self.locate(u64::from_le_bytes(places.map(moved)) & used).1)
    }

    /// The offset in `reorderings` of the new ranks for `step` from the set `mask`.
    #[inline(always)]
    fn first_reordered(&self, mask: u32, step: &Step) -> usize {
        (count(mask & step.before[0]) * self.tiles + count(mask & step.before[1])) * self.orders
    }

    /// Maps each permutation's rank to its rank after a tile in the set `mask` makes `step`.
    pub fn reordering(&self, mask: u32, step: &Step) -> &[u16] {
        &self.reorderings[self.first_reordered(mask, step)..]
    }

    /// Returns the set of cells and the permutation's rank after a tile in the set `mask` makes `step`.
    #[inline(always)]
    pub fn moved(&self, mask: u32, order: u16, step: &Step) -> (u32, u16) {
        (mask ^ step.both, self.reorderings[self.first_reordered(mask, step) + usize::from(order)])
    }

    pub fn entries(&self) -> usize {
        self.cohorts * self.orders
    }

    #[inline(always)]
    pub fn position(&self, mask: u32) -> usize {
        self.runs[mask as usize >> LOWER_BITS] as usize
            + usize::from(self.ranks[mask as usize % (1 << LOWER_BITS)])
    }

    /// Takes the cell of each tile, one byte per tile. Returns the set of those cells as a mask, and the
    /// lexicographic rank of the tiles' permutation.
    #[inline(always)]
    pub fn locate(&self, mut cells: u64) -> (u32, u16) {
        let (mut mask, mut order) = (0, 0);
        let mut later = (0x80 * EACH_BYTE) >> (8 * (MAX_TILES - self.tiles));
        for radix in (1..=self.tiles).rev() {
            let cell = cells & 0xFF;
            (cells, later) = (cells >> 8, later >> 8);
            mask |= 1 << (cell % 32);
            // The subtraction leaves the top bit set in the byte of each later tile whose cell is lower than
            // this one.
            let lower = ((cell * EACH_BYTE) | (0x80 * EACH_BYTE)).wrapping_sub(cells) & later;
            order = order * radix + ((lower >> 7).wrapping_mul(EACH_BYTE) >> 56) as usize;
        }
        (mask, order as u16)
    }
}
