//! The searches by name, with their options and needs.

use super::contracts::{self, Inspector};
use super::cost_model;
use crate::distribution::{Capability, Context, DistributionEntry, Preparation};
use crate::domain::space::{Layout, Simd, Space};
use crate::domain::view::Views;
use crate::error::{Error, Result};
use crate::options::units::Ratio;
use crate::options::{Kind, OptionSpec, Settings};
use crate::search::blind::{self, Traversal};
use crate::search::{Backend, Finish, Halt, Task, astar, hda, ida, pase, pbnf, queues, walks};
use crate::store::{Order, Pool};
use std::cell::RefCell;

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
            "hda: expansions after which partial messages are sent [default: from 1 to 512, as the search grows]",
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

/// One search to make, whatever the domain.
pub(super) struct Request<'a> {
    pub algorithm: Algorithm,
    pub distribution: Option<&'a DistributionEntry>,
    pub settings: &'a Settings,
    pub views: &'a Views,
    pub preparation: RefCell<Preparation>,
}

/// Why a search did not even start.
pub(super) enum Refusal {
    Error(Error),
    Halt(Halt),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Halt> for Refusal {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

/// A space with its layout erased. Implementing this compiles every search for the layout.
pub(super) trait Searchable {
    fn search(
        &self,
        request: &Request<'_>,
        pool: &Pool,
        backend: &mut dyn Backend,
    ) -> Result<Finish, Refusal>;

    fn inspector(&self) -> Inspector<'_>;
}

impl<L: Layout> Searchable for Box<dyn Space<L>> {
    fn inspector(&self) -> Inspector<'_> {
        contracts::inspector(&**self)
    }

    fn search(
        &self,
        request: &Request<'_>,
        pool: &Pool,
        backend: &mut dyn Backend,
    ) -> Result<Finish, Refusal> {
        let Request { settings, views, .. } = *request;
        let (workers, slow) = (
            settings.get("threads")?,
            settings.duration("expansion_delay")?.is_some_and(|delay| !delay.is_zero()),
        );
        let ((weight, epsilon), seed) = (weight_and_bound(settings)?, settings.get("seed")?);
        let order = Order { weight, buckets: settings.text("open_list") != Some("heap") };
        let task = Task { space: &**self, pool, order, slow, workers, seed };
        Ok(match (request.algorithm, request.distribution) {
            (Algorithm::Hda, Some(entry)) => {
                let walks = &|count, steps| walks::sample(task.space, count, steps, seed);
                let (prices, preparation) = (cost_model::prices(settings)?, &request.preparation);
                let distribution =
                    (entry.build)(&Context { workers, seed, settings, views, walks, prices, preparation })?;
                backend.begin_after(preparation.borrow().nanoseconds);
                let options = hda::Options {
                    distribution: &*distribution,
                    batch_size: settings.get("batch_size")?,
                    flush_interval: settings.optional("flush_interval")?,
                };
                hda::search(&task, &options, backend)?
            }
            (Algorithm::Pbnf, _) => {
                let nblocks = views.nblocks.as_deref().ok_or_else(|| Capability::Nblocks.missing())?;
                pbnf::search(
                    &task,
                    pbnf::Options { nblocks, min_expansions: settings.get("min_expansions")? },
                    backend,
                )?
            }
            (Algorithm::Pase, _) => {
                if !self.profile().consistent {
                    let cause =
                        "pase never reopens a state, so it needs a heuristic whose is_consistent is true";
                    return Err(Error::option("heuristic", cause).into());
                }
                let pairwise =
                    views.pairwise.as_deref().ok_or_else(|| Capability::PairwiseHeuristic.missing())?;
                pase::search(
                    &task,
                    pase::Options { pairwise, epsilon, lookahead: settings.get("lookahead")? },
                    backend,
                )?
            }
            (Algorithm::Ida, _) => {
                let name = settings.text("simd").unwrap_or_default();
                let kinds = [("auto", Simd::Auto), ("avx2", Simd::Avx2), ("avx512", Simd::Avx512)];
                let simd = kinds.into_iter().find_map(|(own, simd)| (own == name).then_some(simd));
                let kernel =
                    simd.filter(|_| weight == Ratio::ONE && !slow).and_then(|simd| self.kernel(simd));
                if kernel.is_none() && simd.is_some_and(|simd| simd != Simd::Auto) {
                    let cause = format!(
                        "the {name} kernel needs a processor with those instructions, up to 16 tiles, \
                         the Manhattan distance, and no weight or delay; try --simd auto"
                    );
                    return Err(Error::option("simd", cause).into());
                }
                let options = ida::Options {
                    kernel: kernel.as_deref(),
                    exact_limit: settings.text("expansion_limit").is_some(),
                };
                ida::search(
                    &task,
                    options,
                    backend.pace().ok_or_else(|| Error::option("backend", "ida needs real threads"))?,
                )?
            }
            (Algorithm::Bfs, _) => blind::search(
                &task,
                Traversal::BreadthFirst { exhaust: settings.text("exhaust").is_some() },
                backend,
            )?,
            (Algorithm::Dfs, _) => blind::search(&task, Traversal::DepthFirst, backend)?,
            (Algorithm::Spa, _) => queues::search(&task, 1, backend)?,
            (Algorithm::Multiqueue, _) => {
                queues::search(&task, workers * settings.get::<usize>("queues_per_thread")?, backend)?
            }
            (Algorithm::Astar | Algorithm::Hda, _) => astar::search(&task, backend)?,
        })
    }
}
