import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import special_ortho_group
from sklearn.datasets import make_blobs

from asom_cli import SOM, asymmetric_coefficients
from asom_cli.numeric import nearest_centroids
from asom_cli.som.initialization import initialize_prototypes
from asom_cli.som.lattice import Lattice

X = make_blobs(240, 4, centers=3, random_state=0)[0]
INITIAL_PROTOTYPES = np.random.default_rng(1).normal(scale=4, size=(20, 4))


def build_som(**params):
    return SOM(
        (4, 5), **{"init": INITIAL_PROTOTYPES, "sigma": (2.0, 0.8), "epochs": 4, "sampling": False} | params
    )


def compute_gaussian_kernel(positions, sigma):
    return np.exp(-cdist(positions, positions, "sqeuclidean") / (2 * sigma**2))


def find_reference_bmus(data, a, prototypes):
    """Return the neuron of highest asymmetric similarity to each sample (eq. 6, 7)."""
    C = cdist(data, np.vstack([data, prototypes]), "sqeuclidean").max()
    return [
        np.argmax([a_i * (C - np.sum((x - w) ** 2)) for w in prototypes])
        for x, a_i in zip(data, a, strict=True)
    ]


def compute_reference_energy(a, bmus, h, prototypes, C):
    """Return the energy of eq. 8. With a = 1 and C = 0 it is the negative of eq. 4."""
    return sum(
        h[r, s] * a[i] * (C - np.sum((X[i] - w) ** 2))
        for i, r in enumerate(bmus)
        for s, w in enumerate(prototypes)
    )


@pytest.mark.parametrize("lattice_kind", ["hex", "rect"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_batch_training_matches_reference_loop(lattice_kind, dtype):
    a, prototypes = asymmetric_coefficients(X, 2.0), INITIAL_PROTOTYPES
    for sigma in np.geomspace(2.0, 0.8, 4):
        h, bmus = (
            compute_gaussian_kernel(Lattice(4, 5, lattice_kind).positions, sigma),
            find_reference_bmus(X, a, prototypes),
        )
        prototypes = np.array([np.average(X, axis=0, weights=a * h[bmus, s]) for s in range(20)])
    som = build_som(lattice=lattice_kind).fit(X.astype(dtype), sample_weight=a)
    np.testing.assert_allclose(som.prototypes_, prototypes, atol=1e-4 if dtype == np.float32 else 1e-9)


@pytest.mark.parametrize("asymmetric", [False, True], ids=["eq. 4", "eq. 8"])
def test_epoch_optimizes_energy_for_fixed_bmus(asymmetric):
    a, C = (asymmetric_coefficients(X, 2.0), 1000.0) if asymmetric else (np.ones(len(X)), 0.0)
    som = build_som(epochs=1).fit(X, sample_weight=a)
    bmus, h = find_reference_bmus(X, a, INITIAL_PROTOTYPES), compute_gaussian_kernel(som.positions_, 0.8)
    max_energy = compute_reference_energy(a, bmus, h, som.prototypes_, C)
    for perturbation in np.random.default_rng(0).normal(scale=1e-3, size=(2, 20, 4)):
        assert compute_reference_energy(a, bmus, h, som.prototypes_ + perturbation, C) < max_energy
        assert compute_reference_energy(a, bmus, h, som.prototypes_ - perturbation, C) < max_energy


def test_eq_5_approximates_eq_4_on_trained_map():
    """The kernel h weights both terms, instead of the paper's factor K."""
    som = SOM((10, 10), random_state=0).fit(X)
    (bmus, distances), h, w = som.locate(X), compute_gaussian_kernel(som.positions_, 1), som.prototypes_
    exact_energy = (h[bmus] * cdist(X, w, "sqeuclidean")).sum()
    approximation = (h[bmus] * (distances[:, None] ** 2 + cdist(w, w, "sqeuclidean")[bmus])).sum()
    assert approximation == pytest.approx(exact_energy, rel=0.25)


def test_integer_weights_equal_repeated_samples_and_constant_weights_equal_none():
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    expected = build_som().fit(np.repeat(X, counts, axis=0)).prototypes_
    np.testing.assert_allclose(build_som().fit(X, sample_weight=counts).prototypes_, expected, atol=1e-9)
    tiny_weights = np.full(len(X), 1e-200)
    np.testing.assert_allclose(
        build_som().fit(X, sample_weight=tiny_weights).prototypes_, build_som().fit(X).prototypes_
    )


@pytest.mark.parametrize("n_features", [20, 300])
@pytest.mark.parametrize("init", ["pca", "sample", "range"])
def test_sparse_input_matches_dense_input(n_features, init):
    samples = sparse.random_array((200, n_features), density=0.2, format="csr", rng=0)
    som = SOM((4, 4), init=init, epochs=3, random_state=0)
    expected = som.fit(samples.toarray()).prototypes_, som.quantization_error(samples.toarray())
    np.testing.assert_allclose(som.fit(samples).prototypes_, expected[0], atol=1e-5)
    assert som.quantization_error(samples) == pytest.approx(expected[1], rel=1e-5)


def measure_peak_bytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_fit_does_not_densify_sparse_input():
    samples = sparse.random_array((4_000, 20_000), density=0.001, format="csr", rng=0)
    assert measure_peak_bytes(
        lambda: SOM((3, 3), epochs=2).fit(samples).quantization_error(samples)
    ) < 0.05 * 8 * np.prod(samples.shape)


def test_fit_reads_memory_mapped_input_in_chunks(tmp_path):
    np.save(tmp_path / "samples.npy", np.random.default_rng(0).random((400_000, 100), np.float32))
    samples = np.load(tmp_path / "samples.npy", mmap_mode="r")
    som = SOM((10, 10), epochs=2, n_jobs=1)
    assert (
        measure_peak_bytes(
            lambda: (som.fit(samples), som.quantization_error(samples), som.topographic_error(samples))
        )
        < samples.nbytes / 4
    )


def test_pca_initialization_spans_first_two_components_and_is_equivariant():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(500, 5)) * [9, 4, 0.5, 0.3, 0.1] @ special_ortho_group.rvs(5, random_state=0)
    prototypes = initialize_prototypes(data, Lattice(3, 8), "pca", rng)
    components = np.linalg.svd(data - data.mean(axis=0), full_matrices=False)[2]
    pca_scores = (prototypes - data.mean(axis=0)) @ components.T
    assert pca_scores.std(axis=0) == pytest.approx([9, 4, 0, 0, 0], rel=0.1, abs=1e-9)
    assert abs(np.corrcoef(pca_scores[:, 0], Lattice(3, 8).positions[:, 0])[0, 1]) == pytest.approx(1)
    np.testing.assert_allclose(
        initialize_prototypes(3 * data + 100, Lattice(3, 8), "pca", rng), 3 * prototypes + 100
    )


def test_quantization_error_is_mean_bmu_distance():
    som = SOM((1, 1)).fit([[0.0, 0.0]])
    assert som.quantization_error([[3, 4], [0, 1]]) == 3


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e8), (1e-25, 0), (1e25, 0)])
def test_bmus_are_invariant_to_translation_and_scale(scale, shift):
    expected = SOM((5, 5), random_state=0).fit(X).predict(X)
    X_transformed = X * scale + shift
    assert (SOM((5, 5), random_state=0).fit(X_transformed).predict(X_transformed) == expected).all()


def test_nearest_centroids_are_exact_in_compact_distant_clusters():
    rng = np.random.default_rng(0)
    samples, prototypes = (
        rng.normal(size=(n_rows, 3)) + np.repeat([0, 1e5], n_rows // 2)[:, None] for n_rows in (400, 40)
    )
    assert (
        nearest_centroids.find_nearest_centroids(samples, prototypes)
        == cdist(samples, prototypes).argmin(axis=1)
    ).all()


def test_cosine_metric_applies_to_fit_predict_and_quantization_error():
    som = SOM((4, 4), metric="cosine", random_state=0).fit(X)
    X_rescaled = X * np.random.default_rng(0).uniform(0.1, 10, (len(X), 1))
    assert (som.predict(X_rescaled) == cdist(X, som.prototypes_, "cosine").argmin(axis=1)).all()
    assert som.quantization_error(X_rescaled) == pytest.approx(som.quantization_error(X))
    np.testing.assert_allclose(np.linalg.norm(som.prototypes_, axis=1), 1)


@pytest.mark.parametrize("non_finite_value", [np.nan, np.inf])
def test_fit_rejects_non_finite_values(non_finite_value):
    with pytest.raises(ValueError, match=r"NaN|infinity"):
        SOM().fit(np.vstack([X, np.full(4, non_finite_value)]))


@pytest.mark.parametrize(
    "data",
    [
        X,
        X[:5],
        X[:1],
        X[:, :1],
        np.ones((30, 3)),
        np.column_stack([X, np.ones(len(X))]),
        sparse.csr_array((9, 200)),
    ],
    ids=[
        "blobs",
        "five samples",
        "one sample",
        "one feature",
        "equal samples",
        "constant feature",
        "sparse zeros",
    ],
)
@pytest.mark.parametrize(
    "params", [{"epochs": 1}, {"sigma": (0.01, 0.01)}, {"neighbourhood": "step"}], ids=str
)
def test_degenerate_input_gives_finite_prototypes(data, params):
    assert np.isfinite(SOM((20, 20), **{"epochs": 3} | params).fit(data).prototypes_).all()


def test_fit_depends_on_random_state_but_not_on_n_jobs_or_global_state():
    data, global_state = np.random.default_rng(0).normal(size=(80_000, 3)), np.random.get_state()[1].copy()  # noqa: NPY002
    one_thread, two_threads, other_seed = (
        SOM((6, 6), epochs=3, random_state=seed, n_jobs=n_jobs).fit(data)
        for seed, n_jobs in [(0, 1), (0, 2), (1, 2)]
    )
    SOM((2, 2)).fit(X)
    assert np.array_equal(one_thread.prototypes_, two_threads.prototypes_)
    assert not np.array_equal(one_thread.prototypes_, other_seed.prototypes_)
    assert np.array_equal(global_state, np.random.get_state()[1])  # noqa: NPY002


def test_block_sizes_affect_only_rounding(monkeypatch):
    data = np.random.default_rng(0).normal(size=(5_000, 4))
    expected = build_som().fit(data).prototypes_
    monkeypatch.setattr(nearest_centroids, "SCORE_BLOCK_ELEMENTS", 400)
    monkeypatch.setattr(nearest_centroids, "CHUNK_MULTIPLICATIONS", 1)
    np.testing.assert_allclose(build_som().fit(data).prototypes_, expected, atol=1e-9)


def test_subsampled_fit_uses_last_sample_and_preserves_quantization_error():
    data = make_blobs(20_000, 4, centers=5, random_state=0)[0]
    subsampled_som = build_som(sampling=True, random_state=0, epochs=10)
    original_prototypes = subsampled_som.fit(data).prototypes_
    assert subsampled_som.quantization_error(data) < 1.02 * build_som(epochs=10).fit(data).quantization_error(
        data
    )
    data[-1] += 1
    assert not np.array_equal(subsampled_som.fit(data).prototypes_, original_prototypes)


def test_partial_fit_accumulates_batches():
    som = SOM((1, 1)).partial_fit(X[:50]).partial_fit(X[50:], sample_weight=np.full(190, 2.0))
    assert som.prototypes_[0] == pytest.approx(np.average(X, axis=0, weights=[1] * 50 + [2] * 190))
    incremental_som = SOM((4, 4), random_state=0)
    for batch in np.array_split(X, 3):
        incremental_som.partial_fit(batch)
    assert incremental_som.quantization_error(X) < 1.1 * SOM((4, 4), random_state=0).fit(
        X
    ).quantization_error(X)


def test_transform_returns_distances_to_all_prototypes():
    som = build_som().fit(X)
    np.testing.assert_allclose(som.transform(X), cdist(X, som.prototypes_), atol=1e-7)
