"""Properties of the additional clusterers: parameter search, prediction, weights and sub-quadratic memory."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from asom_cli import SOM, InputError, MapClustering
from asom_cli.clustering.shared.components import ComponentHierarchy
from asom_cli.methods.registry import CLUSTERERS, SAMPLE_ONLY_CLUSTERERS

NONCONVEX_METHODS = ["votes", "grid", "denclue"]
METHODS = [*NONCONVEX_METHODS, "clique", "divergence-kmeans", "ahierarchical", "adensity", "amixture"]


def make_three_blobs(n):
    return make_blobs(n, centers=[[10, 10], [24, 11], [16, 23]], random_state=0)


@pytest.mark.parametrize("name", [*NONCONVEX_METHODS, "kmeans"])
def test_fit_separates_nested_rings_except_with_kmeans(asom, tmp_path, name):
    X, true_labels = make_circles(600, noise=0.05, factor=0.5, random_state=0)
    pd.DataFrame(X, columns=["x", "y"]).to_csv(tmp_path / "rings.csv", index=False)
    assert asom("fit", "rings.csv", "--method", name, "--clusters", "2", "--out", "output").exit_code == 0
    score = adjusted_rand_score(true_labels, pd.read_csv(tmp_path / "output/labels.csv")["cluster"])
    assert score < 0.1 if name == "kmeans" else score >= 0.9


@pytest.mark.parametrize("name", NONCONVEX_METHODS)
@pytest.mark.parametrize(
    ("n", "noise", "z_scored"), [(200, 0.03, True), (1000, 0.07, False), (8000, 0.06, True)]
)
def test_nonconvex_methods_separate_rings_at_any_size_and_scale(name, n, noise, z_scored):
    X, true_labels = make_circles(n, noise=noise, factor=0.4, random_state=n)
    model = CLUSTERERS[name](2, random_state=0).fit(scale(X) if z_scored else X * 1e4 + 1e9)
    assert adjusted_rand_score(true_labels, model.labels_) >= 0.9


@pytest.mark.parametrize("k", [3, None])
@pytest.mark.parametrize("name", METHODS)
def test_clusterer_recovers_blobs_and_predicts_held_out_samples(name, k):
    X, true_labels = make_three_blobs(400)
    model = CLUSTERERS[name](k, random_state=0).fit(X[:300])
    np.testing.assert_array_equal(model.predict(X)[:300], model.labels_)
    assert adjusted_rand_score(true_labels[300:], model.predict(X[300:])) > 0.9
    assert model.n_clusters_ == 3


@pytest.mark.parametrize("space", ["lattice", "prototypes"])
@pytest.mark.parametrize("name", [name for name in METHODS if name not in SAMPLE_ONLY_CLUSTERERS])
def test_clusterer_recovers_blobs_from_som_neurons(name, space):
    X, true_labels = make_three_blobs(600)

    def compute_ari(seed):
        model = MapClustering(3, method=f"asom+{name}", som=SOM((14, 14)), space=space, random_state=seed)
        return adjusted_rand_score(true_labels, model.fit(X).labels_)

    if (name, space) == ("grid", "lattice"):
        # Samples are nearly uniform on a lattice, so cell densities are similar: the ARI is 0.5 to 1 by seed.
        assert np.mean([compute_ari(seed) for seed in range(8)]) > 0.6
    else:
        assert compute_ari(0) > 0.9


@pytest.mark.parametrize("k", [1, 2, None])
@pytest.mark.parametrize("name", METHODS)
def test_clusterer_labels_degenerate_data(name, k):
    two_values = np.repeat([[1.0, 7], [9, 7]], 10, axis=0)
    assert CLUSTERERS[name](k).fit(np.ones((20, 3))).labels_.tolist() == [0] * 20
    # DBSCAN tries only radii that reach another value.
    if k == 2 and name != "adensity":
        assert adjusted_rand_score(two_values[:, 0] > 1, CLUSTERERS[name](k).fit(two_values).labels_) == 1


@pytest.mark.parametrize("name", [name for name in METHODS if name != "adensity"])
def test_clusterer_peak_memory_is_subquadratic(name):
    X, model = make_three_blobs(20_000)[0], CLUSTERERS[name](3, random_state=0)
    fit_params = {"coefficients": np.ones(len(X))} if "tau" in model.get_params() else {}
    tracemalloc.start()
    model.fit(X, **fit_params)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < len(X) ** 2 / 10


@pytest.mark.parametrize("seed", range(3))
def test_component_hierarchy_candidates_match_their_labels(seed):
    rng = np.random.default_rng(seed)
    weights, births = rng.integers(1, 9, (2, 40)).astype(float)
    edges = np.unique(np.sort(rng.integers(40, size=(60, 2))), axis=0)
    hierarchy = ComponentHierarchy(
        weights, edges, births[edges].max(axis=1) + rng.integers(3, size=len(edges)), births
    )
    candidates = list(hierarchy.generate_candidates(0, np.array([0, 7, 20]), np.arange(40)))
    assert len(candidates) > 6
    for candidate in candidates:
        labels = candidate.get_labels()
        assert candidate.n_clusters == labels.max() + 1
        assert candidate.coverage == pytest.approx(weights[labels >= 0].sum() / weights.sum())


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("grid", {"width": 0}),
        ("votes", {"votes": 3}),
        ("denclue", {"bandwidth": "wide"}),
        ("clique", {"threshold": 2}),
        ("divergence-kmeans", {"alpha": 99}),
        ("amixture", {"covariance": "round"}),
    ],
)
def test_clusterer_error_names_invalid_parameter(name, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        CLUSTERERS[name](2, **setting).fit(make_three_blobs(30)[0])
