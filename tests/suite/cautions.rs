//! The notices of results that would mislead, each beside a case that must not get it.

use crate::support::program::Scratch;

const GRID: &str = "[[instances]]\nname = 'map'\ngenerate = { domain = 'grid', size = '200x200', count = 2, seed = 1 }\nheuristic = 'zero'\n";
const KORF_12: &str = "[[instances]]\ninput = 'korf100'\nselect = '12'\n";

/// The messages of one kind of notice, for a simulated experiment.
fn notices(kind: &str, options: &str, set: &str, search: &str) -> Vec<String> {
    let scratch = Scratch::new();
    scratch
        .write("study.toml", format!("backend = 'sim'\n{options}\n{set}[[searches]]\n{search}"))
        .run("run study.toml")
        .exits(0);
    let all = scratch.rows("results/study/notices.csv");
    all.iter().filter(|notice| notice["kind"] == kind).map(|notice| notice["message"].clone()).collect()
}

#[track_caller]
fn assert_one(messages: &[String], words: &str) {
    assert!(messages.len() == 1 && messages[0].contains(words), "{messages:?}");
}

#[test]
fn an_instance_is_too_small_only_for_many_workers() {
    assert_one(
        &notices("small-instance", "threads = [4, 256]", KORF_12, "algorithm = 'hda'"),
        "holds for 1 of them with 256 workers",
    );
}

#[test]
fn a_distribution_with_few_owners_is_named() {
    let messages =
        notices("few-owners", "threads = 8", GRID, "algorithm = 'hda'\ndistribution = ['zobrist', 'graz']");
    assert_one(&messages, "hda graz reached at most ");
}

#[test]
fn two_distributions_that_group_features_alike_are_one_search() {
    let search =
        "algorithm = 'hda'\ndistribution = ['zobrist', 'abstract-zobrist', 'abstraction', 'auto', 'hash']";
    assert_one(
        &notices("same-search", "threads = [2, 4]", GRID, search),
        "hda abstract-zobrist and hda abstraction",
    );
    assert!(notices("same-search", "threads = 2\nblock_size = 8", GRID, search).is_empty());
}

#[test]
fn repeats_that_are_one_run_are_named() {
    let searches = "algorithm = ['hda', 'pbnf']";
    assert_one(&notices("same-repeats", "threads = 4\nrepeats = 2", KORF_12, searches), "in pbnf,");
    assert!(notices("same-repeats", "threads = 4\nrepeats = 2\njitter = 0.1", KORF_12, searches).is_empty());
}

#[test]
fn a_looser_bound_than_the_baselines_is_named() {
    let messages = notices(
        "looser-bound",
        "weight = 1.5",
        KORF_12,
        "algorithm = 'pase'\nthreads = 2\nepsilon = [1.5, 2]",
    );
    assert_one(&messages, "a factor of 2 of the optimum, and its baseline within 1.5");
}

#[test]
fn instances_that_the_real_clock_kept_out_are_counted() {
    let with = |limit: &str| {
        notices(
            "wall-clock-limit",
            "",
            KORF_12,
            &format!("algorithm = 'hda'\nthreads = 64\n{limit} = '1us'\n[baseline]\n{limit} = '1h'"),
        )
    };
    assert_one(&with("time_limit"), "virtual_time_limit");
    assert!(with("virtual_time_limit").is_empty());
}

#[test]
fn the_search_that_leaves_a_set_without_means_is_named() {
    let searches =
        |limit| format!("algorithm = 'hda'\n[[searches]]\nalgorithm = 'spa'\nexpansion_limit = {limit}");
    assert_one(
        &notices("no-means", "threads = 2", KORF_12, &searches(100)),
        "spa with threads = 2 solved 0 of 1; raise",
    );
    assert!(notices("no-means", "threads = 2", KORF_12, &searches(10_000_000)).is_empty());
}
