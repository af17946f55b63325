//! `parsearch list`.

use super::{Exit, print};
use crate::distribution::Capability;
use crate::error::Result;
use crate::input::Source;
use crate::options::Settings;
use crate::registry::{DomainEntry, Problem, Registry};

fn example(registry: &Registry, domain: &DomainEntry) -> Option<Problem> {
    let instances = domain.instances(&[Source::new("example", domain.example?)], &Settings::new()).ok()?;
    domain.problem(&instances[0], &registry.resolve(Some(domain), &Settings::new()).ok()?).ok()
}

pub(super) fn list(registry: &Registry) -> Result<Exit> {
    let examples: Vec<_> =
        registry.domains.iter().map(|domain| (domain.name, example(registry, domain))).collect();
    let with_domains = |name: &str, help: &str, needs: &[Capability]| {
        let supports = |problem: &Option<Problem>| {
            problem.as_ref().is_some_and(|problem| needs.iter().all(|&need| problem.has(need)))
        };
        let names: Vec<&str> =
            examples.iter().filter(|(_, problem)| supports(problem)).map(|(name, _)| *name).collect();
        vec![
            name.to_owned(),
            if needs.is_empty() { "any domain".to_owned() } else { names.join(", ") },
            help.to_owned(),
        ]
    };
    let row = |cells: &[&str]| cells.iter().map(|&cell| cell.to_owned()).collect::<Vec<_>>();
    let domains = || registry.domains.iter();
    let heuristics = domains()
        .flat_map(|domain| domain.heuristics.iter().map(|(name, help)| row(&[name, domain.name, help])));
    let sections: [(&str, Vec<Vec<String>>); 6] = [
        ("Domains (--domain)", domains().map(|domain| row(&[domain.name, domain.help])).collect()),
        (
            "Built-in sets",
            domains()
                .flat_map(|domain| domain.sets.iter().map(|(name, help, _)| row(&[name, domain.name, help])))
                .collect(),
        ),
        (
            "Heuristics (--heuristic)",
            heuristics.chain([row(&["zero", "any domain", "no estimate"])]).collect(),
        ),
        (
            "Searches (--algorithm)",
            registry
                .searches
                .iter()
                .map(|entry| with_domains(entry.name, entry.help, &entry.needs))
                .collect(),
        ),
        (
            "Distributions for hda (--distribution)",
            registry
                .distributions
                .iter()
                .map(|entry| match entry.domain {
                    Some(own) => row(&[entry.name, own, entry.help]),
                    None => with_domains(entry.name, entry.help, &entry.needs),
                })
                .collect(),
        ),
        (
            "Backends (--backend)",
            vec![
                row(&["threads", "any search", "a real thread per worker"]),
                row(&["sim", "all but ida", "a deterministic simulator of up to 4,096 workers"]),
                row(&[
                    "mpi",
                    "hda",
                    if cfg!(feature = "mpi") {
                        "a process per worker, on any number of machines"
                    } else {
                        "not in this build; it needs --features mpi"
                    },
                ]),
            ],
        ),
    ];
    let text: String = sections
        .iter()
        .map(|(title, rows)| format!("{title}\n{}\n", print::columns(rows, usize::MAX)))
        .collect();
    print::out(text + "`parsearch solve --help` lists the options.\n")?;
    Ok(Exit::Success)
}
