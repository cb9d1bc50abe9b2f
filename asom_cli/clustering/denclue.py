"""DENCLUE 2.0 (Hinneburg and Gabriel 2007): hill climbing to the attractors of a kernel density estimate."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

import numpy as np

from asom_cli.clustering.shared.base import Clusterer
from asom_cli.clustering.shared.components import ComponentHierarchy
from asom_cli.clustering.shared.search import SearchSample, get_min_cluster_weights
from asom_cli.numeric.arrays import Data, Labels, Matrix, Seed, Vector, compute_squared_norms
from asom_cli.numeric.graph import build_minimum_spanning_tree
from asom_cli.numeric.nearest_neighbours import find_nearest_labels, reduce_to_micro_clusters
from asom_cli.numeric.threads import split_into_blocks
from asom_cli.numeric.validation import check_count, check_number

FIT_MAX_POINTS = 1_200
BANDWIDTH_FACTORS = np.geomspace(0.2, 2.5, 9)
"""Candidate bandwidths h, as multiples of the median distance to the tenth nearest neighbour."""
PATH_NEIGHBOURS = 6
MAX_ITER = 100
TOLERANCE = 1e-2
"""Step length, in bandwidths, below which hill climbing has converged."""


def _iterate_kernel_blocks(
    X: Matrix, points: Matrix, bandwidths: Vector
) -> Iterator[tuple[slice, int, Matrix]]:
    """Yield (block, bandwidth index, exp(−|x − point|² / 2h²)) for each block of `X` and each bandwidth h."""
    centre = points.mean(axis=0)
    queries, points = (X - centre) / bandwidths[0], (points - centre) / bandwidths[0]
    queries = np.column_stack([queries, np.ones(len(queries)), -0.5 * compute_squared_norms(queries)])
    augmented_points = np.vstack([points.T, -0.5 * compute_squared_norms(points), np.ones(len(points))])
    for block in split_into_blocks(len(X), 64):
        base_exponents = (queries[block] @ augmented_points).astype(np.float32)
        for index, factor in enumerate(((bandwidths[0] / bandwidths) ** 2).tolist()):
            # Clip the exponent, because arithmetic on subnormal numbers is very slow.
            exponents = np.clip(base_exponents * factor, -50, 0)
            yield block, index, np.exp(exponents, out=exponents)


def estimate_densities(X: Matrix, points: Matrix, point_weights: Vector, bandwidths: Vector) -> Matrix:
    """Return the unnormalized weighted kernel sums, of shape (n_bandwidths, n_samples)."""
    kernel_sums, relative_weights = (
        np.empty((len(bandwidths), len(X))),
        (point_weights / point_weights.max()).astype(np.float32),
    )
    for block, index, kernel in _iterate_kernel_blocks(X, points, bandwidths):
        kernel_sums[index, block] = kernel @ relative_weights
    return kernel_sums * point_weights.max()


def find_attractors(points: Matrix, point_weights: Vector, bandwidth: float) -> Matrix:
    """Return each point's density attractor, by mean-shift steps, which never decrease the density."""
    positions, active_indices = points.copy(), np.arange(len(points))
    weighted_points = np.column_stack([points, np.ones(len(points))]) * point_weights[:, None]
    for _ in range(MAX_ITER):
        previous_positions = positions[active_indices]
        for block, _, kernel in _iterate_kernel_blocks(previous_positions, points, np.array([bandwidth])):
            weighted_sums = kernel @ weighted_points
            positions[active_indices[block]] = weighted_sums[:, :-1] / weighted_sums[:, -1:]
        active_indices = active_indices[
            compute_squared_norms(positions[active_indices] - previous_positions)
            > (TOLERANCE * bandwidth) ** 2
        ]
        if not len(active_indices):
            break
    return positions


@dataclass(eq=False, repr=False)
class DENCLUE(Clusterer):
    """Clustering by the attractors of a Gaussian kernel density estimate (DENCLUE 2.0).

    Attractors with a density below ξ are noise. The others are merged if a path between them stays above ξ. Paths
    follow a nearest-neighbour graph, and the density is evaluated at the ends and the midpoint of each edge.
    `predict` returns the label of the nearest row of `points_`.

    Parameters
    ----------
    n_clusters : int or None, default=None
        Target number of clusters of the parameter search; the result can differ. None targets the count above 1
        that persists over the widest range of parameters.
    bandwidth : float or None, default=None
        Standard deviation h of the Gaussian kernel. None searches for it.
    threshold : float or None, default=None
        Density threshold ξ, as a kernel sum in which a sample at distance 0 contributes its weight. None searches
        for it.
    min_share : float or None, default=None
        Minimum fraction of the total sample weight in a cluster. None tries 25% and 5% of the mean cluster weight,
        or uses 2% of the total weight if `n_clusters` is None.
    axes : int, default=8
        Input with more features is reduced to this many components, because in high dimensions each sample is its
        own attractor.
    resolution : float, default=0.0
        Spacing of a lattice on which the samples lie. The search tries no bandwidth below `resolution / 2`.
    random_state : int, RandomState instance or None, default=None
        Seed of all random draws. Pass an int for reproducible results.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster label of each training sample; -1 is noise.
    cluster_centers_ : ndarray of shape (n_clusters_, n_dims)
        Weighted mean of each cluster. `n_dims` is `n_components` if `components_` is set, else `n_features`.
    bandwidth_, threshold_ : float
        Values used for `bandwidth` and `threshold`.
    points_ : ndarray of shape (n_points, n_dims)
        Distinct training samples, or means of nearby samples if there are more than 1,200.
    attractors_ : ndarray of shape (n_points, n_dims)
        Density attractor of each point.
    point_labels_ : ndarray of shape (n_points,)
        Cluster label of each point.
    components_ : ndarray of shape (n_components, n_features) or None
        Truncated SVD components for input with more than `axes` features; otherwise None.
    n_clusters_ : int
        Number of clusters found, excluding noise.
    notes_ : list of str
        Messages about selected parameters, subsampling and dimensionality reduction.
    n_features_in_ : int
        Number of features seen by `fit`.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    bandwidth: float | None = None
    threshold: float | None = None
    min_share: float | None = None
    axes: int = 8
    resolution: float = 0.0
    random_state: Seed = None

    def _get_component_count(self, X: Data) -> int | None:
        check_count("axes", self.axes)
        return self.axes if X.shape[1] > self.axes else None

    def _fit(self, X: Matrix, weights: Vector, rng: np.random.Generator) -> Labels:
        check_number("bandwidth", self.bandwidth, max_value=1e100)
        check_number("threshold", self.threshold, allow_zero=True)
        check_number("min_share", self.min_share, allow_zero=True, max_value=1)
        points, point_weights = reduce_to_micro_clusters(X, weights, FIT_MAX_POINTS, rng, self.notes_)
        sample, min_weights = (
            SearchSample(points, point_weights),
            get_min_cluster_weights(weights, self.n_clusters, self.min_share),
        )
        bandwidths = np.unique(
            self.bandwidth or np.maximum(sample.median_core_distance * BANDWIDTH_FACTORS, self.resolution / 2)
        )
        edges, nodes = _build_edges(sample), np.arange(len(points))
        point_densities, midpoint_densities = (
            estimate_densities(queries, points, point_weights, bandwidths)
            for queries in (points, points[edges].mean(1))
        )
        level = None if self.threshold is None else -self.threshold
        candidates = (
            candidate
            for bandwidth, at_points, at_midpoints in zip(
                bandwidths, point_densities, midpoint_densities, strict=True
            )
            for candidate in ComponentHierarchy(
                point_weights, edges, -np.minimum(at_points[edges].min(axis=1), at_midpoints), -at_points
            ).generate_candidates(bandwidth, min_weights, nodes, level)
        )
        best_candidate = sample.select_candidate(candidates, self.n_clusters)
        self.bandwidth_, self.threshold_ = float(best_candidate.setting[0]), float(-best_candidate.setting[1])

        self.points_, self.attractors_ = points, find_attractors(points, point_weights, self.bandwidth_)
        attractor_densities = estimate_densities(
            self.attractors_, points, point_weights, np.array([self.bandwidth_])
        )[0]
        labels = best_candidate.get_labels()
        attractor_labels = find_nearest_labels(self.attractors_, points[labels >= 0], labels[labels >= 0])
        # A point above ξ is already connected to its attractor, because hill climbing increases the density.
        self.point_labels_ = np.where(
            (labels < 0) & (attractor_densities >= self.threshold_), attractor_labels, labels
        )
        self.notes_.append(
            f"The bandwidth is {self.bandwidth_:.3g}, and the noise threshold {self.threshold_:.3g}."
        )
        return self._predict(X)

    def _predict(self, X: Matrix) -> Labels:
        return find_nearest_labels(X, self.points_, self.point_labels_)


def _build_edges(sample: SearchSample) -> Labels:
    """Return nearest-neighbour edges plus a spanning tree, which connects the graph, of shape (n_edges, 2)."""
    neighbours = sample.neighbour_indices[:, :PATH_NEIGHBOURS]
    pairs = np.column_stack([np.repeat(np.arange(len(neighbours)), neighbours.shape[1]), neighbours.ravel()])
    tree = build_minimum_spanning_tree(sample.points, lambda offsets, _: compute_squared_norms(offsets.T))[0]
    return np.unique(np.sort(np.vstack([pairs, tree]), axis=1), axis=0)
