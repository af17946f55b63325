//! Grid maps: costs against Dijkstra in floating point, files, and the generator.

use crate::support::program::Object;
use crate::support::program::{Scratch, run};
use crate::support::{THREADS, every_search, flags};
use parsearch::Random;

/// `/` parts the rows.
fn map(rows: &str) -> String {
    let rows: Vec<&str> = rows.split('/').collect();
    format!("type octile\nheight {}\nwidth {}\nmap\n{}\n", rows.len(), rows[0].len(), rows.join("\n"))
}

fn solve(rows: &str, options: &str) -> Object {
    Scratch::new()
        .write("a.map", map(rows))
        .run(&format!("solve a.map --format json {options}"))
        .objects()
        .remove(0)
}

/// The cheapest cost by the format's rules, in units of 10^-12.
fn oracle(rows: &[&str], diagonals: bool, start: (i32, i32), goal: (i32, i32)) -> Option<f64> {
    let terrain = |(x, y): (i32, i32)| {
        rows.get(y as usize).and_then(|row| row.as_bytes().get(x as usize)).copied().unwrap_or(b'@')
    };
    let successors = |&(x, y): &(i32, i32)| {
        let open = |to| terrain(to) == b'.' || terrain(to) == b'W' && terrain((x, y)) == b'W';
        let steps = (-1..=1)
            .flat_map(|across| (-1..=1).map(move |down| (across, down)))
            .filter(|&step| step != (0, 0));
        let legal = steps.filter(|&(across, down)| {
            open((x + across, y + down))
                && (across * down == 0 || diagonals && open((x + across, y)) && open((x, y + down)))
        });
        legal
            .map(|(across, down)| {
                (
                    (x + across, y + down),
                    if across * down == 0 { 1_000_000_000_000u64 } else { 1_414_213_562_373 },
                )
            })
            .collect::<Vec<_>>()
    };
    pathfinding::prelude::dijkstra(&start, successors, |&cell| cell == goal)
        .map(|(_, cost)| cost as f64 / 1e12)
}

#[test]
fn random_maps_get_dijkstras_cost_from_every_search() {
    let mut random = Random::new(0, "maps");
    let (scratch, mut scenarios, mut expected) = (Scratch::new(), "version 1\n".to_owned(), Vec::new());
    for index in 0..8 {
        let (width, height, blocked, water) =
            (3 + random.below(44), 3 + random.below(32), random.below(35), index % 2 * 12);
        let mut cell = |_| {
            if random.below(100) < blocked {
                '@'
            } else if random.below(100) < water {
                'W'
            } else {
                '.'
            }
        };
        let rows: Vec<String> = (0..height).map(|_| (0..width).map(&mut cell).collect()).collect();
        let rows: Vec<&str> = rows.iter().map(String::as_str).collect();
        scratch.write(&format!("{index}.map"), map(&rows.join("/")));
        let cells = (0..height).flat_map(|y| (0..width).map(move |x| (x as i32, y as i32)));
        let free: Vec<_> = cells.filter(|&(x, y)| rows[y as usize].as_bytes()[x as usize] != b'@').collect();
        for _ in 0..5 {
            let (start, goal) = (free[random.below(free.len())], free[random.below(free.len())]);
            scenarios +=
                &format!("0 {index}.map {width} {height} {} {} {} {} 0\n", start.0, start.1, goal.0, goal.1);
            expected.push([false, true].map(|diagonals| oracle(&rows, diagonals, start, goal)));
        }
    }
    assert!(
        expected.iter().any(|costs| costs[1].is_none())
            && expected.iter().filter(|costs| costs[1].is_some()).count() > 20
    );
    scratch.write("all.scen", scenarios);

    let own = [
        "hda --distribution abstract-zobrist --block-size 3",
        "hda --distribution abstraction",
        "hda --distribution perfect",
        "pbnf --nblock-size 1",
        "pbnf --nblock-size 5",
    ];
    let own = own
        .iter()
        .flat_map(|search| THREADS.map(|threads| format!("--algorithm {search} --threads {threads}")));
    let searches: Vec<String> = every_search()
        .iter()
        .map(|search| flags(search))
        .chain(own)
        .chain(["--heuristic zero".to_owned()])
        .collect();
    for (diagonals, moves) in [4, 8].into_iter().enumerate() {
        for (turn, search) in searches.iter().enumerate() {
            // Each run is optimal with one kind of moves, and weighted with the other.
            let weight = if (turn + diagonals) % 2 == 0 { 1.0 } else { 1.5 };
            let results = scratch
                .run(&format!("solve all.scen --format json --moves {moves} --weight {weight} {search}"))
                .exits(3)
                .objects();
            assert_eq!(results.len(), expected.len());
            for (result, costs) in results.iter().zip(&expected) {
                let within =
                    |(cost, optimum): (f64, f64)| optimum - 1e-6 < cost && cost < weight * optimum + 1e-6;
                let right = result["cost"]
                    .as_f64()
                    .zip(costs[diagonals])
                    .map_or(result["status"] == "unsolvable" && costs[diagonals].is_none(), within);
                assert!(right, "{moves} moves, {search}: {costs:?} and {result}");
                assert!(
                    !search.contains("pase")
                        || result["reexpanded"] == 0 && result.number("expanded") <= result.number("stored"),
                    "{result}"
                );
            }
        }
    }
}

#[test]
fn equal_paths_tie_exactly() {
    let result = solve(&vec![".".repeat(64); 64].join("/"), "--start 0,0 --goal 63,27");
    assert!((result["cost"].as_f64().unwrap() - 74.18377).abs() < 1e-5);
    assert!(result["reexpanded"] == 0 && result["expanded"].as_u64().unwrap() < 200, "{result}");
}

#[test]
fn pbnf_follows_h_through_a_region_of_ties() {
    let result = solve(
        &vec![".".repeat(256); 256].join("/"),
        "--start 0,0 --goal 255,120 --algorithm pbnf --threads 1",
    );
    // Over 16,000 cells have the optimal f.
    assert!(result["expanded"].as_u64().unwrap() < 8000, "{result}");
}

#[test]
fn corners_are_not_cut_and_x_is_the_column() {
    for search in every_search() {
        let cost = |rows, goal| {
            solve(rows, &format!("--start 0,0 --goal {goal} {}", flags(&search)))["cost"].as_f64()
        };
        assert_eq!(
            [cost(".@/..", "1,1"), cost(".@/@.", "1,1"), cost(".T../....", "3,0"), cost("..", "0,0")],
            [Some(2.0), None, Some(4.41421356), Some(0.0)],
            "{search}"
        );
    }
    assert_eq!(solve(".@/..", "--start 0,0 --goal 1,1")["solution"], serde_json::json!(["0,1", "1,1"]));
}

#[test]
fn scenario_files_read_alike_however_they_were_saved() {
    let forms = [
        "version 1\n0\ta.map\t4\t2\t0\t0\t3\t0\t4.41421356\n",
        "\u{feff}version 1.0\r\n0 maps/gone/a.map 4 2 0 0 3 0 4.41\r\n\r\n",
        "version 1;;;;\n0;\"C:\\My maps\\a.map\";4;2;0;0;3;0;4,41421",
        "bucket,map,width,height,sx,sy,gx,gy,length\n0,a.map,4,2,0,0,3,0,4.42\n",
    ];
    for text in forms {
        let scratch = Scratch::new();
        scratch.write("in/a.map", map(".T../....").replace('\n', " \r\n") + "\r\n").write("in/a.scen", text);
        assert_eq!(
            scratch.run("solve in/a.scen --format json").exits(0).objects()[0]["cost"],
            4.41421356,
            "{text}"
        );
        // The file's length is for eight moves.
        assert_eq!(scratch.run("solve in/a.scen --format json --moves 4").exits(0).objects()[0]["cost"], 5);
        scratch
            .write("in/a.scen", text.replace("4.4", "4.5").replace("4,41", "4,51"))
            .run("solve in/a.scen")
            .exits(1);
    }
}

#[test]
fn bad_maps_and_scenarios_are_named_by_file_and_line() {
    let (good_map, good_row) = (map(".T../...."), "0 a.map 4 2 0 0 3 0 0\n");
    for (map, row, message) in [
        (
            &*good_map.replace("....", "..."),
            good_row,
            "a.map:6: this row has 3 cells, but the map's width is 4",
        ),
        (&good_map.replace("....\n", ""), good_row, "a.map:5: the map ends after 1 rows"),
        (&(good_map.clone() + "....\n"), good_row, "a.map:7: the map has more rows"),
        (&good_map.replace('T', "é"), good_row, "a.map:5: 'é' at x = 1 is no terrain"),
        (&good_map.replace("height 2", "height 999999999"), good_row, "a.map:4: a map has sides from 1"),
        (&good_map.replace("octile", "hex"), good_row, "a.map:1: the type must be octile"),
        (&good_map, "0 a.map 4 2 1 0 3 0 0\n", "a.scen:3: the start (1,0) is blocked"),
        (&good_map, "0 a.map 4 2 0 0 0 3 0\n", "a.scen:3: the goal (0,3) is off the map"),
        (&good_map, "0 a.map 2 4 0 0 3 0 0\n", "a.scen:3: this scenario is for a map of 2 x 4"),
        (&good_map, "0 b.map 4 2 0 0 3 0 0\n", "a.scen:3: the map \"b.map\" is missing"),
        (&good_map, "0 a.map 4 2 0 0 3\n", "a.scen:3: this row has 7 fields, and those above it have 9"),
        (&good_map, "0 a.map 4 2 0 0\n", "a.scen:3: a scenario has the 9 fields"),
    ] {
        Scratch::new()
            .write("a.map", map)
            .write("a.scen", format!("version 1\n{good_row}{row}"))
            .run("solve a.scen")
            .refuses(message);
    }
    Scratch::new()
        .write("a.map", &good_map)
        .run("solve a.map --start 0,0")
        .refuses("a.map: a map without scenarios needs --start x,y and --goal x,y");
}

#[test]
fn generated_scenarios_are_seeded_and_have_their_optimal_lengths() {
    let generate =
        |options: &str| run(&format!("generate grid --size 40x25 --obstacles 0.4 {options}")).exits(0).out;
    let (both, map, scenarios) =
        (generate("--count 20"), generate("--part map"), generate("--count 20 --part scenario"));
    assert_eq!(both, map.clone() + &scenarios);
    assert_ne!(map, generate("--part map --seed 1"));
    assert!((350..450).contains(&map.matches('@').count()));
    let rows: Vec<&str> = map.lines().skip(4).collect();
    for row in scenarios.lines().skip(1) {
        let fields: Vec<f64> = row.split('\t').skip(4).map(|field| field.parse().unwrap()).collect();
        let optimum =
            oracle(&rows, true, (fields[0] as i32, fields[1] as i32), (fields[2] as i32, fields[3] as i32))
                .unwrap();
        assert!(optimum > 0.0 && (optimum - fields[4]).abs() < 1e-6, "{row}");
    }
    assert_eq!(Scratch::new().run_with_input("solve - --format json", &both).exits(0).objects().len(), 20);
    run("generate grid --size 9000x9000").refuses("at most 67108864 cells");
}
