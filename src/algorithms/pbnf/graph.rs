//! Which worker holds which nblock: the part of Safe PBNF that lives under its lock.
//!
//! An nblock's *scope* is itself and its abstract successors, and two nblocks interfere when their
//! scopes meet. So the graph treats each nblock as a resource: a held nblock *locks* its scope, a
//! hot one *reserves* it, and an nblock is free when nothing in its scope is locked or reserved.
//! That needs no list of predecessors, so the graph may be directed and is built as it is reached.
//!
//! The free list is lazy. A blocked nblock leaves it on reaching its top, is parked on the nblock
//! that blocks it, and returns when that is let go. Parking also warns the holders in its way.

use super::signals::{NblockPriority, Signals};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

struct Nblock<T> {
    number: u64,
    /// Positions in the graph, by rising number. Worked out when the nblock first has a node.
    scope: Option<Arc<[u32]>>,
    /// Moved out while the nblock is locked, so that its holder needs no lock per node.
    lists: Option<T>,
    priority: NblockPriority,
    /// Whether it is on the free list or parked.
    listed: bool,
    holder: Option<u32>,
    reserver: Option<u32>,
    parked: Vec<u32>,
}

/// An nblock of a held scope.
pub(super) struct Member<T> {
    pub number: u64,
    pub lists: Option<T>,
    /// Its holder brings this up to date before letting go.
    pub priority: NblockPriority,
}

/// What a worker holds: nothing, or a scope by rising number and its own nblock's place in it.
pub(super) struct Holding<T> {
    pub members: Vec<Member<T>>,
    pub own: usize,
    nblock: Option<u32>,
}

impl<T> Default for Holding<T> {
    fn default() -> Self {
        Self { members: Vec::new(), own: 0, nblock: None }
    }
}

type AbstractSuccessors<'a> = &'a (dyn Fn(u64, &mut Vec<u64>) + Sync);

pub(super) struct Graph<'a, T> {
    nblocks: Vec<Nblock<T>>,
    positions: FxHashMap<u64, u32>,
    /// An entry is stale once its nblock is unlisted or has another priority.
    free: BinaryHeap<Reverse<(NblockPriority, u32)>>,
    successors: AbstractSuccessors<'a>,
    signals: &'a Signals,
    /// Roughly what the graph takes, without the lists.
    pub bytes: usize,
}

impl<'a, T> Graph<'a, T> {
    pub fn new(successors: AbstractSuccessors<'a>, signals: &'a Signals) -> Self {
        Self {
            nblocks: Vec::new(),
            positions: FxHashMap::default(),
            free: BinaryHeap::new(),
            successors,
            signals,
            bytes: 0,
        }
    }

    /// Gives an nblock its first nodes, before the search.
    pub fn seed(&mut self, number: u64, lists: T, priority: NblockPriority) {
        let position = self.position(number);
        self.nblocks[position as usize].lists = Some(lists);
        self.set_priority(position, priority);
    }

    /// The lists of an nblock that is not locked.
    pub fn lists(&self, number: u64) -> Option<&T> {
        self.nblocks[*self.positions.get(&number)? as usize].lists.as_ref()
    }

    /// The lists of all nblocks that are not locked.
    pub fn all_lists(&self) -> impl Iterator<Item = &T> {
        self.nblocks.iter().filter_map(|nblock| nblock.lists.as_ref())
    }

    fn at(&mut self, position: u32) -> &mut Nblock<T> {
        &mut self.nblocks[position as usize]
    }

    fn position(&mut self, number: u64) -> u32 {
        *self.positions.entry(number).or_insert_with(|| {
            let (scope, lists, holder, reserver) = (None, None, None, None);
            self.nblocks.push(Nblock {
                number,
                scope,
                lists,
                priority: NblockPriority::EMPTY,
                listed: false,
                holder,
                reserver,
                parked: Vec::new(),
            });
            self.bytes += 2 * size_of::<Nblock<T>>();
            self.nblocks.len() as u32 - 1
        })
    }

    fn scope(&self, position: u32) -> impl Iterator<Item = (u32, &Nblock<T>)> {
        let scope = self.nblocks[position as usize].scope.as_deref().unwrap_or_default();
        scope.iter().map(|&member| (member, &self.nblocks[member as usize]))
    }

    /// The scope, apart from the graph so that both can be used at once.
    fn detached_scope(&mut self, position: u32) -> Arc<[u32]> {
        if let Some(scope) = &self.at(position).scope {
            return scope.clone();
        }
        let mut numbers = vec![self.at(position).number];
        (self.successors)(numbers[0], &mut numbers);
        numbers.sort_unstable();
        numbers.dedup();
        let scope: Arc<[u32]> = numbers.into_iter().map(|number| self.position(number)).collect();
        self.bytes += size_of_val(&*scope) + 32;
        self.at(position).scope.insert(scope).clone()
    }

    fn set_priority(&mut self, position: u32, priority: NblockPriority) {
        let nblock = self.at(position);
        if nblock.priority != priority || !nblock.listed {
            (nblock.priority, nblock.listed) = (priority, priority != NblockPriority::EMPTY);
            if nblock.listed {
                self.free.push(Reverse((priority, position)));
            }
        }
    }

    fn is_blocked(&self, position: u32) -> bool {
        self.scope(position).any(|(_, member)| member.holder.is_some())
    }

    /// Tells the holders in the way of an nblock how good it is.
    fn warn_blockers(&self, position: u32) {
        for holder in self.scope(position).filter_map(|(_, member)| member.holder) {
            let blocked = &self.signals.blocked[holder as usize];
            blocked.set(blocked.get().min(self.nblocks[position as usize].priority));
        }
    }

    fn unpark(&mut self, position: u32) {
        while let Some(parked) = self.at(position).parked.pop() {
            let priority = self.at(parked).priority;
            self.free.push(Reverse((priority, parked)));
        }
    }

    /// The best free nblock, which this leaves at the top of the free list.
    fn best_free(&mut self) -> Option<(NblockPriority, u32)> {
        while let Some(&Reverse((priority, position))) = self.free.peek() {
            if self.at(position).listed && self.at(position).priority == priority {
                if self.at(position).scope.is_none() {
                    self.detached_scope(position);
                }
                let Some((obstacle, _)) =
                    self.scope(position).find(|(_, member)| member.holder.or(member.reserver).is_some())
                else {
                    return Some((priority, position));
                };
                if !self.at(obstacle).parked.contains(&position) {
                    self.at(obstacle).parked.push(position);
                }
                self.warn_blockers(position);
            }
            self.free.pop();
        }
        None
    }

    /// Drops stale entries once they outnumber the nblocks.
    fn tidy(&mut self) {
        if self.free.len() > 2 * self.nblocks.len() + 64 {
            let mut entries = std::mem::take(&mut self.free).into_vec();
            entries.retain(|&Reverse((priority, position))| {
                self.nblocks[position as usize].listed && self.nblocks[position as usize].priority == priority
            });
            entries.sort_unstable();
            entries.dedup();
            self.free = entries.into();
        }
    }

    /// The hot nblocks that interfere with one, itself included.
    fn hot_neighbours(&self, position: u32) -> Vec<(NblockPriority, u32)> {
        self.scope(position)
            .filter_map(|(_, member)| member.reserver)
            .map(|hot| (self.nblocks[hot as usize].priority, hot))
            .collect()
    }

    fn cool(&mut self, hot: u32) {
        for &member in self.detached_scope(hot).iter() {
            if self.at(member).reserver == Some(hot) {
                self.at(member).reserver = None;
                self.unpark(member);
            }
        }
    }

    /// Makes a blocked nblock hot, so that no newcomer can block it, unless it or a neighbour as good
    /// already is.
    fn heat(&mut self, position: u32) -> bool {
        let (scope, priority) = (self.detached_scope(position), self.at(position).priority);
        let neighbours = self.hot_neighbours(position);
        if !self.is_blocked(position) || neighbours.iter().any(|&(other, _)| other <= priority) {
            return false;
        }
        for (_, worse) in neighbours {
            self.cool(worse);
        }
        for &member in scope.iter() {
            self.at(member).reserver = Some(position);
        }
        self.warn_blockers(position);
        true
    }

    /// Lets go of whatever is held. True if that made an nblock hot. Priorities from `bound` on are useless.
    pub fn release(&mut self, holding: &mut Holding<T>, bound: NblockPriority) -> bool {
        let Some(own) = holding.nblock.take() else { return false };
        let scope = self.detached_scope(own);
        let mut best_blocked = (NblockPriority::EMPTY, own);
        for (&position, member) in scope.iter().zip(holding.members.drain(..)) {
            let nblock = self.at(position);
            (nblock.lists, nblock.holder) = (member.lists, None);
            self.set_priority(position, member.priority);
            let parked = self.nblocks[position as usize].parked.iter().chain([&position]);
            best_blocked = parked
                .map(|&other| (self.nblocks[other as usize].priority, other))
                .fold(best_blocked, Ord::min);
        }
        // Free nblocks as they were while the scope was held.
        let to_beat = self.at(own).priority.min(self.signals.best_free.get()).min(bound).layer();
        for &position in scope.iter() {
            self.unpark(position);
        }
        for (priority, hot) in self.hot_neighbours(own) {
            if !self.is_blocked(hot) || priority > self.at(own).priority {
                self.cool(hot);
            }
        }
        best_blocked.0 < to_beat && self.heat(best_blocked.1)
    }

    /// Gives `worker` the best free nblock, if it is useful.
    pub fn acquire(&mut self, worker: usize, holding: &mut Holding<T>, bound: NblockPriority) -> bool {
        self.tidy();
        self.signals.blocked[worker].set(NblockPriority::EMPTY);
        let Some((_, own)) = self.best_free().filter(|&(priority, _)| priority < bound) else { return false };
        self.at(own).listed = false;
        holding.nblock = Some(own);
        for (place, &position) in self.detached_scope(own).iter().enumerate() {
            let nblock = self.at(position);
            assert!(nblock.holder.replace(worker as u32).is_none(), "two held nblocks interfere");
            holding.members.push(Member {
                number: nblock.number,
                lists: nblock.lists.take(),
                priority: nblock.priority,
            });
            if position == own {
                holding.own = place;
            }
        }
        true
    }

    /// Tells the workers of the best free nblock, and gives its priority.
    pub fn publish(&mut self) -> NblockPriority {
        let priority = self.best_free().map_or(NblockPriority::EMPTY, |(priority, _)| priority);
        self.signals.best_free.set(priority);
        priority
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use parsearch::Random;
    use parsearch::domain::Cost;

    fn switch(graph: &mut Graph<()>, worker: usize, holding: &mut Holding<()>) -> Option<u64> {
        graph.release(holding, NblockPriority::EMPTY);
        let acquired = graph.acquire(worker, holding, NblockPriority::EMPTY);
        graph.publish();
        acquired.then(|| holding.members[holding.own].number)
    }

    /// Nblocks 0 and 2 never run dry, and each blocks 1. Without hot nblocks, whichever lets go
    /// finds 1 still blocked by the other, and takes its own again for ever.
    #[test]
    fn the_best_nblock_is_not_starved_by_two_neighbours() {
        let successors = |number, out: &mut Vec<u64>| out.extend(if number == 1 { &[0, 2][..] } else { &[] });
        let signals = Signals::new(2);
        let mut graph = Graph::new(&successors, &signals);
        let mut holdings = [Holding::default(), Holding::default()];
        for (worker, number) in [0, 2].into_iter().enumerate() {
            graph.seed(number, (), NblockPriority::new(9, 0));
            assert_eq!(switch(&mut graph, worker, &mut holdings[worker]), Some(number));
        }
        graph.seed(1, (), NblockPriority::new(5, 0));
        graph.publish();
        assert_eq!([0, 1].map(|worker| signals.best_elsewhere(worker)), [NblockPriority::new(5, 0); 2]);
        assert!(
            [0, 1, 0, 1]
                .into_iter()
                .any(|worker| switch(&mut graph, worker, &mut holdings[worker]) == Some(1))
        );
    }

    #[test]
    fn held_scopes_never_meet_and_no_useful_nblock_is_forgotten() {
        for seed in 0..300 {
            let mut random = Random::new(seed, "nblocks");
            let edges: Vec<Vec<u64>> = (0..24)
                .map(|_| (0..1 + random.below(3)).map(|_| random.below(24) as u64).collect())
                .collect();
            let successors = |number, out: &mut Vec<u64>| out.extend(&edges[number as usize]);
            let signals = Signals::new(5);
            let mut graph = Graph::new(&successors, &signals);
            let mut holdings: [Holding<()>; 5] = Default::default();
            let mut held = [None; 5];
            let mut useful = [false; 24];
            graph.seed(0, (), NblockPriority::new(0, 0));
            useful[0] = true;
            for turn in 0..2000 {
                let worker = random.below(5);
                let Holding { members, own, .. } = &mut holdings[worker];
                for (place, member) in members.iter_mut().enumerate() {
                    if place == *own {
                        member.priority = NblockPriority::EMPTY;
                    }
                    if turn < 300 && random.below(3) > 0 {
                        member.priority =
                            member.priority.min(NblockPriority::new(random.below(9) as Cost, 0));
                    }
                    useful[member.number as usize] = member.priority != NblockPriority::EMPTY;
                }
                held[worker] = switch(&mut graph, worker, &mut holdings[worker]);

                let scopes = held.iter().flatten().map(|&number| {
                    std::collections::BTreeSet::from_iter(
                        edges[number as usize].iter().copied().chain([number]),
                    )
                });
                let locked: Vec<u64> = scopes.flatten().collect();
                assert_eq!(
                    locked.len(),
                    std::collections::BTreeSet::from_iter(&locked).len(),
                    "seed {seed}: scopes meet"
                );
                assert!(
                    !locked.is_empty() || !useful.contains(&true),
                    "seed {seed}: all idle beside useful nodes"
                );
            }
            assert!(!useful.contains(&true), "seed {seed}");
        }
    }
}
