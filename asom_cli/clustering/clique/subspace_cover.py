"""Greedy selection among CLIQUE's overlapping clusters, by description length. This is not part of CLIQUE.

A cluster with the fraction s of the samples, where the null model expects the fraction e, reduces the description
length by s log(s / e), minus the cost of encoding its units.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import ndtr, xlogy

from asom_cli.clustering.clique.dense_units import DenseUnits
from asom_cli.clustering.shared.search import MIN_CLUSTER_FRACTION
from asom_cli.numeric.arrays import Labels, Matrix, Vector

SIZE_DISCOUNTS = (0.0, 0.6)
"""Exponents p of the selection score gain / s^p. With p = 0, a projection that merges two clusters can outscore both.

If `n_clusters` is None, only the first is used, because the second would continue to select fragments.
"""


def fit_null_probabilities(bins: Labels, weights: Vector, interval_counts: Labels, intervals: int) -> Matrix:
    """Return interval probabilities under a uniform or a normal distribution, whichever fits each feature better.

    The shape is (n_features, intervals). Feature i uses only its first `interval_counts[i]` intervals.
    """
    histograms = np.array([np.bincount(column, weights, intervals) for column in bins.T])
    midpoints = np.arange(intervals) + 0.5
    mean = (histograms @ midpoints)[:, None]
    std = np.sqrt(np.sum(histograms * (midpoints - mean) ** 2, axis=1, keepdims=True) + 1e-6)
    normal = np.maximum(np.diff(ndtr((np.arange(intervals + 1) - mean) / std)), 1e-3 / intervals)
    normal *= midpoints < interval_counts[:, None]
    normal /= normal.sum(axis=1, keepdims=True)
    uniform_fractions = 1 / interval_counts[:, None]
    return np.where(
        xlogy(histograms, normal / uniform_fractions).sum(axis=1, keepdims=True) > 0,
        normal,
        uniform_fractions,
    )


def generate_covers(
    levels: list[DenseUnits], weights: Vector, null_probabilities: Matrix, n_clusters: int | None
) -> Iterator[tuple[float, list[tuple[Labels, Labels]]]]:
    """Yield (total gain, clusters) for greedy selections of up to `n_clusters` (features, units) pairs."""
    if not levels:
        yield 0.0, []
        return
    members, expected, costs, origins = [], [], [], []
    for level in levels:
        n_units, n_dims = level.features.shape
        cluster_units = sparse.csr_array((np.ones(n_units), (level.clusters, np.arange(n_units))))
        members.append(cluster_units @ level.members)
        expected.append(
            cluster_units @ null_probabilities[level.features, level.interval_indices].prod(axis=1)
        )
        costs.append((n_dims * np.log(null_probabilities.size) + cluster_units.sum(axis=1)) / len(weights))
        origins += [(level, cluster) for cluster in range(cluster_units.shape[0])]
    memberships = sparse.vstack(members, format="csr")
    cluster_weights, expected_weights, cost = (
        memberships @ weights,
        np.concatenate(expected),
        np.concatenate(costs),
    )
    for discount in SIZE_DISCOUNTS if n_clusters else SIZE_DISCOUNTS[:1]:
        uncovered_weights, total_gain, selected_clusters = weights.copy(), 0.0, list[tuple[Labels, Labels]]()
        while len(selected_clusters) != n_clusters:
            new_weights = memberships @ uncovered_weights
            gains = xlogy(new_weights, new_weights / expected_weights) - cost
            # A cluster that is mostly covered already is a projection or an extension of a selected one.
            is_eligible = new_weights > cluster_weights / 2
            if selected_clusters and not n_clusters:
                is_eligible &= (new_weights >= MIN_CLUSTER_FRACTION) & (gains > 0)
            if not is_eligible.any():
                break
            best_index = int(np.where(is_eligible, gains / cluster_weights**discount, -np.inf).argmax())
            total_gain += gains[best_index]
            uncovered_weights[
                memberships.indices[memberships.indptr[best_index] : memberships.indptr[best_index + 1]]
            ] = 0
            level, cluster = origins[best_index]
            units = level.clusters == cluster
            selected_clusters.append((level.features[units][0], level.interval_indices[units]))
        yield total_gain, selected_clusters
