//! Decides which nodes cannot wait for their message to fill.
//!
//! HDA*'s search overhead lies mostly in the last f layer. There every step toward the goal waits for its message, while
//! all workers expand in vain. Such a step has the f that is being expanded and an unusually low h, so only boxes with such a
//! node leave at once. The others can wait until their sender has gone on to an f as high as theirs.

use crate::options::Ratio;
use crate::store::{Cost, Layout, Node, Weighting};

/// How many recent values of h are kept, and how many of them count as low.
const SAMPLE: usize = 64;
/// The threshold is renewed after a 64th more values, within these bounds.
const RENEWAL: std::ops::RangeInclusive<usize> = 16..=1024;

pub fn tune(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}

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
    low: usize,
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
            low: tune("LOW", 8) as usize,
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

    /// Replaces `origins` with the `origin` of each urgent node.
    #[inline(always)]
    pub(super) fn find_urgent<L: Layout>(&mut self, nodes: &[Node<L>], origins: &mut Vec<u32>) {
        origins.clear();
        let (mut seen, mut least_f) = (self.seen, self.least_waiting_f);
        for node in nodes {
            let f = self.f(node.g, node.h);
            let is_current = f <= self.current_f;
            least_f = least_f.min(f);
            // A value that does not count is overwritten by the next.
            self.recent[seen % SAMPLE] = node.h;
            seen += usize::from(is_current);
            if is_current & (node.h <= self.threshold) {
                origins.push(node.origin);
            }
        }
        (self.seen, self.least_waiting_f) = (seen, least_f);
        if seen >= self.renew_at {
            self.renew_threshold();
        }
    }

    #[inline(never)]
    fn renew_threshold(&mut self) {
        let (mut values, count) = (self.recent, self.seen.min(SAMPLE));
        self.threshold = *values[..count].select_nth_unstable(count * self.low / SAMPLE).1;
        self.renew_at = self.seen + (self.seen / 64).clamp(*RENEWAL.start(), *RENEWAL.end());
    }
}
