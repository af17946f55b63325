//! A run as it is handed to a process.

use super::best_so_far::BestSoFar;
use super::outcome::Outcome;
use super::spec::backend_of;
use crate::backend::Cluster;
use crate::input::Instance;
use crate::kit::search::Backend;
use crate::machine::PauseDetector;
use crate::options::Settings;
use serde::{Deserialize, Serialize};
use std::time::Instant;

/// A run that a pause has spoilt is made again this many times at most.
pub(crate) const MAX_PAUSES: usize = 5;

/// A run that can be handed to another process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub domain: String,
    pub instance: Instance,
    /// Resolved.
    pub settings: Settings,
}

impl Job {
    pub fn has_ranks(&self) -> bool {
        backend_of(&self.settings) == Backend::Mpi
    }
}

/// A process that does nothing but one run at a time, so that all its memory counts.
#[derive(Clone, Copy)]
pub(crate) struct Process<'a> {
    /// When the run's set-up began.
    pub began: Instant,
    pub pauses: PauseDetector,
    /// Called when the set-up ends.
    pub searching: &'a dyn Fn(),
    /// Called with each better solution of an anytime search, so that a run which is cut off does not lose it.
    pub improved: &'a dyn Fn(BestSoFar),
    /// Whether giving up would also lose the runs after this one.
    pub is_patient: bool,
    /// Called from another thread, with the outcome of a run that cannot be stopped. It must never return.
    pub give_up: &'a (dyn Fn(Outcome) + Sync),
    /// With the `mpi` backend, the ranks. They all make the run, and the first gets its figures.
    pub cluster: Option<&'a Cluster>,
}
