//! CLOSED as a search sees it.

use super::compiled::{Arrival, Check, Closing, CompiledClosed, SharedTable};
use super::events::{Activity, Event};
use super::port::Port;
use crate::error::Result;
use crate::options::Ratio;
use crate::store::{Cost, Nodes};
use std::sync::Arc;

/// The states that a search has seen, with their g. It detects duplicates, and the solution's path is
/// rebuilt from it.
///
/// A node passes it twice: through [`Self::drop_duplicates`] on its way into OPEN, and through [`Self::close`]
/// on its way out. The domain decides at which of the two most of the work is done.
pub struct ClosedList<'a> {
    pub(super) states: Box<dyn CompiledClosed + 'a>,
    check: Check,
    /// Whether one worker at a time can use it.
    is_exclusive: bool,
}

impl<'a> ClosedList<'a> {
    pub(super) fn new(states: Box<dyn CompiledClosed + 'a>, check: Check, is_exclusive: bool) -> Self {
        Self { states, check, is_exclusive }
    }

    /// Removes the fresh successors that are known to be duplicates, and records the others as generated.
    #[inline]
    pub fn drop_duplicates(&mut self, nodes: &mut Nodes, port: &mut Port<'_>) -> Result<()> {
        port.state.counters.has_closed_list = true;
        if nodes.is_empty() {
            return Ok(());
        }
        if self.check != Check::OnPop {
            self.admit(nodes, Arrival::Generated, port)?;
        } else if port.environment.profile.max_batch_size == 1 && self.is_exclusive {
            // One of these is likely to be popped next.
            self.states.prefetch(nodes);
        }
        Ok(())
    }

    /// As [`Self::drop_duplicates`], for nodes that come out of another OPEN list. Such a node may be returning
    /// here, and must then not be taken for a duplicate of itself.
    pub fn drop_duplicates_of_moved(&mut self, nodes: &mut Nodes, port: &mut Port<'_>) -> Result<()> {
        if self.check != Check::OnPop && !nodes.is_empty() {
            self.admit(nodes, Arrival::Moved, port)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn admit(&mut self, nodes: &mut Nodes, arrival: Arrival, port: &mut Port<'_>) -> Result<()> {
        let look_ups = nodes.len();
        port.state.counters.stored += self.states.admit(nodes, arrival)?;
        port.report_one(Activity::LookingUp, Event::LookUp, look_ups);
        Ok(())
    }

    /// Closes nodes that have just left OPEN, and keeps those that should now be expanded.
    ///
    /// It removes duplicates. It [reports](Port::report_goal) a goal, and then removes that and every node
    /// which cannot beat it.
    #[inline]
    pub fn close(&mut self, nodes: &mut Nodes, port: &mut Port<'_>) {
        if let Some(position) = port.report_cheapest_goal(nodes) {
            self.close_goal(position, nodes, port);
        }
        let look_ups = nodes.len();
        let Closing { new_states, reexpansions } = self.states.close(nodes);
        port.report_one(Activity::LookingUp, Event::LookUp, look_ups);
        port.state.counters.stored += new_states;
        port.state.counters.reexpanded += reexpansions;
        if reexpansions > 0 && port.environment.parameters.cost_bound == Some(Ratio::ONE) {
            let f = nodes.get(0).g().saturating_add(nodes.get(0).h());
            port.state.counters.reexpanded_layers.add(f, reexpansions, &port.environment.pool.budget);
        }
    }

    #[cold]
    fn close_goal(&mut self, position: usize, nodes: &mut Nodes, port: &mut Port<'_>) {
        let mut goal = Nodes::new();
        goal.push(nodes.get(position));
        port.state.counters.stored += self.states.close(&mut goal).new_states;
        let (weighting, bound) = (port.environment.weighting, port.f_bound());
        nodes.retain(|node| weighting.saturating_f(node.g(), node.h()) < bound);
    }

    /// The least g that it has recorded for `state`.
    ///
    /// With [`Duplicates::Reopen`](super::Duplicates::Reopen), some domains record a state only once it is closed.
    pub fn g(&self, state: &[u64]) -> Option<Cost> {
        let mut found = None;
        self.states.look_up(state, &mut |g, _| found = Some(g));
        found
    }
}

/// A closed list that all workers use at once, each through a [`ClosedList`] of its own.
pub struct SharedClosedList<'a> {
    pub(super) states: Arc<dyn SharedTable<'a> + 'a>,
    pub(super) check: Check,
}

impl<'a> SharedClosedList<'a> {
    /// One worker's access to it.
    pub fn handle(&self) -> ClosedList<'a> {
        ClosedList::new(self.states.clone().handle(self.check), self.check, false)
    }
}

/// Makes closed lists for sets of states that never overlap, such as nblocks. Where the states are small numbers, as on a
/// grid, they are all parts of one array.
pub struct PartitionedClosedList<'a> {
    pub(super) states: Arc<dyn SharedTable<'a> + 'a>,
    pub(super) check: Check,
}

impl<'a> PartitionedClosedList<'a> {
    /// A list for states that no other part gets.
    pub fn new_part(&self) -> ClosedList<'a> {
        ClosedList::new(self.states.clone().handle(self.check), self.check, true)
    }
}
