//! One variant over all its instances, and the others that it is compared with.

use super::figures::Entry;
use crate::error::{Error, Result, unknown};
use crate::experiment::design::{Design, Set, Variant};
use crate::options::Settings;
use crate::run::{LIMITS, Status};
use std::collections::{BTreeSet, HashMap};

pub(super) struct Series<'a> {
    pub design: &'a Design,
    pub set: &'a Set,
    pub variant: &'a Variant,
    /// By instance id, in the set's order.
    pub entries: Vec<(&'a str, Entry)>,
    /// How each run that has a row ended.
    pub statuses: Vec<Status>,
}

impl<'a> Series<'a> {
    /// The searches of one group are compared on the same instances.
    pub fn group(&self) -> (&'a str, Option<&'a str>, Option<&'a str>) {
        (&self.set.name, self.variant.settings.text("heuristic"), self.variant.settings.text("backend"))
    }

    pub fn by_instance(&self) -> HashMap<&'a str, &Entry> {
        self.entries.iter().map(|(id, entry)| (*id, entry)).collect()
    }

    /// What it shares with the same search at other thread counts.
    fn family(&self) -> (&'a str, &'a str, Settings) {
        let kept = self
            .variant
            .settings
            .iter()
            .filter(|(name, _)| !["threads", "seed"].contains(name) && !LIMITS.contains(name));
        (
            &self.design.tag,
            &self.set.name,
            kept.fold(Settings::new(), |all, (name, value)| all.with(name, value)),
        )
    }
}

/// The searches that `text` names. A name may itself hold commas, so the longest that fits is taken.
pub(super) fn named<'a>(all: &[Series<'a>], text: &str) -> Result<Vec<&'a str>> {
    let known: BTreeSet<&str> = all.iter().map(|series| &*series.variant.search).collect();
    let (mut names, mut rest) = (Vec::new(), text.trim());
    while !rest.is_empty() || names.is_empty() {
        let ends_a_name = |after: &str| after.trim_start().is_empty() || after.trim_start().starts_with(',');
        let fitting = known
            .iter()
            .filter(|&&name| !name.is_empty() && rest.strip_prefix(name).is_some_and(ends_a_name));
        let first = || rest.split(',').next().unwrap_or_default();
        let name = fitting.max_by_key(|name| name.len());
        let name = *name.ok_or_else(|| Error::input(unknown("search", first(), known.iter().copied())))?;
        names.push(name);
        rest = rest[name.len()..].trim_start_matches([',', ' ']);
    }
    Ok(names)
}

/// For each series: its baseline, the same search on one thread, and its `reference`. That is the search
/// of this name on the same set and clock, at the same thread count unless it has only one.
pub(super) fn partners(all: &[Series<'_>], reference: Option<&str>) -> Vec<[Option<usize>; 3]> {
    let numbered = || all.iter().enumerate();
    let by_id: HashMap<&str, usize> =
        numbered().map(|(index, series)| (&*series.variant.id, index)).collect();
    let on_one_thread = numbered().filter(|(_, series)| series.variant.threads() == 1);
    let alone: HashMap<_, usize> = on_one_thread.map(|(index, series)| (series.family(), index)).collect();
    let references: Vec<_> =
        numbered().filter(|(_, series)| Some(&*series.variant.search) == reference).collect();
    let of = |own: &Series<'_>| {
        let mut fitting: Vec<_> = references
            .iter()
            .filter(|(_, other)| {
                other.set.name == own.set.name && other.variant.is_simulated() == own.variant.is_simulated()
            })
            .collect();
        // Threads and ranks share a clock, and the search's own backend goes first.
        fitting.sort_by_key(|(_, other)| other.group().2 != own.group().2);
        let same_threads = fitting.iter().find(|(_, other)| other.variant.threads() == own.variant.threads());
        let reference =
            same_threads.or(fitting.first().filter(|_| fitting.len() == 1)).map(|(index, _)| *index);
        [by_id.get(&*own.variant.baseline).copied(), alone.get(&own.family()).copied(), reference]
    };
    all.iter().map(of).collect()
}
