//! The ids of variants and runs.
//!
//! A variant's id is computed once, when it first enters a folder, and is looked up from then on. A run's id is always
//! computed from its variant's, so that formula must never change.

use crate::options::Settings;
use crate::run::identifies_a_run;

fn digest(parts: &[&str]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(parts.join("\0").as_bytes()))
}

/// Names a combination of resolved settings on a set under a tag, whatever its seed and limits.
pub(crate) fn variant_id(tag: &str, set: &str, settings: &Settings) -> String {
    let mut parts = vec![tag, set];
    for (option, value) in settings.iter().filter(|(option, _)| identifies_a_run(option)) {
        parts.extend([option, value]);
    }
    digest(&parts)
}

pub(super) fn run_id(instance_id: &str, instance_hash: &str, variant: &str, seed: u64) -> String {
    digest(&[instance_id, instance_hash, variant, &seed.to_string()])
}
