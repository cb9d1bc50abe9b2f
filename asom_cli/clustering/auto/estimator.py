"""The default method as a scikit-learn estimator."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from asom_cli.clustering.auto.background import find_background
from asom_cli.clustering.auto.classifier import Classifier, fit_classifier
from asom_cli.clustering.auto.partitioning import Partitioner, Sample
from asom_cli.clustering.auto.selection import Resampler
from asom_cli.clustering.auto.space import (
    FeatureSpace,
    compute_term_weights,
    fit_feature_space,
    jitter_discrete_features,
)
from asom_cli.clustering.kmeans import run_kmeans
from asom_cli.clustering.shared.base import SVD_MAX_SAMPLES, SVD_N_COMPONENTS, Clusterer
from asom_cli.numeric.arrays import Data, Labels, Matrix, Seed, Vector
from asom_cli.numeric.cleaning import find_extreme_outliers, rank_columns, sample_distinct_rows
from asom_cli.numeric.graph import GRAPH_KD_TREE_MAX_FEATURES
from asom_cli.numeric.resampling import MIN_ROWS_PER_CLUSTER, Refits, compute_stability
from asom_cli.numeric.threads import limit_blas_threads, map_in_threads, split_into_blocks
from asom_cli.numeric.validation import validate_prediction_data

MAX_SAMPLES = 5_000
"""Twice as many are used where a k-d tree finds the neighbours."""
KMEANS_THRESHOLD = 128
"""With more clusters than this, mixtures are too slow, and k-means is used."""


class Auto(Clusterer):
    """Removes background noise, then fits a robust mixture or cuts the neighbour graph, with k selected by resampling.

    Attributes
    ----------
    space_ : FeatureSpace
    classifier_ : Classifier
        Labels rows of `space_`.
    alternative_classifiers_ : list of Classifier
        One for each of `alternatives_`.
    refits_ : list of Refits
        The subsample refits of each partition, which the diagnostics reuse. They are not part of a stored model.
    """

    def __init__(
        self, n_clusters: int | None = None, *, random_state: Seed = None, n_jobs: int | None = -1
    ) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state
        self.n_jobs = n_jobs

    def predict_alternatives(self, X: Data) -> Labels:
        X = validate_prediction_data(self, X)
        with limit_blas_threads():
            return self._apply_classifiers(self.alternative_classifiers_, self._embed(X))

    def transform_for_display(self, X: Data) -> Data:
        with limit_blas_threads():
            return self._embed(X)

    def _get_component_count(self, X: Data) -> int | None:
        return SVD_N_COMPONENTS if X.shape[1] > SVD_N_COMPONENTS else None

    def _fit_components(self, X: Data, rng: np.random.Generator) -> Matrix | None:
        # Wide sparse rows are treated as documents, whose length is unrelated to their topic.
        self.cosine_ = sparse.issparse(X) and X.shape[1] > SVD_N_COMPONENTS
        if self._get_component_count(X) is None:
            return None
        X = X[sample_distinct_rows(X, np.ones(X.shape[0]), SVD_MAX_SAMPLES, rng)[0]]
        ranks = rank_columns(X)
        X = X[:, np.argsort(ranks)]
        if not self.cosine_:
            return self._compute_svd_components(X, rng)[:, ranks]
        self.notes_.append(
            "Sparse rows were compared by cosine, with less weight on the most frequent columns."
        )
        term_weights = compute_term_weights(X)
        components = self._compute_svd_components(normalize(X @ sparse.diags_array(term_weights)), rng)
        return (components * term_weights)[:, ranks]

    def _embed(self, X: Data) -> Data:
        X = super()._embed(X)
        return normalize(X) if self.cosine_ else X

    def _fit(self, X: Matrix, weights: Vector, rng: np.random.Generator) -> Labels:
        row_indices, sample = self._draw_sample(X, weights, rng)
        self.alternative_classifiers_: list[Classifier] = []
        self.refits_: list[Refits] = []
        k = self.n_clusters
        if k == 1 or len(sample.X) <= (k or 2):
            prototypes = sample.X[: k or 2]
            classifier = Classifier(np.arange(len(prototypes)), prototypes=prototypes)
            self.notes_.append(
                "All samples form one cluster, as requested."
                if k == 1
                else f"Each of the {len(sample.X):,} distinct samples is a cluster."
            )
        elif k and k > KMEANS_THRESHOLD:
            centroids = run_kmeans(sample.X, sample.weights, k, 1, rng).cluster_centers_
            classifier = Classifier(np.arange(k), prototypes=centroids)
            self.notes_.append(f"auto used k-means, as it does for more than {KMEANS_THRESHOLD} clusters.")
        else:
            classifier = self._fit_partitions(sample, row_indices, rng)
        self.classifier_, labels = classifier.sort_clusters(
            self._apply_classifiers([classifier], X)[0], weights
        )
        for index, alternative in enumerate(self.alternative_classifiers_):
            if alternative is classifier:
                self.alternative_classifiers_[index] = self.classifier_
        return labels

    def _draw_sample(self, X: Matrix, weights: Vector, rng: np.random.Generator) -> tuple[Labels, Sample]:
        """Fit `space_` on distinct rows that are neither outliers nor background. Return their indices, and them."""
        size = MAX_SAMPLES * (2 if X.shape[1] <= GRAPH_KD_TREE_MAX_FEATURES else 1)
        size = max(size, MIN_ROWS_PER_CLUSTER * (self.n_clusters or 0))
        row_indices, weights = sample_distinct_rows(X, weights, size, rng)
        if len(row_indices) == size < len(X):
            self.notes_.append(
                f"Clusters were fitted on a seeded sample of {size:,} rows, then assigned to all."
            )
        X, is_reduced = X[row_indices].astype(np.float64), self.components_ is not None
        is_inlier = ~find_extreme_outliers(X)
        # After a reduction, the bounding box is not that of the features, in which noise would be uniform.
        if not is_reduced and (is_background := find_background(X[is_inlier], rng)).any():
            is_inlier[is_inlier] = ~is_background
            self.notes_.append(
                f"{is_background.mean():.0%} of the rows are background noise: they do not shape the clusters, "
                "and are assigned to the nearest one."
            )
        if is_inlier.sum() > (self.n_clusters or 2):
            X, weights, row_indices = X[is_inlier], weights[is_inlier], row_indices[is_inlier]
        identity = FeatureSpace(np.zeros(X.shape[1]), np.eye(X.shape[1]), normalizes_rows=False)
        self.space_ = identity if self.cosine_ else fit_feature_space(X, is_reduced)
        X_jittered = self.space_.transform(jitter_discrete_features(X, rng))
        return row_indices, Sample(self.space_.transform(X), X_jittered, weights, self.cosine_)

    def _fit_partitions(self, sample: Sample, row_indices: Labels, rng: np.random.Generator) -> Classifier:
        """Resample, fit the selected partition and its alternatives on all of `sample`, and return the former."""
        k, resampler = self.n_clusters, Resampler(sample, self.n_clusters, rng)
        selected, *others = [resampler.refit_subsamples(k)] if k else resampler.select_candidates()
        partitioner = Partitioner(sample, selected.n_clusters, rng)
        partition = partitioner.find_partition(selected.n_clusters, extra_starts=(selected.medoid.labels,))
        self.notes_.append(f"auto found these clusters by {partition.method}.")
        partitions = [partition, *(partitioner.refine_partition(candidate.medoid) for candidate in others)]
        classifiers: dict[int, Classifier] = {}
        for candidate, partition in zip([selected, *others], partitions, strict=True):
            classifier = fit_classifier(partition, sample, rng)
            classifier, labels = classifier.sort_clusters(classifier.predict(sample.X), sample.weights)
            # A component can be left empty, so that two candidates have the same count.
            if (count := int(labels.max()) + 1) in classifiers:
                continue
            classifiers[count] = classifier
            refit_labels = candidate.refit_labels.astype(np.int16)
            self.refits_.append(Refits(k or count, row_indices, refit_labels, resampler.subsample_size))
            stability = compute_stability(labels, refit_labels)
            self.alternatives_.append({"clusters": count, "stability": stability, "method": partition.method})
        if not k:
            self.refits_.append(replace(self.refits_[0], n_clusters=None))
        selected_count, *other_counts = classifiers
        self.alternatives_ = (
            sorted(self.alternatives_, key=lambda each: each["clusters"]) if other_counts else []
        )
        self.alternative_classifiers_ = [classifiers[each["clusters"]] for each in self.alternatives_]
        if other_counts:
            listing = ", ".join(map(str, sorted(other_counts)))
            self.notes_.append(f"It selected {selected_count} clusters; the alternatives are {listing}.")
        return classifiers[selected_count]

    def _predict(self, X: Matrix) -> Labels:
        return self._apply_classifiers([self.classifier_], X)[0]

    def _apply_classifiers(self, classifiers: list[Classifier], X: Matrix) -> Labels:
        """Return the labels of `X`, of shape (n_classifiers, n_samples)."""

        def predict_block(block: slice) -> Labels:
            scores = self.space_.transform(X[block])
            labels = [classifier.predict(scores) for classifier in classifiers]
            return np.array(labels, np.intp).reshape(len(classifiers), len(scores))

        return np.hstack(
            list(map_in_threads(predict_block, split_into_blocks(len(X), 2 * MAX_SAMPLES), self.n_jobs))
        )
