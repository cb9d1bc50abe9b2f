"""Asymmetric model-based clustering. Section 9 of the paper proposes it; the definition is this project's."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from asom_cli.clustering.gmm import (
    FIT_MAX_SAMPLES,
    MAX_FULL_COVARIANCE_FEATURES,
    SELECTION_MAX_SAMPLES,
    compute_min_variance,
)
from asom_cli.clustering.kmeans import MAX_CLUSTERS, run_kmeans
from asom_cli.clustering.shared.base import SVD_N_COMPONENTS, AsymmetricClusterer
from asom_cli.clustering.shared.mixtures import compute_squared_mahalanobis, compute_whitening, run_e_step
from asom_cli.numeric.arrays import Data, Labels, Matrix, Seed, Vector, sample_row_indices
from asom_cli.numeric.threads import split_into_blocks
from asom_cli.numeric.validation import check_choice, check_count, check_number

COVARIANCE_TYPES = ("spherical", "diag", "tied", "full")
MAX_ITER = 100
N_ITER_NO_CHANGE = 3
"""If `n_clusters` is None, the search stops after this many cluster counts without a lower BIC."""


class MixtureParameters(NamedTuple):
    mixing_weights: Vector
    means: Matrix
    covariances: Matrix
    """Shape (n_clusters, n_features, n_features), or (n_clusters, n_features) if diagonal."""

    def compute_log_joint(self, X: Matrix) -> Matrix:
        """Return log(mixing weight × Gaussian density), of shape (n_clusters, n_samples)."""
        if self.covariances.ndim == 2:
            precisions, half_log_dets = 1 / self.covariances, np.log(self.covariances).sum(axis=1) / 2
            squared_distances = precisions @ (X**2).T - 2 * (self.means * precisions) @ X.T
            squared_distances += (self.means**2 * precisions).sum(axis=1, keepdims=True)
        else:
            whiteners, half_log_dets = compute_whitening(self.covariances)
            squared_distances = compute_squared_mahalanobis(X, self.means, whiteners)
        offsets = np.log(self.mixing_weights) - half_log_dets - X.shape[1] / 2 * np.log(2 * np.pi)
        return offsets[:, None] - 0.5 * squared_distances


class ScoredMixture(NamedTuple):
    bic: float
    covariance: str
    mixture: MixtureParameters


@dataclass(frozen=True)
class ExpectationMaximisation:
    X: Matrix
    weights: Vector
    weighted_coefficients: Vector
    """The sample weights times the asymmetric coefficients a."""
    min_variance: float
    tol: float

    def fit_mixture(self, labels: Labels, covariance: str) -> ScoredMixture:
        responsibilities, log_likelihood = 1.0 * (np.unique(labels)[:, None] == labels), -np.inf
        for _ in range(MAX_ITER):
            mixture = self.run_m_step(responsibilities, covariance)
            previous_log_likelihood = log_likelihood
            responsibilities, log_likelihood = run_e_step(
                mixture.compute_log_joint(self.X), self.weighted_coefficients
            )
            if abs(log_likelihood - previous_log_likelihood) < self.tol:
                break
        (k, n_features), n_samples = mixture.means.shape, max(self.weights.sum(), len(self.X))
        covariance_parameter_counts = {
            "spherical": k,
            "diag": k * n_features,
            "tied": n_features * (n_features + 1) / 2,
            "full": k * n_features * (n_features + 1) / 2,
        }
        return ScoredMixture(
            (k - 1 + k * n_features + covariance_parameter_counts[covariance]) * np.log(n_samples)
            - 2 * n_samples * log_likelihood,
            covariance,
            mixture,
        )

    def run_m_step(self, responsibilities: Matrix, covariance: str) -> MixtureParameters:
        """Return the updated parameters. Means and covariances are weighted by a; mixing weights, like η, are not."""
        X, sample_weights = self.X, responsibilities * self.weighted_coefficients
        totals = sample_weights.sum(axis=1) + np.finfo(float).tiny
        sample_weights /= totals[:, None]
        means = sample_weights @ X
        if covariance in ("spherical", "diag"):
            covariances = np.maximum(sample_weights @ X**2 - means**2, 0) + self.min_variance
            if covariance == "spherical":
                covariances[:] = covariances.mean(axis=1, keepdims=True)
        else:
            offsets = (
                (X.T - mean[:, None]) * np.sqrt(component_weights)
                for mean, component_weights in zip(means, sample_weights, strict=True)
            )
            covariances = np.array([offset @ offset.T for offset in offsets]) + self.min_variance * np.eye(
                X.shape[1]
            )
            if covariance == "tied":
                covariances[:] = np.average(covariances, axis=0, weights=totals)
        return MixtureParameters(responsibilities @ self.weights / self.weights.sum(), means, covariances)


@dataclass(eq=False, repr=False)
class AsymmetricMixture(AsymmetricClusterer):
    """Gaussian mixture whose means and covariances weight each sample by its asymmetric coefficient a.

    A component's responsibility for a sample is proportional to η times its density, which is eq. 9 with a Gaussian
    density as s². With constant a, this is the ordinary Gaussian mixture. It is fitted on at most 20,000 samples.

    Parameters
    ----------
    n_clusters : int or None, default=None
        Number of components. None selects it from 1 to 15 by BIC.
    covariance : {"spherical", "diag", "tied", "full"} or None, default=None
        Covariance type. None selects it by BIC.
    tau : float or "auto", default="auto"
        Radius τ within which neighbours are counted for the asymmetric coefficients a (eq. 1, 2). "auto" is the 5%
        quantile of the non-zero pairwise distances. Ignored if `fit` receives `coefficients`.
    restarts : int, default=3
        Number of EM runs, each initialized by k-means.
    tol : float, default=0.001
        A run stops when the a-weighted mean log-likelihood changes by less than `tol`, or after 100 iterations.
    resolution : float, default=0.0
        Spacing of a lattice on which the samples lie. Every variance is at least `resolution**2 / 12`.
    random_state : int, RandomState instance or None, default=None
        Seed of all random draws. Pass an int for reproducible results.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster label of each training sample.
    cluster_centers_ : ndarray of shape (n_clusters_, n_dims)
        Component means. `n_dims` is `n_components` if `components_` is set, else `n_features`.
    origin_ : ndarray of shape (n_dims,)
        Weighted mean of the training samples.
    means_ : ndarray of shape (n_clusters_, n_dims)
        Component means relative to `origin_`.
    covariance_ : str
        Covariance type used.
    covariances_ : ndarray of shape (n_clusters_, n_dims, n_dims) or (n_clusters_, n_dims)
        Covariance matrices, or their diagonals for the types "spherical" and "diag".
    eta_ : ndarray of shape (n_clusters_,)
        Cluster coefficients η (eq. 3), with samples counted by their responsibilities.
    components_ : ndarray of shape (n_components, n_features) or None
        Truncated SVD components, at most 50, for input with more than 128 features (50 if sparse); otherwise None.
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
    covariance: str | None = None
    tau: float | str = "auto"
    restarts: int = 3
    tol: float = 0.001
    resolution: float = 0.0
    random_state: Seed = None

    is_slow_without_k = True

    def _get_component_count(self, X: Data) -> int | None:
        return (
            SVD_N_COMPONENTS
            if X.shape[1] > (SVD_N_COMPONENTS if sparse.issparse(X) else MAX_FULL_COVARIANCE_FEATURES)
            else None
        )

    def _fit(self, X: Matrix, weights: Vector, rng: np.random.Generator) -> Labels:
        check_count("restarts", self.restarts)
        check_number("tol", self.tol, allow_zero=True)
        if self.covariance is not None:
            check_choice("covariance", self.covariance, COVARIANCE_TYPES)
        self.origin_ = np.average(X, axis=0, weights=weights)
        weighted_coefficients = weights * np.maximum(self.coefficients_, 1e-12)

        def create_em_on_subsample(
            max_samples: int, notes: list[str] | None = None
        ) -> ExpectationMaximisation:
            indices = sample_row_indices(len(X), max(max_samples, self.n_clusters or 0), rng, notes)
            points = np.asfortranarray(X[indices] - self.origin_)
            min_variance = compute_min_variance(np.mean(points**2), self.resolution)
            return ExpectationMaximisation(
                points, weights[indices], weighted_coefficients[indices], min_variance, self.tol
            )

        selected_fit, em = (
            self._select_model(create_em_on_subsample(SELECTION_MAX_SAMPLES), rng),
            create_em_on_subsample(FIT_MAX_SAMPLES, self.notes_),
        )
        k, self.covariance_ = len(selected_fit.mixture.means), selected_fit.covariance
        initial_labels = [selected_fit.mixture.compute_log_joint(em.X).argmax(axis=0)]
        initial_labels += [
            run_kmeans(em.X, em.weighted_coefficients, k, 1, rng).labels_ for _ in range(self.restarts - 1)
        ]
        mixture_fits = [em.fit_mixture(labels, self.covariance_) for labels in initial_labels]
        best_mixture = min(mixture_fits, key=lambda fit: (-len(fit.mixture.means), fit.bic)).mixture
        # Drop components without an assigned sample, so that the labels are consecutive.
        nonempty_components = np.unique(best_mixture.compute_log_joint(em.X).argmax(axis=0))
        self.eta_ = best_mixture.mixing_weights[nonempty_components] * weights.sum() / self.max_density_
        self.means_, self.covariances_ = (
            best_mixture.means[nonempty_components],
            best_mixture.covariances[nonempty_components],
        )
        self.notes_.append(
            f"The mixture has {len(nonempty_components)} components, with {self.covariance_} covariances."
        )
        return self._predict(X)

    def _select_model(self, em: ExpectationMaximisation, rng: np.random.Generator) -> ScoredMixture:
        """Return the fit with the lowest BIC over cluster counts and covariance types."""
        max_clusters, mixture_fits = min(MAX_CLUSTERS, max(len(em.X) // 4, 1)), list[ScoredMixture]()
        for k in [self.n_clusters] if self.n_clusters else range(1, max_clusters + 1):
            labels = run_kmeans(em.X, em.weighted_coefficients, k, self.restarts, rng).labels_
            mixture_fits += [
                em.fit_mixture(labels, covariance)
                for covariance in ([self.covariance] if self.covariance else COVARIANCE_TYPES)
            ]
            best_fit = min(mixture_fits, key=lambda fit: fit.bic)
            if k - len(best_fit.mixture.means) >= N_ITER_NO_CHANGE:
                break
        return best_fit

    def _predict(self, X: Matrix) -> Labels:
        mixture = MixtureParameters(self.eta_, self.means_, self.covariances_)
        sample_blocks = split_into_blocks(len(X), 2**14)
        return np.concatenate(
            [mixture.compute_log_joint(X[block] - self.origin_).argmax(axis=0) for block in sample_blocks]
        )

    def _get_centroids(self) -> Matrix:
        return self.means_ + self.origin_
