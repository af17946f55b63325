//! `parsearch solve`.

use super::{Exit, arguments, exit_on_interrupt, print};
use crate::error::{Error, Result};
use crate::experiment::rows::{self, Identity};
use crate::experiment::table;
use crate::machine;
use crate::registry::{Figures, Job, Outcome, Problem, Registry, Status};
use clap::ArgMatches;
use std::path::Path;
use std::time::Instant;

pub(super) fn solve(registry: &Registry, matches: &ArgMatches) -> Result<Exit> {
    exit_on_interrupt("interrupted");
    let mut began = Instant::now();
    let text = |name| matches.get_one::<String>(name).map(String::as_str);
    let (given, domain, instances) = arguments::input(registry, matches)?;
    let settings = registry.resolve_strictly(Some(domain), &given)?;
    if settings.text("trace").is_some() && text("format") != Some("json") {
        return Err(Error::input(
            "solve prints a trace only with --format json; `run` writes it to files, for plot.py",
        ));
    }
    if settings.text("setup_limit").is_some() {
        return Err(Error::input("setup_limit belongs in an experiment, whose runner enforces it"));
    }
    let steps = matches.get_flag("steps");
    if steps && text("format") != Some("text") {
        return Err(Error::input("--steps is for --format text"));
    }
    let judge = domain.judge.filter(|_| text("format") == Some("judge"));
    if text("format") == Some("judge") && judge.is_none() {
        return Err(Error::input(format!(
            "the domain {} has no judge's format; did you mean --domain rotation?",
            domain.name
        )));
    }

    let mut note = None;
    for instance in &instances {
        let problem = domain.problem(instance, &settings)?;
        registry.check(&problem, &settings)?;
        problem.fill_cache()?;
        note = note.or(problem.note);
    }

    let set = text("INPUT")
        .and_then(|input| Path::new(input).file_stem()?.to_str())
        .filter(|&stem| stem != "-")
        .unwrap_or("boards");
    let search = [settings.text("algorithm"), settings.text("distribution")]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ");
    let columns = rows::columns([&settings].into_iter());
    let format = text("format").unwrap_or_default();
    let mut reader_stays = match (format, note) {
        ("csv", _) => print::out(table::line(&columns))?,
        ("text", Some(note)) => print::out(format!("note: {note}\n"))?,
        _ => true,
    };
    let mut exit = Exit::Success;
    for (position, instance) in instances.into_iter().enumerate() {
        if !reader_stays {
            break;
        }
        let peak_is_own = machine::reset_peak_memory() || position == 0;
        let job = Job { domain: domain.name.to_owned(), instance, settings: settings.clone() };
        let problem = registry.problem(&job)?;
        let mut outcome = registry.run_alone(&problem, &settings, began, &|| ())?;
        outcome.figures.retain(|column, _| peak_is_own || column != "peak_rss_bytes");
        let identity = Identity { tag: "", set, search: &search, job: &job, repeat: 0 };
        let row = rows::row(&identity, &outcome);
        reader_stays = match (format, judge) {
            ("csv", _) => print::out(table::row_line(&columns, &row))?,
            ("json", _) => print::out(json(&columns, row, &outcome))?,
            (_, Some(judge)) if outcome.status == Status::Solved => print::out(judge(&job.instance)?)?,
            _ => print::out(report(job.instance.id(), &problem, &outcome, steps))?,
        };
        exit = exit.and(match outcome.status {
            Status::Solved => Exit::Success,
            Status::Unsolvable => Exit::Unsolvable,
            Status::Timeout | Status::OutOfMemory | Status::ExpansionLimit => Exit::Limit,
            Status::Crashed | Status::Wrong => {
                let cause = outcome.message.as_deref().unwrap_or_default();
                print::warn(format_args!(
                    "error: {}: {}: {cause}",
                    job.instance.place,
                    outcome.status.name()
                ));
                Exit::Failure
            }
        });
        began = Instant::now();
    }
    Ok(exit)
}

fn json(columns: &[String], mut row: Figures, outcome: &Outcome) -> String {
    let mut object: Figures =
        columns.iter().map(|column| (column.clone(), row.remove(column).unwrap_or_default())).collect();
    object.insert("solution".to_owned(), outcome.cost.map(|_| outcome.solution.clone()).into());
    if let Ok(serde_json::Value::Object(tables)) = serde_json::to_value(&outcome.trace) {
        object.extend(tables);
    }
    serde_json::Value::Object(object).to_string() + "\n"
}

/// A solution's lines: state by state, or in the domain's own form, or as its moves.
fn solution(problem: &Problem, outcome: &Outcome, steps: bool) -> String {
    if let Some(states) = steps.then(|| problem.state_texts(outcome)).flatten() {
        let moves = (1..).zip(&outcome.solution).map(|(number, name)| format!("move {number}: {name}"));
        let headings = ["start".to_owned()].into_iter().chain(moves);
        return headings
            .zip(states)
            .map(|(heading, state)| format!("{heading}\n  {}\n", state.trim_end().replace('\n', "\n  ")))
            .collect();
    }
    let moves = || if outcome.solution.is_empty() { "none".to_owned() } else { outcome.solution.join(" ") };
    problem.solution_text(outcome).unwrap_or_else(|| format!("moves: {}", moves()))
}

fn report(id: &str, problem: &Problem, outcome: &Outcome, steps: bool) -> String {
    let mut text = format!("{id}: {}", outcome.status.name());
    if outcome.cost.is_some() {
        text += &format!(", cost {}", table::cell(outcome.figures.get("cost")));
    }
    if let Some(message) = &outcome.message {
        text += &format!(": {message}");
    }
    if outcome.cost.is_some() {
        text.extend(solution(problem, outcome, steps).lines().map(|line| format!("\n  {line}")));
    }
    let ratio = |value: f64| format!("{value:.3}");
    let memory = |bytes: f64| format!("{:.1} MiB", bytes / f64::from(1 << 20));
    type Show = fn(f64) -> String;
    let lines: [&[(&str, &str, Show)]; 2] = [
        &[
            ("expanded", "expanded", print::count),
            ("generated", "generated", print::count),
            ("virtual_s", "modelled time", print::time),
            ("search_s", "search", print::time),
            ("peak_rss_bytes", "peak memory", memory),
        ],
        &[
            ("comm_overhead", "communication overhead", ratio),
            ("load_balance", "load balance", ratio),
            ("idle_share", "idle share", ratio),
        ],
    ];
    for line in lines {
        let parts: Vec<String> = line
            .iter()
            .filter_map(|(column, label, show)| Some(format!("{label} {}", show(outcome.figure(column)?))))
            .collect();
        if !parts.is_empty() {
            text += &format!("\n  {}", parts.join(", "));
        }
    }
    for (column, label) in [
        ("choice", "auto chose"),
        ("iteration_bounds", "bounds"),
        ("iteration_expanded", "expanded per bound"),
        ("states_per_depth", "states per depth"),
    ] {
        if let Some(values) = outcome.figures.get(column) {
            text += &format!("\n  {label}: {}", table::cell(Some(values)));
        }
    }
    if outcome.figures.get("oversubscribed").is_some_and(|flag| flag == true) {
        text += "\n  more threads than cores: the time says little";
    }
    text + "\n"
}
