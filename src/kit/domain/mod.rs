//! The traits that a domain implements, and the forms in which the rest of the kit uses them.

mod capability;
mod deadline;
mod generic;
mod plug_in;
mod space;
mod structure;
mod successors;
mod traits;
mod view;

pub use capability::Capability;
pub(crate) use deadline::{Deadline, TimedEvaluation};
pub(crate) use generic::{Ancestry, AskDomain, EdgeFunctions, GenericSpace, KeepParent, move_cost};
pub use plug_in::PackedHeuristic;
pub(crate) use plug_in::{BatchHeuristic, PlugInSpace};
pub(crate) use space::{IterationCounts, Kernel, Profile, Simd, Space, SpaceExpander};
pub use structure::{
    AbstractFeatures, AbstractState, Coordinates, Features, Nblocks, PerfectHash, TransitionGraphs,
};
pub use successors::Successors;
pub use traits::{Domain, Edges, Heuristic, PairwiseHeuristic, Predecessors};
pub use view::{FeatureView, NblockView, PairwiseView};
pub(crate) use view::{Numbering, PerfectHashView, TransitionView, Views};
