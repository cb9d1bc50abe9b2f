"""Scoring against reference labels in which -1 is noise."""

import numpy as np
from sklearn.metrics import adjusted_rand_score


def count_clusters(labels):
    return len(np.unique(labels[labels >= 0]))


def compute_ari(true_labels, predicted_labels):
    """Return the adjusted Rand index on the samples that are not noise in `true_labels`."""
    return adjusted_rand_score(true_labels[true_labels >= 0], predicted_labels[true_labels >= 0])
