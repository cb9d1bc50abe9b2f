"""Conversion of Python arguments to the types that the commands pass."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError
from scipy import sparse
lazy import pandas as pd

from asom_cli.errors import InputError, format_suggestion
from asom_cli.methods.refinement import RefinementRequest
from asom_cli.numeric.validation import check_count
from asom_cli.readers.options import FileOptions
from asom_cli.readers.schema.schema import Schema


def convert_to_source(rows: Any, schema: Schema | None = None) -> Path | pd.DataFrame:
    """Return `rows` as a path or a DataFrame. For prediction, `schema` is that of the model."""
    if isinstance(rows, str | PathLike):
        return Path(rows).expanduser()
    if sparse.issparse(rows):
        raise InputError(
            "Pass a sparse matrix to MapClustering, or save it with scipy.sparse.save_npz and pass the path."
        )
    if schema is not None and _is_single_row(rows, schema):
        rows = [dict(rows)]
    try:
        frame = rows.to_pandas() if hasattr(rows, "to_pandas") else pd.DataFrame(rows)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"The rows must be a DataFrame, an array or a path, not this {type(rows).__name__} ({error})."
        ) from error
    was_fitted_without_header = schema is not None and schema.unnamed_column_count is not None
    if isinstance(frame.columns, pd.RangeIndex) and (
        was_fitted_without_header or isinstance(rows, np.ndarray | list)
    ):
        return frame.set_axis([""] * frame.shape[1], axis=1)
    return frame


def _is_single_row(rows: Any, schema: Schema) -> bool:
    """Return whether `rows` maps the model's column names to scalars, as `frame.iloc[0]` does."""
    if not isinstance(rows, Mapping | pd.Series):
        return False
    return any(column.name in rows and pd.api.types.is_scalar(rows[column.name]) for column in schema.columns)


def parse_file_options(keywords: dict[str, Any], other_options: Iterable[str] = ()) -> FileOptions:
    """Validate `keywords`. The suggestion for a misspelled one also considers `other_options`."""
    try:
        return FileOptions(**{name: value for name, value in keywords.items() if value is not None})
    except ValidationError as error:
        first_error = error.errors()[0]
        name = str(first_error["loc"][0]) if first_error["loc"] else "options"
        if first_error["type"] == "extra_forbidden":
            hint = format_suggestion(name, [*other_options, *FileOptions.model_fields])
            raise InputError(f"There is no option '{name}'. {hint}") from error
        raise InputError(f"{name}: {first_error['msg']}.") from error


def validate_n_clusters(n_clusters: int | None) -> int | None:
    """Return `n_clusters` as a Python int, after checking that it is a positive integer or None."""
    if n_clusters is None:
        return None
    check_count("clusters", n_clusters)
    return int(n_clusters)


def parse_refinement_request(clusters: int | None, merge: Any, split: Any, name: Any) -> RefinementRequest:
    """Normalize the keywords of `Result.refine`."""
    groups = _convert_to_list(merge)
    # A flat list is one group.
    groups = (
        [groups] if groups and _is_cluster_key(groups[0]) else [_convert_to_list(group) for group in groups]
    )
    name_items = name.items() if isinstance(name, Mapping) else _convert_to_list(name)
    names: list[Any] = [
        (index, name_item) if isinstance(name_item, str) else name_item
        for index, name_item in enumerate(name_items)
    ]
    return RefinementRequest(validate_n_clusters(clusters), groups, _convert_to_list(split), names)


def _is_cluster_key(value: Any) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def _convert_to_list(value: Any) -> list[Any]:
    return [value] if _is_cluster_key(value) else list(value)
