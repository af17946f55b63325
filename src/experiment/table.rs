//! CSV files in which a row is one line and users' text stays text.

use crate::error::{Error, Result};
use crate::machine::replace_file;
use crate::metrics::Figures;
use serde_json::Value;
use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

/// A spreadsheet would run a cell that starts with one of these, so it gets a leading apostrophe.
/// One that already starts with an apostrophe gets another, so that reading can undo this.
const GUARDED: [char; 5] = ['=', '+', '-', '@', '\''];

pub(crate) fn cell(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => {
            let text = text.replace(char::is_control, " ");
            if text.trim_start().starts_with(GUARDED) { format!("'{text}") } else { text }
        }
        Some(Value::Number(number)) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Some(Value::Array(values)) => {
            values.iter().map(|value| cell(Some(value))).collect::<Vec<_>>().join(" ")
        }
        Some(other) => other.to_string(),
    }
}

/// Cells as one line of CSV.
pub(crate) fn line(cells: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(1024).from_writer(Vec::new());
    writer.write_record(cells).expect("memory can be written to");
    writer.into_inner().expect("memory can be written to")
}

pub(crate) fn row_line(columns: &[String], row: &Figures) -> Vec<u8> {
    line(columns.iter().map(|column| cell(row.get(column))))
}

pub(super) fn write(path: &Path, columns: &[String], rows: &[Figures]) -> Result<()> {
    let lines = rows.iter().flat_map(|row| row_line(columns, row));
    replace_file(path, &line(columns).into_iter().chain(lines).collect::<Vec<u8>>())
}

/// A CSV file as read, with its cells still guarded.
#[derive(Default)]
pub(crate) struct Table {
    pub columns: Vec<String>,
    positions: HashMap<String, usize>,
    pub records: Vec<csv::StringRecord>,
    /// Whether the file differs from what [`Self::write`] would give.
    pub needs_rewrite: bool,
}

impl Table {
    /// A missing file is an empty table. A last line without its end is torn, and is left out.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            other => other.map_err(|error| Error::io(path, "read it", error))?,
        };
        Self::parse(&bytes, path)
    }

    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let damaged = |error: csv::Error| {
            let line = error.position().map_or(1, csv::Position::line);
            Error::input(format!("this row is damaged; mend or delete it ({error})"))
                .at(format!("{}:{line}", path.display()))
        };
        let mut reader = csv::Reader::from_reader(&bytes[..whole]);
        let mut table = Self { needs_rewrite: whole < bytes.len() || whole == 0, ..Self::default() };
        for column in reader.headers().map_err(damaged)? {
            table.add_column(column);
        }
        if whole > 0 && table.columns.first().is_none_or(|first| first != "run_id") {
            return Err(Error::input(
                "its first column is not run_id; was it saved by a spreadsheet with another separator?",
            )
            .at(format!("{}:1", path.display())));
        }
        table.records = reader.into_records().collect::<Result<_, _>>().map_err(damaged)?;
        // Spreadsheets leave rows of empty cells.
        table.retain(|_, record| record.iter().any(|cell| !cell.is_empty()));
        Ok(table)
    }

    fn add_column(&mut self, column: &str) {
        self.positions.insert(column.to_owned(), self.columns.len());
        self.columns.push(column.to_owned());
    }

    /// Adds those of `columns` that it lacks.
    pub fn widen(&mut self, columns: &[String]) {
        for column in columns {
            if !self.positions.contains_key(column) {
                self.add_column(column);
                self.needs_rewrite = true;
            }
        }
    }

    /// The text of a cell; empty if the column is missing.
    pub fn get<'a>(&self, record: &'a csv::StringRecord, column: &str) -> &'a str {
        let text = self.positions.get(column).and_then(|&position| record.get(position)).unwrap_or_default();
        text.strip_prefix('\'').unwrap_or(text)
    }

    pub fn number(&self, record: &csv::StringRecord, column: &str) -> Option<f64> {
        self.get(record, column).parse().ok()
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&Self, &csv::StringRecord) -> bool) {
        let mut records = std::mem::take(&mut self.records);
        let before = records.len();
        records.retain(|record| keep(self, record));
        self.needs_rewrite |= records.len() < before;
        self.records = records;
    }

    /// Sets `column` in each row for which `text` gives a value.
    pub fn update<'a>(&mut self, column: &str, text: impl Fn(&Self, &csv::StringRecord) -> Option<&'a str>) {
        let Some(&position) = self.positions.get(column) else { return };
        for index in 0..self.records.len() {
            let record = &self.records[index];
            let Some(new) = text(self, record).map(|text| cell(Some(&text.into()))) else { continue };
            if record.get(position) != Some(&new) {
                self.records[index] = record
                    .iter()
                    .enumerate()
                    .map(|(at, old)| if at == position { &new } else { old })
                    .collect();
                self.needs_rewrite = true;
            }
        }
    }

    /// Adds the rows of `other`, and its columns.
    pub fn append(&mut self, other: Self) {
        self.widen(&other.columns);
        let sources: Vec<Option<usize>> =
            self.columns.iter().map(|column| other.positions.get(column).copied()).collect();
        let moved = |record: &csv::StringRecord| {
            sources.iter().map(|source| source.and_then(|at| record.get(at)).unwrap_or_default()).collect()
        };
        self.records.extend(other.records.iter().map(moved));
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut bytes = line(&self.columns);
        for record in &self.records {
            bytes.extend(line(
                (0..self.columns.len()).map(|position| record.get(position).unwrap_or_default()),
            ));
        }
        replace_file(path, &bytes)
    }
}

/// A CSV file that grows by whole rows.
pub(super) struct Log {
    path: PathBuf,
    file: File,
    columns: Vec<String>,
}

impl Log {
    /// Opens the file at `path`, once it holds what `table` does.
    pub fn open(path: PathBuf, table: Table) -> Result<Self> {
        if table.needs_rewrite {
            table.write(&path)?;
        }
        let file =
            File::options().append(true).open(&path).map_err(|error| Error::io(&path, "write it", error))?;
        Ok(Self { path, file, columns: table.columns })
    }

    pub fn append(&mut self, rows: &[Figures]) -> Result<()> {
        let bytes: Vec<u8> = rows.iter().flat_map(|row| row_line(&self.columns, row)).collect();
        self.file.write_all(&bytes).map_err(|error| Error::io(&self.path, "write it", error))
    }
}
