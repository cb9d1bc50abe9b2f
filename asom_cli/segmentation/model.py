"""The model of `asom fit`: its preprocessing, the fitted estimator and the user's refinements."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator
lazy import pandas as pd

from asom_cli.diagnostics.assignment import ClusterAssignment
from asom_cli.diagnostics.confidence import ConfidenceModel
from asom_cli.diagnostics.outliers import OutlierThresholds
from asom_cli.errors import InputError
from asom_cli.methods.map_clustering import MapClustering
from asom_cli.methods.refinement import Refinement
from asom_cli.numeric.arrays import Data, Labels, Vector
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.preprocessing.inputs import transform_source
from asom_cli.preprocessing.preprocessor import Preprocessor
from asom_cli.preprocessing.table_preprocessor import TablePreprocessor
from asom_cli.readers.options import FileOptions
from asom_cli.readers.schema.schema import Schema
from asom_cli.storage.declarations import MODEL_FILE
from asom_cli.storage.files import finish_interrupted_commit
from asom_cli.storage.npz_files import read_npz, write_npz

MODEL_FILE_NAME = "model.npz"
_PER_SAMPLE_ATTRIBUTES = ("labels_", "neurons_", "coefficients_", "refits_")


@dataclass(frozen=True, eq=False)
class SegmentationModel:
    """All that `asom predict` needs: the content of model.npz."""

    estimator: MapClustering
    preprocessor: Preprocessor
    refinements: list[Refinement] = field(default_factory=list)
    neuron_labels: Labels = field(default_factory=lambda: np.empty(0, int))
    """The cluster of each neuron, after the refinements."""
    confidence_model: ConfidenceModel | None = None
    """Format 1 has none."""
    outlier_thresholds: OutlierThresholds | None = None
    max_bmu_distance: float = np.inf
    """The outlier threshold of format 1: the 0.99 quantile of the training samples' BMU distances."""

    @classmethod
    def load(cls, path: Path) -> Self:
        """Load the model file `path`, or that in the result directory `path`."""
        model = load_model_or_estimator(path)
        if not isinstance(model, cls):
            raise InputError(
                f"{path} was saved from Python, and has no preprocessing to convert a file to features. "
                "Open it with asom_cli.load, or use the model.npz that `asom fit` writes."
            )
        return model

    @property
    def schema(self) -> Schema | None:
        """None if the model was not fitted on a table."""
        return self.preprocessor.schema if isinstance(self.preprocessor, TablePreprocessor) else None

    def save(self, path: Path) -> None:
        write_npz(path, MODEL_FILE, vars(self.copy_without_samples()))

    @property
    def names(self) -> list[str]:
        """The cluster names by label; empty before the first refinement."""
        return self.refinements[-1].names if self.refinements else []

    @property
    def has_refined_labels(self) -> bool:
        return any(refinement.changes_labels for refinement in self.refinements)

    @property
    def last_repartition(self) -> Refinement | None:
        """The last refinement that chose a number of clusters. It supersedes earlier merges and splits."""
        return next(
            (refinement for refinement in reversed(self.refinements) if refinement.partition is not None),
            None,
        )

    def copy_without_samples(self) -> Self:
        """Return a copy without the attributes that have one entry per training sample."""
        copy = replace(self, estimator=deepcopy(self.estimator), refinements=deepcopy(self.refinements))
        for estimator in _find_estimators([copy.estimator, copy.refinements]):
            for attribute in _PER_SAMPLE_ATTRIBUTES:
                vars(estimator).pop(attribute, None)
        return copy

    def set_n_jobs(self, n_jobs: int) -> None:
        for estimator in _find_estimators([self.estimator, self.refinements]):
            if "n_jobs" in vars(estimator):
                estimator.set_params(n_jobs=n_jobs)

    def predict_unedited_labels(self, X: Data) -> Labels:
        """Return the labels of the feature matrix `X` before the user's merges and splits."""
        repartition = self.last_repartition
        return repartition.predict_partition(X, self.estimator) if repartition else self.estimator.predict(X)

    def predict_labels(self, X: Data) -> Labels:
        """Return the refined labels of the feature matrix `X`."""
        labels, repartition = self.predict_unedited_labels(X), self.last_repartition
        for refinement in self.refinements[self.refinements.index(repartition) if repartition else 0 :]:
            labels = refinement.apply_edits(X, labels)
        return labels

    def flag_outliers(
        self, X: Data, bmu_distances: Vector, clipping_distances: Vector | None = None
    ) -> Vector:
        """Return whether each sample of the feature matrix `X` is far from every cluster."""
        if self.outlier_thresholds is None:
            return bmu_distances > self.max_bmu_distance
        return self.outlier_thresholds.flag_outliers(X, clipping_distances, self.estimator.n_jobs)

    def create_assignment(
        self,
        dataset: Dataset,
        row_indices: Labels,
        X: Data,
        labels: Labels,
        bmus: Labels,
        bmu_distances: Vector,
    ) -> ClusterAssignment:
        """Return the assignment of `dataset`, with confidences and outlier flags.

        `X`, `labels`, `bmus` and `bmu_distances` are those of the rows `row_indices`. Other rows stay unassigned.
        """
        assignment = ClusterAssignment.create_unassigned(len(dataset.ids))
        assignment.labels[row_indices], assignment.bmus[row_indices] = labels, bmus
        assignment.bmu_distances[row_indices] = bmu_distances
        is_outlier = (
            self.flag_outliers(X, bmu_distances, dataset.clipping_distance[row_indices])
            | dataset.has_outlier_value[row_indices]
        )
        assignment.is_outlier[row_indices] = is_outlier
        if self.confidence_model is None:
            assignment.confidences[:] = np.nan
        else:
            # Outlier values are clipped in `X`, so an outlier could otherwise get a high confidence.
            confidences = self.confidence_model.compute_confidence(X, labels, self.estimator.n_jobs)
            assignment.confidences[row_indices] = np.where(is_outlier, 0, confidences)
        return assignment

    def predict_assignment(self, dataset: Dataset) -> ClusterAssignment:
        """Return the assignment of the preprocessed `dataset`."""
        row_indices = np.flatnonzero(~dataset.is_empty)
        if not len(row_indices):
            return ClusterAssignment.create_unassigned(len(dataset.ids))
        X = dataset.X if len(row_indices) == len(dataset.ids) else dataset.X[row_indices]
        bmus, bmu_distances = self.estimator.locate(X)
        bmu_distances = add_clipping_distances(bmu_distances, dataset, row_indices)
        return self.create_assignment(dataset, row_indices, X, self.predict_labels(X), bmus, bmu_distances)

    def predict(self, source: Path | pd.DataFrame, options: FileOptions) -> tuple[pa.Table, list[str]]:
        """Return the output of `asom predict` for the raw rows of `source`, and its warnings."""
        dataset = transform_source(self.preprocessor, source, options)
        assignment = self.predict_assignment(dataset)
        column_order = ["id", "neuron", "cluster", "distance", "name", "confidence", "far"]
        table = assignment.to_table(dataset.ids, self.names).select(column_order)
        return table, dataset.notes + assignment.format_warnings()


def load_model_or_estimator(path: Path) -> SegmentationModel | BaseEstimator:
    """Return the model of `asom fit`, or the bare estimator, in the file or result directory `path`."""
    path = path / MODEL_FILE_NAME if path.is_dir() else path
    finish_interrupted_commit(path.parent)
    attributes = read_npz(path, MODEL_FILE)
    return attributes["estimator"] if len(attributes) == 1 else SegmentationModel(**attributes)


def add_clipping_distances(bmu_distances: Vector, dataset: Dataset, row_indices: Labels) -> Vector:
    """Return `bmu_distances` plus the distance by which clipping moved each of the rows `row_indices`."""
    return bmu_distances.astype(np.float64) + dataset.clipping_distance[row_indices]


def _find_estimators(value: Any) -> Iterator[BaseEstimator]:
    if isinstance(value, BaseEstimator):
        yield value
    if isinstance(value, BaseEstimator | Refinement):
        value = vars(value)
    if isinstance(value, dict | list | tuple):
        for child in list(value.values() if isinstance(value, dict) else value):
            yield from _find_estimators(child)
