"""Subsample stability: refits on subsamples, and their agreement with a partition."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import adjusted_rand_score

from asom_cli.numeric.arrays import Labels, Matrix, Vector, sample_row_indices
from asom_cli.numeric.contingency import compute_contingency_table, compute_jaccard_matrix

N_REFITS = 4
SUBSAMPLE_FRACTION = 0.8
MAX_SUBSAMPLE_SIZE = 1_500
MIN_ROWS_PER_CLUSTER = 10


@dataclass(frozen=True)
class Refits:
    """The labels that fits on subsamples give to a common set of rows."""

    n_clusters: int | None
    """The number of clusters requested of each refit; None if each selected its own."""
    row_indices: Labels
    labels: Matrix
    """Of shape (n_refits, len(row_indices))."""
    subsample_size: int


def draw_subsample(n_rows: int, n_clusters: int | None, rng: np.random.Generator) -> Labels:
    """Return the row indices of one refit, at least `n_clusters` of them."""
    max_size = max(MAX_SUBSAMPLE_SIZE, MIN_ROWS_PER_CLUSTER * (n_clusters or 0))
    return sample_row_indices(
        n_rows, max(min(int(SUBSAMPLE_FRACTION * n_rows), max_size), n_clusters or 1), rng
    )


def compute_cluster_recovery(labels: Labels, refit_labels: Labels) -> Vector:
    """Return each cluster's maximum Jaccard index with a refit cluster (Hennig 2007)."""
    jaccard = compute_jaccard_matrix(compute_contingency_table(labels, refit_labels))
    return jaccard[:-1, :-1].max(axis=1, initial=0)


def compute_stability(labels: Labels, refit_labels: Matrix) -> float:
    """Return the mean adjusted Rand index between `labels` and each row of `refit_labels`, to three decimals."""
    return round(float(np.mean([adjusted_rand_score(labels, refit) for refit in refit_labels])), 3)
