"""Extraction of the table from a grid. Each non-empty row is data, header, or skipped with a note."""

from dataclasses import replace
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Vector
from asom_cli.readers.options import FileLayout, FileOptions
from asom_cli.readers.table.fitted_header import compute_cell_checksums, find_fitted_block_stop, locate_header
from asom_cli.readers.table.grid import SEPARATORS, Grid
from asom_cli.readers.table.header import Header, find_block_stop, infer_header
from asom_cli.readers.table.orange import apply_declarations, parse_orange_header
from asom_cli.readers.table.row_profile import Row, RowProfile, Rows
from asom_cli.readers.table.table import (
    ROW_NAMES,
    Table,
    compute_name_key,
    format_skipped_note,
    make_unique_names,
)

EDGE_ROW_COUNT = 60
"""The number of rows at each end of a grid that are searched for the header, titles and footers."""
_PROFILE_ROW_COUNT = 20


def extract_table(grid: Grid, options: FileOptions) -> Table:
    """Return the table in `grid`, without titles, empty rows, margins, comments and footers."""
    path, width = grid.path, grid.cells.num_columns
    regular_numbers = grid.row_numbers[~np.isin(grid.row_numbers, grid.find_equal_rows([""] * width))]
    if not len(regular_numbers):
        raise InputError(f"{path} is empty. Export it again.")
    ragged_numbers = np.array(list(grid.ragged_rows), int)
    row_numbers = np.sort(np.append(regular_numbers, ragged_numbers), stable=True)
    head = grid.get_rows(row_numbers[: EDGE_ROW_COUNT + len(grid.ragged_rows) + (options.header_row or 0)])
    if options.header_row and options.header_row not in head:
        raise InputError(
            f"--header-row must name a non-empty row, but row {options.header_row} of {path} is empty."
        )
    header, profile = _find_header(grid, head, regular_numbers, options)
    body_numbers = row_numbers[row_numbers >= header.row_numbers.stop]
    skipped_rows = _find_non_data_rows(grid, head, header, body_numbers, profile)
    data_numbers = body_numbers[~np.isin(body_numbers, np.concatenate(list(skipped_rows.values())))]
    if not len(data_numbers):
        raise InputError(f"{path} has a header and no rows of data. Export it again, with its rows.")
    first_number = header.row_numbers.start if header.names else data_numbers[0]
    if not options.separator and (
        alternative := _find_alternative_separator(grid, head, first_number, data_numbers[0])
    ):
        raise InputError(
            f"{path} has a row of one cell above rows that {grid.separator!r} splits into {width}. Pass "
            f"--separator {alternative!r} if {grid.separator!r} is a decimal mark or separates a list within a cell, "
            f"or else --separator {grid.separator!r}."
        )
    if number := min(ragged_numbers[np.isin(ragged_numbers, data_numbers)], default=0):
        row = grid.ragged_rows[number]
        raise InputError(
            f"Row {number:,} of {path} has {len(row)} cells where the others have {width}: "
            f"{' | '.join(row)[:80]!r}. Correct the row, or pass --separator if the cells are split incorrectly."
        )

    notes = grid.notes + [
        note for reason, numbers in skipped_rows.items() for note in format_skipped_note(numbers, reason)
    ]
    if not header.row_numbers and options.header_row != 0:
        notes.append("The table has no header row.")
    first, last = data_numbers[[0, -1]]
    if empty_count := last - first - np.ptp(np.searchsorted(body_numbers, [first, last])):
        notes.append(f"Empty rows skipped among the data, which row numbers do not count: {empty_count:,}.")
    columns = _name_columns(grid, header.names, grid.select_cells(data_numbers), options)
    checksums = tuple(compute_cell_checksums(head.get(number, [])) for number in header.row_numbers)
    table = Table(path, columns, notes, grid.separator, data_numbers, header_checksums=checksums)
    return apply_declarations(
        table, dict(zip(make_unique_names(header.names), header.declarations, strict=False))
    )


def _find_alternative_separator(
    grid: Grid, head: Rows, first_number: int, first_data_number: int
) -> str | None:
    """Return another separator under which an unsplit row above the table would be its header."""
    if (grid.separator, grid.cells.num_columns, len(head.get(first_data_number - 1, []))) == (",", 2, 1):
        return ";"
    has_unsplit_row = len(head.get(first_number - 1, [])) == 1 < grid.cells.num_columns
    lines = ["".join(row) for number, row in head.items() if number >= first_number - 1]
    common_separators = set(SEPARATORS).intersection(*lines) - {grid.separator}
    return min(common_separators, default=None) if has_unsplit_row else None


def _find_header(
    grid: Grid, head: Rows, regular_numbers: Vector, options: FileOptions
) -> tuple[Header, RowProfile]:
    """Return the header, which has no names and no rows if there is none, and the profile of the data rows."""
    layout, no_header = options.fitted_layout, Header([], range(1, 1))
    profile = _profile_rows(grid, regular_numbers, options)
    if layout and layout.column_names and options.header_row != 0:
        return _find_fitted_header(head, profile, layout, options.header_row)
    if layout or options.header_row == 0:
        # A model without column names matches by position, so the row `header_row` is only skipped.
        return replace(no_header, row_numbers=range(1, (options.header_row or 0) + 1)), profile
    orange_header = parse_orange_header(head) if options.header_row in (None, 1) else None
    return orange_header or infer_header(grid.path, head, profile, options.header_row) or no_header, profile


def _find_fitted_header(
    head: Rows, profile: RowProfile, layout: FileLayout, header_row: int | None
) -> tuple[Header, RowProfile]:
    """Return the header and `profile` as the fitted file determines them, whatever the new rows hold."""
    header = locate_header(head, layout.column_names, header_row)
    numeric_keys = set(map(compute_name_key, layout.numeric_column_names))
    keys = map(compute_name_key, make_unique_names(header.names))
    offset = max(0, profile.width - len(header.names))  # R writes no name above its row names.
    numeric_indices = tuple(index for index, key in enumerate(keys, offset) if key in numeric_keys)
    profile = replace(profile, numeric_indices=numeric_indices)
    if layout.header_checksums is None:
        stop = find_block_stop(head, header.row_numbers, profile)
    else:
        stop = find_fitted_block_stop(head, header.row_numbers, layout.header_checksums)
    return replace(header, row_numbers=range(header.row_numbers.start, stop)), profile


def _profile_rows(grid: Grid, row_numbers: Vector, options: FileOptions) -> RowProfile:
    """Profile a sample from the middle of `row_numbers`, away from titles and footers."""
    margin = len(row_numbers) // 6
    sample_numbers = row_numbers[len(row_numbers) // 2 - margin : len(row_numbers) - margin]
    sample = grid.get_rows(sample_numbers[:_PROFILE_ROW_COUNT])
    return RowProfile.from_sample(list(sample.values()), options.missing)


def _find_non_data_rows(
    grid: Grid, head: Rows, header: Header, body_numbers: Vector, profile: RowProfile
) -> dict[str, list[int]]:
    """Return the numbers of the non-empty rows that are neither data nor the first header row, by reason."""
    block = [number for number in header.row_numbers if number in head]
    titles = [number for number in head if number < block[0]] if block else _find_annotations(head, profile)
    # In a table without numbers, and under a header of numbers, a data row can equal the header.
    repeated_headers = {
        copy_number
        for number in block
        if profile.numeric_indices and len(head[number]) == profile.width > 1
        if any(map(profile.is_text, head[number]))
        for copy_number in grid.find_equal_rows(head[number]).tolist()
    }
    comments = {number for number, row in grid.ragged_rows.items() if row[0].lstrip().startswith("#")}
    tail = grid.get_rows(body_numbers[body_numbers > max(titles, default=0)][-EDGE_ROW_COUNT:])
    footers = _find_annotations(dict(reversed(tail.items())), profile)
    non_body_rows = {*titles, *block, *footers}
    return {
        "above the table": titles,
        "read as part of the header": block[1:],
        "as comments": list(comments - non_body_rows),
        "repeating the header": list(repeated_headers - non_body_rows),
        "below the table": footers,
    }


def _find_annotations(rows: Rows, profile: RowProfile) -> list[int]:
    """Return the numbers of the titles or footers among `rows`, which are ordered from the grid's edge inwards.

    A row that could also be data counts only if an empty row separates it from the table.
    """
    numbers = list(rows)
    is_separated = np.abs(np.diff(numbers)) > 1
    # In a double-spaced file an empty row separates nothing.
    is_separated &= 2 * is_separated.sum() <= len(numbers)
    candidates = list(takewhile(profile.may_be_annotation, rows.values()))
    is_confirmed = is_separated[: len(candidates)] | np.array(
        list(map(profile.is_annotation, candidates[: len(is_separated)])), bool
    )
    return numbers[: np.flatnonzero(is_confirmed).max(initial=-1) + 1]


def _name_columns(
    grid: Grid, names: Row, cells: pa.Table, options: FileOptions
) -> dict[str, pa.ChunkedArray]:
    """Return the columns by name. Under a header, the empty and nameless columns of a margin are omitted."""
    width = cells.num_columns

    def has_values(index: int) -> bool:
        return pc.index(pc.equal(cells.column(index), ""), False).as_py() >= 0

    if not names:
        return dict(zip(make_unique_names([""] * width), cells.columns, strict=True))
    if names[0] == "#" and len(names) == width + 1:
        names = names[1:]  # NumPy writes its header as a comment.
    if len(names) == width - 1 and has_values(width - 1):
        names = ["", *names]  # R writes no name above its row names.
    if any(names[width:]) or any(map(has_values, range(len(names), width))):
        raise InputError(
            f"{grid.path} has {len(names)} column names, and {width} cells in a row. "
            "Correct the header, or pass --separator or --header-row."
        )
    names = (names + [""] * width)[:width]
    layout = options.fitted_layout or FileLayout(header_checksums=())
    if layout.header_checksums is None:
        # Models before format 3 numbered the nameless columns without the empty ones.
        indices = [index for index, name in enumerate(names) if name or has_values(index)]
        names, cells = [names[index] for index in indices], cells.select(indices)
    fitted_keys = set(map(compute_name_key, layout.column_names))
    indices = [
        index
        for index, name in enumerate(make_unique_names(names))
        if names[index] or name in fitted_keys or has_values(index)
    ]
    names[indices[0]] = names[indices[0]] or ROW_NAMES
    column_names = make_unique_names(names)
    return {column_names[index]: cells.column(index) for index in indices}
