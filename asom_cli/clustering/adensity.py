"""Asymmetric density-based clustering. Section 9 of the paper proposes it; the definition is this project's."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from asom_cli.clustering.dbscan import DBSCAN, FIT_MAX_SAMPLES, find_core_points
from asom_cli.clustering.shared.base import AsymmetricClusterer
from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Labels, Matrix, Seed, Vector
from asom_cli.numeric.nearest_neighbours import (
    find_nearest_labels,
    find_nearest_points,
    reduce_to_micro_clusters,
)
from asom_cli.numeric.validation import check_number


@dataclass(eq=False, repr=False)
class AsymmetricDBSCAN(AsymmetricClusterer):
    """DBSCAN with neighbours weighted by the asymmetric coefficient a, and border samples assigned by cluster size.

    Among the clusters with a core point within the radius ε, a sample is assigned to the one that maximizes
    η exp(−d² / ε²), as in eq. 9. With constant a, the core points, their clusters and the noise equal DBSCAN's;
    with constant η too, all labels do. Core points are computed on at most 4,000 points.

    Parameters
    ----------
    n_clusters : int or None, default=None
        Target number of clusters of the parameter search; the result can differ. None targets the count above 1
        that most settings produce.
    radius : float or None, default=None
        Neighbourhood radius ε. Set both `radius` and `min_weight`, or neither to search for both.
    min_weight : float or None, default=None
        Minimum sum of sample weight × a / max a within `radius` of a core point.
    cluster_coefficients : bool, default=True
        Whether to weight clusters by η (eq. 3). False sets every η to 1.
    tau : float or "auto", default="auto"
        Radius τ within which neighbours are counted for the asymmetric coefficients a (eq. 1, 2). "auto" is the 5%
        quantile of the non-zero pairwise distances. Ignored if `fit` receives `coefficients`.
    random_state : int, RandomState instance or None, default=None
        Seed of all random draws. Pass an int for reproducible results.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster label of each training sample; -1 is noise.
    cluster_centers_ : ndarray of shape (n_clusters_, n_dims)
        Weighted mean of each cluster. `n_dims` is `n_components` if `components_` is set, else `n_features`.
    radius_, min_weight_ : float
        Values used for `radius` and `min_weight`.
    cores_ : ndarray of shape (n_cores, n_dims)
        Core points.
    core_labels_ : ndarray of shape (n_cores,)
        Cluster label of each core point.
    eta_ : ndarray of shape (n_clusters_,)
        Cluster coefficients η (eq. 3), with each sample counted at its nearest core point within `radius_`.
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
    radius: float | None = None
    min_weight: float | None = None
    cluster_coefficients: bool = True
    tau: float | str = "auto"
    random_state: Seed = None

    def _fit(self, X: Matrix, weights: Vector, rng: np.random.Generator) -> Labels:
        weighted_coefficients = weights * self.coefficients_ / self.coefficients_.max()
        if self.radius is None and self.min_weight is None:
            dbscan = DBSCAN(self.n_clusters, random_state=self.random_state).fit(
                X, sample_weight=weighted_coefficients
            )
            self.radius_, self.min_weight_ = dbscan.radius_, dbscan.min_weight_
            self.cores_, self.core_labels_ = dbscan.cores_, dbscan.core_labels_
            self.notes_ += dbscan.notes_
        else:
            self._fit_with_fixed_parameters(X, weighted_coefficients, rng)
        cluster_sizes = np.bincount(
            find_nearest_labels(X, self.cores_, self.core_labels_, self.radius_) + 1, weights
        )[1:]
        self.eta_ = (
            cluster_sizes / self.max_density_ if self.cluster_coefficients else np.ones(len(cluster_sizes))
        )
        self.notes_.append(
            f"A core point has a coefficient sum of at least {self.min_weight_:.3g} within radius {self.radius_:.3g}."
        )
        return self._predict(X)

    def _fit_with_fixed_parameters(
        self, X: Matrix, weighted_coefficients: Vector, rng: np.random.Generator
    ) -> None:
        if self.radius is None or self.min_weight is None:
            raise InputError(
                "radius and min_weight must both be set or both be None, "
                f"got radius={self.radius!r} and min_weight={self.min_weight!r}."
            )
        check_number("radius", self.radius)
        check_number("min_weight", self.min_weight)
        self.radius_, self.min_weight_ = self.radius, self.min_weight
        points, point_weights = reduce_to_micro_clusters(
            X, weighted_coefficients, FIT_MAX_SAMPLES, rng, self.notes_
        )
        core_indices, self.core_labels_ = find_core_points(
            points, point_weights, self.radius, self.min_weight, "euclidean"
        )
        self.cores_ = points[core_indices]

    def _predict(self, X: Matrix) -> Labels:
        labels, max_similarity = np.full(len(X), -1), np.zeros(len(X))
        for cluster, eta in enumerate(self.eta_):
            distances = find_nearest_points(X, self.cores_[self.core_labels_ == cluster])[0] / self.radius_
            similarity = eta * np.exp(-(distances**2)) * (distances <= 1)
            is_better = similarity > max_similarity
            labels[is_better], max_similarity[is_better] = cluster, similarity[is_better]
        return labels
