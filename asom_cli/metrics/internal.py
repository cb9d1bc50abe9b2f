"""Internal validation scores, which need no classes."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

from asom_cli.numeric.arrays import Data, Labels, compute_group_means, sample_row_indices
from asom_cli.numeric.nearest_centroids import compute_assigned_distances

MAX_SILHOUETTE_SAMPLES = 500


def compute_internal_scores(X: Data, clusters: Labels, rng: np.random.Generator) -> dict[str, float]:
    """Return the noise fraction, and the other samples' silhouette (of a subsample) and Davies-Bouldin index."""
    clustered_indices = np.flatnonzero(clusters >= 0)
    silhouette, davies_bouldin = compute_silhouette(X, clusters, rng), np.nan
    if not np.isnan(silhouette):
        davies_bouldin = _compute_davies_bouldin(
            X[clustered_indices], np.unique(clusters[clustered_indices], return_inverse=True)[1]
        )
    noise_fraction = 1 - len(clustered_indices) / len(clusters)
    return {"silhouette": silhouette, "davies_bouldin": davies_bouldin, "noise": noise_fraction}


def compute_silhouette(X: Data, clusters: Labels, rng: np.random.Generator) -> float:
    """Return the mean silhouette coefficient of a subsample without noise, or NaN if it is undefined."""
    clustered_indices = np.flatnonzero(clusters >= 0)
    subsample = clustered_indices[sample_row_indices(len(clustered_indices), MAX_SILHOUETTE_SAMPLES, rng)]
    if not 1 < len(np.unique(clusters[subsample])) < len(subsample):
        return np.nan
    return float(silhouette_score(X[subsample], clusters[subsample]))


def _compute_davies_bouldin(X: Data, clusters: Labels) -> float:
    """Return the Davies-Bouldin index. scikit-learn's implementation rejects sparse `X`."""
    centroids = compute_group_means(X, clusters, clusters.max() + 1)
    dispersions = np.bincount(clusters, compute_assigned_distances(X, centroids, clusters)) / np.bincount(
        clusters
    )
    separations = cdist(centroids, centroids)
    ratios = (dispersions[:, None] + dispersions) / np.where(separations > 0, separations, np.inf)
    return float(ratios.max(axis=1).mean())
