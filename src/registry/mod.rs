//! Names to domains, searches and distributions: the one place where they meet.

mod calibrate;
mod contracts;
mod cost_model;
mod dispatch;
mod domain_entry;
mod drive;
mod grid;
mod inputs;
mod msa;
mod options;
mod outcome;
mod pdb;
mod planning;
mod problem;
mod resolve;
mod rotation;
mod searches;
mod solve;
mod tiles;
mod trace;
mod verdict;

pub(crate) use cost_model::ModelFile;
pub use domain_entry::DomainEntry;
pub(crate) use options::LIMITS;
pub(crate) use outcome::{Figures, RUN_FIGURES, WORKER_FIGURES, rounded};
pub use outcome::{Outcome, Status};
pub use problem::{Problem, ProblemBuilder};
pub(crate) use searches::SearchEntry;
pub(crate) use solve::{Job, Process};

use crate::distribution::{self, DistributionEntry};
use crate::error::{Error, Result, unknown};

/// Everything that can be named on the command line or in a config.
pub struct Registry {
    pub(crate) domains: Vec<DomainEntry>,
    pub(crate) searches: Vec<SearchEntry>,
    pub(crate) distributions: Vec<DistributionEntry>,
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

impl Registry {
    /// The built-in domains, searches and distributions. The first of each is the default.
    pub fn new() -> Self {
        Self {
            domains: vec![tiles::entry(), grid::entry(), msa::entry(), planning::entry(), rotation::entry()],
            searches: searches::entries(),
            distributions: vec![
                distribution::zobrist::plain(),
                distribution::zobrist::abstract_features(),
                distribution::zobrist::abstract_state(),
                distribution::perfect::lexicographic(),
                distribution::perfect::burns(),
                distribution::hash::entry(),
                distribution::random::entry(),
                distribution::hyperplane::entry(),
                distribution::graz::entry(),
                distribution::auto::entry(),
            ],
        }
    }

    /// Adds a domain, in place of any with its name.
    pub fn with_domain(mut self, entry: DomainEntry) -> Self {
        put(&mut self.domains, entry, |entry| entry.name);
        self
    }

    /// Adds a distribution, in place of any with its name.
    pub fn with_distribution(mut self, entry: DistributionEntry) -> Self {
        put(&mut self.distributions, entry, |entry| entry.name);
        self
    }

    pub(crate) fn domain(&self, name: Option<&str>) -> Result<&DomainEntry> {
        find(&self.domains, "domain", name, |entry| entry.name)
    }

    pub(crate) fn search(&self, name: Option<&str>) -> Result<&SearchEntry> {
        find(&self.searches, "algorithm", name, |entry| entry.name)
    }

    /// The distribution that `settings` name, if `search` uses one.
    fn distribution_of(
        &self,
        search: &SearchEntry,
        settings: &crate::Settings,
    ) -> Result<Option<&DistributionEntry>> {
        search.distributes().then(|| self.distribution(settings.text("distribution"))).transpose()
    }

    pub(crate) fn distribution(&self, name: Option<&str>) -> Result<&DistributionEntry> {
        find(&self.distributions, "distribution", name, |entry| entry.name)
    }
}

fn put<T>(entries: &mut Vec<T>, entry: T, name_of: impl Fn(&T) -> &'static str) {
    match entries.iter_mut().find(|other| name_of(other) == name_of(&entry)) {
        Some(other) => *other = entry,
        None => entries.push(entry),
    }
}

/// The entry that `option` names, or the first if it names none.
fn find<'a, T>(
    entries: &'a [T],
    option: &str,
    name: Option<&str>,
    name_of: impl Fn(&T) -> &'static str,
) -> Result<&'a T> {
    let found =
        entries.iter().find(|entry| name.is_none_or(|name| name_of(entry).eq_ignore_ascii_case(name.trim())));
    found.ok_or_else(|| {
        Error::option(option, unknown(option, name.unwrap_or_default(), entries.iter().map(name_of)))
    })
}
