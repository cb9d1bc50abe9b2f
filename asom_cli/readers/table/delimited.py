"""Delimited text files: chardet detects the encoding, and CleverCSV the separator."""

from pathlib import Path

lazy import chardet
lazy from clevercsv.consistency import ConsistencyDetector
lazy from clevercsv.dialect import SimpleDialect

from asom_cli.errors import InputError
from asom_cli.readers.options import FileLayout, FileOptions
from asom_cli.readers.table.aligned import is_whitespace_delimited
from asom_cli.readers.table.fitted_header import has_fitted_header
from asom_cli.readers.table.grid import SEPARATORS
from asom_cli.readers.table.layout import extract_table
from asom_cli.readers.table.som_pak import detect_som_pak_dimension, read_som_pak
from asom_cli.readers.table.table import Table
from asom_cli.readers.table.tokenizer import normalize_delimiters, parse_grid, parse_head, read_head_lines

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_UNICODE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


def read_utf8(path: Path, encoding: str | None, code_page: str | None = None) -> tuple[bytes, str]:
    """Return the content of a text file as UTF-8, and its encoding, which is detected if `encoding` is None.

    If `code_page` is given, detection chooses between it and the Unicode encodings.
    """
    content = path.read_bytes()
    try:
        encoding = (
            encoding
            or chardet.detect(
                content,
                encoding_era=chardet.EncodingEra.ALL if code_page else chardet.EncodingEra.MODERN_WEB,
                max_bytes=len(content) + 1,
                prefer_superset=False,
                compat_names=False,
                include_encodings=(code_page, *_UNICODE_ENCODINGS) if code_page else None,
                no_match_encoding=code_page or "cp1252",
                empty_input_encoding="utf-8",
            )["encoding"]
        )
        if encoding is None:
            raise ValueError("the content is binary")
        return content.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except (ValueError, LookupError) as error:
        raise InputError(
            f"Cannot read {path} as text ({error}). Name its encoding, such as --encoding cp1251."
        ) from error


def read_delimited(path: Path, options: FileOptions) -> Table:
    layout = options.fitted_layout or FileLayout()
    data, encoding = read_utf8(path, options.encoding, get_code_page(layout.encoding))
    lines = read_head_lines(data)
    if not (options.separator or options.header_row) and (dimension := detect_som_pak_dimension(lines)):
        table = read_som_pak(path, data.decode(), dimension)
    else:
        separator = _choose_separator(lines, options.separator, layout)
        table = extract_table(parse_grid(path, data, separator, layout.column_names), options)
    return record_encoding(table, data, encoding, options)


def record_encoding(table: Table, data: bytes, encoding: str, options: FileOptions) -> Table:
    """Set `table.encoding` from the result of `read_utf8`, and note a code page that was detected freely."""
    layout = options.fitted_layout or FileLayout()
    # ASCII is valid in every code page, so it is no evidence for the one that chardet names.
    table.encoding = options.encoding or ("utf-8" if data.isascii() else encoding)
    if get_code_page(table.encoding) not in (None, options.encoding, layout.encoding):
        table.notes.append(f"Read as {encoding}. If letters look wrong, pass --encoding, such as cp1252.")
    return table


def get_code_page(encoding: str | None) -> str | None:
    """Return `encoding`, or None for a Unicode encoding, which says nothing about another file's code page."""
    return None if str(encoding).lower().startswith(("utf", "ascii")) else encoding


def _choose_separator(lines: list[str], requested: str | None, layout: FileLayout) -> str:
    """Return the separator: `requested`, or one that yields the fitted columns, or the detected one."""
    if requested is not None:
        separator = _SEPARATOR_NAMES.get(requested, requested)
        if not separator or not separator.isascii() or set(separator) & set('"\r\n\0'):
            raise InputError(
                f"--separator must be ASCII text without quotes, 'tab' or 'space', got {requested!r}."
            )
        return separator
    content_lines = [line for line in lines if line.strip() and not line.startswith("#")]
    if layout.column_names:
        for separator in dict.fromkeys([layout.separator or ",", *SEPARATORS, " "]):
            head = parse_head(*normalize_delimiters("".join(lines).encode(), separator))
            if has_fitted_header(head, layout.column_names):
                return separator
    elif layout.separator and _is_consistent_with(content_lines, layout.separator):
        return layout.separator
    return " " if is_whitespace_delimited(content_lines) else _detect_separator(content_lines)


def _is_consistent_with(lines: list[str], separator: str) -> bool:
    """Return whether `separator` occurs in `lines`, and no other separator occurs in every line."""
    other_separators = set(SEPARATORS) - {separator}
    return separator in "".join(lines) and not other_separators.intersection(*lines)


def _detect_separator(lines: list[str]) -> str:
    """Return the separator with CleverCSV's highest consistency score; the first of `SEPARATORS` in a tie."""
    sample = "".join(lines[:60])[:10_000].replace("\0", "")
    dialects = [SimpleDialect(separator, '"', "") for separator in SEPARATORS]
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(sample, dialects)
    qualities = {
        separator: scores[dialect].Q or 0.0 for separator, dialect in zip(SEPARATORS, dialects, strict=True)
    }
    return max(qualities, key=qualities.__getitem__)
