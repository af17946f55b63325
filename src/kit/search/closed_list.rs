//! CLOSED as a search sees it.

use super::compiled::{Arrival, Check, Closing, CompiledClosed, Leniency, SharedTable};
use super::events::{Activity, Event};
use super::port::Port;
use super::pruning::{Pruning, WeightedMode};
use crate::error::Result;
use crate::options::Ratio;
use crate::store::{Cost, NodeRef, Nodes};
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

/// Calls `look_up` with Burns's rule for not reopening, where that applies. A state whose g is at most its parent's plus w times
/// the move's cost is still within w of its true g, and so is all that follows it.
#[inline(always)]
fn with_leniency<T>(port: &mut Port<'_>, look_up: impl FnOnce(Leniency<'_>) -> T) -> T {
    let (environment, state) = (port.environment, &mut *port.state);
    let applies = environment.parameters.weighted_mode == WeightedMode::Burns
        && environment.profile.consistent
        && state.pruning == Pruning::ByKey;
    let mut ignores = |node: NodeRef<'_>, old_g: Cost| {
        let Ratio { numerator, denominator } = environment.parameters.weight;
        let allowed = u128::from(environment.space.arrival_cost(node)) * u128::from(numerator - denominator);
        let is_ignored = u128::from(old_g - node.g()) * u128::from(denominator) <= allowed;
        if is_ignored {
            state.least_ignored_f = state.least_ignored_f.min(node.g().saturating_add(node.h()));
        }
        is_ignored
    };
    look_up(if applies { Some(&mut ignores) } else { None })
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

    /// Whether [`Self::drop_duplicates`] has nothing to do, so that successors can go straight into OPEN.
    #[inline(always)]
    pub(super) fn is_skipped_on_insertion(&self, port: &Port<'_>) -> bool {
        self.check == Check::OnPop && port.environment.profile.max_batch_size > 1
    }

    /// Removes the nodes whose states it has recorded, whatever their g, and passes each to `dropped`. It records nothing.
    pub fn drop_seen(&self, nodes: &mut Nodes, port: &mut Port<'_>, mut dropped: impl FnMut(NodeRef<'_>)) {
        let look_ups = nodes.len();
        nodes.retain(|node| self.g(node.state()).inspect(|_| dropped(node)).is_none());
        port.report_one(Activity::LookingUp, Event::LookUp, look_ups);
    }

    /// As [`Self::drop_duplicates`], for nodes that come out of another OPEN list. Such a node may be returning
    /// here, and must then not be taken for a duplicate of itself.
    pub fn drop_duplicates_of_moved(&mut self, nodes: &mut Nodes, port: &mut Port<'_>) -> Result<()> {
        port.state.has_moved_nodes |= !nodes.is_empty();
        if self.check != Check::OnPop && !nodes.is_empty() {
            self.admit(nodes, Arrival::Moved, port)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn admit(&mut self, nodes: &mut Nodes, arrival: Arrival, port: &mut Port<'_>) -> Result<()> {
        let look_ups = nodes.len();
        port.state.counters.stored += match arrival {
            Arrival::Generated => {
                with_leniency(port, |leniency| self.states.admit(nodes, arrival, leniency))?
            }
            Arrival::Moved => self.states.admit(nodes, arrival, None)?,
        };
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
        let Closing { new_states, reexpansions } =
            with_leniency(port, |leniency| self.states.close(nodes, leniency));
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
        port.state.counters.stored += self.states.close(&mut goal, None).new_states;
        let (weighting, bound) = (port.environment.weighting, port.key_bound());
        nodes.retain(|node| weighting.saturating_f(node.g(), node.h()) < bound);
        port.prune_by_unweighted_f(nodes);
    }

    /// The least g that it has recorded for `state`. That must be reachable from the start, since a domain may store only what tells
    /// reachable states apart.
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
