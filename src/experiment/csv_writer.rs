//! Writes CSV in which a row is one line and users' text stays text.

use crate::error::{Error, Result};
use crate::machine::replace_file;
use crate::metrics::Figures;
use serde_json::Value;
use std::fs::{File, Metadata};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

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

pub(crate) fn write_rows(path: &Path, columns: &[String], rows: &[Figures]) -> Result<()> {
    let lines = rows.iter().flat_map(|row| row_line(columns, row));
    replace_file(path, &line(columns).into_iter().chain(lines).collect::<Vec<u8>>())
}

/// A CSV file that grows by whole rows.
pub(crate) struct Log {
    path: PathBuf,
    file: File,
    columns: Vec<String>,
    /// The file as this log left it.
    stamp: Option<Stamp>,
}

/// A file's inode, length and time of change.
type Stamp = (u64, u64, SystemTime);

fn stamp(metadata: std::io::Result<Metadata>) -> Option<Stamp> {
    let metadata = metadata.ok()?;
    Some((metadata.ino(), metadata.len(), metadata.modified().ok()?))
}

impl Log {
    /// Opens a file that has these `columns`, and ends with a whole line.
    pub fn open(path: PathBuf, columns: Vec<String>) -> Result<Self> {
        let file =
            File::options().append(true).open(&path).map_err(|error| Error::io(&path, "write it", error))?;
        Ok(Self { stamp: stamp(file.metadata()), path, file, columns })
    }

    /// Whether another program has written or replaced the file since the last call, or the last row.
    pub fn notice_change(&mut self) -> bool {
        let now = stamp(self.path.metadata());
        std::mem::replace(&mut self.stamp, now) != now
    }

    pub fn append(&mut self, rows: &[Figures]) -> Result<()> {
        let bytes: Vec<u8> = rows.iter().flat_map(|row| row_line(&self.columns, row)).collect();
        self.file.write_all(&bytes).map_err(|error| Error::io(&self.path, "write it", error))?;
        self.stamp = stamp(self.file.metadata());
        Ok(())
    }
}
