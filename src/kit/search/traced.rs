//! Nodes that carry their own paths, for searches that keep no closed list to rebuild one from.
//!
//! A path is its *trail*: for each move, the position of the successor among those of its parent, in as few bits as their
//! number needs. Each word of a trail holds a 1 followed by whole positions, and its highest bit says that another word follows.

use crate::store::{NodeRef, Nodes};

const CONTINUES: u64 = 1 << 63;
const EMPTY_TRAIL: u64 = 1;

/// A batch of nodes, each with the moves that lead to it from the start. On the 15-puzzle that takes two words a node.
#[derive(Clone, Default)]
pub struct TracedNodes {
    pub(super) nodes: Nodes,
    /// The trails, one after another.
    pub(super) trails: Vec<u64>,
    /// What the budget has been charged for it.
    pub(super) charged: usize,
}

/// The bits that a position among this many successors takes.
#[inline(always)]
pub(super) fn width_of(successors: usize) -> u32 {
    (successors.max(2) - 1).ilog2() + 1
}

#[inline(always)]
pub(super) fn split_trails(trails: &[u64]) -> impl Iterator<Item = &[u64]> {
    trails.split_inclusive(|word| word & CONTINUES == 0)
}

/// Appends `trail` with one more move to `trails`.
#[inline(always)]
pub(super) fn push_extended(trails: &mut Vec<u64>, trail: &[u64], position: usize, width: u32) {
    let (&last, earlier) = trail.split_last().expect("a trail has a word");
    for &word in earlier {
        trails.push(word);
    }
    if last.leading_zeros() > width {
        trails.push(last << width | position as u64);
    } else {
        trails.extend([last | CONTINUES, EMPTY_TRAIL << width | position as u64]);
    }
}

/// Reads a trail from its first move. `follow` gets a function that reads the next position in a given width.
pub(super) fn read_trail(trail: &[u64], mut follow: impl FnMut(&mut dyn FnMut(u32) -> usize)) {
    for word in trail.iter().map(|word| word & !CONTINUES) {
        let mut bits_left = word.ilog2();
        while bits_left > 0 {
            follow(&mut |width| {
                bits_left -= width;
                (word >> bits_left & ((1 << width) - 1)) as usize
            });
        }
    }
}

impl TracedNodes {
    /// An empty batch.
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn of_start(start: Nodes) -> Self {
        Self { nodes: start, trails: vec![EMPTY_TRAIL], charged: 0 }
    }

    /// The nodes.
    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// The memory that the paths take, in bytes a node.
    pub fn path_bytes_per_node(&self) -> usize {
        size_of_val(&self.trails[..]) / self.len().max(1)
    }

    pub(super) fn bytes(&self) -> usize {
        self.len() * self.nodes.bytes_per_node() + size_of_val(&self.trails[..])
    }

    pub(super) fn clear(&mut self) {
        self.nodes.clear();
        self.trails.clear();
    }

    #[inline(always)]
    pub(super) fn push(&mut self, node: NodeRef<'_>, trail: &[u64]) {
        self.nodes.push(node);
        for &word in trail {
            self.trails.push(word);
        }
    }

    /// Keeps the nodes that `keep` accepts, in their order. It also sees their trails.
    #[inline(always)]
    pub(super) fn retain(&mut self, mut keep: impl FnMut(NodeRef<'_>, &[u64]) -> bool) {
        let (trails, mut read, mut written) = (&mut self.trails, 0, 0);
        self.nodes.retain(|node| {
            let length = split_trails(&trails[read..]).next().map_or(0, <[u64]>::len);
            let stays = keep(node, &trails[read..read + length]);
            for offset in 0..length {
                trails[written + offset] = trails[read + offset];
            }
            (read, written) = (read + length, written + length * usize::from(stays));
            stays
        });
        self.trails.truncate(written);
    }

    /// Moves its last `count` nodes, or all if it has fewer, to the end of `batch`.
    pub(super) fn move_last(&mut self, count: usize, batch: &mut Self) {
        let (first, mut first_word) = (self.len().saturating_sub(count), self.trails.len());
        for position in first..self.len() {
            batch.nodes.push(self.nodes.get(position));
            first_word -= 1;
            while first_word > 0 && self.trails[first_word - 1] & CONTINUES != 0 {
                first_word -= 1;
            }
        }
        batch.trails.extend(self.trails.drain(first_word..));
        self.nodes.truncate(first);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn a_trail_gives_back_its_moves_whatever_their_widths() {
        let mut random = Random::new(0, "trails");
        for _ in 0..200 {
            let moves: Vec<(usize, usize)> = (0..random.below(150))
                .map(|_| [1, 2, 3, 4, 5, 70_000][random.below(6)])
                .collect::<Vec<_>>()
                .into_iter()
                .map(|count| (random.below(count), count))
                .collect();
            let mut trail = vec![EMPTY_TRAIL];
            for &(position, count) in &moves {
                let before = std::mem::take(&mut trail);
                push_extended(&mut trail, &before, position, width_of(count));
            }
            assert_eq!(split_trails(&trail.repeat(2)).count(), 2);
            let mut left = moves.iter();
            read_trail(&trail, |read| {
                let &(position, count) = left.next().unwrap();
                assert_eq!(read(width_of(count)), position);
            });
            assert!(left.next().is_none());
        }
    }
}
