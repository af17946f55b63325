//! Features, projections, nblocks and ranks. They all rest on this: the larger a disk is, the more seldom it can move.

use super::towers::{PEGS, Towers, each_move, moved_disk, peg_of};
use parsearch::domain::{AbstractFeatures, AbstractState, Features, Nblocks, PerfectHash};

/// So many of the smallest disks make most moves, and abstract Zobrist hashing ignores them.
const RESTLESS_DISKS: usize = 2;

impl Towers {
    /// The abstract state and the nblock are the pegs of all other disks.
    fn small_disks(&self) -> usize {
        self.disks / 2
    }
}

/// A disk on a peg is feature `4 * disk + peg`.
impl Features for Towers {
    fn feature_count(&self) -> usize {
        PEGS * self.disks
    }

    fn features(&self, state: u64, mut emit: impl FnMut(usize)) {
        for disk in 0..self.disks {
            emit(PEGS * disk + peg_of(state, disk));
        }
    }

    #[inline(always)]
    fn feature_changes(&self, parent: u64, child: u64, mut emit: impl FnMut(usize)) {
        let disk = moved_disk(parent, child);
        emit(PEGS * disk + peg_of(parent, disk));
        emit(PEGS * disk + peg_of(child, disk));
    }
}

/// Pegs 0 and 1 are one group, and pegs 2 and 3 another.
impl AbstractFeatures for Towers {
    fn abstract_feature(&self, feature: usize) -> Option<usize> {
        (feature / PEGS >= RESTLESS_DISKS.min(self.small_disks())).then_some(feature / 2)
    }
}

impl AbstractState for Towers {
    fn abstract_state_feature(&self, feature: usize) -> Option<usize> {
        (feature / PEGS >= self.small_disks()).then_some(feature)
    }
}

/// The large disks are a puzzle of their own, whose moves lead from one nblock to another.
impl Nblocks for Towers {
    #[inline(always)]
    fn nblock(&self, state: u64) -> u64 {
        state >> (2 * self.small_disks())
    }

    fn nblock_successors(&self, nblock: u64, emit: impl FnMut(u64)) {
        each_move(nblock, self.disks - self.small_disks(), emit);
    }
}

impl PerfectHash for Towers {
    fn rank(&self, state: u64) -> u64 {
        state
    }
}
