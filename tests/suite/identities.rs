//! Which runs a folder counts as done, when the program gains an option or changes a default.

use crate::support::program::{Reply, Scratch, distinct};

const CONFIG: &str = "backend = 'sim'\ntrace = true\n[[instances]]\nboard = ['1 2 5 3 4 0 6 7 8', '1 0 2 3']\n\
    [[searches]]\nalgorithm = 'own'\n";
const RUN: &str = "run own.toml --out own";
const RUNS: &str = "own/runs.csv";
const NEW_DEFAULT: (&str, &str) = ("DEFAULT_WINS", "2");
const NEW_OPTION: (&str, &str) = ("HAS_FORM", "yes");

fn finished(config: &str) -> Scratch {
    let scratch = Scratch::for_example("namesakes");
    scratch.write("own.toml", config).run(RUN).exits(0);
    scratch
}

/// Runs the program as a later release of it would behave.
fn later(scratch: &Scratch, (variable, value): (&str, &str), line: &str) -> Reply {
    let mut command = scratch.command(line);
    command.env(variable, value);
    Reply::of(command, "")
}

#[track_caller]
fn assert_to_go(reply: Reply, count: usize) -> String {
    let errors = reply.exits(0).errors;
    assert!(errors.contains(&format!(" {count} to go")), "{errors}");
    errors
}

#[test]
fn a_new_option_at_its_default_names_the_stored_runs() {
    let scratch = finished(CONFIG);
    let ids = distinct(&scratch.rows(RUNS), "run_id");
    assert_to_go(later(scratch.write("own.toml", format!("{CONFIG}form = 'published'")), NEW_OPTION, RUN), 2);
    // The first config's variant is no longer counted, and is found again.
    assert_to_go(later(scratch.write("own.toml", format!("{CONFIG}form = 'tuned'")), NEW_OPTION, RUN), 0);
    assert_to_go(later(scratch.write("own.toml", format!("repeats = 2\n{CONFIG}")), NEW_OPTION, RUN), 4);
    let runs = scratch.rows(RUNS);
    assert!(distinct(&runs, "variant").len() == 3 && distinct(&runs[..4], "run_id") == ids);
}

#[test]
fn a_changed_default_keeps_its_rows_and_gets_no_new_ones_unasked() {
    let scratch = finished(CONFIG);
    let before = [RUNS, "own/summary.csv"].map(|file| scratch.read(file));
    for _ in 0..2 {
        let errors = assert_to_go(later(&scratch, NEW_DEFAULT, RUN), 0);
        assert!(
            ["wins (was 1, is now 2)", "--tag", "--rerun own"].iter().all(|words| errors.contains(words)),
            "{errors}"
        );
        assert_eq!([RUNS, "own/summary.csv"].map(|file| scratch.read(file)), before);
    }
    scratch.write("own.toml", format!("repeats = 2\n{CONFIG}"));
    later(&scratch, NEW_DEFAULT, &format!("{RUN} --allow-mixed")).refuses("wins (was 1, is now 2)");
    assert_eq!(scratch.read(RUNS), before[0]);

    assert_to_go(later(&scratch, NEW_DEFAULT, &format!("{RUN} --tag new")), 8);
    assert_to_go(
        later(scratch.write("own.toml", format!("repeats = 2\n{CONFIG}wins = 1")), NEW_DEFAULT, RUN),
        4,
    );
}

#[test]
fn rerun_replaces_the_rows_of_a_changed_default() {
    let scratch = finished(CONFIG);
    assert_to_go(later(&scratch, NEW_DEFAULT, &format!("{RUN} --rerun own")), 2);
    assert_eq!(distinct(&scratch.rows(RUNS), "counter:losses"), ["", "2"]);
    assert_eq!(distinct(&scratch.rows("own/replaced/1/runs.csv"), "counter:losses"), ["1"]);
    assert!(!assert_to_go(later(&scratch, NEW_DEFAULT, RUN), 0).contains("default"));
}

#[test]
fn a_value_that_leaves_the_config_is_no_changed_default() {
    let scratch = finished(&format!("{CONFIG}wins = 5"));
    assert!(!assert_to_go(scratch.write("own.toml", CONFIG).run(RUN), 2).contains("default"));
}

#[test]
fn a_default_that_moves_onto_a_swept_value_leaves_both_searches_their_rows() {
    let scratch = finished(&format!("{CONFIG}[[searches]]\nalgorithm = 'own'\nwins = 2"));
    let before = scratch.read("own/summary.csv");
    assert_to_go(later(&scratch, NEW_DEFAULT, RUN), 0);
    assert_eq!(scratch.read("own/summary.csv"), before);
}

#[test]
fn refitted_constants_are_changed_defaults_and_never_meet_the_old_ones_in_a_speedup() {
    let scratch = Scratch::new();
    let config = CONFIG.replace("'own'", "'hda'\nthreads = 2");
    scratch.write("own.toml", &config).run(RUN).exits(0);
    let meta = scratch.read("own/meta.json");
    scratch.write("own/meta.json", meta.replace("\"look_up_ns\": \"", "\"look_up_ns\": \"9"));
    let before = scratch.read(RUNS);
    assert!(assert_to_go(scratch.run(RUN), 0).contains("look_up_ns (was 9"));
    for alone in ["hda", "astar"] {
        scratch.run(&format!("{RUN} --rerun {alone}")).refuses("--rerun astar,hda");
    }
    scratch
        .write("own.toml", config.replace("threads = 2", "threads = [2, 3]"))
        .run(RUN)
        .refuses("--rerun astar,hda");
    assert_eq!(scratch.read(RUNS), before);
    assert_to_go(scratch.run(&format!("{RUN} --rerun astar,hda")), 6);
}

#[test]
fn shards_merge_across_a_new_option_and_not_across_a_changed_default() {
    let scratch = Scratch::for_example("namesakes");
    scratch.write("own.toml", CONFIG).run("run own.toml --shard 1/2 --out a").exits(0);
    later(&scratch, NEW_OPTION, "run own.toml --shard 2/2 --out b").exits(0);
    for (folders, out) in [("a b", "own"), ("b a", "other")] {
        scratch.run(&format!("summarize {folders} --out {out}")).exits(0);
        assert_eq!(distinct(&scratch.rows(&format!("{out}/summary.csv")), "solved"), ["2"]);
        for run in scratch.rows(&format!("{out}/runs.csv")).iter().filter(|run| run["algorithm"] == "own") {
            assert!(scratch.path(&format!("{out}/traces/{}.timeline.csv", run["run_id"])).exists());
        }
        assert_to_go(later(&scratch, NEW_OPTION, &format!("run own.toml --out {out}")), 0);
    }
    later(&scratch, NEW_DEFAULT, "run own.toml --shard 2/2 --out c").exits(0);
    scratch.run("summarize a c --out mixed").refuses("different defaults: option:wins (was 1, is now 2)");
}

#[test]
fn shards_that_run_into_one_folder_all_count() {
    let scratch = Scratch::new();
    let config = "backend = 'sim'\nthreads = 2\n[[instances]]\ngenerate = { size = '3x3', count = 4 }\n\
        [[searches]]\nalgorithm = 'hda'\n";
    scratch.write("own.toml", config);
    for (shard, to_go, solved) in [("1/2", 4, "2"), ("2/2", 4, "4"), ("1/2", 0, "4"), ("1/3", 0, "4")] {
        assert_to_go(scratch.run(&format!("{RUN} --shard {shard}")), to_go);
        assert_eq!(distinct(&scratch.rows("own/summary.csv"), "solved"), [solved]);
    }
    scratch.run("bundle own --out own.tar.gz").exits(0);
    assert!(scratch.run("verify own.tar.gz").exits(0).out.contains("repeated 8 of 8 runs"));
}
