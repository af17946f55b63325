//! What a ratio is over, and the marks on comparisons of searches that are not alike.

use crate::support::program::{Reply, Row, Scratch, distinct};

const BOARD: &str = "backend = 'sim'\nthreads = 4\n[[instances]]\nboard = '1 2 5 3 4 0 6 7 8'\n";

fn study(searches: &str) -> (Scratch, Reply) {
    let scratch = Scratch::new();
    let reply = scratch.write("a.toml", format!("{BOARD}{searches}")).run("run a.toml --out out").exits(0);
    (scratch, reply)
}

/// The searches that the summary marks with this caveat.
fn marked(scratch: &Scratch, kind: &str) -> Vec<String> {
    let mut rows = scratch.rows("out/summary.csv");
    rows.retain(|row| row["caveats"].split(' ').any(|own| own == kind));
    distinct(&rows, "search")
}

/// The line of the printed tables that begins with these words.
#[track_caller]
fn line<'a>(reply: &'a Reply, words: &str) -> &'a str {
    let found = reply.out.lines().find(|line| line.trim_start().starts_with(words));
    found.unwrap_or_else(|| panic!("no line begins with {words:?} in {}", reply.out))
}

#[test]
fn each_speedup_is_over_the_baseline_that_its_table_names() {
    let (_, reply) = study("[[searches]]\nalgorithm = ['hda', 'bfs']");
    assert!(line(&reply, "boards, manhattan").contains("against astar,"));
    assert!(line(&reply, "boards, zero").contains("against astar with manhattan,"));

    // Here one table holds two baselines.
    let (scratch, reply) =
        study("[[searches]]\nalgorithm = 'hda'\nheuristic = 'zero'\n[[searches]]\nalgorithm = 'bfs'");
    assert!(line(&reply, "boards, zero").contains("the baseline in each row"));
    assert!(line(&reply, "bfs").contains("astar manhattan") && line(&reply, "hda").contains("astar zero"));
    let summary = scratch.rows("out/summary.csv");
    let number = |row: &Row, column: &str| row[column].parse::<f64>().unwrap();
    for row in &summary {
        let named = summary.iter().find(|other| other["search"] == row["baseline_search"]).unwrap();
        let speedup = number(named, "virtual_s") / number(row, "virtual_s");
        assert!((number(row, "speedup") / speedup - 1.0).abs() < 1e-4, "{row:?}");
    }
}

#[test]
fn a_search_that_promises_less_than_its_baseline_is_marked() {
    let (scratch, reply) = study(
        "[[searches]]\nalgorithm = ['hda', 'bfs', 'hdgbfs']\n[[searches]]\nalgorithm = 'pase'\nepsilon = [1, 3]\n\
         [[searches]]\nalgorithm = 'spa'\nweight = 2",
    );
    assert_eq!(marked(&scratch, "looser-bound"), ["bfs", "pase epsilon=3"]);
    assert!(line(&reply, "bfs").contains('†') && !line(&reply, "hda").contains('†'));
    assert!(line(&reply, "†").contains("costlier"));
    assert_eq!(scratch.read("out/notices.csv").matches("looser-bound").count(), 2);
    assert!(reply.errors.contains("bfs promises no bound"), "{}", reply.errors);

    let (scratch, _) = study("[[searches]]\nalgorithm = 'hdgbfs'\n[baseline]\nalgorithm = 'astar'");
    assert_eq!(marked(&scratch, "looser-bound").len(), 1);
}

#[test]
fn a_reference_with_another_promise_or_problem_gets_a_warning_and_a_mark() {
    let (scratch, _) = study(
        "[[searches]]\nname = 'opt'\nalgorithm = 'hda'\n[[searches]]\nname = 'greedy'\nalgorithm = 'hdgbfs'\n\
         [[searches]]\nname = 'loose'\nalgorithm = 'pase'\nepsilon = 2",
    );
    for (reference, unlike) in [("greedy", ["astar", "loose", "opt"]), ("opt", ["gbfs", "greedy", "loose"])] {
        let reply = scratch.run(&format!("summarize out --reference {reference}")).exits(0);
        assert_eq!(marked(&scratch, "reference"), unlike);
        for search in unlike {
            assert!(reply.errors.contains(&format!("{search} in the cost that it promises")), "{reply:?}");
            assert!(line(&reply, &format!("{search} ")).contains('‡'));
        }
    }
    let (scratch, _) = study(
        "[[searches]]\nname = 'unit'\nalgorithm = 'hda'\n[[searches]]\nname = 'heavy'\nalgorithm = 'hda'\ntile_cost = 'heavy'",
    );
    assert!(scratch.run("summarize out --reference unit").exits(0).errors.contains("heavy in tile_cost"));
}

#[test]
fn a_baseline_that_could_pass_for_a_search_has_a_name_of_its_own() {
    for searches in [
        "[[searches]]\nalgorithm = 'tds'",
        "[[searches]]\nalgorithm = 'tds'\nthreads = [1, 4]",
        "[[searches]]\nalgorithm = 'tds'\nname = 'mine'",
        "[[searches]]\nalgorithm = 'hda'\n[baseline]\nalgorithm = 'hda'\nthreads = 1",
    ] {
        let (scratch, _) = study(searches);
        for row in [scratch.rows("out/summary.csv"), scratch.rows("out/instances.csv")].concat() {
            assert_eq!(row["search"].ends_with(" (baseline)"), row["threads"] == "1", "{row:?}");
            assert!(row["baseline_search"].ends_with(" (baseline)"));
        }
    }
}

#[test]
fn a_renamed_baseline_changes_no_row_and_can_be_the_reference_of_a_bundle() {
    let (scratch, _) = study("[[searches]]\nalgorithm = 'tds'");
    let runs = scratch.read("out/runs.csv");
    assert!(scratch.run("run a.toml --out out").exits(0).errors.contains(" 0 to go"));
    assert!(scratch.read("out/runs.csv") == runs && !runs.contains("(baseline)"));
    let baseline = scratch.rows("out/summary.csv")[0]["search"].clone();
    scratch.run(&format!("summarize out --reference '{baseline}'")).exits(0);
    assert_eq!(distinct(&scratch.rows("out/summary.csv"), "reference"), [baseline]);
    scratch.run("bundle out --out a.tar.gz").exits(0);
    scratch.run("verify a.tar.gz").exits(0);
}

#[test]
fn only_a_plug_in_with_borrowed_constants_is_marked() {
    let scratch = Scratch::for_example("custom_distribution");
    let searches = "[[searches]]\nalgorithm = 'hda'\ndistribution = ['zobrist', 'sparse']";
    let reply = scratch.write("a.toml", format!("{BOARD}{searches}")).run("run a.toml --out out").exits(0);
    assert_eq!(marked(&scratch, "uncalibrated"), ["hda sparse"]);
    assert!(line(&reply, "hda sparse").ends_with('§') && line(&reply, "§").contains("borrowed"));

    let flat = format!("expansion_time = '1us'\n{BOARD}{searches}");
    scratch.write("a.toml", flat).run("run a.toml --out out").exits(0);
    assert!(marked(&scratch, "uncalibrated").is_empty());
}
