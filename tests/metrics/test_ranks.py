from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from asom_cli.metrics.ranks import (
    compute_mean_ranks,
    compute_min_dataset_count,
    find_nonsignificant_groups,
    run_friedman_test,
    run_signed_rank_tests,
)


def generate_scores(seed, n_datasets=14, n_methods=5):
    return np.random.default_rng(seed).normal(-0.6 * np.arange(n_methods), 1, (n_datasets, n_methods))


def test_rank_statistics_match_worked_example():
    scores = np.array([[0.9, 0.5, 0.1], [0.8, 0.2, 0.3], [0.7, 0.6, 0.5], [0.4, 0.3, 0.0]])
    assert compute_mean_ranks(scores).tolist() == [1, 2.25, 2.75]
    # 12 N / (k (k + 1)) × Σ (rank − 2)², and with two degrees of freedom p = exp(−χ² / 2).
    assert run_friedman_test(scores) == pytest.approx((6.5, np.exp(-3.25)))
    first_test = run_signed_rank_tests(scores)[0]
    assert (first_test.wins, first_test.losses, first_test.p, first_test.p_holm) == (4, 0, 2 / 16, 6 / 16)


@pytest.mark.parametrize("seed", range(3))
def test_friedman_and_wilcoxon_match_scipy_with_ties(seed):
    scores = np.round(generate_scores(seed, n_datasets=60) * 2) / 2
    assert run_friedman_test(scores) == pytest.approx(tuple(stats.friedmanchisquare(*scores.T)))
    for test in run_signed_rank_tests(scores):
        first_scores, second_scores = scores[:, test.first], scores[:, test.second]
        assert test.p == pytest.approx(stats.wilcoxon(first_scores, second_scores).pvalue)


def test_rank_tests_accept_equal_methods_and_small_inputs():
    assert run_friedman_test(np.ones((5, 3))) == (0, 1)
    assert (
        run_friedman_test(generate_scores(0, n_methods=2))
        is run_friedman_test(generate_scores(0, n_datasets=1))
        is None
    )
    assert run_signed_rank_tests(np.ones((5, 2)))[0].p_holm == 1


@pytest.mark.parametrize("seed", range(10))
def test_groups_are_maximal_ranges_without_significant_pair(seed):
    rank_tests = run_signed_rank_tests(generate_scores(seed))
    significant_pairs = {(test.first, test.second) for test in rank_tests if test.p_holm < 0.05}
    ranges = [
        (first_index, second_index)
        for first_index, second_index in combinations(range(5), 2)
        if not significant_pairs & set(combinations(range(first_index, second_index + 1), 2))
    ]
    maximal_ranges = [
        index_range
        for index_range in ranges
        if not any(
            first_index <= index_range[0] and index_range[1] <= second_index
            for first_index, second_index in set(ranges) - {index_range}
        )
    ]
    assert find_nonsignificant_groups(rank_tests, 5) == maximal_ranges


@pytest.mark.parametrize("n_methods", [2, 4, 10])
def test_minimum_dataset_count_is_smallest_that_reaches_significance(n_methods):
    def compute_min_p_value(n_datasets):
        scores = generate_scores(0, n_datasets, n_methods) - 100 * np.arange(n_methods)
        return min(test.p_holm for test in run_signed_rank_tests(scores))

    assert (
        compute_min_p_value(compute_min_dataset_count(n_methods))
        < 0.05
        <= compute_min_p_value(compute_min_dataset_count(n_methods) - 1)
    )
