//! From a search's name and settings to its call, for a space of any layout.

use super::contracts::{self, Inspector};
use super::cost_model;
use super::searches::{Algorithm, weight_and_bound};
use crate::distribution::{Capability, Context, DistributionEntry, Preparation};
use crate::domain::space::{Layout, Simd, Space};
use crate::domain::view::Views;
use crate::domain::words_of;
use crate::error::{Error, Result};
use crate::options::Settings;
use crate::options::units::Ratio;
use crate::search::blind::{self, Traversal};
use crate::search::{Backend, Finish, Halt, Task, astar, hda, ida, pase, pbnf, queues, walks};
use crate::store::{Order, Pool};
use std::cell::RefCell;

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
                let distribution = (entry.build)(&Context {
                    workers,
                    seed,
                    settings,
                    views,
                    start: words_of(&self.start()),
                    walks,
                    prices,
                    preparation,
                })?;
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
