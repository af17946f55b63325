//! Backends drive the workers, carry their messages, enforce the limits and detect the end.

mod limits;
pub(crate) mod sim;
mod termination;
pub(crate) mod threads;
mod trace;
mod traffic;

pub(crate) use limits::Limits;
pub(crate) use traffic::Traffic;

use crate::search::Halt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs code that may be a user's, and turns its panic into a halt.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Halt>) -> Result<T, Halt> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Halt::Fault(format!("the search panicked: {}", message.unwrap_or("no message"))))
    })
}
