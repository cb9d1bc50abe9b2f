"""One round of resampling, which selects the number of clusters and measures stability."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.linalg import orth
from scipy.special import entr

from asom_cli.clustering.auto.partitioning import (
    KMEANS_METHOD,
    Partition,
    Partitioner,
    Sample,
)
from asom_cli.numeric.arrays import Labels, Matrix, Vector, compute_group_means
from asom_cli.numeric.nearest_centroids import find_nearest_centroids
from asom_cli.numeric.resampling import N_REFITS, compute_cluster_recovery, draw_subsample

MAX_CLUSTERS = 60
MAX_SEQUENTIAL_CLUSTERS = 10
SCREENING_MARGIN = 0.2
"""The sequential search stops after two counts whose score is this far below the highest."""
ENTROPY_WEIGHT = 0.09
"""The loss of recovery that is accepted for one more nat of label entropy. See `benchmarks/ablation.py`."""
FULL_WEIGHT_DIMENSION = 6
"""In fewer intrinsic dimensions the weight falls, to 0 for curves, because any tiling of a shape is reproducible."""
N_ALTERNATIVES = 4


@dataclass(frozen=True)
class Candidate:
    """The refits with one number of clusters."""

    n_clusters: int
    refit_labels: Matrix
    """The labels that each refit gives to the whole sample, of shape (n_refits, n_samples)."""
    score: float
    """The mean of `score_refits`."""
    medoid: Partition
    """The refit of the highest score, with the labels of the whole sample."""


def score_refits(refit_labels: Matrix, entropy_weight: float) -> Vector:
    """Return for each refit the mean Jaccard index of its clusters in the other refits, plus its weighted entropy.

    Of two partitions that are about equally stable, the entropy favours the finer one.
    """
    recoveries = [
        compute_cluster_recovery(first, second).mean() for first, second in permutations(refit_labels, 2)
    ]
    entropies = np.array([entr(np.bincount(labels) / len(labels)).sum() for labels in refit_labels])
    return np.reshape(recoveries, (len(refit_labels), -1)).mean(axis=1) + entropy_weight * entropies


def compute_partition_bic(X: Matrix, labels: Labels) -> float:
    """Return the BIC of `labels`, up to a constant, under Gaussians with covariances shrunk to the pooled one."""
    (n_samples, n_features), sizes = X.shape, np.bincount(labels)
    residuals = X - compute_group_means(X, labels, len(sizes))[labels]
    pooled = residuals.T @ residuals / n_samples + 1e-6 * X.var(axis=0).mean() * np.eye(n_features)
    # The weakest inverse-Wishart prior that has a mean.
    prior_count, deviance = n_features + 2, 2 * n_samples * entr(sizes / n_samples).sum()
    for cluster in np.flatnonzero(sizes):
        members = residuals[labels == cluster]
        covariance = (members.T @ members + prior_count * pooled) / (len(members) + prior_count)
        deviance += len(members) * np.linalg.slogdet(covariance)[1]
    n_parameters = np.count_nonzero(sizes) * (n_features + 1) * (n_features + 2) / 2
    return float(deviance + n_parameters * np.log(n_samples))


def is_dominated(candidate: Candidate, candidates: list[Candidate], X: Matrix) -> bool:
    """Return whether `candidate` is a mixture, and the one with a cluster fewer is as stable and has a lower BIC.

    Subsamples overlap, so they also reproduce a split at a chance gap in a small cluster.
    """
    if candidate.medoid.mixture is None:
        return False
    labels, stability = candidate.medoid.labels, score_refits(candidate.refit_labels, 0).mean()
    # Only the span of the centroids separates the clusters. Other directions would only add parameters.
    centroids = compute_group_means(X, labels, labels.max() + 1)[np.unique(labels)]
    if not (X := X @ orth((centroids - centroids[0]).T)).size:
        return False
    return any(
        other.n_clusters == candidate.n_clusters - 1
        and score_refits(other.refit_labels, 0).mean() >= stability
        and compute_partition_bic(X, other.medoid.labels) < compute_partition_bic(X, labels)
        for other in candidates
    )


class Resampler:
    """Partitions `N_REFITS` subsamples of `sample`, independently of each other."""

    def __init__(self, sample: Sample, n_clusters: int | None, rng: np.random.Generator) -> None:
        self.X, n_samples = sample.X, len(sample.X)
        # At most one cluster per 8 samples, or per 4 in a small table.
        self.max_clusters = int(np.clip(max(n_samples // 8, min(n_samples // 4, 8)), 2, MAX_CLUSTERS))
        required_count = n_clusters or min(self.max_clusters, MAX_SEQUENTIAL_CLUSTERS)
        subsamples = [
            sample.take_rows(draw_subsample(n_samples, required_count, rng)) for _ in range(N_REFITS)
        ]
        self.subsample_size = len(subsamples[0].X)
        self.partitioners = [Partitioner(subsample, required_count, rng) for subsample in subsamples]
        self.nearest_indices = [find_nearest_centroids(sample.X, subsample.X) for subsample in subsamples]
        self._partitions: dict[tuple[int, int], Partition] = {}
        dimension = self.partitioners[0].density_tree.graph.estimate_dimension()
        # On a continuum, a tiling is the purpose.
        is_continuum = self._refit_subsample(0, n_clusters or 2).method == KMEANS_METHOD
        fraction = 1 if is_continuum else np.clip((dimension - 1) / (FULL_WEIGHT_DIMENSION - 1), 0, 1)
        self.entropy_weight = float(fraction * ENTROPY_WEIGHT)

    def select_candidates(self) -> list[Candidate]:
        """Return the best `N_ALTERNATIVES` candidates, by decreasing score, with the dominated ones last."""
        scores = self._screen_cluster_counts()
        cluster_counts = sorted(scores, key=scores.__getitem__)[-N_ALTERNATIVES:]
        candidates = list(map(self.refit_subsamples, cluster_counts))
        return sorted(
            candidates, key=lambda candidate: (is_dominated(candidate, candidates, self.X), -candidate.score)
        )

    def refit_subsamples(self, n_clusters: int, n_refits: int = N_REFITS) -> Candidate:
        partitions = [self._refit_subsample(index, n_clusters) for index in range(n_refits)]
        labels = np.array([partition.labels for partition in partitions])
        scores = score_refits(labels, self.entropy_weight)
        return Candidate(n_clusters, labels, float(scores.mean()), partitions[scores.argmax()])

    def _refit_subsample(self, index: int, n_clusters: int) -> Partition:
        if (index, n_clusters) not in self._partitions:
            partition = self.partitioners[index].find_partition(n_clusters)
            self._partitions[index, n_clusters] = partition.extend_labels(self.X, self.nearest_indices[index])
        return self._partitions[index, n_clusters]

    def _screen_cluster_counts(self) -> dict[int, float]:
        """Return the score of two refits, for increasing counts and for two larger ones that the graph proposes."""
        scores: dict[int, float] = {}
        for count in range(2, min(self.max_clusters, MAX_SEQUENTIAL_CLUSTERS) + 1):
            scores[count] = self.refit_subsamples(count, n_refits=2).score
            if max(list(scores.values())[-2:]) < max(scores.values()) - SCREENING_MARGIN:
                break
        # Cuts of the graph cost almost nothing, so they are compared at every remaining count.
        max_count = min(self.max_clusters, *(each.communities.max() + 1 for each in self.partitioners))
        proposals = [
            (self._score_graph_cuts(count), count) for count in range(max(scores) + 1, max_count + 1)
        ]
        for graph_score, count in sorted(proposals)[-2:]:
            if graph_score > max(scores.values()) - SCREENING_MARGIN:
                scores[count] = self.refit_subsamples(count, n_refits=2).score
        return scores

    def _score_graph_cuts(self, n_clusters: int) -> float:
        labels = [
            partitioner.graph_hierarchies[0][n_clusters][partitioner.communities[nearest]]
            for partitioner, nearest in zip(self.partitioners, self.nearest_indices, strict=True)
        ]
        return float(score_refits(np.array(labels), self.entropy_weight).mean())
