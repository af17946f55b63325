//! How the expander and the port handle [`TracedNodes`].

use super::context::Solution;
use super::events::Activity;
use super::expander::Expander;
use super::port::Port;
use super::protocol::Content;
use super::traced::{TracedNodes, push_extended, read_trail, split_trails, width_of};
use crate::store::{NodeRef, Nodes};

impl Expander<'_> {
    /// As [`Self::expand`] followed by [`Self::evaluate`], and leaves only the successors that `keep` accepts.
    #[inline]
    pub fn expand_traced(
        &mut self,
        parents: &mut TracedNodes,
        successors: &mut TracedNodes,
        port: &mut Port<'_>,
        mut keep: impl FnMut(NodeRef<'_>) -> bool,
    ) {
        self.expand(&mut parents.nodes, &mut successors.nodes, port);
        self.evaluate(&mut successors.nodes, port);
        self.sibling_counts.clear();
        self.sibling_counts.resize(parents.len(), 0);
        for successor in successors.nodes.iter() {
            self.sibling_counts[successor.origin()] += 1;
            self.has_made_free_move |= successor.g() == parents.nodes.get(successor.origin()).g();
        }
        // The successors of one parent follow each other, in the order of the parents.
        let mut parents =
            split_trails(&parents.trails).zip(&self.sibling_counts).filter(|&(_, &count)| count > 0);
        let (mut trail, mut count, mut position): (&[u64], usize, usize) = (&[], 0, 0);
        successors.trails.clear();
        successors.nodes.retain(|successor| {
            if position == count {
                (trail, count) =
                    parents.next().map(|(trail, &count)| (trail, count)).expect("a successor has a parent");
                position = 0;
            }
            let stays = keep(successor);
            if stays {
                push_extended(&mut successors.trails, trail, position, width_of(count));
            }
            position += 1;
            stays
        });
        port.report_end_of(Activity::Expanding);
    }

    /// The path to the cheapest goal among `nodes`, if there is one. It makes the moves again, and counts none of them.
    pub fn solution_among(&mut self, nodes: &TracedNodes, port: &Port<'_>) -> Option<Solution> {
        let goals = nodes
            .nodes
            .iter()
            .zip(split_trails(&nodes.trails))
            .filter(|(node, _)| port.environment.space.is_goal(node.state()));
        let (goal, trail) = goals.min_by_key(|(node, _)| node.g())?;
        let (mut node, mut successors) = (port.environment.start().clone(), Nodes::new());
        let mut path = node.get(0).state().to_vec();
        read_trail(trail, |read| {
            self.domain.expand(&node, &mut successors);
            node.clear();
            node.push(successors.get(read(width_of(successors.len()))));
            path.extend(node.get(0).state());
        });
        Some(Solution { cost: goal.g(), path })
    }

    /// Whether [`Self::expand_traced`] has ever made a move of zero cost.
    pub fn has_made_free_move(&self) -> bool {
        self.has_made_free_move
    }
}

impl TracedNodes {
    /// Sends them as one message, and leaves this batch empty. The trails and their length follow the nodes.
    pub(super) fn send(&mut self, to: usize, port: &mut Port<'_>) {
        if !self.is_empty() {
            let mut message = port.environment.space.pack(&self.nodes);
            self.trails.push(self.trails.len() as u64);
            message.append(bytemuck::cast_slice(&self.trails));
            port.connection.send_block(to, Content::Nodes(self.len() as u32), &mut message);
            port.state.unsent_traced -= self.len();
            self.clear();
        }
    }
}

impl Port<'_> {
    /// As [`Self::receive`], for a search whose only messages are those of [`Outbox::route_traced`](super::Outbox::route_traced).
    /// Returns whether there was one.
    pub fn receive_traced(&mut self, nodes: &mut TracedNodes) -> bool {
        nodes.clear();
        self.has_received = true;
        self.report_end_of(Activity::Own);
        let space = self.environment.space;
        self.connection.receive(&mut |content, bytes| {
            self.was_woken |= content == Content::WakeUp;
            let Some((rest, words)) =
                bytes.split_last_chunk().filter(|_| matches!(content, Content::Nodes(_)))
            else {
                return true;
            };
            let (packed, trails) = rest.split_at(rest.len() - 8 * u64::from_ne_bytes(*words) as usize);
            space.unpack(packed, &mut nodes.nodes);
            nodes.trails.extend(trails.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)));
            false
        });
        self.report_end_of(Activity::Messaging);
        self.state.counters.assigned += nodes.len() as u64;
        !nodes.is_empty()
    }
}
