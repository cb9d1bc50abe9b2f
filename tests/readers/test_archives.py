import bz2
import gzip
import io
import lzma
import tempfile
import zipfile

import pytest

from asom_cli.errors import InputError
from asom_cli.readers.formats import open_input
from asom_cli.readers.options import FileOptions
from tests.readers.opening import get_columns, read_content

CSV_BYTES = b"a,b\n1.5,2\n3,4.5\n"
EXPECTED_COLUMNS = {"a": ["1.5", "3"], "b": ["2", "4.5"]}


def build_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv.gz", gzip.compress(CSV_BYTES)),
        ("t.csv.BZ2", bz2.compress(CSV_BYTES)),
        ("t.xz", lzma.compress(CSV_BYTES)),
        ("t.zip", build_zip({"t.txt": CSV_BYTES, "__MACOSX/._t.txt": "x"})),
        ("t.zip", build_zip({"in/t.data": CSV_BYTES, "in/t.names": "About", "Index": "Files"})),
        ("t.zip", build_zip({"t.csv.gz": gzip.compress(CSV_BYTES)})),
    ],
    ids=["gzip", "bzip2", "xz", "zip", "zip with metadata", "gzip in zip"],
)
def test_open_input_reads_compressed_table_and_removes_temporary_files(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert get_columns(read_content(tmp_path / name, content)) == EXPECTED_COLUMNS
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_open_input_requires_sheet_for_zip_with_several_tables(tmp_path):
    content = build_zip({"train.csv": CSV_BYTES, "test.csv": "c\n1\n2.5\n"})
    with pytest.raises(InputError, match=r"--sheet.*train\.csv"):
        read_content(tmp_path / "t.zip", content)
    assert get_columns(read_content(tmp_path / "t.zip", content, sheet="train.csv")) == EXPECTED_COLUMNS


def test_open_input_yields_directory_for_zip_of_texts(tmp_path):
    texts = {f"all/{topic}/{index}.txt": "story" for topic in ("bread", "tennis") for index in range(2)}
    (tmp_path / "t.zip").write_bytes(build_zip(texts))
    with open_input(tmp_path / "t.zip", FileOptions()) as directory:
        assert {f"all/{path.relative_to(directory)}" for path in directory.rglob("*.txt")} == texts.keys()


def test_open_input_errors_name_archive_instead_of_temporary_file(tmp_path):
    with pytest.raises(InputError, match=f"^{tmp_path}/t.zip/t.npy is corrupt"):
        read_content(tmp_path / "t.zip", build_zip({"t.npy": CSV_BYTES}))
    with pytest.raises(InputError, match=f"^{tmp_path}/t.csv.gz is corrupt"):
        read_content(tmp_path / "t.csv.gz", gzip.compress(CSV_BYTES)[:-9])


@pytest.mark.parametrize(
    ("name", "compress"), [("t.gz", gzip.compress), ("t.zip", lambda content: build_zip({"t": content}))]
)
def test_open_input_rejects_archive_above_size_limit(tmp_path, monkeypatch, name, compress):
    monkeypatch.setattr("asom_cli.readers.archives.MAX_ARCHIVE_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacks to"):
        read_content(tmp_path / name, compress(CSV_BYTES * 1000))
