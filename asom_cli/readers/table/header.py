"""Header blocks: the consecutive rows above the data that name the columns."""

import re
from dataclasses import dataclass, field
from itertools import accumulate, count, takewhile, zip_longest
from pathlib import Path

import numpy as np

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Vector
from asom_cli.readers.table.row_profile import (
    MAX_PROFILED_COLUMNS,
    Row,
    RowProfile,
    Rows,
    count_nonempty,
    is_numeric,
)

_DATE = re.compile(r"\d+[-/]\d|\d+\.\d+\.\d")
_QUANTITY = re.compile(r"(?=.*\b\d).{,20}")
"""A number with a short affix, such as `150 lb`, `7.9 b` or `Awful-3`."""
_RDB_FORMATS = re.compile(r"\d*s(\t\d*[sdn])+")
"""The row of widths and types in the RDB files of the USGS, such as `5s 15s 20d`."""
_NEIGHBOUR_COUNT = 20
_MIN_RANGE_SAMPLE_SIZE = 6


@dataclass(frozen=True)
class Header:
    names: Row
    row_numbers: range
    """The rows of the block, including rows of units that contribute no name."""
    declarations: list[set[str]] = field(default_factory=list)
    """The type and role that an Orange header declares for each column."""


def infer_header(path: Path, head: Rows, profile: RowProfile, header_row: int | None) -> Header | None:
    """Return the header block among the first rows `head`, or None if the table has no header.

    The block grows from one anchor row (`header_row`, if given): upwards over group names, and downwards
    over units and further names. Its rows are joined only if that distinguishes more columns.
    """
    anchor = header_row or _find_label_row(head, profile) or _find_unlabelled_header_row(path, head, profile)
    if anchor is None:
        return None
    # A title occupies the first two cells at most, and a preamble may be wider than the table.
    group_rows = takewhile(
        lambda n: not header_row and any(head.get(n, [])[2:]) and len(head[n]) <= len(head[anchor]),
        count(anchor - 1, -1),
    )
    start = min(group_rows, default=anchor)
    stop = find_block_stop(head, range(start, anchor + 1), profile)
    blocks = (range(anchor, anchor + 1), range(start, stop))
    candidates = [Header(join_names(head, block), range(block.start, stop)) for block in blocks]
    return max(candidates, key=lambda header: len(set(header.names) - {""}))


def join_names(head: Rows, block: range) -> Row:
    """Return one name per column from the rows `block`. A group name extends over the empty cells to its right."""
    *group_rows, last_row = (_strip_comment_sign(head[row_number]) for row_number in block)
    filled_rows = list(map(_fill_forward, group_rows))
    columns = zip_longest(*group_rows, *filled_rows, last_row, fillvalue="")
    height = len(group_rows)
    return [
        " ".join(dict.fromkeys(filter(None, cells[height:] if cells[-1] else cells[:height])))
        for cells in columns
    ]


def _strip_comment_sign(row: Row) -> Row:
    return [row[0].removeprefix("#").strip() or row[0], *row[1:]]


def _fill_forward(row: Row) -> Row:
    return list(accumulate(row, lambda left, cell: cell or left, initial=""))[1:]


def find_block_stop(head: Rows, block: range, profile: RowProfile) -> int:
    """Return the number of the first row below `block` that is not part of the header.

    A row of numbers belongs to the header only if it is unlike the data and a further header row follows it.
    """
    stop = block.stop
    for row_number in takewhile(head.__contains__, count(block.stop)):
        rows_above = [head[previous_row_number] for previous_row_number in range(block.start, row_number)]
        rows_below = _select_rows_below(head, row_number)
        if _is_subheader(head[row_number], rows_above, rows_below, profile):
            stop = row_number + 1
        elif not _has_atypical_numbers(head[row_number], rows_below, profile):
            break
    return stop


def _select_rows_below(head: Rows, number: int) -> list[Row]:
    return list(head.values())[list(head).index(number) + 1 :]


def _find_label_row(head: Rows, profile: RowProfile) -> int | None:
    """Return the last row that has text in most numeric columns and more distinct cells than any row above."""
    anchor, max_cell_count = None, 0
    for row_number, row in head.items():
        distinct_count = len(set(row) - {""})
        # An empty row separates a table from equally wide metadata above it.
        follows_empty_row = anchor is None and row_number - 1 not in head
        if profile.is_label_row(row) and distinct_count + follows_empty_row > max_cell_count:
            anchor = row_number
        # A comment, or a title with more cells than the table, is the header only if no other row is.
        if not re.match("#.", row[0]) and count_nonempty(row) <= profile.width:
            cell_count = distinct_count if profile.select_labels(row) else count_nonempty(row)
            max_cell_count = max(max_cell_count, cell_count)
    return anchor


def _find_unlabelled_header_row(path: Path, head: Rows, profile: RowProfile) -> int | None:
    """Return the first full row if it is a header although it has no text in most numeric columns.

    Raise InputError if the evidence is inconclusive.
    """
    row_number = next(
        row_number
        for row_number, row in head.items()
        if 2 * count_nonempty(row) > profile.median_nonempty_count
        or (len(row) == profile.width and all(row[1:]) and not row[0])
        or not any(map(profile.is_text, row))
    )
    row, rows_below = head[row_number], _select_rows_below(head, row_number)
    text_count = sum(map(profile.is_text, row[:MAX_PROFILED_COLUMNS]))
    has_names = 2 * _count_recurring_texts(row, rows_below, profile) <= text_count
    # R and pandas leave the cell above their unique row names empty.
    row_names = {other_row[0] for other_row in rows_below} - {""}
    has_empty_corner = not row[0] and all(row[1:]) and len(row_names) == len(rows_below)
    if has_empty_corner or not profile.numeric_indices:
        return row_number if has_empty_corner or has_names else None

    parsed_numbers, neighbours = profile.parse_numbers(row), _parse_neighbours(rows_below, profile)
    labels, has_names = set(profile.select_labels(row)), has_names and text_count > 0
    has_labels = bool(labels)
    is_date = np.array([bool(_DATE.match(cell)) for cell in profile.select_numeric_cells(row)])
    # Years, wavelengths and pandas' default names 0, 1, 2 are arithmetic sequences.
    is_sequence = _is_arithmetic(parsed_numbers) and not any(map(_is_arithmetic, neighbours))
    is_atypical = _has_atypical_numbers(row, rows_below, profile)
    if (
        np.mean(is_date & ~np.isnan(neighbours).all(axis=0)) > 0.5
        or (
            is_sequence
            and (
                has_labels
                or len(parsed_numbers) > 4
                or np.nanmin(parsed_numbers) >= 100
                or parsed_numbers[0] == 0
            )
        )
        or (
            has_labels
            and has_names
            and (is_atypical or len(labels) > 1 or row[0] in labels or np.isnan(parsed_numbers).all())
        )
        or (is_atypical and any(map(profile.is_label_row, rows_below[:2])))
    ):
        return row_number
    if is_atypical or (
        has_names and (has_labels or is_sequence or _is_out_of_range(parsed_numbers, neighbours))
    ):
        raise InputError(
            f"Row {row_number} of {path} ({', '.join(row)[:60]}) may be column names or data. "
            f"Pass --header-row {row_number} for column names, or --header-row 0 for a table without a header."
        )
    return None


def _is_subheader(row: Row, rows_above: list[Row], rows_below: list[Row], profile: RowProfile) -> bool:
    """Return whether `row`, directly below the header rows `rows_above`, contains units or further names."""
    if any(map(is_numeric, row)) or row in rows_above:
        return False
    row = row[:MAX_PROFILED_COLUMNS]
    is_named = list(map(any, zip_longest(*rows_above)))
    new_name_count = sum(
        bool(cell) and not has_name for cell, has_name in zip(row[1:], is_named[1:], strict=False)
    )
    labels = [cell for cell in profile.select_labels(row) if not _QUANTITY.fullmatch(cell)]
    has_only_labels = count_nonempty(row) == count_nonempty(profile.select_numeric_cells(row))
    # In a table of numbers alone, a lone word may be a missing-value token.
    is_distinctive = len(profile.numeric_indices) != len(row) or len(rows_above) > 1
    # One word in all numeric columns beside filled text columns is a missing-value token,
    # unless the row supplies the name of the first column.
    labels_most_columns = len(labels) > max(1, len(profile.numeric_indices) / 2) and (
        has_only_labels or len(set(labels)) > 1 or not is_named[0]
    )
    is_units = labels_most_columns or (has_only_labels and is_distinctive and (bool(labels) or "-" in row))
    # pandas writes the name of the index alone below the rows of a MultiIndex.
    is_index_name = len(rows_above) > 1 and not is_named[0] and not any(row[1:])
    is_rdb_format = _is_rdb_format(row) and not any(map(_is_rdb_format, rows_below[:1]))
    return (new_name_count > 1 and not all(row)) or (
        (is_units or is_index_name or is_rdb_format) and not _count_recurring_texts(row, rows_below, profile)
    )


def _is_rdb_format(row: Row) -> bool:
    return bool(_RDB_FORMATS.fullmatch("\t".join(row)))


def _count_recurring_texts(row: Row, rows_below: list[Row], profile: RowProfile) -> int:
    """Return how many text cells of `row` recur in their column, copies of a header row aside."""
    other_rows = [other_row for other_row in rows_below if other_row != row or not profile.numeric_indices]
    columns = zip_longest(row[:MAX_PROFILED_COLUMNS], *other_rows, fillvalue="")
    return sum(profile.is_text(cell) and cell in cells_below for cell, *cells_below in columns)


def _has_atypical_numbers(row: Row, rows_below: list[Row], profile: RowProfile) -> bool:
    """Return whether the numbers of `row` are all years unlike most rows below, or all out of range."""
    parsed_numbers, neighbours = profile.parse_numbers(row), _parse_neighbours(rows_below, profile)
    return (_are_years(parsed_numbers) and 2 * sum(map(_are_years, neighbours)) < len(neighbours)) or (
        len(neighbours) >= _MIN_RANGE_SAMPLE_SIZE and _is_out_of_range(parsed_numbers, neighbours)
    )


def _parse_neighbours(rows_below: list[Row], profile: RowProfile) -> Vector:
    """Return the numbers of the next rows, of shape (n_rows, n_numeric_columns); one row of NaN if none follows."""
    return np.array(list(map(profile.parse_numbers, rows_below[:_NEIGHBOUR_COUNT] or [[]])))


def _is_out_of_range(numbers: Vector, neighbours: Vector) -> bool:
    """Return whether most columns have a number, and each lies far outside the range of its column."""
    minima, maxima = np.fmin.reduce(neighbours), np.fmax.reduce(neighbours)
    excess = np.abs(numbers - (minima + maxima) / 2) - 3 * (maxima - minima)
    return bool(2 * np.sum(excess > 0) > len(numbers) and not np.any(excess <= 0))


def _are_years(numbers: Vector) -> bool:
    numbers = numbers[~np.isnan(numbers)]
    return len(numbers) > 1 and bool(np.isin(numbers, range(1900, 2100)).all())


def _is_arithmetic(numbers: Vector) -> bool:
    """Return whether `numbers`, after any leading NaN, has a constant nonzero step."""
    numbers = numbers[np.logical_or.accumulate(~np.isnan(numbers))]
    steps = np.diff(numbers)
    return bool(len(steps) > 1 and steps[0] and np.allclose(steps, steps[0])) or [*numbers] == [0, 1]
