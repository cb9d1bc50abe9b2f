"""The output tables: clusters.csv, neurons.csv, counts.csv, and the input table with its clusters."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from asom_cli.diagnostics.assignment import create_name_column
from asom_cli.numeric.arrays import Labels, Matrix, Vector
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.profiles.scales import compute_enrichment_scores
from asom_cli.profiles.statistics import compute_group_statistics, count_category_levels, sum_sparse_variables
from asom_cli.profiles.variables import Variables
from asom_cli.segmentation.segmentation import Segmentation

ADDED_COLUMNS = ("cluster", "name", "confidence")
N_TOP_WORDS = 10
MAX_SPARSE_COLUMNS = 1000
"""Above this, the columns of a sparse matrix are treated as words: each group lists only its marker features."""
SIGNIFICANT_DIGITS = 10
SECONDS_PER_DAY = 86_400

type NamedColumn = tuple[str, Any]


def build_cluster_table(segmentation: Segmentation) -> pa.Table:
    """Return one row per cluster, and a last row for cluster -1 if it is not empty."""
    groups, clusters = _group_by_cluster(segmentation)
    sizes = np.bincount(groups, minlength=len(clusters))
    stabilities = np.append(
        segmentation.diagnostics_summary["cluster_stability"], np.full(len(clusters), np.nan)
    )
    leading_columns = {
        "cluster": clusters,
        "name": create_name_column(clusters, segmentation.names),
        "size": sizes,
        "share": _round_significant(sizes / len(groups)),
        "stability": stabilities[: len(clusters)],
        "far": np.bincount(groups[segmentation.assignment.is_outlier], minlength=len(clusters)),
    }
    profile_columns = _compute_profile_columns(
        segmentation.dataset, groups, len(clusters), all_statistics=True
    )
    return _create_table([*leading_columns.items(), *profile_columns])


def build_neuron_table(segmentation: Segmentation) -> pa.Table:
    """Return one row per neuron: its lattice position, its cluster, and the means of the rows whose BMU it is."""
    model, bmus = segmentation.fitted_model, segmentation.assignment.bmus
    som, neurons = model.estimator.som_, np.arange(len(model.neuron_labels))
    leading_columns = {
        "neuron": neurons,
        "row": neurons // som.shape_[1],
        "col": neurons % som.shape_[1],
        "cluster": model.neuron_labels,
        "name": create_name_column(model.neuron_labels, segmentation.names),
        "size": np.bincount(bmus[bmus >= 0], minlength=len(neurons)),
        "umatrix": _round_significant(som.umatrix().ravel()),
    }
    profile_columns = _compute_profile_columns(segmentation.dataset, bmus, len(neurons), all_statistics=False)
    return _create_table([*leading_columns.items(), *profile_columns])


def build_count_table(segmentation: Segmentation) -> pa.Table | None:
    """Return one row per cluster and category, or None if there are no categorical columns."""
    groups, clusters = _group_by_cluster(segmentation)
    counts_by_column = count_category_levels(
        Variables.from_dataset(segmentation.dataset), groups, len(clusters)
    )
    column_tables = []
    for column_name, (levels, counts) in counts_by_column.items():
        labels = np.tile(clusters, len(levels))
        level_indices = np.repeat(np.arange(len(levels)), len(clusters))
        columns = {
            "column": [column_name] * counts.size,
            "value": pa.array([level or None for level in levels], pa.string()).take(level_indices),
            "cluster": labels,
            "name": create_name_column(labels, segmentation.names),
            "count": counts.T.ravel(),
            "share_of_cluster": _round_significant(_compute_fractions(counts, axis=1).T.ravel()),
            "share_of_value": _round_significant(_compute_fractions(counts, axis=0).T.ravel()),
        }
        column_tables.append(_create_table(columns.items()))
    return pa.concat_tables(column_tables) if column_tables else None


def build_added_columns(segmentation: Segmentation, existing_names: Iterable[Any]) -> pa.Table:
    """Return the `ADDED_COLUMNS`. A name that is in `existing_names` gets the prefix `asom_`."""
    reserved_names = {str(name).casefold() for name in existing_names}

    def find_unused_name(name: str) -> str:
        return find_unused_name(f"asom_{name}") if name in reserved_names else name

    table = segmentation.assignment.to_table(segmentation.dataset.ids, segmentation.names).select(
        ADDED_COLUMNS
    )
    return table.rename_columns([find_unused_name(name) for name in ADDED_COLUMNS])


def build_labelled_table(segmentation: Segmentation) -> pa.Table | None:
    """Return the unmodified input cells with the `ADDED_COLUMNS`, or None if the input was not a table."""
    if (cells := segmentation.dataset.cells) is None:
        return None
    added_columns = build_added_columns(segmentation, cells.column_names)
    return pa.table(
        cells.columns + added_columns.columns, names=cells.column_names + added_columns.column_names
    )


def _group_by_cluster(segmentation: Segmentation) -> tuple[Labels, Labels]:
    """Return the group index of each row and the cluster of each group. Cluster -1 is the last group."""
    labels, clusters = segmentation.assignment.labels, np.arange(len(segmentation.names))
    if labels.min() >= 0:
        return labels, clusters
    return np.where(labels < 0, len(clusters), labels), np.append(clusters, -1)


def _compute_profile_columns(
    dataset: Dataset, groups: Labels, n_groups: int, all_statistics: bool
) -> Iterator[NamedColumn]:
    """Yield each variable's mean or mode per group; with `all_statistics`, also its other statistics."""
    variables = Variables.from_dataset(dataset)
    is_word = np.array([variable.kind == "word" for variable in variables.sparse_variables], bool)
    is_ranked = is_word | (not dataset.columns and len(is_word) > MAX_SPARSE_COLUMNS)
    if is_ranked.any():
        words = variables.select_sparse(np.flatnonzero(is_ranked))
        yield "top_words" if is_word.any() else "top_features", _list_top_words(words, groups, n_groups)
    variables = variables.select_sparse(np.flatnonzero(~is_ranked))
    statistics = compute_group_statistics(variables, groups, n_groups, order_statistics=all_statistics)
    mean, median, std, missing = map(
        _round_significant, (statistics.mean, statistics.median, statistics.std, statistics.missing)
    )
    for index, (name, kind) in enumerate(zip(statistics.names, statistics.kinds, strict=True)):
        yield f"{name}_mean", _convert_temporal(mean[:, index], kind)
        if all_statistics:
            yield f"{name}_median", _convert_temporal(median[:, index], kind)
            yield f"{name}_std", std[:, index]
            yield f"{name}_missing", missing[:, index]
    for name, (levels, counts) in count_category_levels(variables, groups, n_groups).items():
        observed_counts = counts * np.array([bool(level) for level in levels])
        modes = [levels[row.argmax()] if row.any() else None for row in observed_counts]
        yield f"{name}_commonest", pa.array(modes, pa.string())
        yield (
            f"{name}_commonest_share",
            _round_significant(_compute_fractions(observed_counts, axis=1).max(axis=1)),
        )
        if all_statistics:
            missing_fractions = _compute_fractions(counts - observed_counts, axis=1, totals=counts)
            yield f"{name}_missing", _round_significant(missing_fractions.sum(axis=1))


def _list_top_words(variables: Variables, groups: Labels, n_groups: int) -> pa.Array:
    """Return each group's over-represented words, ranked by their term of the KL divergence from all rows."""
    words = np.array([variable.name for variable in variables.sparse_variables], object)
    word_sums = abs(sum_sparse_variables(variables, groups, n_groups))
    sizes = np.bincount(groups + 1, minlength=n_groups + 1)[1:]
    overall_means, word_lists = word_sums.sum(axis=0) / sizes.sum(), []
    for size, (start, stop) in zip(sizes, pairwise(word_sums.indptr), strict=True):
        word_indices, means = word_sums.indices[start:stop], word_sums.data[start:stop] / size
        is_overrepresented = means > overall_means[word_indices]
        word_indices, means = word_indices[is_overrepresented], means[is_overrepresented]
        scores = compute_enrichment_scores(means, overall_means[word_indices])
        word_lists.append(
            ", ".join(words[word_indices[np.argsort(-scores, kind="stable")[:N_TOP_WORDS]]]) or None
        )
    return pa.array(word_lists, pa.string())


def _convert_temporal(values: Vector, kind: str) -> Any:
    """Convert the numeric `values` of a date or time variable to an Arrow temporal array; others are unchanged."""
    if kind not in ("date", "datetime", "time"):
        return values
    ticks_per_unit = {"date": 1, "datetime": SECONDS_PER_DAY, "time": 3600}[kind]
    ticks = pa.array(np.rint(values * ticks_per_unit), from_pandas=True)
    if kind == "datetime":
        return ticks.cast(pa.int64()).cast(pa.timestamp("s"))
    return ticks.cast(pa.int32()).cast(pa.date32() if kind == "date" else pa.time32("s"))


def _compute_fractions(counts: Matrix, axis: int, totals: Matrix | None = None) -> Matrix:
    denominators = (counts if totals is None else totals).sum(axis=axis, keepdims=True)
    return counts / np.where(denominators > 0, denominators, np.nan)


def _round_significant(values: Matrix) -> Matrix:
    """Round to about SIGNIFICANT_DIGITS digits, which removes floating-point noise and preserves every integer."""
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.maximum(SIGNIFICANT_DIGITS - np.ceil(np.log10(np.abs(values))), 2)
        rounded_values = np.rint(values * scale) / scale
    return np.where(np.isfinite(rounded_values), rounded_values, values)


def _create_table(columns: Iterable[NamedColumn]) -> pa.Table:
    """Return `columns` as a table in which NaN is null."""
    names, arrays = zip(*columns, strict=True)
    return pa.table([pa.array(array, from_pandas=True) for array in arrays], names=list(names))
