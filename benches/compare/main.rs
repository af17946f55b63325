//! Our searches beside the `pathfinding` crate's, on the same instances.
//!
//! `cargo bench -- [tiles] [ida] [grid] [slow] [repeats=N] [scenarios=FILE]`.
//!
//! Every measurement is a process of its own. The contestants
//! take turns, and the figures are medians over the repeats, each of which has a seed of its own.

mod peer;

use std::process::Command;

#[derive(Clone, Copy, Default)]
struct Measurement {
    seconds: f64,
    expanded: f64,
    peak_bytes: f64,
    cost: f64,
}

/// Runs one contestant on one part of a suite: `pathfinding`, or else options for `solve`.
fn measure(contestant: &str, input: &str, select: &str, seed: usize) -> Measurement {
    let mut command;
    if contestant == "pathfinding" {
        command = Command::new(std::env::current_exe().expect("this program has a path"));
        command.args(["peer", input, select]);
    } else {
        command = Command::new(env!("CARGO_BIN_EXE_parsearch"));
        command.args(["solve", input, "--select", select, "--format", "json", "--seed", &seed.to_string()]);
        command.args(contestant.split_whitespace());
    }
    let output = command.output().expect("the contestant starts");
    assert!(output.status.success(), "{contestant}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).lines().fold(Measurement::default(), |sum, line| {
        let row: serde_json::Value = serde_json::from_str(line).expect("the contestant prints JSON");
        let [seconds, expanded, peak_bytes, cost] = ["search_s", "expanded", "peak_rss_bytes", "cost"]
            .map(|column| row[column].as_f64().unwrap_or(f64::NAN));
        sum.plus(Measurement { seconds, expanded, peak_bytes, cost })
    })
}

impl Measurement {
    fn plus(self, other: Self) -> Self {
        Self {
            seconds: self.seconds + other.seconds,
            expanded: self.expanded + other.expanded,
            peak_bytes: self.peak_bytes + other.peak_bytes,
            cost: self.cost + other.cost,
        }
    }
}

/// Prints each contestant's figures, and its ratios to the first.
fn suite(title: &str, input: &str, parts: &[&str], contestants: &[&str], repeats: usize) {
    let mut totals = vec![Vec::new(); contestants.len()];
    for seed in 0..repeats {
        let mut sums = vec![Measurement::default(); contestants.len()];
        for part in parts {
            for turn in (0..contestants.len()).map(|turn| (turn + seed) % contestants.len()) {
                sums[turn] = sums[turn].plus(measure(contestants[turn], input, part, seed));
            }
        }
        totals.iter_mut().zip(sums).for_each(|(own, sum)| own.push(sum));
    }
    println!("\n{title}, medians of {repeats}; ratios are to the first row");
    println!(
        "{:>9} {:>9} {:>9} {:>10} {:>9} {:>9}",
        "seconds", "ns/exp", "bytes/exp", "time", "memory", "expanded"
    );
    for (contestant, own) in contestants.iter().zip(&totals) {
        assert!(
            own.iter().all(|total| (total.cost - totals[0][0].cost).abs() < 0.01),
            "{contestant} disagrees on a cost"
        );
        let median = |figure: fn(Measurement, Measurement) -> f64| {
            let mut values: Vec<f64> =
                own.iter().zip(&totals[0]).map(|(&own, &first)| figure(own, first)).collect();
            values.sort_by(f64::total_cmp);
            (values[repeats / 2] + values[(repeats - 1) / 2]) / 2.0
        };
        println!(
            "{:9.3} {:9.1} {:9.1} {:10.3} {:9.3} {:9.3}  {contestant}",
            median(|own, _| own.seconds),
            median(|own, _| 1e9 * own.seconds / own.expanded),
            median(|own, _| own.peak_bytes / own.expanded),
            median(|own, first| own.seconds / first.seconds),
            median(|own, first| own.peak_bytes / first.peak_bytes),
            median(|own, first| own.expanded / first.expanded),
        );
    }
}

struct Arguments {
    repeats: usize,
    scenarios: Option<String>,
}

fn tiles(arguments: &Arguments) {
    let contestants = [
        "--algorithm astar",
        "--algorithm hda --threads 2 --distribution zobrist",
        "--algorithm hda --threads 2 --distribution abstract-zobrist",
        "--algorithm pbnf --threads 2",
        "pathfinding",
    ];
    suite("Korf's 1, 2, 4 and 11", "korf100", &["1", "2", "4", "11"], &contestants, arguments.repeats);
}

fn ida(arguments: &Arguments) {
    let contestants = ["--simd off", "--simd off --threads 2", "--simd auto", "--simd auto --threads 2"]
        .map(|options| format!("--algorithm ida {options}"));
    suite(
        "IDA* on Korf's 1, 4 and 11",
        "korf100",
        &["1", "4", "11"],
        &contestants.each_ref().map(String::as_str),
        arguments.repeats,
    );
}

/// The scenario file to use, and its last 50 positions. Without one of the user's, a generated one.
fn scenarios(arguments: &Arguments) -> (String, String) {
    let path = arguments.scenarios.clone().unwrap_or_else(|| {
        let map = concat!(env!("CARGO_TARGET_TMPDIR"), "/generated.map");
        for (part, path) in [("map", map.to_owned()), ("scenario", format!("{map}.scen"))] {
            let output = Command::new(env!("CARGO_BIN_EXE_parsearch"))
                .args(["generate", "grid", "--count", "50", "--part", part])
                .output();
            std::fs::write(path, output.expect("parsearch starts").stdout)
                .expect("the target folder can be written");
        }
        format!("{map}.scen")
    });
    let count =
        std::fs::read_to_string(&path).expect("the scenarios can be read").trim_end().lines().count() - 1;
    (path, format!("{}-{count}", count.saturating_sub(50) + 1))
}

fn grid(arguments: &Arguments) {
    let (path, last) = scenarios(arguments);
    suite(
        &format!("Scenarios {last} of {path}"),
        &path,
        &[&last],
        &["--algorithm astar", "pathfinding"],
        arguments.repeats,
    );
}

fn slow(arguments: &Arguments) {
    let (path, last) = scenarios(arguments);
    let contestants = ["--expansion-delay 100us", "--expansion-delay 100us --algorithm pase --threads 2"];
    suite(
        &format!("Slow expansions on scenarios {last} of {path}"),
        &path,
        &[&last],
        &contestants,
        arguments.repeats,
    );
}

fn main() {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    if let [mode, input, select] = &arguments[..]
        && mode == "peer"
    {
        return peer::solve(input, select);
    }
    let repeats = arguments.iter().find_map(|argument| argument.strip_prefix("repeats="));
    let repeats = repeats.map_or(3, |count| {
        count.parse::<std::num::NonZeroUsize>().expect("repeats is a positive number").get()
    });
    let scenarios =
        arguments.iter().find_map(|argument| argument.strip_prefix("scenarios=")).map(str::to_owned);
    let options = Arguments { repeats, scenarios };
    let suites = [("tiles", tiles as fn(&Arguments)), ("ida", ida), ("grid", grid), ("slow", slow)];
    let named = |name: &str| arguments.iter().any(|argument| argument == name);
    let all = !suites.iter().any(|(name, _)| named(name));
    suites.iter().filter(|(name, _)| all || named(name)).for_each(|(_, run)| run(&options));
}
