//! Every search against independent oracles.

use crate::support::graph::Graph;
use crate::support::program::{Scratch, rows, run};
use crate::support::{THREADS, puzzle, solve};
use parsearch::domain::tiles::{Board, Size};
use parsearch::{Random, Status};

const DISTRIBUTIONS: [&str; 7] =
    ["zobrist", "abstract-zobrist", "abstraction", "perfect", "perfect-burns", "hash", "random"];

#[test]
fn every_shape_and_goal_gets_the_breadth_first_cost_with_every_distribution() {
    let mut random = Random::new(0, "shapes");
    let scratch = Scratch::new();
    // The perfect hash ends at 20 cells, and each file has one width of state.
    for cells in [4..=16, 17..=20, 21..=25] {
        let mut cases = Vec::new();
        for size in puzzle::sizes().filter(|size| cells.contains(&size.cells())) {
            let goal = puzzle::random_board(size, &mut random);
            let layers = puzzle::layers(&goal, 20_000);
            for depth in [layers.len() - 1, random.below(layers.len())] {
                let start =
                    Board::new(size, layers[depth][random.below(layers[depth].len())].clone()).unwrap();
                cases.push((start, goal.clone(), depth));
            }
        }
        scratch.write(
            "boards.csv",
            cases
                .iter()
                .fold("tiles,goal\n".to_owned(), |text, (start, goal, _)| format!("{text}{start},{goal}\n")),
        );
        let distributions =
            DISTRIBUTIONS.iter().filter(|name| *cells.end() <= 20 || !name.starts_with("perfect"));
        let parallel = distributions.flat_map(|name| {
            THREADS.map(|threads| format!("--algorithm hda --distribution {name} --threads {threads}"))
        });
        let shared = ["pbnf", "pase", "spa", "multiqueue"]
            .into_iter()
            .flat_map(|name| THREADS.map(|threads| format!("--algorithm {name} --threads {threads}")));
        for search in parallel.chain(shared).chain(
            [
                "",
                "--open-list heap",
                "--heuristic zero",
                "--heuristic linear-conflict",
                "--heuristic linear-conflict --algorithm pbnf",
                "--algorithm bfs",
            ]
            .map(str::to_owned),
        ) {
            let results = scratch.run(&format!("solve boards.csv --format json {search}")).exits(0).objects();
            assert_eq!(results.len(), cases.len());
            for (result, (start, goal, depth)) in results.iter().zip(&cases) {
                assert_eq!(result["cost"], *depth, "{search}: {start}");
                let moves: Vec<String> = serde_json::from_value(result["solution"].clone()).unwrap();
                assert_eq!(
                    (moves.len(), &puzzle::play(start, &moves)[..]),
                    (*depth, goal.tiles()),
                    "{search}: {start}"
                );
            }
        }
    }
}

#[test]
fn astar_expands_exactly_the_states_below_the_optimal_cost() {
    let published = rows(include_str!("../../experiments/instances/korf100.csv"));
    for open_list in ["bucket", "heap"] {
        let results = rows(
            &run(&format!("solve korf100 --select 12,42,55,79,85 --format csv --open-list {open_list}"))
                .exits(0)
                .out,
        );
        assert_eq!(results.len(), 5);
        for result in results {
            let known = published.iter().find(|row| row["id"] == result["instance"]).unwrap();
            assert_eq!(
                (&result["cost"], &result["expanded_below"], &*result["reexpanded"]),
                (&known["optimal"], &known["states_below"], "0")
            );
        }
    }
}

#[test]
fn a_domain_on_the_public_traits_expands_the_same_states() {
    let start: Board = puzzle::KORF_12.parse().unwrap();
    let outcome = solve(&puzzle::plain_problem::<u128>(&start, &Board::blank_first(start.size())), "");
    let tuned = run("solve korf100 --select 12 --format json").objects();
    assert_eq!(
        (outcome.cost, outcome.figure("expanded_below")),
        (Some(45), Some(tuned[0].number("expanded_below")))
    );
}

#[test]
fn random_graphs_get_dijkstras_cost() {
    let mut unsolvable = 0;
    for seed in 0..150 {
        let graph = Graph::random(seed, seed % 2 == 0);
        let (problem, optimum) = (graph.problem(), graph.optimum());
        unsolvable += usize::from(optimum.is_none());
        for search in graph.searches() {
            let outcome = solve(&problem, &format!("{search} seed={seed}"));
            let status = if optimum.is_some() { Status::Solved } else { Status::Unsolvable };
            assert_eq!(
                (outcome.status, outcome.cost),
                (status, optimum),
                "graph {seed}, {search}: {:?}",
                outcome.message
            );
        }
    }
    assert!((15..90).contains(&unsolvable), "the graphs are too alike: {unsolvable} unsolvable");
}

#[test]
fn paths_are_rebuilt_from_costs_alone_even_through_free_cycles() {
    for seed in 0..40 {
        let graph = Graph::random(seed, seed % 2 == 0);
        let (problem, optimum) = (graph.parentless_problem(), graph.optimum());
        for search in graph.searches() {
            let outcome = solve(&problem, &search);
            let status = if optimum.is_some() { Status::Solved } else { Status::Unsolvable };
            assert_eq!((outcome.status, outcome.cost), (status, optimum), "graph {seed}, {search}");
        }
    }
}

#[test]
fn weighted_searches_keep_their_bound_and_use_it() {
    let mut above_optimum = 0;
    for seed in 0..60 {
        let graph = Graph::random(seed, seed % 2 == 0);
        let Some(optimum) = graph.optimum() else { continue };
        for search in graph.searches() {
            for (weight, tenths) in [("1.3", 13), ("5", 50)] {
                let cost = solve(&graph.problem(), &format!("{search} weight={weight}")).cost.unwrap();
                assert!(
                    optimum <= cost && 10 * cost <= tenths * optimum,
                    "graph {seed}, {search}, weight {weight}: {cost}"
                );
                above_optimum += usize::from(cost > optimum);
            }
        }
    }
    assert!(above_optimum > 0);
}

#[test]
fn costs_beyond_a_byte_are_kept_on_tiles() {
    // Simulated, since on threads the weighted costs depend on timing and may stay below 256.
    let search = "--weight 1000 --algorithm hda --threads 2 --backend sim";
    let results = run(&format!("solve korf-felner50 --select 1-2 {search} --format json")).exits(0).objects();
    assert!(results.iter().any(|result| result["cost"].as_u64().unwrap() > 255), "{results:?}");
}

#[test]
fn ten_thousand_short_parallel_runs_all_end_with_the_optimal_cost() {
    let size = Size::new(3, 2).unwrap();
    let goal = Board::blank_first(size);
    let mut boards: Vec<_> = puzzle::distances(&goal).into_iter().collect();
    boards.sort();
    let problem =
        |tiles: &Vec<u8>| puzzle::plain_problem::<u64>(&Board::new(size, tiles.clone()).unwrap(), &goal);
    let problems: Vec<_> = boards.iter().map(|(tiles, cost)| (problem(tiles), *cost)).collect();
    for (seed, (problem, cost)) in problems.iter().cycle().take(10_000).enumerate() {
        let options = format!(
            "algorithm=hda threads={} batch_size={} seed={seed} memory_limit=1GiB",
            [2, 2, 3, 8][seed % 4],
            [1, 3, 256][seed % 3]
        );
        assert_eq!(solve(problem, &options).cost, Some(*cost), "{options}");
    }
}
