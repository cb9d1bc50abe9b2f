"""The stored form of a partition, which labels any row."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from asom_cli.clustering.auto.mixture import StudentMixture
from asom_cli.clustering.auto.partitioning import Partition, Sample
from asom_cli.numeric.arrays import Labels, Matrix, Vector, compute_group_means, sample_row_indices
from asom_cli.numeric.graph import N_NEIGHBOURS
from asom_cli.numeric.nearest_centroids import find_nearest_centroids

MAX_PROTOTYPES = 1_000
"""No prototypes are added beyond this many, because labelling a row costs one distance to each."""


@dataclass(frozen=True)
class Classifier:
    """A mixture, or a nearest-prototype classifier."""

    clusters: Labels
    """The cluster of each mixture component or prototype."""
    mixture: StudentMixture | None = None
    prototypes: Matrix | None = None

    def predict(self, X: Matrix) -> Labels:
        if self.prototypes is not None:
            return self.clusters[find_nearest_centroids(X, self.prototypes)]
        assert self.mixture
        return self.clusters[self.mixture.predict(X)]

    def sort_clusters(self, labels: Labels, weights: Vector) -> tuple[Self, Labels]:
        """Return the classifier and its `labels`, renumbered by decreasing cluster weight."""
        sizes = np.bincount(labels, weights, self.clusters.max() + 1)
        ranks = np.argsort(np.argsort(-sizes, kind="stable"))
        return replace(self, clusters=ranks[self.clusters]), ranks[labels]


def fit_classifier(partition: Partition, sample: Sample, rng: np.random.Generator) -> Classifier:
    if partition.mixture:
        return Classifier(np.arange(len(partition.mixture.means)), mixture=partition.mixture)
    if partition.centroids is not None:
        return Classifier(np.arange(len(partition.centroids)), prototypes=partition.centroids)
    return condense_labels(sample.X, sample.weights, partition.labels, rng)


def condense_labels(X: Matrix, weights: Vector, labels: Labels, rng: np.random.Generator) -> Classifier:
    """Return the means of micro-clusters, plus the boundary samples that those would mislabel (Hart 1968)."""
    seeds = X[sample_row_indices(len(X), min(MAX_PROTOTYPES // 3, len(X) // N_NEIGHBOURS + 1), rng)]
    keys = find_nearest_centroids(X, seeds) * (labels.max() + 1) + labels
    _, first_indices, groups = np.unique(keys, return_index=True, return_inverse=True)
    prototypes, clusters = compute_group_means(X, groups, len(first_indices), weights), labels[first_indices]
    while len(prototypes) < MAX_PROTOTYPES:
        nearest = find_nearest_centroids(X, prototypes)
        if not len(mislabelled := np.flatnonzero(clusters[nearest] != labels)):
            break
        # One sample per wrong prototype often corrects its neighbours too. They are prepended to win ties.
        added = mislabelled[np.unique(nearest[mislabelled], return_index=True)[1]]
        prototypes, clusters = np.vstack([X[added], prototypes]), np.append(labels[added], clusters)
    return Classifier(clusters, prototypes=prototypes)
