"""The leaves of a k-d tree and their bounding boxes, for pruning the pairs of a fixed-radius search."""

import numpy as np
from scipy.spatial import cKDTree

from asom_cli.numeric.arrays import Labels, Matrix

LEAVES_PER_BRANCH = 32


class KDTreeLeaves:
    """A partition of the rows of `X` into leaves. Leaf i contains the rows `order[bounds[i] : bounds[i + 1]]`."""

    def __init__(self, X: Matrix, max_leaf_size: int) -> None:
        # Split at midpoints: medians split runs of equal values, which gives large, overlapping boxes.
        tree = cKDTree(X, leafsize=max_leaf_size, balanced_tree=False)
        leaf_starts: list[int] = []
        stack = [tree.tree]
        while stack:
            node = stack.pop()
            if node.lesser is not None:
                stack += [node.greater, node.lesser]
            elif leaf_starts and node.end_idx - leaf_starts[-1] <= max_leaf_size // 4:
                continue  # Merge a small leaf into the previous one, to save the overhead of a task.
            else:
                leaf_starts += range(node.start_idx, node.end_idx, max_leaf_size)
        self.order, self.bounds = tree.indices, np.array([*leaf_starts, len(X)])
        self._columns = np.ascontiguousarray(X[self.order].T)
        self._leaf_min = np.minimum.reduceat(self._columns, leaf_starts, axis=1)
        self._leaf_max = np.maximum.reduceat(self._columns, leaf_starts, axis=1)
        self._branch_bounds = np.append(np.arange(0, len(leaf_starts), LEAVES_PER_BRANCH), len(leaf_starts))
        self._branch_min = np.minimum.reduceat(self._leaf_min, self._branch_bounds[:-1], axis=1)
        self._branch_max = np.maximum.reduceat(self._leaf_max, self._branch_bounds[:-1], axis=1)

    def find_candidates(self, leaf_index: int, radius: float) -> Labels:
        """Return the indices into `order` of the rows in later leaves within `radius` of this leaf's box."""
        box_min, box_max = self._leaf_min[:, leaf_index, None], self._leaf_max[:, leaf_index, None]

        def is_within_radius(offsets: Matrix) -> Labels:
            offsets /= radius
            return np.einsum("ij,ij->j", offsets, offsets) <= 1

        def is_box_within_radius(other_min: Matrix, other_max: Matrix) -> Labels:
            distances_above, distances_below = other_min - box_max, box_min - other_max
            separations = np.maximum(distances_above, distances_below)
            return is_within_radius(np.maximum(separations, 0))

        # Prune branches, then leaves, then rows.
        first_branch = leaf_index // LEAVES_PER_BRANCH
        branch_mask = is_box_within_radius(
            self._branch_min[:, first_branch:], self._branch_max[:, first_branch:]
        )
        leaves = _concatenate_ranges(self._branch_bounds, first_branch + np.flatnonzero(branch_mask))
        leaf_mask = is_box_within_radius(self._leaf_min[:, leaves], self._leaf_max[:, leaves])
        indices = _concatenate_ranges(self.bounds, leaves[(leaves > leaf_index) & leaf_mask])
        points = self._columns.take(indices, axis=1)
        points -= np.clip(points, box_min, box_max)
        return indices[is_within_radius(points)]


def _concatenate_ranges(bounds: Labels, range_indices: Labels) -> Labels:
    """Return the concatenation of `range(bounds[i], bounds[i + 1])` for each i in `range_indices`."""
    sizes = bounds[range_indices + 1] - bounds[range_indices]
    return np.repeat(bounds[range_indices] - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
