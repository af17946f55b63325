//! Life grids, Burns's files and heavy tiles, against Dijkstra's algorithm on plain data.

use crate::support::program::{Object, Scratch};
use crate::support::{every_search, flags};
use parsearch::Random;
use pathfinding::prelude::dijkstra;

const EXAMPLE: &str = "3 4\nBoard:\n    \n ## \n #  \nLife\nFour-way\n0 0 3 0\n";
/// The oracle counts in billionths.
const UNIT: f64 = 1e9;

/// Runs every optimal search, and the weighted ones, on `input`, and holds them to the `optima`.
fn assert_costs(scratch: &Scratch, input: &str, optima: &[Option<f64>]) {
    let weighted = ["astar", "hda threads=3", "pbnf threads=2", "pra threads=5 backend=sim"];
    let weighted = weighted.iter().flat_map(|search| {
        [
            (format!("algorithm={search} weight=2 anytime=true"), 1.0),
            (format!("algorithm={search} weight=1.2"), 1.2),
        ]
    });
    for (search, bound) in every_search().into_iter().map(|search| (search, 1.0)).chain(weighted) {
        let rows: Vec<Object> =
            scratch.run(&format!("solve {input} --format json{}", flags(&search))).objects();
        assert_eq!(rows.len(), optima.len(), "{search}");
        for (row, optimum) in rows.iter().zip(optima) {
            let is_right = match optimum {
                Some(optimum) => {
                    row["status"] == "solved"
                        && (optimum - 1e-6..=bound * optimum + 1e-6).contains(&row.number("cost"))
                }
                None => row["status"] == "unsolvable",
            };
            assert!(is_right, "{search}: {optimum:?} in {row}");
        }
    }
}

#[test]
fn every_search_agrees_with_dijkstra_on_burns_boards() {
    for (is_life, moves) in [(true, 4), (true, 8), (false, 8)] {
        let (mut random, mut text, mut optima) = (Random::new(moves, "boards"), String::new(), Vec::new());
        for _ in 0..30 {
            let (width, height) = (1 + random.below(14), 1 + random.below(14));
            let mut rows: Vec<Vec<char>> = (0..height)
                .map(|_| (0..width).map(|_| if random.below(4) == 0 { '#' } else { ' ' }).collect())
                .collect();
            let [start, goal] = [(); 2].map(|()| (random.below(width), random.below(height)));
            (rows[start.1][start.0], rows[goal.1][goal.0]) = (' ', ' ');
            let successors = |&(x, y): &(usize, usize)| {
                let steps = [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)];
                let step = |&(across, down): &(isize, isize)| {
                    let next = (x.checked_add_signed(across)?, y.checked_add_signed(down)?);
                    let cost = (across as f64).hypot(down as f64) * if is_life { y as f64 } else { 1.0 };
                    (*rows.get(next.1)?.get(next.0)? == ' ').then_some((next, (cost * UNIT).round() as u64))
                };
                steps[..moves as usize].iter().filter_map(step).collect::<Vec<_>>()
            };
            optima
                .push(dijkstra(&start, successors, |&cell| cell == goal).map(|(_, cost)| cost as f64 / UNIT));
            let board: String = rows.iter().flat_map(|row| row.iter().chain(&['\n'])).collect();
            let (costs, ways) =
                (if is_life { "Life" } else { "Unit" }, if moves == 4 { "Four" } else { "Eight" });
            text += &format!(
                "{height} {width}\nBoard:\n{board}{costs}\n{ways}-way\n{} {} {} {}\n",
                start.0,
                height - 1 - start.1,
                goal.0,
                height - 1 - goal.1
            );
        }
        let scratch = Scratch::new();
        scratch.write("boards", text).run("check boards").exits(0);
        assert_costs(&scratch, "boards", &optima);
    }
}

#[test]
fn every_search_agrees_with_dijkstra_on_heavy_tiles() {
    let scratch = Scratch::new();
    let boards = scratch.run("generate tiles --size 3x2 --count 50 --seed 5").exits(0).out;
    let optimum = |line: &str| {
        let start: Vec<usize> =
            line.split(',').nth(1).unwrap().split_whitespace().filter_map(|tile| tile.parse().ok()).collect();
        let successors = |board: &Vec<usize>| {
            let blank = board.iter().position(|&tile| tile == 0).unwrap();
            let beside = (0..6usize)
                .filter(|cell| (cell / 3).abs_diff(blank / 3) + (cell % 3).abs_diff(blank % 3) == 1);
            let slide = |cell| {
                let mut next = board.clone();
                next.swap(cell, blank);
                (next, board[cell])
            };
            beside.map(slide).collect::<Vec<_>>()
        };
        dijkstra(&start, successors, |board| board.is_sorted()).map(|(_, cost)| cost as f64)
    };
    let optima: Vec<Option<f64>> = boards.lines().skip(1).map(optimum).collect();
    scratch.write("boards.csv", &boards).run("check boards.csv --tile-cost heavy").exits(0);
    assert_costs(&scratch, "boards.csv --tile-cost heavy", &optima);
    let deepened =
        scratch.run("solve boards.csv --tile-cost heavy --algorithm ida --format json").exits(0).objects();
    assert!(deepened.iter().map(|row| row["cost"].as_f64()).eq(optima));
}

#[test]
fn what_assumes_unit_costs_is_left_out_or_refused() {
    let scratch = Scratch::new();
    let row = &scratch.run("solve korf100 --select 12 --tile-cost heavy --format json").exits(0).objects()[0];
    assert!(row.number("cost") > 255.0 && row["listed_cost"].is_null(), "{row}");
    for options in ["--heuristic pdb", "--heuristic linear-conflict"] {
        scratch
            .run(&format!("solve korf100 --select 12 --tile-cost heavy {options}"))
            .refuses("counts moves");
    }
    scratch
        .run("solve korf100 --select 12 --tile-cost heavy --algorithm ida --simd avx2")
        .refuses("of unit cost");
}

#[test]
fn a_burns_file_sets_its_options_however_it_was_saved() {
    let scratch = Scratch::new();
    let stripped: String = EXAMPLE.lines().map(|line| format!("{}\r\n", line.trim_end())).collect();
    let dotted = "3 4\nBoard:\n....\n.##.\n.#..\nLIFE\nFour-way\n0 0\t3 0";
    for text in [EXAMPLE, &stripped, dotted, &format!("\u{feff}\n{EXAMPLE}\n\n")] {
        let row =
            &scratch.write("board.txt", text).run("solve board.txt --format json").exits(0).objects()[0];
        assert!(row["cost"] == 4 && row["moves"] == 4 && row["move_cost"] == "life", "{row}");
    }
    assert!(scratch.run("solve board.txt --move-cost unit").exits(0).out.contains("cost 7"));
    for (text, message) in [
        (EXAMPLE.replace("3 4", "4 4"), "board.txt:5: the board ends after 3 rows, but its height is 4"),
        (EXAMPLE.replace("3 4", "2 4"), "board.txt:5: Unit or Life belongs here"),
        (EXAMPLE.replace(" ## ", " ##"), "board.txt:4: this row has 3 cells"),
        (EXAMPLE.replace(" ## ", "\t##"), "board.txt:4: '\\t' is no cell"),
        (EXAMPLE.replace("0 0 3 0", "1 0 3 0"), "board.txt:8: the start (1,0) is blocked"),
        (EXAMPLE.replace("3 0\n", "3 3\n"), "board.txt:8: the goal (3,3) is off the board"),
        (EXAMPLE.replace("0 0 3 0\n", ""), "board.txt:7: the file ends here"),
        (EXAMPLE.replace("Board:", "Board"), "board.txt:2: Board: belongs here"),
        (EXAMPLE.replace("3 4", "90000 90000"), "board.txt:1: a map has sides"),
        (
            format!("{EXAMPLE}{}", EXAMPLE.replace("Life", "Unit")),
            "it has move_cost life, and board.txt:16 does not",
        ),
    ] {
        scratch.write("board.txt", text).run("solve board.txt").refuses(message);
    }
}

#[test]
fn generated_boards_can_be_crossed_and_have_their_share_of_obstacles() {
    let scratch = Scratch::new();
    for (moves, share) in [(4, 0.35), (8, 0.45)] {
        let text = scratch
            .run(&format!(
                "generate grid --kind burns --size 80x50 --count 8 --moves {moves} --move-cost life"
            ))
            .exits(0)
            .out;
        assert!((text.matches('#').count() as f64 / 32_000.0 - share).abs() < 0.02);
        assert_eq!(scratch.run_with_input("solve - --format json", &text).exits(0).objects().len(), 8);
    }
    scratch
        .run("generate grid --kind burns --size 60x60 --obstacles 0.9")
        .refuses("no path between the bottom corners");
}
