//! The end of a best-first search: its path, rebuilt from the closed tables once all workers have
//! stopped.

use super::engine::Engine;
use super::{Finish, Found, Halt, Peers};
use crate::domain::space::{Kept, Layout, Space};
use crate::domain::{Cost, words_of};
use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Each stored g of a state, and what finds its parent.
type Records<L> = SmallVec<[(Cost, Kept<L>); 1]>;

/// What a process tells its peers: a cost and what belongs to it, for one of several questions.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Answer<T> {
    question: u64,
    cost: Cost,
    value: T,
}

/// The answers of all processes, in one order for all.
fn pooled<T: Pod>(
    peers: Option<&dyn Peers>,
    own: impl Iterator<Item = (usize, (Cost, T))>,
) -> Vec<(usize, (Cost, T))> {
    let Some(peers) = peers else { return own.collect() };
    let own: Vec<Answer<T>> =
        own.map(|(question, (cost, value))| Answer { question: question as u64, cost, value }).collect();
    let all = peers.share(bytemuck::cast_slice(&own));
    bytemuck::cast_slice(&all)
        .iter()
        .map(|&Answer { question, cost, value }| (question as usize, (cost, value)))
        .collect()
}

/// Sums up a search, with the `records` of this process. With `peers`, all walk back along the path together.
pub(super) fn finish<'a: 'b, 'b, L: Layout>(
    space: &dyn Space<L>,
    (halt, peers): (Option<Halt>, Option<&dyn Peers>),
    engines: impl IntoIterator<Item = &'b Engine<'a, L>>,
    stored: u64,
    records: impl Fn(L::State) -> Records<L>,
) -> Finish {
    let (goals, counters): (Vec<_>, _) =
        engines.into_iter().map(|engine| (engine.goal, engine.counters.clone())).unzip();
    let solution = if halt.is_none() { solution(space, peers, goals, &records) } else { None };
    Finish {
        halt,
        solution,
        counters,
        stored: Some(stored),
        series: Vec::new(),
        ended: std::time::Instant::now(),
    }
}

fn solution<L: Layout>(
    space: &dyn Space<L>,
    peers: Option<&dyn Peers>,
    goals: Vec<Option<(Cost, L::State)>>,
    records: &dyn Fn(L::State) -> Records<L>,
) -> Option<Found> {
    let goals = pooled(peers, goals.into_iter().flatten().enumerate());
    let (_, (cost, goal)) = goals.into_iter().min_by_key(|&(_, (cost, _))| cost)?;
    let look_up = |states: &[(L::State, Cost)]| {
        if peers.is_none() {
            return states.iter().map(|&(state, _)| records(state)).collect();
        }
        let own = states
            .iter()
            .enumerate()
            .flat_map(|(index, &(state, _))| records(state).into_iter().map(move |record| (index, record)));
        let mut all = vec![Records::<L>::new(); states.len()];
        pooled(peers, own).into_iter().for_each(|(index, record)| all[index].push(record));
        all
    };
    Some(Found { cost, path: trace(space, goal, cost, look_up).iter().flat_map(words_of).copied().collect() })
}

/// The states from the start to `goal`, at a cost of at most `cost`.
///
/// A stored g only ever falls, so the parent that set it still has a g that is lower by the move's
/// cost or more. Any such parent will do. The walk backtracks only around cycles of zero cost.
fn trace<L: Layout>(
    space: &dyn Space<L>,
    goal: L::State,
    cost: Cost,
    look_up: impl Fn(&[(L::State, Cost)]) -> Vec<Records<L>>,
) -> Vec<L::State> {
    let start = space.start();
    let (mut next_on_path, mut candidates) = (FxHashMap::default(), Vec::new());
    // Each with the most that its g may be.
    let (mut parents, mut child) = (vec![(goal, cost)], None);
    loop {
        for (&(state, most_g), records) in parents.iter().zip(look_up(&parents)) {
            if state == start {
                next_on_path.insert(state, child);
                return std::iter::successors(Some(start), |state| next_on_path[state]).collect();
            }
            let least = records.iter().map(|&(g, _)| g).min().filter(|&g| g <= most_g);
            candidates.extend(least.map(|least| (state, least, records, child)));
        }
        let unseen = std::iter::from_fn(|| candidates.pop())
            .find(|candidate| !next_on_path.contains_key(&candidate.0));
        let Some((state, least, records, next)) = unseen else { return Vec::new() };
        next_on_path.insert(state, next);
        parents.clear();
        child = Some(state);
        for (_, kept) in records.into_iter().filter(|&(g, _)| g == least) {
            space.parents(state, kept, &mut |parent, step| {
                parents.extend(least.checked_sub(step).map(|most_g| (parent, most_g)))
            });
        }
    }
}
