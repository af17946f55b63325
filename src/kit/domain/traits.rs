//! The traits that every domain implements, and the optional ones that concern its moves.

use crate::store::{Cost, State};

/// One instance of a search problem: a start, a goal test and the moves.
pub trait Domain: Send + Sync + 'static {
    /// The packed state.
    type State: State;

    /// Where the search begins.
    fn start(&self) -> Self::State;

    /// Whether `state` is a goal.
    fn is_goal(&self, state: Self::State) -> bool;

    /// Calls `emit` with each successor of `state` and the cost of the move to it.
    fn successors(&self, state: Self::State, emit: impl FnMut(Self::State, Cost));

    /// The move from `from` to its successor `to`, as a solution prints it.
    fn move_name(&self, from: Self::State, to: Self::State) -> String;

    /// `state` as people read it, for `solve --steps` and for messages. It may have several lines.
    fn state_text(&self, state: Self::State) -> Option<String> {
        let _ = state;
        None
    }

    /// The solution through the states of `path` in the domain's usual form, which text output then
    /// prints in place of the moves' names.
    fn solution_text(&self, path: &[Self::State]) -> Option<String> {
        let _ = path;
        None
    }

    /// How many units of [`Cost`] make a printed cost of 1, for domains in fixed point.
    fn cost_scale(&self) -> Cost {
        1
    }
}

/// A domain that can list the states from which a move leads to a given one.
///
/// Its paths are rebuilt from the stored costs alone, so its nodes keep no parent.
pub trait Predecessors: Domain {
    /// Calls `emit` with every state that has `state` as a successor. Others may be among them.
    fn predecessors(&self, state: Self::State, emit: impl FnMut(Self::State));
}

/// A domain that can evaluate the edges of a state one at a time, as ePA*SE needs. In robotics an edge is a collision check.
///
/// Together they must give what [`Domain::successors`] does. `edge_delay` is then paid for each, blocked or not, in every search.
pub trait Edges: Domain {
    /// The number of edges that leave `state`, blocked ones included. It should be cheap.
    fn edge_count(&self, state: Self::State) -> usize;

    /// The successor along the edge with this index and the cost of the move, or `None` if it is blocked.
    fn edge(&self, state: Self::State, index: usize) -> Option<(Self::State, Cost)>;
}

/// An estimate of the cost from a state to the nearest goal, which must never exceed it unless it says so.
///
/// Each worker has a clone of its own, so fields can serve as scratch space; large tables belong
/// behind an `Arc`.
pub trait Heuristic<S: State>: Clone + Send + Sync + 'static {
    /// Whether the estimate never exceeds the true cost. If not, no search promises anything of its solution's cost. It must
    /// still be 0 at a goal, and `DEAD_END` only where no goal can be reached.
    const IS_ADMISSIBLE: bool = true;

    /// The estimate for `state`, or [`DEAD_END`](crate::domain::DEAD_END).
    fn estimate(&mut self, state: S) -> Cost;

    /// The estimate for `child`, where it is cheaper to derive from its parent's.
    fn update(&mut self, parent: S, parent_estimate: Cost, child: S) -> Cost {
        let _ = (parent, parent_estimate);
        self.estimate(child)
    }

    /// The estimates for several states, for a costly heuristic that can overlap their work.
    fn estimate_batch(&mut self, states: &[S], estimates: &mut [Cost]) {
        for (&state, estimate) in states.iter().zip(estimates) {
            *estimate = self.estimate(state);
        }
    }

    /// Whether an estimate costs more than a look-up in the closed table. If so, it is made at
    /// the state's owner, in batches, and only for states that are not duplicates.
    fn is_costly(&self) -> bool {
        false
    }

    /// For a costly heuristic whose time varies: its work since the last call, in a unit of its own such as operators
    /// relaxed. The simulator charges `heuristic_work_ns` for each, and `calibrate` fits that.
    fn take_work(&mut self) -> u64 {
        0
    }

    /// Whether no move lowers the estimate by more than its cost. Sequential A* then expands nodes
    /// of equal f in batches, which is faster, and PA*SE demands it.
    fn is_consistent(&self) -> bool {
        false
    }
}

/// A lower bound on the cost between any two states, which PA*SE needs.
///
/// The problem's [`Heuristic`] h must agree with it: h(a) <= between(a, b) + h(b).
pub trait PairwiseHeuristic: Domain {
    /// At most the cost of the cheapest path from `from` to `to`.
    fn between(&self, from: Self::State, to: Self::State) -> Cost;
}
