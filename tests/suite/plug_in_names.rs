//! A plug-in keeps its names, whichever names parsearch uses too.

use crate::support::program::{Row, Scratch, distinct};

const SOLVE: &str = "solve --board '1 2 5 3 4 0 6 7 8' --format json";
const CONFIG: &str = "backend = 'sim'\n[[instances]]\nboard = '1 2 5 3 4 0 6 7 8'\n\
    [[searches]]\nalgorithm = 'own'\nwins = [3, 4]\nlatex = 7\nparsearch_latex = 'Mine'\n";
const RUN: &str = "run own.toml --out own";

fn of_plug_in(scratch: &Scratch, file: &str) -> Vec<Row> {
    scratch.rows(file).into_iter().filter(|row| row["algorithm"] == "own").collect()
}

#[test]
fn options_and_counters_named_like_columns_and_flags_work_and_get_headings_of_their_own() {
    let scratch = Scratch::for_example("namesakes");
    let row = scratch
        .run(&format!("{SOLVE} --algorithm own --wins 3 --latex 70 --steps 5"))
        .exits(0)
        .objects()
        .remove(0);
    let columns =
        ["option:wins", "latex", "steps", "counter:losses", "counter:generated", "counter:batch_size"];
    assert_eq!(columns.map(|column| row.number(column)), [3.0, 70.0, 5.0, 3.0, 70.0, 5.0]);
    let plain = scratch.run(SOLVE).exits(0).objects().remove(0);
    assert_eq!([&row["cost"], &row["generated"]], [&plain["cost"], &plain["generated"]]);
    // Our own flag has made way.
    assert!(scratch.run("solve --board '1 0 2 3' --solve-steps").exits(0).out.contains("move 1: 1"));
}

#[test]
fn an_option_named_like_a_built_in_one_goes_to_the_plug_in_alone() {
    let scratch = Scratch::for_example("namesakes");
    let solve = |options: &str| scratch.run(&format!("{SOLVE} {options}")).objects().remove(0);
    let row = solve("--algorithm own --backend sim --jitter 9");
    assert_eq!(["option:jitter", "seen_jitter", "jitter"].map(|column| row.number(column)), [9.0, 9.0, 0.0]);

    let row = solve("--algorithm hda --threads 2 --backend sim --distribution one-owner --flush 1");
    assert!(row["option:flush"] == 1 && row["flush"].is_string() && row["cost"] == 3, "{row}");
    // Without that distribution, the name is the search's.
    assert_eq!(solve("--algorithm hda --threads 2 --backend sim --flush interval")["flush"], "interval");

    let row = solve("--heuristic constant --tile-cost 2");
    assert!(row["initial_h"] == 2 && row["option:tile_cost"] == 2 && row["tile_cost"] == "unit", "{row}");
}

#[test]
fn such_options_are_swept_summarised_and_verified() {
    let scratch = Scratch::for_example("namesakes");
    scratch.write("own.toml", CONFIG).run(RUN).exits(0);
    scratch.run("summarize own --reference 'own wins=3'").exits(0);
    let summary = of_plug_in(&scratch, "own/summary.csv");
    let cells = |row: &Row| {
        ["search", "option:wins", "counter:losses", "latex", "ties"].map(|column| &*row[column]).join("|")
    };
    assert_eq!(summary.iter().map(cells).collect::<Vec<_>>(), ["own wins=3|3|3|7|", "own wins=4|4|4|7|1"]);
    assert!(scratch.read("own/meta.json").contains("\"latex\": \"Mine\""));
    scratch.run("bundle own --out own.tar.gz").exits(0);
    assert!(scratch.run("verify own.tar.gz").exits(0).out.contains("repeated 3 of 3 runs"));
}

#[test]
fn a_folder_from_before_the_names_collided_resumes_under_the_new_headings() {
    let scratch = Scratch::for_example("namesakes");
    scratch.write("own.toml", CONFIG).run(RUN).exits(0);
    let before = ["runs", "workers", "summary"].map(|file| scratch.rows(&format!("own/{file}.csv")));
    for file in ["own/meta.json", "own/runs.csv", "own/workers.csv"] {
        let text = scratch.read(file).replace("option:wins", "wins").replace("counter:losses", "losses");
        scratch.write(file, text.replace("counter:batch_size", "batch_size"));
    }
    // This saves the record, and leaves the tables as they are.
    scratch.run("summarize own").exits(0);
    assert_eq!(distinct(&of_plug_in(&scratch, "own/summary.csv"), "option:wins"), ["3", "4"]);
    assert!(scratch.run(RUN).exits(0).errors.contains(" 0 to go"));
    assert_eq!(["runs", "workers", "summary"].map(|file| scratch.rows(&format!("own/{file}.csv"))), before);
}
