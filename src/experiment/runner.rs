//! Takes the runs of a plan in order: a timed run has the machine to itself, and simulated runs, whose
//! results do not depend on the real clock, share it.

use super::child::{ChildReport, Children};
use super::design::Run;
use super::plan::Plan;
use crate::error::Result;
use crate::machine;
use crate::run::Status;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Makes `runs`, up to `jobs` simulated ones at a time, and hands each report to `finished`.
pub(crate) fn execute(
    plan: &Plan,
    folder: &std::path::Path,
    runs: &[&Run],
    jobs: usize,
    started: &(dyn Fn(&Run) + Sync),
    finished: &mut dyn FnMut(&Run, ChildReport) -> Result<()>,
) -> Result<()> {
    let children = Children::new(&plan.launcher, folder);
    let is_simulated = |run: &Run| plan.design.variants[run.variant].is_simulated();
    for stretch in runs.chunk_by(|a, b| is_simulated(a) && is_simulated(b)) {
        let alone = match jobs.min(stretch.len()) {
            1 => stretch.to_vec(),
            jobs => side_by_side(plan, &children, stretch, jobs, started, finished)?,
        };
        for run in alone {
            started(run);
            finished(run, children.run(&plan.job(run))?)?;
        }
    }
    Ok(())
}

/// Each run gets an equal share of the memory. Gives those for which that was too little, so that
/// sharing the machine never changes a row.
fn side_by_side<'a>(
    plan: &Plan,
    children: &Children<'_>,
    runs: &[&'a Run],
    jobs: usize,
    started: &(dyn Fn(&Run) + Sync),
    finished: &mut dyn FnMut(&Run, ChildReport) -> Result<()>,
) -> Result<Vec<&'a Run>> {
    let share = machine::default_memory_limit() / jobs as u64;
    let attempt = |run: &Run| {
        let mut job = plan.job(run);
        let is_cramped = job.settings.size("memory_limit")?.is_none_or(|limit| limit > share);
        if is_cramped {
            job.settings.set("memory_limit", format!("{share}B"));
        }
        started(run);
        let report = children.run(&job)?;
        // Tables that do not fit the limit are refused, which shows as a crash.
        let may_lack_memory = matches!(report.outcome.status, Status::OutOfMemory | Status::Crashed);
        Ok((!(is_cramped && may_lack_memory)).then_some(report))
    };
    let (next, mut too_large) = (AtomicUsize::new(0), Vec::new());
    std::thread::scope(|scope| {
        let (sender, reports) = std::sync::mpsc::sync_channel::<(&Run, Result<Option<ChildReport>>)>(0);
        for _ in 0..jobs {
            let (sender, next, attempt) = (sender.clone(), &next, &attempt);
            scope.spawn(move || {
                while let Some(&run) = runs.get(next.fetch_add(1, Relaxed))
                    && sender.send((run, attempt(run))).is_ok()
                {}
            });
        }
        drop(sender);
        reports.into_iter().try_for_each(|(run, report)| match report? {
            Some(report) => finished(run, report),
            None => {
                too_large.push(run);
                Ok(())
            }
        })
    })?;
    Ok(too_large)
}
