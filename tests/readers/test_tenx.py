import gzip
import shutil

import pytest

from asom_cli.errors import InputError
from asom_cli.readers.formats import is_sample_directory, list_table_files
from tests.readers.opening import read_input

MATRIX_TEXT = "%%MatrixMarket matrix coordinate integer general\n3 2 3\n1 1 5\n3 1 1\n2 2 7\n"
FEATURES_TEXT = "G1\tCD4\tGene Expression\nG2\tNA\tGene Expression\nG3\tCD4\tGene Expression\n"


def write_tenx(directory, prefix="", suffix="", features_name="features.tsv", barcodes="AAC-1\nGGT-1\n"):
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in {
        "matrix.mtx": MATRIX_TEXT,
        features_name: FEATURES_TEXT,
        "barcodes.tsv": barcodes,
    }.items():
        (directory / f"{prefix}{name}{suffix}").write_bytes(
            gzip.compress(text.encode()) if suffix else text.encode()
        )
    return directory / f"{prefix}matrix.mtx{suffix}"


@pytest.mark.parametrize("layout", [{"features_name": "genes.tsv"}, {"suffix": ".gz"}, {"prefix": "GSM1_"}])
def test_read_tenx_returns_cells_as_samples_from_directory_matrix_or_zip(tmp_path, layout):
    directory = tmp_path / "counts"
    matrix_path = write_tenx(directory / "hg19", **layout)
    shutil.make_archive(directory, "zip", directory)
    for source in (directory, matrix_path.parent, matrix_path, tmp_path / "counts.zip"):
        rows = read_input(source)
        assert rows.matrix.toarray().tolist() == [[5, 0, 1], [0, 7, 0]]
        assert (rows.feature_names, rows.ids.tolist()) == (["CD4", "NA", "CD4 (2)"], ["AAC-1", "GGT-1"])
    assert not is_sample_directory(directory)
    assert set(list_table_files(directory)) == set(matrix_path.parent.iterdir())


def test_read_tenx_names_list_with_wrong_length(tmp_path):
    write_tenx(tmp_path, suffix=".gz", barcodes="AAC-1\n")
    with pytest.raises(
        InputError, match=f"^{tmp_path}/barcodes.tsv.gz has 1 lines, but the matrix has 2 columns"
    ):
        read_input(tmp_path)


def test_read_tenx_directory_rejects_several_matrices(tmp_path):
    write_tenx(tmp_path, prefix="a_")
    write_tenx(tmp_path, prefix="b_")
    with pytest.raises(InputError, match=r"2 10x matrices.*a_matrix\.mtx.*b_matrix\.mtx"):
        read_input(tmp_path)
