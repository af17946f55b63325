//! A planning task as a plug-in's heuristic sees it.

use super::packed_task::PackedTask;
use super::task::{Effect, Fact, Operator, Variable};
use std::sync::Arc;

/// One SAS+ task, for a [`HeuristicEntry`](crate::HeuristicEntry). Variables and values are numbered as in its file.
#[derive(Clone)]
pub struct TaskView(pub(super) Arc<PackedTask>);

impl TaskView {
    /// The variables.
    pub fn variables(&self) -> &[Variable] {
        &self.0.task.variables
    }

    /// Each variable's value at the start. A derived variable has its default value here.
    pub fn initial_values(&self) -> &[usize] {
        &self.0.task.initial
    }

    /// The facts that a goal must have.
    pub fn goal(&self) -> &[Fact] {
        &self.0.task.goal
    }

    /// The operators.
    pub fn operators(&self) -> &[Operator] {
        &self.0.task.operators
    }

    /// The rules that set the derived variables.
    pub fn axioms(&self) -> &[Effect] {
        &self.0.task.axioms
    }

    /// The value that `state` gives a variable.
    #[inline]
    pub fn value(&self, state: &[u64], variable: usize) -> usize {
        self.0.packing.fields[variable].get(state)
    }
}
