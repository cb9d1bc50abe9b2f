"""The optimized training paths agree with the reference batch record_mean."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from asom_cli import SOM
from asom_cli.numeric.low_rank import compute_interpolative_decomposition, compute_principal_components
from asom_cli.numeric.nearest_centroids import NearestCentroidSearch, find_nearest_centroids
from asom_cli.som.batch import BatchTrainer
from asom_cli.som.initialization import initialize_prototypes
from asom_cli.som.lattice import Lattice
from asom_cli.som.sampling import SubsampledTrainer
from asom_cli.som.sufficient_statistics import DualSpace, PrimalSpace


def train_reference_batch_som(X, weights, prototypes, lattice, sigmas, use_step_kernel=False):
    """Return the prototypes, and the quantization error at the start of sampling epoch."""
    lattice_distances, prototypes, history = (
        cdist(lattice.positions, lattice.positions),
        prototypes.copy(),
        [],
    )
    for sigma in sigmas:
        distances = cdist(X, prototypes)
        history.append(distances.min(axis=1).mean())
        h = (
            lattice_distances <= sigma * 1.001
            if use_step_kernel
            else np.exp(-(lattice_distances**2) / (2 * sigma**2))
        )
        sample_weights = h[:, distances.argmin(axis=1)] * weights
        is_updated = sample_weights.sum(axis=1) > 0
        prototypes[is_updated] = (
            sample_weights[is_updated] @ X / sample_weights[is_updated].sum(axis=1, keepdims=True)
        )
    return prototypes, history


def make_manifold(n_samples, n_features, seed=0):
    """Return noisy samples from a manifold 2-D manifold in `n_features` dimensions."""
    rng = np.random.default_rng(seed)
    manifold = np.sin(
        rng.uniform(-1, 1, (n_samples, 2)) @ rng.normal(size=(2, n_features)) * 2 + np.arange(n_features)
    )
    return manifold + rng.normal(scale=0.3, size=manifold.shape)


@pytest.mark.parametrize("use_step_kernel", [False, True], ids=["gaussian", "step with unreached neurons"])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 1e8), (1e-25, 0), (1e25, 0)])
def test_dual_training_matches_reference_loop(use_step_kernel, scale, shift):
    rng, X = np.random.default_rng(0), make_manifold(12 if use_step_kernel else 60, 3_000)
    weights, init = rng.uniform(0.1, 1, len(X)), rng.normal(size=(42, 3_000))
    assert DualSpace.is_cheaper(*X.shape, 42, 5)
    sigma = (0.9, 0.5) if use_step_kernel else (3, 1)
    expected, history = train_reference_batch_som(
        X, weights, init, Lattice(6, 7), np.geomspace(*sigma, 5), use_step_kernel
    )
    som = SOM(
        (6, 7),
        epochs=5,
        sigma=sigma,
        init=init * scale + shift,
        neighbourhood="step" if use_step_kernel else "gaussian",
    )
    som.fit(X * scale + shift, sample_weight=weights)
    np.testing.assert_allclose((som.prototypes_ - shift) / scale, expected, atol=1e-6)
    np.testing.assert_allclose(som.history_ / scale, history, rtol=1e-3)


def test_dual_training_is_exact_in_compact_distant_clusters():
    X = make_manifold(40, 200) + np.repeat([0, 1e4], 20)[:, None]
    expected, _ = train_reference_batch_som(
        X, np.ones(40), X[::4], Lattice(1, 10), [0.3] * 3, use_step_kernel=True
    )
    som = SOM((1, 10), epochs=3, sigma=(0.3, 0.3), init=X[::4], neighbourhood="step")
    np.testing.assert_allclose(som.fit(X).prototypes_, expected, atol=1e-6)


@pytest.mark.parametrize(
    "convert", [np.asarray, sparse.csr_array, lambda X: X + 1e4], ids=["dense", "sparse", "far"]
)
def test_interpolated_search_finds_exact_bmus_of_smooth_map(convert):
    X = convert(make_manifold(3_000, 400))
    prototypes = SOM((10, 10), epochs=2, sigma=(5, 3), random_state=0).fit(X).prototypes_
    search = NearestCentroidSearch(prototypes, X, n_queries=3_000)
    assert search.score_matrix.shape[1] < 50
    distances = cdist(X.toarray() if sparse.issparse(X) else X, prototypes)
    bmu_distances = distances[np.arange(3_000), search.find_k_nearest(X, 1, 1)[0]]
    np.testing.assert_allclose(bmu_distances, distances.min(axis=1), rtol=1e-5)


def test_interpolative_decomposition_rejects_rank_deficient_sketch():
    # The sketch sums columns 0 and 20 into one column.
    vectors = np.zeros((20, 100))
    vectors[:, [0, 20]] = np.random.default_rng(0).normal(size=(20, 2))
    assert compute_interpolative_decomposition(vectors, 10) is None
    row_indices, coefficients = compute_interpolative_decomposition(vectors[:, :21], 10)
    np.testing.assert_allclose(coefficients.T @ vectors[row_indices], vectors, atol=1e-9)


def test_search_with_csc_cache_finds_exact_bmus():
    X, csc_cache = np.maximum(make_manifold(3_000, 40), 0), {}
    for prototypes in (X[:250], X[250:500]):
        samples = sparse.csr_array(X)
        bmus = NearestCentroidSearch(prototypes, samples).find_k_nearest(samples, 1, 2, csc_cache)[0]
        assert csc_cache and (bmus == cdist(X, prototypes).argmin(axis=1)).all()


def test_search_finds_exact_bmus_for_sparse_input_far_from_origin():
    X = np.column_stack([make_manifold(300, 5), np.full(300, 123456.7)])
    assert (find_nearest_centroids(sparse.csr_array(X), X[:30]) == cdist(X, X[:30]).argmin(axis=1)).all()


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(6, 200), (200, 6), (300, 200)])
def test_principal_components_match_svd(convert, shape):
    X = make_manifold(*shape) * (1 + 20 / (1 + np.arange(shape[1]) ** 2)) + 3
    _, values, vectors = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    mean, components, deviations = compute_principal_components(convert(X), 8, 5)
    np.testing.assert_allclose(mean, X.mean(axis=0))
    np.testing.assert_allclose(np.abs(components[:2] @ vectors[:2].T), np.eye(2), atol=1e-3)
    np.testing.assert_allclose(deviations[:2], values[:2] / np.sqrt(len(X) - 1), rtol=1e-3)


@pytest.mark.parametrize("init", ["pca", "sample", "range"])
@pytest.mark.parametrize("dataset", ["manifold", "blobs", "high-dimensional blobs"])
def test_subsampling_raises_quantization_error_by_at_most_one_percent(dataset, init):
    blobs = make_blobs(4_000, 200 if dataset == "high-dimensional blobs" else 50, centers=14, random_state=0)[
        0
    ]
    X = (make_manifold(4_000, 200) if dataset == "manifold" else blobs).astype(np.float32)
    for seed in range(2):
        subsampled_som, full_som = (
            SOM((9, 9), epochs=10, init=init, sampling=sampling, random_state=seed).fit(X)
            for sampling in (True, False)
        )
        assert subsampled_som.quantization_error(X) < 1.01 * full_som.quantization_error(X)
        np.testing.assert_allclose(subsampled_som.history_[-4:], full_som.history_[-4:], rtol=0.15)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, lambda X: (X + 1e3).astype(np.float32)])
@pytest.mark.parametrize("n_features", [10, 200])
def test_final_statistics_after_subsampling_cover_all_samples(convert, n_features):
    rng, lattice = np.random.default_rng(0), Lattice(8, 8)
    X, weights = convert(make_manifold(3_000, n_features)), rng.uniform(0.5, 1, 3_000)
    trainer = BatchTrainer(lattice, "gaussian", False, 1)
    subsampled_trainer = SubsampledTrainer(lambda *args: trainer.update_prototypes(*args)[0], True, rng)
    space = PrimalSpace(X, initialize_prototypes(X, lattice, "pca", rng), 1)
    prototypes, _, statistics = subsampled_trainer.run_early_epochs(space, weights, np.geomspace(4, 1, 10))
    X = X.toarray() if sparse.issparse(X) else X
    sample_weights = np.eye(64)[cdist(X, prototypes).argmin(axis=1)].T * weights
    # A few samples may be equidistant from two prototypes, up to rounding.
    assert np.abs(statistics.weights - sample_weights.sum(axis=1)).sum() < 4
    has_same_weight = np.isclose(statistics.weights, sample_weights.sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(
        statistics.sums[has_same_weight], (sample_weights @ X)[has_same_weight], rtol=1e-5, atol=1e-6
    )


def test_importance_sampling_is_unbiased_and_reduces_variance_for_heavy_tail():
    rng = np.random.default_rng(0)
    X = rng.lognormal(sigma=2, size=(5_000, 1))
    means = []

    def record_mean(prototypes, statistics, sigma):
        means.append(statistics.sums.sum() / statistics.weights.sum())
        return prototypes

    space = PrimalSpace(X, X[:9], 1).to_centred_space(np.arange(len(X)))
    SubsampledTrainer(record_mean, True, rng)._run_epochs(
        space, np.ones(len(X)), space.initial_prototypes, [1] * 200, [250] * 200
    )
    assert abs(np.mean(means)) < 0.02 * X.mean()
    assert np.std(means) < 0.5 * X.std() / np.sqrt(250)


@pytest.mark.parametrize("shape", [(8, 8), (1, 30), (30, 1), (6, 20)])
@pytest.mark.parametrize("init", ["pca", "sample", "range"])
def test_first_epoch_uses_all_samples_only_for_unordered_initialization(init, shape):
    X = make_manifold(2_000, 5)
    subsampled_som, full_som = (
        SOM(shape, lattice="rect", init=init, sampling=sampling, random_state=0).fit(X)
        for sampling in (True, False)
    )
    assert (subsampled_som.history_[0] == full_som.history_[0]) == (init != "pca")


@pytest.mark.parametrize("shape", [(150, 5_000), (3_000, 300), (3_000, 20)])
def test_prototypes_do_not_depend_on_n_jobs_or_sparse_format(shape):
    X = np.maximum(make_manifold(*shape), 0)
    one_thread, two_threads, from_sparse = (
        SOM((8, 8), epochs=8, random_state=0, n_jobs=n_jobs).fit(samples).prototypes_
        for n_jobs, samples in [(1, X), (2, X), (2, sparse.csr_array(X))]
    )
    assert np.array_equal(one_thread, two_threads)
    np.testing.assert_allclose(from_sparse, one_thread, atol=1e-2)


@pytest.mark.parametrize("X", [np.ones((2_000, 100)), np.ones((5, 300)), sparse.csr_array((2_000, 300))])
def test_prototypes_equal_constant_high_dimensional_input(X):
    np.testing.assert_allclose(SOM((6, 6), random_state=0).fit(X).prototypes_, X[0, 0])


@pytest.mark.parametrize(("n_samples", "is_subsampled"), [(9_999, False), (10_000, True)])
def test_subsampling_starts_at_100_000_elements(monkeypatch, n_samples, is_subsampled):
    monkeypatch.undo()
    X = make_manifold(n_samples, 10)
    subsampled_som, full_som = (
        SOM((8, 8), sampling=sampling, random_state=0).fit(X) for sampling in (True, False)
    )
    assert np.array_equal(subsampled_som.prototypes_, full_som.prototypes_) != is_subsampled
