//! Holds a whole process to the memory limit. The budget counts the lists exactly and at once; this
//! catches the rest, such as a plug-in's own tables and the stacks of thousands of threads.

use crate::machine;
use crate::store::Budget;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// More than a core can touch for the first time.
const BYTES_PER_SECOND: f64 = 4e9;

/// Runs `work`, and exhausts `budget` if the process comes to hold more than `limit` bytes meanwhile.
/// It looks only when that could have happened, so that a timed search is seldom disturbed.
pub(crate) fn within_memory<T>(limit: u64, budget: &Budget, work: impl FnOnce() -> T) -> T {
    let (_working, ended) = channel::<()>();
    let watch = move || {
        while let Some(held) = machine::resident_memory() {
            let Some(left) = limit.checked_sub(held) else { return budget.exhaust() };
            let safe = (left as f64 / BYTES_PER_SECOND / machine::cores() as f64).clamp(0.002, 60.0);
            if ended.recv_timeout(Duration::from_secs_f64(safe)) != Err(RecvTimeoutError::Timeout) {
                return;
            }
        }
    };
    std::thread::scope(move |scope| {
        let _working = _working;
        // Without this thread the budget still holds the lists to the limit.
        let _ = std::thread::Builder::new().spawn_scoped(scope, watch);
        work()
    })
}
