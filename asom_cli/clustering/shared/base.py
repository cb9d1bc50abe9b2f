"""Clusterer base classes. A subclass implements `_fit` and `_predict`, and is registered in `methods/registry.py`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import (
    Data,
    Labels,
    Matrix,
    Seed,
    Vector,
    compute_group_means,
    sample_row_indices,
    to_dense,
)
from asom_cli.numeric.low_rank import compute_pca
from asom_cli.numeric.nearest_centroids import compute_squared_distances
from asom_cli.numeric.resampling import Refits
from asom_cli.numeric.threads import limit_blas_threads
from asom_cli.numeric.validation import (
    check_count,
    create_rng,
    validate_prediction_data,
    validate_training_data,
    validate_weights,
)
from asom_cli.som.coefficients import measure_density

SVD_N_COMPONENTS = 50
SVD_MAX_SAMPLES = 20_000


@dataclass(frozen=True)
class WeightedSamples:
    """Validated input of a clusterer. Each row of `X` represents `weights` original samples."""

    X: Data
    weights: Vector
    coefficients: Any = None
    """Mean asymmetric coefficient a of the samples that each row represents, or None."""
    max_density: float = 1.0
    tau: Any = None
    """The max ρ and τ from which `coefficients` were computed."""
    feature_names: Sequence[str] | None = None


class Clusterer(ClusterMixin, BaseEstimator, ABC):
    """Base class of the clusterers, whose input is weighted samples or the neurons of a SOM.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster label of each training sample; -1 is noise. Samples of weight 0 are labelled as by `predict`.
    cluster_centers_ : ndarray of shape (n_clusters_, n_dims)
        The method's centroids if it defines any, else the weighted cluster means, in the clustered space.
    components_ : ndarray of shape (n_components, n_features) or None
        Truncated SVD components onto which the input is projected, or None if it is not reduced.
    alternatives_ : list of dict
        Candidate partitions by increasing cluster count, with the keys "clusters", "stability" and "method".
        Empty except for `auto`.
    n_clusters_ : int
        Number of clusters found, excluding noise.
    notes_ : list of str
        Messages about selected parameters, subsampling and dimensionality reduction.
    n_features_in_ : int
        Number of features seen by `fit`.
    """

    n_clusters: int | None
    random_state: Seed
    cluster_centers_: Matrix

    refits_: Sequence[Refits] = ()
    """The subsample refits that `fit` made, if any, which the diagnostics reuse."""

    takes_sparse = False
    """Whether `_fit` and `_predict` accept CSR input."""
    uses_coefficients = False
    is_slow_without_k = False
    """Whether selecting `n_clusters` is so expensive that the stability check runs fewer refits."""

    @abstractmethod
    def _fit(self, X: Data, weights: Vector, rng: np.random.Generator) -> Labels:
        """Return the labels of `X`. All `weights` are positive, and `n_clusters` is None or at most n_samples."""

    @abstractmethod
    def _predict(self, X: Data) -> Labels: ...

    def _get_component_count(self, X: Data) -> int | None:
        """Return the number of SVD components to project `X` onto, or None for no reduction."""
        return (
            SVD_N_COMPONENTS
            if sparse.issparse(X) and not self.takes_sparse and X.shape[1] > SVD_N_COMPONENTS
            else None
        )

    def _get_centroids(self) -> Matrix | None:
        """Return the method's centroids, or None to use the cluster means."""
        return None

    def _describe_clusters(self, feature_names: Sequence[str] | None) -> list[str]:
        """Return notes about the fitted clusters that refer to `feature_names`."""
        return []

    def transform_for_display(self, X: Data) -> Data:
        """Return validated `X` in the feature space in which the display SOM is fitted."""
        return X

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster `X`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Training samples, all finite.
        y : None
            Ignored; present for compatibility with scikit-learn.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weight of each sample. None means equal weights.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit_validated(WeightedSamples(*validate_training_data(self, X, sample_weight)))

    def fit_samples(self, points: WeightedSamples) -> Self:
        """Cluster the already validated `points`, as a step of a method's pipeline, and return `self`."""
        self.n_features_in_ = points.X.shape[1]
        return self._fit_validated(points)

    def _fit_validated(self, points: WeightedSamples) -> Self:
        X, weights = points.X, points.weights
        has_weight = weights > 0
        if self.n_clusters is not None:
            check_count("n_clusters", self.n_clusters)
            if self.n_clusters > has_weight.sum():
                raise InputError(
                    f"Cannot form {self.n_clusters} clusters from {has_weight.sum()} samples: "
                    "n_clusters must not exceed the number of samples with positive weight."
                )
        self.notes_: list[str] = []
        self.alternatives_: list[dict[str, Any]] = []
        rng = create_rng(self.random_state)
        with limit_blas_threads():
            self.components_ = self._fit_components(X, rng)
            X = self._embed(X)
            if has_weight.all():
                self.labels_ = self._fit(X, weights, rng).astype(np.intp)
            else:
                self.labels_ = np.empty(len(weights), np.intp)
                self.labels_[has_weight] = self._fit(X[has_weight], weights[has_weight], rng)
                self.labels_[~has_weight] = self._predict(X[~has_weight])
        self.n_clusters_ = int(np.count_nonzero(np.bincount(self.labels_[has_weight] + 1)[1:]))
        centroids = self._get_centroids()
        if centroids is None:
            centroids = compute_group_means(X, self.labels_, max(int(self.labels_.max()) + 1, 1), weights)
        self.cluster_centers_ = centroids
        self.notes_ += self._describe_clusters(
            points.feature_names or getattr(self, "feature_names_in_", None)
        )
        return self

    def predict(self, X: Data) -> Labels:
        """Assign each sample to a fitted cluster.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Samples to assign.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Cluster label of each sample; -1 is noise.
        """
        X = validate_prediction_data(self, X)
        with limit_blas_threads():
            return self._predict(self._embed(X)).astype(np.intp)

    def predict_alternatives(self, X: Data) -> Labels:
        """Assign each sample to a cluster of each partition in `alternatives_`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Samples to assign.

        Returns
        -------
        labels : ndarray of shape (n_alternatives, n_samples)
            Cluster labels in each alternative partition.
        """
        return np.empty((0, validate_prediction_data(self, X).shape[0]), np.intp)

    def compute_centroid_distances(self, X: Data) -> Matrix:
        """Compute the Euclidean distances to `cluster_centers_`, in the clustered space.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Samples in the input space.

        Returns
        -------
        distances : ndarray of shape (n_samples, n_clusters_)
            Distance from each sample to each centroid.
        """
        return np.sqrt(
            compute_squared_distances(self._embed(validate_prediction_data(self, X)), self.cluster_centers_)
        )

    def _fit_components(self, X: Data, rng: np.random.Generator) -> Matrix | None:
        return None if self._get_component_count(X) is None else self._compute_svd_components(X, rng)

    def _compute_svd_components(self, X: Data, rng: np.random.Generator) -> Matrix:
        X_sample = X[sample_row_indices(X.shape[0], SVD_MAX_SAMPLES, rng)]
        n_components = self._get_component_count(X) or SVD_N_COMPONENTS
        components = compute_pca(X_sample, n_components, center=not sparse.issparse(X))[1].astype(X.dtype)
        self.notes_.append(f"Reduced from {X.shape[1]:,} features to {len(components)} by truncated SVD.")
        return components

    def _embed(self, X: Data) -> Data:
        if self.components_ is not None:
            return np.asarray(X @ self.components_.T)
        return X if self.takes_sparse else to_dense(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class AsymmetricClusterer(Clusterer):
    """Base class of the clusterers that use a and max ρ, which `_fit` reads from `coefficients_` and `max_density_`."""

    tau: float | str
    uses_coefficients = True

    def fit(
        self,
        X: Data,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        coefficients: ArrayLike | None = None,
        max_density: float = 1.0,
    ) -> Self:
        """Cluster `X`, weighting each sample by its asymmetric coefficient a.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Training samples, all finite.
        y : None
            Ignored; present for compatibility with scikit-learn.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weight of each sample. None means equal weights.
        coefficients : array-like of shape (n_samples,), default=None
            Asymmetric coefficient a of each sample (eq. 1, 2). None computes it from `X` and `tau`.
        max_density : float, default=1.0
            The max ρ that belongs to `coefficients`; it only scales η. Ignored if `coefficients` is None.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        X, weights = validate_training_data(self, X, sample_weight)
        if coefficients is None:
            density = measure_density(X, self.tau, create_rng(self.random_state), weights=weights, n_jobs=1)
            coefficients, max_density = density.coefficients, density.counts.max()
        coefficients = validate_weights("coefficients", coefficients, X.shape[0])
        return self._fit_validated(WeightedSamples(X, weights, coefficients, max_density))

    def _fit_validated(self, points: WeightedSamples) -> Self:
        self.coefficients_: Vector = points.coefficients[points.weights > 0]
        self.max_density_ = float(points.max_density)
        return super()._fit_validated(points)
