"""The header of a file passed to `predict`, located by the column names of the fitted file."""

import zlib
from collections.abc import Iterator
from itertools import islice, takewhile

from asom_cli.readers.table.header import Header, join_names
from asom_cli.readers.table.orange import parse_orange_header
from asom_cli.readers.table.row_profile import Row, Rows, count_nonempty
from asom_cli.readers.table.table import ROW_NAMES, compute_name_key, make_unique_names

_MAX_JOINED_ROWS = 12
_MAX_SEARCHED_CELLS = 300_000
_MIN_SEARCHED_BLOCKS = 50


def locate_header(head: Rows, column_names: tuple[str, ...], header_row: int | None = None) -> Header:
    """Return the first block of `head` that contains all `column_names`, or else the one with the most matches.

    If `header_row` is given, the block starts there. `head` must not be empty.
    """
    # The limit bounds the search in a wide file that lacks a column.
    max_block_count = max(_MIN_SEARCHED_BLOCKS, _MAX_SEARCHED_CELLS // max(map(len, head.values())))
    ranked_headers = []
    for header in islice(_generate_headers(head, header_row), max_block_count):
        # A title of one cell can equal the only column name.
        rank = count_absent_names(header, column_names), count_nonempty(header.names) == 1
        ranked_headers.append((rank, header))
        if not any(rank):
            break
    return min(ranked_headers, key=lambda entry: entry[0])[1]


def compute_cell_checksums(row: Row) -> tuple[int, ...]:
    """Identify a header row in any column order, without storing text from a column that may be dropped."""
    return tuple(sorted({zlib.crc32(compute_name_key(cell).encode()) for cell in row if cell}))


def find_fitted_block_stop(head: Rows, block: range, header_checksums: tuple[tuple[int, ...], ...]) -> int:
    """Return the number of the first row below `block` that does not continue the fitted header block.

    A row matches a fitted one if they share most cells, since the new file may have other columns too.
    """
    stop = block.start
    for fitted_checksums in header_checksums:
        checksums = set(compute_cell_checksums(head.get(stop, [])))
        if 2 * len(checksums.intersection(fitted_checksums)) > min(len(checksums), len(fitted_checksums)):
            stop += 1
    return max(stop, block.stop)


def has_fitted_header(head: Rows, column_names: tuple[str, ...]) -> bool:
    return bool(head) and not count_absent_names(locate_header(head, column_names), column_names)


def count_absent_names(header: Header, column_names: tuple[str, ...]) -> int:
    return len(
        set(map(compute_name_key, column_names))
        - {ROW_NAMES, *map(compute_name_key, make_unique_names(header.names))}
    )


def _generate_headers(head: Rows, header_row: int | None) -> Iterator[Header]:
    """Yield each block of consecutive rows as a header, ordered by last row and then by height."""
    yield from filter(None, [parse_orange_header(head)])
    for last_row_number in head:
        group_rows = takewhile(
            lambda n: len(head.get(n, [])) > 1,
            range(last_row_number - 1, last_row_number - _MAX_JOINED_ROWS, -1),
        )
        blocks = (
            range(start, last_row_number + 1)
            for start in (last_row_number, *group_rows)
            if header_row in (None, start)
        )
        yield from (Header(join_names(head, block), block) for block in blocks)
