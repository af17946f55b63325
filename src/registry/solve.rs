//! One run, from a problem and its settings to a checked outcome.

use super::dispatch::Request;
use super::drive::{self, Driven};
use super::outcome::seconds;
use super::searches::weight_and_bound;
use super::trace::TraceTables;
use super::verdict::{contradiction, halted, printed, verdict};
use super::{Outcome, Problem, Registry, Status};
use crate::backend::Cluster;
use crate::error::{Error, Result};
use crate::input::Instance;
use crate::options::Settings;
use crate::options::units::Ratio;
use crate::search::guarded;
use serde::{Deserialize, Serialize};
use std::time::Instant;

/// A run that can be handed to another process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub domain: String,
    pub instance: Instance,
    /// Resolved.
    pub settings: Settings,
}

impl Job {
    pub fn has_ranks(&self) -> bool {
        self.settings.text("backend") == Some("mpi")
    }
}

/// A process that does nothing but one run at a time, so that all its memory counts.
#[derive(Clone, Copy)]
pub(crate) struct Process<'a> {
    /// When the run's set-up began.
    pub began: Instant,
    /// Called when it ends.
    pub searching: &'a dyn Fn(),
    /// With the `mpi` backend, the ranks. They all make the run, and the first gets its figures.
    pub cluster: Option<&'a Cluster>,
}

impl Registry {
    /// Solves `problem` in this process. `settings` are the command line's options by their config
    /// keys. Here `memory_limit` counts the search's own memory, `pin` is off unless it is set, and the
    /// backend cannot be `mpi`.
    ///
    /// Bad settings are an error. All that can happen to a search, a panic included, is a
    /// [`Status`].
    pub fn solve(&self, problem: &Problem, settings: &Settings) -> Result<Outcome> {
        let mut resolved = self.resolve_strictly(None, settings)?;
        if settings.text("pin").is_none() {
            resolved.set("pin", false);
        }
        if resolved.text("backend") == Some("mpi") {
            return Err(Error::option("backend", "the mpi backend runs through `parsearch::main` only"));
        }
        self.run(problem, &resolved, None)
    }

    pub(crate) fn problem(&self, job: &Job) -> Result<Problem> {
        self.domain(Some(&job.domain))?.problem(&job.instance, &job.settings)
    }

    /// `settings` must be resolved.
    pub(crate) fn run(
        &self,
        problem: &Problem,
        settings: &Settings,
        process: Option<Process<'_>>,
    ) -> Result<Outcome> {
        self.check(problem, settings)?;
        let mut outcome = match problem.unsolvable.as_ref().filter(|_| settings.text("exhaust").is_none()) {
            Some(reason) => Outcome::new(Status::Unsolvable, Some(reason.clone())),
            None => self.search_problem(problem, settings, process)?,
        };
        if let Some(cause) = contradiction(problem, &outcome, self.cost_bound(settings)?) {
            (outcome.status, outcome.message) = (Status::Wrong, Some(cause));
        }
        Ok(outcome)
    }

    /// The factor by which a run's cost may exceed the optimum, if its search promises one.
    fn cost_bound(&self, settings: &Settings) -> Result<Option<Ratio>> {
        let is_informed = !self.search(settings.text("algorithm"))?.is_blind();
        Ok(is_informed.then_some(weight_and_bound(settings)?.1))
    }

    /// Whether a run promises the least cost.
    pub(crate) fn is_optimal(&self, settings: &Settings) -> bool {
        self.cost_bound(settings) == Ok(Some(Ratio::ONE))
    }

    fn search_problem(
        &self,
        problem: &Problem,
        settings: &Settings,
        process: Option<Process<'_>>,
    ) -> Result<Outcome> {
        let began = process.map_or_else(Instant::now, |process| process.began);
        let (search, bound) = (self.search(settings.text("algorithm"))?, self.cost_bound(settings)?);
        let space = (problem.prepare)(settings.text("heuristic") == Some("zero"));
        let space = Cluster::agree(process.and_then(|process| process.cluster), space)?;
        let request = Request {
            algorithm: search.algorithm,
            distribution: self.distribution_of(search, settings)?,
            settings,
            views: &problem.views,
            preparation: Default::default(),
        };
        let Driven { finish, traffic, started, oversubscribed, usage } =
            match drive::drive(&*space, &request, process)? {
                Ok(driven) => driven,
                Err(halt) => return Ok(halted(halt)),
            };

        let mut outcome = guarded(|| Ok(verdict(problem, &finish, bound))).unwrap_or_else(halted);
        outcome.count(&finish, &traffic, search.parallel, search.distributes());
        outcome.set("choice", request.preparation.into_inner().choice);
        outcome.set("setup_s", seconds((started - began).as_nanos() as u64));
        outcome.set("search_s", seconds((finish.ended - started).as_nanos() as u64));
        let simulated = settings.text("backend") == Some("sim");
        outcome.set("virtual_s", simulated.then(|| seconds(traffic[0].whole_nanoseconds)));
        outcome.set("oversubscribed", oversubscribed);
        if !usage.is_empty() {
            outcome.set("cpu_s", seconds(usage.iter().map(|own| own.processor_nanoseconds).sum()));
            outcome.set("peak_rss_bytes", usage.iter().map(|own| own.peak_bytes).sum::<Option<u64>>());
        }
        for (worker, own) in
            outcome.workers.iter_mut().zip(&usage).filter(|_| settings.text("backend") == Some("mpi"))
        {
            worker.insert("peak_rss_bytes".to_owned(), own.peak_bytes.into());
        }
        let unit = problem.domain.scale() * weight_and_bound(settings)?.0.denominator;
        outcome.trace = TraceTables::new(&traffic, unit as f64);
        for (column, values) in &finish.series {
            let is_scaled = *column == "iteration_bounds" && unit > 1;
            let value = |&value: &u64| if is_scaled { printed(value, unit).into() } else { value.into() };
            outcome.set(column, values.iter().map(value).collect::<Vec<serde_json::Value>>());
        }
        Ok(outcome)
    }
}
