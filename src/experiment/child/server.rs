//! The child's side. Of several ranks, the first talks to the runner.

use super::output::{IMPROVED, OUTCOME, SEARCHING, STARTED, TERMINATED};
use crate::backend::{Cluster, Watchdog};
use crate::error::{Error, Result};
use crate::kit::search::Peers;
use crate::machine::{self, PauseDetector};
use crate::registry::Registry;
use crate::run::{BestSoFar, Job, Outcome, Phase, Process};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::time::{Duration, Instant};

/// `job_file` is given to ranks, since launchers pass only short inputs on. Any other child reads its standard input.
pub(crate) fn serve(registry: &Registry, job_file: Option<&Path>) -> Result<()> {
    // This also ends a child that has been stopped, and so cannot see its input close.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
    let cluster = job_file.map(|_| Cluster::join()).transpose()?;
    let (cluster, began, pauses) = (cluster.as_ref(), Instant::now(), PauseDetector::start());
    let is_first = cluster.is_none_or(|cluster| cluster.rank == 0);
    if cluster.is_some() {
        let _ = machine::before_termination(|| {
            say(TERMINATED);
            // A launcher kills the other ranks once one has ended, and they need a moment to say the same.
            std::thread::sleep(Duration::from_millis(500));
        });
    }
    let give_up = |outcome: Outcome| {
        let _ = say_outcome(Outcome { was_paused: pauses.has_paused(), ..outcome });
        std::process::exit(0)
    };

    let mut input: Box<dyn BufRead> = match job_file {
        _ if !is_first => Box::new(std::io::empty()),
        Some(path) => Box::new(BufReader::new(
            std::fs::File::open(path).map_err(|error| Error::io(path, "read the job", error))?,
        )),
        None => Box::new(std::io::stdin().lock()),
    };
    let mut next_line = || {
        let mut line = Vec::new();
        let _ = input.read_until(b'\n', &mut line);
        match cluster {
            Some(cluster) => cluster.share(&line).swap_remove(0),
            None => line,
        }
    };
    // The limit comes first, so that it holds while the instance is read.
    let memory_limit = serde_json::from_slice(&next_line()).map_err(broken_link)?;
    let while_reading = |halt| give_up(Outcome::given_up(halt, Phase::SetUp));
    let watchdog =
        Watchdog { deadline: None, memory_limit, search: None, is_patient: false, give_up: &while_reading };
    let job: Job = watchdog.watch(|| serde_json::from_slice(&next_line())).map_err(broken_link)?;
    drop(input);
    exit_when_input_closes(job_file.is_some(), is_first);

    if let Some(cluster) = cluster.filter(|cluster| job.settings.get("threads") != Ok(cluster.size)) {
        return Err(Error::failure(format!(
            "the launcher made a world of {}, not of the run's threads",
            cluster.size
        )));
    }
    let say_once = |line: &str| {
        if is_first {
            say(line)
        }
    };
    say_once(STARTED);
    let problem = Cluster::agree(cluster, watchdog.watch(|| registry.problem(&job)))?;
    let improved = |better: BestSoFar| {
        say_once(&format!(
            "{IMPROVED}{}",
            serde_json::to_string(&better).expect("plain data can be written")
        ));
    };
    let process = Process {
        began,
        pauses,
        searching: &|| say_once(SEARCHING),
        improved: &improved,
        is_patient: false,
        give_up: &give_up,
        cluster,
    };
    let outcome = registry.run(&problem, &job.settings, Some(process))?;
    if is_first { say_outcome(outcome) } else { Ok(()) }
}

/// The first line end closes whatever a plug-in has printed. If the runner is gone, so is the input.
fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "\n{line}");
}

fn say_outcome(outcome: Outcome) -> Result<()> {
    let json = serde_json::to_string(&Outcome { solution: Vec::new(), ..outcome }).map_err(broken_link)?;
    say(&format!("{OUTCOME}{json}"));
    Ok(())
}

fn broken_link(error: serde_json::Error) -> Error {
    Error::failure(format!("the link to the runner failed: {error}"))
}

/// The runner gives a launcher one byte. If that does not arrive, the launcher passes no input on, and its end
/// means nothing.
fn exit_when_input_closes(has_launcher: bool, is_first: bool) {
    std::thread::spawn(move || {
        let bytes = std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).unwrap_or(0);
        if is_first && (bytes > 0 || !has_launcher) {
            std::process::exit(1);
        }
    });
}
