//! A plug-in's heuristic on a built-in domain.
//!
//! A built-in domain packs its states into one of several types, depending on the instance. So such a
//! heuristic sees a state as its words, and reads them through the domain's view of the instance.

use super::space::{Profile, Space, SpaceExpander, check_goal_estimate};
use crate::store::{Batch, Cost, DEAD_END, Kept, Layout, Node, NodeSlice};

/// A [`Heuristic`](super::Heuristic) for a built-in domain, which sees states as their packed words.
///
/// The domain's view, such as [`TilesView`](crate::domain::tiles::TilesView), reads those words. Each worker
/// has a clone of its own, so fields can serve as scratch space; large tables belong behind an `Arc`.
pub trait PackedHeuristic: Clone + Send + Sync + 'static {
    /// Whether the estimate never exceeds the true cost. If not, no search promises anything of its solution's cost. It must
    /// still be 0 at a goal, and `DEAD_END` only where no goal can be reached.
    const IS_ADMISSIBLE: bool = true;

    /// At most the cost from `state` to the nearest goal, or [`DEAD_END`].
    fn estimate(&mut self, state: &[u64]) -> Cost;

    /// The estimate for `child`, where it is cheaper to derive from its parent's.
    fn update(&mut self, parent: &[u64], parent_estimate: Cost, child: &[u64]) -> Cost {
        let _ = (parent, parent_estimate);
        self.estimate(child)
    }

    /// Whether an estimate costs more than a look-up in the closed table. If so, only states that are not
    /// duplicates are evaluated.
    fn is_costly(&self) -> bool {
        false
    }

    /// For a costly heuristic whose time varies: its work since the last call, in a unit of its own such as operators
    /// relaxed. The simulator charges `heuristic_work_ns` for each, and `calibrate` fits that.
    fn take_work(&mut self) -> u64 {
        0
    }

    /// Whether no move lowers the estimate by more than its cost. Nodes of equal f are then expanded in
    /// batches, which is faster.
    fn is_consistent(&self) -> bool {
        false
    }
}

/// A [`PackedHeuristic`] behind `dyn`, called once per batch.
pub(crate) trait BatchHeuristic: Send + Sync {
    fn boxed_clone(&self) -> Box<dyn BatchHeuristic>;
    fn estimate_all(&mut self, nodes: NodeSlice<'_>, estimates: &mut Vec<Cost>);
    fn update_all(&mut self, parents: NodeSlice<'_>, children: NodeSlice<'_>, estimates: &mut Vec<Cost>);
    fn work_since(&mut self) -> u64;
    /// The profile of a space that has this heuristic in place of the zero heuristic.
    fn profile(&self, without: Profile) -> Profile;
}

impl<H: PackedHeuristic> BatchHeuristic for H {
    fn boxed_clone(&self) -> Box<dyn BatchHeuristic> {
        Box::new(self.clone())
    }

    fn estimate_all(&mut self, nodes: NodeSlice<'_>, estimates: &mut Vec<Cost>) {
        estimates.clear();
        estimates.extend(nodes.iter().map(|node| self.estimate(node.state())));
    }

    fn update_all(&mut self, parents: NodeSlice<'_>, children: NodeSlice<'_>, estimates: &mut Vec<Cost>) {
        estimates.clear();
        for child in children.iter() {
            let parent = parents.get(child.origin());
            estimates.push(self.update(parent.state(), parent.h(), child.state()));
        }
    }

    fn work_since(&mut self) -> u64 {
        self.take_work()
    }

    fn profile(&self, without: Profile) -> Profile {
        without.with_heuristic(self.is_consistent(), self.is_costly())
    }
}

/// A space with the zero heuristic, whose successors get their h from a plug-in.
pub(crate) struct PlugInSpace<L: Layout> {
    pub moves: Box<dyn Space<L>>,
    pub heuristic: Box<dyn BatchHeuristic>,
}

impl<L: Layout> Space<L> for PlugInSpace<L> {
    fn profile(&self) -> Profile {
        self.heuristic.profile(self.moves.profile())
    }

    fn start(&self) -> L::State {
        self.moves.start()
    }

    fn node(&self, state: L::State) -> Node<L> {
        let (node, mut estimates) = (self.moves.node(state), Vec::new());
        self.heuristic.boxed_clone().estimate_all(NodeSlice::of(&[node]), &mut estimates);
        if estimates[0] == DEAD_END {
            check_goal_estimate(DEAD_END, || self.is_goal(state));
        }
        Node { h: estimates[0], ..node }
    }

    fn is_goal(&self, state: L::State) -> bool {
        self.moves.is_goal(state)
    }

    fn expander(&self) -> Box<dyn SpaceExpander<L> + '_> {
        Box::new(PlugInExpander {
            space: &*self.moves,
            moves: self.moves.expander(),
            heuristic: self.heuristic.boxed_clone(),
            deferred: self.profile().deferred,
            estimates: Vec::new(),
        })
    }

    fn parents(&self, state: L::State, kept: Kept<L>, emit: &mut dyn FnMut(L::State, Cost)) {
        self.moves.parents(state, kept, emit);
    }

    fn arrival_cost(&self, node: &Node<L>) -> Cost {
        self.moves.arrival_cost(node)
    }
}

struct PlugInExpander<'a, L: Layout> {
    space: &'a dyn Space<L>,
    moves: Box<dyn SpaceExpander<L> + 'a>,
    heuristic: Box<dyn BatchHeuristic>,
    deferred: bool,
    estimates: Vec<Cost>,
}

impl<L: Layout> PlugInExpander<'_, L> {
    fn write_estimates(&self, nodes: &mut [Node<L>]) {
        for (node, &h) in nodes.iter_mut().zip(&self.estimates) {
            node.h = h;
            // A dead end is never expanded, so it is looked at now.
            if h == DEAD_END {
                check_goal_estimate(h, || self.space.is_goal(node.state));
            }
        }
    }
}

impl<L: Layout> SpaceExpander<L> for PlugInExpander<'_, L> {
    fn expand(&mut self, parents: &[Node<L>], children: &mut Batch<L>) {
        for parent in parents {
            check_goal_estimate(parent.h, || self.space.is_goal(parent.state));
        }
        self.moves.expand(parents, children);
        if self.deferred {
            for child in children.iter_mut() {
                let parent = &parents[child.origin as usize];
                child.h = parent.h.saturating_sub(child.g - parent.g);
            }
        } else {
            self.heuristic.update_all(NodeSlice::of(parents), NodeSlice::of(children), &mut self.estimates);
            self.write_estimates(children);
        }
    }

    fn evaluate(&mut self, nodes: &mut [Node<L>]) {
        self.heuristic.estimate_all(NodeSlice::of(nodes), &mut self.estimates);
        self.write_estimates(nodes);
    }

    fn take_work(&mut self) -> u64 {
        self.heuristic.work_since()
    }
}
