//! The ids of instances, variants and runs. Stored folders resume by these, so they must never change.

use crate::kit::DomainEntry;
use crate::options::Settings;
use crate::registry::Registry;

fn digest(parts: &[&str]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(parts.join("\0").as_bytes()))
}

/// Names a combination of settings on a set under a tag, whatever its seed and limits.
pub(crate) fn variant_id(
    registry: &Registry,
    domain: &DomainEntry,
    tag: &str,
    set: &str,
    settings: &Settings,
) -> String {
    let identity = registry.identity(domain, settings);
    let settings = identity.iter().flat_map(|(name, value)| [name, value]);
    digest(&[tag, set].into_iter().chain(settings).collect::<Vec<_>>())
}

pub(super) fn run_id(instance_id: &str, instance_hash: &str, variant: &str, seed: u64) -> String {
    digest(&[instance_id, instance_hash, variant, &seed.to_string()])
}
