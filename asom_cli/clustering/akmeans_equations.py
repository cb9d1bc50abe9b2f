"""The equations of asymmetric k-means, numbered as in Olszewski (2016).

Several runs are iterated together: `labels` has shape (n_samples, n_runs), `log_similarity` (log s²) has shape
(n_samples, n_runs, n_clusters), `eta` has shape (n_runs, n_clusters), and `centroids` has shape
(n_runs, n_clusters, n_features). `weighted_coefficients` is the sample weight times the asymmetric coefficient a.
"""

import numpy as np
from scipy import sparse

from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector, to_dense

TINY = np.finfo(np.float64).tiny
LOOKAHEAD_SAMPLES = 256


def compute_cluster_coefficients(
    labels: Matrix, weights: Vector, n_clusters: int, max_density: float
) -> Matrix:
    """Return η_j = n_j / max ρ (eq. 3), where n_j is the total weight of cluster j."""
    return _sum_by_cluster(labels, np.broadcast_to(weights[:, None], labels.shape), n_clusters) / max_density


def compute_log_squared_similarity(squared_distances: Matrix, similarity: str, scale: float) -> Matrix:
    """Return log s², with s² = exp(−d² / 2v) if "gaussian", or s = C − d² (eq. 6) if "linear".

    `scale` is v or C.
    """
    if similarity == "gaussian":
        return squared_distances / (-2 * scale)
    return 2 * np.log(np.maximum(scale - squared_distances, TINY))


def assign_clusters(log_similarity: Matrix, eta: Vector) -> Labels:
    """Return argmax_j η_j s² (eq. 9), computed in log space so that distant samples do not underflow to a tie."""
    with np.errstate(divide="ignore"):
        return np.argmax(log_similarity + np.log(eta), axis=-1)


def update_centroids(
    X: Data,
    labels: Matrix,
    log_similarity: Matrix,
    weighted_coefficients: Vector,
    centroids: Matrix,
    similarity: str,
) -> Matrix:
    """Return the centroids after one fixed-point step towards argmax Σ_z a_z η_j s² (eq. 10).

    The sum is stationary at the mean weighted by a s² if `similarity` is "gaussian", or by a s if it is "linear".
    """
    exponent = 1.0 if similarity == "gaussian" else 0.5
    weights = weighted_coefficients[:, None] * np.exp(_select_assigned(log_similarity, labels) * exponent)
    return _compute_weighted_means(X, labels, weights, centroids)


def compute_energy(
    labels: Matrix, log_similarity: Matrix, weighted_coefficients: Vector, eta: Matrix
) -> Vector:
    """Return the energy Σ_j Σ_z a_z η_j s² (eq. 11) of each run."""
    assigned_eta = eta[np.arange(len(eta)), labels]
    return weighted_coefficients @ (assigned_eta * np.exp(_select_assigned(log_similarity, labels)))


def assign_clusters_sequentially(log_similarity: Matrix, labels: Labels, weights: Vector) -> Labels:
    """Apply eq. 9 to one sample at a time, and update η after each reassignment (section 3.2).

    The arguments belong to a single run: `log_similarity` has shape (n_samples, n_clusters).
    """
    labels, index = labels.copy(), 0
    cluster_sizes = np.bincount(labels, weights, log_similarity.shape[1])
    while index < len(labels):
        # η is constant until a label changes, so all samples up to that one are assigned in one operation.
        window = slice(index, index + LOOKAHEAD_SAMPLES)
        new_labels = assign_clusters(log_similarity[window], np.maximum(cluster_sizes, 0))
        changed_offsets = np.flatnonzero(new_labels != labels[window])
        if not len(changed_offsets):
            index = window.stop
            continue
        index += int(changed_offsets[0])
        cluster_sizes[labels[index]] -= weights[index]
        labels[index] = new_labels[changed_offsets[0]]
        cluster_sizes[labels[index]] += weights[index]
        index += 1
    return labels


def _select_assigned(values: Matrix, labels: Matrix) -> Matrix:
    """Return `values[sample, run, labels[sample, run]]`, of shape (n_samples, n_runs)."""
    return values.reshape(labels.size, -1)[np.arange(labels.size), labels.ravel()].reshape(labels.shape)


def _sum_by_cluster(labels: Matrix, weights: Matrix, n_clusters: int) -> Matrix:
    """Return the total weight of each cluster, of shape (n_runs, n_clusters)."""
    n_runs = labels.shape[1]
    flat_labels = (labels + n_clusters * np.arange(n_runs)).ravel()
    return np.bincount(flat_labels, weights.ravel(), n_runs * n_clusters).reshape(n_runs, n_clusters)


def _compute_weighted_means(X: Data, labels: Matrix, weights: Matrix, centroids: Matrix) -> Matrix:
    """Return the weighted mean of each cluster. A cluster of weight 0 keeps its row of `centroids`."""
    (n_samples, n_runs), n_clusters = labels.shape, centroids.shape[1]
    flat_labels = (labels + n_clusters * np.arange(n_runs)).ravel()
    memberships = sparse.csc_array(
        (weights.ravel(), flat_labels, np.arange(n_samples + 1) * n_runs), (n_runs * n_clusters, n_samples)
    )
    weighted_sums = to_dense(memberships @ X).reshape(centroids.shape)
    totals = _sum_by_cluster(labels, weights, n_clusters)[:, :, None]
    return np.divide(weighted_sums, totals, out=centroids.copy(), where=totals > TINY)
