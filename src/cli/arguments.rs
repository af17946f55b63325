//! The commands and their flags, made from the registry's options.

use crate::error::Result;
use crate::experiment::child;
use crate::input::Source;
use crate::options::{Kind, OptionSpec, Settings};
use crate::registry::{DomainEntry, Registry};
use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command, value_parser};
use std::path::{Path, PathBuf};

pub(super) fn command(registry: &Registry) -> Command {
    Command::new("parsearch")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .subcommand_required(true)
        .arg_required_else_help(true)
        .max_term_width(110)
        .subcommands([solve(registry), run(), generate(registry), calibrate(registry)])
        .subcommand(Command::new("list").about("Show what exists, and what works with what"))
        .subcommand(Command::new(child::COMMAND).hide(true))
}

/// A command that takes instances and the options of a run.
fn with_input(command: Command, registry: &Registry) -> Command {
    command
        .arg(Arg::new("INPUT").help("A file, - for standard input, or a built-in set such as korf100"))
        .arg(Arg::new("board").long("board").value_name("TEXT").help("One instance, written out"))
        .group(ArgGroup::new("instances").args(["INPUT", "board"]).required(true))
        .args(registry.options().iter().map(|(heading, option)| flag(option).help_heading(heading.clone())))
}

/// The options and the input that such a command was given.
pub(super) fn input<'a>(
    registry: &'a Registry,
    matches: &ArgMatches,
) -> Result<(Settings, &'a DomainEntry, Source)> {
    let text = |name| matches.get_one::<String>(name).map(String::as_str);
    let given = given(matches, registry.options().iter().map(|(_, option)| option));
    let (domain, source) = match text("INPUT") {
        None => (
            registry.domain(given.text("domain"))?,
            Source::inline("--board", text("board").unwrap_or_default()),
        ),
        Some("-") => {
            Source::standard_input().and_then(|source| Ok((registry.domain_of(&source, &given)?, source)))?
        }
        Some(input) => registry.open_input(input, Path::new(""), &given)?,
    };
    Ok((given, domain, source))
}

fn calibrate(registry: &Registry) -> Command {
    with_input(Command::new("calibrate"), registry)
        .about("Fit the simulator's cost model to short real runs on the first three instances")
        .arg(out("FILE", "Add the models to this file [default: print them]"))
        .after_help(
            "Example:\n  \
             parsearch calibrate korf100 --select 3,7,8 --out model.toml\n  \
             parsearch solve korf100 --select 2 --algorithm hda --threads 256 --backend sim --cost-model model.toml",
        )
}

fn solve(registry: &Registry) -> Command {
    let format = Arg::new("format")
        .long("format")
        .value_name("FORMAT")
        .value_parser(["text", "csv", "json", "judge"])
        .default_value("text")
        .help("JSON is one object a line; judge is for the Rotation Game");
    with_input(Command::new("solve"), registry)
        .about("Solve each instance of an input, or one board")
        .arg(format)
        .after_help(
            "Examples:\n  \
             parsearch solve --board \"1 2 5 3 4 0 6 7 8\"\n  \
             parsearch solve korf100 --select 1-5 --algorithm hda --distribution abstract-zobrist --format csv",
        )
}

fn run() -> Command {
    Command::new("run")
        .about("Run an experiment; runs that already have their rows are skipped")
        .arg(Arg::new("CONFIG").required(true).value_parser(value_parser!(PathBuf)).help("A TOML file"))
        .arg(out("DIR", "The result folder [default: results/<the config's name>]"))
        .arg(
            Arg::new("dry-run")
                .long("dry-run")
                .action(ArgAction::SetTrue)
                .help("List the runs, and write nothing"),
        )
        .after_help("Example:\n  parsearch run configs/quickstart.toml")
}

fn generate(registry: &Registry) -> Command {
    let domains = registry.domains.iter().filter_map(|domain| {
        Some(
            Command::new(domain.name)
                .about(domain.help)
                .args(domain.generator_options().ok()?.iter().map(flag)),
        )
    });
    Command::new("generate")
        .about("Print seeded instances, in a form that solve reads")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand_value_name("DOMAIN")
        .subcommand_help_heading("Domains")
        .subcommands(domains)
        .after_help(
            "Example:\n  parsearch generate tiles --size 4x4 --walk 40 --count 20 --seed 1 > boards.csv",
        )
}

fn out(value_name: &'static str, help: &'static str) -> Arg {
    Arg::new("out").long("out").value_name(value_name).value_parser(value_parser!(PathBuf)).help(help)
}

fn flag(option: &OptionSpec) -> Arg {
    let (value_name, choices) = match option.kind {
        Kind::Integer { .. } => ("N", String::new()),
        Kind::Number { .. } | Kind::Ratio => ("NUMBER", String::new()),
        Kind::Duration => ("TIME", String::new()),
        Kind::Bytes => ("SIZE", String::new()),
        Kind::Choice(choices) => ("NAME", format!(": {}", choices.join(" | "))),
        Kind::Switch => ("BOOL", String::new()),
        Kind::Text => ("TEXT", String::new()),
    };
    let default = option.default.map(|default| format!(" [default: {default}]")).unwrap_or_default();
    // The registry checks the values, so that a flag and a config key fail in the same words.
    let flag = Arg::new(option.name)
        .long(option.name.replace('_', "-"))
        .value_name(value_name)
        .allow_negative_numbers(true);
    let flag = if matches!(option.kind, Kind::Switch) {
        flag.num_args(0..=1).require_equals(true).default_missing_value("true")
    } else {
        flag
    };
    flag.help(format!("{}{choices}{default}", option.help))
}

/// The values that the command line gives to `options`.
pub(super) fn given<'a>(matches: &ArgMatches, options: impl IntoIterator<Item = &'a OptionSpec>) -> Settings {
    let values =
        options.into_iter().filter_map(|option| Some((option.name, matches.get_one::<String>(option.name)?)));
    values.fold(Settings::new(), |settings, (name, value)| settings.with(name, value))
}
