import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.datasets import load_iris, make_circles
from sklearn.preprocessing import scale

from asom_cli.diagnostics.sample import TendencySample
from asom_cli.diagnostics.valleys import compute_valley_p_value, find_boundaries
from tests.synthetic import unclustered, wide_shapes
from tests.synthetic.conditions import make_four_gaussians
from tests.synthetic.tendency import assess_tendency, make_gaussian_clusters


@pytest.mark.parametrize("generator", unclustered.GENERATORS)
@pytest.mark.parametrize(("n", "n_features"), [(400, 2), (200, 8), (100, 50)])
def test_tendency_is_none_for_unclustered_data(generator, n, n_features):
    X = generator(np.random.default_rng(n), n, n_features)
    assert assess_tendency(X if sparse.issparse(X) else scale(X)) == "none"


@pytest.mark.parametrize(
    ("k", "cluster_size", "n_features"), [(2, 25, 2), (3, 50, 1), (3, 50, 50), (10, 40, 10)]
)
def test_tendency_is_clear_for_separated_gaussians(k, cluster_size, n_features):
    assert (
        assess_tendency(make_gaussian_clusters(np.random.default_rng(0), k, cluster_size, n_features, 9))
        == "clear"
    )


def test_tendency_is_clear_for_rings_iris_and_topics():
    rings = make_circles(500, noise=0.04, factor=0.5, random_state=0)[0]
    levels = [assess_tendency(X) for X in (rings, scale(load_iris().data), wide_shapes.make_topics()[0][::3])]
    assert levels == ["clear"] * 3


def test_tendency_is_weak_for_overlapping_gaussians():
    X = make_gaussian_clusters(np.random.default_rng(0), 2, 1_000, 2, 3.3)
    assert assess_tendency(X) == "weak"


def test_tendency_is_clear_for_correlated_binary_features():
    rng = np.random.default_rng(0)
    votes = (rng.random((300, 20)) < 0.1) ^ (np.arange(300) < 120)[:, None]
    assert assess_tendency(1.0 * votes) == "clear"


@pytest.mark.parametrize("unit", [1e-20, 1e20])
def test_tendency_is_robust_to_scale_and_outlier(unit):
    X = make_gaussian_clusters(np.random.default_rng(0), 2, 100, 5, 8)
    X[0] = 1e6
    assert assess_tendency(X * unit) == "clear"


@pytest.mark.parametrize("X", [np.ones((40, 3)), np.eye(3), np.zeros((1, 2)), sparse.csr_array((30, 500))])
def test_tendency_is_none_for_degenerate_data(X):
    assert assess_tendency(X) == "none"


def test_tendency_is_clear_amid_background_noise():
    assert assess_tendency(make_four_gaussians(0, noise=0.5)[0]) == "clear"


def test_boundary_counts_match_worked_example():
    """The centroids are 0 and 6, so the windows are [-1, 1], [2, 4] and [5, 7]."""
    X = np.array([-2.5, -0.5, 0, 0, 0.5, 2.5, 4.5, 5.5, 6, 6.5, 7.5])[:, None]
    sample = TendencySample(np.arange(11), X, np.empty((0, 1)), has_background=False)
    (boundary,) = find_boundaries(sample, X, np.arange(11), np.arange(11) // 6, np.random.default_rng(0))
    assert boundary.count_samples() == (3, 1)


@pytest.mark.parametrize("depth", [1, 2])
def test_valley_p_value_matches_binomial_test(depth):
    expected = stats.binomtest(30, 38, depth / (1 + depth), alternative="greater").pvalue
    assert compute_valley_p_value(30, 8, depth) == pytest.approx(expected)
