"""The linear-time form of coordinate votes: a pair gets a feature's vote if one window contains both values."""

from itertools import combinations
from math import comb

import numpy as np

from asom_cli.numeric.arrays import Labels, Matrix, Vector
from asom_cli.numeric.graph import label_connected_components
from asom_cli.numeric.nearest_neighbours import find_first_indices, renumber_keys
from asom_cli.numeric.threads import split_into_blocks

TOLERANCE = 1e-9
BLOCK_SAMPLES = 8_192
MAX_FEATURE_SUBSETS = 200
MAX_BOXES_PER_SAMPLE = 32
MAX_TOTAL_BOXES = 5_000_000
"""Small input may exceed `MAX_BOXES_PER_SAMPLE`, up to this total."""


class Windows:
    """T + 1 windows of width d per feature, starting at min + l·(max − min − d) / T.

    Without `intervals`, each feature gets the minimum T at which its windows overlap by half.
    """

    def __init__(self, bounds: Matrix, width: float, intervals: int | None) -> None:
        self.low, self.high = bounds
        self.width, start_range = width, np.maximum(self.high - self.low - width, 0)
        self.last_window = np.where(start_range > 0, intervals or np.ceil(2 * start_range / width), 0)
        self.step = np.where(start_range > 0, start_range / np.maximum(self.last_window, 1), width)

    def find_window_range(self, X: Matrix) -> tuple[Matrix, Matrix]:
        """Return the indices of the first and the last window that contain each value. Both are monotonic in it."""
        # Use column-major order, because numpy is slow along short rows.
        position = (np.clip(np.asfortranarray(X), self.low, self.high) - self.low) / self.step
        first_window = np.clip(np.ceil(position - (self.width / self.step + TOLERANCE)), 0, self.last_window)
        return first_window, np.minimum(np.floor(position + TOLERANCE), self.last_window)

    def compute_cells(self, X: Matrix) -> Matrix:
        """Return integer coordinates, in units of `step / 2`, that are equal for samples in the same windows."""
        cells = np.empty(X.shape, order="F")
        for block in split_into_blocks(len(X), BLOCK_SAMPLES):
            np.add(*self.find_window_range(X[block]), out=cells[block])
        return cells

    def is_within_limits(self, votes: int, n_samples: int) -> bool:
        """Return whether `connect_by_boxes` is within its cost limits. A box has one window per voting feature."""
        n_subsets = comb(len(self.low), votes)
        overlaps = np.sort(np.clip(self.width / self.step, 1, self.last_window + 1))[-votes:]
        max_boxes = max(MAX_BOXES_PER_SAMPLE, MAX_TOTAL_BOXES / n_samples)
        return n_subsets <= MAX_FEATURE_SUBSETS and np.log(overlaps).sum() <= np.log(max_boxes / n_subsets)


def connect_by_boxes(first_window: Matrix, last_window: Matrix, votes: int) -> tuple[Labels, Vector]:
    """Return the components of the pairs with at least `votes` votes, and a mask of the samples in any box.

    A pair has that many votes exactly if a box contains both samples. Connecting each sample to the first sample of
    each of its boxes therefore avoids enumerating pairs.
    """
    n_samples, window_counts = (
        len(first_window),
        np.maximum(last_window - first_window + 1, 0).astype(np.int64),
    )
    component_labels = np.arange(n_samples)
    for features in combinations(range(first_window.shape[1]), votes):
        indices = np.flatnonzero(window_counts[:, features].all(axis=1))
        if not len(indices):
            continue
        boxes = np.zeros(len(indices), np.int64)
        for feature in features:
            repeats = window_counts[indices, feature]
            shift = first_window[indices, feature].astype(np.int64) - (np.cumsum(repeats) - repeats)
            windows = renumber_keys(np.repeat(shift, repeats) + np.arange(repeats.sum()))
            indices, boxes = np.repeat(indices, repeats), np.repeat(boxes, repeats)
            boxes = renumber_keys(boxes * (windows.max() + 1) + windows)
        edges = np.column_stack([indices, indices[find_first_indices(boxes)][boxes]])
        component_labels = label_connected_components(component_labels[edges], n_samples)[component_labels]
    return component_labels, np.count_nonzero(window_counts, axis=1) >= votes
