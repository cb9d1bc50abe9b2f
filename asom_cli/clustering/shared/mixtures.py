"""The E-step shared by the mixture models."""

import numpy as np

from asom_cli.numeric.arrays import Matrix, Vector
from asom_cli.numeric.threads import split_into_blocks

BLOCK_ELEMENTS = 2**17


def compute_whitening(covariances: Matrix) -> tuple[Matrix, Vector]:
    """Return each component's whitening matrix, and half of the log-determinant of its covariance."""
    cholesky_factors = np.linalg.cholesky(covariances)
    return np.linalg.inv(cholesky_factors), np.log(cholesky_factors.diagonal(axis1=1, axis2=2)).sum(axis=1)


def compute_squared_mahalanobis(points: Matrix, means: Matrix, whiteners: Matrix) -> Matrix:
    """Return the squared Mahalanobis distances, of shape (n_components, n_points)."""
    n_components, n_features = means.shape
    affine_maps = np.concatenate([whiteners, -whiteners @ means[:, :, None]], axis=2).reshape(
        n_components * n_features, -1
    )
    homogeneous, distances = (
        np.column_stack([points, np.ones(len(points))]),
        np.empty((n_components, len(points))),
    )
    for block in split_into_blocks(len(points), max(BLOCK_ELEMENTS // len(affine_maps), 64)):
        whitened_residuals = (affine_maps @ homogeneous[block].T).reshape(n_components, n_features, -1)
        distances[:, block] = np.einsum("kdn,kdn->kn", whitened_residuals, whitened_residuals)
    return distances


def run_e_step(log_joint: Matrix, weights: Vector) -> tuple[Matrix, float]:
    """Return the responsibilities and the weighted mean log-likelihood.

    `log_joint` is log(mixing weight × density), of shape (n_components, n_points).
    """
    max_log_joint = log_joint.max(axis=0)
    # Clip the exponent, because arithmetic on subnormal numbers is very slow.
    exponents = log_joint - max_log_joint
    np.maximum(exponents, -200, out=exponents)
    responsibilities = np.exp(exponents, out=exponents)
    totals = responsibilities.sum(axis=0)
    responsibilities /= totals
    return responsibilities, float(np.average(max_log_joint + np.log(totals), weights=weights))
