//! The runner's side: starts a child, waits for it within its limits, and says what became of it.

use super::output::{ChildLog, IMPROVED, OUTCOME, SEARCHING, STARTED, TERMINATED, gist};
use crate::error::{Error, Result};
use crate::experiment::launcher::Launcher;
use crate::kit::search::Halt;
use crate::machine::{PauseDetector, temporary_file};
use crate::run::{BestSoFar, DEFAULT_SETUP_LIMIT, Job, MAX_PAUSES, Outcome, Phase, RunLimits, Status};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, waitid};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

/// A child has a watchdog of its own. If even that is silent, the child is killed once it has passed its time limit by a
/// tenth and by this much.
const GRACE: Duration = Duration::from_secs(5);

/// A scheduler that cancels a job may signal the ranks this long before the runner.
const CANCELLING_TIME: Duration = Duration::from_secs(2);

/// A timed run that did not get its cores is made again this many times at most.
const MAX_BUSY_REPEATS: usize = 2;
/// After this many runs in a row for which that did not help, the machine is taken to stay busy. Runs are then not repeated
/// until one gets its cores.
const MAX_BUSY_RUNS: usize = 3;

/// What became of a child.
pub(crate) struct ChildReport {
    pub outcome: Outcome,
    /// Its standard error, and whatever a plug-in printed.
    pub log: Vec<u8>,
}

enum Event {
    Started,
    Searching,
    Improved(BestSoFar),
    Terminated,
    Answer(Box<Outcome>),
    Closed,
}

/// How an experiment starts its children.
pub(crate) struct Children<'a> {
    launcher: &'a Launcher,
    /// Where the jobs of ranks are put. The first rank may be on another host, which shares this folder.
    folder: &'a Path,
    /// The latest timed runs that did not get their cores even when repeated.
    busy_runs: AtomicUsize,
}

impl<'a> Children<'a> {
    pub fn new(launcher: &'a Launcher, folder: &'a Path) -> Self {
        Self { launcher, folder, busy_runs: AtomicUsize::new(0) }
    }

    /// Runs `job` in a child, and again if a pause or a busy machine spoils its time. It is an error if no child starts, or if
    /// it is told from outside to terminate.
    pub fn run(&self, job: &Job) -> Result<ChildReport> {
        let mut repeats = if self.busy_runs.load(Relaxed) < MAX_BUSY_RUNS { MAX_BUSY_REPEATS } else { 0 };
        loop {
            let report = self.run_without_pause(job)?;
            if !report.outcome.had_busy_machine() {
                self.busy_runs.store(0, Relaxed);
                return Ok(report);
            }
            // A repeat must not hide a fault that shows only now and then.
            if repeats == 0 || report.outcome.status.is_failure() {
                self.busy_runs.fetch_add(1, Relaxed);
                return Ok(report);
            }
            repeats -= 1;
        }
    }

    fn run_without_pause(&self, job: &Job) -> Result<ChildReport> {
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
            seen.note(event);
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
            None if was_told_to_terminate(status, job, &seen) => {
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
        Ok(ChildReport { outcome: seen.best.added_to(outcome), log })
    }
}

/// What the runner has seen of a child.
#[derive(Default)]
struct Observed {
    has_started: bool,
    is_searching: bool,
    is_hung: bool,
    /// The ranks that have got SIGTERM.
    terminated_ranks: usize,
    best: BestSoFar,
    answer: Option<Outcome>,
}

impl Observed {
    fn note(&mut self, event: Event) {
        match event {
            Event::Started => self.has_started = true,
            Event::Searching => self.is_searching = true,
            Event::Improved(better) => self.best.add(better),
            Event::Terminated => self.terminated_ranks += 1,
            Event::Answer(outcome) => _ = self.answer.get_or_insert(*outcome),
            Event::Closed => {}
        }
    }

    /// Follows a child until it closes its output or passes a limit.
    fn wait_for(events: &Receiver<Event>, limits: &RunLimits) -> Self {
        let setup_limit = limits.setup.unwrap_or(DEFAULT_SETUP_LIMIT);
        let (mut seen, mut deadline) = (Self::default(), Instant::now().checked_add(setup_limit));
        loop {
            let left =
                deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
            // If the runner itself was suspended, the readers need a moment to catch up.
            let event =
                match events.recv_timeout(left).or_else(|_| events.recv_timeout(setup_limit.min(GRACE / 10)))
                {
                    Ok(Event::Closed) | Err(RecvTimeoutError::Disconnected) => return seen,
                    Err(RecvTimeoutError::Timeout) => return Self { is_hung: true, ..seen },
                    Ok(event) => event,
                };
            if matches!(event, Event::Searching) {
                deadline =
                    limits.time.and_then(|limit| Instant::now().checked_add(limit + limit / 10 + GRACE));
            } else if matches!(event, Event::Answer(_)) {
                deadline = Some(Instant::now() + GRACE);
            }
            seen.note(event);
        }
    }
}

/// Whether a scheduler or a user has ended the child, which says nothing of the run. SIGKILL is not among these, since
/// that is also how the system ends a process that takes too much memory.
fn was_told_to_terminate(status: ExitStatus, job: &Job, seen: &Observed) -> bool {
    let [term, interrupt, hang_up] = [Signal::TERM, Signal::INT, Signal::HUP].map(Signal::as_raw);
    if status.signal().is_some_and(|signal| [term, interrupt, hang_up].contains(&signal)) {
        return true;
    }
    let Some(code) = status.code().filter(|_| job.has_ranks()) else { return false };
    // A launcher exits with 128 plus the signal that ended a rank. MPICH's exits with the signal's number.
    if code == 128 + interrupt
        || code == 128 + hang_up
        || job.settings.get("threads") == Ok(seen.terminated_ranks)
    {
        return true;
    }
    if code != 128 + term && code != term {
        return false;
    }
    // When one rank crashes, `srun` sends SIGTERM to the others and reports that. Not all ranks have got the signal, so this is
    // such a crash, unless their last lines were lost while the whole job was cancelled. That also ends the runner.
    std::thread::sleep(CANCELLING_TIME);
    !seen.has_started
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
            match event_of(line.trim_ascii()) {
                Some(event) => drop(events.send(event)),
                None if line.trim_ascii().is_empty() => {}
                None => log.lock().add(&[&line[..], b"\n"].concat()),
            }
        }
        drop(events.send(Event::Closed));
    });
    (receiver, lifeline)
}

/// What a line of a child's output says, unless it is a plug-in's own.
fn event_of(line: &[u8]) -> Option<Event> {
    let line = str::from_utf8(line).ok()?;
    if let Some(json) = line.strip_prefix(OUTCOME) {
        return serde_json::from_str(json).ok().map(Event::Answer);
    }
    match line {
        STARTED => Some(Event::Started),
        SEARCHING => Some(Event::Searching),
        TERMINATED => Some(Event::Terminated),
        _ => serde_json::from_str(line.strip_prefix(IMPROVED)?).ok().map(Event::Improved),
    }
}
