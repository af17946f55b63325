//! What a backend measures of each worker: its messages and its waits.

use hdrhistogram::Histogram;

/// A distribution of counts or nanoseconds, to two significant digits.
#[derive(Clone, Default)]
pub(crate) struct Spread(Option<Histogram<u32>>);

impl Spread {
    #[inline]
    pub fn record(&mut self, value: u64) {
        let histogram =
            self.0.get_or_insert_with(|| Histogram::new(2).expect("two digits are a valid precision"));
        // The histogram widens by itself, up to half the range of its values.
        histogram.record(value.min(1 << 60)).expect("the value is within range");
    }

    /// `None` if nothing was recorded.
    pub fn quantile(&self, quantile: f64) -> Option<u64> {
        self.0.as_ref().map(|histogram| histogram.value_at_quantile(quantile))
    }

    pub fn merge(&mut self, other: &Self) {
        match (&mut self.0, &other.0) {
            (Some(own), Some(other)) => own.add(other).expect("the histogram widens by itself"),
            (own @ None, other) => own.clone_from(other),
            (Some(_), None) => {}
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Traffic {
    pub sent: u64,
    pub messages: u64,
    pub received: u64,
    /// Without work, or waiting for a lock.
    pub idle_nanoseconds: u64,
    pub lock_waits: u64,
    pub lock_wait_nanoseconds: u64,
    /// From the worker's start to the end of the search.
    pub whole_nanoseconds: u64,
    pub message_sizes: Spread,
    /// From sending to reading, at the receiver.
    pub latencies: Spread,
    pub idle_spells: Spread,
}

impl Traffic {
    pub fn note_sent(&mut self, nodes: usize) {
        self.sent += nodes as u64;
        self.messages += 1;
        self.message_sizes.record(nodes as u64);
    }

    pub fn note_received(&mut self, nodes: usize, latency_nanoseconds: u64) {
        self.received += nodes as u64;
        self.latencies.record(latency_nanoseconds);
    }

    pub fn note_idle(&mut self, nanoseconds: u64) {
        self.idle_nanoseconds += nanoseconds;
        self.idle_spells.record(nanoseconds);
    }

    pub fn note_lock_wait(&mut self, nanoseconds: u64) {
        self.idle_nanoseconds += nanoseconds;
        self.lock_waits += 1;
        self.lock_wait_nanoseconds += nanoseconds;
    }

    pub fn merge(&mut self, other: &Self) {
        self.lock_waits += other.lock_waits;
        self.lock_wait_nanoseconds += other.lock_wait_nanoseconds;
        self.sent += other.sent;
        self.messages += other.messages;
        self.received += other.received;
        self.idle_nanoseconds += other.idle_nanoseconds;
        self.whole_nanoseconds += other.whole_nanoseconds;
        self.message_sizes.merge(&other.message_sizes);
        self.latencies.merge(&other.latencies);
        self.idle_spells.merge(&other.idle_spells);
    }
}
