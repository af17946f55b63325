//! A table for states that are small numbers: an array, filled in as it is touched.

use super::node::{Kept, Layout, Node};
use super::nodes::Batch;
use super::pool::{Block, Pool};
use super::state::words_of;
use super::table::Table;
use bytemuck::Zeroable;

pub(super) const STATES_PER_BLOCK: usize = 256;
pub(super) const ABSENT: u64 = u64::MAX;

pub(crate) struct Dense<'pool> {
    blocks: Vec<Block<'pool, u64>>,
    pool: &'pool Pool,
}

impl<'pool> Dense<'pool> {
    pub fn new(pool: &'pool Pool, states: usize) -> Self {
        let blocks: Vec<_> = (0..states.div_ceil(STATES_PER_BLOCK)).map(|_| Block::default()).collect();
        pool.budget.charge(size_of_val(&blocks[..]));
        Self { blocks, pool }
    }

    #[cold]
    fn fill(block: &mut Block<'pool, u64>, pool: &'pool Pool) {
        *block = pool.take(STATES_PER_BLOCK);
        block.fill(ABSENT);
    }
}

impl Drop for Dense<'_> {
    fn drop(&mut self) {
        self.pool.budget.refund(size_of_val(&self.blocks[..]));
    }
}

impl<L: Layout> Table<L> for Dense<'_> {
    fn get(&self, state: L::State) -> Option<(u64, Kept<L>)> {
        let index = words_of(&state)[0] as usize;
        let value = *self.blocks.get(index / STATES_PER_BLOCK)?.get(index % STATES_PER_BLOCK)?;
        (value != ABSENT).then(|| (value, Zeroable::zeroed()))
    }

    #[inline(always)]
    fn update(
        &mut self,
        nodes: &mut Batch<L>,
        mut decide: impl FnMut(&Node<L>, Option<u64>) -> Option<u64>,
    ) -> usize {
        let mut added = 0;
        nodes.retain(
            #[inline(always)]
            |_, node| {
                let index = words_of(&node.state)[0] as usize;
                let block = &mut self.blocks[index / STATES_PER_BLOCK];
                if block.is_empty() {
                    Self::fill(block, self.pool);
                }
                let slot = &mut block[index % STATES_PER_BLOCK];
                let old = *slot;
                let new = decide(node, Some(old).filter(|&old| old != ABSENT));
                *slot = std::hint::select_unpredictable(new.is_some(), new.unwrap_or(0), old);
                added += usize::from((old == ABSENT) & new.is_some());
                new.is_some()
            },
        );
        added
    }
}
