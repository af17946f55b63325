//! Limits hold in code that does not look at them.
//!
//! Nothing here is timed. Each case would take minutes, or never end, if its limit did not hold.

use crate::support::graph::Graph;
use crate::support::program::{Scratch, distinct};
use crate::support::solve;
use parsearch::Status;
use parsearch::domain::DEAD_END;

/// A SAS+ task whose variables have these sizes, with operators `(variable, from, to)`. The goal is each last value.
fn task(sizes: &[usize], operators: &[(usize, usize, usize)]) -> String {
    let mut text = format!("begin_version\n3\nend_version\nbegin_metric\n0\nend_metric\n{}\n", sizes.len());
    for (variable, &size) in sizes.iter().enumerate() {
        text += &format!(
            "begin_variable\nvar{variable}\n-1\n{size}\n{}end_variable\n",
            "Atom value()\n".repeat(size)
        );
    }
    text += &format!("0\nbegin_state\n{}end_state\nbegin_goal\n{}\n", "0\n".repeat(sizes.len()), sizes.len());
    text.extend(sizes.iter().enumerate().map(|(variable, size)| format!("{variable} {}\n", size - 1)));
    text += &format!("end_goal\n{}\n", operators.len());
    for (variable, from, to) in operators {
        text += &format!("begin_operator\nmove\n0\n1\n0 {variable} {from} {to}\n1\nend_operator\n");
    }
    text + "0\n"
}

#[test]
fn built_in_code_stops_by_itself_and_keeps_its_counts() {
    let scratch = Scratch::new();
    scratch.write("goals.sas", task(&[2; 1500], &Vec::from_iter((0..1500).map(|variable| (variable, 0, 1)))));
    for options in [
        "goals.sas --heuristic lmcut",
        "goals.sas --heuristic lmcut --algorithm ida",
        "goals.sas --heuristic lmcut --algorithm spa --threads 2",
        "korf100 --select 88 --algorithm ida --simd off --threads 1024",
    ] {
        let result = scratch
            .run(&format!("solve {options} --time-limit 300ms --format json"))
            .exits(4)
            .objects()
            .remove(0);
        assert_eq!(result["status"], "timeout", "{options}");
        // On a busy machine the watchdog may come first, and then says so.
        assert!(result["expanded"].is_number() != result["message"].is_string(), "{result}");
    }
}

#[test]
fn a_distributions_preparation_ends_at_the_time_limit() {
    // One value leads to all the others, and each of those back.
    let spokes = (1..60_000).flat_map(|value| [(0, 0, value), (0, value, 0)]);
    let scratch = Scratch::new();
    scratch.write("huge.sas", task(&[60_000], &spokes.collect::<Vec<_>>()));
    let line =
        "solve huge.sas --algorithm hda --distribution graz --graz-cuts 20 --time-limit 5ms --format json";
    let result = scratch.run(line).exits(4).objects().remove(0);
    assert!(result["status"] == "timeout" && result["expanded"].as_u64().unwrap_or(0) == 0, "{result}");
}

#[test]
fn an_endless_loop_of_a_plug_in_is_a_timeout_and_the_next_instances_are_solved() {
    let scratch = Scratch::for_example("faulty");
    // The search hangs in its second expansion, which the near boards do not have.
    let boards = "8 0 6 5 4 7 2 3 1\n1 0 2 3 4 5 6 7 8\n8 0 6 5 4 7 2 3 1\n3 1 2 0 4 5 6 7 8\n";
    scratch.write("boards.txt", boards);
    for input in ["boards.txt", "-"] {
        let line =
            format!("solve {input} --algorithm loops-for-ever --threads 1 --time-limit 1s --format csv");
        let results = crate::support::program::rows(&scratch.run_with_input(&line, boards).exits(4).out);
        let answers: Vec<_> = results.iter().map(|row| [&*row["instance"], &*row["status"]]).collect();
        assert_eq!(answers, [["1", "timeout"], ["2", "solved"], ["3", "timeout"], ["4", "solved"]]);
    }
    let reply =
        scratch.run("solve --board '1 0 2 3' --heuristic endless-set-up --setup-limit 500ms").exits(4);
    assert!(reply.out.contains("timeout: its set-up passed setup_limit"), "{reply:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_plug_in_that_fills_the_memory_within_one_step_is_stopped() {
    let scratch = Scratch::for_example("faulty");
    let options = "memory_limit = '40MiB'\nalgorithm = 'hoards-memory'\nthreads = 1";
    scratch
        .write("own.toml", format!("{options}\n[[instances]]\nboard = '8 0 6 5 4 7 2 3 1'"))
        .run("run own.toml")
        .exits(0);
    assert_eq!(distinct(&scratch.rows("results/own/runs.csv"), "status"), ["out-of-memory", "solved"]);
    let line = "solve --board '8 0 6 5 4 7 2 3 1' --algorithm hoards-memory --threads 1 --memory-limit 40MiB";
    assert!(scratch.run(line).exits(4).out.contains("out-of-memory"));
}

#[test]
#[cfg(target_os = "linux")]
fn an_input_that_does_not_fit_the_memory_limit_is_not_read_to_its_end() {
    let scratch = Scratch::new();
    scratch.write("many.txt", "1 2 5 3 4 0 6 7 8\n".repeat(1_000_000));
    let reply = scratch.run("solve many.txt --select 1 --memory-limit 30MiB").exits(4);
    assert!(
        reply.out.is_empty()
            && reply.errors.contains("many.txt: reading it takes more than the memory_limit"),
        "{reply:?}"
    );

    let map = format!(
        "type octile\nheight 6000\nwidth 6000\nmap\n{}",
        format!("{}\n", ".".repeat(6000)).repeat(6000)
    );
    let config = "memory_limit = '30MiB'\nstart = '0,0'\ngoal = '1,1'\n[[instances]]\ninput = 'large.map'";
    scratch.write("large.map", map).write("own.toml", config).run("run own.toml").exits(0);
    let row = scratch.rows("results/own/runs.csv").remove(0);
    assert!(row["status"] == "out-of-memory" && row["message"].contains("set-up"), "{row:?}");
}

#[test]
fn a_heuristic_that_is_not_0_at_a_goal_is_named_as_the_fault() {
    for (estimates, value) in [([0, 0, 3], "3"), ([0, 0, DEAD_END], "DEAD_END")] {
        for costly in [false, true] {
            let graph = Graph {
                estimates: estimates.into(),
                costly,
                consistent: false,
                ..Graph::new(&[(0, 1, 1), (1, 2, 1)])
            };
            for search in ["algorithm=astar", "algorithm=hda threads=2", "algorithm=ida"] {
                let outcome = solve(&graph.problem(), search);
                assert_eq!(outcome.status, Status::Crashed, "{search}");
                assert!(
                    outcome
                        .message
                        .unwrap()
                        .ends_with(&format!("it must be 0 at a goal, and there it is {value}"))
                );
            }
        }
    }
    let reply = Scratch::for_example("faulty").run("solve --board '1 0 2 3' --heuristic always-one").exits(1);
    assert!(reply.errors.contains("it must be 0 at a goal, and there it is 1"), "{reply:?}");
}
