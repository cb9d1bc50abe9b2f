"""The content of `map.json`: a profile of each neuron and cluster, computed from its samples."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from asom_cli.methods.display import compute_majority_labels
from asom_cli.numeric.arrays import (
    Data,
    Labels,
    Matrix,
    Vector,
    compute_squared_norms,
    sample_row_indices,
    take_rows,
)
from asom_cli.numeric.nearest_centroids import SCORE_BLOCK_ELEMENTS
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.profiles.array_encoding import encode_array
from asom_cli.profiles.bands import is_high_resolution_spectrum, pool_into_bands
from asom_cli.profiles.circular import find_arc_midpoint, unwrap_hours
from asom_cli.profiles.listing import select_listed_rows, serialize_rows
from asom_cli.profiles.partitions import (
    CommonRefinement,
    ReportPartition,
    compute_histograms,
    describe_partition,
)
from asom_cli.profiles.scales import Baseline, compute_robust_range, select_marker_features
from asom_cli.profiles.selection import VariableSelection, drop_rare_sparse_variables
from asom_cli.profiles.series import find_series
from asom_cli.profiles.statistics import compute_moments, compute_quantiles, split_row_indices
from asom_cli.profiles.variables import Variables
from asom_cli.som.estimator import SOM

FORMAT = 2
MAX_TYPICAL_ROWS = 5
MAX_LISTED_CLASSES = 8
MAX_MARKER_FEATURES = 8
N_COEFFICIENT_BINS = 20
SCALE_SAMPLE_SIZE = 20_000
SERIES_SAMPLE_SIZE = 500


def describe_map(
    data: Dataset,
    maps: dict[str, tuple[SOM, Labels]],
    labels: Labels,
    neuron_labels: Labels,
    *,
    method: str,
    coefficients: Vector | None = None,
    energy: Sequence[float] | Vector | None = None,
    names: Sequence[str] = (),
    confidence: Vector | None = None,
    outlier_mask: Vector | None = None,
    alternatives: Sequence[tuple[Labels, float]] = (),
) -> dict[str, Any]:
    """Return the content of `map.json`, from which the figures and the HTML report are drawn.

    `maps` holds each fitted SOM with the best-matching unit (BMU) of each sample; the last one was clustered.
    Label -1 is noise. `alternatives` holds coarser and finer labels, each with its stability.
    Values are in the units of the input columns.
    """
    fitted_maps = [(som, bmus.astype(np.intp)) for som, bmus in maps.values()]
    som, bmus = fitted_maps[-1]
    saved = ReportPartition(labels.astype(np.intp), neuron_labels.astype(np.intp))
    partitions = _collect_partitions(saved, alternatives, som, bmus)
    refinement = CommonRefinement.from_partitions(partitions)
    n_subsets = refinement.n_subsets
    sample_indices = sample_row_indices(len(labels), SCALE_SAMPLE_SIZE, np.random.default_rng(0))

    data = _add_unlabelled_class(data)
    unfiltered_variables = Variables.from_dataset(_pool_spectrum(data))
    variables = drop_rare_sparse_variables(unfiltered_variables, n_subsets)
    subset_moments = compute_moments(
        variables, refinement.subset_labels, n_subsets, np.arange(len(variables.all_variables))
    )
    overall_moments = subset_moments.merge_groups(np.zeros(n_subsets, int), 1)
    baseline = Baseline.from_moments(variables, overall_moments, sample_indices)
    cluster_moments = subset_moments.merge_groups(refinement.get_groups(saved), saved.n_groups)
    marker_scores = baseline.compute_marker_scores(cluster_moments)
    selection = VariableSelection.from_scores(
        variables, marker_scores, fitted_maps, sum(partition.n_groups for partition in partitions)
    )
    stored_indices, histogram_indices = selection.stored_indices, selection.histogram_indices

    classes = data.classes
    typical_rows = _find_typical_rows(data.X, saved)
    listed_rows = select_listed_rows(
        data.ids,
        bmus * saved.n_groups + saved.labels + 1,
        np.concatenate(list(typical_rows.values())),
        outlier_mask,
    )
    planes = [
        _compute_component_planes(variables, stored_indices, map_bmus, som.lattice_.size, sample_indices)
        for _, map_bmus in fitted_maps
    ]
    edges, subset_histograms = compute_histograms(variables, histogram_indices, refinement, sample_indices)
    quartiles = compute_quantiles(
        variables, saved.labels + 1, saved.n_groups, histogram_indices, [0.25, 0.5, 0.75]
    )
    series = find_series(variables, sample_indices[:: max(1, len(sample_indices) // SERIES_SAMPLE_SIZE)])
    cluster_classes = (
        count_classes(saved.labels + 1, saved.n_groups, classes) if classes is not None else None
    )
    markers = _list_marker_features(cluster_moments.mean, marker_scores, baseline, stored_indices)
    stored_moments = subset_moments.select_variables(stored_indices)
    return {
        "format": FORMAT,
        "method": method,
        "objects": len(bmus),
        "lattice": {key: np.asarray(value).item() for key, value in asdict(som.lattice_).items()},
        "classes": [] if classes is None else [str(name) for name in data.class_names],
        "maps": [
            _summarize_map(name, *fitted_map, classes) | {"planes": encode_array(map_planes)}
            for name, fitted_map, map_planes in zip(maps, fitted_maps, planes, strict=True)
        ],
        "neuron_clusters": saved.neuron_labels.tolist(),
        "clusters": [
            {
                "cluster": cluster,
                "name": str(names[cluster]) if 0 <= cluster < len(names) else "",
                "size": int(saved.sizes[cluster + 1]),
                "classes": cluster_classes[cluster + 1] if cluster_classes else [],
                "typical": [str(row_id) for row_id in data.ids[row_indices]],
                "features": markers[cluster + 1],
            }
            for cluster, row_indices in typical_rows.items()
        ],
        "variables": _serialize_variables(variables, baseline, stored_indices)
        | {
            "colour_range": encode_array(compute_robust_range(np.hstack(planes))),
            "hidden": len(unfiltered_variables.all_variables) - len(stored_indices),
            "series": selection.remap_indices(np.array(series, int)),
        },
        "distributions": {
            "variables": selection.remap_indices(histogram_indices),
            "edges": edges,
            "quartiles": encode_array(quartiles),
        },
        "partitions": [
            describe_partition(
                partition, fitted_maps, stored_moments, subset_histograms, refinement, listed_rows
            )
            for partition in partitions
        ],
        "rows": serialize_rows(variables, data.ids, listed_rows, selection.ranking)
        | {
            "neurons": encode_array([map_bmus[listed_rows] for _, map_bmus in fitted_maps], "i4"),
            "confidence": None if confidence is None else encode_array(confidence[listed_rows], "f4"),
            "far": [] if outlier_mask is None else np.flatnonzero(outlier_mask[listed_rows]).tolist(),
            "typical": {
                cluster: np.searchsorted(listed_rows, row_indices).tolist()
                for cluster, row_indices in typical_rows.items()
            },
        },
        "coefficients": None if coefficients is None else _summarize_coefficients(coefficients, classes),
        "energy": [] if energy is None else _round_values(energy),
    }


def count_classes(groups: Labels, n_groups: int, classes: Labels) -> list[list[list[int]]]:
    """Return, for each group, the [class, sample count] pairs of its largest classes in descending order."""
    contingency = sparse.coo_array(
        (np.ones(len(groups), np.int64), (groups, classes)), (n_groups, int(classes.max()) + 1)
    ).tocsr()
    entries = np.column_stack([contingency.indices, contingency.data])
    group_entries = (entries[start:stop] for start, stop in pairwise(contingency.indptr))
    return [
        pairs[np.argsort(-pairs[:, 1], kind="stable")[:MAX_LISTED_CLASSES]].tolist()
        for pairs in group_entries
    ]


def _collect_partitions(
    saved: ReportPartition, alternatives: Sequence[tuple[Labels, float]], som: SOM, bmus: Labels
) -> list[ReportPartition]:
    """Return `saved`, then the other `alternatives`. `saved` gets the stability of an equal alternative."""
    partitions = [saved]
    for labels, stability in alternatives:
        if np.array_equal(labels := labels.astype(np.intp), saved.labels):
            partitions[0] = replace(saved, stability=float(stability))
        else:
            neuron_labels = compute_majority_labels(som, bmus, labels, np.ones(len(labels)))
            partitions.append(ReportPartition(labels, neuron_labels, float(stability)))
    return partitions


def _compute_component_planes(
    variables: Variables, variable_indices: Labels, bmus: Labels, n_neurons: int, sample_indices: Labels
) -> Matrix:
    """Return the neuron means, with shape (n_variables, n_neurons).

    Times of day are unwrapped onto the histogram's axis, so that a colour range can extend across midnight.
    """
    planes = compute_moments(variables, bmus, n_neurons, variable_indices, with_dispersion=False).mean
    for index in np.flatnonzero(variables.circular_mask[variable_indices]):
        hours = variables.dense_values[variable_indices[index]]
        planes[index] = unwrap_hours(planes[index], find_arc_midpoint(hours[sample_indices]))
    return planes


def _serialize_variables(variables: Variables, baseline: Baseline, stored_indices: Labels) -> dict[str, Any]:
    """Return one list or encoded array per attribute of the variables at `stored_indices`."""
    stored_variables = [variables.all_variables[index] for index in stored_indices]
    return {
        "name": [variable.name for variable in stored_variables],
        "kind": [variable.kind for variable in stored_variables],
        "role": [variable.role for variable in stored_variables],
        "column": [variable.column for variable in stored_variables],
        "mean": encode_array(baseline.mean[stored_indices]),
        "centre": encode_array(baseline.centre[stored_indices]),
        "scale": encode_array(baseline.scale[stored_indices]),
        "rule": baseline.rule[stored_indices].tolist(),
    }


def _list_marker_features(
    means: Matrix, marker_scores: Matrix, baseline: Baseline, stored_indices: Labels
) -> list[list[list[float]]]:
    """Return, for each group, [stored variable index, group mean, overall mean] of its marker features."""
    means, overall_means = means[stored_indices], baseline.mean[stored_indices]
    # Unwrapped around the overall mean, a larger value is a later time of day.
    is_circular = baseline.rule[stored_indices] == "circular"
    means[is_circular] = unwrap_hours(means[is_circular], overall_means[is_circular, None])
    return [
        [
            [int(index), *_round_values([group_means[index], overall_means[index]])]
            for index in select_marker_features(group_scores, MAX_MARKER_FEATURES)
        ]
        for group_means, group_scores in zip(means.T, marker_scores[stored_indices].T, strict=True)
    ]


def _find_typical_rows(X: Data, partition: ReportPartition) -> dict[int, Labels]:
    """Return the indices of the rows nearest to the centroid of each non-empty cluster, with the noise last."""
    group_rows = split_row_indices(partition.labels + 1, partition.n_groups)
    cluster_rows = {cluster: group_rows[cluster + 1] for cluster in [*range(partition.n_groups - 1), -1]}
    return {
        cluster: row_indices[_find_nearest_to_centroid(take_rows(X, row_indices))]
        for cluster, row_indices in cluster_rows.items()
        if len(row_indices)
    }


def _pool_spectrum(data: Dataset) -> Dataset:
    if not is_high_resolution_spectrum(data.features):
        return data
    X, bands = pool_into_bands(data.X, data.features)
    return replace(data, X=X, features=bands)


def _add_unlabelled_class(data: Dataset) -> Dataset:
    """Assign unlabelled samples to an extra class, so that class fractions refer to the whole cluster."""
    if data.classes is None or (data.classes >= 0).all():
        return data
    classes = np.where(data.classes < 0, len(data.class_names), data.classes)
    return replace(data, classes=classes, class_names=[*data.class_names, "(no label)"])


def _summarize_map(name: str, som: SOM, bmus: Labels, classes: Labels | None) -> dict[str, Any]:
    n_neurons = som.lattice_.size
    return {
        "name": name,
        "umatrix": _round_values(np.ravel(som.umatrix())),
        "hits": np.bincount(bmus, minlength=n_neurons).tolist(),
        "classes": [] if classes is None else count_classes(bmus, n_neurons, classes),
        "history": _round_values(som.history_),
    }


def _find_nearest_to_centroid(X: Data) -> Labels:
    centroid = np.asarray(X.mean(axis=0, dtype=np.float64)).ravel()
    if sparse.issparse(X):
        distances = compute_squared_norms(X) - 2 * (X @ centroid)
    else:
        blocks = np.array_split(X, 1 + X.size // SCORE_BLOCK_ELEMENTS)
        distances = np.concatenate([compute_squared_norms(block - centroid) for block in blocks])
    last_rank = min(MAX_TYPICAL_ROWS, len(distances)) - 1
    candidates = np.flatnonzero(distances <= np.partition(distances, last_rank)[last_rank])
    return candidates[np.argsort(distances[candidates], kind="stable")[:MAX_TYPICAL_ROWS]]


def _summarize_coefficients(coefficients: Vector, classes: Labels | None) -> dict[str, Any]:
    """Return a histogram of `coefficients` per class, on a log scale if the median is in the first two bins."""
    n_bins = N_COEFFICIENT_BINS
    minimum, median, maximum = _round_values(np.quantile(coefficients, [0, 0.5, 1]))
    is_logarithmic = minimum > 0 and median < 2 / n_bins
    edges = np.geomspace(minimum, 1, n_bins + 1) if is_logarithmic else np.linspace(0, 1, n_bins + 1)
    bins = np.searchsorted(edges[1:-1], coefficients)
    groups = np.zeros_like(bins) if classes is None else classes.astype(int)
    counts = np.bincount(groups * n_bins + bins, minlength=(groups.max() + 1) * n_bins)
    return {
        "min": minimum,
        "median": median,
        "max": maximum,
        "scale": "log" if is_logarithmic else "linear",
        "edges": _round_values(edges),
        "counts": counts.reshape(-1, n_bins).tolist(),
    }


def _round_values(values: Sequence[float] | Vector) -> list[float]:
    return [float(f"{value:.7g}") for value in np.asarray(values).tolist()]
