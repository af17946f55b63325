//! Medians, ratios and confidence intervals. Each function returns `None` if it has no values.

use crate::metrics::Mean;
use crate::random::Random;

const RESAMPLES: usize = 2000;
/// A bootstrap interval from fewer values than this would be meaningless.
const MIN_RESAMPLED: usize = 3;

/// The median of `values` together with `larger` censored values, which are known only to exceed all of
/// `values`.
pub(super) fn median(values: impl IntoIterator<Item = f64>, larger: usize) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let count = values.len() + larger;
    let upper = *values.get(count / 2)?;
    Some((values[(count - 1) / 2] + upper) / 2.0)
}

/// Returns `above / below`, or `None` unless both are positive, so that every ratio can enter a geometric
/// mean.
pub(super) fn ratio(above: Option<f64>, below: Option<f64>) -> Option<f64> {
    above.zip(below).filter(|&(above, below)| above > 0.0 && below > 0.0).map(|(above, below)| above / below)
}

/// The 95% percentile bootstrap interval. The seed is fixed, so equal values give equal intervals.
pub(super) fn interval(mean: Mean, values: &[f64]) -> Option<[f64; 2]> {
    if values.len() < MIN_RESAMPLED {
        return None;
    }
    if values.iter().all(|&value| value == values[0]) {
        return Some([values[0]; 2]);
    }
    let values: Vec<f64> = values.iter().map(|&value| mean.transformed(value)).collect();
    let mut random = Random::new(0, "bootstrap");
    let mut resample = || values.iter().map(|_| values[random.below(values.len())]).sum::<f64>();
    let mut sums: Vec<f64> = (0..RESAMPLES).map(|_| resample()).collect();
    let tail = RESAMPLES / 40;
    Some([tail, RESAMPLES - 1 - tail].map(|rank| {
        mean.restored(*sums.select_nth_unstable_by(rank, f64::total_cmp).1 / values.len() as f64)
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_cover_the_true_mean_about_as_often_as_they_claim() {
        let mut random = Random::new(1, "coverage");
        let covers = |_: &i32| {
            let sample: Vec<f64> = (0..40).map(|_| (2.0 * random.fraction()).exp()).collect();
            let [low, high] = interval(Mean::Geometric, &sample).unwrap();
            (low..high).contains(&std::f64::consts::E)
        };
        assert!((365..=392).contains(&(0..400).filter(covers).count()));
    }
}
