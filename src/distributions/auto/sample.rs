//! Measures a projection of the features on a sample of random walks.

use crate::kit::distribution::Walks;
use crate::kit::domain::FeatureView;

pub(super) const WALKS: usize = 48;
pub(super) const STEPS: usize = 16;
/// The walks' states are compared with each other after each of the last `COMPARED_STEPS` steps.
const COMPARED_STEPS: usize = 4;

/// The features that each move of the walks changed.
pub(super) struct Changes {
    pub features: Vec<usize>,
    /// Move `i` changed `features[ends[i]..ends[i + 1]]`.
    ends: Vec<usize>,
}

/// A projection: the group of each feature, or `None` for a feature that is ignored.
pub(super) type Groups = [Option<u32>];

/// Measurements of a projection. A class is a set of states that the projection cannot tell apart.
#[derive(Clone, Copy, Debug)]
pub(super) struct ProjectionStats {
    /// The fraction of moves that lead into a different class.
    pub crossing: f64,
    /// The effective number of classes: the reciprocal of the probability that two walks end in the same
    /// class.
    pub classes: f64,
}

impl Changes {
    pub fn new(walks: &Walks, view: &dyn FeatureView) -> Self {
        let (states, mut features, mut ends) = (walks.states.chunks(walks.words), Vec::new(), vec![0]);
        for (parent, child) in states.clone().zip(states.skip(WALKS)) {
            let first = features.len();
            if parent != child {
                // A feature that is reported twice has not changed.
                view.changes(parent, child, &mut |feature| match features[first..]
                    .iter()
                    .position(|&other| other == feature)
                {
                    Some(place) => _ = features.swap_remove(first + place),
                    None => features.push(feature),
                });
            }
            ends.push(features.len());
        }
        Self { features, ends }
    }

    /// How Zobrist hashing behaves with this key for each feature.
    pub fn behaviour(&self, key: impl Fn(&usize) -> u64 + Copy) -> ProjectionStats {
        let (mut hashes, mut crossed, mut moved, mut alike) = ([0; WALKS], 0u32, 0u32, 0);
        for step in 0..STEPS {
            for (hash, ends) in hashes.iter_mut().zip(self.ends[step * WALKS..].windows(2)) {
                let change = self.features[ends[0]..ends[1]].iter().map(key).fold(0, |all, key| all ^ key);
                *hash ^= change;
                crossed += u32::from(change != 0);
                moved += u32::from(ends[1] > ends[0]);
            }
            if step + COMPARED_STEPS >= STEPS {
                let mut sorted = hashes;
                sorted.sort_unstable();
                alike += sorted
                    .chunk_by(|a, b| a == b)
                    .map(|class| class.len() * (class.len() - 1) / 2)
                    .sum::<usize>();
            }
        }
        let pairs = COMPARED_STEPS * WALKS * (WALKS - 1) / 2;
        ProjectionStats {
            crossing: f64::from(crossed) / f64::from(moved.max(1)),
            classes: pairs as f64 / (alike + 1) as f64,
        }
    }
}
