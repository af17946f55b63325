//! Every parser on arbitrary bytes, and on good input with a few bytes changed: an error, never a panic.

use crate::experiment::csv_reader::{parse_table, read_table};
use crate::experiment::meta::Meta;
use crate::experiment::summary::Summary;
use crate::experiment::{Config, Plan, csv_writer, rows};
use crate::input::Source;
use crate::options::Settings;
use crate::random::Random;
use crate::registry::Registry;
use crate::run::{ModelFile, Outcome, Status};
use std::path::Path;

const CASES: usize = 1500;
const CONFIG: &str = "repeats = 2\ntime_limit = '1s'\n[[instances]]\nboard = ['1 0 2 3', '1 3 2 0']\n\
 [[searches]]\n\
                      algorithm = 'hda'\nthreads = [1, 2]\nweight = '3/2'\non = ['boards']\n[baseline]\n\
                      weight = 1\n";
const BOARDS: [&str; 5] = [
    "id,tiles,optimal,goal\n7,\"1 0 2 3\",1,snail\n",
    "3\n1 2 5\n3 4 0\n6 7 8\n\n125340678\n",
    "((1 2 5) (3 4 nil) (6 7 8) (2 3))",
    "2 2\nstarting positions for each tile:\n3\n0\n1\n2\ngoal positions:\n0\n1\n2\n3\n",
    "1: 1 2 5 / 3 4 0 3 # one\n",
];

fn mutated(good: &[u8], random: &mut Random) -> Vec<u8> {
    const WORDS: [&str; 14] = [
        "0",
        "-1",
        "9",
        "4294967296",
        "99999999999999999999",
        "1e9",
        "\n",
        " ",
        "\"",
        ",",
        "[",
        "é",
        "\u{feff}",
        "nan",
    ];
    if random.below(10) == 0 {
        return (0..random.below(200)).map(|_| random.word() as u8).collect();
    }
    let mut bytes = good.to_vec();
    for _ in 0..=random.below(3) {
        let start = random.below(bytes.len() + 1);
        let end = bytes.len().min(start + [0, 1, 1, 5, 1000][random.below(5)]);
        let new = match random.below(4) {
            0 => Vec::new(),
            1 => vec![random.word() as u8],
            2 => good[random.below(good.len())..].iter().take(random.below(30)).copied().collect(),
            _ => WORDS[random.below(WORDS.len())].as_bytes().to_vec(),
        };
        bytes.splice(start..end, new);
    }
    bytes
}

/// `read` must take `good`, and must refuse some of what is made of it.
fn feed(good: &[u8], read: impl Fn(&Path) -> bool) {
    let (file, mut random) = (tempfile::NamedTempFile::new().unwrap(), Random::new(0, "fuzzing"));
    let accepts = |bytes: &[u8]| {
        std::fs::write(file.path(), bytes).unwrap();
        let answer = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read(file.path())));
        answer.unwrap_or_else(|_| panic!("on {:?}", String::from_utf8_lossy(bytes)))
    };
    assert!(accepts(good), "{}", String::from_utf8_lossy(good));
    assert!((0..CASES).filter(|_| !accepts(&mutated(good, &mut random))).count() > CASES / 20);
}

fn plan(registry: &Registry, path: &Path) -> crate::Result<Plan> {
    Plan::new(registry, &Config::read(path, &registry.option_specs())?, "", None, &Default::default())
}

#[test]
fn no_instance_file_panics_its_domain() {
    let registry = Registry::new();
    for domain in &registry.domains {
        let settings = registry.resolve(Some(domain), &Settings::new().with("expansion_limit", 5)).unwrap();
        for good in domain.example.into_iter().chain(BOARDS.into_iter().filter(|_| domain.name == "tiles")) {
            feed(good.as_bytes(), |path| {
                let instances =
                    Source::open(path).and_then(|source| domain.instances(&[source], &Settings::new()));
                let problem =
                    instances.and_then(|instances| domain.problem(&instances.instances[0], &settings));
                let outcome = problem.and_then(|problem| {
                    registry.solve(&problem, &Settings::new().with("expansion_limit", 5))
                });
                outcome.inspect(|outcome| assert_ne!(outcome.status, Status::Crashed, "{outcome:?}")).is_ok()
            });
        }
    }
}

#[test]
fn no_config_or_cost_model_panics() {
    let registry = Registry::new();
    feed(CONFIG.as_bytes(), |path| plan(&registry, path).is_ok());
    feed(b"version = 1\n[[models]]\ndomain = 'tiles'\nexpansion_time = '90ns'\n", |path| {
        ModelFile::read(path).is_ok()
    });
}

#[test]
fn no_result_folder_panics_the_summary() {
    let (registry, config) = (Registry::new(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(config.path(), CONFIG).unwrap();
    let (plan, mut meta) = (plan(&registry, config.path()).unwrap(), Meta::new());
    meta.designs.push(plan.design.clone());
    let columns = plan.columns.runs.clone();
    let mut runs = csv_writer::line(&columns);
    for run in &plan.runs {
        let identity = rows::Identity {
            tag: "",
            set: "boards",
            search: "",
            variant: &plan.design.variants[run.variant].id,
            job: &plan.job(run),
            repeat: run.repeat,
        };
        let mut row = rows::row(&identity, &Outcome::new(Status::Solved, None));
        row.extend(
            ["cost", "search_s", "expanded"].map(|column| (column.to_owned(), (1 + run.repeat).into())),
        );
        runs.extend(csv_writer::row_line(&columns, &row));
    }
    feed(&runs, |path| read_table(path).and_then(|table| Summary::new(&meta, &table, Vec::new())).is_ok());
    let table = parse_table(&runs, Path::new("runs.csv")).unwrap();
    feed(&serde_json::to_vec(&meta).unwrap(), |path| {
        Meta::parse(&std::fs::read(path).unwrap())
            .and_then(|meta| Summary::new(&meta, &table, Vec::new()))
            .is_ok()
    });
}
