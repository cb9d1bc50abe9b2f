"""Density valleys between two clusters, measured by counting samples in three windows of equal volume."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from asom_cli.diagnostics.sample import TendencySample
from asom_cli.numeric.arrays import Labels, Matrix, compute_group_means
from asom_cli.numeric.nearest_centroids import compute_squared_distances

FIRST_PEAK, VALLEY, SECOND_PEAK, OUTSIDE = range(4)


@dataclass(frozen=True)
class Boundary:
    clusters: tuple[int, int]
    windows: Labels
    """The window of each sample: around either centroid, around their midpoint, or `OUTSIDE`."""
    lower_peak: int
    """The peak window with fewer training samples."""

    def count_samples(self, indices: Labels | slice = slice(None)) -> tuple[int, int]:
        """Return how many of the samples `indices` lie in the lower peak, and how many in the valley."""
        counts = np.bincount(self.windows[indices], minlength=OUTSIDE)
        return int(counts[self.lower_peak]), int(counts[VALLEY])


def compute_valley_p_value(peak_count: int, valley_count: int, depth: float = 1) -> float:
    """Return the binomial p-value of the hypothesis that the peak is at most `depth` times as dense as the valley."""
    return float(bdtrc(peak_count - 1, peak_count + valley_count, depth / (1 + depth))) if peak_count else 1.0


def find_boundaries(
    sample: TendencySample, X_jittered: Matrix, train: Labels, labels: Labels, rng: np.random.Generator
) -> list[Boundary]:
    """Return the boundary of each cluster of the samples `train` with its nearest one, by linear discriminant analysis.

    The windows are slices of a prism, whose cross-section is the face that the two clusters share. A prism is convex,
    so under a log-concave density the middle slice holds at least as much mass as the lower of the outer two.
    """
    clusters, labels = np.unique(labels, return_inverse=True)
    if len(clusters) < 2:
        return []
    X_train = X_jittered[train]
    centroids = compute_group_means(X_train, labels, len(clusters))
    residuals = X_train - centroids[labels]
    # The ridge grows as the sample shrinks, because some direction separates any two small sets.
    scatter = residuals.T @ residuals + (X_train.var(axis=0).sum() + 1e-12) * np.eye(X_train.shape[1])
    whitener = np.linalg.inv(np.linalg.cholesky(scatter / len(labels))).T
    centroids = centroids @ whitener
    distances = compute_squared_distances(sample.X @ whitener, centroids)
    centroid_distances = compute_squared_distances(centroids, centroids)
    nearest = (centroid_distances + np.diag(np.full(len(clusters), np.inf))).argmin(axis=1)
    boundaries = []
    for first, second in np.unique(np.sort(np.column_stack([np.arange(len(clusters)), nearest])), axis=0):
        axis, squared_length = centroids[second] - centroids[first], centroid_distances[first, second] + 1e-12
        # -1/2 at the first centroid, and 1/2 at the second.
        positions = (distances[:, first] - distances[:, second]) / (2 * squared_length)
        nearest_on_face = (distances + 2 * np.outer(positions, centroids @ axis)).argmin(axis=1)
        positions += sample.compute_jitter_along(whitener @ axis / squared_length) * rng.normal(
            size=len(positions)
        )
        steps = np.rint(2 * positions)
        is_inside = (abs(steps) <= 1) & (abs(positions - steps / 2) < 1 / 6)
        is_inside &= (nearest_on_face == first) | (nearest_on_face == second)
        windows = np.where(is_inside, steps + VALLEY, OUTSIDE).astype(np.intp)
        lower_peak = min(FIRST_PEAK, SECOND_PEAK, key=np.bincount(windows[train], minlength=OUTSIDE).item)
        boundaries.append(Boundary((int(clusters[first]), int(clusters[second])), windows, lower_peak))
    return boundaries
