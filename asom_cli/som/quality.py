"""The topographic error and the U-matrix of a trained map."""

import numpy as np

from asom_cli.numeric.arrays import Data, Matrix, Vector
from asom_cli.numeric.nearest_centroids import find_k_nearest_centroids
from asom_cli.som.lattice import ADJACENCY_RADIUS, Lattice


def compute_topographic_error(X: Data, prototypes: Matrix, lattice: Lattice, n_jobs: int | None) -> float:
    """Return the fraction of samples in `X` whose two nearest `prototypes` are not adjacent on `lattice`."""
    bmus, second_bmus = find_k_nearest_centroids(X, prototypes, 2, n_jobs)
    return float(np.mean(lattice.compute_squared_distances(bmus, second_bmus) > ADJACENCY_RADIUS**2))


def compute_umatrix(prototypes: Matrix, lattice: Lattice) -> Vector:
    """Return the mean distance from each prototype to those of the adjacent neurons, with shape (n_neurons,)."""
    sources, targets = lattice.edges.T
    distances = np.linalg.norm(prototypes[sources] - prototypes[targets], axis=1)
    endpoints = lattice.edges.ravel()
    distance_sums = np.bincount(endpoints, np.repeat(distances, 2), lattice.size)
    return distance_sums / np.maximum(np.bincount(endpoints, minlength=lattice.size), 1)
