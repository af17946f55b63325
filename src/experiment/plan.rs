//! The runs of an experiment.

use crate::error::Result;
use crate::input::Instance;
use crate::options::Settings;
use crate::registry::{Job, Registry};
use serde::{Deserialize, Serialize};

pub(crate) struct Set {
    pub name: String,
    pub domain: &'static str,
    pub instances: Vec<Instance>,
}

/// One combination of settings on one instance set: a row of the summary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Variant {
    pub id: String,
    pub set: String,
    pub domain: String,
    /// Its name in legends and tables, which all thread counts share.
    pub search: String,
    /// Resolved, with the seed of the first repeat.
    pub settings: Settings,
    /// The id of the variant that it is compared with.
    pub baseline: String,
}

impl Variant {
    pub fn is_simulated(&self) -> bool {
        self.settings.text("backend") == Some("sim")
    }
}

pub(crate) struct Run {
    pub id: String,
    pub set: usize,
    pub instance: usize,
    pub variant: usize,
    pub repeat: u64,
}

pub(crate) struct Plan {
    pub sets: Vec<Set>,
    pub variants: Vec<Variant>,
    pub runs: Vec<Run>,
}

impl Plan {
    /// Builds the tables that runs will look for on disk.
    pub fn fill_caches(&self, registry: &Registry) -> Result<()> {
        for set in &self.sets {
            let domain = registry.domain(Some(set.domain))?;
            for variant in self.variants.iter().filter(|variant| variant.set == set.name) {
                for instance in &set.instances {
                    if !domain.problem(instance, &variant.settings)?.fill_cache()? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    pub fn job(&self, run: &Run) -> Job {
        let set = &self.sets[run.set];
        Job {
            domain: set.domain.to_owned(),
            instance: set.instances[run.instance].clone(),
            settings: self.settings(run),
        }
    }

    pub fn settings(&self, run: &Run) -> Settings {
        let settings = &self.variants[run.variant].settings;
        settings.clone().with("seed", seed(settings, run.repeat))
    }
}

pub(super) fn seed(settings: &Settings, repeat: u64) -> u64 {
    settings.get::<u64>("seed").unwrap_or(0) + repeat
}
