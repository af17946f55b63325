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

/// Every old cell of every table stays, and nothing is left to run.
#[track_caller]
fn assert_opens_whole(scratch: &Scratch, config: &str, folder: &str) {
    let files = ["runs", "workers", "solutions", "summary"].map(|file| format!("{folder}/{file}.csv"));
    let present = files.iter().filter(|file| scratch.path(file).exists());
    let tables: Vec<_> = present.map(|file| (file, scratch.rows(file))).collect();
    assert!(tables.len() >= 3 && tables.iter().all(|(_, rows)| rows.len() >= 3));
    let run = format!("run {config} --out {folder}");
    // The second run reads what the first has written.
    for command in [&format!("summarize {folder}"), &run, &run] {
        let errors = scratch.run(command).exits(0).errors;
        assert!(*command != run || errors.contains(" 0 to go"), "{errors}");
        for (file, old) in &tables {
            let new = scratch.rows(file);
            assert_eq!(old.len(), new.len(), "{file}");
            for (old, new) in old.iter().zip(&new) {
                for (column, cell) in old {
                    assert_eq!(&new[column], cell, "{file}: {column}");
                }
            }
        }
    }
}

#[test]
fn version_1_opens_whole() {
    let scratch = stored(1);
    assert_opens_whole(&scratch, "study.toml", "folder");
    // Building a table would leave its lock.
    scratch.run("solve --board '1 2 5 / 3 4 0' --heuristic pdb --cache-dir cache").exits(0);
    assert_eq!(std::fs::read_dir(scratch.path("cache")).unwrap().count(), 2);
}

#[test]
fn version_2_opens_whole_with_its_replaced_rows() {
    let scratch = stored(2);
    assert_opens_whole(&scratch, "study.toml", "folder");
    assert_eq!(distinct(&scratch.rows("folder/runs.csv"), "build"), ["1", "2"]);
    scratch.run("summarize folder/replaced/1").exits(1);
    assert_eq!(distinct(&scratch.rows("folder/replaced/1/runs.csv"), "algorithm"), ["hda"]);
}

#[test]
fn version_2_opens_whole_with_a_cost_model_of_events() {
    assert_opens_whole(&stored(2), "events.toml", "events");
}

#[test]
fn version_3_opens_whole_with_its_shards_and_the_rows_of_an_earlier_config() {
    let scratch = stored(3);
    assert_opens_whole(&scratch, "study.toml", "folder");
    assert!(scratch.run("run earlier.toml --out folder --shard 1/2").errors.contains(" 0 to go"));
}

#[test]
fn version_1_names_its_defaults_and_takes_no_rows_with_todays() {
    let scratch = stored(1);
    let errors = scratch.run("run study.toml --out folder").exits(0).errors;
    let expected =
        ["expansion_time (was 100ns, is now unset)", "flush (was interval", "--tag", "--rerun astar,hda"];
    assert!(expected.iter().all(|words| errors.contains(words)), "{errors}");
    scratch.write("study.toml", format!("repeats = 2\n{}", scratch.read("study.toml")));
    scratch.run("run study.toml --out folder --allow-mixed").refuses("expansion_time (was 100ns");
    scratch.run("run study.toml --out folder --allow-mixed --rerun astar,hda").exits(0);
    assert_eq!(distinct(&scratch.rows("folder/runs.csv"), "expansion_time"), [""]);
    assert_eq!(scratch.rows("folder/replaced/1/runs.csv").len(), 8);
}

#[test]
fn version_2_tells_a_changed_config_from_a_changed_default() {
    let scratch = stored(2);
    let ids = |scratch: &Scratch| {
        let planned = scratch.run("run study.toml --out folder --dry-run").exits(0).out;
        let stored = scratch.read("folder/runs.csv");
        planned.lines().filter(|line| stored.contains(&line[..16])).count()
    };
    assert_eq!(ids(&scratch), 8);
    scratch.write("study.toml", scratch.read("study.toml").replace("tie_breaking = \"fifo\"", ""));
    assert_eq!(ids(&scratch), 4);
}

#[test]
fn a_cost_model_of_version_1_gives_its_flat_model() {
    let scratch = Scratch::new();
    let model = "version = 1\n[[models]]\nalgorithm = 'astar'\ndomain = 'tiles'\nexpansion_time = '81ns'\n\
        heuristic = 'manhattan'\n";
    let solve = "solve --board '1 0 2 3' --backend sim --cost-model model.toml --format json";
    assert_eq!(scratch.write("model.toml", model).run(solve).exits(0).objects()[0]["expansion_time"], "81ns");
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
    let resume = "run parsearch-bundle/config.toml --out parsearch-bundle/results";
    assert!(scratch.run(resume).exits(0).errors.contains(" 0 to go"));
    scratch.run("summarize parsearch-bundle/results --out copy").exits(0);
    assert!(before.len() > 2 && scratch.rows("copy/solutions.csv") == before);
}

#[test]
fn a_folder_of_version_1_can_be_bundled_and_verified() {
    let scratch = stored(1);
    scratch.run("bundle folder --out a.tar.gz").exits(0);
    assert!(scratch.run("verify a.tar.gz").exits(0).out.contains("made its rows"));
}

#[test]
fn version_4_opens_whole_with_its_topology_and_its_machine() {
    let scratch = stored(4);
    let (verdict, rows) = (scratch.read("folder/validation.txt"), scratch.rows("folder/validation.csv"));
    assert_opens_whole(&scratch, "study.toml", "folder");
    assert_eq!(scratch.rows("folder/validation.csv"), rows);
    // The verdict is written anew, and only the rounding of its times may differ.
    let factors = |text: &str| text.split(':').next().unwrap().to_owned();
    assert_eq!(factors(&scratch.read("folder/validation.txt")), factors(&verdict));
    assert!(scratch.read("folder/meta.json").contains("\"hardware_threads\": 2"));
    let solve =
        "solve --board '1 0 2 3' --algorithm hda --backend sim --cost-model cost-model.toml --format json";
    let row = &scratch.run(solve).exits(0).objects()[0];
    assert!(
        row["workers_per_node"] == 32 && row["parent_ns"] == 0 && row["cross_node_line_ns"] == 250,
        "{row}"
    );
}
