//! A task without deletes, as arrays.

use crate::domains::planning::task::{Fact, Operator, Task};

/// The end of a list is a mispredicted branch, which takes about as long as this many items.
const WORK_PER_LIST: u64 = 4;

/// Adjacency lists, stored one after another in a single array.
pub(super) struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    fn new(lists: &[Vec<u32>]) -> Self {
        let mut starts = vec![0];
        for list in lists {
            starts.push(starts[starts.len() - 1] + list.len() as u32);
        }
        Self { starts, items: lists.concat() }
    }

    /// For each number below `count`, the indices of the lists that contain it.
    fn inverse(lists: &[Vec<u32>], count: usize) -> Self {
        let mut inverse = vec![Vec::new(); count];
        for (owner, list) in (0..).zip(lists) {
            for &item in list {
                inverse[item as usize].push(owner);
            }
        }
        Self::new(&inverse)
    }

    #[inline(always)]
    pub fn of(&self, index: u32) -> &[u32] {
        let ends = &self.starts[index as usize..][..2];
        &self.items[ends[0] as usize..ends[1] as usize]
    }

    /// As [`Self::of`], and adds to `work` for the list and its items.
    #[inline(always)]
    pub fn counted(&self, index: u32, work: &mut u64) -> &[u32] {
        let items = self.of(index);
        *work += WORK_PER_LIST + items.len() as u64;
        items
    }
}

/// The effects of an operator that have the same conditions are one relaxed operator, and an axiom is one of cost 0.
///
/// There are two artificial facts: `always`, which holds in every state, and `goal`, which an operator of cost 0
/// adds once all goal conditions hold.
pub(crate) struct RelaxedTask {
    pub(super) preconditions: Lists,
    pub(super) effects: Lists,
    /// For each fact, the operators that have it as a precondition, and those that have it as an effect.
    pub(super) consumers: Lists,
    pub(super) achievers: Lists,
    pub(super) costs: Vec<u32>,
    /// The number of the task's operator that each relaxed one comes from. Axioms and the goal share the last number.
    pub(super) origins: Vec<u32>,
    pub(super) origin_count: usize,
    pub(super) always: u32,
    pub(super) goal: u32,
}

/// The preconditions in the order of a SAS+ file, on which LM-cut's ties depend: prevail conditions come first.
fn in_file_order(operator: &Operator) -> Vec<Fact> {
    let mut facts = operator.preconditions.clone();
    facts
        .sort_by_key(|fact| operator.effects.iter().position(|effect| effect.fact.variable == fact.variable));
    facts
}

impl RelaxedTask {
    pub fn new(task: &Task) -> Self {
        let first_facts = task.first_facts();
        let always = first_facts[task.variables.len()] as u32;
        let (goal, no_origin) = (always + 1, task.operators.len() as u32);
        let number = |fact: &Fact| (first_facts[fact.variable] + fact.value) as u32;
        // No axiom achieves a derived variable's default value, so waiting for one would show false dead ends.
        let is_default = |fact: &Fact| {
            task.variables[fact.variable].layer.is_some() && task.initial[fact.variable] == fact.value
        };

        let (mut preconditions, mut effects, mut costs, mut origins) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut add = |conditions: [&[Fact]; 2], adds: Vec<u32>, cost: u32, origin: u32| {
            let mut needs = Vec::new();
            for fact in conditions.into_iter().flatten() {
                if !is_default(fact) && !needs.contains(&number(fact)) {
                    needs.push(number(fact));
                }
            }
            preconditions.push(if needs.is_empty() { vec![always] } else { needs });
            effects.push(adds);
            costs.push(cost);
            origins.push(origin);
        };
        for (origin, operator) in (0..).zip(&task.operators) {
            let needs = in_file_order(operator);
            for alike in operator.effects.chunk_by(|a, b| a.conditions == b.conditions) {
                let adds = alike.iter().map(|effect| number(&effect.fact)).collect();
                add([&needs, &alike[0].conditions], adds, operator.cost as u32, origin);
            }
        }
        for axiom in &task.axioms {
            add([&axiom.conditions, &[]], vec![number(&axiom.fact)], 0, no_origin);
        }
        add([&task.goal, &[]], vec![goal], 0, no_origin);

        let facts = goal as usize + 1;
        drop_irrelevant(&mut preconditions, &mut effects, goal);
        Self {
            consumers: Lists::inverse(&preconditions, facts),
            achievers: Lists::inverse(&effects, facts),
            preconditions: Lists::new(&preconditions),
            effects: Lists::new(&effects),
            costs,
            origins,
            origin_count: no_origin as usize + 1,
            always,
            goal,
        }
    }

    pub(super) fn fact_count(&self) -> usize {
        self.goal as usize + 1
    }
}

/// Removes the effects from which no chain of operators leads to the goal. An operator that has none left loses its
/// preconditions too, and so is never looked at.
fn drop_irrelevant(preconditions: &mut [Vec<u32>], effects: &mut [Vec<u32>], goal: u32) {
    let achievers = Lists::inverse(effects, goal as usize + 1);
    let (mut is_relevant, mut stack) = (vec![false; goal as usize + 1], vec![goal]);
    while let Some(fact) = stack.pop() {
        if !std::mem::replace(&mut is_relevant[fact as usize], true) {
            for &operator in achievers.of(fact) {
                stack.extend(
                    preconditions[operator as usize].iter().filter(|&&need| !is_relevant[need as usize]),
                );
            }
        }
    }
    for (needs, adds) in preconditions.iter_mut().zip(effects) {
        adds.retain(|&fact| is_relevant[fact as usize] && !needs.contains(&fact));
        if adds.is_empty() {
            needs.clear();
        }
    }
}
