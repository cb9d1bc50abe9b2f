"""Column encoders: the fitted parameters that turn typed columns into features."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from asom_cli.numeric.arrays import Matrix, Vector
from asom_cli.numeric.threads import split_into_blocks
from asom_cli.preprocessing.categories import MISSING_CODE, UNKNOWN_CODE, encode_categories
from asom_cli.preprocessing.dataset import Feature, FeatureKind
from asom_cli.preprocessing.outlier_values import NO_BOUNDS
from asom_cli.preprocessing.transforms import apply_transform
from asom_cli.readers.schema.column import Column, map_table_chunks

_BLOCK_ROWS = 8192
MAX_NAMED_OUTLIERS = 3


@dataclass
class EncodedRows:
    X: Matrix
    """NaN for missing values."""
    missing_counts: Vector
    """Per row, the number of encoders without a value."""
    has_outlier_value: Vector
    clipping_distance: Vector
    missing_by_column: dict[str, int] = field(default_factory=dict)
    unknown_category_notes: list[str] = field(default_factory=list)
    outlier_cells: list[tuple[str, int]] = field(default_factory=list)
    """The column name and row index of the first outlier values of each column."""

    def record_missing(self, name: str, mask: Vector) -> bool:
        """Count the missing values of the column `name`, and return whether it has any."""
        if count := int(np.count_nonzero(mask)):
            self.missing_counts += mask
            self.missing_by_column[name] = count
        return bool(count)


@dataclass
class NumericEncoder:
    """One feature: a number or date, transformed, clipped and scaled."""

    name: str
    kind: FeatureKind = "number"
    """Either "number" or "date"; or "time" in a model that predates cyclic times."""
    unit: str = ""
    means: list[float] = field(default_factory=list)
    scale: float = 1.0
    offsets: list[float] = field(default_factory=list)
    transform: str = "none"
    cofactor: float = 1.0
    clipping_bounds: list[float] = field(default_factory=lambda: NO_BOUNDS)
    outlier_bounds: list[float] = field(default_factory=lambda: NO_BOUNDS)
    """Both kinds of bounds, like `means`, apply after the transform."""

    @property
    def features(self) -> list[Feature]:
        return [
            Feature(
                self.name,
                self.kind,
                self.unit,
                "",
                self.scale,
                self.offsets[0],
                self.transform,
                self.cofactor,
            )
        ]

    def encode(self, columns: Mapping[str, Column], encoded: EncodedRows) -> list[Vector]:
        values = columns[self.name].values
        if encoded.record_missing(self.name, is_missing := ~np.isfinite(values)):
            values = np.where(is_missing, np.nan, values)
        values = apply_transform(values, self.transform, self.cofactor)
        lower_bound, upper_bound = self.clipping_bounds
        if not len(clipped_indices := np.flatnonzero((values < lower_bound) | (values > upper_bound))):
            return [values]
        extremes = values[clipped_indices]
        outlier_indices = clipped_indices[
            (extremes < self.outlier_bounds[0]) | (extremes > self.outlier_bounds[1])
        ]
        encoded.has_outlier_value[outlier_indices] = True
        encoded.outlier_cells += [
            (self.name, index) for index in outlier_indices[:MAX_NAMED_OUTLIERS].tolist()
        ]
        distances = (extremes - np.clip(extremes, lower_bound, upper_bound)) / self.scale
        encoded.clipping_distance[clipped_indices] = np.hypot(
            encoded.clipping_distance[clipped_indices], distances
        )
        return [np.clip(values, lower_bound, upper_bound)]


@dataclass
class CategoricalEncoder:
    """One-hot features, or a single one for two categories."""

    name: str
    categories: list[str]
    folds_case: bool
    means: list[float]
    """The frequency of each category that has a feature."""
    scale: float = 1.0

    @property
    def features(self) -> list[Feature]:
        return [
            Feature(self.name, "category", "", level, self.scale)
            for level in self.categories[: len(self.means)]
        ]

    def encode(self, columns: Mapping[str, Column], encoded: EncodedRows) -> list[Vector]:
        column = columns[self.name]
        codes = encode_categories(column, self.categories, self.folds_case)
        is_missing, is_unknown = codes == MISSING_CODE, codes == UNKNOWN_CODE
        encoded.record_missing(self.name, is_missing)
        indicators = [
            np.where(is_missing, np.float32("nan"), codes == code) for code in range(len(self.means))
        ]
        if is_unknown.any():
            example = column.levels[column.values[is_unknown.argmax()]][:40]
            encoded.unknown_category_notes.append(
                f"{self.name}: cells in a category that has no feature, such as '{example}': {is_unknown.sum():,}."
            )
            # With one feature for two categories, a third can only lie between them.
            if len(indicators) == 1:
                return [np.where(is_unknown, np.float64(self.means[0]), indicators[0])]
        return indicators


@dataclass
class SphericalEncoder:
    """A time of day as a point on the unit circle, or a latitude and longitude as one on the unit sphere."""

    name: str
    """The time column, or the latitude column."""
    longitude_name: str | None = None
    means: list[float] = field(default_factory=list)
    scale: float = 1.0
    offsets: list[float] = field(default_factory=list)

    @property
    def features(self) -> list[Feature]:
        names = [self.longitude_name] * 2 + [self.name] if self.longitude_name else [self.name] * 2
        return [
            Feature(name, "angle", "", component, self.scale, offset)
            for name, component, offset in zip(names, ("cos", "sin", "sin"), self.offsets, strict=False)
        ]

    def compute_components(self, columns: Mapping[str, Column]) -> Matrix:
        """Return the (2 or 3, n_rows) Cartesian components, with NaN in all of them for a missing value."""
        with np.errstate(invalid="ignore"):
            if self.longitude_name is None:
                angles = columns[self.name].values * (np.pi / 12)
                return np.array([np.cos(angles), np.sin(angles)])
            latitudes, longitudes = (
                np.radians(columns[name].values) for name in (self.name, self.longitude_name)
            )
            radii = np.cos(latitudes)
            components = np.array([radii * np.cos(longitudes), radii * np.sin(longitudes), np.sin(latitudes)])
        return np.where(np.isnan(components[0]), np.nan, components)

    def encode(self, columns: Mapping[str, Column], encoded: EncodedRows) -> list[Vector]:
        components = self.compute_components(columns)
        encoded.record_missing(self.name, np.isnan(components[0]))
        return list(components)


type Encoder = NumericEncoder | CategoricalEncoder | SphericalEncoder


def get_features(encoders: list[Encoder]) -> list[Feature]:
    return [feature for encoder in encoders for feature in encoder.features]


def compute_encoded_means(encoders: list[Encoder]) -> Vector:
    """Return each feature's mean over the training rows, in the units of `X`."""
    means = [mean for encoder in encoders for mean in encoder.means]
    features = get_features(encoders)
    return np.array(
        [(mean - feature.offset) / feature.scale for mean, feature in zip(means, features, strict=True)]
    )


def encode_columns(columns: Mapping[str, Column], encoders: list[Encoder], row_count: int) -> EncodedRows:
    features = get_features(encoders)
    scales, offsets = np.array([[feature.scale, feature.offset] for feature in features]).reshape(-1, 2).T
    encoded_rows = EncodedRows(
        np.empty((row_count, len(features))),
        np.zeros(row_count, np.int32),
        np.zeros(row_count, bool),
        np.zeros(row_count),
    )
    unscaled_values = [values for encoder in encoders for values in encoder.encode(columns, encoded_rows)]

    # Transposing is several times faster in blocks that fit the CPU cache.
    def transpose_block(rows: slice) -> None:
        block = np.array([values[rows] for values in unscaled_values], np.float64)
        block -= offsets[:, None]
        block /= scales[:, None]
        encoded_rows.X[rows] = block.T

    map_table_chunks(transpose_block, split_into_blocks(row_count if features else 0, _BLOCK_ROWS), row_count)
    return encoded_rows
