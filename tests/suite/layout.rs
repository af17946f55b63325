//! The rules of `docs/architecture.md` about which file may import which.

use parsearch::Registry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

// Compiled here, outside the crate, these can use nothing but its public items.
#[path = "../../src/algorithms/astar.rs"]
mod astar;
#[path = "../../src/algorithms/bidirectional/mod.rs"]
mod bidirectional;
#[path = "../../src/algorithms/blind.rs"]
mod blind;
#[path = "../../src/algorithms/greedy/mod.rs"]
mod greedy;
#[path = "../../src/algorithms/hda.rs"]
mod hda;
#[path = "../../src/algorithms/pase/mod.rs"]
mod pase;
#[path = "../../src/algorithms/pbnf/mod.rs"]
mod pbnf;
#[path = "../../src/algorithms/pem/mod.rs"]
mod pem;
#[path = "../../src/algorithms/pra.rs"]
mod pra;
#[path = "../../src/algorithms/rounds/mod.rs"]
mod rounds;
#[path = "../../src/algorithms/shared_queues.rs"]
mod shared_queues;
#[path = "../../src/algorithms/tds/mod.rs"]
mod tds;

/// Each group imports only from itself and from later groups. Modules of one group do not import each other,
/// but for those of the last.
const LAYERS: [&[&str]; 11] = [
    &["cli"],
    &["experiment"],
    &["run"],
    &["registry"],
    &["algorithms", "distributions", "domains"],
    &["backend"],
    &["kit"],
    &["engine"],
    &["nodes"],
    &["metrics"],
    &["options", "input", "machine", "random", "error", "upgrade"],
];

type Module = Vec<String>;

/// The code of each module, without comments and unit tests.
fn sources() -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut sources, mut paths) = (BTreeMap::new(), vec![root.clone()]);
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let parts = path.strip_prefix(&root).unwrap().with_extension("");
        let module: Module =
            parts.iter().map(|part| part.display().to_string()).filter(|part| part != "mod").collect();
        if !["lib", "main", "fuzzing", "tests"].contains(&&**module.last().unwrap()) {
            let text = std::fs::read_to_string(path).unwrap();
            let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            sources.insert(
                module,
                lines.map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join("\n"),
            );
        }
    }
    sources
}

/// Every path in a tree such as `a::{b, c::{self, d}}` at the start of `text`, and the text after it.
fn paths_in<'a>(text: &'a str, prefix: &[String], paths: &mut Vec<Module>) -> &'a str {
    let mut text = text.trim_start();
    if let Some(inner) = text.strip_prefix('{') {
        text = inner;
        while !text.trim_start().starts_with('}') {
            text = paths_in(text, prefix, paths).trim_start().trim_start_matches(',');
        }
        return &text.trim_start()[1..];
    }
    let (name, rest) =
        text.split_at(text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap());
    let path: Module = prefix.iter().cloned().chain((name != "self").then(|| name.to_owned())).collect();
    match rest.strip_prefix("::").filter(|rest| !rest.starts_with('<')) {
        Some(rest) => paths_in(rest, &path, paths),
        None => {
            paths.push(path);
            rest
        }
    }
}

/// The paths from the crate's root that a module's code names. Its re-exports are among them.
fn named_paths(module: &Module, code: &str, sources: &BTreeMap<Module, String>) -> Vec<Module> {
    let children =
        sources.keys().filter(|other| other.len() == module.len() + 1 && other.starts_with(module));
    let mut starts = vec![("crate", Vec::new()), ("super", module[..module.len() - 1].to_vec())];
    starts.extend(children.map(|child| (&*child[module.len()], child.clone())));
    let mut paths = Vec::new();
    for (word, prefix) in starts {
        for (position, found) in code.match_indices(&format!("{word}::")) {
            if !code[..position].ends_with(|letter: char| letter.is_alphanumeric() || "_:".contains(letter)) {
                paths_in(&code[position + found.len()..], &prefix, &mut paths);
            }
        }
    }
    paths
}

/// For each module, the modules that it imports from.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let sources = sources();
    let file_of = |path: Module| {
        let file =
            (1..=path.len()).rev().map(|len| path[..len].to_vec()).find(|file| sources.contains_key(file));
        file.unwrap_or_else(|| panic!("{path:?} goes through lib.rs"))
    };
    let imports_of = |(module, code): (&Module, &String)| {
        let files = named_paths(module, code, &sources).into_iter().map(file_of);
        (module.clone(), files.filter(|file| file != module).collect())
    };
    sources.iter().map(imports_of).collect()
}

#[test]
fn imports_point_down_the_layers() {
    let layer = |module: &Module| LAYERS.iter().position(|layer| layer.contains(&&*module[0])).unwrap();
    let imports = imports();
    assert!(imports[&["run", "drive"].map(str::to_owned).to_vec()].contains(&vec!["engine".to_owned()]));
    for (module, imported) in &imports {
        for other in imported.iter().filter(|other| other[0] != module[0]) {
            let are_both_last = layer(module) == layer(other) && layer(module) + 1 == LAYERS.len();
            assert!(layer(module) < layer(other) || are_both_last, "{module:?} imports {other:?}");
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let imports = imports();
    let modules: Vec<&Module> = imports.keys().collect();
    let mut groups =
        pathfinding::prelude::strongly_connected_components(&modules, |&module| &imports[module]);
    assert!(groups.len() > 100);
    groups.retain(|group| group.len() > 1);
    assert!(groups.is_empty(), "{groups:?}");
}

#[test]
fn every_search_but_ida_works_when_compiled_outside_the_crate() {
    let mut files: Vec<String> = sources()
        .into_keys()
        .filter(|module| module.len() == 2 && module[0] == "algorithms")
        .map(|module| module[1].clone())
        .collect();
    files.retain(|file| !include_str!("layout.rs").contains(&format!("\nmod {file};")));
    assert_eq!(files, ["ida"]);

    let entries = [
        ("astar", astar::entry()),
        ("hda", hda::entry()),
        ("pra", pra::entry()),
        ("pbnf", pbnf::entry()),
        ("pase", pase::pase()),
        ("epase", pase::epase()),
        ("tds", tds::entry()),
        ("bae", bidirectional::bae()),
        ("mm", bidirectional::mm()),
        ("nbs", bidirectional::nbs()),
        ("hdbae", bidirectional::hdbae()),
        ("batch-astar", rounds::batch_astar()),
        ("k-focal", rounds::k_focal()),
        ("gbfs", greedy::gbfs()),
        ("kpgbfs", greedy::kpgbfs()),
        ("hdgbfs", greedy::hdgbfs()),
        ("puhf", greedy::puhf()),
        ("obat", greedy::obat()),
        ("spa", shared_queues::spa()),
        ("multiqueue", shared_queues::multiqueue()),
        ("bfs", blind::bfs()),
        ("dfs", blind::dfs()),
    ];
    // These cannot be simulated.
    let registry = Registry::new().with_search(pem::pem_astar()).with_search(pem::pem_bae());
    let graph = crate::support::graph::Graph::new(&[(0, 1, 2), (1, 2, 3), (0, 2, 6)]);
    for name in ["pem-astar", "pem-bae"] {
        let settings = parsearch::Settings::new().with("algorithm", name);
        assert_eq!(registry.solve(&graph.bidirectional_problem(), &settings).unwrap().cost, Some(5));
    }
    for (name, entry) in entries {
        let settings = parsearch::Settings::new().with("algorithm", name);
        Registry::new()
            .with_search(entry)
            .check_search(&settings, 500)
            .unwrap_or_else(|error| panic!("{error}"));
    }
}

/// `tests/programs/domains.rs` compiles them outside the crate, which also rules out private methods and fields.
#[test]
fn built_in_domains_name_only_public_items() {
    let imports = imports();
    let domains: Vec<_> = imports.iter().filter(|(module, _)| module[0] == "domains").collect();
    assert!(domains.len() > 50);
    for (module, imported) in domains {
        assert!(imported.iter().all(|other| other[0] == "domains"), "{module:?} imports {imported:?}");
    }
}

#[test]
fn experiments_name_no_domain_and_no_search() {
    let names = [
        "tiles", "grid", "msa", "planning", "rotation", "astar", "hda", "pbnf", "pase", "ida", "goal",
        "start",
    ];
    for (module, code) in sources().iter().filter(|(module, _)| module[0] == "experiment") {
        assert!(names.iter().all(|name| !code.contains(&format!("\"{name}\""))), "{module:?}");
    }
}
