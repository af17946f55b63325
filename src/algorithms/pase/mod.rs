//! Parallel A* for slow expansions (Phillips, Likhachev and Koenig, 2014), and its edge-based form.
//!
//! Workers share one pair of lists, and expand outside their lock. A state is expanded only when no state
//! that is being expanded, or is ahead of it in OPEN, could still lower its g by more than the factor epsilon
//! allows. Such a state is called independent, and no state is expanded twice.

mod edges;
mod independence;
mod states;

pub use edges::epase;
pub use states::pase;
