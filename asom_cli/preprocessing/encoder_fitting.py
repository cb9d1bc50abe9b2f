"""Fitting the encoders' transforms, clipping bounds and scales."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from asom_cli.errors import format_name_list
from asom_cli.numeric.arrays import Vector
from asom_cli.preprocessing.encoders import CategoricalEncoder, Encoder, NumericEncoder, SphericalEncoder
from asom_cli.preprocessing.outlier_values import WIDE_COLUMN_COUNT, TrimmedRange
from asom_cli.preprocessing.scaling import (
    COMMON_UNIT,
    MIXED_UNITS,
    compute_scale_and_offset,
    compute_std,
    has_common_unit,
)
from asom_cli.preprocessing.transforms import apply_transform, choose_cofactor, has_heavy_tail
from asom_cli.readers.schema.column import Column, map_table_chunks

_MAX_QUANTILES = 20_000
_MAX_POOLED_VALUES = 500_000


@dataclass
class _SortedColumn:
    encoder: NumericEncoder
    values: Vector
    """The finite values after the transform, sorted."""

    @classmethod
    def from_column(cls, encoder: NumericEncoder, column: Column) -> Self:
        values = np.sort(column.values)
        return cls(encoder, values[values.searchsorted(-np.inf, "right") : values.searchsorted(np.inf)])

    @property
    def trimmed_range(self) -> TrimmedRange:
        return TrimmedRange.from_sorted(self.values)

    @property
    def has_two_values(self) -> bool:
        return bool(
            self.values.searchsorted(self.values[0], "right") == self.values.searchsorted(self.values[-1])
        )

    def set_transform(self, transform: str, cofactor: float) -> None:
        self.encoder.transform, self.encoder.cofactor = transform, cofactor
        self.values = apply_transform(self.values, transform, cofactor)

    def compute_statistics(self) -> tuple[float, float, float, float]:
        """Return the mean, std, min and max after clipping. Sorted sums do not depend on the row order."""
        lower_bound, upper_bound = self.encoder.clipping_bounds
        values = np.clip(self.values, lower_bound, upper_bound)
        return values.mean(), compute_std(values), values[0], values[-1]


def fit_encoders(
    encoders: list[Encoder],
    columns: Mapping[str, Column],
    scaling: str,
    transforms: Mapping[str, str],
    common_unit_names: Collection[str],
) -> tuple[float, dict[str, str]]:
    """Fit `encoders` in place. Return the typical standard deviation of a feature, and the decisions by topic.

    That is the distance between two categories, so they contribute without dominating numeric features.
    The columns `common_unit_names`, if there are any, are known to have one unit.
    """
    numeric_encoders = [encoder for encoder in encoders if isinstance(encoder, NumericEncoder)]
    row_count = len(columns[encoders[0].name].values) if encoders else 0
    sorted_columns = map_table_chunks(
        lambda encoder: _SortedColumn.from_column(encoder, columns[encoder.name]), numeric_encoders, row_count
    )
    for column in sorted_columns:
        _set_requested_transform(column, transforms.get(column.encoder.name, "none"))
    numeric_columns = [column for column in sorted_columns if column.encoder.kind == "number"]
    common_unit_columns = [
        column for column in numeric_columns if column.encoder.name in common_unit_names
    ] or _find_common_unit(numeric_columns)
    common_unit_columns = common_unit_columns if scaling == "auto" else []
    grouped_names = {column.encoder.name for column in common_unit_columns}
    # As a z-score, a rare binary feature would outweigh every number, so it is scaled like a category.
    binary_columns = [
        column
        for column in numeric_columns
        if column.encoder.name not in grouped_names and _is_binary(column, scaling)
    ]
    grouped_names |= {column.encoder.name for column in binary_columns}
    ungrouped_columns = [column for column in sorted_columns if column.encoder.name not in grouped_names]

    for group in filter(None, (common_unit_columns, *([column] for column in ungrouped_columns))):
        is_automatic = all(
            column.encoder.kind == "number" and column.encoder.name not in transforms for column in group
        )
        if scaling == "auto" and is_automatic:
            _transform_heavy_tail(group)
        if scaling != "none":
            trimmed_range = TrimmedRange.from_union([column.trimmed_range for column in group])
            for column in group:
                column.encoder.clipping_bounds = trimmed_range.clipping_bounds
                column.encoder.outlier_bounds = trimmed_range.outlier_bounds

    column_scaling = "standard" if scaling == "auto" else scaling
    if common_unit_columns:
        typical_std = _fit_scales(common_unit_columns, "none")
        _fit_scales(ungrouped_columns, column_scaling, typical_std)
    else:
        typical_std = _fit_scales(ungrouped_columns, column_scaling)
    for column in binary_columns:
        min_value, max_value = column.values[[0, -1]].tolist()
        column.encoder.scale, column.encoder.offsets = (max_value - min_value) / typical_std, [min_value]
        column.encoder.means = [column.compute_statistics()[0]]
    for encoder in encoders:
        if isinstance(encoder, CategoricalEncoder):
            encoder.scale = min(len(encoder.means), 2) ** 0.5 / typical_std
        elif isinstance(encoder, SphericalEncoder):
            _fit_spherical(encoder, columns, column_scaling, typical_std)
    has_continuous = bool(ungrouped_columns) or any(
        isinstance(encoder, SphericalEncoder) for encoder in encoders
    )
    return typical_std, _describe_choices(
        scaling, bool(common_unit_columns), has_continuous, numeric_encoders
    )


def _set_requested_transform(column: _SortedColumn, request: str) -> None:
    transform, _, cofactor = request.partition(":")
    if transform == "log" and column.values[0] > 0:
        column.set_transform("log", float(column.values[0]))
    elif transform != "none":
        column.set_transform("asinh", float(cofactor or choose_cofactor(column.values)))


def _is_binary(column: _SortedColumn, scaling: str) -> bool:
    return column.has_two_values and (scaling == "auto" or column.values[[0, -1]].tolist() == [0, 1])


def _find_common_unit(numbers: list[_SortedColumn]) -> list[_SortedColumn]:
    """Return the columns that keep their common scale: all continuous ones, or none."""
    continuous_columns = [column for column in numbers if not column.has_two_values]
    ranges = [column.trimmed_range for column in continuous_columns]
    lower_bound, upper_bound = (
        np.array([[trimmed_range.low, trimmed_range.high] for trimmed_range in ranges]).reshape(-1, 2).T
    )
    if not has_common_unit(lower_bound, upper_bound):
        return []
    # In an image, a corner pixel with two values is not a binary feature.
    return numbers if len(continuous_columns) > WIDE_COLUMN_COUNT else continuous_columns


def _transform_heavy_tail(group: list[_SortedColumn]) -> None:
    """Give columns of one unit the same asinh transform, if their pooled values have a heavy tail."""
    quantile_count = min(_MAX_QUANTILES, max(_MAX_POOLED_VALUES // len(group), 20))
    pooled_values = np.sort(
        np.concatenate([_take_quantiles(column.values, quantile_count) for column in group])
    )
    if has_heavy_tail(pooled_values):
        cofactor = choose_cofactor(pooled_values)
        for column in group:
            column.set_transform("asinh", cofactor)


def _take_quantiles(values: Vector, count: int) -> Vector:
    return values if len(values) <= count else values[np.linspace(0, len(values) - 1, count).astype(int)]


def _fit_scales(group: list[_SortedColumn], scaling: str, target_std: float = 1.0) -> float:
    """Set the encoders' scales, offsets and means. Return the features' root-mean-square standard deviation."""
    if not group:
        return 1.0
    statistics = map_table_chunks(_SortedColumn.compute_statistics, group, len(group[0].values))
    means, std, lower_bound, upper_bound = np.array(statistics).T
    scales, offsets = compute_scale_and_offset(scaling, means, std, lower_bound, upper_bound)
    scales[scales == 0] = 1  # Row scaling can make a column constant.
    for column, scale, offset, mean in zip(
        group, scales.tolist(), offsets.tolist(), means.tolist(), strict=True
    ):
        column.encoder.scale, column.encoder.offsets, column.encoder.means = (
            scale / target_std,
            [offset],
            [mean],
        )
    return float(np.sqrt(np.mean((std / scales) ** 2))) or 1.0


def _fit_spherical(
    encoder: SphericalEncoder, columns: Mapping[str, Column], scaling: str, target_std: float
) -> None:
    """Give all components one scale, so that distances remain chords. Each source column counts as one feature."""
    components = encoder.compute_components(columns)
    components = np.sort(components[:, ~np.isnan(components[0])])
    encoder.means = components.mean(axis=1).tolist()
    if scaling == "standard":
        std = float(np.sqrt(components.var(axis=1).sum() / (len(components) - 1)))
        encoder.scale, encoder.offsets = (std or 1.0) / target_std, encoder.means
    else:
        # Unscaled, a short arc is as long as its hours or degrees.
        radians_per_unit = np.pi / (180 if encoder.longitude_name else 12)
        encoder.scale = (
            radians_per_unit if scaling == "none" else float(np.ptp(components, axis=1).max()) or 1.0
        )
        encoder.offsets = components[:, 0].tolist() if scaling == "range" else [-1.0] * len(components)


def _describe_choices(
    scaling: str, has_common_unit: bool, has_continuous: bool, encoders: list[NumericEncoder]
) -> dict[str, str]:
    if has_common_unit:
        scaling = COMMON_UNIT
    elif not has_continuous:
        scaling = "none (all features are categorical or binary)"
    elif scaling == "auto":
        scaling = MIXED_UNITS
    choices = {"Scaling": scaling}
    if transformed_names := [encoder.name for encoder in encoders if encoder.transform != "none"]:
        choices["Logged"] = f"{format_name_list(transformed_names)} (--transform COLUMN=none turns it off)"
    return choices
