//! Writing to the terminal.

use crate::error::{Error, Result};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_SILENT: AtomicBool = AtomicBool::new(false);

/// Drops all further output. The first rank speaks for all.
pub(super) fn silence() {
    IS_SILENT.store(true, Relaxed);
}

/// Writes to standard output. False if its reader has left, as `head` does, which is no error.
pub(super) fn out(bytes: impl AsRef<[u8]>) -> Result<bool> {
    if IS_SILENT.load(Relaxed) {
        return Ok(true);
    }
    let mut output = std::io::stdout().lock();
    match output.write_all(bytes.as_ref()).and_then(|()| output.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Error::failure(format!("cannot write to standard output: {error}"))),
    }
}

/// Writes a line to standard error, where a failure has nowhere to be reported.
pub(super) fn warn(line: impl std::fmt::Display) {
    if !IS_SILENT.load(Relaxed) {
        let _ = writeln!(std::io::stderr(), "{line}");
    }
}

/// Aligned columns, the first `left` of them flush left and the rest flush right.
pub(super) fn columns(rows: &[Vec<String>], left: usize) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line =
        |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).enumerate();
            let cells = cells.map(|(column, (cell, &width))| {
                if column < left { format!("  {cell:<width$}") } else { format!("  {cell:>width$}") }
            });
            cells.collect::<String>().trim_end().replace(char::is_control, " ") + "\n"
        };
    rows.iter().map(line).collect()
}

/// `1234567` as `1,234,567`.
pub(super) fn count(value: f64) -> String {
    let digits = format!("{value:.0}");
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Two decimals, with no sign on a zero.
pub(super) fn ratio(value: f64) -> String {
    format!("{:.2}", if value.abs() < 0.005 { 0.0 } else { value })
}

/// A bar for this many runs. It is hidden unless standard error is a terminal.
pub(super) fn progress_bar(runs: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {elapsed} {wide_msg}");
    ProgressBar::new(runs as u64).with_style(style.expect("the template is valid"))
}
