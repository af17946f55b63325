//! Sends successors to their owners, in batches.

use super::compiled::{Boxes, Urgency};
use super::events::{Activity, Event};
use super::port::Port;
use super::traced::TracedNodes;
use crate::error::{Error, Result};
use crate::kit::distribution::{Distribution, OwnParents};
use crate::kit::domain::Successors;
use crate::store::{NodeRef, Nodes, Weighting};
use rustc_hash::FxHashMap;

/// With more workers, a worker keeps a box of traced nodes for another only while it holds some.
const MAX_LASTING_BOXES: usize = 64;

/// Collects the nodes that a worker sends to their owners under a [`Distribution`], and sends a message
/// whenever one is full.
///
/// A worker must [flush](Self::flush) it before going idle. The search could otherwise end without those nodes, so the run ends as
/// `crashed`.
pub struct Outbox<'a> {
    distribution: &'a dyn Distribution,
    boxes: Boxes,
    batch_size: usize,
    /// By owner.
    traced_boxes: FxHashMap<u32, TracedNodes>,
    owners: Vec<u32>,
    /// How many successors it has routed.
    routed: u64,
    parents_are_own: bool,
    /// What the budget has been charged for the boxes.
    charged: usize,
    weighting: Weighting,
}

impl<'a> Outbox<'a> {
    pub(super) fn new(
        distribution: &'a dyn Distribution,
        workers: usize,
        batch_size: usize,
        weighting: Weighting,
    ) -> Self {
        let boxes = Boxes::new(workers, batch_size.clamp(1, u32::MAX as usize));
        Self {
            distribution,
            boxes,
            batch_size,
            traced_boxes: FxHashMap::default(),
            owners: Vec::new(),
            routed: 0,
            parents_are_own: false,
            charged: 0,
            weighting,
        }
    }

    /// Promises that the worker expands only states that it owns, as in HDA*. Zobrist hashing can then skip
    /// hashing the parents.
    pub fn for_own_parents(self) -> Self {
        Self { parents_are_own: true, ..self }
    }

    /// Also sends a message early if one of its nodes is urgent. A node is so at once if it has no higher f than its parent
    /// and an h among the lowest tenth of recent such nodes. Any other is once the worker's f rises to its own or beyond.
    pub fn by_urgency(mut self) -> Self {
        self.boxes.urgency = Some(Urgency::new(self.weighting));
        self
    }

    /// Keeps only those of `nodes` that this worker owns, and sends nothing. Every worker can so begin with
    /// the start node, and one of them keeps it.
    pub fn keep_own(&self, nodes: &mut Nodes, port: &mut Port<'_>) -> Result<()> {
        let mut owners = Ok(());
        nodes.retain(|node| {
            let owner = self.distribution.owner(node.state());
            if owner >= port.workers() {
                owners = Err(no_such_owner(owner, port.workers()));
            }
            owner == port.worker()
        });
        port.state.counters.assigned += nodes.len() as u64;
        port.state.counters.has_distributed = true;
        owners
    }

    /// Gives each of the fresh `successors` of `parents` to its owner. Those that this worker owns stay in
    /// `successors`. The two batches must be as [`Expander::expand`](super::Expander::expand) left them.
    #[inline]
    pub fn route(&mut self, parents: &Nodes, successors: &mut Nodes, port: &mut Port<'_>) -> Result<()> {
        self.find_owners(parents, successors, port)?;
        let urgency = self.boxes.urgency.as_mut().zip(parents.iter().next());
        let is_due = urgency.is_some_and(|(urgency, parent)| urgency.advance(parent.g(), parent.h()));
        let (space, waiting_before) = (port.environment.space, self.boxes.waiting);
        space
            .route(successors, &self.owners, port.state.number, &mut self.boxes, port.connection)
            .map_err(|owner| no_such_owner(owner, port.workers()))?;
        port.environment.pool.budget.track(&mut self.charged, self.boxes.bytes());
        if is_due {
            self.boxes.flush(port.connection);
        }
        port.state.unsent = port.state.unsent + self.boxes.waiting - waiting_before;
        port.report_end_of(Activity::Messaging);
        port.state.counters.assigned += successors.len() as u64;
        port.state.counters.has_distributed = true;
        Ok(())
    }

    /// As [`Self::route`], for a search that delivers nodes in a way of its own: those of other workers are passed to `deliver`, each with its owner.
    pub fn hand_out(
        &mut self,
        parents: &Nodes,
        successors: &mut Nodes,
        port: &mut Port<'_>,
        mut deliver: impl FnMut(usize, NodeRef<'_>),
    ) -> Result<()> {
        self.find_owners(parents, successors, port)?;
        self.check_range(port)?;
        let mut owners = self.owners.iter();
        successors.retain(|node| {
            let owner = *owners.next().expect("each successor has one") as usize;
            if owner != port.worker() {
                deliver(owner, node);
            }
            owner == port.worker()
        });
        port.report_end_of(Activity::Messaging);
        port.state.counters.assigned += successors.len() as u64;
        port.state.counters.has_distributed = true;
        Ok(())
    }

    /// As [`Self::keep_own`], for the start with its path.
    pub fn keep_own_traced(&self, start: &mut TracedNodes, port: &mut Port<'_>) -> Result<()> {
        let mut own = start.nodes.clone();
        self.keep_own(&mut own, port)?;
        start.retain(|node, _| own.iter().any(|other| other.state() == node.state()));
        Ok(())
    }

    /// As [`Self::route`], for nodes that carry their paths. Their owners must [receive them as such](Port::receive_traced).
    pub fn route_traced(
        &mut self,
        parents: &TracedNodes,
        successors: &mut TracedNodes,
        port: &mut Port<'_>,
    ) -> Result<()> {
        self.find_owners(&parents.nodes, &successors.nodes, port)?;
        self.check_range(port)?;
        let mut owners = self.owners.iter();
        successors.retain(|node, trail| {
            let owner = *owners.next().expect("each successor has one");
            if owner as usize != port.worker() {
                let message = self.traced_boxes.entry(owner).or_default();
                message.push(node, trail);
                port.state.unsent_traced += 1;
                if message.len() >= self.batch_size {
                    message.send(owner as usize, port);
                }
            }
            owner as usize == port.worker()
        });
        port.report_end_of(Activity::Messaging);
        port.state.counters.assigned += successors.len() as u64;
        port.state.counters.has_distributed = true;
        Ok(())
    }

    fn check_range(&self, port: &Port<'_>) -> Result<()> {
        let stray = self.owners.iter().find(|&&owner| owner as usize >= port.workers());
        stray.map_or(Ok(()), |&owner| Err(no_such_owner(owner as usize, port.workers())))
    }

    #[inline(always)]
    fn find_owners(&mut self, parents: &Nodes, successors: &Nodes, port: &mut Port<'_>) -> Result<()> {
        self.owners.resize(successors.len(), 0);
        let batch = Successors::new(parents.as_slice(), successors.as_slice(), port.worker(), self.routed);
        if self.parents_are_own {
            self.distribution.assign_from_own_parents(&batch, &mut self.owners, OwnParents(()));
        } else {
            self.distribution.assign(&batch, &mut self.owners);
        }
        if self.routed == 0 && self.distribution.is_fixed() {
            self.check_owners(successors)?;
        }
        self.routed += successors.len() as u64;
        port.report_one(Activity::Messaging, Event::Owner, successors.len());

        Ok(())
    }

    /// A distribution whose two methods disagree would lose duplicates and paths without a sign.
    #[cold]
    fn check_owners(&self, successors: &Nodes) -> Result<()> {
        for (node, &assigned) in successors.iter().zip(&self.owners) {
            let owner = self.distribution.owner(node.state());
            if owner != assigned as usize {
                return Err(Error::failure(format!(
                    "the distribution assigned a state to worker {assigned}, and then gave its owner as {owner}"
                )));
            }
        }
        Ok(())
    }

    /// Sends every node that is waiting.
    #[inline]
    pub fn flush(&mut self, port: &mut Port<'_>) {
        port.report_end_of(Activity::Own);
        port.state.unsent -= self.boxes.waiting;
        self.boxes.flush(port.connection);
        for (&owner, message) in &mut self.traced_boxes {
            message.send(owner as usize, port);
        }
        if port.workers() > MAX_LASTING_BOXES {
            self.traced_boxes.clear();
        }
        port.report_end_of(Activity::Messaging);
    }
}

fn no_such_owner(owner: usize, workers: usize) -> Error {
    Error::failure(format!(
        "the distribution chose worker {owner}, but they are numbered from 0 to {}",
        workers - 1
    ))
}
