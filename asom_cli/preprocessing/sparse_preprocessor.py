"""A sparse matrix as samples. It stays sparse: columns are scaled and never centred."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Data, Labels, Vector
from asom_cli.preprocessing.categories import create_category_column, encode_classes
from asom_cli.preprocessing.dataset import Dataset, Feature, create_features
from asom_cli.preprocessing.preprocessor import Preprocessor
from asom_cli.preprocessing.row_scaling import scale_sparse_rows
from asom_cli.preprocessing.scaling import COMMON_UNIT, MIXED_UNITS, compute_scale_and_offset, has_common_unit
from asom_cli.preprocessing.words import compute_idf, weight_counts
from asom_cli.readers.limits import MAX_CLASSES, MAX_SPARSE_COLUMNS
from asom_cli.readers.matrices import SparseRows
from asom_cli.readers.options import COLUMN_OPTIONS, FileOptions


@dataclass
class SparsePreprocessor(Preprocessor[SparseRows]):
    column_indices: Labels = field(default_factory=lambda: np.zeros(0, int))
    """The columns that had a non-zero value."""
    scale: Vector = field(default_factory=lambda: np.zeros(0))
    idf: Vector | None = None
    """Set if the values are weighted as word counts."""
    column_count: int | None = None
    """The fitted matrix's width. None for an svmlight file, which is only as wide as its highest index."""
    column_names: list[str] | None = None
    """The names of `column_indices`, by which a matrix with names is matched."""
    row_scaling: str = "none"

    @property
    def input_description(self) -> str:
        return "a sparse matrix"

    @property
    def features(self) -> list[Feature]:
        names = self.column_names or [f"feature {index}" for index in self.column_indices.tolist()]
        if self.idf is not None:
            return create_features(names, "word")
        return [Feature(name, scale=scale) for name, scale in zip(names, self.scale.tolist(), strict=True)]

    def fit_transform(self, content: SparseRows, options: FileOptions) -> Dataset:
        self.reject_options(options, COLUMN_OPTIONS)
        matrix, scaling, self.row_scaling = content.matrix, str(options.scaling), options.row_scaling
        self.column_indices = np.unique(matrix.indices[matrix.data != 0])
        if not 0 < len(self.column_indices) <= MAX_SPARSE_COLUMNS:
            raise InputError(
                f"{content.path} has values in {len(self.column_indices):,} columns; "
                f"1 to {MAX_SPARSE_COLUMNS:,} are required."
            )
        self.column_count = matrix.shape[1] if content.targets is None else None
        self.column_names = content.feature_names and [
            content.feature_names[index] for index in self.column_indices
        ]
        X = scale_sparse_rows(_select_columns(matrix, self.column_indices), self.row_scaling)
        self.scale = np.ones(X.shape[1])
        if scaling == "auto" and self.row_scaling != "none":
            scaling = COMMON_UNIT
        elif scaling == "auto" and _is_word_counts(X):
            self.idf, scaling = compute_idf(X), "tf-idf (the values look like word counts)"
        elif scaling == "auto" and X.nnz < X.shape[0] * X.shape[1] / 2:
            scaling = "none (scaling sparse columns would emphasize the rarest)"
        elif scaling != "none":
            self.scale, scaling = _fit_scale(X, scaling)
        data = self._build_dataset(content, X)
        data.choices["Scaling"] = scaling
        if self.row_scaling != "none":
            data.choices["Row scaling"] = self.row_scaling
        if content.targets is not None:
            _set_classes(data, content.targets)
        return data

    def transform(self, content: SparseRows, options: FileOptions) -> Dataset:
        self.reject_options(options, COLUMN_OPTIONS)
        matrix = content.matrix
        if self.column_names and content.feature_names:
            indices = {name: index for index, name in enumerate(content.feature_names)}
            if absent := [name for name in self.column_names if name not in indices]:
                raise InputError(
                    f"{content.path} is missing {len(absent):,} of the model's features, such as '{absent[0]}'."
                )
            X = sparse.csr_array(matrix[:, [indices[name] for name in self.column_names]])
        elif content.targets is None and self.column_count not in (None, matrix.shape[1]):
            raise InputError(
                f"{content.path} has {matrix.shape[1]:,} columns, and the model was fitted on {self.column_count:,}."
            )
        else:
            X = _select_columns(matrix, self.column_indices)
        ignored_count = matrix.nnz - X.nnz
        data = self._build_dataset(content, scale_sparse_rows(X, self.row_scaling))
        if ignored_count:
            data.notes.append(
                f"Ignored {ignored_count:,} values in columns that were empty in the fitted data."
            )
        return data

    def _build_dataset(self, content: SparseRows, X: Data) -> Dataset:
        ids = np.arange(1, X.shape[0] + 1) if content.ids is None else content.ids
        if self.idf is not None:
            X.eliminate_zeros()
            X = weight_counts(X, self.idf)
            return Dataset(content.path.name, X, self.features, ids, is_empty=np.diff(X.indptr) == 0)
        X.data /= self.scale[X.indices]
        return Dataset(content.path.name, X, self.features, ids)


def _is_word_counts(X: Data) -> bool:
    """Return whether the values are small non-negative integers, in a few of many columns."""
    is_very_sparse = X.shape[1] >= 200 and X.nnz < X.shape[0] * X.shape[1] / 10
    return bool(
        is_very_sparse and X.data.min() >= 0 and not (X.data % 1).any() and np.mean(X.data <= 2) >= 0.5
    )


def _fit_scale(X: Data, scaling: str) -> tuple[Vector, str]:
    """Return each column's divisor, and the description of the scaling."""
    low, high, mean = X.min(axis=0).toarray(), X.max(axis=0).toarray(), X.mean(axis=0)
    if scaling == "auto" and has_common_unit(low, high):
        return np.ones(len(mean)), COMMON_UNIT
    std = np.sqrt(np.maximum(X.power(2).mean(axis=0) - mean**2, 0))
    scale = compute_scale_and_offset("standard" if scaling == "auto" else scaling, mean, std, low, high)[0]
    return np.where((low == high) | (scale == 0), 1, scale), MIXED_UNITS if scaling == "auto" else scaling


def _set_classes(data: Dataset, targets: Vector) -> None:
    if (targets == np.rint(targets)).all() and 1 < len(np.unique(targets)) <= min(
        MAX_CLASSES, len(targets) / 2
    ):
        data.classes, data.class_names = encode_classes(
            create_category_column("target", targets.astype(np.int64))
        )
    else:
        data.notes.append(
            "The targets are not used: they are several labels per line, or do not look like classes."
        )


def _select_columns(matrix: Data, column_indices: Labels) -> Data:
    """Return the columns `column_indices`, without allocating by the matrix's width: hashed indices reach 2³¹."""
    positions = np.minimum(np.searchsorted(column_indices, matrix.indices), len(column_indices) - 1)
    is_selected = column_indices[positions] == matrix.indices
    indptr = np.concatenate([[0], np.cumsum(is_selected)])[matrix.indptr]
    csr_arrays = matrix.data[is_selected], positions[is_selected].astype(np.int32), indptr.astype(np.int32)
    return sparse.csr_array(csr_arrays, (matrix.shape[0], len(column_indices)))
