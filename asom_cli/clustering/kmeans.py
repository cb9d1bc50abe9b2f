"""scikit-learn's k-means, and selection of the cluster count by silhouette score."""

import warnings
from dataclasses import KW_ONLY, dataclass

import numpy as np
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import silhouette_score

from asom_cli.clustering.shared.base import Clusterer
from asom_cli.numeric.arrays import Data, Labels, Matrix, Seed, Vector, sample_row_indices
from asom_cli.numeric.nearest_centroids import find_nearest_centroids
from asom_cli.numeric.validation import check_count, draw_seed

MAX_CLUSTERS = 15
SILHOUETTE_MAX_SAMPLES = 1_500


def run_kmeans(
    X: Data, weights: Vector, n_clusters: int, restarts: int, rng: np.random.Generator
) -> cluster.KMeans:
    """Return scikit-learn's `KMeans`, fitted with `restarts` initializations."""
    with warnings.catch_warnings():
        # Raised for fewer distinct samples than clusters, which `n_clusters_` already reports.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return cluster.KMeans(n_clusters, n_init=restarts, random_state=draw_seed(rng)).fit(
            X, sample_weight=weights
        )


def select_n_clusters(X: Data, weights: Vector, rng: np.random.Generator) -> int:
    """Return the k from 2 to `MAX_CLUSTERS` with the highest silhouette on a subsample, or 1 if none is valid."""
    if np.ptp(weights) > 0:
        indices = rng.choice(len(weights), SILHOUETTE_MAX_SAMPLES, p=weights / weights.sum())
    else:
        indices = sample_row_indices(len(weights), SILHOUETTE_MAX_SAMPLES, rng)
    X_sample, scores = X[indices], {1: -np.inf}
    # With about one distinct sample per cluster, duplicates would give a meaningless silhouette of 1.
    for k in range(2, min(MAX_CLUSTERS, len(np.unique(indices)) // 2) + 1):
        labels = run_kmeans(X_sample, np.ones(len(indices)), k, 3, rng).labels_
        if len(np.unique(labels)) == k:
            scores[k] = silhouette_score(X_sample, labels)
    return max(scores, key=scores.__getitem__)


@dataclass(eq=False, repr=False)
class KMeans(Clusterer):
    """k-means with `restarts` initializations. If `n_clusters` is None, it is selected by silhouette score."""

    takes_sparse = True

    n_clusters: int | None = None
    _: KW_ONLY
    restarts: int = 10
    random_state: Seed = None

    def _fit(self, X: Data, weights: Vector, rng: np.random.Generator) -> Labels:
        check_count("restarts", self.restarts)
        n_clusters = self.n_clusters or select_n_clusters(X, weights, rng)
        self.cluster_centers_ = run_kmeans(X, weights, n_clusters, self.restarts, rng).cluster_centers_
        return self._predict(X)

    def _predict(self, X: Data) -> Labels:
        return find_nearest_centroids(X, self.cluster_centers_)

    def _get_centroids(self) -> Matrix:
        return self.cluster_centers_
