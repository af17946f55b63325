//! Parallel A* for slow expansions (Phillips, Likhachev and Koenig, 2014).
//!
//! Workers share one pair of lists, and expand outside their lock. A state is expanded only when no state
//! that is being expanded, or is ahead of it in OPEN, could still lower its g by more than the factor epsilon
//! allows. Such a state is called independent, and no state is expanded twice.

use parsearch::domain::Cost;
use parsearch::search::{
    Capability, Duplicates, Expander, Lists, Locked, NodeRef, Nodes, PairwiseView, Port, Promise,
    SearchContext, SearchEntry, Solution, Step, WaitingRoom, Worker,
};
use parsearch::{OptionSpec, Ratio, Result};
use std::collections::BTreeMap;

pub fn entry() -> SearchEntry {
    let epsilon = OptionSpec::ratio(
        "epsilon",
        "pase: the cost may be this times the optimum; at least the weight [default: the weight]",
    );
    let lookahead = OptionSpec::integer(
        "lookahead",
        1..=1 << 20,
        "pase: dependent states that a worker passes over before it waits",
    );
    SearchEntry::new("pase", "PA*SE: expands independent states, none twice", Promise::Bounded, search)
        .parallel()
        .needs(Capability::PairwiseHeuristic)
        .needs_consistent_heuristic()
        .never_sends()
        .best_first()
        .option(epsilon)
        .bounded_by("epsilon")
        .option(lookahead.default("64"))
        .counter("independence_checks", "pairs of states compared")
        .counter("waits", "times that a worker found only dependent states")
}

/// The test of independence.
#[derive(Clone, Copy)]
struct Independence<'a> {
    pairwise: &'a dyn PairwiseView,
    epsilon: Ratio,
}

impl Independence<'_> {
    fn is_within_epsilon(&self, cost: Cost, estimate: Cost) -> bool {
        u128::from(cost) * u128::from(self.epsilon.denominator())
            <= u128::from(estimate) * u128::from(self.epsilon.numerator())
    }

    /// Whether g(node) - g(other) <= epsilon h(other, node).
    fn cannot_improve(&self, other: NodeRef<'_>, node: NodeRef<'_>) -> bool {
        node.g() <= other.g()
            || self
                .is_within_epsilon(node.g() - other.g(), self.pairwise.between(other.state(), node.state()))
    }

    /// Whether g + epsilon h is below the incumbent. Once that holds for no state, the incumbent is within
    /// its bound.
    fn can_beat(&self, node: NodeRef<'_>, incumbent: Option<Cost>) -> bool {
        incumbent.is_none_or(|cost| !self.is_within_epsilon(cost.saturating_sub(node.g()), node.h()))
    }
}

struct Shared<'a> {
    lists: Lists<'a>,
    /// The states being expanded, one in each batch, by f and worker. A state stays until its successors are inserted.
    being_expanded: BTreeMap<(Cost, usize), Nodes>,
}

struct Pase<'a, 'b> {
    shared: &'b Locked<Shared<'a>>,
    waiting: &'b WaitingRoom,
    independence: Independence<'a>,
    lookahead: usize,
    expander: Expander<'a>,
    /// The one node that this worker expands.
    parent: Nodes,
    /// Its f, while it is among those being expanded.
    parent_f: Option<Cost>,
    successors: Nodes,
    /// The dependent states that it has passed over, by rising f, and those values of f.
    passed: Nodes,
    passed_f: Vec<Cost>,
}

impl Worker for Pase<'_, '_> {
    fn step(&mut self, port: &mut Port<'_>) -> Result<Step> {
        let mut shared = self.shared.lock(port);
        shared.lists.closed.drop_duplicates(&mut self.successors, port)?;
        shared.lists.open.push(&self.successors, port)?;
        self.successors.clear();
        let finished = self.parent_f.and_then(|f| shared.being_expanded.remove(&(f, port.worker())));

        self.parent_f = self.take_independent(&mut shared, port);
        shared.lists.open.push(&self.passed, port)?;
        let Some(f) = self.parent_f else {
            port.count("waits", u64::from(!self.passed.is_empty()));
            self.waiting.enter(port);
            return Ok(Step::Idle);
        };
        let mut copy = finished.unwrap_or_default();
        copy.clear();
        copy.push(self.parent.get(0));
        shared.being_expanded.insert((f, port.worker()), copy);
        shared.lists.closed.close(&mut self.parent, port);
        let has_more_work = !shared.lists.open.is_empty();
        drop(shared);

        if has_more_work {
            self.waiting.wake_one(port);
        }
        self.expander.expand(&mut self.parent, &mut self.successors, port);
        self.expander.evaluate(&mut self.successors, port);
        Ok(Step::Busy)
    }
}

impl Pase<'_, '_> {
    /// Makes the best independent state the `parent`, if there is one, and returns its f. Those before it are left in `passed`.
    fn take_independent(&mut self, shared: &mut Shared<'_>, port: &mut Port<'_>) -> Option<Cost> {
        self.passed.clear();
        self.passed_f.clear();
        while self.passed.len() < self.lookahead {
            let f = shared.lists.open.pop_up_to(1, &mut self.parent, port)?;
            let node = self.parent.get(0);
            let is_stale = shared.lists.closed.g(node.state()) != Some(node.g());
            // A goal only becomes the incumbent, and stays open to a cheaper path.
            if is_stale
                || !self.independence.can_beat(node, port.incumbent())
                || port.report_goal(&self.parent)
            {
                continue;
            }

            // By the triangle inequality, a state with no lower f passes the test.
            let being_expanded = shared.being_expanded.range(..(f, 0)).map(|(_, state)| state.get(0));
            let ahead = self.passed.iter().take(self.passed_f.partition_point(|&other| other < f));
            let mut checks = 0;
            let is_independent = being_expanded.chain(ahead).all(|other| {
                checks += 1;
                self.independence.cannot_improve(other, node)
            });
            port.count("independence_checks", checks);
            port.charge_work(checks);
            if is_independent {
                return Some(f);
            }
            self.passed.push(node);
            self.passed_f.push(f);
        }
        None
    }
}

fn search(context: &mut SearchContext<'_>) -> Result<Option<Solution>> {
    let parts = context.parts();
    let epsilon = context.cost_bound().unwrap_or(Ratio::ONE);
    let independence = Independence { pairwise: context.pairwise_heuristic()?, epsilon };
    let lookahead = context.settings().get("lookahead")?;
    let lists = Lists { open: parts.open_list(), closed: parts.whole_closed_list(Duplicates::NeverReopen) };
    let shared = Locked::new(Shared { lists, being_expanded: BTreeMap::new() });
    let waiting = WaitingRoom::new();

    let new_worker = |number| Pase {
        shared: &shared,
        waiting: &waiting,
        independence,
        lookahead,
        expander: parts.expander(),
        parent: Nodes::new(),
        parent_f: None,
        successors: if number == 0 { parts.start() } else { Nodes::new() },
        passed: Nodes::new(),
        passed_f: Vec::new(),
    };
    context.run(&mut context.local_workers().map(new_worker).collect::<Vec<_>>())?;
    context.rebuild_path([&shared.into_inner().lists.closed])
}
