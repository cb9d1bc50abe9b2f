"""`asom_cli.save` and `asom_cli.load`. A model of `asom fit` is loaded as an estimator that accepts raw rows."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from asom_cli.methods.map_clustering import MapClustering
from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector
from asom_cli.numeric.nearest_centroids import compute_squared_distances
from asom_cli.numeric.validation import validate_prediction_data
from asom_cli.preprocessing.dataset import Dataset, Feature
from asom_cli.preprocessing.inputs import transform_source
from asom_cli.preprocessing.table_preprocessor import TablePreprocessor
from asom_cli.readers.options import FileOptions
from asom_cli.segmentation.arguments import convert_to_source
from asom_cli.segmentation.model import SegmentationModel, load_model_or_estimator
from asom_cli.storage.declarations import MODEL_FILE
from asom_cli.storage.npz_files import write_npz

MAX_OUTLIER_CHECK_SAMPLES = 1000


class LoadedClustering(MapClustering):
    """A `MapClustering` with the preprocessing and the refinements of `asom fit`.

    Its methods preprocess a DataFrame or a path as raw rows, and take an array as a feature matrix.

    Attributes
    ----------
    model_ : SegmentationModel or None
        The loaded model. `fit` discards it.
    """

    model_: SegmentationModel | None = None

    @classmethod
    def from_model(cls, model: SegmentationModel) -> Self:
        estimator: Any = cls()
        vars(estimator).update(vars(model.estimator), model_=model)
        if model.refinements:
            estimator.neuron_labels_, estimator.n_clusters_ = model.neuron_labels, len(model.names)
        return estimator

    @property
    def features_(self) -> list[Feature] | None:
        """The name and encoding of each column of the feature matrix. None after `fit`."""
        return self.model_.preprocessor.features if self.model_ else None

    def fit(self, X: Data, *args: Any, **kwargs: Any) -> Self:
        """Discard the preprocessing and the refinements, and fit as `MapClustering.fit` does."""
        if self.model_ is not None:
            del self.model_
        return super().fit(X, *args, **kwargs)

    def predict(self, X: Data) -> Labels:
        """Return the refined cluster of each row of `X`, of shape (n_samples,); -1 is noise."""
        if self.model_ is None:
            return super().predict(X)
        if dataset := self._preprocess_raw_rows(X):
            return self.model_.predict_assignment(dataset).labels
        X = validate_prediction_data(self, X)
        sample = X[:: X.shape[0] // MAX_OUTLIER_CHECK_SAMPLES + 1]
        if self.model_.flag_outliers(sample, super().locate(sample)[1]).mean() > 0.5:
            warnings.warn(
                "Most rows of X are outliers. An array is taken to be encoded already: "
                "pass raw rows as a DataFrame with the columns of the fitted table.",
                stacklevel=2,
            )
        return self.model_.predict_labels(X)

    def predict_alternatives(self, X: Data) -> Labels:
        """Return the labels of `X` in each of `alternatives_`, of shape (n_alternatives, n_samples)."""
        return super().predict_alternatives(dataset.X if (dataset := self._preprocess_raw_rows(X)) else X)

    def locate(self, X: Data) -> tuple[Labels, Vector]:
        """Return the best-matching unit of each row of `X` and the distance to it, each of shape (n_samples,)."""
        if self.model_ and (dataset := self._preprocess_raw_rows(X)):
            assignment = self.model_.predict_assignment(dataset)
            return assignment.bmus, assignment.bmu_distances
        return super().locate(X)

    def transform(self, X: Data) -> Matrix:
        """Return distances of shape (n_samples, n_clusters) to the centroids; if refined, to the cluster means."""
        X = dataset.X if (dataset := self._preprocess_raw_rows(X)) else X
        if self.model_ and self.model_.refinements and self.model_.outlier_thresholds:
            return np.sqrt(
                compute_squared_distances(
                    validate_prediction_data(self, X), self.model_.outlier_thresholds.centers
                )
            )
        return super().transform(X)

    def _preprocess_raw_rows(self, rows: Any) -> Dataset | None:
        """Return `rows` preprocessed, or None if they are a feature matrix already."""
        if self.model_ is None or not _is_raw(rows, self.model_):
            return None
        source, preprocessor = convert_to_source(rows, self.model_.schema), self.model_.preprocessor
        if isinstance(preprocessor, TablePreprocessor):
            preprocessor = replace(
                preprocessor, id_name=None
            )  # The output has no ids, so the column may be absent.
        dataset = transform_source(preprocessor, source, FileOptions())
        if dataset.notes:
            warnings.warn("\n".join(dataset.notes), stacklevel=3)
        return dataset


def _is_raw(rows: Any, model: SegmentationModel) -> bool:
    if not hasattr(rows, "columns"):
        first_row = rows[0] if isinstance(rows, list) and rows else rows
        is_named_row = isinstance(rows, pd.Series) and not isinstance(rows.index, pd.RangeIndex)
        return isinstance(rows, str | PathLike) or isinstance(first_row, Mapping) or is_named_row
    if (schema := model.schema) is None:
        return False
    # A DataFrame with default column labels wraps an array, unless the fitted table had such labels too.
    has_fitted_names = {column.name for column in schema.columns} <= set(map(str, rows.columns))
    return (
        not isinstance(rows.columns, pd.RangeIndex)
        or schema.unnamed_column_count is not None
        or has_fitted_names
    )


def save(estimator: BaseEstimator, path: str | PathLike[str]) -> None:
    """Write an estimator to a versioned npz file without pickle.

    Parameters
    ----------
    estimator : estimator
        Any asom estimator, fitted or not.
    path : str or path
        The file to write. No suffix is appended.
    """
    if isinstance(estimator, LoadedClustering):
        if estimator.model_:
            estimator.model_.save(Path(path))
            return
        attributes, estimator = vars(estimator), MapClustering()
        vars(estimator).update(attributes)
    write_npz(Path(path), MODEL_FILE, {"estimator": estimator})


def load(path: str | PathLike[str]) -> Any:
    """Read an estimator that `save` wrote, or the model of `asom fit`.

    Parameters
    ----------
    path : str or path
        A model file, or the output directory of `asom fit`.

    Returns
    -------
    estimator : estimator
        For a model of `asom fit`, a `MapClustering` that preprocesses raw rows and predicts the refined clusters.
    """
    model = load_model_or_estimator(Path(path))
    return LoadedClustering.from_model(model) if isinstance(model, SegmentationModel) else model
