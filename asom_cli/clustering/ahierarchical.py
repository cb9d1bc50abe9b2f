"""Asymmetric hierarchical clustering. Section 9 of the paper proposes it; the definition is this project's."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import cdist

from asom_cli.clustering.kmeans import MAX_CLUSTERS
from asom_cli.clustering.shared.base import AsymmetricClusterer
from asom_cli.numeric.arrays import Labels, Matrix, Seed, Vector
from asom_cli.numeric.nearest_neighbours import find_nearest_labels, reduce_to_micro_clusters

FIT_MAX_POINTS = 2_000


def compute_ward_linkage(points: Matrix, point_weights: Vector) -> Matrix:
    """Return the weighted Ward linkage in scipy's format, by the nearest-neighbour chain algorithm.

    scipy's `linkage` does not accept weights.
    """
    n_points = len(points)
    centroids, inverse_weights = points.copy(), 1 / point_weights
    node_ids, sizes, heights = list(range(n_points)), [1] * n_points, [0.0] * n_points
    merges, chain = [], [0]
    for n_active in range(n_points, 1, -1):
        while True:
            chain_end = chain[-1]
            costs = cdist(centroids[chain_end, None], centroids[:n_active], "sqeuclidean")[0] / (
                inverse_weights[:n_active] + inverse_weights[chain_end]
            )
            costs[chain_end] = np.inf
            nearest_index = int(costs.argmin())
            if len(chain) > 1 and costs[chain[-2]] <= costs[nearest_index]:
                break
            chain.append(nearest_index)
        height = np.sqrt(2 * costs[chain[-2]])
        target, source = sorted((chain.pop(), chain.pop()))
        target_id, source_id = node_ids[target], node_ids[source]
        # Keep the heights monotonic despite rounding errors.
        heights.append(max(height, heights[target_id], heights[source_id]))
        sizes.append(sizes[target_id] + sizes[source_id])
        merges.append((target_id, source_id, heights[-1], sizes[-1]))
        source_fraction = inverse_weights[target] / (inverse_weights[target] + inverse_weights[source])
        centroids[target] += source_fraction * (centroids[source] - centroids[target])
        inverse_weights[target], node_ids[target] = source_fraction * inverse_weights[source], len(sizes) - 1
        # Move the last active cluster to the vacated index, so that the active clusters stay contiguous.
        centroids[source], inverse_weights[source], node_ids[source] = (
            centroids[n_active - 1],
            inverse_weights[n_active - 1],
            node_ids[n_active - 1],
        )
        chain = [source if index == n_active - 1 else index for index in chain] or [0]

    linkage = np.array(merges, np.float64).reshape(-1, 4)
    order = np.argsort(linkage[:, 2], kind="stable")
    sorted_node_ids = np.concatenate([np.arange(n_points), n_points + np.argsort(order)])
    linkage[:, :2] = np.sort(sorted_node_ids[linkage[:, :2].astype(np.intp)], axis=1)
    return linkage[order]


@dataclass(eq=False, repr=False)
class AsymmetricHierarchical(AsymmetricClusterer):
    """Agglomerative clustering by Ward's criterion, with each sample weighted by its asymmetric coefficient a.

    Each step merges the two clusters with the lowest cost of moving to their joint centroid. A cluster's cost is η
    times its mean a times the squared distance, so a small or sparse cluster moves more cheaply than a large, dense
    one. With constant a, this is Ward's method. `predict` returns the label of the nearest row of `points_`.

    Parameters
    ----------
    n_clusters : int or None, default=None
        Number of clusters. None cuts the dendrogram at the largest ratio of consecutive merge heights, into at
        most 15 clusters.
    tau : float or "auto", default="auto"
        Radius τ within which neighbours are counted for the asymmetric coefficients a (eq. 1, 2). "auto" is the 5%
        quantile of the non-zero pairwise distances. Ignored if `fit` receives `coefficients`.
    random_state : int, RandomState instance or None, default=None
        Seed of all random draws. Pass an int for reproducible results.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster label of each training sample.
    cluster_centers_ : ndarray of shape (n_clusters_, n_dims)
        Weighted mean of each cluster. `n_dims` is `n_components` if `components_` is set, else `n_features`.
    points_ : ndarray of shape (n_points, n_dims)
        Distinct training samples, or means of nearby samples if there are more than max(2000, 2 * n_clusters).
    point_labels_ : ndarray of shape (n_points,)
        Cluster label of each point.
    linkage_ : ndarray of shape (n_points - 1, 4)
        Linkage matrix of `points_`, as accepted by `scipy.cluster.hierarchy.dendrogram`.
    components_ : ndarray of shape (n_components, n_features) or None
        Truncated SVD components, at most 50, for sparse input with more than 50 features; otherwise None.
    coefficients_ : ndarray of shape (n_positive_weight_samples,)
        Asymmetric coefficient a of each training sample with positive weight.
    max_density_ : float
        Maximum neighbour count, max ρ.
    n_clusters_ : int
        Number of clusters found, excluding noise.
    notes_ : list of str
        Messages about selected parameters, subsampling and dimensionality reduction.
    n_features_in_ : int
        Number of features seen by `fit`.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    tau: float | str = "auto"
    random_state: Seed = None

    def _fit(self, X: Matrix, weights: Vector, rng: np.random.Generator) -> Labels:
        weighted_coefficients = weights * np.maximum(self.coefficients_ / self.coefficients_.max(), 1e-12)
        max_points = max(FIT_MAX_POINTS, 2 * (self.n_clusters or 0))
        self.points_, point_weights = reduce_to_micro_clusters(
            X, weighted_coefficients, max_points, rng, self.notes_
        )
        self.linkage_ = compute_ward_linkage(self.points_, point_weights)
        n_clusters = self.n_clusters or _select_count_by_height_ratio(self.linkage_[:, 2])
        if not self.n_clusters:
            self.notes_.append(
                f"The dendrogram is cut into {n_clusters} clusters, at the largest height ratio."
            )
        self.point_labels_ = np.zeros(len(point_weights), np.intp)
        if len(point_weights) > 1:
            # Replace heights by ranks, so that tied merges still give exactly `n_clusters` clusters.
            ranked_linkage = self.linkage_.copy()
            ranked_linkage[:, 2] = np.arange(1, len(point_weights))
            self.point_labels_ = fcluster(ranked_linkage, len(point_weights) - n_clusters, "distance") - 1
        return self._predict(X)

    def _predict(self, X: Matrix) -> Labels:
        return find_nearest_labels(X, self.points_, self.point_labels_)


def _select_count_by_height_ratio(heights: Vector) -> int:
    top_heights = heights[::-1][: min(MAX_CLUSTERS, (len(heights) + 1) // 2)]
    return (
        int(np.argmax(top_heights[:-1] / top_heights[1:])) + 2
        if len(top_heights) > 1
        else min(len(heights) + 1, 2)
    )
