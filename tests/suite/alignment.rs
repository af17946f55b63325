//! Sequence alignment, against full dynamic programming.

use crate::support::program::{Scratch, run};
use parsearch::Random;
use std::collections::HashMap;

const LETTERS: &[u8; 4] = b"ACGT";

struct Scores {
    pairs: [[u64; 4]; 4],
    gap: u64,
}

impl Scores {
    fn column(&self, column: &[u8]) -> u64 {
        let index = |letter| LETTERS.iter().position(|&own| own == letter);
        let highest = self.pairs.iter().flatten().max().unwrap();
        let cost = |a, b| match (index(a), index(b)) {
            (Some(a), Some(b)) => highest - self.pairs[a][b],
            (None, None) => 0,
            _ => self.gap,
        };
        (0..column.len())
            .flat_map(|a| (0..a).map(move |b| (a, b)))
            .map(|(a, b)| cost(column[a], column[b]))
            .sum()
    }

    fn best<'a>(&self, rest: Vec<&'a [u8]>, known: &mut HashMap<Vec<&'a [u8]>, u64>) -> u64 {
        if let Some(&cost) = known.get(&rest) {
            return cost;
        }
        let with = |set: usize| {
            let split = |(index, own): (usize, &&'a [u8])| {
                if set >> index & 1 == 1 { own.split_first() } else { Some((&b'-', *own)) }
            };
            let (column, after): (Vec<u8>, Vec<_>) =
                rest.iter().enumerate().map(split).collect::<Option<Vec<_>>>()?.into_iter().unzip();
            Some(self.column(&column) + self.best(after, known))
        };
        let cost = (1..1 << rest.len()).filter_map(with).min().unwrap_or(0);
        known.insert(rest, cost);
        cost
    }
}

#[test]
fn every_search_matches_full_dynamic_programming() {
    let searches = [
        "astar",
        "astar --heuristic zero",
        "hda --threads 3",
        "hda --threads 2 --distribution abstract-zobrist --block-size 2",
        "hda --threads 3 --distribution graz",
        "hda --threads 8 --backend sim --distribution hyperplane",
        "hda --threads 3 --distribution auto",
        "hda --threads 2 --distribution abstraction",
        "pbnf --threads 3 --nblock-size 2",
        "multiqueue --threads 2",
    ];
    for seed in 0..4 {
        let (scratch, mut random) = (Scratch::new(), Random::new(seed, "alignment"));
        let mut scores = Scores { pairs: [[0; 4]; 4], gap: 3 * seed };
        for (a, b) in (0..16).map(|index| (index / 4, index % 4)) {
            scores.pairs[a][b] = random.below(9) as u64;
            scores.pairs[b][a] = scores.pairs[a][b];
        }
        let row = |(letter, row): (&u8, &[u64; 4])| {
            format!("{} {}\n", char::from(*letter), row.map(|score| score.to_string()).join("  "))
        };
        scratch.write(
            "scores",
            format!(
                "# Random\n  A C G T\n{}",
                LETTERS.iter().zip(&scores.pairs).map(row).collect::<String>()
            ),
        );
        let mut sequence = |longest| {
            (0..=random.below(longest)).map(|_| char::from(LETTERS[random.below(4)])).collect::<String>()
        };
        let shapes = [(2, 30), (3, 9), (4, 6), (5, 4), (7, 2)].repeat(4);
        let families: Vec<Vec<String>> =
            shapes.iter().map(|&(count, longest)| (0..count).map(|_| sequence(longest)).collect()).collect();
        let text = |family: &Vec<String>| {
            family.iter().map(|sequence| format!(">s\n{sequence}\n")).collect::<String>()
        };
        scratch.write("all.fa", families.iter().map(text).collect::<Vec<_>>().join("//\n"));
        let optimum = |family: &Vec<String>| {
            scores.best(family.iter().map(String::as_bytes).collect(), &mut HashMap::new())
        };
        let optima: Vec<u64> = families.iter().map(optimum).collect();
        let input = format!("all.fa --matrix scores --gap-cost {}", scores.gap);
        scratch.run(&format!("check {input} --states 300")).exits(0);
        for search in searches {
            let results =
                scratch.run(&format!("solve {input} --format json --algorithm {search}")).exits(0).objects();
            assert!(results.iter().map(|result| &result["cost"]).eq(&optima), "seed {seed}, {search}");
            for (result, family) in results.iter().zip(&families) {
                let columns: Vec<&[u8]> = result["solution"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|column| column.as_str().unwrap().as_bytes())
                    .collect();
                assert_eq!(result["cost"], columns.iter().map(|column| scores.column(column)).sum::<u64>());
                let row =
                    |index| columns.iter().map(move |column| column[index]).filter(|&letter| letter != b'-');
                assert!(family.iter().enumerate().all(|(index, sequence)| row(index).eq(sequence.bytes())));
            }
        }
    }
}

#[test]
fn ten_sequences_fit_a_wide_state_and_print_as_an_alignment() {
    // W against W costs 17 - 17, A against A 17 - 2, and a gap 25.
    let board = format!("{}{}", format!("A{} ", "W".repeat(69)).repeat(9), "W".repeat(69));
    let text = run(&format!("solve --domain msa --board '{board}' --algorithm hda --threads 2")).exits(0).out;
    assert!(
        text.contains(&format!("cost {}\n  1   AWWW", 36 * 15 + 9 * 25)) && text.contains("\n  10  -WWW"),
        "{text}"
    );
}

#[test]
fn fasta_as_people_save_it_gives_the_clean_files_result() {
    let forms = [
        ">a\nHEAGAWGHEE\n>b\nHEAGAWGHEE\n",
        ">a first\r\nheagaw\r\nghee\r\n>b\r\nheagawghee",
        "\u{feff}; old comment\n\n> a\nHEAGA WGHEE*\n\n\u{feff}>b\n--HEAGA.WGHEE\n//\n",
    ];
    for text in forms {
        let results =
            Scratch::new().write("pair.FASTA", text).run("solve pair.FASTA --format json").exits(0).objects();
        // The diagonal of PAM250 gives 6 4 2 5 2 17 5 6 4 4.
        assert_eq!(
            (results.len(), &results[0]["instance"], &results[0]["cost"]),
            (1, &"pair".into(), &(170 - 55).into()),
            "{text}"
        );
    }
}

#[test]
fn bad_sequences_and_matrices_are_refused_by_line() {
    let scratch = Scratch::new();
    let long = format!(">a\n{}\n", "A".repeat(20_000));
    for (text, message) in [
        (">a\nAC\n>b\nAC\nA7\n", "in.fa:5: '7' in b is no residue"),
        (">a\nA*C\n>b\nAC\n", "in.fa:2: a goes on after the *"),
        ("AC\n>b\nAC\n", "in.fa:1: a sequence needs a line with >"),
        (">a\n>b\nAC\n", "in.fa:1: the sequence a has no residues"),
        (">a\nAC\n", "in.fa:1: an alignment needs at least two"),
        (&">a\nAC\n".repeat(11), "in.fa:21: a family has at most 10"),
        (&long.repeat(2), "in.fa:1: these sequences are too long"),
    ] {
        scratch.write("in.fa", text).run("solve in.fa").refuses(message);
    }
    scratch.write("in.fa", ">a\nAC\n>b\nC\n");
    for (matrix, message) in [
        ("A C\nA 1 0\nC 2 1\n", "m:3: C against A scores differently"),
        ("A C\nA 1 0\n", "m:1: the matrix has no row for C"),
        ("A C\nA 1 0.5\nC 0.5 1\n", "m:2: a score is a whole number"),
        ("A C\nA 1 0\nC 0 1\n", "give gap_cost"),
    ] {
        scratch.write("m", matrix).run("solve in.fa --matrix m").refuses(message);
    }
    let reply = scratch.write("m", "A C *\nA 5 0 -4\nC 0 3 -4\n* -4 -4 1\n").run("solve in.fa --matrix m");
    assert!(reply.exits(0).out.contains("cost 11\n"));
}

#[test]
fn hyperplanes_send_each_worker_only_to_the_next_few() {
    let scratch = Scratch::new();
    scratch
        .write("in.fa", scratch.run("generate msa --count 1 --sequences 3 --length 100 --mutation 0.9").out);
    let total = scratch.read("in.fa").lines().skip(1).step_by(2).map(str::len).sum::<usize>() as f64;
    // A move adds 1 to 3 to the sum: that is at most one plane of thickness 4, and up to 7 half planes.
    for (thickness, steps) in [(4.0, 1..=1), (0.5, 1..=7)] {
        let options =
            format!("--distribution hyperplane --hyperplane-constant {} --trace", thickness * 4.0 / total);
        let result = &scratch
            .run(&format!("solve in.fa --algorithm hda --backend sim --threads 16 --format json {options}"))
            .exits(0)
            .objects()[0];
        let step = |flow: &serde_json::Value| {
            (16 + flow["to"].as_u64().unwrap() - flow["from"].as_u64().unwrap()) % 16
        };
        let seen: std::collections::BTreeSet<u64> =
            result["flows"].as_array().unwrap().iter().map(step).collect();
        assert!(seen.into_iter().eq(steps), "{thickness}");
    }
    run("solve korf100 --algorithm hda --distribution hyperplane").refuses("needs coordinates");
}
