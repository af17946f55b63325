//! Decides which nodes cannot wait for their message to fill.
//!
//! HDA*'s search overhead lies mostly in the last f layer. There every step toward the goal waits for its message, while
//! all workers expand in vain. Such a step has the f that is being expanded and an unusually low h, so only boxes with such a
//! node leave at once. The others can wait until their sender has gone on to an f as high as theirs.

use crate::options::Ratio;
use crate::store::{Cost, Layout, Node, Weighting};

/// How many recent values of h are kept, and how many of them lie below the highest urgent one.
const SAMPLE: usize = 64;
const LOW: usize = 6;
/// A large batch is sampled with a stride, so that it does not replace the whole sample.
const SAMPLES_PER_BATCH: usize = 16;
/// The threshold is renewed after a 64th more values, within these bounds.
const RENEWAL: std::ops::RangeInclusive<usize> = 16..=1024;

pub(crate) struct Urgency {
    weight: Ratio,
    /// The f that the sender is expanding.
    current_f: Cost,
    /// The least f that has gone into a box since the last flush.
    least_waiting_f: Cost,
    /// A ring of the h of recent nodes that had no higher f than the sender, and how many there have been.
    recent: [Cost; SAMPLE],
    seen: usize,
    renew_at: usize,
    /// The highest h that is urgent.
    threshold: Cost,
}

impl Urgency {
    pub fn new(weighting: Weighting) -> Self {
        Self {
            weight: weighting.weight,
            current_f: 0,
            least_waiting_f: Cost::MAX,
            recent: [Cost::MAX; SAMPLE],
            seen: 0,
            renew_at: *RENEWAL.start(),
            threshold: Cost::MAX,
        }
    }

    /// An f that overflows is an error once its node is inserted, so it need not be right here.
    #[inline(always)]
    fn f(&self, g: Cost, h: Cost) -> Cost {
        g.wrapping_mul(self.weight.denominator).wrapping_add(h.wrapping_mul(self.weight.numerator))
    }

    /// Notes the parent that is being expanded. Returns whether the sender has thereby risen to the f of a waiting node.
    #[inline]
    pub fn advance(&mut self, g: Cost, h: Cost) -> bool {
        let f = self.f(g, h);
        f > std::mem::replace(&mut self.current_f, f) && f >= self.least_waiting_f
    }

    pub(super) fn note_flush(&mut self) {
        self.least_waiting_f = Cost::MAX;
    }

    /// Of the nodes at `positions`, moves the positions of the urgent ones to the front, and returns their number.
    #[inline(always)]
    pub(super) fn keep_urgent<L: Layout>(&mut self, nodes: &[Node<L>], positions: &mut [u32]) -> usize {
        for &position in positions.iter().step_by(1 + positions.len() / SAMPLES_PER_BATCH) {
            let node = &nodes[position as usize];
            // A value that does not count is overwritten by the next.
            self.recent[self.seen % SAMPLE] = node.h;
            self.seen += usize::from(self.f(node.g, node.h) <= self.current_f);
        }
        if self.seen >= self.renew_at {
            self.renew_threshold();
        }
        let (mut urgent, mut least_f) = (0, self.least_waiting_f);
        for index in 0..positions.len() {
            let node = &nodes[positions[index] as usize];
            let f = self.f(node.g, node.h);
            least_f = least_f.min(f);
            positions[urgent] = positions[index];
            urgent += usize::from((f <= self.current_f) & (node.h <= self.threshold));
        }
        self.least_waiting_f = least_f;
        urgent
    }

    #[inline(never)]
    fn renew_threshold(&mut self) {
        let (mut values, count) = (self.recent, self.seen.min(SAMPLE));
        self.threshold = *values[..count].select_nth_unstable(count * LOW / SAMPLE).1;
        self.renew_at = self.seen + (self.seen / 64).clamp(*RENEWAL.start(), *RENEWAL.end());
    }
}
