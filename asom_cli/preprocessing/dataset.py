"""Samples as feature vectors: the one type for the studies' data and for users' files."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
lazy import pyarrow as pa

from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector, to_dense
from asom_cli.preprocessing.transforms import invert_transform
from asom_cli.readers.schema.column import Column

type FeatureKind = Literal["number", "date", "time", "angle", "category", "word", "frequency"]
"""A date counts days since 1970, and a time hours. An angle is one component of a point on a circle or sphere."""


@dataclass(frozen=True, slots=True)
class Feature:
    """One column of `Dataset.X`, which holds (transform(original value) − offset) / scale."""

    name: str
    """The table's column, the word, or the frequency."""
    kind: FeatureKind = "number"
    unit: str = ""
    level: str = ""
    """The category of a one-hot feature, or the component of an angle."""
    scale: float = 1.0
    offset: float = 0.0
    transform: str = "none"
    """Or "log", or "asinh" of the value divided by `cofactor`."""
    cofactor: float = 1.0

    @property
    def label(self) -> str:
        """The display name: `age`, `region = north`, `start (sin)` or `12.5 Hz`."""
        if self.kind == "frequency":
            return f"{self.name} {self.unit}"
        if self.kind == "angle":
            return f"{self.name} ({self.level})"
        return f"{self.name} = {self.level}" if self.level else self.name

    def decode(self, encoded: Vector) -> Vector:
        """Return encoded values, such as a prototype's, in the original units."""
        unscaled = np.asarray(encoded, np.float64) * self.scale + self.offset
        return invert_transform(unscaled, self.transform, self.cofactor)


def create_features(names: Iterable[str], kind: FeatureKind = "number", unit: str = "") -> list[Feature]:
    """Return untransformed, unscaled features."""
    return [Feature(name, kind, unit) for name in names]


@dataclass
class Treatment:
    """A column's role and the reason for it, as the summary shows them."""

    name: str
    treatment: str
    reason: str


@dataclass
class Dataset:
    title: str
    X: Data
    """Finite, of shape (n_samples, n_features)."""
    features: list[Feature]
    ids: Vector
    """One per sample. Shown with `str`."""
    classes: Labels | None = None
    """One index into `class_names` per sample; -1 for a missing label."""
    class_names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Short sentences for the reader of the results."""
    complete: bool = True
    """False if a study's files are not the publisher's full data."""
    synthetic: bool = False

    choices: dict[str, str] = field(default_factory=dict)
    """The automatic decisions, by topic."""
    treatments: list[Treatment] = field(default_factory=list)
    label: str = ""
    """The name of the column that the classes come from."""
    columns: list[Column] = field(default_factory=list)
    """A table's feature columns in their original units, with missing values, and with normalized category labels."""
    described: list[Column] = field(default_factory=list)
    """Columns that are profiled but are not features, and free text."""
    cells: pa.Table | None = None
    """The whole input table, unparsed."""
    skipped_indices: list[int] = field(default_factory=list)
    """The indices, among the file's data rows, of the rows of totals, which are not samples."""
    imputed_count: int = 0
    is_empty: Vector = field(default_factory=lambda: np.zeros(0, bool))
    """Per sample, whether it has no value or known word at all. Its row of `X` is then meaningless."""
    has_outlier_value: Vector = field(default_factory=lambda: np.zeros(0, bool))
    """Per sample, whether one of its values is beyond its column's outlier bounds."""
    clipping_distance: Vector = field(default_factory=lambda: np.zeros(0))
    """Per sample, the distance by which clipping moved its row of `X`."""
    order: Labels | None = None
    """`compute_canonical_order(X)`, if it is already known."""

    def __post_init__(self) -> None:
        if not len(self.is_empty):
            self.is_empty = np.zeros(len(self.ids), bool)
        if not len(self.has_outlier_value):
            self.has_outlier_value = np.zeros(len(self.ids), bool)
        if not len(self.clipping_distance):
            self.clipping_distance = np.zeros(len(self.ids))

    @property
    def feature_names(self) -> list[str]:
        return [feature.label for feature in self.features]

    @property
    def row_indices(self) -> Labels:
        """Each sample's index among the input's data rows."""
        return np.delete(np.arange(len(self.ids) + len(self.skipped_indices)), self.skipped_indices)

    def get_feature_values(self, index: int) -> Vector:
        """Return feature `index` of every sample in the original units: unclipped, with NaN for missing values."""
        feature = self.features[index]
        column = next((column for column in self.columns if column.name == feature.name), None)
        if column is None or feature.kind == "word":
            return feature.decode(to_dense(self.X[:, [index]]).ravel())
        if feature.kind == "category":
            indicators = np.array([level == feature.level if level else np.nan for level in column.levels])
            return indicators[column.values]
        return column.values

    def get_imputation_mask(self) -> Matrix:
        """Return the (n_samples, n_features) mask of the imputed values."""
        masks = {column.name: column.missing_mask for column in self.columns}
        no_missing = np.zeros(len(self.ids), bool)
        return np.column_stack([masks.get(feature.name, no_missing) for feature in self.features])

    def take(self, row_indices: Labels) -> Self:
        """Return the samples at `row_indices`, which may also be a mask."""
        return replace(
            self,
            X=self.X[row_indices],
            ids=self.ids[row_indices],
            classes=None if self.classes is None else self.classes[row_indices],
            columns=[column.take(row_indices) for column in self.columns],
            described=[column.take(row_indices) for column in self.described],
            cells=None,
            skipped_indices=[],
            order=None,
            is_empty=self.is_empty[row_indices],
            has_outlier_value=self.has_outlier_value[row_indices],
            clipping_distance=self.clipping_distance[row_indices],
        )
