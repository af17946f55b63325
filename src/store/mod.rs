//! Where nodes are kept: batches, open lists, closed tables, and the memory that they share.

mod buckets;
mod budget;
mod chains;
mod closed;
mod concurrent;
mod cursor;
mod dense;
mod destination;
mod f_layers;
mod group;
mod heap;
mod node;
mod nodes;
mod open;
mod packing;
mod pool;
mod queues;
mod segments;
mod send_buffers;
mod sharded;
mod shared_dense;
mod state;
mod table;
mod weighting;

pub(crate) use buckets::Buckets;
pub(crate) use budget::{Allowance, Budget};
pub(crate) use closed::Closed;
pub(crate) use concurrent::Concurrent;
pub(crate) use cursor::MessageBlock;
pub(crate) use dense::{Dense, DenseStates};
pub(crate) use destination::{
    CostRanges, Destination, Generate, Mail, OwnBuckets, Posted, Targets, ZobristOwners, owner_of_hash,
};
pub(crate) use node::{Kept, Layout, Link, Node, Shape};
pub(crate) use nodes::{Batch, NodeSlice};
pub use nodes::{NodeRef, Nodes};
pub(crate) use open::Open;
pub(crate) use packing::{pack, unpack};
pub(crate) use pool::Pool;
pub(crate) use queues::Queues;
pub(crate) use send_buffers::{SendBuffers, UrgentKeys};
pub(crate) use sharded::Sharded;
pub(crate) use shared_dense::{DenseHandle, SharedDense};
pub use state::{Cost, DEAD_END, State};
pub(crate) use state::{from_words, words_mut, words_of};
pub(crate) use table::Table;
pub(crate) use weighting::{Overflow, Weighting};
