//! The domain and its heuristic as a search sees them.

use super::compiled::CompiledExpander;
use super::events::{Activity, Event};
use super::port::Port;
use crate::options::Ratio;
use crate::store::{NodeRef, Nodes};

/// Generates successors and evaluates the heuristic. Each worker has one of its own.
// The alignment passes on to the worker that holds it, so that two workers never share a cache line.
#[repr(align(128))]
pub struct Expander<'a> {
    pub(super) domain: Box<dyn CompiledExpander + 'a>,
}

impl Expander<'_> {
    /// Replaces `successors` with the successors of `parents`, and counts the expansions.
    ///
    /// Each successor has its h, unless the [heuristic is costly](super::Parts::heuristic_is_costly). It then
    /// has only what its parent's h implies, until [`Self::evaluate`] is called.
    #[inline(always)]
    pub fn expand(&mut self, parents: &mut Nodes, successors: &mut Nodes, port: &mut Port<'_>) {
        if parents.is_empty() {
            return successors.clear();
        }
        let (environment, state) = (port.environment, &mut *port.state);
        let f_of = |node: NodeRef<'_>| node.g().saturating_add(node.h());
        let first_f = f_of(parents.get(0));
        state.batching.enter_layer(first_f, parents, &state.counters, &environment.profile);

        // At the expansion limit, only some of them may be expanded.
        parents.truncate(port.connection.start_expansions(parents.len()));
        let has_one_f = self.domain.expand(parents, successors);
        state.counters.expanded += parents.len() as u64;
        state.counters.generated += successors.len() as u64;

        // Only an optimal search reports its expansions below the solution's cost.
        if environment.parameters.cost_bound == Some(Ratio::ONE) {
            let (layers, budget) = (&mut state.counters.layers, &environment.pool.budget);
            if has_one_f {
                layers.add(first_f, parents.len() as u64, budget);
            } else {
                for parent in parents.iter() {
                    layers.add(f_of(parent), 1, budget);
                }
            }
        }
        port.report(
            Activity::Expanding,
            [(Event::Parent, parents.len()), (Event::Successor, successors.len())],
        );
    }

    /// Completes the h of fresh successors. It does nothing unless the heuristic is costly.
    #[inline]
    pub fn evaluate(&mut self, nodes: &mut Nodes, port: &mut Port<'_>) {
        if port.environment.profile.deferred && !nodes.is_empty() {
            let work = self.domain.evaluate(nodes);
            port.state.counters.evaluated += nodes.len() as u64;
            port.report(
                Activity::Evaluating,
                [(Event::Evaluation, nodes.len()), (Event::HeuristicWork, work as usize)],
            );
        }
    }
}
