//! Greedy best-first search and its parallel forms. They expand a state of least h, never reopen, and stop at the first goal.

mod distributed;
mod rules;
mod sequential;
mod shared;

pub use distributed::hdgbfs;
pub use sequential::gbfs;
pub use shared::{kpgbfs, obat, puhf};
