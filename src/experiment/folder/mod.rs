//! Result folders: the one reader and the one writer.
//!
//! People open these files in editors and spreadsheets, and runners get killed. So nothing here destroys what it
//! has not understood. A folder that cannot be read is refused before anything in it is written, every rewrite
//! is atomic, and rows that give way to new ones are moved aside.

mod builds;
mod cells;
mod contents;
mod files;
mod headings;
mod incomplete;
pub(crate) mod merge;
mod repair;
mod same_variants;
mod writer;

pub(super) use contents::{Contents, DETAIL_FILES};
pub(super) use files::copy_traces;
pub(crate) use writer::Folder;
