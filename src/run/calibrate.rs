//! Fits the simulator's constants to short runs on real threads.
//!
//! A run's busy time is modelled as a weighted sum of its numbers of expansions, messages, nodes sent and
//! lock acquisitions. All the weights except the time per expansion come from runs that isolate them. The
//! time per expansion is fitted to the remaining busy time in a run of each search, so it includes the cost
//! of computing owners and any interference between two threads.

use super::cost_model::{self, ModelFile};
use super::outcome::{Outcome, Status};
use super::spec::RunSpec;
use crate::error::{Error, Result};
use crate::input::Instance;
use crate::kit::domain::{Domain, Heuristic};
use crate::kit::search::Backend;
use crate::kit::{DomainEntry, Problem};
use crate::machine;
use crate::options::{Settings, units};
use crate::registry::Registry;
use crate::store::Cost;
use std::time::Duration;

const REPEATS: u64 = 3;
const MAX_INSTANCES: usize = 3;
/// A run with fewer expansions than this measures a search's start-up, not its time per expansion.
const MIN_EXPANSIONS: f64 = 1000.0;

/// Sums over the instances.
#[derive(Clone, Copy, Default)]
struct Totals {
    busy_s: f64,
    expanded: f64,
    sent: f64,
    messages: f64,
    locks: f64,
    /// The sum of each run's lock count times its median wait. One stalled lock holder cannot distort a
    /// median.
    weighted_wait_s: f64,
}

impl Totals {
    fn add(&mut self, outcome: &Outcome, threads: f64) {
        let figure = |column| outcome.figure(column).unwrap_or(0.0);
        self.busy_s += figure("search_s") * threads * (1.0 - figure("idle_share"));
        self.expanded += figure("expanded");
        self.sent += figure("sent");
        self.messages += figure("messages") + figure("control_messages");
        self.locks += figure("locks");
        self.weighted_wait_s += figure("locks") * figure("lock_wait_p50_s");
    }

    fn pace(&self) -> f64 {
        self.busy_s / self.expanded
    }

    /// The marginal time per unit of `count`: this run's extra time per expansion over `other`, divided by
    /// its extra `count` per expansion.
    fn marginal_time(&self, other: &Self, count: fn(&Self) -> f64) -> Result<f64> {
        let more = count(self) / self.expanded - count(other) / other.expanded;
        if more < 0.05 {
            return Err(Error::input("these searches are too narrow to fill a message; select wider ones"));
        }
        Ok(((self.pace() - other.pace()) / more).max(0.0))
    }
}

struct Calibration<'a> {
    registry: &'a Registry,
    domain: &'a DomainEntry,
    instances: &'a [Instance],
    given: Settings,
}

impl Calibration<'_> {
    fn settings(&self, changes: &[(&str, &str)]) -> Result<Settings> {
        let given = changes.iter().fold(self.given.clone(), |given, (name, value)| given.with(name, value));
        self.registry.resolve(Some(self.domain), &given)
    }

    fn is_possible(&self, settings: &Settings) -> Result<()> {
        self.instances.iter().try_for_each(|instance| {
            RunSpec::new(self.registry, settings)?.check_needs(&self.domain.problem(instance, settings)?)
        })
    }

    /// Runs all instances `REPEATS` times, and returns the totals of the repeat with the median time per
    /// expansion.
    fn measure(&self, settings: &Settings) -> Result<Totals> {
        let mut repeats = Vec::new();
        for repeat in 0..REPEATS {
            let (settings, mut totals) =
                (settings.clone().with("seed", settings.get::<u64>("seed")? + repeat), Totals::default());
            for instance in self.instances {
                let outcome =
                    self.registry.run(&self.domain.problem(instance, &settings)?, &settings, None)?;
                if let (Status::Crashed | Status::Wrong, Some(cause)) = (outcome.status, &outcome.message) {
                    return Err(Error::failure(cause).at(&instance.place));
                }
                totals.add(&outcome, settings.get("threads")?);
            }
            if totals.expanded < MIN_EXPANSIONS {
                return Err(Error::input(format!(
                    "these instances take {} expansions, too few to time; select harder ones",
                    totals.expanded
                )));
            }
            repeats.push(totals);
        }
        repeats.sort_by(|a, b| a.pace().total_cmp(&b.pace()));
        Ok(repeats[repeats.len() / 2])
    }

    /// Measures the time per message and per node sent. It uses the `hash` distribution, which costs the same
    /// whichever worker owns a state.
    fn message_and_node(&self) -> Result<(f64, f64)> {
        let run = |threads, batch_size| {
            self.measure(&self.settings(&[
                ("algorithm", "hda"),
                ("distribution", "hash"),
                ("threads", threads),
                ("batch_size", batch_size),
            ])?)
        };
        let (alone, batched, unbatched) = (run("1", "256")?, run("2", "256")?, run("2", "1")?);
        let message = unbatched.marginal_time(&batched, |totals| totals.messages)?;
        let without_messages = Totals { busy_s: batched.busy_s - message * batched.messages, ..batched };
        Ok((message, without_messages.marginal_time(&alone, |totals| totals.sent)?))
    }

    /// Measures the message latency on a chain of states. There, only one node is in transit at a time, and
    /// its receiver is always waiting.
    fn latency(&self) -> Result<f64> {
        let settings = Settings::new()
            .with("algorithm", "hda")
            .with("distribution", "hash")
            .with("threads", 2)
            .with("batch_size", 1)
            .with("time_limit", "1s");
        let outcome = self.registry.solve(&Problem::builder(Corridor).heuristic(Corridor), &settings)?;
        outcome.figure("latency_p50_s").ok_or_else(|| Error::failure("the latency could not be measured"))
    }
}

impl Registry {
    /// Fits a model for A*, and for each search and distribution that `given` and the domain allow.
    /// `progress` is called with a message about each.
    pub(crate) fn calibrate(
        &self,
        domain: &DomainEntry,
        instances: &[Instance],
        given: &Settings,
        file: &mut ModelFile,
        progress: impl Fn(&str),
    ) -> Result<()> {
        if machine::cores() < 2 {
            return Err(Error::input("calibration needs two cores; set the constants as options instead"));
        }
        if let Some(name) = ["threads", "backend", "expansion_delay", "trace"]
            .into_iter()
            .find(|name| given.text(name).is_some())
        {
            return Err(Error::option(
                name,
                format!("calibration makes plain runs on two real threads; leave out {name}"),
            ));
        }
        // A run stops at whichever limit it reaches first, so that it is short in fast and slow domains
        // alike.
        let defaults =
            Settings::new().with("threads", 2).with("expansion_limit", 3_000_000).with("time_limit", "500ms");
        let given = defaults.overlaid(given);
        let calibration = Calibration {
            registry: self,
            domain,
            instances: &instances[..instances.len().min(MAX_INSTANCES)],
            given,
        };
        let runs = self.runs_to_calibrate(&calibration)?;

        let latency = calibration.latency()?;
        let may_send = |run: &Settings| {
            self.search(run.text("algorithm"))
                .is_ok_and(|search| search.description.is_parallel && search.description.may_send)
        };
        let sends = runs.iter().any(may_send);
        let (message, node) = if sends { calibration.message_and_node()? } else { (0.0, 0.0) };
        for run in runs {
            let totals = calibration.measure(&run)?;
            // A worker that finds a lock taken typically waits for half of the time for which it is held.
            let lock = (2.0 * totals.weighted_wait_s).min(0.9 * totals.busy_s) / totals.locks.max(1.0);
            let rest = totals.busy_s - message * totals.messages - node * totals.sent - lock * totals.locks;
            if rest < 0.05 * totals.busy_s {
                progress(
                    "warning: messages seem to take all the time of the next search; calibrate again on \
                     a quiet machine",
                );
            }
            let fitted = [
                ("expansion_time", (rest / totals.expanded).max(1e-9)),
                ("message_time", message),
                ("node_time", node),
                ("lock_time", lock),
                ("latency", latency),
            ];
            let used = cost_model::options(Some(&self.search(run.text("algorithm"))?.description));
            let constants = fitted.iter().filter(|(name, _)| used.iter().any(|option| option.name == *name));
            let constants = constants.fold(Settings::new(), |all, (name, seconds)| {
                all.with(name, units::duration_text(Duration::from_secs_f64(*seconds)))
            });
            let name: Vec<&str> =
                [run.text("algorithm"), run.text("distribution")].into_iter().flatten().collect();
            progress(&format!(
                "{}: {} an expansion",
                name.join(" "),
                constants.text("expansion_time").unwrap_or_default()
            ));
            file.put(&run.with("domain", domain.name), constants);
        }
        Ok(())
    }

    fn runs_to_calibrate(&self, calibration: &Calibration<'_>) -> Result<Vec<Settings>> {
        let given = &calibration.given;
        let algorithm = given
            .text("algorithm")
            .or(given.text("distribution").and(Some("hda")))
            .map(|name| self.search(Some(name)).map(|search| &search.description))
            .transpose()?;
        let distribution =
            given.text("distribution").map(|name| self.distribution(Some(name))).transpose()?;
        if let Some(search) = algorithm.filter(|search| !search.backends.contains(&Backend::Simulator)) {
            return Err(Error::option(
                "algorithm",
                format!("{} cannot be simulated, and so has no model", search.name),
            ));
        }
        let mut runs = Vec::new();
        for search in self.search_descriptions().filter(|search| match algorithm {
            Some(named) => search.name == named.name || search.name == self.searches[0].description.name,
            None => search.backends.contains(&Backend::Simulator) && search.uses_heuristic,
        }) {
            let distributions = self.distributions.iter().filter(|entry| {
                distribution.map_or(entry.domain.is_none_or(|own| own == calibration.domain.name), |named| {
                    named.name == entry.name
                })
            });
            for entry in distributions.take(if search.uses_distribution { usize::MAX } else { 1 }) {
                let settings =
                    calibration.settings(&[("algorithm", search.name), ("distribution", entry.name)])?;
                let was_named = if search.uses_distribution {
                    distribution.is_some()
                } else {
                    algorithm.is_some() || !search.is_parallel
                };
                match calibration.is_possible(&settings) {
                    Ok(()) => runs.push(settings),
                    Err(error) if was_named => return Err(error),
                    Err(_) => {}
                }
            }
        }
        let is_used =
            |name: &str| runs.iter().any(|run| self.uses(Some(calibration.domain), given, run, name));
        match given.iter().find(|&(name, _)| name != "threads" && !is_used(name)) {
            Some((name, _)) => Err(Error::option(name, format!("no calibration run uses {name}"))),
            None => Ok(runs),
        }
    }
}

/// A chain of 20,000 states, each with a single successor.
#[derive(Clone)]
struct Corridor;

impl Domain for Corridor {
    type State = u64;

    fn start(&self) -> u64 {
        20_000
    }

    fn is_goal(&self, state: u64) -> bool {
        state == 0
    }

    fn successors(&self, state: u64, mut emit: impl FnMut(u64, Cost)) {
        emit(state - 1, 1);
    }

    fn move_name(&self, _: u64, _: u64) -> String {
        String::new()
    }
}

impl Heuristic<u64> for Corridor {
    fn estimate(&mut self, state: u64) -> Cost {
        state
    }
}
