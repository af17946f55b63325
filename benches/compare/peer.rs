//! The `pathfinding` crate's A*, given our packed states, moves and heuristics.

use parsearch::Source;
use parsearch::domain::grid::{Grid, Map, Moves};
use parsearch::domain::tiles::{Board, Tiles};
use parsearch::domain::{Cost, Domain, Heuristic};
use std::path::Path;
use std::sync::Arc;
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

pub fn solve(input: &str, select: &str) {
    if input == "korf100" { tiles(select) } else { grid(Path::new(input), select) }
}

/// The scenarios `first-last` of a file whose map has the same name without `.scen`.
fn grid(scenarios: &Path, select: &str) {
    let map = Source::open(&scenarios.with_extension(""))
        .and_then(|source| Map::parse(&source))
        .map(Arc::new)
        .expect("the map is beside its scenarios");
    let ids: Vec<usize> = select.split('-').map(|id| id.parse().expect("a range of positions")).collect();
    for row in std::fs::read_to_string(scenarios)
        .expect("the scenarios can be read")
        .lines()
        .take(ids[1] + 1)
        .skip(ids[0])
    {
        let ends: Vec<u32> = row
            .split_whitespace()
            .skip(4)
            .take(4)
            .map(|field| field.parse().expect("a coordinate"))
            .collect();
        let grid = Grid::new(map.clone(), Moves::Eight, (ends[0], ends[1]), (ends[2], ends[3]))
            .expect("the scenario is valid");
        astar::<_, 8>(&grid, grid.distance());
    }
}

fn tiles(id: &str) {
    let mut rows = include_str!("../../experiments/instances/korf100.csv")
        .lines()
        .map(|line| line.split(',').collect::<Vec<_>>());
    let start: Board = rows.find(|row| row[0] == id).expect("the id is one of Korf's")[1]
        .parse()
        .expect("the board is valid");
    let tiles = Tiles::<u64>::new(&start, &Board::blank_first(start.size())).expect("the board is solvable");
    astar::<_, 4>(&tiles, tiles.manhattan());
}
