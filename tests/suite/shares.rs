//! Where the time went, on runs whose answer is known.

use crate::support::graph::Graph;
use crate::support::program::{Object, Scratch, run};
use crate::support::solve;

pub const SHARES: [&str; 8] = [
    "below_share",
    "at_share",
    "above_share",
    "reexpansion_share",
    "duplicate_share",
    "messaging_share",
    "locking_share",
    "idle_share",
];

fn korf_12(options: &str) -> Object {
    run(&format!("solve korf100 --select 12 --format json {options}")).exits(0).objects().remove(0)
}

#[test]
fn the_shares_and_the_expansions_add_up() {
    for seed in 0..25 {
        let graph = Graph::random(seed, seed % 2 == 0);
        for search in graph.searches().filter(|_| graph.optimum().is_some()) {
            let outcome = solve(&graph.problem(), &search);
            let sum =
                |columns: &[&str]| columns.iter().filter_map(|column| outcome.figure(column)).sum::<f64>();
            assert!((sum(&SHARES) - 1.0).abs() < 0.02, "graph {seed}, {search}: {}", sum(&SHARES));
            assert_eq!(sum(&["expanded_below", "expanded_at", "expanded_above"]), sum(&["expanded"]));
        }
    }
}

#[test]
fn a_reexpansion_counts_apart_from_the_first_expansions() {
    // The estimate of vertex 1 delays the cheap way to vertex 2, which is then expanded again. Vertex 3 has f equal to the cost.
    let edges = [(0, 1, 1), (0, 2, 4), (1, 2, 1), (2, 3, 4), (3, 4, 1)];
    let graph = Graph { estimates: vec![0, 5, 0, 1, 0], consistent: false, ..Graph::new(&edges) };
    let outcome = solve(&graph.problem(), "backend=sim expansion_time=1s");
    let fifths = SHARES[..4].iter().map(|column| (5.0 * outcome.figure(column).unwrap()).round());
    assert_eq!(fifths.collect::<Vec<_>>(), [3.0, 1.0, 0.0, 1.0]);
}

#[test]
fn expansions_of_a_state_that_another_worker_expanded_count_apart() {
    // The goal is walled off, so each of the 30 x 30 other cells is expanded, and all further expansions are waste.
    let scratch = Scratch::new();
    scratch.write(
        "walled.map",
        format!("type octile\nheight 30\nwidth 32\nmap\n{}", format!("{}@.\n", ".".repeat(30)).repeat(30)),
    );
    let solve = |goal: &str, options: &str| {
        let line =
            format!("solve walled.map --start 0,0 --goal {goal} --heuristic zero --format json {options}");
        scratch.run(&line).objects().remove(0)
    };
    for workers in ["--backend sim --threads 16", "--threads 3"] {
        for search in [
            "hda --distribution random",
            "pra --distribution random",
            "hdgbfs --distribution random",
            "hda",
            "pbnf",
        ] {
            let row = solve("31,0", &format!("--algorithm {search} {workers}"));
            assert_eq!(
                row.number("expanded") - row.number("reexpanded") - row.number("duplicated"),
                900.0,
                "{row}"
            );
            assert_eq!(row.number("duplicated") > 0.0, search.contains("random"), "{row}");
        }
    }
    let flat = "--backend sim --expansion-time 1ms";
    let (alone, row) = (
        solve("29,29", flat),
        solve("29,29", &format!("{flat} --algorithm hda --distribution random --threads 16")),
    );
    let useful_seconds =
        |row: &Object| row.number("below_share") * row.number("virtual_s") * row.number("threads");
    assert!((useful_seconds(&row) / useful_seconds(&alone) - 1.0).abs() < 0.02, "{row}");
    assert!(row.number("duplicate_share") > row.number("below_share"), "{row}");

    let line =
        "solve --board '8 0 6 5 4 7 2 3 1' --algorithm stealing --backend sim --threads 4 --format json";
    assert!(Scratch::for_example("custom_search").run(line).exits(0).objects()[0].number("duplicated") > 0.0);
}

#[test]
fn a_corridor_is_nearly_all_idle() {
    let scratch = Scratch::new();
    scratch.write("path.map", format!("type octile\nheight 1\nwidth 300\nmap\n{}", ".".repeat(300)));
    let idle = |options: &str| {
        let line = format!(
            "solve path.map --start 0,0 --goal 299,0 --algorithm hda --expansion-delay 1ms --format json {options}"
        );
        scratch.run(&line).exits(0).objects()[0].number("idle_share")
    };
    assert!((idle("--backend sim --threads 50") - 0.98).abs() < 0.001);
    assert!(idle("--threads 16") > 0.8);
}

#[test]
fn costly_messages_and_locks_take_nearly_all_the_busy_time() {
    let of_busy_time = |options: &str, column: &str| {
        let row = korf_12(options);
        row.number(column) / (1.0 - row.number("idle_share"))
    };
    assert!(
        korf_12("--backend sim --threads 4 --algorithm hda --node-time 100us").number("messaging_share")
            > 0.9
    );
    assert!(
        of_busy_time("--backend sim --threads 4 --algorithm spa --lock-time 10ms", "locking_share") > 0.99
    );
    // On a real clock, a delay in each expansion is neither.
    let slow = "--threads 1 --expansion-delay 20us --algorithm";
    assert!(of_busy_time(&format!("{slow} hda"), "messaging_share") < 0.3);
    assert!(of_busy_time(&format!("{slow} spa"), "locking_share") < 0.3);
    // PA*SE does all but the expansion itself under its lock.
    assert!(of_busy_time("--threads 1 --algorithm pase", "locking_share") > 0.3);
}

#[test]
fn solve_prints_the_shares_of_a_parallel_run() {
    let text =
        |options: &str| run(&format!("solve korf100 --select 12 --backend sim {options}")).exits(0).out;
    assert!(text("--algorithm hda --threads 8").contains("% below the optimum, "));
    assert!(text("--algorithm hda --threads 8 --weight 2").contains("% expanding, "));
    assert!(!text("").contains("time: "));
}
