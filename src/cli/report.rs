//! One run's result as text.

use super::print;
use crate::experiment::csv_writer;
use crate::kit::Problem;
use crate::options::units::rounded_time;
use crate::run::{Outcome, Status};

/// A solution's lines: state by state, or in the domain's own form, or as its moves.
fn solution(problem: &Problem, outcome: &Outcome, steps: bool) -> String {
    if let Some(states) = steps.then(|| outcome.state_texts(problem)).flatten() {
        let moves = (1..).zip(&outcome.solution).map(|(number, name)| format!("move {number}: {name}"));
        let headings = ["start".to_owned()].into_iter().chain(moves);
        return headings
            .zip(states)
            .map(|(heading, state)| format!("{heading}\n  {}\n", state.trim_end().replace('\n', "\n  ")))
            .collect();
    }
    let moves = || if outcome.solution.is_empty() { "none".to_owned() } else { outcome.solution.join(" ") };
    let text = outcome.solution_text(problem).unwrap_or_else(|| format!("moves: {}", moves()));
    if steps { format!("{}\n(this domain cannot show its states)", text.trim_end()) } else { text }
}

/// Where the workers' time went, without what rounds to nothing.
fn shares(outcome: &Outcome) -> String {
    let labels = [
        ("below_share", "below the optimum"),
        ("at_share", "at the optimum"),
        ("above_share", "above the optimum"),
        ("reexpansion_share", "re-expanding"),
        ("duplicate_share", "on states that another worker expanded too"),
        ("messaging_share", "messaging"),
        ("locking_share", "locking"),
        ("idle_share", "idle"),
    ];
    let mut parts: Vec<(f64, &str)> =
        labels.iter().filter_map(|&(column, label)| Some((outcome.figure(column)?, label))).collect();
    if outcome.figure("below_share").is_none() {
        parts.insert(0, (1.0 - parts.iter().map(|part| part.0).sum::<f64>(), "expanding"));
    }
    let texts = parts
        .iter()
        .filter(|part| part.0 >= 0.005)
        .map(|(share, label)| format!("{:.0}% {label}", 100.0 * share));
    texts.collect::<Vec<_>>().join(", ")
}

pub(super) fn report(id: &str, problem: &Problem, outcome: &Outcome, steps: bool) -> String {
    let mut text = format!("{id}: {}", outcome.status.name());
    if outcome.cost.is_some() {
        text += &format!(", cost {}", csv_writer::cell(outcome.figures.get("cost")));
    }
    if outcome.status != Status::Solved && outcome.figure("lower_bound").is_some() {
        text +=
            &format!(" (the optimum is at least {})", csv_writer::cell(outcome.figures.get("lower_bound")));
    }
    if outcome.cost.is_some() && !problem.is_admissible {
        text += " (the heuristic is not known to be admissible, so there may be a cheaper solution)";
    }
    if let Some(message) = &outcome.message {
        text += &format!(": {message}");
    }
    if outcome.cost.is_some() {
        text.extend(solution(problem, outcome, steps).lines().map(|line| format!("\n  {line}")));
    }
    for solution in &outcome.solutions {
        let time = rounded_time(solution["time_s"].as_f64().unwrap_or_default());
        text += &format!("\n  cost {} after {time}", csv_writer::cell(solution.get("cost")));
        text.extend(
            solution
                .get("lower_bound")
                .map(|bound| format!(", lower bound {}", csv_writer::cell(Some(bound)))),
        );
    }
    let ratio = |value: f64| format!("{value:.3}");
    let memory = |bytes: f64| format!("{:.1} MiB", bytes / f64::from(1 << 20));
    type Show = fn(f64) -> String;
    let lines: [&[(&str, &str, Show)]; 2] = [
        &[
            ("expanded", "expanded", print::count),
            ("generated", "generated", print::count),
            ("virtual_s", "modelled time", rounded_time),
            ("search_s", "search", rounded_time),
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
    // A sequential search has no idle share, and nowhere else for its time to go.
    if outcome.figure("idle_share").is_some() {
        text += &format!("\n  time: {}", shares(outcome));
    }
    for (column, label) in [
        ("choice", "auto chose"),
        ("iteration_bounds", "bounds"),
        ("iteration_expanded", "expanded per bound"),
        ("states_per_depth", "states per depth"),
    ] {
        if let Some(values) = outcome.figures.get(column) {
            text += &format!("\n  {label}: {}", csv_writer::cell(Some(values)));
        }
    }
    if outcome.figures.get("oversubscribed").is_some_and(|flag| flag == true) {
        text += "\n  more threads than cores: the time says little";
    }
    if outcome.had_busy_machine() {
        text += "\n  the machine was busy with other work: the time says little";
    }
    text + "\n"
}
