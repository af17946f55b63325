//! The suites for weights, other costs of moves, greedy search, and a heuristic in Python.

use crate::measure::{Contest, Totals};
use crate::{Bench, KORF, generated};

impl Bench {
    pub fn costs(&mut self) {
        // Each stops after as many expansions, since the time of one grows with the lists.
        let contestants = ["", "--weight 1.5", "--weight 2", "--tile-cost heavy"]
            .map(|options| format!("{options} --expansion-limit 2000000"));
        let boards = generated("costs.txt", "tiles --size 5x5 --count 3 --seed 9");
        let contest = Contest::hold("A* on 24-puzzles", &boards, &[""], &contestants, self.repeats);
        for (index, name, goal) in [(1, "weight 1.5", 2.0), (2, "weight 2", 2.0), (3, "heavy tiles", 1.5)] {
            let ratio = contest.ratio(index, 0, Totals::nanoseconds_each);
            self.target(&format!("{name}: time per expansion over A*'s"), ratio, ("<=", goal));
        }
    }

    pub fn large_grids(&mut self) {
        let board =
            generated("burns.grid", "grid --kind burns --size 5000x5000 --moves 4 --count 1 --seed 9");
        let hda = "--algorithm hda --threads 2 --distribution abstraction";
        for (costs, pbnf_goal, hda_goal) in [("unit", 1.0, None), ("life", 1.5, Some(1.3))] {
            let contestants = ["--algorithm astar", "--algorithm pbnf --threads 2", hda]
                .map(|search| format!("--move-cost {costs} {search}"));
            let contest =
                Contest::hold(&format!("A {costs} grid"), &board, &[""], &contestants, self.repeats);
            self.target(
                &format!("{costs} grid: PBNF's speedup on 2 threads"),
                contest.speedup(1, 0),
                (">=", pbnf_goal),
            );
            if let Some(goal) = hda_goal {
                self.target(
                    &format!("{costs} grid: HDA*'s speedup on 2 threads"),
                    contest.speedup(2, 0),
                    (">=", goal),
                );
            }
        }
    }

    pub fn greedy(&mut self) {
        let tasks = generated("greedy.sas", "planning --kind delivery --size 30 --count 3 --seed 9");
        let contestants = ["gbfs", "kpgbfs --threads 2", "hdgbfs --threads 2"]
            .map(|search| format!("--heuristic ff --expansion-limit 3000 --algorithm {search}"));
        let contest = Contest::hold("Greedy search with ff", &tasks, &[""], &contestants, self.repeats);
        for (index, name) in [(1, "kpgbfs"), (2, "hdgbfs")] {
            let ratio = contest.ratio(index, 0, |own| own.evaluated / own.seconds);
            self.target(&format!("{name}: evaluation rate on 2 threads over gbfs's"), ratio, (">=", 1.7));
        }
    }

    /// It needs NumPy, in `python3` or in the Python that `PARSEARCH_PYTHON` names.
    pub fn python(&mut self) {
        let function = "--heuristic python --evaluator examples/learned/manhattan.py:manhattan --admissible";
        let cases = [("batch-astar --round-size 2000", &KORF[..2]), ("astar", &["12"][..])];
        for (search, instances) in cases {
            let contestants = [format!("--algorithm {search} {function}")];
            let title = format!("The Manhattan distance in NumPy, on Korf's {instances:?}");
            let contest = Contest::hold(&title, "korf100", instances, &contestants, self.repeats);
            println!(
                "{:.0} states and {:.1} us a call; {:.2} million states a second; {:.0} ns a state outside the calls",
                contest.figure(0, |own| own.evaluated / own.evaluator_calls),
                contest.figure(0, |own| 1e6 * own.seconds / own.evaluator_calls),
                contest.figure(0, |own| 1e-6 * own.evaluated / own.seconds),
                contest.figure(0, |own| 1e9 * (own.seconds - own.evaluator_seconds) / own.evaluated),
            );
        }
    }
}
