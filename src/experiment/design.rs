//! What an experiment consists of: enough to list its runs without its config or its inputs.

use super::ids::run_id;
use super::provenance::Provenance;
use crate::kit::search::Backend;
use crate::options::Settings;
use crate::run::backend_of;

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::Path;

/// The runs of one config under one tag.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Design {
    pub tag: String,
    /// The config's text.
    pub config: String,
    /// The way from the result folder to the folder that the config's paths start from.
    pub config_folder: Option<String>,
    pub repeats: u64,
    pub shard: Option<Shard>,
    /// The shards that ran into the same folder before `shard` did.
    pub other_shards: Vec<Shard>,
    pub sets: Vec<Set>,
    /// The resolved config.
    pub variants: Vec<Variant>,
    /// The variants of earlier configs that still have rows. They are not counted, but a config may ask for them again.
    pub earlier_variants: Vec<Variant>,
    /// Each program and machine that has added rows. A row's `build` is its number here, from 1.
    pub provenance: Vec<Provenance>,
    /// The counters of its searches, which the summary averages.
    pub counters: Vec<String>,
    /// Each `--rerun` so far.
    pub reruns: Vec<Rerun>,
    /// What a reader should know of its inputs, such as instances that were skipped.
    pub warnings: Vec<String>,
    /// What a reader should know of its searches and their costs, each with the kind of its notice.
    pub cautions: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rerun {
    /// The number of the build that made the new rows.
    pub build: usize,
    /// The ids of the variants whose rows were set aside.
    pub variants: BTreeSet<String>,
    pub is_finished: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Set {
    pub name: String,
    pub domain: String,
    pub instances: Vec<Member>,
}

/// An instance of a set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Member {
    pub id: String,
    pub hash: String,
}

/// One combination of settings on one instance set: a row of the summary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Variant {
    pub id: String,
    pub set: String,
    /// Its name in legends and tables, which all thread counts share.
    pub search: String,
    /// The label that LaTeX tables show in place of its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latex: Option<String>,
    /// Resolved, with the seed of the first repeat.
    pub settings: Settings,
    /// The options that the config or the input has set. The other settings were the defaults of their day.
    pub chosen: BTreeSet<String>,
    /// The id of the variant that it is compared with.
    pub baseline: String,
    /// The settings that decide what the optimum is.
    pub problem: Option<Settings>,
    /// For a search that promises the optimum: the same.
    pub optimal_for: Option<Settings>,
}

impl Variant {
    pub fn backend(&self) -> Backend {
        backend_of(&self.settings)
    }

    pub fn is_simulated(&self) -> bool {
        self.backend() == Backend::Simulator
    }

    pub fn threads(&self) -> usize {
        self.settings.get("threads").unwrap_or(1)
    }

    pub fn seed(&self, repeat: u64) -> u64 {
        self.settings.get::<u64>("seed").unwrap_or(0).wrapping_add(repeat)
    }
}

/// Of the instances of all sets in a row, every `count`th from number `index` on. Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub fn folder_name(self) -> String {
        format!("shard-{}-of-{}", self.index, self.count)
    }
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (index, count) = text.split_once('/').unwrap_or_default();
        match (index.trim().parse(), count.trim().parse()) {
            (Ok(index), Ok(count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("a shard is written I/N with I from 1 to N, such as 2/8"),
        }
    }
}

pub(crate) struct Run {
    pub id: String,
    pub set: usize,
    pub instance: usize,
    pub variant: usize,
    pub repeat: u64,
}

impl Design {
    /// Records that the paths in its config start from `config_folder`, for a result folder at `results`.
    pub fn locate_config(&mut self, config_folder: &Path, results: &Path) {
        let real = |path: &Path| path.join(".").canonicalize().ok();
        let way =
            real(config_folder).zip(real(results)).and_then(|(to, from)| pathdiff::diff_paths(to, from));
        self.config_folder = way.map(|way| way.display().to_string());
    }

    /// The instances of a set that belong to its shards, with their positions.
    pub fn members(&self, set: usize) -> impl Iterator<Item = (usize, &Member)> + Clone {
        let before: usize = self.sets[..set].iter().map(|set| set.instances.len()).sum();
        let is_own = move |position: usize| {
            let has_it = |shard: &Shard| (before + position) % shard.count.max(1) + 1 == shard.index;
            self.shard.as_ref().is_none_or(has_it) || self.other_shards.iter().any(has_it)
        };
        self.sets[set].instances.iter().enumerate().filter(move |&(position, _)| is_own(position))
    }

    /// What may have made a row with this `build`: that one, or for a row without a number, any.
    pub fn builds_of(&self, number: Option<f64>) -> &[Provenance] {
        let own = number.and_then(|number| self.provenance.get((number as usize).checked_sub(1)?));
        own.map_or(&self.provenance, std::slice::from_ref)
    }

    /// Each variant with its position, and that of its set.
    pub fn placed_variants(&self) -> impl Iterator<Item = (usize, usize, &Variant)> {
        let set_of = |variant: &Variant| self.sets.iter().position(|set| set.name == variant.set);
        self.variants
            .iter()
            .enumerate()
            .filter_map(move |(index, variant)| Some((index, set_of(variant)?, variant)))
    }

    pub fn run_count(&self) -> usize {
        let per_repeat: usize =
            self.placed_variants().map(|(_, set, _)| self.sets[set].instances.len()).sum();
        per_repeat.saturating_mul(self.repeats as usize)
    }

    /// In the order of running: repeat by repeat, timed before simulated, and otherwise shuffled. An id
    /// is a hash that takes in the seed, so the order is seeded and a longer config keeps it.
    pub fn runs(&self) -> Vec<Run> {
        let mut runs = Vec::new();
        for (index, set, variant) in self.placed_variants() {
            for (instance, member) in self.members(set) {
                runs.extend((0..self.repeats).map(|repeat| {
                    let id = run_id(&member.id, &member.hash, &variant.id, variant.seed(repeat));
                    Run { id, set, instance, variant: index, repeat }
                }));
            }
        }
        let simulated: Vec<bool> = self.variants.iter().map(Variant::is_simulated).collect();
        runs.sort_unstable_by(|a, b| {
            (a.repeat, simulated[a.variant], &a.id).cmp(&(b.repeat, simulated[b.variant], &b.id))
        });
        runs
    }

    pub fn describe(&self, run: &Run) -> String {
        let (set, variant) = (&self.sets[run.set], &self.variants[run.variant]);
        let workers = match variant.backend() {
            Backend::Simulator => "simulated workers",
            Backend::Mpi => "ranks",
            Backend::Threads => "threads",
        };
        let (instance, search) = (&set.instances[run.instance].id, &variant.search);
        format!("{} {instance}, {search}, {workers} {}, repeat {}", set.name, variant.threads(), run.repeat)
            .replace(char::is_control, " ")
    }
}

pub(super) const MAX_RUNS: usize = 1_000_000;
