//! Classical planning on PDDL and SAS+ tasks, with action costs, conditional effects and axioms.

mod abstraction;
mod applicable;
mod entry;
mod generate;
mod heuristics;
mod packed_task;
mod packing;
mod pdb;
mod pddl;
mod relaxation;
mod sas;
mod state_space;
mod structure;
mod task;
mod view;

pub(crate) use entry::entry;
pub use task::{Effect, Fact, Operator, Variable};
pub use view::TaskView;
