"""Scores against known classes (section 7.1.1)."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from asom_cli.metrics.pooled import compute_agreement_scores
from asom_cli.numeric.arrays import Labels, Matrix, Vector
from asom_cli.numeric.contingency import compute_contingency_table


def match_clusters(clusters: Labels, classes: Labels, n_clusters: int, n_classes: int) -> Labels:
    """Return each cluster's class under the Hungarian one-to-one matching, or -1 if it is unmatched.

    The result has `n_clusters + 1` entries. The last is -1, so that the noise label -1 indexes no class.
    """
    table = compute_contingency_table(clusters, classes, n_clusters, n_classes)[:-1, :-1]
    matched_clusters, matched_classes = linear_sum_assignment(table, maximize=True)
    class_mapping = np.full(n_clusters + 1, -1)
    class_mapping[matched_clusters] = matched_classes
    return class_mapping


def compute_confusion_matrix(classes: Labels, predicted_classes: Labels, n_classes: int) -> Matrix:
    """Return the counts of shape (n_classes, n_classes + 1); the last column is for `predicted_classes == -1`."""
    return compute_contingency_table(classes, predicted_classes, n_classes, n_classes)[:-1]


def compute_accuracy(confusion_matrix: Matrix) -> float:
    """Return q_total = c / n (eq. 13)."""
    return float(np.trace(confusion_matrix) / confusion_matrix.sum())


def compute_agreement(classes: Labels, clusters: Labels) -> dict[str, float]:
    """Return the `ari` and `nmi` of one partition, with noise as one more cluster; NaN for a single class."""
    table = compute_contingency_table(clusters, classes)
    return compute_agreement_scores(table, table)


def compute_class_f1_scores(classes: Labels, clusters: Labels) -> Vector:
    """Return each class's F1 score under the one-to-one matching that maximizes their sum.

    A class without a matched cluster scores 0, and a class without samples NaN. Noise (-1) matches no class.
    Unlabelled samples (class -1) count as false positives of their cluster.
    """
    table = compute_contingency_table(classes, clusters)
    class_sizes, cluster_sizes, table = table[:-1].sum(axis=1), table[:, :-1].sum(axis=0), table[:-1, :-1]
    pair_scores = 2 * table / np.maximum(class_sizes[:, None] + cluster_sizes, 1)
    matched_classes, matched_clusters = linear_sum_assignment(pair_scores, maximize=True)
    scores = np.zeros(len(class_sizes))
    scores[matched_classes] = pair_scores[matched_classes, matched_clusters]
    return np.where(class_sizes > 0, scores, np.nan)
