import bz2
import gzip
import io
import zipfile

import numpy as np
import pytest
from scipy import sparse

from asom_cli.errors import InputError
from tests.readers.opening import read_content, read_input

EXPECTED_ROWS = [[0, 0.5, 0, 2], [0, 0, 1.5, 1], [0, 3, 0, 0], [0, 0, 2, 4]]
SVMLIGHT_TEXT = "+1 1:0.5 3:2\n-1 2:1.5 3:1\n+1 1:3\n-1 2:2 3:4\n"
BANNER = "%%MatrixMarket matrix "


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.scale", SVMLIGHT_TEXT),
        ("a.t", SVMLIGHT_TEXT.replace(" ", "  ").replace("\n", " \r\n")),
        (
            "a.txt",
            "# Ranked\n"
            + SVMLIGHT_TEXT.replace("1 1", "1 qid:1 1").replace("1 2", "1 qid:1 2").replace(":4", ":4 # d"),
        ),
        ("a.bz2", bz2.compress(SVMLIGHT_TEXT.encode())),
    ],
    ids=["scale", "double spaces", "qid", "compressed"],
)
def test_open_input_detects_svmlight_by_content(tmp_path, name, content):
    rows = read_content(tmp_path / name, content)
    assert rows.matrix.toarray().tolist() == EXPECTED_ROWS
    assert rows.targets.tolist() == [1, -1, 1, -1]


def test_read_svmlight_returns_nan_target_for_multilabel_line(tmp_path):
    rows = read_content(tmp_path / "a.txt", SVMLIGHT_TEXT.replace("+1", "0,3"))
    assert rows.matrix.toarray().tolist() == EXPECTED_ROWS
    np.testing.assert_array_equal(rows.targets, [np.nan, -1, np.nan, -1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("coordinate real general\n% note\n2 3 2\n1 3 2.5\n2 1 -1\n", [[0, 0, 2.5], [-1, 0, 0]]),
        ("coordinate pattern symmetric\n2 2 1\n2 1\n", [[0, 1], [1, 0]]),
        ("array integer general\n2 2\n1\n2\n3\n4\n", [[1, 3], [2, 4]]),
    ],
)
@pytest.mark.parametrize(("name", "encode"), [("matrix.mtx", bytes), ("matrix.mtx.gz", gzip.compress)])
def test_read_matrix_market_returns_rows_as_samples(tmp_path, text, expected, name, encode):
    assert (
        read_content(tmp_path / name, encode((BANNER + text).encode())).matrix.toarray().tolist() == expected
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("coordinate real general\n5 5 400000000\n1 1 1\n", "corrupt.*400,000,000 entries"),
        ("array real general\n20000 20000\n1\n", "corrupt.*400,000,000 entries"),
        ("coordinate real general\n5 5 2\n1 1 1\n", "corrupt"),
        ("coordinate real general\n5 5 1\n6 1 1\n", "corrupt"),
        ("coordinate real general\n90000000000 5 1\n1 1 1\n", "90,000,000,000 rows"),
        ("coordinate complex general\n5 5 1\n1 1 1 1\n", "no rows of real numbers"),
        ("coordinate real general\n5 5 0\n", "no entries"),
    ],
)
def test_read_matrix_market_rejects_invalid_file(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_content(tmp_path / "a.mtx", BANNER + text)


def build_npy_header(shape):
    buffer = io.BytesIO()
    np.lib.format.write_array_header_1_0(buffer, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return buffer.getvalue()


@pytest.mark.parametrize("member_name", ["data.npy", "indices.npy", "shape.npy"])
def test_read_npz_rejects_header_larger_than_member(tmp_path, member_name):
    sparse.save_npz(tmp_path / "valid.npz", sparse.csr_array(EXPECTED_ROWS))
    assert read_input(tmp_path / "valid.npz").matrix.toarray().tolist() == EXPECTED_ROWS
    with (
        zipfile.ZipFile(tmp_path / "valid.npz") as valid_archive,
        zipfile.ZipFile(tmp_path / "a.npz", "w") as corrupt_archive,
    ):
        for name in valid_archive.namelist():
            corrupt_archive.writestr(
                name, build_npy_header((10**11,)) if name == member_name else valid_archive.read(name)
            )
    with pytest.raises(InputError, match=f"a.npz is corrupt.*{member_name} declares 800,000,000,000 bytes"):
        read_input(tmp_path / "a.npz")


@pytest.mark.parametrize("shape", [(10**11,), (10**30, 2)])
def test_read_npy_rejects_header_larger_than_file(tmp_path, shape):
    with pytest.raises(InputError, match=r"a\.npy is corrupt"):
        read_content(tmp_path / "a.npy", build_npy_header(shape) + bytes(64))
