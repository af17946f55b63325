//! Where nodes are kept: the open list, the closed table, and the memory that they share.

mod buckets;
mod budget;
mod closed;
mod concurrent;
mod dense;
mod heap;
mod layers;
mod open;
mod pool;
mod table;

pub(crate) use budget::Budget;

pub(crate) use concurrent::Concurrent;
pub(crate) use open::{Open, Order, Overflow};
pub(crate) use pool::Pool;
pub(crate) use table::{OwnTable, Table};
