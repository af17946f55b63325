//! Tile boards under a pattern database: for best-first searches, and as a kernel for IDA*.

use super::lookup::{Lookups, Placement};
use super::{Blank, Database};
use crate::domain::Cost;
use crate::domain::space::{Batch, Expander, Kernel, Node, Profile, Space, Swept};
use crate::domain::tiles::space::{Estimate, TileLayout, TileSpace};
use crate::domain::tiles::{Packing, Tiles};
use std::sync::Arc;

/// The kernel expands this many nodes together, to overlap their look-ups.
const POPPED: usize = 16;
const EXPANSIONS_BETWEEN_LOOKS: u64 = 4096;

pub(crate) struct PdbSpace<P> {
    /// With the Manhattan distance, to which the tables add.
    plain: TileSpace<P>,
    database: Arc<Database>,
}

impl<P: Packing> PdbSpace<P> {
    pub fn new(tiles: Arc<Tiles<P>>, database: Arc<Database>) -> Self {
        Self { plain: TileSpace::new(tiles, Estimate::Manhattan), database }
    }

    fn own_expander(&self) -> PdbExpander<'_, P> {
        PdbExpander { plain: &self.plain, lookups: Lookups::new(&self.database), placements: Vec::new() }
    }
}

impl<P: Packing> Space<TileLayout<P>> for PdbSpace<P> {
    fn profile(&self) -> Profile {
        Profile { consistent: self.database.recipe.blank != Blank::Minimum, ..self.plain.profile() }
    }

    fn start(&self) -> P {
        self.plain.start()
    }

    fn root(&self) -> Node<TileLayout<P>> {
        let (root, mut expander) = (self.plain.root(), self.own_expander());
        expander.lookups.place(&[root], &mut expander.placements);
        Node { h: root.h + expander.placements[0].excess(), ..root }
    }

    fn expander(&self) -> Box<dyn Expander<TileLayout<P>> + '_> {
        Box::new(self.own_expander())
    }

    fn parents(&self, state: P, (): (), emit: &mut dyn FnMut(P, Cost)) {
        self.plain.parents(state, (), emit);
    }

    fn kernel(&self) -> Option<Box<dyn Kernel<TileLayout<P>> + '_>> {
        Some(Box::new(self))
    }
}

struct PdbExpander<'a, P> {
    plain: &'a TileSpace<P>,
    lookups: Lookups<'a>,
    /// Of the parents.
    placements: Vec<Placement>,
}

impl<P: Packing> PdbExpander<'_, P> {
    /// Expands parents whose placements are known.
    fn expand_placed(&mut self, parents: &[Node<TileLayout<P>>], children: &mut Batch<TileLayout<P>>) {
        self.plain.expand(parents, children);
        self.lookups.follow(parents, &self.placements, children);
        for (child, lookups) in children.iter_mut().zip(self.lookups.pending.chunks_exact(self.lookups.sides))
        {
            let placement = &self.placements[child.origin as usize];
            child.h = child.h + placement.excess_with(lookups) - placement.excess();
        }
    }
}

impl<P: Packing> Expander<TileLayout<P>> for PdbExpander<'_, P> {
    fn is_goal(&self, state: P) -> bool {
        self.plain.is_goal(state)
    }

    /// Open nodes keep no placements, which would take more memory than all the rest.
    fn expand(&mut self, parents: &[Node<TileLayout<P>>], children: &mut Batch<TileLayout<P>>) {
        self.lookups.place(parents, &mut self.placements);
        self.expand_placed(parents, children);
    }
}

/// A stack of nodes with their placements, so that only what a move changes is looked up.
impl<P: Packing> Kernel<TileLayout<P>> for &PdbSpace<P> {
    fn is_vector(&self) -> bool {
        false
    }

    fn sweep(
        &self,
        root: &Node<TileLayout<P>>,
        bound: Cost,
        counts: &mut Swept,
        go_on: &mut dyn FnMut(u64) -> bool,
    ) -> bool {
        let (mut expander, mut children) = (self.own_expander(), Batch::default());
        let (mut nodes, mut placements, mut unreported) = (vec![*root], Vec::new(), 0);
        expander.lookups.place(&nodes, &mut placements);
        while !nodes.is_empty() {
            let base = nodes.len().saturating_sub(POPPED);
            // Only the goal has a Manhattan distance of 0.
            if nodes[base..].iter().any(|node| node.h == 0) {
                return true;
            }
            expander.placements.clear();
            expander.placements.extend(placements.drain(base..));
            expander.expand_placed(&nodes[base..], &mut children);
            unreported += (nodes.len() - base) as u64;
            counts.expanded += (nodes.len() - base) as u64;
            counts.generated += children.len() as u64;
            nodes.truncate(base);

            let mut within = [0; 4 * POPPED];
            let mut kept = 0;
            for (index, child) in children.iter().enumerate() {
                let f = child.g + child.h;
                within[kept % within.len()] = index;
                kept += usize::from(f <= bound);
                counts.next_bound =
                    counts.next_bound.min(std::hint::select_unpredictable(f <= bound, Cost::MAX, f));
            }
            let Lookups { pending, sides, .. } = &expander.lookups;
            for &index in &within[..kept] {
                nodes.push(children[index]);
                placements.push(expander.placements[children[index].origin as usize]);
                placements[nodes.len() - 1].apply(&pending[index * sides..][..*sides]);
            }
            if unreported >= EXPANSIONS_BETWEEN_LOOKS && !go_on(std::mem::take(&mut unreported)) {
                return false;
            }
        }
        go_on(unreported);
        false
    }
}
