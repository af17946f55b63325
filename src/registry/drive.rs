//! Gives a search its memory, its limits and its backend, and measures what it uses.

use super::cost_model;
use super::dispatch::{Refusal, Request, Searchable};
use super::solve::Process;
use crate::backend::sim::Simulator;
use crate::backend::threads::Threads;
use crate::backend::{Cluster, Limits, Rank, Traffic, within_memory};
use crate::error::Result;
use crate::machine;
use crate::options::Settings;
use crate::search::{Backend, Finish, Halt, guarded};
use crate::store::Pool;
use serde::{Deserialize, Serialize};
use std::time::Instant;

pub(super) struct Driven {
    pub finish: Finish,
    pub traffic: Vec<Traffic>,
    pub started: Instant,
    pub oversubscribed: bool,
    /// For each process that did nothing else.
    pub usage: Vec<Usage>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Usage {
    pub processor_nanoseconds: u64,
    pub peak_bytes: Option<u64>,
}

/// By default, the memory available is shared among the `processes` on this host.
pub(super) fn memory_limit(settings: &Settings, processes: usize) -> Result<u64> {
    Ok(settings.bytes("memory_limit")?.unwrap_or_else(|| machine::default_memory_limit() / processes as u64))
}

/// The inner error is a halt that left no counters.
pub(super) fn drive(
    space: &dyn Searchable,
    request: &Request<'_>,
    process: Option<Process<'_>>,
) -> Result<Result<Driven, Halt>> {
    let (settings, cluster) = (request.settings, process.and_then(|process| process.cluster));
    let (workers, simulated) = (settings.get("threads")?, settings.text("backend") == Some("sim"));
    let (delay, time_limit) =
        (settings.duration("expansion_delay")?.unwrap_or_default(), settings.duration("time_limit")?);
    let memory_limit = memory_limit(settings, cluster.map_or(1, |cluster| cluster.neighbours))?;
    // Ranks have no counter in common, so each has its share of the limit.
    let expansion_limit = settings
        .optional::<u64>("expansion_limit")?
        .map(|limit| limit / cluster.map_or(1, |cluster| cluster.size as u64));
    let oversubscribed =
        cluster.map_or(!simulated && workers > machine::cores(), |cluster| cluster.oversubscribed);
    let pins = settings.text("pin") == Some("true") && !oversubscribed;
    let processors = if pins { machine::processors() } else { Vec::new() };
    let mut traffic = Traffic::for_workers(workers, settings.text("trace") == Some("true"));
    let held = process.and_then(|_| machine::resident_memory()).unwrap_or(0);
    process.inspect(|process| (process.searching)());

    let (started, processor_before) = (Instant::now(), machine::processor_time());
    let pool = Pool::new(memory_limit.saturating_sub(held));
    let limits =
        &Limits::new(&pool.budget, time_limit.and_then(|limit| started.checked_add(limit)), expansion_limit);
    let search = |backend: &mut dyn Backend| {
        let mut work =
            || guarded(|| Ok(space.search(request, &pool, backend))).unwrap_or_else(|halt| Err(halt.into()));
        if process.is_some() { within_memory(memory_limit, &pool.budget, work) } else { work() }
    };
    let finish = if let Some(cluster) = cluster {
        on_rank(cluster, Rank::new(cluster, limits, delay, &mut traffic[cluster.rank]), search)
    } else if simulated {
        let (model, seed, delay) =
            (cost_model::of(settings)?, settings.get("seed")?, delay.as_nanos() as u64);
        search(&mut Simulator { limits, model, delay, seed, start: 0, traffic: &mut traffic })
    } else {
        search(&mut Threads { limits, oversubscribed, processors: &processors, delay, traffic: &mut traffic })
    };
    let processor_nanoseconds = (machine::processor_time() - processor_before).as_nanos() as u64;
    let usage =
        Vec::from_iter(process.map(|_| Usage { processor_nanoseconds, peak_bytes: machine::peak_memory() }));
    match (finish, cluster) {
        (Err(Refusal::Error(error)), _) => Err(error),
        (Err(Refusal::Halt(halt)), _) => Ok(Err(halt)),
        (Ok(finish), None) => Ok(Ok(Driven { finish, traffic, started, oversubscribed, usage })),
        (Ok(finish), Some(cluster)) => {
            Ok(Ok(collected(cluster, Driven { finish, traffic, started, oversubscribed, usage })))
        }
    }
}

/// Keeps a rank whose search cannot begin in step with the others. All then end alike.
fn on_rank(
    cluster: &Cluster,
    mut rank: Rank<'_>,
    search: impl FnOnce(&mut dyn Backend) -> Result<Finish, Refusal>,
) -> Result<Finish, Refusal> {
    let finish = search(&mut rank);
    let (halt, error) = match &finish {
        Ok(_) => (None, Ok(())),
        Err(Refusal::Halt(halt)) if rank.has_driven => {
            cluster.abort(&format!("rebuilding the path failed: {halt:?}"))
        }
        Err(Refusal::Halt(halt)) => (rank.take_part(Err(halt.clone())), Ok(())),
        Err(Refusal::Error(error)) => {
            (rank.take_part(Err(Halt::Fault(error.to_string()))), Err(error.clone()))
        }
    };
    Cluster::agree(Some(cluster), error)?;
    cluster.exchange(&halt).into_iter().flatten().next().map_or(finish, |halt| Err(halt.into()))
}

/// Gives the first rank every rank's figures.
fn collected(cluster: &Cluster, mut driven: Driven) -> Driven {
    let own = (driven.finish.counters[0].clone(), driven.traffic[cluster.rank].clone(), driven.usage[0]);
    let all = cluster.collect(&own);
    if cluster.rank == 0 {
        (driven.finish.counters, driven.traffic, driven.usage) = all.into_iter().collect();
        driven.finish.stored = driven.finish.counters.iter().map(|own| own.stored).sum();
    }
    driven
}
