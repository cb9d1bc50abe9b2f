import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from asom_cli import SOM, InputError
from asom_cli.som.lattice import Lattice


def train_reference_online_som(
    X, a, init, lattice, epochs, sigma, learning_rate, neighbourhood="gaussian", metric="euclidean"
):
    """Apply eq. 9.16 one sample at a time, in the sample order of random_state=0."""

    def normalize_for_metric(rows):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True) if metric == "cosine" else rows

    rng = np.random.default_rng(0)
    order = np.concatenate([rng.choice(len(X), len(X), replace=False) for _ in range(epochs)])
    X, W = normalize_for_metric(X), normalize_for_metric(init.copy())
    for i, step_sigma, alpha in zip(
        order, *np.geomspace(*zip(sigma, learning_rate, strict=True), len(order)).T, strict=True
    ):
        bmu = np.argmax(W @ X[i]) if metric == "cosine" else np.argmin(((W - X[i]) ** 2).sum(axis=1))
        offsets = np.abs(lattice.positions - lattice.positions[bmu])
        if lattice.toroidal:
            offsets = np.minimum(offsets, lattice.extent - offsets)
        distances = np.hypot(*offsets.T)
        h = (
            np.exp(-(distances**2) / (2 * step_sigma**2))
            if neighbourhood == "gaussian"
            else distances <= step_sigma * 1.001
        )
        W = normalize_for_metric(W + (alpha * a[i] * h)[:, None] * (X[i] - W))
    return W


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("neighbourhood", ["gaussian", "step"])
@pytest.mark.parametrize("lattice", [Lattice(5, 3), Lattice(3, 4, "rect"), Lattice(4, 5, toroidal=True)])
def test_online_training_matches_reference_loop(container, metric, neighbourhood, lattice):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(70, 30)) * (rng.random((70, 30)) < 0.3)
    a, init = rng.uniform(0.1, 1, 70), rng.normal(size=(lattice.size, 30))
    a /= a.max()
    params = {"neighbourhood": neighbourhood, "metric": metric}
    som = SOM((lattice.rows, lattice.cols), lattice=lattice.kind, toroidal=lattice.toroidal, **params)
    som.set_params(training="online", epochs=3, sigma=(2, 0.6), init=init, random_state=0)
    expected = train_reference_online_som(X, a, init, lattice, 3, (2, 0.6), (0.5, 0.01), **params)
    np.testing.assert_allclose(som.fit(container(X), sample_weight=a).prototypes_, expected, atol=1e-8)


def test_online_training_is_exact_with_high_learning_rate_far_from_origin():
    rng = np.random.default_rng(2)
    X, init = rng.normal(size=(400, 3)), rng.normal(size=(9, 3))
    som = SOM((3, 3), training="online", epochs=1, sigma=(1, 0.5), learning_rate=(0.99, 0.9), random_state=0)
    expected = train_reference_online_som(X, np.ones(400), init, Lattice(3, 3), 1, (1, 0.5), (0.99, 0.9))
    np.testing.assert_allclose(
        som.set_params(init=init + 1e8).fit(X + 1e8).prototypes_ - 1e8, expected, atol=1e-6
    )


@pytest.mark.parametrize("init", ["range", "sample"])
@pytest.mark.parametrize("seed", range(3))
def test_online_training_maps_checkerboard_classes_to_contiguous_regions(init, seed):
    """The textbook's example 9.7: five classes on the dark squares of a 3×3 board, and a 6×6 map."""
    classes = np.repeat(np.arange(5), 80)
    corners = np.array([[0, 0], [2, 0], [1, 1], [0, 2], [2, 2]])
    X = corners[classes] + np.random.default_rng(seed).random((400, 2))
    som = SOM((6, 6), lattice="rect", training="online", init=init, random_state=seed).fit(X)
    counts = np.zeros((36, 5))
    np.add.at(counts, (som.predict(X), classes), 1)
    majority_classes = np.where(counts.any(axis=1), counts.argmax(axis=1), -1)
    is_adjacent = np.abs(som.positions_[:, None] - som.positions_).max(axis=2) <= 1
    for class_mask in majority_classes == np.arange(5)[:, None]:
        assert connected_components(is_adjacent[class_mask][:, class_mask])[0] == 1


def test_online_training_stops_early_within_tol():
    X = np.random.default_rng(0).normal(size=(60, 2))
    som = SOM((3, 3), training="online", epochs=60, sigma=(1, 1), learning_rate=(0.5, 1e-5), random_state=0)
    expected = som.fit(X).prototypes_
    assert len(som.history_) == 60
    assert len(som.set_params(tol=0.002).fit(X).history_) < 50
    np.testing.assert_allclose(som.prototypes_, expected, atol=0.02)


def test_partial_fit_uses_final_sigma_and_learning_rate():
    X = np.random.default_rng(0).normal(size=(50, 2))
    som = SOM((3, 3), training="online", epochs=2, random_state=0).fit(X)
    expected = train_reference_online_som(
        X + 1, np.ones(50), som.prototypes_, Lattice(3, 3), 1, (1, 1), (0.01, 0.01)
    )
    np.testing.assert_allclose(som.partial_fit(X + 1).prototypes_, expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("X", [np.zeros((40, 2)), np.ones((1, 3)), sparse.csr_array((40, 3))])
def test_online_training_gives_finite_prototypes_for_degenerate_input(X, metric):
    assert np.isfinite(SOM((2, 2), training="online", metric=metric, epochs=1).fit(X).prototypes_).all()


@pytest.mark.parametrize("invalid_params", [{"learning_rate": 0.5}, {"learning_rate": (1, 0.1)}, {"tol": -1}])
def test_online_training_names_invalid_parameter_in_error(invalid_params):
    with pytest.raises(InputError, match=next(iter(invalid_params))):
        SOM(training="online", **invalid_params).fit(np.eye(3))
