import numpy as np
import pytest

from asom_cli.profiles.scales import MAX_BINS, compute_histogram_edges, compute_robust_range

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("count", [8, 30, 1000])
@pytest.mark.parametrize("outlier", [-1e9, 1e9])
def test_robust_range_at_most_doubles_with_one_outlier(count, outlier):
    values = np.linspace(10, 20, count)
    lower_bound, upper_bound = compute_robust_range([*values, outlier, np.nan])
    assert lower_bound <= 10 and upper_bound >= 20 and upper_bound - lower_bound <= 20


@pytest.mark.parametrize(
    "values", [np.linspace(-3, 5, 50), [0] * 999 + [1], [0] * 40 + [0.7, 0.8, 0.9] + [1] * 40, [4, 4], [7]]
)
def test_robust_range_equals_full_range_without_outliers(values):
    assert compute_robust_range(values) == (min(values), max(values))


def test_robust_range_excludes_outlier_among_mostly_zeros():
    assert compute_robust_range([0] * 1000 + [*range(1, 11), 1e6])[1] < 20


def test_robust_range_is_computed_per_row():
    rows = RNG.standard_cauchy((5, 40))
    rows[1, 5:], rows[2] = np.nan, np.nan
    np.testing.assert_array_equal(
        np.transpose(compute_robust_range(rows)), [compute_robust_range(row) for row in rows]
    )


def test_histogram_edges_give_one_bin_per_integer():
    assert compute_histogram_edges(np.array([6.0, 7, 9, np.nan])).tolist() == [5.5, 6.5, 7.5, 8.5, 9.5]


def test_histogram_edges_spread_skewed_values_over_bins():
    values = RNG.lognormal(5, 2, 5000)
    counts, edges = np.histogram(values, compute_histogram_edges(values))
    assert len(edges) == MAX_BINS + 1 and counts.max() < 0.2 * len(values)
