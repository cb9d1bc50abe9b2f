from itertools import permutations

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import davies_bouldin_score, f1_score, silhouette_score

from asom_cli.metrics.accuracy import (
    compute_accuracy,
    compute_agreement,
    compute_class_f1_scores,
    compute_confusion_matrix,
    match_clusters,
)
from asom_cli.metrics.internal import compute_internal_scores
from asom_cli.metrics.uncertainty import compute_uncertainty_degree

RATIO_BOUNDS = (0.86, 1.14)


@pytest.mark.parametrize("seed", range(5))
def test_accuracy_equals_loop_over_all_matchings(seed):
    rng = np.random.default_rng(seed)
    classes, clusters = rng.integers(0, 3, 60), rng.integers(-1, 4, 60)

    def count_correct(cluster_by_class):
        return [
            sum(
                class_index == i and cluster_index == cluster_by_class[i]
                for class_index, cluster_index in zip(classes, clusters, strict=True)
            )
            for i in range(3)
        ]

    class_mapping = match_clusters(clusters, classes, 4, 3)
    counts = compute_confusion_matrix(classes, class_mapping[clusters], 3)
    assert (
        compute_accuracy(counts) == max(sum(count_correct(order)) for order in permutations(range(4), 3)) / 60
    )
    assert np.diag(counts).tolist() == count_correct([class_mapping.tolist().index(i) for i in range(3)])
    assert counts.sum(axis=1).tolist() == np.bincount(classes).tolist()


def test_accuracy_counts_noise_as_error():
    classes, clusters = np.array([0, 0, 1, 1]), np.array([0, 0, -1, -1])
    assert (
        compute_accuracy(
            compute_confusion_matrix(classes, match_clusters(clusters, classes, 1, 2)[clusters], 2)
        )
        == 0.5
    )


def test_agreement_is_undefined_for_one_class():
    assert np.isnan(list(compute_agreement(np.zeros(4, int), np.arange(4)).values())).all()


def test_uncertainty_degree_equals_loop():
    rng = np.random.default_rng(0)
    distances = cdist(rng.normal(size=(200, 3)), rng.normal(size=(4, 3)))
    overlap_count = sum(
        RATIO_BOUNDS[0] <= sorted(row)[0] / sorted(row)[1] <= RATIO_BOUNDS[1] for row in distances
    )
    assert 0 < compute_uncertainty_degree(distances, RATIO_BOUNDS) == overlap_count / 200


def test_uncertainty_degree_handles_single_and_coinciding_centroids():
    assert np.isnan(compute_uncertainty_degree(np.ones((3, 1)), RATIO_BOUNDS))
    assert compute_uncertainty_degree(np.array([[0.0, 0.0], [0.0, 1.0]]), RATIO_BOUNDS) == 0.5


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_internal_scores_equal_scikit_learn_without_noise(container):
    X, clusters = make_blobs(100, 3, random_state=0)
    clusters[:10] = -1
    assert compute_internal_scores(container(X), clusters, np.random.default_rng(0)) == pytest.approx(
        {
            "silhouette": silhouette_score(X[10:], clusters[10:]),
            "davies_bouldin": davies_bouldin_score(X[10:], clusters[10:]),
            "noise": 0.1,
        }
    )


@pytest.mark.parametrize("n_clusters", [2, 3, 4])
def test_class_f1_scores_match_best_permutation(n_clusters):
    rng = np.random.default_rng(n_clusters)
    classes, clusters = rng.integers(3, size=60), rng.integers(-1, n_clusters, size=60)
    candidates = [
        f1_score(classes, np.array([*mapping, -1])[clusters], labels=range(3), average=None, zero_division=0)
        for mapping in permutations(range(4), n_clusters)
    ]
    assert compute_class_f1_scores(classes, clusters) == pytest.approx(max(candidates, key=sum))
