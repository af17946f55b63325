//! A CSV with a header. The board is in one column, or in a numbered column per cell.

use super::parts::{Entries, Entry, Hints, board_of_rows};
use super::single::{self, one_board};
use super::words::tile;
use crate::domains::tiles::board::Size;
use crate::error::{Error, Result, excerpt};
use crate::input::Source;
use crate::options::units;
use csv::StringRecord;

const BOARD: &[&str] =
    &["tiles", "board", "state", "start", "puzzle", "initial", "initialstate", "startstate"];
const ID: &[&str] = &["id", "name", "instance", "no", "number", "index"];
const COST: &[&str] = &["optimal", "optimum", "cost", "optimalcost", "length", "optimallength"];
const GOAL: &[&str] =
    &["goal", "goalstate", "goalboard", "goaltiles", "target", "targetstate", "final", "finalstate"];
/// A title may stand above the header, within this many lines.
const LATEST_HEADER: usize = 20;

pub(super) struct Header {
    line: usize,
    delimiter: u8,
    names: Vec<String>,
}

impl Header {
    fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.names.iter().position(|own| own == name))
    }

    /// The columns named like `t0`, `t1`, ..., in the order of their numbers.
    fn cell_columns(&self) -> Vec<usize> {
        let numbered = |name: &String| {
            let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
            name[stem.len()..]
                .parse::<u32>()
                .ok()
                .filter(|_| ["t", "c", "p", "tile", "cell", "pos", "position"].contains(&stem))
        };
        let mut columns: Vec<(u32, usize)> = self
            .names
            .iter()
            .enumerate()
            .filter_map(|(column, name)| Some((numbered(name)?, column)))
            .collect();
        columns.sort_unstable();
        columns.into_iter().map(|(_, column)| column).collect()
    }
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(delimiter);
    builder.from_reader(text.as_bytes()).into_records()
}

pub(super) fn detect(source: &Source) -> Option<Header> {
    let lines = source.lines().take(LATEST_HEADER).filter(|(_, text)| !text.starts_with('#'));
    lines.flat_map(|line| [b',', b';', b'\t', b'|'].map(|delimiter| (line, delimiter))).find_map(
        |((line, text), delimiter)| {
            let plain = |name: &str| {
                name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
            };
            let header = Header {
                line,
                delimiter,
                names: records(text, delimiter).next()?.ok()?.iter().map(plain).collect(),
            };
            // A lone name above the boards is a title, and they need no quotes.
            (header.names.len() > 1 && (header.column(BOARD).is_some() || header.cell_columns().len() >= 4))
                .then_some(header)
        },
    )
}

pub(super) fn read(source: &Source, header: &Header, hints: Hints) -> Result<Entries> {
    let body: usize = source.text().split_inclusive('\n').take(header.line).map(str::len).sum();
    let body = &source.text()[body..];
    let header_text =
        records(source.text().lines().nth(header.line - 1).unwrap_or_default(), header.delimiter)
            .next()
            .and_then(Result::ok);
    let mut entries = Vec::new();
    for record in records(body, header.delimiter) {
        let record = record.map_err(|error| Error::input(error.to_string()).at(source.name()))?;
        // The reader's position is before any empty lines that it skipped.
        let skipped =
            |start: u64| body.bytes().skip(start as usize).take_while(|&byte| byte == b'\n').count();
        let line = header.line
            + record.position().map_or(1, |position| position.line() as usize + skipped(position.byte()));
        if record.iter().all(str::is_empty)
            || record[0].starts_with('#') && record.iter().skip(1).all(str::is_empty)
            || Some(&record) == header_text.as_ref()
        {
            continue;
        }
        entries.push(entry(&record, line, header, hints).map_err(|error| error.at(source.place(line))));
    }
    Ok(entries)
}

/// A spreadsheet may write the id 7 as `7.0`.
fn whole(id: &str) -> &str {
    id.strip_suffix(".0").filter(|digits| digits.parse::<u64>().is_ok()).unwrap_or(id)
}

fn entry(record: &StringRecord, line: usize, header: &Header, hints: Hints) -> Result<Entry> {
    if record.iter().skip(header.names.len()).any(|cell| !cell.is_empty()) {
        return Err(Error::input(format!(
            "this row has {} cells and the header has {}; put a board that holds the separator in quotes",
            record.len(),
            header.names.len()
        )));
    }
    let cell = |names| record.get(header.column(names)?).filter(|cell| !cell.is_empty());
    let size = cell(&["size"]).map(str::parse::<Size>).transpose()?.or(hints.size);
    let cell_columns = header.cell_columns();
    let board = if cell_columns.len() >= 4 {
        let tiles: Result<Vec<u64>> =
            cell_columns.iter().map(|&column| tile(record.get(column).unwrap_or_default())).collect();
        board_of_rows(&[&tiles?], size)?
    } else {
        one_board(cell(BOARD).ok_or_else(|| Error::input("this row has no board"))?, size)?
    };
    let cost = cell(COST)
        .filter(|cost| !["na", "n/a", "null", "none", "nan", "-", "?"].contains(&&*cost.to_lowercase()))
        .map(|cost| {
            units::integer(&cost.replace(',', ".")).ok_or_else(|| {
                Error::input(format!("the optimal cost must be a whole number, not {:?}", excerpt(cost)))
            })
        });
    let goal = cell(GOAL).map(|goal| single::goal(goal, board.size())).transpose()?;
    Ok(Entry { line, id: cell(ID).map(|id| whole(id).to_owned()), goal, cost: cost.transpose()?, board })
}
