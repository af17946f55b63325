//! Pattern databases: their values against an abstract search on plain vectors, and their cache.

use crate::support::program::Scratch;
use crate::support::puzzle;
use parsearch::Random;
use parsearch::domain::tiles::{Board, Size};
use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};

const OTHER: u8 = 99;

/// The moves of `pattern`'s own tiles that each abstract board needs; other tiles move for free.
fn abstract_distances(goal: &Board, pattern: &[u8]) -> HashMap<Vec<u8>, u64> {
    let (mut distances, mut queue) =
        (HashMap::new(), VecDeque::from([(abstracted(goal.tiles(), pattern), 0)]));
    while let Some((board, distance)) = queue.pop_front() {
        if let Entry::Vacant(unseen) = distances.entry(board.clone()) {
            let blank = board.iter().position(|&tile| tile == 0).unwrap();
            for next in puzzle::neighbours(&board, goal.size().width()) {
                if next[blank] == OTHER {
                    queue.push_front((next, distance))
                } else {
                    queue.push_back((next, distance + 1))
                }
            }
            unseen.insert(distance);
        }
    }
    distances
}

fn abstracted(tiles: &[u8], pattern: &[u8]) -> Vec<u8> {
    tiles.iter().map(|tile| if *tile == 0 || pattern.contains(tile) { *tile } else { OTHER }).collect()
}

/// The heuristic of each board, which is IDA*'s first bound.
fn estimates(scratch: &Scratch, options: &str) -> Vec<u64> {
    let reply = scratch.run(&format!(
        "solve boards.csv --heuristic pdb --cache-dir cache --algorithm \
     ida --simd off --expansion-limit 0 --format json {options}"
    ));
    assert!(reply.errors.is_empty(), "{}", reply.errors);
    reply.objects().iter().map(|result| result["iteration_bounds"][0].as_u64().unwrap()).collect()
}

fn write_boards(scratch: &Scratch, boards: &[Vec<u8>], goal: &Board) {
    let row = |tiles: &Vec<u8>| format!("{},{goal}\n", Board::new(goal.size(), tiles.clone()).unwrap());
    scratch.write("boards.csv", "tiles,goal\n".to_owned() + &boards.iter().map(row).collect::<String>());
}

#[test]
fn tables_hold_the_abstract_distances_in_every_form() {
    let mut random = Random::new(0, "databases");
    let cases: [(&str, &[&[u8]]); 4] = [
        ("3x3", &[&[1, 2, 4, 5, 8], &[3, 6, 7]]),
        ("2x4", &[&[1, 2, 3, 4, 5, 6, 7]]),
        ("4x3", &[&[1, 5, 6, 9], &[11], &[2, 3, 4]]),
        ("5x5", &[&[1, 7, 24]]),
    ];
    for (size, patterns) in cases {
        let (scratch, size) = (Scratch::new(), size.parse::<Size>().unwrap());
        let goal = puzzle::random_board(size, &mut random);
        let boards = std::iter::repeat_with(|| puzzle::random_board(size, &mut random))
            .filter(|board| board.can_reach(&goal));
        let boards: Vec<Vec<u8>> = boards.take(150).map(|board| board.tiles().to_vec()).collect();
        write_boards(&scratch, &boards, &goal);
        let tables: Vec<_> = patterns.iter().map(|pattern| abstract_distances(&goal, pattern)).collect();
        let expected = |board: &Vec<u8>, any_blank: bool| {
            let left_out: Vec<u8> =
                board.iter().map(|tile| if patterns.concat().contains(tile) { 0 } else { *tile }).collect();
            let of_pattern = |(pattern, table): (&&[u8], &HashMap<Vec<u8>, u64>)| {
                let own = abstracted(board, pattern);
                let blank = own.iter().position(|&tile| tile == 0).unwrap();
                let with_blank_in = |cell| {
                    let mut moved = own.clone();
                    moved.swap(blank, cell);
                    table.get(&moved).copied()
                };
                (0..own.len())
                    .filter(|&cell| cell == blank || any_blank && own[cell] == OTHER)
                    .filter_map(with_blank_in)
                    .min()
                    .unwrap()
            };
            patterns.iter().zip(&tables).map(of_pattern).sum::<u64>()
                + puzzle::manhattan(&left_out, goal.tiles(), size.width())
        };
        let lists: Vec<String> = patterns
            .iter()
            .map(|pattern| pattern.iter().map(u8::to_string).collect::<Vec<_>>().join(","))
            .collect();
        let options = |blank, encoding| {
            format!(
                "--patterns {} --pdb-reflection false --pdb-blank {blank} --pdb-encoding {encoding}",
                lists.join("/")
            )
        };
        for encoding in ["byte", "nibble"] {
            let [aware, minimum, ignored] = ["zero-aware", "minimum", "ignored"]
                .map(|blank| estimates(&scratch, &options(blank, encoding)));
            assert_eq!(
                aware,
                boards.iter().map(|board| expected(board, false)).collect::<Vec<_>>(),
                "{size}"
            );
            assert_eq!(
                minimum,
                boards.iter().map(|board| expected(board, true)).collect::<Vec<_>>(),
                "{size}"
            );
            assert!(boards.iter().zip(ignored).zip(minimum).all(|((board, ignored), minimum)| {
                (puzzle::manhattan(board, goal.tiles(), size.width())..=minimum).contains(&ignored)
            }));
        }
    }
}

#[test]
fn reflection_is_admissible_and_stronger_where_it_is_valid() {
    let size = Size::new(3, 3).unwrap();
    for (goal, is_valid) in [
        (Board::blank_last(size), true),
        (Board::snail(size), true),
        ("1 0 2 3 4 5 6 7 8".parse().unwrap(), false),
    ] {
        let mut all: Vec<_> = puzzle::distances(&goal).into_iter().collect();
        all.sort();
        let (boards, distances): (Vec<_>, Vec<_>) = all.into_iter().step_by(181).unzip();
        let scratch = Scratch::new();
        write_boards(&scratch, &boards, &goal);
        let (plain, reflected) = (estimates(&scratch, "--pdb-reflection false"), estimates(&scratch, ""));
        assert!(
            plain
                .iter()
                .zip(&reflected)
                .zip(&distances)
                .all(|((plain, reflected), distance)| plain <= reflected && reflected <= distance)
        );
        assert_eq!(plain != reflected, is_valid, "{goal}");
    }
}

#[test]
fn every_search_finds_korfs_costs_with_every_kind_of_table() {
    let scratch = Scratch::new();
    for blank in ["zero-aware", "minimum", "ignored --pdb-encoding nibble"] {
        let solve = |search: &str| {
            let options = format!(
                "--select 12,42,55 --heuristic pdb --patterns 4-4-4-3 --cache-dir cache --pdb-blank \
                 {blank} --algorithm {search}"
            );
            let results = scratch.run(&format!("solve korf100 --format json {options}")).exits(0).objects();
            assert!(results.iter().map(|result| &result["cost"]).eq(&[45, 42, 41]), "{options}");
            results
        };
        for search in
            ["hda --threads 3", "pbnf --threads 3", "spa", "multiqueue", "hda --backend sim --threads 70"]
                .iter()
        {
            drop(solve(search));
        }
        assert!(blank == "minimum" || solve("astar").iter().all(|result| result["reexpanded"] == 0));
        // The kernel carries its look-ups from node to node, and the plain walk makes them afresh.
        let finished = |search| {
            solve(search)[0]["iteration_generated"].as_array().unwrap().split_last().unwrap().1.to_vec()
        };
        assert!(
            finished("ida --simd off").len() > 1 && finished("ida --simd off") == finished("ida --threads 2")
        );
    }
    scratch.run("solve korf100 --heuristic pdb --algorithm pase").refuses("pdb does not agree");
}

fn cached_tables(scratch: &Scratch, folder: &str) -> Vec<(String, Vec<u8>)> {
    let names = std::fs::read_dir(scratch.path(folder))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut tables: Vec<_> = names
        .filter(|name| !name.ends_with(".lock"))
        .map(|name| (name.clone(), std::fs::read(scratch.path(folder).join(name)).unwrap()))
        .collect();
    tables.sort();
    tables
}

#[test]
fn a_damaged_table_is_rebuilt_to_the_same_bytes() {
    let scratch = Scratch::new();
    let solve = "solve --board '8 0 6 5 4 7 2 3 1' --heuristic pdb --cache-dir cache";
    scratch.run(solve).exits(0);
    let whole = cached_tables(&scratch, "cache");
    let [(name, bytes), (_, other)] = &whole[..] else { panic!("two patterns make two tables") };
    let mut flipped = bytes.clone();
    flipped[1000] ^= 1;
    for damaged in [&flipped[..], &bytes[..bytes.len() - 1], other, &[]] {
        let reply = scratch.write(&format!("cache/{name}"), damaged).run(solve).exits(0);
        assert!(reply.errors.contains("is damaged") && reply.out.contains("cost 31"));
        assert_eq!(cached_tables(&scratch, "cache"), whole);
    }
    assert!(scratch.run(solve).exits(0).errors.is_empty());
}

#[test]
fn several_processes_may_ask_for_one_table_and_threads_do_not_change_it() {
    let scratch = Scratch::new();
    let start = |folder, threads| {
        let mut command =
            scratch.command("solve korf100 --select 12 --heuristic pdb --patterns 1,2,3,4,5/6,7");
        command
            .env("PARSEARCH_CACHE_DIR", folder)
            .env("RAYON_NUM_THREADS", threads)
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut process in [start("one", "1"), start("many", "5"), start("many", "3"), start("many", "2")] {
        assert!(process.wait().unwrap().success());
    }
    assert!(
        cached_tables(&scratch, "one").len() == 2
            && cached_tables(&scratch, "one") == cached_tables(&scratch, "many")
    );
}

#[test]
fn tables_that_cannot_be_had_are_refused_before_anything_runs() {
    let scratch = Scratch::new();
    let solve =
        |options: &str| scratch.run(&format!("solve korf100 --heuristic pdb --cache-dir cache {options}"));
    solve("--patterns 7-8 --memory-limit 1GiB").refuses("the memory limit is 1024.0 MiB");
    solve("--patterns 6-6-6-6").refuses("add up to this board's 15 tiles");
    solve("--patterns 1,2/2,3").refuses("names tile 2 twice");
    solve("--patterns 15").refuses("up to 8 tiles");
    solve("--patterns 9-6").refuses("up to 8 tiles");
    scratch.write(
        "big.toml",
        "memory_limit = '1GiB'\n[[instances]]\ninput = 'korf100'\nheuristic = \
     'pdb'\npatterns = '7-8'\ncache_dir = 'cache'\n",
    );
    scratch.run("run big.toml").refuses("the memory limit is 1024.0 MiB");
    assert!(!scratch.path("cache").exists() && !scratch.path("results").exists());
    scratch.run("solve korf100 --patterns 7-8").refuses("heuristic pdb");
}
