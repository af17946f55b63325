//! A testbed for parallel best-first search.
//!
//! Describe a problem with the traits of [`domain`], turn it into a [`Problem`], and let a
//! [`Registry`] solve it with any search. To give the whole command line to a domain or a
//! [`distribution`] of your own, add it to the registry and pass that to [`main`].
//!
//! ```
//! use parsearch::domain::{Cost, Domain, Heuristic};
//! use parsearch::{Problem, Registry, Settings};
//!
//! /// From 1 to a target, by adding 1 or doubling.
//! struct Count(u64);
//!
//! impl Domain for Count {
//!     type State = u64;
//!     fn start(&self) -> u64 { 1 }
//!     fn is_goal(&self, number: u64) -> bool { number == self.0 }
//!     fn successors(&self, number: u64, mut emit: impl FnMut(u64, Cost)) {
//!         [number + 1, 2 * number].into_iter().filter(|&next| next <= self.0).for_each(|next| emit(next, 1));
//!     }
//!     fn move_name(&self, _: u64, to: u64) -> String { to.to_string() }
//! }
//!
//! #[derive(Clone)]
//! struct Doublings(u64);
//!
//! impl Heuristic<u64> for Doublings {
//!     fn estimate(&mut self, number: u64) -> Cost { (self.0 / number).ilog2().into() }
//! }
//!
//! let problem = Problem::builder(Count(100)).heuristic(Doublings(100));
//! let settings = Settings::new().with("algorithm", "hda").with("distribution", "hash").with("threads", 2);
//! assert_eq!(Registry::new().solve(&problem, &settings)?.cost, Some(8));
//! # Ok::<(), parsearch::Error>(())
//! ```

// Each module uses only those listed after it.
mod cli;

mod experiment;

mod registry;

mod backend;

mod search;

pub mod distribution;

mod store;

pub mod domain;

mod error;
mod input;
mod machine;
mod options;
mod random;

pub use cli::main;
pub use error::{Error, Result};
pub use input::{Attachment, Instance, Source};
pub use options::{OptionSpec, Settings};
pub use random::Random;
pub use registry::{DomainEntry, Outcome, Problem, ProblemBuilder, Registry, Status};
