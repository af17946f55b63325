//! The result folder. A run's row in `runs.csv` is written after everything else of that run, so
//! whatever interrupts the runner, a run either has all its rows or counts as not done.

use super::child::Report;
use super::design::{Design, Run};
use super::meta::{Meta, Selection};
use super::plan::Plan;
use super::provenance::Provenance;
use super::rows::{self, Identity};
use super::summary::{self, Summary};
use super::table::{Log, Table};
use crate::error::{Error, Result, excerpt};
use crate::machine::{remove_unfinished_files, replace_file};
use crate::options::{Settings, units};
use crate::run::Status;
use std::collections::{HashMap, HashSet};
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

/// The files that a run may have for itself, each as its folder and what follows the run's id.
pub(super) const RUN_FILES: [(&str, &str); 3] =
    [("stderr", "txt"), ("traces", "timeline.csv"), ("traces", "flows.csv")];

pub(super) fn run_file(folder: &Path, (inner, ending): (&str, &str), run_id: &str) -> PathBuf {
    folder.join(inner).join(format!("{run_id}.{ending}"))
}

pub(crate) struct Folder<'a> {
    path: PathBuf,
    plan: &'a Plan,
    meta: Meta,
    runs: Log,
    workers: Log,
    /// The runs of the plan that had no row when the folder was opened.
    pub pending: Vec<&'a Run>,
    /// Held for its lock, which the system releases however this process ends.
    _lock: File,
}

impl<'a> Folder<'a> {
    /// Creates or reopens the folder for `plan`. Unless `mixed`, it refuses to add rows beside those of
    /// another program, machine or input. `prepare` gets the pending runs before anything is written.
    pub fn open(
        path: &Path,
        plan: &'a Plan,
        mixed: bool,
        prepare: impl FnOnce(&[&Run]) -> Result<()>,
    ) -> Result<Self> {
        // A refused experiment leaves no folder behind, so a new one is made only after `prepare`.
        let is_new = path.try_exists().is_ok_and(|exists| !exists);
        let early_lock = (!is_new).then(|| lock(path)).transpose()?;
        let mut meta = read_meta(path).map_err(Error::into_input)?;
        let mut runs = Table::read(&path.join("runs.csv")).map_err(Error::into_input)?;
        let mut workers = Table::read(&path.join("workers.csv")).map_err(Error::into_input)?;
        let earlier = meta.designs.iter().position(|design| design.tag == plan.design.tag);
        let has_rows = runs.records.iter().any(|record| runs.get(record, "tag") == plan.design.tag);
        let earlier_provenance =
            earlier.filter(|_| has_rows).map(|index| meta.designs[index].provenance.clone());
        let mut design = Design { provenance: earlier_provenance.unwrap_or_default(), ..plan.design.clone() };

        bring_up_to_date(&mut runs, plan);
        let done: HashSet<&str> = runs.records.iter().map(|record| &record[0]).collect();
        workers.widen(&plan.worker_columns);
        workers.retain(|_, record| done.contains(&record[0]));
        let pending: Vec<&Run> = plan.runs.iter().filter(|run| !done.contains(&*run.id)).collect();
        if !pending.is_empty() {
            let current = Provenance::current();
            if !mixed {
                refuse_mixing(&design, &current, &runs, &pending)
                    .map_err(|error| error.at(path.display()))?;
            }
            if !design.provenance.contains(&current) {
                design.provenance.push(current);
            }
        }
        prepare(&pending)?;
        let lock = match early_lock {
            Some(lock) => lock,
            // Tables may have taken minutes to build, in which another runner could make the folder.
            None if path.exists() => return Self::open(path, plan, mixed, (|_| Ok(())) as fn(&[&Run]) -> _),
            None => lock(path)?,
        };

        match earlier {
            Some(index) => meta.designs[index] = design,
            None => meta.designs.push(design),
        }
        meta.summary = Selection::default();
        // They would not agree with the rows until the last run has ended.
        for file in &summary::FILES {
            drop(std::fs::remove_file(path.join(file)));
        }
        meta.write(path)?;
        let (runs, workers) =
            (Log::open(path.join("runs.csv"), runs)?, Log::open(path.join("workers.csv"), workers)?);
        Ok(Self { path: path.to_owned(), plan, meta, runs, workers, pending, _lock: lock })
    }

    pub fn record(&mut self, run: &Run, Report { mut outcome, log }: Report) -> Result<()> {
        let (design, job) = (&self.plan.design, self.plan.job(run));
        let identity = Identity {
            tag: &design.tag,
            set: &design.sets[run.set].name,
            search: &design.variants[run.variant].search,
            variant: &design.variants[run.variant].id,
            job: &job,
            repeat: run.repeat,
        };
        let (timeline, flows) = outcome.trace.take().map(|trace| trace.csv()).unzip();
        for (file, bytes) in RUN_FILES.into_iter().zip([(!log.is_empty()).then_some(log), timeline, flows]) {
            let path = run_file(&self.path, file, &run.id);
            match bytes {
                Some(bytes) => replace_file(&path, &bytes)?,
                // An earlier attempt may have left one.
                None => drop(std::fs::remove_file(path)),
            }
        }
        let mut workers = std::mem::take(&mut outcome.workers);
        for worker in &mut workers {
            drop(worker.insert("run_id".to_owned(), run.id.clone().into()));
        }
        self.workers.append(&workers)?;
        self.runs.append(&[rows::row(&identity, &outcome)])
    }

    /// Writes the summary. Rows that an earlier config left stay in `runs.csv`, and are not counted.
    pub fn summarize(&self) -> Result<Summary> {
        let runs = Table::read(&self.path.join("runs.csv"))?;
        let summary = Summary::new(&self.meta, &runs, Vec::new())?;
        summary.write(&self.path)?;
        Ok(summary)
    }
}

/// The folder's record, or a new one if it has no results.
pub(super) fn read_meta(path: &Path) -> Result<Meta> {
    if let Some(meta) = Meta::read(path)? {
        return Ok(meta);
    }
    match ["runs.csv", "workers.csv"].iter().chain(&summary::FILES).find(|file| path.join(file).exists()) {
        Some(file) => {
            let cause = format!(
                "it holds a {file} but no meta.json, so it is no result folder; choose another with --out"
            );
            Err(Error::input(cause).at(path.display()))
        }
        None => Ok(Meta::new()),
    }
}

/// Gives old rows the plan's columns and names, and drops those that it would run again.
fn bring_up_to_date(runs: &mut Table, plan: &Plan) {
    let variants = &plan.design.variants;
    runs.widen(&plan.run_columns);
    // A longer config may need longer names to tell its searches apart.
    let names: HashMap<&str, &str> =
        variants.iter().map(|variant| (&*variant.id, &*variant.search)).collect();
    runs.update("search", |table, record| names.get(table.get(record, "variant")).copied());
    let planned: HashMap<&str, &Run> = plan.runs.iter().map(|run| (&*run.id, run)).collect();
    runs.retain(|table, record| {
        planned
            .get(&record[0])
            .is_none_or(|run| !limit_was_raised(table, record, &variants[run.variant].settings))
    });
}

fn refuse_mixing(design: &Design, current: &Provenance, runs: &Table, pending: &[&Run]) -> Result<()> {
    // As in the rows, where no text has a line end.
    let plain = |text: &str| text.replace(char::is_control, " ");
    let coming: HashMap<_, &str> = pending
        .iter()
        .map(|run| (&design.sets[run.set], &design.sets[run.set].instances[run.instance]))
        .map(|(set, member)| ((plain(&set.name), plain(&member.id)), &*member.hash))
        .collect();
    let other_input = runs.records.iter().find_map(|record| {
        let [tag, set, instance, hash] =
            ["tag", "set", "instance", "instance_hash"].map(|column| runs.get(record, column));
        (tag == design.tag && *coming.get(&(plain(set), plain(instance)))? != hash).then(|| {
            format!("another input (instance {} of {} has changed)", excerpt(instance), excerpt(set))
        })
    });
    let other_origin = |earlier| current.other_executable(earlier).or_else(|| current.other_machine(earlier));
    match design.provenance.iter().find_map(other_origin).or(other_input) {
        None => Ok(()),
        Some(other) => Err(Error::input(format!(
            "it has rows from {other}. Give a new --tag NAME to run everything again beside them and compare, \
             --out DIR to start afresh, or --allow-mixed to add to them all the same"
        ))),
    }
}

/// Whether a row stopped at a limit that `settings` now set higher, or no longer set.
fn limit_was_raised(table: &Table, record: &csv::StringRecord, settings: &Settings) -> bool {
    let time = |text: &str| Some(units::duration(text).ok()?.as_nanos() as u64);
    let (limit, amount): (&str, fn(&str) -> Option<u64>) =
        match Status::from_name(table.get(record, "status")) {
            Some(Status::Timeout) if table.get(record, "message").contains("setup_limit") => {
                ("setup_limit", time)
            }
            Some(Status::Timeout) => ("time_limit", time),
            Some(Status::OutOfMemory) => ("memory_limit", |text| units::bytes(text).ok()),
            Some(Status::ExpansionLimit) => ("expansion_limit", units::integer),
            _ => return false,
        };
    match (amount(table.get(record, limit)), settings.text(limit).and_then(amount)) {
        (Some(old), Some(new)) => new > old,
        // Memory has a limit by default, and what that was is not known.
        (old, new) => old != new,
    }
}

/// Makes the folder if need be, and keeps every other writer out of it.
pub(super) fn lock(path: &Path) -> Result<File> {
    let unwritable = |error| Error::io(path, "write the result folder", error).into_input();
    std::fs::create_dir_all(path).map_err(unwritable)?;
    let file = File::create(path.join(".lock")).map_err(unwritable)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            let cause = "another parsearch is writing this folder; wait for it, or choose another with --out";
            Err(Error::input(cause).at(path.display()))
        }
        // Some network file systems have no locks, and are no less usable for one runner.
        Err(TryLockError::Error(_)) => Ok(file),
        Ok(()) => {
            remove_unfinished_files(path, std::time::Duration::ZERO);
            Ok(file)
        }
    }
}
