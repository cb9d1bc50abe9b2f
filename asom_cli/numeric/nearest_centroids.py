"""Nearest-centroid search by one matrix product and one argmax per block, and distances to centroids.

When the centroids are the prototypes of a SOM, the nearest centroid is the best-matching unit (BMU).
"""

import numpy as np
from scipy import sparse

from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector, compute_squared_norms, take_rows
from asom_cli.numeric.low_rank import compute_interpolative_decomposition
from asom_cli.numeric.threads import map_in_threads, split_into_blocks

SCORE_BLOCK_ELEMENTS = 2**18
"""Elements in one block of scores: 1 MB of float32, which fits in the CPU cache."""
CHUNK_MULTIPLICATIONS = 2**28
"""Multiplications per thread task. They take a few milliseconds, which amortizes the scheduling overhead."""
CHUNK_MAX_ELEMENTS = 2**22
"""Input elements per thread task, which bounds the memory of temporary copies."""
CSC_MIN_CENTROIDS = 200
"""From this `n_centroids` on, sparse chunks are converted to CSC, whose product reads the centroids sequentially."""
HIGH_DIMENSIONAL_FEATURES = 96
"""From this `n_features` on, a pass over the samples and centroids costs more than a pass over the scores."""


class NearestCentroidSearch:
    """A search for the centroid w with the largest score x·w − |w|²/2, which is the one nearest to x.

    `X` supplies the dtype and sparsity of the queries. If `n_queries` is large enough to amortize it, the search
    tries an interpolative decomposition of the centroids, which succeeds for a smooth map. Then only a subset of
    the centroids is multiplied with the queries, and the other scores are interpolated.
    """

    def __init__(self, centroids: Matrix, X: Data, n_queries: int = 0) -> None:
        self.n_centroids, n_features = centroids.shape
        # The cost of one dot product. A sparse multiplication costs about as much as 6 dense ones.
        self.product_cost = 6 * X.nnz // X.shape[0] if sparse.issparse(X) else n_features
        # Centre the centroids, because float32 cancels the differences between vectors far from the origin.
        mean = (np.full(self.n_centroids, 1 / self.n_centroids, centroids.dtype) @ centroids).astype(X.dtype)
        centred_centroids = centroids - mean
        norms = compute_fast_squared_norms(centred_centroids)
        mean_norm, max_norm = compute_squared_norms(mean[None])[0], norms.max()
        # Sparse queries cannot be centred, so a large mean requires float64.
        requires_float64 = sparse.issparse(X) and mean_norm > 1e4 * max_norm
        self.dtype = (
            np.float32
            if _is_float32_sufficient(centred_centroids, norms) and not requires_float64
            else np.float64
        )
        # For high-dimensional queries near the origin, adding the biases is cheaper than a centred copy.
        min_features = min(
            HIGH_DIMENSIONAL_FEATURES, max(self.n_centroids / 3, HIGH_DIMENSIONAL_FEATURES / 3)
        )
        skips_centring = n_features >= min_features and mean_norm < 100 * max_norm
        self.origin: Data = None if sparse.issparse(X) or skips_centring else mean
        """The vector that `prepare_queries` subtracts, or None if the queries are not centred."""
        if self.dtype == np.float64:
            centred_centroids = np.subtract(centroids, mean, dtype=np.float64)
            norms = compute_squared_norms(centred_centroids)
        coefficients = None
        if self._is_interpolation_cheaper(n_queries, n_features):
            max_rank = int(
                0.85 * self.n_centroids * self.product_cost / (self.n_centroids + self.product_cost)
            )
            if decomposition := compute_interpolative_decomposition(centred_centroids, max_rank):
                basis_indices, coefficients = decomposition
                centred_centroids = centred_centroids[basis_indices]
        biases = -0.5 * norms
        if self.origin is None:
            biases -= (
                centred_centroids @ mean if coefficients is None else centred_centroids @ mean @ coefficients
            )
        self.biases = biases.astype(self.dtype)
        self.interpolation_matrix = (
            None if coefficients is None else np.vstack([coefficients, biases], dtype=self.dtype)
        )
        if self.origin is not None:
            # The queries' last column of ones adds the biases in the same product.
            self.score_matrix = np.empty((n_features + 1, len(centred_centroids)), self.dtype)
            self.score_matrix[:-1] = centred_centroids.T
            self.score_matrix[-1] = biases if self.interpolation_matrix is None else 0
        else:
            self.score_matrix = centred_centroids.T.astype(
                self.dtype, order="C" if sparse.issparse(X) else "K", copy=False
            )

    def _is_interpolation_cheaper(self, n_queries: int, n_features: int) -> bool:
        """Return whether searching `n_queries` directly costs more than twice the decomposition."""
        decomposition_cost = 50 * n_features + 4 * self.n_centroids**2 + 10**7 / self.n_centroids
        return (
            self.dtype == np.float32
            and self.product_cost >= HIGH_DIMENSIONAL_FEATURES
            and n_queries * self.product_cost > 2 * decomposition_cost
        )

    def split_into_chunks(self, n_queries: int) -> list[slice]:
        """Split `n_queries` into equal thread tasks. The split ignores `n_jobs`, so that rounding does too."""
        # The argmax costs as much as 16 more features, and reading a query as much as 16 more centroids.
        query_cost = self.product_cost * (self.score_matrix.shape[1] + 16) + 16 * self.n_centroids
        if self.interpolation_matrix is not None:
            query_cost += self.interpolation_matrix.size
        max_chunk_size = min(
            CHUNK_MULTIPLICATIONS // query_cost, CHUNK_MAX_ELEMENTS // (self.product_cost + 1), 2**15
        )
        n_chunks = -(-n_queries // max(max_chunk_size, 2048))
        if n_queries * query_cost > CHUNK_MULTIPLICATIONS // 8:
            n_chunks += n_chunks % 2
        return split_into_blocks(n_queries, -(-n_queries // n_chunks))

    def prepare_queries(self, X: Data) -> Data:
        """Cast `X` for `rank_centroids`. Unless `origin` is None, also centre it and append a column of ones."""
        if self.origin is None:
            return X.astype(self.dtype, copy=False)
        queries = np.empty((len(X), len(self.score_matrix)), self.dtype)
        np.subtract(X, self.origin, out=queries[:, :-1])
        queries[:, -1] = 1
        return queries

    def rank_centroids(self, queries: Data, k: int = 1) -> Labels:
        """Return the indices of the `k` nearest centroids of the prepared `queries`, with shape (k, n_queries)."""
        n_queries, matrix = queries.shape[0], self.score_matrix
        if self.interpolation_matrix is not None:
            queries = np.column_stack([queries @ matrix, np.ones(n_queries, self.dtype)])
            matrix = self.interpolation_matrix
        # Use larger blocks in high dimensions, because BLAS repacks the whole matrix for each block.
        block_size = max(SCORE_BLOCK_ELEMENTS // self.n_centroids, min(4 * len(matrix), 1024), 16)
        indices = np.empty((k, n_queries), np.intp)
        is_sparse = sparse.issparse(queries)
        buffer = np.empty((0 if is_sparse else min(block_size, n_queries), self.n_centroids), self.dtype)
        for block in split_into_blocks(n_queries, n_queries if is_sparse else block_size):
            block_buffer = buffer[: block.stop - block.start]
            scores = queries @ matrix if is_sparse else np.matmul(queries[block], matrix, out=block_buffer)
            if self.origin is None and self.interpolation_matrix is None:
                scores += self.biases
            scores.argmax(axis=1, out=indices[0, block])
            for rank in range(1, k):
                scores[np.arange(len(scores)), indices[rank - 1, block]] = -np.inf
                scores.argmax(axis=1, out=indices[rank, block])
        return indices

    def find_k_nearest(
        self, X: Data, k: int, n_jobs: int | None, csc_cache: dict[slice, Data] | None = None
    ) -> Labels:
        """Return the indices of the `k` nearest centroids of each row of `X`, with shape (k, n_samples).

        `csc_cache` stores the chunks converted to CSC, for later searches of the same `X`.
        """
        use_csc = (
            sparse.issparse(X) and self.interpolation_matrix is None and self.n_centroids >= CSC_MIN_CENTROIDS
        )

        def search_chunk(chunk: slice) -> Labels:
            X_chunk = csc_cache[chunk] if csc_cache and chunk in csc_cache else _slice_rows(X, chunk)
            if use_csc and X_chunk.nnz > 4 * X.shape[1]:
                X_chunk = X_chunk.tocsc()
                if csc_cache is not None:
                    csc_cache[chunk] = X_chunk
            return self.rank_centroids(self.prepare_queries(X_chunk), k)

        return np.concatenate(
            list(map_in_threads(search_chunk, self.split_into_chunks(X.shape[0]), n_jobs)), axis=1
        )


class PrecentredSearch(NearestCentroidSearch):
    """The search for low-dimensional queries that are centred, like `centroids`, and end in a column of ones."""

    def __init__(self, centroids: Matrix) -> None:
        self.n_centroids, self.product_cost = centroids.shape
        norms = compute_fast_squared_norms(centroids)
        self.dtype = np.float32 if _is_float32_sufficient(centroids, norms) else np.float64
        self.origin, self.interpolation_matrix = 0, None
        self.score_matrix = np.empty((self.product_cost + 1, self.n_centroids), self.dtype)
        self.score_matrix[:-1] = centroids.T
        self.score_matrix[-1] = -0.5 * (
            norms if self.dtype == np.float32 else compute_squared_norms(centroids)
        )

    def prepare_queries(self, X: Data) -> Data:
        return X.astype(self.dtype, copy=False)


def _slice_rows(X: Data, row_slice: slice) -> Data:
    """Return `X[row_slice]`, bypassing scipy's slow check of the column index of every entry."""
    if not sparse.issparse(X):
        return X[row_slice]
    indptr = X.indptr[row_slice.start : row_slice.stop + 1]
    nonzero_slice = slice(indptr[0], indptr[-1])
    return sparse.csr_array(
        (X.data[nonzero_slice], X.indices[nonzero_slice], indptr - indptr[0]), (len(indptr) - 1, X.shape[1])
    )


def compute_fast_squared_norms(X: Matrix) -> Vector:
    """Return the squared row norms, accumulated in `X.dtype` if that is faster and stays within its range."""
    if X.shape[1] >= 16:
        with np.errstate(over="ignore", under="ignore"):
            norms = np.vecdot(X, X).astype(np.float64)
        if 1e-20 < norms.max(initial=0) < 1e30:
            return norms
    return compute_squared_norms(X)


def _is_float32_sufficient(centred_centroids: Matrix, norms: Vector) -> bool:
    """Return whether float32 can represent the squared `norms` and distinguish most consecutive centroids."""
    if not 1e-30 < norms.max() < 1e30:
        return False
    stride = len(centred_centroids) // 32 + 1
    squared_steps = compute_fast_squared_norms(centred_centroids[1::stride] - centred_centroids[:-1:stride])
    return bool(np.count_nonzero(squared_steps < 1e-5 * norms[1::stride]) <= len(squared_steps) // 8)


def find_k_nearest_centroids(X: Data, centroids: Matrix, k: int, n_jobs: int | None = 1) -> Labels:
    """Return the indices of the `k` nearest `centroids` of each sample, nearest first, with shape (k, n_samples)."""
    return NearestCentroidSearch(centroids, X).find_k_nearest(X, k, n_jobs)


def find_nearest_centroids(X: Data, centroids: Matrix, n_jobs: int | None = 1) -> Labels:
    """Return the index of the nearest of `centroids` for each row of `X`."""
    return find_k_nearest_centroids(X, centroids, 1, n_jobs)[0]


def compute_assigned_distances(X: Data, centroids: Matrix, labels: Labels, n_jobs: int | None = 1) -> Vector:
    """Return the Euclidean distance from each `X[i]` to `centroids[labels[i]]`."""
    if sparse.issparse(X):
        row_indices = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
        values = X.data.astype(np.float64)
        entry_terms = values * (values - 2 * centroids[labels[row_indices], X.indices])
        has_few_samples = len(labels) < len(centroids)
        norms = (
            compute_squared_norms(centroids[labels])
            if has_few_samples
            else compute_squared_norms(centroids)[labels]
        )
        return np.sqrt(np.maximum(norms + np.bincount(row_indices, entry_terms, X.shape[0]), 0))

    def compute_block(block: slice) -> Vector:
        return np.sqrt(compute_fast_squared_norms(X[block] - take_rows(centroids, labels[block])))

    row_blocks = split_into_blocks(X.shape[0], SCORE_BLOCK_ELEMENTS // X.shape[1] + 1)
    if len(row_blocks) > 4:
        return np.concatenate(list(map_in_threads(compute_block, row_blocks, n_jobs)))
    return np.concatenate([compute_block(block) for block in row_blocks])


def compute_squared_distances(X: Data, centroids: Matrix) -> Matrix:
    """Return all squared Euclidean distances in float64, with shape (n_samples, n_centroids)."""
    origin = 0.0 if sparse.issparse(X) else centroids.mean(axis=0, dtype=np.float64)
    centroids = np.asarray(centroids, np.float64) - origin
    norms = compute_squared_norms(centroids)
    result = np.empty((X.shape[0], len(centroids)))
    for block in split_into_blocks(X.shape[0], 8192):
        X_block = X[block] if sparse.issparse(X) else X[block] - origin
        result[block] = compute_squared_norms(X_block)[:, None] + norms - 2 * (X_block @ centroids.T)
    return np.maximum(result, 0, out=result)
