//! Where an expander puts the successors that it generates.
//!
//! A successor that stays with its worker goes straight into its bucket of OPEN if duplicates are detected on leaving OPEN.
//! Otherwise it is *staged*: it waits in a batch, whose look-ups in CLOSED can then overlap. A successor that belongs to another
//! worker goes straight into its message. An expander is written once, against [`Destination`], and compiled for each case.

use super::buckets::{Buckets, F_LIMIT, Window};
use super::node::{Layout, Node};
use super::nodes::Batch;
use super::packing::{Entry, EntryOf, PackedNode, has_narrow_costs, packed};
use super::send_buffers::{SendBuffers, UrgentKeys};
use super::state::Cost;
use super::weighting::Weighting;
use std::hint::select_unpredictable;

pub(crate) trait Destination<L: Layout> {
    /// Takes a successor, if it `exists`. A loop that always makes the same number of moves needs no branch on that; it should
    /// repeat a real move in place of one that is missing.
    ///
    /// `changed_features` are those that only one of the successor and its parent has. They give its owner.
    fn put<const N: usize>(&mut self, node: Node<L>, exists: bool, changed_features: [usize; N]);
}

impl<L: Layout> Destination<L> for Batch<L> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, node: Node<L>, exists: bool, _: [usize; N]) {
        let len = self.len();
        self.room(1)[0] = node;
        self.set_len(len + usize::from(exists));
    }
}

/// The room that a batch has made for all that an expander could put into it.
pub(crate) struct Slots<'a, L: Layout> {
    slots: &'a mut [Node<L>],
    len: usize,
}

impl<L: Layout> Destination<L> for Slots<'_, L> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, node: Node<L>, exists: bool, _: [usize; N]) {
        self.slots[self.len] = node;
        self.len += usize::from(exists);
    }
}

impl<L: Layout> Batch<L> {
    /// Replaces its nodes with those that `generate` puts into room for `most` of them.
    #[inline(always)]
    pub fn refill(&mut self, most: usize, generate: impl FnOnce(&mut Slots<'_, L>) -> usize) {
        self.clear();
        let len = generate(&mut Slots { slots: self.room(most), len: 0 });
        self.set_len(len);
    }
}

/// An expander that can write into any destination.
pub(crate) trait Generate<L: Layout> {
    /// Puts the successors of `parents` into `destination`, each with its parent's position as its `origin`. Returns their number.
    fn generate(&mut self, parents: &[Node<L>], destination: &mut impl Destination<L>) -> usize;
}

/// The buckets of a worker's own open list.
pub(crate) struct OwnBuckets<'a, 'pool> {
    pub buckets: &'a mut Buckets<'pool>,
    /// Nodes with an f from this on are staged, and dropped later.
    pub bound: Cost,
}

/// A worker's messages, and what it notes of the nodes that it puts into them.
pub(crate) struct Mail<'a> {
    pub buffers: &'a mut SendBuffers,
    pub own_number: usize,
    pub urgent: UrgentKeys,
    pub posted: &'a mut Posted,
}

/// The nodes that have gone into messages.
#[derive(Clone, Copy)]
pub(crate) struct Posted {
    pub count: usize,
    pub least_f: Cost,
}

impl Default for Posted {
    fn default() -> Self {
        Self { count: 0, least_f: Cost::MAX }
    }
}

/// Zobrist hashing, from which a successor's owner follows in a few instructions.
#[derive(Clone, Copy)]
pub(crate) struct ZobristOwners<'a> {
    /// By feature.
    pub keys: &'a [u32],
    /// By position in the batch. Only the bits that decide the owner need be right.
    pub parent_hashes: &'a [u32],
}

/// Everything that the successors of one batch may go into, beside the staged batch.
pub(crate) struct Targets<'a, 'pool> {
    pub weighting: Weighting,
    pub own: Option<OwnBuckets<'a, 'pool>>,
    pub mail: Option<Mail<'a>>,
}

/// Writes nodes into the buckets, and stages those for which there is no bucket yet.
struct IntoBuckets<'a, 'pool, L: Layout> {
    buckets: &'a mut Buckets<'pool>,
    staged: &'a mut Batch<L>,
    window: Window,
    weighting: Weighting,
    least: usize,
    written: usize,
}

impl<'a, 'pool, L: Layout> IntoBuckets<'a, 'pool, L> {
    #[inline(always)]
    fn new(own: OwnBuckets<'a, 'pool>, weighting: Weighting, staged: &'a mut Batch<L>) -> Self {
        let window = own.buckets.window.below(own.bound);
        Self { buckets: own.buckets, staged, window, weighting, least: usize::MAX, written: 0 }
    }

    #[inline(always)]
    fn bucket_of(&self, node: &Node<L>) -> Option<usize> {
        // With such a g, and an h that has a bucket, f has not overflowed.
        self.window.bucket(self.weighting.wrapping_f(node.g, node.h), node.h).filter(|_| node.g < F_LIMIT)
    }

    #[inline(always)]
    fn note_written(&mut self, bucket: usize, is_kept: bool) {
        self.least = self.least.min(bucket);
        self.written += usize::from(is_kept);
    }

    /// For a node that no writer has taken.
    #[inline(always)]
    fn put_slowly(&mut self, node: Node<L>) {
        match self.bucket_of(&node) {
            Some(bucket) => self.buckets.push_slowly(bucket, Entry { state: node.state, link: node.link }),
            None => self.staged.push(node),
        }
    }
}

impl<L: Layout> Drop for IntoBuckets<'_, '_, L> {
    #[inline(always)]
    fn drop(&mut self) {
        self.buckets.note_written(self.least, self.written);
    }
}

impl<L: Layout> Destination<L> for IntoBuckets<'_, '_, L> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, node: Node<L>, exists: bool, _: [usize; N]) {
        let entry = Entry { state: node.state, link: node.link };
        if let Some(bucket) = self.bucket_of(&node)
            && self.buckets.writer(bucket).try_write(entry, usize::from(exists) * size_of_val(&entry))
        {
            self.note_written(bucket, exists);
        } else if exists {
            std::hint::cold_path();
            self.put_slowly(node);
        }
    }
}

/// Writes nodes into their owners' messages.
struct IntoMessages<'a> {
    mail: Mail<'a>,
    weighting: Weighting,
    posted: Posted,
}

impl<'a> IntoMessages<'a> {
    #[inline(always)]
    fn new(mail: Mail<'a>, weighting: Weighting) -> Self {
        Self { posted: *mail.posted, mail, weighting }
    }

    /// Whether a message's writer may take the node.
    #[inline(always)]
    fn is_plain<L: Layout>(&self, node: &Node<L>) -> bool {
        node.h >= self.mail.urgent.h_limit && has_narrow_costs(node)
    }

    #[inline(always)]
    fn note_posted<L: Layout>(&mut self, node: &Node<L>, leaves: bool) {
        // An f that overflows is an error once its node is inserted, so it need not be right here.
        let f = self.weighting.wrapping_f(node.g, node.h);
        self.posted.least_f = self.posted.least_f.min(select_unpredictable(leaves, f, Cost::MAX));
        self.posted.count += usize::from(leaves);
    }

    /// For a node that no writer has taken.
    #[inline(always)]
    fn post_slowly<L: Layout>(&mut self, node: Node<L>, owner: usize) {
        let UrgentKeys { max_f, h_limit } = self.mail.urgent;
        self.mail.buffers.add(
            &node,
            owner,
            node.h < h_limit && self.weighting.wrapping_f(node.g, node.h) <= max_f,
        );
    }

    #[inline(always)]
    fn post<L: Layout>(&mut self, node: Node<L>, owner: usize) {
        self.note_posted(&node, true);
        let size = size_of::<PackedNode<L>>();
        if !(self.is_plain(&node) && self.mail.buffers.writer(owner).try_write(packed(&node), size)) {
            self.post_slowly(node, owner);
        }
    }
}

impl Drop for IntoMessages<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.mail.posted = self.posted;
    }
}

/// A destination for nodes whose owners are known.
trait ByOwner<L: Layout> {
    fn put_for(&mut self, owner: usize, node: Node<L>, exists: bool);
}

impl<L: Layout> ByOwner<L> for (IntoBuckets<'_, '_, L>, IntoMessages<'_>) {
    /// Who owns a node is a coin toss, so the owner chooses a writer and not a branch.
    #[inline(always)]
    fn put_for(&mut self, owner: usize, node: Node<L>, exists: bool) {
        let (own, others) = self;
        let stays = owner == others.mail.own_number;
        others.note_posted(&node, exists & !stays);
        if let Some(bucket) = own.bucket_of(&node)
            && others.is_plain(&node)
        {
            let writer =
                select_unpredictable(stays, own.buckets.writer(bucket), others.mail.buffers.writer(owner));
            let size = select_unpredictable(stays, size_of::<EntryOf<L>>(), size_of::<PackedNode<L>>());
            if writer.try_write(packed(&node), usize::from(exists) * size) {
                return own.note_written(bucket, exists & stays);
            }
        }
        std::hint::cold_path();
        if exists && stays {
            own.put_slowly(node);
        } else if exists {
            others.post_slowly(node, owner);
        }
    }
}

impl<L: Layout> ByOwner<L> for (&mut Batch<L>, IntoMessages<'_>) {
    #[inline(always)]
    fn put_for(&mut self, owner: usize, node: Node<L>, exists: bool) {
        let (own, others) = self;
        let stays = owner == others.mail.own_number;
        own.put(node, exists & stays, []);
        if exists & !stays {
            others.post(node, owner);
        }
    }
}

/// Finds each successor's owner from its parent's hash and the features that its move changes.
struct ByZobrist<'a, D> {
    owners: ZobristOwners<'a>,
    workers: u64,
    destination: D,
}

impl<L: Layout, D: ByOwner<L>> Destination<L> for ByZobrist<'_, D> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, node: Node<L>, exists: bool, changed_features: [usize; N]) {
        let mut hash = self.owners.parent_hashes[node.origin as usize];
        for feature in changed_features {
            hash ^= self.owners.keys[feature];
        }
        self.destination.put_for(owner_of_hash(hash, self.workers) as usize, node, exists);
    }
}

/// The owner is given by the hash's leading bits.
#[inline(always)]
pub(crate) fn owner_of_hash(hash: u32, workers: u64) -> u32 {
    ((u64::from(hash) * workers) >> 32) as u32
}

impl Targets<'_, '_> {
    /// Has `expander` write the successors of `parents` to where they belong, and returns their number. With mail it needs `owners`.
    #[inline(always)]
    pub fn fill<L: Layout>(
        self,
        expander: &mut impl Generate<L>,
        parents: &[Node<L>],
        owners: Option<ZobristOwners<'_>>,
        staged: &mut Batch<L>,
    ) -> usize {
        let weighting = self.weighting;
        let Some(mail) = self.mail else {
            let own = self.own.expect("without any target, an expander simply fills a batch");
            return expander.generate(parents, &mut IntoBuckets::new(own, weighting, staged));
        };
        let (owners, workers) = (owners.expect("successors need owners"), mail.buffers.workers() as u64);
        let others = IntoMessages::new(mail, weighting);
        match self.own {
            Some(own) => {
                let destination = (IntoBuckets::new(own, weighting, staged), others);
                expander.generate(parents, &mut ByZobrist { owners, workers, destination })
            }
            None => {
                expander.generate(parents, &mut ByZobrist { owners, workers, destination: (staged, others) })
            }
        }
    }
}

impl Mail<'_> {
    /// Moves the staged nodes of other workers into their messages. All `owners` must exist. `leaving` is scratch space.
    #[inline(always)]
    pub fn post_staged<L: Layout>(
        self,
        weighting: Weighting,
        staged: &mut Batch<L>,
        owners: &[u32],
        leaving: &mut Vec<u32>,
    ) {
        // Who owns a node is a coin toss, so those that leave are first listed without a branch.
        leaving.resize(leaving.len().max(owners.len()), 0);
        let (own_number, mut count) = (self.own_number, 0);
        for (position, &owner) in (0..).zip(owners) {
            leaving[count] = position;
            count += usize::from(owner as usize != own_number);
        }
        if count == 0 {
            return;
        }
        let mut others = IntoMessages::new(self, weighting);
        for &position in &leaving[..count] {
            others.post(staged[position as usize], owners[position as usize] as usize);
        }
        staged.retain(|position, _| owners[position] as usize == own_number);
    }
}

impl OwnBuckets<'_, '_> {
    /// Writes the nodes of a message into the buckets, and stages those for which there is none.
    #[inline(always)]
    pub fn scatter<L: Layout>(self, weighting: Weighting, message: &[u8], staged: &mut Batch<L>) {
        let mut destination = IntoBuckets::new(self, weighting, staged);
        super::packing::each_packed_node(
            message,
            #[inline(always)]
            |node| destination.put(node, true, []),
        );
    }
}
