//! A search of your own: parallel A* in which idle workers ask others for nodes.
//!
//! This program has parsearch's whole command line:
//!
//! ```sh
//! cargo run --release --example custom_search -- check --algorithm stealing
//! cargo run --release --example custom_search -- run examples/custom_search.toml
//! ```
//!
//! Each worker runs A* on lists of its own, and prunes by the shared incumbent. No state has an owner, so
//! duplicates are found only within a worker. The search is optimal because no node is lost: each is in some
//! OPEN list or in a message until it is expanded or pruned.

use parsearch::search::{
    Backend, Expander, Lists, Message, Nodes, Port, Promise, SearchContext, SearchEntry, Solution, Step,
    Worker,
};
use parsearch::{OptionSpec, Random, Registry, Result};
use std::collections::VecDeque;

struct Stealing<'a> {
    lists: Lists<'a>,
    expander: Expander<'a>,
    parents: Nodes,
    /// The nodes to insert next. The first worker begins with the start here.
    successors: Nodes,
    /// The nodes that are being stolen, by this worker or from it.
    loot: Nodes,
    steal_size: usize,
    /// The workers that have asked this one for nodes, and have not got any yet.
    thieves: VecDeque<usize>,
    /// Whether this worker has asked for nodes since it last got some.
    has_asked: bool,
    random: Random,
}

impl Worker for Stealing<'_> {
    fn step(&mut self, port: &mut Port<'_>) -> Result<Step> {
        self.lists.insert(&mut self.successors, &mut self.expander, port)?;
        self.read_messages(port)?;
        if !self.lists.close_best(&mut self.parents, port) {
            self.ask_for_nodes(port)?;
            return Ok(Step::Idle);
        }
        // This worker has taken its own batch first, so nodes cannot pass around for ever without being expanded.
        self.serve_a_thief(port)?;
        self.expander.expand(&mut self.parents, &mut self.successors, port);
        Ok(Step::Busy)
    }
}

impl Stealing<'_> {
    fn read_messages(&mut self, port: &mut Port<'_>) -> Result<()> {
        while let Some(message) = port.receive(&mut self.loot) {
            match message {
                Message::Nodes => {
                    self.lists.insert_moved(&mut self.loot, port)?;
                    self.has_asked = false;
                }
                Message::Control(request) => {
                    if !self.thieves.contains(&request.sender()) {
                        self.thieves.push_back(request.sender());
                    }
                }
            }
        }
        Ok(())
    }

    /// A request is never refused: it waits until its receiver has nodes to spare. An idle worker therefore
    /// falls silent, which lets the backend detect the end.
    fn ask_for_nodes(&mut self, port: &mut Port<'_>) -> Result<()> {
        let (own, workers) = (port.worker(), port.workers());
        if self.has_asked || workers == 1 {
            return Ok(());
        }
        self.has_asked = true;
        // Asking the previous worker makes a ring, along which work reaches everyone. A random one spreads it faster.
        let previous = (own + workers - 1) % workers;
        let random = (own + 1 + self.random.below(workers - 1)) % workers;
        port.send_control(previous, &[])?;
        if random != previous {
            port.send_control(random, &[])?;
        }
        Ok(())
    }

    /// Gives away the best nodes that are left, but at most half of OPEN.
    fn serve_a_thief(&mut self, port: &mut Port<'_>) -> Result<()> {
        let Some(&thief) = self.thieves.front() else { return Ok(()) };
        let count = self.steal_size.min(self.lists.open.len() / 2);
        if self.lists.open.pop_up_to(count, &mut self.loot, port).is_some() {
            port.send_nodes(thief, &self.loot)?;
            port.count("steals", 1);
            self.thieves.pop_front();
        }
        Ok(())
    }
}

fn search(context: &mut SearchContext<'_>) -> Result<Option<Solution>> {
    let parts = context.parts();
    let steal_size = context.settings().get("steal_size")?;
    let mut workers = Vec::new();
    for number in context.local_workers() {
        workers.push(Stealing {
            lists: parts.lists(),
            expander: parts.expander(),
            parents: Nodes::new(),
            successors: if number == 0 { parts.start() } else { Nodes::new() },
            loot: Nodes::new(),
            steal_size,
            thieves: VecDeque::new(),
            has_asked: false,
            random: Random::new(context.seed(), &format!("victims of {number}")),
        });
    }
    context.run(&mut workers)?;
    context.rebuild_path(workers.iter().map(|worker| &worker.lists.closed))
}

fn main() -> std::process::ExitCode {
    let steal_size =
        OptionSpec::integer("steal_size", 1..=4096, "stealing: the most nodes given away at once");
    let stealing = SearchEntry::new("stealing", "parallel A* with work stealing", Promise::Optimal, search)
        .parallel()
        .backends(&[Backend::Threads, Backend::Simulator, Backend::Mpi])
        .never_locks()
        .best_first()
        .option(steal_size.default("32"))
        .counter("steals", "times that a worker gave nodes away");
    parsearch::main(Registry::new().with_search(stealing))
}
