//! A run in a process of its own, so that its peak memory is its own and its crash is only a row.
//!
//! The child is this same program, plug-ins included. It reads a job from one line of its standard
//! input, answers with the last line of its standard output, and exits as soon as the input closes:
//! that way it cannot outlive the runner, however the runner dies.

use crate::error::{Error, Result};
use crate::registry::{Job, Outcome, Registry, Status};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

/// The hidden subcommand of a child.
pub(crate) const COMMAND: &str = "run-child";

fn this_program() -> std::io::Result<PathBuf> {
    // This link still leads to the running program after a build has replaced its file.
    let link = PathBuf::from("/proc/self/exe");
    if link.exists() { Ok(link) } else { std::env::current_exe() }
}

/// Runs `job` in a child. Only a failure to start one is an error.
pub(crate) fn run(job: &Job) -> Result<Outcome> {
    let fail = |error: std::io::Error| Error::failure(format!("cannot run a child process: {error}"));
    let mut command = Command::new(this_program().map_err(fail)?);
    command
        .arg0("parsearch")
        .arg(COMMAND)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    // In a group of its own it does not hear Ctrl-C, which would look like a crash.
    let mut child = command.process_group(0).spawn().map_err(fail)?;
    let mut lifeline = child.stdin.take();
    let request = serde_json::to_string(job).map_err(|error| fail(error.into()))? + "\n";
    // A child that died before reading is reported below.
    let _ = lifeline.as_mut().map(|input| input.write_all(request.as_bytes()));
    let output = child.wait_with_output().map_err(fail)?;
    drop(lifeline);

    let answer = output.stdout.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    Ok(serde_json::from_slice(answer).unwrap_or_else(|_| {
        let errors = String::from_utf8_lossy(&output.stderr);
        let said: Vec<&str> =
            errors.lines().filter(|line| !line.is_empty() && !line.starts_with("note:")).take(3).collect();
        let message = format!("the child ended with {}", output.status);
        Outcome::new(
            Status::Crashed,
            Some(if said.is_empty() { message } else { format!("{message}: {}", said.join(" ")) }),
        )
    }))
}

/// The child's side.
pub(crate) fn serve(registry: &Registry) -> Result<()> {
    let began = Instant::now();
    let fail =
        |error: &dyn std::fmt::Display| Error::failure(format!("the link to the runner failed: {error}"));
    let job: Job = {
        let mut request = String::new();
        std::io::stdin().read_line(&mut request).map_err(|error| fail(&error))?;
        serde_json::from_str(&request).map_err(|error| fail(&error))?
    };
    std::thread::spawn(|| {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        std::process::exit(1);
    });
    let outcome = Outcome { solution: Vec::new(), ..registry.run_job(&job, began)? };
    let answer = serde_json::to_string(&outcome).map_err(|error| fail(&error))?;
    // The first line end closes whatever a plug-in has printed.
    writeln!(std::io::stdout(), "\n{answer}").map_err(|error| fail(&error))
}
