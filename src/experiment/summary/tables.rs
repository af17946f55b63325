//! The rows of `instances.csv` and `summary.csv`.

use super::figures::{Entry, INSTANCE_METRICS};
use super::gather::gather;
use super::notices::{self, Notice};
use super::reference::{Reference, contest, correct_p_values};
use super::series::{self, Series};
use super::statistics::{interval, ratio};
use super::validation::{TABLE_FILE, VERDICT_FILE, Validation};
use super::{baselines, caveats, pairing, quality};
use crate::error::Result;
use crate::experiment::csv_writer;
use crate::experiment::meta::{Meta, Selection};
use crate::experiment::rows::setting_cells;
use crate::experiment::table::Table;
use crate::machine::replace_file;
use crate::metrics::{self, Figures, File, Mean, rounded};
use crate::run::{LIMITS, Status};

use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

pub(crate) const FILES: [&str; 5] = ["instances.csv", "summary.csv", "notices.csv", TABLE_FILE, VERDICT_FILE];

const TALLIES: [(&str, &[Status]); 5] = [
    ("timeouts", &[Status::Timeout]),
    ("out_of_memory", &[Status::OutOfMemory]),
    ("out_of_disk", &[Status::OutOfDisk]),
    ("expansion_limits", &[Status::ExpansionLimit]),
    ("failures", &[Status::Crashed, Status::Wrong]),
];
/// A faster baseline makes speedup a measure of starting threads and touching memory.
const SHORTEST_BASELINE_S: f64 = 0.1;

pub(crate) struct Summary {
    /// The searches' own counters.
    counters: Vec<String>,
    /// The columns of `instances.csv` and of `summary.csv`.
    instance_columns: Vec<String>,
    variant_columns: Vec<String>,
    instance_lines: Vec<u8>,
    /// A row per variant.
    pub variants: Vec<Figures>,
    /// Errors first.
    pub notices: Vec<Notice>,
    pub validation: Validation,
}

impl Summary {
    pub(crate) fn new(meta: &Meta, table: &Table, notices: Vec<Notice>) -> Result<Self> {
        let mut meta = meta.clone();
        for design in &mut meta.designs {
            baselines::name_apart(design);
        }
        Self::with_names_of(&meta, table, notices)
    }

    /// The summary in which every search has just the name that `meta` gives it.
    pub(crate) fn with_names_of(meta: &Meta, table: &Table, mut notices: Vec<Notice>) -> Result<Self> {
        let counters: BTreeSet<&str> =
            meta.designs.iter().flat_map(|design| &design.counters).map(String::as_str).collect();
        let counters = Vec::from_iter(counters);
        let all = gather(meta, table, &counters, &mut notices);
        let Selection { only, reference, min_baseline_s } = &meta.summary;
        let reference = reference.as_deref().map(|name| Reference::named(&all, name)).transpose()?;
        let only = only.as_deref().map(|names| series::named(&all, names)).transpose()?;
        // For each series: its baseline, the same search on one thread, and its reference.
        let mut partners = Vec::new();
        for (own, [baseline, alone]) in all.iter().zip(series::partners(&all)) {
            partners.push([
                baseline,
                alone,
                reference.as_ref().and_then(|reference| reference.partner_of(own, &all)),
            ]);
        }
        let is_named = |index: &usize| {
            only.as_ref().is_none_or(|names| names.contains(&all[*index].variant.search.as_str()))
        };
        let with_partners = |index: usize| [Some(index), partners[index][0], partners[index][2]];
        let kept: BTreeSet<usize> =
            (0..all.len()).filter(is_named).flat_map(with_partners).flatten().collect();

        notices.extend(pairing::notices(
            kept.iter().map(|&index| (&all[index], partners[index][2].map(|other| &all[other]))),
        ));
        notices.extend(caveats::of_unbounded(
            kept.iter().filter_map(|&index| Some((&all[index], &all[partners[index][0]?]))),
        ));
        notices.extend(caveats::of_busy_machine(kept.iter().map(|&index| &all[index])));
        let entries: Vec<_> = all.iter().map(Series::by_instance).collect();
        let entry = |series: Option<usize>, id: &str| entries[series?].get(id).copied();
        let mut compared: BTreeMap<_, HashSet<&str>> = BTreeMap::new();
        for &index in &kept {
            let ids = compared
                .entry(all[index].group())
                .or_insert_with(|| entries[index].keys().copied().collect());
            ids.retain(|id| {
                let baseline = entry(partners[index][0], id).filter(|baseline| baseline.solved);
                [index]
                    .into_iter()
                    .chain(partners[index][2])
                    .all(|series| entry(Some(series), id).is_some_and(|own| own.solved))
                    && baseline
                        .is_some_and(|baseline| baseline.time.unwrap_or(0.0) >= min_baseline_s.unwrap_or(0.0))
            });
        }

        for (group, _) in compared.iter().filter(|(_, ids)| ids.is_empty()) {
            let members = kept.iter().map(|&index| &all[index]).filter(|series| series.group() == *group);
            notices.extend(notices::of_missing_means(&members.collect::<Vec<_>>()));
        }

        let costed = quality::instances_with_costs(kept.iter().map(|&index| &all[index]));
        let names = kept.iter().flat_map(|&index| all[index].variant.settings.iter()).map(|(name, _)| name);
        let options: BTreeSet<&str> =
            names.filter(|name| !LIMITS.contains(name) && *name != "seed").collect();
        let mut summary = Self {
            counters: counters.iter().map(|&counter| counter.to_owned()).collect(),
            instance_columns: metrics::header(
                File::Instances,
                options.iter().copied(),
                counters.iter().copied(),
            ),
            variant_columns: metrics::header(File::Summary, options, counters.iter().copied()),
            instance_lines: Vec::new(),
            variants: Vec::new(),
            notices,
            validation: Validation::new(&all, &kept, |index| partners[index][0]),
        };
        let mut quick: BTreeMap<&str, HashSet<&str>> = BTreeMap::new();
        for index in kept {
            let (series, [baseline, ..]) = (&all[index], partners[index]);
            let lines = series.entries.iter().map(|(id, own)| Line {
                instance: id,
                entry: own.compared(series.variant.threads(), partners[index].map(|other| entry(other, id))),
                baseline_time: entry(baseline, id).and_then(Entry::comparable_time),
                compared: compared[&series.group()].contains(id),
                has_all_costs: costed.get(&series.group()).unwrap_or(&compared[&series.group()]).contains(id),
            });
            let lines: Vec<Line<'_>> = lines.collect();
            if !series.variant.is_simulated() && baseline != Some(index) {
                let is_quick = |line: &&Line<'_>| {
                    line.compared && line.baseline_time.is_some_and(|time| time < SHORTEST_BASELINE_S)
                };
                quick
                    .entry(&series.set.name)
                    .or_default()
                    .extend(lines.iter().filter(is_quick).map(|line| line.instance));
            }
            summary.add(series, partners[index].map(|other| Some(&all[other?])), &lines);
        }
        correct_p_values(&mut summary.variants);
        if let Some(least) = min_baseline_s {
            let is_quick = |(_, entry): &&(&str, Entry)| entry.time.is_some_and(|time| time < *least);
            let baselines = all.iter().filter(|series| series.is_baseline());
            let count = baselines.flat_map(|series| &series.entries).filter(is_quick).count();
            let message = format!(
                "--min-baseline leaves out the instances on which a baseline took under {least} s: {count} in all"
            );
            summary.notices.extend((count > 0).then(|| Notice::warning("short-baseline", message)));
        }
        summary.warn(quick.into_iter().map(|(set, instances)| (set, instances.len())));
        Ok(summary)
    }

    fn add(&mut self, series: &Series<'_>, partners: [Option<&Series<'_>>; 3], lines: &[Line<'_>]) {
        let [baseline, _, reference] = partners.map(|partner| Some(partner?.variant));
        let Series { design, set, variant, .. } = series;
        let mut row: Figures = setting_cells(&variant.settings).collect();
        let mut put = |column: &str, value: Value| drop(row.insert(column.to_owned(), value));
        let kind = if variant.is_simulated() { "modelled" } else { "measured" };
        let texts =
            [("tag", &*design.tag), ("set", &set.name), ("domain", &set.domain), ("search", &variant.search)];
        for (column, text) in texts.into_iter().chain([("speedup_kind", kind), ("variant", &variant.id)]) {
            put(column, text.into());
        }
        put("baseline", series.baseline.into());
        put("baseline_search", baseline.map(|baseline| baselines::name_beside(variant, baseline)).into());
        put("is_baseline", series.is_baseline().into());
        put("promised_factor", series.promised_factor().map(rounded).into());
        put("caveats", caveats::cell(series, partners).into());
        put("reference", reference.map(|reference| &*reference.search).into());

        let (compared, solved) = (
            || lines.iter().filter(|line| line.compared),
            lines.iter().filter(|line| line.entry.solved).count(),
        );
        let oversubscribed = lines.iter().any(|line| line.entry.oversubscribed);
        put("instances", lines.len().into());
        put("solved", solved.into());
        put("coverage", rounded(solved as f64 / lines.len() as f64).into());
        put("compared", compared().count().into());
        put("oversubscribed", oversubscribed.into());
        put("busy_machine", lines.iter().any(|line| line.entry.busy_machine).into());
        put("runs", series.statuses.len().into());
        put("unproved", series.unproved.into());
        for (column, statuses) in TALLIES {
            put(column, series.statuses.iter().filter(|status| statuses.contains(status)).count().into());
        }
        let total = |time: fn(&Line<'_>) -> Option<f64>| compared().map(time).sum::<Option<f64>>();
        put(
            "speedup_total",
            ratio(total(|line| line.baseline_time), total(|line| line.entry.comparable_time()))
                .map(rounded)
                .into(),
        );
        let values_at =
            |position| compared().filter_map(|line| line.entry.at(position)).collect::<Vec<f64>>();
        for (position, column) in INSTANCE_METRICS.iter().enumerate() {
            let Some(mean) = column.mean else { continue };
            let values = match column.name {
                "cost_ratio" => lines
                    .iter()
                    .filter(|line| line.has_all_costs)
                    .filter_map(|line| line.entry.at(position))
                    .collect(),
                _ => values_at(position),
            };
            put(column.name, mean.of(&values).map(rounded).into());
            if let Some([low, high]) = column.has_interval.then(|| interval(mean, &values)).flatten() {
                put(&format!("{}_low", column.name), rounded(low).into());
                put(&format!("{}_high", column.name), rounded(high).into());
            }
        }
        for (position, counter) in (INSTANCE_METRICS.len()..).zip(&self.counters) {
            put(counter, Mean::Arithmetic.of(&values_at(position)).map(rounded).into());
        }
        let time_ratios: Vec<f64> = compared().filter_map(|line| line.entry.get("time_ratio")).collect();
        if !time_ratios.is_empty() && reference.is_some_and(|reference| reference.id != variant.id) {
            row.extend(contest(&time_ratios));
        }
        self.add_instances(&row, lines);
        self.variants.push(row);
    }

    /// Adds the rows of `instances.csv` that lie behind a row of the summary.
    fn add_instances(&mut self, variant_row: &Figures, lines: &[Line<'_>]) {
        // Each line overwrites the same cells, and the others say which variant it is of.
        let mut row = variant_row.clone();
        for Line { instance, entry, compared, .. } in lines {
            let mut put = |column: &str, value: Value| drop(row.insert(column.to_owned(), value));
            put("instance", (*instance).into());
            put("repeats", entry.repeats.into());
            put("solved", entry.solved.into());
            put("compared", (*compared).into());
            put("oversubscribed", entry.oversubscribed.into());
            put("busy_machine", entry.busy_machine.into());
            for (position, column) in INSTANCE_METRICS.iter().enumerate() {
                // Ratios are rounded, and what was counted or timed is not.
                let is_ratio = column.has_interval || column.name.ends_with("spread");
                put(
                    column.name,
                    entry.at(position).map(|value| if is_ratio { rounded(value) } else { value }).into(),
                );
            }
            for (position, counter) in (INSTANCE_METRICS.len()..).zip(&self.counters) {
                put(counter, entry.at(position).into());
            }
            self.instance_lines.extend(csv_writer::row_line(&self.instance_columns, &row));
        }
    }

    /// `quick` counts, by set, the compared instances whose baseline is too fast.
    fn warn<'a>(&mut self, quick: impl Iterator<Item = (&'a str, usize)>) {
        for (set, count) in quick.filter(|&(_, count)| count > 0) {
            let message = format!(
                "on {count} of the instances of {set} the baseline takes under {0} ms, so speedup there mostly \
                 measures \
                 start-up; choose harder ones, or leave them out with `summarize --min-baseline {0}ms`",
                1e3 * SHORTEST_BASELINE_S
            );
            self.notices.push(Notice::warning("short-baseline", message));
        }
        let crowded = self.variants.iter().filter(|row| row["oversubscribed"] == true);
        if let Some(fewest) = crowded.filter_map(|row| row.get("threads")?.as_u64()).min() {
            let message = format!(
                "runs with {fewest} or more threads had more threads than cores, so they get no speedup; \
                 backend = \"sim\" models any number"
            );
            self.notices.push(Notice::warning("oversubscribed", message));
        }
        self.notices.sort_by_key(|notice| !notice.is_error);
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        let [instances, summary, notices, ..] = FILES.map(|file| folder.join(file));
        self.validation.write(folder)?;
        replace_file(
            &instances,
            &[csv_writer::line(&self.instance_columns), self.instance_lines.clone()].concat(),
        )?;

        let notice = |notice: &Notice| {
            let level = if notice.is_error { "error" } else { "warning" };
            let cells = [level, &notice.kind, notice.run_id.as_deref().unwrap_or_default(), &notice.message];
            csv_writer::line(cells.map(|text| csv_writer::cell(Some(&text.into()))))
        };
        let header = csv_writer::line(["level", "kind", "run_id", "message"]);
        replace_file(
            &notices,
            &[header].into_iter().chain(self.notices.iter().map(notice)).flatten().collect::<Vec<u8>>(),
        )?;

        csv_writer::write_rows(&summary, &self.variant_columns, &self.variants)
    }
}

/// A row of `instances.csv`.
struct Line<'a> {
    instance: &'a str,
    entry: Entry,
    baseline_time: Option<f64>,
    compared: bool,
    /// Whether it is behind the mean `cost_ratio`.
    has_all_costs: bool,
}
