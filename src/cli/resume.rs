//! How `solve` goes on after a run that could not be stopped.
//!
//! A thread cannot be killed. So the process replaces itself with the same command, which frees all that the run
//! held, and continues at the next instance.

use super::exit::Exit;
use crate::machine;
use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;

const VARIABLE: &str = "PARSEARCH_SOLVE_FROM";

/// How far `solve` has got.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(super) struct Progress {
    /// The position of the instance to solve next, and how often a pause has spoilt its run.
    pub position: usize,
    pub pauses: usize,
    pub exit: Exit,
}

impl Progress {
    pub const START: Self = Self { position: 0, pauses: 0, exit: Exit::Success };

    /// What the process that this one has replaced had got to, if there was one.
    pub fn inherited() -> Option<Self> {
        // Replacing a process keeps its id, so any other process that inherits the variable ignores it.
        let (process, progress): (u32, Self) = serde_json::from_str(&std::env::var(VARIABLE).ok()?).ok()?;
        (process == std::process::id()).then_some(progress)
    }

    /// Replaces this process with one that goes on from here. `standard_input` is the text that this one has read
    /// there. It returns only if that fails.
    pub fn restart(self, standard_input: Option<&str>) -> std::io::Result<()> {
        let mut arguments = std::env::args_os();
        let mut command = std::process::Command::new(machine::this_program()?);
        command.arg0(arguments.next().unwrap_or_default()).args(arguments);
        command.env(VARIABLE, serde_json::to_string(&(std::process::id(), self))?);
        if let Some(text) = standard_input {
            let mut copy = tempfile::tempfile()?;
            copy.write_all(text.as_bytes())?;
            copy.rewind()?;
            command.stdin(copy);
        }
        Err(command.exec())
    }
}
