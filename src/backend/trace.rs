//! Records one worker's activity over time, in bounded memory.

use crate::kit::search::Gauge;
use serde::{Deserialize, Serialize};

/// Receivers are counted in at most this many groups of consecutive workers.
const MAX_GROUPS: usize = 128;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Sample {
    pub nanoseconds: u64,
    pub idle: bool,
    /// The total idle time so far, including idle periods that were too short to be sampled.
    pub idle_nanoseconds: u64,
    pub gauge: Gauge,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Trace {
    pub samples: Vec<Sample>,
    /// The number of nodes sent to each group of receivers.
    pub sent: Vec<u64>,
    pub group_size: usize,
    /// The minimum time between samples, in nanoseconds. It doubles whenever there are more than
    /// `max_samples`.
    interval: u64,
    max_samples: usize,
    pub(super) gauge: Gauge,
}

impl Trace {
    pub fn new(workers: usize) -> Self {
        let group_size = workers.div_ceil(MAX_GROUPS);
        let (sent, max_samples) = (vec![0; workers.div_ceil(group_size)], (32_768 / workers).clamp(32, 512));
        Self { samples: Vec::new(), sent, group_size, interval: 1, max_samples, gauge: Gauge::default() }
    }

    pub(super) fn sample(&mut self, nanoseconds: u64, idle: bool, idle_nanoseconds: u64) {
        self.samples.push(Sample { nanoseconds, idle, idle_nanoseconds, gauge: self.gauge });
        // The newest sample is always kept. It replaces the previous one if it comes less than `interval`
        // after the sample before that.
        if let [.., earlier, _, _] = self.samples[..]
            && nanoseconds - earlier.nanoseconds < self.interval
        {
            self.samples.swap_remove(self.samples.len() - 2);
        }
        while self.samples.len() > self.max_samples {
            self.interval *= 2;
            let mut kept = 1;
            for index in 1..self.samples.len() {
                if self
                    .samples
                    .get(index + 1)
                    .is_none_or(|next| next.nanoseconds - self.samples[kept - 1].nanoseconds >= self.interval)
                {
                    self.samples[kept] = self.samples[index];
                    kept += 1;
                }
            }
            self.samples.truncate(kept);
        }
    }
}
