//! The names of plug-ins: which are refused, and which get a prefix in the results.

use super::costs;
use super::options::{LIMITS, common_options};
use crate::error::{Error, Result};
use crate::kit::search::COUNTER_PREFIX;
use crate::options::{OptionSpec, PLUG_IN_PREFIX, Settings};
use crate::registry::{Registry, is_fixed_heading, move_counters_aside};

/// The flags and config keys that no option may be called. Never add to these, since a plug-in may have any other name:
/// a new flag or key makes way for the plug-in's instead.
const RESERVED_NAMES: &str = "algorithm backend baseline board distribution domain format generate help heuristic \
    input instances launcher name on out repeats searches seed threads version";

/// The options that say what any run is to do. A plug-in that declares one of these shares it with the program. Never
/// add to these either.
const SHARED_NAMES: [&str; 7] =
    ["anytime", "cost_model", "open_list", "tie_breaking", "trace", "weight", "weighted_rules"];

/// Takes out of a run's `options` those of plug-ins that need a prefix, because the results or the run itself use
/// their names for something else.
pub(super) fn take_colliding<'a>(options: &mut Vec<&'a OptionSpec>) -> Vec<&'a OptionSpec> {
    let collides = |name: &str| {
        let is_built_in = options.iter().any(|other| other.name == name && !other.is_plug_in)
            || common_options().iter().chain(&costs::all_options()).any(|other| other.name == name);
        is_fixed_heading(name) || is_built_in && !SHARED_NAMES.contains(&name) && !LIMITS.contains(&name)
    };
    let (colliding, others) = options.iter().partition(|option| option.is_plug_in && collides(option.name));
    *options = others;
    colliding
}

/// Resolves the `colliding` options under their prefix, and takes their values out of `given`. A built-in option of the
/// same name then has its default.
pub(super) fn resolve_colliding(colliding: &[&OptionSpec], given: &mut Settings) -> Result<Settings> {
    // Settings that were resolved before have the prefix already.
    let own = given.seen_by(colliding.iter().copied()).resolved(colliding.iter().copied())?;
    let mut prefixed = Settings::new();
    for option in colliding {
        let key = given.key_of(option.name);
        given.retain(|name, _| name != key);
        // Even without a value it has its key, which says that the plain name is not the plug-in's.
        prefixed.set(&format!("{PLUG_IN_PREFIX}{}", option.name), own.text(option.name).unwrap_or_default());
    }
    Ok(prefixed)
}

impl Registry {
    /// Gives the prefix to counters and series that would share a column with an option, or with each other.
    pub(crate) fn with_distinct_headings(mut self) -> Self {
        let options = self.option_specs();
        let counters: Vec<&str> = self
            .search_descriptions()
            .flat_map(|search| &search.counters)
            .map(|counter| counter.name)
            .collect();
        for search in &mut self.searches {
            move_counters_aside(&mut search.description, |name, is_series| {
                options.iter().any(|option| option.name == name) || is_series && counters.contains(&name)
            });
        }
        self
    }

    /// The first fault in what plug-ins have registered, if there is any.
    pub(crate) fn check_plug_ins(&self) -> Result<()> {
        if let Some(fault) = self.faults.first() {
            return Err(fault.clone());
        }
        for search in self.search_descriptions() {
            check_part("search", search.name, &search.options)?;
            if let Some(Err(error)) = search.baseline.map(|name| self.search(Some(name))) {
                return Err(Error::input(format!("the baseline of the search {}: {error}", search.name)));
            }
            if search.backends.is_empty() {
                return Err(Error::input(format!("the search {} declares no backend", search.name)));
            }
            let columns = search.counters.iter().chain(&search.series);
            let own: Vec<&str> =
                columns.map(|column| column.name.trim_start_matches(COUNTER_PREFIX)).collect();
            for (position, name) in own.iter().enumerate() {
                let clash = own[..position].contains(name).then_some("another of its columns");
                check_key(name, clash).map_err(|cause| {
                    Error::input(format!("the column {name:?} of the search {} {cause}", search.name))
                })?;
            }
        }
        for entry in &self.distributions {
            check_part("distribution", entry.name, &entry.options)?;
        }
        for domain in &self.domains {
            check_part("domain", domain.name, domain.options.iter().map(|(option, _)| option))?;
            for (heuristic, _) in &domain.heuristics {
                check_part("heuristic", heuristic, [])?;
            }
        }
        Ok(())
    }
}

fn check_part<'a>(kind: &str, name: &str, options: impl IntoIterator<Item = &'a OptionSpec>) -> Result<()> {
    if name.trim().is_empty() {
        return Err(Error::input(format!("a {kind} has an empty name, so that nothing could select it")));
    }
    for option in options {
        let fault =
            |cause| Error::input(format!("the option {:?} of the {kind} {name} {cause}", option.name));
        let is_reserved = RESERVED_NAMES.split(' ').any(|name| name == option.name);
        check_key(option.name, is_reserved.then_some("a flag or a config key")).map_err(fault)?;
    }
    Ok(())
}

/// A name becomes a flag, a config key and the heading of a column. The error completes a sentence about it.
fn check_key(name: &str, clash: Option<&str>) -> Result<(), String> {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-.".contains(letter);
    match clash {
        _ if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_plain) => {
            Err("needs a name of letters, digits and underscores".to_owned())
        }
        Some(other) => Err(format!("has the name of {other}; give it another")),
        None => Ok(()),
    }
}
