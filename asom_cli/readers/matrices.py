"""Sparse matrices: scipy's npz files, Matrix Market, and the text format of LIBSVM and svmlight."""

import math
import re
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
lazy from scipy.io import mminfo, mmread
lazy from sklearn.datasets import load_svmlight_file

from asom_cli.numeric.arrays import Data, Vector
from asom_cli.readers.corruption import CorruptFileError, guard_file_read
from asom_cli.readers.limits import MAX_ARCHIVE_BYTES, check_archive, check_sparse_shape

_SVMLIGHT_LINE = re.compile(rb"[-+.,\deE]*(\s+qid:\S+)?(?P<pairs>(\s+\d+:[-+.\deE]+)*)\s*")


class SparseRows(NamedTuple):
    """A CSR matrix of shape (n_samples, n_features), with the annotations that its format stores."""

    path: Path
    matrix: Data
    targets: Vector | None
    """The target of each line of an svmlight file; NaN for a line with several targets."""
    feature_names: list[str] | None = None
    """A unique name for each column, if the format has names."""
    ids: Vector | None = None
    """A string for each row, if the format has ids."""


def read_npz(path: Path) -> SparseRows:
    """Read a matrix written by `scipy.sparse.save_npz`."""
    error_types = (zipfile.BadZipFile, zlib.error, KeyError, TypeError, NotImplementedError)
    with guard_file_read(path, "a sparse matrix from scipy.sparse.save_npz", *error_types):
        with zipfile.ZipFile(path) as archive:
            check_archive(path, archive, MAX_ARCHIVE_BYTES)
            for member in archive.infolist():
                _check_npy_header(archive, member)
        matrix = sparse.load_npz(path)
        check_sparse_shape(path, matrix.shape[0], matrix.nnz)
        if hasattr(matrix, "check_format"):
            matrix.check_format()
        return SparseRows(path, _convert_to_csr(path, matrix), None)


def _check_npy_header(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    """Raise ValueError if `member` is smaller than its declared array, which NumPy allocates before reading."""
    with archive.open(member) as stream:
        is_version_1 = np.lib.format.read_magic(stream) == (1, 0)
        read_header = (
            np.lib.format.read_array_header_1_0 if is_version_1 else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = read_header(stream)
    if (declared_size := math.prod(shape) * dtype.itemsize) > member.file_size:
        raise ValueError(f"{member.filename} declares {declared_size:,} bytes and has {member.file_size:,}")


def read_matrix_market(path: Path, transpose: bool = False) -> SparseRows:
    """Read an uncompressed Matrix Market file. Its rows are the samples, or its columns if `transpose`."""
    with guard_file_read(path, "a Matrix Market file"):
        row_count, column_count, entry_count, *_ = mminfo(path)
        # `mmread` allocates the declared entries before reading, and each entry takes at least a byte.
        if entry_count > (file_size := path.stat().st_size):
            raise ValueError(f"the header declares {entry_count:,} entries in a file of {file_size:,} bytes")
        if entry_count == 0:
            raise CorruptFileError(path, "contains no entries")
        check_sparse_shape(path, column_count if transpose else row_count, entry_count)
        matrix = sparse.coo_array(mmread(path, spmatrix=False))
    return SparseRows(path, _convert_to_csr(path, matrix.T if transpose else matrix), None)


def is_svmlight(path: Path) -> bool:
    """Return whether each of the first lines of `path` is a target followed by index:value pairs."""
    with path.open("rb") as file:
        head = re.sub(rb"#.*|(?<=\s)\S*\Z", b"", file.read(20_000))
    matches = [_SVMLIGHT_LINE.fullmatch(line) for line in head.splitlines()]
    return all(matches) and any(match and match["pairs"].count(b":") > 1 for match in matches)


def read_svmlight(path: Path) -> SparseRows:
    """Read a LIBSVM or svmlight file. Feature index i becomes column i."""
    with guard_file_read(path, "an svmlight file"):
        # Inferring the index base could shift the columns between the fitted file and a new one.
        matrix, labels = load_svmlight_file(path, zero_based=True, multilabel=True)
    targets = np.array([row[0] if len(row) == 1 else np.nan for row in labels])
    return SparseRows(path, _convert_to_csr(path, matrix), targets)


def _convert_to_csr(path: Path, matrix: Data) -> Data:
    """Return `matrix` as a canonical float64 CSR array. Reject empty, complex and non-finite matrices."""
    if matrix.ndim != 2 or matrix.nnz == 0 or matrix.dtype.kind not in "biuf":
        raise CorruptFileError(path, "contains no rows of real numbers")
    csr_matrix = sparse.csr_array(matrix, dtype=np.float64)
    csr_matrix.sum_duplicates()
    if not np.isfinite(csr_matrix.data).all():
        raise CorruptFileError(path, "contains NaN or infinity, which a sparse matrix must not")
    return csr_matrix
