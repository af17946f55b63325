//! The command that starts a child, directly or as ranks. No shell is involved.

use crate::error::{Error, Result};
use crate::machine;
use crate::run::Job;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

const RANKS: &str = "{ranks}";

/// A program and its first arguments, such as `mpirun` or `srun`.
#[derive(Clone)]
pub(crate) struct Launcher(pub Vec<String>);

impl Launcher {
    /// Ranks, and only they, read their job from a `job_file`.
    pub fn command(&self, job: &Job, job_file: Option<&Path>) -> Result<Command> {
        let lost = |error| Error::failure(format!("cannot find this program's file: {error}"));
        let Some(job_file) = job_file else {
            let mut command = Command::new(machine::this_program().map_err(lost)?);
            command.arg0("parsearch").arg(CHILD_COMMAND);
            return Ok(command);
        };
        // Ranks need a path that holds on other hosts. It leads nowhere once a build has replaced the file.
        let program = std::env::current_exe().and_then(std::fs::canonicalize).map_err(lost)?;
        let ranks = job.settings.text("threads").unwrap_or_default();
        let mut command = Command::new(&self.0[0]);
        command.args(self.0[1..].iter().map(|argument| argument.replace(RANKS, ranks)));
        if !self.0.iter().any(|argument| argument.contains(RANKS)) {
            command.args(["-n", ranks]);
        }
        command.arg(program).args([CHILD_COMMAND, "--job"]).arg(std::path::absolute(job_file).map_err(lost)?);
        Ok(command)
    }
}

/// The hidden subcommand of a child.
pub(crate) const CHILD_COMMAND: &str = "run-child";
