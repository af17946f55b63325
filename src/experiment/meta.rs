//! `meta.json`: what a result folder holds, and what made it.

use super::design::{Design, MAX_RUNS};
use crate::error::{Error, Result};
use crate::machine::replace_file;
use crate::upgrade::{self, FOLDER_VERSION};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The columns that parsearch has written. They must be there, and hold what it can read. Any other is the user's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct OwnColumns {
    pub runs: Vec<String>,
    pub workers: Vec<String>,
    /// It is empty in a folder without anytime searches, which has no such file.
    pub solutions: Vec<String>,
}

impl OwnColumns {
    pub fn extend(&mut self, other: &Self) {
        for (own, other) in [
            (&mut self.runs, &other.runs),
            (&mut self.workers, &other.workers),
            (&mut self.solutions, &other.solutions),
        ] {
            for column in other {
                if !own.contains(column) {
                    own.push(column.clone());
                }
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Meta {
    pub(super) format_version: u64,
    pub columns: OwnColumns,
    /// For each tag, the config that ran last.
    pub designs: Vec<Design>,
    /// How the summary was last made.
    pub summary: Selection,
}

impl Meta {
    pub fn new() -> Self {
        Self {
            format_version: FOLDER_VERSION,
            columns: OwnColumns::default(),
            designs: Vec::new(),
            summary: Selection::default(),
        }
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
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let mut value: serde_json::Value = serde_json::from_str(&text).map_err(|error| damaged(&error))?;
        if let Some(version) = value["format_version"].as_u64().filter(|&version| version > FOLDER_VERSION) {
            return Err(Error::input(format!(
                "it has format version {version}, which needs a newer parsearch"
            )));
        }
        upgrade::folder_record(&mut value);
        let meta: Self = serde_json::from_value(value).map_err(|error| damaged(&error))?;
        match meta.designs.iter().any(|design| design.run_count() > MAX_RUNS) {
            true => Err(damaged(&format!("it has more than the limit of {MAX_RUNS} runs"))),
            false => Ok(meta),
        }
    }

    /// The options of each variant in turn.
    pub fn option_names(&self) -> impl Iterator<Item = &str> {
        let variants = self.designs.iter().flat_map(|design| &design.variants);
        variants.flat_map(|variant| variant.settings.iter()).map(|(name, _)| name)
    }

    /// Adds a design, in place of any with its tag.
    pub fn put(&mut self, design: Design) {
        match self.designs.iter_mut().find(|earlier| earlier.tag == design.tag) {
            Some(earlier) => *earlier = design,
            None => self.designs.push(design),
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
