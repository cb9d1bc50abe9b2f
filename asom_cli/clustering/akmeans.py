"""Asymmetric k-means (Olszewski 2016): initialization, restarts and convergence around `akmeans_equations`."""

from dataclasses import KW_ONLY, dataclass
from itertools import compress
from numbers import Real
from typing import Literal

import numpy as np
from scipy import sparse

from asom_cli.clustering.akmeans_equations import (
    assign_clusters,
    assign_clusters_sequentially,
    compute_cluster_coefficients,
    compute_energy,
    compute_log_squared_similarity,
    update_centroids,
)
from asom_cli.clustering.kmeans import run_kmeans, select_n_clusters
from asom_cli.clustering.shared.base import AsymmetricClusterer
from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Data, Labels, Matrix, Seed, Vector, sample_row_indices, to_dense
from asom_cli.numeric.nearest_centroids import compute_squared_distances
from asom_cli.numeric.threads import split_into_blocks
from asom_cli.numeric.validation import check_choice, check_count

MAX_VARIANCE_HALVINGS = 40
SELECTION_MAX_SAMPLES = 5_000
"""Subsample size for comparing the initializations. The best one is then run on all samples."""
BATCH_ELEMENTS = 2**18
"""Approximate array size up to which several runs are vectorized together."""
TOLERANCE = 1e-8
"""Squared centroid shift, relative to the mean squared distance, below which a run has converged."""


@dataclass
class _Initialization:
    labels: Labels
    centroids: Matrix
    inertia: float


@dataclass
class _Run:
    initialization: _Initialization
    centroids: Matrix
    eta: Vector
    energies: list[float]
    n_clusters: int


@dataclass(eq=False, repr=False)
class AsymmetricKMeans(AsymmetricClusterer):
    """Asymmetric k-means, which weights clusters by their size (η) and samples by their density (a).

    A sample is assigned to the cluster that maximizes η s², where s is its similarity to the centroid. Equation
    numbers refer to Olszewski, Neural Processing Letters 43 (2016).

    Parameters
    ----------
    n_clusters : int or None, default=None
        Number of clusters. None selects it from 2 to 15 by the silhouette score of ordinary k-means.
    similarity : {"gaussian", "linear"}, default="gaussian"
        "gaussian" is s² = exp(−d² / 2v); v is halved until a run retains all clusters. "linear" is s = C − d²
        (eq. 6), under which large clusters tend to absorb the others.
    cluster_coefficients : bool, default=True
        Whether to weight clusters by η (eq. 3). False sets every η to 1, as in the paper's reference [19].
    tau : float or "auto", default="auto"
        Radius τ within which neighbours are counted for the asymmetric coefficients a (eq. 1, 2). "auto" is the 5%
        quantile of the non-zero pairwise distances. Ignored if `fit` receives `coefficients`.
    init : {"kmeans", "random"}, default="kmeans"
        Initial centroids: those of a converged ordinary k-means, or random samples (section 6).
    restarts : int, default=20
        Number of initializations.
    keep : {"energy", "start"}, default="energy"
        Which run to keep among those that retain all clusters: the one with the highest energy (eq. 11), or the one
        whose initialization has the lowest inertia.
    eta_update : {"cycle", "assignment"}, default="cycle"
        Whether η is updated after each iteration, or after each sample's assignment (section 3.2).
    variance_factor : float, default=1.0
        Multiplier of v, which is half the a-weighted mean squared distance to the best ordinary k-means centroids.
    max_cycles : int, default=300
        Maximum number of iterations of one run.
    random_state : int, RandomState instance or None, default=None
        Seed of all random draws. Pass an int for reproducible results.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster label of each training sample.
    cluster_centers_ : ndarray of shape (n_clusters_, n_features)
        Centroids (eq. 10).
    eta_ : ndarray of shape (n_clusters_,)
        Cluster coefficients η (eq. 3).
    energy_ : ndarray of shape (n_iterations,)
        Energy (eq. 11) after each iteration of the selected run.
    scale_ : float
        The v of the Gaussian similarity, or the C of the linear one.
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

    takes_sparse = True

    n_clusters: int | None = None
    _: KW_ONLY
    similarity: Literal["gaussian", "linear"] = "gaussian"
    cluster_coefficients: bool = True
    tau: float | str = "auto"
    init: Literal["kmeans", "random"] = "kmeans"
    restarts: int = 20
    keep: Literal["energy", "start"] = "energy"
    eta_update: Literal["cycle", "assignment"] = "cycle"
    variance_factor: float = 1.0
    max_cycles: int = 300
    random_state: Seed = None

    def _fit(self, X: Data, weights: Vector, rng: np.random.Generator) -> Labels:
        self._validate_parameters()
        points, origin, basis = _project_onto_span(X)
        n_clusters = self.n_clusters or select_n_clusters(points, weights, rng)
        kmeans_models = (run_kmeans(points, weights, n_clusters, 1, rng) for _ in range(self.restarts))
        initializations = [
            _Initialization(model.labels_, model.cluster_centers_, model.inertia_) for model in kmeans_models
        ]
        best_kmeans = min(initializations, key=lambda initialization: initialization.inertia)
        n_clusters = len(np.unique(best_kmeans.labels))

        mean = np.asarray(points.mean(axis=0)).reshape(1, -1)
        # Twice the maximum distance from the mean bounds every distance, as eq. 6 requires of C.
        max_squared_distance = 4 * compute_squared_distances(points, mean).max() or 1.0
        min_squared_distances = compute_squared_distances(points, best_kmeans.centroids).min(axis=1)
        mean_squared_distance = max(
            np.average(min_squared_distances, weights=weights * self.coefficients_),
            1e-12 * max_squared_distance,
        )
        self.scale_ = float(
            self.variance_factor * mean_squared_distance / 2
            if self.similarity == "gaussian"
            else max_squared_distance
        )
        if self.init == "random":
            initializations = [
                _initialize_randomly(points, weights, n_clusters, rng) for _ in range(self.restarts)
            ]
        initializations = _deduplicate_initializations(initializations)
        run = self._select_run(
            points, weights, initializations, n_clusters, TOLERANCE * mean_squared_distance, rng
        )

        nonempty_clusters = np.unique(
            assign_clusters(self._compute_log_similarity(points, run.centroids), run.eta)
        )
        centroids = run.centroids if basis is None else run.centroids @ basis.T
        self.cluster_centers_ = origin + centroids[nonempty_clusters]
        self.eta_, self.energy_ = run.eta[nonempty_clusters], np.array(run.energies)
        return self._predict(X)

    def _select_run(
        self,
        X: Data,
        weights: Vector,
        initializations: list[_Initialization],
        n_clusters: int,
        tolerance: float,
        rng: np.random.Generator,
    ) -> _Run:
        """Return the best run. The Gaussian's v, `scale_`, is halved until that run retains `n_clusters` clusters."""
        indices = sample_row_indices(
            len(weights), SELECTION_MAX_SAMPLES, rng, self.notes_, "Initializations were compared"
        )
        for _ in range(MAX_VARIANCE_HALVINGS):
            runs = self._run_initializations(X, weights, indices, initializations, tolerance)
            best_run = max(runs, key=lambda run: (run.n_clusters >= n_clusters, self._score_run(run)))
            if len(indices) < len(weights):
                (best_run,) = self._run_initializations(
                    X, weights, slice(None), [best_run.initialization], tolerance
                )
            if best_run.n_clusters >= n_clusters or self.similarity == "linear":
                break
            self.scale_ /= 2
        if best_run.n_clusters < n_clusters:
            self.notes_.append(f"Large clusters absorbed others: fewer than {n_clusters} clusters remain.")
        return best_run

    def _validate_parameters(self) -> None:
        check_choice("similarity", self.similarity, ("gaussian", "linear"))
        check_choice("init", self.init, ("kmeans", "random"))
        check_choice("keep", self.keep, ("energy", "start"))
        check_choice("eta_update", self.eta_update, ("cycle", "assignment"))
        check_count("restarts", self.restarts)
        check_count("max_cycles", self.max_cycles)
        if not (isinstance(self.variance_factor, Real) and 0 < self.variance_factor < np.inf):
            raise InputError(
                f"variance_factor must be a finite number greater than 0, got {self.variance_factor!r}."
            )

    def _score_run(self, run: _Run) -> float:
        return run.energies[-1] if self.keep == "energy" else -run.initialization.inertia

    def _run_initializations(
        self,
        X: Data,
        weights: Vector,
        indices: Labels | slice,
        initializations: list[_Initialization],
        tolerance: float,
    ) -> list[_Run]:
        """Return one finished run per initialization, on the samples at `indices`."""
        weighted_coefficients = (weights * self.coefficients_)[indices]
        X, weights = X[indices], weights[indices]
        runs = [
            _Run(initialization, initialization.centroids, np.empty(0), [], 0)
            for initialization in initializations
        ]
        batch_size = BATCH_ELEMENTS // (max(X.shape) * len(runs[0].centroids)) + 1
        for batch in split_into_blocks(len(runs), batch_size):
            labels = np.column_stack([run.initialization.labels[indices] for run in runs[batch]])
            self._iterate_runs(X, weights, weighted_coefficients, runs[batch], labels, tolerance)
        return runs

    def _iterate_runs(
        self,
        X: Data,
        weights: Vector,
        weighted_coefficients: Vector,
        runs: list[_Run],
        labels: Matrix,
        tolerance: float,
    ) -> None:
        """Iterate all `runs` to convergence and update them in place. `labels` has shape (n_samples, n_runs)."""
        centroids = np.array([run.centroids for run in runs])
        n_clusters, log_similarity = centroids.shape[1], self._compute_log_similarity(X, centroids)
        eta = self._compute_eta(labels, weights, n_clusters)
        for cycle in range(1, self.max_cycles + 1):
            previous_labels, labels = labels, self._assign_samples(log_similarity, eta, labels, weights)
            eta = self._compute_eta(labels, weights, n_clusters)
            previous_centroids = centroids
            centroids = update_centroids(
                X, labels, log_similarity, weighted_coefficients, centroids, self.similarity
            )
            log_similarity = self._compute_log_similarity(X, centroids)
            energies = compute_energy(labels, log_similarity, weighted_coefficients, eta)
            is_active = (labels != previous_labels).any(axis=0) | (
                ((centroids - previous_centroids) ** 2).sum(axis=2).max(axis=1) > tolerance
            )
            is_active &= cycle < self.max_cycles
            for index, run in enumerate(runs):
                run.energies.append(float(energies[index]))
                if not is_active[index]:
                    run.centroids, run.eta = centroids[index], eta[index]
                    run.n_clusters = len(np.unique(assign_clusters(log_similarity[:, index], run.eta)))
            if not is_active.all():
                runs, centroids, eta = list(compress(runs, is_active)), centroids[is_active], eta[is_active]
                labels, log_similarity = labels[:, is_active], log_similarity[:, is_active]
            if not runs:
                break

    def _assign_samples(self, log_similarity: Matrix, eta: Matrix, labels: Matrix, weights: Vector) -> Matrix:
        if self.eta_update == "cycle" or not self.cluster_coefficients:
            return assign_clusters(log_similarity, eta)
        return np.column_stack(
            [
                assign_clusters_sequentially(log_similarity[:, run], labels[:, run], weights)
                for run in range(len(eta))
            ]
        )

    def _compute_eta(self, labels: Matrix, weights: Vector, n_clusters: int) -> Matrix:
        if not self.cluster_coefficients:
            return np.ones((labels.shape[1], n_clusters))
        return compute_cluster_coefficients(labels, weights, n_clusters, self.max_density_)

    def _compute_log_similarity(self, X: Data, centroids: Matrix) -> Matrix:
        """Return log s², of shape (n_samples, n_clusters), or (n_samples, n_runs, n_clusters) for 3-D `centroids`."""
        distances = compute_squared_distances(X, centroids.reshape(-1, X.shape[1])).reshape(
            -1, *centroids.shape[:-1]
        )
        return compute_log_squared_similarity(distances, self.similarity, self.scale_)

    def _predict(self, X: Data) -> Labels:
        return assign_clusters(self._compute_log_similarity(X, self.cluster_centers_), self.eta_)

    def _get_centroids(self) -> Matrix:
        return self.cluster_centers_


def _initialize_randomly(
    X: Data, weights: Vector, n_clusters: int, rng: np.random.Generator
) -> _Initialization:
    """Draw `n_clusters` centroids from `X` without replacement, with probability proportional to `weights`."""
    centroids = to_dense(X[rng.choice(len(weights), n_clusters, replace=False, p=weights / weights.sum())])
    distances = compute_squared_distances(X, centroids)
    return _Initialization(distances.argmin(axis=1), centroids, float(weights @ distances.min(axis=1)))


def _deduplicate_initializations(initializations: list[_Initialization]) -> list[_Initialization]:
    """Return the best initialization of each distinct partition, by increasing inertia."""
    by_decreasing_inertia = sorted(initializations, key=lambda initialization: initialization.inertia)[::-1]
    return list(
        {
            _get_partition_key(initialization.labels): initialization
            for initialization in by_decreasing_inertia
        }.values()
    )[::-1]


def _get_partition_key(labels: Labels) -> bytes:
    """Return a key that is equal for equal partitions, regardless of how the clusters are numbered."""
    _, first_indices, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first_indices[inverse].tobytes()


def _project_onto_span(X: Data) -> tuple[Data, Vector | float, Matrix | None]:
    """Return (points, origin, basis), where `points` has the pairwise distances of `X`.

    Dense `X` with n_features > n_samples is expressed in an orthonormal basis of its span; otherwise `basis` is None.
    """
    X = X.astype(np.float64, copy=False)
    if sparse.issparse(X):
        return X, 0.0, None
    origin = X.mean(axis=0)
    if X.shape[1] <= X.shape[0]:
        return X - origin, origin, None
    basis, coordinates = np.linalg.qr((X - origin).T)
    return np.ascontiguousarray(coordinates.T), origin, basis
