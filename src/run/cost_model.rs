//! The simulator's constants as options, and the file in which `calibrate` keeps them.

use crate::backend::sim::CostModel;
use crate::error::{Error, Result};
use crate::input::Source;
use crate::kit::search::Description;
use crate::options::{OptionSpec, Settings};
use serde::{Deserialize, Serialize};
use std::path::Path;

const VERSION: u64 = 1;
/// The settings by which a run finds its model in a file.
const KEYS: [&str; 4] = ["domain", "heuristic", "algorithm", "distribution"];

pub(super) fn file_option() -> OptionSpec {
    OptionSpec::path("cost_model", "a file from `calibrate`, which gives the constants that are not set")
}

/// The constants that simulating `search` involves; without one, all of them.
pub(super) fn options(search: Option<&Description>) -> Vec<OptionSpec> {
    let time = |name, default, help| OptionSpec::duration(name, help).default(default);
    let parallel = search.is_none_or(|search| search.is_parallel);
    let sends = search.is_none_or(|search| search.is_parallel && search.may_send);
    let locks = search.is_none_or(|search| search.is_parallel && search.may_lock);
    let options = [
        (true, time("expansion_time", "100ns", "per expansion, with its successors' share of the lists")),
        (sends, time("message_time", "200ns", "per message, half at each end")),
        (sends, time("node_time", "10ns", "per node sent, half at each end")),
        (locks, time("lock_time", "500ns", "how long a lock is held")),
        (
            parallel,
            time("latency", "500ns", "for a message, a wake-up or a solution to reach another worker"),
        ),
        (parallel, time("remote_latency", "2us", "the same between machines")),
        (
            parallel,
            OptionSpec::integer(
                "workers_per_machine",
                1..=4096,
                "consecutive workers that share a machine [default: all]",
            ),
        ),
        (
            true,
            OptionSpec::number("jitter", 0.0..=4.0, "the deviation of a log-normal factor on every cost")
                .default("0"),
        ),
    ];
    options.into_iter().filter_map(|(used, option)| used.then_some(option)).collect()
}

/// A constant that is not among the settings has its default, so nothing that a worker does is free.
pub(super) fn of(settings: &Settings) -> Result<CostModel> {
    let settings = settings.resolved(&options(None))?;
    let time = |name| Ok::<_, Error>(settings.duration(name)?.unwrap_or_default().as_nanos() as u64);
    Ok(CostModel {
        expansion: time("expansion_time")?,
        message: time("message_time")?,
        node: time("node_time")?,
        lock: time("lock_time")?,
        latency: time("latency")?,
        remote_latency: time("remote_latency")?,
        workers_per_machine: settings.optional("workers_per_machine")?.unwrap_or(usize::MAX),
        jitter: settings.get("jitter")?,
    })
}

/// Each model holds its keys and its constants.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelFile {
    version: u64,
    #[serde(default)]
    models: Vec<Settings>,
}

impl Default for ModelFile {
    fn default() -> Self {
        Self { version: VERSION, models: Vec::new() }
    }
}

fn same_run(a: &Settings, b: &Settings) -> bool {
    KEYS.iter().all(|key| a.text(key) == b.text(key))
}

impl ModelFile {
    pub fn read(path: &Path) -> Result<Self> {
        let source = Source::open_within(path, 1 << 20)?;
        let version =
            source.text().parse::<toml::Table>().ok().and_then(|table| table.get("version")?.as_integer());
        if let Some(version) = version.filter(|&version| version != VERSION as i64) {
            return Err(Error::input(format!(
                "it has version {version}, and this parsearch reads {VERSION}"
            ))
            .at(source.name()));
        }
        let file: Self = toml::from_str(source.text()).map_err(|error| {
            let before = source.text().bytes().take(error.span().map_or(0, |span| span.start));
            let line = 1 + before.filter(|&byte| byte == b'\n').count();
            let hint = if error.message().contains("expected a string") { ", such as \"100ns\"" } else { "" };
            Error::input(format!("this is no cost model: {}{hint}", error.message())).at(source.place(line))
        })?;
        let (constants, locate) = (options(None), |error: Error| error.at(source.name()));
        for model in &file.models {
            model
                .refuse_unknown(KEYS.into_iter().chain(constants.iter().map(|option| option.name)))
                .map_err(locate)?;
            model.resolved(&constants).map_err(locate)?;
            model.get::<String>("expansion_time").map_err(locate)?;
        }
        Ok(file)
    }

    /// The model for a run, whose settings include its domain.
    pub(super) fn find(&self, run: &Settings) -> Result<&Settings> {
        self.models.iter().find(|model| same_run(model, run)).ok_or_else(|| {
            let keys: Vec<String> =
                KEYS.iter().filter_map(|key| Some(format!("{key} {}", run.text(key)?))).collect();
            Error::input(format!(
                "it has no model for {}; add one with this program's `calibrate`",
                keys.join(", ")
            ))
        })
    }

    /// Adds the model of `run`, in place of an older one.
    pub(super) fn put(&mut self, run: &Settings, constants: Settings) {
        let model = KEYS
            .iter()
            .filter_map(|key| Some((key, run.text(key)?)))
            .fold(constants, |model, (key, value)| model.with(key, value));
        self.models.retain(|older| !same_run(older, &model));
        self.models.push(model);
    }

    pub fn text(&self) -> String {
        let body = toml::to_string(self).expect("tables of strings are valid TOML");
        format!("# The simulator's constants, fitted by `parsearch calibrate`.\n{body}")
    }
}
