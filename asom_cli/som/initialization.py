"""Initialization of the prototypes."""

from typing import cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Data, Matrix, sample_row_indices, to_dense
from asom_cli.numeric.low_rank import compute_principal_components
from asom_cli.numeric.validation import check_choice, is_valid_array
from asom_cli.som.lattice import Lattice

PCA_MAX_SAMPLES = 5_000
HIGH_DIMENSIONAL_PCA_MAX_SAMPLES = 2_000
EXACT_PCA_MAX_RANK = 128
"""Up to this `min(X.shape)`, an exact decomposition is cheaper than an iterative one."""


def initialize_prototypes(
    X: Data, lattice: Lattice, init: str | ArrayLike, rng: np.random.Generator
) -> Matrix:
    """Return the initial prototypes for `init`, with shape (n_neurons, n_features).

    Sample weights are ignored, so that the symmetric and the asymmetric SOM have the same initialization.
    """
    shape = (lattice.size, X.shape[1])
    if not isinstance(init, str):
        prototypes = cast(Matrix, init)
        if not (is_valid_array(prototypes) and prototypes.dtype == X.dtype):
            prototypes = check_array(init, dtype=[np.float64, X.dtype], input_name="init")
        if prototypes.shape != shape:
            raise InputError(
                f"init must have shape (n_neurons, n_features) = {shape}; got {prototypes.shape}."
            )
        return prototypes
    check_choice("init", init, ("pca", "sample", "range"))
    if init == "sample":
        return to_dense(X[rng.choice(X.shape[0], lattice.size, replace=X.shape[0] < lattice.size)])
    if init == "range":
        return rng.uniform(to_dense(X.min(axis=0)).ravel(), to_dense(X.max(axis=0)).ravel(), shape)
    max_samples = PCA_MAX_SAMPLES if X.shape[1] <= EXACT_PCA_MAX_RANK else HIGH_DIMENSIONAL_PCA_MAX_SAMPLES
    return _initialize_by_pca(X[sample_row_indices(X.shape[0], max_samples, rng)], lattice)


def _initialize_by_pca(X: Data, lattice: Lattice) -> Matrix:
    """Map `lattice` onto the first two principal components of `X`, matching their standard deviations.

    The longer side of the lattice is aligned with the first component.
    """
    if min(X.shape) <= EXACT_PCA_MAX_RANK:
        mean, components, deviations = compute_principal_components(
            X.astype(np.float64), EXACT_PCA_MAX_RANK, 0
        )
    else:
        mean, components, deviations = compute_principal_components(X, 8, 5)
    loadings = components[:2] * deviations[:2, None]
    # The sign of a component is arbitrary: make its largest loading positive.
    loadings *= np.sign(np.take_along_axis(loadings, np.abs(loadings).argmax(axis=1)[:, None], axis=1))
    position_std = lattice.positions.std(axis=0)
    standardized_positions = (lattice.positions - lattice.positions.mean(axis=0)) / np.where(
        position_std > 0, position_std, 1
    )
    axis_order = np.argsort(-position_std, kind="stable")[: len(loadings)]
    return mean + standardized_positions[:, axis_order] @ loadings
