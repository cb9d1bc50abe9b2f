import numpy as np
import pytest

from asom_cli import DENCLUE
from tests.clustering.helpers import find_components, freeze_groups, get_partition, make_blob_samples


def compute_kernel(x, X, h):
    return np.exp(-np.sum((x[..., None, :] - X) ** 2, axis=-1) / (2 * h**2))


@pytest.mark.parametrize("seed", range(4))
def test_denclue_matches_reference_hill_climbing(seed):
    bandwidth, threshold = 0.7, 5
    X = np.vstack([make_blob_samples(seed, 60, std=0.8), [[20, 20], [20.3, 20], [-20, 5]]])
    weights = np.random.default_rng(seed).uniform(1, 2, len(X))
    attractors = X.copy()
    for _ in range(300):
        kernel_weights = compute_kernel(attractors, X, bandwidth) * weights
        attractors = kernel_weights @ X / kernel_weights.sum(axis=1, keepdims=True)

    def has_dense_path(i, j):
        path = np.linspace(attractors[i], attractors[j], 30)
        return (compute_kernel(path, X, bandwidth) @ weights).min() >= threshold

    expected = find_components([i for i in range(len(X)) if has_dense_path(i, i)], has_dense_path)
    model = DENCLUE(bandwidth=bandwidth, threshold=threshold, min_share=0).fit(X, sample_weight=weights)
    assert get_partition(model.labels_) == freeze_groups(expected)
    assert model.labels_[-3:].tolist() == [-1, -1, -1]
    np.testing.assert_allclose(model.attractors_, attractors[np.lexsort(X.T[::-1])], atol=0.2 * bandwidth)


@pytest.mark.parametrize(("threshold", "n_clusters"), [(2, 1), (8, 2), (50, 0)])
def test_denclue_threshold_controls_merging_of_attractors(threshold, n_clusters):
    X = np.concatenate([np.zeros(20), np.arange(0.5, 10, 0.5), np.full(20, 10)])[:, None]
    assert DENCLUE(bandwidth=0.5, threshold=threshold).fit(X).n_clusters_ == n_clusters
