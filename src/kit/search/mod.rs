//! The search kit. `lib.rs` introduces its public half.
//!
//! The parts that touch nodes are compiled for each node layout, in [`compiled`]. The public types wrap them,
//! and do the counting. [`protocol`] is the contract with the backends.

mod closed_list;
mod compiled;
mod context;
mod counters;
mod description;
mod destination;
mod duplicated;
mod entry;
mod environment;
mod events;
mod expander;
mod inboxes;
mod lists;
mod open_list;
mod ordering;
mod outbox;
mod parts;
mod port;
mod protocol;
mod pruning;
mod shared;
mod traced;
mod traced_parts;
mod traced_stack;
mod transpositions;
mod urgency;
mod weighted;
mod worker;

pub use closed_list::{ClosedList, PartitionedClosedList, SharedClosedList};
pub(crate) use compiled::{CompiledSpace, DepthFirstWalker, Inspection, Inspector, WalkRules, compile};
pub(crate) use context::{Improvement, Report, Structure};
pub use context::{SearchContext, Solution};
pub use counters::Counter;
pub(crate) use counters::{Counters, ExpansionsByF};
pub use description::{Backend, Promise};
pub(crate) use description::{COUNTER_PREFIX, Description};
pub use destination::Destination;
pub(crate) use duplicated::Duplicated;
pub use entry::SearchEntry;
pub(crate) use environment::{Environment, Parameters};
pub(crate) use events::{Activity, Event};
pub use expander::Expander;
pub use inboxes::{IfLocked, Inboxes};
pub use lists::Lists;
pub use open_list::OpenList;
pub(crate) use ordering::TableKind;
pub use ordering::{Duplicates, Key, Order, TieBreaking};
pub use outbox::Outbox;
pub use parts::Parts;
pub use port::{Control, Message, Port};
pub use protocol::Step;
pub(crate) use protocol::{
    Connection, Content, DrivenWorker, Driver, Gauge, Halt, Hold, LimitCheck, Peers, guarded,
};
pub(crate) use pruning::WeightedMode;
pub use shared::{Locked, WaitingRoom};
pub use traced::TracedNodes;
pub use traced_stack::TracedStack;
pub use transpositions::TranspositionTable;
pub use worker::Worker;
