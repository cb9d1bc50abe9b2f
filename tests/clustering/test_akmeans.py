import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from asom_cli import AsymmetricKMeans, InputError
from asom_cli.clustering.akmeans_equations import assign_clusters_sequentially


def compute_squared_similarity(model, point, centre):
    squared_distance = np.sum((point - centre) ** 2)
    return (
        np.exp(-squared_distance / (2 * model.scale_))
        if model.similarity == "gaussian"
        else (model.scale_ - squared_distance) ** 2
    )


@pytest.mark.parametrize(
    ("similarity", "with_eta"), [("gaussian", True), ("gaussian", False), ("linear", False), ("linear", True)]
)
def test_akmeans_satisfies_eq_3_and_9_to_11(similarity, with_eta):
    X = make_blobs([50, 40, 45], 2, centers=[(0, 0), (9, 0), (4, 8)], random_state=0)[0]
    rho = np.array([sum(np.linalg.norm(x - other_sample) <= 1 for other_sample in X) for x in X])
    model = AsymmetricKMeans(
        3, similarity=similarity, cluster_coefficients=with_eta, tau=1, random_state=0
    ).fit(X)
    a, labels, centres = rho / rho.max(), model.labels_, model.cluster_centers_

    eta = [np.sum(labels == j) / rho.max() if with_eta else 1 for j in range(len(centres))]
    assert model.eta_ == pytest.approx(eta)
    for x, label in zip(X, labels, strict=True):
        assert label == np.argmax(
            [eta[j] * compute_squared_similarity(model, x, centroid) for j, centroid in enumerate(centres)]
        )

    def compute_cluster_energy(j, centre):
        return sum(
            a[z] * eta[j] * compute_squared_similarity(model, X[z], centre)
            for z in np.flatnonzero(labels == j)
        )

    for j, centre in enumerate(centres):
        for step in ((0.01, 0), (-0.01, 0), (0, 0.01), (0, -0.01)):
            assert compute_cluster_energy(j, centre + step) < compute_cluster_energy(j, centre)
    assert model.energy_[-1] == pytest.approx(
        sum(compute_cluster_energy(j, centre) for j, centre in enumerate(centres))
    )


def test_akmeans_eta_moves_boundary_towards_small_cluster():
    """With 1,000 and 100 samples, η moves the boundary from the midpoint towards the small cluster."""
    X, true_labels = make_blobs([1000, 100], 2, centers=[(0, 0), (4.5, 0)], random_state=0)
    with_eta, without_eta = (
        AsymmetricKMeans(2, cluster_coefficients=use_eta, random_state=0).fit(X) for use_eta in (True, False)
    )
    assert np.bincount(with_eta.labels_).max() > np.bincount(without_eta.labels_).max()
    assert adjusted_rand_score(true_labels, with_eta.labels_) > adjusted_rand_score(
        true_labels, without_eta.labels_
    )

    def find_boundary(model):
        line = np.column_stack([np.linspace(0, 4.5, 451), np.zeros(451)])
        return line[np.flatnonzero(np.diff(model.predict(line)))[0], 0]

    assert find_boundary(without_eta) == pytest.approx(2.25, abs=0.2)
    # The boundary is where log n − d²/2v is equal for both clusters.
    assert find_boundary(with_eta) - find_boundary(without_eta) == pytest.approx(
        with_eta.scale_ * np.log(10) / 4.5, abs=0.1
    )


def test_akmeans_linear_reports_collapse_and_gaussian_keeps_n_clusters():
    X = make_blobs([600, 60, 30], 2, centers=[(0, 0), (5, 0), (0, 5)], random_state=0)[0]
    linear_model = AsymmetricKMeans(3, similarity="linear", random_state=0).fit(X)
    assert linear_model.n_clusters_ < 3
    assert "absorbed" in linear_model.notes_[0]
    assert AsymmetricKMeans(3, random_state=0).fit(X).n_clusters_ == 3


def test_akmeans_scale_is_half_the_weighted_kmeans_variance():
    X, true_labels = make_blobs(200, 2, centers=[(0, 0), (30, 0)], random_state=0)
    a = np.random.default_rng(0).uniform(0.1, 1, 200)
    squared_distance = [
        np.sum((x - X[true_labels == label].mean(axis=0)) ** 2)
        for x, label in zip(X, true_labels, strict=True)
    ]
    model = AsymmetricKMeans(2, random_state=0).fit(X, coefficients=a)
    assert model.scale_ == pytest.approx(np.average(squared_distance, weights=a) / 2)


def test_akmeans_centroids_match_for_wide_dense_and_sparse_input():
    X = make_blobs(30, 200, centers=3, random_state=0)[0]
    in_span, as_sparse = (AsymmetricKMeans(3, random_state=0).fit(rows) for rows in (X, sparse.csr_array(X)))
    np.testing.assert_allclose(
        in_span.cluster_centers_[in_span.labels_], as_sparse.cluster_centers_[as_sparse.labels_], atol=1e-5
    )


def test_akmeans_subsampled_selection_matches_full_selection(monkeypatch):
    X = make_blobs([900, 300, 60], 2, centers=[(0, 0), (6, 0), (3, 7)], random_state=0)[0]
    unsampled_model = AsymmetricKMeans(3, random_state=0).fit(X)
    monkeypatch.setattr("asom_cli.clustering.akmeans.SELECTION_MAX_SAMPLES", 200)
    sampled_model = AsymmetricKMeans(3, random_state=0).fit(X)
    assert adjusted_rand_score(unsampled_model.labels_, sampled_model.labels_) == 1
    assert sampled_model.energy_[-1] == pytest.approx(unsampled_model.energy_[-1], rel=1e-4)
    assert "sample of 200" in sampled_model.notes_[0]


@pytest.mark.parametrize("seed", range(5))
def test_assign_clusters_sequentially_matches_reference_loop(seed):
    rng = np.random.default_rng(seed)
    similarity, labels, weights = (
        rng.uniform(size=(700, 4)),
        rng.integers(4, size=700),
        rng.integers(1, 9, 700),
    )
    # Most samples keep their label, so that some lookahead windows contain no reassignment.
    similarity[np.arange(700), labels] += rng.uniform(size=700) > 0.3**seed
    expected = labels.copy()
    for row in range(700):
        expected[row] = np.argmax([weights[expected == j].sum() * similarity[row, j] for j in range(4)])
    assert assign_clusters_sequentially(np.log(similarity), labels, weights).tolist() == expected.tolist()


def test_akmeans_random_init_needs_more_restarts_than_kmeans_init():
    X, true_labels = make_blobs(
        240, 2, centers=[(x, y) for x in (0, 30, 60) for y in (0, 30)], random_state=0
    )

    def check_recovery_by_seed(**settings):
        fitted_models = (AsymmetricKMeans(6, random_state=seed, **settings).fit(X) for seed in range(5))
        return [adjusted_rand_score(true_labels, fit.labels_) == 1 for fit in fitted_models]

    assert all(check_recovery_by_seed(restarts=1))
    assert not all(check_recovery_by_seed(init="random", restarts=1))
    assert all(check_recovery_by_seed(init="random", restarts=200, keep="start"))


def test_akmeans_keep_start_ignores_higher_energy_run():
    X = np.random.default_rng(1).uniform(size=(120, 2))
    by_energy, by_inertia = (
        AsymmetricKMeans(5, keep=keep_criterion, random_state=0).fit(X)
        for keep_criterion in ("energy", "start")
    )
    assert by_energy.scale_ == by_inertia.scale_ and by_energy.energy_[-1] > 1.01 * by_inertia.energy_[-1]


def test_akmeans_variance_factor_multiplies_scale():
    X = make_blobs(100, 2, centers=[(0, 0), (30, 0)], random_state=0)[0]
    default_model, scaled_model = (
        AsymmetricKMeans(2, variance_factor=factor, random_state=0).fit(X) for factor in (1, 4)
    )
    assert scaled_model.scale_ == pytest.approx(4 * default_model.scale_)


@pytest.mark.parametrize(
    "setting", [{"init": "pca"}, {"keep": "all"}, {"eta_update": "never"}, {"variance_factor": 0}]
)
def test_akmeans_error_names_invalid_parameter(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        AsymmetricKMeans(2, **setting).fit(np.eye(4))
