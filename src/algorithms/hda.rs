//! Hash-distributed A* (Kishimoto, Fukunaga and Botea, 2009).
//!
//! Every state has an owner, which alone keeps it in its lists. A worker expands its own best nodes and
//! sends each successor to its owner, in batches and without waiting.

use parsearch::search::{
    Backend, Expander, Lists, Nodes, OpenList, Outbox, Port, Promise, SearchContext, SearchEntry, Solution,
    Step, Worker,
};
use parsearch::{OptionSpec, Result};

/// By default a worker flushes its outbox each time it has expanded this fraction more, up to a limit. In the
/// last f layer each step toward the goal waits for a flush while all workers expand in vain, so the interval
/// must stay small beside a worker's share of the search.
const EXPANSIONS_PER_FLUSH_INTERVAL: u64 = 256;
const MAX_FLUSH_INTERVAL: u64 = 512;
const MAX_EVALUATIONS_PER_STEP: usize = 4;

pub fn entry() -> SearchEntry {
    let batch_size =
        OptionSpec::integer("batch_size", 1..=65_536, "hda: nodes in a full message").default("256");
    let flush_interval = OptionSpec::integer(
        "flush_interval",
        1..=1 << 30,
        "hda: expansions after which partial messages are sent [default: from 1 to 512, as the search grows]",
    );
    SearchEntry::new("hda", "hash-distributed A*", Promise::Bounded, search)
        .parallel()
        .backends(&[Backend::Threads, Backend::Simulator, Backend::Mpi])
        .uses_distribution()
        .never_locks()
        .best_first()
        .option(batch_size)
        .option(flush_interval)
}

struct Hda<'a> {
    lists: Lists<'a>,
    /// With a costly heuristic, the nodes that still lack their own h.
    unevaluated: Option<OpenList<'a>>,
    expander: Expander<'a>,
    outbox: Outbox<'a>,
    parents: Nodes,
    /// Nodes on their way into the lists. It is empty between steps, but holds the start before the first.
    nodes: Nodes,
    flush_interval: Option<usize>,
    expansions_since_flush: usize,
}

impl Worker for Hda<'_> {
    fn step(&mut self, port: &mut Port<'_>) -> Result<Step> {
        if !self.nodes.is_empty() {
            self.outbox.keep_own(&mut self.nodes, port)?;
            self.insert(port)?;
        }
        while port.receive(&mut self.nodes).is_some() {
            self.insert(port)?;
        }
        if self.evaluate_best(port)? {
            return Ok(Step::Busy);
        }

        let automatic = (port.expanded() / EXPANSIONS_PER_FLUSH_INTERVAL).clamp(1, MAX_FLUSH_INTERVAL);
        let flush_interval = self.flush_interval.unwrap_or(automatic as usize);
        port.limit_batch_size(flush_interval);
        if !self.lists.close_best(&mut self.parents, port) {
            self.flush(port);
            return Ok(Step::Idle);
        }
        self.expander.expand(&mut self.parents, &mut self.nodes, port);
        self.outbox.route(&self.parents, &mut self.nodes, port)?;
        self.insert(port)?;
        self.expansions_since_flush += self.parents.len();
        if self.expansions_since_flush >= flush_interval {
            self.flush(port);
        }
        Ok(Step::Busy)
    }
}

impl Hda<'_> {
    /// Moves `nodes`, which this worker owns, into its lists.
    fn insert(&mut self, port: &mut Port<'_>) -> Result<()> {
        self.lists.closed.drop_duplicates(&mut self.nodes, port)?;
        self.unevaluated.as_mut().unwrap_or(&mut self.lists.open).push(&self.nodes, port)?;
        self.nodes.clear();
        Ok(())
    }

    /// Evaluates a few nodes that could be better than any in OPEN, and returns whether there were any. A worker
    /// that evaluated nodes on arrival would spend its time on the successors of other workers' poor nodes.
    fn evaluate_best(&mut self, port: &mut Port<'_>) -> Result<bool> {
        let Some(unevaluated) = &mut self.unevaluated else { return Ok(false) };
        let Some(key) = unevaluated.best_key() else { return Ok(false) };
        if self.lists.open.best_key().is_some_and(|best| best < key)
            || unevaluated.pop_up_to(MAX_EVALUATIONS_PER_STEP, &mut self.nodes, port).is_none()
        {
            return Ok(false);
        }
        self.expander.evaluate(&mut self.nodes, port);
        self.lists.open.push(&self.nodes, port)?;
        self.nodes.clear();
        Ok(true)
    }

    fn flush(&mut self, port: &mut Port<'_>) {
        self.outbox.flush(port);
        self.expansions_since_flush = 0;
    }
}

fn search(context: &mut SearchContext<'_>) -> Result<Option<Solution>> {
    let (parts, settings, distribution) = (context.parts(), context.settings(), context.distribution()?);
    let batch_size = settings.get("batch_size")?;
    let expansions_are_slow = parts.expansions_are_delayed() || parts.heuristic_is_costly();
    let flush_interval = settings.optional("flush_interval")?.or(expansions_are_slow.then_some(1));
    let start = parts.start();

    let local = context.local_workers();
    let new_worker = |_| Hda {
        lists: parts.lists(),
        unevaluated: parts.heuristic_is_costly().then(|| parts.open_list()),
        expander: parts.expander(),
        outbox: parts.outbox(distribution, batch_size).for_own_parents(),
        parents: Nodes::new(),
        nodes: start.clone(),
        flush_interval,
        expansions_since_flush: 0,
    };
    let mut workers: Vec<Hda<'_>> = local.clone().map(new_worker).collect();
    context.run(&mut workers)?;

    if !distribution.is_fixed() {
        return context.rebuild_path(workers.iter().map(|worker| &worker.lists.closed));
    }
    context.rebuild_path_by(|state| {
        let position = distribution.owner(state).checked_sub(local.start)?;
        Some(&workers.get(position)?.lists.closed)
    })
}
