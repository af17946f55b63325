//! One run, from a problem and its settings to a checked outcome.

use super::outcome::seconds;
use super::searches::{Refusal, Request, weight_and_bound};
use super::trace::TraceTables;
use super::{Outcome, Problem, Registry, Status, cost_model};
use crate::backend::sim::Simulator;
use crate::backend::threads::Threads;
use crate::backend::{Limits, Traffic, within_memory};
use crate::domain::Cost;
use crate::error::Result;
use crate::input::Instance;
use crate::machine;
use crate::options::Settings;
use crate::options::units::Ratio;
use crate::search::{Backend, Finish, Found, Halt, guarded};
use crate::store::Pool;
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

impl Registry {
    /// Solves `problem` in this process. `settings` are the command line's options by their config
    /// keys. Here `memory_limit` counts the search's own memory, and `pin` is off unless it is set.
    ///
    /// Bad settings are an error. All that can happen to a search, a panic included, is a
    /// [`Status`].
    pub fn solve(&self, problem: &Problem, settings: &Settings) -> Result<Outcome> {
        let mut resolved = self.resolve_strictly(None, settings)?;
        if settings.text("pin").is_none() {
            resolved.set("pin", false);
        }
        self.run(problem, &resolved, Instant::now(), None)
    }

    pub(crate) fn problem(&self, job: &Job) -> Result<Problem> {
        self.domain(Some(&job.domain))?.problem(&job.instance, &job.settings)
    }

    /// Solves `problem` in a process that does nothing else meanwhile, so that all its memory counts.
    /// Set-up is taken to have begun at `began`, and `searching` is called when it ends.
    pub(crate) fn run_alone(
        &self,
        problem: &Problem,
        settings: &Settings,
        began: Instant,
        searching: &dyn Fn(),
    ) -> Result<Outcome> {
        self.run(problem, settings, began, Some(searching))
    }

    pub(super) fn run(
        &self,
        problem: &Problem,
        settings: &Settings,
        began: Instant,
        alone: Option<&dyn Fn()>,
    ) -> Result<Outcome> {
        self.check(problem, settings)?;
        let mut outcome = match problem.unsolvable.as_ref().filter(|_| settings.text("exhaust").is_none()) {
            Some(reason) => Outcome::new(Status::Unsolvable, Some(reason.clone())),
            None => self.search_problem(problem, settings, began, alone)?,
        };
        if let Some(cause) = contradiction(problem, &outcome, self.cost_bound(settings)?) {
            (outcome.status, outcome.message) = (Status::Wrong, Some(cause));
        }
        Ok(outcome)
    }

    /// The factor by which a run's cost may exceed the optimum, if its search promises one.
    fn cost_bound(&self, settings: &Settings) -> Result<Option<Ratio>> {
        Ok(Some(weight_and_bound(settings)?.1)
            .filter(|_| self.search(settings.text("algorithm")).is_ok_and(|search| !search.is_blind())))
    }

    /// Whether a run promises the least cost.
    pub(crate) fn is_optimal(&self, settings: &Settings) -> bool {
        self.cost_bound(settings) == Ok(Some(Ratio::ONE))
    }

    fn search_problem(
        &self,
        problem: &Problem,
        settings: &Settings,
        began: Instant,
        alone: Option<&dyn Fn()>,
    ) -> Result<Outcome> {
        let search = self.search(settings.text("algorithm"))?;
        let distribution = self.distribution_of(search, settings)?;
        let (workers, (weight, _)) = (settings.get("threads")?, weight_and_bound(settings)?);
        let bound = self.cost_bound(settings)?;
        let delay = settings.duration("expansion_delay")?.unwrap_or_default();
        let space = (problem.prepare)(settings.text("heuristic") == Some("zero"))?;
        let memory_limit = memory_limit(settings)?;
        let held = machine::resident_memory().filter(|_| alone.is_some()).unwrap_or(0);
        let simulated = settings.text("backend") == Some("sim");
        let oversubscribed = !simulated && workers > machine::cores();

        let pins = settings.text("pin") == Some("true") && !oversubscribed;
        let processors = if pins { machine::processors() } else { Vec::new() };
        alone.inspect(|searching| searching());

        let (started, processor_before) = (Instant::now(), machine::processor_time());
        let pool = Pool::new(memory_limit.saturating_sub(held));
        let deadline = settings.duration("time_limit")?.and_then(|limit| started.checked_add(limit));
        let limits = Limits::new(&pool.budget, deadline, settings.optional("expansion_limit")?);
        let mut traffic = Traffic::for_workers(workers, settings.text("trace") == Some("true"));
        let backend: &mut dyn Backend = if simulated {
            let (model, seed) = (cost_model::of(settings)?, settings.get("seed")?);
            &mut Simulator {
                limits: &limits,
                model,
                delay: delay.as_nanos() as u64,
                seed,
                start: 0,
                traffic: &mut traffic,
            }
        } else {
            &mut Threads {
                limits: &limits,
                oversubscribed,
                processors: &processors,
                delay,
                traffic: &mut traffic,
            }
        };
        let preparation = Default::default();
        let request = Request {
            algorithm: search.algorithm,
            distribution,
            settings,
            views: &problem.views,
            pool: &pool,
            workers,
            slow: !delay.is_zero(),
            preparation: &preparation,
        };
        let mut work = || guarded(|| Ok(space.search(&request, backend)));
        let finish =
            match if alone.is_some() { within_memory(memory_limit, &pool.budget, work) } else { work() } {
                Ok(Ok(finish)) => finish,
                Ok(Err(Refusal::Error(error))) => return Err(error),
                Ok(Err(Refusal::Halt(halt))) | Err(halt) => return Ok(halted(halt)),
            };
        let processor_time = machine::processor_time() - processor_before;
        // The figures of thousands of workers must not come on top of the lists.
        drop(pool);

        let mut outcome = guarded(|| Ok(verdict(problem, &finish, bound))).unwrap_or_else(halted);
        outcome.count(&finish, &traffic, search.parallel, search.distributes());
        outcome.set("choice", preparation.into_inner().choice);
        outcome.set("setup_s", seconds((started - began).as_nanos() as u64));
        outcome.set("search_s", seconds((finish.ended - started).as_nanos() as u64));
        outcome.set("virtual_s", simulated.then(|| seconds(traffic[0].whole_nanoseconds)));
        let unit = problem.domain.scale() * weight.denominator;
        outcome.trace = TraceTables::new(&traffic, unit as f64);
        for (column, values) in &finish.series {
            let value = |&value: &u64| {
                if *column == "iteration_bounds" && unit > 1 {
                    printed(value, unit).into()
                } else {
                    value.into()
                }
            };
            outcome.set(column, values.iter().map(value).collect::<Vec<serde_json::Value>>());
        }
        outcome.set("oversubscribed", oversubscribed);
        if alone.is_some() {
            outcome.set("cpu_s", seconds(processor_time.as_nanos() as u64));
            outcome.set("peak_rss_bytes", machine::peak_memory());
        }
        Ok(outcome)
    }
}

pub(super) fn memory_limit(settings: &Settings) -> Result<u64> {
    Ok(settings.bytes("memory_limit")?.unwrap_or_else(machine::default_memory_limit))
}

fn halted(halt: Halt) -> Outcome {
    match halt {
        Halt::Timeout => Outcome::new(Status::Timeout, None),
        Halt::OutOfMemory => Outcome::new(Status::OutOfMemory, None),
        Halt::ExpansionLimit => Outcome::new(Status::ExpansionLimit, None),
        Halt::Fault(message) => Outcome::new(Status::Crashed, Some(message)),
    }
}

/// The status of a search, with its solution replayed. Its cost may be `bound` times the optimum.
fn verdict(problem: &Problem, finish: &Finish, bound: Option<Ratio>) -> Outcome {
    let Found { cost: claimed, path } = match (&finish.halt, &finish.solution) {
        (Some(halt), _) => return halted(halt.clone()),
        (None, None) => return Outcome::new(Status::Unsolvable, None),
        (None, Some(found)) => found,
    };
    let (cost, solution) = match problem.domain.replay(path) {
        Ok(replayed) => replayed,
        Err(cause) => return Outcome::new(Status::Wrong, Some(cause)),
    };
    // A weighted search may have found a shortcut to a state on the path without following it up.
    if cost > *claimed || cost < *claimed && bound == Some(Ratio::ONE) {
        let cause = format!(
            "the search found cost {claimed}, and its path costs {cost}; is the heuristic admissible?"
        );
        return Outcome::new(Status::Wrong, Some(cause));
    }
    let mut outcome = Outcome { cost: Some(cost), ..Outcome::new(Status::Solved, None) };
    match problem.domain.scale() {
        1 => outcome.set("cost", cost),
        scale => outcome.set("cost", printed(cost, scale)),
    }
    outcome.set("length", solution.len());
    if bound == Some(Ratio::ONE) && finish.stored.is_some() {
        let below = finish.counters.iter().map(|worker| worker.expanded - worker.layers.at_least(cost));
        outcome.set("expanded_below", below.sum::<u64>());
    }
    Outcome { solution, path: path.clone(), ..outcome }
}

/// A cost in fixed point, to eight decimals.
fn printed(cost: Cost, scale: Cost) -> f64 {
    (cost as f64 / scale as f64 * 1e8).round() / 1e8
}

/// How `outcome` contradicts the instance's known optimum, if it does.
fn contradiction(problem: &Problem, outcome: &Outcome, bound: Option<Ratio>) -> Option<String> {
    let known = problem.optimum?;
    match outcome.status {
        Status::Unsolvable => {
            let reason = outcome.message.as_deref().unwrap_or("no solution was found");
            Some(format!("the input gives the optimal cost {}, but {reason}", known.cost))
        }
        Status::Solved => {
            let cost = outcome.figure("cost")?;
            let too_high = bound.is_some_and(|bound| {
                cost * bound.denominator as f64 > (known.cost + known.tolerance) * bound.numerator as f64
            });
            (too_high || cost < known.cost - known.tolerance)
                .then(|| format!("the cost is {cost}, but the input gives the optimal cost {}", known.cost))
        }
        _ => None,
    }
}
