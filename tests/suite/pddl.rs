//! PDDL input, through Fast Downward's translator. `scripts/test` installs that.

use crate::support::program::{Reply, Scratch};

const DOMAIN: &str = "; A token walks along roads.
(define (domain walk) (:requirements :strips :action-costs)
  (:predicates (at ?place) (road ?from ?to))
  (:functions (total-cost) (length ?from ?to))
  (:action go :parameters (?from ?to)
    :precondition (and (at ?from) (road ?from ?to))
    :effect (and (not (at ?from)) (at ?to) (increase (total-cost) (length ?from ?to)))))
";
const PROBLEM: &str = "(define (problem detour) (:domain walk) (:objects a b c)
  (:init (at a) (road a b) (road b c) (road a c) (= (total-cost) 0) (= (length a b) 2) (= (length b c) 3) (= (length a c) 9))
  (:goal (at c)) (:metric minimize (total-cost)))
";

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("walk/domain.pddl", DOMAIN).write("walk/p01.pddl", PROBLEM);
    scratch
}

#[test]
fn a_problem_is_solved_and_its_plan_is_written_however_the_files_were_saved_and_named() {
    let scratch = scratch();
    let utf16: Vec<u8> = format!("\u{feff}{}", PROBLEM.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    scratch.write("walk/-$(x) y.PDDL", utf16).write("own/p07-s1.pddl", PROBLEM.to_uppercase());
    scratch
        .write("own/p07-domain.pddl", format!("\u{feff}; café\n{DOMAIN}"))
        .write("own/domain.pddl", "(define (domain other))");
    scratch.write("alone.txt", PROBLEM);
    for input in [
        "walk/p01.pddl",
        "'walk/-$(x) y.PDDL'",
        "own/p07-s1.pddl",
        "alone.txt --pddl-domain walk/domain.pddl",
    ] {
        let reply = scratch
            .run(&format!("solve {input} --cache-dir cache --heuristic pdb --format json --plan-file plan"))
            .exits(0);
        let row = &reply.objects()[0];
        assert!(
            row["cost"] == 5
                && row["initial_h"] == 5
                && row["translator"].to_string().contains("fast-downward"),
            "{row}"
        );
        assert_eq!(scratch.read("plan"), "(go a b)\n(go b c)\n; cost = 5 (general cost)\n");
        scratch.write("plan", "");
    }
}

#[test]
fn a_benchmark_folder_is_a_set_of_which_only_the_selected_problems_are_translated() {
    let scratch = scratch();
    scratch
        .write("walk/p02.pddl", "(define (problem broken)")
        .write("far/p05.pddl", PROBLEM.replace("c) 3", "c) 30"));
    scratch.write("far/domain_p05.pddl", DOMAIN);
    scratch.write(
        "study.toml",
        "cache_dir = 'cache'\n[[instances]]\ninput = '.'\nname = 'all'\nselect = 'walk/p01,far/p05'",
    );
    scratch.run("run study.toml --out .out").exits(0);
    let mut costs: Vec<String> = scratch
        .rows(".out/runs.csv")
        .iter()
        .map(|row| format!("{} {}", row["instance"], row["cost"]))
        .collect();
    costs.sort();
    assert_eq!(costs, ["far/p05 9", "walk/p01 5"]);
    let reply =
        scratch.run("solve walk --cache-dir cache --invalid-instances skip --plan-file plans/").exits(0);
    assert!(
        reply.errors.contains("skipped walk/p02.pddl") && scratch.path("plans/p01.plan").exists(),
        "{reply:?}"
    );
}

/// Stands in for a Python whose translator has this version, and which fails if it is asked to translate.
fn without_translating(scratch: &Scratch, version: &str, line: &str) -> Reply {
    use std::os::unix::fs::PermissionsExt;
    scratch.write("python", format!("#!/bin/sh\n[ \"$1\" = -c ] && echo {version}\n"));
    std::fs::set_permissions(scratch.path("python"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = scratch.command(line);
    command.env("PARSEARCH_PYTHON", "./python");
    Reply::of(command, "")
}

#[test]
fn a_stored_translation_serves_only_whole_and_for_its_own_text_and_version() {
    let scratch = scratch();
    let stored = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/2/translation"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let (name, text) =
        (format!("cache/{}", stored.file_name().display()), std::fs::read_to_string(stored.path()).unwrap());
    let line = "solve walk/p01.pddl --cache-dir cache";
    assert!(without_translating(scratch.write(&name, &text), "26.6.0", line).exits(0).out.contains("cost 5"));
    without_translating(&scratch, "27.0", line).refuses("the translator failed");
    without_translating(
        scratch.write(&name, text.replace("\n3\nend_operator", "\n4\nend_operator")),
        "26.6.0",
        line,
    )
    .refuses("the translator failed");
    scratch.write(&name, &text).write("walk/p01.pddl", PROBLEM.replace("c) 3", "c) 4"));
    without_translating(&scratch, "26.6.0", line).refuses("the translator failed");
}

#[test]
fn bad_pddl_is_refused_with_its_file_and_cause() {
    let scratch = scratch();
    scratch
        .write("walk/open.pddl", PROBLEM.replace("(:goal", "((:goal"))
        .write("walk/empty.pddl", "\n")
        .write("alone.pddl", PROBLEM);
    scratch.write("timed.pddl", DOMAIN.replace(":strips", ":durative-actions"));
    for (input, message) in [
        ("walk/open.pddl", "walk/open.pddl: the translator refuses it"),
        ("walk/open.pddl", "Missing ')'"),
        ("walk/empty.pddl", "walk/empty.pddl: the file is empty"),
        ("alone.pddl", "alone.pddl: no domain file"),
        ("alone.pddl --pddl-domain timed.pddl", "timed.pddl: the translator does not support a requirement"),
        ("walk/domain.pddl --pddl-domain alone.pddl", "in the wrong order"),
        ("walk/domain.pddl walk/p01.pddl", "solve PROBLEM --pddl-domain DOMAIN"),
        ("walk/domain.pddl", "this is a PDDL domain file"),
        ("walk/p01.pddl --plan-file walk/domain.pddl", "would replace this input"),
        ("walk/p01.pddl --plan-file walk/p01.pddl/plan", "write a plan there"),
    ] {
        scratch.run(&format!("solve {input} --cache-dir cache")).refuses(message);
    }
    let mut command = scratch.command("solve walk/p01.pddl");
    command.env("PARSEARCH_PYTHON", "no-such-python");
    Reply::of(command, "").refuses("no-such-python -m pip install fast-downward-translate");
}
