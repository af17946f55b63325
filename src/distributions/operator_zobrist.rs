//! Operator-based Zobrist hashing, OZHDA* (Jinnai and Fukunaga, 2016): keys that cancel out for as many operators as
//! possible, so that those never change the owner.

use parsearch::Random;
use parsearch::distribution::{Capability, DistributionEntry, Variables};

pub fn entry() -> DistributionEntry {
    DistributionEntry::new("operator-zobrist", "keys that cancel out for many operators", |context| {
        context.zobrist_with_keys(keys(&context.variables()?, context.seed()))
    })
    .needs(Capability::TransitionGraphs)
}

/// Operators with few preconditions apply most often, so they come first.
pub fn keys(variables: &Variables, seed: u64) -> Vec<u32> {
    let mut random = Random::new(seed, "operator zobrist");
    let mut keys: Vec<u32> = variables.variable_of.iter().map(|_| (random.word() >> 32) as u32).collect();
    let mut is_frozen = vec![false; keys.len()];
    let mut operators: Vec<_> = variables.operators.iter().collect();
    // In the order of a file, the operators on a variable would chain all its values to one key, and often leave one owner.
    random.shuffle(&mut operators);
    operators.sort_by_key(|operator| operator.preconditions.len());
    for operator in operators {
        let mut changed = Vec::new();
        for &added in operator.effects.iter().filter(|effect| !operator.preconditions.contains(effect)) {
            changed.push(added);
            changed.extend(variables.precondition(operator, variables.variable_of[added]));
        }
        changed.sort_unstable();
        changed.dedup();
        if let Some(&free) = changed.iter().find(|&&feature| !is_frozen[feature]) {
            keys[free] =
                changed.iter().filter(|&&other| other != free).fold(0, |sum, &other| sum ^ keys[other]);
            for feature in changed {
                is_frozen[feature] = true;
            }
        }
    }
    keys
}
