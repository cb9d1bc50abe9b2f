"""The diagnostics stage, which `fit` and `refine` both run on the labels of the training rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from scipy import sparse

from asom_cli.diagnostics.assessment import Assessment, assess_clusters
from asom_cli.methods.map_clustering import MapClustering
from asom_cli.numeric.arrays import Data, Labels
from asom_cli.numeric.resampling import Refits
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.segmentation.model import SegmentationModel


def diagnose_clusters(
    model: SegmentationModel,
    dataset: Dataset,
    training_indices: Labels,
    X: Data,
    labels: Labels,
    unedited_labels: Labels | None = None,
    resampling_cache: Sequence[Refits] = (),
) -> tuple[SegmentationModel, Assessment]:
    """Return `model` with a confidence model and outlier thresholds for `labels`, and the assessment of `labels`.

    `X` is `dataset.X[training_indices]`, and `unedited_labels` are its labels before any merges and splits.
    """
    estimator, repartition = model.estimator, model.last_repartition
    has_imputation_mask = dataset.imputed_count and not sparse.issparse(X)
    if repartition and isinstance(repartition.partition, MapClustering):
        resampling_cache = [*resampling_cache, *repartition.partition.clusterer_.refits_]
    assessment = assess_clusters(
        estimator,
        X,
        labels,
        cast(int, estimator.random_state),
        imputation_mask=dataset.get_imputation_mask()[training_indices] if has_imputation_mask else None,
        unedited_labels=unedited_labels,
        cached_refits=resampling_cache,
        n_clusters=repartition.n_clusters if repartition else None,
    )
    model = replace(
        model, confidence_model=assessment.confidence_model, outlier_thresholds=assessment.outlier_thresholds
    )
    return model, assessment
