//! The columns of the result files: their names, types and meanings, and how each is averaged.

mod column;
mod mean;
mod table;

pub(crate) use column::{Column, Figures, File, Kind, rounded, seconds};
pub(crate) use mean::Mean;
pub(crate) use table::{COLUMNS, column, columns_of, header};
