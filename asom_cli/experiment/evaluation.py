"""The task functions that score one fold, or one repeat."""

from dataclasses import replace

import numpy as np

from asom_cli.experiment.entries import (
    NEVER_HELD_OUT,
    FoldClassification,
    FoldClustering,
    FoldEvaluation,
    RepeatEvaluation,
)
from asom_cli.experiment.fold import Fold, find_nonempty_clusters
from asom_cli.metrics.accuracy import (
    compute_accuracy,
    compute_agreement,
    compute_confusion_matrix,
    match_clusters,
)
from asom_cli.metrics.internal import compute_internal_scores
from asom_cli.metrics.pooled import FoldPartitions
from asom_cli.metrics.uncertainty import compute_uncertainty_degree, is_in_overlap
from asom_cli.numeric.arrays import Labels, Vector, compute_group_means
from asom_cli.numeric.nearest_centroids import compute_squared_distances


def evaluate_clustering(
    fold: Fold, ratio_bounds: tuple[float, float], clustering: FoldClustering
) -> list[FoldEvaluation]:
    """Score the labelled held-out samples. The centroids and the class matching come from the training set."""
    training_mask, scored_mask, labels = (
        fold.training_mask,
        fold.scored_mask,
        clustering.labels.astype(np.intp),
    )
    X_test, n_clusters = fold.select_samples(scored_mask), max(int(labels.max()) + 1, 1)
    centroids = compute_group_means(fold.samples.X, np.where(training_mask, labels, -1), n_clusters)
    input_distances = np.sqrt(compute_squared_distances(X_test, centroids))[
        :, find_nonempty_clusters(labels[training_mask])
    ]
    scores = {
        "uncertainty": compute_uncertainty_degree(clustering.centroid_distances, ratio_bounds),
        "uncertainty_input": compute_uncertainty_degree(input_distances, ratio_bounds),
        "clusters": clustering.n_clusters,
    } | compute_internal_scores(X_test, labels[scored_mask], fold.resources.create_rng("silhouette"))
    overlap_mask = is_in_overlap(clustering.centroid_distances, ratio_bounds)
    evaluation = replace(
        _evaluate_against_classes(fold, labels, overlap_mask, scores),
        n_requested_clusters=clustering.n_requested_clusters,
        notes=clustering.notes,
        tuned_values=clustering.tuned_values,
        tuning_score=clustering.tuning_score,
    )
    return [evaluation]


def evaluate_majority(fold: Fold) -> list[FoldEvaluation]:
    """Score a single cluster, which is matched to the largest training class."""
    labels = np.zeros(len(fold.held_out_mask), np.intp)
    return [_evaluate_against_classes(fold, labels, np.zeros(fold.scored_mask.sum(), bool), {"clusters": 1})]


def evaluate_classification(fold: Fold, classification: FoldClassification) -> list[FoldEvaluation]:
    """Score predicted classes, which need no matching."""
    predicted_classes, n_classes = classification.predicted_classes, fold.samples.n_classes
    class_mapping = np.append(np.arange(n_classes), -1)
    evaluation = _score_predictions(
        fold,
        predicted_classes,
        class_mapping,
        np.zeros(len(predicted_classes), bool),
        {"clusters": n_classes},
    )
    return [replace(evaluation, notes=classification.notes)]


def evaluate_repeat(fold: Fold, with_p_value: bool, **clusterings: FoldClustering) -> list[RepeatEvaluation]:
    """Pool the repeat that starts at `fold`. `clusterings` are in fold order, and empty for the majority baseline."""
    fold_indices = fold.split.fold_indices - fold.index
    labels_by_fold = [clustering.labels for clustering in clusterings.values()]
    if not labels_by_fold:
        fold_indices = np.zeros_like(fold_indices)
        labels_by_fold = [fold_indices]
    return [_pool_partitions(fold, with_p_value, fold_indices, labels_by_fold)]


def evaluate_classified_repeat(
    fold: Fold, with_p_value: bool, **classifications: FoldClassification
) -> list[RepeatEvaluation]:
    """Pool the held-out predictions alone, as one partition: a classifier has seen its training samples' classes."""
    predicted_classes = np.zeros_like(fold.split.fold_indices)
    for index, classification in enumerate(classifications.values(), fold.index):
        predicted_classes[replace(fold, index=index).scored_mask] = classification.predicted_classes
    return [_pool_partitions(fold, with_p_value, np.zeros_like(predicted_classes), [predicted_classes])]


def _pool_partitions(
    fold: Fold, with_p_value: bool, fold_indices: Labels, labels_by_fold: list[Labels]
) -> RepeatEvaluation:
    """Compute the pooled scores of the samples that some fold of the repeat scores."""
    if (classes := fold.samples.classes) is None:
        return RepeatEvaluation()

    def build_partitions(indices: Labels) -> FoldPartitions:
        return FoldPartitions.from_labels(
            classes[indices], fold_indices[indices], [labels[indices] for labels in labels_by_fold]
        )

    is_scored = fold.exclude_unlabelled(fold.split.fold_indices != NEVER_HELD_OUT)
    partitions = build_partitions(is_scored)
    scores = partitions.compute_scores()
    if not with_p_value:
        return RepeatEvaluation(scores["ari"], scores["nmi"])
    # The samples of a group are not exchangeable with other samples, so the test uses one per group.
    if (indices := fold.split.representative_indices) is not None:
        partitions = build_partitions(indices[is_scored[indices]])
    return RepeatEvaluation(scores["ari"], scores["nmi"], partitions.compute_p_value())


def _evaluate_against_classes(
    fold: Fold, labels: Labels, overlap_mask: Vector, scores: dict[str, float]
) -> FoldEvaluation:
    """Match the clusters `labels` of all samples to the training classes, and score them."""
    if (classes := fold.samples.classes) is None:
        return FoldEvaluation(scores)
    mask = fold.labelled_training_mask
    class_mapping = match_clusters(labels[mask], classes[mask], labels.max() + 1, fold.samples.n_classes)
    return _score_predictions(fold, labels[fold.scored_mask], class_mapping, overlap_mask, scores)


def _score_predictions(
    fold: Fold, labels: Labels, class_mapping: Labels, overlap_mask: Vector, scores: dict[str, float]
) -> FoldEvaluation:
    """Add the class-based scores to `scores`. `labels` and `overlap_mask` have one element per scored sample."""
    assert fold.samples.classes is not None
    y_true, y_pred = fold.samples.classes[fold.scored_mask], class_mapping[labels]
    confusion_matrix = compute_confusion_matrix(y_true, y_pred, fold.samples.n_classes)
    return FoldEvaluation(
        scores | {"accuracy": compute_accuracy(confusion_matrix)} | compute_agreement(y_true, labels),
        confusion_matrix,
        compute_confusion_matrix(y_true[overlap_mask], y_pred[overlap_mask], fold.samples.n_classes),
        class_mapping,
    )
