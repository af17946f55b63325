//! A domain and its heuristic with the node layout erased. Implementing [`CompiledSpace`] for a layout is what
//! compiles the lists, the messages and the path for it.

use super::duplicates::{Check, CompiledClosed, SeparateTables, SharedArray, SharedTable, States};
use super::open::{CompiledOpen, OpenRules, open_list};
use super::path::{LookUp, rebuild_path};
use super::walker::{DepthFirstWalker, WalkRules, Walker};
use crate::kit::distribution::{Walks, random_walks};
use crate::kit::domain::{
    BatchHeuristic, Deadline, PlugInSpace, Profile, Space, SpaceExpander, TimedEvaluation,
};
use crate::kit::search::ordering::TableKind;
use crate::kit::search::protocol::Peers;
use crate::store::{
    Batch, Budget, Closed, Concurrent, Cost, CostRanges, DEAD_END, Dense, DenseStates, Kept, Layout, Link,
    Mail, MessageBlock, NodeRef, Nodes, OwnBuckets, Pool, Sharded, SharedDense, Targets, from_words, pack,
    unpack, words_of,
};
use std::marker::PhantomData;
use std::sync::Arc;

pub(crate) trait CompiledSpace: Send + Sync {
    fn profile(&self) -> Profile;

    /// A batch of the start alone.
    fn root(&self) -> Nodes;

    fn is_goal(&self, state: &[u64]) -> bool;
    fn cost_ranges(&self, nodes: &Nodes) -> CostRanges;

    /// As [`Space::move_keys`].
    fn move_keys(&self, feature_keys: &[u32]) -> Vec<u32>;
    fn arrival_cost(&self, node: NodeRef<'_>) -> Cost;

    /// This space, which has the zero heuristic, with a plug-in's instead.
    fn with_heuristic(self: Box<Self>, heuristic: Box<dyn BatchHeuristic>) -> Box<dyn CompiledSpace>;

    fn expander(&self, deadline: Deadline) -> Box<dyn CompiledExpander + '_>;

    fn open_list<'a>(&self, rules: OpenRules, pool: &'a Pool) -> Box<dyn CompiledOpen<'a> + 'a>;

    /// With `dense`, the table may be an array.
    fn closed_list<'a>(
        &self,
        check: Check,
        dense: Option<DenseStates>,
        pool: &'a Pool,
    ) -> Box<dyn CompiledClosed + 'a>;

    fn shared_table<'a>(
        &self,
        kind: TableKind,
        workers: usize,
        pool: &'a Pool,
    ) -> Arc<dyn SharedTable<'a> + 'a>;

    /// A table whose users never touch one state at the same time.
    fn partitioned_table<'a>(&self, pool: &'a Pool) -> Arc<dyn SharedTable<'a> + 'a>;

    /// A message that holds `nodes`.
    fn pack(&self, nodes: &Nodes) -> MessageBlock;

    /// Appends the nodes of a message.
    fn unpack(&self, bytes: &[u8], nodes: &mut Nodes);

    /// Writes the nodes of a message into buckets, and appends those for which there is none to `staged`.
    fn scatter(&self, bytes: &[u8], own: OwnBuckets<'_, '_>, staged: &mut Nodes);

    /// Moves the nodes of other workers into their messages. `leaving` is scratch space.
    fn post(&self, nodes: &mut Nodes, owners: &[u32], mail: Mail<'_>, leaving: &mut Vec<u32>);

    /// The cost of the best of all processes' `goals`, and the words of the states on a path to it.
    fn rebuild_path(
        &self,
        goals: &Nodes,
        look_up: LookUp<'_>,
        peers: Option<&dyn Peers>,
    ) -> Option<(Cost, Vec<u64>)>;

    /// One thread's part of IDA*.
    fn walker<'a>(&'a self, rules: WalkRules, budget: &'a Budget) -> Box<dyn DepthFirstWalker + 'a>;

    fn random_walks(&self, count: usize, steps: usize, seed: u64) -> Walks;

    /// A function that shows what a search would make of a state.
    fn inspector(&self) -> Inspector<'_>;
}

pub(crate) trait CompiledExpander: Send {
    /// Replaces `children` with the successors of `parents`.
    fn expand(&mut self, parents: &Nodes, children: &mut Nodes);

    /// As [`SpaceExpander::expand_into`], for a space whose profile says that it `writes_in_place`.
    fn expand_into(&mut self, parents: &Nodes, targets: Targets<'_, '_>, staged: &mut Nodes) -> usize;

    /// Returns the heuristic's own count of its work.
    fn evaluate(&mut self, nodes: &mut Nodes) -> u64;
    /// The edges that it took to get these `children`.
    fn edges_evaluated(&self, parents: &Nodes, children: &Nodes) -> usize;
    fn edge_count(&mut self, parent: NodeRef<'_>) -> usize;
    fn follow_edge(&mut self, parent: NodeRef<'_>, index: usize, child: &mut Nodes);
}

pub(crate) type Inspector<'a> = Box<dyn FnMut(&[u64]) -> Inspection + 'a>;

/// What a search would make of one state.
pub(crate) struct Inspection {
    pub h: Cost,
    /// Each child, its h as a search would derive it, and whether it finds its way back.
    pub children: Vec<(Vec<u64>, Cost, bool)>,
}

pub(crate) fn compile<L: Layout>(space: Box<dyn Space<L>>) -> Box<dyn CompiledSpace> {
    Box::new(Compiled(space))
}

struct Compiled<L: Layout>(Box<dyn Space<L>>);

impl<L: Layout> Compiled<L> {
    /// An array has no room for parents.
    const FITS_ARRAY: bool = size_of::<Kept<L>>() == 0;

    fn array<'a>(&self, pool: &'a Pool) -> Option<SharedDense<'a>> {
        let states = self.0.profile().dense.filter(|_| Self::FITS_ARRAY)?;
        Some(SharedDense::new(pool, states))
    }
}

impl<L: Layout> CompiledSpace for Compiled<L> {
    fn profile(&self) -> Profile {
        self.0.profile()
    }

    fn root(&self) -> Nodes {
        let mut nodes = Nodes::new();
        nodes.typed_mut().push(self.0.root());
        nodes
    }

    fn is_goal(&self, state: &[u64]) -> bool {
        self.0.is_goal(from_words(state))
    }

    fn cost_ranges(&self, nodes: &Nodes) -> CostRanges {
        CostRanges::of(nodes.typed::<L>())
    }

    fn move_keys(&self, feature_keys: &[u32]) -> Vec<u32> {
        self.0.move_keys(feature_keys)
    }

    fn arrival_cost(&self, node: NodeRef<'_>) -> Cost {
        self.0.arrival_cost(&node.typed())
    }

    fn with_heuristic(self: Box<Self>, heuristic: Box<dyn BatchHeuristic>) -> Box<dyn CompiledSpace> {
        compile(Box::new(PlugInSpace { moves: self.0, heuristic }))
    }

    fn expander(&self, deadline: Deadline) -> Box<dyn CompiledExpander + '_> {
        Box::new(TimedExpander {
            expander: self.0.expander(),
            evaluation: TimedEvaluation::new(deadline),
            children: Batch::default(),
        })
    }

    fn open_list<'a>(&self, rules: OpenRules, pool: &'a Pool) -> Box<dyn CompiledOpen<'a> + 'a> {
        open_list::<L>(rules, pool)
    }

    fn closed_list<'a>(
        &self,
        check: Check,
        dense: Option<DenseStates>,
        pool: &'a Pool,
    ) -> Box<dyn CompiledClosed + 'a> {
        match dense.filter(|_| Self::FITS_ARRAY) {
            Some(states) => Box::new(States::<L, _>::new(Dense::new(pool, states), check)),
            None => Box::new(States::<L, _>::new(Closed::<L>::new(pool), check)),
        }
    }

    fn shared_table<'a>(
        &self,
        kind: TableKind,
        workers: usize,
        pool: &'a Pool,
    ) -> Arc<dyn SharedTable<'a> + 'a> {
        if kind == TableKind::DashMap {
            return Arc::new(Concurrent::<L>::new(&pool.budget));
        }
        match self.array(pool) {
            Some(array) => SharedArray::<L, true>::new(array),
            None => Arc::new(Sharded::<L>::new(pool, workers)),
        }
    }

    fn partitioned_table<'a>(&self, pool: &'a Pool) -> Arc<dyn SharedTable<'a> + 'a> {
        match self.array(pool) {
            Some(array) => SharedArray::<L, false>::new(array),
            None => Arc::new(SeparateTables::<L>(pool, PhantomData)),
        }
    }

    fn pack(&self, nodes: &Nodes) -> MessageBlock {
        let mut message = MessageBlock::default();
        for node in nodes.typed::<L>() {
            pack(node, &mut message);
        }
        message
    }

    fn unpack(&self, bytes: &[u8], nodes: &mut Nodes) {
        unpack::<L>(bytes, nodes.typed_mut());
    }

    fn scatter(&self, bytes: &[u8], own: OwnBuckets<'_, '_>, staged: &mut Nodes) {
        own.scatter::<L>(bytes, staged.typed_mut());
    }

    fn post(&self, nodes: &mut Nodes, owners: &[u32], mail: Mail<'_>, leaving: &mut Vec<u32>) {
        mail.post_staged::<L>(nodes.typed_mut(), owners, leaving);
    }

    fn rebuild_path(
        &self,
        goals: &Nodes,
        look_up: LookUp<'_>,
        peers: Option<&dyn Peers>,
    ) -> Option<(Cost, Vec<u64>)> {
        rebuild_path(&*self.0, goals.typed(), look_up, peers)
    }

    fn walker<'a>(&'a self, rules: WalkRules, budget: &'a Budget) -> Box<dyn DepthFirstWalker + 'a> {
        Box::new(Walker::new(&*self.0, rules, budget))
    }

    fn random_walks(&self, count: usize, steps: usize, seed: u64) -> Walks {
        random_walks(&*self.0, count, steps, seed)
    }

    fn inspector(&self) -> Inspector<'_> {
        let space = &*self.0;
        let (mut expander, mut successors) = (space.expander(), Batch::default());
        Box::new(move |state| {
            let node = space.node(from_words(state));
            successors.clear();
            if node.h != DEAD_END {
                expander.expand(&[node], &mut successors);
            }
            if space.profile().deferred {
                expander.evaluate(&mut successors);
            }
            let mut children = Vec::new();
            for child in successors.iter() {
                let mut leads_back = false;
                space.parents(child.state, child.link.kept(), &mut |parent, _| {
                    leads_back |= parent == node.state
                });
                children.push((words_of(&child.state).to_vec(), child.h, leads_back));
            }
            Inspection { h: node.h, children }
        })
    }
}

struct TimedExpander<'a, L: Layout> {
    expander: Box<dyn SpaceExpander<L> + 'a>,
    evaluation: TimedEvaluation,
    children: Batch<L>,
}

impl<L: Layout> CompiledExpander for TimedExpander<'_, L> {
    fn expand(&mut self, parents: &Nodes, children: &mut Nodes) {
        self.expander.expand(parents.typed(), children.typed_mut());
    }

    fn expand_into(&mut self, parents: &Nodes, targets: Targets<'_, '_>, staged: &mut Nodes) -> usize {
        self.expander.expand_into(parents.typed(), targets, staged.typed_mut())
    }

    fn edges_evaluated(&self, parents: &Nodes, children: &Nodes) -> usize {
        let counts = parents.typed::<L>().iter().map(|parent| self.expander.own_edge_count(parent));
        counts.sum::<Option<usize>>().unwrap_or(children.len())
    }

    fn edge_count(&mut self, parent: NodeRef<'_>) -> usize {
        self.expander.own_edge_count(&parent.typed()).unwrap_or_else(|| {
            self.expander.expand(&[parent.typed()], &mut self.children);
            self.children.len()
        })
    }

    fn follow_edge(&mut self, parent: NodeRef<'_>, index: usize, child: &mut Nodes) {
        self.expander.follow_edge(&parent.typed(), index, child.typed_mut());
    }

    fn evaluate(&mut self, nodes: &mut Nodes) -> u64 {
        self.evaluation.evaluate(&mut *self.expander, nodes.typed_mut::<L>());
        self.expander.take_work()
    }
}
