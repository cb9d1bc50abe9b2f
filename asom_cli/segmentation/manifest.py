"""The content of manifest.json."""

from dataclasses import asdict
from typing import Any

import numpy as np

from asom_cli.metrics.accuracy import compute_agreement, compute_class_f1_scores, match_clusters
from asom_cli.metrics.internal import compute_internal_scores
from asom_cli.numeric.arrays import Labels, sample_row_indices
from asom_cli.segmentation.segmentation import Segmentation
from asom_cli.storage.migrations.results import LATEST_FORMAT

MAX_SILHOUETTE_SAMPLES = 20_000


def build_manifest(segmentation: Segmentation) -> dict[str, Any]:
    dataset, assignment, model = segmentation.dataset, segmentation.assignment, segmentation.fitted_model
    training_labels = assignment.labels[segmentation.training_indices]
    n_noise, *sizes = np.bincount(training_labels + 1, minlength=len(segmentation.names) + 1).tolist()
    n_clusters = int(np.count_nonzero(sizes))
    # The estimator's notes may refer to cluster numbers from before the refinements.
    prefix = "In the first fit: " if model.has_refined_labels else ""
    notes = dataset.notes + assignment.format_warnings() + [prefix + note for note in model.estimator.notes_]
    if dataset.classes is not None and (n_unlabelled := np.count_nonzero(dataset.classes < 0)):
        notes.append(f"Without a label, and so clustered but not scored: {n_unlabelled:,} of the samples.")
    return {
        "format": LATEST_FORMAT,
        "revision": segmentation.revision,
        **segmentation.diagnostics_summary,
        "name": segmentation.source_name,
        "objects": len(dataset.ids),
        "features": len(dataset.features),
        "method": model.estimator.method,
        "clusters": n_clusters,
        "names": segmentation.names,
        "sizes": sizes,
        "noise": n_noise,
        "empty": len(dataset.ids) - len(training_labels),
        "far": int(assignment.is_outlier.sum()),
        "imputed": dataset.imputed_count,
        "refinements": segmentation.refinements,
        "alternatives": model.estimator.alternatives_,
        "choices": dataset.choices | _describe_hyperparameters(segmentation, n_clusters),
        "columns": [asdict(treatment) for treatment in dataset.treatments],
        "scores": _compute_scores(segmentation),
        "class_f1": _compute_class_f1(segmentation),
        "notes": notes,
    }


def _compute_scores(segmentation: Segmentation) -> dict[str, float]:
    dataset, labels, indices = (
        segmentation.dataset,
        segmentation.assignment.labels,
        segmentation.training_indices,
    )
    rng = np.random.default_rng(segmentation.seed)
    sample_indices = indices[sample_row_indices(len(indices), MAX_SILHOUETTE_SAMPLES, rng)]
    scores = {
        "silhouette": compute_internal_scores(dataset.X[sample_indices], labels[sample_indices], rng)[
            "silhouette"
        ]
    }
    if (
        dataset.classes is not None
        and (is_scored := segmentation.assignment.has_bmu & (dataset.classes >= 0)).any()
    ):
        scores = _compute_external_scores(dataset.classes[is_scored], labels[is_scored]) | scores
    return {name: value for name, value in scores.items() if np.isfinite(value)}


def _compute_class_f1(segmentation: Segmentation) -> dict[str, float]:
    """Return the F1 score of each class that has rows, the lowest first."""
    dataset, indices = segmentation.dataset, segmentation.training_indices
    if dataset.classes is None:
        return {}
    classes, labels = dataset.classes[indices], segmentation.assignment.labels[indices]
    scores = compute_class_f1_scores(classes, labels)
    class_indices = sorted(np.unique(classes[classes >= 0]), key=scores.item)
    return {dataset.class_names[index]: round(scores.item(index), 3) for index in class_indices}


def _compute_external_scores(classes: Labels, labels: Labels) -> dict[str, float]:
    class_by_cluster = match_clusters(labels, classes, labels.max() + 1, classes.max() + 1)
    agreement_scores = {name.upper(): value for name, value in compute_agreement(classes, labels).items()}
    return {"accuracy": float(np.mean(class_by_cluster[labels] == classes)), **agreement_scores}


def _describe_hyperparameters(segmentation: Segmentation, n_clusters: int) -> dict[str, str]:
    def describe_origin(is_explicit: bool) -> str:
        return "given" if is_explicit else "chosen without labels"

    estimator = segmentation.fitted_model.estimator
    n_rows, n_columns = estimator.som_.shape_
    descriptions = {
        "Method": estimator.method,
        "Map": f"{n_rows}x{n_columns} ({describe_origin(estimator.som_.shape is not None)})",
    }
    if estimator.tau_ is not None:
        descriptions["Tau"] = f"{estimator.tau_:.4g} ({describe_origin(estimator.tau != 'auto')})"
    if segmentation.fitted_model.has_refined_labels:
        origin = f"refined from {estimator.n_clusters_}"
    elif estimator.n_clusters not in (None, n_clusters):
        origin = f"{estimator.n_clusters} were requested"
    else:
        origin = describe_origin(estimator.n_clusters is not None)
    return descriptions | {"Clusters": f"{n_clusters} ({origin})", "Seed": str(segmentation.seed)}
