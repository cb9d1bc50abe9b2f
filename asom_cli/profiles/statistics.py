"""Statistics per group, in the units of the input columns. Missing values are ignored; times of day are circular."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from asom_cli.numeric.arrays import Labels, Matrix, Vector
from asom_cli.profiles.circular import (
    HOURS_PER_DAY,
    compute_circular_std,
    compute_cosine_distance,
    compute_direction,
    compute_phasors,
    unwrap_hours,
)
from asom_cli.profiles.variables import CategoricalColumn, Variables

SECONDS_PER_HOUR = 3600


@dataclass
class Moments:
    """Sufficient statistics for the mean and standard deviation of any union of groups.

    The matrices have shape (n_variables, n_groups).
    """

    count: Matrix
    """The number of non-missing values."""
    mean: Matrix
    """NaN where `count` is 0."""
    dispersion: Matrix
    """The sum of squared differences from the mean; for a circular variable, of cosine distances."""
    circular_mask: Vector

    @property
    def std(self) -> Matrix:
        """The sample standard deviation (ddof=1), or the circular standard deviation. NaN where `count` is below 2."""
        std = np.sqrt(_divide_or_nan(self.dispersion, self.count - 1))
        count, dispersion = self.count[self.circular_mask], self.dispersion[self.circular_mask]
        std[self.circular_mask] = compute_circular_std(dispersion / np.where(count > 1, count, np.nan))
        return std

    def select_variables(self, indices: Labels) -> Moments:
        return Moments(
            self.count[indices], self.mean[indices], self.dispersion[indices], self.circular_mask[indices]
        )

    def merge_groups(self, union_labels: Labels, n_unions: int) -> Moments:
        """Return the moments of `n_unions` unions, where group i belongs to union `union_labels[i]`."""
        count = sum_by_group(self.count, union_labels, n_unions)
        mean = _divide_or_nan(
            sum_by_group(np.nan_to_num(self.mean) * self.count, union_labels, n_unions), count
        )
        between_groups = self.count * np.nan_to_num(self.mean - mean[:, union_labels]) ** 2
        if (mask := self.circular_mask).any():
            resultant_lengths = self.count[mask] - self.dispersion[mask]
            mean[mask], between_groups[mask] = _merge_directions(
                self.mean[mask], resultant_lengths, union_labels, count[mask]
            )
        return Moments(
            count, mean, sum_by_group(self.dispersion + between_groups, union_labels, n_unions), mask
        )


@dataclass
class GroupStatistics:
    """Statistics of the non-categorical columns. The matrices have shape (n_groups, n_columns)."""

    names: list[str]
    kinds: list[str]
    """As `Variable.kind`. A word has the value 1 in the rows that contain it."""
    size: Vector
    mean: Matrix
    median: Matrix
    std: Matrix
    missing: Matrix
    """The fraction of missing values."""


def compute_group_statistics(
    variables: Variables, groups: Labels, n_groups: int, *, order_statistics: bool = True
) -> GroupStatistics:
    """Return the statistics of each group, skipping rows with a negative entry in `groups`.

    Without `order_statistics`, the medians and the dense variables' standard deviations are NaN.
    Means and medians of times of day are rounded to seconds and lie in [0, 24).
    """
    groups = _replace_negative_labels(groups, n_groups)
    n_dense = len(variables.dense_variables)
    numeric_variables = variables.dense_variables + variables.sparse_variables
    moments = compute_moments(
        variables, groups, n_groups + 1, np.arange(len(numeric_variables)), with_dispersion=order_statistics
    )
    sizes = np.bincount(groups, minlength=n_groups + 1)
    median = np.full_like(moments.mean, np.nan)
    if order_statistics:
        # A sparse variable that is mostly zero in every group has median 0 and needs no sorting.
        nonzero_counts = _build_indicator_matrix(groups, n_groups + 1) @ (variables.sparse_values != 0)
        is_frequent = 2 * nonzero_counts.data >= np.repeat(sizes, np.diff(nonzero_counts.indptr))
        indices_to_sort = np.r_[:n_dense, np.unique(nonzero_counts.indices[is_frequent]) + n_dense]
        median[:, sizes > 0] = 0
        median[indices_to_sort] = compute_quantiles(variables, groups, n_groups + 1, indices_to_sort, [0.5])[
            ..., 0
        ]
    for hours in (moments.mean, median):
        # Round before wrapping, so that 23:59:59.9 becomes 00:00:00 and not 24:00:00.
        seconds = np.rint(hours[moments.circular_mask] * SECONDS_PER_HOUR)
        hours[moments.circular_mask] = seconds / SECONDS_PER_HOUR % HOURS_PER_DAY
    matrices = (moments.mean, median, moments.std, _divide_or_nan(sizes - moments.count, sizes))
    return GroupStatistics(
        [variable.name for variable in numeric_variables],
        [variable.kind for variable in numeric_variables],
        sizes[:-1],
        *(matrix[:, :-1].T for matrix in matrices),
    )


def sum_sparse_variables(variables: Variables, groups: Labels, n_groups: int) -> sparse.csr_array:
    """Return sums of shape (n_groups, n_sparse_variables). Dense, a large map's word sums would take gigabytes."""
    indicator = _build_indicator_matrix(_replace_negative_labels(groups, n_groups), n_groups + 1)
    return (indicator[:-1] @ variables.sparse_values).sorted_indices()


def count_category_levels(
    variables: Variables, groups: Labels, n_groups: int
) -> dict[str, tuple[list[str], Matrix]]:
    """Return the levels and (n_groups, n_levels) counts of each categorical column. Level "" is a missing value."""
    groups, counts_by_column = _replace_negative_labels(groups, n_groups), {}
    for column in variables.categorical_columns:
        counts = _count_levels(column, groups, n_groups + 1)[:, :-1].T
        levels = [*column.levels, ""] if counts[:, -1].any() else column.levels
        counts_by_column[column.name] = levels, counts[:, : len(levels)]
    return counts_by_column


def compute_moments(
    variables: Variables,
    groups: Labels,
    n_groups: int,
    variable_indices: Labels,
    *,
    with_dispersion: bool = True,
) -> Moments:
    """Return the moments of the ascending `variable_indices`. Without `with_dispersion`, it is NaN for dense ones."""
    sparse_offset = len(variables.dense_variables)
    level_offset = sparse_offset + len(variables.sparse_variables)
    dense_indices, sparse_indices, level_indices = np.split(
        variable_indices, np.searchsorted(variable_indices, [sparse_offset, level_offset])
    )
    sizes = np.bincount(groups, minlength=n_groups)
    chunks = [
        _compute_dense_moments(block, groups, sizes, with_dispersion)
        for block in variables.iter_blocks(dense_indices)
    ]

    indicator = _build_indicator_matrix(groups, n_groups)
    X = variables.sparse_values[:, sparse_indices - sparse_offset]
    group_sums, squared_sums = ((indicator @ power).T.toarray() for power in (X, X * X))
    mean = _divide_or_nan(group_sums, sizes)
    chunks.append((np.broadcast_to(sizes, mean.shape), mean, np.fmax(squared_sums - group_sums * mean, 0)))

    for column in variables.categorical_columns:
        in_column = (level_offset <= level_indices) & (level_indices < level_offset + len(column.levels))
        codes = level_indices[in_column] - level_offset
        level_offset += len(column.levels)
        if len(codes):
            level_counts = _count_levels(column, groups, n_groups)
            count = sizes - level_counts[-1]
            fractions = _divide_or_nan(level_counts[codes], count)
            dispersion = level_counts[codes] * np.fmax(1 - fractions, 0)
            chunks.append((np.broadcast_to(count, fractions.shape), fractions, dispersion))

    count, mean, dispersion = map(np.concatenate, zip(*chunks, strict=True))
    circular_mask = variables.circular_mask[variable_indices]
    for index in np.flatnonzero(circular_mask):
        hours = variables.dense_values[variable_indices[index]][None]
        mean[[index]], distances = _merge_directions(hours, 1.0 - np.isnan(hours), groups, count[[index]])
        if with_dispersion:
            dispersion[[index]] = sum_by_group(distances, groups, n_groups)
    return Moments(count, mean, dispersion, circular_mask)


def count_nonzero_groups(variables: Variables, groups: Labels, n_groups: int) -> Vector:
    """Return, for each variable, an upper bound on the number of groups with a non-zero mean."""
    nonzero_counts = _build_indicator_matrix(groups, n_groups) @ (variables.sparse_values != 0)
    dense_group_counts = np.full(len(variables.dense_variables), np.count_nonzero(np.bincount(groups)))
    sparse_group_counts = np.bincount(nonzero_counts.indices, minlength=nonzero_counts.shape[1])
    level_group_counts = [
        np.count_nonzero(_count_levels(column, groups, n_groups)[:-1], axis=1)
        for column in variables.categorical_columns
    ]
    return np.concatenate([dense_group_counts, sparse_group_counts, *level_group_counts])


def compute_quantiles(
    variables: Variables, groups: Labels, n_groups: int, variable_indices: Labels, probabilities: list[float]
) -> Matrix:
    """Return linearly interpolated quantiles of shape (n_variables, n_groups, n_probabilities).

    A group's times of day are unwrapped around its circular mean, so their quantiles may lie outside [0, 24).
    """
    quantiles = np.full((len(variable_indices), n_groups, len(probabilities)), np.nan)
    group_rows, start = split_row_indices(groups, n_groups), 0
    for block in variables.iter_blocks(variable_indices):
        stop = start + len(block)
        if (is_circular := variables.circular_mask[variable_indices[start:stop]]).any():
            circular_indices = variable_indices[start:stop][is_circular]
            means = compute_moments(variables, groups, n_groups, circular_indices, with_dispersion=False).mean
            block[is_circular] = unwrap_hours(block[is_circular], means[:, groups])
        for group, row_indices in enumerate(group_rows):
            if len(row_indices):
                # NaN sorts last.
                sorted_values = np.sort(block.take(row_indices, axis=1))
                last_index = np.maximum(np.isfinite(sorted_values).sum(axis=1, keepdims=True) - 1, 0)
                positions = last_index * probabilities
                lower, upper = (
                    np.take_along_axis(sorted_values, round_position(positions).astype(int), axis=1)
                    for round_position in (np.floor, np.ceil)
                )
                quantiles[start:stop, group] = lower + (upper - lower) * (positions % 1)
        start = stop
    return quantiles


def split_row_indices(groups: Labels, n_groups: int) -> list[Labels]:
    """Return the ascending row indices of each group."""
    # numpy sorts narrow integers with a radix sort, in linear time.
    order = np.argsort(groups.astype(np.min_scalar_type(n_groups)), kind="stable")
    return np.split(order, np.cumsum(np.bincount(groups, minlength=n_groups))[:-1])


def sum_by_group(values: Matrix, groups: Labels, n_groups: int) -> Matrix:
    """Reduce `values` of shape (n_variables, n_rows) to sums of shape (n_variables, n_groups)."""
    n_variables = len(values)
    flat_indices = groups if n_variables == 1 else groups + n_groups * np.arange(n_variables)[:, None]
    group_sums = np.bincount(flat_indices.ravel(), values.ravel(), n_variables * n_groups)
    return group_sums.reshape(n_variables, n_groups)


def _merge_directions(
    hours: Matrix, weights: Matrix, groups: Labels, group_counts: Matrix
) -> tuple[Matrix, Matrix]:
    """Return each group's weighted circular mean of `hours`, and each entry's weighted cosine distance to it."""
    vectors = weights * compute_phasors(np.nan_to_num(hours))
    cosines, sines = (
        sum_by_group(axis, groups, group_counts.shape[1]) for axis in (vectors.real, vectors.imag)
    )
    means = np.where(group_counts > 0, compute_direction(cosines + 1j * sines), np.nan)
    deviations = hours - means[:, groups]
    distances = compute_cosine_distance(np.nan_to_num(deviations))
    return means, weights * distances


def _compute_dense_moments(
    block: Matrix, groups: Labels, sizes: Vector, with_dispersion: bool
) -> tuple[Matrix, Matrix, Matrix]:
    """Return the count, mean and sum of squared differences of `block`, which is overwritten."""
    is_missing, n_groups = np.isnan(block), len(sizes)
    count = np.broadcast_to(sizes, (len(block), n_groups))
    if is_missing.any():
        count, block[is_missing] = count - sum_by_group(is_missing, groups, n_groups), 0
    mean = _divide_or_nan(sum_by_group(block, groups, n_groups), count)
    if not with_dispersion:
        return count, mean, np.full_like(mean, np.nan)
    block -= mean.take(groups, axis=1)
    block[is_missing] = 0
    return count, mean, sum_by_group(np.square(block, out=block), groups, n_groups)


def _count_levels(column: CategoricalColumn, groups: Labels, n_groups: int) -> Matrix:
    """Return counts of shape (n_levels + 1, n_groups), with the missing values last."""
    n_levels = len(column.levels)
    flat_indices = _replace_negative_labels(column.codes, n_levels) * n_groups + groups
    return np.bincount(flat_indices, minlength=(n_levels + 1) * n_groups).reshape(-1, n_groups)


def _build_indicator_matrix(groups: Labels, n_groups: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))), (n_groups, len(groups)))


def _replace_negative_labels(labels: Labels, replacement: int) -> Labels:
    return np.where(labels < 0, replacement, labels.astype(np.intp))


def _divide_or_nan(total: Matrix, count: Matrix) -> Matrix:
    return total / np.where(count > 0, count, np.nan)
