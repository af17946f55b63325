//! Random walks from the start, from which `auto` learns what moves change.

use crate::kit::domain::Space;
use crate::random::Random;
use crate::store::{Batch, DEAD_END, Layout, words_of};

/// `count` walks side by side, which must fit one batch. A costly heuristic is asked about the start alone.
pub(crate) fn random_walks<L: Layout>(space: &dyn Space<L>, count: usize, steps: usize, seed: u64) -> Walks {
    let (mut expander, mut random, root) = (space.expander(), Random::new(seed, "walks"), space.root());
    let mut walks = Walks::new(words_of(&root.state), count, space.profile().deferred);
    let (mut ends, mut children, mut cost) = (vec![root; count], Batch::default(), 0.0);
    for _ in 0..steps {
        expander.expand(&ends, &mut children);
        walks.generated += children.len();
        // A walk that has nowhere to go stays where it is.
        for own in children.chunk_by(|a, b| a.origin == b.origin) {
            let child = own[random.below(own.len())];
            let end = &mut ends[child.origin as usize];
            cost += (child.g - end.g) as f64;
            *end = if child.h == DEAD_END { *end } else { child };
        }
        for end in &ends {
            walks.states.extend_from_slice(words_of(&end.state));
        }
    }
    if root.h != DEAD_END && cost > 0.0 {
        walks.depth = root.h as f64 / (cost / (count * steps) as f64);
    }
    walks
}

pub(crate) struct Walks {
    /// The words of every walk's state, step by step from the start.
    pub states: Vec<u64>,
    pub words: usize,
    pub generated: usize,
    /// About how many moves the start's heuristic stands for.
    pub depth: f64,
    pub has_costly_heuristic: bool,
}

impl Walks {
    pub fn new(start: &[u64], count: usize, has_costly_heuristic: bool) -> Self {
        Self {
            states: start.repeat(count),
            words: start.len(),
            generated: 0,
            depth: 0.0,
            has_costly_heuristic,
        }
    }
}
