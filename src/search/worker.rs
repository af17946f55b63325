//! The contract between searches and backends.
//!
//! A worker does one bounded step at a time and never blocks. All that it learns of time and of
//! other workers comes through its [`Port`]. A search is over when every worker is idle and no
//! message is under way; the backend detects that.

use crate::domain::Cost;
use crate::machine::Pinned;
use crate::store::Overflow;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Busy,
    /// The worker has nothing useful left and nothing unsent. Only a message or a call of
    /// [`Port::wake`] can change that.
    Idle,
}

/// Why a search ended before it had an answer.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Halt {
    Timeout,
    OutOfMemory,
    ExpansionLimit,
    /// A panic, or a broken contract.
    Fault(String),
}

impl From<Overflow> for Halt {
    fn from(_: Overflow) -> Self {
        let cause = "a path cost overflowed: g + h, scaled by the weight, must stay within 2^62";
        Self::Fault(format!("{cause}; a weight with fewer decimals leaves more room"))
    }
}

/// Runs code that may be a user's, and turns its panic into a halt.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Halt>) -> Result<T, Halt> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Halt::Fault(format!("the search panicked: {}", message.unwrap_or("no message"))))
    })
}

/// A worker as of its last step, for traces.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Gauge {
    /// The f of the nodes that it took last.
    pub least_f: Option<Cost>,
    /// The size of the open list that it took them from.
    pub open: usize,
    pub expanded: u64,
}

pub(crate) trait Worker: Send {
    fn step(&mut self, port: &mut dyn Port) -> Result<Step, Halt>;

    fn gauge(&self) -> Gauge;
}

/// One worker's way to the rest of the world.
pub(crate) trait Port {
    /// The cost of the best solution that this worker has heard of, or [`Cost::MAX`].
    fn incumbent(&self) -> Cost;

    /// Announces a solution.
    fn offer(&mut self, cost: Cost);

    /// Asks to expand `wanted` nodes, pays any delay for them, and says how many it may. Fewer
    /// than wanted means that the expansion limit has ended the search.
    fn spend(&mut self, wanted: usize) -> usize;

    /// Sends a batch of `nodes` to another worker. It never blocks.
    fn send(&mut self, to: usize, bytes: &[u8], nodes: usize);

    /// Makes a worker that has gone idle, or is about to, step again.
    fn wake(&mut self, worker: usize);

    /// Takes the lock numbered `lock` by calling `attempt`, whose argument says whether it may
    /// wait. A step does so at most once.
    fn acquire(&mut self, lock: usize, attempt: &mut dyn FnMut(bool) -> bool);

    /// Passes each batch that has arrived to `read`.
    fn receive(&mut self, read: &mut dyn FnMut(&[u8]) -> Result<(), Halt>) -> Result<(), Halt>;
}

pub(crate) trait Backend {
    /// Steps the workers until the search is over, or says why it stopped them early.
    fn drive(&mut self, workers: Vec<&mut dyn Worker>) -> Option<Halt>;

    /// Accounts for work before the first step, on a clock that has not seen it pass.
    fn begin_after(&mut self, _nanoseconds: u64) {}

    /// The other processes, where each has one worker.
    fn peers(&self) -> Option<&dyn Peers> {
        None
    }

    /// The limits, for a search that runs threads of its own. Only real time has them.
    fn pace(&self) -> Option<&dyn Pace> {
        None
    }
}

pub(crate) trait Peers {
    /// The number of this process's worker.
    fn own(&self) -> usize;

    /// The bytes of every process, in their order. All must call this together, once the search has ended.
    fn share(&self, bytes: &[u8]) -> Vec<u8>;
}

pub(crate) trait Pace: Sync {
    /// Counts `expansions` against the limits, and pays any delay for them.
    fn spend(&self, expansions: u64) -> Result<(), Halt>;

    /// Keeps the calling thread on the processor of `worker`, if workers are pinned.
    fn pin(&self, _worker: usize) -> Option<Pinned> {
        None
    }
}

impl dyn Backend + '_ {
    pub(super) fn drive_all(&mut self, workers: &mut [impl Worker]) -> Option<Halt> {
        self.drive(workers.iter_mut().map(|worker| worker as &mut dyn Worker).collect())
    }
}
