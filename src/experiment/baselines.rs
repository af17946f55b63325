//! Chooses the run that a search is compared with.

use super::choices::Choice;
use super::config::{Config, Options, Value, only};
use crate::error::{Error, Result};
use crate::kit::search::{Backend, FORM_OPTIONS};
use crate::kit::{DomainEntry, PYTHON};
use crate::registry::Registry;
use crate::run::{LIMITS, backend_of};
use std::collections::HashMap;

pub(super) struct Baselines<'a> {
    registry: &'a Registry,
    config: &'a Config,
    /// The name of each search, and the number 1, as values that a baseline can be given.
    values: HashMap<&'a str, Value>,
}

impl<'a> Baselines<'a> {
    pub fn new(registry: &'a Registry, config: &'a Config) -> Self {
        let names = registry.search_descriptions().map(|search| search.name).chain(["1"]);
        let value = |text: &str| Value { text: text.to_owned(), place: config.source.name().to_owned() };
        Self { registry, config, values: names.map(|text| (text, value(text))).collect() }
    }

    /// The sequential search that this one names, or else the default, on the same problem and in the same form. It inherits no
    /// tuning, which could only slow it.
    pub fn of<'c>(
        &'c self,
        choice: &Choice<'c>,
        domain: &DomainEntry,
        shared: [&'c Options; 2],
    ) -> Result<Choice<'c>> {
        let of_searches = |name: &str| {
            self.registry
                .search_descriptions()
                .flat_map(|search| &search.options)
                .any(|option| option.name == name)
        };
        let of_domains = |name: &str| {
            let mut options = self.registry.domains.iter().flat_map(|domain| &domain.options);
            options.any(|(option, _)| option.name == name)
        };
        let locate = |error| choice.locate(error, self.config.source.name());
        let search = &self.registry.search(choice.settings().text("algorithm")).map_err(locate)?.description;
        let distribution =
            self.registry.distribution_of(search, choice.settings().text("distribution")).map_err(locate)?;
        let own_options = search.options.iter().chain(distribution.iter().flat_map(|entry| &entry.options));
        let mut baseline = choice.clone();
        baseline.values.retain(|name, _| {
            // A plug-in's domain may have an option of any name, and that defines the problem.
            if of_domains(name) {
                return true;
            }
            if FORM_OPTIONS.contains(name) {
                // A search without a published form must not be compared with a slower baseline.
                return search.has_form_option(name) && own_options.clone().all(|own| own.name != *name);
            }
            // Ties decide what a greedy search does, and are no mere tuning.
            let is_tuning = of_searches(name) && !(search.is_greedy && *name == "tie_breaking");
            !["algorithm", "threads", "distribution", "trace"].contains(name) && !is_tuning
        });
        if let Some(mut name) = search.baseline {
            let is_simulated = backend_of(&choice.settings()) == Backend::Simulator;
            if is_simulated
                && !self.registry.search(Some(name))?.description.backends.contains(&Backend::Simulator)
            {
                (name, baseline) = (search.name, choice.clone());
                baseline.values.retain(|name, _| !["distribution", "trace"].contains(name));
            }
            baseline.values.extend([("algorithm", &self.values[name]), ("threads", &self.values["1"])]);
        }
        // The baseline runs in a single process, so it needs no MPI. Both measure wall-clock time.
        if backend_of(&choice.settings()) == Backend::Mpi {
            baseline.values.remove("backend");
        }
        // An accelerator would only slow a baseline, unless it evaluates the very heuristic that it does for the search.
        let text = |value: &Value| value.text.trim().to_lowercase();
        let heuristic = choice
            .values
            .get("heuristic")
            .map_or(domain.heuristic_names()[0].to_owned(), |value| text(value));
        let own_heuristic =
            self.config.baseline.get("heuristic").map_or(heuristic.clone(), |values| text(&values[0]));
        let has_focal_evaluator =
            search.uses_focal_evaluator && choice.values.contains_key("focal_evaluator");
        let shares_heuristic = search.uses_heuristic && !has_focal_evaluator && own_heuristic == heuristic;
        if !shares_heuristic && own_heuristic != PYTHON {
            baseline.values.retain(|name, _| !name.starts_with("accelerator") || of_domains(name));
        }
        // A search that ends with the optimum must not be compared with a weighted baseline.
        let is_anytime = self.registry.is_anytime(&choice.settings()).map_err(locate)?;
        if is_anytime || self.registry.is_always_optimal(&choice.settings()) {
            baseline.values.remove("weight");
        }
        let limits = shared.into_iter().flatten().filter(|(name, _)| LIMITS.contains(&name.as_str()));
        if let Some(values) = self.config.baseline.get("backend") {
            return Err(Error::input(
                "a baseline has the backend of its search, so that measured and modelled times never meet",
            )
            .at(&values[0].place));
        }
        for (name, values) in limits.chain(&self.config.baseline) {
            baseline.values.insert(name, only(name, values)?);
        }
        Ok(baseline)
    }
}
