//! Sparse cuts of transition graphs: few transitions between two sides of like size.

use crate::kit::domain::{Deadline, TransitionView};
use std::collections::HashMap;

/// Up to this many vertices, every cut is tried.
const MAX_EXHAUSTIVE_VALUES: usize = 16;
/// Beyond that, sweeps start from this many vertices.
const SWEEPS: usize = 8;
/// Each vertex then gets this many chances to change sides.
const PASSES: usize = 4;
const TURNS_PER_CHECK: usize = 256;

/// An undirected graph: each vertex's neighbours, and the weight of the edge to each.
#[derive(Clone, Default)]
pub(super) struct Graph(Vec<Vec<(usize, f64)>>);

/// The sides of a cut, while single vertices change over.
struct Cut<'a> {
    graph: &'a Graph,
    inside: Vec<bool>,
    size: usize,
    weight: f64,
}

impl<'a> Cut<'a> {
    fn empty(graph: &'a Graph) -> Self {
        Self { graph, inside: vec![false; graph.0.len()], size: 0, weight: 0.0 }
    }

    fn flip(&mut self, vertex: usize) {
        let was_inside = self.inside[vertex];
        self.inside[vertex] = !was_inside;
        self.size = if was_inside { self.size - 1 } else { self.size + 1 };
        let change =
            |&(other, weight): &(usize, f64)| if self.inside[other] == was_inside { weight } else { -weight };
        self.weight += self.graph.0[vertex].iter().map(change).sum::<f64>();
    }

    /// The product of the sides' sizes over the weight between them.
    fn sparsity(&self) -> f64 {
        (self.size * (self.inside.len() - self.size)) as f64 / self.weight.max(1e-9)
    }

    /// Flips `vertices` in turn, and then goes back to the sparsest cut on the way.
    fn best_along(&mut self, vertices: &[usize]) {
        let mut best = (self.sparsity(), 0);
        for (flipped, &vertex) in (1..).zip(vertices) {
            self.flip(vertex);
            // Weights are summed in floating point, and a tie must not count as a gain.
            if self.sparsity() > best.0 * (1.0 + 1e-9) {
                best = (self.sparsity(), flipped);
            }
        }
        for &vertex in &vertices[best.1..] {
            self.flip(vertex);
        }
    }
}

impl Graph {
    /// The graph over all `count` features.
    pub fn of(view: &dyn TransitionView, count: usize) -> Self {
        let mut lists = vec![Vec::new(); count];
        view.transitions(&mut |from, to, weight| {
            if from != to && weight > 0.0 {
                lists[from].push((to, weight));
                lists[to].push((from, weight));
            }
        });
        for list in &mut lists {
            list.sort_by_key(|edge| edge.0);
            list.dedup_by(|next, kept| {
                kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
                next.0 == kept.0
            });
        }
        Self(lists)
    }

    /// The vertices that `first` reaches without passing any that are `seen`, nearest first.
    fn breadth_first(&self, first: usize, seen: &mut [bool]) -> Vec<usize> {
        let mut order = vec![first];
        seen[first] = true;
        for next in 0.. {
            let Some(&vertex) = order.get(next) else { break };
            order.extend(
                self.0[vertex]
                    .iter()
                    .map(|edge| edge.0)
                    .filter(|&other| !std::mem::replace(&mut seen[other], true)),
            );
        }
        order
    }

    /// The connected parts with more than one vertex, each sorted. In a transition graph they are the
    /// variables.
    pub fn components(&self) -> Vec<Vec<usize>> {
        let (mut seen, mut components) = (vec![false; self.0.len()], Vec::new());
        for vertex in 0..self.0.len() {
            if !seen[vertex] && !self.0[vertex].is_empty() {
                components.push(self.breadth_first(vertex, &mut seen));
            }
        }
        for component in &mut components {
            component.sort_unstable();
        }
        components
    }

    /// The graph on sorted `vertices`, which are renumbered from 0.
    fn induced(&self, vertices: &[usize]) -> Self {
        let edge = |&(other, weight): &(usize, f64)| Some((vertices.binary_search(&other).ok()?, weight));
        Self(vertices.iter().map(|&vertex| self.0[vertex].iter().filter_map(edge).collect()).collect())
    }

    /// The side of each vertex in the sparsest cut, or in a large graph in a sparse one.
    fn sparsest_cut(&self, deadline: Deadline) -> Vec<bool> {
        let count = self.0.len();
        if count <= MAX_EXHAUSTIVE_VALUES {
            let gray_code: Vec<usize> =
                (1..1usize << (count - 1)).map(|step| step.trailing_zeros() as usize).collect();
            let mut cut = Cut::empty(self);
            cut.best_along(&gray_code);
            return cut.inside;
        }
        let improved = |order: Vec<usize>| {
            let mut cut = Cut::empty(self);
            cut.best_along(&order);
            for turn in
                (0..PASSES * count).take_while(|turn| turn % TURNS_PER_CHECK != 0 || !deadline.has_passed())
            {
                cut.best_along(&[turn % count]);
            }
            cut
        };
        let sweeps = (0..SWEEPS)
            .map(|sweep| self.breadth_first(sweep * (count - 1) / (SWEEPS - 1), &mut vec![false; count]));
        // A domain's own numbering often runs along its graph, as rows do on a board.
        let cuts = sweeps.chain([(0..count).collect()]).take_while(|_| !deadline.has_passed()).map(improved);
        cuts.max_by(|a, b| a.sparsity().total_cmp(&b.sparsity())).map_or(vec![false; count], |cut| cut.inside)
    }

    /// Cuts each of the sorted `parts` that has more than one vertex in two. Equal graphs, such as those of
    /// all the tiles, are cut once. Past the deadline, it leaves the rest uncut.
    pub fn halve(&self, parts: &[Vec<usize>], deadline: Deadline) -> Vec<Vec<usize>> {
        let mut known: HashMap<Vec<Vec<(usize, u64)>>, Vec<bool>> = HashMap::new();
        let mut halves = Vec::new();
        for part in parts.iter().take_while(|_| !deadline.has_passed()) {
            let graph = self.induced(part);
            let key = graph
                .0
                .iter()
                .map(|edges| edges.iter().map(|&(other, weight)| (other, weight.to_bits())).collect());
            let inside = known.entry(key.collect()).or_insert_with(|| graph.sparsest_cut(deadline));
            let side = |wanted| {
                part.iter()
                    .zip(&*inside)
                    .filter(|(_, inside)| **inside == wanted)
                    .map(|(&vertex, _)| vertex)
                    .collect()
            };
            halves.extend([side(true), side(false)].into_iter().filter(|side: &Vec<usize>| !side.is_empty()));
        }
        halves
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domains::tiles::{Board, Tiles};
    use crate::random::Random;

    fn sides(size: &str) -> Vec<Vec<usize>> {
        let board = Board::blank_first(size.parse().unwrap());
        let cells = board.size().cells();
        let graph = Graph::of(&Tiles::<u128>::new(&board, &board).unwrap(), cells * cells);
        let sides = graph.halve(&graph.components(), Deadline::default());
        assert_eq!(sides.len(), 2 * (cells - 1));
        sides.iter().map(|side| side.iter().map(|feature| feature % cells).collect()).collect()
    }

    #[test]
    fn each_tile_is_cut_into_two_halves_of_the_board() {
        for (size, side, lines) in [("4x4", 4, [2, 2]), ("5x5", 5, [2, 3])] {
            for cells in sides(size) {
                let count = |line: &dyn Fn(usize) -> usize| {
                    std::collections::BTreeSet::from_iter(cells.iter().map(|&cell| line(cell))).len()
                };
                let (rows, columns) = (count(&|cell| cell / side), count(&|cell| cell % side));
                assert!(
                    cells.len() == rows * columns
                        && rows.max(columns) == side
                        && lines.contains(&rows.min(columns)),
                    "{cells:?}"
                );
            }
        }
    }

    #[test]
    fn small_cuts_are_the_sparsest_and_larger_ones_come_close() {
        let mut random = Random::new(0, "cuts");
        let mut shares = Vec::new();
        for count in (2..=MAX_EXHAUSTIVE_VALUES + 1).chain([MAX_EXHAUSTIVE_VALUES + 1; 9]) {
            let edges = (1..2 * count).map(|edge| {
                (
                    edge % count,
                    random.below(if edge < count { edge } else { count }),
                    1.0 + random.below(3) as f64,
                )
            });
            let edges: Vec<_> = edges.filter(|edge| edge.0 != edge.1).collect();
            let mut graph = Graph(vec![Vec::new(); count]);
            for (a, b, weight) in edges.iter().flat_map(|&(a, b, weight)| [(a, b, weight), (b, a, weight)]) {
                graph.0[a].push((b, weight));
            }
            let sparsity = |set: usize| {
                let weight: f64 =
                    edges.iter().filter(|(a, b, _)| (set >> a ^ set >> b) & 1 == 1).map(|edge| edge.2).sum();
                f64::from(set.count_ones() * (count as u32 - set.count_ones())) / weight
            };
            let found = graph
                .sparsest_cut(Deadline::default())
                .iter()
                .rfold(0, |set, &inside| 2 * set + usize::from(inside));
            shares.push(sparsity(found) / (1..1 << (count - 1)).map(sparsity).fold(0.0, f64::max));
        }
        let (small, large) = shares.split_at(MAX_EXHAUSTIVE_VALUES - 1);
        assert!(
            small.iter().all(|&share| share == 1.0) && large.iter().sum::<f64>() > 0.9 * large.len() as f64,
            "{shares:?}"
        );
    }
}
