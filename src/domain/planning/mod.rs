//! Classical planning on SAS+ tasks, with action costs, conditional effects and axioms.

mod abstraction;
mod applicable;
pub(crate) mod generate;
mod heuristics;
mod packing;
mod relaxation;
pub(crate) mod sas;
mod structure;
mod task;

pub(crate) use heuristics::{Estimate, Estimator};
pub(crate) use task::Task;

use super::{Cost, Domain, State, words_mut, words_of};
use abstraction::Abstraction;
use applicable::Tree;
use packing::{Facts, Packing};
use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};
use task::{Effect, Fact};

/// An effect or an axiom: its conditions, and what it then sets.
type Rule = (Facts, Facts);

struct Action {
    certain: Facts,
    conditional: Box<[Rule]>,
    cost: Cost,
}

/// A task's rules on packed states of any width.
pub(crate) struct Rules {
    task: Task,
    pub packing: Packing,
    first_facts: Vec<usize>,
    tree: Tree,
    actions: Vec<Action>,
    goal: Facts,
    /// The derived variables' defaults, and the axioms by layer.
    defaults: Facts,
    layers: Vec<Vec<Rule>>,
}

impl Rules {
    pub fn new(task: Task) -> Self {
        let packing = Packing::new(&task.variables);
        let rule = |effect: &Effect| {
            (packing.facts(effect.conditions.iter().copied()), packing.facts([effect.fact]))
        };
        let action = |operator: &task::Operator| {
            // Effects take hold in their order, so only those before the first condition can be merged.
            let certain = operator.effects.iter().take_while(|effect| effect.conditions.is_empty());
            let conditional = operator.effects[certain.clone().count()..].iter().map(rule).collect();
            Action {
                certain: packing.facts(certain.map(|effect| effect.fact)),
                conditional,
                cost: operator.cost,
            }
        };
        let layer = |axiom: &&Effect| task.variables[axiom.fact.variable].layer;
        let mut axioms: Vec<&Effect> = task
            .axioms
            .iter()
            .filter(|axiom| axiom.fact.value != task.initial[axiom.fact.variable])
            .collect();
        axioms.sort_by_key(layer);
        let derived = (0..task.variables.len()).filter(|&variable| task.variables[variable].layer.is_some());
        Self {
            first_facts: task.first_facts(),
            tree: Tree::new(&task, &packing),
            actions: task.operators.iter().map(action).collect(),
            goal: packing.facts(task.goal.iter().copied()),
            defaults: packing.facts(derived.map(|variable| Fact { variable, value: task.initial[variable] })),
            layers: axioms
                .chunk_by(|a, b| layer(a) == layer(b))
                .map(|axioms| axioms.iter().copied().map(rule).collect())
                .collect(),
            packing,
            task,
        }
    }

    fn write_start(&self, state: &mut [u64]) {
        self.packing
            .facts(self.task.initial.iter().enumerate().map(|(variable, &value)| Fact { variable, value }))
            .set(state);
        self.derive(state);
    }

    /// Each layer's axioms fire until none has anything to add.
    fn derive(&self, state: &mut [u64]) {
        self.defaults.set(state);
        for axioms in &self.layers {
            let mut changed = true;
            while std::mem::take(&mut changed) {
                for (conditions, head) in axioms {
                    if conditions.hold(state) && !head.hold(state) {
                        head.set(state);
                        changed = true;
                    }
                }
            }
        }
    }

    /// Calls `emit` with each operator that applies.
    #[inline(always)]
    fn applicable(&self, state: &[u64], mut emit: impl FnMut(usize)) {
        thread_local!(static FOUND: Cell<Vec<u32>> = const { Cell::new(Vec::new()) });
        let mut found = FOUND.take();
        found.resize(found.len().max(self.actions.len() + 1), 0);
        let count = self.tree.collect(state, &mut found, 0);
        found[..count].iter().for_each(|&operator| emit(operator as usize));
        FOUND.set(found);
    }

    /// Turns `child`, a copy of `parent`, into its successor, and gives the cost.
    #[inline(always)]
    fn apply(&self, operator: usize, parent: &[u64], child: &mut [u64]) -> Cost {
        let action = &self.actions[operator];
        action.certain.set(child);
        action
            .conditional
            .iter()
            .filter(|(conditions, _)| conditions.hold(parent))
            .for_each(|(_, effect)| effect.set(child));
        if !self.layers.is_empty() {
            self.derive(child);
        }
        action.cost
    }

    /// The number of each fact of `state`.
    #[inline(always)]
    fn facts(&self, state: &[u64]) -> impl Iterator<Item = usize> {
        self.packing.fields.iter().zip(&self.first_facts).map(move |(field, first)| first + field.get(state))
    }

    /// The cheapest operator from one state to another.
    fn operator(&self, from: &[u64], to: &[u64]) -> Option<&task::Operator> {
        let mut fitting = Vec::new();
        self.applicable(from, |operator| {
            let mut child = from.to_vec();
            let cost = self.apply(operator, from, &mut child);
            fitting.extend((child == to).then_some((cost, operator)));
        });
        Some(&self.task.operators[fitting.into_iter().min()?.1])
    }
}

/// A task on states of the type `S`, which has at least its packing's words.
pub(crate) struct Planning<S> {
    rules: Arc<Rules>,
    /// About how many abstract states are wanted, and their variables once something has asked.
    abstract_states: u64,
    abstraction: OnceLock<Abstraction>,
    state: PhantomData<S>,
}

impl<S: State> Planning<S> {
    pub fn new(rules: Arc<Rules>, abstract_states: u64) -> Self {
        Self { rules, abstract_states, abstraction: OnceLock::new(), state: PhantomData }
    }
}

impl<S: State> Domain for Planning<S> {
    type State = S;

    fn start(&self) -> S {
        let mut start = S::zeroed();
        self.rules.write_start(words_mut(&mut start));
        start
    }

    #[inline(always)]
    fn is_goal(&self, state: S) -> bool {
        self.rules.goal.hold(words_of(&state))
    }

    #[inline(always)]
    fn successors(&self, state: S, mut emit: impl FnMut(S, Cost)) {
        self.rules.applicable(
            words_of(&state),
            #[inline(always)]
            |operator| {
                let mut child = state;
                let cost = self.rules.apply(operator, words_of(&state), words_mut(&mut child));
                emit(child, cost);
            },
        );
    }

    fn move_name(&self, from: S, to: S) -> String {
        self.rules
            .operator(words_of(&from), words_of(&to))
            .map(|operator| operator.name.clone())
            .unwrap_or_default()
    }

    fn state_text(&self, state: S) -> Option<String> {
        let variables = self.rules.task.variables.iter().zip(&self.rules.packing.fields);
        let names = variables.map(|(variable, field)| &*variable.values[field.get(words_of(&state))]);
        let positive = names.filter(|name| !name.starts_with("NegatedAtom ") && *name != "<none of those>");
        Some(positive.map(|name| name.trim_start_matches("Atom ")).collect::<Vec<_>>().join("\n"))
    }

    /// The form of the International Planning Competition.
    fn solution_text(&self, path: &[S]) -> Option<String> {
        let plan = path.windows(2).map(|pair| self.rules.operator(words_of(&pair[0]), words_of(&pair[1])));
        let plan = plan.collect::<Option<Vec<_>>>()?;
        let kind = if self.rules.actions.iter().all(|action| action.cost == 1) { "unit" } else { "general" };
        let last =
            format!("; cost = {} ({kind} cost)", plan.iter().map(|operator| operator.cost).sum::<Cost>());
        Some(plan.iter().map(|operator| format!("({})\n", operator.name)).chain([last]).collect())
    }
}
