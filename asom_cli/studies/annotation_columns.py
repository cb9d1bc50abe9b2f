"""The columns of a user's table that hold `SampleAnnotations`."""

from pathlib import Path
from typing import Any

import numpy as np

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Vector
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.preprocessing.inputs import create_preprocessor
from asom_cli.preprocessing.preprocessor import Preprocessor
from asom_cli.preprocessing.roles import match_columns
from asom_cli.readers.matrices import SparseRows
from asom_cli.readers.options import FileOptions
from asom_cli.readers.schema.column import Column
from asom_cli.readers.table.table import Table
from asom_cli.studies.annotations import SampleAnnotations

_OPTION_BY_ROLE = {"coefficients": "--coefficients", "group": "dataset.group", "order_by": "dataset.order_by"}
_FEATURE_OPTIONS = ("use", "text", "weight", "coordinates")


def preprocess_annotated(
    content: Table | SparseRows | Path, options: FileOptions, **column_by_role: str | None
) -> tuple[Preprocessor[Any], Dataset, SampleAnnotations]:
    """Fit a preprocessor on `content`, without the columns that `column_by_role` names.

    The keys of `column_by_role` are fields of `SampleAnnotations`. Only the values of non-empty rows are validated.
    """
    preprocessor = create_preprocessor(content)
    requested = {role: name for role, name in column_by_role.items() if name is not None}
    if not requested:
        return preprocessor, preprocessor.fit_transform(content, options), SampleAnnotations()
    if not isinstance(content, Table):
        raise InputError(
            f"{_OPTION_BY_ROLE[min(requested)]} requires a table, not {preprocessor.input_description}."
        )
    names = {role: _resolve_column(content, options, role, name) for role, name in requested.items()}
    dataset = preprocessor.fit_transform(content, _describe_columns(content, options, names))
    columns = {column.name: column for column in dataset.described}
    values = {
        role: _convert_column(role, name, columns.get(name), ~dataset.is_empty)
        for role, name in names.items()
    }
    # Subject ids may be sensitive, so they reach the results only if the user describes them.
    if (group := names.get("group")) and group not in match_columns(content, options.describe, "--describe"):
        dataset.described = [column for column in dataset.described if column.name != group]
    return preprocessor, dataset, SampleAnnotations(**values)


def _resolve_column(table: Table, options: FileOptions, role: str, name: str) -> str:
    """Return the table's name of the column `name`. Raise InputError if another option conflicts with `role`."""
    name = table.require_column(name, _OPTION_BY_ROLE[role])
    entries = {option: getattr(options, option) for option in _FEATURE_OPTIONS}
    for option, patterns in (entries | {"label": [options.label] if options.label else []}).items():
        if match_columns(table, patterns, f"--{option}").get(name):
            raise InputError(
                f"Column '{name}' is in both {_OPTION_BY_ROLE[role]} and --{option}. Name it in one option only."
            )
    if match_columns(table, options.drop, "--drop").get(name):
        raise InputError(
            f"Column '{name}' of {_OPTION_BY_ROLE[role]} is not a feature. Remove it from --drop."
        )
    return name


def _describe_columns(table: Table, options: FileOptions, names: dict[str, str]) -> FileOptions:
    """Return `options` with the columns `names` parsed into `Dataset.described`. A group is parsed as text."""
    is_id_annotated = options.id and table.require_column(options.id, "--id") in names.values()
    update = {
        "describe": [*options.describe, *names.values()],
        "category": [*options.category, *([names["group"]] if "group" in names else [])],
        "id": None if is_id_annotated else options.id,
    }
    return options.model_copy(update=update)


def _convert_column(role: str, name: str, column: Column | None, is_used: Vector) -> Vector:
    """Return the values of `column`, which is None if it has no scalar type."""
    option = _OPTION_BY_ROLE[role]
    kinds = {"coefficients": ("number",), "group": ("text",), "order_by": ("number", "date", "time")}[role]
    if column is None or column.kind not in kinds:
        raise InputError(f"{option}: column '{name}' must have values of type {' or '.join(kinds)}.")
    is_invalid, constraint = column.missing_mask, "a value"
    if role == "coefficients":
        is_invalid, constraint = ~(column.values > 0), "a positive number"
    if len(invalid_indices := np.flatnonzero(is_invalid & is_used)):
        raise InputError(
            f"{option}: column '{name}' must have {constraint} in every row. Invalid rows: "
            f"{len(invalid_indices):,}; the first is row {column.row_numbers[invalid_indices[0]]}."
        )
    if column.kind == "text":
        return np.unique(np.array(column.levels, object), return_inverse=True)[1][column.values]
    return column.values
