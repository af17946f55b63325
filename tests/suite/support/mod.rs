//! Oracles and helpers that the tests share.

pub mod graph;
pub mod program;
pub mod puzzle;

use parsearch::{Outcome, Problem, Registry, Settings};

/// Settings from text such as `algorithm=hda threads=2`.
pub fn settings(text: &str) -> Settings {
    let pairs = text.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.fold(Settings::new(), |settings, (name, value)| settings.with(name, value))
}

/// The same text as flags.
pub fn flags(text: &str) -> String {
    text.split_whitespace().map(|pair| format!(" --{}", pair.replace('_', "-"))).collect()
}

pub fn solve(problem: &Problem, options: &str) -> Outcome {
    Registry::new().solve(problem, &settings(options)).unwrap_or_else(|error| panic!("{options}: {error}"))
}

pub const THREADS: [usize; 4] = [1, 2, 3, 8];

/// Every optimal search that works on a domain with features, nblocks and a pairwise heuristic, at each
/// thread count and simulated.
pub fn every_search() -> Vec<String> {
    let parallel = [
        "algorithm=hda",
        "algorithm=hda distribution=hash batch_size=1 open_list=heap",
        "algorithm=hda distribution=random flush=interval",
        "algorithm=hda distribution=auto",
        "algorithm=pra",
        "algorithm=pra send=async receive=async",
        "algorithm=pbnf",
        "algorithm=pbnf min_expansions=1 open_list=heap switch_rule=burns",
        "algorithm=pase",
        "algorithm=spa",
        "algorithm=multiqueue",
        "algorithm=multiqueue shared_table=dashmap",
    ];
    let workers = THREADS
        .map(|threads| format!("threads={threads}"))
        .into_iter()
        .chain(["backend=sim threads=16".to_owned()]);
    let parallel =
        parallel.iter().flat_map(|search| workers.clone().map(move |workers| format!("{search} {workers}")));
    ["algorithm=astar", "algorithm=astar open_list=heap"]
        .map(str::to_owned)
        .into_iter()
        .chain(parallel)
        .collect()
}

/// The sum of a column over the workers, all of which must have it.
pub fn worker_total(outcome: &Outcome, column: &str) -> f64 {
    let figures = outcome.worker_figures(column);
    assert!(!figures.is_empty());
    figures.into_iter().sum::<Option<f64>>().unwrap_or_else(|| panic!("a worker has no {column}"))
}
