//! The suites for weights, other costs of moves, and greedy search.

use crate::measure::{Contest, Totals};
use crate::{Bench, generated};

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

        let contestants = [
            "--move-cost life",
            "--move-cost unit",
            "--move-cost life --threads 2 --nblock-size 50 --algorithm hda --distribution abstraction",
            "--move-cost life --threads 2 --nblock-size 50 --algorithm pbnf --min-expansions 256",
        ];
        for moves in [4, 8] {
            let options = format!("grid --kind burns --size 5000x5000 --moves {moves} --count 1 --seed 9");
            let (board, title) = (generated("burns.grid", &options), format!("life grid, {moves} moves"));
            let contest = Contest::hold(&title, &board, &[""], &contestants, self.repeats);
            let ratio = contest.ratio(0, 1, Totals::nanoseconds_each);
            self.target(&format!("{title}: time per expansion over a unit grid's"), ratio, ("<=", 1.5));
            for (index, name) in [(2, "HDA*"), (3, "PBNF")] {
                self.target(
                    &format!("{title}: {name}'s speedup on 2 threads"),
                    contest.speedup(index, 0),
                    (">=", 1.0),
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
}
