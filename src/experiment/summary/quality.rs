//! How far each solution is from the best that is known.

use super::figures::has_usable_cost;
use super::series::Series;
use crate::experiment::table::Table;
use crate::options::Settings;
use std::collections::HashMap;

/// An instance's domain and hash, and the settings that decide its optimum.
type Problem<'a> = (&'a str, &'a str, &'a Settings);

fn problem_of<'a>(series: &Series<'a>, table: &Table, position: usize) -> Option<Problem<'a>> {
    let settings = series.variant.problem.as_ref().or(series.variant.optimal_for.as_ref())?;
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
