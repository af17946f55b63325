//! `parsearch solve`.

use super::exit::{Exit, exit_on_interrupt, reported};
use super::report::report;
use super::{arguments, print};
use crate::backend::Cluster;
use crate::error::{Error, Result};
use crate::experiment::ids::variant_id;
use crate::experiment::rows::{self, Identity};
use crate::experiment::table;
use crate::input::Instance;
use crate::kit::{DomainEntry, Problem};
use crate::machine;
use crate::metrics::Figures;
use crate::options::Settings;
use crate::registry::Registry;
use crate::run::{Job, Outcome, Process, RunSpec, Status};
use clap::ArgMatches;
use std::path::Path;
use std::time::Instant;

/// What the command line asks for, checked as far as that can be done before searching.
struct Request<'a> {
    domain: &'a DomainEntry,
    instances: Vec<Instance>,
    settings: Settings,
    set: &'a str,
    variant: String,
    format: &'a str,
    steps: bool,
    columns: Vec<String>,
    note: Option<String>,
}

pub(super) fn solve(registry: &Registry, matches: &ArgMatches) -> Result<Exit> {
    exit_on_interrupt("interrupted");
    if !matches.get_one::<String>("backend").is_some_and(|name| name.trim().eq_ignore_ascii_case("mpi")) {
        return solve_all(registry, matches, None);
    }
    let cluster = Cluster::join()?;
    if cluster.rank > 0 {
        print::silence();
    }
    let exit = reported(solve_all(registry, matches, Some(&cluster)));
    // A launcher kills all ranks once one has failed, so none may leave before all is printed.
    cluster.exchange(&());
    Ok(exit)
}

fn solve_all(registry: &Registry, matches: &ArgMatches, cluster: Option<&Cluster>) -> Result<Exit> {
    let mut began = Instant::now();
    let request =
        Cluster::agree(cluster, Request::read(registry, matches, cluster.map(|cluster| cluster.size)))?;
    if let Some(cluster) = cluster {
        let hash = |text: String| xxhash_rust::xxh3::xxh3_128(text.as_bytes());
        let inputs: Vec<_> =
            request.instances.iter().map(|instance| (instance.id(), instance.fingerprint())).collect();
        cluster.insist_on_same("inputs", hash(format!("{} {inputs:?}", request.domain.name)))?;
        cluster.insist_on_same("settings", hash(format!("{:?}", request.settings)))?;
    }
    // Only the first rank can see that the output's reader has left.
    let goes_on = |printed: Result<bool>| {
        Cluster::agree(cluster, printed).map(|own| cluster.map_or(own, |cluster| cluster.exchange(&own)[0]))
    };
    let mut reader_stays = goes_on(match (request.format, &request.note) {
        ("csv", _) => print::out(table::line(&request.columns)),
        ("text", Some(note)) => print::out(format!("note: {note}\n")),
        _ => Ok(true),
    })?;
    let mut exit = Exit::Success;
    for (position, instance) in request.instances.iter().enumerate() {
        if !reader_stays {
            break;
        }
        let peak_is_own = machine::reset_peak_memory() || position == 0;
        let job = Job {
            domain: request.domain.name.to_owned(),
            instance: instance.clone(),
            settings: request.settings.clone(),
        };
        let problem = Cluster::agree(cluster, registry.problem(&job))?;
        let mut outcome =
            registry.run(&problem, &job.settings, Some(Process { began, searching: &|| (), cluster }))?;
        outcome.figures.retain(|column, _| peak_is_own || column != "peak_rss_bytes");
        reader_stays = goes_on(request.print(&job, &problem, &outcome))?;
        exit = exit.and(match outcome.status {
            Status::Solved => Exit::Success,
            Status::Unsolvable => Exit::Unsolvable,
            Status::Timeout | Status::OutOfMemory | Status::ExpansionLimit => Exit::Limit,
            Status::Crashed | Status::Wrong => {
                let cause = outcome.message.as_deref().unwrap_or_default();
                print::warn(format_args!("error: {}: {}: {cause}", instance.place, outcome.status.name()));
                Exit::Failure
            }
        });
        began = Instant::now();
    }
    Ok(exit)
}

impl<'a> Request<'a> {
    fn read(registry: &'a Registry, matches: &'a ArgMatches, ranks: Option<usize>) -> Result<Self> {
        let text = |name| matches.get_one::<String>(name).map(String::as_str);
        let (format, steps) = (text("format").unwrap_or_default(), matches.get_flag("steps"));
        if ranks.is_some() && text("INPUT") == Some("-") {
            return Err(Error::input(
                "every rank reads the input, so it must be a file and not standard input",
            ));
        }
        let (mut given, domain, instances) = arguments::input(registry, matches)?;
        if let Some(ranks) = ranks.filter(|_| given.text("threads").is_none()) {
            given.set("threads", ranks);
        }
        let settings = registry.resolve_strictly(Some(domain), &given)?;
        let threads: usize = settings.get("threads")?;
        let refusal = if let Some(ranks) = ranks.filter(|&ranks| ranks != threads) {
            format!(
                "threads is {threads}, but {ranks} ranks were launched; start it with mpirun -n {threads}"
            )
        } else if settings.text("trace").is_some() && format != "json" {
            "solve prints a trace only with --format json; `run` writes it to files, for plot.py".to_owned()
        } else if settings.text("setup_limit").is_some() {
            "setup_limit belongs in an experiment, whose runner enforces it".to_owned()
        } else if steps && format != "text" {
            "--steps is for --format text".to_owned()
        } else if format == "judge" && domain.judge.is_none() {
            format!("the domain {} has no judge's format; did you mean --domain rotation?", domain.name)
        } else {
            String::new()
        };
        if !refusal.is_empty() {
            return Err(Error::input(refusal));
        }
        let spec = RunSpec::new(registry, &settings)?;
        let mut note = None;
        for instance in &instances {
            let problem = domain.problem(instance, &settings)?;
            spec.check_needs(&problem)?;
            problem.fill_cache(spec.limits.memory_per_process(1))?;
            note = note.or(problem.note);
        }
        let set = text("INPUT")
            .and_then(|input| Path::new(input).file_stem()?.to_str())
            .filter(|&stem| stem != "-");
        let set = set.unwrap_or("boards");
        let variant = variant_id(registry, "", set, &settings);
        let columns = rows::run_columns(registry, [&settings].into_iter());
        Ok(Self { domain, instances, settings, set, variant, format, steps, columns, note })
    }

    /// False if the output's reader has left.
    fn print(&self, job: &Job, problem: &Problem, outcome: &Outcome) -> Result<bool> {
        let names: Vec<&str> =
            ["algorithm", "distribution"].iter().filter_map(|option| self.settings.text(option)).collect();
        let row = rows::row(
            &Identity {
                tag: "",
                set: self.set,
                search: &names.join(" "),
                variant: &self.variant,
                job,
                repeat: 0,
            },
            outcome,
        );
        match (self.format, self.domain.judge) {
            ("csv", _) => print::out(table::row_line(&self.columns, &row)),
            ("json", _) => print::out(json(&self.columns, row, outcome)),
            ("judge", Some(judge)) if outcome.status == Status::Solved => print::out(judge(&job.instance)?),
            _ => print::out(report(job.instance.id(), problem, outcome, self.steps)),
        }
    }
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
