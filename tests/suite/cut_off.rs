//! An anytime search that is cut off keeps the solutions that it has found.
#![cfg(target_os = "linux")]

use crate::support::program::{Object, Scratch, wait_until};
use rustix::process::{Pid, Signal, kill_process};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

/// Korf's 88, whose optimum is this, takes far longer than any of these tests.
const OPTIMUM: f64 = 65.0;
const SOLVE: &str =
    "solve korf100 --select 88 --weight 4 --anytime --heuristic hangs-after-a-goal --format json";

#[track_caller]
fn assert_has_best_solution(row: &Object) {
    let (cost, solutions) = (row.number("cost"), row["solutions"].as_array().unwrap());
    assert!(cost >= OPTIMUM && (1.0..=OPTIMUM).contains(&row.number("lower_bound")), "{row}");
    assert_eq!(row["solution"].as_array().unwrap().len() as f64, cost);
    assert_eq!(solutions.last().unwrap()["cost"], row["cost"]);
}

#[test]
fn a_signal_makes_solve_report_its_best_solution() {
    for signal in [Signal::INT, Signal::TERM] {
        let scratch = Scratch::for_example("faulty");
        let mut command = scratch.command(&format!("{SOLVE} --plan-file best.plan"));
        let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the search's hanging", || scratch.path("has-failed").exists().then_some(()));
        kill_process(Pid::from_child(&child), signal).unwrap();
        let output = child.wait_with_output().unwrap();
        let ending = if signal == Signal::INT { (Some(130), None) } else { (None, Some(signal.as_raw())) };
        assert_eq!((output.status.code(), output.status.signal()), ending);
        let row = Object(serde_json::from_slice(&output.stdout).unwrap());
        assert_eq!(row["status"], "interrupted");
        assert_has_best_solution(&row);
        assert_eq!(scratch.read("best.plan").lines().count() as f64, row.number("cost"));
    }
}

#[test]
fn the_watchdog_reports_the_best_solution() {
    let row =
        Scratch::for_example("faulty").run(&format!("{SOLVE} --time-limit 2s")).exits(4).objects().remove(0);
    assert!(row["message"].to_string().contains("it was killed"), "{row}");
    assert_has_best_solution(&row);
}

#[test]
fn an_experiment_keeps_the_solutions_of_a_child_that_hangs_or_dies() {
    let scratch = Scratch::for_example("faulty");
    let config = "backend = 'sim'\ntime_limit = '2s'\n[[instances]]\ninput = 'korf100'\nselect = '88'\n[[searches]]\nweight = 4\n\
                  anytime = true\nheuristic = ['hangs-after-a-goal', 'aborts-after-a-goal']\n[baseline]\nexpansion_limit = 1";
    scratch.write("own.toml", config).run("run own.toml").exits(1);
    let (runs, solutions) = (scratch.rows("results/own/runs.csv"), scratch.rows("results/own/solutions.csv"));
    for status in ["timeout", "crashed"] {
        let run = runs.iter().find(|run| run["status"] == status).unwrap();
        let best = solutions.iter().rfind(|solution| solution["run_id"] == run["run_id"]).unwrap();
        assert_eq!(run["cost"], if status == "timeout" { &best["cost"] } else { "" });
    }
}
