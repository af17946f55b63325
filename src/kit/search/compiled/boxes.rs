//! The messages that a worker is filling.

use super::packing::pack;
use super::urgency::Urgency;
use crate::kit::search::protocol::{Connection, Content};
use crate::machine::prefetch;
use crate::store::{Batch, Layout};

/// Up to this many workers, each has a box for every other. Beyond it, memory would grow with the square of the
/// workers, so a receiver has a box only while nodes wait for it.
const MAX_FIXED_BOXES: usize = 64;

/// More lent boxes than this make a flush, which bounds their memory.
const MAX_LENT_BOXES: usize = 1024;

/// Aligned so that the boxes of two workers never share a cache line.
#[derive(Default)]
#[repr(align(64))]
struct MessageBox {
    to: usize,
    nodes: usize,
    bytes: Vec<u8>,
}

impl MessageBox {
    /// Returns the number of nodes sent.
    fn send(&mut self, connection: &mut dyn Connection) -> usize {
        if self.nodes > 0 {
            connection.send(self.to, Content::Nodes(self.nodes as u32), &self.bytes);
            self.bytes.clear();
        }
        std::mem::take(&mut self.nodes)
    }
}

/// The messages that one worker is filling.
pub(crate) struct Boxes {
    workers: usize,
    batch_size: usize,
    /// The positions in the current batch of the nodes that stay, and of those that go to other workers.
    staying: Vec<u32>,
    leaving: Vec<u32>,
    boxes: Vec<MessageBox>,
    /// Without fixed boxes: the number of each receiver's box from 1, or 0 if it has had no node since the last flush.
    numbers: Vec<u16>,
    lent: usize,
    /// The nodes in all boxes.
    pub waiting: usize,
    /// With it, a box leaves as soon as it gets an urgent node.
    pub urgency: Option<Urgency>,
}

impl Boxes {
    pub fn new(workers: usize, batch_size: usize) -> Self {
        let fixed = if workers <= MAX_FIXED_BOXES { workers } else { 0 };
        Self {
            workers,
            batch_size,
            staying: Vec::new(),
            leaving: Vec::new(),
            boxes: (0..fixed).map(|to| MessageBox { to, ..MessageBox::default() }).collect(),
            numbers: Vec::new(),
            lent: 0,
            waiting: 0,
            urgency: None,
        }
    }

    #[inline(always)]
    fn box_for(&mut self, to: u32) -> &mut MessageBox {
        let position = if self.workers <= MAX_FIXED_BOXES { to } else { self.lend_box(to) };
        &mut self.boxes[position as usize]
    }

    fn lend_box(&mut self, to: u32) -> u32 {
        self.numbers.resize(self.workers, 0);
        let number = &mut self.numbers[to as usize];
        if *number == 0 {
            if self.lent == self.boxes.len() {
                self.boxes.push(MessageBox { bytes: Vec::with_capacity(48), ..MessageBox::default() });
            }
            self.boxes[self.lent].to = to as usize;
            self.lent += 1;
            *number = self.lent as u16;
        }
        u32::from(*number) - 1
    }

    /// So many boxes are seldom in the cache. This lets the misses of a batch overlap.
    fn prefetch_boxes(&self, owners: &[u32]) {
        let lent_box =
            |&owner: &u32| self.boxes.get(usize::from(*self.numbers.get(owner as usize)?).checked_sub(1)?);
        for message_box in owners.iter().filter_map(lent_box) {
            prefetch(message_box);
        }
        for message_box in owners.iter().filter_map(lent_box) {
            prefetch(message_box.bytes.as_ptr_range().end);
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
        if leaving.len() < owners.len() {
            leaving.resize(owners.len(), 0);
            self.staying.resize(owners.len(), 0);
        }
        // Who owns a node is a coin toss, so each is listed on both sides rather than branched on.
        let mut stay = 0;
        for (index, &owner) in owners.iter().enumerate() {
            (self.staying[stay], leaving[index - stay]) = (index as u32, index as u32);
            stay += usize::from(owner as usize == own);
        }
        let (slots, batch_size, leave) = (&mut nodes[..], self.batch_size, owners.len() - stay);
        self.waiting += leave;
        if self.workers > MAX_FIXED_BOXES {
            self.prefetch_boxes(owners);
        }
        for &index in &leaving[..leave] {
            let owner = owners[index as usize];
            if owner as usize >= self.workers {
                return Err(owner as usize);
            }
            let message_box = self.box_for(owner);
            pack(&slots[index as usize], &mut message_box.bytes);
            message_box.nodes += 1;
            if message_box.nodes == batch_size {
                self.waiting -= message_box.send(connection);
            }
        }
        let urgent =
            self.urgency.as_mut().map_or(0, |urgency| urgency.keep_urgent(slots, &mut leaving[..leave]));
        for &index in &leaving[..urgent] {
            self.waiting -= self.box_for(owners[index as usize]).send(connection);
        }
        for (position, &index) in self.staying[..stay].iter().enumerate() {
            slots[position] = slots[index as usize];
        }
        nodes.set_len(stay);
        self.leaving = leaving;
        if self.lent > MAX_LENT_BOXES {
            self.flush(connection);
        }
        Ok(())
    }

    /// The memory that it holds, if its messages are as small as they are where boxes are many.
    pub fn bytes(&self) -> usize {
        2 * size_of_val(&self.boxes[..]) + size_of_val(&self.numbers[..])
    }

    /// Sends every partial message, in the order of the receivers.
    pub fn flush(&mut self, connection: &mut dyn Connection) {
        let lent = std::mem::take(&mut self.lent);
        let used = if self.workers <= MAX_FIXED_BOXES { self.workers } else { lent };
        self.boxes[..lent].sort_unstable_by_key(|message_box| message_box.to);
        for message_box in &mut self.boxes[..used] {
            self.waiting -= message_box.send(connection);
            if let Some(number) = self.numbers.get_mut(message_box.to) {
                *number = 0;
            }
        }
        if let Some(urgency) = &mut self.urgency {
            urgency.note_flush();
        }
    }
}
