"""The uncertainty degree (section 7.1.2). `centroid_distances` has shape (n_samples, n_clusters)."""

import numpy as np

from asom_cli.numeric.arrays import Matrix, Vector


def select_two_nearest(centroid_distances: Matrix) -> Matrix:
    """Return each sample's 2 smallest distances in ascending order, or fewer if n_clusters < 2."""
    return np.sort(centroid_distances, axis=1)[:, :2]


def is_in_overlap(centroid_distances: Matrix, ratio_bounds: tuple[float, float]) -> Vector:
    """Return whether each sample's nearest-to-second-nearest distance ratio is within `ratio_bounds`."""
    if centroid_distances.shape[1] < 2:
        return np.zeros(len(centroid_distances), bool)
    nearest_distances, second_nearest = select_two_nearest(centroid_distances).T
    lower_ratio, upper_ratio = ratio_bounds
    # Multiply instead of dividing, because `second_nearest` is 0 when two centroids coincide with a sample.
    return (lower_ratio * second_nearest <= nearest_distances) & (
        nearest_distances <= upper_ratio * second_nearest
    )


def compute_uncertainty_degree(centroid_distances: Matrix, ratio_bounds: tuple[float, float]) -> float:
    """Return U_d = μ / n (eq. 14), the fraction of samples in an overlapping area; NaN if n_clusters < 2."""
    if centroid_distances.shape[1] < 2:
        return np.nan
    return float(is_in_overlap(centroid_distances, ratio_bounds).mean())
