//! Measurements side by side. Each is a process of its own, the contestants take turns, and a figure is
//! the median over the repeats, each of which has a seed of its own. Each of our own runs comes after an untimed one.

use std::process::Command;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_parsearch");

const PEERS: [&str; 2] = ["pathfinding", "petgraph"];

/// Sums over the instances of a suite.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub seconds: f64,
    pub virtual_seconds: f64,
    pub expanded: f64,
    pub evaluated: f64,
    pub evaluator_calls: f64,
    pub evaluator_seconds: f64,
    pub peak_bytes: f64,
    cost: f64,
}

impl Totals {
    fn plus(self, other: Self) -> Self {
        Self {
            seconds: self.seconds + other.seconds,
            virtual_seconds: self.virtual_seconds + other.virtual_seconds,
            expanded: self.expanded + other.expanded,
            evaluated: self.evaluated + other.evaluated,
            evaluator_calls: self.evaluator_calls + other.evaluator_calls,
            evaluator_seconds: self.evaluator_seconds + other.evaluator_seconds,
            peak_bytes: self.peak_bytes + other.peak_bytes,
            cost: self.cost + other.cost,
        }
    }

    pub fn nanoseconds_each(self) -> f64 {
        1e9 * self.seconds / self.expanded
    }

    pub fn bytes_each(self) -> f64 {
        self.peak_bytes / self.expanded
    }
}

/// What follows `key` on the command line.
pub fn argument(key: &str) -> Option<String> {
    std::env::args().find_map(|argument| Some(argument.strip_prefix(key)?.to_owned()))
}

pub fn output(command: &mut Command) -> String {
    let output = command.output().expect("the program starts");
    // A suite may stop its runs at a limit, for which `solve` exits with 4.
    assert!(
        matches!(output.status.code(), Some(0 | 4)),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    (values[values.len() / 2] + values[(values.len() - 1) / 2]) / 2.0
}

/// Runs one contestant: another crate of [`PEERS`], or else options for `solve`, after `release` if they are for that program. An empty `select` leaves that to them.
fn measure(contestant: &str, input: &str, select: &str, seed: usize) -> Totals {
    let mut command;
    if PEERS.contains(&contestant) {
        command = Command::new(std::env::current_exe().expect("this program has a path"));
        command.args(["peer", input, select]);
    } else {
        let has_ranks = contestant.contains("--backend mpi");
        let (program, contestant) = match contestant.strip_prefix("release ") {
            Some(options) => (argument("release=").expect("a release has been named"), options),
            None => (PROGRAM.to_owned(), contestant),
        };
        command = Command::new(if has_ranks { "mpirun" } else { &program });
        command.args(["-n", "2", PROGRAM].into_iter().filter(|_| has_ranks));
        command.args(["solve", input, "--format", "json", "--seed", &seed.to_string()]);
        command.args(["--select", select].into_iter().filter(|_| !select.is_empty()));
        command.args(contestant.split_whitespace());
    }
    output(&mut command).lines().fold(Totals::default(), |sum, line| {
        let row: serde_json::Value = serde_json::from_str(line).expect("the contestant prints JSON");
        let figure = |column: &str| row[column].as_f64().unwrap_or(f64::NAN);
        sum.plus(Totals {
            seconds: figure("search_s"),
            virtual_seconds: figure("virtual_s"),
            expanded: figure("expanded"),
            evaluated: figure("evaluated"),
            evaluator_calls: figure("evaluator_calls"),
            evaluator_seconds: figure("evaluator_s"),
            peak_bytes: figure("peak_rss_bytes"),
            cost: figure("cost"),
        })
    })
}

/// Each contestant's totals in each repeat.
pub struct Contest(Vec<Vec<Totals>>);

impl Contest {
    /// Runs every contestant on every part of an input.
    pub fn hold_quietly(
        input: &str,
        parts: &[&str],
        contestants: &[impl AsRef<str>],
        repeats: usize,
    ) -> Self {
        let mut contest = Self(vec![vec![Totals::default(); repeats]; contestants.len()]);
        for (seed, part) in (0..repeats).flat_map(|seed| parts.iter().map(move |part| (seed, part))) {
            for turn in (0..contestants.len()).map(|turn| (turn + seed) % contestants.len()) {
                let run = || measure(contestants[turn].as_ref(), input, part, seed);
                // Memory that a virtual machine has just used is cheaper to get again, so each contestant follows itself.
                if !PEERS.contains(&contestants[turn].as_ref()) {
                    run();
                }
                contest.0[turn][seed] = contest.0[turn][seed].plus(run());
            }
        }
        contest
    }

    /// As [`Self::hold_quietly`], and prints their figures.
    pub fn hold(
        title: &str,
        input: &str,
        parts: &[&str],
        contestants: &[impl AsRef<str>],
        repeats: usize,
    ) -> Self {
        let contest = Self::hold_quietly(input, parts, contestants, repeats);
        println!("\n{title}, medians of {repeats}; speedup and overhead are against the first row");
        println!("{:>9} {:>9} {:>9} {:>9} {:>9}", "seconds", "ns/exp", "bytes/exp", "speedup", "overhead");
        for (index, contestant) in contestants.iter().map(AsRef::as_ref).enumerate() {
            let agrees = |own: &Totals| (own.cost - contest.0[0][0].cost).abs() < 0.01;
            assert!(parts == [""] || contest.0[index].iter().all(agrees), "{contestant} disagrees on a cost");
            println!(
                "{:9.3} {:9.1} {:9.1} {:9.2} {:9.2}  {contestant}",
                contest.figure(index, |own| own.seconds),
                contest.figure(index, Totals::nanoseconds_each),
                contest.figure(index, Totals::bytes_each),
                contest.speedup(index, 0),
                contest.ratio(index, 0, |own| own.expanded) - 1.0,
            );
        }
        contest
    }

    pub fn figure(&self, contestant: usize, figure: fn(Totals) -> f64) -> f64 {
        median(self.0[contestant].iter().copied().map(figure))
    }

    /// Paired repeat by repeat.
    pub fn ratio(&self, above: usize, below: usize, figure: fn(Totals) -> f64) -> f64 {
        median(self.0[above].iter().zip(&self.0[below]).map(|(&above, &below)| figure(above) / figure(below)))
    }

    pub fn speedup(&self, contestant: usize, over: usize) -> f64 {
        self.ratio(over, contestant, |own| own.seconds)
    }
}
