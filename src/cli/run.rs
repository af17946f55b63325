//! `parsearch run`.

use super::exit::{Exit, exit_on_interrupt};
use super::{print, summarize};
use crate::error::Result;
use crate::experiment::child::ChildReport;
use crate::experiment::summary::Summary;
use crate::experiment::{Config, Design, Folder, Plan, Run, Shard, runner};
use crate::kit::search::Backend;
use crate::machine;
use crate::options::units::rounded_time;
use crate::registry::Registry;
use clap::ArgMatches;

use std::path::{Path, PathBuf};

/// All of them are in `notices.csv` afterwards.
const MAX_WARNINGS_BEFORE_RUNS: usize = 10;

pub(super) fn run(registry: &Registry, matches: &ArgMatches) -> Result<Exit> {
    exit_on_interrupt("interrupted; the same command resumes");
    let Some(path) = matches.get_one::<PathBuf>("CONFIG") else { return Ok(Exit::BadInput) };

    let (tag, shard) = (
        matches.get_one::<String>("tag").map_or("", String::as_str),
        matches.get_one::<Shard>("shard").copied(),
    );
    let out = matches.get_one("out").cloned().unwrap_or_else(|| {
        let name = path.file_stem().filter(|&stem| stem != "-").unwrap_or("experiment".as_ref());
        let whole = Path::new("results").join(name);
        shard.map_or(whole.clone(), |shard| whole.join(shard.folder_name()))
    });
    let config = Config::read(path, &registry.option_specs())?;
    let stored = Folder::stored_variants(&out, tag);
    let plan = match matches.get_one::<String>("rerun") {
        Some(names) => Plan::with_rerun(registry, &config, tag, shard, stored, names)?,
        None => Plan::new(registry, &config, tag, shard, &stored)?,
    };
    warn_before_running(&plan.design);
    if matches.get_flag("dry-run") {
        let line = |run: &Run| format!("{} {}\n", run.id, plan.design.describe(run));
        print::out(plan.runs.iter().map(line).collect::<String>())?;
        return Ok(Exit::Success);
    }
    let jobs = matches.get_one::<u16>("jobs").map_or(machine::cores(), |&jobs| jobs.into());
    let summary = carry_out(
        registry,
        &plan,
        &out,
        jobs,
        matches.get_flag("allow-mixed"),
        "; the same command resumes",
    )?;
    summarize::show(&summary, &out)
}

pub(super) fn warn_before_running(design: &Design) {
    let crowded = design
        .variants
        .iter()
        .filter(|variant| variant.backend() == Backend::Threads && variant.threads() > machine::cores());
    if let Some(threads) = crowded.map(|variant| variant.threads()).min() {
        let cores = machine::cores();
        print::warn(format_args!(
            "warning: {threads} threads are more than the {cores} cores here; such runs get no speedup"
        ));
    }
    let timed = design
        .variants
        .iter()
        .filter(|variant| variant.backend() == Backend::Threads)
        .map(|variant| variant.threads());
    if let Some(threads) =
        timed.filter(|threads| (machine::physical_cores() + 1..=machine::cores()).contains(threads)).min()
    {
        let cores = machine::physical_cores();
        print::warn(format_args!(
            "warning: {threads} threads are more than the {cores} physical cores here, so some will share one"
        ));
    }
    for warning in design.warnings.iter().take(MAX_WARNINGS_BEFORE_RUNS) {
        print::warn(format_args!("warning: {warning}"));
    }
    for (_, caution) in &design.cautions {
        print::warn(format_args!("warning: {caution}"));
    }
}

/// Makes the runs of `plan` that have no row in the folder `out` yet. `way_on` ends the message if they are cut off.
pub(super) fn carry_out(
    registry: &Registry,
    plan: &Plan,
    out: &Path,
    jobs: usize,
    allows_mixing: bool,
    way_on: &str,
) -> Result<Summary> {
    let design = &plan.design;
    let mut folder = Folder::open(out, plan, allows_mixing, &|pending| plan.fill_caches(registry, pending))?;
    for remark in &folder.remarks {
        print::warn(remark);
    }
    let (pending, all) = (std::mem::take(&mut folder.pending), plan.runs.len());
    print::warn(format_args!("{all} runs: {} have their rows, {} to go", all - pending.len(), pending.len()));
    let progress = print::progress_bar(pending.len());
    let mut finished = |run: &Run, report: ChildReport| {
        let time =
            report.outcome.figure("search_s").map(|seconds| format!(" after {}", rounded_time(seconds)));
        let modelled =
            report.outcome.figure("virtual_s").map(|seconds| format!(", modelled {}", rounded_time(seconds)));
        let result = format!(
            "{}{}{}",
            report.outcome.status.name(),
            time.unwrap_or_default(),
            modelled.unwrap_or_default()
        );
        folder.record(run, report)?;
        progress.inc(1);
        if progress.is_hidden() {
            print::warn(format_args!(
                "[{}/{}] {}: {result}",
                progress.position(),
                pending.len(),
                design.describe(run)
            ));
        }
        Ok(())
    };
    let ended = runner::execute(
        plan,
        out,
        &pending,
        jobs,
        &|run| progress.set_message(design.describe(run)),
        &mut finished,
    );
    progress.finish_and_clear();
    ended.map_err(|error| error.followed_by(way_on))?;
    folder.finish()
}
