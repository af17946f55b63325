//! IDA*, and the blind searches.

use crate::support::graph::Graph;
use crate::support::program::Object;
use crate::support::program::{Scratch, rows, run};
use crate::support::{THREADS, puzzle, solve};
use parsearch::domain::tiles::Board;
use parsearch::{Random, Status};

fn kernels_and_threads() -> impl Iterator<Item = String> {
    let mut kernels = vec!["off", "auto"];
    // Where there is AVX-512, `auto` leaves the narrower kernel untested.
    #[cfg(target_arch = "x86_64")]
    kernels.extend(is_x86_feature_detected!("avx512bw").then_some("avx2"));
    kernels
        .into_iter()
        .flat_map(|simd| THREADS.map(|threads| format!("--algorithm ida --simd {simd} --threads {threads}")))
}

#[test]
fn the_textbook_order_generates_korfs_counts() {
    let published = rows(include_str!("../../experiments/instances/korf100.csv"));
    let results = run("solve korf100 --select 9,12,19,42,55,79,85 --algorithm ida --simd off --format json")
        .exits(0)
        .objects();
    assert_eq!(results.len(), 7);
    for result in results {
        let known = published.iter().find(|row| result["instance"] == *row["id"]).unwrap();
        assert_eq!((result["generated"].as_u64().unwrap() + 1).to_string(), known["ida_generated"]);
    }
}

/// Every distance occurs, so goals lie above, at and below the depth at which work is split.
#[test]
fn every_kernel_and_thread_count_finds_the_cost_and_counts_finished_iterations_alike() {
    let mut random = Random::new(0, "deepening");
    let mut cases = vec![(puzzle::KORF_12.parse().unwrap(), Board::blank_first("4x4".parse().unwrap()), 45)];
    for size in puzzle::sizes() {
        let goal = puzzle::random_board(size, &mut random);
        let layers = puzzle::layers(&goal, if size.width() == size.height() { 200_000 } else { 3000 });
        cases.extend(layers.iter().enumerate().map(|(depth, layer)| {
            (Board::new(size, layer[random.below(layer.len())].clone()).unwrap(), goal.clone(), depth)
        }));
    }
    let scratch = Scratch::new();
    let (small, large): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.0.tiles().len() <= 16);
    for (cases, heuristic, has_vector_kernel, iterations) in [
        (&small, "manhattan", true, 4),
        (&small, "linear-conflict", false, 4),
        (&large, "manhattan", false, 1),
        (&large, "linear-conflict", false, 1),
    ] {
        let lines: String = cases.iter().map(|(start, goal, _)| format!("{start},{goal}\n")).collect();
        scratch.write("boards.csv", format!("tiles,goal\n{lines}"));
        let mut first = None;
        for search in kernels_and_threads().filter(|search| has_vector_kernel || !search.contains("avx2")) {
            let results = scratch
                .run(&format!("solve boards.csv --format json --heuristic {heuristic} {search}"))
                .exits(0)
                .objects();
            assert!(
                results.iter().map(|result| &result["cost"]).eq(cases.iter().map(|case| &case.2)),
                "{search}"
            );
            let finished = |result: &Object| {
                ["bounds", "expanded", "generated"].map(|name| {
                    result[&format!("iteration_{name}")].as_array().unwrap().split_last().unwrap().1.to_vec()
                })
            };
            let finished: Vec<_> = results.iter().map(finished).collect();
            assert!(
                finished.iter().any(|result| result[0].len() >= iterations)
                    && *first.get_or_insert(finished.clone()) == finished,
                "{heuristic} {search}"
            );
        }
    }
}

/// Few enough paths for a search that tries them all.
fn small_graphs() -> impl Iterator<Item = (u64, Graph)> {
    (0..900)
        .map(|seed| (seed, Graph::random(seed, seed % 2 == 0)))
        .filter(|(_, graph)| graph.edges.len() <= 14)
}

#[test]
fn ida_ends_on_graphs_with_free_cycles_or_no_solution() {
    let mut unsolvable = 0;
    for (seed, graph) in
        small_graphs().chain([(0, Graph::new(&[(0, 1, 0), (1, 2, 0), (2, 0, 0), (2, 3, 1)]))])
    {
        let optimum = graph.optimum();
        unsolvable += usize::from(optimum.is_none());
        for threads in THREADS {
            let outcome = solve(&graph.problem(), &format!("algorithm=ida threads={threads}"));
            assert_eq!(
                (outcome.status == Status::Unsolvable, outcome.cost),
                (optimum.is_none(), optimum),
                "graph {seed}"
            );
            let weighted =
                solve(&graph.problem(), &format!("algorithm=ida threads={threads} weight=1.5")).cost;
            assert!(
                weighted >= optimum && weighted.map(|cost| 2 * cost) <= optimum.map(|cost| 3 * cost),
                "graph {seed}"
            );
        }
    }
    assert!(unsolvable > 5);
}

#[test]
fn a_long_corridor_overflows_no_stack() {
    let scratch = Scratch::new();
    scratch.write(
        "corridor.map",
        format!("type octile\nheight 1\nwidth 200000\nmap\n{}\n", ".".repeat(200_000)),
    );
    for search in ["ida", "ida --threads 3", "dfs", "bfs"] {
        let result = &scratch
            .run(&format!(
                "solve corridor.map --start 0,0 --goal 199999,0 --format json --algorithm {search}"
            ))
            .exits(0)
            .objects()[0];
        assert_eq!(result["cost"], 199_999.0);
    }
}

#[test]
fn ida_obeys_its_limits() {
    for search in kernels_and_threads() {
        for (limit, status) in
            [("--time-limit 50ms", "timeout"), ("--expansion-limit 100000", "expansion-limit")]
        {
            let result = &run(&format!("solve korf100 --select 88 --format json {search} {limit}"))
                .exits(4)
                .objects()[0];
            assert_eq!(result["status"], status);
            assert!(
                !search.contains("off")
                    || status == "timeout"
                    || (100_000 - 8..=100_000).contains(&result["expanded"].as_u64().unwrap()),
                "{result}"
            );
        }
    }
    run("solve korf-felner50 --algorithm ida --simd avx2").refuses("up to 16 tiles");
    run("solve korf100 --algorithm ida --backend sim").refuses("cannot be simulated");
}

#[test]
fn bfs_counts_the_states_at_each_depth() {
    for size in ["3x2", "2x4", "3x3"] {
        let start = Board::blank_first(size.parse().unwrap());
        let expected: Vec<usize> = puzzle::layers(&start, usize::MAX).iter().map(Vec::len).collect();
        let result = &run(&format!("solve --board '{start}' --algorithm bfs --exhaust --format json"))
            .exits(0)
            .objects()[0];
        assert_eq!((&result["states_per_depth"], &result["cost"]), (&expected.into(), &0.into()));
    }
}

#[test]
fn blind_searches_solve_exactly_the_solvable_graphs_and_bfs_in_the_fewest_moves() {
    for seed in 0..200 {
        let graph = Graph::random(seed, false);
        let fewest = pathfinding::prelude::bfs(
            &0,
            |&vertex| graph.edges[vertex as usize].iter().map(|edge| edge.0),
            |vertex| graph.goals.contains(vertex),
        );
        let [bfs, dfs] = ["algorithm=bfs", "algorithm=dfs"].map(|search| solve(&graph.problem(), search));
        let status = if fewest.is_some() { Status::Solved } else { Status::Unsolvable };
        assert_eq!([bfs.status, dfs.status], [status; 2], "graph {seed}");
        assert_eq!(bfs.figure("length"), fewest.map(|path| path.len() as f64 - 1.0), "graph {seed}");
        assert!(dfs.figure("expanded").unwrap() <= graph.edges.len() as f64);
    }
}
