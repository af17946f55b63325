//! Every speed and memory target, with what this machine makes of it.
//!
//! `cargo bench -- [SUITE...] [repeats=N] [scenarios=FILE] [release=PROGRAM] [model=FILE]`. With `--features mpi` there is one more suite.

mod measure;
mod model;
mod modes;
mod peer;
mod release;
mod rivals;

use measure::{Contest, PROGRAM, Totals, argument, median, output};
use std::process::Command;
use std::time::Instant;

const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
/// Instances of 1 to 15 million expansions on which nothing was tuned.
const KORF: [&str; 4] = ["8", "25", "34", "36"];
const HDA: [&str; 2] = [
    "--algorithm hda --threads 2 --distribution zobrist",
    "--algorithm hda --threads 2 --distribution abstract-zobrist",
];

struct Bench {
    repeats: usize,
    scenarios: Option<String>,
    release: Option<String>,
    targets: Vec<String>,
}

/// Writes what `parsearch generate` prints to a file, and gives its path.
fn generated(name: &str, arguments: &str) -> String {
    let (path, text) = (
        format!("{SCRATCH}/{name}"),
        output(Command::new(PROGRAM).arg("generate").args(arguments.split(' '))),
    );
    std::fs::write(&path, text).expect("the target folder can be written");
    path
}

/// The seconds that the whole command takes.
fn wall_time(arguments: &[&str]) -> f64 {
    let began = Instant::now();
    output(Command::new(PROGRAM).args(arguments));
    began.elapsed().as_secs_f64()
}

impl Bench {
    fn target(&mut self, name: &str, measured: f64, (relation, goal): (&str, f64)) {
        let is_met = if relation == ">=" { measured >= goal } else { measured <= goal };
        let verdict = if is_met { "met" } else { "MISSED" };
        self.targets.push(format!("{measured:9.2} {relation} {goal:<6} {verdict:6}  {name}"));
    }

    fn tiles(&mut self) {
        let contestants = [
            "--algorithm astar",
            HDA[0],
            HDA[1],
            "--algorithm pbnf --threads 2",
            "pathfinding",
            "--algorithm multiqueue --threads 2",
            "--algorithm multiqueue --threads 2 --shared-table dashmap",
            "--algorithm spa --threads 2",
            "--algorithm pbnf --threads 2 --switch-rule burns --busy-lock search-on --nblock-tiles 1,2",
        ];
        let contest =
            Contest::hold(&format!("Korf's {KORF:?}"), "korf100", &KORF, &contestants, self.repeats);
        for (index, name, goal) in
            [(1, "Zobrist", 1.5), (2, "abstract Zobrist", 1.5), (3, "PBNF", 1.2), (5, "multiqueue", 1.0)]
        {
            self.target(&format!("{name}: speedup on 2 threads"), contest.speedup(index, 0), (">=", goal));
        }
        self.target("A*: speedup over pathfinding", contest.speedup(0, 4), (">=", 10.0));
        for (index, name) in ["A*", "HDA*, Zobrist", "HDA*, abstract Zobrist"].into_iter().enumerate() {
            self.target(
                &format!("{name}: bytes per expansion"),
                contest.figure(index, Totals::bytes_each),
                ("<=", 26.0),
            );
        }
        self.target(
            "PBNF: search overhead on 2 threads",
            contest.ratio(3, 0, |own| own.expanded) - 1.0,
            ("<=", 0.3),
        );
    }

    fn growth(&mut self) {
        let contest = Contest::hold(
            "A* on ten times the work",
            "korf100",
            &[""],
            &["--select 1", "--select 60"],
            self.repeats,
        );
        self.target(
            "Korf's 60 over 1: bytes per expansion",
            contest.ratio(1, 0, Totals::bytes_each),
            ("<=", 1.25),
        );
        self.target(
            "Korf's 60 over 1: time per expansion",
            contest.ratio(1, 0, Totals::nanoseconds_each),
            ("<=", 1.4),
        );
        self.target("Korf's 60: bytes per expansion", contest.figure(1, Totals::bytes_each), ("<=", 20.0));
    }

    fn ida(&mut self) {
        let contestants = ["off", "off --threads 2", "auto", "auto --threads 2"]
            .map(|options| format!("--algorithm ida --simd {options}"));

        let contest = Contest::hold(
            "IDA* on Korf's 1, 4 and 11",
            "korf100",
            &["1", "4", "11"],
            &contestants,
            self.repeats,
        );
        self.target(
            "IDA*: scalar over vector time per expansion",
            contest.ratio(0, 2, Totals::nanoseconds_each),
            (">=", 1.75),
        );
        self.target(
            "IDA*: rate of 2 threads over 1",
            contest.ratio(2, 3, Totals::nanoseconds_each),
            (">=", 1.8),
        );
    }

    fn databases(&mut self) {
        let contest = Contest::hold(
            "All of Korf's hundred",
            "korf100",
            &["all"],
            &["--algorithm ida --heuristic pdb --patterns 7-8"],
            self.repeats,
        );
        self.target("7-8: seconds for korf100", contest.figure(0, |own| own.seconds), ("<=", 2.0));
        let contestant = ["--algorithm ida --heuristic pdb --patterns 6-6-6-6"];
        let contest =
            Contest::hold("24-puzzles 25, 32, 38 and 40", "korf-felner50", &["25,32,38,40"], &contestant, 1);
        self.target(
            "6-6-6-6: million expansions a second",
            1e3 / contest.figure(0, Totals::nanoseconds_each),
            (">=", 10.0),
        );
    }

    /// The path of a file of scenarios, and the selection of its last fifty.
    fn grid_scenarios(&self) -> (String, String) {
        let path = self.scenarios.clone().unwrap_or_else(|| {
            generated("generated.map", "grid --part map");
            generated("generated.map.scen", "grid --count 50 --part scenario")
        });
        let count =
            std::fs::read_to_string(&path).expect("the scenarios can be read").trim_end().lines().count() - 1;
        (path, format!("{}-{count}", count.saturating_sub(50) + 1))
    }

    fn grid(&mut self) {
        let (path, last) = self.grid_scenarios();
        let title = format!("Scenarios {last} of {path}");
        let contest = Contest::hold(
            &title,
            &path,
            &[&last],
            &["--algorithm astar", "pathfinding"],
            2 * self.repeats + 1,
        );
        self.target("grid A*: speedup over pathfinding", contest.speedup(0, 1), (">=", 3.0));
        let contestants = ["--expansion-delay 100us", "--expansion-delay 100us --algorithm pase --threads 2"];
        let contest = Contest::hold(&title, &path, &[&last], &contestants, 1);
        self.target("PA*SE with 100 us: speedup on 2 threads", contest.speedup(1, 0), (">=", 1.7));
    }

    fn pancakes(&mut self) {
        let path = generated("stacks.pancake", "pancake --size 16 --count 6 --seed 7");
        let contestants = ["astar", "hda --threads 2", "pbnf --threads 2"]
            .map(|search| format!("--ignored-pancakes 2 --algorithm {search}"));
        Contest::hold("Stacks of 16 pancakes with GAP-2", &path, &["all"], &contestants, self.repeats);
    }

    fn graph(&mut self) {
        for (vertices, count) in [(250_000, 50), (1_000_000, 20), (4_000_000, 6)] {
            let path =
                generated("roads.p2p", &format!("graph --vertices {vertices} --count {count} --seed 7"));
            let contestants = [
                "--algorithm astar",
                "petgraph",
                "--algorithm hda --threads 2 --distribution abstraction",
                "--algorithm pbnf --threads 2",
            ];
            let contest = Contest::hold(
                &format!("{count} queries among {vertices} vertices"),
                &path,
                &["all"],
                &contestants,
                self.repeats,
            );
            self.target(
                &format!("A* on {vertices} vertices: speedup over petgraph"),
                contest.speedup(0, 1),
                (">=", 2.0),
            );
        }
    }

    /// The size of the DIMACS graph of the USA. Its files take 2 GB.
    fn large_graph(&mut self) {
        let path = generated("usa.gr", "graph --vertices 24000000 --arcs 58000000 --part graph");
        let coordinates = generated("usa.co", "graph --vertices 24000000 --part coordinates");
        // The program's own watchdog refuses the input if reading it passes this limit.
        let arguments = ["solve", &path, "--start", "1", "--goal", "1", "--memory-limit", "2GiB"];
        let began = Instant::now();
        assert!(output(Command::new(PROGRAM).args(arguments)).contains("cost 0"), "loading takes over 2 GiB");
        self.target(
            "24 million vertices: seconds to load within 2 GiB",
            began.elapsed().as_secs_f64(),
            ("<=", 30.0),
        );
        for path in [path, coordinates] {
            std::fs::remove_file(path).expect("it has just been written");
        }
    }

    fn planning(&mut self) {
        let path = generated("delivery.sas", "planning --kind delivery --size 7 --count 4 --seed 1");
        let contestants = ["--heuristic lmcut", "--heuristic lmcut --algorithm hda --threads 2"];
        let contest = Contest::hold(
            "Delivery tasks",
            &path,
            &["delivery-1", "delivery-2", "delivery-4"],
            &contestants,
            self.repeats,
        );
        self.target("HDA* with lmcut: speedup on 2 threads", contest.speedup(1, 0), (">=", 1.6));
    }

    fn simulator(&mut self) {
        let contestants = ["zobrist", "abstract-zobrist"]
            .map(|name| format!("--algorithm hda --backend sim --threads 1024 --distribution {name}"));
        let contest = Contest::hold("Korf's 2, in real time", "korf100", &["2"], &contestants, self.repeats);
        let peak = contest.figure(0, |own| own.peak_bytes).max(contest.figure(1, |own| own.peak_bytes));
        self.target("1,024 simulated workers: MiB", peak / f64::from(1 << 20), ("<=", 1024.0));
    }

    fn ranks(&mut self) {
        let ranks = format!("{} --backend mpi", HDA[0]);
        let contest = Contest::hold(
            "Ranks on the instances of the suite tiles",
            "korf100",
            &KORF,
            &[HDA[0], &ranks],
            self.repeats,
        );
        self.target(
            "rate of 2 ranks over 2 threads",
            contest.ratio(0, 1, Totals::nanoseconds_each),
            (">=", 0.8),
        );
    }

    fn runner(&mut self) {
        let times = (0..21).map(|_| wall_time(&["solve", "--board", "8 0 6 5 4 7 2 3 1"]));
        self.target("the hardest 8-puzzle with process start: ms", 1e3 * median(times), ("<=", 20.0));
        let folder = tempfile::tempdir().expect("a scratch folder can be made");
        let [config, out] = ["runs.toml", "out"].map(|name| folder.path().join(name).display().to_string());
        std::fs::write(&config, "repeats = 500\n[[instances]]\nboard = '1 0 2 3'")
            .expect("it can be written");
        self.target(
            "the runner: ms a run",
            1e3 * wall_time(&["run", &config, "--out", &out]) / 500.0,
            ("<=", 20.0),
        );
    }
}

fn main() {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    if let [mode, input, select] = &arguments[..]
        && mode == "peer"
    {
        return peer::solve(input, select);
    }

    let repeats = argument("repeats=").map_or(5, |count| {
        count.parse::<std::num::NonZeroUsize>().expect("repeats is a positive number").get()
    });
    let mut bench = Bench {
        repeats,
        scenarios: argument("scenarios="),
        release: argument("release="),
        targets: Vec::new(),
    };
    let mut suites = vec![
        ("tiles", Bench::tiles as fn(&mut Bench)),
        ("one-thread", Bench::one_thread),
        ("busy", Bench::busy),
        ("messages", Bench::messages),
        ("release", Bench::release),
        ("growth", Bench::growth),
        ("ida", Bench::ida),
        ("databases", Bench::databases),
        ("grid", Bench::grid),
        ("pancakes", Bench::pancakes),
        ("graph", Bench::graph),
        ("large-graph", Bench::large_graph),
        ("planning", Bench::planning),
        ("costs", Bench::costs),
        ("large-grids", Bench::large_grids),
        ("greedy", Bench::greedy),
        ("python", Bench::python),
        ("simulator", Bench::simulator),
        ("model", Bench::model),
        ("runner", Bench::runner),
    ];
    suites.extend(cfg!(feature = "mpi").then_some(("ranks", Bench::ranks as fn(&mut Bench))));
    let named: Vec<&String> = arguments.iter().filter(|argument| !argument.contains('=')).collect();
    let names: Vec<&str> = suites.iter().map(|suite| suite.0).collect();
    assert!(named.iter().all(|name| names.contains(&name.as_str())), "the suites are {names:?}");
    for (_, run) in suites.iter().filter(|(name, _)| named.is_empty() || named.iter().any(|own| own == name))
    {
        run(&mut bench);
    }
    println!("\nTargets\n{}", bench.targets.join("\n"));
}
