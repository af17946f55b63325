//! Wilcoxon's signed-rank test, and Holm's correction for several tests.

/// Up to this many pairs, the p-value is exact. With ties or zeros the second limit holds. Both are SciPy's.
const MAX_EXACT: usize = 50;
const MAX_EXACT_WITH_TIES: usize = 13;

/// The two-sided p-value of the hypothesis that `differences` are symmetric about zero. Zeros are left out of the
/// ranking, and equal sizes share their mean rank.
pub(super) fn signed_rank_test(differences: &[f64]) -> f64 {
    let mut sorted: Vec<f64> = differences.iter().copied().filter(|&difference| difference != 0.0).collect();
    if sorted.is_empty() {
        return 1.0;
    }
    sorted.sort_by(|a, b| a.abs().total_cmp(&b.abs()));

    // Ranks are doubled, so that a shared rank such as 2.5 is a whole number too.
    let (mut ranks, mut positive_sum) = (Vec::new(), 0);
    let mut has_ties = sorted.len() < differences.len();
    for equals in sorted.chunk_by(|a, b| a.abs() == b.abs()) {
        let rank = 2 * ranks.len() + equals.len() + 1;
        ranks.resize(ranks.len() + equals.len(), rank);
        positive_sum += rank * equals.iter().filter(|&&difference| difference > 0.0).count();
        has_ties |= equals.len() > 1;
    }
    let smaller_sum = positive_sum.min(ranks.iter().sum::<usize>() - positive_sum);
    let is_exact = differences.len() <= if has_ties { MAX_EXACT_WITH_TIES } else { MAX_EXACT };
    let tail = if is_exact { exact_tail(&ranks, smaller_sum) } else { normal_tail(&ranks, smaller_sum) };
    (2.0 * tail).min(1.0)
}

/// The chance of a sum of at most `most`, if a fair coin decides for each rank whether it counts.
fn exact_tail(ranks: &[usize], most: usize) -> f64 {
    let mut chance_of_sum = vec![0.0; most + 1];
    chance_of_sum[0] = 1.0;
    for &rank in ranks {
        for sum in (0..=most).rev() {
            let with_rank = if sum >= rank { chance_of_sum[sum - rank] } else { 0.0 };
            chance_of_sum[sum] = (chance_of_sum[sum] + with_rank) / 2.0;
        }
    }
    chance_of_sum.iter().sum()
}

/// The same chance by the normal distribution, without a correction for continuity.
fn normal_tail(ranks: &[usize], most: usize) -> f64 {
    let mean = ranks.iter().sum::<usize>() as f64 / 2.0;
    let variance: f64 = ranks.iter().map(|&rank| (rank as f64 / 2.0).powi(2)).sum();
    libm::erfc((mean - most as f64) / (2.0 * variance).sqrt()) / 2.0
}

/// The p-values after Holm's correction, in the same order.
pub(super) fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut corrected, mut largest) = (vec![0.0; p_values.len()], 0.0_f64);
    for (rank, &index) in order.iter().enumerate() {
        largest = largest.max((p_values.len() - rank) as f64 * p_values[index]);
        corrected[index] = largest.min(1.0);
    }
    corrected
}
