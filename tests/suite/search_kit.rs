//! Searches as plug-ins: what the kit gives them on every backend, and what happens when they are broken.

use crate::support::graph::Graph;
use crate::support::program::{Scratch, distinct};
use crate::support::puzzle::{KORF_12, plain_problem};
use crate::support::{settings, solve};
use parsearch::distribution::{Context, Distribution, DistributionEntry, Successors};
use parsearch::domain::tiles::Board;
use parsearch::search::{Message, Nodes, Port, Promise, SearchContext, SearchEntry, Solution, Step, Worker};
use parsearch::{OptionSpec, Outcome, Problem, Registry, Result, Status};
use std::time::Duration;

const BACKENDS: &str = if cfg!(feature = "mpi") { "['threads', 'sim', 'mpi']" } else { "['threads', 'sim']" };

fn korf_12() -> Problem {
    let start: Board = KORF_12.parse().unwrap();
    plain_problem::<u64>(&start, &Board::blank_first(start.size()))
}

#[test]
fn the_example_search_runs_beside_hda_on_every_backend_with_its_own_columns() {
    let scratch = Scratch::for_example("custom_search");
    let config = format!(
        "backend = {BACKENDS}\nthreads = 3\n[[instances]]\ninput = 'korf100'\nselect = '12'\n\
         [[searches]]\nalgorithm = ['stealing', 'hda']\nsteal_size = [1, 64]\ntrace = true"
    );
    scratch.write("own.toml", config).run("run own.toml").exits(0);
    let (runs, workers) = (scratch.rows("results/own/runs.csv"), scratch.rows("results/own/workers.csv"));
    assert_eq!(distinct(&runs, "cost"), ["45"]);
    let own: Vec<_> = runs.iter().filter(|row| row["algorithm"] == "stealing").collect();
    assert_eq!(own.len(), 2 * BACKENDS.split(',').count());
    for run in own {
        let count = |cell: &String| cell.parse::<u64>().unwrap();
        let of_workers = workers.iter().filter(|row| row["run_id"] == run["run_id"]);
        assert_eq!(
            of_workers.map(|row| count(&row["steals"])).sum::<u64>(),
            count(&run["steals"]),
            "{run:?}"
        );
        assert!(count(&run["steals"]) > 0 && count(&run["control_messages"]) > 0, "{run:?}");
        assert_eq!(run["messages"], run["steals"]);
        assert!(count(&run["expanded_below"]) > 0);
        assert!(!scratch.rows(&format!("results/own/traces/{}.flows.csv", run["run_id"])).is_empty());
    }
    for row in scratch.rows("results/own/summary.csv") {
        assert_eq!(row["steals"].is_empty(), row["algorithm"] != "stealing");
    }
    scratch.run("check --algorithm stealing").exits(0);
    scratch
        .write("own.toml", include_str!("../../examples/custom_search.toml"))
        .run("run own.toml --dry-run")
        .exits(0);
}

#[test]
fn an_optimal_search_is_never_compared_with_a_weighted_baseline() {
    let scratch = Scratch::for_example("custom_search");
    let config = "weight = 3\n[[instances]]\nboard = '1 2 5 3 4 0 6 7 8'\n[[searches]]\nalgorithm = ['stealing', 'hda']";
    scratch.write("own.toml", config).run("run own.toml").exits(0);
    let meta: serde_json::Value = serde_json::from_str(&scratch.read("results/own/meta.json")).unwrap();
    let variants = meta["designs"][0]["variants"].as_array().unwrap();
    for (algorithm, weight) in [("stealing", "1"), ("hda", "3")] {
        let own = variants.iter().find(|variant| variant["settings"]["algorithm"] == algorithm).unwrap();
        let baseline = variants.iter().find(|variant| variant["id"] == own["baseline"]).unwrap();
        assert_eq!(baseline["settings"]["weight"], weight);
    }
    scratch.run("solve --board '1 0 2 3' --algorithm stealing --weight 2").refuses("weight is not used");
}

#[test]
fn the_checker_catches_each_broken_search_and_its_command_replays_the_failure() {
    let scratch = Scratch::for_example("faulty");
    scratch.run("check --algorithm sound").exits(0);
    for (fault, cause, max_vertices) in [
        ("stops-at-first-goal", "cost", 5),
        ("never-reopens", "cost", 6),
        ("idles-with-nodes-unsent", "unsent in its outbox", 6),
        ("never-idles", "it hangs", 1),
        ("never-receives", "without receiving its messages", 4),
        ("panics", "a bug of the plug-in", 3),
    ] {
        let errors = scratch.run(&format!("check --algorithm {fault}")).exits(1).errors;
        assert!(errors.contains(cause), "{errors}");
        assert!((1..=max_vertices).contains(&errors.matches("\n  vertex ").count()), "{errors}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", errors.lines().last().unwrap()]);
        let replayed = crate::support::program::Reply::of(shell, "").exits(1).errors;
        let first_cause = errors.lines().next().unwrap().split_once(" of 2000: ").unwrap().1;
        assert!(replayed.contains(first_cause), "{errors}\n{replayed}");
    }
}

#[test]
fn the_checker_reaches_a_fault_that_needs_a_long_open_list_and_shows_the_counters() {
    let scratch = Scratch::for_example("faulty");
    let errors = scratch.run("check --algorithm drops-nodes-of-a-long-list").exits(1).errors;
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", errors.lines().last().unwrap()]);
    let cause = errors.lines().next().unwrap().split_once(" of 2000: ").unwrap().1;
    assert!(crate::support::program::Reply::of(shell, "").exits(1).errors.contains(cause), "{errors}");

    let reply = scratch.run("check --algorithm counts-long-lists --schedules 300").exits(0);
    assert!(
        reply.out.contains("  never: 0\n") && reply.errors.contains("warning: never stayed 0"),
        "{reply:?}"
    );
    assert!(reply.out.contains("  long_lists: ") && !reply.errors.contains("long_lists"), "{reply:?}");
}

#[test]
fn a_worker_that_goes_idle_with_unsent_nodes_crashes_its_run() {
    for backend in ["sim", "threads"] {
        let line = format!(
            "solve --board '8 0 6 5 4 7 2 3 1' --algorithm idles-with-nodes-unsent --threads 8 --backend {backend} --format json"
        );
        let row = Scratch::for_example("faulty").run(&line).exits(1).objects().remove(0);
        assert!(row["status"] == "crashed" && row["message"].to_string().contains("Outbox::flush"), "{row}");
    }
}

#[test]
fn expanding_into_a_destination_is_charged_as_the_three_calls_that_it_stands_for() {
    let scratch = Scratch::for_example("faulty");
    for (options, tolerance) in
        [("--threads 1", 0.001), ("--threads 1 --tile-cost heavy", 0.001), ("--threads 3", 0.02)]
    {
        let [staged, in_place] = ["sound", "sound-in-place"].map(|search| {
            let line = format!(
                "solve --board '8 0 6 5 4 7 2 3 1' --algorithm {search} --backend sim --format json {options}"
            );
            scratch.run(&line).exits(0).objects().remove(0)
        });
        assert_eq!(staged["cost"], in_place["cost"]);
        // With several workers the messages leave at other moments, so only the time of an expansion can be the same.
        let [staged, in_place] = [staged, in_place]
            .map(|row| row["virtual_s"].as_f64().unwrap() / row["expanded"].as_f64().unwrap());
        assert!((in_place / staged - 1.0).abs() <= tolerance, "{options}: {in_place} against {staged}");
    }
}

#[test]
fn the_checker_refuses_what_it_cannot_check() {
    let scratch = Scratch::new();
    for (arguments, cause) in [
        ("--algorithm ida", "cannot be simulated"),
        ("", "needs an input"),
        ("korf100 --algorithm hda", "leave out the input"),
        ("korf100 --schedules 5", "takes no input"),
        ("--algorithm hda --backend threads", "leave out backend"),
        ("--algorithm astar --batch-size 2", "batch_size is not used"),
        ("--algorithm hda --replay-graph 'edges=0>7:1 h=0'", "a value for each vertex"),
        ("--algorithm hda --replay-graph 'edges=0>1:1 goals=1 h=2,0'", "not admissible"),
        ("--algorithm hda --replay-graph 'edges=0-1'", "cannot be read"),
    ] {
        scratch.run(&format!("check {arguments}")).refuses(cause);
    }
}

#[test]
fn the_checker_passes_the_built_in_searches_under_their_options() {
    let distributions = [
        "abstract-zobrist",
        "abstraction",
        "perfect",
        "hash",
        "random",
        "hyperplane",
        "graz",
        "greedy-afg",
        "fluency-afg",
        "operator-zobrist",
        "dynamic-abstraction",
        "auto",
    ];
    let distributions = distributions.map(|name| format!("algorithm=hda distribution={name}"));
    let others =
        ["algorithm=pase epsilon=2", "algorithm=pbnf min_expansions=1", "algorithm=astar open_list=heap"];
    for options in distributions.iter().map(String::as_str).chain(others) {
        Registry::new().check_search(&settings(options), 300).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn a_broken_search_gives_its_row_the_cause_and_the_experiment_goes_on() {
    let scratch = Scratch::for_example("faulty");
    let expected = [
        ("panics", "crashed", "a bug of the plug-in"),
        ("panics-in-set-up", "crashed", "a bug in the set-up"),
        ("sends-to-nobody", "crashed", "sent to worker 2, but they are numbered from 0 to 1"),
        ("never-receives", "crashed", "without receiving its messages"),
        ("sound", "solved", ""),
        ("forgets-its-goal", "wrong", "reported a goal, and returned no solution"),
        ("claims-too-little", "wrong", "the search found cost 0, and its path costs 1"),
        ("claims-too-much", "wrong", "the search found cost 2, and its path costs 1"),
    ];
    let mut config = format!(
        "backend = {BACKENDS}\nthreads = 2\n[[instances]]\nname = 'far'\nboard = '8 0 6 5 4 7 2 3 1'\n\
         [[instances]]\nname = 'near'\nboard = '1 0 2 3'\n"
    );
    for (search, status, _) in expected {
        config += &format!(
            "[[searches]]\nalgorithm = '{search}'\non = '{}'\n",
            if status == "wrong" { "near" } else { "far" }
        );
    }
    scratch.write("own.toml", config).run("run own.toml").exits(1);
    let runs = scratch.rows("results/own/runs.csv");
    for (search, status, cause) in expected {
        let own: Vec<_> = runs.iter().filter(|row| row["algorithm"] == search).collect();
        assert_eq!(own.len(), BACKENDS.split(',').count());
        assert!(own.iter().all(|row| row["status"] == status && row["message"].contains(cause)), "{own:#?}");
    }
}

#[test]
fn a_backend_that_a_search_does_not_declare_is_refused_before_anything_runs() {
    let scratch = Scratch::for_example("faulty");
    let config = "backend = ['sim', 'threads']\n[[instances]]\nboard = '1 0 2 3'\n[[searches]]\nalgorithm = 'simulated-only'";
    scratch
        .write("own.toml", config)
        .run("run own.toml")
        .refuses("own.toml:1: simulated-only does not run on threads");
    assert!(!scratch.path("results").exists());
}

/// A worker that is a function of its port and of the number of its step.
struct Scripted<F>(F, usize);

impl<F: FnMut(&mut Port<'_>, usize) -> Result<Step> + Send> Worker for Scripted<F> {
    fn step(&mut self, port: &mut Port<'_>) -> Result<Step> {
        self.1 += 1;
        self.0(port, self.1 - 1)
    }
}

/// Runs the script on two workers, `iterations` times over.
fn run_script(script: fn(&mut Port<'_>, usize) -> Result<Step>, iterations: usize, options: &str) -> Outcome {
    let search = move |context: &mut SearchContext<'_>| {
        for _ in 0..iterations {
            context.run(&mut [Scripted(script, 0), Scripted(script, 0)])?;
        }
        Ok(None::<Solution>)
    };
    let entry = SearchEntry::new("script", "", Promise::Any, search).parallel().counter("heard", "");
    let settings = settings(&format!("algorithm=script threads=2 {options}"));
    Registry::new().with_search(entry).solve(&korf_12(), &settings).unwrap()
}

/// The first worker sends a message without nodes, and the second answers with a control message.
fn ping_pong(port: &mut Port<'_>, step: usize) -> Result<Step> {
    if (port.worker(), step) == (0, 0) {
        port.send_nodes(1, &Nodes::new())?;
    }
    while let Some(message) = port.receive(&mut Nodes::new()) {
        port.count("heard", 1);
        match message {
            Message::Nodes => port.send_control(0, &[7, 8])?,
            Message::Control(control) => assert_eq!((control.sender(), control.words()), (1, &[7, 8][..])),
        }
    }
    Ok(Step::Idle)
}

#[test]
fn messages_without_nodes_arrive_and_cost_time_in_every_iteration() {
    let figures = |outcome: &Outcome| {
        ["heard", "messages", "control_messages", "sent"].map(|column| outcome.figure(column))
    };
    assert_eq!(figures(&run_script(ping_pong, 3, "")), [6.0, 3.0, 3.0, 0.0].map(Some));
    let simulated = run_script(ping_pong, 3, "backend=sim expansion_time=0 message_time=2us latency=10us");
    assert_eq!(figures(&simulated), [6.0, 3.0, 3.0, 0.0].map(Some));
    // Each iteration has two messages with their latencies, and one more latency separates it from the next.
    assert_eq!(simulated.figure("virtual_s"), Some((3 * 2 * (2 + 10) + 2 * 10) as f64 / 1e6));
}

#[test]
fn other_work_is_charged_to_the_simulated_clock_and_to_the_memory_limit() {
    let work = |port: &mut Port<'_>, _| {
        port.charge_time(Duration::from_millis(3));
        port.charge_memory(1 << 20);
        Ok(Step::Idle)
    };
    assert_eq!(run_script(work, 1, "backend=sim expansion_time=0").figure("virtual_s"), Some(0.003));
    assert_eq!(run_script(work, 1, "memory_limit=1MiB").status, Status::OutOfMemory);
}

#[test]
fn a_wake_up_call_is_not_lost_among_messages() {
    let script = |port: &mut Port<'_>, step| {
        if (port.worker(), step) == (0, 0) {
            port.send_control(1, &[])?;
            port.wake(1)?;
        }
        port.count("heard", port.worker() as u64);
        while port.receive(&mut Nodes::new()).is_some() {}
        Ok(Step::Idle)
    };
    // The second worker steps at the start, for the message, and for the call that it read along with that.
    assert_eq!(run_script(script, 1, "backend=sim").figure("heard"), Some(3.0));
}

#[test]
fn ties_are_broken_as_asked_in_every_best_first_search() {
    // Vertices 1, 2 and 3 all have f = 9, and lead nowhere. Vertex 2 has the lowest h.
    let mut graph = Graph::new(&[(0, 1, 2), (0, 2, 5), (0, 3, 1), (0, 4, 10)]);
    graph.estimates = vec![0, 7, 4, 8, 0];
    for search in ["astar", "hda", "pase", "spa"] {
        for (rule, order) in [("low-h", [0, 2, 1, 3]), ("fifo", [0, 1, 2, 3]), ("lifo", [0, 3, 2, 1])] {
            graph.expansions.lock().unwrap().clear();
            let outcome =
                solve(&graph.problem(), &format!("algorithm={search} threads=1 tie_breaking={rule}"));
            assert_eq!(outcome.cost, Some(10));
            assert_eq!(graph.expansions.lock().unwrap()[..4], order, "{search} {rule}");
        }
    }
    for search in ["astar threads=1", "hda threads=2", "pbnf threads=1", "multiqueue threads=2"] {
        let [low_h, fifo] = ["low-h", "fifo"].map(|rule| {
            let options = format!("algorithm={search} backend=sim tie_breaking={rule}");
            let line = format!("solve korf100 --select 12 --format json{}", crate::support::flags(&options));
            Scratch::new().run(&line).exits(0).objects()[0]["expanded"].as_u64().unwrap()
        });
        // Breadth-first ties expand nearly all of the last layer.
        assert!(fifo > 2 * low_h, "{search}: {fifo} and {low_h}");
    }
}

#[test]
fn the_default_tie_breaking_is_a_column_and_names_the_same_run_whether_or_not_it_is_given() {
    let row = |flag: &str| {
        Scratch::new()
            .run(&format!("solve --board '1 0 2 3' --format json {flag}"))
            .exits(0)
            .objects()
            .remove(0)
    };
    let [absent, default, other] = ["", "--tie-breaking low-h", "--tie-breaking lifo"].map(row);
    assert_eq!(absent["run_id"], default["run_id"]);
    assert_ne!(other["run_id"], absent["run_id"]);
    assert_eq!(absent["tie_breaking"], "low-h");
}

/// Another distribution's owners, each moved on by one.
struct Rotated(Box<dyn Distribution>, usize);

impl Distribution for Rotated {
    fn owner(&self, state: &[u64]) -> usize {
        (self.0.owner(state) + 1) % self.1
    }

    fn assign(&self, successors: &Successors<'_>, owners: &mut [u32]) {
        self.0.assign(successors, owners);
        for owner in owners {
            *owner = (*owner + 1) % self.1 as u32;
        }
    }
}

#[test]
fn a_distribution_that_wraps_zobrist_is_routed_right_for_every_number_of_workers() {
    let build = |context: &Context<'_>| {
        Ok(Box::new(Rotated(context.zobrist(Some)?, context.workers())) as Box<dyn Distribution>)
    };
    let registry = Registry::new().with_distribution(DistributionEntry::new("rotated", "", build));
    for workers in [2, 3, 4, 8] {
        let [rotated, plain] = ["rotated", "zobrist"].map(|name| {
            let options = format!("algorithm=hda backend=sim threads={workers} distribution={name}");
            registry.solve(&korf_12(), &settings(&options)).unwrap()
        });
        assert_eq!(rotated.cost, Some(45), "{workers}: {:?}", rotated.message);
        let [rotated, plain] = [rotated, plain].map(|outcome| outcome.figure("comm_overhead").unwrap());
        assert!((rotated - plain).abs() < 0.02, "{workers}: {rotated} and {plain}");
    }
}

#[test]
fn names_that_would_collide_are_refused_with_the_cause() {
    let entry = |name| SearchEntry::new(name, "", Promise::Any, |_| Ok(None));
    let option = |name| OptionSpec::integer(name, 0..=9, "");
    for (entry, cause) in [
        (entry("own").option(option("format")), "has the name of a flag"),
        (entry("own").option(option("two words")), "needs a name of letters"),
        (entry("own").counter("twice", "").series("twice", ""), "another of its columns"),
        (entry("own").backends(&[]), "declares no backend"),
        (entry(" "), "a search has an empty name"),
    ] {
        let error =
            Registry::new().with_search(entry).solve(&korf_12(), &settings("")).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
