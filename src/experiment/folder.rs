//! The result folder. A run's row in `runs.csv` is written after its workers' rows, so
//! whatever interrupts the runner, a run either has all its rows or counts as not done.

use super::meta::Meta;
use super::rows::{self, Identity};
use super::summary::Summary;
use super::table::{self, Table};
use super::{Config, Plan, Run};
use crate::error::{Error, Result};
use crate::options::{Settings, units};
use crate::registry::{Figures, Outcome, Status, WORKER_FIGURES};
use std::collections::{HashMap, HashSet};
use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

/// A CSV file that grows by whole rows.
struct Log {
    path: PathBuf,
    file: File,
    columns: Vec<String>,
}

impl Log {
    fn open(path: PathBuf, table: Table) -> Result<Self> {
        if table.needs_rewrite {
            table.write(&path)?;
        }
        let file =
            File::options().append(true).open(&path).map_err(|error| Error::io(&path, "write it", error))?;
        Ok(Self { path, file, columns: table.columns })
    }

    fn append(&mut self, rows: &[Figures]) -> Result<()> {
        let bytes: Vec<u8> = rows.iter().flat_map(|row| table::row_line(&self.columns, row)).collect();
        self.file.write_all(&bytes).map_err(|error| Error::io(&self.path, "write it", error))
    }
}

pub(crate) struct Folder<'a> {
    path: PathBuf,
    plan: &'a Plan,
    runs: Log,
    workers: Log,
    done: HashSet<String>,
    /// Held for its lock, which the system releases however this process ends.
    _lock: File,
}

impl<'a> Folder<'a> {
    /// Creates or reopens the folder for `plan`. Nothing has run yet, so any failure is bad input.
    pub fn open(path: &Path, config: &Config, plan: &'a Plan) -> Result<Self> {
        Self::prepare(path, config, plan).map_err(Error::into_input)
    }

    fn prepare(path: &Path, config: &Config, plan: &'a Plan) -> Result<Self> {
        let lock = lock(path)?;
        let earlier = Meta::read(&path.join("meta.json"))?;
        let ours = ["runs.csv", "workers.csv", "instances.csv", "summary.csv"];
        if let Some(file) = ours.iter().find(|file| earlier.is_none() && path.join(file).exists()) {
            return Err(Error::input(format!(
                "it holds a {file} but no meta.json, so it is no result folder; choose another with --out"
            ))
            .at(path.display()));
        }

        let mut runs = Table::read(&path.join("runs.csv"))?;
        runs.widen(&rows::columns(plan.variants.iter().map(|variant| &variant.settings)));
        // A longer config may need longer names to tell its searches apart.
        let names: HashMap<&str, &str> =
            plan.variants.iter().map(|variant| (&*variant.id, &*variant.search)).collect();
        runs.update("search", |table, record| names.get(table.get(record, "variant")).copied());
        let planned: HashMap<&str, &Run> = plan.runs.iter().map(|run| (&*run.id, run)).collect();
        runs.retain(|table, record| {
            planned
                .get(&record[0])
                .is_none_or(|run| !limit_was_raised(table, record, &plan.variants[run.variant].settings))
        });
        let done: HashSet<String> = runs.records.iter().map(|record| record[0].to_owned()).collect();

        let mut workers = Table::read(&path.join("workers.csv"))?;
        workers.widen(
            &["run_id"].iter().chain(WORKER_FIGURES).map(|&column| column.to_owned()).collect::<Vec<_>>(),
        );
        workers.retain(|_, record| done.contains(&record[0]));

        let adds_rows = plan.runs.iter().any(|run| !done.contains(&run.id));
        Meta::new(config, plan, earlier.as_ref(), adds_rows).write(&path.join("meta.json"))?;
        let (runs, workers) =
            (Log::open(path.join("runs.csv"), runs)?, Log::open(path.join("workers.csv"), workers)?);
        Ok(Self { path: path.to_owned(), plan, runs, workers, done, _lock: lock })
    }

    /// The runs of the plan that have no row yet.
    pub fn pending(&self) -> Vec<&'a Run> {
        self.plan.runs.iter().filter(|run| !self.done.contains(&run.id)).collect()
    }

    pub fn record(&mut self, run: &Run, outcome: &Outcome) -> Result<()> {
        let set = &self.plan.sets[run.set];
        let identity = Identity {
            set: &set.name,
            domain: set.domain,
            instance: &set.instances[run.instance],
            search: &self.plan.variants[run.variant].search,
            settings: &self.plan.settings(run),
            repeat: run.repeat,
        };
        let mut workers = outcome.workers.clone();
        workers.iter_mut().for_each(|worker| drop(worker.insert("run_id".to_owned(), run.id.clone().into())));
        if let Some(trace) = &outcome.trace {
            self.write_trace(
                run,
                "timeline",
                &["worker", "time_s", "state", "least_f", "open", "expanded", "idle_s"],
                &trace.timeline,
            )?;
            self.write_trace(run, "flows", &["from", "to", "group_size", "nodes"], &trace.flows)?;
        }
        self.workers.append(&workers)?;
        self.runs.append(&[rows::row(&identity, outcome)])
    }

    fn write_trace(
        &self,
        run: &Run,
        name: &str,
        columns: &[&str],
        rows: &[impl serde::Serialize],
    ) -> Result<()> {
        let path = self.path.join("traces").join(format!("{}.{name}.csv", run.id));
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(table::line(columns));
        let fail = |error: &dyn std::fmt::Display| Error::io(&path, "write it", error);
        rows.iter().try_for_each(|row| writer.serialize(row)).map_err(|error| fail(&error))?;
        std::fs::create_dir_all(self.path.join("traces")).map_err(|error| fail(&error))?;
        table::replace(&path, &writer.into_inner().map_err(|error| fail(&error))?)
    }

    /// Writes `instances.csv` and `summary.csv` from the rows of the plan's runs. Rows that an
    /// earlier config left stay in `runs.csv`, and are not counted.
    pub fn summarize(&self) -> Result<Summary> {
        let summary = Summary::new(self.plan, &Table::read(&self.runs.path)?);
        summary.write(&self.path)?;
        Ok(summary)
    }
}

/// Whether a row stopped at a limit that `settings` now set higher, or no longer set.
fn limit_was_raised(table: &Table, record: &csv::StringRecord, settings: &Settings) -> bool {
    let (limit, amount): (&str, fn(&str) -> Option<u64>) = match table.get(record, "status") {
        status if status == Status::Timeout.name() => {
            ("time_limit", |text| Some(units::duration(text).ok()?.as_nanos() as u64))
        }
        status if status == Status::OutOfMemory.name() => ("memory_limit", |text| units::bytes(text).ok()),
        status if status == Status::ExpansionLimit.name() => ("expansion_limit", units::integer),
        _ => return false,
    };
    match (amount(table.get(record, limit)), settings.text(limit).and_then(amount)) {
        (Some(old), Some(new)) => new > old,
        // Memory has a limit by default, and what that was is not known.
        (old, new) => old != new,
    }
}

fn lock(path: &Path) -> Result<File> {
    let unwritable = |error| Error::io(path, "write the result folder", error);
    std::fs::create_dir_all(path).map_err(unwritable)?;
    let file = File::create(path.join(".lock")).map_err(unwritable)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::input(
            "another parsearch is writing this folder; wait for it, or choose another with --out",
        )
        .at(path.display())),
        // Some network file systems have no locks, and are no less usable for one runner.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
    }
}
