//! The simulator's constants: shipped, given and calibrated.

use crate::support::program::{Object, Scratch, distinct, run};
use crate::support::solve;
use parsearch::Problem;
use parsearch::domain::{Cost, Domain, Heuristic};

const EVENTS: [&str; 11] = [
    "step",
    "batch",
    "parent",
    "successor",
    "look_up",
    "queue",
    "evaluation",
    "heuristic_work",
    "owner",
    "sharing",
    "shared_write",
];

/// Options under which only `event` takes time: a millisecond.
fn only(event: &str) -> String {
    let each = EVENTS.map(|name| format!("{name}_ns={}", if name == event { 1e6 } else { 0.0 }));
    format!(
        "backend=sim algorithm=hda distribution=hash message_time=0 node_time=0 latency=0 {}",
        each.join(" ")
    )
}

/// The start has a thousand successors, of which the last leads to the goal.
#[derive(Clone, Default)]
struct Fan {
    work: u64,
}

impl Domain for Fan {
    type State = u64;
    fn start(&self) -> u64 {
        0
    }
    fn is_goal(&self, state: u64) -> bool {
        state == 2000
    }
    fn successors(&self, state: u64, mut emit: impl FnMut(u64, Cost)) {
        for next in 1..=1000 * u64::from(state == 0) {
            emit(next, 1);
        }
        if state == 1000 {
            emit(2000, 1);
        }
    }
    fn move_name(&self, _: u64, to: u64) -> String {
        to.to_string()
    }
}

impl Heuristic<u64> for Fan {
    fn estimate(&mut self, _: u64) -> Cost {
        self.work += 3;
        0
    }
    fn is_costly(&self) -> bool {
        true
    }
    fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }
}

#[test]
fn each_event_is_charged_as_often_as_it_happens_and_to_the_worker_that_has_it() {
    let problem = Problem::builder(Fan::default()).heuristic(Fan::default());
    let milliseconds = |event, workers| {
        (1e3 * solve(&problem, &format!("{} threads={workers}", only(event))).figure("virtual_s").unwrap())
            .round()
    };
    // The start is evaluated once, before the workers begin.
    let alone =
        ["parent", "successor", "owner", "evaluation", "heuristic_work"].map(|event| milliseconds(event, 1));
    assert_eq!(alone, [1001.0, 1001.0, 1001.0, 1001.0, 3003.0]);
    // One worker generates the successors, and their owners evaluate them.
    assert!(milliseconds("successor", 10) >= 1000.0);
    assert!((100.0..150.0).contains(&milliseconds("evaluation", 10)));
}

fn simulated(scratch: &Scratch, options: &str) -> Object {
    scratch
        .run(&format!("solve korf100 --select 12 --backend sim --format json {options}"))
        .exits(0)
        .objects()
        .remove(0)
}

#[test]
fn every_built_in_part_has_shipped_constants() {
    let scratch = Scratch::new();
    let inputs = [
        ("tiles --size 3x3 --walk 10", "tiles", "manhattan linear-conflict pdb zero"),
        ("grid --size 20x20", "grid", "distance zero"),
        ("msa --sequences 3 --length 8", "msa", "pairwise zero"),
        ("planning --kind blocks --size 3", "planning", "blind hmax lmcut pdb hadd ff zero"),
        ("", "rotation", "count exact zero"),
        ("pancake --size 5", "pancake", "gap zero"),
        ("hanoi --size 4", "hanoi", "pdb zero"),
        ("graph --vertices 50 --count 1", "graph", "distance zero"),
    ];
    let list = run("list").exits(0).out;
    let names = |heading: &str| -> Vec<&str> {
        let lines = list.lines().skip_while(|line| !line.starts_with(heading)).skip(1);
        lines.take_while(|line| !line.is_empty()).filter_map(|line| line.split_whitespace().next()).collect()
    };
    // Nobody knows beforehand what a user's function costs.
    let has_constants = |name: &&str| *name == "python" || inputs.iter().any(|input| input.2.contains(name));
    assert!(names("Heuristics").iter().all(has_constants));
    let mut searches: Vec<String> =
        names("Searches").iter().map(|name| format!("algorithm = '{name}'")).collect();
    searches.extend(
        names("Distributions").iter().map(|name| format!("algorithm = 'hda'\ndistribution = '{name}'")),
    );
    let mut planned = 0;
    for (generate, domain, heuristics) in inputs {
        let text = match generate {
            "" => "1 1 1 1 3 2 3 2 3 1 3 2 2 3 1 2 2 2 3 1 2 1 3 3".to_owned(),
            _ => run(&format!("generate {generate}")).exits(0).out,
        };
        // A heuristic's constants are apart from a search's, so each needs only one partner.
        let heuristics: Vec<&str> = heuristics.split(' ').collect();
        let of_searches = searches.iter().map(|search| (heuristics[0], search));
        for (heuristic, search) in of_searches.chain(heuristics.iter().map(|&name| (name, &searches[0]))) {
            let set =
                format!("[[instances]]\ninput = 'input'\ndomain = '{domain}'\nheuristic = '{heuristic}'");
            let has_one_form =
                ["'bfs'", "'dfs'", "'batch-astar'", "'k-focal'"].iter().any(|name| search.contains(name));
            let forms = if has_one_form { "" } else { "form = ['tuned', 'published']\n" };
            scratch
                .write("input", &text)
                .write("all.toml", format!("backend = 'sim'\n{forms}{set}\n[[searches]]\n{search}"));
            let reply = scratch.run("run all.toml --dry-run");
            assert!(!reply.errors.contains("no constants"), "{}", reply.errors);
            planned += usize::from(reply.code == Some(0));
        }
    }
    assert!(planned > 150, "{planned}");
}

#[test]
fn a_plug_in_borrows_constants_and_is_told_to_calibrate() {
    let scratch = Scratch::for_example("custom_search");
    let line = "solve korf100 --select 12 --backend sim --threads 4 --algorithm";
    let warning = scratch.run(&format!("{line} stealing")).exits(0).errors;
    assert!(warning.contains("algorithm stealing") && warning.contains("`calibrate`"), "{warning}");
    for quiet in ["hda", "stealing --expansion-time 100ns"] {
        assert_eq!(scratch.run(&format!("{line} {quiet}")).exits(0).errors, "");
    }
    scratch.write(
        "own.toml",
        "backend = 'sim'\n[[instances]]\nboard = '1 0 2 3'\n[[searches]]\nalgorithm = 'stealing'",
    );
    scratch.run("run own.toml").exits(0);
    assert!(scratch.rows("results/own/notices.csv").iter().any(|notice| notice["kind"] == "uncalibrated"));
}

#[test]
fn a_slowdown_multiplies_the_time_of_a_sequential_search() {
    let time = |options| simulated(&Scratch::new(), options).number("virtual_s");
    assert!((time("--slowdown 7") / time("") - 7.0).abs() < 0.01);
}

#[test]
fn a_flat_model_charges_each_expansion_alike() {
    let scratch = Scratch::new();
    scratch.write("old.toml", "version = 1\n[[models]]\ndomain = 'tiles'\nheuristic = 'manhattan'\nalgorithm = 'astar'\nexpansion_time = '1ms'");
    for options in ["--expansion-time 1ms", "--cost-model old.toml"] {
        let row = simulated(&scratch, options);
        assert!((1e3 * row.number("virtual_s") - row.number("expanded")).abs() < 0.01);
    }
    scratch
        .run("solve korf100 --backend sim --expansion-time 1ms --look-up-ns 5")
        .refuses("look_up_ns is not used");
}

#[test]
fn a_stored_model_of_version_2_gives_its_constants_and_a_faulty_one_its_cause() {
    let (scratch, stored) = (Scratch::new(), include_str!("../stored/2/cost-model.toml"));
    let row = simulated(
        scratch.write("model.toml", stored),
        "--cost-model model.toml --algorithm hda --threads 4 --queue-ns 7",
    );
    let constants = ["look_up_ns", "owner_ns", "queue_ns"].map(|column| row.number(column));
    assert!(
        constants == [30.1, 5.98, 7.0] && row["message_time"] == "549ns" && row["latency"] == "291ns",
        "{row}"
    );
    assert!(!row.0.contains_key("miss_ns"), "its look_up_ns includes the misses: {row}");
    for (from, to, cause) in [
        ("look_up_ns = 30.1", "lookup_ns = 30.1", "look_up_ns"),
        ("look_up_ns = 30.1", "look_up_ns = -1.0", "look_up_ns must be"),
        ("look_up_ns = 30.1", "look_up_ns = nan", "look_up_ns must be"),
        ("version = 2", "version = 5", "version 5"),
        (
            "version = 2",
            "version = 4\nmachine = { workers_per_node = 0 }",
            "machine: workers_per_node must be",
        ),
        ("version = 2", "version = 4\nmachine = { sockets = 2 }", "sockets"),
        ("\"zobrist\"", "\"graz\"", "two parts"),
        ("\"zobrist\"", "\"other\"", "no model for domain tiles, heuristic manhattan, distribution zobrist"),
    ] {
        scratch.write("model.toml", stored.replacen(from, to, 1));
        scratch
            .run("solve korf100 --select 12 --backend sim --algorithm hda --cost-model model.toml")
            .refuses(cause);
    }
}

#[test]
fn calibration_writes_a_model_that_the_simulator_reads() {
    let scratch = Scratch::new();
    let calibrate =
        |options: &str| scratch.run(&format!("calibrate korf100 --select 12 --out model.toml {options}"));
    if std::thread::available_parallelism().unwrap().get() < 2 {
        return calibrate("").refuses("two cores");
    }
    assert!(calibrate("--distribution perfect").exits(0).errors.contains('±'));
    calibrate("--algorithm pbnf").exits(0);
    let text = scratch.read("model.toml");
    // The machine, the heuristic, three searches and a distribution.
    assert_eq!(text.matches("spread").count(), 6, "{text}");
    for (search, constant) in
        [("hda --distribution perfect", "owner_ns"), ("pbnf", "look_up_ns"), ("astar", "look_up_ns")]
    {
        let row = simulated(&scratch, &format!("--cost-model model.toml --algorithm {search}"));
        assert!(text.contains(&format!("{constant} = {:?}", row.number(constant))), "{row} from {text}");
    }
    scratch
        .write("notes.txt", "mine\n")
        .run("calibrate korf100 --out notes.txt")
        .refuses("notes.txt:1: this is no cost model");
    calibrate("--threads 4096").refuses("a core for each thread");
    calibrate("--latency 1us").refuses("no calibration run uses latency");
    scratch.run("calibrate --board '1 0 2 3' --out none.toml").refuses("too few to time");
    assert!(!scratch.path("none.toml").exists());
}

#[test]
fn a_slow_link_delays_only_the_messages_between_machines() {
    let time = |options: &str| {
        let line = "solve korf100 --select 1 --backend sim --algorithm hda --threads 4 --expansion-time 1us --expansion-limit 400000";
        run(&format!("{line} --format json {options}")).exits(4).objects()[0].number("virtual_s")
    };
    assert_eq!(time("--workers-per-machine 4 --bandwidth 1Mbit"), time(""));
    assert!(
        time("--workers-per-machine 2 --bandwidth 10Mbit/s")
            > 3.0 * time("--workers-per-machine 2 --bandwidth 10Gbit")
    );
    let with_nodes_of =
        |bytes: u32| time(&format!("--workers-per-machine 2 --bandwidth 10Mbit --remote-node-bytes {bytes}"));
    assert!((3.5..4.1).contains(&(with_nodes_of(400) / with_nodes_of(100))));
    run("solve korf100 --backend sim --algorithm hda --workers-per-machine 2 --bandwidth 1GB")
        .refuses("1Gbit");
    run("solve korf100 --backend sim --algorithm hda --bandwidth 1Gbit").refuses("bandwidth is not used");
}

#[test]
fn a_limit_on_the_modelled_clock_stops_a_run_and_raising_it_runs_it_again() {
    let scratch = Scratch::new();
    let config = "backend = 'sim'\nexpansion_time = '1ms'\nvirtual_time_limit = '10s'\nthreads = [1, 8]\n\
                  [[instances]]\ninput = 'korf100'\nselect = '12'\n[[searches]]\nalgorithm = 'hda'";
    scratch.write("limit.toml", config).run("run limit.toml").exits(0);
    for row in scratch.rows("results/limit/runs.csv") {
        let time: f64 = row["virtual_s"].parse().unwrap();
        assert!(
            if row["threads"] == "8" {
                row["status"] == "solved"
            } else {
                row["status"] == "timeout" && (10.0..10.3).contains(&time)
            },
            "{row:?}"
        );
    }
    assert!(
        scratch
            .write("limit.toml", config.replace("10s", "1h"))
            .run("run limit.toml")
            .exits(0)
            .errors
            .contains("2 to go")
    );
    run("solve korf100 --virtual-time-limit 1s").refuses("virtual_time_limit is not used");
}

#[test]
fn only_constants_that_were_chosen_name_a_search() {
    let config = "backend = 'sim'\n[[instances]]\nboard = '1 0 2 3'\n[[searches]]\nalgorithm = 'astar'\n\
                  [[searches]]\nalgorithm = 'astar'\nexpansion_time = '1us'\n[[searches]]\nalgorithm = 'astar'\nqueue_ns = 50";
    let scratch = Scratch::new();
    scratch.write("names.toml", config).run("run names.toml").exits(0);
    let names = distinct(&scratch.rows("results/names/runs.csv"), "search");
    assert_eq!(names, ["astar", "astar expansion_time=1us", "astar queue_ns=50"]);
}
