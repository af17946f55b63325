//! Fits the simulator's constants to many short runs on two real workers.
//!
//! A machine's speed drifts from second to second. So the kinds of run take turns, and each is repeated; the fit leaves out the
//! fastest and the slowest repeat of each.

mod fit;
mod least_squares;
mod probes;
mod runs;

use super::costs::{ModelFile, Scope};
use super::job::Process;
use super::outcome::{Outcome, Status};
use crate::backend::{Cluster, Timing};
use crate::error::{Error, Result};
use crate::input::Instance;
use crate::kit::{DomainEntry, Problem};
use crate::machine::{self, PauseDetector};
use crate::options::Settings;
use crate::registry::Registry;
use fit::{Measurement, RunKind, Unknown, fit};
use std::collections::BTreeMap;
use std::time::Instant;

const REPEATS: usize = 5;
const MAX_INSTANCES: usize = 3;
/// Instances with fewer expansions than this measure a search's start-up, not its time per expansion.
const MIN_EXPANSIONS: f64 = 1000.0;
/// A run that ends by itself is made again, until this many seconds have been measured.
const LEAST_SECONDS: f64 = 0.02;
const MAX_RUNS_PER_MEASUREMENT: usize = 20;
/// The machine counts as noisy if the middle repeats of a run typically differ by more than this share.
const NOISE_LIMIT: f64 = 0.15;

pub(crate) struct Calibration<'a> {
    pub registry: &'a Registry,
    pub domain: &'a DomainEntry,
    pub instances: &'a [Instance],
    pub given: &'a Settings,
    /// With it, only the costs between machines are fitted. Every rank takes part, and the first gets the result.
    pub cluster: Option<&'a Cluster>,
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

impl Calibration<'_> {
    /// Puts the constants into `file`. `progress` is called with a line for each part, and with any warning.
    pub fn fit_into(&self, file: &mut ModelFile, progress: impl Fn(&str)) -> Result<()> {
        self.check()?;
        let runs = Cluster::agree(self.cluster, self.runs(file))?;
        let instances = &self.instances[..self.instances.len().min(MAX_INSTANCES)];
        self.check_size(&runs[0], instances)?;

        // For each run and instance, its repeats.
        let mut measured: Vec<Vec<Measurement>> =
            (0..runs.len() * instances.len()).map(|_| Vec::new()).collect();
        let mut of_machine = Vec::new();
        for repeat in 0..REPEATS {
            progress(&format!("repeat {} of {REPEATS}: {} runs", repeat + 1, measured.len()));
            let pairs = instances.iter().flat_map(|instance| runs.iter().map(move |run| (instance, run)));
            for ((instance, run), repeats) in pairs.zip(&mut measured) {
                let settings = run.clone().with("seed", run.get::<u64>("seed")? + repeat as u64);
                repeats.push(self.measure(instance, &settings)?);
            }
            of_machine.push(self.probe_machine()?);
        }

        let mut by_repeat: Vec<_> = (0..REPEATS)
            .map(|repeat| fit(measured.iter().map(|repeats| &repeats[repeat])))
            .collect::<Result<_>>()?;
        for repeats in &mut measured {
            repeats.sort_by(|a, b| a.pace().total_cmp(&b.pace()));
        }
        let mut constants = fit(measured.iter().flat_map(|repeats| &repeats[1..REPEATS - 1]))?;
        for unknown in of_machine[0].keys() {
            constants.insert(unknown.clone(), median(of_machine.iter().map(|probes| probes[unknown])));
        }
        for (own, probes) in by_repeat.iter_mut().zip(of_machine) {
            own.extend(probes);
        }
        constants.retain(|(scope, _), _| self.cluster.is_none() || *scope == Scope::default());
        record(&constants, &by_repeat, file, &progress);

        let noise =
            median(measured.iter().map(|repeats| {
                (repeats[REPEATS - 2].pace() - repeats[1].pace()) / repeats[REPEATS / 2].pace()
            }));
        if noise > NOISE_LIMIT {
            progress(&format!(
                "warning: repeats of one run differed by {:.0}%, so the machine was too noisy; calibrate again when it is quiet",
                100.0 * noise
            ));
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        match self.cluster {
            Some(cluster) if cluster.size != 2 || cluster.oversubscribed => {
                return Err(Error::input(
                    "calibration over MPI needs two ranks with a core each; start it with mpirun -n 2",
                ));
            }
            None if machine::cores() < 2 => {
                return Err(Error::input(
                    "calibration needs two cores; set the constants as options instead",
                ));
            }
            _ => {}
        }
        let is_given =
            |name: &&str| self.given.text(name).is_some() && (*name != "backend" || self.cluster.is_none());
        match ["threads", "backend", "expansion_delay", "edge_delay", "trace"].into_iter().find(is_given) {
            Some(name) => Err(Error::option(
                name,
                format!("calibration makes plain runs on two real threads or ranks; leave out {name}"),
            )),
            None => Ok(()),
        }
    }

    fn check_size(&self, run: &Settings, instances: &[Instance]) -> Result<()> {
        let mut expanded = 0.0;
        for instance in instances {
            let outcome =
                self.run(&Cluster::agree(self.cluster, self.domain.problem(instance, run))?, run)?;
            if outcome.status.is_limit() {
                return Ok(());
            }
            expanded += outcome.figure("expanded").unwrap_or(0.0);
        }
        let expanded = self.cluster.map_or(expanded, |cluster| cluster.exchange(&expanded)[0]);
        if expanded < MIN_EXPANSIONS {
            return Err(Error::input(format!(
                "these instances take {expanded} expansions, too few to time; select harder ones"
            )));
        }
        Ok(())
    }

    fn run(&self, problem: &Problem, settings: &Settings) -> Result<Outcome> {
        let give_up = &|outcome: Outcome| {
            eprintln!("error: a run of the calibration failed: {}", outcome.message.unwrap_or_default());
            std::process::exit(1)
        };
        let (began, pauses) = (Instant::now(), PauseDetector::start());
        let process = self.cluster.map(|_| Process {
            improved: &drop,
            is_patient: false,
            began,
            pauses,
            searching: &|| (),
            give_up,
            cluster: self.cluster,
        });
        let outcome = self.registry.run(problem, settings, process)?;
        let failure =
            outcome.message.as_ref().filter(|_| matches!(outcome.status, Status::Crashed | Status::Wrong));
        Cluster::agree(self.cluster, failure.map_or(Ok(()), |cause| Err(Error::failure(cause))))?;
        Ok(outcome)
    }

    fn measure(&self, instance: &Instance, settings: &Settings) -> Result<Measurement> {
        let problem = Cluster::agree(self.cluster, self.domain.problem(instance, settings))?;
        let (mut timing, mut seconds) = (Timing::default(), 0.0);
        for _ in 0..MAX_RUNS_PER_MEASUREMENT {
            let outcome = self.run(&problem, settings).map_err(|error| error.at(&instance.place))?;
            for worker in &outcome.timings {
                timing.add(worker);
            }
            seconds += outcome.figure("search_s").unwrap_or(LEAST_SECONDS);
            let is_enough = seconds >= LEAST_SECONDS;
            if self.cluster.map_or(is_enough, |cluster| cluster.exchange(&is_enough)[0]) {
                break;
            }
        }
        let search = &self.registry.search(settings.text("algorithm"))?.description;
        let kind = RunKind {
            scope: Scope::of(self.domain.name, settings),
            has_several_workers: settings.get::<usize>("threads")? > 1,
            has_own_lists: search.is_parallel && !search.may_send,
            is_over_mpi: self.cluster.is_some(),
        };
        Ok(Measurement { kind, timing })
    }

    fn probe_machine(&self) -> Result<BTreeMap<Unknown, f64>> {
        let backend = if self.cluster.is_some() { "mpi" } else { "threads" };
        let given = Settings::new().with("algorithm", "hda").with("distribution", "hash").with("threads", 2);
        let settings =
            self.registry.resolve(None, &given.with("backend", backend).with("time_limit", "100ms"))?;
        let latency = probes::latency(&self.run(&probes::corridor(), &settings)?).unwrap_or(0.0);
        let probes = match self.cluster {
            Some(_) => vec![("remote_latency", latency)],
            None => vec![("latency", latency), ("shared_write_ns", probes::line_transfer())],
        };
        Ok(probes.into_iter().map(|(option, value)| ((Scope::default(), option), value)).collect())
    }
}

/// Puts each constant into `file` with its spread over the fits `by_repeat`, and reports them part by part.
fn record(
    constants: &BTreeMap<Unknown, f64>,
    by_repeat: &[BTreeMap<Unknown, f64>],
    file: &mut ModelFile,
    progress: &impl Fn(&str),
) {
    let mut lines: BTreeMap<&Scope, Vec<String>> = BTreeMap::new();
    for (unknown @ (scope, option), &value) in constants {
        let deviation = median(by_repeat.iter().map(|own| (own.get(unknown).unwrap_or(&0.0) - value).abs()));
        let spread = if deviation > 0.0 { (100.0 * deviation / value).min(999.0).round() as u32 } else { 0 };
        file.put(scope, option, value, spread);
        lines.entry(scope).or_default().push(format!("{option} {value:.1} ±{spread}%"));
    }
    for (scope, constants) in lines {
        progress(&format!("{scope}, in ns: {}", constants.join(", ")));
    }
}
