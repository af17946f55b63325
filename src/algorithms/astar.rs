//! Sequential A* (Hart, Nilsson and Raphael, 1968), the usual baseline.

use parsearch::Result;
use parsearch::search::{
    Duplicates, Expander, Lists, Nodes, Port, Promise, SearchContext, SearchEntry, Solution, Step, Worker,
};

pub fn entry() -> SearchEntry {
    SearchEntry::new("astar", "sequential A*, the baseline", Promise::Bounded, search)
        .best_first()
        .weighted_modes()
        .strictly_best_first()
        .suits("one core is enough")
}

struct Astar<'a> {
    lists: Lists<'a>,
    expander: Expander<'a>,
    parents: Nodes,
    /// The nodes to insert next. At first this is the start.
    successors: Nodes,
}

impl Worker for Astar<'_> {
    fn step(&mut self, port: &mut Port<'_>) -> Result<Step> {
        self.lists.insert(&mut self.successors, &mut self.expander, port)?;
        if !self.lists.close_best(&mut self.parents, port) {
            return Ok(Step::Idle);
        }
        self.expander.expand(&mut self.parents, &mut self.successors, port);
        Ok(Step::Busy)
    }
}

fn search(context: &mut SearchContext<'_>) -> Result<Option<Solution>> {
    let parts = context.parts();
    let lists = Lists { open: parts.open_list(), closed: parts.whole_closed_list(Duplicates::Reopen) };
    let mut workers =
        [Astar { lists, expander: parts.expander(), parents: Nodes::new(), successors: parts.start() }];
    context.run_weighted(
        &mut workers,
        |context, workers| context.rebuild_path([&workers[0].lists.closed]),
        |workers| workers[0].lists.open.least_unweighted_f(),
    )
}
