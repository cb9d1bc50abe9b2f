"""Splitting of delimited UTF-8 text into a grid of cells, with Arrow."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from asom_cli.errors import InputError
from asom_cli.readers.limits import check_shape
from asom_cli.readers.table.aligned import convert_whitespace_to_tabs
from asom_cli.readers.table.fitted_header import locate_header
from asom_cli.readers.table.grid import Grid
from asom_cli.readers.table.row_profile import Row, Rows, count_nonempty

_HEAD_BYTES = 4_000_000
_HEAD_LINE_COUNT = 1100
_MAX_RAGGED_ROWS = 2000


def read_head_lines(data: bytes) -> list[str]:
    """Return the first complete lines of `data`, with their line ends."""
    text = io.TextIOWrapper(io.BytesIO(data[:_HEAD_BYTES]), "utf-8", errors="ignore", newline="")
    lines = list(islice(text, _HEAD_LINE_COUNT))
    return lines[:-1] if len(data) > _HEAD_BYTES and len(lines) > 1 else lines


def normalize_delimiters(data: bytes, separator: str) -> tuple[bytes, str]:
    """Return `data` in a form that Arrow can split, and the single character that then delimits its cells."""
    if not data.endswith((b"\n", b"\r")):
        data = data.rstrip(b"\x1a") + b"\n"  # 0x1A is the end-of-file marker of DOS.
    if separator == " ":
        return convert_whitespace_to_tabs(data), "\t"
    if len(separator) > 1:
        return data.replace(separator.encode(), b"\t"), "\t"
    # Arrow recognizes a quote only directly after the separator. A doubled quote before text is an escaped one.
    escaped_separator = re.escape(separator.encode())
    if re.search(escaped_separator + rb' "[^"]', data[:100_000]):
        data = re.sub(rb'(?<=%b) (?="(?!"[^%b\r\n]))' % (escaped_separator, escaped_separator), b"", data)
    return data, separator


def parse_head(data: bytes, delimiter: str, is_quoted: bool = True) -> Rows:
    """Return the first non-empty rows of `data`."""
    rows = enumerate(_parse_lines(read_head_lines(data), delimiter, is_quoted), 1)
    return {row_number: row for row_number, row in rows if "".join(row).strip()}


def parse_grid(path: Path, data: bytes, separator: str, column_names: tuple[str, ...]) -> Grid:
    """Split `data` into cells. `column_names` are those of the fitted file during `predict`, and else empty."""
    data, delimiter = normalize_delimiters(data, separator)
    is_quoted = b'"' in data
    try:
        grid = _split_cells(path, data, delimiter, is_quoted, column_names)
        has_multiline_cells = is_quoted and _count_lines(data) > grid.row_numbers.max(initial=0)
        if has_multiline_cells and (row_number := _find_unmatched_quote(grid, delimiter)):
            grid = _split_cells(path, data, delimiter, False, column_names)
            grid.notes.append(
                f"Row {row_number:,} has an unmatched quote, so quotes were read as literal characters."
            )
            if max(grid.ragged_rows, default=0) >= row_number:
                raise InputError(
                    f"Row {row_number:,} of {path} has an unclosed quote, which merges the following rows into one "
                    "cell. Close the quote."
                )
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(
            f"Cannot split {path} into cells: {error}. Check for an unclosed quote, or pass --separator."
        ) from error
    grid.separator = separator
    return grid


def _parse_lines(lines: list[str], delimiter: str, is_quoted: bool) -> list[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    return list(
        csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE)
    )


def _count_lines(data: bytes) -> int:
    """Count line ends in cache-sized chunks, which is several times as fast as `bytes.count`."""
    chunks = np.array_split(np.frombuffer(data, np.uint8), len(data) // 2**18 + 1)
    return max(sum(int(np.count_nonzero(chunk == line_end)) for chunk in chunks) for line_end in b"\r\n")


def _count_row_widths(head: Rows, column_names: tuple[str, ...]) -> Counter[int]:
    """Count the rows of each width. With `column_names`, only rows that could be data under their header count."""
    rows = {row_number: row for row_number, row in head.items() if not row[0].startswith("# ")}
    if column_names and head:
        header = locate_header(head, column_names)
        min_width = count_nonempty(header.names) - (header.names[0] == "#")
        body = [row for n, row in rows.items() if n >= header.row_numbers.stop and len(row) >= min_width]
        return Counter(map(len, body or [header.names]))
    return Counter(map(len, rows.values()))


def _split_cells(
    path: Path, data: bytes, delimiter: str, is_quoted: bool, column_names: tuple[str, ...]
) -> Grid:
    width_counts = _count_row_widths(parse_head(data, delimiter, is_quoted), column_names)
    width = max(width_counts, key=lambda candidate: candidate * width_counts[candidate], default=1)
    lines = read_head_lines(data)
    check_shape(path, len(data) * len(lines) // max(1, sum(map(len, lines))), width)
    names = list(map(str, range(width)))
    invalid_rows: list[pyarrow.csv.InvalidRow] = []

    def record_invalid_row(row: pyarrow.csv.InvalidRow) -> str:
        invalid_rows.append(row)
        return "skip" if len(invalid_rows) < _MAX_RAGGED_ROWS or not row.text.strip() else "error"

    def read_cells(use_threads: bool) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2 * _HEAD_BYTES, use_threads=use_threads),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char=is_quoted and '"',
                # Threads can split the file at any line end, unless quotes occur beyond its head.
                newlines_in_values=is_quoted and (not use_threads or data.find(b'"', _HEAD_BYTES) >= 0),
                ignore_empty_lines=False,
                # Arrow numbers invalid rows only on a single thread.
                invalid_row_handler=None if use_threads else record_invalid_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )

    if len(data) > 2 * _HEAD_BYTES and len(width_counts) == 1:
        with suppress(pa.ArrowInvalid):
            cells = read_cells(use_threads=True)
            return Grid(path, cells, np.arange(1, len(cells) + 1))
    cells = read_cells(use_threads=False)
    all_numbers = np.arange(1, len(cells) + len(invalid_rows) + 1)
    padding = f' \t\xa0"{delimiter}'
    ragged_rows = {
        row.number: _parse_lines([row.text], delimiter, is_quoted)[0]
        for row in invalid_rows
        if row.text.strip(padding)
    }
    return Grid(path, cells, np.delete(all_numbers, [row.number - 1 for row in invalid_rows]), ragged_rows)


def _find_unmatched_quote(grid: Grid, delimiter: str) -> int | None:
    """Return the first row whose quote merged complete rows into one cell, if most multiline rows are such."""
    has_line_break = [pc.match_substring_regex(column, r"[\r\n]").to_numpy() for column in grid.cells.columns]
    rows = grid.get_rows(grid.row_numbers[np.any(has_line_break, axis=0)][:200], strip=str) | grid.ragged_rows
    lines_by_number = {row_number: delimiter.join(row).splitlines() for row_number, row in rows.items()}
    multiline_numbers = [row_number for row_number, lines in lines_by_number.items() if len(lines) > 1]
    merged_numbers = [
        row_number
        for row_number in multiline_numbers
        if _are_complete_rows(lines_by_number[row_number], delimiter, grid.cells.num_columns)
    ]
    return min(merged_numbers) if 2 * len(merged_numbers) > len(multiline_numbers) else None


def _are_complete_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Return whether the first of `lines` and most of the others have `width` cells."""
    first, *others = ([cell[-1:].isdigit() for cell in line.split(delimiter)] for line in lines)
    # Lines of free text often have two cells by chance, so their digits must also align with the first line's.
    complete_count = sum(
        len(line) == width and (width > 2 or (any(line) and line == first)) for line in others
    )
    return len(first) == width and 2 * complete_count > len(others)
