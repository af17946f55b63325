//! The parts that are compiled once for each node layout, behind traits that work on whole batches.

mod duplicates;
mod open;
mod path;
mod space;
mod walker;

pub(super) use duplicates::{Arrival, Check, Closing, CompiledClosed, Leniency, SharedTable};
pub(super) use open::{CompiledOpen, OpenRules};
pub(super) use path::LookUp;
pub(super) use space::CompiledExpander;
pub(crate) use space::{CompiledSpace, Inspection, Inspector, compile};
pub(crate) use walker::{DepthFirstWalker, WalkRules};
