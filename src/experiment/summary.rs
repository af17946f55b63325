//! From rows to `instances.csv` and `summary.csv`. `docs/columns.md` defines every figure.

use super::plan::{Plan, Variant};
use super::rows::setting_cells;
use super::statistics::{geometric_mean, mean, median, ratio};
use super::table::{self, Table};
use crate::error::Result;
use crate::registry::{Figures, LIMITS, Status, rounded};
use csv::StringRecord;
use serde_json::Value;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

const LEADING: [&str; 8] =
    ["set", "domain", "search", "algorithm", "distribution", "heuristic", "backend", "threads"];
/// Columns of `runs.csv` that get a median per instance and an arithmetic mean over instances.
const AVERAGED: [&str; 8] = [
    "comm_overhead",
    "load_balance",
    "load_balance_assigned",
    "idle_share",
    "search_s",
    "virtual_s",
    "expanded",
    "peak_rss_bytes",
];

/// The repeats of one variant on one instance.
#[derive(Default)]
struct Repeats<'a> {
    all: usize,
    solved: Vec<&'a StringRecord>,
    oversubscribed: bool,
}

impl Repeats<'_> {
    fn is_solved(&self) -> bool {
        2 * self.solved.len() > self.all
    }

    fn median(&self, table: &Table, column: &str) -> Option<f64> {
        median(self.solved.iter().filter_map(|record| table.number(record, column)))
            .filter(|_| self.is_solved())
    }
}

pub(crate) struct Summary {
    setting_columns: Vec<String>,
    instances: Vec<Figures>,
    /// A row per variant.
    pub variants: Vec<Figures>,
    /// The runs that crashed or were wrong, described.
    pub failures: Vec<String>,
}

impl Summary {
    pub(super) fn new(plan: &Plan, table: &Table) -> Self {
        let records: HashMap<&str, &StringRecord> =
            table.records.iter().map(|record| (&record[0], record)).collect();
        let set_of = |variant: &Variant| {
            plan.sets.iter().find(|set| set.name == variant.set).map_or(&[][..], |set| &set.instances)
        };
        let mut repeats: Vec<Vec<Repeats>> = plan
            .variants
            .iter()
            .map(|variant| set_of(variant).iter().map(|_| Repeats::default()).collect())
            .collect();
        let mut failures = Vec::new();
        for (run, &record) in plan.runs.iter().filter_map(|run| Some((run, records.get(&*run.id)?))) {
            let cell = |column| table.get(record, column);
            let repeats = &mut repeats[run.variant][run.instance];
            repeats.all += 1;
            repeats.oversubscribed |= cell("oversubscribed").eq_ignore_ascii_case("true");
            if cell("status") == Status::Solved.name() {
                repeats.solved.push(record);
            } else if [Status::Crashed.name(), Status::Wrong.name()].contains(&cell("status")) {
                let [status, search, threads, set, instance, message] =
                    ["status", "search", "threads", "set", "instance", "message"].map(cell);
                failures.push(format!(
                    "{status}: {search} with threads = {threads} on {set} {instance}: {message}"
                ));
            }
        }

        let positions: HashMap<&str, usize> =
            plan.variants.iter().enumerate().map(|(index, variant)| (&*variant.id, index)).collect();
        fn group(variant: &Variant) -> (&str, Option<&str>, Option<&str>) {
            (&variant.set, variant.settings.text("heuristic"), variant.settings.text("backend"))
        }
        let mut solved_by_all: HashMap<_, Vec<bool>> = HashMap::new();
        for (variant, own) in plan.variants.iter().zip(&repeats) {
            let common = solved_by_all.entry(group(variant)).or_insert_with(|| vec![true; own.len()]);
            for ((common, own), baseline) in
                common.iter_mut().zip(own).zip(&repeats[positions[&*variant.baseline]])
            {
                *common &= own.is_solved() && baseline.is_solved();
            }
        }

        let mut summary = Self {
            setting_columns: setting_columns(plan),
            instances: Vec::new(),
            variants: Vec::new(),
            failures,
        };
        for (variant, own) in plan.variants.iter().zip(&repeats) {
            let pairs = own.iter().zip(&repeats[positions[&*variant.baseline]]);
            let mut rows: Vec<Figures> =
                pairs.map(|(own, baseline)| instance_row(table, variant, own, baseline)).collect();
            let common = &solved_by_all[&group(variant)];
            summary.variants.push(variant_row(variant, own, &rows, common));
            for ((row, instance), &compared) in rows.iter_mut().zip(set_of(variant)).zip(common) {
                row.extend([
                    ("instance".to_owned(), instance.id().into()),
                    ("compared".to_owned(), compared.into()),
                ]);
            }
            summary.instances.append(&mut rows);
        }
        summary
    }

    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        let columns = |own: &[&str]| {
            let ratios = ["speedup", "speedup_kind", "efficiency", "search_overhead"];
            let all = LEADING
                .into_iter()
                .chain(self.setting_columns.iter().map(String::as_str))
                .chain(own.iter().copied());
            all.chain(ratios)
                .chain(AVERAGED)
                .chain(["oversubscribed", "is_baseline", "variant"])
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        table::write(
            &folder.join("instances.csv"),
            &columns(&["instance", "repeats", "solved", "compared", "cost"]),
            &self.instances,
        )?;
        table::write(
            &folder.join("summary.csv"),
            &columns(&["instances", "solved", "coverage", "compared"]),
            &self.variants,
        )
    }
}

fn setting_columns(plan: &Plan) -> Vec<String> {
    let names = plan.variants.iter().flat_map(|variant| variant.settings.iter()).map(|(name, _)| name);
    let others: BTreeSet<&str> =
        names.filter(|name| !LEADING.contains(name) && !LIMITS.contains(name) && *name != "seed").collect();
    others.into_iter().map(str::to_owned).collect()
}

fn row_of(variant: &Variant, cells: impl IntoIterator<Item = (&'static str, Value)>) -> Figures {
    let own = [
        ("set", variant.set.as_str().into()),
        ("domain", variant.domain.as_str().into()),
        ("search", variant.search.as_str().into()),
        ("speedup_kind", if variant.is_simulated() { "modelled" } else { "measured" }.into()),
        ("variant", variant.id.as_str().into()),
        ("is_baseline", (variant.id == variant.baseline).into()),
    ];
    setting_cells(&variant.settings)
        .chain(own.into_iter().chain(cells).map(|(column, value)| (column.to_owned(), value)))
        .collect()
}

fn ratio_cells(variant: &Variant, speedup: Option<f64>, work: Option<f64>) -> [(&'static str, Value); 3] {
    let efficiency = ratio(speedup, variant.settings.get("threads").ok());
    [("speedup", speedup), ("efficiency", efficiency), ("search_overhead", work.map(|work| work - 1.0))]
        .map(|(column, value)| (column, value.map(rounded).into()))
}

fn instance_row(table: &Table, variant: &Variant, own: &Repeats, baseline: &Repeats) -> Figures {
    let clock = if variant.is_simulated() { "virtual_s" } else { "search_s" };
    // Oversubscribed times measure the scheduler, not the search.
    let speedup = ratio(baseline.median(table, clock), own.median(table, clock))
        .filter(|_| !own.oversubscribed && !baseline.oversubscribed);
    let work = ratio(own.median(table, "expanded"), baseline.median(table, "expanded"));
    let counts = [
        ("repeats", own.all.into()),
        ("solved", own.is_solved().into()),
        ("oversubscribed", own.oversubscribed.into()),
    ];
    let medians =
        AVERAGED.into_iter().chain(["cost"]).map(|column| (column, own.median(table, column).into()));
    row_of(variant, counts.into_iter().chain(ratio_cells(variant, speedup, work)).chain(medians))
}

fn variant_row(variant: &Variant, own: &[Repeats], rows: &[Figures], common: &[bool]) -> Figures {
    let values = |column: &'static str| {
        rows.iter()
            .zip(common)
            .filter(|(_, common)| **common)
            .filter_map(move |(row, _)| row[column].as_f64())
    };
    let solved = own.iter().filter(|repeats| repeats.is_solved()).count();
    let oversubscribed = own.iter().any(|repeats| repeats.oversubscribed);
    let counts = [
        ("instances", own.len().into()),
        ("solved", solved.into()),
        ("coverage", rounded(solved as f64 / own.len() as f64).into()),
        ("compared", common.iter().filter(|&&common| common).count().into()),
        ("oversubscribed", oversubscribed.into()),
    ];
    let speedup = geometric_mean(values("speedup")).filter(|_| !oversubscribed);
    let work = geometric_mean(values("search_overhead").map(|overhead| overhead + 1.0));
    let means = AVERAGED.map(|column| (column, mean(values(column)).map(rounded).into()));
    row_of(variant, counts.into_iter().chain(ratio_cells(variant, speedup, work)).chain(means))
}
