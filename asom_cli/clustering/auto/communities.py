"""Louvain communities of a graph, and their agglomeration into any number of clusters."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from asom_cli.numeric.arrays import Labels, Matrix, Vector
from asom_cli.numeric.graph import build_membership_matrix, sum_affinities_by_group

RESOLUTION = 2.0
MAX_SWEEPS = 12
MOVE_PROBABILITY = 0.7
"""If all nodes moved in each sweep, neighbours would swap communities indefinitely."""
AFFINITY_PRIOR = 0.003
"""As a fraction of the mean volume. Added between all groups, so that small components are merged early."""

type Linkage = Callable[[Matrix, Vector], Matrix]
"""Maps the similarity sums of shape (n_groups, n_groups) and the group sizes to the gain of each merge."""


def find_communities(affinity: sparse.csr_array, min_count: int, rng: np.random.Generator) -> Labels:
    """Return Louvain communities (Blondel et al. 2008), at a resolution that gives at least `min_count`."""
    resolution = max(RESOLUTION, min_count / 12)
    while (labels := _run_louvain(affinity, resolution, rng)).max() + 1 < min(min_count, affinity.shape[0]):
        resolution *= 2
    return labels


def _run_louvain(affinity: sparse.csr_array, resolution: float, rng: np.random.Generator) -> Labels:
    labels, aggregated = np.arange(affinity.shape[0]), affinity
    while True:
        groups = _move_nodes(aggregated, np.arange(aggregated.shape[0]), resolution, rng)
        if groups.max() + 1 == len(groups):
            return _move_nodes(affinity, labels, resolution, rng)
        labels, aggregated = groups[labels], sum_affinities_by_group(aggregated, groups)


def _move_nodes(
    affinity: sparse.csr_array, groups: Labels, resolution: float, rng: np.random.Generator
) -> Labels:
    """Move nodes, many at once, to the adjacent group with the largest modularity gain."""
    degrees, nodes = affinity.sum(axis=1), np.arange(len(groups))
    # Keep a negligible self-loop, so that a node's own group is always a candidate.
    adjacency = affinity + sparse.diags_array(1e-9 * degrees - affinity.diagonal())
    for _ in range(MAX_SWEEPS):
        group_affinity = adjacency @ build_membership_matrix(groups)
        node, group = np.repeat(nodes, np.diff(group_affinity.indptr)), group_affinity.indices
        volumes = np.bincount(groups, degrees)[group] - degrees[node] * (group == groups[node])
        gains = group_affinity.data - resolution * degrees[node] * volumes / degrees.sum()
        is_best = gains == np.maximum.reduceat(gains, group_affinity.indptr[:-1])[node]
        best_groups = groups.copy()
        best_groups[node[is_best]] = group[is_best]
        if np.count_nonzero(best_groups != groups) <= len(groups) // 500:
            break
        groups = np.where(rng.random(len(groups)) < MOVE_PROBABILITY, best_groups, groups)
    return np.unique(groups, return_inverse=True)[1]


def compute_average_linkage(sums: Matrix, sizes: Vector) -> Matrix:
    """Return the affinity between groups relative to their volumes (Bonald et al. 2018)."""
    return (sums + AFFINITY_PRIOR * sizes.mean()) / np.outer(sizes, sizes)


def compute_association_gain(sums: Matrix, sizes: Vector) -> Matrix:
    """Return the gain in Σ inner sum / size: the normalized cut for affinities, Ward's method for dot products."""
    inner_sums = sums.diagonal()
    associations = inner_sums / sizes
    merged = (inner_sums[:, None] + inner_sums + 2 * sums) / (sizes[:, None] + sizes)
    return merged - associations[:, None] - associations


def agglomerate_groups(sums: Matrix, sizes: Vector, linkage: Linkage) -> dict[int, Labels]:
    """Return each group's cluster for every number of clusters from 2, by greedy pairwise merging."""
    sums, sizes, labels = sums.copy(), sizes.copy(), np.arange(len(sizes))
    labels_by_count = {len(sizes): labels}
    while len(sizes) > 2:
        gains = linkage(sums, sizes)
        np.fill_diagonal(gains, -np.inf)
        target, source = sorted(divmod(int(gains.argmax()), len(sizes)))
        sums[target] += sums[source]
        sums[:, target] += sums[:, source]
        sizes[target] += sizes[source]
        keep_mask = np.arange(len(sizes)) != source
        sums, sizes = sums[keep_mask][:, keep_mask], sizes[keep_mask]
        labels_by_count[len(sizes)] = labels = np.where(labels == source, target, labels - (labels > source))
    return labels_by_count
