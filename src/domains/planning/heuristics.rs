//! All the planning heuristics in one type, so that only one search space is compiled per state width.

use super::packed_task::PackedTask;
use super::relaxation::{Relaxation, Scratch};
use super::task::Task;
use crate::kit::domain::Heuristic;
use crate::store::{Cost, State, words_of};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HeuristicKind {
    Blind,
    Max,
    LandmarkCut,
}

impl HeuristicKind {
    /// Names the feature of `task` that could make this heuristic inadmissible, if there is one.
    pub fn unsupported_feature(self, task: &Task) -> Option<&'static str> {
        match self {
            Self::Max | Self::LandmarkCut if !task.axioms.is_empty() => Some("axioms"),
            Self::LandmarkCut if task.has_conditional_effects() => Some("conditional effects"),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Estimator {
    estimate: HeuristicKind,
    packed: Arc<PackedTask>,
    /// The cost of the cheapest operator, which is the blind heuristic's estimate for a non-goal state.
    cheapest: Cost,
    relaxation: Option<Arc<Relaxation>>,
    scratch: Scratch,
}

impl Estimator {
    pub fn new(estimate: HeuristicKind, packed: Arc<PackedTask>) -> Self {
        let cheapest = packed.actions.iter().map(|action| action.cost).min().unwrap_or(0);
        let relaxation = (estimate != HeuristicKind::Blind).then(|| Arc::new(Relaxation::new(&packed.task)));
        Self { estimate, packed, cheapest, relaxation, scratch: Scratch::default() }
    }
}

impl<S: State> Heuristic<S> for Estimator {
    #[inline(always)]
    fn estimate(&mut self, state: S) -> Cost {
        let Some(relaxation) = &self.relaxation else {
            return if self.packed.goal.hold(words_of(&state)) { 0 } else { self.cheapest };
        };
        self.scratch.facts.clear();
        self.scratch.facts.extend(self.packed.facts(words_of(&state)).map(|fact| fact as u32));
        if self.estimate == HeuristicKind::Max {
            relaxation.h_max(&mut self.scratch)
        } else {
            relaxation.landmark_cut(&mut self.scratch)
        }
    }

    fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.scratch.work)
    }

    fn is_costly(&self) -> bool {
        self.estimate != HeuristicKind::Blind
    }

    fn is_consistent(&self) -> bool {
        self.estimate != HeuristicKind::LandmarkCut
    }
}
