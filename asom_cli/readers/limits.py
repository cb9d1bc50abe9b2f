"""Size limits for user input. Each limit is checked before the memory is allocated."""

import zipfile
from pathlib import Path

from asom_cli.errors import InputError

MAX_CLASSES = 1000
MAX_CELLS = 500_000_000
MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 200_000
MAX_SPARSE_ROWS = 50_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_WORKBOOK_BYTES = 10**9
MAX_ARCHIVE_BYTES = 4 * 10**9
MAX_ARCHIVE_FILES = 500_000


def check_shape(path: Path, row_count: int, column_count: int, max_cells: int = MAX_CELLS) -> None:
    """Raise InputError if a dense table of this shape exceeds `max_cells` or `MAX_COLUMNS`."""
    if column_count > MAX_COLUMNS or row_count * column_count > max_cells:
        raise InputError(
            f"{path} spans {row_count:,} rows × {column_count:,} columns, and the limits are {max_cells:,} cells "
            f"and {MAX_COLUMNS:,} columns. Remove rows, columns or isolated cells outside the table."
        )


def check_sparse_shape(path: Path, row_count: int, entry_count: int) -> None:
    """Raise InputError if a sparse matrix exceeds `MAX_SPARSE_ROWS` rows or `MAX_CELLS` stored entries."""
    if row_count > MAX_SPARSE_ROWS or entry_count > MAX_CELLS:
        raise InputError(
            f"{path} has {row_count:,} rows and {entry_count:,} entries, and the limits are "
            f"{MAX_SPARSE_ROWS:,} rows and {MAX_CELLS:,} entries. Use a subset of the data."
        )


def check_archive(path: Path, archive: zipfile.ZipFile, max_bytes: int) -> None:
    """Raise InputError if the uncompressed size of `archive` exceeds `max_bytes`."""
    uncompressed_size = sum(member.file_size for member in archive.infolist())
    if uncompressed_size > max_bytes:
        raise InputError(
            f"{path} unpacks to {uncompressed_size / 1e9:,.1f} GB, and the limit is {max_bytes / 1e9:g} GB. "
            "Use a subset of the data."
        )
