//! A run in a process of its own, so that its peak memory is its own and its crash is only a row.
//!
//! The child is this same program, plug-ins included. It reads a job, says on its standard output when its search
//! begins and how it ended, and exits as soon as its standard input closes. That way it cannot outlive the
//! runner, however the runner dies.

mod output;
mod server;
mod supervisor;

pub(crate) use server::serve;
pub(crate) use supervisor::{ChildReport, Children};
