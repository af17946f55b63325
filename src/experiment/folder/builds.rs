//! Which build made which rows: warns of stale ones, refuses to mix builds unasked, and chooses what `--rerun` repeats.

use crate::error::{Error, Result, excerpt};
use crate::experiment::design::{Design, Run, Variant};
use crate::experiment::names::split_names;
use crate::experiment::plan::Plan;
use crate::experiment::provenance::Provenance;
use crate::experiment::table::Table;
use std::collections::{BTreeSet, HashMap, HashSet};

/// How `run` may treat the rows that a folder already has.
#[derive(Clone, Copy, Default)]
pub(crate) struct Resumption<'a> {
    pub allows_mixing: bool,
    /// The searches to run again, separated by commas.
    pub rerun: Option<&'a str>,
}

/// The ids of the variants that `names` select: by their search's name, or by its algorithm, distribution or heuristic.
pub(super) fn variants_named(design: &Design, names: &str) -> Result<BTreeSet<String>> {
    let tag = format!(" [{}]", design.tag);
    let names_of = |variant: &'_ Variant| {
        let parts = ["algorithm", "distribution", "heuristic"]
            .into_iter()
            .filter_map(|option| variant.settings.text(option));
        let own = [&*variant.search, variant.search.trim_end_matches(&tag)];
        parts.chain(own).map(str::to_owned).collect::<Vec<_>>()
    };
    let known: Vec<String> = design.variants.iter().flat_map(names_of).collect();
    let wanted = split_names(names, &known.iter().map(String::as_str).collect())?;
    let is_wanted = |variant: &&Variant| names_of(variant).iter().any(|name| wanted.contains(&&**name));
    Ok(design.variants.iter().filter(is_wanted).map(|variant| variant.id.clone()).collect())
}

/// A warning if rows that count toward the plan come from another executable than this one.
pub(super) fn stale_rows(design: &Design, plan: &Plan, runs: &Table, current: &Provenance) -> Option<String> {
    let planned: HashMap<&str, &Run> = plan.runs.iter().map(|run| (&*run.id, run)).collect();
    let (mut count, mut searches, mut origin) = (0, BTreeSet::new(), None);
    for record in &runs.records {
        let Some(run) = planned.get(runs.id(record)) else { continue };
        if let Some(other) = design
            .builds_of(runs.number(record, "build"))
            .iter()
            .find_map(|build| current.other_executable(build))
        {
            count += 1;
            searches.insert(design.variants[run.variant].settings.text("algorithm").unwrap_or_default());
            origin.get_or_insert(other);
        }
    }
    Some(format!(
        "{count} rows of {} were made by another build, and are reused: they come from {}. If what they run has changed, \
         --rerun NAMES runs those searches again, and --tag NAME runs everything again beside them",
        Vec::from_iter(searches).join(", "),
        origin?
    ))
}

/// Refuses to add rows beside those of another executable, machine or input. `--rerun` accepts this executable
/// once and for all.
pub(super) fn refuse_mixing(
    design: &Design,
    current: &Provenance,
    runs: &Table,
    pending: &[&Run],
) -> Result<()> {
    // As in the rows, where no text has a line end.
    let plain = |text: &str| text.replace(char::is_control, " ").trim().to_owned();
    let mut coming = HashMap::new();
    for run in pending {
        let (set, member) = (&design.sets[run.set], &design.sets[run.set].instances[run.instance]);
        coming.insert((plain(&set.name), plain(&member.id)), &*member.hash);
    }
    let own_rows = || runs.records.iter().filter(|record| runs.get(record, "tag") == design.tag);
    let other_input = own_rows().find_map(|record| {
        let [set, instance, hash] =
            ["set", "instance", "instance_hash"].map(|column| runs.get(record, column));
        (*coming.get(&(plain(set), plain(instance)))? != hash).then(|| {
            format!("another input (instance {} of {} has changed)", excerpt(instance), excerpt(set))
        })
    });

    let numbers: HashSet<Option<u64>> =
        own_rows().map(|record| runs.number(record, "build").map(|number| number as u64)).collect();
    let builds = || numbers.iter().flat_map(|number| design.builds_of(number.map(|number| number as f64)));
    let is_accepted =
        design.reruns.iter().any(|rerun| design.builds_of(Some(rerun.build as f64)).contains(current));
    let other_executable =
        builds().filter(|_| !is_accepted).find_map(|build| current.other_executable(build));
    let rerun = if other_executable.is_some() {
        "--rerun NAMES to replace the rows of the searches that have changed, "
    } else {
        ""
    };
    match other_executable.or_else(|| builds().find_map(|build| current.other_machine(build))).or(other_input)
    {
        None => Ok(()),
        Some(other) => Err(Error::input(format!(
            "it has rows from {other}. Give {rerun}a new --tag NAME to run everything again beside them and compare, \
             --out DIR to start afresh, or --allow-mixed to add to them all the same"
        ))),
    }
}
