//! Look-ups for a batch of nodes. A move changes one pattern's entry on the board and one on its
//! reflection, and each is a cache miss, so all of a batch are located before any is read.

use super::Database;
use super::index::Index;
use super::patterns::MOST_PATTERNS;
use crate::domain::Cost;
use crate::domain::space::Node;
use crate::domain::tiles::space::{TileLayout, blank_of};
use crate::domain::tiles::{Packing, SLOTS};
use crate::machine::prefetch;

/// Where one pattern's tiles are, and what its table says of that.
#[derive(Clone, Copy, Default)]
struct Spot {
    mask: u32,
    order: u16,
    value: u16,
}

/// A board as its patterns see it, and then its reflection likewise.
#[derive(Clone, Copy, Default)]
pub(super) struct Placement {
    spots: [[Spot; MOST_PATTERNS]; 2],
    sums: [u16; 2],
}

impl Placement {
    /// What the tables add to the Manhattan distance.
    #[inline(always)]
    pub fn excess(&self) -> Cost {
        2 * Cost::from(self.sums[0].max(self.sums[1]))
    }

    #[inline(always)]
    fn sum_with(&self, side: usize, lookup: &Lookup) -> u16 {
        self.sums[side] + lookup.spot.value - self.spots[side][usize::from(lookup.pattern)].value
    }

    /// Takes in a look-up for each side.
    #[inline(always)]
    pub fn apply(&mut self, lookups: &[Lookup]) {
        for (side, lookup) in (0..2).zip(lookups) {
            self.sums[side] = self.sum_with(side, lookup);
            self.spots[side][usize::from(lookup.pattern)] = lookup.spot;
        }
    }

    /// The excess after [`Self::apply`], without the copy.
    #[inline(always)]
    pub fn excess_with(&self, lookups: &[Lookup]) -> Cost {
        let reflected = lookups.get(1).map_or(0, |lookup| self.sum_with(1, lookup));
        2 * Cost::from(self.sum_with(0, &lookups[0]).max(reflected))
    }
}

/// One entry of one table, on its way from a spot to a value.
#[derive(Clone, Copy, Default)]
pub(super) struct Lookup {
    spot: Spot,
    /// The set of cells, and later the entry.
    position: usize,
    pattern: u8,
    blank: u8,
}

/// A tile's pattern, and its place in that. A tile in none has the first, and changes nothing there.
#[derive(Clone, Copy, Default)]
struct Slot {
    pattern: u8,
    place: u8,
    counts: bool,
}

pub(super) struct Lookups<'a> {
    tables: Vec<(&'a Index, &'a [u8])>,
    /// 1 for nibbles, else 0.
    nibbles: usize,
    cells: usize,
    /// 2 with reflection, else 1.
    pub sides: usize,
    /// By side: each tile's slot, and each cell's image.
    slots: [[Slot; SLOTS]; 2],
    images: [[u8; SLOTS]; 2],
    pub pending: Vec<Lookup>,
}

impl<'a> Lookups<'a> {
    pub fn new(database: &'a Database) -> Self {
        let (recipe, size) = (&database.recipe, database.recipe.goal.size());
        let (width, sides) = (size.width(), 1 + usize::from(recipe.reflection));
        let images = [
            std::array::from_fn(|cell| cell as u8),
            std::array::from_fn(|cell| (cell % width * width + cell / width) as u8),
        ];
        let mut slots = [[Slot::default(); SLOTS]; 2];
        for side in 0..sides {
            for (pattern, cells) in (0..).zip(&recipe.patterns) {
                // On the reflection, a pattern's place is taken by the tile whose goal is its image.
                for (place, &home) in (0..).zip(cells) {
                    let tile = recipe.goal.tiles()[usize::from(images[side][usize::from(home)])];
                    slots[side][usize::from(tile)] = Slot { pattern, place, counts: true };
                }
            }
        }
        let tables = database.tables.iter().map(|table| (&*table.index, table.mapped.bytes())).collect();
        Self {
            tables,
            nibbles: recipe.nibbles.into(),
            cells: size.cells(),
            sides,
            slots,
            images,
            pending: Vec::new(),
        }
    }

    #[inline(always)]
    fn begin(index: &Index, pattern: u8, (mask, order): (u32, u16), blank: u8) -> Lookup {
        let position = index.position(mask);
        prefetch(index.subsets.as_ptr().wrapping_add(position));
        Lookup { spot: Spot { mask, order, value: 0 }, position, pattern, blank }
    }

    /// Gives every pending look-up its value.
    fn complete(&mut self) {
        let (tables, nibbles) = (&self.tables[..], self.nibbles);
        for lookup in &mut self.pending {
            let (index, bytes) = tables[usize::from(lookup.pattern)];
            let cohort = index.subsets[lookup.position].cohort(lookup.blank.into());
            lookup.position =
                cohort * (index.orders + (index.orders & nibbles)) + usize::from(lookup.spot.order);
            prefetch(bytes.as_ptr().wrapping_add(lookup.position >> nibbles));
        }
        for lookup in &mut self.pending {
            let byte = tables[usize::from(lookup.pattern)].1[lookup.position >> nibbles];
            lookup.spot.value = (byte >> (4 * (lookup.position & nibbles)) & 0xFF >> (4 * nibbles)).into();
        }
    }

    /// Replaces `placements` with those of `nodes`, from scratch.
    pub fn place<P: Packing>(&mut self, nodes: &[Node<TileLayout<P>>], placements: &mut Vec<Placement>) {
        self.pending.clear();
        for node in nodes {
            let mut packed = [[0; MOST_PATTERNS]; 2];
            for cell in 0..self.cells {
                let tile = node.state.tile(cell) % SLOTS;
                for (side, packed) in packed.iter_mut().enumerate() {
                    let Slot { pattern, place, counts } = self.slots[side][tile];
                    packed[usize::from(pattern)] |=
                        (u64::from(self.images[side][cell]) * u64::from(counts)) << (8 * place);
                }
            }
            for (pattern, (index, _)) in (0..).zip(&self.tables) {
                let begin = |side: usize| {
                    Self::begin(
                        index,
                        pattern,
                        index.locate(packed[side][usize::from(pattern)]),
                        self.images[side][blank_of(node.link)],
                    )
                };
                self.pending.extend((0..self.sides).map(begin));
            }
        }
        self.complete();
        placements.clear();
        placements.resize(nodes.len(), Placement::default());
        for (placement, lookups) in
            placements.iter_mut().zip(self.pending.chunks(self.sides * self.tables.len()))
        {
            lookups.chunks(self.sides).for_each(|pair| placement.apply(pair));
        }
    }

    /// Leaves in `pending`, for each child in turn, the entry that its move changed on each side.
    pub fn follow<P: Packing>(
        &mut self,
        parents: &[Node<TileLayout<P>>],
        placements: &[Placement],
        children: &[Node<TileLayout<P>>],
    ) {
        self.pending.resize(self.sides * children.len(), Lookup::default());
        for (child, lookups) in children.iter().zip(self.pending.chunks_exact_mut(self.sides)) {
            let (parent, placement) = (&parents[child.origin as usize], &placements[child.origin as usize]);
            let (from, to) = (blank_of(child.link) % SLOTS, blank_of(parent.link) % SLOTS);
            let tile = parent.state.tile(from) % SLOTS;
            for (side, lookup) in (0..2).zip(lookups) {
                let Slot { pattern, counts, .. } = self.slots[side][tile];
                let (index, Spot { mask, order, .. }) =
                    (self.tables[usize::from(pattern)].0, placement.spots[side][usize::from(pattern)]);
                let (from, to) = (self.images[side][from], self.images[side][to]);
                let moved =
                    if counts { index.moved(mask, order, from.into(), to.into()) } else { (mask, order) };
                *lookup = Self::begin(index, pattern, moved, from);
            }
        }
        self.complete();
    }
}
