//! The search of `--reference`: which of its variants each other search is paired with, and who won.

use super::series::Series;
use super::significance::{holm, signed_rank_test};
use crate::error::{Error, Result, unknown};
use crate::experiment::design::Variant;
use crate::metrics::{Figures, rounded};
use std::collections::BTreeSet;

pub(super) struct Reference<'a> {
    /// The positions of its series.
    members: Vec<usize>,
    /// The options that tell those apart, beside `threads`.
    swept: BTreeSet<&'a str>,
}

impl<'a> Reference<'a> {
    /// The search called `name`. The name may leave out what a sweep adds to it, such as `latency=1us`.
    pub fn named(all: &[Series<'a>], name: &str) -> Result<Self> {
        let name = name.trim();
        let exact = all.iter().find(|series| series.variant.search == name);
        let mut reference = Self { members: Vec::new(), swept: BTreeSet::new() };
        for (index, series) in all.iter().enumerate() {
            let Some(added) = options_added_to(name, series.variant) else { continue };
            // An option that the search of this very name does without makes another search, and no sweep.
            let has = |option: &&str| exact.is_none_or(|exact| exact.variant.settings.text(option).is_some());
            if added.iter().all(has) {
                reference.members.push(index);
                reference.swept.extend(added);
            }
        }
        if reference.members.is_empty() {
            let known: BTreeSet<&str> = all.iter().map(|series| &*series.variant.search).collect();
            let advice = if name.contains(',') { "; --reference takes the name of one search" } else { "" };
            return Err(Error::input(unknown("search", name, known)).followed_by(advice));
        }
        Ok(reference)
    }

    /// The series of the reference that has the set, the clock and the swept options of `own`. It has the same thread
    /// count too, unless it has only one.
    pub fn partner_of(&self, own: &Series<'_>, all: &[Series<'_>]) -> Option<usize> {
        let mut fitting = self.members.clone();
        fitting.retain(|&index| {
            let other = all[index].variant;
            let agrees = |option: &&str| {
                own.variant
                    .settings
                    .text(option)
                    .is_none_or(|value| other.settings.text(option) == Some(value))
            };
            other.set == own.variant.set
                && other.is_simulated() == own.variant.is_simulated()
                && self.swept.iter().all(agrees)
        });
        if fitting.len() > 1 {
            fitting.retain(|&index| all[index].variant.threads() == own.variant.threads());
        }
        // Threads and ranks share a clock, and the search's own backend goes first.
        if fitting.len() > 1 {
            fitting.retain(|&index| all[index].variant.backend() == own.variant.backend());
        }
        (fitting.len() == 1).then(|| fitting[0])
    }
}

/// The options whose words turn `name` into the name of `variant`, if such words are all that it lacks.
fn options_added_to<'a>(name: &str, variant: &'a Variant) -> Option<Vec<&'a str>> {
    let mut wanted = name.split(' ').peekable();
    let mut added = Vec::new();
    for word in variant.search.split(' ') {
        if wanted.next_if_eq(&word).is_none() {
            let setting = word.split_once('=').unwrap_or(("heuristic", word));
            added.push(variant.settings.iter().find(|&own| own == setting)?.0);
        }
    }
    wanted.peek().is_none().then_some(added)
}

/// The cells that say how a search fared, from its time over the reference's on each instance.
pub(super) fn contest(time_ratios: &[f64]) -> Figures {
    // These are the ratios that `instances.csv` shows, so that a reader can repeat the test.
    let differences: Vec<f64> = time_ratios.iter().map(|&ratio| rounded(ratio).ln()).collect();
    let wins = differences.iter().filter(|&&difference| difference < 0.0).count();
    let losses = differences.iter().filter(|&&difference| difference > 0.0).count();
    Figures::from_iter([
        ("wins".to_owned(), wins.into()),
        ("ties".to_owned(), (differences.len() - wins - losses).into()),
        ("losses".to_owned(), losses.into()),
        ("p_value_uncorrected".to_owned(), signed_rank_test(&differences).into()),
    ])
}

/// Gives each row that has a test its `p_value`. All tests of a summary are one family.
pub(super) fn correct_p_values(rows: &mut [Figures]) {
    let uncorrected = |row: &Figures| row.get("p_value_uncorrected")?.as_f64();
    let corrected = holm(&rows.iter().filter_map(uncorrected).collect::<Vec<f64>>());
    for (row, p_value) in rows.iter_mut().filter(|row| uncorrected(row).is_some()).zip(corrected) {
        row.insert("p_value".to_owned(), p_value.into());
    }
}
