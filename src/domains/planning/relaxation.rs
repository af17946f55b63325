//! The delete relaxation of a task, and two heuristics based on it: h-max (Bonet and Geffner, 2001) and
//! LM-cut (Helmert and Domshlak, 2009).

use super::task::{Fact, Task};
use crate::store::{Cost, DEAD_END};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const NONE: u32 = u32::MAX;
const WORK_PER_LIST: u64 = 4;

/// Adjacency lists, stored one after another in a single array.
struct Lists {
    starts: Vec<usize>,
    items: Vec<u32>,
}

impl Lists {
    fn new(lists: &[Vec<u32>]) -> Self {
        let ends = lists.iter().scan(0, |end, list| {
            *end += list.len();
            Some(*end)
        });
        Self { starts: [0].into_iter().chain(ends).collect(), items: lists.concat() }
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
    fn of(&self, index: u32) -> &[u32] {
        &self.items[self.starts[index as usize]..self.starts[index as usize + 1]]
    }

    /// As [`Self::of`], and adds to `work` for the list and its items. The end of a list is a mispredicted branch.
    #[inline(always)]
    fn counted(&self, index: u32, work: &mut u64) -> &[u32] {
        let items = self.of(index);
        *work += WORK_PER_LIST + items.len() as u64;
        items
    }
}

/// The relaxed task. It has two artificial facts: `always`, which holds in every state, and `goal`, which a
/// zero-cost operator adds once all goal conditions hold.
pub(super) struct Relaxation {
    preconditions: Lists,
    effects: Lists,
    /// For each fact, the operators that have it as a precondition.
    consumers: Lists,
    achievers: Lists,
    /// The state of each operator at the start of an evaluation.
    fresh: Vec<Progress>,
    always: u32,
    goal: u32,
}

/// The state of an operator during one heuristic evaluation.
#[derive(Clone, Copy)]
struct Progress {
    cost: Cost,
    /// The number of preconditions that have not been reached yet.
    unmet: u32,
    /// The precondition with the highest h-max value, or `NONE` until all preconditions are reached.
    supporter: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    Unseen,
    BeforeCut,
    Goal,
}

/// A priority queue of facts, ordered by distance. Each distance below 64 has a bucket, which is a linked
/// stack. Larger distances go into a heap.
#[derive(Clone, Default)]
struct Queue {
    /// The index in `entries` of the top of each bucket.
    tops: Vec<u32>,
    /// One bit for each bucket that is not empty.
    occupied: u64,
    /// Each queued fact, with the index of the entry below it in its bucket.
    entries: Vec<(u32, u32)>,
    far: BinaryHeap<Reverse<(Cost, u32)>>,
}

impl Queue {
    fn clear(&mut self) {
        self.tops.clear();
        self.tops.resize(u64::BITS as usize, NONE);
        self.occupied = 0;
        self.entries.clear();
        self.far.clear();
    }

    #[inline(always)]
    fn push(&mut self, distance: Cost, fact: u32) {
        let Some(top) = self.tops.get_mut(distance as usize) else {
            return self.far.push(Reverse((distance, fact)));
        };
        self.entries.push((fact, std::mem::replace(top, self.entries.len() as u32)));
        self.occupied |= 1 << distance;
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<(Cost, u32)> {
        let distance = self.occupied.trailing_zeros();
        let Some(top) = self.tops.get_mut(distance as usize) else {
            return self.far.pop().map(|next| next.0);
        };
        let fact;
        (fact, *top) = self.entries[*top as usize];
        self.occupied ^= u64::from(*top == NONE) << distance;
        Some((distance.into(), fact))
    }
}

/// One worker's scratch memory for heuristic evaluations.
#[derive(Clone, Default)]
pub(super) struct Scratch {
    /// The facts of the state.
    pub facts: Vec<u32>,
    /// The facts and operators that have been looked at, for the simulator.
    pub work: u64,
    distances: Vec<Cost>,
    operators: Vec<Progress>,
    queue: Queue,
    zones: Vec<Zone>,
    stack: Vec<u32>,
    cut: Vec<u32>,
}

impl Scratch {
    /// Lowers the distances of an operator's effects, given that its costliest precondition is at `distance`.
    #[inline(always)]
    fn fire(&mut self, relaxation: &Relaxation, operator: u32, distance: Cost) {
        let distance = distance + self.operators[operator as usize].cost;
        for &fact in relaxation.effects.of(operator) {
            if distance < self.distances[fact as usize] {
                self.distances[fact as usize] = distance;
                self.queue.push(distance, fact);
            }
        }
    }

    #[inline(always)]
    fn nearest(&mut self) -> Option<(Cost, u32)> {
        std::iter::from_fn(|| self.queue.pop())
            .find(|&(distance, fact)| distance == self.distances[fact as usize])
    }
}

impl Relaxation {
    /// Each conditional effect becomes a separate operator. This is admissible for h-max, but not for LM-cut.
    pub fn new(task: &Task) -> Self {
        let first_facts = task.first_facts();
        let (always, goal) =
            (first_facts[task.variables.len()] as u32, first_facts[task.variables.len()] as u32 + 1);
        let number = |fact: &Fact| (first_facts[fact.variable] + fact.value) as u32;
        let (mut preconditions, mut effects, mut fresh) = (Vec::new(), Vec::new(), Vec::new());
        let mut add = |needs: [&[Fact]; 2], adds: Vec<u32>, cost| {
            let mut needs: Vec<u32> = needs.concat().iter().map(number).collect();
            needs.sort_unstable();
            needs.dedup();
            needs.extend(needs.is_empty().then_some(always));
            fresh.push(Progress { cost, unmet: needs.len() as u32, supporter: NONE });
            preconditions.push(needs);
            effects.push(adds);
        };
        for operator in &task.operators {
            for alike in operator.effects.chunk_by(|a, b| a.conditions == b.conditions) {
                let adds = alike.iter().map(|effect| number(&effect.fact)).collect();
                add([&operator.preconditions, &alike[0].conditions], adds, operator.cost);
            }
        }
        add([&task.goal, &[]], vec![goal], 0);
        Self {
            consumers: Lists::inverse(&preconditions, goal as usize + 1),
            achievers: Lists::inverse(&effects, goal as usize + 1),
            preconditions: Lists::new(&preconditions),
            effects: Lists::new(&effects),
            fresh,
            always,
            goal,
        }
    }

    /// Computes h-max values by Dijkstra's algorithm from the state's facts. It stops at the goal if
    /// `until_goal` is set, and otherwise visits every reachable fact.
    fn explore(&self, scratch: &mut Scratch, until_goal: bool) -> Cost {
        scratch.operators.clone_from(&self.fresh);
        scratch.distances.clear();
        scratch.distances.resize(self.goal as usize + 1, DEAD_END);
        scratch.queue.clear();
        scratch.facts.push(self.always);
        for &fact in &scratch.facts {
            scratch.distances[fact as usize] = 0;
        }
        scratch.stack.clone_from(&scratch.facts);
        while let Some((distance, fact)) =
            scratch.stack.pop().map(|fact| (0, fact)).or_else(|| scratch.nearest())
        {
            if until_goal && fact == self.goal {
                break;
            }
            for &operator in self.consumers.counted(fact, &mut scratch.work) {
                let progress = &mut scratch.operators[operator as usize];
                progress.unmet -= 1;
                if progress.unmet == 0 {
                    progress.supporter = fact;
                    scratch.fire(self, operator, distance);
                }
            }
        }
        scratch.distances[self.goal as usize]
    }

    pub fn h_max(&self, scratch: &mut Scratch) -> Cost {
        self.explore(scratch, true)
    }

    pub fn landmark_cut(&self, scratch: &mut Scratch) -> Cost {
        if self.explore(scratch, false) == DEAD_END {
            return DEAD_END;
        }
        let mut total = 0;
        while scratch.distances[self.goal as usize] > 0 {
            self.find_cut(scratch);
            let cheapest =
                scratch.cut.iter().map(|&operator| scratch.operators[operator as usize].cost).min();
            let cheapest = cheapest.expect("a cut parts the state from a goal that is not free");
            total += cheapest;
            self.discount(scratch, cheapest);
        }
        total
    }

    /// Finds the cut: the operators that lead from their supporters into the goal zone, which is the set of
    /// facts from which the goal is reached at zero cost.
    fn find_cut(&self, scratch: &mut Scratch) {
        let Scratch { facts, operators, zones, stack, cut, work, .. } = scratch;
        zones.clear();
        zones.resize(self.goal as usize + 1, Zone::Unseen);
        zones[self.goal as usize] = Zone::Goal;
        stack.push(self.goal);
        while let Some(fact) = stack.pop() {
            for &operator in self.achievers.counted(fact, work) {
                let Progress { cost, supporter, .. } = operators[operator as usize];
                if cost == 0
                    && supporter != NONE
                    && std::mem::replace(&mut zones[supporter as usize], Zone::Goal) != Zone::Goal
                {
                    stack.push(supporter);
                }
            }
        }
        for &fact in facts.iter() {
            zones[fact as usize] = Zone::BeforeCut;
        }
        stack.clone_from(facts);
        while let Some(fact) = stack.pop() {
            for &operator in self
                .consumers
                .counted(fact, work)
                .iter()
                .filter(|&&operator| operators[operator as usize].supporter == fact)
            {
                let effects = self.effects.of(operator);
                if effects.iter().any(|&effect| zones[effect as usize] == Zone::Goal) {
                    cut.push(operator);
                    continue;
                }
                stack.extend(effects.iter().filter(|&&effect| {
                    std::mem::replace(&mut zones[effect as usize], Zone::BeforeCut) == Zone::Unseen
                }));
            }
        }
    }

    /// Subtracts `amount` from the cost of each operator in the cut, and updates the h-max values
    /// incrementally.
    fn discount(&self, scratch: &mut Scratch, amount: Cost) {
        let refire = |scratch: &mut Scratch, operator: u32| {
            let (mut supporter, distances) =
                (scratch.operators[operator as usize].supporter, &scratch.distances);
            for &fact in self.preconditions.of(operator) {
                if distances[fact as usize] > distances[supporter as usize] {
                    supporter = fact;
                }
            }
            scratch.operators[operator as usize].supporter = supporter;
            scratch.fire(self, operator, scratch.distances[supporter as usize]);
        };
        while let Some(operator) = scratch.cut.pop() {
            scratch.operators[operator as usize].cost -= amount;
            refire(scratch, operator);
        }
        while let Some((_, fact)) = scratch.nearest() {
            for &operator in self.consumers.counted(fact, &mut scratch.work) {
                if scratch.operators[operator as usize].supporter == fact {
                    refire(scratch, operator);
                }
            }
        }
    }
}
