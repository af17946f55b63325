//! Bundles: a result folder with all that it takes to repeat its runs, in one archive.

mod archive;
mod comparison;
mod manifest;
mod pack;
mod paths;
mod verify;

pub(crate) use pack::pack;
pub(crate) use verify::Bundle;
