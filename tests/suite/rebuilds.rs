//! The daily loop of someone who changes a plug-in, builds it again and repeats an experiment.

use crate::support::program::{Reply, Row, Scratch, distinct};
use std::process::Command;

const CONFIG: &str = "repeats = 2\nbackend = 'sim'\nthreads = 2\ntrace = true\n[[instances]]\nboard = '8 0 6 5 4 7 2 3 1'\n\
    [[searches]]\nalgorithm = ['stealing', 'hda']\nsteal_size = [1, 8]\n";
const RUNS: &str = "results/own/runs.csv";

/// The example program with a few bytes more, which is another executable that does the same.
fn rebuilt(scratch: &Scratch, name: &str) -> impl Fn(&str) -> Reply {
    // Another process writes it: a file that this one had open could not be executed while other tests fork.
    let mut shell = Command::new("sh");
    shell
        .args(["-c", "cp \"$0\" \"$1\" && echo \"$1\" >> \"$1\""])
        .arg(scratch.command("").get_program())
        .arg(scratch.path(name));
    Reply::of(shell, "").exits(0);
    move |line| {
        let mut command = Command::new(scratch.path(name));
        command
            .args(line.split('|').next().unwrap().split_whitespace())
            .args(line.split('|').skip(1))
            .current_dir(scratch.path(""));
        Reply::of(command, "")
    }
}

fn rows_of(runs: &[Row], algorithm: &str) -> Vec<Row> {
    runs.iter().filter(|row| row["algorithm"] == algorithm).cloned().collect()
}

#[test]
fn stale_rows_are_announced_and_rerun_replaces_only_the_named_searches() {
    let scratch = Scratch::for_example("custom_search");
    assert!(!scratch.write("own.toml", CONFIG).run("run own.toml").exits(0).errors.contains("another build"));
    let (first, new_build) = (scratch.rows(RUNS), rebuilt(&scratch, "second"));
    let errors = new_build("run own.toml").exits(0).errors;
    assert!(
        ["warning: 8 rows", "another build", "--rerun", "--tag", "0 to go"]
            .iter()
            .all(|words| errors.contains(words)),
        "{errors}"
    );
    assert_eq!(scratch.rows(RUNS), first);

    new_build("run own.toml --rerun steeling").refuses("did you mean \"stealing\"");
    assert!(
        new_build("run own.toml --rerun stealing").exits(0).errors.contains("4 have their rows, 4 to go")
    );
    let second = scratch.rows(RUNS);
    for kept in ["astar", "hda"] {
        assert_eq!(rows_of(&second, kept), rows_of(&first, kept));
    }
    assert_eq!([&first, &rows_of(&second, "stealing")].map(|rows| distinct(rows, "build")), [["1"], ["2"]]);
    assert_eq!(scratch.rows("results/own/replaced/1/runs.csv"), rows_of(&first, "stealing"));
    assert_eq!(
        [
            scratch.rows("results/own/replaced/1/workers.csv").len(),
            scratch.rows("results/own/workers.csv").len()
        ],
        [8, 14]
    );
    assert_eq!(std::fs::read_dir(scratch.path("results/own/replaced/1/traces")).unwrap().count(), 8);

    // This build has been accepted, so a longer config needs no flag. One name selects one value of the sweep.
    scratch.write("own.toml", CONFIG.replace("[1, 8]", "[1, 8, 64]"));
    assert!(new_build("run own.toml").exits(0).errors.contains("2 to go"));
    assert!(new_build("run own.toml --rerun|stealing steal_size=8").exits(0).errors.contains("2 to go"));
    assert_eq!(scratch.rows("results/own/replaced/2/runs.csv").len(), 2);
    let meta: serde_json::Value = serde_json::from_str(&scratch.read("results/own/meta.json")).unwrap();
    let builds = meta["designs"][0]["provenance"].as_array().unwrap();
    assert!(builds.len() == 2 && builds[0]["executable_hash"] != builds[1]["executable_hash"]);
}

#[test]
fn an_interrupted_rerun_resumes_and_keeps_the_rows_that_it_has_made() {
    let scratch = Scratch::for_example("custom_search");
    scratch.write("own.toml", CONFIG).run("run own.toml").exits(0);
    scratch.run("run own.toml --rerun stealing").exits(0);
    // This is the folder as a kill during the last run leaves it.
    let (runs, meta) = (scratch.read(RUNS), scratch.read("results/own/meta.json"));
    scratch.write(RUNS, &runs[..runs.len() - 20]);
    scratch.write("results/own/meta.json", meta.replace("\"is_finished\": true", "\"is_finished\": false"));
    assert!(scratch.run("run own.toml --rerun stealing").exits(0).errors.contains("1 to go"));
    assert!(!scratch.path("results/own/replaced/2").exists());
    assert!(scratch.run("run own.toml --rerun stealing").exits(0).errors.contains("4 to go"));
}

#[test]
fn rows_that_a_raised_limit_replaces_are_kept_aside() {
    let scratch = Scratch::new();
    for limit in [5, 1_000_000] {
        let config = format!("expansion_limit = {limit}\n[[instances]]\nboard = '8 0 6 5 4 7 2 3 1'");
        scratch.write("own.toml", config).run("run own.toml").exits(0);
    }
    let statuses =
        [RUNS, "results/own/replaced/1/runs.csv"].map(|file| distinct(&scratch.rows(file), "status"));
    assert_eq!(statuses, [["solved"], ["expansion-limit"]]);
}
