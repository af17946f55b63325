//! A distribution of counts or nanoseconds, to two significant digits.

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::borrow::Cow;

const MAX_PENDING: usize = 12;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(u64, u32)>", into = "Vec<(u64, u32)>")]
pub(crate) struct Quantiles {
    histogram: Option<Box<Histogram<u32>>>,
    /// Values that are not in the histogram yet. Among many simulated workers a histogram is never in the cache, so it is
    /// written seldom.
    pending: SmallVec<[u32; MAX_PENDING]>,
}

impl From<Vec<(u64, u32)>> for Quantiles {
    fn from(counts: Vec<(u64, u32)>) -> Self {
        let mut spread = Self::default();
        for (value, count) in counts {
            spread.record_times(value, count);
        }
        spread
    }
}

impl From<Quantiles> for Vec<(u64, u32)> {
    fn from(mut spread: Quantiles) -> Self {
        spread.settle();
        let recorded = spread.histogram.iter().flat_map(|histogram| histogram.iter_recorded());
        recorded.map(|bucket| (bucket.value_iterated_to(), bucket.count_at_value())).collect()
    }
}

impl Quantiles {
    #[inline]
    pub fn record(&mut self, value: u64) {
        if self.pending.len() == MAX_PENDING {
            self.settle();
        }
        match u32::try_from(value) {
            Ok(value) => self.pending.push(value),
            Err(_) => self.record_times(value, 1),
        }
    }

    fn settle(&mut self) {
        for value in std::mem::take(&mut self.pending) {
            self.record_times(value.into(), 1);
        }
    }

    fn settled(&self) -> Cow<'_, Self> {
        let mut settled = Cow::Borrowed(self);
        if !self.pending.is_empty() {
            settled.to_mut().settle();
        }
        settled
    }

    #[inline]
    fn record_times(&mut self, value: u64, count: u32) {
        let new = || Box::new(Histogram::new(2).expect("two digits are a valid precision"));
        // The histogram widens by itself, up to half the range of its values.
        let recorded = self.histogram.get_or_insert_with(new).record_n(value.min(1 << 60), count);
        recorded.expect("the value is within range");
    }

    /// `None` if nothing was recorded.
    pub fn quantile(&self, quantile: f64) -> Option<u64> {
        Some(self.settled().histogram.as_ref()?.value_at_quantile(quantile))
    }

    pub fn merge(&mut self, other: &Self) {
        match (&mut self.histogram, &other.histogram) {
            (Some(own), Some(other)) => own.add(&**other).expect("the histogram widens by itself"),
            (own @ None, other) => own.clone_from(other),
            (Some(_), None) => {}
        }
        for &value in &other.pending {
            self.record_times(value.into(), 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pending_values_count_when_it_is_read_merged_or_sent() {
        for count in [1, 12, 13, 100] {
            let mut spread = Quantiles::default();
            for value in 1..=count {
                spread.record(value);
            }
            let (mut merged, sent) = (Quantiles::default(), Quantiles::from(Vec::from(spread.clone())));
            merged.merge(&spread);
            for copy in [spread, merged, sent] {
                assert_eq!(
                    [0.5, 1.0].map(|quantile| copy.quantile(quantile)),
                    [Some(count.div_ceil(2)), Some(count)]
                );
            }
        }
    }
}
