//! The stack of a distributed depth-first search.

use super::events::{Activity, Event};
use super::port::Port;
use super::traced::{TracedNodes, split_trails};
use crate::store::Cost;
use std::collections::BTreeMap;

/// A larger layer is freed when it is empty, or in time every layer would take as much as the largest ever did.
const MAX_SPARE_BYTES: usize = 32 << 10;

/// [`TracedNodes`] that leave by greatest g, and then newest first.
///
/// On one worker that is a stack. With several, a plain stack grows without limit, since shallow nodes from other workers keep
/// burying the deep ones.
#[derive(Default)]
pub struct TracedStack {
    by_g: BTreeMap<Cost, TracedNodes>,
    spare: Vec<TracedNodes>,
    len: usize,
}

impl TracedStack {
    /// An empty one.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Moves `nodes` in, which leaves that batch empty.
    pub fn push(&mut self, nodes: &mut TracedNodes, port: &mut Port<'_>) {
        let mut rest = nodes.nodes.iter().zip(split_trails(&nodes.trails)).peekable();
        while let Some(g) = rest.peek().map(|(node, _)| node.g()) {
            let layer = self.by_g.entry(g).or_insert_with(|| self.spare.pop().unwrap_or_default());
            while let Some((node, trail)) = rest.next_if(|(node, _)| node.g() == g) {
                layer.push(node, trail);
            }
            let bytes = 2 * size_of::<TracedNodes>()
                + layer.len() * layer.nodes.bytes_per_node()
                + size_of_val(&layer.trails[..]);
            port.environment.pool.budget.track(&mut layer.charged, bytes);
        }
        drop(rest);
        self.len += nodes.len();
        port.report_one(Activity::Queueing, Event::Queue, nodes.len());
        nodes.clear();
    }

    /// Replaces `batch` with up to `limit` of the deepest nodes.
    pub fn pop(&mut self, limit: usize, batch: &mut TracedNodes, port: &mut Port<'_>) {
        batch.clear();
        while let Some(mut deepest) = self.by_g.last_entry().filter(|_| batch.len() < limit) {
            deepest.get_mut().move_last(limit - batch.len(), batch);
            if deepest.get().is_empty() {
                match deepest.remove() {
                    small if small.charged <= MAX_SPARE_BYTES => self.spare.push(small),
                    large => port.environment.pool.budget.refund(large.charged),
                }
            }
        }
        self.len -= batch.len();
        port.state.gauge.open = self.len;
        port.report_one(Activity::Queueing, Event::Queue, batch.len());
    }
}
