"""The online SOM: w ← w + α(t) a h(t) (x − w) for one sample at a time (Tan, Steinbach and Kumar, eq. 9.16).

The result equals that of the naive loop, but the cost of a step does not depend on n_features. Each prototype
is stored as w = v / r. A step of size g then adds a multiple of x to v, and multiplies r by 1 / (1 − g). Within
a block of samples, x·v and |v|² follow from the block's Gram matrix, so v is read and written once per block.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse

from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector, compute_squared_norms
from asom_cli.numeric.nearest_centroids import compute_assigned_distances, find_nearest_centroids
from asom_cli.numeric.threads import split_into_blocks
from asom_cli.som.lattice import Lattice
from asom_cli.som.neighbourhood import compute_kernel
from asom_cli.som.sampling import SAMPLES_PER_NEURON
from asom_cli.som.sufficient_statistics import EVALUATION_SUBSAMPLE_SIZE

MAX_LEARNING_RATE = 0.99
BLOCK_SIZE = 32
STRICT_LOWER_TRIANGLE = np.tri(BLOCK_SIZE, k=-1)
MAX_DIVISOR = 1e20
"""Rescale above this r. One block multiplies r by at most 1e64, so |v|² cannot overflow."""
DISTANCE_CACHE_ELEMENTS = 2**23


@dataclass(frozen=True)
class OnlineTrainer:
    """Online training. σ and α change geometrically from the first to the second value of their ranges."""

    lattice: Lattice
    neighbourhood: str
    is_cosine: bool
    sigma_range: tuple[float, float]
    learning_rate_range: tuple[float, float]

    def compute_epoch_sizes(self, n_samples: int, epochs: int, sampling: bool) -> list[int]:
        """Return the number of steps in each epoch. The last epoch has `n_samples`, even with `sampling`."""
        early_size = min(n_samples, SAMPLES_PER_NEURON * self.lattice.size) if sampling else n_samples
        return [early_size] * (epochs - 1) + [n_samples]

    def train_prototypes(
        self,
        X: Data,
        weights: Vector,
        prototypes: Matrix,
        epoch_sizes: list[int],
        tol: float,
        rng: np.random.Generator,
    ) -> tuple[Matrix, list[float]]:
        """Return the trained prototypes, and the quantization error at the start of each epoch.

        Stop after an epoch in which no prototype moves by more than `tol` times that error.
        """
        X_evaluation, history = X[:: X.shape[0] // EVALUATION_SUBSAMPLE_SIZE + 1], []
        n_remaining_steps, last_step_index = sum(epoch_sizes), max(sum(epoch_sizes) - 1, 1)
        for n_steps in epoch_sizes:
            bmus = find_nearest_centroids(X_evaluation, prototypes)
            history.append(float(compute_assigned_distances(X_evaluation, prototypes, bmus).mean()))
            order = rng.choice(X.shape[0], n_steps, replace=False)
            remaining_fractions = (n_remaining_steps - 1 - np.arange(n_steps)) / last_step_index
            previous_prototypes = prototypes
            prototypes = self._run_epoch(X, weights, prototypes, order, remaining_fractions)
            n_remaining_steps -= n_steps
            if (
                tol
                and np.sqrt(compute_squared_norms(prototypes - previous_prototypes).max())
                <= tol * history[-1]
            ):
                break
        return prototypes, history

    def _run_epoch(
        self, X: Data, weights: Vector, prototypes: Matrix, order: Labels, remaining_fractions: Vector
    ) -> Matrix:
        """Take one step per index in `order`. `remaining_fractions` falls from 1 to 0 over all epochs."""
        sigmas, learning_rates = (
            final_value * (initial_value / final_value) ** remaining_fractions
            for initial_value, final_value in (self.sigma_range, self.learning_rate_range)
        )
        learning_rates = learning_rates * weights[order] / weights.max()
        # Centre the data, because dot products cancel the differences between samples far from the origin.
        origin = np.zeros(X.shape[1])
        if not (self.is_cosine or sparse.issparse(X)):
            origin = prototypes.mean(axis=0, dtype=np.float64)
        state = _ScaledPrototypes(prototypes - origin, self.is_cosine)
        distinct_distances, get_distance_indices = self._distance_lookup
        for block in split_into_blocks(len(order), BLOCK_SIZE):
            kernel = compute_kernel(distinct_distances / sigmas[block, None] ** 2, 1, self.neighbourhood)
            step_sizes = learning_rates[block, None] * kernel
            X_block, columns = _densify_block(X[order[block]], origin)
            state.apply_steps(X_block, columns, step_sizes / (1 - step_sizes), get_distance_indices)
        state.reset_divisors()
        return np.ascontiguousarray(state.vectors.T) + origin

    @cached_property
    def _distance_lookup(self) -> tuple[Vector, Callable[[int], Labels]]:
        """The distinct squared lattice distances, and a function from a BMU to each neuron's index into them."""
        lattice, neurons = self.lattice, np.arange(self.lattice.size)

        def compute_distance_keys(bmu: int) -> Vector:
            # On both lattices, 4 times a squared distance is an integer.
            return np.rint(4 * lattice.compute_squared_distances(np.array(bmu), neurons))

        distinct_keys = np.unique(compute_distance_keys(0))

        @lru_cache(DISTANCE_CACHE_ELEMENTS // lattice.size)
        def get_distance_indices(bmu: int) -> Labels:
            return np.searchsorted(distinct_keys, compute_distance_keys(bmu))

        return distinct_keys / 4, get_distance_indices


class _ScaledPrototypes:
    """Prototypes w = v / r: `vectors` is v with shape (n_features, n_neurons), and `divisors` is r."""

    def __init__(self, prototypes: Matrix, is_cosine: bool) -> None:
        self.is_cosine = is_cosine
        self.vectors = np.ascontiguousarray(prototypes.T)
        self.divisors = np.ones(len(prototypes))
        self.reset_divisors()

    def reset_divisors(self) -> None:
        """Set v to w and r to 1."""
        self.vectors /= self.divisors
        self.divisors[:] = 1
        # With the cosine metric r is |v|, and the floor keeps it positive for a zero prototype.
        self.half_squared_norms = np.maximum(0.5 * compute_squared_norms(self.vectors.T), 1e-200)

    def apply_steps(
        self,
        X: Matrix,
        columns: Labels | slice,
        step_odds: Matrix,
        get_distance_indices: Callable[[int], Labels],
    ) -> None:
        """Apply eq. 9.16 for each row of `X`, which contains the features `columns`.

        `step_odds` is g / (1 − g) for each sample and each distinct lattice distance from its BMU.
        """
        divisors, half_squared_norms, is_cosine = self.divisors, self.half_squared_norms, self.is_cosine
        gram = X @ X.T
        # Row i holds x_i·v before step i, and afterwards the multiples of x_i that the step added to v.
        workspace = X @ self.vectors[columns]
        triangular_gram = gram * STRICT_LOWER_TRIANGLE[: len(X), : len(X)]
        np.fill_diagonal(triangular_gram, 1)
        steps = zip(triangular_gram, workspace, step_odds, 0.5 * gram.diagonal(), strict=True)
        for gram_row, increments, sample_odds, sample_half_norm in steps:
            products = gram_row.dot(workspace)
            scores = (
                products / divisors if is_cosine else (products - half_squared_norms / divisors) / divisors
            )
            np.multiply(sample_odds[get_distance_indices(int(scores.argmax()))], divisors, increments)
            products += sample_half_norm * increments
            products *= increments
            half_squared_norms += products
            if is_cosine:
                np.sqrt(half_squared_norms + half_squared_norms, divisors)
            else:
                divisors += increments
        self.vectors[columns] += X.T @ workspace
        if divisors.max() > MAX_DIVISOR or divisors.min() < 1 / MAX_DIVISOR:
            self.reset_divisors()


def _densify_block(X: Data, origin: Vector) -> tuple[Matrix, Labels | slice]:
    """Return `X - origin` as a float64 array, and its column indices. A sparse `X` drops its empty columns."""
    if not sparse.issparse(X):
        return X - origin, slice(None)
    columns, compact_indices = np.unique(X.indices, return_inverse=True)
    X_compact = sparse.csr_array((X.data, compact_indices, X.indptr), (X.shape[0], len(columns)), np.float64)
    return X_compact.toarray(), columns
