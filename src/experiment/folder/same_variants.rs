//! Matches the variants of folders that are being merged. Programs with different options give one variant different
//! ids, so the settings decide.

use super::contents::Contents;
use crate::error::{Error, Result};
use crate::experiment::design::{Design, Variant};
use crate::experiment::ids::run_id;
use crate::experiment::meta::Meta;
use crate::experiment::stored::{ChangedDefault, Request, list_changes};
use crate::options::Settings;
use std::collections::HashMap;

/// Gives the variants and runs of `part` the ids that they have in `merged`. The result has the old id of each run that
/// has got a new one. Rows that were made with other defaults are refused.
pub(super) fn adopt_ids(merged: &Meta, part: &mut Contents) -> Result<HashMap<String, String>> {
    // For each old id of a run, its new id and that of its variant.
    let mut new_ids: HashMap<String, (String, String)> = HashMap::new();
    for design in &mut part.meta.designs {
        let Some(first) = merged.designs.iter().find(|first| first.tag == design.tag) else { continue };
        let runs = design.runs();
        for variant in &mut design.variants {
            if let Some(same) = same_variant(first, variant)? {
                variant.id.clone_from(&same.id);
            }
        }
        for run in runs {
            let (variant, member) =
                (&design.variants[run.variant], &design.sets[run.set].instances[run.instance]);
            let id = run_id(&member.id, &member.hash, &variant.id, variant.seed(run.repeat));
            if id != run.id {
                new_ids.insert(run.id, (id, variant.id.clone()));
            }
        }
    }
    for table in part.details.iter_mut().chain([&mut part.runs]) {
        for index in 0..table.records.len() {
            if let Some((id, variant)) = new_ids.get(table.id(&table.records[index])) {
                table.set(index, "run_id", id);
                table.set(index, "variant", variant);
            }
        }
    }
    Ok(new_ids.into_iter().map(|(old, (new, _))| (new, old)).collect())
}

/// The variant of `first` that has the settings of `variant`, if there is one.
fn same_variant<'a>(first: &'a Design, variant: &Variant) -> Result<Option<&'a Variant>> {
    let with_same_id = first.variants.iter().filter(|other| other.id == variant.id);
    let mut changed = None;
    for other in with_same_id.chain(first.variants.iter().filter(|other| other.set == variant.set)) {
        // Either folder may be the older one, which knows fewer options.
        let both_ways = [changed_defaults(other, variant), changed_defaults(variant, other)];
        if both_ways.iter().flatten().any(Vec::is_empty) {
            return Ok(Some(other));
        }
        // Two calibrations give other variants, whose constants were no defaults.
        if other.id == variant.id
            || !(other.chosen.contains("cost_model") || variant.chosen.contains("cost_model"))
        {
            changed = changed.or(both_ways.into_iter().flatten().next());
        }
    }
    match changed {
        None => Ok(None),
        Some(changes) => Err(Error::input(format!(
            "its rows of {} and those of the folders before it were made with different defaults: {}. Run each with a \
             --tag of its own to compare them",
            variant.search,
            list_changes(&changes)
        ))),
    }
}

fn changed_defaults(older: &Variant, newer: &Variant) -> Option<Vec<ChangedDefault>> {
    let (settings, chosen) = (&newer.settings, &newer.chosen);
    Request { settings, chosen, calibrated: &Settings::new(), is_at_default: &|_| false }
        .changed_defaults(older)
}
