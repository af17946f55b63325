//! Where nodes are kept: the open list, the closed table, and the memory that they share.

mod buckets;
mod budget;
mod closed;
mod heap;
mod open;
mod pool;

pub(crate) use budget::Budget;
pub(crate) use closed::{Closed, Place};
pub(crate) use open::{Open, Order, Overflow};
pub(crate) use pool::Pool;
