"""Parsing a column's cells under a known schema. Each value depends on its own cell alone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Vector
from asom_cli.readers.schema import dates
from asom_cli.readers.schema.cells import DistinctCells
from asom_cli.readers.schema.numbers import ParsedNumbers, cast_plain_numbers, parse_numbers
from asom_cli.readers.schema.schema import ColumnSchema

KIND_NOUNS = {
    "number": "a number",
    "date": "a date",
    "time": "a time of day",
    "vector": "a list of numbers of the column's length",
}
_STORED_TYPES: dict[Callable[[pa.DataType], bool], tuple[str, Callable[[pa.ChunkedArray], Vector]]] = {
    pa.types.is_integer: ("number", lambda cells: _cast_to_floats(cells)),
    pa.types.is_floating: ("number", lambda cells: _cast_to_floats(cells)),
    pa.types.is_decimal: ("number", lambda cells: _cast_to_floats(cells)),
    pa.types.is_duration: ("number", lambda cells: cells.to_numpy() / np.timedelta64(1, "h")),
    pa.types.is_timestamp: ("date", lambda cells: _get_microseconds(cells, pa.timestamp("us")) / 86_400e6),
    pa.types.is_date: ("date", lambda cells: _get_microseconds(cells, pa.timestamp("us")) / 86_400e6),
    pa.types.is_time: ("time", lambda cells: _get_microseconds(cells, pa.time64("us")) / 3_600e6),
    pa.types.is_boolean: ("text", lambda cells: np.zeros(len(cells))),
    lambda _: True: ("other", lambda cells: np.zeros(len(cells))),
}
"""The kind and the conversion of each Arrow type. The first matching entry applies."""
_TEMPORAL_PARSERS = {"date": dates.parse_dates, "time": lambda texts: {"": dates.parse_hours(texts)}}


@dataclass
class ColumnCells:
    """A column's cells, with the intermediate results that inference and parsing share."""

    name: str
    cells: pa.ChunkedArray
    missing_markers: list[str]

    @cached_property
    def plain_numbers(self) -> dict[str, Vector] | None:
        return cast_plain_numbers(self.cells, self.missing_markers)

    @cached_property
    def distinct(self) -> DistinctCells:
        return DistinctCells.from_column(self.cells, self.missing_markers)

    @cached_property
    def numbers(self) -> ParsedNumbers:
        return parse_numbers(self.distinct.texts)

    @cached_property
    def stored_values(self) -> tuple[str, Vector]:
        """The kind and the values of a column whose file stores its type."""
        if self.cells.null_count == len(self.cells):
            return "number", np.full(len(self.cells), np.nan)
        kind, convert = next(
            conversion for matches, conversion in _STORED_TYPES.items() if matches(self.cells.type)
        )
        return kind, convert(self.cells)


@dataclass
class Candidates:
    """A column of numbers, dates or times, before its locale is chosen."""

    values: dict[str, Vector]
    """One value per row under each locale. NaN for missing and invalid cells."""
    may_be_invalid: Vector = field(default_factory=lambda: np.zeros(1, bool))
    """The mask of the cells in which NaN means invalid and not missing. It broadcasts to the rows."""
    has_percent_sign: Vector = field(default_factory=lambda: np.zeros(1, bool))
    """The mask of the cells that are written with "%". It broadcasts to the rows."""

    @cached_property
    def best_locales(self) -> list[str]:
        """The locales that parse the most cells."""
        failure_counts = {
            locale: np.count_nonzero(np.isnan(values)) for locale, values in self.values.items()
        }
        return [locale for locale, count in failure_counts.items() if count == min(failure_counts.values())]

    def find_difference(self, first_locale: str, second_locale: str) -> int | None:
        """Return the index of the first cell that is valid under both locales, with different values."""
        first_values, second_values = self.values[first_locale], self.values.get(second_locale, np.nan)
        return next(
            iter(np.flatnonzero((first_values < second_values) | (first_values > second_values)).tolist()),
            None,
        )


def parse_candidates(
    column: ColumnCells,
    schema: ColumnSchema,
    expected_locale: str | None = None,
    match_unit: Callable[[ParsedNumbers, str | None], Vector] = ParsedNumbers.match_unit,
) -> Candidates:
    """Parse a column of the kind "number", "date" or "time". `match_unit` selects the numbers in an accepted unit.

    The candidates of a numeric text column include `expected_locale`.
    """
    if column.cells.type != pa.string():
        kind, values = column.stored_values
        if kind != schema.kind and not np.isnan(values).all():
            raise InputError(f"holds {column.cells.type}, but the model expects {KIND_NOUNS[schema.kind]}")
        return Candidates({"": values})
    if schema.kind in _TEMPORAL_PARSERS:
        return _expand_candidates(column.distinct, _TEMPORAL_PARSERS[schema.kind](column.distinct.texts))
    if (plain_numbers := column.plain_numbers) and expected_locale in (None, *plain_numbers):
        return Candidates(plain_numbers)
    cells, parsed_numbers = column.distinct, column.numbers
    is_valid = match_unit(parsed_numbers, schema.unit)
    if schema.ignores_annotations:
        is_valid |= parsed_numbers.is_annotated | (
            (parsed_numbers.units != "") & ~parsed_numbers.has_known_unit
        )
    label_indices = pc.index_in(cells.texts, pa.array(list(schema.scale_labels), cells.texts.type))
    label_values = np.array([*schema.scale_labels.values(), np.nan])[label_indices.fill_null(-1).to_numpy()]
    candidates = _expand_candidates(
        cells,
        {
            locale: np.where(is_valid, values, label_values)
            for locale, values in parsed_numbers.candidates.items()
        },
    )
    candidates.has_percent_sign = cells.expand(parsed_numbers.units == "%", False)
    return candidates


def _expand_candidates(cells: DistinctCells, distinct_values: dict[str, Vector]) -> Candidates:
    return Candidates(
        {locale: cells.expand(values) for locale, values in distinct_values.items()}, cells.codes >= 0
    )


def _cast_to_floats(cells: pa.ChunkedArray) -> Vector:
    return cells.cast(pa.float64(), safe=False).to_numpy()


def _get_microseconds(cells: pa.ChunkedArray, arrow_type: pa.DataType) -> Vector:
    return _cast_to_floats(cells.cast(arrow_type, safe=False).cast(pa.int64()))
