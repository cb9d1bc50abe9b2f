"""Excel workbooks, read by calamine. Cells are converted to text, so that a sheet is parsed like a CSV file."""

import re
import zipfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from asom_cli.errors import InputError, format_suggestion
from asom_cli.readers.corruption import guard_file_read
from asom_cli.readers.limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, check_archive, check_shape
from asom_cli.readers.options import FileLayout, FileOptions
from asom_cli.readers.table.fitted_header import has_fitted_header
from asom_cli.readers.table.grid import Grid
from asom_cli.readers.table.layout import EDGE_ROW_COUNT, extract_table
from asom_cli.readers.table.table import Table

_NONEMPTY_CELL = re.compile(rb"""<(?:\w+:)?c [^>]*?\br=["']([A-Z]+)(\d+)["'][^>/]*>""")


def read_workbook(path: Path, options: FileOptions) -> Table:
    with guard_file_read(path, "an Excel workbook", CalamineError, zipfile.BadZipFile):
        if zipfile.is_zipfile(path):
            _check_sheet_extents(path)
        try:
            workbook = CalamineWorkbook.from_path(path)
        except PasswordError as error:
            raise InputError(f"{path} is protected by a password. Save a copy without one.") from error
        if options.sheet and options.sheet not in workbook.sheet_names:
            suggestion = format_suggestion(options.sheet, workbook.sheet_names)
            raise InputError(f"--sheet: {path} has no sheet '{options.sheet}'. {suggestion}")
        sheet = _select_sheet(workbook, options)
        rows = sheet.to_python(skip_empty_area=False)
    columns = [pa.array(list(map(_format_cell, column)), pa.string()) for column in zip(*rows, strict=True)]
    grid = Grid(path, pa.table(columns, list(map(str, range(len(columns))))), np.arange(1, len(rows) + 1))
    if len(workbook.sheet_names) > 1 and options.sheet is None:
        grid.notes.append(
            f"Read the sheet '{sheet.name}', one of {len(workbook.sheet_names)}; --sheet selects another."
        )
    return extract_table(grid, options)


def _check_sheet_extents(path: Path) -> None:
    """Reject oversized sheets. calamine allocates a sheet's bounding box, so one distant cell could exhaust memory."""
    with zipfile.ZipFile(path) as archive:
        check_archive(path, archive, MAX_WORKBOOK_BYTES)
        for member in archive.namelist():
            cell_count, row_count, column_labels = 0, 0, {b"A"}
            with archive.open(member) as file:
                overlap = b""
                while block := file.read(1 << 22):
                    references = _NONEMPTY_CELL.findall(overlap + block)
                    row_count = max([row_count, *(int(row) for _, row in references)])
                    cell_count += len(references)
                    column_labels.update(label for label, _ in references)
                    overlap = block[-200:]
            last_label = max(column_labels, key=lambda label: (len(label), label))
            column_count = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last_label)))
            check_shape(path, row_count, column_count, min(MAX_SHEET_CELLS, 2_000_000 + 100 * cell_count))


def _select_sheet(workbook: CalamineWorkbook, options: FileOptions) -> CalamineSheet:
    """Return the sheet `options.sheet`, or else the first visible one that contains the table.

    That is a sheet with the fitted column names, if any has them, and at least a quarter of the largest one's cells.
    """
    visible_names = [
        metadata.name
        for metadata in workbook.sheets_metadata
        if metadata.typ == SheetTypeEnum.WorkSheet and metadata.visible == SheetVisibleEnum.Visible
    ]
    names = [options.sheet] if options.sheet else visible_names
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    column_names = (options.fitted_layout or FileLayout()).column_names
    sheets = [sheet for sheet in sheets if column_names and _has_columns(sheet, column_names)] or sheets
    max_cell_count = max(sheet.height * sheet.width for sheet in sheets)
    return next(sheet for sheet in sheets if sheet.height * sheet.width >= max_cell_count / 4)


def _has_columns(sheet: CalamineSheet, column_names: tuple[str, ...]) -> bool:
    rows = sheet.to_python(skip_empty_area=False, nrows=EDGE_ROW_COUNT)
    head = {row_number: list(map(_format_cell, row)) for row_number, row in enumerate(rows, 1)}
    return has_fitted_header(head, column_names)


def _format_cell(value: object) -> str:
    """Return a cell's value as text. A duration becomes a number of hours."""
    if isinstance(value, timedelta):
        value = value / timedelta(hours=1)
    if not isinstance(value, float):
        return str(value)
    text = repr(value).removesuffix(".0")
    # A fourth decimal prevents the number 1.234 from being parsed as having a thousands separator.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
