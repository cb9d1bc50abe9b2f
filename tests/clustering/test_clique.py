from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from asom_cli import CLIQUE, InputError
from asom_cli.clustering.clique.dense_units import find_dense_units
from tests.clustering.helpers import find_components, freeze_groups


@pytest.mark.parametrize("seed", range(4))
def test_find_dense_units_matches_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    bins, weights = rng.binomial(4, rng.uniform(0.2, 0.8, 4), (120, 4)), rng.integers(1, 4, 120)
    expected = set()
    for features in (subspace for dims in range(1, 5) for subspace in combinations(range(4), dims)):
        counts = Counter(map(tuple, np.repeat(bins[:, features], weights, axis=0).tolist()))
        dense_units = [(features, unit) for unit, count in counts.items() if count >= 0.03 * weights.sum()]
        expected |= freeze_groups(
            find_components(dense_units, lambda a, b: abs(np.subtract(a[1], b[1])).sum() == 1)
        )
    actual = set()
    for level in find_dense_units(bins, weights / weights.sum(), 5, 0.03, 4, np.inf):
        units = np.stack([level.features, level.interval_indices], axis=1)
        groups = (units[level.clusters == cluster].tolist() for cluster in set(level.clusters))
        actual |= freeze_groups([tuple(map(tuple, unit)) for unit in group] for group in groups)
    assert actual == expected


def make_subspace_clusters(subspaces, background):
    rng = np.random.default_rng(0)
    X = rng.random((1200, 20)) if background == "uniform" else rng.normal(0.5, 0.2, (1200, 20))
    true_labels = np.arange(1200) % 3
    for cluster, features in enumerate(subspaces):
        X[np.ix_(true_labels == cluster, features)] = rng.normal(
            np.roll([0.2, 0.5, 0.8], cluster), 0.03, (400, 3)
        )
    return X, true_labels


@pytest.mark.parametrize("k", [3, None])
@pytest.mark.parametrize("background", ["uniform", "normal"])
@pytest.mark.parametrize("subspaces", [[[2, 7, 11]] * 3, [[0, 4, 9], [3, 4, 17], [10, 12, 19]]])
def test_clique_recovers_clusters_in_3_of_20_dimensions(subspaces, background, k):
    X, true_labels = make_subspace_clusters(subspaces, background)
    model = CLIQUE(k).fit(X[:900])
    assert sorted(features.tolist() for features in model.subspaces_) == subspaces
    assert adjusted_rand_score(true_labels, model.predict(X)) > 0.9


def test_clique_handles_integer_features_and_outlier():
    X, true_labels = make_subspace_clusters([[0, 1, 3]] * 3, "uniform")
    X = np.round(12 * X[:, :6])
    X[0] = 1e9
    assert adjusted_rand_score(true_labels, CLIQUE(3).fit(X).labels_) > 0.95


def test_clique_notes_name_subspace_features():
    X = pd.DataFrame(make_subspace_clusters([[0, 1, 3]] * 3, "uniform")[0][:, :4], columns=list("abcd"))
    assert "Cluster 2 lies in the features a, b, d." in CLIQUE(3).fit(X).notes_


def test_clique_rejects_search_over_cost_limit_and_accepts_max_dims():
    true_labels = np.arange(400) % 2
    X = true_labels[:, None] + np.random.default_rng(0).normal(0, 0.01, (400, 40))
    with pytest.raises(InputError, match="Set max_dims to 2"):
        CLIQUE(2).fit(X)
    assert adjusted_rand_score(true_labels, CLIQUE(2, max_dims=2, intervals=10).fit(X).labels_) == 1
