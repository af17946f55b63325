//! Random walks from the start, from which `auto` learns what moves change.

use crate::distribution::Walks;
use crate::domain::space::{Batch, Layout, Space};
use crate::domain::{DEAD_END, words_of};
use crate::random::Random;

/// `count` walks side by side, which must fit one batch. A costly heuristic is asked about the start alone.
pub(crate) fn sample<L: Layout>(space: &dyn Space<L>, count: usize, steps: usize, seed: u64) -> Walks {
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
        ends.iter().for_each(|end| walks.states.extend_from_slice(words_of(&end.state)));
    }
    if root.h != DEAD_END && cost > 0.0 {
        walks.depth = root.h as f64 / (cost / (count * steps) as f64);
    }
    walks
}
