//! One run's result as text.

use super::print;
use crate::experiment::csv_writer;
use crate::kit::Problem;
use crate::run::Outcome;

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
    outcome.solution_text(problem).unwrap_or_else(|| format!("moves: {}", moves()))
}

pub(super) fn report(id: &str, problem: &Problem, outcome: &Outcome, steps: bool) -> String {
    let mut text = format!("{id}: {}", outcome.status.name());
    if outcome.cost.is_some() {
        text += &format!(", cost {}", csv_writer::cell(outcome.figures.get("cost")));
    }
    if let Some(message) = &outcome.message {
        text += &format!(": {message}");
    }
    if outcome.cost.is_some() {
        text.extend(solution(problem, outcome, steps).lines().map(|line| format!("\n  {line}")));
    }
    let ratio = |value: f64| format!("{value:.3}");
    let memory = |bytes: f64| format!("{:.1} MiB", bytes / f64::from(1 << 20));
    type Show = fn(f64) -> String;
    let lines: [&[(&str, &str, Show)]; 2] = [
        &[
            ("expanded", "expanded", print::count),
            ("generated", "generated", print::count),
            ("virtual_s", "modelled time", print::time),
            ("search_s", "search", print::time),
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
    text + "\n"
}
