"""From a table to a feature matrix: infer the schema, select columns, encode them, and impute missing values."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from asom_cli.errors import InputError, format_name_list
from asom_cli.numeric.arrays import Data, Matrix
from asom_cli.preprocessing import hints
from asom_cli.preprocessing.categories import count_categories, encode_classes, normalize_labels
from asom_cli.preprocessing.dataset import Dataset, Feature, create_features
from asom_cli.preprocessing.encoder_fitting import fit_encoders
from asom_cli.preprocessing.encoders import (
    MAX_NAMED_OUTLIERS,
    CategoricalEncoder,
    EncodedRows,
    Encoder,
    compute_encoded_means,
    encode_columns,
    get_features,
)
from asom_cli.preprocessing.imputation import Imputer, fit_imputer
from asom_cli.preprocessing.order import compute_canonical_order
from asom_cli.preprocessing.outlier_values import reject_sentinel_values
from asom_cli.preprocessing.preprocessor import Preprocessor
from asom_cli.preprocessing.roles import ColumnRoles, assign_roles
from asom_cli.preprocessing.row_scaling import scale_column_rows
from asom_cli.preprocessing.scaling import COMMON_UNIT
from asom_cli.preprocessing.selection import ColumnSelection, select_columns
from asom_cli.preprocessing.usability import describe_imputation
from asom_cli.preprocessing.words import Vocabulary, fit_vocabulary
from asom_cli.readers.limits import check_shape
from asom_cli.readers.options import FileOptions
from asom_cli.readers.schema.application import apply_schema
from asom_cli.readers.schema.column import Column
from asom_cli.readers.schema.expansion import read_text_column
from asom_cli.readers.schema.schema import Schema
from asom_cli.readers.schema.table_inference import build_schema, infer_schema
from asom_cli.readers.schema.typed_table import TypedTable
from asom_cli.readers.table.table import Table

_VARIANCE_BESIDE_TEXT = 0.1
"""Topics account for about this fraction of the words' variance. Columns beside a text get as much, together."""
_MAX_NORMALIZED_LEVELS = 10_000


@dataclass
class TablePreprocessor(Preprocessor[Table]):
    schema: Schema = field(default_factory=Schema)
    encoders: list[Encoder] = field(default_factory=list)
    imputer: Imputer | None = None
    """None if there were too few rows to fit one. Missing values then get the mean."""
    id_name: str | None = None
    text_names: list[str] = field(default_factory=list)
    vocabulary: Vocabulary | None = None
    row_scaling: str = "none"
    row_scaled_names: list[str] = field(default_factory=list)

    @property
    def input_description(self) -> str:
        return "a table"

    @property
    def features(self) -> list[Feature]:
        return get_features(self.encoders) + create_features(
            self.vocabulary.words if self.vocabulary else [], "word"
        )

    def fit_transform(self, content: Table, options: FileOptions) -> Dataset:
        roles = assign_roles(content, options)
        names = [
            name
            for name in content.columns
            if name not in roles.excluded or roles.excluded[name].treatment == "described"
        ]
        typed = infer_schema(content, options, names, roles.category | set(roles.text), roles.keep)
        selection = select_columns(typed, roles, options)
        _validate_selection(typed, selection, roles)
        described_names = set(selection.get_names("described"))
        numbers = {
            name: typed.columns[name][0] for name, schema in typed.schemas.items() if schema.kind == "number"
        }
        checked_names = (selection.encoders.keys() | described_names) - roles.keep
        reject_sentinel_values([column for name, column in numbers.items() if name in checked_names])

        self.encoders, self.id_name, self.text_names = (
            selection.sorted_encoders,
            selection.id_name,
            selection.text_names,
        )
        self.schema = build_schema(typed, selection.encoders.keys() | self.text_names, options)
        columns = typed.get_columns(selection.encoders)
        choices, words = self._fit_features(typed, selection, roles, options)
        encoded = self._encode_columns(typed.table, columns)
        order = None
        if self.encoders:
            order = compute_canonical_order(encoded.X)
            self.imputer = fit_imputer(encoded.X, order)

        data = self._build_dataset(typed, columns, encoded, words, self.id_name)
        data.order = order if self.can_reencode(data) else None
        data.choices, data.treatments = choices, [selection.treatments[name] for name in content.columns]
        described = typed.get_columns([name for name in names if name in described_names])
        data.described += [_normalize_column(column) for column in described.values()]
        used_names = selection.encoders.keys() - roles.keep - set(roles.coordinates)
        data.notes += self._suggest_options(
            [numbers[name] for name in numbers if name in used_names], roles, choices
        )
        if roles.label:
            data.label = roles.label
            data.classes, data.class_names = encode_classes(read_text_column(typed.table, roles.label))
        return data

    def transform(self, content: Table, options: FileOptions) -> Dataset:
        typed = apply_schema(content, options, self.schema)
        columns = typed.get_columns([name for name in typed.columns if name not in self.text_names])
        encoded = self._encode_columns(content, columns)
        words = self.vocabulary.encode(self._join_texts(typed)) if self.vocabulary else None
        id_name = (
            content.require_column(options.id, "--id")
            if options.id
            else content.find_column(self.id_name or "")
        )
        data = self._build_dataset(replace(typed, table=content), columns, encoded, words, id_name)
        if self.id_name and not id_name:
            data.notes.append(f"There is no column '{self.id_name}', so the ids are row numbers.")
        data.notes += encoded.unknown_category_notes
        data.notes += [
            f"{name}: {describe_imputation(count)}." for name, count in encoded.missing_by_column.items()
        ]
        return data

    def get_reading_options(self, options: FileOptions) -> FileOptions:
        header_row = self.schema.header_row if options.header_row is None else options.header_row
        update = {"header_row": header_row, "missing": [*self.schema.missing_markers, *options.missing]}
        return options.model_copy(update=update).with_fitted_layout(self.schema.layout)

    def can_reencode(self, data: Dataset) -> bool:
        """Return whether `reencode` gives `data.X`, so that a result need not store it."""
        return bool(data.columns) and not data.imputed_count and not self.vocabulary

    def reencode(self, data: Dataset) -> Matrix:
        columns = {column.name: column for column in data.columns}
        return encode_columns(self._scale_rows(columns), self.encoders, len(data.ids)).X

    def _fit_features(
        self, typed: TypedTable, selection: ColumnSelection, roles: ColumnRoles, options: FileOptions
    ) -> tuple[dict[str, str], Data | None]:
        """Fit the row scaling, the encoders and the vocabulary. Return the decisions, and the word features."""
        source_names = {
            encoder.name: name for name, encoders in selection.encoders.items() for encoder in encoders
        }
        self.row_scaling, self.row_scaled_names = options.row_scaling, []
        if self.row_scaling != "none":
            self.row_scaled_names = [
                encoder.name
                for encoder in self.encoders
                if _is_quantity(typed, source_names[encoder.name], roles)
            ]
            if len(self.row_scaled_names) < 2:
                raise InputError(
                    f"--row-scaling needs at least 2 numeric columns, but got {len(self.row_scaled_names)}."
                )
        columns = self._scale_rows(typed.get_columns(selection.encoders))
        transforms = {
            name: roles.transforms[source]
            for name, source in source_names.items()
            if source in roles.transforms
        }
        typical_std, choices = fit_encoders(
            self.encoders, columns, options.scaling, transforms, set(self.row_scaled_names)
        )
        for encoder in self.encoders:
            encoder.scale /= roles.weights.get(source_names[encoder.name], 1)
        if self.row_scaled_names:
            choices["Row scaling"] = f"{self.row_scaling}, across {len(self.row_scaled_names):,} columns"
        words = None
        if self.text_names:
            words, self.vocabulary = fit_vocabulary(self._join_texts(typed), str(typed.table.path))
            text_weight = max(roles.weights.get(name, 1) for name in self.text_names)
            for encoder in self.encoders:
                encoder.scale = (
                    encoder.scale
                    * typical_std
                    * text_weight
                    * (len(self.encoders) / _VARIANCE_BESIDE_TEXT) ** 0.5
                )
            summary = f"tf-idf of {words.shape[1]:,} words in {format_name_list(self.text_names)}"
            choices = {"Features": summary} | (choices if self.encoders else {})
        used_names = selection.encoders.keys() | self.text_names
        if weights := [
            f"{name} × {weight:g}" for name, weight in roles.weights.items() if name in used_names
        ]:
            choices["Weights"] = format_name_list(weights)
        return choices, words

    def _scale_rows(self, columns: dict[str, Column]) -> dict[str, Column]:
        return scale_column_rows(columns, self.row_scaled_names, self.row_scaling)

    def _encode_columns(self, table: Table, columns: dict[str, Column]) -> EncodedRows:
        check_shape(table.path, len(table), sum(len(encoder.means) for encoder in self.encoders))
        return encode_columns(self._scale_rows(columns), self.encoders, len(table))

    def _join_texts(self, typed: TypedTable) -> list[str]:
        columns = (typed.columns[name][0].get_texts() for name in self.text_names)
        return ["\n".join(texts) for texts in zip(*columns, strict=True)]

    def _build_dataset(
        self,
        typed: TypedTable,
        columns: dict[str, Column],
        encoded: EncodedRows,
        words: Data | None,
        id_name: str | None,
    ) -> Dataset:
        table, X, incomplete_indices = typed.table, encoded.X, np.flatnonzero(encoded.missing_counts)
        if self.imputer:
            self.imputer.impute(X, incomplete_indices)
        else:
            incomplete = X[incomplete_indices]
            X[incomplete_indices] = np.where(
                np.isnan(incomplete), compute_encoded_means(self.encoders), incomplete
            )
        features = self.features
        feature_names = {feature.name for feature in features if feature.kind != "word"}
        categorical = {
            encoder.name: encoder for encoder in self.encoders if isinstance(encoder, CategoricalEncoder)
        }
        data = Dataset(
            table.path.name,
            X,
            features,
            np.arange(len(table)),
            notes=table.notes
            + [note for name, note in typed.notes.items() if name != id_name]
            + _describe_outlier_values(encoded, columns),
            columns=[
                _normalize_column(columns[name], categorical.get(name))
                for name in columns
                if name in feature_names
            ],
            cells=pa.table(table.columns),
            skipped_indices=typed.skipped_indices,
            imputed_count=sum(encoded.missing_by_column.values()),
            is_empty=encoded.missing_counts == len(self.encoders),
            has_outlier_value=encoded.has_outlier_value,
            clipping_distance=encoded.clipping_distance,
        )
        data.ids = table.get_text(id_name).to_numpy() if id_name else data.row_indices + 1
        if words is not None:
            data.X = sparse.hstack([sparse.csr_array(X), words], "csr", np.float32)
            data.described = [replace(typed.columns[name][0], is_free_text=True) for name in self.text_names]
            data.is_empty &= np.diff(words.indptr) == 0
        return data

    def _suggest_options(
        self, numbers: list[Column], roles: ColumnRoles, choices: dict[str, str]
    ) -> list[str]:
        suggestions = (
            (hints.suggest_categories, numbers, choices.get("Scaling") != COMMON_UNIT),
            (
                hints.suggest_dropping_ids,
                [column for column in numbers if column.name not in roles.requested],
                True,
            ),
            (hints.suggest_coordinates, numbers, not roles.coordinates),
            (hints.suggest_row_scaling, numbers, not self.row_scaled_names),
        )
        return [
            note for suggest, columns, is_relevant in suggestions if is_relevant for note in suggest(columns)
        ]


def _is_quantity(typed: TypedTable, name: str, roles: ColumnRoles) -> bool:
    return typed.schemas[name].kind in ("number", "vector") and name not in roles.coordinates


def _validate_selection(typed: TypedTable, selection: ColumnSelection, roles: ColumnRoles) -> None:
    if not selection.encoders and not selection.text_names:
        treatments = list(selection.treatments.values())[:10]
        raise InputError(
            f"{typed.table.path} has no usable column: it needs numbers, dates, categories or text that vary."
            + "".join(f"\n  {treatment.name}: {treatment.reason}" for treatment in treatments)
        )
    for name in roles.named_transforms:
        if (treatment := selection.treatments[name]).treatment != "number":
            raise InputError(
                f"--transform applies to numeric features, and '{name}' is not one "
                f"({treatment.treatment}: {treatment.reason}). Remove the option."
            )


def _normalize_column(column: Column, encoder: CategoricalEncoder | None = None) -> Column:
    """Return `column` with NaN for infinite values, and with one label per category."""
    if column.kind != "text":
        is_infinite = np.isinf(column.values)
        return (
            replace(column, values=np.where(is_infinite, np.nan, column.values))
            if is_infinite.any()
            else column
        )
    if encoder:
        return normalize_labels(column, encoder.categories, encoder.folds_case)
    if len(column.levels) > _MAX_NORMALIZED_LEVELS:
        return column
    return normalize_labels(column, [], count_categories(column)[1])


def _describe_outlier_values(encoded: EncodedRows, columns: dict[str, Column]) -> list[str]:
    if not (row_count := np.count_nonzero(encoded.has_outlier_value)):
        return []
    cells = []
    for name, index in encoded.outlier_cells[:MAX_NAMED_OUTLIERS]:
        value = f" = {columns[name].values[index]:.12g}" if columns[name].kind == "number" else ""
        cells.append(f"{name}{value} in row {columns[name].row_numbers[index]}")
    return [
        f"{row_count:,} {'rows have' if row_count > 1 else 'row has'} an outlier value, clipped for clustering. "
        f"Check {'; '.join(cells)}{' and others' if row_count > MAX_NAMED_OUTLIERS else ''}."
    ]
