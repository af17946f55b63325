//! A result table in memory, with every column and cell that its file had.

use super::csv_writer::{cell, line};
use crate::error::Result;
use crate::machine::replace_file;
use csv::StringRecord;
use std::collections::HashMap;
use std::path::Path;

/// Its cells are as in the file, so text still has its guard against spreadsheets.
#[derive(Clone, Default)]
pub(crate) struct Table {
    /// What messages call its file.
    pub name: String,
    pub columns: Vec<String>,
    positions: HashMap<String, usize>,
    /// One may be shorter than `columns`, and its last cells are then empty.
    pub records: Vec<StringRecord>,
    /// Whether it was saved by a program that separates cells otherwise, and so may write 0.5 as 0,5.
    pub has_decimal_commas: bool,
    /// Whether rows cannot simply be appended to its file.
    pub needs_rewrite: bool,
    /// The number of a last line that was cut short and is left out, and what remains of its run's id.
    pub dropped_line: Option<(usize, String)>,
    /// Whether its last row has no line end, so that the last cell may have lost digits.
    pub is_unterminated: bool,
}

impl Table {
    pub fn add_column(&mut self, column: &str) {
        self.positions.insert(column.to_owned(), self.columns.len());
        self.columns.push(column.to_owned());
    }

    pub fn has_column(&self, column: &str) -> bool {
        self.positions.contains_key(column)
    }

    /// Does nothing unless it has the `old` column and lacks the `new` one.
    pub fn rename_column(&mut self, old: &str, new: &str) {
        if !self.has_column(new)
            && let Some(position) = self.positions.remove(old)
        {
            self.positions.insert(new.to_owned(), position);
            self.columns[position] = new.to_owned();
            self.needs_rewrite = true;
        }
    }

    /// Adds a row that stands on this line of the file.
    pub fn push(&mut self, mut record: StringRecord, line: usize) {
        let mut position = csv::Position::new();
        position.set_line(line as u64);
        record.set_position(Some(position));
        self.records.push(record);
    }

    /// `file:line` of a row.
    pub fn place(&self, record: &StringRecord) -> String {
        format!("{}:{}", self.name, record.position().map_or(1, csv::Position::line))
    }

    /// Adds those of `columns` that it lacks.
    pub fn widen(&mut self, columns: &[String]) {
        for column in columns {
            if !self.has_column(column) {
                self.add_column(column);
                self.needs_rewrite = true;
            }
        }
    }

    /// Makes `column` the last, if it has it.
    pub fn move_to_end(&mut self, column: &str) {
        let Some(&moved) = self.positions.get(column).filter(|&&position| position + 1 < self.columns.len())
        else {
            return;
        };
        let order: Vec<usize> =
            (0..self.columns.len()).filter(|&position| position != moved).chain([moved]).collect();
        for record in &mut self.records {
            *record = order.iter().map(|&position| record.get(position).unwrap_or_default()).collect();
        }
        let columns = std::mem::take(&mut self.columns);
        for position in order {
            self.add_column(&columns[position]);
        }
        self.needs_rewrite = true;
    }

    /// The text of a cell; empty if the column is missing.
    pub fn get<'a>(&self, record: &'a StringRecord, column: &str) -> &'a str {
        let text = self.positions.get(column).and_then(|&position| record.get(position)).unwrap_or_default();
        let text = text.trim();
        text.strip_prefix('\'').unwrap_or(text)
    }

    pub fn id<'a>(&self, record: &'a StringRecord) -> &'a str {
        self.get(record, "run_id")
    }

    /// The number in a cell of a checked table, unless it is empty.
    pub fn number(&self, record: &StringRecord, column: &str) -> Option<f64> {
        self.get(record, column).parse().ok()
    }

    /// Changes one cell of the row at `index`.
    pub fn set(&mut self, index: usize, column: &str, text: &str) {
        let (Some(&position), record) = (self.positions.get(column), &self.records[index]) else { return };
        if self.get(record, column) != text {
            let new = cell(Some(&text.into()));
            let cells = (0..self.columns.len())
                .map(|at| if at == position { &new } else { record.get(at).unwrap_or_default() });
            let mut changed: StringRecord = cells.collect();
            changed.set_position(record.position().cloned());
            self.records[index] = changed;
            self.needs_rewrite = true;
        }
    }

    /// Takes out the rows that `wanted` accepts, as a table with the same columns.
    pub fn split_off(&mut self, mut wanted: impl FnMut(&Self, &StringRecord) -> bool) -> Self {
        let records = std::mem::take(&mut self.records);
        let mut taken = self.clone();
        (taken.records, self.records) = records.into_iter().partition(|record| wanted(self, record));
        self.needs_rewrite |= !taken.records.is_empty();
        taken
    }

    /// Adds the rows of `other`, and its columns.
    pub fn append(&mut self, other: Self) {
        // Columns without a name cannot be matched, so each stays a column of its own.
        let mut sources = vec![None; self.columns.len()];
        for (source, column) in other.columns.iter().enumerate() {
            match self.positions.get(column).filter(|_| !column.is_empty()) {
                Some(&position) => sources[position] = Some(source),
                None => {
                    self.add_column(column);
                    sources.push(Some(source));
                }
            }
        }
        for record in &other.records {
            self.records.push(
                sources
                    .iter()
                    .map(|source| source.and_then(|at| record.get(at)).unwrap_or_default())
                    .collect(),
            );
        }
        self.needs_rewrite = true;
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
