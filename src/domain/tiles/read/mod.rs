//! Boards as people write them. Each form has a file of its own; `docs/domains.md` lists them.

mod burns;
mod lines;
mod nested;
mod table;
mod words;

use super::board::MOST_CELLS;
use super::{Board, Size};
use crate::error::{Error, Result};
use crate::input::Source;

/// A board, and what its file says of it.
#[derive(Debug)]
pub(crate) struct Entry {
    pub line: usize,
    pub id: Option<String>,
    pub board: Board,
    pub goal: Option<Board>,
    pub cost: Option<u64>,
}

impl Entry {
    fn bare(line: usize, board: Board) -> Self {
        Self { line, id: None, board, goal: None, cost: None }
    }
}

/// What the user has said of a file.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hints {
    pub size: Option<Size>,
    pub columns: Option<Columns>,
}

/// What stands beside the board on a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Columns {
    pub id: bool,
    pub cost: bool,
}

pub(crate) fn boards(source: &Source, hints: Hints) -> Result<Vec<Entry>> {
    if burns::detect(source) {
        burns::read(source, hints)
    } else if let Some(header) = table::detect(source) {
        table::read(source, &header, hints)
    } else if nested::detect(source) {
        nested::read(source, hints)
    } else {
        lines::read(source, hints)
    }
}

/// The one board in `text`, which holds nothing else. Its errors name no place.
pub(crate) fn one_board(text: &str, size: Option<Size>) -> Result<Board> {
    let source = Source::inline("", text);
    let hints = Hints { size, columns: Some(Columns { id: false, cost: false }) };
    let entries =
        if nested::detect(&source) { nested::read(&source, hints) } else { lines::read(&source, hints) };
    let mut entries = entries.map_err(Error::without_place)?;
    match entries.len() {
        1 => Ok(entries.remove(0).board),
        count => Err(Error::input(format!("one board is expected here, and this is {count}"))),
    }
}

/// A board from its rows. A single row is a whole board, whose size is the hint or else a square.
fn board_of_rows(rows: &[&[u64]], hint: Option<Size>) -> Result<Board> {
    let tiles = rows.concat();
    if tiles.len() == 24 && tiles.iter().all(|tile| (1..=3).contains(tile)) {
        return Err(Error::input("this is no tile board; for the Rotation Game give --domain rotation"));
    }
    let size = match (rows, hint) {
        ([_], Some(size)) => size,
        ([_], None) => square(tiles.len())?,
        _ => {
            let width = rows.first().map_or(0, |row| row.len());
            if let Some(uneven) = rows.iter().position(|row| row.len() != width) {
                return Err(Error::input(format!(
                    "row {} has {} tiles, and the first has {width}",
                    uneven + 1,
                    rows[uneven].len()
                )));
            }
            Size::new(width, rows.len())?
        }
    };
    if let Some(hint) = hint.filter(|&hint| hint != size) {
        return Err(Error::input(format!("the rows make a {size} board, but the size is given as {hint}")));
    }
    Board::from_numbers(size, &tiles)
}

fn square(cells: usize) -> Result<Size> {
    if cells > MOST_CELLS {
        return Err(Error::input(format!(
            "a board has at most {MOST_CELLS} cells, and this one has {cells}"
        )));
    }
    if cells >= 4 && cells.isqrt().pow(2) == cells {
        return Size::new(cells.isqrt(), cells.isqrt());
    }
    let sizes: Vec<String> = (2..cells)
        .filter(|&width| cells.is_multiple_of(width))
        .map(|width| format!("{width}x{}", cells / width))
        .collect();
    let way_out = if sizes.is_empty() {
        String::new()
    } else {
        format!("; for another shape give --size {}", sizes.join(" or "))
    };
    Err(Error::input(format!("a square board has 4, 9, 16 or 25 tiles, and this one has {cells}{way_out}")))
}

/// A goal by its name, or written out.
pub(crate) fn goal(text: &str, size: Size) -> Result<Board> {
    match text {
        "blank-first" => Ok(Board::blank_first(size)),
        "blank-last" => Ok(Board::blank_last(size)),
        "snail" => Ok(Board::snail(size)),
        _ if !text.contains(|letter: char| letter.is_ascii_digit()) => {
            Err(Error::input(crate::error::unknown("goal", text, ["blank-first", "blank-last", "snail"])))
        }
        _ => one_board(text, Some(size)).map_err(|error| Error::input(format!("in the goal, {error}"))),
    }
}
