//! Tests through the public API and the command line, in one program so that they link once.

mod alignment;
mod boards;
mod cases;
mod command_line;
mod databases;
mod deepening;
mod experiment;
mod grids;
mod layout;
mod optimality;
mod own_heuristics;
mod planning;
mod plug_ins;
mod ranks;
mod resume;
mod rotation;
mod search_kit;
mod shared_memory;
mod simulator;
mod statistics;
mod stored;
mod support;
mod tile_structure;
