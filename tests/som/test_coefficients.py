import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs

from asom_cli import InputError, asymmetric_coefficients
from asom_cli.numeric.radius_counts import count_neighbours, count_references_within
from asom_cli.som.coefficients import choose_tau, measure_density


def test_asymmetric_coefficients_match_reference_loop_of_eq_1_and_2():
    X = make_blobs(120, 3, random_state=0)[0]
    rho = [sum(np.linalg.norm(x - neighbour) <= 1.5 for neighbour in X) for x in X]
    np.testing.assert_array_equal(asymmetric_coefficients(X, tau=1.5), np.array(rho) / max(rho))


@pytest.mark.parametrize("seed", range(8))
def test_neighbour_counts_are_exact_with_many_distances_equal_to_radius(seed, monkeypatch):
    monkeypatch.setattr("asom_cli.numeric.radius_counts.REFERENCE_BLOCK_SIZE", 700)
    rng = np.random.default_rng(seed)
    n_samples, n_features = rng.integers(1, 3000), [1, 2, 5, 9, 30][seed % 5]
    X = rng.poisson(rng.uniform(0.2, 4, n_features), (n_samples, n_features)).astype(
        [np.float64, np.float32][seed % 2]
    )
    radius, groups = float(rng.integers(1, 2 + np.sqrt(n_features) * 2)), np.arange(n_samples) % 3
    is_neighbour, one_hot = cdist(X, X) <= radius, np.eye(groups.max() + 1)[groups]
    for samples in (X, sparse.csr_array(X)):
        np.testing.assert_array_equal(count_neighbours(samples, radius)[:, 0], is_neighbour.sum(axis=1))
        np.testing.assert_array_equal(count_neighbours(samples, radius, groups), is_neighbour @ one_hot)
        np.testing.assert_array_equal(
            count_references_within(X[:40], samples, radius, None, 1), is_neighbour[:40].sum(axis=1)
        )


def test_count_neighbours_resolves_distances_below_float32_precision():
    X = np.array([[1000.0], [1001 - 1e-9], [2000], [2001 + 1e-9]])
    assert count_neighbours(X, 1.0)[:, 0].tolist() == [2, 2, 1, 1]


def test_asymmetric_coefficients_are_translation_invariant():
    X = make_blobs(600, 4, random_state=0)[0]
    np.testing.assert_array_equal(asymmetric_coefficients(X + 1e8, 1.0), asymmetric_coefficients(X, 1.0))


def test_count_neighbours_accepts_more_duplicates_than_leaf_size():
    assert (count_neighbours(np.ones((700, 2)), 0.1) == 700).all()


def test_asymmetric_coefficients_treat_weights_as_repeated_samples():
    X, counts = make_blobs(80, 2, random_state=0)[0], np.random.default_rng(0).integers(1, 4, 80)
    expected = asymmetric_coefficients(np.repeat(X, counts, axis=0), 1.0)
    np.testing.assert_allclose(
        np.repeat(asymmetric_coefficients(X, 1.0, sample_weight=counts), counts), expected
    )


@pytest.mark.parametrize(("n_samples", "tolerance"), [(100, 1e-12), (1500, 0.03)])
def test_choose_tau_returns_five_percent_quantile_of_non_zero_distances(n_samples, tolerance):
    X = make_blobs(n_samples, 3, random_state=0)[0]
    X[: n_samples // 2] = X[0]
    distances = pdist(X)
    expected = np.quantile(distances[distances > 0], 0.05)
    assert choose_tau(X, np.random.default_rng(0)) == pytest.approx(expected, rel=tolerance)


def test_measure_density_estimates_counts_from_subsample_and_adds_note():
    X, rng = make_blobs(20_000, 3, random_state=0)[0], np.random.default_rng(0)
    exact_density, estimate = measure_density(X, 1.0, rng), measure_density(X, 1.0, rng, exact_rows=10_000)
    assert np.abs(estimate.coefficients - exact_density.coefficients).mean() < 0.03
    assert estimate.counts.mean() == pytest.approx(exact_density.counts.mean(), rel=0.02)
    assert "sample" in estimate.notes[0]
    assert exact_density.notes == []


def test_measure_density_adds_note_for_constant_coefficients():
    assert "equal" in measure_density(np.eye(5), 10, np.random.default_rng(0)).notes[0]


@pytest.mark.parametrize("tau", [0, -1, np.nan, "big", None])
def test_asymmetric_coefficients_reject_invalid_tau(tau):
    with pytest.raises(InputError, match="tau must be"):
        asymmetric_coefficients(np.eye(3), tau)
