//! The messages that a worker is filling, one for each receiver.
//!
//! An expander writes most nodes through a message's [`Writer`], and nothing counts them there. The writer is given too little
//! room for a message's first node and for its last. Those two come to [`SendBuffers::add`], which begins and ends the message.

use super::cursor::{MessageBlock, Writer};
use super::node::{Layout, Node};
use super::packing::{PackedNode, has_narrow_costs, pack};
use super::pool::LINE;
use super::state::Cost;

/// A message that is being filled. It is aligned so that those of two workers never share a cache line.
#[derive(Default)]
#[repr(align(64))]
struct Buffer {
    block: MessageBlock,
    to: u32,
    /// The bytes that nodes with large costs take beyond their usual size.
    extra_bytes: u32,
    is_urgent: bool,
}

/// A message that is to be sent.
pub(crate) struct ReadyMessage {
    pub to: usize,
    pub nodes: u32,
    pub block: MessageBlock,
}

pub(crate) struct SendBuffers {
    /// By receiver, the position of its buffer. It is 0 for one that has had no node since the last flush, since a buffer for each
    /// would take memory that grows with the square of the workers.
    positions: Vec<u16>,
    /// The first never has room. Those from 1 to `in_use` have a receiver.
    buffers: Vec<Buffer>,
    in_use: usize,
    batch_size: usize,
    /// The size of a packed node, once there has been one.
    node_bytes: usize,
    /// The positions of the buffers that hold an urgent node.
    urgent: Vec<u16>,
    pub ready: Vec<ReadyMessage>,
    /// Empty blocks, to take the place of those that are sent.
    pub spare_blocks: Vec<MessageBlock>,
}

/// Which nodes make their message leave at once.
#[derive(Clone, Copy)]
pub(crate) struct UrgentKeys {
    /// They have at most this f,
    pub max_f: Cost,
    /// and a lower h than this.
    pub h_limit: Cost,
}

impl UrgentKeys {
    pub const NONE: Self = Self { max_f: 0, h_limit: 0 };
}

impl SendBuffers {
    /// A message is full with `batch_size` nodes.
    pub fn new(workers: usize, batch_size: usize) -> Self {
        assert!(workers < usize::from(u16::MAX));
        Self {
            positions: vec![0; workers],
            buffers: vec![Buffer::default()],
            in_use: 0,
            batch_size,
            node_bytes: 1,
            urgent: Vec::new(),
            ready: Vec::new(),
            spare_blocks: Vec::new(),
        }
    }

    /// The receivers that have had a node since the last flush.
    pub fn in_use(&self) -> usize {
        self.in_use
    }

    pub fn workers(&self) -> usize {
        self.positions.len()
    }

    /// The memory that it holds, if its messages are as small as they are where receivers are many.
    pub fn bytes(&self) -> usize {
        let spare = self.spare_blocks.len() * (LINE + size_of::<MessageBlock>());
        let ready = self.ready.capacity() * size_of::<ReadyMessage>();
        2 * size_of_val(&self.buffers[..]) + size_of_val(&self.positions[..]) + spare + ready
    }

    #[inline(always)]
    pub(super) fn writer(&mut self, to: usize) -> Writer<'_> {
        self.buffers[usize::from(self.positions[to])].block.writer()
    }

    /// Adds a node that its message's writer has not taken.
    #[inline(never)]
    pub(super) fn add<L: Layout>(&mut self, node: &Node<L>, to: usize, is_urgent: bool) {
        let node_bytes = size_of::<PackedNode<L>>();
        self.node_bytes = node_bytes;
        if self.positions[to] == 0 {
            self.begin(to);
        }
        let position = self.positions[to];
        let buffer = &mut self.buffers[usize::from(position)];
        pack(node, &mut buffer.block);
        buffer.extra_bytes += if has_narrow_costs(node) { 0 } else { size_of::<[Cost; 2]>() as u32 };
        let nodes = (buffer.block.bytes().len() - buffer.extra_bytes as usize) / node_bytes;
        if nodes >= self.batch_size {
            return self.finish(position.into());
        }
        buffer.block.allow((self.batch_size - 1 - nodes).saturating_mul(node_bytes));
        if is_urgent && !std::mem::replace(&mut buffer.is_urgent, true) {
            self.urgent.push(position);
        }
    }

    fn begin(&mut self, to: usize) {
        self.in_use += 1;
        if self.in_use == self.buffers.len() {
            self.buffers.push(Buffer::default());
        }
        self.buffers[self.in_use].to = to as u32;
        self.positions[to] = self.in_use as u16;
    }

    /// Makes a buffer's message ready, if it holds any node.
    fn finish(&mut self, position: usize) {
        let buffer = &mut self.buffers[position];
        buffer.is_urgent = false;
        if !buffer.block.bytes().is_empty() {
            let block = std::mem::replace(&mut buffer.block, self.spare_blocks.pop().unwrap_or_default());
            let nodes = (block.bytes().len() as u32 - std::mem::take(&mut buffer.extra_bytes))
                / self.node_bytes as u32;
            self.ready.push(ReadyMessage { to: buffer.to as usize, nodes, block });
        }
    }

    /// Makes the messages with an urgent node ready.
    pub fn finish_urgent(&mut self) {
        for index in 0..self.urgent.len() {
            let position = usize::from(self.urgent[index]);
            // A message that has filled up since has already taken its urgent nodes along.
            if self.buffers[position].is_urgent {
                self.finish(position);
            }
        }
        self.urgent.clear();
    }

    /// Makes all messages ready.
    pub fn finish_all(&mut self) {
        for position in 1..=std::mem::take(&mut self.in_use) {
            self.finish(position);
            self.positions[self.buffers[position].to as usize] = 0;
        }
        self.urgent.clear();
    }
}
