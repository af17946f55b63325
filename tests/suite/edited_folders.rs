//! Result folders that a person, an editor or a spreadsheet has been at. Nothing that they still hold may be lost
//! or misread.

use crate::support::program::{Reply, Row, Scratch, distinct, rows, wait_until};
use parsearch::Random;
use std::collections::BTreeMap;
use std::process::Stdio;

const CONFIG: &str = "repeats = 2\nbackend = 'sim'\n[[instances]]\nname = 'Böards, \"small\"'\n\
    board = ['1 2 5 3 4 0 6 7 8', '3 1 2 0 4 5 6 7 8']\n[[searches]]\nalgorithm = 'pbnf'\nthreads = 2\n";
const RUN: &str = "run own.toml --out own";
const RUNS: &str = "own/runs.csv";

type Cells = Vec<Vec<String>>;

fn finished() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("own.toml", CONFIG).run(RUN).exits(0);
    scratch
}

/// The heading and the rows.
fn cells(text: &str) -> Cells {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(text.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

fn text_with(cells: &Cells, writer: &mut csv::WriterBuilder) -> String {
    let mut writer = writer.flexible(true).from_writer(Vec::new());
    for row in cells {
        writer.write_record(row).unwrap();
    }
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

fn text(cells: &Cells) -> String {
    text_with(cells, &mut csv::WriterBuilder::new())
}

fn position(cells: &Cells, column: &str) -> usize {
    cells[0].iter().position(|name| name == column).unwrap()
}

fn edit(scratch: &Scratch, file: &str, change: impl FnOnce(&mut Cells)) {
    let mut table = cells(&scratch.read(file));
    change(&mut table);
    scratch.write(file, text(&table));
}

fn set(table: &mut Cells, row: usize, column: &str, value: &str) {
    let column = position(table, column);
    table[row][column] = value.to_owned();
}

/// Every file directly in a folder.
fn files(scratch: &Scratch, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let paths = std::fs::read_dir(scratch.path(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.is_file())
        .map(|path| (path.file_name().unwrap().display().to_string(), std::fs::read(path).unwrap()))
        .collect()
}

/// Both commands refuse the folder with these words, and leave it as it is.
#[track_caller]
fn assert_refused(scratch: &Scratch, words: &str) {
    let before = files(scratch, "own");
    for command in [RUN, "summarize own"] {
        scratch.run(command).refuses(words);
        assert!(files(scratch, "own") == before);
    }
}

/// Both commands give the summary that they gave before `change`, and nothing is run again.
#[track_caller]
fn assert_harmless(change: impl FnOnce(&Scratch)) -> Scratch {
    let scratch = finished();
    let (summary, runs) = (scratch.read("own/summary.csv"), scratch.rows(RUNS));
    change(&scratch);
    scratch.run("summarize own").exits(0);
    assert_eq!(scratch.read("own/summary.csv"), summary);
    assert!(scratch.run(RUN).exits(0).errors.contains("8 have their rows, 0 to go"));
    assert_eq!(scratch.read("own/summary.csv"), summary);
    assert!(runs.iter().all(|old| scratch.rows(RUNS).iter().any(|new| holds(new, old))));
    scratch
}

fn holds(new: &Row, old: &Row) -> bool {
    old.iter().all(|(column, cell)| new.get(column) == Some(cell))
}

#[test]
fn every_way_to_save_the_rows_reads_as_the_clean_file() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let european = |text: &str| {
        let with_comma =
            |cell: &String| if cell.parse::<f64>().is_ok() { cell.replace('.', ",") } else { cell.clone() };
        let table = cells(text).iter().map(|row| row.iter().map(with_comma).collect()).collect();
        text_with(&table, csv::WriterBuilder::new().delimiter(b';')).into_bytes()
    };
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let ways: [Save; 8] = [
        &|text| text.replace('\n', "\r").into(),
        &|text| format!("\u{feff}{}\r\n,,,\r\n", text.replace('\n', "\r\n")).into(),
        &|text| text.trim_end().into(),
        &|text| {
            text.split_once('\n')
                .map(|(header, rows)| format!("{}\n{rows}", header.to_uppercase()))
                .unwrap()
                .into()
        },
        &|text| text.replace("false", "FALSE").into(),
        &|text| format!("{text}\0\0\0\0").into(),
        &utf16,
        &european,
    ];
    for saved in ways {
        assert_harmless(|scratch| _ = scratch.write(RUNS, saved(&scratch.read(RUNS))));
    }
}

#[test]
fn a_users_own_columns_are_kept_as_rows_are_added() {
    let scratch = assert_harmless(|scratch| {
        edit(scratch, RUNS, |table| {
            for (number, row) in table.iter_mut().enumerate() {
                row.insert(0, if number == 0 { String::new() } else { number.to_string() });
                row.push(if number == 0 {
                    "my notes".to_owned()
                } else {
                    format!("note {number},\nin two lines")
                });
            }
        });
    });
    scratch
        .write("own.toml", CONFIG.replace("repeats = 2", "repeats = 3\ntime_limit = '1h'"))
        .run(RUN)
        .exits(0);
    let runs = scratch.rows(RUNS);
    assert_eq!(runs.len(), 12);
    assert_eq!(
        [&runs[7]["my notes"], &runs[7][""], &runs[8]["my notes"]],
        ["note 8,\nin two lines", "8", ""]
    );
}

#[test]
fn what_cannot_be_read_is_named_by_line_and_column() {
    for (column, value, cause) in [
        ("search_s", "0,5 s", "runs.csv:4: the column search_s holds \"0,5 s\""),
        ("virtual_s", "NaN", "runs.csv:4: the column virtual_s holds"),
        ("expanded", "1,234", "runs.csv:4: the column expanded holds"),
        ("expanded", "1.000", "runs.csv:4: the column expanded holds"),
        ("switches", "many", "runs.csv:4: the column switches holds"),
        ("expanded", "", "runs.csv:4: the column expanded is empty"),
        ("status", "done", "runs.csv:4: the column status holds"),
        ("oversubscribed", "FALSCH", "runs.csv:4: the column oversubscribed holds"),
    ] {
        let scratch = finished();
        edit(&scratch, RUNS, |table| set(table, 3, column, value));
        assert_refused(&scratch, cause);
    }
    let scratch = finished();
    let clean = scratch.read(RUNS);
    let latin_1: Vec<u8> = clean.chars().map(|letter| letter as u8).collect();
    assert_refused(scratch.write(RUNS, latin_1), "runs.csv:2: the column set is not UTF-8");
    assert_refused(
        scratch.write(RUNS, clean.replacen(",solved,", ",solved,,", 1)),
        "runs.csv:2: this row has",
    );
    let last_cell = &clean.lines().nth(2).unwrap().rsplit_once(',').unwrap().1;
    let unclosed = clean
        .replacen(&format!(",{last_cell}\n"), &format!(",\"{last_cell}\n"), 1)
        .replace("\"Böards, \"\"small\"\"\"", "b");
    assert_refused(scratch.write(RUNS, unclosed), "a quotation mark is never closed");
}

#[test]
fn an_edited_last_row_is_not_taken_for_a_torn_one() {
    let scratch = finished();
    let clean = scratch.read(RUNS).trim_end().to_owned();
    let (head, hash) = clean.rsplit_once(',').unwrap();
    let short = format!("{},{hash}", head.rsplit_once(',').unwrap().0);
    assert_refused(scratch.write(RUNS, short), "runs.csv:9: this row has");
    let with_notes = clean.replace('\n', ",note\n");
    assert_refused(scratch.write(RUNS, &with_notes), "ends before the column note");
    assert_refused(scratch.write(RUNS, with_notes + ",\"check this"), "never closed");
}

#[test]
fn a_comma_beside_decimal_points_is_no_decimal_comma() {
    let scratch = finished();
    let mut table = cells(&scratch.read(RUNS));
    set(&mut table, 1, "cost", "1,368");
    assert_refused(
        scratch.write(RUNS, text_with(&table, csv::WriterBuilder::new().delimiter(b'\t'))),
        "the column cost holds",
    );
}

#[test]
fn merging_again_does_not_erase_notes_on_workers() {
    let scratch = finished();
    scratch.run("summarize own --out merged").exits(0);
    scratch.write("merged/workers.csv", scratch.read("merged/workers.csv").replace('\n', ",note\n"));
    scratch.run("summarize own --out merged").refuses("this would overwrite");
}

#[test]
fn a_table_that_is_saved_during_the_experiment_gets_the_later_rows() {
    let scratch = Scratch::new();
    let config = "repeats = 4\nexpansion_delay = '100ms'\n[[instances]]\nboard = '1 2 5 3 4 0 6 7 8'\n[[searches]]\nalgorithm = 'astar'";
    let mut runner = scratch
        .write("own.toml", config)
        .command(RUN)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let with_a_row =
        || std::fs::read_to_string(scratch.path(RUNS)).ok().filter(|text| text.matches('\n').count() > 1);
    let mut table = cells(&wait_until("a row", with_a_row));
    for row in &mut table {
        row.reverse();
    }
    scratch.write("saved.csv", text(&table));
    std::fs::rename(scratch.path("saved.csv"), scratch.path(RUNS)).unwrap();
    runner.wait().unwrap();
    // On a busy machine, the save itself may overwrite one row.
    let runs = scratch.rows(RUNS);
    assert!(runs.len() >= 3 && distinct(&runs, "cost") == ["3"], "{runs:?}");
}

#[test]
fn a_deleted_column_is_named_and_nothing_is_touched() {
    for (file, column) in
        [(RUNS, "expanded_below"), (RUNS, "lock_time"), (RUNS, "run_id"), ("own/workers.csv", "idle_s")]
    {
        let scratch = finished();
        edit(&scratch, file, |table| {
            let position = position(table, column);
            for row in table {
                row.remove(position);
            }
        });
        assert_refused(&scratch, &format!("{file}:1: the column {column} is missing"));
    }
}

#[test]
fn an_id_that_a_spreadsheet_rewrote_is_matched_by_the_other_cells() {
    let scratch = assert_harmless(|scratch| {
        let id = scratch.rows(RUNS)[2]["run_id"].clone();
        for file in [RUNS, "own/workers.csv"] {
            scratch.write(file, scratch.read(file).replace(&id, "1.23457E+356"));
        }
        edit(scratch, RUNS, |table| set(table, 5, "variant", "#NUM!"));
        edit(scratch, RUNS, |table| set(table, 6, "instance_hash", "1.2E+15"));
    });
    assert_eq!(distinct(&scratch.rows("own/workers.csv"), "run_id"), distinct(&scratch.rows(RUNS), "run_id"));

    edit(&scratch, RUNS, |table| {
        set(table, 1, "run_id", "1.2E+15");
        set(table, 1, "variant", "1.2E+15");
    });
    assert_refused(&scratch, "runs.csv:2: the column run_id holds \"1.2E+15\", which is no id");
}

#[test]
fn merging_into_an_input_loses_no_row_even_if_it_is_killed() {
    let (scratch, mut random) = (Scratch::new(), Random::new(0, "merge"));
    // The first folder also has rows of an earlier config.
    scratch
        .write("own.toml", CONFIG.replace("threads = 2", "threads = 3"))
        .run("run own.toml --shard 1/2 --out a")
        .exits(0);
    scratch.write("own.toml", CONFIG).run("run own.toml --shard 1/2 --out a").exits(0);
    scratch.run("run own.toml --shard 2/2 --out b").exits(0);
    let (old, other) = ([scratch.rows("a/runs.csv"), scratch.rows("b/runs.csv")], files(&scratch, "b"));
    let first = files(&scratch, "a");
    for attempt in 0..30 {
        for (name, bytes) in &first {
            scratch.write(&format!("a/{name}"), bytes);
        }
        let command = ["summarize a b --out a", "summarize b ./a/ --out a"][attempt % 2];
        let mut merging =
            scratch.command(command).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_micros(random.below(40_000) as u64));
        merging.kill().unwrap();
        merging.wait().unwrap();
        assert!(old[0].iter().all(|old| scratch.rows("a/runs.csv").iter().any(|new| holds(new, old))));

        scratch.run(command).exits(0);
        let (merged, workers) = (scratch.rows("a/runs.csv"), scratch.rows("a/workers.csv"));
        assert!(
            merged.len() == 10 && old.concat().iter().all(|old| merged.iter().any(|new| holds(new, old)))
        );
        assert_eq!(
            workers.len(),
            merged.iter().map(|row| row["threads"].parse::<usize>().unwrap()).sum::<usize>()
        );
    }
    assert!(files(&scratch, "b") == other);
}

/// One or two kinds of damage. Also gives the rows that are still whole, if the text is read as it was meant.
fn damaged(clean: &str, random: &mut Random) -> (Vec<u8>, Vec<Row>) {
    let mut table = cells(clean);
    let (row, column) = (1 + random.below(table.len() - 1), random.below(table[0].len()));
    let mut spoilt = None;
    match random.below(9) {
        0 => random.shuffle(&mut table[1..]),
        1 => {
            let mut order: Vec<usize> = (0..table[0].len()).collect();
            random.shuffle(&mut order);
            table = table.iter().map(|row| order.iter().map(|&at| row[at].clone()).collect()).collect();
        }
        2 => {
            for row in &mut table {
                row.remove(column);
            }
        }
        3 => table[0][column] += "_old",
        4 => drop(table.remove(row)),
        5 => {
            spoilt = Some(row);
            table[row].remove(column);
        }
        6 => {
            spoilt = Some(row);
            table[row][column] = ["", "#VALUE!", "1,5", "7", "-3", "1.2E+15"][random.below(6)].to_owned();
        }
        _ => {}
    }
    let mut writer = csv::WriterBuilder::new();
    writer.terminator(
        [csv::Terminator::CRLF, csv::Terminator::Any(b'\r'), csv::Terminator::Any(b'\n')][random.below(3)],
    );
    writer.quote_style(
        [csv::QuoteStyle::Necessary, csv::QuoteStyle::Always, csv::QuoteStyle::NonNumeric][random.below(3)],
    );
    let mut bytes = text_with(&table, &mut writer).into_bytes();
    let mut whole_lines = table.len();
    if random.below(3) == 0 {
        bytes.truncate(random.below(bytes.len() + 1));
        let line_end = |count: usize| {
            text_with(&table[..count].to_vec(), &mut writer).trim_end_matches(['\r', '\n']).len()
        };
        whole_lines = (1..=table.len()).map(line_end).take_while(|&end| end <= bytes.len()).count();
    }
    let whole = (1..whole_lines).filter(|&line| Some(line) != spoilt);
    (bytes, whole.map(|line| table[0].iter().cloned().zip(table[line].iter().cloned()).collect()).collect())
}

#[test]
fn whatever_the_damage_every_whole_row_survives_or_the_folder_is_refused_unchanged() {
    let scratch = finished();
    let clean = files(&scratch, "own");
    let planned = distinct(&scratch.rows(RUNS), "run_id");
    let (mut refusals, mut acceptances) = (0, 0);
    for seed in 0..250 {
        for (name, bytes) in &clean {
            scratch.write(&format!("own/{name}"), bytes);
        }
        let mut random = Random::new(seed, "damage");
        let file = if seed % 5 == 0 { "own/workers.csv" } else { RUNS };
        let (bytes, whole) = damaged(&scratch.read(file), &mut random);
        let before = files(scratch.write(file, &bytes), "own");
        let context =
            |reply: &Reply| format!("seed {seed}: {}\n{}", reply.errors, String::from_utf8_lossy(&bytes));

        let summarized = scratch.run("summarize own");
        let is_refused = summarized.code == Some(2);
        assert!(matches!(summarized.code, Some(0..=2)), "{}", context(&summarized));
        assert_eq!(std::fs::read(scratch.path(file)).unwrap(), bytes, "seed {seed}");
        let reply = scratch.run(RUN);
        if is_refused || reply.code == Some(2) {
            assert!(
                reply.code == Some(2) && reply.errors.contains(&format!("{file}:")),
                "{}",
                context(&reply)
            );
            assert!(files(&scratch, "own") == before, "{}", context(&reply));
            refusals += 1;
            continue;
        }
        let after = rows(&scratch.read(file));
        assert!(whole.iter().all(|old| after.iter().any(|new| holds(new, old))), "{}", context(&reply));
        let runs = scratch.rows(RUNS);
        assert!(runs.len() == planned.len() && distinct(&runs, "run_id") == planned, "{}", context(&reply));
        acceptances += 1;
    }
    assert!(refusals > 40 && acceptances > 100, "{refusals} and {acceptances}");
}

#[test]
fn workers_that_shared_a_physical_core_get_a_warning() {
    let scratch = finished();
    assert!(!scratch.read("own/notices.csv").contains("shared-cores"));
    edit(&scratch, RUNS, |table| set(table, 1, "shared_cores", "true"));
    assert!(scratch.run("summarize own").exits(0).errors.contains("put two on one physical core"));
    let meta: serde_json::Value = serde_json::from_str(&scratch.read("own/meta.json")).unwrap();
    let [physical, threads] =
        ["physical_cores", "cores"].map(|key| meta["designs"][0]["provenance"][0][key].as_u64().unwrap());
    assert!((1..=threads).contains(&physical));
}

#[test]
fn a_run_that_lost_rows_of_details_is_repeated_and_every_dropped_line_is_announced() {
    let scratch = Scratch::new();
    let config = "backend = 'sim'\n[[instances]]\nboard = ['8 0 6 5 4 7 2 3 1', '0 1 2 3']\n\
        [[searches]]\nalgorithm = 'hda'\nthreads = 2\nweight = 3\nanytime = true\n";
    scratch.write("own.toml", config).run(RUN).exits(0);
    let sorted_lines = |file: &str| {
        let mut lines: Vec<String> = scratch.read(file).lines().map(str::to_owned).collect();
        lines.sort_unstable();
        lines
    };
    let details = ["own/workers.csv", "own/solutions.csv"];
    let clean = details.map(sorted_lines);
    let resumes = |words: &str, to_go: usize| {
        assert!(scratch.run("summarize own").errors.contains(words), "{words}");
        let errors = scratch.run(RUN).exits(0).errors;
        assert!(errors.contains(words) && errors.contains(&format!(" {to_go} to go")), "{errors}");
        assert_eq!(details.map(sorted_lines), clean);
    };
    // Two bytes less leave a row of solutions.csv all its cells.
    for (file, lost) in [(details[1], 2), (details[1], 12), (details[0], 30), (RUNS, 40)] {
        let text = scratch.read(file);
        scratch.write(file, &text[..text.len() - lost]);
        resumes(&format!("{file}:{}: this line was cut short", text.lines().count()), 1);
    }
    for (file, runs) in details.into_iter().zip([4, 2]) {
        std::fs::remove_file(scratch.path(file)).unwrap();
        resumes(&format!("{} lacks rows of {runs} of the runs", &file[4..]), runs);
    }
    // An editor that drops the last line end has cut nothing.
    scratch.write(details[0], scratch.read(details[0]).trim_end());
    let errors = scratch.run(RUN).exits(0).errors;
    assert!(errors.contains(" 0 to go") && !errors.contains("cut short"), "{errors}");
}
