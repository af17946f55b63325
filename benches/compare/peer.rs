//! The `pathfinding` crate's A*, given our packed states, moves and heuristics.

use parsearch::domain::tiles::{Board, Tiles};
use parsearch::domain::{Cost, Domain, Heuristic};
use std::time::Instant;

/// Prints a row like that of `parsearch solve --format json`.
fn astar<D: Domain, const MOST_MOVES: usize>(domain: &D, mut heuristic: impl Heuristic<D::State>) {
    let began = Instant::now();
    let mut expanded = 0u64;
    let successors = |&state: &D::State| {
        expanded += 1;
        let (mut moves, mut count) = ([(state, 0 as Cost); MOST_MOVES], 0);
        domain.successors(state, |child, cost| {
            moves[count] = (child, cost);
            count += 1;
        });
        moves.into_iter().take(count)
    };
    let found = pathfinding::prelude::astar(
        &domain.start(),
        successors,
        |&state| heuristic.estimate(state),
        |&state| domain.is_goal(state),
    );
    let seconds = began.elapsed().as_secs_f64();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<u64>().ok());
    let cost = found.map(|(_, cost)| cost as f64 / domain.cost_scale() as f64);
    println!(
        "{}",
        serde_json::json!({"cost": cost, "expanded": expanded, "search_s": seconds, "peak_rss_bytes": peak.map(|peak| peak << 10)})
    );
}

pub fn solve(_input: &str, id: &str) {
    let mut rows = include_str!("../../experiments/instances/korf100.csv")
        .lines()
        .map(|line| line.split(',').collect::<Vec<_>>());
    let start: Board = rows.find(|row| row[0] == id).expect("the id is one of Korf's")[1]
        .parse()
        .expect("the board is valid");
    let tiles = Tiles::<u64>::new(&start, &Board::blank_first(start.size())).expect("the board is solvable");
    astar::<_, 4>(&tiles, tiles.manhattan());
}
