"""`refine` and `undo`: change the labels, and repeat the stages of `fit` that depend on them."""

from dataclasses import replace

import numpy as np

from asom_cli.errors import InputError
from asom_cli.methods.display import compute_majority_labels
from asom_cli.methods.refinement import RefinementRequest, fit_refinement
from asom_cli.numeric.arrays import Data, Labels, take_rows
from asom_cli.segmentation.diagnosis import diagnose_clusters
from asom_cli.segmentation.model import SegmentationModel
from asom_cli.segmentation.segmentation import Segmentation


def apply_refinement[S: Segmentation](segmentation: S, request: RefinementRequest) -> S:
    """Return a copy of `segmentation` with `request` applied."""
    if request.is_empty:
        raise InputError("No change is requested: give --clusters, --merge, --split or --name.")
    old_model, indices = segmentation.fitted_model, segmentation.training_indices
    X, old_labels = take_rows(segmentation.dataset.X, indices), segmentation.assignment.labels[indices]
    refinement, labels = fit_refinement(request, X, old_labels, segmentation.names, old_model.estimator)
    model = replace(old_model, refinements=[*old_model.refinements, refinement])
    if not refinement.changes_labels:
        return replace(segmentation, fitted_model=model)
    is_first_edit = refinement.partition is None and not old_model.has_refined_labels
    return _replace_labels(segmentation, model, X, labels, old_labels if is_first_edit else None)


def undo_refinement[S: Segmentation](segmentation: S) -> S:
    """Return a copy of `segmentation` without its last refinement."""
    if not segmentation.refinements:
        raise InputError("There is nothing to undo: the result has no refinements.")
    *earlier_refinements, last_refinement = segmentation.fitted_model.refinements
    model = replace(segmentation.fitted_model, refinements=earlier_refinements)
    if not last_refinement.changes_labels:
        return replace(segmentation, fitted_model=model)
    X = take_rows(segmentation.dataset.X, segmentation.training_indices)
    return _replace_labels(segmentation, model, X, model.predict_labels(X))


def _replace_labels[S: Segmentation](
    segmentation: S, model: SegmentationModel, X: Data, labels: Labels, unedited_labels: Labels | None = None
) -> S:
    """Return a copy of `segmentation` in which the training rows `X` have the `labels` of `model`."""
    dataset, indices, old_assignment = (
        segmentation.dataset,
        segmentation.training_indices,
        segmentation.assignment,
    )
    bmus, bmu_distances = old_assignment.bmus[indices], old_assignment.bmu_distances[indices]
    neuron_labels = model.estimator.neuron_labels_
    if model.has_refined_labels:
        neuron_labels = compute_majority_labels(model.estimator.som_, bmus, labels, np.ones(len(labels)))
        if unedited_labels is None:
            unedited_labels = model.predict_unedited_labels(X)
    model = replace(model, neuron_labels=neuron_labels)
    model, assessment = diagnose_clusters(
        model, dataset, indices, X, labels, unedited_labels, segmentation.resampling_cache
    )
    return replace(
        segmentation,
        fitted_model=model,
        assignment=model.create_assignment(dataset, indices, X, labels, bmus, bmu_distances),
        diagnostics_summary=assessment.summary,
        resampling_cache=assessment.refits,
    )
