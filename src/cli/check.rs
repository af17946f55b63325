//! `parsearch check`.

use super::exit::{Exit, exit_on_interrupt};
use super::{arguments, print};
use crate::error::{Error, Result};
use crate::registry::Registry;
use crate::run::{RunSpec, SearchCheck};
use clap::ArgMatches;
use clap::parser::ValueSource;

const DEFAULT_SCHEDULES: u64 = 2000;

pub(super) fn check(registry: &Registry, matches: &ArgMatches) -> Result<Exit> {
    exit_on_interrupt("interrupted");
    let has_input = matches.contains_id("instances");
    match matches.get_one::<String>("algorithm") {
        Some(_) if !has_input => check_search(registry, matches),
        None if !has_input => {
            Err(Error::input("check needs an input to test its domain, or --algorithm to test a search"))
        }
        _ => check_domain(registry, matches),
    }
}

fn check_search(registry: &Registry, matches: &ArgMatches) -> Result<Exit> {
    if matches.value_source("states") == Some(ValueSource::CommandLine) {
        return Err(Error::input("--states is for checking a domain; a search takes --schedules"));
    }
    let given = arguments::given(matches, &registry.option_specs());
    let (check, name) = (SearchCheck::new(registry, &given)?, given.text("algorithm").unwrap_or_default());
    if let Some(graph) = matches.get_one::<String>("replay-graph") {
        check.replay(graph)?;
        print::out(format!("{name} {} on this graph\n", check.promise()))?;
        return Ok(Exit::Success);
    }
    // Shrinking repeats a panic hundreds of times. The failure quotes it, and replaying prints it in full.
    std::panic::set_hook(Box::new(|_| ()));
    let schedules = matches.get_one::<u64>(arguments::SCHEDULES).copied().unwrap_or(DEFAULT_SCHEDULES);
    let counters = check.run(schedules, &std::env::args().next().unwrap_or_default())?;
    print::out(format!(
        "{name} {} under each of {} schedules\n",
        check.promise(),
        print::count(schedules as f64)
    ))?;
    for (counter, total) in counters {
        print::out(format!("  {counter}: {}\n", print::count(total)))?;
        if total == 0.0 {
            print::warn(format_args!(
                "warning: {counter} stayed 0, so the code that counts it was not checked; set options that reach it, or raise --schedules"
            ));
        }
    }
    Ok(Exit::Success)
}

fn check_domain(registry: &Registry, matches: &ArgMatches) -> Result<Exit> {
    let arguments::Input { given, domain, instances, .. } = arguments::input(registry, matches, false)?;
    if matches.contains_id(arguments::SCHEDULES) || matches.contains_id("replay-graph") {
        return Err(Error::input(
            "--schedules and --replay-graph are for checking a search, which takes no input",
        ));
    }
    if let Some(option) =
        ["algorithm", "distribution"].into_iter().find(|option| given.text(option).is_some())
    {
        return Err(Error::input(format!(
            "with an input, check tests its domain and heuristic, so leave out {option}; to test a search, leave out \
             the input"
        )));
    }
    let settings = registry.resolve_whole_domain(domain, &given)?;
    let spec = RunSpec::new(registry, &settings)?;
    let states = matches.get_one::<u32>("states").map_or(0, |&states| states as usize);
    let has_others = instances.len() > 1;
    for instance in instances {
        let problem = spec.checked_problem(domain, &instance, has_others)?;
        let moves = problem.check_heuristic(states, spec.zero_heuristic, spec.limits.memory_per_process(1));
        let moves = print::count(moves.map_err(|error| error.at(&instance.place))? as f64);
        let untested = match spec.has_admissible_heuristic(&problem) {
            true => "",
            false => "; the heuristic is not declared admissible, so that was not tested",
        };
        if !print::out(format!("{}: no contract is broken in {moves} moves{untested}\n", instance.id()))? {
            break;
        }
    }
    Ok(Exit::Success)
}
