//! Where a simulated run gets its constants: from its options, from a file, or from those that ship with the program.

mod file;
mod options;
mod scope;

pub(crate) use file::ModelFile;
pub(crate) use options::all_options;
pub(super) use options::{
    EVENT_OPTIONS, LATENCY_OPTIONS, LINE_OPTIONS, USUAL_CACHE_BYTES, model_of, options_of,
};
pub(crate) use scope::Scope;

use crate::error::Result;
use crate::input::Source;
use crate::kit::DomainEntry;
use crate::kit::search::Description;
use crate::options::Settings;
use crate::registry::Registry;
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// `scripts/fit-costs` writes this file.
static SHIPPED: LazyLock<ModelFile> = LazyLock::new(|| {
    ModelFile::parse(&Source::inline("shipped.toml", include_str!("shipped.toml")))
        .expect("a test reads this file")
});

/// The shipped part that serves for `wanted`. What a search or a distribution costs hardly depends on the heuristic, so most
/// are fitted with one heuristic of each domain.
fn shipped_part(wanted: &Scope) -> Option<&'static Scope> {
    let wanted = wanted.with_shared_owner_cost();
    let serves = |own: &&Scope| {
        (&own.domain, &own.form, &own.algorithm, &own.distribution)
            == (&wanted.domain, &wanted.form, &wanted.algorithm, &wanted.distribution)
    };
    SHIPPED.scopes().find(|&own| *own == wanted).or_else(|| SHIPPED.scopes().find(serves))
}

/// The run whose shipped constants serve for `run`. Each part without any gives way to a built-in one that is like it.
fn stand_in(run: &Scope, search: &Description) -> Scope {
    let mut scope = run.clone();
    if !SHIPPED.has(&scope.of_heuristic()) {
        // Planning has no tuned expander, and so runs on the same code as a plug-in's domain.
        let first_of = |domain: Option<&str>| SHIPPED.scopes().find(|own| own.domain.as_deref() == domain);
        if let Some(other) = first_of(run.domain.as_deref()).or(first_of(Some("planning"))) {
            (scope.domain, scope.heuristic) = (other.domain.clone(), other.heuristic.clone());
        }
    }
    if shipped_part(&scope.of_search()).is_none() {
        let like = if !search.is_parallel {
            "astar"
        } else if search.may_send {
            "hda"
        } else {
            "spa"
        };
        scope.algorithm = Some(like.to_owned());
    }
    if shipped_part(&scope.of_distribution()).is_none() {
        scope.distribution = scope.distribution.map(|_| "zobrist".to_owned());
    }
    scope
}

pub(super) fn shipped(run: &Scope, search: &Description) -> Settings {
    let (scope, mut constants) = (stand_in(run, search), SHIPPED.of_machine());
    for wanted in [scope.of_heuristic(), scope.of_distribution(), scope.of_search()] {
        let part =
            shipped_part(&wanted).expect("every domain ships with astar, hda, spa and zobrist in both forms");
        constants = constants.overlaid(&SHIPPED.part(part));
    }
    constants
}

/// The constants for `run` in the cost model that `given` names, if it names one.
fn constants_from_file(run: &Scope, given: &Settings) -> Result<Settings> {
    let from_file = |path: &str| {
        let file = ModelFile::read(path.as_ref())?;
        if file.is_of_machine_alone() {
            Ok(file.of_machine())
        } else {
            file.find(run).map_err(|error| error.at(path))
        }
    };
    let fitted = given
        .text("cost_model")
        .map(from_file)
        .transpose()
        .map_err(|error| error.within().blame("cost_model"))?;
    Ok(fitted.unwrap_or_default())
}

/// The simulator's options among the settings of `run`.
pub(super) fn resolved(run: &Scope, search: &Description, given: &Settings) -> Result<Settings> {
    let mut fitted = constants_from_file(run, given)?;
    let mut options = options_of(Some(search));
    if fitted.text("expansion_time").or(given.text("expansion_time")).is_some() {
        options.retain(|option| options::event_options().iter().all(|other| other.name != option.name));
        // Without the events under a lock, its fitted time would be far too short.
        let has_flat_model = fitted.text("expansion_time").is_some();
        fitted.retain(|name, _| has_flat_model || name != "lock_time");
    } else {
        // A file has only what its calibration could measure.
        let mut fallback = shipped(run, search);
        // A time for a look-up that comes without one for a miss holds for tables of any size.
        let has_own_look_ups = fitted.text("look_up_ns").or(given.text("look_up_ns")).is_some();
        fallback.retain(|name, _| name != "miss_ns" || !has_own_look_ups);
        fitted = fallback.overlaid(&fitted);
    }
    let constants = fitted.overlaid(given);
    options.retain(|option| options::has_level_of(option.name, &constants));
    options.push(options::limit_option());
    constants.resolved(&options)
}

/// The constants that the run with these resolved `settings` takes from the user's cost model.
pub(crate) fn calibrated_constants(
    domain: &DomainEntry,
    given: &Settings,
    settings: &Settings,
) -> Result<Settings> {
    if !is_simulated(settings) {
        return Ok(Settings::new());
    }
    constants_from_file(&Scope::of(domain.name, settings), given)
}

/// The hashes of the instances on which the constants of the run with these resolved `settings` were fitted.
pub(crate) fn fitted_instances(
    domain: &DomainEntry,
    given: &Settings,
    settings: &Settings,
) -> Result<BTreeSet<String>> {
    let run = Scope::of(domain.name, settings);
    let own = given.text("cost_model").map(|path| ModelFile::read(path.as_ref())).transpose()?;
    Ok(own.filter(|file| !file.is_of_machine_alone()).as_ref().unwrap_or(&SHIPPED).instances_of(&run))
}

impl Registry {
    /// What the simulator's options would be in these resolved `settings` if none were given. It is empty for a flat model.
    pub(crate) fn shipped_constants_in(&self, domain: &DomainEntry, settings: &Settings) -> Settings {
        let search = self.search(settings.text("algorithm")).ok().filter(|_| models_events(settings));
        let constants = search.map(|search| shipped(&Scope::of(domain.name, settings), &search.description));
        let mut resolved =
            constants.clone().unwrap_or_default().resolved(&options_of(None)).unwrap_or_default();
        resolved.retain(|name, _| constants.as_ref().is_some_and(|constants| constants.text(name).is_some()));
        resolved
    }

    /// What to tell the user if the run with these resolved `settings` is simulated with another part's constants.
    pub(crate) fn missing_constants(
        &self,
        domain: &DomainEntry,
        given: &Settings,
        settings: &Settings,
    ) -> Option<String> {
        if !models_events(settings) || given.text("cost_model").is_some() {
            return None;
        }
        let run = Scope::of(domain.name, settings);
        let other = stand_in(&run, &self.search(settings.text("algorithm")).ok()?.description);
        let (own, other) = if other.of_heuristic() == run.of_heuristic() {
            (run, other)
        } else {
            (run.of_heuristic(), other.of_heuristic())
        };
        (own != other).then(|| {
            format!("the simulator has no constants for {own}, and uses those of {other}; fit them with `calibrate`, and give its file as cost_model")
        })
    }
}

fn is_simulated(settings: &Settings) -> bool {
    settings.text("backend") == Some("sim")
}

fn models_events(settings: &Settings) -> bool {
    is_simulated(settings) && settings.text("expansion_time").is_none()
}
