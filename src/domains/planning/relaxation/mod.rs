//! Heuristics of the delete relaxation, in which a fact stays true once it has been reached.

mod exploration;
mod landmark_cut;
mod queue;
mod relaxed_task;

pub(super) use exploration::Exploration;
pub(super) use landmark_cut::LandmarkCut;
pub(super) use relaxed_task::RelaxedTask;
