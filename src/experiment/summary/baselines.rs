//! What tables call a baseline, so that no reader takes it for another search.

use crate::experiment::design::{Design, Variant};

const MARK: &str = " (baseline)";

/// Renames each baseline that could pass for a search that is compared with it, such as `tds` on one worker beside `tds`
/// on four. Only the summary has these names, so a stored folder gets them with no change to its rows.
pub(super) fn name_apart(design: &mut Design) {
    let (baselines, searches): (Vec<&Variant>, Vec<&Variant>) =
        design.variants.iter().partition(|variant| variant.id == variant.baseline);
    let mut confusable = Vec::new();
    for baseline in baselines {
        if searches.iter().any(|search| could_pass_for(baseline, search)) {
            confusable.push(baseline.id.clone());
        }
    }
    for variant in design.variants.iter_mut().filter(|variant| confusable.contains(&variant.id)) {
        variant.search += MARK;
    }
}

fn could_pass_for(baseline: &Variant, search: &Variant) -> bool {
    let share_tables = baseline.set == search.set && baseline.is_simulated() == search.is_simulated();
    let differ_in_workers = || {
        baseline.settings.text("algorithm") == search.settings.text("algorithm")
            && baseline.threads() != search.threads()
    };
    share_tables && (baseline.search == search.search || differ_in_workers())
}

/// The name of `baseline` in a table of `search`. Such a table is headed by the heuristic of the search, so the name
/// gives any other.
pub(super) fn name_beside(search: &Variant, baseline: &Variant) -> String {
    let heuristic = baseline.settings.text("heuristic").unwrap_or_default();
    let is_known = search.settings.text("heuristic") == Some(heuristic)
        || baseline.search.split(' ').any(|word| word == heuristic);
    if is_known { baseline.search.clone() } else { format!("{} with {heuristic}", baseline.search) }
}
