from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from asom_cli import AsymmetricHierarchical, asymmetric_coefficients
from tests.clustering.helpers import freeze_groups, get_partition, make_blob_samples


@pytest.mark.parametrize("seed", range(3))
def test_ahierarchical_matches_greedy_merging(seed):
    X = make_blob_samples(seed, 16, std=3)
    a, clusters = asymmetric_coefficients(X, 4.0), [[row] for row in range(16)]

    def compute_move_cost(members, other_members):
        centre, joint_centre = (
            np.average(X[indices], axis=0, weights=a[indices])
            for indices in (members, members + other_members)
        )
        return len(members) * a[members].mean() * np.sum((centre - joint_centre) ** 2)

    while len(clusters) > 2:
        first_cluster, second_cluster = min(
            combinations(clusters, 2),
            key=lambda pair: compute_move_cost(*pair) + compute_move_cost(*pair[::-1]),
        )
        clusters = [cluster for cluster in clusters if cluster not in (first_cluster, second_cluster)] + [
            first_cluster + second_cluster
        ]
        assert get_partition(AsymmetricHierarchical(len(clusters), tau=4.0).fit(X).labels_) == freeze_groups(
            clusters
        )


@pytest.mark.parametrize("seed", range(3))
def test_ahierarchical_with_constant_coefficients_equals_ward(seed):
    X = make_blob_samples(seed, 200, 3, std=4)
    model = AsymmetricHierarchical(5).fit(X, coefficients=np.full(200, 0.3))
    np.testing.assert_allclose(model.linkage_, linkage(model.points_, "ward"))
    assert get_partition(model.labels_) == get_partition(fcluster(linkage(X, "ward"), 5, "maxclust"))


def test_ahierarchical_returns_n_clusters_with_tied_heights():
    X = np.array(list(np.ndindex(6, 6)), float)
    assert AsymmetricHierarchical(7).fit(X, coefficients=np.ones(36)).n_clusters_ == 7
