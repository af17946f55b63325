//! `bundle` and `verify`.

use crate::support::program::Scratch;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use std::collections::BTreeMap;
use std::io::Read;

type Files = BTreeMap<String, String>;

const MODEL: &str = "version = 2\nparts = [{ nanoseconds = { latency = 150.0 }, of = {}, spread = {} }]\n";
const RUNS: &str = "parsearch-bundle/results/runs.csv";

/// A study whose config names a map, a scenario, a cost model and a cache by their absolute paths.
fn study() -> Scratch {
    let scratch = Scratch::new();
    let grid = "generate grid --size 30x30 --seed 3";
    scratch.write("in puts/generated.map", scratch.run(&format!("{grid} --part map")).out);
    scratch.write("in puts/a.scen", scratch.run(&format!("{grid} --count 2 --part scenario")).out);
    scratch.write("in puts/model.toml", MODEL);
    let config = format!(
        "backend = ['threads', 'sim']\ncost_model = '{0}/model.toml'\nlauncher = ['/opt/some-one/mpirun']\n\
         [[instances]]\ninput = '{0}/a.scen'\n\
         [[instances]]\nboard = '8 0 6 5 4 7 2 3 1'\nheuristic = 'pdb'\ncache_dir = '{0}/cache'\n\
         [[searches]]\nalgorithm = ['hda', 'kpgbfs']\nthreads = 2\n\
         [[searches]]\nalgorithm = 'pbnf'\nthreads = 2\nweight = 2\nanytime = [true, false]\n",
        scratch.path("in puts").display()
    );
    scratch.write("configs/study.toml", config).run("run configs/study.toml --out out").exits(0);
    scratch
}

fn files_of(bytes: &[u8]) -> Files {
    let mut files = Files::new();
    for entry in tar::Archive::new(GzDecoder::new(bytes)).entries().unwrap() {
        let (mut entry, mut text) = (entry.unwrap(), String::new());
        entry.read_to_string(&mut text).unwrap();
        files.insert(entry.path().unwrap().display().to_string(), text);
    }
    files
}

fn bundle_of(scratch: &Scratch) -> Vec<u8> {
    scratch.run("bundle out --out a.tar.gz").exits(0);
    std::fs::read(scratch.path("a.tar.gz")).unwrap()
}

/// An archive with any names, kinds and claimed sizes, which the `tar` crate would not write.
fn archive<'a>(entries: impl IntoIterator<Item = (&'a str, tar::EntryType, u64, &'a str)>) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, kind, size, text) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_mode(0o644);
        header.set_cksum();
        builder.append(&header, text.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

fn repacked(files: &Files) -> Vec<u8> {
    archive(files.iter().map(|(name, text)| (&**name, tar::EntryType::Regular, text.len() as u64, &**text)))
}

/// Adds `amount` to a cell of the first row that has all the `cells`, and gives that row's run.
fn change(table: &mut String, cells: &[(&str, &str)], column: &str, amount: f64) -> String {
    let mut lines: Vec<Vec<String>> = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(table.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect();
    let header = lines[0].clone();
    let at = |column: &str| header.iter().position(|name| name == column).unwrap();
    let row = lines[1..]
        .iter_mut()
        .find(|row| cells.iter().all(|&(column, text)| row[at(column)] == text))
        .unwrap();
    row[at(column)] = (row[at(column)].parse::<f64>().unwrap() + amount).to_string();
    let id = row[at("run_id")].clone();
    let mut writer = csv::Writer::from_writer(Vec::new());
    for line in lines {
        writer.write_record(line).unwrap();
    }
    *table = String::from_utf8(writer.into_inner().unwrap()).unwrap();
    id
}

#[test]
fn a_bundle_has_no_absolute_path_and_verifies_once_its_inputs_are_gone() {
    let scratch = study();
    let (bundle, rows) = (bundle_of(&scratch), scratch.rows("out/runs.csv").len());
    assert!(bundle == bundle_of(&scratch));
    let files = files_of(&bundle);
    let home = scratch.path("").display().to_string();
    for (name, text) in &files {
        assert!(!text.contains(home.trim_end_matches('/')) && !text.contains("some-one"), "{name}");
    }
    assert!(files["parsearch-bundle/config.toml"].contains("input = 'a.scen'"));
    assert!(files.iter().any(|(name, text)| name.ends_with("model.toml") && text == MODEL));
    scratch.write("in puts/model.toml", MODEL.replace("150", "151"));
    assert!(
        scratch.run("bundle out --out b.tar.gz").exits(0).errors.contains("no longer gives the constants")
    );
    drop(scratch);

    let elsewhere = Scratch::new();
    let out = elsewhere.write("a.tar.gz", &bundle).run("verify a.tar.gz").exits(0).out;
    let half = rows / 2;
    assert!(
        out.contains(&format!("{rows} of {rows} runs: {half} simulated ones agree exactly, {half} others")),
        "{out}"
    );
    assert!(
        elsewhere.run("verify a.tar.gz --sample 3").exits(0).out.contains(&format!("repeated 3 of {rows}"))
    );
}

#[test]
fn a_changed_count_or_cost_is_found_by_repeating_its_run() {
    let scratch = study();
    let (mut runs, mut workers) = (scratch.read("out/runs.csv"), scratch.read("out/workers.csv"));
    let count = change(&mut runs, &[("backend", "sim"), ("algorithm", "hda")], "generated", 1.0);
    let cost = change(&mut runs, &[("backend", "threads"), ("algorithm", "hda")], "cost", 1.0);
    // A greedy search promises no cost, and no search a measured count.
    change(&mut runs, &[("backend", "threads"), ("algorithm", "kpgbfs")], "cost", 100.0);
    change(&mut runs, &[("backend", "threads"), ("algorithm", "pbnf")], "expanded", 5.0);
    let worker = change(&mut runs, &[("backend", "sim"), ("algorithm", "pbnf")], "expanded", 0.0);
    change(&mut workers, &[("run_id", &worker)], "expanded", 1.0);
    scratch.write("out/runs.csv", runs).write("out/workers.csv", workers);
    bundle_of(&scratch);

    let out = scratch.run("verify a.tar.gz").exits(1).out;
    for (id, words) in
        [(count, "generated is"), (cost, "promises the optimum"), (worker, "workers.csv, expanded")]
    {
        assert!(out.lines().any(|line| line.contains(&id) && line.contains(words)), "{words}: {out}");
    }
    assert!(out.contains("and 3 differ") && out.ends_with("not verified\n"), "{out}");
}

#[test]
fn a_change_after_packing_is_found_and_another_version_is_named() {
    let scratch = study();
    let mut files = files_of(&bundle_of(&scratch));
    scratch.write("b.tar.gz", repacked(&files)).run("verify b.tar.gz --sample 1").exits(0);
    change(files.get_mut(RUNS).unwrap(), &[("backend", "threads")], "expanded", 1.0);
    let meta = files.get_mut("parsearch-bundle/results/meta.json").unwrap();
    *meta = meta.replace(env!("CARGO_PKG_VERSION"), "0.0.7");
    let out = scratch.write("b.tar.gz", repacked(&files)).run("verify b.tar.gz --sample 1").exits(1).out;
    assert!(out.contains("results/runs.csv has changed") && out.contains("version 0.0.7"), "{out}");
    assert!(out.contains("results/summary.csv does not follow from the rows"), "{out}");

    files.insert("parsearch-bundle/bundle.json".to_owned(), r#"{"format_version": 2}"#.to_owned());
    scratch.write("b.tar.gz", repacked(&files)).run("verify b.tar.gz").refuses("needs a newer parsearch");
}

#[test]
fn whatever_the_manifest_does_not_list_is_named_and_fails_the_bundle() {
    let scratch = Scratch::new();
    scratch.write("a.toml", "backend = 'sim'\n[[instances]]\nboard = '1 0 2 3'\n");
    scratch.run("run a.toml --out out").exits(0);
    let bundle = bundle_of(&scratch);
    let files = files_of(&bundle);
    let fails_with = |bytes: Vec<u8>, words: &str| {
        let out = scratch.write("b.tar.gz", bytes).run("verify b.tar.gz").exits(1).out;
        assert!(out.contains(words) && out.ends_with("not verified\n"), "{words}: {out}");
    };
    for (name, words) in [
        ("parsearch-bundle/results/report.html", "results/report.html was added"),
        ("parsearch-bundle/.hidden", ".hidden was added"),
        ("parsearch-bundle/results/RUNS.csv", "results/RUNS.csv"),
        ("notes.txt", "notes.txt lies beside"),
        (RUNS, "runs.csv is in the archive more than once"),
        ("./parsearch-bundle//results/./runs.csv", "runs.csv is in the archive more than once"),
        ("parsearch-bundle/bundle.json", "bundle.json is in the archive more than once"),
    ] {
        // It comes first, so that the packed file of its name takes its place on the disk.
        let entries = [(name, "")].into_iter().chain(files.iter().map(|(name, text)| (&**name, &**text)));
        let entries = entries.map(|(name, text)| (name, tar::EntryType::Regular, text.len() as u64, text));
        fails_with(archive(entries), words);
    }
    fails_with([&bundle[..], &bundle].concat(), "more data follows");
    let mut fewer = files.clone();
    fewer.remove("parsearch-bundle/config.toml");
    fails_with(repacked(&fewer), "config.toml is listed in bundle.json, and is missing");

    // This is how `tar -czf b.tar.gz .` packs the same files again from inside their folder.
    let inside: Files =
        files.into_iter().map(|(name, text)| (name.replace("parsearch-bundle", "."), text)).collect();
    scratch.write("b.tar.gz", repacked(&inside)).run("verify b.tar.gz").exits(0);
}

#[test]
fn an_archive_that_leaves_its_folder_or_is_too_large_is_refused() {
    use tar::EntryType::{Link, Regular, Symlink};
    let scratch = Scratch::new();
    let outside = scratch.path("outside").display().to_string();
    for (name, kind, size, words) in [
        ("parsearch-bundle/../../outside", Regular, 0, "points outside"),
        (&outside, Regular, 0, "points outside"),
        ("parsearch-bundle/results", Symlink, 0, "is a link"),
        ("parsearch-bundle/results", Link, 0, "is a link"),
        ("parsearch-bundle/large", Regular, 2 << 30, "1 GiB"),
        ("other", Regular, 0, "bundle.json"),
    ] {
        scratch.write("a.tar.gz", archive([(name, kind, size, "")])).run("verify a.tar.gz").refuses(words);
    }
    assert!(!scratch.path("outside").exists());
    scratch.write("a.tar.gz", "no archive, only some text").run("verify a.tar.gz").refuses("is no bundle");
}

#[test]
fn bundling_needs_the_inputs_that_were_run_and_overwrites_nothing_else() {
    let scratch = Scratch::new();
    scratch
        .write("a/boards.txt", "1 2 5 3 4 0 6 7 8\n")
        .write("a/study.toml", "[[instances]]\ninput = 'boards.txt'\n");
    scratch.run("run a/study.toml --out first").exits(0);
    scratch.run("bundle first --out a/boards.txt").refuses("exists and is no bundle");
    scratch.run("summarize first --out deep/copy").exits(0);
    scratch.run("bundle deep/copy --out a.tar.gz").exits(0);
    std::fs::rename(scratch.path("a"), scratch.path("b")).unwrap();
    scratch.run("bundle first --out a.tar.gz").refuses("--config-folder");
    scratch.run("bundle first --out a.tar.gz --config-folder b").exits(0);
    scratch.write("b/boards.txt", "1 2 0 3 4 5 6 7 8\n");
    scratch.run("bundle first --out a.tar.gz --config-folder b").refuses("has changed since it was run");
}
