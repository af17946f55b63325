//! Iterative-deepening A* (Korf, 1985): depth-first walks under a rising bound on f.
//!
//! On one thread without a vector kernel, each iteration is one walk in the textbook order.
//! Otherwise its top is expanded breadth first, and the subtrees below are shared out through rayon.
//! Either way each node within the bound is expanded once, so finished iterations count the same.

mod walk;

use super::{Counters, Finish, Found, Halt, Pace, Task};
use crate::domain::space::{Kernel, Layout, Node, Swept};
use crate::domain::{Cost, words_of};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use walk::{Walked, Walker};

/// An iteration gets a subtree for this many expansions of the one before. That is small enough for
/// an even load and for a kernel's find to be walked again for its path, and large enough to fill
/// the kernel's lanes.
const EXPANDED_PER_SUBTREE: u64 = 2000;
const MOST_SUBTREES: u64 = 1 << 16;
const DEEPEST_SPLIT: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Options<'a, L: Layout> {
    pub kernel: Option<&'a dyn Kernel<L>>,
    /// Whether there is an expansion limit, which a walk then meets exactly.
    pub exact_limit: bool,
}

/// Obeys the limits without using up expansions.
struct Uncounted<'a>(&'a dyn Pace);

impl Pace for Uncounted<'_> {
    fn spend(&self, _: u64) -> Result<(), Halt> {
        self.0.spend(0)
    }
}

/// The top of an iteration, level by level. A node's `origin` is its parent's place in the level above.
struct Top<L: Layout>(Vec<Vec<Node<L>>>);

impl<L: Layout> Top<L> {
    fn last_level(&self) -> &[Node<L>] {
        self.0.last().map_or(&[], Vec::as_slice)
    }

    /// The nodes above one of the last level.
    fn ancestors(&self, node: &Node<L>, path: &mut Vec<Node<L>>) {
        path.clear();
        for level in self.0.iter().rev().skip(1) {
            path.push(level[path.last().unwrap_or(node).origin as usize]);
        }
        path.reverse();
    }
}

struct Iteration<'a, L: Layout> {
    bound: Cost,
    top: Top<L>,
    options: Options<'a, L>,
    pace: &'a dyn Pace,
    next_subtree: AtomicUsize,
    stop: AtomicBool,
    /// The first path found, or the first halt.
    ending: Mutex<Option<Result<Vec<Node<L>>, Halt>>>,
}

impl<L: Layout> Iteration<'_, L> {
    /// Deepens the top until it has `subtrees` or holds a goal, which then is the only subtree.
    fn split(&mut self, walker: &mut Walker<'_, L>, subtrees: usize) -> Result<(), Halt> {
        let mut ancestors = Vec::new();
        while (1..subtrees).contains(&self.top.last_level().len()) && self.top.0.len() < DEEPEST_SPLIT {
            if let Some(&goal) = self.top.last_level().iter().find(|node| walker.is_goal(node)) {
                self.top.0.pop();
                self.top.0.push(vec![goal]);
                break;
            }
            let mut next = Vec::new();
            for (origin, node) in (0..).zip(self.top.last_level()) {
                self.top.ancestors(node, &mut ancestors);
                walker.place(&ancestors);
                next.extend(
                    walker.branch(*node, self.bound, self.pace)?.map(|child| Node { origin, ..*child }),
                );
            }
            self.top.0.push(next);
        }
        Ok(())
    }

    /// One thread's part: it takes subtrees in order until none is left or the iteration has ended.
    fn work(&self, walker: &mut Walker<'_, L>) {
        if let Some(ending) = super::guarded(|| self.take_subtrees(walker)).transpose() {
            self.ending.lock().get_or_insert(ending);
            self.stop.store(true, Relaxed);
        }
    }

    fn take_subtrees(&self, walker: &mut Walker<'_, L>) -> Result<Option<Vec<Node<L>>>, Halt> {
        let mut ancestors = Vec::new();
        while let Some(root) = self
            .top
            .last_level()
            .get(self.next_subtree.fetch_add(1, Relaxed))
            .filter(|_| !self.stop.load(Relaxed))
        {
            if let Some(kernel) = self.options.kernel
                && !self.sweep(kernel, root, &mut walker.counts)?
            {
                continue;
            }
            // A kernel keeps no path, so its find is walked again, outside the counts.
            let counted = walker.counts;
            let pace = if self.options.kernel.is_some() { &Uncounted(self.pace) } else { self.pace };
            self.top.ancestors(root, &mut ancestors);
            walker.place(&ancestors);
            let walked = walker.walk(*root, self.bound, pace, &self.stop);
            if self.options.kernel.is_some() {
                walker.counts = counted;
            }
            match walked? {
                Walked::Goal => return Ok(Some(walker.path.to_vec())),
                Walked::Nothing => assert!(
                    self.options.kernel.is_none() || self.stop.load(Relaxed),
                    "the kernel saw a goal that is not there"
                ),
            }
        }
        Ok(None)
    }

    /// Whether the kernel finds a goal below `root`.
    fn sweep(&self, kernel: &dyn Kernel<L>, root: &Node<L>, counts: &mut Swept) -> Result<bool, Halt> {
        let mut spent = Ok(());
        let found = kernel.sweep(root, self.bound, counts, &mut |expanded| {
            spent = self.pace.spend(expanded);
            spent.is_ok() && !self.stop.load(Relaxed)
        });
        spent.map(|()| found)
    }
}

pub(crate) fn search<'a, L: Layout>(
    task: &Task<'a, L>,
    options: Options<'a, L>,
    pace: &'a dyn Pace,
) -> Result<Finish, Halt> {
    let threads =
        (task.workers > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(task.workers).build());
    let threads =
        threads.transpose().map_err(|error| Halt::Fault(format!("cannot start another thread: {error}")))?;
    // A pool's threads stay pinned until they end with it.
    let _pinned = match &threads {
        Some(threads) => {
            threads.broadcast(|thread| std::mem::forget(pace.pin(thread.index()))).pop().and(None)
        }
        None => pace.pin(0),
    };
    let walker = |_| crossbeam_utils::CachePadded::new(Mutex::new(Walker::new(task, options.exact_limit)));
    let walkers: Vec<_> = (0..task.workers).map(walker).collect();
    let total =
        |count: fn(&Swept) -> u64| walkers.iter().map(|walker| count(&walker.lock().counts)).sum::<u64>();
    let mut series = [
        ("iteration_bounds", Vec::new()),
        ("iteration_expanded", Vec::new()),
        ("iteration_generated", Vec::new()),
    ];

    let root = task.space.root();
    let (mut bound, mut last_expanded, mut ending) =
        (task.order.f(root.g, root.h)?.unwrap_or(Cost::MAX), 0, None);
    let (mut charged, mut top_charged) = (0, 0);
    while bound < Cost::MAX && ending.is_none() {
        let before = [total(|counts| counts.expanded), total(|counts| counts.generated)];
        let (top, next_subtree, stop) = (Top(vec![vec![root]]), AtomicUsize::new(0), AtomicBool::new(false));
        let mut iteration =
            Iteration { bound, top, options, pace, next_subtree, stop, ending: Mutex::new(None) };
        let fewest = if task.workers > 1 { 8 * task.workers as u64 } else { 1 };
        let is_split = task.workers > 1 || options.kernel.is_some();
        let subtrees =
            if is_split { (last_expanded / EXPANDED_PER_SUBTREE).min(MOST_SUBTREES).max(fewest) } else { 1 };
        let split = iteration.split(&mut walkers[0].lock(), subtrees as usize);
        match (&split, &threads) {
            (Err(_), _) => {}
            (Ok(()), Some(threads)) => {
                _ = threads.broadcast(|thread| iteration.work(&mut walkers[thread.index()].lock()))
            }
            (Ok(()), None) => iteration.work(&mut walkers[0].lock()),
        }
        task.pool
            .budget
            .track(&mut top_charged, iteration.top.0.iter().map(|level| size_of_val(&level[..])).sum());
        ending = split.err().map(Err).or(iteration.ending.into_inner());

        last_expanded = total(|counts| counts.expanded) - before[0];
        let figures = [bound, last_expanded, total(|counts| counts.generated) - before[1]];
        series.iter_mut().zip(figures).for_each(|((_, values), figure)| values.push(figure));
        task.pool.budget.track(&mut charged, series[0].1.len() * 256);
        let next_bounds =
            walkers.iter().map(|walker| std::mem::replace(&mut walker.lock().counts.next_bound, Cost::MAX));
        bound = next_bounds.min().unwrap_or(Cost::MAX);
    }

    let found = |path: &Vec<Node<L>>| Found {
        cost: path[path.len() - 1].g,
        path: path.iter().flat_map(|node| words_of(&node.state)).copied().collect(),
    };
    let counters = walkers.iter().map(|walker| walker.lock().counts).map(|counts| Counters {
        expanded: counts.expanded,
        generated: counts.generated,
        ..Counters::default()
    });
    Ok(Finish {
        solution: ending.as_ref().and_then(|ending| ending.as_ref().ok()).map(found),
        halt: ending.and_then(Result::err),
        counters: counters.collect(),
        stored: None,
        series: series.into(),
        ended: std::time::Instant::now(),
    })
}
