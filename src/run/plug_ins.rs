//! Refuses plug-ins whose names would collide with each other or with the program's own.

use crate::error::{Error, Result};
use crate::metrics;
use crate::options::OptionSpec;
use crate::registry::Registry;

/// The flags and config keys that are no options of a run.
const RESERVED_NAMES: [&str; 20] = [
    "baseline",
    "board",
    "flows",
    "format",
    "generate",
    "help",
    "input",
    "latex",
    "launcher",
    "name",
    "on",
    "out",
    "plan_file",
    "replay_graph",
    "searches",
    "solution",
    "states",
    "steps",
    "timeline",
    "version",
];

impl Registry {
    /// The first fault in what plug-ins have registered, if there is any.
    pub(crate) fn check_plug_ins(&self) -> Result<()> {
        if let Some(fault) = self.faults.first() {
            return Err(fault.clone());
        }
        let options = self.option_specs();
        for search in self.search_descriptions() {
            check_part("search", search.name, &search.options)?;
            if let Some(Err(error)) = search.baseline.map(|name| self.search(Some(name))) {
                return Err(Error::input(format!("the baseline of the search {}: {error}", search.name)));
            }
            if search.backends.is_empty() {
                return Err(Error::input(format!("the search {} declares no backend", search.name)));
            }
            let own: Vec<&str> =
                search.counters.iter().chain(&search.series).map(|column| column.name).collect();
            for (position, name) in own.iter().enumerate() {
                let clash = if own[..position].contains(name) {
                    Some("another of its columns")
                } else if options.iter().any(|option| option.name == *name) {
                    Some("an option")
                } else {
                    clash_of(name)
                };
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
        check_key(option.name, clash_of(option.name)).map_err(fault)?;
    }
    Ok(())
}

/// What else already has this name, if anything does.
fn clash_of(name: &str) -> Option<&'static str> {
    if metrics::column(name).is_some() {
        Some("a column of the results")
    } else if RESERVED_NAMES.contains(&name) {
        Some("a flag or a config key")
    } else {
        None
    }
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
