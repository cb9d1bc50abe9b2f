"""Comparison of methods over many datasets (Demšar 2006).

`scores` has shape (n_datasets, n_methods), and higher is better.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import stats

from asom_cli.metrics.significance import SIGNIFICANCE_LEVEL, adjust_p_values
from asom_cli.numeric.arrays import Matrix, Vector

TIE_DECIMALS = 9
"""Scores and differences that are equal to this many decimals are ties."""


@dataclass(frozen=True)
class SignedRankTest:
    """Wilcoxon's two-sided test of the methods with the column indices `first` and `second`."""

    first: int
    second: int
    difference: float
    """The mean of first minus second."""
    wins: int
    losses: int
    p: float
    p_holm: float


def compute_mean_ranks(scores: Matrix) -> Vector:
    """Return each method's mean rank, where 1 is best. Tied methods are assigned the average of their ranks."""
    return stats.rankdata(-scores.round(TIE_DECIMALS), axis=1).mean(axis=0)


def run_friedman_test(scores: Matrix) -> tuple[float, float] | None:
    """Return the Friedman test's χ² and p-value, or None if n_datasets < 2 or n_methods < 3."""
    if scores.shape[0] < 2 or scores.shape[1] < 3:
        return None
    scores = scores.round(TIE_DECIMALS)
    if not np.ptp(scores, axis=1).any():
        return 0.0, 1.0
    statistic, p_value = stats.friedmanchisquare(*scores.T)
    return float(statistic), float(p_value)


def run_signed_rank_tests(scores: Matrix) -> list[SignedRankTest]:
    """Test every pair of methods, with Holm's adjustment over all pairs."""
    pairs = list(combinations(range(scores.shape[1]), 2))
    differences = [
        (scores[:, first_index] - scores[:, second_index]).round(TIE_DECIMALS)
        for first_index, second_index in pairs
    ]
    # scipy drops zero differences too, but their presence makes it select a slow permutation test.
    p_values = np.array(
        [stats.wilcoxon(values[values != 0]).pvalue if values.any() else 1.0 for values in differences]
    )
    return [
        SignedRankTest(
            *pair, float(values.mean()), int(np.sum(values > 0)), int(np.sum(values < 0)), p_value, p_holm
        )
        for pair, values, p_value, p_holm in zip(
            pairs, differences, p_values.tolist(), adjust_p_values(p_values).tolist(), strict=True
        )
    ]


def find_nonsignificant_groups(tests: list[SignedRankTest], n_methods: int) -> list[tuple[int, int]]:
    """Return the maximal (first, last) index ranges without a significant pair; methods must be sorted by rank."""
    significant_pairs = [(test.first, test.second) for test in tests if test.p_holm < SIGNIFICANCE_LEVEL]
    groups: list[tuple[int, int]] = []
    for start in range(n_methods):
        last_index = (
            min(
                (second_index for first_index, second_index in significant_pairs if first_index >= start),
                default=n_methods,
            )
            - 1
        )
        if last_index > max(start, groups[-1][1] if groups else 0):
            groups.append((start, last_index))
    return groups


def compute_min_dataset_count(n_methods: int) -> int:
    """Return the minimum n_datasets at which winning on all of them (p = 2 / 2^n_datasets) is significant."""
    return int(np.log2(2 * max(n_methods * (n_methods - 1) // 2, 1) / SIGNIFICANCE_LEVEL)) + 1
