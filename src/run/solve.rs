//! One run, from a problem and its settings to a checked outcome.

use super::drive::{Driven, drive};
use super::figures::{counted, put};
use super::job::{Job, Process};
use super::outcome::{Outcome, Phase, Status};
use super::shares::shares;
use super::spec::{RunSpec, backend_of};
use super::trace::TraceTables;
use super::verdict::{contradiction, halted, in_units, verdict};
use crate::backend::{Cluster, Watchdog};
use crate::error::{Error, Result};
use crate::kit::search::{Backend, Counters, guarded};
use crate::kit::{DomainEntry, Problem, SetUp};
use crate::machine;
use crate::metrics::{Figures, seconds};
use crate::options::Settings;
use crate::registry::Registry;

use std::time::Instant;

impl Registry {
    /// Solves `problem` in this process. `settings` are the command line's options by their config
    /// keys. Here `memory_limit` counts the search's own memory, `pin` is off unless it is set, and the
    /// backend cannot be `mpi`.
    ///
    /// Bad settings are an error. All that can happen to a search, a panic included, is a
    /// [`Status`].
    pub fn solve(&self, problem: &Problem, settings: &Settings) -> Result<Outcome> {
        self.check_plug_ins()?;
        let mut resolved = self.resolve_strictly(None, settings)?;
        if settings.text("pin").is_none() {
            resolved.set("pin", false);
        }
        if backend_of(&resolved) == Backend::Mpi {
            return Err(Error::option("backend", "the mpi backend runs through `parsearch::main` only"));
        }
        run(problem, &RunSpec::new(self, &resolved)?, None)
    }

    pub(crate) fn problem(&self, job: &Job) -> Result<Problem> {
        self.domain(Some(&job.domain))?.problem(&job.instance, &job.settings)
    }

    /// Makes a run in this process. `settings` must be resolved.
    pub(crate) fn run(
        &self,
        problem: &Problem,
        settings: &Settings,
        process: Option<Process<'_>>,
    ) -> Result<Outcome> {
        run(problem, &RunSpec::new(self, settings)?, process)
    }

    /// The text of an input that `domain` generates.
    pub(crate) fn generate(&self, domain: &DomainEntry, given: &Settings) -> Result<String> {
        domain.generate(given, &|problem| {
            // A plug-in may have replaced the default search.
            let outcome = Registry::new().solve(problem, &Settings::new())?;
            let failure =
                || Error::failure(format!("finding an instance's cost ended as {}", outcome.status.name()));
            outcome.figure("cost").ok_or_else(failure)
        })
    }
}

pub(super) fn run(problem: &Problem, spec: &RunSpec<'_>, process: Option<Process<'_>>) -> Result<Outcome> {
    let spec = &spec.on(problem);
    spec.check_needs(problem)?;
    let mut outcome = match &problem.unsolvable {
        Some(reason) if !spec.is_exhaustive => Outcome::new(Status::Unsolvable, Some(reason.clone())),
        _ => set_up_and_search(problem, spec, process)?,
    };
    outcome.set("listed_cost", problem.optimum.map(|known| known.cost));
    if let Some(cause) = contradiction(problem, &outcome, spec.parameters.cost_bound) {
        (outcome.status, outcome.message) = (Status::Wrong, Some(cause));
    }
    Ok(outcome)
}

fn set_up_and_search(problem: &Problem, spec: &RunSpec<'_>, process: Option<Process<'_>>) -> Result<Outcome> {
    let began = process.map_or_else(Instant::now, |process| process.began);
    let (search, cluster) = (&spec.search.description, process.and_then(|process| process.cluster));
    let memory_limit = spec.limits.memory_per_process(cluster.map_or(1, |cluster| cluster.neighbours));
    let prepare = || (problem.prepare)(SetUp { zero_heuristic: spec.zero_heuristic, memory_limit });
    let space = match process.map(|process| process.give_up) {
        Some(give_up) => {
            let give_up = &|halt| give_up(Outcome::given_up(halt, Phase::SetUp));
            Watchdog {
                deadline: spec.limits.setup_deadline(began),
                memory_limit: spec.limits.memory,
                search: None,
                give_up,
            }
            .watch(prepare)
        }
        None => prepare(),
    };
    let space = Cluster::agree(cluster, space)?;
    if search.needs_consistency && !space.profile().consistent {
        let cause = format!("{} needs a heuristic whose is_consistent is true", search.name);
        return Err(Error::option("heuristic", cause));
    }
    let Driven { report, mut traffic, preparation, started, oversubscribed, usage } =
        drive(&*space, problem, spec, memory_limit, process)?;

    let mut outcome =
        guarded(|| Ok(verdict(problem, &report, spec.parameters.cost_bound))).unwrap_or_else(halted);
    if spec.backend == Backend::Simulator && report.halt.is_none() {
        let wait =
            spec.cost_model.agreement_time(spec.parameters.workers, outcome.solution.len()).min(1 << 62);
        for worker in &mut traffic {
            worker.whole_nanoseconds += wait;
            worker.idle_nanoseconds += wait;
        }
    }
    let (figures, workers) = counted(search, &report.counters, &traffic);
    outcome.figures.extend(figures);
    outcome.workers = workers;
    let count = |of: fn(&Counters) -> u64| report.counters.iter().map(of).sum::<u64>();
    let evaluated =
        if space.profile().deferred { count(|own| own.evaluated) } else { count(|own| own.generated) };
    outcome.set("evaluated", search.uses_heuristic.then_some(1 + evaluated));
    outcome.set("initial_h", report.initial_h.map(|h| in_units(h, problem.domain.scale())));
    outcome.figures.extend(shares(
        search.is_parallel,
        &report.counters,
        &traffic,
        outcome.cost.filter(|_| outcome.figure("expanded_below").is_some()),
    ));
    for improvement in &report.improvements {
        let (mut row, scale) = (Figures::new(), problem.domain.scale());
        put(
            &mut row,
            "time_s",
            seconds(improvement.modelled_nanoseconds.unwrap_or((improvement.at - started).as_nanos() as u64)),
        );
        put(&mut row, "expanded", improvement.expanded);
        put(&mut row, "cost", in_units(improvement.cost, scale));
        put(
            &mut row,
            "lower_bound",
            spec.parameters.cost_bound.map(|_| in_units(improvement.lower_bound, scale)),
        );
        outcome.solutions.push(row);
    }
    outcome.timings = traffic.iter().filter_map(|worker| worker.timing.as_deref().cloned()).collect();
    outcome.set("projection", preparation.projection());
    outcome.set("choice", preparation.choice);
    outcome.set("setup_s", seconds((started - began).as_nanos() as u64));
    outcome.set("search_s", seconds((report.ended - started).as_nanos() as u64));
    outcome.set(
        "virtual_s",
        (spec.backend == Backend::Simulator).then(|| seconds(traffic[0].whole_nanoseconds)),
    );
    outcome.set("oversubscribed", oversubscribed);
    if !usage.is_empty() {
        outcome.set("cpu_s", seconds(usage.iter().map(|own| own.processor_nanoseconds).sum()));
        outcome.set("peak_rss_bytes", usage.iter().map(|own| own.peak_bytes).sum::<Option<u64>>());
    }
    if spec.backend != Backend::Simulator {
        let shares_cores = cluster
            .map_or(spec.parameters.workers > machine::physical_cores(), |cluster| cluster.shares_cores);
        outcome.set("shared_cores", shares_cores && !oversubscribed);
    }
    if let Some(process) = process {
        // The simulator's clock does not see a pause, but its time limit does.
        let was_paused = process.pauses.has_paused()
            && (spec.backend != Backend::Simulator || outcome.status == Status::Timeout);
        outcome.was_paused =
            cluster.map_or(was_paused, |cluster| cluster.exchange(&was_paused).contains(&true));
    }
    if let Some(cluster) = cluster {
        outcome.set("hosts", cluster.hosts);
        for (worker, own) in outcome.workers.iter_mut().zip(&usage) {
            put(worker, "peak_rss_bytes", own.peak_bytes);
        }
    }

    // The f that stands for a printed cost of 1.
    let unit = problem.domain.scale() * spec.parameters.weight.denominator;
    outcome.trace = TraceTables::new(&traffic, unit as f64);
    for (column, values) in &report.series {
        let cell = |&value: &u64| in_units(value, if column.holds_f { unit } else { 1 });
        outcome.set(column.name, values.iter().map(cell).collect::<Vec<serde_json::Value>>());
    }
    Ok(outcome)
}
