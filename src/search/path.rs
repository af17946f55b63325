//! The end of a best-first search: its path, rebuilt from the closed tables once all workers have
//! stopped.

use super::engine::Engine;
use super::{Finish, Found, Halt};
use crate::domain::space::{Kept, Layout, Space};
use crate::domain::{Cost, words_of};
use rustc_hash::FxHashMap;

/// Sums up a search. `records` gives each stored g of a state, and what finds its parent.
pub(super) fn finish<'a: 'b, 'b, L: Layout>(
    space: &dyn Space<L>,
    halt: Option<Halt>,
    engines: impl IntoIterator<Item = &'b Engine<'a, L>>,
    stored: u64,
    records: impl Fn(L::State) -> Vec<(Cost, Kept<L>)>,
) -> Finish {
    let (goals, counters): (Vec<_>, _) =
        engines.into_iter().map(|engine| (engine.goal, engine.counters.clone())).unzip();
    let best = goals.into_iter().flatten().min_by_key(|&(cost, _)| cost).filter(|_| halt.is_none());
    let solution = best.map(|(cost, goal)| {
        let path = trace(space, goal, cost, records);
        Found { cost, path: path.iter().flat_map(words_of).copied().collect() }
    });
    Finish {
        halt,
        solution,
        counters,
        stored: Some(stored),
        series: Vec::new(),
        ended: std::time::Instant::now(),
    }
}

/// The states from the start to `goal`, at a cost of at most `cost`.
///
/// A stored g only ever falls, so the parent that set it still has a g that is lower by the move's
/// cost or more. Any such parent will do. The walk backtracks only around cycles of zero cost.
fn trace<L: Layout>(
    space: &dyn Space<L>,
    goal: L::State,
    cost: Cost,
    records: impl Fn(L::State) -> Vec<(Cost, Kept<L>)>,
) -> Vec<L::State> {
    let start = space.start();
    let mut next_on_path = FxHashMap::default();
    let mut candidates = vec![(goal, cost, None)];
    while let Some((state, most_g, next)) = candidates.pop() {
        if next_on_path.contains_key(&state) {
            continue;
        }
        if state == start {
            next_on_path.insert(state, next);
            return std::iter::successors(Some(start), |state| next_on_path[state]).collect();
        }
        let records = records(state);
        let Some(least) = records.iter().map(|&(g, _)| g).min().filter(|&g| g <= most_g) else { continue };
        next_on_path.insert(state, next);
        for (_, kept) in records.into_iter().filter(|&(g, _)| g == least) {
            space.parents(state, kept, &mut |parent, step| {
                candidates.extend(least.checked_sub(step).map(|most_g| (parent, most_g, Some(state))));
            });
        }
    }
    Vec::new()
}
