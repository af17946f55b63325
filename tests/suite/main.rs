//! Tests through the public API and the command line, in one program so that they link once.

mod boards;
mod cases;
mod command_line;
mod databases;
mod deepening;
mod experiment;
mod grids;
mod optimality;
mod rotation;
mod shared_memory;
mod simulator;
mod support;
mod tile_structure;
