//! The [`Space`] of any domain and heuristic, built on their public traits alone.

use super::space::{Profile, Space, SpaceExpander, check_goal_estimate};
use super::traits::{Domain, Heuristic, Predecessors};
use crate::store::{Batch, Cost, DEAD_END, Kept, Layout, Link, Node, Shape};
use std::marker::PhantomData;
use std::sync::Arc;

/// How the nodes of a domain find their parents.
pub(crate) trait Ancestry<D: Domain>: Send + Sync + 'static {
    type Link: Link;
    fn link(parent: D::State) -> Self::Link;
    fn leads_back(link: Self::Link, child: D::State) -> bool;
    fn candidates(domain: &D, state: D::State, kept: <Self::Link as Link>::Kept, emit: impl FnMut(D::State));
}

/// Each node keeps its parent.
pub(crate) struct KeepParent;

impl<D: Domain> Ancestry<D> for KeepParent {
    type Link = [D::State; 1];

    #[inline(always)]
    fn link(parent: D::State) -> Self::Link {
        [parent]
    }

    #[inline(always)]
    fn leads_back([parent]: Self::Link, child: D::State) -> bool {
        parent == child
    }

    fn candidates(_: &D, _: D::State, parent: D::State, mut emit: impl FnMut(D::State)) {
        emit(parent);
    }
}

/// Nodes keep nothing, and the domain lists the candidates.
pub(crate) struct AskDomain;

impl<D: Predecessors> Ancestry<D> for AskDomain {
    type Link = ();

    fn link(_: D::State) {}

    #[inline(always)]
    fn leads_back((): (), _: D::State) -> bool {
        false
    }

    fn candidates(domain: &D, state: D::State, (): (), emit: impl FnMut(D::State)) {
        domain.predecessors(state, emit);
    }
}

/// The cost of the cheapest move from `from` to `to`, if there is one.
pub(crate) fn move_cost<D: Domain>(domain: &D, from: D::State, to: D::State) -> Option<Cost> {
    let mut cheapest = None;
    domain.successors(from, |child, cost| {
        if child == to && cheapest.is_none_or(|known| cost < known) {
            cheapest = Some(cost);
        }
    });
    cheapest
}

/// A domain's [`Edges`](super::Edges), for code that does not know whether it has them.
pub(crate) struct EdgeFunctions<D: Domain> {
    pub count: fn(&D, D::State) -> usize,
    pub edge: EdgeFunction<D, D::State>,
}

type EdgeFunction<D, S> = fn(&D, S, usize) -> Option<(S, Cost)>;

pub(crate) struct GenericSpace<D: Domain, H, A> {
    pub edges: Option<Arc<EdgeFunctions<D>>>,
    domain: Arc<D>,
    /// `None` is the zero heuristic, which so needs no compiled copy of its own.
    heuristic: Option<H>,
    profile: Profile,
    ancestry: PhantomData<A>,
}

impl<D: Domain, H: Heuristic<D::State>, A> GenericSpace<D, H, A> {
    pub fn new(domain: Arc<D>, heuristic: Option<H>) -> Self {
        let profile = match &heuristic {
            Some(heuristic) => {
                Profile::default().with_heuristic(heuristic.is_consistent(), heuristic.is_costly())
            }
            None => Profile::default(),
        };
        Self { edges: None, domain, heuristic, profile, ancestry: PhantomData }
    }

    /// Makes its lists detect duplicates as they leave OPEN, as those of the sliding-tile puzzle do.
    pub fn checking_on_pop(mut self) -> Self {
        self.profile.check_on_insert = self.profile.deferred;
        self
    }
}

impl<D, H, A, const TAIL: usize> Space<Shape<D::State, A::Link, TAIL>> for GenericSpace<D, H, A>
where
    D: Domain,
    H: Heuristic<D::State>,
    A: Ancestry<D>,
{
    fn profile(&self) -> Profile {
        self.profile
    }

    fn start(&self) -> D::State {
        self.domain.start()
    }

    fn node(&self, state: D::State) -> Node<Shape<D::State, A::Link, TAIL>> {
        let h = self.heuristic.clone().map_or(0, |mut heuristic| heuristic.estimate(state));
        if h == DEAD_END {
            check_goal_estimate(h, || self.domain.is_goal(state));
        }
        Node::new(state, 0, h, A::link(state))
    }

    fn is_goal(&self, state: D::State) -> bool {
        self.domain.is_goal(state)
    }

    fn expander(&self) -> Box<dyn SpaceExpander<Shape<D::State, A::Link, TAIL>> + '_> {
        Box::new(GenericExpander {
            space: self,
            heuristic: self.heuristic.clone(),
            states: Vec::new(),
            estimates: Vec::new(),
        })
    }

    fn parents(
        &self,
        state: D::State,
        kept: Kept<Shape<D::State, A::Link, TAIL>>,
        emit: &mut dyn FnMut(D::State, Cost),
    ) {
        A::candidates(&self.domain, state, kept, |parent| {
            if let Some(cost) = move_cost(&*self.domain, parent, state) {
                emit(parent, cost);
            }
        });
    }
}

struct GenericExpander<'a, D: Domain, H, A> {
    space: &'a GenericSpace<D, H, A>,
    heuristic: Option<H>,
    states: Vec<D::State>,
    estimates: Vec<Cost>,
}

impl<D: Domain, H: Heuristic<D::State>, A: Ancestry<D>> GenericExpander<'_, D, H, A> {
    #[inline(always)]
    fn add_child<L: Layout<State = D::State, Link = A::Link>>(
        &mut self,
        parent: &Node<L>,
        origin: u32,
        state: D::State,
        cost: Cost,
        children: &mut Batch<L>,
    ) {
        if A::leads_back(parent.link, state) {
            return;
        }
        let h = match self.heuristic.as_mut().filter(|_| !self.space.profile.deferred) {
            Some(heuristic) => heuristic.update(parent.state, parent.h, state),
            None => parent.h.saturating_sub(cost),
        };
        // A dead end is never expanded, so it is looked at now.
        if h == DEAD_END {
            check_goal_estimate(h, || self.space.domain.is_goal(state));
        }
        children.push(Node {
            state,
            g: parent.g.saturating_add(cost),
            h,
            origin,
            link: A::link(parent.state),
        });
    }
}

impl<D, H, A, L> SpaceExpander<L> for GenericExpander<'_, D, H, A>
where
    D: Domain,
    H: Heuristic<D::State>,
    A: Ancestry<D>,
    L: Layout<State = D::State, Link = A::Link>,
{
    fn expand(&mut self, parents: &[Node<L>], children: &mut Batch<L>) {
        children.clear();
        let domain = &*self.space.domain;
        for (origin, parent) in (0..).zip(parents) {
            check_goal_estimate(parent.h, || domain.is_goal(parent.state));
            domain.successors(
                parent.state,
                #[inline(always)]
                |state, cost| self.add_child(parent, origin, state, cost, children),
            );
        }
    }

    fn own_edge_count(&self, parent: &Node<L>) -> Option<usize> {
        self.space.edges.as_ref().map(|edges| (edges.count)(&self.space.domain, parent.state))
    }

    fn follow_edge(&mut self, parent: &Node<L>, index: usize, child: &mut Batch<L>) {
        let Some(edges) = &self.space.edges else {
            self.expand(&[*parent], child);
            return child.retain(|position, _| position == index);
        };
        child.clear();
        check_goal_estimate(parent.h, || self.space.domain.is_goal(parent.state));
        if let Some((state, cost)) = (edges.edge)(&self.space.domain, parent.state, index) {
            self.add_child(parent, 0, state, cost, child);
        }
    }

    fn take_work(&mut self) -> u64 {
        self.heuristic.as_mut().map_or(0, Heuristic::take_work)
    }

    fn evaluate(&mut self, nodes: &mut [Node<L>]) {
        let Some(heuristic) = &mut self.heuristic else { return };
        self.states.clear();
        self.states.extend(nodes.iter().map(|node| node.state));
        self.estimates.resize(nodes.len(), 0);
        heuristic.estimate_batch(&self.states, &mut self.estimates);
        for (node, &h) in nodes.iter_mut().zip(&self.estimates) {
            node.h = h;
            if h == DEAD_END {
                check_goal_estimate(h, || self.space.domain.is_goal(node.state));
            }
        }
    }
}
