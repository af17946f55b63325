//! Dynamic AHDA*, DAHDA* (Jinnai and Fukunaga, 2016): Zobrist hashing of a subset of the variables, whose size follows
//! the size of the task.

use parsearch::distribution::{Capability, Context, DistributionEntry, Variables};
use parsearch::{OptionSpec, Random, Result};

/// Variables are added until their values make up this share of all features.
const KEPT_PERCENT: usize = 30;
/// The abstract graph has exponentially many states, so its greatest out-degree is taken over a sample of them.
const SAMPLES: usize = 16;
/// Only this many of the least changed variables are compared at a time, which bounds the work on a large task.
const MAX_CANDIDATES: usize = 32;

pub fn entry() -> DistributionEntry {
    let order = OptionSpec::choice(
        "variable_order",
        &["out-degree", "least-changed"],
        "which variable is added next: by the paper's rule, or as its authors' program does",
    );
    DistributionEntry::new(
        "dynamic-abstraction",
        "an owner per value of the variables that hold 30% of the features",
        |context| {
            let by_out_degree = context.settings().text("variable_order") == Some("out-degree");
            let groups = groups(context, &context.variables()?, by_out_degree)?;
            context.zobrist(|feature| groups[feature])
        },
    )
    .needs(Capability::TransitionGraphs)
    .option(order)
}

pub fn groups(
    context: &Context<'_>,
    variables: &Variables,
    by_out_degree: bool,
) -> Result<Vec<Option<usize>>> {
    let changers = variables.changers();
    // A variable that no operator changes has an out-degree of 0, and would spread no work.
    let mut candidates: Vec<usize> =
        (0..changers.len()).filter(|&variable| !changers[variable].is_empty()).collect();
    candidates.sort_by_key(|&variable| changers[variable].len());
    let features: usize = variables.values.iter().map(Vec::len).filter(|&values| values > 1).sum();

    let mut random = Random::new(context.seed(), "dynamic abstraction");
    let keys: Vec<u64> = variables.variable_of.iter().map(|_| random.word()).collect();
    let graph = AbstractGraph { variables, changers: &changers, keys: &keys };
    let mut samples: Vec<Sample> =
        (0..if by_out_degree { SAMPLES } else { 0 }).map(|_| Sample::new(variables, &mut random)).collect();

    let (mut groups, mut kept) = (vec![None; keys.len()], 0);
    while 100 * kept < KEPT_PERCENT * features && !candidates.is_empty() {
        context.check_time_limit()?;
        let (mut best, mut least_degree) = (0, usize::MAX);
        for (position, &variable) in candidates.iter().enumerate().take(MAX_CANDIDATES) {
            let mut degree = 0;
            for sample in &samples {
                if degree < least_degree {
                    degree = degree.max(graph.out_degree_with(sample, variable));
                }
            }
            if degree < least_degree {
                (best, least_degree) = (position, degree);
            }
        }
        let variable = candidates.remove(best);
        for sample in &mut samples {
            graph.add(sample, variable);
        }
        for &feature in &variables.values[variable] {
            groups[feature] = Some(feature);
            kept += 1;
        }
    }
    Ok(groups)
}

/// A random value for every variable, which gives one abstract state for any choice of variables.
struct Sample {
    values: Vec<usize>,
    /// For each operator that applies in that abstract state, a hash of what it changes there. That is 0 for nothing.
    changes: Vec<Option<u64>>,
    /// The operators that apply and change something.
    moving: Vec<usize>,
}

impl Sample {
    fn new(variables: &Variables, random: &mut Random) -> Self {
        let values = variables.values.iter().map(|values| values[random.below(values.len())]).collect();
        Self { values, changes: vec![Some(0); variables.operators.len()], moving: Vec::new() }
    }
}

struct AbstractGraph<'a> {
    variables: &'a Variables,
    changers: &'a [Vec<usize>],
    keys: &'a [u64],
}

impl AbstractGraph<'_> {
    /// What `changes` would hold for an operator if `variable` were added.
    fn change_with(&self, sample: &Sample, variable: usize, position: usize) -> Option<u64> {
        let (change, value) = (sample.changes[position]?, sample.values[variable]);
        let operator = &self.variables.operators[position];
        if self.variables.precondition(operator, variable).is_some_and(|needed| needed != value) {
            return None;
        }
        let effect = operator
            .effects
            .iter()
            .find(|&&effect| self.variables.variable_of[effect] == variable && effect != value);
        Some(change ^ effect.map_or(0, |&effect| self.keys[effect]))
    }

    fn out_degree_with(&self, sample: &Sample, variable: usize) -> usize {
        let operators = sample.moving.iter().chain(&self.changers[variable]);
        let changes = operators.filter_map(|&position| self.change_with(sample, variable, position));
        let mut changes: Vec<u64> = changes.filter(|&change| change != 0).collect();
        changes.sort_unstable();
        changes.dedup();
        changes.len()
    }

    fn add(&self, sample: &mut Sample, variable: usize) {
        sample.moving.clear();
        for position in 0..sample.changes.len() {
            sample.changes[position] = self.change_with(sample, variable, position);
            if sample.changes[position].is_some_and(|change| change != 0) {
                sample.moving.push(position);
            }
        }
    }
}
