"""Weighted mixture models with a uniform background component, fitted by EM."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from asom_cli.clustering.shared.mixtures import compute_squared_mahalanobis, compute_whitening, run_e_step
from asom_cli.numeric.arrays import Labels, Matrix, Vector, compute_squared_norms

MAX_ITER = 20
TOLERANCE = 3e-3
DEGREES_OF_FREEDOM = 8
POOLED_SHRINKAGE = 4
"""The weight of the pooled covariance in each component's, in samples per dimension."""
SPHERICAL_SHRINKAGE = 0.3
"""The weight of a multiple of the identity in the pooled covariance."""
MAX_VOLUME_RATIO = 9
"""A sample starts in the background if its cluster is on average this many times as dense as it is."""
COSINE_CONCENTRATION = 30
"""The κ of the von Mises-Fisher components of documents."""


@dataclass(frozen=True)
class StudentMixture:
    """A mixture of Student's t distributions on the first features of its input."""

    means: Matrix
    """Of shape (n_components, n_dims)."""
    whiteners: Matrix
    """Inverse Cholesky factors of the scale matrices, of shape (n_components, n_dims, n_dims)."""
    log_coefficients: Vector
    """The log of each component's mixing weight times its normalizing constant."""
    degrees_of_freedom: float

    def compute_log_joint(self, distances: Matrix) -> Matrix:
        """Return log(mixing weight × density), from squared Mahalanobis distances (n_components, n_samples)."""
        exponent = (self.degrees_of_freedom + self.means.shape[1]) / 2
        return self.log_coefficients[:, None] - exponent * np.log1p(distances / self.degrees_of_freedom)

    def predict(self, X: Matrix) -> Labels:
        distances = compute_squared_mahalanobis(X[:, : self.means.shape[1]], self.means, self.whiteners)
        return self.compute_log_joint(distances).argmax(axis=0)


@dataclass(frozen=True)
class MixtureFit:
    log_likelihood: float
    """The weighted mean per sample."""
    labels: Labels
    """The most probable component of each sample, never the background."""
    mixture: StudentMixture | None = None
    centroids: Matrix | None = None

    @property
    def rank(self) -> tuple[int, float]:
        """A sort key: the number of non-empty clusters, then the likelihood."""
        return int(np.count_nonzero(np.bincount(self.labels))), self.log_likelihood


class MixtureFitter:
    """Fits mixtures to the weighted samples `X`, whose inverse densities are `volumes`, from initial labels."""

    def __init__(self, X: Matrix, weights: Vector, volumes: Vector) -> None:
        self.log_volumes, self.upper_triangle = np.log(volumes), np.triu_indices(X.shape[1] + 1)
        self.X, self.weights, self.squared_norms = np.ascontiguousarray(X), weights, compute_squared_norms(X)
        # This exceeds the rounding error of the moments, so covariances stay positive definite.
        self.min_variance = 1e-8 + 1e-13 * self.squared_norms.max()
        # The box is twice as wide as the data, so that the background never fits a cluster better than a component.
        self.background_log_density = -np.log(2 * np.ptp(X, axis=0) + 1e-9).sum()

    def fit_spherical(self, initial_labels: Labels, cosine: bool = False) -> MixtureFit:
        """Fit Gaussians of one common variance, whose mixing weights are the paper's η.

        With `cosine`, fit von Mises-Fisher components of equal weight to samples of unit length.
        """
        n_dims, counts, log_likelihood = self.X.shape[1], self._initialize_counts(initial_labels), -np.inf
        for _ in range(MAX_ITER):
            sizes = counts[:-1].sum(axis=1, keepdims=True) + 1e-9
            means = counts[:-1] @ self.X / sizes
            if cosine:
                means /= np.linalg.norm(means, axis=1, keepdims=True) + 1e-9
                log_joint = COSINE_CONCENTRATION * means @ self.X.T
            else:
                distances = compute_squared_norms(means)[:, None] - 2 * means @ self.X.T + self.squared_norms
                variance = max(np.vdot(counts[:-1], distances) / sizes.sum() / n_dims, 1e-9)
                log_coefficients = np.log(sizes / self.weights.sum()) - n_dims / 2 * np.log(
                    2 * np.pi * variance
                )
                log_joint = log_coefficients - distances / (2 * variance)
            previous = log_likelihood
            counts, log_likelihood = self._run_e_step(log_joint, 0 if cosine else counts[-1].sum())
            if abs(log_likelihood - previous) < TOLERANCE:
                break
        return MixtureFit(log_likelihood, log_joint.argmax(axis=0), centroids=means)

    def fit_student(self, initial_labels: Labels, ridge: Matrix, max_iter: int = MAX_ITER) -> MixtureFit:
        """Fit Student's t components with shrunk full covariances, to each of which `ridge` is added."""
        counts, latent_scales, log_likelihood = self._initialize_counts(initial_labels), np.ones(1), -np.inf
        for _ in range(max_iter):
            mixture = self._estimate_student(counts[:-1], latent_scales, ridge)
            distances, previous = self._compute_distances(mixture), log_likelihood
            log_joint = mixture.compute_log_joint(distances)
            counts, log_likelihood = self._run_e_step(log_joint, counts[-1].sum())
            if abs(log_likelihood - previous) < TOLERANCE:
                break
            latent_scales = (DEGREES_OF_FREEDOM + self.X.shape[1]) / (DEGREES_OF_FREEDOM + distances)
        return MixtureFit(log_likelihood, log_joint.argmax(axis=0), mixture)

    def _initialize_counts(self, labels: Labels) -> Matrix:
        """Return weights times responsibilities, of shape (n_components + 1, n_samples); the background is last."""
        sizes = np.bincount(labels)
        is_member = labels == np.flatnonzero(sizes)[:, None]
        log_ratios = self.log_volumes - np.bincount(labels, self.log_volumes)[labels] / sizes[labels]
        background = np.where(log_ratios > np.log(MAX_VOLUME_RATIO), 1, TOLERANCE)
        return self.weights * np.vstack([is_member * (1 - background), background])

    def _run_e_step(self, log_joint: Matrix, background_size: float) -> tuple[Matrix, float]:
        log_background = np.log(background_size / self.weights.sum() + 1e-300) + self.background_log_density
        responsibilities, log_likelihood = run_e_step(
            np.vstack([log_joint, np.full(len(self.X), log_background)]), self.weights
        )
        return responsibilities * self.weights, log_likelihood

    def _estimate_student(self, counts: Matrix, latent_scales: Matrix, ridge: Matrix) -> StudentMixture:
        """The M-step. `latent_scales` discount the samples in a component's tails."""
        n_dims, sizes = self.X.shape[1], counts.sum(axis=1) + 1e-9
        rows, columns = self.upper_triangle
        moments = np.empty((len(counts), n_dims + 1, n_dims + 1))
        moments[:, rows, columns] = moments[:, columns, rows] = (counts * latent_scales) @ self.monomials.T
        totals = moments[:, -1, -1] + 1e-9
        means = moments[:, -1, :-1] / totals[:, None]
        scatters = moments[:, :-1, :-1] - moments[:, :-1, -1:] * means[:, None]
        pooled, identity = scatters.sum(axis=0) / totals.sum(), np.eye(n_dims)
        pooled += SPHERICAL_SHRINKAGE * (np.trace(pooled) / n_dims * identity - pooled)
        prior_size = POOLED_SHRINKAGE * n_dims
        covariances = (scatters + prior_size * pooled) / (totals + prior_size)[:, None, None]
        whiteners, log_volumes = compute_whitening(covariances + ridge + self.min_variance * identity)
        df = DEGREES_OF_FREEDOM
        log_constant = gammaln((df + n_dims) / 2) - gammaln(df / 2) - n_dims / 2 * np.log(df * np.pi)
        return StudentMixture(
            means, whiteners, np.log(sizes / self.weights.sum()) - log_volumes + log_constant, df
        )

    def _compute_distances(self, mixture: StudentMixture) -> Matrix:
        """Return the squared Mahalanobis distances of `X`, as quadratic forms in `monomials`."""
        affine_maps = np.concatenate(
            [mixture.whiteners, -mixture.whiteners @ mixture.means[:, :, None]], axis=2
        )
        rows, columns = self.upper_triangle
        coefficients = (affine_maps.mT @ affine_maps)[:, rows, columns] * (2 - (rows == columns))
        return np.maximum(coefficients @ self.monomials, 0)

    @cached_property
    def monomials(self) -> Matrix:
        """The products of degree 0 to 2 of each sample's features, which make each EM step one matrix product."""
        homogeneous = np.vstack([self.X.T, np.ones(len(self.X))])
        return np.vstack([row * homogeneous[index:] for index, row in enumerate(homogeneous)])
