import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn import cluster
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from asom_cli.clustering import dbscan
from asom_cli.clustering.dbscan import DBSCAN
from asom_cli.clustering.gmm import GaussianMixture
from asom_cli.clustering.kmeans import KMeans
from asom_cli.numeric.arrays import to_dense

BLOBS, TRUE_LABELS = make_blobs(
    300, 3, centers=[(0, 0, 0), (12, 0, 0), (0, 12, 0), (0, 0, 12)], random_state=0
)


@pytest.mark.parametrize("clusterer", [KMeans, GaussianMixture, DBSCAN])
@pytest.mark.parametrize("k", [4, None])
def test_baselines_recover_blobs_with_and_without_n_clusters(clusterer, k):
    assert adjusted_rand_score(TRUE_LABELS, clusterer(k, random_state=0).fit_predict(BLOBS)) > 0.97


def test_gmm_is_scale_invariant():
    assert adjusted_rand_score(TRUE_LABELS, GaussianMixture(4, random_state=0).fit_predict(BLOBS * 1e-6)) == 1


def test_gmm_selects_covariance_type_by_bic():
    X_correlated = np.vstack(
        [BLOBS[TRUE_LABELS == 0] @ [[3, 3, 0], [0, 0.3, 0], [0, 0, 1]], BLOBS[TRUE_LABELS == 1] + 20]
    )
    assert GaussianMixture(4, random_state=0).fit(BLOBS).covariance_type_ == "spherical"
    assert GaussianMixture(2, random_state=0).fit(X_correlated).covariance_type_ == "full"


@pytest.mark.parametrize(
    ("covariance_type", "factors", "covariances"),
    [
        ("spherical", [1, 0.5], [1, 4]),
        ("diag", [[1, 0.5], [0.25, 1]], [[1, 4], [16, 1]]),
        ("tied", [[1, -1], [0, 1]], [[[1, 1], [1, 2]]] * 2),
        ("full", [[[1, -1], [0, 1]], [[0.5, 0], [0, 1]]], [[[1, 1], [1, 2]], [[4, 0], [0, 1]]]),
    ],
)
def test_gmm_predict_from_stored_arrays_matches_scipy_densities(covariance_type, factors, covariances):
    """`predict` sets fitted attributes of scikit-learn's mixture, so this fails if their names or meaning change."""
    model = GaussianMixture(1, restarts=1, random_state=0).fit(BLOBS[:20, :2])
    model.weights_, model.means_ = np.array([0.7, 0.3]), np.array([[0.0, 0], [2, 1]])
    model.covariance_type_, model.precisions_cholesky_ = covariance_type, np.array(factors, float)
    offsets = np.random.default_rng(0).uniform(-5, 5, (500, 2))
    densities = [
        weight * multivariate_normal(mean, covariance).pdf(offsets)
        for weight, mean, covariance in zip(model.weights_, model.means_, covariances, strict=True)
    ]
    np.testing.assert_array_equal(model.predict(model.origin_ + offsets), np.argmax(densities, axis=0))


def test_gmm_uses_sample_weight():
    model = GaussianMixture(1, random_state=0).fit([[0.0], [10.0]], sample_weight=[3, 1])
    assert model.cluster_centers_[0, 0] == pytest.approx(2.5)


def test_gmm_reduces_wide_sparse_input_and_adds_note():
    X = sparse.random_array((150, 400), density=0.05, format="csr", rng=0)
    model = GaussianMixture(2, restarts=1, random_state=0).fit(X)
    assert model.notes_ == ["Reduced from 400 features to 50 by truncated SVD."]


@pytest.mark.parametrize("seed", range(3))
def test_dbscan_search_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(300, 2)), rng.integers(1, 5, 300).astype(float)
    for setting in list(dbscan._evaluate_settings(dbscan._find_neighbour_pairs(X), weights))[seed::3]:
        model = cluster.DBSCAN(setting.radius, min_samples=int(setting.min_weight))
        labels = model.fit_predict(X, sample_weight=weights)
        assert setting.n_clusters == labels.max() + 1
        assert setting.noise_fraction == pytest.approx(np.average(labels < 0, weights=weights))


def test_dbscan_predict_uses_nearest_core_within_radius():
    X, true_labels = make_moons(300, noise=0.04, random_state=0)
    model = DBSCAN(2).fit(X)
    assert adjusted_rand_score(true_labels, model.labels_) == 1
    assert model.predict([X[0] + 0.001, [9, 9]]).tolist() == [model.labels_[0], -1]


def test_dbscan_on_subsample_labels_all_samples_and_adds_note(monkeypatch):
    monkeypatch.setattr(dbscan, "FIT_MAX_SAMPLES", 150)
    model = DBSCAN(4, random_state=0).fit(BLOBS)
    assert adjusted_rand_score(TRUE_LABELS, model.labels_) > 0.9
    assert "sample of 150" in model.notes_[0]


def test_dbscan_separates_two_distinct_values():
    assert DBSCAN(2).fit_predict(np.repeat([[0.0], [1.0]], 20, axis=0)).tolist() == [0] * 20 + [1] * 20


def test_dbscan_radius_is_robust_to_outlier():
    labels = DBSCAN(4, random_state=0).fit_predict(np.vstack([BLOBS, [1e9, 0, 0]]))
    assert adjusted_rand_score(TRUE_LABELS, labels[:-1]) > 0.97
    assert labels[-1] == -1


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_dbscan_blockwise_predict_matches_brute_force(monkeypatch, container):
    monkeypatch.setattr(dbscan, "MAX_DENSE_ELEMENTS", 40)
    rng = np.random.default_rng(0)
    X = np.vstack([rng.uniform(size=(300, 2)), rng.uniform(size=(40, 2)) * 0.3 + [1.15, 0]])
    model, X_new = DBSCAN(2).fit(container(X)), rng.uniform(-0.3, 1.7, (2000, 2))
    distances = cdist(X_new, to_dense(model.cores_))
    expected = np.where(
        distances.min(axis=1) <= model.radius_, model.core_labels_[distances.argmin(axis=1)], -1
    )
    assert set(expected) == {-1, 0, 1}
    assert model.predict(container(X_new)).tolist() == expected.tolist()
