//! The identity of a run, and its row.

use crate::input::Instance;
use crate::options::Settings;
use crate::registry::{Figures, LIMITS, Outcome, RUN_FIGURES};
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

/// Names a combination of settings on a set, whatever its seed and limits.
pub(crate) fn variant_id(set: &str, settings: &Settings) -> String {
    let identity =
        settings.iter().filter(|(name, _)| !["seed", "cache_dir"].contains(name) && !LIMITS.contains(name));
    digest(&[set].into_iter().chain(identity.flat_map(|(name, value)| [name, value])).collect::<Vec<_>>())
}

pub(crate) fn run_id(instance: &Instance, variant: &str, seed: u64) -> String {
    digest(&[instance.id(), &instance.fingerprint().to_string(), variant, &seed.to_string()])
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
        .chain(["variant"])
        .map(str::to_owned)
        .collect()
}

/// What a row says of its run beside the outcome.
pub(crate) struct Identity<'a> {
    pub set: &'a str,
    pub domain: &'a str,
    pub instance: &'a Instance,
    pub search: &'a str,
    pub settings: &'a Settings,
    pub repeat: u64,
}

pub(crate) fn row(identity: &Identity<'_>, outcome: &Outcome) -> Figures {
    let Identity { set, domain, instance, search, settings, repeat } = *identity;
    let variant = variant_id(set, settings);
    let run_id = run_id(instance, &variant, settings.get("seed").unwrap_or(0));
    let texts = [
        ("run_id", &*run_id),
        ("set", set),
        ("domain", domain),
        ("instance", instance.id()),
        ("search", search),
        ("variant", &variant),
    ];
    let mut row: Figures = texts.into_iter().map(|(column, text)| (column.to_owned(), text.into())).collect();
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
