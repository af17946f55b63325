//! Random walks from the start state. The `auto` distribution uses them to learn which features moves change.

use crate::kit::domain::Space;
use crate::random::Random;
use crate::store::{Batch, DEAD_END, Layout, Node, words_of};

/// Runs `count` walks in lockstep, so `count` must fit in one batch. A costly heuristic is evaluated only for
/// the start state.
pub(crate) fn random_walks<L: Layout>(space: &dyn Space<L>, count: usize, steps: usize, seed: u64) -> Walks {
    let (mut expander, mut random, root) = (space.expander(), Random::new(seed, "walks"), space.root());
    let mut walks = Walks::new(words_of(&root.state), count, space.profile().deferred);
    if walks.has_costly_heuristic {
        expander.evaluate(&mut [root]);
        walks.heuristic_work = expander.take_work();
    }
    // A costly heuristic is not evaluated on the way, and 0 is the only h that is right for every state, goals included.
    let is_costly = walks.has_costly_heuristic;
    let walking = |node: Node<L>| if is_costly && node.h != DEAD_END { Node { h: 0, ..node } } else { node };
    let (mut ends, mut children, mut cost) = (vec![walking(root); count], Batch::default(), 0.0);
    for _ in 0..steps {
        expander.expand(&ends, &mut children);
        walks.generated += children.len();
        // A walk that has nowhere to go stays where it is.
        for own in children.chunk_by(|a, b| a.origin == b.origin) {
            let child = own[random.below(own.len())];
            let end = &mut ends[child.origin as usize];
            cost += (child.g - end.g) as f64;
            *end = if child.h == DEAD_END { *end } else { walking(child) };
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
    /// The packed states of all walks: every walk's start state, then every walk's state after one step, and
    /// so on.
    pub states: Vec<u64>,
    /// The number of words in one state.
    pub words: usize,
    pub generated: usize,
    /// An estimate of the solution depth: the start state's h divided by the mean cost of a step.
    pub depth: f64,
    pub has_costly_heuristic: bool,
    /// The work that such a heuristic counts for the start state.
    pub heuristic_work: u64,
}

impl Walks {
    pub fn new(start: &[u64], count: usize, has_costly_heuristic: bool) -> Self {
        Self {
            states: start.repeat(count),
            words: start.len(),
            generated: 0,
            depth: 0.0,
            has_costly_heuristic,
            heuristic_work: 0,
        }
    }
}
