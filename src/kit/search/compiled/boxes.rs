//! Nodes as the bytes of a message, and the messages that a worker is filling.

use crate::kit::search::protocol::{Connection, Content};
use crate::store::{Batch, Cost, Layout, Node, Nodes};
use bytemuck::{Pod, Zeroable};

/// Up to this many workers, each has a box for every other. Beyond it, memory would grow with the
/// square of the workers, so nodes are kept together and sorted by receiver when they leave.
const MAX_FIXED_BOXES: usize = 64;

/// A cost as narrow as the layout stores it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Narrow<Tail>(u8, Tail);

impl<Tail: Pod> Narrow<Tail> {
    /// As a g, this says that g and h follow in full.
    const LARGE: Cost = Cost::MAX >> (56 - 8 * size_of::<Tail>());

    #[inline(always)]
    fn new(cost: Cost) -> Self {
        bytemuck::pod_read_unaligned(&cost.to_le_bytes()[..size_of::<Self>()])
    }

    #[inline(always)]
    fn get(self) -> Cost {
        let mut bytes = [0; 8];
        bytes[..size_of::<Self>()].copy_from_slice(bytemuck::bytes_of(&self));
        Cost::from_le_bytes(bytes)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Packed<S, K, C> {
    state: S,
    link: K,
    g: C,
    h: C,
}

type PackedNode<L> = Packed<<L as Layout>::State, <L as Layout>::Link, Narrow<<L as Layout>::CostTail>>;

#[inline(always)]
pub(super) fn pack<L: Layout>(node: &Node<L>, bytes: &mut Vec<u8>) {
    let large = Narrow::<L::CostTail>::LARGE;
    let fits = node.g.max(node.h) < large;
    let g = Narrow::new(if fits { node.g } else { large });
    let packed: PackedNode<L> = Packed { state: node.state, link: node.link, g, h: Narrow::new(node.h) };
    bytes.extend_from_slice(bytemuck::bytes_of(&packed));
    if !fits {
        bytes.extend_from_slice(bytemuck::bytes_of(&[node.g, node.h]));
    }
}

/// Appends the nodes of a message to `nodes`.
#[inline]
pub(super) fn unpack<L: Layout>(mut bytes: &[u8], nodes: &mut Batch<L>) {
    let mut count = nodes.len();
    for node in nodes.room(bytes.len() / size_of::<PackedNode<L>>()) {
        if bytes.is_empty() {
            break;
        }
        let Packed { state, link, g, h }: PackedNode<L> = take(&mut bytes);
        let [g, h] =
            if g.get() == Narrow::<L::CostTail>::LARGE { take(&mut bytes) } else { [g.get(), h.get()] };
        *node = Node::new(state, g, h, link);
        count += 1;
    }
    nodes.set_len(count);
}

#[inline(always)]
fn take<T: Pod>(bytes: &mut &[u8]) -> T {
    let (first, rest) = bytes.split_at(size_of::<T>());
    *bytes = rest;
    bytemuck::pod_read_unaligned(first)
}

/// Aligned so that the boxes of two workers never share a cache line.
#[derive(Default)]
#[repr(align(64))]
struct MessageBox {
    to: usize,
    nodes: usize,
    bytes: Vec<u8>,
}

impl MessageBox {
    fn send(&mut self, connection: &mut dyn Connection) {
        if self.nodes > 0 {
            connection.send(self.to, Content::Nodes(std::mem::take(&mut self.nodes) as u32), &self.bytes);
            self.bytes.clear();
        }
    }
}

/// The messages that one worker is filling.
pub(crate) struct Boxes {
    workers: usize,
    /// The nodes of the current batch that go to other workers, each with its owner as its `origin`.
    leaving: Nodes,
    /// One for each worker, or else a single one that is filled from `unsorted`.
    boxes: Vec<MessageBox>,
    unsorted: Option<Unsorted>,
    batch_size: usize,
}

/// Packed nodes for any receivers, in the order of their making.
#[derive(Default)]
struct Unsorted {
    /// The receiver, and the length and start of its node in `bytes`.
    nodes: Vec<(u32, u32, usize)>,
    bytes: Vec<u8>,
    since_sorting: usize,
}

impl Boxes {
    pub fn new(workers: usize, batch_size: usize) -> Self {
        let unsorted = (workers > MAX_FIXED_BOXES).then(Unsorted::default);
        let boxes = if unsorted.is_some() { 1 } else { workers };
        Self {
            workers,
            leaving: Nodes::new(),
            boxes: (0..boxes).map(|to| MessageBox { to, ..MessageBox::default() }).collect(),
            unsorted,
            batch_size,
        }
    }

    /// Moves the nodes whose owner is not `own` into their messages. The error is an owner that does not exist.
    #[inline(always)]
    pub(super) fn route<L: Layout>(
        &mut self,
        nodes: &mut Batch<L>,
        owners: &[u32],
        own: usize,
        connection: &mut dyn Connection,
    ) -> Result<(), usize> {
        let mut leaving = std::mem::take(&mut self.leaving);
        let slots = leaving.typed_mut::<L>().room(owners.len());
        // Who owns a node is a coin toss, so each is written to both sides rather than branched on.
        let mut count = 0;
        nodes.retain(|index, node| {
            let owner = owners[index];
            slots[count] = Node { origin: owner, ..*node };
            count += usize::from(owner as usize != own);
            owner as usize == own
        });
        for node in &slots[..count] {
            let owner = node.origin as usize;
            if owner >= self.workers {
                return Err(owner);
            }
            self.add(owner, node, connection);
        }
        self.leaving = leaving;
        Ok(())
    }

    /// Adds a node to the message for worker `to`, and sends that if it is full.
    #[inline(always)]
    fn add<L: Layout>(&mut self, to: usize, node: &Node<L>, connection: &mut dyn Connection) {
        if let Some(unsorted) = &mut self.unsorted {
            let start = unsorted.bytes.len();
            pack(node, &mut unsorted.bytes);
            unsorted.nodes.push((to as u32, (unsorted.bytes.len() - start) as u32, start));
            unsorted.since_sorting += 1;
            // Full messages are looked for only this often, so one may leave a little late.
            if unsorted.since_sorting >= self.batch_size.max(unsorted.nodes.len() / 2) {
                self.send_sorted(self.batch_size, connection);
            }
            return;
        }
        let message_box = &mut self.boxes[to];
        pack(node, &mut message_box.bytes);
        message_box.nodes += 1;
        if message_box.nodes == self.batch_size {
            message_box.send(connection);
        }
    }

    /// Sends the messages of at least `min_nodes` nodes.
    fn send_sorted(&mut self, min_nodes: usize, connection: &mut dyn Connection) {
        let (Some(Unsorted { nodes, bytes, since_sorting }), [message_box]) =
            (&mut self.unsorted, &mut self.boxes[..])
        else {
            return;
        };
        *since_sorting = 0;
        nodes.sort_unstable();
        let mut left = Unsorted::default();
        for message in nodes.chunk_by(|a, b| a.0 == b.0).flat_map(|to_one| to_one.chunks(self.batch_size)) {
            for &(to, len, start) in message {
                let node = &bytes[start..][..len as usize];
                if message.len() >= min_nodes {
                    (message_box.to, message_box.nodes) = (to as usize, message.len());
                    message_box.bytes.extend_from_slice(node);
                } else {
                    left.nodes.push((to, len, left.bytes.len()));
                    left.bytes.extend_from_slice(node);
                }
            }
            message_box.send(connection);
        }
        nodes.clone_from(&left.nodes);
        bytes.clone_from(&left.bytes);
    }

    /// Sends every partial message.
    pub fn flush(&mut self, connection: &mut dyn Connection) {
        self.send_sorted(1, connection);
        for message_box in &mut self.boxes {
            message_box.send(connection);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Shape;

    #[test]
    fn costs_beyond_the_narrow_width_survive_a_message() {
        let costs = [0, 254, 255, 256, 1 << 40, Cost::MAX];
        let sent: Vec<_> = (0..300).map(|n| (n as u64, costs[n % 6], costs[n / 6 % 6], n as u8)).collect();
        let mut message = Vec::new();
        for &(state, g, h, link) in &sent {
            pack(&Node::<Shape<u64, u8, 0>>::new(state, g, h, link), &mut message);
        }
        let mut nodes = Batch::<Shape<u64, u8, 0>>::default();
        unpack(&message, &mut nodes);
        let received: Vec<_> = nodes.iter().map(|node| (node.state, node.g, node.h, node.link)).collect();
        assert_eq!(received, sent);
    }
}
