//! A timed run that does not get its core.
#![cfg(target_os = "linux")]

use crate::support::program::Scratch;
use rustix::thread::{CpuSet, sched_getcpu, sched_setaffinity};
use std::process::{Child, Command};

/// Processes that compete for the one processor of the thread that made them.
struct Rivals(Vec<Child>);

impl Rivals {
    fn start() -> Self {
        let mut only = CpuSet::new();
        only.set(sched_getcpu());
        sched_setaffinity(None, &only).unwrap();
        Self(
            (0..3).map(|_| Command::new("sh").args(["-c", "while :; do :; done"]).spawn().unwrap()).collect(),
        )
    }
}

impl Drop for Rivals {
    fn drop(&mut self) {
        for rival in &mut self.0 {
            let _ = rival.kill().and_then(|()| rival.wait());
        }
    }
}

#[test]
fn a_run_beside_other_work_is_repeated_and_then_marked() {
    let scratch = Scratch::for_example("faulty");
    let config = "time_limit = '200ms'\nheuristic = 'hangs-after-a-goal'\nbackend = ['threads', 'sim']\n\
                  [[instances]]\ninput = 'korf100'\nselect = '88'";
    scratch.write("own.toml", config);
    let (reply, alone) = std::thread::scope(|scope| {
        let beside_rivals = scope.spawn(|| {
            let _rivals = Rivals::start();
            (scratch.run("run own.toml"), scratch.run("solve korf100 --select 88 --time-limit 200ms"))
        });
        beside_rivals.join().unwrap()
    });
    for run in scratch.rows("results/own/runs.csv") {
        assert_eq!(run["busy_machine"], if run["backend"] == "sim" { "" } else { "true" }, "{run:?}");
    }
    // The timed run is made three times, and the simulated one once.
    assert_eq!(scratch.read("set-ups.log").lines().count(), 4);
    assert!(scratch.read("results/own/notices.csv").contains("busy-machine"), "{reply:?}");
    assert!(alone.out.contains("the machine was busy"), "{alone:?}");
}
