//! The searches by name, with their options and needs.

use crate::distribution::Capability;
use crate::error::{Error, Result};
use crate::options::units::Ratio;
use crate::options::{Kind, OptionSpec, Settings};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Algorithm {
    Astar,
    Hda,
    Pbnf,
    Pase,
    Spa,
    Multiqueue,
    Ida,
    Bfs,
    Dfs,
}

pub(crate) struct SearchEntry {
    pub name: &'static str,
    pub help: &'static str,
    pub algorithm: Algorithm,
    pub parallel: bool,
    pub needs: Vec<Capability>,
    pub options: Vec<OptionSpec>,
}

impl SearchEntry {
    pub fn distributes(&self) -> bool {
        self.algorithm == Algorithm::Hda
    }

    /// Whether it ignores costs and heuristics, and so promises nothing of its solution's cost.
    pub fn is_blind(&self) -> bool {
        matches!(self.algorithm, Algorithm::Bfs | Algorithm::Dfs)
    }

    /// Whether it is made of workers that a backend steps, and so can be simulated and traced.
    pub fn has_workers(&self) -> bool {
        self.algorithm != Algorithm::Ida
    }
}

pub(super) fn entries() -> Vec<SearchEntry> {
    let open_list = OptionSpec::choice(
        "open_list",
        &["bucket", "heap"],
        "buckets by f and h with a heap for wide costs, or a heap alone",
    );
    let entry = |name, algorithm, help, needs: &[Capability], options: &[OptionSpec]| SearchEntry {
        name,
        help,
        algorithm,
        parallel: algorithm != Algorithm::Astar,
        needs: needs.to_vec(),
        options: [std::slice::from_ref(&open_list), options].concat(),
    };
    let hda = [
        OptionSpec::integer("batch_size", 1..=65_536, "hda: nodes in a full message").default("256"),
        OptionSpec::integer(
            "flush_interval",
            1..=1 << 30,
            "hda: expansions after which partial messages are sent [default: from 1 to 512, as the \
             search grows]",
        ),
    ];
    let pbnf = [OptionSpec::integer(
        "min_expansions",
        1..=1 << 30,
        "pbnf: expansions before a worker may leave its nblock for a better one",
    )
    .default("32")];
    let pase = [
        OptionSpec::new(
            "epsilon",
            Kind::Ratio,
            "pase: the cost may be this times the optimum; at least the weight [default: the weight]",
        ),
        OptionSpec::integer(
            "lookahead",
            1..=1 << 20,
            "pase: dependent states that a worker passes over before it waits",
        )
        .default("64"),
    ];
    let multiqueue =
        [OptionSpec::integer("queues_per_thread", 1..=64, "multiqueue: open lists per worker").default("2")];
    let simd = OptionSpec::choice(
        "simd",
        &["auto", "off", "avx2", "avx512"],
        "ida: the vector kernel, for tiles with the Manhattan distance",
    );
    let exhaust = OptionSpec::new("exhaust", Kind::Switch, "bfs: go on past the goal, and count every state");
    let without_open = |name, algorithm, help, parallel, options| SearchEntry {
        name,
        help,
        algorithm,
        parallel,
        needs: Vec::new(),
        options,
    };
    vec![
        entry("astar", Algorithm::Astar, "sequential A*, the baseline", &[], &[]),
        entry("hda", Algorithm::Hda, "hash-distributed A*", &[], &hda),
        entry(
            "pbnf",
            Algorithm::Pbnf,
            "Safe PBNF: workers take turns on nblocks",
            &[Capability::Nblocks],
            &pbnf,
        ),
        entry(
            "pase",
            Algorithm::Pase,
            "PA*SE: expands independent states, none twice",
            &[Capability::PairwiseHeuristic],
            &pase,
        ),
        entry("spa", Algorithm::Spa, "simple parallel A*: one locked open list", &[], &[]),
        entry(
            "multiqueue",
            Algorithm::Multiqueue,
            "relaxed A* on several locked open lists",
            &[],
            &multiqueue,
        ),
        without_open("ida", Algorithm::Ida, "iterative-deepening A*, in almost no memory", true, vec![simd]),
        without_open(
            "bfs",
            Algorithm::Bfs,
            "breadth-first search: the fewest moves, and the states per depth",
            false,
            vec![exhaust],
        ),
        without_open(
            "dfs",
            Algorithm::Dfs,
            "depth-first search with duplicate detection: any solution",
            false,
            vec![],
        ),
    ]
}

/// The weight, and the factor by which the cost may exceed the optimum.
pub(super) fn weight_and_bound(settings: &Settings) -> Result<(Ratio, Ratio)> {
    let weight = settings.ratio("weight")?.unwrap_or(Ratio::ONE);
    let epsilon = settings.ratio("epsilon")?.unwrap_or(weight);
    if epsilon.value() < weight.value() {
        return Err(Error::option(
            "epsilon",
            format!("epsilon must be at least the weight, {weight}, not {epsilon}"),
        ));
    }
    Ok((weight, epsilon))
}

pub(super) fn weight_option() -> OptionSpec {
    OptionSpec::new("weight", Kind::Ratio, "w > 1 allows a cost of up to w times the optimum").default("1")
}
