"""Dispatch of user input to the reader for its format. Every command reads user data through `open_input`."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

lazy import pandas as pd

from asom_cli.errors import InputError
from asom_cli.readers.archives import DECOMPRESSORS, decompress_file, extract_zip
from asom_cli.readers.corruption import CorruptFileError
from asom_cli.readers.directory import SAMPLE_SUFFIXES, list_visible_files
from asom_cli.readers.matrices import SparseRows, is_svmlight, read_matrix_market, read_npz, read_svmlight
from asom_cli.readers.options import FileOptions
from asom_cli.readers.table.arff import read_arff
from asom_cli.readers.table.delimited import read_delimited
from asom_cli.readers.table.fcs.events import is_fcs
from asom_cli.readers.table.fcs.reader import read_fcs, read_fcs_files
from asom_cli.readers.table.json_lines import read_json_lines
from asom_cli.readers.table.spss_stata import read_spss_or_stata
from asom_cli.readers.table.stored import read_frame, read_npy, read_parquet, read_parquet_files
from asom_cli.readers.table.table import Table
from asom_cli.readers.table.workbook import read_workbook
from asom_cli.readers.tenx import find_tenx_files, find_tenx_siblings, read_tenx, read_tenx_directory

type InputSource = Path | pd.DataFrame

_TEXT_TABLE_SUFFIXES = [".csv", ".tsv", ".tab", ".dat", ".data", ".txt", ".asc", ".prn", ".cod", ""]
_UCI_SPLIT_SUFFIXES = [".train", ".test", ".trn", ".tst", ".tra", ".tes"]
READERS: dict[str, Callable[[Path, FileOptions], Table | SparseRows]] = {
    **dict.fromkeys(_TEXT_TABLE_SUFFIXES + _UCI_SPLIT_SUFFIXES, read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], read_workbook),
    **dict.fromkeys([".parquet", ".pq"], lambda path, _: read_parquet(path)),
    **dict.fromkeys([".jsonl", ".ndjson"], read_json_lines),
    **dict.fromkeys([".sav", ".zsav", ".por", ".dta"], read_spss_or_stata),
    **dict.fromkeys([".svm", ".svmlight", ".libsvm"], lambda path, _: read_svmlight(path)),
    ".arff": read_arff,
    ".mtx": lambda path, _: read_matrix_market(path),
    ".npy": lambda path, _: read_npy(path),
    ".npz": lambda path, _: read_npz(path),
}
_DIRECTORY_READERS: dict[str, Callable[[Path, list[Path], FileOptions], Table | SparseRows]] = {
    "10x": lambda directory, paths, _: read_tenx_directory(directory, paths),
    "FCS": read_fcs_files,
    "Parquet": lambda directory, paths, _: read_parquet_files(directory, paths),
}
# Spark writes markers such as `_SUCCESS` next to the Parquet files.
_HIDDEN_PREFIXES = (".", "_")


@contextmanager
def open_input(
    source: InputSource, options: FileOptions, as_files: bool = False
) -> Iterator[Table | SparseRows | Path]:
    """Yield the content of `source`: a table, a sparse matrix, or a path in which each file is a sample.

    Archives are extracted for the duration of the context. With `as_files`, yield the path without parsing.
    """
    if not isinstance(source, Path):
        yield read_frame(source)
        return
    path = extraction_directory = source
    try:
        with ExitStack() as stack:
            source.stat()
            # The lists that accompany a compressed 10x matrix are next to it, not in the extraction directory.
            is_compressed = source.is_file() and source.suffix.lower() in (".zip", *DECOMPRESSORS)
            if is_compressed and not find_tenx_siblings(source):
                extraction_directory = (
                    Path(stack.enter_context(TemporaryDirectory(prefix="asom-"))) / source.name
                )
                extraction_directory.mkdir()
                path, options = _extract_input(source, extraction_directory, options)
            yield path if as_files else _read_path(path, options)
    except CorruptFileError as error:
        message = f"{error.path} {error.problem}. Export or copy it again, or exclude it."
        raise InputError(message.replace(str(extraction_directory), str(source))) from error
    except InputError as error:
        raise type(error)(str(error).replace(str(extraction_directory), str(source))) from error
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or source}: {error.strerror}.") from error


def _extract_input(path: Path, output_directory: Path, options: FileOptions) -> tuple[Path, FileOptions]:
    """Return the extracted path, and `options` without a `sheet` that selected a zip member."""
    if path.suffix.lower() == ".zip":
        path = extract_zip(path, output_directory, options.sheet, _select_table_names)
        if path == output_directory / (options.sheet or ""):
            options = options.model_copy(update={"sheet": None})
    return decompress_file(path, output_directory), options


def _select_table_names(member_names: Collection[str]) -> list[str]:
    """Return the zip members that are complete tables, as opposed to samples or partitions of a table."""
    if find_tenx_files(set(map(Path, member_names))):
        return []
    suffixes = READERS.keys() - {"", ".txt", ".parquet"}
    return [name for name in member_names if Path(name).suffix.lower() in suffixes]


def _read_path(path: Path, options: FileOptions) -> Table | SparseRows | Path:
    if path.is_dir():
        return _read_directory(path, options)
    if tenx_files := find_tenx_siblings(path):
        return read_tenx(tenx_files)
    reader = read_fcs if is_fcs(path) else READERS.get(path.suffix.lower())
    # LIBSVM's published data sets have arbitrary suffixes: .t, .scale, .txt or none.
    if reader in (None, read_delimited) and path.is_file() and is_svmlight(path):
        return read_svmlight(path)
    if reader is None:
        raise InputError(
            f"Cannot read {path}: the suffix '{path.suffix}' is not supported. asom reads text tables (.csv, .tsv, "
            ".txt, .dat, .data), .xlsx, .parquet, .jsonl, .sav, .dta, .arff, .fcs, .npy, .npz, .mtx and LIBSVM "
            "files, also compressed as .gz or .zip, and directories of 10x, text, audio or WFDB files."
        )
    return reader(path, options)


def _read_directory(directory: Path, options: FileOptions) -> Table | SparseRows | Path:
    """Read the files of `directory` as one table or matrix. Return `directory` if each file is a sample."""
    files = list_visible_files(directory, _HIDDEN_PREFIXES)
    format_name, table_files = _select_table_files(files)
    if not table_files:
        return directory
    content = _DIRECTORY_READERS[format_name](directory, table_files, options)
    if isinstance(content, Table):
        skipped_count = len(files) - len(table_files)
        skipped_clause = f", and skipped {skipped_count:,} in other formats" if skipped_count else ""
        content.notes.insert(
            0, f"Read {len(table_files):,} {format_name} files as one table{skipped_clause}."
        )
    return content


def _select_table_files(files: list[Path]) -> tuple[str, list[Path]]:
    """Return a key of `_DIRECTORY_READERS` and the files in that format, or no files if samples outnumber them."""
    files_by_format = {
        "10x": [path for file_set in find_tenx_files(set(files)) for path in file_set],
        "FCS": [file for file in files if is_fcs(file)],
        "Parquet": [file for file in files if file.suffix.lower() == ".parquet"],
    }
    sample_count = sum(
        file.suffix.lower() in suffixes for file in files for suffixes in SAMPLE_SUFFIXES.values()
    )
    for format_name, table_files in files_by_format.items():
        if table_files and len(table_files) >= sample_count:
            return format_name, table_files
    return "", []


def list_table_files(directory: Path) -> list[Path]:
    """Return the 10x, FCS or Parquet files that make `directory` one table, or an empty list."""
    return _select_table_files(list_visible_files(directory, _HIDDEN_PREFIXES))[1]


def is_sample_directory(source: InputSource) -> bool:
    """Return whether `source` is a directory in which each file is a sample."""
    return isinstance(source, Path) and source.is_dir() and not list_table_files(source)


def get_display_name(path: Path) -> str:
    """Return the last component of `path` as valid Unicode, resolving `.` to the directory's name."""
    return os.fsencode(path.name or path.resolve().name).decode(errors="replace")
