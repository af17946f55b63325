//! What is particular to Safe PBNF and PA*SE.

use crate::support::graph::Graph;
use crate::support::program::run;
use crate::support::{THREADS, settings, solve};
use parsearch::domain::{Cost, Domain, Heuristic, Nblocks};
use parsearch::{Problem, Registry, Status};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

#[test]
fn pase_waits_for_a_state_that_could_improve_the_next() {
    // While one worker is slow to expand vertex 1, the other finds vertex 2 open at cost 4. If it
    // took that, the cheaper path through vertex 1 would come too late, and the cost would be 9.
    let graph = Graph { slow_vertex: Some(1), ..Graph::new(&[(0, 1, 1), (0, 2, 4), (1, 2, 1), (2, 3, 5)]) };
    let outcomes: Vec<_> = (0..10).map(|_| solve(&graph.problem(), "algorithm=pase threads=2")).collect();
    assert!(outcomes.iter().all(|outcome| outcome.cost == Some(7)));
    assert!(
        outcomes.iter().any(|outcome| outcome.figure("waits") > Some(0.0)
            && outcome.figure("independence_checks") > Some(0.0))
    );
}

#[test]
fn pase_expands_no_state_twice_and_keeps_within_epsilon() {
    for seed in 0..120 {
        let graph = Graph::random(seed, true);
        for threads in THREADS {
            for (options, tenths) in
                [("", 10), ("weight=1.5", 15), ("epsilon=2", 20), ("weight=1.2 epsilon=3 lookahead=2", 30)]
            {
                graph.expansions.lock().unwrap().clear();
                let outcome = solve(
                    &graph.problem(),
                    &format!("algorithm=pase threads={threads} expansion_delay=2us {options}"),
                );
                let within = |(cost, optimum): (Cost, Cost)| optimum <= cost && 10 * cost <= tenths * optimum;
                assert!(
                    outcome.cost.zip(graph.optimum()).map_or(outcome.cost == graph.optimum(), within),
                    "graph {seed}, {options}"
                );
                // Rebuilding and replaying the path come afterwards, and are not among these calls.
                let mut expanded =
                    graph.expansions.lock().unwrap()[..outcome.figure("expanded").unwrap() as usize].to_vec();
                expanded.sort_unstable();
                assert!(expanded.windows(2).all(|pair| pair[0] != pair[1]), "graph {seed}, {options}");
            }
        }
    }
}

/// A ring of nblocks, each a column of states, in which moves go on by at most `stride` nblocks. It
/// notices two expansions at once in nblocks that interfere.
struct Ring {
    stride: u64,
    in_use: [AtomicU32; 12],
}

impl Domain for Ring {
    type State = u64;

    fn start(&self) -> u64 {
        0
    }

    fn is_goal(&self, _: u64) -> bool {
        false
    }

    fn successors(&self, state: u64, mut emit: impl FnMut(u64, Cost)) {
        let scope = [state % 12, (state + 1) % 12].map(|nblock| &self.in_use[nblock as usize]);
        assert!(scope.iter().all(|users| users.fetch_add(1, SeqCst) == 0), "two scopes meet");
        std::thread::sleep(Duration::from_micros(50));
        for users in scope.iter() {
            users.fetch_sub(1, SeqCst);
        }
        for next in [state + self.stride, state + 12].into_iter().filter(|&next| next < 1200) {
            emit(next, 1);
        }
    }

    fn move_name(&self, _: u64, to: u64) -> String {
        to.to_string()
    }
}

impl Nblocks for Ring {
    fn nblock(&self, state: u64) -> u64 {
        state % 12
    }

    fn nblock_successors(&self, nblock: u64, mut emit: impl FnMut(u64)) {
        emit((nblock + 1) % 12);
    }
}

#[derive(Clone)]
struct Blind;

impl Heuristic<u64> for Blind {
    fn estimate(&mut self, _: u64) -> Cost {
        0
    }
}

fn ring(stride: u64) -> Problem {
    Problem::builder(Ring { stride, in_use: Default::default() }).with_nblocks().heuristic(Blind)
}

#[test]
fn pbnf_never_expands_in_two_interfering_nblocks_at_once() {
    let outcome = solve(&ring(1), "algorithm=pbnf threads=6 min_expansions=2");
    assert_eq!(
        (outcome.status, outcome.figure("stored")),
        (Status::Unsolvable, Some(1200.0)),
        "{:?}",
        outcome.message
    );
    assert!(outcome.worker_figures("expanded").iter().filter(|&&count| count > Some(0.0)).count() > 1);
    assert!(outcome.figure("switches") > Some(12.0));
}

#[test]
fn a_move_out_of_the_scope_is_an_error() {
    let outcome = solve(&ring(2), "algorithm=pbnf threads=2");
    assert!(
        outcome.status == Status::Crashed && outcome.message.unwrap().contains("from nblock 0 to nblock 2")
    );
}

#[test]
fn pbnf_takes_memory_for_the_nblocks_in_use_only() {
    let map =
        format!("type octile\nheight 2000\nwidth 2000\nmap\n{}", (".".repeat(2000) + "\n").repeat(2000));
    let options =
        "--algorithm pbnf --threads 1 --nblock-size 1 --start 5,5 --goal 300,40 --memory-limit 60MiB";
    crate::support::program::Scratch::new()
        .write("wide.map", map)
        .run(&format!("solve wide.map {options}"))
        .exits(0);
}

#[test]
fn a_search_that_lacks_what_it_needs_is_refused_by_name() {
    let refusal = |problem: &Problem, options| {
        Registry::new().solve(problem, &settings(options)).unwrap_err().to_string()
    };
    assert!(refusal(&ring(1), "algorithm=pase").contains("needs a pairwise heuristic"));
    assert!(
        refusal(&ring(1), "algorithm=hda")
            .contains("needs features, which this domain does not declare; try --distribution hash")
    );
    assert!(refusal(&Graph::random(0, false).problem(), "algorithm=pase").contains("inconsistent"));
    let unpromising = Problem::builder(Graph::new(&[(0, 1, 1)])).with_pairwise_heuristic().heuristic(Blind);
    assert!(refusal(&unpromising, "algorithm=pase").contains("is_consistent"));
    run("solve korf100 --algorithm pase --weight 2 --epsilon 1.5")
        .refuses("epsilon must be at least the weight");
}

#[test]
fn a_delay_is_paid_for_each_expansion_and_yields_to_the_time_limit() {
    let problem = Graph::new(&[(0, 1, 1), (1, 2, 1), (2, 3, 1)]).problem();
    assert!(solve(&problem, "expansion_delay=10ms").figure("search_s") >= Some(0.03));
    assert_eq!(solve(&problem, "expansion_delay=1h time_limit=10ms").status, Status::Timeout);
}
