"""The assignment step of a batch epoch: find each sample's best-matching unit (BMU), and sum the samples by BMU.

The three spaces compute the same statistics for different representations of the prototypes.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector, compute_group_sums, take_rows, to_dense
from asom_cli.numeric.nearest_centroids import (
    HIGH_DIMENSIONAL_FEATURES,
    NearestCentroidSearch,
    PrecentredSearch,
    compute_assigned_distances,
    compute_fast_squared_norms,
)
from asom_cli.numeric.threads import map_in_threads, split_into_blocks

EVALUATION_SUBSAMPLE_SIZE = 200
"""The maximum size of the subsample that estimates the quantization error of an epoch."""
PROJECTION_BLOCK_ELEMENTS = 2**16
DUAL_MAX_SAMPLES = 4_000
DUAL_CHUNK_FEATURES = 2_048
"""The maximum number of features per thread task."""


class SufficientStatistics(NamedTuple):
    sums: Matrix
    """For each neuron, Σ a_i x_i over the samples whose BMU it is."""
    weights: Vector
    """For each neuron, Σ a_i over those samples."""
    quantization_error: float
    """An unweighted estimate, for the training history."""


def select_evaluation_indices(n_samples: int, n_features: int) -> Labels:
    """Return evenly spaced row indices: fewer in high dimensions, where distances have less variance."""
    is_high_dimensional = n_features >= HIGH_DIMENSIONAL_FEATURES
    max_size = EVALUATION_SUBSAMPLE_SIZE // 3 if is_high_dimensional else EVALUATION_SUBSAMPLE_SIZE
    return np.arange(0, n_samples, n_samples // max_size + 1)


@dataclass(frozen=True)
class PrimalSpace:
    """The primal form: prototypes are vectors in the feature space of `X`."""

    X: Data
    initial_prototypes: Matrix
    n_jobs: int | None
    csc_cache: dict[slice, Data] = field(default_factory=dict)
    """The chunks of a sparse `X` in CSC format, reused across epochs."""

    def compute_statistics(
        self,
        prototypes: Matrix,
        weights: Vector,
        row_indices: Labels | None = None,
        known_bmus: Labels | None = None,
    ) -> SufficientStatistics:
        """Return the statistics of `X[row_indices]`, or of all of `X`. `known_bmus` skips the BMU search.

        `weights` and `known_bmus` have one element per selected sample.
        """
        search = NearestCentroidSearch(
            prototypes, self.X, n_queries=len(weights) if known_bmus is None else 0
        )
        if sparse.issparse(self.X):
            # Sum in one call: a dense (n_neurons, n_features) array per chunk would cost more than the search.
            X = self.X if row_indices is None else self.X[row_indices]
            csc_cache = self.csc_cache if row_indices is None else None
            bmus = (
                search.find_k_nearest(X, 1, self.n_jobs, csc_cache)[0] if known_bmus is None else known_bmus
            )
            dual_sums = compute_group_sums(X, bmus, search.n_centroids, weights)
        else:
            bmus, dual_sums = self._compute_dense_sums(search, weights, row_indices, known_bmus)
        evaluation_indices = select_evaluation_indices(len(bmus), self.X.shape[1])
        X_evaluation = self.X[evaluation_indices if row_indices is None else row_indices[evaluation_indices]]
        distances = compute_assigned_distances(X_evaluation, prototypes, bmus[evaluation_indices])
        return SufficientStatistics(
            dual_sums, np.bincount(bmus, weights, search.n_centroids), float(distances.mean())
        )

    def to_features(self, prototypes: Matrix) -> Matrix:
        return prototypes

    def to_centred_space(
        self, row_indices: Labels, origin: Vector | None = None, components: Matrix | None = None
    ) -> CentredSpace:
        """Project `X[row_indices] - origin` onto `components`, or without those only subtract its mean."""
        if origin is None or components is None:
            points = to_dense(
                self.X if len(row_indices) == self.X.shape[0] else take_rows(self.X, row_indices)
            )
            origin = np.full(len(points), 1 / len(points), points.dtype) @ points
            points, prototypes = points - origin, self.initial_prototypes - origin
        else:
            points = self.project_samples(row_indices, origin, components)
            prototypes = (self.initial_prototypes - origin) @ components.T
        augmented_points = np.ones((len(points), points.shape[1] + 1), points.dtype)
        augmented_points[:, :-1] = points
        return CentredSpace(
            augmented_points, prototypes.astype(points.dtype, copy=False), origin, components, self.n_jobs
        )

    def project_samples(self, row_indices: Labels, origin: Vector, components: Matrix) -> Matrix:
        """Return `(X[row_indices] - origin) @ components.T`. `row_indices` are sorted and distinct."""
        basis = np.ascontiguousarray(components.T)
        selects_all = len(row_indices) == self.X.shape[0]
        if sparse.issparse(self.X):
            return (self.X if selects_all else self.X[row_indices]) @ basis - origin @ basis

        def project_chunk(chunk: slice) -> Matrix:
            X_chunk = self.X[chunk] if selects_all else self.X[row_indices[chunk]]
            # Each centred block fits in the CPU cache.
            row_blocks = split_into_blocks(len(X_chunk), max(PROJECTION_BLOCK_ELEMENTS // len(basis), 32))
            return np.vstack([(X_chunk[block] - origin) @ basis for block in row_blocks])

        return np.vstack(
            list(map_in_threads(project_chunk, split_into_blocks(len(row_indices), 400), self.n_jobs))
        )

    def _compute_dense_sums(
        self,
        search: NearestCentroidSearch,
        weights: Vector,
        row_indices: Labels | None,
        known_bmus: Labels | None,
    ) -> tuple[Labels, Matrix]:
        """Return the BMUs and the sums by BMU. `X` is read in chunks, so it can be a memory map larger than RAM."""
        X = self.X
        # Sum centred float32 samples where the search provides them, which preserves their precision.
        is_centred = X.dtype == np.float32 and search.origin is not None

        def sum_chunk(chunk: slice) -> Matrix:
            X_chunk = X[chunk] if row_indices is None else take_rows(X, row_indices[chunk])
            queries = search.prepare_queries(X_chunk)
            bmus[chunk] = search.rank_centroids(queries)[0] if known_bmus is None else known_bmus[chunk]
            return compute_group_sums(
                queries if is_centred else X_chunk, bmus[chunk], search.n_centroids, weights[chunk]
            )

        bmus = np.empty(len(weights), np.intp)
        partial_sums = map_in_threads(sum_chunk, search.split_into_chunks(len(weights)), self.n_jobs)
        neuron_sums = next(partial_sums).astype(np.float64 if is_centred else X.dtype, copy=False)
        for partial_sum in partial_sums:
            neuron_sums += partial_sum
        return bmus, neuron_sums[:, :-1] + neuron_sums[:, -1:] * search.origin if is_centred else neuron_sums


@dataclass(frozen=True)
class CentredSpace:
    """Low-dimensional coordinates relative to `origin`, on `components` unless that is None.

    `X` ends in a column of ones, so that an epoch needs no preprocessing.
    """

    X: Matrix
    initial_prototypes: Matrix
    origin: Vector
    components: Matrix | None
    n_jobs: int | None

    def compute_statistics(
        self, prototypes: Matrix, weights: Vector, row_indices: Labels | None = None
    ) -> SufficientStatistics:
        """Return the statistics of `X[row_indices]`, or of all of `X`, in the coordinates of this space."""
        X = self.X if row_indices is None else self.X.take(row_indices, axis=0)
        bmus = PrecentredSearch(prototypes).find_k_nearest(X, 1, self.n_jobs)[0]
        dual_sums = compute_group_sums(X, bmus, len(prototypes), weights)
        evaluation_slice = slice(None, None, len(X) // EVALUATION_SUBSAMPLE_SIZE + 1)
        residuals = X[evaluation_slice, :-1] - prototypes.take(bmus[evaluation_slice], axis=0)
        distances = np.sqrt(compute_fast_squared_norms(residuals))
        return SufficientStatistics(
            dual_sums[:, :-1], dual_sums[:, -1], float(distances.sum() / len(distances))
        )

    def find_bmus(self, prototypes: Matrix) -> Labels:
        return PrecentredSearch(prototypes).find_k_nearest(self.X, 1, self.n_jobs)[0]

    def to_features(self, prototypes: Matrix) -> Matrix:
        return self.origin + (prototypes if self.components is None else prototypes @ self.components)


class DualSpace:
    """The dual form for n_samples <= n_features: each prototype w = Σ b_i x_i is stored as its coefficients b.

    An update makes each prototype a weighted mean of the samples, so all distances follow from the Gram matrix,
    and the cost of an epoch does not depend on n_features. b = 0 denotes a prototype that has not been updated.
    """

    def __init__(self, X: Matrix, initial_vectors: Matrix, n_jobs: int | None) -> None:
        self.X, self.initial_vectors, self.n_jobs = X, initial_vectors, n_jobs
        self.initial_prototypes = np.zeros((len(initial_vectors), len(X)), X.dtype)
        self.mean = (np.full(len(X), 1 / len(X), X.dtype) @ X).astype(X.dtype)
        n_chunks = 2 * -(-X.shape[1] // (2 * DUAL_CHUNK_FEATURES)) if X.size > 2**17 else 1
        self.column_chunks = split_into_blocks(X.shape[1], -(-X.shape[1] // n_chunks))
        with np.errstate(all="ignore"):
            self.gram, self.initial_scores = self._compute_products(np.float32)
            if not self._is_float32_sufficient():
                self.gram, self.initial_scores = self._compute_products(np.float64)

    @staticmethod
    def is_cheaper(n_samples: int, n_features: int, n_neurons: int, epochs: int) -> bool:
        """Return whether the dual form, including its Gram matrix, needs fewer multiplications than the primal."""
        if n_features < HIGH_DIMENSIONAL_FEATURES or n_samples > min(n_features, DUAL_MAX_SAMPLES):
            return False
        dual_cost = (
            n_samples * n_features * (n_samples / 2 + 2 * n_neurons) + epochs * n_neurons * n_samples**2
        )
        return dual_cost < epochs * n_neurons * n_features * (n_samples / 3 + 200)

    def compute_statistics(self, dual_coefficients: Matrix, weights: Vector) -> SufficientStatistics:
        """Return the statistics in dual form. `dual_coefficients` has shape (n_neurons, n_samples)."""
        scores = dual_coefficients.astype(self.gram.dtype, copy=False) @ self.gram
        scores -= 0.5 * np.vecdot(dual_coefficients, scores)[:, None]
        is_initial = ~dual_coefficients.any(axis=1)
        scores[is_initial] = self.initial_scores[is_initial]
        bmus, row_indices = scores.argmax(axis=0), np.arange(len(self.X))
        dual_sums = np.zeros_like(dual_coefficients)
        dual_sums[bmus, row_indices] = weights
        distances = np.sqrt(np.maximum(self.gram.diagonal() - 2 * scores[bmus, row_indices], 0))
        return SufficientStatistics(
            dual_sums, np.bincount(bmus, weights, len(dual_sums)), float(distances.mean())
        )

    def to_features(self, dual_coefficients: Matrix) -> Matrix:
        def reconstruct_chunk(columns: slice) -> None:
            centred_prototypes = dual_coefficients @ (self.X[:, columns] - self.mean[columns])
            np.add(centred_prototypes, self.mean[columns], out=prototypes[:, columns])

        prototypes = np.empty((len(dual_coefficients), self.X.shape[1]), self.X.dtype)
        list(map_in_threads(reconstruct_chunk, self.column_chunks, self.n_jobs))
        is_initial = ~dual_coefficients.any(axis=1)
        prototypes[is_initial] = self.initial_vectors[is_initial]
        return prototypes

    def _compute_products(self, dtype: type) -> tuple[Matrix, Matrix]:
        """Return the centred Gram matrix, and the initial scores x·w − |w|²/2 with shape (n_neurons, n_samples)."""

        def multiply_chunk(columns: slice) -> tuple[Matrix, Matrix]:
            with np.errstate(all="ignore"):
                X, prototypes = (
                    (matrix[:, columns] - self.mean[columns]).astype(dtype, copy=False)
                    for matrix in (self.X, self.initial_vectors)
                )
                return X @ X.T, prototypes @ X.T - 0.5 * np.vecdot(prototypes, prototypes)[:, None]

        partial_products = map_in_threads(multiply_chunk, self.column_chunks, self.n_jobs)
        gram, scores = next(partial_products)
        for partial_gram, partial_scores in partial_products:
            gram += partial_gram
            scores += partial_scores
        return gram, scores

    def _is_float32_sufficient(self) -> bool:
        """Return whether `gram` is within float32's range, and separates most samples from their neighbours."""
        norms = self.gram.diagonal()
        if not (1e-20 < norms.max() < 1e30 and np.isfinite(self.initial_scores).all()):
            return False
        squared_distances = norms[:, None] + norms - 2 * self.gram
        np.fill_diagonal(squared_distances, np.inf)
        return bool(np.mean(squared_distances.min(axis=1) < 1e-3 * norms) <= 1 / 8)
