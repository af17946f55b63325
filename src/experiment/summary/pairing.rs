//! Warns where `--reference` could not pair a search with its like.

use super::notices::Notice;
use super::series::Series;
use crate::experiment::design::Variant;

/// `pairs` holds each series with its reference.
pub(super) fn notices<'a>(
    pairs: impl Iterator<Item = (&'a Series<'a>, Option<&'a Series<'a>>)> + Clone,
) -> Vec<Notice> {
    let (mut unequal, mut unpaired) = (Vec::new(), Vec::new());
    let place = |variant: &'a Variant| (&variant.set, variant.is_simulated());
    let places: Vec<_> = pairs.clone().filter_map(|(_, other)| Some(place(other?.variant))).collect();
    for (own, reference) in pairs {
        if let Some(reference) = reference {
            for condition in own.conditions_unlike(reference) {
                unequal.push(format!("{} in {condition}", own.variant.search));
            }
        } else if !own.is_baseline() && places.contains(&place(own.variant)) {
            unpaired.push(own.variant.search.clone());
        }
    }
    let mut notices = Vec::new();
    for (mut searches, lead) in [
        (unequal, "these searches and their reference differ in more than the search"),
        (
            unpaired,
            "these searches have runs that no single variant of the reference fits, and which get no ratio",
        ),
    ] {
        searches.sort();
        searches.dedup();
        if !searches.is_empty() {
            notices.push(Notice::warning("reference", format!("{lead}: {}", searches.join(", "))));
        }
    }
    notices
}
