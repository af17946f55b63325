//! Moving AI scenario files: a start, a goal and an optimal length per row.

use super::map::Cell;
use crate::error::{Error, Result, excerpt};
use crate::input::Source;

const FIELDS: &str = "bucket, map, width, height, start x, start y, goal x, goal y and optimal length";

pub(crate) struct Scenario<'a> {
    pub line: usize,
    /// As the file has it, often with folders that do not exist.
    pub map: &'a str,
    pub size: (u32, u32),
    pub start: Cell,
    pub goal: Cell,
    /// With eight moves. Files write 0 or -1 where they know none.
    pub length: Option<f64>,
}

/// The rows of `source` from the line `first` on.
pub(crate) fn read(source: &Source, first: usize) -> impl Iterator<Item = Result<Scenario<'_>>> {
    let rows = source.lines().skip(first - 1).map(|(line, text)| {
        (line, text.trim_matches(|letter: char| letter.is_whitespace() || ",;\"".contains(letter)))
    });
    let is_heading = |text: &str| {
        ["version", "bucket", "#"]
            .iter()
            .any(|start| text.get(..start.len()).is_some_and(|text| text.eq_ignore_ascii_case(start)))
    };
    rows.filter(move |(_, text)| !text.is_empty() && !is_heading(text))
        .map(|(line, text)| row(line, text).map_err(|error| error.at(source.place(line))))
}

fn row(line: usize, text: &str) -> Result<Scenario<'_>> {
    if text.starts_with("type ") {
        return Err(Error::input("a second map begins here, and a file holds one"));
    }
    // With tabs, semicolons or commas between the fields, a map's name may hold spaces.
    let fields: Vec<&str> =
        match ['\t', ';', ','].into_iter().find(|&separator| text.matches(separator).count() >= 8) {
            Some(separator) => text
                .split(separator)
                .map(|field| field.trim().trim_matches('"'))
                .filter(|field| !field.is_empty())
                .collect(),
            None => text.split_whitespace().collect(),
        };
    let [_, map, width, height, start_x, start_y, goal_x, goal_y, length] = fields[..] else {
        return Err(Error::input(format!(
            "a scenario has the 9 fields {FIELDS}, and this row has {}",
            fields.len()
        )));
    };
    let whole = |name: &str, field: &str| {
        field.strip_suffix(".0").unwrap_or(field).parse::<u32>().map_err(|_| {
            Error::input(format!("the {name} must be a whole number from 0, not {:?}", excerpt(field)))
        })
    };
    let size = (whole("width", width)?, whole("height", height)?);
    let start = (whole("start x", start_x)?, whole("start y", start_y)?);
    let goal = (whole("goal x", goal_x)?, whole("goal y", goal_y)?);
    let Some(length) = length.replace(',', ".").parse::<f64>().ok().filter(|length| !length.is_nan()) else {
        return Err(Error::input(format!("the optimal length must be a number, not {:?}", excerpt(length))));
    };
    Ok(Scenario {
        line,
        map,
        size,
        start,
        goal,
        length: Some(length).filter(|length| length.is_normal() && *length > 0.0),
    })
}

/// Reads `x,y`.
pub(crate) fn cell(text: &str) -> Option<Cell> {
    let (x, y) = text.trim_matches(['(', ')', '[', ']', ' ']).split_once([',', ' '])?;
    x.trim().parse().ok().zip(y.trim().parse().ok())
}
