"""Unsupervised selection of a clusterer's parameters."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from asom_cli.numeric.arrays import Labels, Matrix, Vector
from asom_cli.numeric.graph import NeighbourGraph
from asom_cli.numeric.nearest_neighbours import assign_noise_points

SEARCH_MAX_SAMPLES = 1_500
N_NEIGHBOURS = 10
KD_TREE_MAX_FEATURES = 15
MAX_COMPARED_CANDIDATES = 40
MEAN_WEIGHT_FRACTIONS = (0.25, 0.05)
"""Minimum cluster weights to try if `n_clusters` is set, as fractions of the mean cluster weight."""
MIN_CLUSTER_FRACTION = 0.02
"""Minimum cluster weight if `n_clusters` is None, as a fraction of the total weight."""
NOISE_PENALTY = 0.5


class SettingCandidate(NamedTuple):
    """The clustering that one parameter setting produces."""

    setting: tuple[float, float, float]
    """The method's two parameters, and the minimum cluster weight."""
    n_clusters: int
    coverage: float
    """Fraction of the total weight that is assigned to a cluster."""
    persistence: float
    """Extent of the range of adjacent settings with the same cluster count."""
    get_labels: Callable[[], Labels]
    """Returns the cluster labels of the search sample."""


class SearchSample(NeighbourGraph):
    """A subsample and its nearest-neighbour graph, on which parameter settings are compared."""

    def __init__(self, points: Matrix, weights: Vector) -> None:
        centred_points = points - points.mean(axis=0, dtype=np.float64)
        super().__init__(centred_points, weights / weights.max(), N_NEIGHBOURS, KD_TREE_MAX_FEATURES)

    @property
    def radius(self) -> float:
        """The 0.9 quantile of the distances from the coordinate-wise median."""
        distances = np.linalg.norm(self.points - np.median(self.points, axis=0), axis=1)
        return float(np.quantile(distances, 0.9) or distances.max() or 1.0)

    @property
    def median_core_distance(self) -> float:
        """The median distance from a point to its tenth nearest neighbour, excluding duplicates."""
        core_distances = self.distances[self.distances[:, -1] > 1e-6 * self.radius, -1]
        return (
            float(np.median(core_distances))
            if len(core_distances) > len(self.points) / 10
            else self.radius / 10
        )

    def compute_normalized_cut(self, labels: Labels) -> float:
        """Return the sum over clusters of the fraction of edge weight that leaves the cluster."""
        labels = assign_noise_points(self.points, labels) + 1
        affinities = self.weights[:, None] * self.weights[self.neighbour_indices]
        cut_affinities = affinities * (labels[:, None] != labels[self.neighbour_indices])
        volumes = np.bincount(labels, affinities.sum(axis=1))
        return float(
            np.sum(np.bincount(labels, cut_affinities.sum(axis=1)) / np.where(volumes > 0, volumes, 1))
        )

    def select_candidate(
        self, candidates: Iterable[SettingCandidate], n_clusters: int | None
    ) -> SettingCandidate:
        """Among the candidates closest to `n_clusters`, return the one of minimum cut plus noise penalty."""
        shortlist = sorted(filter_by_cluster_count(list(candidates), n_clusters), key=lambda c: -c.coverage)[
            :MAX_COMPARED_CANDIDATES
        ]
        return min(
            shortlist,
            key=lambda c: self.compute_normalized_cut(c.get_labels()) + NOISE_PENALTY * (1 - c.coverage) ** 2,
        )


def filter_by_cluster_count(
    candidates: list[SettingCandidate], n_clusters: int | None
) -> list[SettingCandidate]:
    """Return the candidates closest to `n_clusters` or, if it is None, to the most persistent count above 1."""
    persistence_by_count = defaultdict[int, float](float)
    for candidate in candidates:
        if candidate.n_clusters > 1:
            persistence_by_count[candidate.n_clusters] += candidate.persistence
    target_count = n_clusters or max(persistence_by_count, key=persistence_by_count.__getitem__, default=1)
    count_errors = [abs(c.n_clusters - target_count) if c.n_clusters else np.inf for c in candidates]
    min_error = min(count_errors)
    return [
        candidate for candidate, error in zip(candidates, count_errors, strict=True) if error == min_error
    ]


def get_min_cluster_weights(weights: Vector, n_clusters: int | None, min_share: float | None) -> Vector:
    """Return the thresholds to try for the weight below which a component is noise."""
    if min_share is not None:
        fractions = np.array([min_share])
    else:
        fractions = (
            np.array(MEAN_WEIGHT_FRACTIONS) / n_clusters if n_clusters else np.array([MIN_CLUSTER_FRACTION])
        )
    # Lower the threshold slightly, so that summation order never decides whether a component reaches it.
    min_weights = fractions * weights.sum() * (1 - 1e-9)
    if min_share is None and len(weights) >= 4 * (n_clusters or 1):
        min_weights = np.maximum(min_weights, 1.5 * weights.min())
    return np.unique(min_weights)
