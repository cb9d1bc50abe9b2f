"""The task function that selects a tuned method's settings, within one fold's training set."""

from dataclasses import replace
from typing import Any

import numpy as np

from asom_cli.errors import InputError
from asom_cli.experiment.entries import FoldClustering
from asom_cli.experiment.fold import Fold
from asom_cli.metrics.accuracy import compute_agreement, match_clusters
from asom_cli.metrics.internal import compute_silhouette
from asom_cli.numeric.arrays import Labels


def select_clustering(
    fold: Fold, tune_by: str, candidate_values: list[dict[str, Any]], **clusterings: FoldClustering
) -> list[FoldClustering]:
    """Return the one of `clusterings` with the highest training score; in a tie, the first.

    No clusterer is fitted to the classes, so its training score does not reward overfitting them, and no inner
    folds are needed. `clusterings` are in the order of `candidate_values`.
    """
    candidates = list(clusterings.values())
    scores = [
        _score_training_set(fold, tune_by, candidate.labels.astype(np.intp)) for candidate in candidates
    ]
    index = int(np.argmax(np.nan_to_num(scores, nan=-np.inf)))
    return [replace(candidates[index], tuned_values=candidate_values[index], tuning_score=scores[index])]


def _score_training_set(fold: Fold, tune_by: str, labels: Labels) -> float:
    if tune_by == "silhouette":
        labels = np.where(fold.training_mask, labels, -1)
        silhouette = compute_silhouette(fold.samples.X, labels, fold.resources.create_rng("silhouette"))
        # Noise scores 0. Otherwise a candidate could win by rejecting all but the densest samples.
        return silhouette * float(np.mean(labels[fold.training_mask] >= 0))
    if fold.samples.classes is None:
        raise InputError(f"tune_by={tune_by} requires labels. Set dataset.label, or use tune_by: silhouette.")
    mask = fold.labelled_training_mask
    classes, labels = fold.samples.classes[mask], labels[mask]
    if tune_by == "ari":
        return compute_agreement(classes, labels)["ari"]
    class_mapping = match_clusters(labels, classes, labels.max() + 1, fold.samples.n_classes)
    return float(np.mean(class_mapping[labels] == classes))
