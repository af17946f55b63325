//! Exit codes, and the ways to end with one.

use super::print;
use crate::error::{ErrorKind, Result};

/// Where several apply to one call, the first of these after `Success` wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub(super) enum Exit {
    Success = 0,
    Failure = 1,
    BadInput = 2,
    Unsolvable = 3,
    Limit = 4,
    Interrupted = 130,
}

impl Exit {
    pub(super) fn and(self, other: Self) -> Self {
        if self == Self::Success || other == Self::Success { self.max(other) } else { self.min(other) }
    }
}

pub(super) fn reported(result: Result<Exit>) -> Exit {
    result.unwrap_or_else(|error| {
        print::warn(format_args!("error: {error}"));
        match error.kind() {
            ErrorKind::BadInput => Exit::BadInput,
            ErrorKind::Failure => Exit::Failure,
            ErrorKind::Interrupted => Exit::Interrupted,
        }
    })
}

/// Makes Ctrl-C print `message` and exit at once. Files are whole at every moment, so nothing needs
/// tidying.
pub(super) fn exit_on_interrupt(message: &'static str) {
    // Without a handler the signal still ends the program, only silently.
    let _ = ctrlc::set_handler(move || {
        print::warn(format_args!("\n{message}"));
        std::process::exit(Exit::Interrupted as i32);
    });
}
