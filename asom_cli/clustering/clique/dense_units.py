"""CLIQUE's level-wise search for dense units (Agrawal, Gehrke, Gunopulos and Raghavan 1998)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from asom_cli.numeric.arrays import Labels, Matrix, Vector
from asom_cli.numeric.graph import label_connected_components

UNIT_COST = 200
"""Cost of connecting one unit to its neighbours, in sample lookups."""


@dataclass(frozen=True)
class DenseUnits:
    """The dense units of one dimensionality. Units that share a face belong to the same cluster."""

    features: Labels
    """Feature indices, increasing along each row, of shape (n_units, n_dims)."""
    interval_indices: Labels
    """Interval index in each of those features, of shape (n_units, n_dims)."""
    members: sparse.csr_array
    """Indicator matrix of shape (n_units, n_samples)."""
    clusters: Labels


def find_dense_units(
    bins: Labels, weights: Vector, intervals: int, threshold: float, max_dims: int, budget: float
) -> list[DenseUnits] | None:
    """Return the units with a weight of at least `threshold`, or None if that exceeds `budget` sample lookups.

    `bins` holds interval indices, of shape (n_samples, n_features), and `weights` sums to 1. The projections of a dense
    unit are dense, so extending the units of one level by a later feature finds all those of the next level.
    """
    n_samples, n_features = bins.shape
    items = (bins + intervals * np.arange(n_features)).ravel()
    shape = (n_samples, n_features * intervals)
    item_weights = sparse.csr_array(
        (np.repeat(weights, n_features), items, n_features * np.arange(n_samples + 1)), shape
    )
    features = interval_indices = np.empty((1, 0), np.intp)
    members, levels = sparse.csr_array(np.ones((1, n_samples))), []
    for _ in range(max_dims):
        if (budget := budget - members.nnz * n_features) < 0:
            return None
        counts = (members @ item_weights).tocoo()
        feature, interval = np.divmod(counts.col, intervals)
        is_later = feature > features.max(axis=1, initial=-1)[counts.row]
        dense_indices = np.flatnonzero(is_later & (counts.data >= threshold * (1 - 1e-9)))
        if not len(dense_indices):
            break
        parents, feature, interval = (
            counts.row[dense_indices],
            feature[dense_indices],
            interval[dense_indices],
        )
        member_counts = np.diff(members.indptr)[parents]
        if (budget := budget - member_counts.sum() - UNIT_COST * len(dense_indices)) < 0:
            return None
        members = members[parents]
        members.data *= bins[members.indices, np.repeat(feature, member_counts)] == np.repeat(
            interval, member_counts
        )
        members.eliminate_zeros()
        features = np.column_stack([features[parents], feature])
        interval_indices = np.column_stack([interval_indices[parents], interval])
        levels.append(
            DenseUnits(
                features,
                interval_indices,
                members,
                _label_connected_units(features * (intervals + 1) + interval_indices),
            )
        )
    return levels


def _label_connected_units(units: Matrix) -> Labels:
    """Label connected units. The coordinates are offset per feature, so that distance 1 means a shared face."""
    return label_connected_components(KDTree(units).query_pairs(1, p=1, output_type="ndarray"), len(units))
