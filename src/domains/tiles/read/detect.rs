//! Chooses the reader that suits a file.

use super::parts::{Entry, Hints};
use super::{burns, lines, nested, table};
use crate::error::Result;
use crate::input::Source;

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
