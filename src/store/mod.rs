//! Where nodes are kept: batches, open lists, closed tables, and the memory that they share.

mod buckets;
mod budget;
mod closed;
mod concurrent;
mod dense;
mod f_layers;
mod group;
mod heap;
mod node;
mod nodes;
mod open;

mod pool;
mod queues;
mod sharded;
mod shared_dense;
mod state;
mod table;
mod weighting;

pub(crate) use budget::{Allowance, Budget};
pub(crate) use closed::Closed;
pub(crate) use concurrent::Concurrent;
pub(crate) use dense::Dense;
pub(crate) use node::{Kept, Layout, Link, Node, Shape};
pub(crate) use nodes::{Batch, NodeSlice};
pub use nodes::{NodeRef, Nodes};
pub(crate) use open::Open;

pub(crate) use pool::Pool;
pub(crate) use queues::Queues;
pub(crate) use sharded::Sharded;
pub(crate) use shared_dense::{DenseHandle, SharedDense};
pub use state::{Cost, DEAD_END, State};
pub(crate) use state::{from_words, words_mut, words_of};
pub(crate) use table::Table;
pub(crate) use weighting::{Overflow, Weighting};
