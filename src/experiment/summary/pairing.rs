//! Warns where `--reference` could not pair a search with its like.

use super::notices::Notice;
use super::series::Series;
use crate::experiment::design::Variant;

/// A difference in one of these is no merit of either search.
const CONDITIONS: [&str; 9] = [
    "threads",
    "weight",
    "expansion_delay",
    "edge_delay",
    "expansion_time",
    "latency",
    "remote_latency",
    "bandwidth",
    "workers_per_machine",
];

/// `pairs` holds each series with its reference.
pub(super) fn notices<'a>(
    pairs: impl Iterator<Item = (&'a Series<'a>, Option<&'a Series<'a>>)> + Clone,
) -> Vec<Notice> {
    let (mut unequal, mut unpaired) = (Vec::new(), Vec::new());
    let place = |variant: &'a Variant| (&variant.set, variant.is_simulated());
    let places: Vec<_> = pairs.clone().filter_map(|(_, other)| Some(place(other?.variant))).collect();
    for (Series { variant: own, .. }, other) in
        pairs.filter(|(own, _)| own.variant.id != own.variant.baseline)
    {
        let Some(Series { variant: other, .. }) = other else {
            unpaired.extend(places.contains(&place(own)).then(|| own.search.clone()));
            continue;
        };
        for option in CONDITIONS {
            let values = own.settings.text(option).zip(other.settings.text(option));
            // A sequential reference is meant to have fewer threads.
            if values.is_some_and(|(own, other)| own != other) && (option != "threads" || other.threads() > 1)
            {
                unequal.push(format!("{} in {option}", own.search));
            }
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
