//! Reads a result table as parsearch wrote it, or as an editor or a spreadsheet saved it.

use super::table::Table;
use crate::error::{Error, Result, excerpt};
use crate::input::Source;
use crate::input::delimited::{Record, records};
use crate::metrics;
use std::path::Path;

/// A row's last cell as parsearch writes it. The folder's record knows it too, so a row that was cut within it has lost nothing.
pub(crate) const LAST_COLUMN: &str = "instance_hash";
const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];

/// A missing file is an empty table.
pub(crate) fn read_table(path: &Path) -> Result<Table> {
    match std::fs::read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Table::default()),
        Err(error) => Err(Error::io(path, "read it", error).into_input()),
        Ok(bytes) => parse_table(&bytes, path),
    }
}

/// A last line that is torn is left out. Anything else that cannot be read is an error.
pub(crate) fn parse_table(bytes: &[u8], path: &Path) -> Result<Table> {
    let (decoded, _, has_bad_bytes) = encoding_rs::UTF_8.decode(bytes);
    // A file system that crashes may leave zeros in place of the last write.
    let source = Source::new(path.display().to_string(), decoded.trim_end_matches('\0'));
    let text = source.text();
    let separator = separator_of(&source)?;
    let mut table = Table::default();
    table.name = source.name().to_owned();
    table.has_decimal_commas = separator != b',';
    table.needs_rewrite = text.as_bytes() != bytes || separator != b',' || !text.ends_with('\n');

    for record in records(text, separator) {
        let row = Row { record: &record, source: &source, separator };
        if record.is_blank() {
            table.needs_rewrite = true;
        } else if table.columns.is_empty() {
            row.read_header(&mut table, has_bad_bytes)?;
        } else if row.is_torn(&table.columns) {
            table.dropped_line = Some((record.line, table.id(&record.cells).to_owned()));
        } else {
            row.check(&table.columns, has_bad_bytes)?;
            table.needs_rewrite |= record.cells.len() != table.columns.len();
            table.is_unterminated = !record.raw.ends_with('\n');
            table.push(record.cells.iter().take(table.columns.len()).collect(), record.line);
        }
    }
    // Without rows nothing can be lost, and the heading itself may be torn.
    if table.records.is_empty() && table.needs_rewrite {
        let mut empty = Table::default();
        (empty.name, empty.dropped_line) = (table.name, table.dropped_line);
        return Ok(empty);
    }
    Ok(table)
}

/// The separator that makes `run_id` a cell of the first line.
fn separator_of(source: &Source) -> Result<u8> {
    let is_blank = |line: &str| line.chars().all(|letter| letter.is_whitespace() || ",;\"".contains(letter));
    let mut lines = source.lines().filter(|(_, line)| !is_blank(line));
    let Some((number, heading)) = lines.next() else { return Ok(b',') };
    let has_ids = |&separator: &u8| {
        let is_id = |name: &str| name.trim().trim_matches('"').trim().eq_ignore_ascii_case("run_id");
        records(heading, separator).any(|record| record.cells.iter().any(is_id))
    };
    match SEPARATORS.into_iter().find(has_ids) {
        Some(separator) => Ok(separator),
        None if "run_id".starts_with(heading) && lines.next().is_none() => Ok(b','),
        None => {
            let cause =
                "the column run_id is missing; the first line must name the columns, separated by commas";
            Err(Error::input(cause).at(source.place(number)))
        }
    }
}

/// A record with the file that it was read from.
struct Row<'a> {
    record: &'a Record<'a>,
    source: &'a Source,
    separator: u8,
}

impl Row<'_> {
    fn fail(&self, cause: String) -> Error {
        Error::input(cause).at(self.source.place(self.record.line))
    }

    fn read_header(&self, table: &mut Table, has_bad_bytes: bool) -> Result<()> {
        let names: Vec<String> = (1..=self.record.cells.len()).map(|position| position.to_string()).collect();
        self.check(&names, has_bad_bytes)?;
        let is_in_capitals = !self.record.cells.iter().any(|name| name.trim() == "run_id");
        for written in &self.record.cells {
            let own = written.trim().to_lowercase();
            let name = if is_in_capitals || metrics::column(&own).is_some() { &own } else { written.trim() };
            if !name.is_empty() && table.has_column(name) {
                return Err(self.fail(format!("there are two columns called {}; rename one", excerpt(name))));
            }
            table.needs_rewrite |= name != written;
            table.add_column(name);
        }
        Ok(())
    }

    /// Whether this is the last line, and ends before its row does.
    fn is_torn(&self, columns: &[String]) -> bool {
        // The hash is written last, so a row that has it was whole once, and has been edited since.
        let is_hash = |cell: &str| cell.len() == 16 && cell.bytes().all(|byte| byte.is_ascii_hexdigit());
        let has_hash = columns.iter().position(|column| column == LAST_COLUMN).is_some_and(|position| {
            let may_be_hash =
                |at: usize| at == position || at + 1 == position && at + 1 == self.record.cells.len();
            self.record.cells.iter().enumerate().any(|(at, cell)| may_be_hash(at) && is_hash(cell))
        });
        !self.record.raw.contains('\n')
            && !has_hash
            && (self.record.cells.len() < columns.len() || self.record.has_open_quote())
    }

    fn check(&self, columns: &[String], has_bad_bytes: bool) -> Result<()> {
        let column = |position: usize| match columns.get(position) {
            Some(name) if !name.is_empty() => excerpt(name),
            _ => (position + 1).to_string(),
        };
        // A note may have several lines, but no line of it has the cells of a row.
        let holds_a_row = |cell: &str| {
            cell.lines()
                .skip(1)
                .any(|line| 2 * line.matches(char::from(self.separator)).count() >= columns.len().max(8))
        };
        let unclosed = self.record.has_open_quote().then(|| self.record.cells.len() - 1);
        if let Some(position) = self.record.cells.iter().position(holds_a_row).or(unclosed) {
            return Err(
                self.fail(format!("in the column {}, a quotation mark is never closed", column(position)))
            );
        }
        let (cells, count) = (self.record.cells.len(), columns.len());
        if cells < count || self.record.goes_past(count) {
            let place = if cells < count {
                format!("ends before the column {}", column(cells))
            } else {
                format!("goes on past the column {}", column(count - 1))
            };
            return Err(self.fail(format!("this row has {cells} cells for {count} columns, and {place}; mend it, or delete it to repeat its run")));
        }
        match self.record.cells.iter().position(|cell| {
            cell.contains('\0') || has_bad_bytes && cell.contains(char::REPLACEMENT_CHARACTER)
        }) {
            Some(position) => Err(self.fail(format!(
                "the column {} is not UTF-8 text; save the file as CSV in UTF-8",
                column(position)
            ))),
            None => Ok(()),
        }
    }
}
