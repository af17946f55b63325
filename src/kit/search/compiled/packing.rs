//! Nodes as the bytes of a message.

use crate::store::{Batch, Cost, Layout, Node};
use bytemuck::{Pod, Zeroable};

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
