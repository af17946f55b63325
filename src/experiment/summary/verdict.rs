//! Says in words how far the simulator agrees with real threads.

use super::statistics::median;
use crate::options::units::rounded_time;
use std::collections::BTreeMap;

/// Measured times within this factor of each other are a tie, which the model may break either way.
const TIE: f64 = 1.1;

/// One search on one instance with one number of threads. Each pair holds the measured value, and then the modelled.
pub(super) struct Comparison {
    pub tag: String,
    pub set: String,
    pub instance: String,
    pub search: String,
    pub threads: usize,
    pub seconds: [f64; 2],
    pub speedups: [Option<f64>; 2],
    pub busy_machine: bool,
}

impl Comparison {
    /// The larger of its two times over the smaller.
    pub fn factor(&self) -> f64 {
        (self.seconds[0] / self.seconds[1]).max(self.seconds[1] / self.seconds[0])
    }
}

pub(super) fn verdict(all: &[Comparison]) -> String {
    let Some(worst) = all.iter().max_by(|a, b| a.factor().total_cmp(&b.factor())) else {
        return String::new();
    };
    let typical = median(all.iter().map(Comparison::factor), 0).unwrap_or(1.0);
    let mut lines = vec![
        format!(
            "Modelled and measured times differ by a factor of {typical:.2} at the median of {} cases.",
            all.len()
        ),
        format!(
            "The worst factor is {:.2}, for {}: {} modelled, and {} measured.",
            worst.factor(),
            name_of(worst),
            rounded_time(worst.seconds[1]),
            rounded_time(worst.seconds[0])
        ),
    ];
    lines.extend(on_speedups(all));

    let mut contests: BTreeMap<(&str, &str, usize), Vec<&Comparison>> = BTreeMap::new();
    for comparison in all {
        contests.entry((&comparison.tag, &comparison.set, comparison.threads)).or_default().push(comparison);
    }
    let has_several_sets = all.iter().any(|other| other.set != worst.set);
    for ((_, set, threads), comparisons) in contests {
        let place =
            if has_several_sets { format!("{set} with {}", workers(threads)) } else { workers(threads) };
        lines.extend(on_ranking(&comparisons).map(|finding| format!("On {place}, {finding}.")));
    }
    let disturbed = all.iter().filter(|own| own.busy_machine).count();
    if disturbed > 0 {
        lines
            .push(format!("The machine was busy with other work in {disturbed} cases, so those say little."));
    }
    lines.iter().map(|line| line.replace(char::is_control, " ") + "\n").collect()
}

fn workers(threads: usize) -> String {
    format!("{threads} thread{}", if threads == 1 { "" } else { "s" })
}

fn name_of(own: &Comparison) -> String {
    format!("{} with {} on {} {}", own.search, workers(own.threads), own.set, own.instance)
}

/// A machine that is faster or slower throughout changes the times, and not the speedups.
fn on_speedups(all: &[Comparison]) -> Option<String> {
    let parallel = all.iter().filter(|own| own.threads > 1);
    let speedups: Vec<(&Comparison, f64, f64)> =
        parallel.filter_map(|own| Some((own, own.speedups[0]?, own.speedups[1]?))).collect();
    let factor = |&(_, measured, modelled): &(_, f64, f64)| (measured / modelled).max(modelled / measured);
    let (worst, measured, modelled) = speedups.iter().max_by(|a, b| factor(a).total_cmp(&factor(b)))?;
    Some(format!(
        "Parallel speedups differ by a factor of {:.2} at the median. The worst is that of {}: {modelled:.2} modelled, \
         and {measured:.2} measured.",
        median(speedups.iter().map(factor), 0)?,
        name_of(worst)
    ))
}

/// Ranks the searches by the geometric means of their times, on the instances that all of them have.
fn on_ranking(comparisons: &[&Comparison]) -> Option<String> {
    let mut by_search: BTreeMap<&str, BTreeMap<&str, [f64; 2]>> = BTreeMap::new();
    for own in comparisons {
        by_search.entry(&own.search).or_default().insert(&own.instance, own.seconds);
    }
    let mut instances: Vec<&str> = by_search.values().next()?.keys().copied().collect();
    instances.retain(|instance| by_search.values().all(|times| times.contains_key(instance)));
    if by_search.len() < 2 || instances.is_empty() {
        return None;
    }
    let mut means = Vec::new();
    for (&search, times) in &by_search {
        let sum_of_logs =
            |side: usize| instances.iter().map(|instance| times[instance][side].ln()).sum::<f64>();
        means.push((search, [0, 1].map(|side| (sum_of_logs(side) / instances.len() as f64).exp())));
    }
    means.sort_by(|a, b| a.1[0].total_cmp(&b.1[0]));

    // Of the pairs that the model has the wrong way round, the one that really lies farthest apart.
    let mut widest: Option<(f64, &str, &str)> = None;
    for (position, &(faster, own)) in means.iter().enumerate() {
        for &(slower, other) in means[position + 1..].iter().filter(|(_, other)| other[1] < own[1]) {
            if widest.is_none_or(|(gap, ..)| other[0] / own[0] > gap) {
                widest = Some((other[0] / own[0], faster, slower));
            }
        }
    }
    let order = means.iter().map(|&(search, _)| search).collect::<Vec<_>>().join(", then ");
    Some(match widest {
        None => format!("the ranking agrees: {order}"),
        Some((gap, ..)) if gap <= TIE => {
            format!("the ranking agrees but for searches within 10% of each other: {order}")
        }
        Some((gap, faster, slower)) => format!(
            "the ranking does not agree: the model puts {slower} ahead of {faster}, which really is {gap:.2} times as fast"
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict_on(times: &[(&str, usize, [f64; 2])]) -> String {
        let comparison = |&(search, threads, seconds): &(&str, usize, [f64; 2])| Comparison {
            tag: String::new(),
            set: "boards".to_owned(),
            instance: "7".to_owned(),
            search: search.to_owned(),
            threads,
            seconds,
            speedups: seconds.map(|own| Some(12.0 / own)),
            busy_machine: false,
        };
        verdict(&times.iter().map(comparison).collect::<Vec<_>>())
    }

    #[test]
    fn it_names_the_typical_error_the_worst_one_and_each_ranking() {
        let verdict = verdict_on(&[
            ("astar", 1, [12.0, 12.0]),
            ("hda", 2, [6.0, 6.6]),
            ("pbnf", 2, [8.0, 10.0]),
            ("hda", 4, [4.0, 4.8]),
            ("pbnf", 4, [4.2, 4.2]),
            ("hda", 8, [2.0, 4.0]),
            ("pbnf", 8, [3.0, 2.0]),
        ]);
        let expected = [
            "a factor of 1.20 at the median of 7 cases",
            "The worst factor is 2.00, for hda with 8 threads on boards 7: 4.00 s modelled, and 2.00 s measured.",
            "3.00 modelled, and 6.00 measured",
            "On 2 threads, the ranking agrees: hda, then pbnf.",
            "On 4 threads, the ranking agrees but for searches within 10%",
            "On 8 threads, the ranking does not agree: the model puts pbnf ahead of hda, which really is 1.50 times as fast.",
        ];
        assert!(
            verdict.lines().count() == 6
                && verdict.lines().zip(expected).all(|(line, part)| line.contains(part)),
            "{verdict}"
        );
        assert_eq!(verdict_on(&[]), "");
    }
}
