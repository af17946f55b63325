//! A domain's features as the values of variables, and its moves as operators on them.

use crate::kit::domain::TransitionView;

/// A domain's [variables and operators](crate::domain::TransitionGraphs), from which the distributions of the planning
/// literature are made.
#[non_exhaustive]
pub struct Variables {
    /// The features that are each variable's values, in rising order.
    pub values: Vec<Vec<usize>>,
    /// The variable of each feature.
    pub variable_of: Vec<usize>,
    /// The operators.
    pub operators: Vec<FeatureOperator>,
}

/// A kind of move, as the features that it needs and sets.
#[non_exhaustive]
pub struct FeatureOperator {
    /// The features that a state must have for it to apply.
    pub preconditions: Vec<usize>,
    /// The features that it makes true, each in place of another value of its variable.
    pub effects: Vec<usize>,
}

impl Variables {
    pub(super) fn new(view: &dyn TransitionView, features: usize) -> Self {
        let mut operators = Vec::new();
        view.operators(&mut |preconditions, effects| {
            operators
                .push(FeatureOperator { preconditions: preconditions.to_vec(), effects: effects.to_vec() });
        });
        let names: Vec<usize> =
            (0..features).map(|feature| view.variable(feature)).collect::<Option<_>>().unwrap_or_else(|| {
                let mut pairs = Vec::new();
                view.transitions(&mut |from, to, _| pairs.push((from, to)));
                lowest_connected(features, pairs)
            });
        let (mut values, mut variable_of) = (Vec::new(), Vec::new());
        let mut numbers = rustc_hash::FxHashMap::default();
        for (feature, name) in names.into_iter().enumerate() {
            let variable = *numbers.entry(name).or_insert(values.len());
            values.resize(values.len().max(variable + 1), Vec::new());
            values[variable].push(feature);
            variable_of.push(variable);
        }
        Self { values, variable_of, operators }
    }

    /// The value that `operator` needs of `variable`, if it needs one.
    pub fn precondition(&self, operator: &FeatureOperator, variable: usize) -> Option<usize> {
        operator.preconditions.iter().copied().find(|&feature| self.variable_of[feature] == variable)
    }

    /// For each variable, the positions of the operators that can change it.
    pub fn changers(&self) -> Vec<Vec<usize>> {
        let mut changers = vec![Vec::new(); self.values.len()];
        for (position, operator) in self.operators.iter().enumerate() {
            for &effect in operator.effects.iter().filter(|effect| !operator.preconditions.contains(effect)) {
                let own = &mut changers[self.variable_of[effect]];
                if own.last() != Some(&position) {
                    own.push(position);
                }
            }
        }
        changers
    }
}

/// For each vertex of a graph, the lowest vertex that is connected to it.
pub(crate) fn lowest_connected(
    vertices: usize,
    edges: impl IntoIterator<Item = (usize, usize)>,
) -> Vec<usize> {
    fn root(lower: &mut [usize], mut vertex: usize) -> usize {
        while lower[vertex] != vertex {
            lower[vertex] = lower[lower[vertex]];
            vertex = lower[vertex];
        }
        vertex
    }
    let mut lower: Vec<usize> = (0..vertices).collect();
    for (from, to) in edges {
        let (a, b) = (root(&mut lower, from), root(&mut lower, to));
        lower[a.max(b)] = a.min(b);
    }
    (0..vertices).map(|vertex| root(&mut lower, vertex)).collect()
}
