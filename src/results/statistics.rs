//! The estimators behind scores and comparisons. The unit of observation is the task.

use std::collections::BTreeMap;

use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};

/// The standard normal quantile of a two-sided 95% interval.
const Z_95: f64 = 1.959_963_984_540_054;
/// Up to this many differing tasks, the paired test tries every assignment of signs.
const MAX_EXACT_TASK_COUNT: usize = 16;
/// The number of random assignments of signs that the paired test tries for more tasks.
const PERMUTATION_COUNT: u32 = 100_000;

/// Returns the unbiased estimate of pass@k: the probability that `k` of `sample_count` samples, drawn
/// without replacement, include one of the `passed_count`. `k` is at most `sample_count`.
pub fn estimate_pass_at_k(sample_count: u64, passed_count: u64, k: u64) -> f64 {
    if k == 1 {
        return passed_count as f64 / sample_count as f64;
    }
    if sample_count - passed_count < k {
        return 1.0;
    }
    // C(n - c, k) / C(n, k) is symmetric in c and k, so the shorter product is used.
    let (term_count, larger_count) = (passed_count.min(k), passed_count.max(k) as f64);
    let failure_probability: f64 = (0..term_count)
        .map(|drawn| 1.0 - larger_count / (sample_count - drawn) as f64)
        .product();
    1.0 - failure_probability
}

/// Returns the mean of `values`, which must not be empty.
pub fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Returns a 95% interval for the mean of `scores` from 0 to 1. For scores that are all 0 or 1 it is
/// Agresti and Coull's.
pub fn compute_score_interval(scores: &[f64]) -> [f64; 2] {
    let weight = Z_95 * Z_95 / 2.0;
    compute_interval(scores, &[(0.0, weight), (1.0, weight)], 0.0)
}

/// Returns a 95% interval for the mean of paired `differences` from -1 to 1. For differences of
/// scores that are all 0 or 1 it is Agresti and Min's.
pub fn compute_difference_interval(differences: &[f64]) -> [f64; 2] {
    let magnitudes = differences.iter().map(|difference| difference.abs());
    let max_magnitude = magnitudes
        .filter(|magnitude| *magnitude > 0.0)
        .reduce(f64::max);
    let magnitude = max_magnitude.unwrap_or(1.0);
    compute_interval(
        differences,
        &[(-magnitude, 0.5), (0.0, 1.0), (magnitude, 0.5)],
        -1.0,
    )
}

/// Returns the normal interval after adding the weighted `pseudo_observations`, which keep it from
/// collapsing when `values` are few or all equal.
fn compute_interval(
    values: &[f64],
    pseudo_observations: &[(f64, f64)],
    lower_bound: f64,
) -> [f64; 2] {
    let iter_weighted = || {
        let observations = values.iter().map(|value| (*value, 1.0));
        observations.chain(pseudo_observations.iter().copied())
    };
    let count: f64 = iter_weighted().map(|(_, weight)| weight).sum();
    let center = iter_weighted()
        .map(|(value, weight)| value * weight)
        .sum::<f64>()
        / count;
    let squares: f64 = iter_weighted()
        .map(|(value, weight)| weight * (value - center).powi(2))
        .sum();
    let margin = Z_95 * squares.sqrt() / count;
    let observed = compute_mean(values);
    [
        (center - margin).min(observed).max(lower_bound),
        (center + margin).max(observed).min(1.0),
    ]
}

/// Returns the two-sided p-value of a paired permutation test: how often random signs give
/// `differences` a sum at least as far from 0. For differences of 1 and -1 it is McNemar's exact test.
pub fn compute_paired_p_value(differences: &[f64]) -> f64 {
    // Integers keep ties exact, and the slack covers the rounding error of a sum.
    let scaled: Vec<i64> = differences
        .iter()
        .map(|difference| (difference * 1e12).round() as i64)
        .filter(|difference| *difference != 0)
        .collect();
    let observed = scaled.iter().sum::<i64>().abs() - scaled.len() as i64;
    if scaled.len() <= MAX_EXACT_TASK_COUNT {
        let sum = |signs: u32| -> i64 {
            let signed =
                |(index, value): (usize, &i64)| value * (1 - 2 * i64::from(signs >> index & 1));
            scaled.iter().enumerate().map(signed).sum()
        };
        let assignment_count = 1u32 << scaled.len();
        let extreme = (0..assignment_count).filter(|signs| sum(*signs).abs() >= observed);
        return extreme.count() as f64 / f64::from(assignment_count);
    }
    // Tasks that differ by the same amount are interchangeable, so one word signs 64 of them.
    let mut counts_by_magnitude = BTreeMap::<i64, usize>::new();
    for difference in &scaled {
        *counts_by_magnitude.entry(difference.abs()).or_default() += 1;
    }
    let words: Vec<(i64, u32)> = counts_by_magnitude
        .into_iter()
        .flat_map(|(magnitude, tasks)| {
            let starts = (0..tasks).step_by(64);
            starts.map(move |start| (magnitude, (tasks - start).min(64) as u32))
        })
        .collect();
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut signed = |&(magnitude, tasks): &(i64, u32)| {
        let positive = (random.next_u64() >> (64 - tasks)).count_ones();
        magnitude * (2 * i64::from(positive) - i64::from(tasks))
    };
    let extreme = (0..PERMUTATION_COUNT)
        .filter(|_| words.iter().map(&mut signed).sum::<i64>().abs() >= observed)
        .count();
    (extreme + 1) as f64 / f64::from(PERMUTATION_COUNT + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_near(actual: f64, expected: f64, tolerance: f64) {
        assert!(
            (actual - expected).abs() <= tolerance,
            "{actual} {expected}"
        );
    }

    fn repeat_values(parts: &[(f64, usize)]) -> Vec<f64> {
        let part = |&(value, count)| std::iter::repeat_n(value, count);
        parts.iter().flat_map(part).collect()
    }

    #[test]
    fn pass_at_k_is_the_fraction_of_subsets_with_a_pass() {
        for sample_count in 1..=8u32 {
            for passed_count in 0..=sample_count {
                for k in 1..=sample_count {
                    let subsets = (0u32..1 << sample_count).filter(|set| set.count_ones() == k);
                    let passing_subsets =
                        subsets.clone().filter(|set| set % (1 << passed_count) != 0);
                    let fraction = passing_subsets.count() as f64 / subsets.count() as f64;
                    let estimate =
                        estimate_pass_at_k(sample_count.into(), passed_count.into(), k.into());
                    assert_near(estimate, fraction, 1e-12);
                }
            }
        }
    }

    #[test]
    fn the_interval_of_pass_or_fail_scores_is_agresti_and_coulls() {
        let [low, high] = compute_score_interval(&repeat_values(&[(1.0, 50), (0.0, 50)]));
        assert_near(low, 0.4038, 1e-4);
        assert_near(high, 0.5962, 1e-4);
    }

    #[test]
    fn a_perfect_score_on_few_tasks_is_uncertain() {
        let [low, high] = compute_score_interval(&[1.0; 5]);
        assert!(low < 0.6 && high == 1.0, "{low} {high}");
    }

    #[test]
    fn small_steady_gains_have_an_interval_above_zero() {
        let [low, high] = compute_difference_interval(&repeat_values(&[(0.02, 30), (-0.01, 10)]));
        assert!(0.0 < low && low < 0.0125 && 0.0125 < high, "{low} {high}");
    }

    #[test]
    fn the_paired_test_agrees_with_mcnemars() {
        let p = |gained, lost| {
            compute_paired_p_value(&repeat_values(&[(1.0, gained), (-1.0, lost), (0.0, 9)]))
        };
        assert_eq!(p(0, 0), 1.0);
        assert_eq!(p(9, 1), 22.0 / 1024.0);
        assert_near(p(60, 40), 0.0569, 0.003);
    }

    #[test]
    fn sums_that_differ_only_by_rounding_count_as_ties() {
        assert_eq!(
            compute_paired_p_value(&[1.0 / 3.0, 1.0 / 3.0, -2.0 / 3.0, 0.5]),
            0.75
        );
    }
}
