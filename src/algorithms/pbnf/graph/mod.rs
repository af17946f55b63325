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
use std::num::NonZeroU32;
use std::ops::Range;

/// An nblock's position in the graph. It counts from 1, so that `None` takes no extra room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position(NonZeroU32);

impl Position {
    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// It is one cache line, because most of the time under the lock goes into fetching nblocks from other cores.
#[repr(align(64))]
struct Nblock<T> {
    number: u64,
    /// A range of [`Graph::scopes`]. It is empty until the nblock first has a node.
    scope: Range<u32>,
    /// Moved out while the nblock is locked, so that its holder needs no lock per node.
    lists: Option<Box<T>>,
    priority: NblockPriority,
    /// Whether it is on the free list or parked.
    is_listed: bool,
    is_parked: bool,
    holder: Option<u16>,
    reserver: Option<Position>,
    /// The nblocks that are parked on this one form a linked list.
    first_parked: Option<Position>,
    next_parked: Option<Position>,
}

const _: () = assert!(size_of::<Nblock<()>>() == 64);

/// An nblock of a held scope.
pub(super) struct Member<T> {
    pub number: u64,
    pub lists: Option<Box<T>>,
    /// Its holder brings this up to date before letting go.
    pub priority: NblockPriority,
}

/// What a worker holds: nothing, or a scope by rising number and its own nblock's place in it.
pub(super) struct Holding<T> {
    pub members: Vec<Member<T>>,
    pub own: usize,
    nblock: Option<Position>,
}

impl<T> Default for Holding<T> {
    fn default() -> Self {
        Self { members: Vec::new(), own: 0, nblock: None }
    }
}

type AbstractSuccessors<'a> = &'a (dyn Fn(u64, &mut Vec<u64>) + Sync);

pub(super) struct Graph<'a, T> {
    nblocks: Vec<Nblock<T>>,
    positions: FxHashMap<u64, Position>,
    /// The scopes one after another, each by rising number.
    scopes: Vec<Position>,
    /// An entry is stale once its nblock is unlisted or has another priority.
    free: BinaryHeap<Reverse<(NblockPriority, Position)>>,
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
            scopes: Vec::new(),
            free: BinaryHeap::new(),
            successors,
            signals,
            bytes: 0,
        }
    }

    /// Gives an nblock its first nodes, before the search.
    pub fn seed(&mut self, number: u64, lists: Box<T>, priority: NblockPriority) {
        let position = self.position(number);
        self.at_mut(position).lists = Some(lists);
        self.set_priority(position, priority);
    }

    /// The lists of an nblock that is not locked.
    pub fn lists(&self, number: u64) -> Option<&T> {
        self.at(*self.positions.get(&number)?).lists.as_deref()
    }

    /// The lists of all nblocks that are not locked.
    pub fn all_lists(&self) -> impl Iterator<Item = &T> {
        self.nblocks.iter().filter_map(|nblock| nblock.lists.as_deref())
    }

    fn at(&self, position: Position) -> &Nblock<T> {
        &self.nblocks[position.index()]
    }

    fn at_mut(&mut self, position: Position) -> &mut Nblock<T> {
        &mut self.nblocks[position.index()]
    }

    fn position(&mut self, number: u64) -> Position {
        *self.positions.entry(number).or_insert_with(|| {
            self.nblocks.push(Nblock {
                number,
                scope: 0..0,
                lists: None,
                priority: NblockPriority::EMPTY,
                is_listed: false,
                is_parked: false,
                holder: None,
                reserver: None,
                first_parked: None,
                next_parked: None,
            });
            // The vector and the map may both have just doubled.
            self.bytes += 2 * (size_of::<Nblock<T>>() + size_of::<(u64, Position)>());
            Position(NonZeroU32::new(self.nblocks.len() as u32).expect("there are fewer than 2^32 nblocks"))
        })
    }

    /// Works out an nblock's scope, unless it is known.
    fn find_scope(&mut self, position: Position) {
        if !self.at(position).scope.is_empty() {
            return;
        }
        let mut numbers = vec![self.at(position).number];
        (self.successors)(numbers[0], &mut numbers);
        numbers.sort_unstable();
        numbers.dedup();
        self.bytes += 2 * numbers.len() * size_of::<Position>();
        let start = self.scopes.len() as u32;
        for number in numbers {
            let member = self.position(number);
            self.scopes.push(member);
        }
        let end = u32::try_from(self.scopes.len()).expect("all scopes have fewer than 2^32 members");
        self.at_mut(position).scope = start..end;
    }

    /// Where an nblock's scope lies in `scopes`. A loop over these indices is free to change the graph.
    fn scope_indices(&self, position: Position) -> Range<usize> {
        let scope = &self.at(position).scope;
        scope.start as usize..scope.end as usize
    }

    fn scope(&self, position: Position) -> impl Iterator<Item = (Position, &Nblock<T>)> {
        self.scopes[self.scope_indices(position)].iter().map(|&member| (member, self.at(member)))
    }

    fn set_priority(&mut self, position: Position, priority: NblockPriority) {
        let nblock = self.at_mut(position);
        if nblock.priority != priority || !nblock.is_listed {
            nblock.priority = priority;
            nblock.is_listed = priority != NblockPriority::EMPTY;
            if nblock.is_listed {
                self.free.push(Reverse((priority, position)));
            }
        }
    }

    fn is_current(&self, priority: NblockPriority, position: Position) -> bool {
        self.at(position).is_listed && self.at(position).priority == priority
    }

    fn is_blocked(&self, position: Position) -> bool {
        self.scope(position).any(|(_, member)| member.holder.is_some())
    }

    /// Tells the holders in the way of an nblock how good it is.
    fn warn_blockers(&self, position: Position) {
        for holder in self.scope(position).filter_map(|(_, member)| member.holder) {
            let blocked = &self.signals.blocked[usize::from(holder)];
            blocked.set(blocked.get().min(self.at(position).priority));
        }
    }

    /// An nblock that is parked already stays where it is, since that obstacle is still in its way. It can become hot
    /// when that one is let go.
    fn park(&mut self, position: Position, obstacle: Position) {
        if !self.at(position).is_parked {
            let next = self.at_mut(obstacle).first_parked.replace(position);
            let nblock = self.at_mut(position);
            nblock.is_parked = true;
            nblock.next_parked = next;
        }
    }

    /// Returns the nblocks that are parked on `obstacle` to the free list, and gives the best of them.
    fn unpark(&mut self, obstacle: Position) -> (NblockPriority, Position) {
        let mut best = (NblockPriority::EMPTY, obstacle);
        let mut next = self.at_mut(obstacle).first_parked.take();
        while let Some(position) = next {
            let nblock = self.at_mut(position);
            nblock.is_parked = false;
            next = nblock.next_parked;
            let entry = (nblock.priority, position);
            self.free.push(Reverse(entry));
            best = best.min(entry);
        }
        best
    }

    /// The best free nblock, which this leaves at the top of the free list.
    fn best_free(&mut self) -> Option<(NblockPriority, Position)> {
        while let Some(&Reverse((priority, position))) = self.free.peek() {
            if self.is_current(priority, position) {
                self.find_scope(position);
                let is_taken = |member: &Nblock<T>| member.holder.is_some() || member.reserver.is_some();
                let Some((obstacle, _)) = self.scope(position).find(|(_, member)| is_taken(member)) else {
                    return Some((priority, position));
                };
                self.park(position, obstacle);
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
            entries.retain(|&Reverse((priority, position))| self.is_current(priority, position));
            entries.sort_unstable();
            entries.dedup();
            self.free = entries.into();
        }
    }

    /// The hot nblocks that interfere with one, itself included.
    fn hot_neighbours(&self, position: Position) -> Vec<(NblockPriority, Position)> {
        self.scope(position)
            .filter_map(|(_, member)| member.reserver)
            .map(|hot| (self.at(hot).priority, hot))
            .collect()
    }

    fn cool(&mut self, hot: Position) {
        for index in self.scope_indices(hot) {
            let member = self.scopes[index];
            if self.at(member).reserver == Some(hot) {
                self.at_mut(member).reserver = None;
                self.unpark(member);
            }
        }
    }

    /// Makes a blocked nblock hot, so that no newcomer can block it, unless it or a neighbour as good
    /// already is.
    fn heat(&mut self, position: Position) -> bool {
        self.find_scope(position);
        let priority = self.at(position).priority;
        let neighbours = self.hot_neighbours(position);
        if !self.is_blocked(position) || neighbours.iter().any(|&(other, _)| other <= priority) {
            return false;
        }
        for (_, worse) in neighbours {
            self.cool(worse);
        }
        for index in self.scope_indices(position) {
            self.at_mut(self.scopes[index]).reserver = Some(position);
        }
        self.warn_blockers(position);
        true
    }

    /// Lets go of whatever is held. True if that made an nblock hot. Priorities from `bound` on are useless.
    pub fn release(&mut self, holding: &mut Holding<T>, bound: NblockPriority) -> bool {
        let Some(own) = holding.nblock.take() else { return false };
        let mut best_blocked = (NblockPriority::EMPTY, own);
        for (index, member) in self.scope_indices(own).zip(holding.members.drain(..)) {
            let position = self.scopes[index];
            let nblock = self.at_mut(position);
            nblock.lists = member.lists;
            nblock.holder = None;
            self.set_priority(position, member.priority);
            best_blocked = best_blocked.min((member.priority, position));
        }
        for index in self.scope_indices(own) {
            best_blocked = best_blocked.min(self.unpark(self.scopes[index]));
        }
        // Free nblocks as they were while the scope was held.
        let to_beat = self.at(own).priority.min(self.signals.best_free.get()).min(bound).layer();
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
        self.free.pop();
        self.at_mut(own).is_listed = false;
        holding.nblock = Some(own);
        for index in self.scope_indices(own) {
            let position = self.scopes[index];
            if position == own {
                holding.own = holding.members.len();
            }
            let nblock = self.at_mut(position);
            assert!(nblock.holder.replace(worker as u16).is_none(), "two held nblocks interfere");
            holding.members.push(Member {
                number: nblock.number,
                lists: nblock.lists.take(),
                priority: nblock.priority,
            });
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
mod tests;
