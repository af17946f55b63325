//! Names for legends and tables: a search is called by the settings that set it apart.

use super::plan::Variant;
use crate::registry::LIMITS;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Their values say enough without the option's name.
const SELF_EXPLAINING: [&str; 3] = ["algorithm", "distribution", "heuristic"];

/// Threads are the axis of a plot and backends get plots of their own, so neither is in a name.
fn may_name(option: &str) -> bool {
    !["threads", "backend", "seed"].contains(&option) && !LIMITS.contains(&option)
}

/// Extends each `search`, which so far is its table's name (if `named`) or its algorithm.
pub(super) fn tell_apart(variants: &mut [Variant], named: &[bool]) {
    let mut families: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, variant) in variants.iter().enumerate() {
        let backend = variant.settings.text("backend").map(str::to_owned);
        families.entry((variant.set.clone(), backend, variant.search.clone())).or_default().push(index);
    }
    for family in families.values() {
        // Among runs of one kind, an option without a default also differs by being absent.
        let kind = |variant: &Variant| {
            SELF_EXPLAINING.map(|option| variant.settings.text(option).map(str::to_owned))
        };
        let mut kinds: HashMap<_, (usize, BTreeMap<&str, usize>)> = HashMap::new();
        let mut values: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for variant in family.iter().map(|&index| &variants[index]) {
            let (members, holders) = kinds.entry(kind(variant)).or_default();
            *members += 1;
            for (option, value) in variant.settings.iter().filter(|(option, _)| may_name(option)) {
                values.entry(option).or_default().insert(value);
                *holders.entry(option).or_default() += 1;
            }
        }
        let name = |&index: &usize| {
            let variant = &variants[index];
            let (members, holders) = &kinds[&kind(variant)];
            let mut parts: Vec<(&str, &str)> =
                variant.settings.iter().filter(|(option, _)| may_name(option)).collect();
            parts.retain(|(option, _)| {
                values[option].len() > 1
                    || holders[option] < *members
                    || *option == "distribution" && !named[index]
            });
            parts.sort_by_key(|(option, _)| !SELF_EXPLAINING.contains(option));
            parts.iter().fold(variant.search.clone(), |name, (option, value)| {
                match SELF_EXPLAINING.contains(option) {
                    true => format!("{name} {value}"),
                    false => format!("{name} {option}={value}"),
                }
            })
        };
        let names: Vec<String> = family.iter().map(name).collect();
        for (&index, name) in family.iter().zip(names) {
            variants[index].search = name;
        }
    }
}
