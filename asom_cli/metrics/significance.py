"""Paired t-tests of two methods' scores on the same folds (section 7.3)."""

from dataclasses import dataclass, replace
from math import copysign, inf, isnan, nan, sqrt

import numpy as np
from scipy import special

from asom_cli.numeric.arrays import Vector

ZERO_TOLERANCE = 1e-9
"""Scores are fractions, so a smaller mean or standard deviation of their differences is rounding error."""
SIGNIFICANCE_LEVEL = 0.05
STATISTICAL_POWER = 0.8


@dataclass(frozen=True)
class PairedTest:
    """The mean difference and its two-sided tests. Fields are NaN if too few folds are defined."""

    folds: int
    difference: float = nan
    low: float = nan
    high: float = nan
    """The 95% confidence interval of the corrected test."""
    t: float = nan
    p: float = nan
    """The paper's uncorrected t-test, of the repeat with the median t."""
    p_corrected: float = nan
    detectable: float = nan
    """The minimum detectable effect of the corrected test, at `STATISTICAL_POWER`."""


def run_paired_test(
    first: Vector,
    second: Vector,
    n_repeats: int = 1,
    alpha: float = SIGNIFICANCE_LEVEL,
    is_forward_chaining: bool = False,
) -> PairedTest:
    """Test `first - second`, which have one score per fold, ordered by repeat. Folds with a NaN are excluded.

    The corrected resampled t-test (Nadeau and Bengio 2003; Bouckaert and Frank 2004) accounts for the overlap of
    the training sets. `alpha` is the significance level of the minimum detectable effect.
    """
    differences = first - second
    n_folds, mean, std = _compute_moments(differences)
    if n_folds < 2:
        return PairedTest(n_folds, mean)
    folds_per_repeat = len(differences) // n_repeats
    # The mean size of a training set, in units of one held-out set.
    training_size = (folds_per_repeat + 1) / 2 if is_forward_chaining else folds_per_repeat - 1
    standard_error = std * sqrt(1 / n_folds + 1 / training_size)
    margin = float(special.stdtrit(n_folds - 1, 0.975)) * standard_error
    uncorrected_tests = sorted(
        test for test in run_uncorrected_tests(differences, n_repeats) if not isnan(test[0])
    )
    t, p = uncorrected_tests[(len(uncorrected_tests) - 1) // 2] if uncorrected_tests else (nan, nan)
    _, p_corrected = _run_t_test(mean, standard_error, n_folds - 1)
    detectable_effect = _compute_detectable_effect(standard_error, n_folds - 1, alpha)
    return PairedTest(n_folds, mean, mean - margin, mean + margin, t, p, p_corrected, detectable_effect)


def run_one_sample_test(values: Vector) -> PairedTest:
    """Test whether the mean of independent `values`, such as one difference per seed, is 0. NaNs are excluded."""
    n_values, mean, std = _compute_moments(values)
    if n_values < 2:
        return PairedTest(n_values, mean)
    standard_error = std / sqrt(n_values)
    margin = float(special.stdtrit(n_values - 1, 0.975)) * standard_error
    return PairedTest(
        n_values, mean, mean - margin, mean + margin, *_run_t_test(mean, standard_error, n_values - 1)
    )


def run_uncorrected_tests(differences: Vector, n_repeats: int) -> list[tuple[float, float]]:
    """Return Student's t and p for each repeat separately, which is the paper's test."""
    return [
        _run_t_test(mean, std / sqrt(n_folds), n_folds - 1) if n_folds > 1 else (nan, nan)
        for n_folds, mean, std in map(_compute_moments, np.split(differences, n_repeats))
    ]


def compute_uncorrected_detectable_effect(differences: Vector, n_repeats: int, alpha: float) -> float:
    """Return the minimum detectable effect of one repeat's uncorrected test at significance level `alpha`."""
    n_folds = len(differences) // n_repeats
    return _compute_detectable_effect(_compute_moments(differences)[2] / sqrt(n_folds), n_folds - 1, alpha)


def adjust_p_values(p_values: Vector) -> Vector:
    """Return Holm's step-down adjustment of `p_values`. A NaN is preserved, and is not counted as a test."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted_p_values = np.full(len(p_values), nan)
    adjusted_p_values[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted_p_values, 1)


def compare_with_baselines(
    proposed: Vector, baselines: dict[str, Vector], n_repeats: int = 1, is_forward_chaining: bool = False
) -> dict[str, PairedTest]:
    """Test `proposed` minus each of `baselines`, with `p_corrected` Holm-adjusted over the baselines."""
    n_tests = sum(_compute_moments(proposed - scores)[0] > 1 for scores in baselines.values())
    min_alpha = SIGNIFICANCE_LEVEL / max(n_tests, 1)
    paired_tests = {
        name: run_paired_test(proposed, scores, n_repeats, min_alpha, is_forward_chaining)
        for name, scores in baselines.items()
    }
    adjusted_p_values = adjust_p_values(np.array([test.p_corrected for test in paired_tests.values()]))
    return {
        name: replace(paired_tests[name], p_corrected=float(p_value))
        for name, p_value in zip(paired_tests, adjusted_p_values, strict=True)
    }


def _compute_moments(differences: Vector) -> tuple[int, float, float]:
    """Return the count, mean and standard deviation of the `differences` that are not NaN."""
    defined_differences = differences[~np.isnan(differences)]
    mean = _round_to_zero(defined_differences.mean()) if len(defined_differences) else nan
    return (
        len(defined_differences),
        mean,
        _round_to_zero(defined_differences.std(ddof=1)) if len(defined_differences) > 1 else nan,
    )


def _run_t_test(mean: float, standard_error: float, degrees_of_freedom: int) -> tuple[float, float]:
    """Return t and p. If `standard_error` is 0, p is its limit: 1 if `mean` is 0, otherwise 0."""
    if mean == 0:
        return 0.0, 1.0
    t = mean / standard_error if standard_error else copysign(inf, mean)
    return t, float(2 * special.stdtr(degrees_of_freedom, -abs(t)))


def _compute_detectable_effect(standard_error: float, degrees_of_freedom: int, alpha: float) -> float:
    """Return the minimum detectable effect; NaN if `standard_error` is 0, since the variance is then unknown."""
    if not standard_error > 0:
        return nan
    critical_value = special.stdtrit(degrees_of_freedom, 1 - alpha / 2)
    return float(
        standard_error * special.nctdtrinc(degrees_of_freedom, 1 - STATISTICAL_POWER, critical_value)
    )


def _round_to_zero(value: float) -> float:
    return float(value) if abs(value) > ZERO_TOLERANCE else 0.0
