//! Summarises result folders after the fact: one in place, or several, such as shards, into a new one.

use super::design::Design;
use super::folder::{self, RUN_FILES, run_file};
use super::meta::{Meta, Selection};
use super::summary::{Notice, Summary};
use super::table::Table;
use crate::error::{Error, Result};
use crate::machine::replace_file;
use crate::options::Settings;
use crate::run::{LIMITS, Status};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

fn read(folder: &Path) -> Result<Meta> {
    let meta = Meta::read(folder).map_err(Error::into_input)?;
    meta.ok_or_else(|| Error::input("it has no meta.json, and so is no result folder").at(folder.display()))
}

fn table(folder: &Path, name: &str) -> Result<Table> {
    Table::read(&folder.join(name)).map_err(Error::into_input)
}

/// Writes the summary of a folder anew.
pub(crate) fn in_place(folder: &Path, selection: Selection) -> Result<Summary> {
    read(folder)?;
    let _lock = folder::lock(folder)?;
    let mut meta = read(folder)?;
    meta.summary = selection;
    let summary = Summary::new(&meta, &table(folder, "runs.csv")?, Vec::new())?;
    meta.write(folder)?;
    summary.write(folder)?;
    Ok(summary)
}

/// Makes `out` a result folder with the runs of `folders`. For each tag, the first of them that has it
/// says which runs there are. Unless `mixed`, all must come from one executable.
pub(crate) fn into(folders: &[PathBuf], out: &Path, selection: Selection, mixed: bool) -> Result<Summary> {
    let (mut meta, mut notices) = (Meta::new(), Vec::new());
    meta.summary = selection;
    for folder in folders {
        for design in read(folder)?.designs {
            if !adopt(&mut meta, design, mixed).map_err(|error| error.at(folder.display()))? {
                notices.push(Notice::warning(
                    "mixed",
                    format!("{} ran under other limits than the first folder", folder.display()),
                ));
            }
        }
    }
    let planned: HashSet<String> = meta.designs.iter().flat_map(Design::runs).map(|run| run.id).collect();
    let (mut runs, mut workers) = (Table::default(), Table::default());
    let mut origins: HashMap<String, &Path> = HashMap::new();
    for folder in folders {
        let (mut own, mut taken) = (table(folder, "runs.csv")?, HashSet::new());
        let (mut foreign, mut repeated) = (0, 0);
        own.retain(|_, record| {
            let id = &record[0];
            foreign += usize::from(!planned.contains(id));
            repeated += usize::from(origins.contains_key(id));
            planned.contains(id) && !origins.contains_key(id) && {
                origins.insert(id.to_owned(), folder);
                taken.insert(id.to_owned())
            }
        });
        notices.extend(Notice::left_out(foreign, repeated, &folder.display().to_string()));
        runs.append(own);
        let mut own = table(folder, "workers.csv")?;
        own.retain(|_, record| taken.contains(&record[0]));
        workers.append(own);
    }
    runs.widen(&["run_id".to_owned()]);
    workers.widen(&["run_id".to_owned()]);
    let summary = Summary::new(&meta, &runs, notices)?;

    let _lock = folder::lock(out)?;
    folder::read_meta(out)?;
    if !holds_all(&runs, &table(out, "runs.csv")?) {
        return Err(Error::input("it has rows that this would overwrite; choose another with --out")
            .at(out.display()));
    }
    meta.write(out)?;
    for (id, folder) in &origins {
        for file in RUN_FILES {
            if let Ok(bytes) = std::fs::read(run_file(folder, file, id)) {
                replace_file(&run_file(out, file, id), &bytes)?;
            }
        }
    }
    workers.write(&out.join("workers.csv"))?;
    runs.write(&out.join("runs.csv"))?;
    summary.write(out)?;
    Ok(summary)
}

/// Whether each row of `old` is among `new`, or was stopped by a limit and has been run again.
fn holds_all(new: &Table, old: &Table) -> bool {
    let by_id: HashMap<&str, _> = new.records.iter().map(|record| (&record[0], record)).collect();
    old.records.iter().all(|record| {
        by_id.get(&record[0]).is_some_and(|other| {
            Status::from_name(old.get(record, "status")).is_some_and(Status::is_limit)
                || old
                    .columns
                    .iter()
                    .all(|column| column == "search" || old.get(record, column) == new.get(other, column))
        })
    })
}

/// Adds a folder's design to `meta`. False if its limits differ from those of the first with its tag.
fn adopt(meta: &mut Meta, design: Design, mixed: bool) -> Result<bool> {
    let Some(first) = meta.designs.iter_mut().find(|first| first.tag == design.tag) else {
        meta.designs.push(Design { shard: None, ..design });
        return Ok(true);
    };
    for provenance in design.provenance {
        let other = first.provenance.iter().find_map(|earlier| provenance.other_executable(earlier));
        if let Some(other) = other.filter(|_| !mixed) {
            return Err(Error::input(format!(
                "the folders before it have rows from {other}. Run each build with a --tag of its own \
                 to compare \
                 them, or give --allow-mixed"
            )));
        }
        if !first.provenance.contains(&provenance) {
            first.provenance.push(provenance);
        }
    }
    let settings: HashMap<&str, _> =
        first.variants.iter().map(|variant| (&*variant.id, &variant.settings)).collect();
    let alike =
        |own: &Settings, other: &Settings| LIMITS.iter().all(|limit| own.text(limit) == other.text(limit));
    Ok(design
        .variants
        .iter()
        .all(|own| settings.get(&*own.id).is_none_or(|other| alike(&own.settings, other))))
}
