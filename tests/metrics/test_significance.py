import math

import numpy as np
import pytest
from scipy import stats

from asom_cli.metrics.significance import (
    adjust_p_values,
    compare_with_baselines,
    run_one_sample_test,
    run_paired_test,
)


@pytest.mark.parametrize("folds", [2, 3, 10, 25])
def test_paired_test_matches_scipy(folds):
    first_scores, second_scores = np.random.default_rng(folds).uniform(size=(2, folds))
    actual, expected = (
        run_paired_test(first_scores, second_scores),
        stats.ttest_rel(first_scores, second_scores),
    )
    assert (actual.t, actual.p) == pytest.approx((expected.statistic, expected.pvalue))
    assert actual.difference == pytest.approx(first_scores.mean() - second_scores.mean())


def test_paired_test_applies_nadeau_bengio_correction():
    first_scores, second_scores = np.random.default_rng(0).uniform(size=(2, 10))
    differences = first_scores - second_scores
    t = differences.mean() / math.sqrt((1 / 10 + 10 / 90) * differences.var(ddof=1))
    assert run_paired_test(first_scores, second_scores).p_corrected == pytest.approx(
        2 * stats.t.sf(abs(t), 9)
    )


def test_corrected_resampled_test_matches_worked_example():
    """Two repeats of three folds, in hundredths: the mean is 4 and the variance (4 + 0 + 4 + 9 + 1 + 4) / 5 = 4.4.

    The squared error is 4.4 * (1/6 + 1/2) = 2.9333, so t = 4 / 1.7127 = 2.3355 with 5 degrees of freedom. In a
    table of t, p = 0.05 lies at 2.5706. Alone, the repeats have t = 4 / (2 / √3) and t = 4 / (√7 / √3).
    """
    test = run_paired_test(np.array([2, 4, 6, 1, 5, 6]) / 100, np.zeros(6), n_repeats=2)
    assert test.p_corrected == pytest.approx(2 * stats.t.sf(2.3355, 5), rel=1e-4)
    assert (test.low, test.high) == pytest.approx(
        (0.04 - 2.5706 * 0.017127, 0.04 + 2.5706 * 0.017127), abs=1e-6
    )
    assert test.t == pytest.approx(4 * math.sqrt(3 / 7))


def test_minimum_detectable_effect_has_80_percent_power():
    noise = np.random.default_rng(0).normal(0, 0.1, (1500, 2, 10))
    # The correction assumes that the folds share a part of their error, as their training sets do.
    shared_error = noise[:, 0, :1] / 3
    differences, zero = shared_error + noise[:, 1], np.zeros(10)
    effect = np.sqrt(
        np.mean([run_paired_test(fold_differences, zero).detectable ** 2 for fold_differences in differences])
    )
    rejections = [
        run_paired_test(fold_differences + effect, zero).p_corrected < 0.05
        for fold_differences in differences
    ]
    assert np.mean(rejections) == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(("difference", "t", "p"), [(0, 0, 1), (0.1, math.inf, 0), (-0.1, -math.inf, 0)])
def test_paired_test_of_constant_difference_ignores_rounding_error(difference, t, p):
    scores = np.array([0.1, 0.2, 0.3, 0.7])
    test = run_paired_test(scores * 3 / 3 + difference, scores)
    assert (test.t, test.p, test.p_corrected) == (t, p, p)
    assert test.low == test.high == pytest.approx(difference)


def test_paired_test_excludes_undefined_folds():
    first_scores, second_scores = (
        np.array([0.5, np.nan, 0.7, 0.9, 0.2]),
        np.array([0.1, 0.3, 0.6, np.nan, 0.4]),
    )
    test = run_paired_test(first_scores, second_scores)
    assert test.folds == 3
    assert test.p == pytest.approx(stats.ttest_rel(first_scores, second_scores, nan_policy="omit").pvalue)


def test_paired_test_requires_two_folds():
    test = run_paired_test(np.array([0.5, np.nan]), np.array([0.25, 0.1]))
    assert (test.folds, test.difference) == (1, 0.25) and math.isnan(test.p)
    assert math.isnan(run_paired_test(np.full(3, np.nan), np.ones(3)).difference)


def test_adjust_p_values_matches_worked_example():
    adjusted_p_values = adjust_p_values(np.array([0.01, 0.04, np.nan, 0.03, 0.005]))
    np.testing.assert_allclose(adjusted_p_values, [0.03, 0.06, np.nan, 0.06, 0.02])
    np.testing.assert_allclose(adjust_p_values(np.array([0.6, 0.9])), [1, 1])


def test_baseline_comparison_adjusts_only_corrected_p_value():
    proposed_scores, noise = np.random.default_rng(1).uniform(size=(2, 10))
    baseline = proposed_scores - noise
    single_test, adjusted_test = (
        run_paired_test(proposed_scores, baseline),
        compare_with_baselines(proposed_scores, {"a": baseline, "b": proposed_scores})["a"],
    )
    assert adjusted_test.p == single_test.p
    assert adjusted_test.p_corrected == pytest.approx(2 * single_test.p_corrected)


def test_one_sample_test_matches_scipy():
    values = np.random.default_rng(0).normal(0.3, size=12)
    test, expected = run_one_sample_test(np.append(values, np.nan)), stats.ttest_1samp(values, 0)
    assert (test.p, test.low, test.high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
