"""Exact fixed-radius neighbour counts (eq. 2), by blocked matrix products in float32.

The margin of a pair is (radius² − distance²) / 2, on scaled data. If the margin is within the rounding error
bound of 0, the distance is recomputed in float64.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector, compute_squared_norms, to_dense
from asom_cli.numeric.kd_tree_leaves import KDTreeLeaves
from asom_cli.numeric.threads import map_in_threads, split_into_blocks

QUERY_BLOCK_SIZE = 255
"""Queries per task. A column sum of this many booleans fits in uint8."""
REFERENCE_BLOCK_SIZE = 6144
"""References per product. Smaller blocks fit the CPU cache better, but make the threads contend for the GIL."""
KD_TREE_MAX_FEATURES = 24
"""Above this `n_features`, bounding boxes prune too few pairs to amortize the tree."""
FLOAT32_EPSILON = float(np.finfo(np.float32).eps)


class _RadiusSearch:
    """An exact test of which (query, reference) pairs are within `radius`."""

    def __init__(self, queries: Data, references: Data, radius: float) -> None:
        self.queries, self.references, self.radius = queries, references, radius
        self.is_sparse = sparse.issparse(references)
        self.origin = 0.0 if self.is_sparse else references.mean(axis=0, dtype=np.float64)
        row_blocks = split_into_blocks(references.shape[0], REFERENCE_BLOCK_SIZE)
        self.scale = max(
            radius, *(float(abs(self._centre_rows(references[block])).max()) for block in row_blocks)
        )
        stack = sparse.vstack if self.is_sparse else np.vstack
        self.augmented_references: Data = stack(
            [self._augment_references(references[block]) for block in row_blocks]
        )
        # The number of terms in the dot product of one margin. Each adds a rounding error.
        self.n_terms = 2 + int(np.diff(references.indptr).max() if self.is_sparse else references.shape[1])

    def _augment_references(self, references: Data) -> Data:
        """Map each r to (r, −|r|²/2, 1), whose dot product with (q, 1, (radius² − |q|²)/2) is the margin."""
        scaled_references = self._centre_rows(references).astype(np.float64, copy=False) / self.scale
        return _append_columns(
            scaled_references,
            -0.5 * compute_squared_norms(scaled_references),
            np.ones(scaled_references.shape[0]),
        )

    def _centre_rows(self, X: Data) -> Data:
        return X if self.is_sparse else X - self.origin

    def iterate_masks(
        self, query_indices: Labels, reference_indices: Labels
    ) -> Iterator[tuple[slice, Matrix]]:
        """Yield each block of `reference_indices` with its within-radius mask of shape (n_queries, block_size)."""
        queries = self.queries[query_indices] if self.is_sparse else to_dense(self.queries[query_indices])
        queries = self._centre_rows(queries).astype(np.float64, copy=False) / self.scale
        norms, radius = compute_squared_norms(queries), self.radius / self.scale
        # Near the threshold, |r| <= |q| + radius, which bounds the rounding error.
        error_bound = np.float32((self.n_terms + 4) * FLOAT32_EPSILON * (np.sqrt(norms.max()) + radius) ** 2)
        augmented_queries = _append_columns(queries, np.ones(len(query_indices)), 0.5 * (radius**2 - norms))
        if self.is_sparse:
            transposed_queries = (
                augmented_queries.T.tocsr()
                if sparse.issparse(queries)
                else np.ascontiguousarray(augmented_queries.T)
            )
        for block in split_into_blocks(len(reference_indices), REFERENCE_BLOCK_SIZE):
            block_indices = reference_indices[block]
            if self.is_sparse:
                margins = safe_sparse_dot(
                    self.augmented_references[block_indices], transposed_queries, dense_output=True
                ).T
            else:
                margins = augmented_queries @ self.augmented_references.take(block_indices, axis=0).T
            is_within, is_candidate = margins > error_bound, margins >= -error_bound
            ambiguous_pairs = np.flatnonzero(np.not_equal(is_candidate, is_within, out=is_candidate))
            for pair_block in split_into_blocks(len(ambiguous_pairs), 2**20 // self.n_terms + 1):
                rows, columns = np.divmod(ambiguous_pairs[pair_block], margins.shape[1])
                distances = self._compute_exact_distances(query_indices[rows], block_indices[columns])
                is_within[rows, columns] = distances <= self.radius
            yield block, is_within

    def _compute_exact_distances(self, query_indices: Labels, reference_indices: Labels) -> Vector:
        queries, references = (
            self.queries[query_indices].astype(np.float64),
            self.references[reference_indices],
        )
        if sparse.issparse(queries) != self.is_sparse:
            queries, references = to_dense(queries), to_dense(references)
        return np.sqrt(compute_squared_norms(queries - references))


def _append_columns(X: Data, *columns: Vector) -> Data:
    new_columns = np.column_stack(columns)
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(new_columns)], format="csr", dtype=np.float32)
    return np.hstack([X, new_columns], dtype=np.float32)


def _count_true_per_row(mask: Matrix) -> Vector:
    return np.bitwise_count(np.packbits(mask, axis=1)).sum(axis=1, dtype=np.int32)


def count_references_within(
    queries: Data, references: Data, radius: float, weights: Vector | None, n_jobs: int | None
) -> Vector:
    """Return, for each query, the number of `references` within `radius`, or the sum of their `weights`."""
    search = _RadiusSearch(queries, references, radius)
    query_indices, reference_indices = np.arange(queries.shape[0]), np.arange(references.shape[0])

    def count_block(query_block: slice) -> Vector:
        counts = np.zeros(query_block.stop - query_block.start)
        for block, mask in search.iterate_masks(query_indices[query_block], reference_indices):
            counts += _count_true_per_row(mask) if weights is None else mask @ weights[block]
        return counts

    return np.concatenate(
        list(map_in_threads(count_block, split_into_blocks(len(query_indices), QUERY_BLOCK_SIZE), n_jobs))
    )


def count_neighbours(X: Data, radius: float, groups: Labels | None = None, n_jobs: int | None = -1) -> Matrix:
    """Return the number of samples of each group within `radius` of each sample, including the sample itself.

    The result has shape (n_samples, n_groups); n_groups is 1 if `groups` is None. Each pair is tested once.
    """
    n_samples = X.shape[0]
    use_tree = not sparse.issparse(X) and X.shape[1] <= KD_TREE_MAX_FEATURES
    leaves = KDTreeLeaves(X, QUERY_BLOCK_SIZE) if use_tree else None
    order = np.arange(n_samples) if leaves is None else leaves.order
    bounds = np.append(order[::QUERY_BLOCK_SIZE], n_samples) if leaves is None else leaves.bounds
    # Sort by leaf, for memory locality.
    X_sorted = X if leaves is None else X[order]
    search = _RadiusSearch(X_sorted, X_sorted, radius)
    n_groups = 1 if groups is None else int(groups.max()) + 1
    one_hot = None if groups is None else np.eye(n_groups, dtype=np.float32)[groups[order]]

    def count_block(block_index: int) -> tuple[Labels, Matrix]:
        query_indices = np.arange(bounds[block_index], bounds[block_index + 1])
        if leaves is None:
            later_indices = np.arange(query_indices[-1] + 1, n_samples)
        else:
            later_indices = leaves.find_candidates(block_index, radius * 1.0001)
        reference_indices = np.concatenate([query_indices, later_indices])
        reference_counts = np.empty((len(reference_indices), n_groups), np.int32)
        query_counts = np.zeros((len(query_indices), n_groups), np.int32)
        for block, mask in search.iterate_masks(query_indices, reference_indices):
            if one_hot is None:
                query_counts[:, 0] += _count_true_per_row(mask)
                reference_counts[block, 0] = mask.view(np.uint8).sum(axis=0, dtype=np.uint8)
            else:
                indicators = mask.astype(np.float32)
                query_counts += (indicators @ one_hot.take(reference_indices[block], axis=0)).astype(np.int32)
                reference_counts[block] = indicators.T @ one_hot[query_indices]
        # Overwrite instead of adding: `query_counts` already includes the pairs within this block.
        reference_counts[: len(query_indices)] = query_counts
        return reference_indices, reference_counts

    sorted_counts = np.zeros((n_samples, n_groups), np.int32)
    for indices, block_counts in map_in_threads(count_block, range(len(bounds) - 1), n_jobs):
        sorted_counts[indices] += block_counts
    counts = np.empty_like(sorted_counts)
    counts[order] = sorted_counts
    return counts
