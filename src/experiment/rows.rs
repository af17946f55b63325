//! The identity of a run, and its row.

use super::design::Member;
use crate::input::Instance;
use crate::options::Settings;
use crate::registry::{Figures, Job, LIMITS, Outcome, RUN_FIGURES};
use serde_json::Value;
use std::collections::BTreeSet;

const LEADING: [&str; 13] = [
    "run_id",
    "tag",
    "set",
    "domain",
    "instance",
    "search",
    "algorithm",
    "distribution",
    "heuristic",
    "backend",
    "threads",
    "seed",
    "repeat",
];

fn digest(parts: &[&str]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(parts.join("\0").as_bytes()))
}

/// Names a combination of settings on a set under a tag, whatever its seed and limits.
pub(super) fn variant_id(tag: &str, set: &str, settings: &Settings) -> String {
    let identity =
        settings.iter().filter(|(name, _)| !["seed", "cache_dir"].contains(name) && !LIMITS.contains(name));
    digest(
        &[tag, set].into_iter().chain(identity.flat_map(|(name, value)| [name, value])).collect::<Vec<_>>(),
    )
}

pub(super) fn member(instance: &Instance) -> Member {
    Member { id: instance.id().to_owned(), hash: format!("{:016x}", instance.fingerprint()) }
}

pub(super) fn run_id(instance: &Member, variant: &str, seed: u64) -> String {
    digest(&[&instance.id, &instance.hash, variant, &seed.to_string()])
}

/// The columns for runs with these settings.
pub(crate) fn columns<'a>(settings: impl Iterator<Item = &'a Settings>) -> Vec<String> {
    let options: BTreeSet<&str> = settings
        .flat_map(Settings::iter)
        .map(|(name, _)| name)
        .filter(|name| !LEADING.contains(name))
        .collect();
    LEADING
        .into_iter()
        .chain(options)
        .chain(RUN_FIGURES.iter().copied())
        .chain(["variant", "instance_hash"])
        .map(str::to_owned)
        .collect()
}

/// What a row says of its run beside the outcome.
pub(crate) struct Identity<'a> {
    pub tag: &'a str,
    pub set: &'a str,
    pub search: &'a str,
    pub job: &'a Job,
    pub repeat: u64,
}

pub(crate) fn row(identity: &Identity<'_>, outcome: &Outcome) -> Figures {
    let Identity { tag, set, search, job: Job { domain, instance, settings }, repeat } = *identity;
    let (variant, instance) = (variant_id(tag, set, settings), member(instance));
    let run_id = run_id(&instance, &variant, settings.get("seed").unwrap_or(0));
    let texts = [
        ("run_id", &*run_id),
        ("tag", tag),
        ("set", set),
        ("domain", domain),
        ("instance", &instance.id),
        ("search", search),
        ("variant", &variant),
        ("instance_hash", &instance.hash),
    ];
    let mut row: Figures = texts
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(column, text)| (column.to_owned(), text.into()))
        .collect();
    row.insert("repeat".to_owned(), repeat.into());
    row.extend(setting_cells(settings));
    row.extend(outcome.columns());
    row
}

/// Settings as cells, numbers as numbers.
pub(super) fn setting_cells(settings: &Settings) -> impl Iterator<Item = (String, Value)> {
    settings.iter().map(|(name, text)| {
        let number = text.parse::<serde_json::Number>().ok().filter(|number| number.to_string() == text);
        (name.to_owned(), number.map_or_else(|| text.into(), Value::Number))
    })
}
