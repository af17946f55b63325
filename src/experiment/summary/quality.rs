//! How far each solution is from the best that is known.

use super::figures::has_usable_cost;
use super::series::{Group, Series};
use crate::experiment::table::Table;
use crate::options::Settings;
use std::collections::{HashMap, HashSet};

/// An instance's domain and hash, and the settings that decide its optimum.
type Problem<'a> = (&'a str, &'a str, &'a Settings);

fn problem_of<'a>(series: &Series<'a>, table: &Table, position: usize) -> Option<Problem<'a>> {
    let settings = series.variant.problem.as_ref()?;
    Some((&series.set.domain, table.get(series.repeats[position].first()?, "instance_hash"), settings))
}

/// Gives every entry that has a cost its `cost_ratio`.
pub(super) fn add_cost_ratios(all: &mut [Series<'_>], table: &Table) {
    // A listed cost may be rounded, so one that a search has proved goes first.
    let (mut proved, mut best) = (HashMap::new(), HashMap::new());
    for series in &*all {
        for (position, rows) in series.repeats.iter().enumerate() {
            let Some(problem) = problem_of(series, table, position) else { continue };
            for row in rows.iter().filter(|row| has_usable_cost(table, row)) {
                if series.variant.optimal_for.is_some() && table.get(row, "status") == "solved" {
                    proved.extend(table.number(row, "cost").map(|cost| (problem, cost)));
                }
                for cost in ["cost", "listed_cost"].into_iter().filter_map(|column| table.number(row, column))
                {
                    let least = best.entry(problem).or_insert(cost);
                    *least = cost.min(*least);
                }
            }
        }
    }
    best.extend(proved);
    for series in all {
        for position in 0..series.entries.len() {
            let least = problem_of(series, table, position).and_then(|problem| best.get(&problem).copied());
            let entry = &mut series.entries[position].1;
            let ratio = entry
                .get("cost")
                .zip(least)
                .map(|(cost, least)| if cost == least { 1.0 } else { cost / least });
            entry.set("cost_ratio", ratio.filter(|ratio| ratio.is_finite()));
        }
    }
}

/// For each group in which a limit stopped an anytime run, the instances on which every search but the baselines has a
/// cost. On the solved instances alone, an anytime search would always look optimal.
pub(super) fn instances_with_costs<'a: 'b, 'b>(
    kept: impl Iterator<Item = &'b Series<'a>> + Clone,
) -> HashMap<Group<'a>, HashSet<&'a str>> {
    let stopped: HashSet<Group<'a>> =
        kept.clone().filter(|series| series.unproved > 0).map(Series::group).collect();
    let mut instances: HashMap<_, HashSet<&str>> = HashMap::new();
    for series in kept
        .filter(|series| stopped.contains(&series.group()) && series.variant.id != series.variant.baseline)
    {
        let with_cost = series.entries.iter().filter(|(_, entry)| entry.get("cost_ratio").is_some());
        let own: HashSet<&str> = with_cost.map(|&(id, _)| id).collect();
        instances.entry(series.group()).or_insert_with(|| own.clone()).retain(|id| own.contains(id));
    }
    instances
}
