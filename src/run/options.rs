//! Every option there is, and what each belongs to.

use super::costs;
use crate::backend::MAX_WORKERS;
use crate::kit::input_options;
use crate::options::OptionSpec;
use crate::registry::Registry;

/// These end a run early but do not change it, so they are no part of its identity.
pub(crate) const LIMITS: [&str; 7] = [
    "time_limit",
    "virtual_time_limit",
    "memory_limit",
    "disk_limit",
    "expansion_limit",
    "setup_limit",
    "evaluator_limit",
];

/// The files of Python functions. A hash of their contents identifies a run in place of their paths.
pub(crate) const FUNCTION_FILES: [&str; 3] = ["evaluator", "focal_evaluator", "evaluator_data"];

/// These say where a run keeps its working files, which changes none of its results but the time.
pub(crate) const WORKING_FOLDERS: [&str; 2] = ["cache_dir", "disk_dir"];

/// Whether `option` is among those that make a run the run that it is. The seed enters a run's id with the repeat.
pub(crate) fn identifies_a_run(option: &str) -> bool {
    ![&LIMITS[..], &WORKING_FOLDERS, &FUNCTION_FILES, &["seed"]]
        .iter()
        .any(|options| options.contains(&option))
}

/// The options whose values are names in the registry.
fn naming_options() -> [OptionSpec; 3] {
    [
        OptionSpec::text("algorithm", "the search; `list` shows them [default: astar]"),
        OptionSpec::text("distribution", "which worker owns a state; `list` shows them [default: zobrist]"),
        OptionSpec::text("heuristic", "`list` shows each domain's [default: its first]"),
    ]
}

pub(super) fn threads_option() -> OptionSpec {
    OptionSpec::integer(
        "threads",
        1..=MAX_WORKERS,
        "the number of workers [default: the available cores; for ida, 1]",
    )
}

pub(super) fn common_options() -> Vec<OptionSpec> {
    vec![
        OptionSpec::choice("backend", &["threads", "sim", "mpi"], "what drives the workers"),
        OptionSpec::choice(
            "form",
            &["tuned", "published"],
            "our fastest form of the search, or one that works as its authors' program does",
        ),
        OptionSpec::integer("expansion_batch", 1..=1 << 20, "a limit on the nodes expanded together")
            .automatic()
            .published("1"),
        OptionSpec::choice(
            "duplicate_check",
            &["auto", "insertion"],
            "drop duplicates wherever the domain finds it fastest, or before they enter OPEN",
        )
        .published("insertion"),
        OptionSpec::switch("trace", "record each worker over time, and who sends to whom"),
        OptionSpec::choice("pin", &["true", "false"], "keep each thread on a core of its own"),
        OptionSpec::choice(
            "placement",
            &["compact", "spread"],
            "fill one shared cache and NUMA node with threads before the next, or take them in turn",
        ),
        OptionSpec {
            word: Some("none"),
            ..OptionSpec::size(
                "reserve_memory",
                "memory to take before the clock starts, or none [default: none; in an experiment, what the run needs]",
            )
        },
        OptionSpec::choice(
            "hold_back",
            &["true", "false"],
            "wait for a thread that is descheduled while it has messages to read",
        )
        .published("false"),
        OptionSpec::ratio("weight", "w > 1 allows a cost of up to w times the optimum").default("1"),
        OptionSpec::path(
            "evaluator",
            "heuristic python: FILE.py:FUNCTION, which maps an array of states to their values",
        ),
        OptionSpec::switch("admissible", "heuristic python: promise that the function never overestimates"),
        OptionSpec::path(
            "evaluator_data",
            "a file that a Python function reads, such as weights; it is sys.argv[1]",
        ),
        OptionSpec::duration("evaluator_limit", "time for one call of a Python function [default: 5min]"),
        OptionSpec::duration("expansion_delay", "busy time added to each expansion, such as 100us"),
        OptionSpec::duration("edge_delay", "busy time added for each edge that is evaluated, such as 1ms"),
        OptionSpec::integer("seed", 0..=u64::MAX >> 1, "the seed of everything random in a run").default("0"),
        OptionSpec::duration("time_limit", "wall-clock time for the search, such as 30s"),
        OptionSpec::size("memory_limit", "such as 2GiB [default: 80% of the memory available]"),
        OptionSpec::size("disk_limit", "for the files of a search on disk [default: 80% of the free space]"),
        OptionSpec::integer("expansion_limit", 0..=u64::MAX >> 1, "a limit that, unlike time, is repeatable"),
        OptionSpec::duration(
            "setup_limit",
            "time for reading the input and building tables [default: 1h in an experiment or with a time limit]",
        ),
    ]
}

impl Registry {
    /// Every option that some run could use, each name once, with the heading that it belongs under.
    /// One that several domains declare has the help of each.
    pub(crate) fn options(&self) -> Vec<(String, OptionSpec)> {
        let mut all: Vec<(String, OptionSpec)> = Vec::new();
        let mut add = |heading: &str, options: &mut dyn Iterator<Item = OptionSpec>| {
            for option in options {
                match all.iter_mut().find(|(_, other)| other.name == option.name) {
                    None => all.push((heading.to_owned(), option)),
                    Some((_, other)) => {
                        let mut help = other.help.clone();
                        if !help.contains(&*option.help) {
                            help = format!("{help}. {heading}: {}", option.help);
                        }
                        // The flag and the config key take the kind of value that a plug-in expects.
                        if option.is_plug_in && !other.is_plug_in {
                            *other = option;
                        }
                        other.help = help;
                    }
                }
            }
        };
        add("Input", &mut input_options().into_iter());
        add("Search", &mut naming_options().into_iter().chain([threads_option()]).chain(common_options()));
        add("Search", &mut self.search_descriptions().flat_map(|search| search.options.clone()));
        add("Simulator", &mut costs::all_options().into_iter());
        for entry in &self.distributions {
            add(&format!("Distribution {}", entry.name), &mut entry.options.iter().cloned());
        }
        for entry in &self.domains {
            add(
                &format!("Domain {}", entry.name),
                &mut entry.options.iter().map(|(option, _)| option.clone()),
            );
        }
        all
    }

    /// [`Self::options`] without their headings.
    pub(crate) fn option_specs(&self) -> Vec<OptionSpec> {
        self.options().into_iter().map(|(_, option)| option).collect()
    }
}
