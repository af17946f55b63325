//! Sweeps a config into a plan, and finds every fault before anything runs.

use super::baselines::Baselines;
use super::choices::{Choice, MAX_VARIANTS, product, thread_counts, too_many};
use super::config::{Config, InstanceSet, Options, Search, Value};
use super::design::{Design, MAX_RUNS, Set, Shard, Variant};
use super::ids::variant_id;
use super::meta::OwnColumns;
use super::plan::{Outdated, Plan};
use super::sets::{ReadSet, read_set};
use super::stored::{ChangedDefault, Request, StoredVariants};
use super::{names, rows};
use crate::error::{Error, Result, unknown};
use crate::input::Instance;
use crate::kit::search::Backend;
use crate::kit::{DomainEntry, InstanceList};
use crate::metrics::{self, File};
use crate::options::Settings;
use crate::registry::Registry;
use crate::run::{
    FUNCTION_FILES, LIMITS, RunSpec, WORKING_FOLDERS, backend_of, calibrated_constants, identifies_a_run,
};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// One of the tables of a config. Sets and searches go by their positions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Table {
    Defaults,
    Baseline,
    Set(usize),
    Search(usize),
}

impl Table {
    fn options(self, config: &Config) -> &Options {
        match self {
            Self::Defaults => &config.defaults,
            Self::Baseline => &config.baseline,
            Self::Set(position) => &config.sets[position].options,
            Self::Search(position) => &config.searches[position].options,
        }
    }
}

struct Planner<'a> {
    registry: &'a Registry,
    config: &'a Config,
    design: Design,
    stored: &'a StoredVariants,
    /// By position, the stored form of each variant whose defaults have changed, and those changes.
    outdated: BTreeMap<usize, (&'a Variant, Vec<ChangedDefault>)>,
    /// By set.
    instances: Vec<Vec<Instance>>,
    /// By set, the values that its input gives to options.
    stated: Vec<Settings>,
    baselines: &'a Baselines<'a>,
    /// The variant of each id.
    known: HashMap<String, usize>,
    /// For each variant, the table that asked for it; none for one that is only a baseline.
    tables: Vec<Option<&'a Search>>,
    /// The keys that some run has used, each with the table that holds it.
    used: HashSet<(Table, &'a str)>,
}

impl Plan {
    /// A variant that is among the `stored` ones keeps its id.
    pub fn new(
        registry: &Registry,
        config: &Config,
        tag: &str,
        shard: Option<Shard>,
        stored: &StoredVariants,
    ) -> Result<Self> {
        let (text, repeats) = (config.source.text().to_owned(), config.repeats);
        let design = Design { tag: tag.to_owned(), config: text, repeats, shard, ..Design::default() };
        let mut planner = Planner {
            baselines: &Baselines::new(registry, config),
            registry,
            config,
            design,
            stored,
            outdated: BTreeMap::new(),
            instances: Vec::new(),
            stated: Vec::new(),
            known: HashMap::new(),
            tables: Vec::new(),
            used: HashSet::new(),
        };
        let domains: Vec<&DomainEntry> =
            config.sets.iter().map(|set| planner.add_set(set)).collect::<Result<_>>()?;
        planner.check_set_names()?;
        for (set, domain) in domains.into_iter().enumerate() {
            planner.sweep(set, domain)?;
        }
        planner.check_all_used()?;
        let named: Vec<bool> =
            planner.tables.iter().map(|table| table.is_some_and(|table| table.name.is_some())).collect();
        planner.name_searches(&named)?;
        let outdated = planner.restore_stored_settings();
        let Planner { mut design, instances, .. } = planner;
        if !tag.is_empty() {
            for variant in &mut design.variants {
                variant.search += &format!(" [{tag}]");
            }
        }
        if design.run_count() > MAX_RUNS {
            return Err(too_many().at(config.source.name()));
        }
        let is_anytime = design.variants.iter().any(|variant| variant.settings.is_on("anytime"));
        let solutions = if is_anytime { metrics::header(File::Solutions, [], []) } else { Vec::new() };
        let runs = rows::run_columns(registry, design.variants.iter().map(|variant| &variant.settings));
        let columns = OwnColumns { runs, workers: rows::worker_columns(registry), solutions };
        Ok(Self {
            runs: design.runs(),
            columns,
            design,
            instances,
            outdated,
            rerun: BTreeSet::new(),
            superseded: BTreeSet::new(),
            launcher: config.launcher.clone(),
            config_folder: config.folder.clone(),
        })
    }
}

impl<'a> Planner<'a> {
    fn add_set(&mut self, set: &'a InstanceSet) -> Result<&'a DomainEntry> {
        let ReadSet { domain, name, list } = read_set(self.registry, self.config, set)?;
        let InstanceList { instances, mut warnings, stated } = list;
        self.note_used(&[Table::Defaults, Table::Set(self.instances.len())], |name| {
            Registry::reads(domain, name)
        });
        self.design.warnings.append(&mut warnings);
        if self.design.sets.iter().any(|other| other.name == name) {
            return Err(Error::input(format!(
                "another instance set is also called {name:?}; give each a name of its own"
            ))
            .at(&set.place));
        }
        self.design.sets.push(Set {
            name,
            domain: domain.name.to_owned(),
            instances: instances.iter().map(rows::member).collect(),
        });
        self.instances.push(instances);
        self.stated.push(stated);
        Ok(domain)
    }

    fn note_used(&mut self, tables: &[Table], is_used: impl Fn(&str) -> bool) {
        for &table in tables {
            for name in table.options(self.config).keys().filter(|name| is_used(name)) {
                self.used.insert((table, name));
            }
        }
    }

    fn check_set_names(&self) -> Result<()> {
        let names = || self.design.sets.iter().map(|set| &*set.name);
        match self
            .config
            .searches
            .iter()
            .flat_map(|search| &search.on)
            .find(|on| names().all(|name| name != on.text))
        {
            Some(on) => Err(Error::input(unknown("instance set", &on.text, names())).at(&on.place)),
            None => Ok(()),
        }
    }

    /// Adds the variants of every search on one set, each after its baseline.
    fn sweep(&mut self, set: usize, domain: &DomainEntry) -> Result<()> {
        let config = self.config;
        let name = self.design.sets[set].name.clone();
        let searches = config
            .searches
            .iter()
            .enumerate()
            .filter(|(_, search)| search.on.is_empty() || search.on.iter().any(|on| on.text == name));
        if searches.clone().next().is_none() {
            return Err(
                Error::input(format!("no search runs on the set {name:?}")).at(&config.sets[set].place)
            );
        }
        for (position, search) in searches {
            if let Some((name, values)) = search
                .options
                .iter()
                .chain(&config.baseline)
                .find(|(name, _)| self.registry.only_reads(domain, name))
            {
                return Err(
                    Error::input(format!("{name} belongs in an [[instances]] table")).at(&values[0].place)
                );
            }
            let layers = [Table::Defaults, Table::Set(set), Table::Search(position)];
            let mut options: BTreeMap<&str, &[Value]> = layers
                .iter()
                .flat_map(|table| table.options(config))
                .map(|(name, values)| (name.as_str(), &values[..]))
                .collect();
            let automatic = options.get("threads").map(|values| thread_counts(values));
            options.extend(automatic.as_deref().map(|values| ("threads", values)));
            for choice in product(&options)? {
                let baseline =
                    self.baselines.of(&choice, domain, [&config.defaults, &config.sets[set].options])?;
                let baseline =
                    self.add(set, domain, &baseline, &[layers[0], layers[1], Table::Baseline], None)?;
                let variant = self.add(set, domain, &choice, &layers, Some(search))?;
                self.compare_bounds(variant, baseline)?;
                let id = self.design.variants[baseline].id.clone();
                // A search that the config also asks for keeps the baseline that it has as such.
                if self.design.variants[baseline].baseline.is_empty() {
                    self.design.variants[baseline].baseline.clone_from(&id);
                }
                self.design.variants[variant].baseline = id;
                // A label that the config gives a search goes before the one that it gives every baseline.
                if self.design.variants[baseline].latex.is_none() {
                    self.design.variants[baseline].latex.clone_from(&config.baseline_latex);
                }
                if search.latex.is_some() {
                    self.design.variants[variant].latex.clone_from(&search.latex);
                }
            }
        }
        Ok(())
    }

    fn caution(&mut self, kind: &str, message: String) {
        let caution = (kind.to_owned(), message);
        if !self.design.cautions.contains(&caution) {
            self.design.cautions.push(caution);
        }
    }

    /// A search that may return a costlier solution than its baseline has less to do, with or without more workers.
    fn compare_bounds(&mut self, variant: usize, baseline: usize) -> Result<()> {
        let bound = |index: usize| {
            Ok::<_, Error>(
                RunSpec::new(self.registry, &self.design.variants[index].settings)?.parameters.cost_bound,
            )
        };
        if let (Some(own), Some(other)) = (bound(variant)?, bound(baseline)?)
            && own.value() > other.value()
        {
            let search = self.design.variants[variant].settings.text("algorithm").unwrap_or_default();
            self.caution("looser-bound", format!("{search} may return a cost within a factor of {own} of the optimum, and its baseline within {other}, so its speedup is not from its workers alone"));
        }
        Ok(())
    }

    fn add(
        &mut self,
        set: usize,
        domain: &DomainEntry,
        choice: &Choice<'_>,
        layers: &[Table],
        table: Option<&'a Search>,
    ) -> Result<usize> {
        let locate = |error| choice.locate(error, &self.config.sets[set].place);
        let given = choice.located(self.config);
        let with_stated = self.stated[set].clone().overlaid(&given);
        let settings = self.registry.resolve(Some(domain), &with_stated).map_err(locate)?;
        let registry = self.registry;
        self.note_used(layers, |name| registry.uses(Some(domain), &given, &settings, name));
        let (set_name, instances) = (&self.design.sets[set].name, &self.instances[set]);
        let chosen = chosen_options(&with_stated, &settings);
        let is_at_default = |option: &str| {
            let mut without = with_stated.clone();
            without.retain(|name, _| name != Settings::name_in(option));
            let resolved = self.registry.resolve(Some(domain), &without);
            with_stated != without
                && resolved.is_ok_and(|resolved| resolved.text(option) == settings.text(option))
        };
        let calibrated = &calibrated_constants(domain, &given, &settings)?;
        let request =
            Request { settings: &settings, chosen: &chosen, calibrated, is_at_default: &is_at_default };
        let stored = self.stored.find(set_name, &request);
        let id = match &stored {
            Some((stored, _)) => stored.id.clone(),
            None => variant_id(&self.design.tag, set_name, &settings),
        };
        let index = *self.known.entry(id.clone()).or_insert(self.design.variants.len());
        self.outdated.extend(stored.filter(|(_, changes)| !changes.is_empty()).map(|stored| (index, stored)));
        if index == self.design.variants.len() {
            if index >= MAX_VARIANTS || (index + 1) * instances.len() > MAX_RUNS {
                return Err(too_many().at(self.config.source.name()));
            }
            let spec = RunSpec::new(self.registry, &settings)?;
            let mut is_admissible = true;
            for instance in instances {
                let problem = spec.checked_problem(domain, instance, instances.len() > 1).map_err(locate)?;
                is_admissible &= spec.has_admissible_heuristic(&problem);
                for warning in problem.warnings {
                    if !self.design.warnings.contains(&warning) {
                        self.design.warnings.push(warning);
                    }
                }
            }
            if !is_admissible && spec.parameters.cost_bound.is_some() {
                let heuristic = settings.text("heuristic").unwrap_or_default();
                let mut message = format!(
                    "{heuristic} is not admissible, so no search keeps its bound on the cost with it"
                );
                if domain.is_python(heuristic) {
                    message += "; if your function never overestimates, say so with the option admissible";
                }
                self.caution("inadmissible", message);
            }
            if let Some(message) = self.registry.missing_constants(domain, &given, &settings) {
                self.caution("uncalibrated", message);
            }
            for counter in &spec.search.description.counters {
                if !self.design.counters.iter().any(|known| known == counter.name) {
                    self.design.counters.push(counter.name.to_owned());
                }
            }
            let search = settings.text("algorithm").unwrap_or_default().to_owned();

            let problem = domain.defining(&settings.seen_by(domain.options.iter().map(|(option, _)| option)));
            self.design.variants.push(Variant {
                id,
                set: self.design.sets[set].name.clone(),
                search,
                settings: settings.clone(),
                chosen: chosen.clone(),
                latex: None,
                baseline: String::new(),
                problem: Some(problem.clone()),
                optimal_for: (spec.is_optimal() && is_admissible).then_some(problem),
            });
            self.tables.push(None);
        }
        check_same_files(&self.design.variants[index].settings, &settings).map_err(locate)?;
        // A value that one table chooses and another gets by default is a default.
        self.design.variants[index].chosen.retain(|option| chosen.contains(option));
        let (variant, Some(table)) = (&mut self.design.variants[index], table) else { return Ok(index) };
        let name = table.name.as_ref().map(|name| &name.text);
        let is_outdated = self.outdated.contains_key(&index);
        let differs = |option: &str| variant.settings.text(option) != settings.text(option);
        let has_other_limits = LIMITS.into_iter().chain(WORKING_FOLDERS).chain(["seed"]).any(differs);
        match self.tables[index].replace(table) {
            Some(first) if has_other_limits || first.name.as_ref().map(|name| &name.text) != name => {
                let advice = if is_outdated {
                    " in this folder, which keeps an earlier default; give --tag NAME"
                } else {
                    ""
                };
                let cause = format!(
                    "this search and the one at {} differ only in name, seed or limits, and so would be \
                     the same runs{advice}",
                    first.place
                );
                return Err(Error::input(cause).at(&table.place));
            }
            _ => variant.settings = settings,
        }
        name.inspect(|name| variant.search.clone_from(name));
        Ok(index)
    }

    /// An outdated variant is named by the values that it ran with. The simulator's shipped constants name nothing.
    fn name_searches(&mut self, named: &[bool]) -> Result<()> {
        for (&index, (_, changes)) in &self.outdated {
            let variant = &mut self.design.variants[index];
            let set = self.design.sets.iter().find(|set| set.name == variant.set);
            let domain = self.registry.domain(set.map(|set| &*set.domain))?;
            let shipped = self.registry.shipped_constants_in(domain, &variant.settings);
            for change in changes {
                if change.current.is_some() && shipped.text(&change.option).is_none() {
                    variant.settings.set(&change.option, &change.stored);
                }
            }
        }
        names::name_searches(self.registry, &mut self.design, named)
    }

    /// The record of an outdated variant must go on saying how its rows were made. Only its limits and seed are new.
    fn restore_stored_settings(&mut self) -> BTreeMap<String, Outdated> {
        let mut outdated = BTreeMap::new();
        for (index, (stored, changes)) in std::mem::take(&mut self.outdated) {
            let variant = &mut self.design.variants[index];
            variant.settings.retain(|option, _| !identifies_a_run(option));
            for (option, value) in stored.settings.iter().filter(|(option, _)| identifies_a_run(option)) {
                variant.settings.set(option, value);
            }
            for problem in [&mut variant.problem, &mut variant.optimal_for].into_iter().flatten() {
                for change in &changes {
                    if problem.text(&change.option).is_some() {
                        problem.set(&change.option, &change.stored);
                    }
                }
            }
            variant.chosen.clone_from(&stored.chosen);
            outdated.insert(stored.id.clone(), Outdated { changes, baseline: stored.baseline.clone() });
        }
        outdated
    }

    fn check_all_used(&self) -> Result<()> {
        let config = self.config;
        let (sets, searches) =
            ((0..config.sets.len()).map(Table::Set), (0..config.searches.len()).map(Table::Search));
        for table in [Table::Defaults, Table::Baseline].into_iter().chain(sets).chain(searches) {
            if let Some((name, values)) =
                table.options(config).iter().find(|(name, _)| !self.used.contains(&(table, name)))
            {
                return Err(Error::input(format!("no run uses {name}{}", self.registry.users_of(name)))
                    .at(&values[0].place));
            }
        }
        Ok(())
    }
}

/// Two Python files with the same text count as one, though each may read other files from its own folder.
fn check_same_files(known: &Settings, settings: &Settings) -> Result<()> {
    for option in FUNCTION_FILES {
        if let Some((first, second)) =
            known.text(option).zip(settings.text(option)).filter(|(first, second)| first != second)
        {
            let remedy = match option {
                "evaluator_data" => "leave one out",
                _ => "leave one out, or if they read different files, name those as evaluator_data",
            };
            let cause = format!(
                "{first} and {second} have the same contents, and so would be the same runs; {remedy}"
            );
            return Err(Error::option(option, cause));
        }
    }
    Ok(())
}

/// The options among the resolved `settings` whose values were `given`. A cost model is one, though it is no setting.
fn chosen_options(given: &Settings, settings: &Settings) -> BTreeSet<String> {
    let mut chosen = BTreeSet::new();
    for (option, _) in given.iter().filter(|(option, _)| identifies_a_run(option)) {
        let key = settings.key_of(option);
        if settings.text(&key).is_some()
            || option == "cost_model" && backend_of(settings) == Backend::Simulator
        {
            chosen.insert(key);
        }
    }
    chosen
}
