//! A domain as the command line knows it: how to read its instances and turn them into problems.

use super::{Problem, Registry};
use crate::distribution::Capability;
use crate::error::{Error, Result};
use crate::input::{self, Instance, Source};
use crate::options::{OptionSpec, Settings};
use std::path::{Path, PathBuf};

type Read = dyn Fn(&Source, &Settings) -> Result<Vec<Instance>> + Send + Sync;
type Build = dyn Fn(&Instance, &Settings) -> Result<Problem> + Send + Sync;
type Generate = dyn Fn(&Settings) -> Result<String> + Send + Sync;

/// Which runs use an option of a domain.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    /// None: it decides how the input is read, and so cannot be swept.
    Reading,
    Always,
    With(Capability),
    Heuristic(&'static str),
}

/// A domain as the [`Registry`] knows it.
pub struct DomainEntry {
    pub(crate) name: &'static str,
    pub(crate) help: &'static str,
    pub(crate) extensions: &'static [&'static str],
    /// How its inputs begin, for those without a telling extension.
    pub(crate) openings: &'static [&'static str],
    pub(crate) heuristics: Vec<(&'static str, &'static str)>,
    pub(crate) options: Vec<(OptionSpec, Use)>,
    /// Built-in inputs: name, help and text.
    pub(crate) sets: Vec<(&'static str, &'static str, &'static str)>,
    pub(crate) example: Option<&'static str>,
    pub(crate) generator: Option<(Vec<OptionSpec>, Box<Generate>)>,
    /// The answer to a solved instance as its online judge wants it.
    pub(crate) judge: Option<fn(&Instance) -> Result<String>>,
    read: Box<Read>,
    build: Box<Build>,
}

impl DomainEntry {
    /// A domain called `name`. `read` splits an input into instances, and `build` turns one into
    /// a problem. Every instance is built once before anything runs, to find faults early, so slow
    /// tables belong in [`ProblemBuilder::prepared_heuristic`](super::ProblemBuilder::prepared_heuristic).
    pub fn new(
        name: &'static str,
        help: &'static str,
        read: impl Fn(&Source, &Settings) -> Result<Vec<Instance>> + Send + Sync + 'static,
        build: impl Fn(&Instance, &Settings) -> Result<Problem> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            help,
            extensions: &[],
            openings: &[],
            heuristics: Vec::new(),
            options: Vec::new(),
            sets: Vec::new(),
            example: None,
            generator: None,
            judge: None,
            read: Box::new(read),
            build: Box::new(build),
        }
    }

    /// The file extensions, without the dot, that select this domain.
    pub fn extensions(self, extensions: &'static [&'static str]) -> Self {
        Self { extensions, ..self }
    }

    /// Declares a value of the `heuristic` option. The first is the default; `zero` always exists.
    pub fn heuristic(mut self, name: &'static str, help: &'static str) -> Self {
        self.heuristics.push((name, help));
        self
    }

    /// Declares an option that every run of this domain uses.
    pub fn option(self, option: OptionSpec) -> Self {
        self.option_used(option, Use::Always)
    }

    /// Declares an option that only the runs which need `capability` use.
    pub fn option_for(self, capability: Capability, option: OptionSpec) -> Self {
        self.option_used(option, Use::With(capability))
    }

    pub(crate) fn option_used(mut self, option: OptionSpec, when: Use) -> Self {
        self.options.push((option, when));
        self
    }

    /// A small input, from which `list` learns what works with this domain.
    pub fn example(self, text: &'static str) -> Self {
        Self { example: Some(text), ..self }
    }

    /// Lets `generate` write inputs. Its settings hold `options`, `count` and `seed`.
    pub fn generator(
        self,
        options: Vec<OptionSpec>,
        generate: impl Fn(&Settings) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        Self { generator: Some((options, Box::new(generate))), ..self }
    }

    pub(crate) fn heuristic_names(&self) -> Vec<&'static str> {
        self.heuristics.iter().map(|&(name, _)| name).chain(["zero"]).collect()
    }

    /// The options that decide which instances an input gives.
    pub(crate) fn reading_options(&self) -> impl Iterator<Item = &OptionSpec> {
        self.options.iter().filter(|(_, when)| *when == Use::Reading).map(|(option, _)| option)
    }

    /// Those of a run's settings that may change the problem itself, such as its goal.
    pub(crate) fn defining(&self, settings: &Settings) -> Settings {
        let names =
            self.options.iter().filter(|(_, when)| *when == Use::Always).map(|(option, _)| option.name);
        names
            .filter_map(|name| Some((name, settings.text(name)?)))
            .fold(Settings::new(), |all, (name, value)| all.with(name, value))
    }

    /// The instances of `sources` that `given` selects.
    pub(crate) fn instances(&self, sources: &[Source], given: &Settings) -> Result<Vec<Instance>> {
        let settings = given.resolved(self.reading_options())?;
        let mut instances = Vec::new();
        for source in sources {
            let mut own =
                (self.read)(source, &settings).map_err(|error| unless_option_at(error, source.name()))?;
            if own.is_empty() {
                return Err(Error::input(format!("it holds no instance of the domain {}", self.name))
                    .at(source.name()));
            }
            instances.append(&mut own);
        }
        input::select(instances, given.text("select"))
    }

    pub(crate) fn problem(&self, instance: &Instance, settings: &Settings) -> Result<Problem> {
        let problem =
            (self.build)(instance, settings).map_err(|error| unless_option_at(error, &instance.place))?;
        Ok(Problem { optimum: instance.optimum.filter(|_| problem.optimum_applies), ..problem })
    }

    pub(crate) fn generator_options(&self) -> Result<Vec<OptionSpec>> {
        let (own, _) = self
            .generator
            .as_ref()
            .ok_or_else(|| Error::input(format!("the domain {} has no generator", self.name)))?;
        let common = [
            OptionSpec::integer("count", 1..=1_000_000, "how many instances").default("10"),
            OptionSpec::integer("seed", 0..=u64::MAX, "the seed of the instances").default("0"),
        ];
        Ok(common.into_iter().chain(own.iter().cloned()).collect())
    }

    pub(crate) fn generate(&self, given: &Settings) -> Result<String> {
        let options = self.generator_options()?;
        given.refuse_unknown(options.iter().map(|option| option.name))?;
        self.generator
            .as_ref()
            .map_or(Ok(String::new()), |(_, generate)| generate(&given.resolved(&options)?))
    }
}

/// An option's error is placed where the option was set; any other belongs to the input.
fn unless_option_at(error: Error, place: &str) -> Error {
    if error.blamed_option().is_some() { error } else { error.at(place) }
}

fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Registry {
    /// Opens a built-in set, or else a file or the files of a folder, relative to `folder`, and finds its domain.
    pub(crate) fn open_input(
        &self,
        input: &str,
        folder: &Path,
        given: &Settings,
    ) -> Result<(&DomainEntry, Vec<Source>)> {
        let named = given.text("domain").map(|name| self.domain(Some(name))).transpose()?;
        let sets = || self.domains.iter().flat_map(|domain| domain.sets.iter().map(move |set| (domain, set)));
        if let Some((domain, &(name, _, text))) = sets().find(|(_, set)| set.0 == input) {
            return Ok((named.unwrap_or(domain), vec![Source::new(name, text)]));
        }
        let path = folder.join(input);
        if !input.contains(['/', '.']) && !path.exists() {
            let hint = crate::error::unknown("built-in set", input, sets().map(|(_, set)| set.0));
            return Err(Error::input(format!("no such file, and {hint}")));
        }
        let paths = if path.is_dir() { self.files_in(&path, named)? } else { vec![path] };
        let sources = paths.iter().map(|path| Source::open(path)).collect::<Result<Vec<_>>>()?;
        Ok((self.domain_of_all(&sources, given)?, sources))
    }

    /// The files with an extension of the `named` domain or else of any, sorted by name.
    fn files_in(&self, folder: &Path, named: Option<&DomainEntry>) -> Result<Vec<PathBuf>> {
        let entries =
            std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> =
            entries.map_err(|error| Error::io(folder, "read it", error).into_input())?;
        let domains =
            self.domains.iter().filter(|domain| named.is_none_or(|named| named.name == domain.name));
        // A map is read through its scenarios.
        let known: Vec<&str> = domains
            .flat_map(|domain| domain.extensions)
            .copied()
            .filter(|&extension| extension != "map")
            .collect();
        let is_hidden =
            |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        paths.retain(|path| {
            path.is_file() && !is_hidden(path) && (known.is_empty() || known.contains(&&*extension_of(path)))
        });
        paths.sort();
        if paths.is_empty() {
            let cause = format!(
                "this folder has no file that ends in {}; for others, give the domain",
                known.join(", ")
            );
            return Err(Error::input(cause).at(folder.display()));
        }
        Ok(paths)
    }

    /// The one domain of `sources`, which are at least one.
    pub(crate) fn domain_of_all(&self, sources: &[Source], given: &Settings) -> Result<&DomainEntry> {
        let first = self.domain_of(&sources[0], given)?;
        match sources
            .iter()
            .find(|other| self.domain_of(other, given).is_ok_and(|other| other.name != first.name))
        {
            Some(other) => Err(Error::input(format!(
                "it is not of the domain {}, as {} is",
                first.name,
                sources[0].name()
            ))
            .at(other.name())),
            None => Ok(first),
        }
    }

    /// The domain that is named, or else the one that the extension or the first line suggests.
    fn domain_of(&self, source: &Source, given: &Settings) -> Result<&DomainEntry> {
        let extension = source.path().map(extension_of).unwrap_or_default();
        let by_extension = self.domains.iter().find(|domain| domain.extensions.contains(&&*extension));
        let by_opening = || {
            self.domains.iter().find(|domain| {
                domain.openings.iter().any(|opening| source.text().trim_start().starts_with(opening))
            })
        };
        self.domain(given.text("domain").or(by_extension.or_else(by_opening).map(|domain| domain.name)))
    }
}
