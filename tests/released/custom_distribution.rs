//! A work distribution of your own, with an option that configs can sweep.
//!
//! This program has parsearch's whole command line:
//!
//! ```sh
//! cargo run --release --example custom_distribution -- run examples/custom_distribution.toml
//! ```

use parsearch::distribution::{Capability, Context, Distribution, DistributionEntry, FeatureView};
use parsearch::{OptionSpec, Random, Registry, Result};
use std::sync::Arc;

/// Hashes a random share of the features. A move that changes none of them stays with its worker,
/// so a smaller share sends fewer nodes and balances the load less well.
struct Sparse {
    features: Arc<dyn FeatureView>,
    /// By feature; 0 for one that is ignored.
    keys: Vec<u64>,
    workers: u64,
}

impl Distribution for Sparse {
    fn owner(&self, state: &[u64]) -> usize {
        let mut hash = 0;
        self.features.features(state, &mut |feature| hash ^= self.keys[feature]);
        (hash % self.workers) as usize
    }
}

fn build(context: &Context<'_>) -> Result<Box<dyn Distribution>> {
    let share: f64 = context.settings().get("hashed_share")?;
    let features = context.features()?;
    let mut random = Random::new(context.seed(), "sparse");
    let key = |_| if random.fraction() < share { random.word() } else { 0 };
    let keys = (0..features.count()).map(key).collect();
    Ok(Box::new(Sparse { features, keys, workers: context.workers() as u64 }))
}

fn main() -> std::process::ExitCode {
    let share = OptionSpec::number("hashed_share", 0.0..=1.0, "the share of the features that is hashed");
    let sparse = DistributionEntry::new("sparse", "Zobrist hashing of some of the features", build)
        .needs(Capability::Features)
        .option(share.default("0.25"));
    parsearch::main(Registry::new().with_distribution(sparse))
}
