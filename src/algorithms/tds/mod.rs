//! Transposition-table-driven scheduling (Romein, Plaat, Bal and Schaeffer, 1999).
//!
//! This is IDA* in which no value flows back. Within an iteration, each worker repeats these steps:
//!
//! 1. Drop each node that has arrived if its table knows the state, and stack the others.
//! 2. Expand the deepest nodes on its stack.
//! 3. Send each successor within the bound to its owner, and note the least f of the others as the next bound.
//!
//! The table may forget, which only repeats work, so each node carries its own path.
//!
//! A table that forgets cannot tell that the search is going round in circles. That happens on cycles of zero cost, and on a
//! problem without a solution. So the search watches for the signs of both, and then gives up and asks for a larger table.

mod outbox;
mod stack;
mod table;
mod traced_nodes;

pub use outbox::TracedOutbox;
pub use stack::TracedStack;
pub use table::TranspositionTable;
pub use traced_nodes::TracedNodes;

use parsearch::domain::Cost;
use parsearch::search::{
    Backend, Counter, Expander, Nodes, Port, Promise, SearchContext, SearchEntry, Solution, Step, Worker,
};
use parsearch::{OptionSpec, Result};

/// The nodes that are expanded together, so that their successors' cache misses overlap.
const BATCH_SIZE: usize = 32;

/// Partial messages leave this often, which bounds the memory that they take however many workers there are.
const FLUSH_INTERVAL: usize = 1024;

/// Among moves of zero cost, all stacks together may take this much memory, or as much as the tables if that is more.
const STACK_BYTES: u64 = 32 << 20;
const MAX_PATH_BYTES: usize = 64 << 10;
/// The search is circling if it repeats all its earlier work this often without finding a new state. That is tested for each worker
/// within an iteration, and for all workers across iterations.
const MAX_REPETITIONS: u64 = 16;
const MIN_FRUITLESS_EXPANSIONS: u64 = 100_000;

const CIRCLING: &str = "tds's table forgets so much that the search goes round in circles, which may mean cycles of zero cost or \
                        no solution; raise table_size, and memory_limit to twice that, or use hda";

pub fn entry() -> SearchEntry {
    SearchEntry::new("tds", "TDS: IDA* with a distributed transposition table", Promise::Optimal, search)
        .parallel()
        .backends(&[Backend::Threads, Backend::Simulator, Backend::Mpi])
        .uses_distribution()
        .never_locks()
        .expands_in_batches()
        .baseline("ida")
        .suits("A* runs out of memory, even on many machines")
        .option(
            OptionSpec::size("table_size", "tds: the transposition tables of all workers together")
                .default("256MiB"),
        )
        .option(
            OptionSpec::integer("batch_size", 1..=65_536, "hda, hdbae, tds: nodes in a full message")
                .default("256"),
        )
        .counter("transpositions", "nodes that the table dropped")
        .cost_series("iteration_bounds", "the bound on f in each iteration")
}

struct Tds<'a> {
    table: TranspositionTable,
    transpositions: Counter,
    stack: TracedStack,
    expander: Expander<'a>,
    has_made_free_move: bool,
    outbox: TracedOutbox<'a>,
    start: Nodes,
    batch_size: usize,
    expansions_since_flush: usize,
    parents: TracedNodes,
    /// Nodes on their way to the stack. It is empty between steps, but holds the start before an iteration's first.
    nodes: TracedNodes,
    bound: Cost,
    /// The least f that this worker has cut off.
    next_bound: Cost,
    solution: Option<Solution>,
    max_stack_bytes: usize,
    /// The table's discoveries at the last look, and the worker's expansions when they last rose.
    discoveries: u64,
    expanded_at_discovery: u64,
    expanded: u64,
    /// This iteration's expansions since they last rose.
    fruitless_expansions: u64,
    /// Whether it has given up. It then drops all nodes, so the iteration soon ends.
    is_circling: bool,
}

impl Worker for Tds<'_> {
    fn step(&mut self, port: &mut Port<'_>) -> Result<Step> {
        if !self.nodes.is_empty() {
            self.outbox.keep_own(&mut self.nodes, port)?;
            self.push(port);
        }
        while self.nodes.receive(port) {
            self.push(port);
            // A faster sender could keep this worker here until memory ends, and it would never see that the search circles.
            if self.has_swollen_stack() {
                break;
            }
        }
        self.stack.pop(self.batch_size, &mut self.parents, port);
        // No solution costs less than the bound, so the first one ends the search.
        if port.incumbent().is_some() {
            return Ok(Step::Idle);
        } else if port.report_goal(self.parents.nodes()) {
            self.solution = self.parents.solution(&self.start, &mut self.expander, port);
            return Ok(Step::Idle);
        }
        self.is_circling = self.is_circling || self.seems_to_circle(port);
        if self.is_circling {
            self.stack.pop(usize::MAX, &mut self.parents, port);
            self.outbox.flush(port)?;
            return Ok(Step::Idle);
        }
        self.has_made_free_move |=
            self.nodes.expand_from(&mut self.parents, &mut self.expander, port, |successor| {
                let f = successor.g().saturating_add(successor.h());
                self.next_bound = self.next_bound.min(if f > self.bound { f } else { Cost::MAX });
                f <= self.bound
            });
        self.outbox.route(&self.parents, &mut self.nodes, port)?;
        self.push(port);
        self.expansions_since_flush += self.parents.len();
        // A worker with little to do holds nothing back, since the others may have as little.
        if self.stack.len() < self.batch_size || self.expansions_since_flush >= FLUSH_INTERVAL {
            self.outbox.flush(port)?;
            self.expansions_since_flush = 0;
        }
        Ok(if self.stack.is_empty() { Step::Idle } else { Step::Busy })
    }
}

impl Tds<'_> {
    fn seems_to_circle(&mut self, port: &Port<'_>) -> bool {
        self.fruitless_expansions += self.parents.len() as u64;
        self.expanded = port.expanded();
        if self.table.discoveries() > self.discoveries {
            self.discoveries = self.table.discoveries();
            (self.expanded_at_discovery, self.fruitless_expansions) = (port.expanded(), 0);
        }
        let repeats_itself = is_too_long(self.fruitless_expansions, self.expanded_at_discovery);
        // Moves of zero cost let the stack and the paths grow without the bound stopping them.
        let is_swelling = self.has_swollen_stack() || self.parents.path_bytes_per_node() > MAX_PATH_BYTES;
        self.table.has_forgotten() && (repeats_itself || is_swelling && self.has_made_free_move)
    }

    fn has_swollen_stack(&self) -> bool {
        self.stack.bytes() > self.max_stack_bytes
    }

    fn push(&mut self, port: &mut Port<'_>) {
        let arrived = self.nodes.len();
        self.table.drop_transpositions(&mut self.nodes, port);
        port.add_to(self.transpositions, (arrived - self.nodes.len()) as u64);
        self.stack.push(&mut self.nodes, port);
    }
}

fn search(context: &mut SearchContext<'_>) -> Result<Option<Solution>> {
    let (parts, settings, distribution) = (context.parts(), context.settings(), context.distribution()?);
    let (table_size, message_size) = (
        settings.size("table_size")?.unwrap_or_default() / context.workers() as u64,
        settings.get("batch_size")?,
    );
    let new_worker = |_| Tds {
        table: TranspositionTable::new(parts, table_size),
        transpositions: context.counter("transpositions"),
        stack: TracedStack::new(),
        expander: parts.expander(),
        has_made_free_move: false,
        outbox: TracedOutbox::new(parts.outbox(distribution, message_size).for_own_parents(), message_size),
        start: parts.start(),
        batch_size: BATCH_SIZE.min(parts.max_batch_size()),
        expansions_since_flush: 0,
        parents: TracedNodes::new(),
        nodes: TracedNodes::new(),
        bound: 0,
        next_bound: 0,
        solution: None,
        max_stack_bytes: table_size.max(STACK_BYTES / context.workers() as u64) as usize,
        discoveries: 0,
        expanded_at_discovery: 0,
        expanded: 0,
        fruitless_expansions: 0,
        is_circling: false,
    };
    let mut workers: Vec<Tds<'_>> = context.local_workers().map(new_worker).collect();
    let mut bounds = Vec::new();
    let ended = deepen(context, &mut workers, &mut bounds);
    context.record_series("iteration_bounds", bounds);
    ended.map(|()| workers.into_iter().find_map(|worker| worker.solution))
}

/// Runs iterations until one finds a solution or cuts nothing off, and adds the bound of each to `bounds`.
fn deepen(context: &mut SearchContext<'_>, workers: &mut [Tds<'_>], bounds: &mut Vec<Cost>) -> Result<()> {
    let mut bound = context.parts().start().get(0).h();
    // The expansions at the end of the last iteration in which any worker found a new state.
    let mut expanded_at_discovery = 0;
    while bound < Cost::MAX {
        bounds.push(bound);
        for worker in &mut *workers {
            (worker.nodes, worker.bound, worker.next_bound) =
                (TracedNodes::start(context.parts()), bound, Cost::MAX);
            worker.table.begin_iteration();
            worker.fruitless_expansions = 0;
        }
        let discoveries_before = discoveries(workers);
        context.run(workers)?;
        if context.incumbent().is_some() {
            break;
        }
        let expanded = workers.iter().map(|worker| worker.expanded).sum();
        if anywhere(context, discoveries(workers) > discoveries_before)? {
            expanded_at_discovery = expanded;
        }
        let is_fruitless = is_too_long(expanded - expanded_at_discovery, expanded_at_discovery);
        let is_circling =
            |worker: &Tds<'_>| worker.is_circling || is_fruitless && worker.table.has_forgotten();
        if anywhere(context, workers.iter().any(is_circling))? {
            return Err(context.out_of_memory(CIRCLING));
        }
        bound = context.minimum(workers.iter().map(|worker| worker.next_bound).fold(Cost::MAX, Cost::min))?;
    }
    Ok(())
}

fn is_too_long(fruitless_expansions: u64, earlier_expansions: u64) -> bool {
    fruitless_expansions > MIN_FRUITLESS_EXPANSIONS + MAX_REPETITIONS * earlier_expansions
}

fn discoveries(workers: &[Tds<'_>]) -> u64 {
    workers.iter().map(|worker| worker.table.discoveries()).sum()
}

/// Whether any process passes true.
fn anywhere(context: &mut SearchContext<'_>, holds: bool) -> Result<bool> {
    Ok(context.minimum(u64::from(!holds))? == 0)
}
