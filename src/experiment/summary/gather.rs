//! Sorts the rows of `runs.csv` by variant and instance.

use super::cautions;
use super::figures::{Entry, has_usable_cost};
use super::notices::{self, Notice};
use super::quality::add_cost_ratios;
use super::series::Series;
use crate::experiment::design::Run;
use crate::experiment::meta::Meta;
use crate::experiment::table::Table;
use crate::run::Status;
use csv::StringRecord;
use std::collections::HashMap;

/// Sorts the rows into a series per variant, and adds the problems found in them to `notices`.
pub(super) fn gather<'a>(
    meta: &'a Meta,
    table: &'a Table,
    counters: &[&str],
    notices: &mut Vec<Notice>,
) -> Vec<Series<'a>> {
    // Of two rows for one run, the first counts.
    let records: HashMap<&str, &StringRecord> =
        table.records.iter().rev().map(|record| (table.id(record), record)).collect();
    let runs: Vec<Vec<Run>> = meta.designs.iter().map(|design| design.runs()).collect();
    let rows =
        meta.designs.iter().zip(&runs).flat_map(|(design, runs)| runs.iter().map(move |run| (design, run)));
    let rows = rows.map(|(design, run)| (design, run, records.get(&*run.id).copied()));
    let counted = rows.clone().filter(|row| row.2.is_some()).count();
    notices.extend(notices::of_runs(table, rows));
    notices.extend(Notice::left_out(
        records.len().saturating_sub(counted),
        table.records.len() - records.len(),
        "runs.csv",
    ));
    notices.extend(
        meta.designs
            .iter()
            .flat_map(|design| notices::of_design(design, table))
            .chain(notices::of_inputs(&meta.designs)),
    );

    let mut all = Vec::new();
    for (design, runs) in meta.designs.iter().zip(&runs) {
        let mut repeats: HashMap<(usize, usize), Vec<&StringRecord>> = HashMap::new();
        for run in runs {
            repeats.entry((run.variant, run.instance)).or_default().extend(records.get(&*run.id));
        }
        let algorithms: HashMap<&str, _> = design
            .variants
            .iter()
            .map(|variant| (&*variant.id, variant.settings.text("algorithm")))
            .collect();
        for (index, set, variant) in design.placed_variants() {
            let own = |instance| repeats.get(&(index, instance)).map_or(&[][..], Vec::as_slice);
            let entries = design.members(set).map(|(instance, member)| {
                (&*member.id, Entry::new(table, own(instance), variant.is_simulated(), counters))
            });
            let records = design.members(set).flat_map(|(instance, _)| own(instance));
            let has_limit = |record: &StringRecord| {
                Status::from_name(table.get(record, "status")).is_some_and(Status::is_limit)
            };
            let unproved =
                records.clone().filter(|record| has_limit(record) && has_usable_cost(table, record)).count();
            let statuses = records
                .map(|record| Status::from_name(table.get(record, "status")).unwrap_or(Status::Crashed));
            all.push(Series {
                design,
                set: &design.sets[set],
                variant,
                baseline: algorithms.get(&*variant.baseline).copied().flatten().unwrap_or_default(),
                entries: entries.collect(),
                repeats: design.members(set).map(|(instance, _)| own(instance).to_vec()).collect(),
                statuses: statuses.collect(),
                unproved,
            });
        }
    }
    // A shard may have no instance of a set.
    all.retain(|series| !series.entries.is_empty());
    add_cost_ratios(&mut all, table);
    notices.extend(cautions::of_series(&all, table));
    all
}
