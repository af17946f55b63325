//! Greedy search, ePA*SE and TDS.

use crate::support::program::{Scratch, run};
use crate::support::{settings, solve};
use parsearch::domain::{Cost, Domain, Edges, Heuristic, PairwiseHeuristic};
use parsearch::{Problem, Random, Registry};
use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

/// A small graph whose start is 0 and whose goal is 1. It notes each vertex that is expanded and each edge that is followed singly.
#[derive(Clone, Debug)]
struct Watched {
    edges: Vec<Vec<u64>>,
    h: Vec<Cost>,
    expanded: Arc<Mutex<Vec<u64>>>,
    followed: Arc<Mutex<Vec<(u64, usize)>>>,
}

impl Watched {
    fn random(random: &mut Random) -> Self {
        let vertices = 6 + random.below(9);
        let edges = (0..vertices)
            .map(|_| (0..1 + random.below(4)).map(|_| 1 + random.below(vertices - 1) as u64).collect())
            .collect();
        let h =
            (0..vertices).map(|vertex| if vertex == 1 { 0 } else { 1 + random.below(4) as Cost }).collect();
        Self { edges, h, expanded: Arc::default(), followed: Arc::default() }
    }

    /// The vertices that sequential greedy search expands under some tie-breaking, by trying every one.
    fn bench_transition_system(&self) -> BTreeSet<u64> {
        let (mut all, mut seen, mut stack) = (BTreeSet::new(), HashSet::new(), vec![BTreeSet::<u64>::new()]);
        while let Some(closed) = stack.pop() {
            let reached = closed.iter().flat_map(|&vertex| &self.edges[vertex as usize]).copied().chain([0]);
            let open: Vec<u64> = reached.filter(|vertex| !closed.contains(vertex)).collect();
            let least = open.iter().map(|&vertex| self.h[vertex as usize]).min();
            for &vertex in
                open.iter().filter(|&&vertex| Some(self.h[vertex as usize]) == least && vertex != 1)
            {
                all.insert(vertex);
                let next: BTreeSet<u64> = closed.iter().copied().chain([vertex]).collect();
                stack.extend(seen.insert(next.clone()).then_some(next));
            }
        }
        all
    }
}

impl Domain for Watched {
    type State = u64;

    fn start(&self) -> u64 {
        0
    }

    fn is_goal(&self, vertex: u64) -> bool {
        vertex == 1
    }

    fn successors(&self, vertex: u64, mut emit: impl FnMut(u64, Cost)) {
        self.expanded.lock().unwrap().push(vertex);
        for &next in &self.edges[vertex as usize] {
            emit(next, 1 + (vertex + next) % 3);
        }
    }

    fn move_name(&self, _: u64, to: u64) -> String {
        to.to_string()
    }
}

/// Every vertex has one more edge, which is blocked.
impl Edges for Watched {
    fn edge_count(&self, vertex: u64) -> usize {
        self.edges[vertex as usize].len() + 1
    }

    fn edge(&self, vertex: u64, index: usize) -> Option<(u64, Cost)> {
        self.followed.lock().unwrap().push((vertex, index));
        self.edges[vertex as usize].get(index).map(|&next| (next, 1 + (vertex + next) % 3))
    }
}

impl PairwiseHeuristic for Watched {
    fn between(&self, from: u64, to: u64) -> Cost {
        (from != to).into()
    }
}

impl Heuristic<u64> for Watched {
    const IS_ADMISSIBLE: bool = false;

    fn estimate(&mut self, vertex: u64) -> Cost {
        self.h[vertex as usize]
    }

    fn is_costly(&self) -> bool {
        true
    }
}

#[test]
fn puhf_and_obat_stay_in_the_bench_transition_system_and_kpgbfs_does_not() {
    let (mut random, mut escapes) = (Random::new(0, "benches"), 0);
    for seed in 0..2500 {
        let graph = Watched::random(&mut random);
        let (allowed, problem) =
            (graph.bench_transition_system(), Problem::builder(graph.clone()).heuristic(graph.clone()));
        for search in ["puhf", "obat", "kpgbfs"] {
            let (threads, separate, ties) =
                (2 + random.below(4), random.below(2) == 0, ["fifo", "lifo"][random.below(2)]);
            let options = format!(
                "algorithm={search} backend=sim expansion_time=1us latency=0 lock_time=0 jitter=2 threads={threads} seed={seed} separate_evaluation={separate} tie_breaking={ties}"
            );
            solve(&problem, &options);
            let has_left = graph.expanded.lock().unwrap().drain(..).any(|vertex| !allowed.contains(&vertex));
            assert!(!has_left || search == "kpgbfs", "{options} on {graph:?}");
            escapes += usize::from(has_left);
        }
    }
    assert!(escapes > 100, "{escapes}");
}

#[test]
fn one_worker_of_a_parallel_greedy_search_expands_what_gbfs_does() {
    let expanded = |search: &str| {
        let rows =
            run(&format!("solve korf100 --select 1-8 --format json --algorithm {search}")).exits(0).objects();
        rows.iter().map(|row| row.number("expanded")).collect::<Vec<_>>()
    };
    for search in ["kpgbfs", "kpgbfs --separate-evaluation", "obat", "hdgbfs"] {
        assert_eq!(expanded(&format!("{search} --threads 1")), expanded("gbfs"), "{search}");
    }
}

#[test]
fn each_mode_keeps_its_promise_under_many_schedules() {
    for search in [
        "kpgbfs separate_evaluation=true",
        "puhf separate_evaluation=true",
        "obat separate_evaluation=true",
        "hdgbfs distribution=random",
        "epase lookahead=1",
        "epase epsilon=2",
        "tds batch_size=1",
    ] {
        Registry::new()
            .check_search(&settings(&format!("algorithm={search}")), 700)
            .unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn epase_follows_a_plug_ins_edges_singly_and_none_twice_and_every_search_pays_for_the_same_edges() {
    let mut random = Random::new(1, "edges");
    for _ in 0..200 {
        let graph = Watched::random(&mut random);
        let problem =
            Problem::builder(graph.clone()).with_edges().with_pairwise_heuristic().heuristic(graph.clone());
        let flat = "heuristic=zero backend=sim expansion_time=0 edge_delay=1s";
        let outcome = solve(&problem, &format!("algorithm=epase threads=5 {flat}"));
        let followed = std::mem::take(&mut *graph.followed.lock().unwrap());
        assert!(BTreeSet::from_iter(&followed).len() == followed.len() && !followed.is_empty());
        assert_eq!(outcome.cost, solve(&problem, flat).cost);
        graph.expanded.lock().unwrap().clear();
        // Without a goal in reach, every search follows every edge.
        if outcome.cost.is_none() {
            let seconds = |search: &str| {
                solve(&problem, &format!("{search} {flat}")).figure("virtual_s").unwrap().round()
            };
            assert_eq!(
                [seconds("algorithm=astar"), seconds("algorithm=epase threads=1")],
                [followed.len() as f64; 2]
            );
        }
    }
}

#[test]
fn an_edge_delay_is_waited_for_on_a_real_clock() {
    for search in ["astar", "ida", "epase --threads 1", "tds --threads 1"] {
        let row = &run(&format!(
            "solve --board '1 2 5 3 4 0 6 7 8' --edge-delay 3ms --format json --algorithm {search}"
        ))
        .exits(0)
        .objects()[0];
        assert!(
            row.number("search_s") >= 0.003 * row.number("generated") && row.number("generated") > 2.0,
            "{row}"
        );
    }
}

#[test]
fn tds_is_optimal_with_a_table_that_forgets_most_states() {
    for backend in ["--threads 3", "--backend sim --threads 16 --distribution abstract-zobrist"] {
        let [small, large] = ["4KiB", "64MiB"].map(|size| {
            let rows = run(&format!("solve korf100 --select 12,42,55,79 --algorithm tds --table-size {size} --format json {backend}")).exits(0).objects();
            assert!(rows.iter().all(|row| row["cost"].as_f64() == row["listed_cost"].as_f64()));
            rows.iter().map(|row| row.number("transpositions") / row.number("expanded")).sum::<f64>()
        });
        assert!(small < large / 2.0, "{small} {large}");
    }
}

#[test]
fn each_kind_of_search_has_a_baseline_and_a_table_of_its_own() {
    let scratch = Scratch::new();
    let config = "backend = ['threads', 'sim']\nthreads = 2\n[[instances]]\ninput = 'korf100'\nselect = '12'\n\
        [[searches]]\nalgorithm = ['hda', 'tds']\n[[searches]]\nalgorithm = 'obat'\ntie_breaking = 'lifo'";
    let reply = scratch.write("mixed.toml", config).run("run mixed.toml --out out").exits(0);
    let rows = scratch.rows("out/summary.csv");
    let listed: BTreeSet<String> = rows
        .iter()
        .map(|row| format!("{} {} {}", row["backend"], row["algorithm"], row["baseline"]))
        .collect();
    let expected = "sim astar astar,sim gbfs gbfs,sim hda astar,sim obat gbfs,sim tds tds,threads astar astar,threads gbfs gbfs,threads hda astar,threads ida ida,threads obat gbfs,threads tds ida";
    assert_eq!(Vec::from_iter(listed).join(","), expected);
    assert!(
        rows.iter()
            .filter(|row| row["algorithm"] == "gbfs")
            .all(|row| row["tie_breaking"] == "lifo" && row["cost_ratio"].parse::<f64>().unwrap() > 1.0)
    );
    assert_eq!(reply.out.matches("means over").count(), 6, "{}", reply.out);
    run("solve korf100 --algorithm gbfs --weight 2").refuses("gbfs promises no bound on the cost");
}
