//! What a reader must know before trusting a summary: the rows of `notices.csv`.

use super::series::Series;
use crate::experiment::design::{Design, Run};
use crate::experiment::provenance::Provenance;
use crate::experiment::table::Table;
use crate::run::Status;

use csv::StringRecord;
use std::collections::{HashMap, HashSet};

pub(crate) struct Notice {
    /// Whether it makes the experiment fail.
    pub is_error: bool,
    pub kind: String,
    pub run_id: Option<String>,
    pub message: String,
}

impl Notice {
    pub fn warning(kind: &str, message: String) -> Self {
        Self { is_error: false, kind: kind.to_owned(), run_id: None, message }
    }

    fn error(kind: &str, run: &Run, message: String) -> Self {
        Self { is_error: true, kind: kind.to_owned(), run_id: Some(run.id.clone()), message }
    }

    /// For the rows of `place` that are not counted.
    pub fn left_out(foreign: usize, repeated: usize, place: &str) -> impl Iterator<Item = Self> {
        let kinds = [
            ("foreign", foreign, "are from another config, input, Python function or shard"),
            ("repeated", repeated, "repeat a run that already has its row"),
        ];
        kinds.into_iter().filter(|kind| kind.1 > 0).map(move |(kind, count, why)| {
            Self::warning(kind, format!("{count} rows of {place} {why}, and are not counted"))
        })
    }
}

/// A run, and its row if it has one.
pub(super) type Row<'a> = (&'a Design, &'a Run, Option<&'a StringRecord>);

/// Runs that are missing, crashed or were wrong, and optimal searches that disagree.
pub(super) fn of_runs<'a>(table: &Table, rows: impl Iterator<Item = Row<'a>>) -> Vec<Notice> {
    let (mut notices, mut missing) = (Vec::new(), Vec::new());
    let mut first_answers: HashMap<_, (Option<f64>, &Design, &Run)> = HashMap::new();
    for (design, run, record) in rows {
        let Some(record) = record else {
            missing.push((design, run));
            continue;
        };
        match Status::from_name(table.get(record, "status")) {
            Some(Status::Solved | Status::Unsolvable) => {
                let Some(problem) = &design.variants[run.variant].optimal_for else { continue };
                let (set, cost) = (&design.sets[run.set], table.number(record, "cost"));
                let key = (&*set.domain, &*set.instances[run.instance].hash, problem);
                let (first_cost, first_design, first) =
                    *first_answers.entry(key).or_insert((cost, design, run));
                if cost != first_cost {
                    let answer = |cost: Option<f64>| {
                        cost.map_or("no solution".to_owned(), |cost| format!("cost {cost}"))
                    };
                    let message = format!(
                        "two optimal searches disagree: {} found {}, but {} found {}; is the heuristic \
                         admissible?",
                        design.describe(run),
                        answer(cost),
                        first_design.describe(first),
                        answer(first_cost),
                    );
                    notices.push(Notice::error("disagreement", run, message));
                }
            }
            Some(status) if status.is_limit() => {}
            other => {
                let kind = if other == Some(Status::Wrong) { "wrong" } else { "crashed" };
                let [status, cause] = ["status", "message"].map(|column| table.get(record, column));
                notices.push(Notice::error(
                    kind,
                    run,
                    format!("{}: {status}: {cause}", design.describe(run)),
                ));
            }
        }
    }
    notices.extend(missing.first().map(|&(design, run)| {
        let message = format!(
            "no row was found for {} of the runs; the first is {}",
            missing.len(),
            design.describe(run)
        );
        Notice::error("missing", run, message)
    }));
    notices
}

/// For a group of searches with no instance behind its means: the search that is most in the way.
pub(super) fn of_missing_means(group: &[&Series<'_>]) -> Option<Notice> {
    let solved = |series: &Series<'_>| series.entries.iter().filter(|(_, entry)| entry.solved).count();
    let weakest = group.iter().min_by_key(|series| solved(series))?;
    let most = group.iter().map(|series| solved(series)).max()?;
    let all_solved = |id: &str| {
        group.iter().all(|series| series.entries.iter().any(|(own, entry)| *own == id && entry.solved))
    };
    // Where all solve as many, leaving one out would not help. `--min-baseline` has a notice of its own.
    if solved(weakest) == most || weakest.entries.iter().any(|(id, _)| all_solved(id)) {
        return None;
    }
    let remedy = match weakest.is_baseline() {
        true => "it is the baseline, so raise its limits or choose easier instances",
        false => "raise its limits, or name the other searches in `summarize --only`",
    };
    let message = format!(
        "no instance of {} was solved by every search, so it has no means; {} with threads = {} solved {} of {}; {remedy}",
        weakest.set.name,
        weakest.variant.search,
        weakest.variant.threads(),
        solved(weakest),
        weakest.entries.len()
    );
    Some(Notice::warning("no-means", message))
}

/// What the rows and the inputs of one tag give reason to say.
pub(super) fn of_design(design: &Design, table: &Table) -> Vec<Notice> {
    let mut notices: Vec<Notice> =
        design.warnings.iter().map(|warning| Notice::warning("input", warning.clone())).collect();
    notices.extend(design.cautions.iter().map(|(kind, message)| Notice::warning(kind, message.clone())));
    let variants: HashSet<&str> = design.variants.iter().map(|variant| &*variant.id).collect();
    let rows = || table.records.iter().filter(|record| variants.contains(table.get(record, "variant")));
    let mut builds: Vec<&Provenance> = Vec::new();
    for build in rows().flat_map(|record| design.builds_of(table.number(record, "build"))) {
        if !builds.contains(&build) {
            builds.push(build);
        }
    }
    notices.extend(of_builds(design, &builds));

    let sharing = rows().filter(|record| table.get(record, "shared_cores") == "true");
    if let Some(workers) = sharing.filter_map(|record| table.number(record, "threads")).reduce(f64::min) {
        let message = format!(
            "runs with {workers} or more workers put two on one physical core, so their speedups cannot be compared with \
             those on cores of their own"
        );
        notices.push(Notice::warning("shared-cores", message));
    }
    notices
}

/// Rows of one tag that more than one program or machine made.
fn of_builds(design: &Design, builds: &[&Provenance]) -> Option<Notice> {
    let (last, earlier) = builds.split_last()?;
    let other =
        earlier.iter().find_map(|other| last.other_executable(other).or_else(|| last.other_machine(other)));
    let other = other.or_else(|| {
        let is_elsewhere = earlier.iter().any(|other| other.host_hash != last.host_hash);
        is_elsewhere.then(|| "another host with the same hardware".to_owned())
    })?;
    let of_tag = if design.tag.is_empty() { String::new() } else { format!(" with the tag {}", design.tag) };
    Some(Notice::warning("mixed", format!("some rows{of_tag} come from {other}")))
}

/// Instances that two tags know by one id, and that differ.
pub(super) fn of_inputs(designs: &[Design]) -> Option<Notice> {
    let mut hashes = HashMap::new();
    let mut members = designs
        .iter()
        .flat_map(|design| &design.sets)
        .flat_map(|set| set.instances.iter().map(move |member| (&set.name, member)));
    let (set, member) = members
        .find(|&(set, member)| *hashes.entry((set, &member.id)).or_insert(&member.hash) != &member.hash)?;
    let message = format!(
        "the tags ran on different inputs, such as instance {} of {set}, so ratios between them compare \
         different problems",
        member.id
    );
    Some(Notice::warning("mixed", message))
}
