//! The successor generator: a decision tree over preconditions that finds the applicable operators.

use super::packing::{Facts, Field, Packing};
use super::task::Task;
use std::collections::BTreeMap;

/// Testing this many operators one by one is faster than taking one more unpredictable branch.
const MAX_OPERATORS_IN_LEAF: usize = 6;
/// The tree's maximum depth, which bounds the recursion. At this depth, operators are tested one by one.
const MAX_DEPTH: usize = 24;

/// A node of the decision tree. Every operator is stored in exactly one node, and is tested in each state
/// that reaches that node.
#[derive(Default)]
pub(super) struct SuccessorGenerator {
    operators: Box<[(Facts, u32)]>,
    /// The variables that this node branches on, each with one subtree per value.
    switches: Box<[(Field, Box<[SuccessorGenerator]>)]>,
}

impl SuccessorGenerator {
    pub fn new(task: &Task, packing: &Packing) -> Self {
        Self::grow(task, packing, (0..task.operators.len()).collect(), &mut Vec::new())
    }

    fn grow(task: &Task, packing: &Packing, mut operators: Vec<usize>, decided: &mut Vec<usize>) -> Self {
        let mut switches = Vec::new();
        while operators.len() > MAX_OPERATORS_IN_LEAF && decided.len() < MAX_DEPTH {
            // Branch on the variable that rules out the most operators, assuming that its values are equally
            // likely.
            let mut counts: BTreeMap<usize, usize> = BTreeMap::new();
            let facts = operators.iter().flat_map(|&operator| &task.operators[operator].preconditions);
            for fact in facts.filter(|fact| !decided.contains(&fact.variable)) {
                *counts.entry(fact.variable).or_default() += 1;
            }
            let values = |variable: usize| task.variables[variable].values.len();
            let ruled_out = counts
                .into_iter()
                .map(|(variable, count)| (count - count.div_ceil(values(variable)), variable));
            // A table of mostly empty subtrees at every node would take memory quadratic in the task's size.
            let best =
                ruled_out.filter(|&(count, variable)| count > 1 && values(variable) <= 64 * count).max();
            let Some((_, variable)) = best else { break };
            let mut by_value = vec![Vec::new(); values(variable)];
            operators.retain(|&operator| {
                task.operators[operator]
                    .requires(variable)
                    .map(|value| by_value[value].push(operator))
                    .is_none()
            });
            decided.push(variable);
            let subtrees = by_value.into_iter().map(|own| Self::grow(task, packing, own, decided)).collect();
            switches.push((packing.fields[variable], subtrees));
            decided.pop();
        }
        let tested = |operator: usize| {
            (packing.facts(task.operators[operator].preconditions.iter().copied()), operator as u32)
        };
        Self { operators: operators.into_iter().map(tested).collect(), switches: switches.into() }
    }

    /// Writes the applicable operators into `found`, starting at index `count`, and returns the new count.
    /// `found` must have room for all of them and for one more.
    pub fn collect(&self, state: &[u64], found: &mut [u32], count: usize) -> usize {
        let mut count = self.test(state, found, count);
        for (field, subtrees) in &self.switches {
            let subtree = &subtrees[field.get(state)];
            count = if subtree.switches.is_empty() {
                subtree.test(state, found, count)
            } else {
                subtree.collect(state, found, count)
            };
        }
        count
    }

    #[inline(always)]
    fn test(&self, state: &[u64], found: &mut [u32], mut count: usize) -> usize {
        for (preconditions, operator) in &self.operators {
            found[count] = *operator;
            count += usize::from(preconditions.hold(state));
        }
        count
    }
}
