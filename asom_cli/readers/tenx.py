"""10x Genomics count matrices: a Matrix Market file of genes × cells, a feature list and a barcode list."""

import re
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from asom_cli.errors import InputError, format_name_list
from asom_cli.readers.archives import decompress_file
from asom_cli.readers.corruption import CorruptFileError, guard_file_read
from asom_cli.readers.matrices import SparseRows, read_matrix_market
from asom_cli.readers.table.table import make_unique_names

# GEO prefixes the three file names with the sample's accession.
_MATRIX_NAME = re.compile(r".*matrix\.mtx(\.gz)?")


class TenxFiles(NamedTuple):
    matrix: Path
    features: Path
    barcodes: Path


def find_tenx_files(paths: Collection[Path]) -> list[TenxFiles]:
    """Return each matrix among `paths` whose feature list and barcode list are also among them."""
    file_sets: dict[tuple[Path, str], TenxFiles] = {}
    for matrix_path in sorted(path for path in paths if _MATRIX_NAME.fullmatch(path.name)):
        prefix = matrix_path.name.rpartition("matrix.mtx")[0]
        feature_paths, barcode_paths = (
            [
                path
                for stem in stems
                for suffix in (".tsv", ".tsv.gz")
                if (path := matrix_path.with_name(prefix + stem + suffix)) in paths
            ]
            for stems in (["features", "genes"], ["barcodes"])
        )
        if feature_paths and barcode_paths:
            # A matrix may be present both compressed and decompressed.
            file_sets.setdefault(
                (matrix_path.parent, prefix), TenxFiles(matrix_path, feature_paths[0], barcode_paths[0])
            )
    return list(file_sets.values())


def find_tenx_siblings(path: Path) -> TenxFiles | None:
    """Return the file set whose matrix is `path`, or None if `path` is not a 10x matrix."""
    if not _MATRIX_NAME.fullmatch(path.name):
        return None
    return next(iter(find_tenx_files({path, *path.parent.glob("*.tsv*")})), None)


def read_tenx_directory(directory: Path, paths: list[Path]) -> SparseRows:
    """Read the only 10x matrix among `paths`, which are below `directory`."""
    file_sets = find_tenx_files(set(paths))
    if len(file_sets) > 1:
        matrix_paths = format_name_list(str(files.matrix) for files in file_sets)
        raise InputError(
            f"{directory} contains {len(file_sets):,} 10x matrices. Pass one of: {matrix_paths}."
        )
    return read_tenx(file_sets[0])._replace(path=directory)


def read_tenx(files: TenxFiles) -> SparseRows:
    """Return the counts with shape (n_cells, n_genes), gene symbols as feature names, and barcodes as ids."""
    with TemporaryDirectory(prefix="asom-") as temporary_name:
        matrix_path, features_path, barcodes_path = (
            decompress_file(path, Path(temporary_name)) for path in files
        )
        try:
            matrix = read_matrix_market(matrix_path, transpose=True).matrix
            feature_records = _read_records(features_path, matrix.shape[1], "rows")
            barcode_records = _read_records(barcodes_path, matrix.shape[0], "columns")
        except CorruptFileError as error:
            original_path = files[(matrix_path, features_path, barcodes_path).index(error.path)]
            raise CorruptFileError(original_path, error.problem) from error
        except InputError as error:
            raise InputError(str(error).replace(str(matrix_path), str(files.matrix))) from error
    # The fields are the gene id and, optionally, the symbol and the feature type.
    feature_names = make_unique_names([fields[:2][-1] for fields in feature_records])
    barcodes = np.array([fields[0] for fields in barcode_records], dtype=object)
    return SparseRows(files.matrix, matrix, None, feature_names, barcodes)


def _read_records(path: Path, expected_count: int, axis_name: str) -> list[list[str]]:
    """Return the tab-separated fields of each line. `expected_count` is the matrix's size along `axis_name`."""
    with guard_file_read(path, "a 10x feature or barcode list"):
        text = path.read_text(encoding="utf-8-sig").rstrip()
    if (line_count := text.count("\n") + 1) != expected_count:
        raise CorruptFileError(
            path, f"has {line_count:,} lines, but the matrix has {expected_count:,} {axis_name}"
        )
    return [line.split("\t") for line in text.split("\n")]
