//! `meta.json`: what a result folder holds, and what made it.

use super::plan::{Plan, Variant};
use super::{Config, table};
use crate::error::{Error, Result};
use crate::machine;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

/// The version of the result folder's layout.
const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Meta {
    pub format_version: u64,
    /// The text of the config that ran last.
    pub config: String,
    pub repeats: u64,
    pub sets: Vec<SetRecord>,
    /// The resolved config.
    pub variants: Vec<Variant>,
    /// Each program and machine that has added rows.
    pub provenance: Vec<Provenance>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SetRecord {
    pub name: String,
    pub domain: String,
    /// The hash of each instance, by its id.
    pub instances: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Provenance {
    pub version: String,
    pub commit: String,
    pub executable_hash: Option<String>,
    pub compiler: String,
    pub cpu: Option<String>,
    pub cores: usize,
    pub memory_bytes: Option<u64>,
}

impl Provenance {
    fn current() -> Self {
        let executable = std::env::current_exe().and_then(std::fs::read).ok();
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            commit: env!("PARSEARCH_COMMIT").to_owned(),
            executable_hash: executable.map(|bytes| format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&bytes))),
            compiler: env!("PARSEARCH_COMPILER").to_owned(),
            cpu: machine::processor(),
            cores: machine::cores(),
            memory_bytes: machine::total_memory(),
        }
    }
}

impl Meta {
    /// The record of `plan`, which keeps the provenance of an `earlier` one.
    pub fn new(config: &Config, plan: &Plan, earlier: Option<&Self>, adds_rows: bool) -> Self {
        let sets = plan.sets.iter().map(|set| SetRecord {
            name: set.name.clone(),
            domain: set.domain.to_owned(),
            instances: set
                .instances
                .iter()
                .map(|instance| (instance.id().to_owned(), format!("{:016x}", instance.fingerprint())))
                .collect(),
        });
        let mut provenance = earlier.map_or(Vec::new(), |earlier| earlier.provenance.clone());
        provenance
            .extend(adds_rows.then(Provenance::current).filter(|current| !provenance.contains(current)));
        Self {
            format_version: FORMAT_VERSION,
            config: config.source.text().to_owned(),
            repeats: config.repeats,
            sets: sets.collect(),
            variants: plan.variants.clone(),
            provenance,
        }
    }

    pub fn read(path: &Path) -> Result<Option<Self>> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(|error| Error::io(path, "read it", error))?,
        };
        let damaged = |error: serde_json::Error| {
            Error::input(format!("it is not a result folder's record: {error}")).at(path.display())
        };
        let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if let Some(version) = value["format_version"].as_u64().filter(|&version| version > FORMAT_VERSION) {
            return Err(Error::input(format!(
                "it has format version {version}, which needs a newer parsearch"
            ))
            .at(path.display()));
        }
        serde_json::from_value(value).map(Some).map_err(damaged)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(self).map_err(|error| Error::io(path, "write it", error))?;
        table::replace(path, (text + "\n").as_bytes())
    }
}
