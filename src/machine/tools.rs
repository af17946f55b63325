//! Runs another program within limits.

use rustix::process::{Resource, Rlimit};
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// Returns its exit status, or `None` if it was killed at the time limit, and all that it printed.
pub(crate) fn run_tool(
    mut command: Command,
    time_limit: Duration,
    memory_limit: Option<u64>,
) -> std::io::Result<(Option<ExitStatus>, String)> {
    let mut log = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let set_limits = move || {
        // This process may exit at a limit of its own, and must leave nothing running.
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
        if memory_limit.is_some() {
            // It fails only if a lower limit holds already.
            let _ = rustix::process::setrlimit(
                Resource::Data,
                Rlimit { current: memory_limit, maximum: memory_limit },
            );
        }
        Ok(())
    };
    // SAFETY: between fork and exec, `set_limits` only makes system calls. It takes no lock and allocates nothing.
    let mut child = unsafe { command.pre_exec(set_limits) }.spawn()?;
    let began = Instant::now();
    let mut status = child.try_wait()?;
    while status.is_none() && began.elapsed() < time_limit {
        std::thread::sleep(Duration::from_millis(5));
        status = child.try_wait()?;
    }
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    let mut output = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut output)?;
    Ok((status, String::from_utf8_lossy(&output).into_owned()))
}
