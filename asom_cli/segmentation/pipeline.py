"""`asom_cli.fit`: the pipeline from raw rows to a result."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from asom_cli.methods.registry import parse_method
from asom_cli.numeric.arrays import Labels, take_rows
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.preprocessing.order import compute_canonical_order
from asom_cli.readers.formats import get_display_name, is_sample_directory, open_input
from asom_cli.segmentation.arguments import convert_to_source, parse_file_options
from asom_cli.segmentation.destination import check_destination
from asom_cli.segmentation.diagnosis import diagnose_clusters
from asom_cli.segmentation.estimator_options import FIT_OPTIONS, create_estimator
from asom_cli.segmentation.model import SegmentationModel, add_clipping_distances
from asom_cli.segmentation.result import Result, warn_about_backups
from asom_cli.storage.files import OutputDirectory
from asom_cli.studies.annotation_columns import preprocess_annotated


def fit(
    table: Any,
    *,
    clusters: int | None = None,
    method: str = "auto",
    map: str | tuple[int, int] | None = None,
    tau: float | None = None,
    coefficients: str | None = None,
    set: Mapping[str, Any] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    out: str | PathLike[str] | None = None,
    replace: bool = False,
    **columns: Any,
) -> Result:
    """Read, preprocess, cluster and diagnose raw rows, as `asom fit` does.

    Parameters
    ----------
    table : DataFrame, array-like of shape (n_samples, n_columns), or path
        The rows, or any file or directory that `asom fit` reads.
    clusters : int, default=None
        The number of clusters. None selects it without labels.
    method : str, default="auto"
        The clustering method, such as "kmeans", "som+gmm" or "asom+akmeans".
    map : tuple of (int, int) or str, default=None
        The shape of the SOM, as (20, 20) or "20x20". None derives it from the number of rows.
    tau : float, default=None
        The neighbourhood radius of the asymmetric methods, in scaled feature space. None estimates it.
    coefficients : str, default=None
        A column of positive numbers that replace the neighbour counts of the asymmetric methods. It is not a
        feature, and prediction does not need it.
    set : mapping, default=None
        Hyperparameters of the method or the SOM, such as {"som.epochs": 50}.
    seed : int, default=0
        The seed of every random number generator.
    jobs : int, default=None
        The number of cores. None uses all.
    out : str or path, default=None
        The output directory. As with `asom fit --out`, an unrefined result in it is replaced. None writes nothing.
    replace : bool, default=False
        Whether to replace a refined result in `out` too.
    **columns
        The other options of `asom fit`, such as label="segment", drop=["name"] or weight={"age": 2}.

    Returns
    -------
    result : Result

    Raises
    ------
    InputError
        If an option or the input is invalid, or writing to `out` would lose a file or a refinement.
    """
    # Validate first, so that an invalid option is reported before a large file is read.
    estimator = create_estimator(method, clusters, map, tau, set or {}, seed, jobs, coefficients is not None)
    options, source = parse_file_options(columns, FIT_OPTIONS), convert_to_source(table)
    if (
        options.scaling == "auto"
        and parse_method(method).requires_non_negative
        and not is_sample_directory(source)
    ):
        options = options.model_copy(update={"scaling": "none"})
    source_path = source.absolute() if isinstance(source, Path) else None
    output = None if out is None else OutputDirectory(Path(out).expanduser(), "fit", source_path)
    if output:
        check_destination(output, [], replace)

    # Read and preprocess.
    with open_input(source, options) as content:
        preprocessor, dataset, annotations = preprocess_annotated(content, options, coefficients=coefficients)

    # Cluster.
    training_indices = _order_training_rows(dataset)
    X = take_rows(dataset.X, training_indices)
    estimator.fit(
        X, coefficients=annotations.take(training_indices).coefficients, feature_names=dataset.feature_names
    )
    labels, bmus = estimator.labels_, estimator.neurons_
    bmu_distances = add_clipping_distances(
        estimator.compute_neuron_distances(X, bmus), dataset, training_indices
    )
    model = SegmentationModel(estimator, preprocessor, neuron_labels=estimator.neuron_labels_)

    # Diagnose: cluster tendency and stability, then each row's confidence and outlier flag.
    model, assessment = diagnose_clusters(model, dataset, training_indices, X, labels)
    assignment = model.create_assignment(dataset, training_indices, X, labels, bmus, bmu_distances)

    # Profile: `Result` computes each table and the report when it is accessed or published.
    result = Result(
        source_name=get_display_name(source) if isinstance(source, Path) else "Your table",
        source_path=source_path,
        input_frame=None if isinstance(source, Path) else source.copy(deep=False),  # pandas copies on write.
        dataset=dataset,
        training_indices=training_indices,
        fitted_model=model,
        coefficients=estimator.coefficients_,
        alternative_labels=estimator.predict_alternatives(X).astype(np.int32),
        assignment=assignment,
        diagnostics_summary=assessment.summary,
        resampling_cache=assessment.refits,
    )
    if output:
        warn_about_backups(result.publish(output, replace, allow_other_dataset=True))
    return result


def _order_training_rows(dataset: Dataset) -> Labels:
    """Return the indices of the non-empty rows, ordered by content so that the input order changes no cluster."""
    row_indices = compute_canonical_order(dataset.X) if dataset.order is None else dataset.order
    return row_indices[~dataset.is_empty[row_indices]] if dataset.is_empty.any() else row_indices
