"""The adjusted Rand index (ARI) and normalised mutual information (NMI) of one repeat of a cross-validation.

Cluster numbers are not comparable between folds, and one fold can be too small to score: a stratified fold of 2
samples rarely contains a pair of one class. So each held-out sample is paired with every other sample, under the
model that was fitted without it. If all folds give the same partition, the scores are that partition's ordinary
ARI and NMI. Noise counts as one more cluster.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
lazy from scipy import stats

from asom_cli.metrics.significance import SIGNIFICANCE_LEVEL
from asom_cli.numeric.arrays import Labels, Matrix, Vector
from asom_cli.numeric.contingency import compute_contingency_table
from asom_cli.numeric.threads import split_into_blocks

MAX_PERMUTATIONS = 999
MIN_PERMUTATIONS = 99
MAX_BATCH_ELEMENTS = 2**22
MAX_EXACT_BLOCKS = 5_000
"""One permutation takes about 3 µs per block. With more blocks, the permuted counts are approximated as normal."""
MAX_NORMAL_CLUSTERS = 1_000
"""Summed over the folds. The normal approximation factorizes a covariance matrix with twice as many rows."""
MIN_NORMAL_CLASS_SIZE = 100
"""The normal approximation requires 2 classes of this size; smaller ones then add little variance."""

type NullSampler = Callable[[int], Vector]
"""Returns the concordant pair counts of the given number of random permutations."""


def compute_agreement_scores(held_out_table: Matrix, full_table: Matrix) -> dict[str, float]:
    """Return the `ari` and `nmi` of the held-out samples; both are NaN with fewer than 2 classes.

    Both contingency tables have one row per cluster of each fold's model, and one column per class.
    `held_out_table` counts that fold's held-out samples, and `full_table` counts all samples.
    """
    class_sizes, cluster_sizes = held_out_table.sum(axis=0), full_table.sum(axis=1)
    if np.count_nonzero(class_sizes) < 2:
        return {"ari": np.nan, "nmi": np.nan}
    n_samples = float(class_sizes.sum())
    same_class_pairs = class_sizes @ (class_sizes - 1.0)
    same_cluster_pairs = held_out_table.sum(axis=1) @ (cluster_sizes - 1.0)
    concordant_pairs = np.sum(held_out_table * (full_table - 1.0))
    expected_pairs = same_class_pairs * same_cluster_pairs / (n_samples * (n_samples - 1))
    max_excess = (same_class_pairs + same_cluster_pairs) / 2 - expected_pairs

    clusters, classes = np.nonzero(held_out_table)
    weights = held_out_table[clusters, classes]
    marginals = class_sizes[classes] / n_samples * (cluster_sizes[clusters] / n_samples)
    mutual_information = weights @ np.log(full_table[clusters, classes] / n_samples / marginals)
    entropy_sum = -weights @ np.log(marginals)
    return {
        "ari": float((concordant_pairs - expected_pairs) / max_excess) if max_excess > 0 else 1.0,
        "nmi": max(float(2 * mutual_information / entropy_sum), 0.0),
    }


@dataclass(frozen=True)
class FoldPartitions:
    """The partitions of all samples by the models of one repeat's folds.

    Samples that share their fold and their cluster in every partition are stored as one block.
    """

    class_counts: Matrix
    """The sample counts, of shape (n_blocks, n_classes)."""
    membership: sparse.csr_array
    """Of shape (n_clusters of all folds, n_blocks): 1 if the block is in the cluster."""
    held_out_membership: sparse.csr_array
    """`membership`, restricted to the blocks that are held out in the cluster's fold."""

    @classmethod
    def from_labels(cls, classes: Labels, fold_indices: Labels, labels_by_fold: Sequence[Labels]) -> Self:
        """`labels_by_fold[f]` has the cluster of every sample under the model that holds out `fold_indices == f`."""
        block_indices = fold_indices.astype(np.intp)
        for labels in labels_by_fold:
            block_indices = pd.factorize(block_indices * (int(labels.max()) + 2) + labels + 1)[0]
        class_counts = compute_contingency_table(block_indices, classes)[:-1, :-1]
        sample_indices = np.empty(len(class_counts), np.intp)
        sample_indices[block_indices] = np.arange(len(classes))
        memberships = [_encode_one_hot(labels[sample_indices]) for labels in labels_by_fold]
        held_out_memberships = [
            membership * (fold_indices[sample_indices] == fold) for fold, membership in enumerate(memberships)
        ]
        return cls(
            class_counts, sparse.vstack(memberships, "csr"), sparse.vstack(held_out_memberships, "csr")
        )

    @classmethod
    def from_contingency_table(cls, table: Matrix) -> Self:
        """Build a single partition from its `table` of shape (n_clusters, n_classes)."""
        class_counts = table[table.any(axis=1)]
        identity = sparse.eye_array(len(class_counts), dtype=np.int64, format="csr")
        return cls(class_counts, identity, identity)

    def compute_scores(self) -> dict[str, float]:
        """Return the pooled `ari` and `nmi`."""
        return compute_agreement_scores(
            self.held_out_membership @ self.class_counts, self.membership @ self.class_counts
        )

    def compute_p_value(self) -> float:
        """Return the fraction of permutations of the classes that reach the observed ARI.

        Sampling stops once p cannot fall below `SIGNIFICANCE_LEVEL`, or if none of `MIN_PERMUTATIONS` reached the ARI.
        """
        class_counts = self.class_counts[:, self.class_counts.any(axis=0)]
        if min(class_counts.shape) < 2:
            return 1.0
        # A permutation preserves the table's margins, so the ARI increases with the concordant pair count.
        observed_pairs = self._count_concordant_pairs(class_counts[None])[0]
        block_sizes, class_sizes = class_counts.sum(axis=1), class_counts.sum(axis=0)
        n_clusters, n_blocks = self.membership.shape
        if (
            n_blocks > MAX_EXACT_BLOCKS
            and n_clusters <= MAX_NORMAL_CLUSTERS
            and np.count_nonzero(class_sizes >= MIN_NORMAL_CLASS_SIZE) >= 2
        ):
            draw_null_pairs, n_rows = self.create_normal_sampler(block_sizes, class_sizes), 2 * n_clusters
        else:
            draw_null_pairs, n_rows = (
                self.create_exact_sampler(block_sizes, class_sizes),
                max(n_clusters, n_blocks),
            )
        table_size = n_rows * len(class_sizes)
        batch_size = min(max(MAX_BATCH_ELEMENTS // table_size, 1), MIN_PERMUTATIONS)
        n_permutations = n_exceedances = 0
        while n_permutations < (MAX_PERMUTATIONS if n_exceedances else MIN_PERMUTATIONS):
            null_pairs = draw_null_pairs(min(batch_size, MAX_PERMUTATIONS - n_permutations))
            n_permutations += len(null_pairs)
            n_exceedances += int(np.sum(null_pairs >= observed_pairs))
            if (n_exceedances + 1) / (MAX_PERMUTATIONS + 1) >= SIGNIFICANCE_LEVEL:
                break
        return (n_exceedances + 1) / (n_permutations + 1)

    def create_exact_sampler(self, block_sizes: Vector, class_sizes: Vector) -> NullSampler:
        """Return a sampler that draws contingency tables of blocks and classes with the given margins."""
        null_tables = stats.random_table(block_sizes, class_sizes, seed=0)
        return lambda n_draws: self._count_concordant_pairs(null_tables.rvs(n_draws))

    def create_normal_sampler(self, block_sizes: Vector, class_sizes: Vector) -> NullSampler:
        """Return a sampler whose class counts per cluster are normal, with a permutation's mean and covariance.

        That covariance is the Kronecker product of one matrix over the clusters and one over the classes.
        """
        n_samples, rng = float(class_sizes.sum()), np.random.default_rng(0)
        membership = sparse.vstack([self.held_out_membership, self.membership], "csr").tocsc()
        cluster_sizes, fractions = membership @ block_sizes.astype(float), class_sizes / n_samples
        covariance = -np.outer(cluster_sizes, cluster_sizes) / n_samples
        for chunk in split_into_blocks(len(block_sizes), MAX_EXACT_BLOCKS):
            covariance += ((membership[:, chunk] * block_sizes[chunk]) @ membership[:, chunk].T).toarray()
        eigenvalues, eigenvectors = np.linalg.eigh(covariance * (n_samples / (n_samples - 1)))
        cluster_factor = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))

        def draw_null_pairs(n_draws: int) -> Vector:
            noise = rng.standard_normal((n_draws, len(cluster_sizes), len(fractions))) * np.sqrt(fractions)
            noise -= noise.sum(axis=2, keepdims=True) * fractions
            counts = np.outer(cluster_sizes, fractions) + cluster_factor @ noise
            held_out_counts, full_counts = np.split(counts, 2, axis=1)
            return np.sum(held_out_counts * (full_counts - 1), axis=(1, 2))

        return draw_null_pairs

    def _count_concordant_pairs(self, tables: Matrix) -> Vector:
        """Count the pairs in one class and one cluster, for `tables` of shape (n_tables, n_blocks, n_classes)."""
        n_tables, n_blocks, n_classes = tables.shape
        columns = tables.transpose(1, 0, 2).reshape(n_blocks, -1).astype(np.int64, copy=False)
        pair_counts = (self.held_out_membership @ columns) * (self.membership @ columns - 1)
        return pair_counts.sum(axis=0).reshape(n_tables, n_classes).sum(axis=1)


def is_above_chance(p_values: Vector) -> bool:
    """Return whether most repeats have p < `SIGNIFICANCE_LEVEL`.

    Repeats share their samples, so p-values are not combined.
    """
    return bool(np.mean(p_values < SIGNIFICANCE_LEVEL) > 0.5)


def _encode_one_hot(labels: Labels) -> sparse.csr_array:
    """Return the indicator matrix of shape (n_distinct_labels, len(labels))."""
    row_indices = np.unique(labels, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(labels), np.int64), (row_indices, np.arange(len(labels)))))
