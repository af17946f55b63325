//! The searches. Each but IDA* is a [`Worker`] that a backend steps, built on one [`engine`] and one pair of
//! lists. None names a domain, a thread or a clock.

pub(crate) mod astar;
pub(crate) mod blind;
mod counters;
mod engine;
pub(crate) mod hda;
pub(crate) mod ida;
mod lists;
mod outbox;
pub(crate) mod pase;
mod path;
pub(crate) mod pbnf;
pub(crate) mod queues;
mod shared;
pub(crate) mod walks;
mod worker;

pub(crate) use counters::{Counters, Layers};
pub(crate) use worker::{Backend, Gauge, Halt, Pace, Peers, Port, Step, Worker, guarded};

use crate::domain::Cost;
use crate::domain::space::{Batch, Layout, Space};
use crate::store::{Order, Pool};

/// What every search is given.
pub(crate) struct Task<'a, L: Layout> {
    pub space: &'a dyn Space<L>,
    pub pool: &'a Pool,
    pub order: Order,
    /// Whether expansions are delayed on purpose, which makes batches of them pointless.
    pub slow: bool,
    pub workers: usize,
    pub seed: u64,
}

impl<L: Layout> Task<'_, L> {
    /// A batch of the start alone.
    fn root(&self) -> Batch<L> {
        let mut nodes = Batch::default();
        nodes.push(self.space.root());
        nodes
    }
}

/// What every search hands back.
pub(crate) struct Finish {
    /// Why it stopped early, if it did.
    pub halt: Option<Halt>,
    pub solution: Option<Found>,
    pub counters: Vec<Counters>,
    /// `None` for a search without a table, which also knows nothing of repeats or layers.
    pub stored: Option<u64>,
    /// A figure per iteration or depth, by column.
    pub series: Vec<(&'static str, Vec<u64>)>,
    /// When the work ended. Freeing the lists comes later and is not search time.
    pub ended: std::time::Instant,
}

pub(crate) struct Found {
    /// The cost that the search believes the path to have.
    pub cost: Cost,
    /// The words of each state from the start to the goal; empty if the lists held no such path.
    pub path: Vec<u64>,
}
