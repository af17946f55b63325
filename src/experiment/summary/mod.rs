//! From rows to `instances.csv`, `summary.csv` and `notices.csv`. `docs/columns.md` defines every figure.

mod figures;
mod notices;
mod series;
mod statistics;

pub(crate) use notices::Notice;

use super::design::Run;
use super::meta::Meta;
use super::rows::setting_cells;
use super::table::{self, Table};
use crate::error::{Error, Result};
use crate::registry::{Figures, LIMITS, Status, rounded};
use csv::StringRecord;
use figures::{COLUMNS, Entry};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use series::Series;
use statistics::ratio;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

pub(super) const FILES: [&str; 3] = ["instances.csv", "summary.csv", "notices.csv"];

const LEADING: [&str; 9] =
    ["tag", "set", "domain", "search", "algorithm", "distribution", "heuristic", "backend", "threads"];
const TRAILING: [&str; 4] = ["speedup_kind", "is_baseline", "reference", "variant"];
const TALLIES: [(&str, &[Status]); 4] = [
    ("timeouts", &[Status::Timeout]),
    ("out_of_memory", &[Status::OutOfMemory]),
    ("expansion_limits", &[Status::ExpansionLimit]),
    ("failures", &[Status::Crashed, Status::Wrong]),
];
/// A faster baseline makes speedup a measure of starting threads and touching memory.
const SHORTEST_BASELINE_S: f64 = 0.1;

/// What a summary takes in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Selection {
    /// The names of the searches to keep beside their baselines, parted by commas.
    pub only: Option<String>,
    pub reference: Option<String>,
    /// Instances with a faster baseline are not compared.
    pub min_baseline_s: Option<f64>,
}

pub(crate) struct Summary {
    /// The columns that say which variant a row is of.
    identity: Vec<String>,
    instance_lines: Vec<u8>,
    /// A row per variant.
    pub variants: Vec<Figures>,
    /// Errors first.
    pub notices: Vec<Notice>,
}

impl Summary {
    pub(super) fn new(meta: &Meta, table: &Table, mut notices: Vec<Notice>) -> Result<Self> {
        let all = gather(meta, table, &mut notices);
        let Selection { only, reference, min_baseline_s } = &meta.summary;
        let reference =
            match reference.as_deref().map(|name| series::named(&all, name)).transpose()?.as_deref() {
                None => None,
                Some(&[name]) => Some(name),
                Some(_) => return Err(Error::input("--reference takes the name of one search")),
            };
        let only = only.as_deref().map(|names| series::named(&all, names)).transpose()?;
        let partners = series::partners(&all, reference);
        let is_named =
            |index: &usize| only.as_ref().is_none_or(|names| names.contains(&&*all[*index].variant.search));
        let with_partners = |index: usize| [Some(index), partners[index][0], partners[index][2]];
        let kept: BTreeSet<usize> =
            (0..all.len()).filter(is_named).flat_map(with_partners).flatten().collect();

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

        let names = kept.iter().flat_map(|&index| all[index].variant.settings.iter()).map(|(name, _)| name);
        let settings: BTreeSet<&str> = names
            .filter(|name| !LEADING.contains(name) && !LIMITS.contains(name) && *name != "seed")
            .collect();
        let identity = LEADING.into_iter().chain(settings).map(str::to_owned).collect();
        let mut summary = Self { identity, instance_lines: Vec::new(), variants: Vec::new(), notices };
        let mut quick: BTreeMap<&str, HashSet<&str>> = BTreeMap::new();
        for index in kept {
            let (series, [baseline, _, reference]) = (&all[index], partners[index]);
            let lines = series.entries.iter().map(|(id, own)| Line {
                instance: id,
                entry: own.compared(series.variant.threads(), partners[index].map(|other| entry(other, id))),
                baseline_time: entry(baseline, id).and_then(Entry::fair_time),
                compared: compared[&series.group()].contains(id),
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
            summary.add(series, reference.map(|other| &*all[other].variant.search), &lines);
        }
        if let Some(least) = min_baseline_s {
            let is_quick = |(_, entry): &&(&str, Entry)| entry.time.is_some_and(|time| time < *least);
            let baselines = all.iter().filter(|series| series.variant.id == series.variant.baseline);
            let count = baselines.flat_map(|series| &series.entries).filter(is_quick).count();
            let message = format!(
                "--min-baseline leaves out the instances on which a baseline took under {least} s: {count} in all"
            );
            summary.notices.extend((count > 0).then(|| Notice::warning("short-baseline", message)));
        }
        summary.warn(quick.into_iter().map(|(set, instances)| (set, instances.len())));
        Ok(summary)
    }

    fn add(&mut self, series: &Series<'_>, reference: Option<&str>, lines: &[Line<'_>]) {
        let Series { design, set, variant, .. } = series;
        let mut row: Figures = setting_cells(&variant.settings).collect();
        let mut put = |column: &str, value: Value| drop(row.insert(column.to_owned(), value));
        let kind = if variant.is_simulated() { "modelled" } else { "measured" };
        let texts =
            [("tag", &*design.tag), ("set", &set.name), ("domain", &set.domain), ("search", &variant.search)];
        texts
            .into_iter()
            .chain([("speedup_kind", kind), ("variant", &variant.id)])
            .for_each(|(column, text)| put(column, text.into()));
        put("is_baseline", (variant.id == variant.baseline).into());
        put("reference", reference.into());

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
        put("runs", series.statuses.len().into());
        for (column, statuses) in TALLIES {
            put(column, series.statuses.iter().filter(|status| statuses.contains(status)).count().into());
        }
        let total = |time: fn(&Line<'_>) -> Option<f64>| compared().map(time).sum::<Option<f64>>();
        put(
            "speedup_total",
            ratio(total(|line| line.baseline_time), total(|line| line.entry.fair_time())).map(rounded).into(),
        );
        for (position, column) in COLUMNS.iter().enumerate() {
            let Some(mean) = column.mean else { continue };
            let values: Vec<f64> = compared().filter_map(|line| line.entry.values[position]).collect();
            put(column.name, mean.of(&values).map(rounded).into());
            for (end, value) in ["low", "high"]
                .into_iter()
                .zip(column.has_interval.then(|| mean.interval(&values)).flatten().into_iter().flatten())
            {
                put(&format!("{}_{end}", column.name), rounded(value).into());
            }
        }

        let identity: Vec<String> = self.identity.iter().map(|column| table::cell(row.get(column))).collect();
        let trailing = TRAILING.map(|column| table::cell(row.get(column)));
        for Line { instance, entry, compared, .. } in lines {
            let flags = [entry.solved, *compared, entry.oversubscribed].map(Value::from);
            let figures = COLUMNS.iter().zip(entry.values).map(|(column, value)| {
                // Ratios are rounded, and what was counted or timed is not.
                Value::from(if column.has_interval || column.name.ends_with("spread") {
                    value.map(rounded)
                } else {
                    value
                })
            });
            let own = [Value::from(*instance), entry.repeats.into()].into_iter().chain(flags).chain(figures);
            let own: Vec<String> = own.map(|value| table::cell(Some(&value))).collect();
            self.instance_lines.extend(table::line(identity.iter().chain(&own).chain(&trailing)));
        }
        self.variants.push(row);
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

    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        let [instances, summary, notices] = FILES.map(|file| folder.join(file));
        let columns =
            |own: Vec<String>| [self.identity.clone(), own, TRAILING.map(str::to_owned).to_vec()].concat();
        let own = ["instance", "repeats", "solved", "compared", "oversubscribed"];
        let own = own.into_iter().chain(COLUMNS.iter().map(|column| column.name)).map(str::to_owned);
        table::replace(
            &instances,
            &[table::line(columns(own.collect())), self.instance_lines.clone()].concat(),
        )?;

        let notice = |notice: &Notice| {
            let level = if notice.is_error { "error" } else { "warning" };
            let cells = [level, notice.kind, notice.run_id.as_deref().unwrap_or_default(), &notice.message];
            table::line(cells.map(|text| table::cell(Some(&text.into()))))
        };
        let header = table::line(["level", "kind", "run_id", "message"]);
        table::replace(
            &notices,
            &[header].into_iter().chain(self.notices.iter().map(notice)).flatten().collect::<Vec<u8>>(),
        )?;

        let counts = ["instances", "solved", "coverage", "compared", "runs"]
            .into_iter()
            .chain(TALLIES.map(|tally| tally.0));
        let means = COLUMNS.iter().filter(|column| column.mean.is_some()).flat_map(|column| {
            let ends = ["", "_low", "_high"].into_iter().take(if column.has_interval { 3 } else { 1 });
            ends.map(|end| format!("{}{end}", column.name))
        });
        let own = counts.chain(["oversubscribed", "speedup_total"]).map(str::to_owned).chain(means);
        table::write(&summary, &columns(own.collect()), &self.variants)
    }
}

/// A row of `instances.csv`.
struct Line<'a> {
    instance: &'a str,
    entry: Entry,
    baseline_time: Option<f64>,
    compared: bool,
}

/// Sorts the rows into a series per variant, and adds what is amiss with them to `notices`.
fn gather<'a>(meta: &'a Meta, table: &Table, notices: &mut Vec<Notice>) -> Vec<Series<'a>> {
    // Of two rows for one run, the first counts.
    let records: HashMap<&str, &StringRecord> =
        table.records.iter().rev().map(|record| (&record[0], record)).collect();
    let runs: Vec<Vec<Run>> = meta.designs.iter().map(|design| design.runs()).collect();
    let rows =
        meta.designs.iter().zip(&runs).flat_map(|(design, runs)| runs.iter().map(move |run| (design, run)));
    let rows = rows.map(|(design, run)| (design, run, records.get(&*run.id).copied()));
    let counted = rows.clone().filter(|row| row.2.is_some()).count();
    notices.extend(notices::of_runs(table, rows));
    notices.extend(Notice::left_out(
        records.len().saturating_sub(counted),
        table.records.len() - records.len(),
        "runs.csv",
    ));
    notices.extend(
        meta.designs.iter().filter_map(notices::of_provenance).chain(notices::of_inputs(&meta.designs)),
    );

    let mut all = Vec::new();
    for (design, runs) in meta.designs.iter().zip(&runs) {
        let mut repeats: HashMap<(usize, usize), Vec<&StringRecord>> = HashMap::new();
        for run in runs {
            repeats.entry((run.variant, run.instance)).or_default().extend(records.get(&*run.id));
        }
        for (index, set, variant) in design.placed_variants() {
            let own = |instance| repeats.get(&(index, instance)).map_or(&[][..], Vec::as_slice);
            let entries = design.members(set).map(|(instance, member)| {
                (&*member.id, Entry::new(table, own(instance), variant.is_simulated()))
            });
            let records = design.members(set).flat_map(|(instance, _)| own(instance));
            let statuses = records
                .map(|record| Status::from_name(table.get(record, "status")).unwrap_or(Status::Crashed));
            all.push(Series {
                design,
                set: &design.sets[set],
                variant,
                entries: entries.collect(),
                statuses: statuses.collect(),
            });
        }
    }
    // A shard may have no instance of a set.
    all.retain(|series| !series.entries.is_empty());
    all
}
