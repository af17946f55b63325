//! Boards as people write them. Each form has a file of its own; `docs/domains.md` lists them.

mod blank_index;
mod burns;
mod detect;
mod lines;
mod nested;
mod parts;
mod single;
mod table;
mod words;

pub(crate) use detect::boards;
pub(crate) use parts::{Columns, Hints};
pub(crate) use single::goal;
