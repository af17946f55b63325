//! Keeps the names of plug-ins apart from the program's own, which grow from release to release.
//!
//! A plug-in always keeps its name for flags, config keys and its own settings. Where the results would have two
//! columns of that name, the plug-in's is headed `option:NAME` or `counter:NAME`. No name can hold a colon.

use crate::kit::search::{COUNTER_PREFIX, Description};
use crate::options::OptionSpec;
use crate::{algorithms, distributions, domains, metrics};
use std::collections::HashSet;
use std::sync::LazyLock;

/// The name and help of each option of a built-in part.
static BUILT_IN: LazyLock<HashSet<(&str, String)>> = LazyLock::new(|| {
    let of_searches = algorithms::entries().into_iter().flat_map(|entry| entry.description.options);
    let of_distributions = distributions::entries().into_iter().flat_map(|entry| entry.options);
    let of_domains = domains::entries().into_iter().flat_map(|entry| entry.options).map(|(option, _)| option);
    of_searches.chain(of_distributions).chain(of_domains).map(|option| (option.name, option.help)).collect()
});

/// Marks the options that a plug-in has declared itself. Those that it took from the kit, as with `best_first`, are ours.
pub(super) fn mark_as_plug_in<'a>(options: impl IntoIterator<Item = &'a mut OptionSpec>) {
    for option in options {
        option.is_plug_in = !BUILT_IN.contains(&(option.name, option.help.clone()));
    }
}

/// Whether the results have a column called `name` that is no option's.
pub(crate) fn is_fixed_heading(name: &str) -> bool {
    const OPTIONS: [&str; 6] = ["algorithm", "distribution", "heuristic", "backend", "threads", "seed"];
    const ONLY_IN_JSON: [&str; 4] = ["solution", "solutions", "timeline", "flows"];
    let estimate = name.strip_suffix("_low").or(name.strip_suffix("_high")).and_then(metrics::column);
    metrics::column(name).is_some() && !OPTIONS.contains(&name)
        || estimate.is_some_and(|column| column.has_interval)
        || ONLY_IN_JSON.contains(&name)
}

/// Gives the prefix to each counter and series of `search` whose name `is_taken`. That is told whether it is a series.
pub(crate) fn move_counters_aside(search: &mut Description, is_taken: impl Fn(&str, bool) -> bool) {
    for (columns, is_series) in [(&mut search.counters, false), (&mut search.series, true)] {
        for column in columns.iter_mut().filter(|column| is_taken(column.name, is_series)) {
            // A registry lives as long as its program.
            column.name = format!("{COUNTER_PREFIX}{}", column.name).leak();
        }
    }
}
