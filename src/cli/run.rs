//! `parsearch run`.

use super::{Exit, exit_on_interrupt, print};
use crate::error::Result;
use crate::experiment::summary::Summary;
use crate::experiment::{Config, Folder, Plan, Run, child, table};
use crate::registry::{Figures, Registry};
use clap::ArgMatches;
use indicatif::{ProgressBar, ProgressStyle};
use std::path::{Path, PathBuf};

const MOST_FAILURES_SHOWN: usize = 10;

pub(super) fn run(registry: &Registry, matches: &ArgMatches) -> Result<Exit> {
    exit_on_interrupt("interrupted; the same command resumes");
    let Some(path) = matches.get_one::<PathBuf>("CONFIG") else { return Ok(Exit::BadInput) };
    let config =
        Config::read(path, &registry.options().iter().map(|(_, option)| option.name).collect::<Vec<_>>())?;
    let plan = Plan::new(registry, &config)?;
    if matches.get_flag("dry-run") {
        print::out(
            plan.runs.iter().map(|run| format!("{} {}\n", run.id, describe(&plan, run))).collect::<String>(),
        )?;
        return Ok(Exit::Success);
    }
    let out = matches
        .get_one("out")
        .cloned()
        .unwrap_or_else(|| Path::new("results").join(path.file_stem().unwrap_or_default()));
    plan.fill_caches(registry)?;
    let mut folder = Folder::open(&out, &config, &plan)?;

    let pending = folder.pending();
    print::warn(format_args!(
        "{} runs: {} have their rows, {} to go",
        plan.runs.len(),
        plan.runs.len() - pending.len(),
        pending.len()
    ));
    let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {elapsed} {wide_msg}")
        .expect("the template is valid");
    let progress = ProgressBar::new(pending.len() as u64).with_style(style);
    for (done, run) in (1..).zip(&pending) {
        progress.set_message(describe(&plan, run));
        let outcome = child::run(&plan.job(run))?;
        folder.record(run, &outcome)?;
        progress.inc(1);
        if progress.is_hidden() {
            let time = outcome
                .figure("search_s")
                .map(|seconds| format!(" after {}", print::time(seconds)))
                .unwrap_or_default();
            print::warn(format_args!(
                "[{done}/{}] {}: {}{time}",
                pending.len(),
                describe(&plan, run),
                outcome.status.name()
            ));
        }
    }
    progress.finish_and_clear();

    let summary = folder.summarize()?;
    print::out(tables(&summary))?;
    print::warn(format_args!("results are in {}", out.display()));
    summary
        .failures
        .iter()
        .take(MOST_FAILURES_SHOWN)
        .for_each(|failure| print::warn(format_args!("error: {failure}")));
    if summary.failures.is_empty() {
        return Ok(Exit::Success);
    }
    print::warn(format_args!(
        "error: {} of {} runs crashed or were wrong",
        summary.failures.len(),
        plan.runs.len()
    ));
    Ok(Exit::Failure)
}

fn describe(plan: &Plan, run: &Run) -> String {
    let (set, variant) = (&plan.sets[run.set], &plan.variants[run.variant]);
    let threads = variant.settings.text("threads").unwrap_or_default();
    format!(
        "{} {}, {}, threads {threads}, repeat {}",
        set.name,
        set.instances[run.instance].id(),
        variant.search,
        run.repeat
    )
}

/// A table for each group of searches that are compared with each other.
fn tables(summary: &Summary) -> String {
    let text = |row: &Figures, column: &str| {
        row.get(column)
            .and_then(|cell| cell.as_str())
            .map_or_else(|| table::cell(row.get(column)), str::to_owned)
    };
    let number = |row: &Figures, column: &str, show: fn(f64) -> String| {
        row[column].as_f64().map_or("-".to_owned(), show)
    };
    let heading = |row: &Figures| {
        let [set, heuristic, compared, instances] =
            ["set", "heuristic", "compared", "instances"].map(|column| text(row, column));
        let kind = if row["backend"] == "sim" { "modelled by the simulator" } else { "measured" };
        format!(
            "{set}, {heuristic}, {kind}: means over the {compared} of {instances} instances that every search solved"
        )
    };
    let mut groups: Vec<(String, Vec<Vec<String>>)> = Vec::new();
    for row in &summary.variants {
        let heading = heading(row);
        let position = groups.iter().position(|(other, _)| *other == heading).unwrap_or_else(|| {
            let header =
                ["search", "threads", "solved", "time", "speedup", "search ovh", "comm ovh", "balance"];
            groups.push((heading, vec![header.map(str::to_owned).to_vec()]));
            groups.len() - 1
        });
        let mark = if row["oversubscribed"] == true { "*" } else { "" };
        let mut cells = vec![
            text(row, "search"),
            format!("{mark}{}", text(row, "threads")),
            text(row, "solved"),
            number(row, if row["backend"] == "sim" { "virtual_s" } else { "search_s" }, print::time),
        ];
        cells.extend(
            ["speedup", "search_overhead", "comm_overhead", "load_balance"]
                .map(|column| number(row, column, print::ratio)),
        );
        groups[position].1.push(cells);
    }
    let mut all: String =
        groups.iter().map(|(heading, rows)| format!("\n{heading}\n{}", print::columns(rows, 1))).collect();
    if summary.variants.iter().any(|row| row["oversubscribed"] == true) {
        all += "\n* more threads than cores, so no speedup is given\n";
    }
    all + "\n"
}
