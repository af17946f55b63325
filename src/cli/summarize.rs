//! `parsearch summarize`, and the summary as `run` prints it too.

use super::exit::{Exit, exit_on_interrupt};
use super::print;
use crate::error::{Error, Result};
use crate::experiment::meta::Selection;
use crate::experiment::summary::{CAVEATS, Summary};
use crate::experiment::{csv_writer, merge};
use crate::metrics::Figures;
use crate::options::units::rounded_time;
use clap::ArgMatches;
use std::path::{Path, PathBuf};
use std::time::Duration;

const MAX_NOTICES_SHOWN: usize = 10;

pub(super) fn summarize(matches: &ArgMatches) -> Result<Exit> {
    exit_on_interrupt("interrupted");
    let folders: Vec<PathBuf> = matches.get_many("DIR").into_iter().flatten().cloned().collect();
    let selection = Selection {
        only: matches.get_one("only").cloned(),
        reference: matches.get_one("reference").cloned(),
        min_baseline_s: matches.get_one("min-baseline").map(Duration::as_secs_f64),
    };
    match (matches.get_one::<PathBuf>("out"), &folders[..]) {
        (None, [folder]) => show(&merge::in_place(folder, selection)?, folder),
        (None, _) => Err(Error::input("several folders are merged into a new one; name it with --out")),
        (Some(out), _) => show(&merge::into(&folders, out, selection, matches.get_flag("allow-mixed"))?, out),
    }
}

pub(super) fn show(summary: &Summary, folder: &Path) -> Result<Exit> {
    print::out(tables(summary) + &summary.validation.verdict())?;
    print::warn(format_args!("results are in {}", folder.display()));
    let (errors, warnings): (Vec<_>, Vec<_>) = summary.notices.iter().partition(|notice| notice.is_error);
    for (level, notices) in [("warning", &warnings), ("error", &errors)] {
        for notice in notices.iter().take(MAX_NOTICES_SHOWN) {
            print::warn(format_args!("{level}: {}", notice.message));
        }
        if notices.len() > MAX_NOTICES_SHOWN {
            print::warn(format_args!(
                "{level}: {} more are in notices.csv",
                notices.len() - MAX_NOTICES_SHOWN
            ));
        }
    }
    Ok(if errors.is_empty() { Exit::Success } else { Exit::Failure })
}

fn text(row: &Figures, column: &str) -> String {
    row.get(column)
        .and_then(|cell| cell.as_str())
        .map_or_else(|| csv_writer::cell(row.get(column)), str::to_owned)
}

fn has_caveat(row: &Figures, kind: &str) -> bool {
    text(row, "caveats").split(' ').any(|own| own == kind)
}

/// The baseline of all these rows, if they have the same.
fn common_baseline(rows: &[&Figures]) -> Option<String> {
    let first = text(rows[0], "baseline_search");
    rows.iter().all(|row| text(row, "baseline_search") == first).then_some(first)
}

fn heading(rows: &[&Figures]) -> String {
    let [set, heuristic, compared, instances] =
        ["set", "heuristic", "compared", "instances"].map(|column| text(rows[0], column));
    let kind = match &*text(rows[0], "backend") {
        "sim" => "modelled by the simulator",
        "mpi" => "measured over MPI",
        _ => "measured",
    };
    let baseline = common_baseline(rows).unwrap_or("the baseline in each row".to_owned());
    let noun = if instances == "1" { "instance" } else { "instances" };
    format!("{set}, {heuristic}, against {baseline}, {kind}: means over {compared} of {instances} {noun}")
}

/// A table for each group of searches that are compared with each other.
fn tables(summary: &Summary) -> String {
    let mut groups: Vec<([String; 5], Vec<&Figures>)> = Vec::new();
    for row in &summary.variants {
        let key = ["set", "heuristic", "backend", "baseline", "instances"].map(|column| text(row, column));
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, rows)) => rows.push(row),
            None => groups.push((key, vec![row])),
        }
    }
    let mut all = String::new();
    for (_, rows) in &groups {
        all += &format!("\n{}\n{}", heading(rows), group_table(rows));
        for caveat in CAVEATS.iter().filter(|caveat| rows.iter().any(|row| has_caveat(row, caveat.kind))) {
            all += &format!("  {} {}\n", caveat.mark, caveat.meaning);
        }
    }
    if summary.variants.iter().any(|row| row["oversubscribed"] == true) {
        all += "\n* more threads than cores, so no speedup is given\n";
    }
    all + "\n"
}

fn group_table(rows: &[&Figures]) -> String {
    let ratio = |row: &Figures, column: &str| row.get(column)?.as_f64().map(print::ratio);
    let has_costlier = rows.iter().any(|row| row["cost_ratio"].as_f64().is_some_and(|ratio| ratio > 1.0));
    let has_several_baselines = common_baseline(rows).is_none();
    type Cell<'a> = &'a dyn Fn(&Figures) -> Option<String>;
    let columns: [(&str, Cell<'_>); 17] = [
        ("search", &|row| Some(text(row, "search"))),
        ("threads", &|row| {
            Some(format!("{}{}", if row["oversubscribed"] == true { "*" } else { "" }, text(row, "threads")))
        }),
        ("solved", &|row| Some(text(row, "solved"))),
        ("unproved runs", &|row| (row["unproved"] != 0).then(|| text(row, "unproved"))),
        ("evaluations/s", &|row| {
            row["evaluation_rate"]
                .as_f64()
                .filter(|_| row["baseline"] == "gbfs")
                .map(|rate| print::count(rate.round()))
        }),
        ("cost ratio", &|row| ratio(row, "cost_ratio").filter(|_| has_costlier)),
        ("time", &|row| row["virtual_s"].as_f64().or(row["search_s"].as_f64()).map(rounded_time)),
        ("baseline", &|row| has_several_baselines.then(|| text(row, "baseline_search"))),
        ("speedup", &|row| ratio(row, "speedup")),
        ("95% interval", &|row| {
            Some(format!("{}-{}", ratio(row, "speedup_low")?, ratio(row, "speedup_high")?))
        }),
        ("time/reference", &|row| ratio(row, "time_ratio")),
        ("wins/ties/losses", &|row| {
            row.get("wins").map(|_| ["wins", "ties", "losses"].map(|column| text(row, column)).join("/"))
        }),
        ("p", &|row| {
            let p_value = row.get("p_value")?.as_f64()?;
            Some(if p_value < 0.001 { "<0.001".to_owned() } else { format!("{p_value:.3}") })
        }),
        ("search ovh", &|row| ratio(row, "search_overhead")),
        ("comm ovh", &|row| ratio(row, "comm_overhead")),
        ("balance", &|row| ratio(row, "load_balance")),
        ("marks", &|row| {
            let own = CAVEATS.iter().filter(|caveat| has_caveat(row, caveat.kind));
            Some(own.map(|caveat| caveat.mark).collect::<String>()).filter(|marks| !marks.is_empty())
        }),
    ];
    let used: Vec<_> =
        columns.iter().filter(|(_, cell)| rows.iter().any(|row| cell(row).is_some())).collect();
    let header = used.iter().map(|(name, _)| (*name).to_owned()).collect();
    let lines =
        rows.iter().map(|row| used.iter().map(|(_, cell)| cell(row).unwrap_or("-".to_owned())).collect());
    print::columns(&[header].into_iter().chain(lines).collect::<Vec<_>>(), 1)
}
