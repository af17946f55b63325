//! The searches by name, with their options and needs.

use crate::distribution::{Capability, Context, DistributionEntry};
use crate::domain::space::{Layout, Space};
use crate::domain::view::Views;
use crate::error::Error;
use crate::options::units::Ratio;
use crate::options::{Kind, OptionSpec, Settings};
use crate::search::{Backend, Finish, Halt, Task, astar, hda};
use crate::store::{Order, Pool};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Algorithm {
    Astar,
    Hda,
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
}

pub(super) fn entries() -> Vec<SearchEntry> {
    let open_list = OptionSpec::choice(
        "open_list",
        &["bucket", "heap"],
        "buckets by f and h with a heap for wide costs, or a heap alone",
    );
    vec![
        SearchEntry {
            name: "astar",
            help: "sequential A*, the baseline",
            algorithm: Algorithm::Astar,
            parallel: false,
            needs: vec![],
            options: vec![open_list.clone()],
        },
        SearchEntry {
            name: "hda",
            help: "hash-distributed A*",
            algorithm: Algorithm::Hda,
            parallel: true,
            needs: vec![],
            options: vec![
                open_list,
                OptionSpec::integer("batch_size", 1..=65_536, "nodes in a full message").default("256"),
                OptionSpec::integer(
                    "flush_interval",
                    1..=1 << 30,
                    "expansions after which partial messages are sent [default: up to 512, as OPEN grows]",
                ),
            ],
        },
    ]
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
    pub pool: &'a Pool,
    pub workers: usize,
    pub weight: Ratio,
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
    fn search(&self, request: &Request<'_>, backend: &mut dyn Backend) -> Result<Finish, Refusal>;
}

impl<L: Layout> Searchable for Box<dyn Space<L>> {
    fn search(&self, request: &Request<'_>, backend: &mut dyn Backend) -> Result<Finish, Refusal> {
        let Request { settings, views, pool, workers, weight, .. } = *request;
        let order = Order { weight, buckets: settings.text("open_list") != Some("heap") };
        let task = Task { space: &**self, pool, order, slow: false, workers };
        Ok(match (request.algorithm, request.distribution) {
            (Algorithm::Hda, Some(entry)) => {
                let distribution =
                    (entry.build)(&Context { workers, seed: settings.get("seed")?, settings, views })?;
                let options = hda::Options {
                    distribution: &*distribution,
                    batch_size: settings.get("batch_size")?,
                    flush_interval: settings.optional("flush_interval")?,
                };
                hda::search(&task, &options, backend)?
            }
            (Algorithm::Astar | Algorithm::Hda, _) => astar::search(&task, backend)?,
        })
    }
}
