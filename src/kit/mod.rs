//! What a domain, a heuristic, a distribution and a search are written against. The built-in ones and
//! plug-ins use the same items, which `lib.rs` makes public.

pub(crate) mod distribution;
pub(crate) mod domain;
mod domain_entry;
mod erased_domain;
mod heuristic_entry;
mod problem;
mod reading;
pub(crate) mod search;

pub use domain_entry::DomainEntry;
pub(crate) use domain_entry::{Solver, Translation, UsedBy};
pub(crate) use erased_domain::ErasedDomain;
pub use heuristic_entry::HeuristicEntry;
pub(crate) use heuristic_entry::ViewType;
pub(crate) use problem::SetUp;
pub use problem::{Problem, ProblemBuilder};
pub(crate) use reading::{InstanceList, input_options, with_way_to_skip};
