//! What users stored with a release must open, whole, in every later one. `tests/stored` holds a config,
//! a result folder and cached tables for each format version. Never write those files anew.

use crate::support::program::{Scratch, distinct};
use std::path::Path;

/// Copies the files of `from` and of its folders to `to` in `scratch`.
fn copy(from: &Path, to: &str, scratch: &Scratch) {
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = format!("{to}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            copy(&entry.path(), &target, scratch);
        } else {
            scratch.write(&target, std::fs::read(entry.path()).unwrap());
        }
    }
}

fn stored(version: u32) -> Scratch {
    let scratch = Scratch::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stored/{version}")), ".", &scratch);
    scratch
}

#[track_caller]
fn assert_resumes_and_gives_its_summary_again(scratch: &Scratch) {
    let (runs, summary) = (scratch.rows("folder/runs.csv"), scratch.rows("folder/summary.csv"));
    for command in ["summarize folder", "run study.toml --out folder"] {
        // Any run that had to be made again would be refused, since this is another executable.
        scratch.run(command).exits(0);
        for (file, old) in [("runs", &runs), ("summary", &summary)] {
            let new = scratch.rows(&format!("folder/{file}.csv"));
            assert!(old.len() == 8 && new.len() == 8);
            assert!(
                old.iter().zip(&new).all(|(old, new)| old.iter().all(|(column, cell)| new[column] == *cell)),
                "{file}"
            );
        }
    }
}

#[test]
fn version_1_opens_whole() {
    let scratch = stored(1);
    assert_resumes_and_gives_its_summary_again(&scratch);
    // Building a table would leave its lock.
    scratch.run("solve --board '1 2 5 / 3 4 0' --heuristic pdb --cache-dir cache").exits(0);
    assert_eq!(std::fs::read_dir(scratch.path("cache")).unwrap().count(), 2);
}

#[test]
fn version_2_opens_whole_with_its_replaced_rows() {
    let scratch = stored(2);
    assert_resumes_and_gives_its_summary_again(&scratch);
    assert_eq!(distinct(&scratch.rows("folder/runs.csv"), "build"), ["1", "2"]);
    scratch.run("summarize folder/replaced/1").exits(1);
    assert_eq!(distinct(&scratch.rows("folder/replaced/1/runs.csv"), "algorithm"), ["hda"]);
}

#[test]
fn version_2_opens_with_todays_defaults_and_a_cost_model_of_events() {
    let scratch = stored(2);
    let before = scratch.rows("events/runs.csv");
    assert!(scratch.run("run events.toml --out events").exits(0).errors.contains("0 to go"));
    let after = scratch.rows("events/runs.csv");
    assert!(before.iter().any(|row| row["flush"] == "urgent") && after.len() == before.len());
    assert!(
        before.iter().zip(&after).all(|(old, new)| old.iter().all(|(column, cell)| new[column] == *cell))
    );
}

#[test]
fn version_1_goes_on_with_the_defaults_that_it_began_with() {
    let scratch = stored(1);
    let more = "\n[[searches]]\nalgorithm = 'pbnf'\nbackend = 'sim'\nthreads = 3\n";
    scratch.write("study.toml", scratch.read("study.toml") + more);
    for (out, expected) in [("folder --allow-mixed", ["100ns", "1,2"]), ("fresh", ["", "auto"])] {
        scratch.run(&format!("run study.toml --out {out}")).exits(0);
        let rows = scratch.rows(&format!("{}/runs.csv", out.split(' ').next().unwrap()));
        let row = rows.iter().find(|row| row["algorithm"] == "pbnf" && row["domain"] == "tiles").unwrap();
        assert_eq!(
            ["expansion_time", "nblock_tiles"].map(|column| row.get(column).map_or("", String::as_str)),
            expected
        );
    }
}

#[test]
fn migrating_does_not_take_over_a_users_column() {
    let scratch = stored(1);
    let edited = scratch.read("folder/runs.csv").replace('\n', ",node7\n").replacen("node7", "hosts", 1);
    scratch
        .write("folder/runs.csv", &edited)
        .run("run study.toml --out folder")
        .refuses("give yours another name");
    assert_eq!(scratch.read("folder/runs.csv"), edited);
    scratch.run("summarize folder").exits(0);
}

#[test]
fn the_first_releases_example_programs_still_work() {
    let solve =
        |program: &str, line: &str| Scratch::for_example(program).run(line).exits(0).objects().remove(0);
    let sparse =
        "solve korf100 --select 12 --algorithm hda --distribution sparse --hashed-share 0.5 --format json";
    assert_eq!(solve("released_distribution", sparse)["cost"], 45);
    let pancakes = "solve --domain pancakes --board '4 6 2 5 1 3' --algorithm hda --threads 2 --format json";
    assert_eq!(solve("released_domain", pancakes)["cost"], 7);
}

#[test]
fn a_tag_with_todays_defaults_keeps_them_beside_rows_of_version_1() {
    let scratch = stored(1);
    scratch.run("run study.toml --tag new --out fresh").exits(0);
    scratch.run("summarize folder fresh --out both").exits(0);
    for tag in ["", "--tag new"] {
        assert!(
            scratch.run(&format!("run study.toml {tag} --out both")).exits(0).errors.contains(" 0 to go")
        );
    }
    scratch.run("run study.toml --out untagged").exits(0);
    scratch.run("summarize folder untagged --allow-mixed --out mixed").refuses("different defaults");
}

#[test]
fn a_stored_bundle_verifies_and_its_anytime_rows_open() {
    let scratch = stored(2);
    assert!(scratch.run("verify bundle.tar.gz").exits(0).out.contains("repeated 6 of 6 runs"));
    let bundle = flate2::read::GzDecoder::new(std::fs::File::open(scratch.path("bundle.tar.gz")).unwrap());
    tar::Archive::new(bundle).unpack(scratch.path("")).unwrap();
    let before = scratch.rows("parsearch-bundle/results/solutions.csv");
    scratch.run("summarize parsearch-bundle/results --out copy").exits(0);
    assert!(before.len() > 2 && scratch.rows("copy/solutions.csv") == before);
}

#[test]
fn a_folder_of_version_1_can_be_bundled_and_verified() {
    let scratch = stored(1);
    scratch.run("bundle folder --out a.tar.gz").exits(0);
    assert!(scratch.run("verify a.tar.gz").exits(0).out.contains("made its rows"));
}
