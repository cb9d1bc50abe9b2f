"""The partition of one sample into a given number of clusters: a mixture, or a cut of the neighbour graph."""

from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from asom_cli.clustering.auto.communities import (
    agglomerate_groups,
    compute_association_gain,
    compute_average_linkage,
    find_communities,
)
from asom_cli.clustering.auto.mixture import MixtureFit, MixtureFitter, StudentMixture
from asom_cli.clustering.kmeans import run_kmeans
from asom_cli.numeric.arrays import Labels, Matrix, Vector, compute_group_sums
from asom_cli.numeric.excess_mass import DensityTree
from asom_cli.numeric.graph import N_NEIGHBOURS, NeighbourGraph, smooth_labels, sum_affinities_by_group
from asom_cli.numeric.nearest_centroids import find_nearest_centroids

KMEANS_METHOD = "k-means"
DENSITY_EXPONENTS = (-0.5, 0)
"""The γ of the initializations weighted by a^γ: a negative one finds rare clusters."""
MAX_MIXTURE_DIMS = 20
SCREENING_ITER = 3
"""Every initialization gets this many EM iterations, and only the best is run to convergence."""
RIDGE_FACTOR = 0.3
"""Times the squared nearest-neighbour distance per dimension: the smallest variance of a component."""
MIN_LIKELIHOOD_GAIN = 0.15
"""Per sample, over one component and after the AIC penalty for the means. With less, the data is a continuum."""
MAX_CONDUCTANCE = 0.025
"""A graph partition is a candidate only if, on average, less than this fraction of a cluster's edge weight is cut,
and at most half as much as the mixture cuts."""
SEPARATION_WEIGHT = 2
"""The log-likelihood per √dimension that equals full separation by density valleys. See `benchmarks/ablation.py`."""


@dataclass(frozen=True)
class Sample:
    """Distinct weighted rows in the clustered space."""

    X: Matrix
    X_jittered: Matrix
    """`X` with noise in its discrete features, from which the neighbour graph is built."""
    weights: Vector
    cosine: bool
    """Whether the rows are documents of unit length."""

    def take_rows(self, indices: Labels) -> Sample:
        return Sample(self.X[indices], self.X_jittered[indices], self.weights[indices], self.cosine)


@dataclass(frozen=True)
class Partition:
    """The labels of a sample, and the model that gives them, unless they come from the graph."""

    method: str
    labels: Labels
    mixture: StudentMixture | None = None
    centroids: Matrix | None = None

    def extend_labels(self, X: Matrix, nearest_indices: Labels) -> Partition:
        """Return the partition with the labels of `X`, whose nearest labelled samples are `nearest_indices`."""
        if self.mixture:
            return replace(self, labels=self.mixture.predict(X))
        if self.centroids is not None:
            return replace(self, labels=find_nearest_centroids(X, self.centroids))
        return replace(self, labels=self.labels[nearest_indices])


class Partitioner:
    """Partitions `sample` into any number of clusters up to `max_clusters`, from one neighbour graph."""

    def __init__(self, sample: Sample, max_clusters: int, rng: np.random.Generator) -> None:
        self.sample, self.rng, X, weights = sample, rng, sample.X, sample.weights
        graph = NeighbourGraph(sample.X_jittered, weights, 2 * N_NEIGHBOURS).connect_components()
        self.affinity, self.density_tree = (
            graph.build_affinity_matrix(N_NEIGHBOURS),
            DensityTree(graph, N_NEIGHBOURS),
        )
        self.communities = find_communities(self.affinity, 3 * max_clusters // 2, rng)
        sums = sum_affinities_by_group(self.affinity, self.communities).toarray()
        self.graph_hierarchies = [
            agglomerate_groups(sums, sums.sum(axis=1), linkage)
            for linkage in (compute_average_linkage, compute_association_gain)
        ]
        # The paper's coefficient a, as the rank of the density, which needs no radius τ.
        volumes = self.density_tree.volumes
        coefficients = (np.argsort(np.argsort(-volumes, kind="stable")) + 1) / len(X)
        self.ward_hierarchies = [self._run_ward(weights * coefficients**power) for power in DENSITY_EXPONENTS]
        self.spherical_fitter = MixtureFitter(X, weights, volumes)
        self.student_fitter = MixtureFitter(X[:, :MAX_MIXTURE_DIMS], weights, volumes)
        jitter = (sample.X_jittered - X)[:, :MAX_MIXTURE_DIMS]
        min_variance = RIDGE_FACTOR * np.median(graph.distances[:, 0]) ** 2 / X.shape[1]
        self.ridge = jitter.T @ jitter / len(X) + min_variance * np.eye(jitter.shape[1])
        self.null_log_likelihood = self.student_fitter.fit_student(
            np.zeros(len(X), np.intp), self.ridge
        ).log_likelihood

    def find_partition(self, n_clusters: int, extra_starts: tuple[Labels, ...] = ()) -> Partition:
        """Return the mixture of the highest likelihood, unless a graph partition follows density valleys better."""
        graph_labelings = self.cut_graph(n_clusters)
        ward_labelings = [hierarchy[n_clusters][self.communities] for hierarchy in self.ward_hierarchies]
        if self.sample.cosine:
            # The density modes of documents are near-duplicates, not topics.
            fit = self.fit_spherical([*ward_labelings, *graph_labelings[:-1], *extra_starts])
            return Partition("a von Mises-Fisher mixture", fit.labels, centroids=fit.centroids)
        starts = [self.fit_spherical(ward_labelings).labels, *graph_labelings, *extra_starts]
        fit = self.fit_student(starts)
        mixture = Partition("a Student's t mixture", fit.labels, fit.mixture)
        cuts = [Partition("a cut of the neighbour graph", labels) for labels in graph_labelings]
        if fit.rank[0] < n_clusters:
            return max(cuts, key=self.score_partition)
        max_conductance = min(MAX_CONDUCTANCE, self.compute_conductance(fit.labels) / 2)
        cuts = [cut for cut in cuts if self.compute_conductance(cut.labels) <= max_conductance]
        penalty = (n_clusters - 1) * (len(self.ridge) + 1) / len(fit.labels)
        if fit.log_likelihood - self.null_log_likelihood - penalty >= MIN_LIKELIHOOD_GAIN:
            return max([mixture, *cuts], key=self.score_partition) if cuts else mixture
        # The likelihood is flat, so the components are arbitrary. Unless most samples lie above deep valleys,
        # the data is a continuum, which k-means divides into compact, reproducible segments.
        cuts = [cut for cut in cuts if self.density_tree.compute_separation(cut.labels) > 1 / 2]
        return max(cuts, key=self.score_partition) if cuts else self.fit_kmeans(n_clusters)

    def refine_partition(self, partition: Partition) -> Partition:
        """Return the local optimum that the method of `partition` reaches from its labels."""
        if partition.mixture:
            fit = self.student_fitter.fit_student(partition.labels, self.ridge)
        elif self.sample.cosine:
            fit = self.fit_spherical([partition.labels])
        elif partition.centroids is not None:
            return self.fit_kmeans(len(partition.centroids))
        else:
            return replace(partition, labels=smooth_labels(self.affinity, partition.labels))
        return Partition(partition.method, fit.labels, fit.mixture, fit.centroids)

    def cut_graph(self, n_clusters: int) -> list[Labels]:
        """Return the partitions by average linkage, by normalized cut, and by density modes."""
        labelings = [hierarchy[n_clusters][self.communities] for hierarchy in self.graph_hierarchies]
        labelings.append(self.density_tree.split_modes(n_clusters))
        return [smooth_labels(self.affinity, labels) for labels in labelings]

    def fit_spherical(self, starts: list[Labels]) -> MixtureFit:
        fits = (
            self.spherical_fitter.fit_spherical(labels, self.sample.cosine)
            for labels in _drop_repeats(starts)
        )
        return max(fits, key=attrgetter("rank"))

    def fit_student(self, starts: list[Labels]) -> MixtureFit:
        fitter = self.student_fitter
        fits = (fitter.fit_student(labels, self.ridge, SCREENING_ITER) for labels in _drop_repeats(starts))
        return fitter.fit_student(max(fits, key=attrgetter("rank")).labels, self.ridge)

    def fit_kmeans(self, n_clusters: int) -> Partition:
        kmeans = run_kmeans(self.sample.X, self.sample.weights, n_clusters, 3, self.rng)
        return Partition(KMEANS_METHOD, kmeans.labels_.astype(np.intp), centroids=kmeans.cluster_centers_)

    def score_partition(self, partition: Partition) -> float:
        """Return the likelihood of one component per cluster, plus the weighted separation by density valleys."""
        fit = self.student_fitter.fit_student(partition.labels, self.ridge, max_iter=1)
        separation = self.density_tree.compute_separation(partition.labels)
        return float(fit.log_likelihood / np.sqrt(len(self.ridge)) + SEPARATION_WEIGHT * separation)

    def compute_conductance(self, labels: Labels) -> float:
        """Return the mean, over the clusters, of the fraction of a cluster's edge weight that leaves it."""
        is_member = labels[:, None] == np.unique(labels)
        sums = is_member.T @ (self.affinity @ is_member)
        return float(1 - np.mean(sums.diagonal() / sums.sum(axis=1)))

    def _run_ward(self, weights: Vector) -> dict[int, Labels]:
        sizes = np.bincount(self.communities, weights)
        totals = compute_group_sums(self.sample.X, self.communities, len(sizes), weights)
        return agglomerate_groups(totals @ totals.T, sizes, compute_association_gain)


def _drop_repeats(labelings: list[Labels]) -> list[Labels]:
    return list({labels.tobytes(): labels for labels in labelings}.values())
