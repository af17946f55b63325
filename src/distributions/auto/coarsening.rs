//! Builds sequences of increasingly coarse projections of the features.

use super::sample::{Changes, Groups};
use crate::kit::distribution::lowest_connected;
use crate::kit::domain::TransitionView;

/// An edge between two groups of features: the lower group number, the higher one, and the weight.
type Edge = (u32, u32, f64);

/// A grouping of features that is coarsened by merging pairs of values that are adjacent in a variable's
/// transition graph.
pub(super) struct Merging {
    pub groups: Vec<Option<u32>>,
    pub edges: Vec<Edge>,
}

impl Merging {
    pub fn new(count: usize, view: Option<&dyn TransitionView>) -> Self {
        let mut edges = Vec::new();
        view.inspect(|view| {
            view.transitions(&mut |from, to, weight| edges.push((from as u32, to as u32, weight)))
        });
        let mut merging = Self { groups: (0..count as u32).map(Some).collect(), edges };
        merging.normalize_edges();
        merging
    }

    fn normalize_edges(&mut self) {
        self.edges.retain_mut(|edge| {
            *edge = (edge.0.min(edge.1), edge.0.max(edge.1), edge.2);
            edge.0 != edge.1
        });
        self.edges.sort_by_key(|edge| (edge.0, edge.1));
        self.edges.dedup_by(|next, kept| {
            let same = (next.0, next.1) == (kept.0, kept.1);
            kept.2 += if same { next.2 } else { 0.0 };
            same
        });
    }

    /// For each feature, the lowest-numbered feature of its variable. A variable is a connected component of
    /// the transition graph.
    pub fn variables(&self) -> Vec<usize> {
        lowest_connected(self.groups.len(), self.edges.iter().map(|edge| (edge.0 as usize, edge.1 as usize)))
    }

    /// Merges each group with the still unmatched neighbour to which it has the heaviest edge. Returns false
    /// if no group has a neighbour left.
    pub fn coarsen(&mut self) -> bool {
        let count = self.edges.iter().map(|edge| edge.1 as usize + 1).max().unwrap_or(0);
        let mut partners = vec![None; count];
        for own in self.edges.chunk_by(|a, b| a.0 == b.0) {
            let is_free = |edge: &&Edge| partners[edge.0 as usize].or(partners[edge.1 as usize]).is_none();
            if let Some(&(low, high, _)) = own.iter().filter(is_free).min_by(|a, b| b.2.total_cmp(&a.2)) {
                (partners[low as usize], partners[high as usize]) = (Some(low), Some(low));
            }
        }
        let merged = |group: u32| partners.get(group as usize).copied().flatten().unwrap_or(group);
        for group in self.groups.iter_mut().flatten() {
            *group = merged(*group);
        }
        for edge in &mut self.edges {
            *edge = (merged(edge.0), merged(edge.1), edge.2);
        }
        self.normalize_edges();
        count > 0
    }
}

/// Returns a projection that drops the most frequently changed variables, until the remaining ones account
/// for at most the fraction `share` of the changes.
pub(super) fn drop_most_changed(variables: &[usize], changes: &Changes, share: f64) -> Box<Groups> {
    let mut counts = vec![0; variables.len()];
    for &feature in &changes.features {
        counts[variables[feature]] += 1;
    }
    let mut order: Vec<usize> = (0..variables.len()).filter(|&variable| counts[variable] > 0).collect();
    order.sort_by_key(|&variable| std::cmp::Reverse(counts[variable]));
    let (mut ignored, mut left) = (vec![false; variables.len()], changes.features.len());
    for variable in order {
        if left as f64 > share * changes.features.len() as f64 {
            (ignored[variable], left) = (true, left - counts[variable]);
        }
    }
    (0..).zip(variables).map(|(feature, &variable)| (!ignored[variable]).then_some(feature)).collect()
}
