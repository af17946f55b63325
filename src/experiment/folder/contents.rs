//! All that a result folder holds, read and checked as a whole.

use super::cells::{check_cells, check_columns, check_solved_runs, restore_decimal_points};
use super::files::copy_run_files;
use super::headings::follow_headings;
use super::repair::repair_ids;
use crate::error::{Error, Result};
use crate::experiment::csv_reader::{LAST_COLUMN, read_table};
use crate::experiment::meta::{Meta, OwnColumns};
use crate::experiment::summary;
use crate::experiment::table::Table;
use crate::metrics;
use csv::StringRecord;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub(crate) struct Contents {
    pub meta: Meta,
    pub runs: Table,
    /// The tables of [`DETAIL_FILES`].
    pub details: [Table; 2],
}

/// The files that have any number of rows for a run. A run's rows in them are written before its row in `runs.csv`.
pub(crate) const DETAIL_FILES: [&str; 2] = ["workers.csv", "solutions.csv"];

impl Contents {
    pub fn new() -> Self {
        Self { meta: Meta::new(), runs: Table::default(), details: Default::default() }
    }

    /// `None` if the folder holds no results, or does not exist. It writes nothing.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let Some(mut meta) = Meta::read(folder).map_err(Error::into_input)? else {
            return match ["runs.csv", "workers.csv"]
                .iter()
                .chain(&summary::FILES)
                .find(|file| folder.join(file).exists())
            {
                Some(file) => {
                    let cause = format!(
                        "it holds a {file} but no meta.json, so it is no result folder; choose another with --out"
                    );
                    Err(Error::input(cause).at(folder.display()))
                }
                None => Ok(None),
            };
        };
        let mut runs = read_table(&folder.join("runs.csv"))?;
        let mut workers = read_table(&folder.join(DETAIL_FILES[0]))?;
        // Without anytime searches, a file of that name is the user's.
        let has_anytime = meta
            .designs
            .iter()
            .flat_map(|design| &design.variants)
            .any(|variant| variant.settings.is_on("anytime"));
        let mut solutions = if has_anytime || !meta.columns.solutions.is_empty() {
            read_table(&folder.join(DETAIL_FILES[1]))?
        } else {
            Table::default()
        };
        follow_headings(&mut meta, &mut runs, &mut workers, &[]);
        let counters: Vec<&str> =
            meta.designs.iter().flat_map(|design| &design.counters).map(String::as_str).collect();
        for (table, columns) in [
            (&mut runs, &meta.columns.runs),
            (&mut workers, &meta.columns.workers),
            (&mut solutions, &meta.columns.solutions),
        ] {
            check_columns(table, columns)?;
            check_cells(table, columns, &counters)?;
        }
        restore_decimal_points(&mut runs, &meta);
        check_solved_runs(&runs)?;
        let mut details = [workers, solutions];
        repair_ids(&meta, &mut runs, &mut details)?;
        let mut contents = Self { meta, runs, details };
        contents.drop_doubtful_rows();
        Ok(Some(contents))
    }

    /// As [`Self::read`], for a folder that must hold results.
    pub fn read_existing(folder: &Path) -> Result<Self> {
        let missing = || Error::input("it has no meta.json, and so is no result folder").at(folder.display());
        if !folder.join("meta.json").exists() {
            return Err(missing());
        }
        Self::read(folder)?.ok_or_else(missing)
    }

    /// Refuses to take over a column that the user has filled, and whose name the program has come to use.
    pub fn refuse_taken_columns(&self, wanted: &OwnColumns) -> Result<()> {
        let own = &self.meta.columns.runs;
        for column in &wanted.runs {
            // An interrupted merge lists no columns, and an interrupted opening has numbered the first build.
            let is_new = metrics::column(column).is_some() && !own.is_empty() && !own.contains(column);
            let is_users =
                |record| !matches!((&**column, self.runs.get(record, column)), (_, "") | ("build", "1"));
            if is_new && self.runs.records.iter().any(is_users) {
                let cause = format!("parsearch now writes a column called {column}; give yours another name");
                return Err(Error::input(cause).at(format!("{}:1", self.runs.name)));
            }
        }
        Ok(())
    }

    /// Gives the tables these columns too, which parsearch then looks after.
    pub fn widen(&mut self, columns: &OwnColumns) {
        self.runs.widen(&columns.runs);
        self.details[0].widen(&columns.workers);
        self.details[1].widen(&columns.solutions);
        self.meta.columns.extend(columns);
    }

    /// Takes out the runs whose rows `wanted` accepts, with their details.
    pub fn split_off(&mut self, wanted: impl FnMut(&Table, &StringRecord) -> bool) -> Self {
        let runs = self.runs.split_off(wanted);
        let kept: HashSet<&str> = self.runs.records.iter().map(|record| self.runs.id(record)).collect();
        let ids: HashSet<&str> =
            runs.records.iter().map(|record| runs.id(record)).filter(|id| !kept.contains(id)).collect();
        let details =
            self.details.each_mut().map(|own| own.split_off(|table, record| ids.contains(table.id(record))));
        Self { meta: self.meta.clone(), runs, details }
    }

    /// Saves rows that are about to leave `folder` as a result folder of their own inside it, and gives its path.
    pub fn set_aside(self, folder: &Path) -> Result<PathBuf> {
        let numbered = (1..).map(|number: u64| folder.join("replaced").join(number.to_string()));
        let aside = numbered.into_iter().find(|path| !path.exists()).unwrap_or_default();
        for record in &self.runs.records {
            copy_run_files(folder, self.runs.id(record), &aside, self.runs.id(record))?;
        }
        self.write_whole(&aside)?;
        Ok(aside)
    }

    /// Writes all of it into a new folder.
    pub fn write_whole(mut self, folder: &Path) -> Result<()> {
        for table in self.details.iter_mut().chain([&mut self.runs]) {
            table.needs_rewrite = true;
        }
        self.write(folder, &OwnColumns::default())
    }

    /// Writes what has changed. Whenever this is interrupted, the folder can be read and has lost no row.
    /// `on_disk` are the columns that its record lists so far.
    pub fn write(&mut self, folder: &Path, on_disk: &OwnColumns) -> Result<()> {
        // The record lists a new column only once the tables have it.
        let columns = std::mem::replace(&mut self.meta.columns, on_disk.clone());
        self.meta.write(folder)?;
        self.runs.move_to_end(LAST_COLUMN);
        for (table, name) in
            [(&mut self.runs, "runs.csv")].into_iter().chain(self.details.iter_mut().zip(DETAIL_FILES))
        {
            if std::mem::take(&mut table.needs_rewrite) && !table.columns.is_empty() {
                table.write(&folder.join(name))?;
            }
        }
        self.meta.columns = columns;
        if self.meta.columns == *on_disk { Ok(()) } else { self.meta.write(folder) }
    }
}
