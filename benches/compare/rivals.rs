//! The suites that hold every parallel search to A*'s speed, and this build to an earlier one's.

use crate::measure::Contest;
use crate::{Bench, HDA, KORF, generated};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The distributions that every domain has.
const DISTRIBUTIONS: [&str; 6] = ["zobrist", "abstraction", "hash", "random", "graz", "auto"];

/// A computer's other job: it keeps one core busy until `work` is done.
fn beside_a_busy_thread<T>(work: impl FnOnce() -> T) -> T {
    struct Done<'a>(&'a AtomicBool);
    impl Drop for Done<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                std::hint::spin_loop();
            }
        });
        let _done = Done(&is_done);
        work()
    })
}

impl Bench {
    /// Each search and distribution on one thread, where only its own work can slow it.
    pub fn one_thread(&mut self) {
        let (scenarios, last) = self.grid_scenarios();
        let alignments =
            generated("family.fasta", "msa --sequences 4 --length 250 --mutation 0.6 --count 2 --seed 7");
        let tasks = generated("tasks.sas", "planning --kind delivery --size 5 --count 6 --seed 7");
        let domains: [(&str, &str, &[&str], &[&str]); 4] = [
            ("tiles", "korf100", &KORF[..2], &["abstract-zobrist", "perfect", "perfect-burns"]),
            ("grids", &scenarios, &[&last], &["abstract-zobrist"]),
            ("alignment", &alignments, &["all"], &["abstract-zobrist", "hyperplane"]),
            ("planning", &tasks, &["all"], &[]),
        ];
        for (domain, input, parts, own) in domains {
            let mut searches = ["astar", "pbnf", "spa", "multiqueue", "pase"].map(str::to_owned).to_vec();
            searches.retain(|search| search != "pase" || matches!(domain, "tiles" | "grids"));
            searches.extend(DISTRIBUTIONS.iter().chain(own).map(|name| format!("hda --distribution {name}")));
            let contestants: Vec<String> =
                searches.iter().map(|search| format!("--algorithm {search} --threads 1")).collect();
            let contest =
                Contest::hold(&format!("One thread on {domain}"), input, parts, &contestants, self.repeats);
            for (index, search) in searches.iter().enumerate().skip(1) {
                let goal = match (domain, search.as_str()) {
                    // It expands one node at a time, which is all that it is for.
                    (_, "pase") => continue,
                    ("tiles", "pbnf") => 0.75,
                    ("tiles", "hda --distribution perfect") => 0.65,
                    _ => 0.6,
                };
                self.target(
                    &format!("{domain}, one thread: {search} over A*"),
                    contest.speedup(index, 0),
                    (">=", goal),
                );
            }
        }
    }

    pub fn busy(&mut self) {
        let hold = |title| {
            Contest::hold(
                title,
                "korf100",
                &KORF[..2],
                &[HDA[0], &format!("{} --hold-back false", HDA[0])],
                1,
            )
        };
        let slowdowns = (0..self.repeats).map(|_| {
            let (quiet, busy) =
                (hold("A quiet machine"), beside_a_busy_thread(|| hold("Beside a busy process")));
            busy.figure(0, |own| own.seconds) / quiet.figure(0, |own| own.seconds)
        });
        let slowdown = crate::median(slowdowns);
        self.target(
            "HDA* on 2 threads: time beside a busy process over its quiet time",
            slowdown,
            ("<=", 2.2),
        );
    }

    /// Modelled times repeat exactly, so one run of each is enough.
    pub fn messages(&mut self) {
        for (workers, goal) in [(64, 1.4), (256, 1.7)] {
            let search = format!("--algorithm hda --backend sim --threads {workers} --expansion-time 100ns");
            let earlier = if self.release.is_some() {
                format!("release {search}")
            } else {
                format!("{search} --flush interval")
            };
            let contestants = ["--backend sim --expansion-time 100ns", &earlier, &search];
            let mut speedups = [1.0; 2];
            for instance in ["2", "18", "23"] {
                let contest = Contest::hold(
                    &format!("Korf's {instance}, in real time"),
                    "korf100",
                    &[instance],
                    &contestants,
                    1,
                );
                for (index, speedup) in speedups.iter_mut().enumerate() {
                    *speedup *= contest.ratio(0, index + 1, |own| own.virtual_seconds).cbrt();
                }
            }
            println!("Modelled speedups on {workers} workers, as geometric means: {speedups:.1?}");
            self.target(
                &format!("{workers} simulated workers: urgency over intervals"),
                speedups[1] / speedups[0],
                (">=", goal),
            );
        }
    }
}
