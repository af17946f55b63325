//! Experiments: a config becomes a plan of runs, each run a child process and a row, and the rows a
//! summary.

pub(crate) mod child;
mod config;
mod folder;
mod meta;
mod names;
mod plan;
mod planner;
pub(crate) mod rows;
mod statistics;
pub(crate) mod summary;
pub(crate) mod table;

pub(crate) use config::Config;
pub(crate) use folder::Folder;
pub(crate) use plan::{Plan, Run};
