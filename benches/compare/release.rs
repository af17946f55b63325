//! The suite that runs this build beside the program that `release=` names.

use crate::measure::Contest;
use crate::{Bench, HDA, KORF, generated};

impl Bench {
    pub fn release(&mut self) {
        if self.release.is_none() {
            return println!("\nThe suite release needs release=PROGRAM, and is left out");
        }
        for (search, goal) in [("--algorithm astar", 1.4), (HDA[0], 1.6), (HDA[1], 1.6)] {
            self.beside_release("tiles", "korf100", &KORF, search, goal);
        }
        let (scenarios, last) = self.grid_scenarios();
        let alignments =
            generated("family.fasta", "msa --sequences 4 --length 250 --mutation 0.6 --count 2 --seed 7");
        let tasks = generated("tasks.sas", "planning --kind delivery --size 5 --count 6 --seed 7");
        for (domain, input, part) in
            [("grids", &*scenarios, &*last), ("alignment", &alignments, "all"), ("planning", &tasks, "all")]
        {
            for search in ["astar", "hda --threads 2", "pbnf --threads 2", "spa --threads 2"] {
                self.beside_release(domain, input, &[part], &format!("--algorithm {search}"), 1.0);
            }
        }

        let pbnf = self.simulations(&KORF, "--algorithm pbnf --threads 64 --expansion-time 100ns");
        let modelled = pbnf.ratio(0, 1, |own| own.virtual_seconds);
        self.target("PBNF on 64 workers: modelled speed over the release's", modelled, (">=", 1.7));
        let hda = self.simulations(&["25"], "--algorithm hda --threads 1024");
        self.target("1,024 workers: time to simulate over the release's", hda.speedup(0, 1), ("<=", 0.7));
    }

    fn beside_release(&mut self, domain: &str, input: &str, parts: &[&str], search: &str, goal: f64) {
        let contestants = [format!("release {search}"), search.to_owned()];
        let contest = Contest::hold(domain, input, parts, &contestants, self.repeats);
        self.target(
            &format!("{domain}, {search}: speed over the release's"),
            contest.speedup(1, 0),
            (">=", goal),
        );
        let memory = contest.ratio(1, 0, |own| own.peak_bytes);
        self.target(&format!("{domain}, {search}: memory over the release's"), memory, ("<=", 1.05));
    }

    fn simulations(&self, instances: &[&str], search: &str) -> Contest {
        let contestants = [format!("release --backend sim {search}"), format!("--backend sim {search}")];
        Contest::hold(
            &format!("Simulating Korf's {instances:?}"),
            "korf100",
            instances,
            &contestants,
            self.repeats,
        )
    }
}
