"""k-means under the alpha-beta divergences, which include Kullback-Leibler's (the paper's references 18, 33).

With L_p(x) = (x^p − 1) / p and L_0 = log, every member of the family is, summed over the features,
D(x ‖ c) = F(x) − F(c) − L_β(c) (L_α(x) − L_α(c)), where F is the integral of L_β dL_α.
The optimal centroid therefore satisfies L_α(c) = mean L_α(x), and all divergences are one matrix product.
"""

from dataclasses import KW_ONLY, dataclass
from numbers import Real

import numpy as np
from scipy import sparse
from scipy.special import boxcox, inv_boxcox
from sklearn.utils import Tags

from asom_cli.clustering.kmeans import run_kmeans, select_n_clusters
from asom_cli.clustering.shared.base import Clusterer
from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Data, Labels, Matrix, Seed, Vector, compute_group_sums, sample_row_indices
from asom_cli.numeric.validation import check_choice, check_count, check_number

MAX_POWER = 4
INIT_MAX_SAMPLES = 10_000
MAX_ITER = 200
FLOOR_BOUNDS = (1e-9, 1e-2)
"""Bounds of the default `floor`, as fractions of the mean value."""


def compute_potential(x: Matrix, alpha: float, beta: float) -> Matrix:
    """Return F(x), as defined in the module docstring."""
    if beta:
        return (boxcox(x, alpha + beta) - boxcox(x, alpha)) / beta
    return (x**alpha * np.log(x) - boxcox(x, alpha)) / alpha if alpha else np.log(x) ** 2 / 2


@dataclass(eq=False, repr=False)
class DivergenceKMeans(Clusterer):
    """k-means under an alpha-beta divergence, for non-negative data such as counts, proportions and spectra.

    Each centroid is the exact minimizer of the divergence. Negative input raises `InputError`.

    Parameters
    ----------
    n_clusters : int or None, default=None
        Number of clusters. None selects it from 2 to 15 by silhouette score.
    alpha : float, default=1.0
        First exponent of the divergence, from -4 to 4. (`alpha`, `beta`) = (1, 0) is Kullback-Leibler, (0.5, 0.5)
        Hellinger, (1, -1) Itakura-Saito and (1, 1) squared Euclidean.
    beta : float, default=0.0
        Second exponent of the divergence, from -4 to 4.
    direction : {"to-centroid", "from-centroid"}, default="to-centroid"
        "to-centroid" minimizes D(x ‖ c), and "from-centroid" minimizes D(c ‖ x).
    floor : float or None, default=None
        Lower clipping bound of the values, because log 0 is undefined. None uses half the minimum positive value,
        clipped to between 1e-9 and 0.01 times the mean value.
    restarts : int, default=10
        Number of runs, each initialized by ordinary k-means.
    random_state : int, RandomState instance or None, default=None
        Seed of all random draws. Pass an int for reproducible results.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster label of each training sample.
    cluster_centers_ : ndarray of shape (n_clusters_, n_features)
        Centroids.
    floor_ : float
        Value used for `floor`.
    unit_ : float
        Weighted mean of all values. The data is divided by it, so that its powers do not overflow.
    n_clusters_ : int
        Number of clusters found, excluding noise.
    notes_ : list of str
        Messages about selected parameters, subsampling and dimensionality reduction.
    n_features_in_ : int
        Number of features seen by `fit`.
    """

    takes_sparse = True

    n_clusters: int | None = None
    _: KW_ONLY
    alpha: float = 1.0
    beta: float = 0.0
    direction: str = "to-centroid"
    floor: float | None = None
    restarts: int = 10
    random_state: Seed = None

    def _fit(self, X: Data, weights: Vector, rng: np.random.Generator) -> Labels:
        check_choice("direction", self.direction, ("to-centroid", "from-centroid"))
        check_count("restarts", self.restarts)
        check_number("floor", self.floor)
        for name, power in (("alpha", self.alpha), ("beta", self.beta)):
            if not isinstance(power, Real | float) or not abs(float(power)) <= MAX_POWER:
                raise InputError(f"{name} must be a number from -{MAX_POWER} to {MAX_POWER}, got {power!r}.")
        values = _get_nonnegative_values(X)
        self.unit_ = float(np.mean(weights @ X) / weights.sum()) or 1.0
        min_positive = values.min(where=values > 0, initial=np.inf)
        self.floor_ = float(self.floor or np.clip(min_positive / 2, *self.unit_ * np.array(FLOOR_BOUNDS)))
        if X.min() < self.floor_:
            self.notes_.append(
                f"Values below {self.floor_:.3g}, such as 0, are clipped to {self.floor_:.3g}."
            )

        alpha, beta = self._get_powers()
        X_boxcox = self._apply_boxcox(X, alpha)
        indices = sample_row_indices(X.shape[0], max(INIT_MAX_SAMPLES, self.n_clusters or 0), rng)
        # In these coordinates the divergence is locally half the squared Euclidean distance.
        X_euclidean, X_sample, sample_weights = (
            self._apply_boxcox(X[indices], (alpha + beta) / 2),
            X_boxcox[indices],
            weights[indices],
        )
        n_clusters = self.n_clusters or select_n_clusters(X_euclidean, sample_weights, rng)
        initial_labels = (
            run_kmeans(X_euclidean, sample_weights, n_clusters, 1, rng).labels_ for _ in range(self.restarts)
        )
        centroids = min(
            (self._run_lloyd(X_sample, sample_weights, labels) for labels in initial_labels),
            key=lambda run: run[1],
        )[0]
        if len(indices) < X.shape[0]:
            centroids = self._run_lloyd(
                X_boxcox, weights, self._compute_costs(X_boxcox, centroids).argmin(axis=1)
            )[0]
        self.cluster_centers_ = centroids * self.unit_
        self.notes_.append(
            f"The divergence has α = {self.alpha:g} and β = {self.beta:g}, {self.direction.replace('-', ' the ')}."
        )
        return self._predict(X)

    def _run_lloyd(self, X_boxcox: Data, weights: Vector, labels: Labels) -> tuple[Matrix, float]:
        """Run Lloyd's algorithm from `labels`. Return the centroids and the total divergence, up to a constant."""
        alpha, scaled_floor = self._get_powers()[0], self.floor_ / self.unit_
        for _ in range(MAX_ITER):
            totals = np.bincount(labels, weights)
            means = (
                compute_group_sums(X_boxcox, labels, len(totals), weights)[totals > 0]
                / totals[totals > 0, None]
            )
            centroids = inv_boxcox(means + self._get_sparse_offset(X_boxcox, alpha), alpha)
            centroids = np.maximum(np.nan_to_num(centroids), scaled_floor)
            costs = self._compute_costs(X_boxcox, centroids)
            previous_labels, labels = labels, costs.argmin(axis=1)
            if np.array_equal(previous_labels, labels):
                break
        return centroids, float(weights @ costs.min(axis=1))

    def _compute_costs(self, X_boxcox: Data, centroids: Matrix) -> Matrix:
        """Return D(x ‖ c) − F(x), of shape (n_samples, n_clusters)."""
        alpha, beta = self._get_powers()
        slopes = boxcox(centroids, beta)
        centroid_terms = slopes * (
            boxcox(centroids, alpha) - self._get_sparse_offset(X_boxcox, alpha)
        ) - compute_potential(centroids, alpha, beta)
        return centroid_terms.sum(axis=1) - X_boxcox @ slopes.T

    def _get_powers(self) -> tuple[float, float]:
        """Return (α, β), swapped for "from-centroid", which swaps the arguments of the divergence."""
        return (self.alpha, self.beta) if self.direction == "to-centroid" else (self.beta, self.alpha)

    def _apply_boxcox(self, X: Data, power: float) -> Data:
        """Return L_power of each clipped and scaled value, minus `_get_sparse_offset`."""
        clipped_values = np.maximum(_get_nonnegative_values(X), self.floor_, dtype=np.float64) / self.unit_
        values = boxcox(clipped_values, power) - self._get_sparse_offset(X, power)
        return sparse.csr_array((values, X.indices, X.indptr), X.shape) if sparse.issparse(X) else values

    def _get_sparse_offset(self, X: Data, power: float) -> float:
        """Return the offset that maps the zeros of sparse `X` to 0; it is 0 for dense `X`."""
        return boxcox(self.floor_ / self.unit_, power) if sparse.issparse(X) else 0.0

    def _predict(self, X: Data) -> Labels:
        X_boxcox = self._apply_boxcox(X, self._get_powers()[0])
        return self._compute_costs(X_boxcox, self.cluster_centers_ / self.unit_).argmin(axis=1)

    def _get_centroids(self) -> Matrix:
        return self.cluster_centers_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


def _get_nonnegative_values(X: Data) -> Matrix:
    values = X.data if sparse.issparse(X) else X
    if values.min(initial=0) < 0:
        raise InputError(
            f"Negative values in data (minimum {values.min():.3g}): a divergence requires X >= 0. "
            "Z-scores are signed: use --scaling range or --scaling none, "
            "or choose another method, such as kmeans."
        )
    return values
