//! A planning task in SAS+, as its file states it.

use crate::domain::Cost;

/// No state is wider.
pub(crate) const MOST_WORDS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Fact {
    pub variable: usize,
    pub value: usize,
}

pub(crate) struct Variable {
    pub values: Vec<String>,
    /// For a variable that axioms derive, their layer.
    pub layer: Option<usize>,
}

pub(crate) struct Effect {
    pub conditions: Vec<Fact>,
    pub fact: Fact,
}

pub(crate) struct Operator {
    pub name: String,
    /// Sorted, with one value of a variable at most.
    pub preconditions: Vec<Fact>,
    pub effects: Vec<Effect>,
    pub cost: Cost,
}

#[derive(Default)]
pub(crate) struct Task {
    pub variables: Vec<Variable>,
    /// A derived variable has its default value here.
    pub initial: Vec<usize>,
    pub goal: Vec<Fact>,
    pub operators: Vec<Operator>,
    pub axioms: Vec<Effect>,
}

impl Task {
    /// The number of each variable's first fact, and then the number of facts.
    pub fn first_facts(&self) -> Vec<usize> {
        let ends = self.variables.iter().scan(0, |end, variable| {
            *end += variable.values.len();
            Some(*end)
        });
        [0].into_iter().chain(ends).collect()
    }

    pub fn has_conditional_effects(&self) -> bool {
        self.operators
            .iter()
            .flat_map(|operator| &operator.effects)
            .any(|effect| !effect.conditions.is_empty())
    }
}

impl Operator {
    /// The value that `variable` must have for this operator to apply, if any.
    pub fn requires(&self, variable: usize) -> Option<usize> {
        self.preconditions.iter().find(|fact| fact.variable == variable).map(|fact| fact.value)
    }
}
