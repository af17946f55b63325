//! A run in a process of its own, so that its peak memory is its own and its crash is only a row.
//!
//! The child is this same program, plug-ins included. It reads a job from one line of its standard
//! input, says on its standard output when its search begins and how it ended, and exits as soon as
//! the input closes: that way it cannot outlive the runner, however the runner dies.

use super::launcher::Launcher;
use crate::backend::Cluster;
use crate::error::{Error, Result};
use crate::registry::Registry;
use crate::run::{Job, Outcome, Process, RunLimits, Status};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal};
use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

// Lines that start otherwise are a plug-in's own.
const STARTED: &str = "parsearch-child: started";
const SEARCHING: &str = "parsearch-child: searching";
const OUTCOME: &str = "parsearch-child: outcome ";

/// A child is killed once it has passed its time limit by a tenth and by this much.
const GRACE: Duration = Duration::from_secs(5);

/// Of a longer output, the start and the end are kept.
const MAX_KEPT: usize = 1 << 16;

/// What became of a child.
pub(crate) struct Report {
    pub outcome: Outcome,
    /// Its standard error, and whatever a plug-in printed.
    pub log: Vec<u8>,
}

enum Event {
    Started,
    Searching,
    Answer(Box<Outcome>),
    Closed,
}

#[derive(Default)]
struct Log {
    start: Vec<u8>,
    end: VecDeque<u8>,
    left_out: usize,
}

impl Log {
    fn add(&mut self, bytes: &[u8]) {
        let (start, end) = bytes.split_at(bytes.len().min(MAX_KEPT / 2 - self.start.len()));
        self.start.extend(start);
        self.end.extend(end);
        self.left_out += self.end.drain(..self.end.len().saturating_sub(MAX_KEPT / 2)).count();
    }

    fn into_bytes(mut self) -> Vec<u8> {
        if self.left_out > 0 {
            self.start.extend(format!("\n[{} bytes are left out]\n", self.left_out).bytes());
        }
        self.start.extend(self.end);
        self.start
    }
}

/// Runs `job` in a child. Only a failure to start one is an error.
pub(super) fn run(job: &Job, launcher: &Launcher) -> Result<Report> {
    let fail = |error: std::io::Error| Error::failure(format!("cannot run a child process: {error}"));
    let request = serde_json::to_string(job).map_err(|error| fail(error.into()))? + "\n";
    let RunLimits { setup: setup_limit, time: time_limit, .. } = RunLimits::of(&job.settings)?;
    let mut command = launcher.command(job)?;
    let program = command.get_program().display().to_string();
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // In a group of its own it does not hear Ctrl-C, which would look like a crash.
    let mut child = command.process_group(0).spawn().map_err(|error| fail(error).at(&program))?;

    let log = Arc::new(Mutex::new(Log::default()));
    let (events, lifeline) = listen(&mut child, request, &log);
    let (mut deadline, mut searching) = (Instant::now().checked_add(setup_limit), false);
    let (mut started, mut answer) = (false, None);
    let hung = loop {
        let left =
            deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        // If the runner itself was suspended, the readers need a moment to catch up.
        match events.recv_timeout(left).or_else(|_| events.recv_timeout(setup_limit.min(GRACE / 10))) {
            Ok(Event::Started) => started = true,
            Ok(Event::Searching) => {
                searching = true;
                deadline =
                    time_limit.and_then(|limit| Instant::now().checked_add(limit + limit / 10 + GRACE));
            }
            Ok(Event::Answer(outcome)) => (answer, deadline) = (Some(*outcome), Some(Instant::now() + GRACE)),
            Ok(Event::Closed) | Err(RecvTimeoutError::Disconnected) => break false,
            Err(RecvTimeoutError::Timeout) => break true,
        }
    };
    let status = end(&mut child, job.has_ranks(), hung).map_err(fail)?;
    drop(lifeline);
    while let Ok(event) = events.recv_timeout(GRACE) {
        if let Event::Answer(outcome) = event {
            answer = Some(*outcome);
        }
    }

    let log = std::mem::take(&mut *log.lock()).into_bytes();
    if job.has_ranks() && !started && !hung {
        // That is no fault of this run, and would befall every other.
        return Err(Error::failure(format!(
            "it started no ranks or labelled their output, and ended with {status}{}",
            gist(&log)
        ))
        .at(program));
    }
    let outcome = answer.unwrap_or_else(|| match (hung, searching) {
        (true, true) => {
            Outcome::new(Status::Timeout, Some("it did not stop at its time limit, and was killed".into()))
        }
        (true, false) => {
            Outcome::new(Status::Timeout, Some("its set-up passed setup_limit, and it was killed".into()))
        }
        (false, _) => {
            Outcome::new(Status::Crashed, Some(format!("the child ended with {status}{}", gist(&log))))
        }
    });
    Ok(Report { outcome, log })
}

/// Kills a child and whatever it has started. One that is exiting keeps its own status.
fn end(child: &mut Child, is_launcher: bool, hung: bool) -> std::io::Result<ExitStatus> {
    let group = Pid::from_child(child);
    if is_launcher {
        // Only the launcher can end ranks on other hosts.
        if hung {
            let _ = rustix::process::kill_process_group(group, Signal::TERM);
        }
        let asked = Instant::now();
        while asked.elapsed() < GRACE
            && (child.try_wait()?.is_none() || rustix::process::test_kill_process_group(group).is_ok())
        {
            std::thread::sleep(Duration::from_millis(2));
        }
    }
    let _ = rustix::process::kill_process_group(group, Signal::KILL);
    child.wait()
}

/// Starts the threads that serve a child's pipes, any of which may block. The events end when both
/// outputs have closed, and the child's input closes when the sender is dropped.
fn listen(child: &mut Child, request: String, log: &Arc<Mutex<Log>>) -> (Receiver<Event>, Sender<()>) {
    let ((events, receiver), (lifeline, cut)) = (channel(), channel());
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut input, output), mut errors) = pipes.expect("all three are piped");
    std::thread::spawn(move || {
        // A child that died before reading is reported as crashed.
        let _ = input.write_all(request.as_bytes());
        let _ = cut.recv();
    });
    let (shared, until_closed) = (log.clone(), events.clone());
    std::thread::spawn(move || {
        let mut bytes = [0; 4096];
        while let Ok(count @ 1..) = errors.read(&mut bytes) {
            shared.lock().add(&bytes[..count]);
        }
        drop(until_closed);
    });
    let log = log.clone();
    std::thread::spawn(move || {
        for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
            let outcome =
                line.strip_prefix(OUTCOME.as_bytes()).and_then(|json| serde_json::from_slice(json).ok());
            match outcome {
                Some(outcome) => drop(events.send(Event::Answer(outcome))),
                None if line.trim_ascii() == STARTED.as_bytes() => drop(events.send(Event::Started)),
                None if line.trim_ascii() == SEARCHING.as_bytes() => drop(events.send(Event::Searching)),
                None if line.trim_ascii().is_empty() => {}
                None => log.lock().add(&[&line[..], b"\n"].concat()),
            }
        }
        drop(events.send(Event::Closed));
    });
    (receiver, lifeline)
}

/// The first lines of a log that say something, to end a message with.
fn gist(log: &[u8]) -> String {
    let text = String::from_utf8_lossy(log);
    let lines = text.lines().filter(|line| line.contains(char::is_alphabetic) && !line.starts_with("note:"));
    let said: String = lines.take(3).flat_map(|line| " ".chars().chain(line.chars())).take(400).collect();
    if said.is_empty() { said } else { format!(":{said}") }
}

/// The child's side. Of several ranks, the first alone talks to the runner.
pub(crate) fn serve(registry: &Registry, has_ranks: bool) -> Result<()> {
    // This also ends a child that has been stopped, and so cannot see its input close.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
    let cluster = has_ranks.then(Cluster::join).transpose()?;
    let (cluster, began) = (cluster.as_ref(), Instant::now());
    let is_first = cluster.is_none_or(|cluster| cluster.rank == 0);
    // The first line end closes whatever a plug-in has printed. If the runner is gone, so is the input.
    let say = |line: &str| _ = is_first.then(|| writeln!(std::io::stdout(), "\n{line}"));

    let mut request = String::new();
    if is_first {
        let _ = std::io::stdin().read_line(&mut request);
    }
    std::thread::spawn(move || {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        if is_first {
            std::process::exit(1);
        }
    });
    let request = cluster.map(|cluster| cluster.exchange(&request).swap_remove(0)).unwrap_or(request);
    let fail = |error: serde_json::Error| Error::failure(format!("the link to the runner failed: {error}"));
    let job: Job = serde_json::from_str(&request).map_err(fail)?;
    if let Some(cluster) = cluster.filter(|cluster| job.settings.get("threads") != Ok(cluster.size)) {
        return Err(Error::failure(format!(
            "the launcher made a world of {}, not of the run's threads",
            cluster.size
        )));
    }
    say(STARTED);
    let problem = Cluster::agree(cluster, registry.problem(&job))?;
    let outcome = registry.run(
        &problem,
        &job.settings,
        Some(Process { began, searching: &|| say(SEARCHING), cluster }),
    )?;
    say(&(OUTCOME.to_owned()
        + &serde_json::to_string(&Outcome { solution: Vec::new(), ..outcome }).map_err(fail)?));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_log_keeps_its_start_and_its_end() {
        let mut log = Log::default();
        log.add(b"first");
        for _ in 0..1000 {
            log.add(&[b'.'; 1000]);
        }
        log.add(b"last");
        let bytes = log.into_bytes();
        assert!(bytes.starts_with(b"first") && bytes.ends_with(b"last") && bytes.len() < MAX_KEPT + 50);
    }
}
