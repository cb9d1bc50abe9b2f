"""The public plot functions, for a fitted estimator or the `Result` of `asom_cli.fit`."""

from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted
lazy from matplotlib import pyplot

from asom_cli.errors import InputError, format_suggestion
from asom_cli.methods.auto_clustering import AutoClustering
from asom_cli.methods.map_clustering import MapClustering
from asom_cli.numeric.arrays import Data, Labels, Vector, to_dense
from asom_cli.profiles.profiles import count_classes
from asom_cli.report.figures import drawing
from asom_cli.som.estimator import SOM

MAX_LABEL_LENGTH = 40

type MapEstimator = SOM | MapClustering | AutoClustering


class FitResult(Protocol):
    """The members of `asom_cli.Result` that the plots read. That class is in a higher layer."""

    @property
    def model(self) -> MapClustering: ...
    @property
    def labels(self) -> pd.DataFrame: ...
    @property
    def neurons(self) -> pd.DataFrame: ...
    @property
    def table(self) -> pd.DataFrame | None: ...


def plot_umatrix(model: MapEstimator | FitResult, *, ax: Axes | None = None) -> Axes:
    """Plot the U-matrix: each neuron's mean distance to its neighbours. Bright ridges separate clusters.

    Parameters
    ----------
    model : Result, SOM, MapClustering or AutoClustering
        The fitted model.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. If None, a new figure is created.

    Returns
    -------
    ax : matplotlib.axes.Axes
    """
    som, ax = _get_som(_get_estimator(model)), _get_axes(ax)
    drawing.add_colorbar([ax], drawing.draw_values(ax, som.lattice_, som.umatrix()), drawing.UMATRIX_LABEL)
    return ax


def plot_hits(model: MapEstimator | FitResult, X: Data = None, *, ax: Axes | None = None) -> Axes:
    """Plot each neuron's hit count: the number of samples for which it is the best-matching unit (BMU).

    Parameters
    ----------
    model : Result, SOM, MapClustering or AutoClustering
        The fitted model.
    X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features), default=None
        The samples to count. If None, the training samples, which a `SOM` or a loaded model does not keep.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. If None, a new figure is created.

    Returns
    -------
    ax : matplotlib.axes.Axes
    """
    lattice = _get_som(_get_estimator(model)).lattice_
    hit_counts, ax = _count_hits(_find_bmus(model, X), lattice.size), _get_axes(ax)
    drawing.add_colorbar(
        [ax], drawing.draw_hits(ax, lattice, hit_counts, hit_counts), "Samples", is_count=True
    )
    return ax


def plot_clusters(model: MapClustering | FitResult, *, ax: Axes | None = None) -> Axes:
    """Plot the clusters with their numbers and borders. Neurons without training samples are pale.

    Parameters
    ----------
    model : Result or MapClustering
        The fitted model. A loaded model keeps no training samples, so none of its neurons is pale.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. If None, a new figure is created.

    Returns
    -------
    ax : matplotlib.axes.Axes
    """
    estimator = _get_estimator(model)
    if not isinstance(estimator, MapClustering):
        raise InputError(f"model must be a Result or a MapClustering; got {type(model).__name__}.")
    lattice, bmus = estimator.som_.lattice_, _get_training_bmus(model)
    hit_counts = np.ones(lattice.size) if bmus is None else _count_hits(bmus, lattice.size)
    ax = _get_axes(ax)
    drawing.draw_clusters(ax, lattice, estimator.neuron_labels_, hit_counts)
    return ax


def plot_classes(
    model: MapEstimator | FitResult,
    X: Data = None,
    y: ArrayLike | str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Plot each neuron's most frequent class.

    Parameters
    ----------
    model : Result, SOM, MapClustering or AutoClustering
        The fitted model.
    X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features), default=None
        The samples. If None, the training samples, which a `SOM` or a loaded model does not keep.
    y : array-like of shape (n_samples,) or str
        Each sample's class, or the name of a column of the DataFrame `X` or, without `X`, of a Result's `table`.
        Samples whose class is missing are ignored.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. If None, a new figure is created.

    Returns
    -------
    ax : matplotlib.axes.Axes
    """
    if y is None:
        raise InputError("y is required: pass each sample's class, as in plot_classes(model, X, y).")
    lattice, bmus = _get_som(_get_estimator(model)).lattice_, _find_bmus(model, X)
    y = np.asarray(_get_class_column(model, X, y) if isinstance(y, str) else y)
    if y.shape != bmus.shape:
        raise InputError(f"y must have one class per sample, shape {bmus.shape}; got shape {y.shape}.")
    is_counted = (bmus >= 0) & pd.notna(y)
    if not is_counted.any():
        raise InputError("y must have a class for at least one sample; all of its values are missing.")
    y = y[is_counted]
    class_names, class_indices = np.unique(y.astype(str) if y.dtype == object else y, return_inverse=True)
    ax = _get_axes(ax)
    drawing.draw_classes(ax, lattice, count_classes(bmus[is_counted], lattice.size, class_indices))
    drawing.add_legend(ax, *drawing.create_class_legend_entries([str(name) for name in class_names]))
    return ax


def plot_component(
    model: MapEstimator | FitResult, feature: int | str, X: Data = None, *, ax: Axes | None = None
) -> Axes:
    """Plot a component plane: the value of one feature in each neuron.

    With `X`, or for the Result of a table, the value is the mean over the neuron's samples, in the feature's own
    units, and a neuron without samples is grey. Otherwise it is the feature's value in the neuron's prototype. A map
    that was trained on principal components has no such value: the feature is then reconstructed from the
    components, up to an additive constant, as the label states. Pass `X` for exact values.

    Parameters
    ----------
    model : Result, SOM, MapClustering or AutoClustering
        The fitted model.
    feature : int or str
        The feature's column index or column name.
    X : {array-like, sparse matrix, DataFrame} of shape (n_samples, n_features), default=None
        The samples to average. Missing values are ignored.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. If None, a new figure is created.

    Returns
    -------
    ax : matplotlib.axes.Axes
    """
    estimator = _get_estimator(model)
    if X is not None:
        values, label = _compute_sample_plane(estimator, feature, X)
    elif isinstance(model, BaseEstimator):
        values, label = _compute_prototype_plane(estimator, feature)
    else:
        values, label = _compute_result_plane(model, feature)
    ax = _get_axes(ax)
    drawing.add_colorbar([ax], drawing.draw_values(ax, _get_som(estimator).lattice_, values), label)
    return ax


def _compute_sample_plane(estimator: MapEstimator, feature: int | str, X: Data) -> tuple[Vector, str]:
    """Return the mean of `feature` over each neuron's samples in `X`, with shape (n_neurons,), and its label."""
    bmus = estimator.locate(X)[0]
    if isinstance(X, pd.DataFrame):
        values, label = _get_numeric_column(X, feature)
    else:
        index, label = _resolve_feature(feature, _get_feature_names(estimator), estimator.n_features_in_)
        values = to_dense(check_array(X, "csr", dtype=float)[:, [index]])[:, 0]
    return _average_by_neuron(values, bmus, _get_som(estimator).lattice_.size), label


def _compute_result_plane(result: FitResult, feature: int | str) -> tuple[Vector, str]:
    """Return the mean of `feature` over each neuron's training samples, with shape (n_neurons,), and its label."""
    # `neurons` has the means of the parsed values, while `table` keeps a DataFrame's text such as "$1,200".
    means = result.neurons.select_dtypes("number")
    if isinstance(feature, str) and f"{feature}_mean" in means:
        return means[f"{feature}_mean"].to_numpy(float), drawing.format_label(feature, MAX_LABEL_LENGTH)
    if (table := result.table) is None:
        return _compute_prototype_plane(result.model, feature)
    values, label = _get_numeric_column(table, feature)
    return _average_by_neuron(values, result.labels["neuron"].to_numpy(), len(means)), label


def _compute_prototype_plane(estimator: MapEstimator, feature: int | str) -> tuple[Vector, str]:
    """Return the value of `feature` in each prototype, with shape (n_neurons,), and its label."""
    index, label = _resolve_feature(feature, _get_feature_names(estimator), estimator.n_features_in_)
    prototypes = _get_som(estimator).prototypes_
    if prototypes.shape[1] == estimator.n_features_in_:
        features = getattr(estimator, "features_", None)
        return features[index].decode(prototypes[:, index]) if features else prototypes[:, index], label
    clusterer: Any = estimator.clusterer_ if isinstance(estimator, MapClustering) else estimator
    components = clusterer.components_
    # The estimator does not keep the part of the training mean that is orthogonal to `components`.
    values = (prototypes - prototypes.mean(axis=0)) @ np.linalg.pinv(components)[index]
    return values, f"{label}\n(centred, reconstructed from {len(components)} components)"


def _average_by_neuron(values: Vector, bmus: Labels, n_neurons: int) -> Vector:
    return pd.Series(values).groupby(bmus).mean().reindex(range(n_neurons)).to_numpy()


def _get_numeric_column(table: pd.DataFrame, feature: int | str) -> tuple[Vector, str]:
    """Return the values and the colorbar label of the column `feature`."""
    index, label = _resolve_feature(feature, list(map(str, table.columns)), table.shape[1])
    try:
        return table.iloc[:, index].astype(float).to_numpy(), label
    except (TypeError, ValueError) as error:
        raise InputError(f"feature must be a numeric column; got {feature!r}: {error}") from error


def _get_feature_names(estimator: MapEstimator) -> list[str]:
    """Return the names of the estimator's input features; empty if it was fitted without names."""
    if features := getattr(estimator, "features_", None):
        return [feature.label for feature in features]
    return list(getattr(estimator, "feature_names_in_", []))


def _resolve_feature(feature: int | str, names: list[str], n_features: int) -> tuple[int, str]:
    """Return the index and the colorbar label of `feature`. `names` is empty if the features have no names."""
    if isinstance(feature, str) and feature not in names:
        hint = (
            format_suggestion(feature, names)
            if names
            else "It has no feature names: pass a Result, or X as a DataFrame."
        )
        raise InputError(f"The model has no feature '{feature}'. {hint}")
    index = names.index(feature) if isinstance(feature, str) else feature
    if not 0 <= index < n_features:
        raise InputError(f"feature must be a name or an index from 0 to {n_features - 1}; got {feature}.")
    return index, drawing.format_label(names[index], MAX_LABEL_LENGTH) if names and names[
        index
    ] else f"Feature {index}"


def _get_class_column(model: MapEstimator | FitResult, X: Data, column_name: str) -> pd.Series:
    table = model.table if X is None and not isinstance(model, BaseEstimator) else X
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"y='{column_name}' is a column name, which requires a Result of a table or X as a DataFrame."
        )
    names = list(map(str, table.columns))
    if column_name not in names:
        raise InputError(
            f"y must be a column of the table; got '{column_name}'. {format_suggestion(column_name, names)}"
        )
    return table.iloc[:, names.index(column_name)]


def _get_estimator(model: MapEstimator | FitResult) -> MapEstimator:
    estimator = getattr(model, "model", model)
    if not isinstance(estimator, SOM | MapClustering | AutoClustering):
        raise InputError(
            f"model must be a Result, SOM, MapClustering or AutoClustering; got {type(model).__name__}."
        )
    check_is_fitted(estimator)
    return estimator


def _get_som(estimator: MapEstimator) -> SOM:
    return estimator if isinstance(estimator, SOM) else estimator.som_


def _get_training_bmus(model: MapEstimator | FitResult) -> Labels | None:
    if isinstance(model, BaseEstimator):
        return getattr(model, "neurons_", None)
    return model.labels["neuron"].to_numpy()


def _find_bmus(model: MapEstimator | FitResult, X: Data) -> Labels:
    """Return the BMUs of `X`, or of the training samples if `X` is None; -1 for a row without values."""
    bmus = _get_training_bmus(model) if X is None else _get_estimator(model).locate(X)[0]
    if bmus is None:
        raise InputError("X is required, because this model keeps no rows of its training data.")
    return bmus


def _count_hits(bmus: Labels, n_neurons: int) -> Vector:
    return np.bincount(bmus[bmus >= 0], minlength=n_neurons)


def _get_axes(ax: Axes | None) -> Axes:
    """Return `ax`, or new axes. pyplot is imported only for those, because it starts a GUI backend."""
    return pyplot.subplots(layout="constrained")[1] if ax is None else ax
