//! `parsearch check`.

use super::{Exit, arguments, exit_on_interrupt, print};
use crate::error::{Error, Result};
use crate::registry::Registry;
use clap::ArgMatches;

pub(super) fn check(registry: &Registry, matches: &ArgMatches) -> Result<Exit> {
    exit_on_interrupt("interrupted");
    let (given, domain, instances) = arguments::input(registry, matches)?;
    if let Some(option) =
        ["algorithm", "distribution"].into_iter().find(|option| given.text(option).is_some())
    {
        return Err(Error::input(format!(
            "check tests a domain and its heuristic, so leave out {option}; every run tests its distribution"
        )));
    }
    let settings = registry.resolve_whole_domain(domain, &given)?;
    let states = matches.get_one::<u32>("states").map_or(0, |&states| states as usize);
    for instance in instances {
        let problem = domain.problem(&instance, &settings)?;
        let moves = problem.check_heuristic(states, settings.text("heuristic") == Some("zero"));
        let moves = print::count(moves.map_err(|error| error.at(&instance.place))? as f64);
        if !print::out(format!("{}: no contract is broken in {moves} moves\n", instance.id()))? {
            break;
        }
    }
    Ok(Exit::Success)
}
