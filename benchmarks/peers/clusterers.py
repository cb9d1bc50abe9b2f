"""Standard clusterers. The `cluster_*` functions return {(whether k was given, name): labels}."""

import warnings

import igraph
import leidenalg
import numpy as np
from genieclust import Genie
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import kneighbors_graph


def run_kmeans(X, k):
    return KMeans(k, n_init=10, random_state=0).fit_predict(X)


def run_spectral(X, k):
    with warnings.catch_warnings():
        # It warns of every graph that is not connected.
        warnings.simplefilter("ignore", UserWarning)
        return SpectralClustering(k, affinity="nearest_neighbors", random_state=0).fit_predict(X)


def run_hdbscan(X, _=None):
    """Return clusters of at least 1% of the samples, with noise assigned to the nearest cluster."""
    labels = HDBSCAN(max(len(X) // 100, 10), copy=True).fit_predict(X)
    is_noise = labels < 0
    if is_noise.any() and not is_noise.all():
        labels[is_noise] = labels[~is_noise][pairwise_distances_argmin(X[is_noise], X[~is_noise])]
    return labels


def run_leiden(X):
    edges = kneighbors_graph(X, min(15, len(X) - 1)).tocoo()
    graph = igraph.Graph(len(X), np.column_stack([edges.row, edges.col]).tolist()).simplify()
    return np.array(leidenalg.find_partition(graph, leidenalg.ModularityVertexPartition, seed=0).membership)


def run_kmeans_by_silhouette(X):
    sample = X[np.random.default_rng(0).permutation(len(X))[:1000]]
    distances = pairwise_distances(sample)

    def compute_silhouette(k):
        return silhouette_score(
            distances, KMeans(k, random_state=0).fit_predict(sample), metric="precomputed"
        )

    return run_kmeans(X, max(range(2, min(len(X) // 8, 30) + 1), key=compute_silhouette))


def cluster_features(X, k):
    return {
        (True, "k-means"): run_kmeans(X, k),
        (True, "GMM"): GaussianMixture(k, n_init=2, random_state=0).fit_predict(X),
        (True, "Ward"): AgglomerativeClustering(k).fit_predict(X),
        (True, "spectral"): run_spectral(X, k),
        (True, "Genie"): Genie(k).fit_predict(X),
        (False, "HDBSCAN"): run_hdbscan(X),
        (False, "Leiden"): run_leiden(X),
        (False, "k-means by silhouette"): run_kmeans_by_silhouette(X),
    }


def cluster_umap_embedding(X, k):
    # Imported here, since it takes half a minute that the other peers do not need.
    from umap import UMAP

    embedding = UMAP(n_components=5, random_state=0, n_jobs=1).fit_transform(X)
    return {
        (True, "UMAP + k-means"): run_kmeans(embedding, k),
        (False, "UMAP + HDBSCAN"): run_hdbscan(embedding),
    }
