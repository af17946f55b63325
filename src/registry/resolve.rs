//! From the options that a user gave to the settings of one run.

use super::domain_entry::Use;
use super::options::{common_options, input_options, threads_option};
use super::{DomainEntry, ModelFile, Problem, Registry, cost_model, searches};
use crate::backend::Cluster;
use crate::distribution::Capability;
use crate::error::{Error, Result, unknown};
use crate::machine;
use crate::options::Settings;

impl Registry {
    /// The settings of the run that `given` describes: the options that it uses, checked and with
    /// their defaults. Those that it does not use are left out.
    pub(crate) fn resolve(&self, domain: Option<&DomainEntry>, given: &Settings) -> Result<Settings> {
        let search = self.search(given.text("algorithm"))?;
        let distribution = self.distribution_of(search, given)?;
        if let Some((entry, domain)) = distribution.zip(domain)
            && let Some(own) = entry.domain.filter(|&own| own != domain.name)
        {
            return Err(Error::option(
                "distribution",
                format!("the distribution {} is for {own}, not for {}", entry.name, domain.name),
            ));
        }
        let needs: Vec<Capability> =
            search.needs.iter().chain(distribution.iter().flat_map(|entry| &entry.needs)).copied().collect();
        let heuristics = domain.map_or(vec!["own", "zero"], DomainEntry::heuristic_names);
        let heuristic =
            given.text("heuristic").map_or(heuristics[0].to_owned(), |name| name.trim().to_lowercase());
        if !heuristics.contains(&&*heuristic) {
            return Err(Error::option("heuristic", unknown("heuristic", &heuristic, heuristics)));
        }
        let heuristic = if search.is_blind() { "zero" } else { &heuristic };
        let of_domain = domain.iter().flat_map(|domain| &domain.options).filter(|(_, when)| match when {
            Use::Reading => false,
            Use::Always => true,
            Use::Heuristic(name) => *name == heuristic,
            Use::With(capability) => needs.contains(capability),
        });
        let mut common = common_options();
        common.retain(|option| {
            (option.name != "weight" || !search.is_blind())
                && (option.name != "trace" || search.has_workers())
                && (option.name != "pin"
                    || given.text("backend").is_none_or(|name| name.trim().eq_ignore_ascii_case("threads")))
        });
        let options =
            common.iter().chain(&search.options).chain(distribution.iter().flat_map(|entry| &entry.options));
        let mut settings = given.resolved(options.chain(of_domain.map(|(option, _)| option)))?;

        searches::weight_and_bound(&settings)?;
        settings.set("algorithm", search.name);
        if let Some(distribution) = distribution {
            settings.set("distribution", distribution.name);
        }
        settings.set("heuristic", heuristic);
        let threads = match given.text("threads") {
            None if !search.has_workers() => "1".to_owned(),
            None | Some("auto") => machine::cores().to_string(),
            Some(text) => threads_option().canonical(text)?,
        };
        settings.set("threads", if search.parallel { &threads } else { "1" });
        if settings.text("backend") == Some("mpi") {
            Cluster::check_built()?;
            if !search.distributes() {
                let cause = format!(
                    "only hda runs over MPI, since ranks share no memory, and this is {}",
                    search.name
                );
                return Err(Error::option("backend", cause));
            }
        }
        if settings.text("backend") == Some("sim") {
            if !search.has_workers() {
                return Err(Error::option(
                    "backend",
                    format!("{} shares its work through rayon, and cannot be simulated", search.name),
                ));
            }
            let run = settings.clone().with("domain", domain.map_or("own", |domain| domain.name));
            let fitted = |path: &str| {
                ModelFile::read(path.as_ref())?.find(&run).cloned().map_err(|error| error.at(path))
            };
            let fitted = given
                .text("cost_model")
                .map(fitted)
                .transpose()
                .map_err(|error| error.within().blame("cost_model"))?;
            let constants = fitted.unwrap_or_default().overlaid(given);
            let mut options = cost_model::options(Some(search));
            options.retain(|option| {
                option.name != "remote_latency" || constants.text("workers_per_machine").is_some()
            });
            settings = settings.overlaid(&constants.resolved(&options)?);
        }
        Ok(settings)
    }

    /// The settings of a problem with all its optional parts, whichever search might use them.
    pub(crate) fn resolve_whole_domain(&self, domain: &DomainEntry, given: &Settings) -> Result<Settings> {
        let parts = domain.options.iter().filter(|(_, when)| matches!(when, Use::With(_)));
        Ok(self.resolve(Some(domain), given)?.overlaid(&given.resolved(parts.map(|(option, _)| option))?))
    }

    /// Whether a run with these resolved `settings` makes use of `option` being `value`.
    pub(crate) fn uses(
        &self,
        domain: Option<&DomainEntry>,
        given: &Settings,
        settings: &Settings,
        option: &str,
    ) -> bool {
        match option {
            "threads" => {
                given.text(option) == Some("1")
                    || self.search(settings.text("algorithm")).is_ok_and(|search| search.parallel)
            }
            "cost_model" => settings.text("backend") == Some("sim"),
            "trace" | "exhaust" if given.text(option) == Some("false") => true,
            "heuristic" => {
                given.text(option) == Some("zero")
                    || self.search(settings.text("algorithm")).is_ok_and(|search| !search.is_blind())
            }
            _ => settings.text(option).is_some() || domain.is_some_and(|domain| Self::reads(domain, option)),
        }
    }

    /// Whether `option` decides which instances an input of `domain` gives.
    pub(crate) fn reads(domain: &DomainEntry, option: &str) -> bool {
        input_options().iter().chain(domain.reading_options()).any(|spec| spec.name == option)
    }

    /// As [`Self::resolve`] for a single run, where an option that it does not use is an error.
    pub(crate) fn resolve_strictly(
        &self,
        domain: Option<&DomainEntry>,
        given: &Settings,
    ) -> Result<Settings> {
        let settings = self.resolve(domain, given)?;
        if given.text("heuristic").is_some() && !self.uses(domain, given, &settings, "heuristic") {
            return Err(Error::option(
                "heuristic",
                format!("{} uses no heuristic", self.search(given.text("algorithm"))?.name),
            ));
        }
        let Some((option, _)) = given.iter().find(|(option, _)| !self.uses(domain, given, &settings, option))
        else {
            return Ok(settings);
        };
        given.refuse_unknown(self.options().iter().map(|(_, option)| option.name))?;
        let run = ["algorithm", "distribution", "heuristic", "backend"]
            .iter()
            .filter_map(|name| Some(format!("{name} {}", settings.text(name)?)));
        let cause = format!(
            "{option} is not used with {}{}",
            run.collect::<Vec<_>>().join(", "),
            self.users_of(option)
        );
        Err(Error::option(option, cause))
    }

    /// Refuses a search or distribution that needs something which `problem` lacks.
    pub(crate) fn check(&self, problem: &Problem, settings: &Settings) -> Result<()> {
        let search = self.search(settings.text("algorithm"))?;
        let distribution = self.distribution_of(search, settings)?;
        let wants = [("algorithm", search.name, &search.needs)].into_iter();
        for (option, name, needs) in
            wants.chain(distribution.map(|entry| ("distribution", entry.name, &entry.needs)))
        {
            let Some(&lack) = needs.iter().find(|&&need| !problem.has(need)) else { continue };
            let reason = problem.refusals.iter().find(|(capability, _)| *capability == lack).map_or_else(
                || format!("the {option} {name} needs {}, which this domain does not declare", lack.name()),
                |(_, reason)| reason.clone(),
            );
            let fallback = if problem.has(Capability::Features) { "zobrist" } else { "hash" };
            let way_out = if option == "algorithm" { "hda" } else { fallback };
            return Err(Error::option(option, format!("{reason}; try --{option} {way_out}")));
        }
        Ok(())
    }
}
