//! Input files, and the instances read from them.

pub(crate) mod delimited;
mod instance;
mod selection;
mod source;

pub use instance::{Attachment, Instance};
pub(crate) use instance::{Optimum, named_after};
pub(crate) use selection::select;
pub use source::Source;
