//! The runner's side: starts a child, waits for it within its limits, and says what became of it.

use super::output::{ChildLog, OUTCOME, SEARCHING, STARTED, gist};
use crate::error::{Error, Result};
use crate::experiment::launcher::Launcher;
use crate::kit::search::Halt;
use crate::machine::{PauseDetector, temporary_file};
use crate::run::{DEFAULT_SETUP_LIMIT, Job, MAX_PAUSES, Outcome, Phase, RunLimits, Status};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, waitid};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

/// A child has a watchdog of its own. If even that is silent, the child is killed once it has passed its time limit by a
/// tenth and by this much.
const GRACE: Duration = Duration::from_secs(5);

/// What became of a child.
pub(crate) struct ChildReport {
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

/// How an experiment starts its children.
pub(crate) struct Children<'a> {
    pub launcher: &'a Launcher,
    /// Where the jobs of ranks are put. The first rank may be on another host, which shares this folder.
    pub folder: &'a Path,
}

impl Children<'_> {
    /// Runs `job` in a child, and again if a pause spoils that. It is an error if no child starts, or if it is told
    /// from outside to terminate.
    pub fn run(&self, job: &Job) -> Result<ChildReport> {
        for _ in 0..=MAX_PAUSES {
            let report = self.attempt(job)?;
            if !report.outcome.was_paused {
                return Ok(report);
            }
        }
        Err(Error::failure("one run was paused each time that it was made, so it has no fair time"))
    }

    fn attempt(&self, job: &Job) -> Result<ChildReport> {
        let fail = |error: std::io::Error| Error::failure(format!("cannot run a child process: {error}"));
        let limits = RunLimits::of(&job.settings)?;
        let json = |error: serde_json::Error| fail(error.into());
        let lines = [
            serde_json::to_vec(&limits.memory).map_err(json)?,
            serde_json::to_vec(job).map_err(json)?,
            Vec::new(),
        ];
        let mut request = lines.join(&b'\n');
        let mut job_file = None;
        if job.has_ranks() {
            let unwritable = |error| Error::io(self.folder, "write a job into it", error);
            let file = job_file.insert(temporary_file(self.folder, "job").map_err(unwritable)?);
            file.write_all(&std::mem::replace(&mut request, b"\n".to_vec())).map_err(unwritable)?;
        }

        let mut command = self.launcher.command(job, job_file.as_ref().map(|file| file.path()))?;
        let program = command.get_program().display().to_string();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let pauses = PauseDetector::start();
        // In a group of its own it does not hear Ctrl-C, which is the runner's to handle.
        let mut child = command.process_group(0).spawn().map_err(|error| fail(error).at(&program))?;
        let log = Arc::new(Mutex::new(ChildLog::default()));
        let (events, lifeline) = listen(&mut child, request, &log);

        let mut seen = Observed::wait_for(&events, &limits);
        let was_left_stopped = seen.is_hung && is_stopped(&child);
        let status = end(&mut child, job.has_ranks(), seen.is_hung).map_err(fail)?;
        drop(lifeline);
        while let Ok(event) = events.recv_timeout(GRACE) {
            if let Event::Answer(outcome) = event {
                seen.answer.get_or_insert(*outcome);
            }
        }
        let log = std::mem::take(&mut *log.lock()).into_bytes();

        let outcome = match seen.answer {
            Some(outcome) => outcome,
            None if seen.is_hung => {
                let phase = if seen.is_searching { Phase::Search } else { Phase::SetUp };
                Outcome {
                    was_paused: was_left_stopped || pauses.has_paused(),
                    ..Outcome::given_up(Halt::Timeout, phase)
                }
            }
            None if was_told_to_terminate(status, job.has_ranks()) => {
                return Err(Error::interrupted(format!(
                    "a run was ended from outside ({status}), and has no row"
                )));
            }
            // That is no fault of this run, and would befall every other.
            None if job.has_ranks() && !seen.has_started => {
                let cause = format!(
                    "it started no ranks or labelled their output, and ended with {status}{}",
                    gist(&log)
                );
                return Err(Error::failure(cause).at(program));
            }
            None => {
                Outcome::new(Status::Crashed, Some(format!("the child ended with {status}{}", gist(&log))))
            }
        };
        Ok(ChildReport { outcome, log })
    }
}

/// What the runner has seen of a child.
#[derive(Default)]
struct Observed {
    has_started: bool,
    is_searching: bool,
    is_hung: bool,
    answer: Option<Outcome>,
}

impl Observed {
    /// Follows a child until it closes its output or passes a limit.
    fn wait_for(events: &Receiver<Event>, limits: &RunLimits) -> Self {
        let setup_limit = limits.setup.unwrap_or(DEFAULT_SETUP_LIMIT);
        let (mut seen, mut deadline) = (Self::default(), Instant::now().checked_add(setup_limit));
        loop {
            let left =
                deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
            // If the runner itself was suspended, the readers need a moment to catch up.
            match events.recv_timeout(left).or_else(|_| events.recv_timeout(setup_limit.min(GRACE / 10))) {
                Ok(Event::Started) => seen.has_started = true,
                Ok(Event::Searching) => {
                    seen.is_searching = true;
                    deadline =
                        limits.time.and_then(|limit| Instant::now().checked_add(limit + limit / 10 + GRACE));
                }
                Ok(Event::Answer(outcome)) => {
                    seen.answer.get_or_insert(*outcome);
                    deadline = Some(Instant::now() + GRACE);
                }
                Ok(Event::Closed) | Err(RecvTimeoutError::Disconnected) => return seen,
                Err(RecvTimeoutError::Timeout) => return Self { is_hung: true, ..seen },
            }
        }
    }
}

/// Whether a scheduler or a user has ended the child, which says nothing of the run. SIGKILL is not among these, since
/// that is also how the system ends a process that takes too much memory.
fn was_told_to_terminate(status: ExitStatus, is_launcher: bool) -> bool {
    let signals = [Signal::TERM, Signal::INT, Signal::HUP].map(Signal::as_raw);
    // A launcher exits with 128 plus the signal that ended a rank. MPICH's exits with the signal's number.
    let is_passed_on = |code: i32| signals.contains(&(code - 128)) || code == Signal::TERM.as_raw();
    status.signal().is_some_and(|signal| signals.contains(&signal))
        || is_launcher && status.code().is_some_and(is_passed_on)
}

fn is_stopped(child: &Child) -> bool {
    let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    waitid(WaitId::Pid(Pid::from_child(child)), options).is_ok_and(|status| status.is_some())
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
fn listen(child: &mut Child, request: Vec<u8>, log: &Arc<Mutex<ChildLog>>) -> (Receiver<Event>, Sender<()>) {
    let ((events, receiver), (lifeline, cut)) = (channel(), channel());
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut input, output), mut errors) = pipes.expect("all three are piped");
    std::thread::spawn(move || {
        // A child that died before reading is reported as crashed.
        let _ = input.write_all(&request);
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
