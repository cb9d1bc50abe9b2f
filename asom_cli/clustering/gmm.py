"""scikit-learn's Gaussian mixture, with the covariance type selected by BIC."""

import warnings
from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy import sparse
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning

from asom_cli.clustering.kmeans import MAX_CLUSTERS
from asom_cli.clustering.shared.base import SVD_N_COMPONENTS, Clusterer
from asom_cli.numeric.arrays import Data, Labels, Matrix, Seed, Vector, sample_row_indices
from asom_cli.numeric.threads import split_into_blocks
from asom_cli.numeric.validation import check_count, draw_seed

MAX_FULL_COVARIANCE_FEATURES = 128
"""With more features, a full covariance matrix is too expensive and underdetermined."""
FIT_MAX_SAMPLES = 20_000
SELECTION_MAX_SAMPLES = 4_000
"""Subsample size for comparing covariance types and restarts. The best model is then refined on the fit sample."""
MAX_MEAN_REPEATS = 10
"""Upper bound on the mean number of copies of a weighted sample."""


@dataclass(eq=False, repr=False)
class GaussianMixture(Clusterer):
    """Gaussian mixture with `restarts` initializations. If `n_clusters` is None, it is selected by BIC.

    `resolution` is the spacing of a lattice on which the samples lie; it sets the minimum variance of a component.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    restarts: int = 5
    resolution: float = 0.0
    random_state: Seed = None

    is_slow_without_k = True

    def _get_component_count(self, X: Data) -> int | None:
        return (
            SVD_N_COMPONENTS
            if min(X.shape) > MAX_FULL_COVARIANCE_FEATURES
            or (sparse.issparse(X) and X.shape[1] > MAX_FULL_COVARIANCE_FEATURES)
            else None
        )

    def _fit(self, X: Matrix, weights: Vector, rng: np.random.Generator) -> Labels:
        check_count("restarts", self.restarts)
        indices = repeat_indices_by_weight(weights)
        indices = indices[sample_row_indices(len(indices), FIT_MAX_SAMPLES, rng, self.notes_)]
        self.origin_ = X[indices].mean(axis=0, dtype=np.float64)
        # scikit-learn requires at least two samples.
        points = X[np.resize(indices, max(len(indices), 2))] - self.origin_
        min_variance = compute_min_variance(points.var(axis=0).mean(), self.resolution)
        selection_points = points[
            sample_row_indices(len(points), max(SELECTION_MAX_SAMPLES, self.n_clusters or 0), rng)
        ]

        def fit_candidate(k: int, covariance: str, restarts: int = 1) -> mixture.GaussianMixture:
            model = mixture.GaussianMixture(
                k,
                covariance_type=covariance,
                reg_covar=min_variance,
                n_init=restarts,
                random_state=draw_seed(rng),
            )
            return _fit_without_warnings(model, selection_points)

        cluster_counts = (
            [self.n_clusters] if self.n_clusters else range(1, min(MAX_CLUSTERS, max(len(X) // 4, 1)) + 1)
        )
        covariance_types = (
            ("spherical", "diag")
            if X.shape[1] > MAX_FULL_COVARIANCE_FEATURES
            else ("spherical", "diag", "tied", "full")
        )
        candidates = [(k, covariance) for k in cluster_counts for covariance in covariance_types]
        k, self.covariance_type_ = min(
            candidates, key=lambda candidate: fit_candidate(*candidate).bic(selection_points)
        )
        model = fit_candidate(k, self.covariance_type_, self.restarts)
        if len(selection_points) < len(points):
            _fit_without_warnings(model.set_params(warm_start=True), points)
        self.weights_, self.means_ = model.weights_, model.means_
        self.precisions_cholesky_ = model.precisions_cholesky_
        return self._predict(X)

    def _predict(self, X: Matrix) -> Labels:
        # Rebuild the model from arrays, so that it can be stored without pickle. Setting fitted attributes is not
        # a documented scikit-learn interface, so a test compares the result with scipy's densities.
        model = mixture.GaussianMixture(len(self.weights_), covariance_type=self.covariance_type_)
        model.weights_, model.means_ = self.weights_, self.means_
        model.precisions_cholesky_ = self.precisions_cholesky_
        return np.concatenate(
            [model.predict(X[block] - self.origin_) for block in split_into_blocks(len(X), 2**15)]
        )

    def _get_centroids(self) -> Matrix:
        return self.means_ + self.origin_


def compute_min_variance(variance: float, resolution: float) -> float:
    """Return the minimum variance of a component. A uniform distribution of width w has variance w² / 12."""
    return max(1e-6 * variance, resolution**2 / 12) or 1e-6


def _fit_without_warnings(model: mixture.GaussianMixture, X: Matrix) -> mixture.GaussianMixture:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(X)


def repeat_indices_by_weight(weights: Vector) -> Labels:
    """Return sample indices repeated in proportion to `weights`, for an estimator without `sample_weight`."""
    if np.ptp(weights) == 0:
        return np.arange(len(weights))
    total_count = min(weights.sum() / min(weights.min(), 1), MAX_MEAN_REPEATS * len(weights))
    # Rounding the cumulative sum distributes the remainders evenly.
    cumulative_counts = np.round(np.cumsum(weights) * (total_count / weights.sum())).astype(np.intp)
    return np.repeat(np.arange(len(weights)), np.diff(cumulative_counts, prepend=0))
