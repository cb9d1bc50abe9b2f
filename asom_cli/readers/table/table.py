"""The result of a table reader: named columns whose types are not yet inferred."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asom_cli.errors import InputError, format_suggestion
from asom_cli.numeric.arrays import Vector

ROW_NAMES = "row names"
"""The name given to a nameless first column, which is where pandas and R put their index."""


def compute_name_key(name: str) -> str:
    """Return the key under which column names match, ignoring case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def make_unique_names(header: list[str]) -> list[str]:
    """Return normalized, unique names: `column N` for an empty one, and the suffix `(2)`, `(3)`... for duplicates."""
    names: dict[str, None] = {}
    duplicate_counts: Counter[str] = Counter()
    for number, cell in enumerate(header, 1):
        name = stem = " ".join(unicodedata.normalize("NFC", cell).split()) or f"column {number}"
        while name in names:
            duplicate_counts[stem] += 1
            name = f"{stem} ({duplicate_counts[stem] + 1})"
        names[name] = None
    return list(names)


def format_skipped_note(row_numbers: Collection[int], reason: str) -> list[str]:
    """Return the note on skipped rows, if there are any. It quotes no cell, which could be of a dropped column."""
    if not row_numbers:
        return []
    first, last = min(row_numbers), max(row_numbers)
    rows = f"row {first:,}" if first == last else f"{len(row_numbers):,} rows from row {first:,} to {last:,}"
    return [f"Skipped {rows}, {reason}."]


def _normalize_text_type(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Decode dictionaries, and cast UUIDs and Arrow's other text types to `pa.string()`."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if cells.type in (pa.uuid(), pa.binary(16)):
        texts = [raw and str(UUID(bytes=raw)) for raw in cells.cast(pa.binary(16)).to_pylist()]
        return pa.chunked_array([texts], pa.string())
    return cells.cast(pa.string()) if cells.type in (pa.large_string(), pa.string_view()) else cells


@dataclass
class ImpliedOptions:
    """Column options that a file's format declares. The user's own options take precedence."""

    label: str | None = None
    id: str | None = None
    drop: list[str] = field(default_factory=list)
    describe: list[str] = field(default_factory=list)
    transform: dict[str, str] = field(default_factory=dict)


@dataclass
class Table:
    path: Path
    columns: dict[str, pa.ChunkedArray]
    """Text for CSV files and workbooks; typed for Parquet and npy."""
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    row_numbers: Vector = field(default_factory=lambda: np.zeros(0, int))
    """Each row's number in the file, as a spreadsheet counts: titles, header and empty rows included."""
    kinds: dict[str, str] = field(default_factory=dict)
    """The kinds that the file declares for columns of text cells."""
    implied_options: ImpliedOptions = field(default_factory=ImpliedOptions)
    encoding: str | None = None
    is_compensated: bool | None = None
    """Whether the reader applied an FCS spillover matrix. None for other formats."""
    is_transformed: bool | None = None
    """Whether the markers of an FCS file are already transformed. None for other formats."""
    may_have_totals: bool = True
    """False for a DataFrame, all of whose rows are data."""
    header_checksums: tuple[tuple[int, ...], ...] = ()
    """The `FileLayout.header_checksums` of a text file or sheet. Empty for other formats."""

    def __post_init__(self) -> None:
        if not self.columns or not len(self):
            raise InputError(f"{self.path} has no rows of data. Export it again, with its rows.")
        self.columns = {name: _normalize_text_type(cells) for name, cells in self.columns.items()}
        if not len(self.row_numbers):
            self.row_numbers = np.arange(1, len(self) + 1)
        self._names_by_key = {compute_name_key(name): name for name in reversed(self.columns)}

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def has_column_names(self) -> bool:
        """Whether the file names its columns."""
        return bool(self.header_checksums) or list(self.columns) != make_unique_names(
            [""] * len(self.columns)
        )

    def get_text(self, name: str) -> pa.ChunkedArray:
        """Return the scalar column `name` as trimmed text, with "" for a missing value."""
        cells = self.columns[name]
        if pa.types.is_floating(cells.type):
            # Format integers in full, because Arrow would write 1.2e+11.
            values = cells.to_numpy().astype(float)
            is_integer = (values == np.rint(values)) & (np.abs(values) < 2.0**63)
            integer_texts = pa.array(np.where(is_integer, values, 0).astype(np.int64)).cast(pa.string())
            cells = pc.if_else(
                np.isnan(values), None, pc.if_else(is_integer, integer_texts, cells.cast(pa.string()))
            )
        try:
            return pc.utf8_trim(cells.cast(pa.string()), " \t\r\n\0\xa0").fill_null("")
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InputError(
                f"Column '{name}' has type {cells.type}; ids, labels and categories must be scalars."
            ) from error

    def drop_rows(self, indices: list[int], reason: str) -> Self:
        """Return the table without the rows at `indices`, and with a note that gives `reason`."""
        keep_indices = np.delete(np.arange(len(self)), indices)
        columns = {name: cells.take(keep_indices) for name, cells in self.columns.items()}
        notes = self.notes + format_skipped_note(self.row_numbers[indices].tolist(), reason)
        return replace(self, columns=columns, row_numbers=self.row_numbers[keep_indices], notes=notes)

    def find_column(self, name: str) -> str | None:
        """Return the name of the column that matches `name` by `compute_name_key`, or None."""
        return name if name in self.columns else self._names_by_key.get(compute_name_key(name))

    def require_column(self, name: str, option: str) -> str:
        """Return the column with the name or 1-based number `name`, or raise an InputError that names `option`."""
        if column_name := self.find_column(name):
            return column_name
        if name.isdecimal() and 1 <= int(name) <= len(self.columns):
            return list(self.columns)[int(name) - 1]
        raise InputError(
            f"{option}: {self.path} has no column '{name}'. {format_suggestion(name, self.columns)}"
        )
