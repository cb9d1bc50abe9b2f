"""Data and reference implementations shared by the clusterers' tests."""

import numpy as np
from sklearn.datasets import make_blobs


def make_blob_samples(seed, n_samples=90, n_features=2, n_clusters=3, std=1.0):
    return make_blobs(n_samples, n_features, centers=n_clusters, cluster_std=std, random_state=seed)[0]


def find_components(nodes, is_connected):
    """Return the connected components of `nodes` as sets, by brute force."""
    unvisited_nodes, components = set(nodes), []
    while unvisited_nodes:
        component = [unvisited_nodes.pop()]
        for node in component:
            neighbours = {other_node for other_node in unvisited_nodes if is_connected(node, other_node)}
            unvisited_nodes -= neighbours
            component += neighbours
        components.append(set(component))
    return components


def get_partition(labels):
    """Return the clusters as sets of sample indices, excluding noise."""
    return freeze_groups(np.flatnonzero(labels == label).tolist() for label in set(labels) - {-1})


def freeze_groups(groups):
    return {frozenset(component) for component in groups}
