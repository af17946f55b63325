//! `meta.json`: what a result folder holds, and what made it.

use super::design::{Design, MAX_RUNS};
use crate::error::{Error, Result};
use crate::machine::replace_file;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The version of the result folder's layout.
const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Meta {
    format_version: u64,
    /// For each tag, the config that ran last.
    pub designs: Vec<Design>,
    /// How the summary was last made.
    pub summary: Selection,
}

impl Meta {
    pub fn new() -> Self {
        Self { format_version: FORMAT_VERSION, designs: Vec::new(), summary: Selection::default() }
    }

    /// `None` if the folder has no such file.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join("meta.json");
        match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::io(&path, "read it", error)),
            Ok(bytes) => Self::parse(&bytes).map(Some).map_err(|error| error.at(path.display())),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::input(format!("it is not a result folder's record: {cause}"))
        };
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let value: serde_json::Value = serde_json::from_slice(bytes).map_err(|error| damaged(&error))?;
        if let Some(version) = value["format_version"].as_u64().filter(|&version| version > FORMAT_VERSION) {
            return Err(Error::input(format!(
                "it has format version {version}, which needs a newer parsearch"
            )));
        }
        let meta: Self = serde_json::from_value(value).map_err(|error| damaged(&error))?;
        match meta.designs.iter().any(|design| design.run_count() > MAX_RUNS) {
            true => Err(damaged(&format!("it has more than the limit of {MAX_RUNS} runs"))),
            false => Ok(meta),
        }
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join("meta.json");
        let text = serde_json::to_string_pretty(self).map_err(|error| Error::io(&path, "write it", error))?;
        replace_file(&path, (text + "\n").as_bytes())
    }
}

/// What a summary takes in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Selection {
    /// The names of the searches to keep beside their baselines, separated by commas.
    pub only: Option<String>,
    pub reference: Option<String>,
    /// Instances with a faster baseline are not compared.
    pub min_baseline_s: Option<f64>,
}
