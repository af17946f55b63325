//! Bounded and anytime weighted search, and the quality of their solutions in the results.

use crate::support::program::{Row, Scratch, run};
use crate::support::settings;
use parsearch::Registry;

#[test]
fn every_weighted_mode_keeps_its_promise_under_many_schedules() {
    for search in
        ["astar", "hda", "pbnf", "pra", "pra send=async", "pra receive=async", "pra send=async receive=async"]
    {
        for mode in ["weight=1.3", "weight=2", "anytime=true"] {
            Registry::new()
                .check_search(&settings(&format!("algorithm={search} {mode}")), 500)
                .unwrap_or_else(|error| panic!("{error}"));
        }
    }
}

/// The optimum is 0>1>2>3>4 at 101. Vertex 2 is first reached at twice its true g, and the cheaper path is ignored. With both
/// of Burns's rules, a goal of cost 390 would then prune vertex 3.
#[test]
fn a_path_that_was_not_reopened_keeps_the_stronger_pruning_off() {
    let graph = "edges=0>2:200,0>1:0,1>2:100,2>3:0,3>4:1,0>5:390 goals=4,5 h=0,100,0,0,0,0";
    for seed in 0..150 {
        let line = format!(
            "check --algorithm hda --weight 2 --threads 4 --distribution hash --jitter 3 --seed {seed} --replay-graph '{graph}'"
        );
        run(&line).exits(0);
    }
}

#[test]
fn burns_rules_reopen_less_than_the_textbooks() {
    let scratch = Scratch::new();
    scratch.write("boards", run("generate grid --kind burns --size 300x200 --count 3").exits(0).out);
    let [burns, textbook] = ["burns", "textbook"].map(|rules| {
        let rows = scratch
            .run(&format!("solve boards --weight 3 --weighted-rules {rules} --format json"))
            .exits(0)
            .objects();
        rows.iter().map(|row| row.number("reexpanded")).sum::<f64>()
    });
    assert!(burns < textbook / 2.0, "{burns} {textbook}");
}

#[test]
fn anytime_needs_a_weight_and_a_search_that_has_it() {
    run("solve korf100 --select 12 --anytime").refuses("anytime needs a weight above 1");
    run("solve korf100 --select 12 --anytime --weight 2 --algorithm spa")
        .refuses("spa has no anytime form; it belongs to algorithm astar or hda");
    let config = "[[instances]]\ninput = 'korf100'\n[[searches]]\nalgorithm = ['hda', 'spa']\nweight = 2\nanytime = true";
    Scratch::new()
        .write("study.toml", config)
        .run("run study.toml")
        .refuses("study.toml:6: spa has no anytime form");
}

const STUDY: &str = "backend = 'sim'\n[[instances]]\ninput = 'korf100'\nselect = '12,55'\n\
    [[searches]]\nname = 'bounded'\nalgorithm = 'hda'\nthreads = 4\nweight = 3\n\
    [[searches]]\nname = 'whole'\nalgorithm = 'hda'\nthreads = 4\nweight = 3\nanytime = true\n\
    [[searches]]\nname = 'stopped'\nalgorithm = 'pbnf'\nthreads = 1\nweight = 5\nanytime = true\nexpansion_limit = 25000\n\
    [baseline]\nexpansion_limit = 1e9\n";

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} in {row:?}"))
}

#[test]
fn improvements_are_recorded_and_a_stopped_run_keeps_its_best_apart_from_the_optima() {
    let scratch = Scratch::new();
    scratch.write("study.toml", STUDY).run("run study.toml --out out").exits(0);
    let (runs, solutions) = (scratch.rows("out/runs.csv"), scratch.rows("out/solutions.csv"));
    for run in &runs {
        let own: Vec<&Row> = solutions.iter().filter(|row| row["run_id"] == run["run_id"]).collect();
        assert_eq!(own.is_empty(), run["anytime"].is_empty(), "{run:?}");
        assert!(own.is_sorted_by(
            |a, b| number(a, "cost") > number(b, "cost") && number(a, "time_s") < number(b, "time_s")
        ));
        assert!(
            own.iter().all(|row| (1.0..=number(run, "listed_cost")).contains(&number(row, "lower_bound")))
        );
        assert!(own.last().is_none_or(|last| last["cost"] == run["cost"]));
        assert_eq!(run["status"], if run["search"] == "stopped" { "expansion-limit" } else { "solved" });
    }
    let summary = scratch.rows("out/summary.csv");
    let of = |search: &str| summary.iter().find(|row| row["search"] == search).unwrap();
    assert_eq!(
        [&of("stopped")["unproved"], &of("stopped")["solved"], &of("whole")["unproved"]],
        ["2", "0", "0"]
    );
    assert!(summary.iter().any(|row| row["is_baseline"] == "true" && row["weight"] == "1"));
    for row in scratch.rows("out/instances.csv") {
        let optimum = if row["instance"] == "12" { 45.0 } else { 41.0 };
        assert!((number(&row, "cost_ratio") - number(&row, "cost") / optimum).abs() < 1e-5, "{row:?}");
    }
}

#[test]
fn solutions_follow_their_runs_through_a_kill_a_rerun_and_a_merge() {
    let scratch = Scratch::new();
    scratch.write("study.toml", STUDY).run("run study.toml --out out").exits(0);
    let sorted = |folder: &str| {
        let mut lines: Vec<String> =
            scratch.read(&format!("{folder}/solutions.csv")).lines().map(str::to_owned).collect();
        lines.sort();
        lines
    };
    let whole = sorted("out");
    // A kill leaves the improvements of a run that has no row, the last of them perhaps cut short.
    let (last_id, runs) =
        (scratch.rows("out/solutions.csv").pop().unwrap()["run_id"].clone(), scratch.read("out/runs.csv"));
    scratch.write(
        "out/runs.csv",
        runs.split_inclusive('\n').filter(|line| !line.starts_with(&last_id)).collect::<String>(),
    );
    scratch.write("out/solutions.csv", scratch.read("out/solutions.csv") + &last_id + ",0.0");
    for command in
        ["run study.toml --out out", "run study.toml --out out --rerun whole", "summarize out --out merged"]
    {
        scratch.run(command).exits(0);
        assert_eq!(sorted("out"), whole, "{command}");
    }
    assert_eq!(sorted("merged"), whole);
    assert!(!scratch.rows("out/replaced/1/solutions.csv").is_empty());
}

#[test]
fn only_asynchronous_sends_put_several_nodes_into_one_delivery() {
    let [sync, asynchronous] = ["sync", "async"].map(|send| {
        run(&format!(
            "solve korf100 --select 12 --algorithm pra --backend sim --threads 4 --send {send} --format json"
        ))
        .exits(0)
        .objects()
        .remove(0)
    });
    assert!(
        sync["mean_message_size"] == 1.0 && asynchronous.number("mean_message_size") > 2.0,
        "{sync} {asynchronous}"
    );
    assert!(
        (sync.number("comm_overhead") - 0.75).abs() < 0.05 && sync.number("locks") > sync.number("sent"),
        "{sync}"
    );
}

#[test]
fn a_stopped_anytime_search_has_the_mean_cost_ratio_of_its_last_solutions() {
    let scratch = Scratch::new();
    let config = "expansion_limit = 20000\n[[instances]]\ninput = 'korf100'\nselect = '1,2'\n\
                  [[searches]]\nalgorithm = 'hda'\nthreads = 1\nweight = 5\nanytime = true\n";
    scratch.write("study.toml", config).run("run study.toml --out out").exits(0);
    let of_hda = |file: &str| {
        scratch.rows(file).into_iter().filter(|row| row["algorithm"] == "hda").collect::<Vec<_>>()
    };
    let product: f64 = of_hda("out/runs.csv").iter().map(|row| row["cost"].parse::<f64>().unwrap()).product();
    let row = &of_hda("out/summary.csv")[0];
    // The optima are 57 and 55.
    let expected = (product / 57.0 / 55.0).sqrt();
    assert!(expected > 1.05 && (row["cost_ratio"].parse::<f64>().unwrap() - expected).abs() < 1e-4);
    assert_eq!(row["search"], "hda zobrist anytime=true weight=5");
}

#[test]
fn a_sweep_of_weights_names_its_searches_by_the_weight_alone() {
    let scratch = Scratch::new();
    let config = "[[instances]]\ninput = 'korf100'\nselect = '12'\n\
                  [[searches]]\nalgorithm = 'hda'\nthreads = 1\nweight = [1, 2]\n";
    scratch.write("study.toml", config).run("run study.toml --out out").exits(0);
    let rows = scratch.rows("out/summary.csv");
    let names: Vec<_> =
        rows.iter().filter(|row| row["algorithm"] == "hda").map(|row| &row["search"]).collect();
    assert_eq!(names, ["hda zobrist weight=1", "hda zobrist weight=2"]);
}
