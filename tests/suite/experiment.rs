//! `run`: configs, result folders and resuming.

use crate::support::program::{Scratch, distinct};

const SWEEP: &str = r#"
repeats = 2
threads = [1, 2]
seed = 5

[[instances]]
input = "boards/small.txt"

[[searches]]
algorithm = "hda"
distribution = ["zobrist", "abstract-zobrist"]
regions = ["halves", "rows"]
"#;

fn with_sweep() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("study/sweep.toml", SWEEP)
        .write("study/boards/small.txt", "8 0 6 5 4 7 2 3 1\n1 2 5 3 4 0 6 7 8\n");
    scratch
}

#[test]
fn a_sweep_is_the_product_of_the_options_that_each_run_uses() {
    let scratch = with_sweep();
    assert_eq!(scratch.run("run study/sweep.toml --dry-run").exits(0).out.lines().count(), 28);
    assert!(!scratch.path("results").exists());
    let table = scratch.run("run study/sweep.toml").exits(0).out;

    // The baseline, and three searches at two thread counts; on two boards, twice.
    let runs = scratch.rows("results/sweep/runs.csv");
    assert_eq!((runs.len(), distinct(&runs, "run_id").len()), (28, 28));
    let names =
        ["astar", "hda abstract-zobrist regions=halves", "hda abstract-zobrist regions=rows", "hda zobrist"];
    assert_eq!(distinct(&runs, "search"), names);
    assert!(names.iter().all(|name| table.contains(name)), "{table}");
    assert_eq!(distinct(&runs, "seed"), ["5", "6"]);
    assert_eq!(distinct(&runs, "cost"), ["3", "31"]);

    let workers = scratch.rows("results/sweep/workers.csv");
    for run in &runs {
        let own: Vec<u64> = workers
            .iter()
            .filter(|worker| worker["run_id"] == run["run_id"])
            .map(|worker| worker["expanded"].parse().unwrap())
            .collect();
        assert_eq!(
            [own.len() as u64, own.iter().sum()].map(|count| count.to_string()),
            [&*run["threads"], &*run["expanded"]]
        );
    }
    assert_eq!(
        [scratch.rows("results/sweep/summary.csv").len(), scratch.rows("results/sweep/instances.csv").len()],
        [7, 14]
    );
    let meta: serde_json::Value = serde_json::from_str(&scratch.read("results/sweep/meta.json")).unwrap();
    assert_eq!(meta["format_version"], 4);
}

#[test]
fn the_summary_follows_from_the_rows() {
    let scratch = with_sweep();
    scratch.run("run study/sweep.toml").exits(0);
    let runs = scratch.rows("results/sweep/runs.csv");
    // The median of two repeats is their mean.
    let middle = |search: &str, instance: &str, column: &str| {
        let own = runs
            .iter()
            .filter(|run| run["search"] == search && run["instance"] == instance && run["threads"] == "1");
        own.map(|run| run[column].parse::<f64>().unwrap()).sum::<f64>() / 2.0
    };
    let ratio = |column| {
        ["1", "2"]
            .map(|id| middle("astar", id, column) / middle("hda zobrist", id, column))
            .iter()
            .product::<f64>()
            .sqrt()
    };
    let summary = scratch.rows("results/sweep/summary.csv");
    let row = summary.iter().find(|row| row["search"] == "hda zobrist" && row["threads"] == "1").unwrap();
    let figure = |column: &str| row[column].parse::<f64>().unwrap();
    assert!((figure("speedup") / ratio("search_s") - 1.0).abs() < 1e-4);
    assert!((figure("search_overhead") + 1.0 - 1.0 / ratio("expanded")).abs() < 1e-4);
    assert_eq!([figure("coverage"), figure("compared"), figure("comm_overhead")], [1.0, 2.0, 0.0]);
}

#[test]
fn a_second_run_adds_only_what_is_missing() {
    let scratch = with_sweep();
    scratch.run("run study/sweep.toml").exits(0);
    let first = scratch.read("results/sweep/runs.csv");
    assert!(scratch.run("run study/sweep.toml").exits(0).errors.contains("0 to go"));
    assert_eq!(scratch.read("results/sweep/runs.csv"), first);

    scratch.write("study/sweep.toml", SWEEP.replace("repeats = 2", "repeats = 3"));
    assert!(scratch.run("run study/sweep.toml").exits(0).errors.contains("14 to go"));
    assert!(scratch.read("results/sweep/runs.csv").starts_with(&first));

    // A new option brings a new column, and the old rows keep their figures.
    scratch
        .write("study/sweep.toml", format!("{SWEEP}\n[[searches]]\nalgorithm = 'hda'\nflush_interval = 1\n"));
    assert!(scratch.run("run study/sweep.toml").exits(0).errors.contains("8 to go"));
    let (old, new) = (crate::support::program::rows(&first), scratch.rows("results/sweep/runs.csv"));
    assert!(
        new.len() == 50
            && old.iter().zip(&new).all(|(old, new)| old.iter().all(|(column, cell)| new[column] == *cell))
    );
}

#[test]
fn raising_a_limit_reruns_only_the_runs_that_hit_it() {
    let scratch = with_sweep();
    for (limit, to_go, solved) in [(1000, 16, 8), (1000, 0, 8), (900, 0, 8), (1_000_000, 8, 16)] {
        scratch.write(
            "study/sweep.toml",
            format!("expansion_limit = {limit}\n{}", SWEEP.replace("[1, 2]", "1")),
        );
        let reply = scratch.run("run study/sweep.toml").exits(0);
        let runs = scratch.rows("results/sweep/runs.csv");
        assert!(reply.errors.contains(&format!(" {to_go} to go")), "{}", reply.errors);
        assert_eq!((runs.len(), runs.iter().filter(|run| run["status"] == "solved").count()), (16, solved));
    }
}

#[test]
fn a_bad_config_is_refused_by_line_before_anything_runs() {
    let scratch = with_sweep();
    for (right, wrong, message) in [
        ("repeats", "repeets", "sweep.toml:2: unknown key \"repeets\"; did you mean \"repeats\"?"),
        ("[1, 2]", "[1,\n0]", "sweep.toml:4: threads must be at least 1"),
        ("\"zobrist\"", "\"zorbist\"", "sweep.toml:11: unknown distribution \"zorbist\""),
        ("\"rows\"", "\"0,1/2\"", "sweep.toml:12: regions leaves out cell 3"),
        ("\"abstract-zobrist\"", "\"hash\"", "sweep.toml:12: no run uses regions"),
        ("seed = 5", "seed = [1, 2]", "sweep.toml:4: seed takes one value"),
        ("seed = 5", "time_limit = 30s", "sweep.toml:4: "),
        ("seed = 5", "version = 99", "newer parsearch"),
        ("small.txt", "large.txt", "sweep.toml:7: study/boards/large.txt: cannot read it"),
        ("algorithm", "on = ['smal']\nalgorithm", "did you mean \"small\"?"),
        (
            "[[searches]]",
            "[[searches]]\nalgorithm = 'hda'\nseed = 9\n[[searches]]",
            "differ only in name, seed or limits",
        ),
        ("repeats = 2", "repeats = 100000", "more than the limit"),
    ] {
        scratch
            .write("study/sweep.toml", SWEEP.replace(right, wrong))
            .run("run study/sweep.toml")
            .refuses(message);
    }
    assert!(!scratch.path("results").exists());
}

#[test]
fn a_folder_that_is_not_ours_to_write_is_refused() {
    let scratch = with_sweep();
    scratch.run("run study/sweep.toml --out study/sweep.toml/out").refuses("cannot write the result folder");
    scratch
        .write("mine/summary.csv", "my own notes\n")
        .run("run study/sweep.toml --out mine")
        .refuses("no result folder");
    assert_eq!(scratch.read("mine/summary.csv"), "my own notes\n");
}

#[test]
fn generated_and_written_out_instances_run_against_a_chosen_baseline() {
    let config = r#"
        [[instances]]
        size = "3x3"
        goal = "snail"
        generate = { count = 3, seed = 1 }
        [[instances]]
        name = "=two"
        board = ["1 0 2 3", "1 3 2 0"]
        [[searches]]
        name = "Greedy"
        weight = 2
        [baseline]
        weight = 1
    "#;
    let scratch = Scratch::new();
    scratch.write("mixed.toml", config).run("run mixed.toml").exits(0);
    let summary = scratch.rows("results/mixed/summary.csv");
    let cells: Vec<String> = summary
        .iter()
        .map(|row| ["set", "search", "weight", "solved"].map(|column| &*row[column]).join(" "))
        .collect();
    assert_eq!(
        cells,
        ["generated-tiles astar 1 3", "generated-tiles Greedy 2 3", "'=two astar 1 2", "'=two Greedy 2 2"]
    );
}

#[test]
fn every_shipped_config_is_valid() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/configs")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        // The IPC's tasks are the user's to supply, so such a config is checked as far as its first input.
        let needs_benchmarks = text.contains("../benchmarks/");
        let scratch = Scratch::new();
        // A dry run generates the instances, which takes seconds for a large grid.
        let text = text.replace("5000x5000", "500x500").replace("2000x2000", "500x500");
        // The user trains the weights. A dry run only hashes them.
        scratch
            .write("configs/copy.toml", text)
            .write("weights.npz", "")
            .write("examples/learned/network.py", include_str!("../../examples/learned/network.py"));
        let reply = scratch.run("run configs/copy.toml --dry-run");
        if path.ends_with("mpi.toml") && !cfg!(feature = "mpi") {
            reply.refuses("build it with `--features mpi`");
        } else if needs_benchmarks {
            reply.refuses("benchmarks");
        } else {
            assert!(reply.exits(0).out.lines().count() > 1);
        }
    }
}
