//! What users stored with a release must open, whole, in every later one. `tests/stored` holds a config,
//! a result folder and cached tables for each format version. Never write those files anew.

use crate::support::program::Scratch;

#[test]
fn version_1_resumes_and_gives_its_summary_again() {
    let scratch = Scratch::new();
    for folder in ["", "folder", "cache"] {
        let stored = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/1").join(folder);
        for file in std::fs::read_dir(stored)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_file())
        {
            scratch.write(
                &format!("./{folder}/{}", file.file_name().unwrap().display()),
                std::fs::read(&file).unwrap(),
            );
        }
    }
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
    // Building a table would leave its lock.
    scratch.run("solve --board '1 2 5 / 3 4 0' --heuristic pdb --cache-dir cache").exits(0);
    assert_eq!(std::fs::read_dir(scratch.path("cache")).unwrap().count(), 2);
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
