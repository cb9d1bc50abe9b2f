"""The variables that profiles describe: a dataset's input columns, before imputation, scaling and encoding."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from asom_cli.numeric.arrays import Data, Labels, Matrix, Vector
from asom_cli.preprocessing.categories import MISSING_CODE, UNKNOWN_CODE, count_categories, encode_categories
from asom_cli.preprocessing.dataset import Dataset, Feature
from asom_cli.profiles.circular import unwrap_longitudes
from asom_cli.readers.schema.column import Column

MAX_BLOCK_ELEMENTS = 1 << 20
MAX_LEVELS = 1000
YEAR_RANGE = (1800, 2100)


@dataclass(frozen=True, slots=True)
class Variable:
    """A quantity that has a mean in each group of rows."""

    name: str
    kind: str
    """One of "number", "year", "percent", "date", "datetime", "time" or "frequency"; or a binary kind, whose mean is a
    fraction: "flag", "level" or "word"."""
    role: str = "used"
    """One of "used" (clustered), "described" and "label"."""
    column: str = ""
    """For a level, the name of its categorical column."""

    @property
    def is_circular(self) -> bool:
        return self.kind == "time"


@dataclass
class CategoricalColumn:
    name: str
    levels: list[str]
    codes: Labels
    """One index into `levels` per row; negative for a missing value."""
    role: str

    @property
    def variables(self) -> list[Variable]:
        return [Variable(level, "level", self.role, self.name) for level in self.levels]


@dataclass
class Variables:
    """A dataset's variables, indexed in this order: dense, sparse, and the levels of each categorical column."""

    n_rows: int
    dense_variables: list[Variable] = field(default_factory=list)
    dense_values: list[Vector] = field(default_factory=list)
    """One array of shape (n_rows,) per dense variable, with NaN for missing values."""
    sparse_variables: list[Variable] = field(default_factory=list)
    sparse_values: Data = None
    categorical_columns: list[CategoricalColumn] = field(default_factory=list)
    free_text: Column | None = None
    """The column that is shown next to each row's id."""

    @classmethod
    def from_dataset(cls, data: Dataset) -> Self:
        """Collect the variables of `data`: a table's from its columns, and words and other inputs' from `data.X`."""
        variables = cls(len(data.ids), sparse_values=sparse.csr_array((len(data.ids), 0)))
        longitude_names = {column.name for column in data.treatments if column.treatment == "longitude"}
        for role, columns in (("used", data.columns), ("described", data.described)):
            for column in columns:
                values = unwrap_longitudes(column.values) if column.name in longitude_names else column.values
                variables._add_column(replace(column, values=values), role)
        # X is imputed, clipped and rescaled, and a column may have several features, so X cannot describe a column.
        feature_indices = [
            index for index, feature in enumerate(data.features) if not data.columns or feature.kind == "word"
        ]
        if sparse.issparse(data.X):
            features = [data.features[index] for index in feature_indices]
            variables._add_sparse_variables(data.X[:, feature_indices], features)
        else:
            for index in feature_indices:
                feature = data.features[index]
                variables._add_dense_variable(
                    feature.label, feature.kind, feature.decode(data.X[:, index]), "used"
                )
        if data.classes is not None:
            variables.categorical_columns.append(
                CategoricalColumn(data.label or "class", list(data.class_names), data.classes, "label")
            )
        return variables

    @cached_property
    def all_variables(self) -> list[Variable]:
        levels = [level for column in self.categorical_columns for level in column.variables]
        return self.dense_variables + self.sparse_variables + levels

    @cached_property
    def circular_mask(self) -> Vector:
        """Whether each of `all_variables` is a time of day."""
        mask = np.zeros(len(self.all_variables), bool)
        mask[: len(self.dense_variables)] = [variable.is_circular for variable in self.dense_variables]
        return mask

    @cached_property
    def sparse_nonzero_counts(self) -> Vector:
        """The number of non-zero rows of each sparse variable."""
        return np.bincount(self.sparse_values.indices, minlength=len(self.sparse_variables))

    def iter_blocks(self, variable_indices: Labels, row_indices: Labels | None = None) -> Iterator[Matrix]:
        """Yield dense (n_variables, n_rows) copies of the ascending `variable_indices`, which must exclude levels."""
        row_selector = slice(None) if row_indices is None else row_indices
        n_rows = self.n_rows if row_indices is None else len(row_indices)
        block_size, n_dense = max(1, MAX_BLOCK_ELEMENTS // max(1, n_rows)), len(self.dense_variables)
        dense_indices, sparse_indices = np.split(
            variable_indices, [np.searchsorted(variable_indices, n_dense)]
        )
        for start in range(0, len(dense_indices), block_size):
            block_indices = dense_indices[start : start + block_size]
            yield np.array([self.dense_values[index][row_selector] for index in block_indices])
        if len(sparse_indices):
            transposed_values = self.sparse_values[:, sparse_indices - n_dense][row_selector].T.tocsr()
            for start in range(0, len(sparse_indices), block_size):
                yield transposed_values[start : start + block_size].toarray()

    def select_most_frequent_sparse(self, max_count: int) -> Self:
        return self.select_sparse(np.sort(np.argsort(-self.sparse_nonzero_counts, kind="stable")[:max_count]))

    def select_sparse(self, sparse_indices: Labels) -> Self:
        """Return a copy that has only the sparse variables at `sparse_indices`, and all other variables."""
        variables = [self.sparse_variables[index] for index in sparse_indices]
        return replace(self, sparse_variables=variables, sparse_values=self.sparse_values[:, sparse_indices])

    def _add_column(self, column: Column, role: str) -> None:
        if column.kind != "text":
            kind = "percent" if column.is_percent else column.kind
            self._add_dense_variable(column.name, kind, column.values, role)
        elif column.is_free_text:
            self.free_text = self.free_text or column
        else:
            counts, fold_case = count_categories(column)
            levels = list(counts)[:MAX_LEVELS]
            codes = encode_categories(column, levels, fold_case)
            if len(counts) > len(levels):
                codes, levels = np.where(codes == UNKNOWN_CODE, len(levels), codes), [*levels, "(other)"]
            self.categorical_columns.append(
                CategoricalColumn(column.name, levels, np.maximum(codes, MISSING_CODE), role)
            )

    def _add_dense_variable(self, name: str, kind: str, values: Vector, role: str) -> None:
        if np.isinf(values).any():
            values = np.where(np.isinf(values), np.nan, values)
        self.dense_variables.append(Variable(name, _infer_display_kind(kind, values), role))
        self.dense_values.append(np.asarray(values, np.float64))

    def _add_sparse_variables(self, X: Data, features: list[Feature]) -> None:
        """Add the columns of `X`. Words are binarized, so that their means are document frequencies."""
        X = sparse.csr_array(X, dtype=np.float64, copy=True)
        X.eliminate_zeros()
        is_word = np.array([feature.kind == "word" for feature in features], bool)
        scales = np.array([feature.scale for feature in features])
        X.data = np.where(is_word[X.indices], 1, X.data * scales[X.indices])
        self.sparse_variables = [Variable(feature.label, feature.kind) for feature in features]
        self.sparse_values = X


def is_integer_valued(values: Vector) -> bool:
    """Return whether all of `values` are integers, ignoring NaN."""
    return not (np.abs(values - np.rint(values)) > 0).any()


def _infer_display_kind(kind: str, values: Vector) -> str:
    if kind == "date":
        return "date" if is_integer_valued(values) else "datetime"
    if kind == "number":
        minimum, maximum = np.fmin.reduce(values), np.fmax.reduce(values)
        if (minimum, maximum) == (0, 1) and is_integer_valued(values):
            return "flag"
        if YEAR_RANGE[0] <= minimum <= maximum <= YEAR_RANGE[1] and is_integer_valued(values):
            return "year"
    return kind
