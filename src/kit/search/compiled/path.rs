//! The solution's path, rebuilt from the closed lists once all workers have stopped.

use crate::kit::domain::Space;
use crate::kit::search::protocol::Peers;
use crate::store::{Batch, Cost, Kept, Layout, Link, MessageBlock, Node, pack, unpack, words_of};
use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Passes each g that this process has stored for a state to a callback, with the bytes that find its parent.
pub(crate) type LookUp<'a> = &'a dyn Fn(&[u64], &mut dyn FnMut(Cost, &[u8]));

/// Each stored g of a state, and what finds its parent.
type Records<L> = SmallVec<[(Cost, Kept<L>); 1]>;

/// A record of one of several states, as a process tells it to its peers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Answer<K> {
    position: u64,
    g: Cost,
    kept: K,
}

/// With `peers`, all processes walk back along the path together.
pub(super) fn rebuild_path<L: Layout>(
    space: &dyn Space<L>,
    own_goals: &[Node<L>],
    look_up: LookUp<'_>,
    peers: Option<&dyn Peers>,
) -> Option<(Cost, Vec<u64>)> {
    let mut message = MessageBlock::default();
    for goal in own_goals {
        pack(goal, &mut message);
    }
    let mut goals = Batch::<L>::default();
    unpack(&pooled(message.bytes().to_vec(), peers), &mut goals);
    let goal = *goals.iter().min_by_key(|goal| goal.g)?;

    let records_of = |states: &[(L::State, Cost)]| {
        let mut answers = Vec::new();
        for (position, (state, _)) in (0..).zip(states) {
            look_up(words_of(state), &mut |g, kept| {
                let answer = Answer::<Kept<L>> { position, g, kept: bytemuck::pod_read_unaligned(kept) };
                answers.extend_from_slice(bytemuck::bytes_of(&answer));
            });
        }
        let mut records = vec![Records::<L>::new(); states.len()];
        for &Answer { position, g, kept } in bytemuck::cast_slice(&pooled(answers, peers)) {
            records[position as usize].push((g, kept));
        }
        records
    };
    Some((goal.g, walk_back(space, goal, records_of).iter().flat_map(words_of).copied().collect()))
}

/// The bytes of all processes, in one order for all.
fn pooled(own: Vec<u8>, peers: Option<&dyn Peers>) -> Vec<u8> {
    match peers {
        Some(peers) => peers.share(&own).concat(),
        None => own,
    }
}

/// The states from the start to `goal`, at a cost of at most its g.
///
/// A stored g only ever falls, so the parent that set it still has a g that is lower by the move's cost or
/// more. Any such parent will do. The walk backtracks only around cycles of zero cost.
fn walk_back<L: Layout>(
    space: &dyn Space<L>,
    goal: Node<L>,
    records_of: impl Fn(&[(L::State, Cost)]) -> Vec<Records<L>>,
) -> Vec<L::State> {
    let start = space.start();
    let (mut next_on_path, mut candidates) = (FxHashMap::default(), Vec::new());
    // Each possible parent of `child` comes with the largest g that it may have.
    let (mut parents, mut child) = (vec![(goal.state, goal.g)], None);
    loop {
        for (&(state, max_g), mut records) in parents.iter().zip(records_of(&parents)) {
            if state == start {
                next_on_path.insert(state, child);
                return std::iter::successors(Some(start), |state| next_on_path[state]).collect();
            }
            // A search may report a goal without closing it.
            if child.is_none() && records.iter().all(|&(g, _)| g > goal.g) {
                records.push((goal.g, goal.link.kept()));
            }
            if let Some(least) = records.iter().map(|&(g, _)| g).min().filter(|&g| g <= max_g) {
                candidates.push((state, least, records, child));
            }
        }
        let mut untried = std::iter::from_fn(|| candidates.pop());
        let Some((state, least, records, next)) =
            untried.find(|(state, ..)| !next_on_path.contains_key(state))
        else {
            return Vec::new();
        };
        next_on_path.insert(state, next);
        parents.clear();
        child = Some(state);
        for (_, kept) in records.into_iter().filter(|&(g, _)| g == least) {
            space.parents(state, kept, &mut |parent, move_cost| {
                parents.extend(least.checked_sub(move_cost).map(|max_g| (parent, max_g)));
            });
        }
    }
}
