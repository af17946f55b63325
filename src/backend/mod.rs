//! Backends drive the workers, carry their messages, enforce the limits and detect the end.

mod cluster;
mod limits;
mod pacing;
mod quantiles;
pub(crate) mod sim;
mod stopwatch;
mod termination;
pub(crate) mod threads;
mod timing;
mod trace;
mod traffic;
mod watch;

pub(crate) use cluster::{Cluster, MpiProcess};
pub(crate) use limits::Limits;
pub(crate) use timing::Timing;
pub(crate) use traffic::Traffic;
pub(crate) use watch::Watchdog;

/// The most workers of one run.
pub(crate) const MAX_WORKERS: u64 = 4096;
