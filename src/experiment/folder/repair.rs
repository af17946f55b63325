//! Restores the ids that a spreadsheet has taken for numbers.
//!
//! An id is sixteen hexadecimal digits, so now and then one looks like `123456789012e345` or has only decimal
//! digits. A spreadsheet then saves it rounded, or in scientific notation. A row's other cells still say which
//! run it is.

use crate::error::{Error, Result, excerpt};
use crate::experiment::ids::run_id;
use crate::experiment::meta::Meta;
use crate::experiment::table::Table;
use std::collections::HashMap;

/// What the folder's record says of a run.
struct Known<'a> {
    variant: &'a str,
    instance_hash: &'a str,
}

pub(super) fn repair_ids(meta: &Meta, runs: &mut Table, details: &mut [Table]) -> Result<()> {
    let mut known = HashMap::new();
    for design in &meta.designs {
        for run in design.runs() {
            let (variant, member) =
                (&design.variants[run.variant], &design.sets[run.set].instances[run.instance]);
            known.insert(run.id, Known { variant: &variant.id, instance_hash: &member.hash });
        }
    }

    // What each rewritten id stands for. Several may have been rewritten alike, and are then `None`.
    let mut rewritten: HashMap<String, Option<String>> = HashMap::new();
    for index in 0..runs.records.len() {
        let record = &runs.records[index];
        let mut id = runs.id(record).to_owned();
        if !known.contains_key(&id) {
            let [instance, hash, variant, seed] =
                ["instance", "instance_hash", "variant", "seed"].map(|column| runs.get(record, column));
            let recomputed = seed.parse().ok().map(|seed| run_id(instance, hash, variant, seed));
            match recomputed.filter(|recomputed| known.contains_key(recomputed)) {
                Some(recomputed) => {
                    let old = std::mem::replace(&mut id, recomputed);
                    rewritten.entry(old).and_modify(|own| *own = None).or_insert(Some(id.clone()));
                    runs.set(index, "run_id", &id);
                }
                // It is a run of an earlier config.
                None if is_id(&id) => continue,
                None => return Err(lost_id(&id).at(runs.place(record))),
            }
        }
        runs.set(index, "variant", known[&id].variant);
        runs.set(index, "instance_hash", known[&id].instance_hash);
    }

    for table in details {
        for index in 0..table.records.len() {
            let record = &table.records[index];
            match rewritten.get(table.id(record)).cloned().flatten() {
                Some(id) => table.set(index, "run_id", &id),
                None if is_id(table.id(record)) => {}
                None => return Err(lost_id(table.id(record)).at(table.place(record))),
            }
        }
    }
    Ok(())
}

fn is_id(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn lost_id(text: &str) -> Error {
    Error::input(format!(
        "the column run_id holds {:?}, which is no id, and the row's other cells name no run. A spreadsheet may have \
         rewritten it as a number; restore it, or delete the row",
        excerpt(text)
    ))
}
