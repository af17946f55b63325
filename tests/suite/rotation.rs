//! The Rotation Game, against a search on plain arrays.

use crate::support::program::Scratch;
use parsearch::Random;

const CENTRE: [usize; 8] = [6, 7, 8, 11, 12, 15, 16, 17];

fn turn(mut cells: [u8; 24], letter: char) -> [u8; 24] {
    let line = match letter {
        'A' | 'F' => [0, 2, 6, 11, 15, 20, 22],
        'B' | 'E' => [1, 3, 8, 12, 17, 21, 23],
        'C' | 'H' => [10, 9, 8, 7, 6, 5, 4],
        _ => [19, 18, 17, 16, 15, 14, 13],
    };
    let mut symbols = line.map(|cell| cells[cell]);
    symbols.rotate_left(if letter <= 'D' { 1 } else { 6 });
    for (cell, symbol) in line.into_iter().zip(symbols) {
        cells[cell] = symbol;
    }
    cells
}

/// Breadth first with the letters in order, so the first solution met is the judge's.
fn first_solution(start: [u8; 24]) -> (String, u8) {
    let mut queue = std::collections::VecDeque::from([(start, String::new())]);
    loop {
        let (cells, moves) = queue.pop_front().unwrap();
        if CENTRE.iter().all(|&cell| cells[cell] == cells[6]) {
            return (moves, cells[6]);
        }
        queue.extend(('A'..='H').map(|letter| (turn(cells, letter), format!("{moves}{letter}"))));
    }
}

#[test]
fn every_search_and_heuristic_gives_the_judges_answer() {
    let mut random = Random::new(0, "rotation");
    let (mut input, mut expected, mut costs) = (String::new(), String::new(), Vec::new());
    for case in 0..36 {
        let centred = case % 3 + 1;
        let mut outer: Vec<u8> =
            (1..=3).filter(|&symbol| symbol != centred).flat_map(|symbol| [symbol; 8]).collect();
        random.shuffle(&mut outer);
        let solved =
            std::array::from_fn(|cell| if CENTRE.contains(&cell) { centred } else { outer.pop().unwrap() });
        let start =
            (0..case / 6).fold(solved, |cells, _| turn(cells, char::from(b'A' + random.below(8) as u8)));
        input += &(start.map(|symbol| symbol.to_string()).join(" ") + "\r\n");
        let (moves, symbol) = first_solution(start);
        expected += &format!("{}\n{symbol}\n", if moves.is_empty() { "No moves needed" } else { &moves });
        costs.push(moves.len());
    }
    let scratch = Scratch::new();
    scratch.write("cases.in", input + "0\r\n");
    let searches = [
        "astar",
        "ida",
        "ida --threads 3",
        "hda --threads 3",
        "hda --distribution abstract-zobrist",
        "hda --distribution abstraction",
        "spa",
    ];
    for (search, heuristic) in searches.iter().flat_map(|search| [(search, "count"), (search, "exact")]) {
        let solve = |format| {
            scratch
                .run(&format!(
                    "solve cases.in --domain rotation --algorithm {search} --heuristic \
             {heuristic} --format {format}"
                ))
                .exits(0)
        };
        assert_eq!(solve("judge").out, expected);
        assert!(
            solve("json").objects().iter().map(|result| &result["cost"]).eq(&costs),
            "{search}, {heuristic}"
        );
    }
}

#[test]
fn a_bad_case_is_named_by_line_and_cause() {
    let good = "1 1 1 1 1 1 1 1 2 2 2 2 2 2 2 2 3 3 3 3 3 3 3 3\n";
    for (second, message) in [
        ("1 2 3\n0\n", "cases.in:2: a case has 24 numbers, and this one has 3"),
        ("1 2 3", "cases.in:2: a case has 24 numbers"),
        (
            &good.replacen('1', "2", 1),
            "cases.in:2: a case has eight each of 1, 2 and 3, and this one has 7, 9 and 8",
        ),
        ("4", "cases.in:2: \"4\" is no symbol"),
        (&format!("0\n{good}"), "cases.in:3: the 0 on line 2 ended the input"),
    ] {
        Scratch::new()
            .write("cases.in", format!("{good}{second}"))
            .run("solve cases.in --domain rotation")
            .refuses(message);
    }
    Scratch::new()
        .write("cases.in", good)
        .run("solve cases.in --domain rotation --algorithm pbnf")
        .refuses("needs nblocks");
}
