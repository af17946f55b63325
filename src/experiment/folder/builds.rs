//! Which build made which rows: warns of stale ones, and refuses to mix builds unasked.

use crate::error::{Error, Result, excerpt};
use crate::experiment::design::{Design, Run};
use crate::experiment::plan::Plan;
use crate::experiment::provenance::Provenance;
use crate::experiment::table::Table;
use std::collections::{BTreeSet, HashMap, HashSet};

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
