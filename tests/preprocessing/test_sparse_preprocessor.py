import numpy as np
import pytest
from scipy import sparse

from asom_cli.errors import InputError
from asom_cli.preprocessing.inputs import load_dataset
from asom_cli.readers.options import FileOptions
from tests.preprocessing.tables import fit_preprocessor, transform_rows


@pytest.mark.parametrize("name", ["rows.svmlight", "rows.txt", "rows"])
def test_transform_matches_svmlight_columns_by_index(tmp_path, name):
    (tmp_path / name).write_text("1 1:2 5:1\n-1 2000000000:3\n1 3:4\n-1 5:7\n")
    preprocessor, data = fit_preprocessor(tmp_path / name)
    assert data.X.toarray().tolist() == [[2, 0, 1, 0], [0, 0, 0, 3], [0, 4, 0, 0], [0, 0, 7, 0]]
    assert [data.class_names[index] for index in data.classes] == ["1", "-1", "1", "-1"]
    (tmp_path / "new.svm").write_text("0 0:9 3:1 4:9\n")
    new_dataset = transform_rows(preprocessor, tmp_path / "new.svm")
    assert new_dataset.X.toarray().tolist() == [[0, 1, 0, 0]]
    assert "Ignored 2 values" in new_dataset.notes[0]


def test_dense_valued_matrix_is_scaled_and_stays_sparse(tmp_path):
    X = np.random.default_rng(0).normal(size=(30, 3)) * [1, 1000, 0.01]
    sparse.save_npz(tmp_path / "rows.npz", sparse.coo_array(X))
    preprocessor, data = fit_preprocessor(tmp_path / "rows.npz")
    np.testing.assert_allclose(data.X.toarray(), X / X.std(axis=0))
    sparse.save_npz(tmp_path / "new.npz", sparse.csr_array(X[:, :2]))
    with pytest.raises(InputError, match="has 2 columns, and the model was fitted on 3"):
        transform_rows(preprocessor, tmp_path / "new.npz")


def test_sparse_input_rejects_nan_column_options_and_large_archives(tmp_path, monkeypatch):
    path = tmp_path / "rows.npz"
    sparse.save_npz(path, sparse.csr_array([[1, np.nan]]))
    with pytest.raises(InputError, match="NaN"):
        load_dataset(path, FileOptions())
    sparse.save_npz(path, sparse.csr_array([[1, 2]]))
    with pytest.raises(InputError, match="--label does not apply"):
        load_dataset(path, FileOptions(label="y"))
    monkeypatch.setattr("asom_cli.readers.matrices.MAX_ARCHIVE_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to"):
        load_dataset(path, FileOptions())


def test_counts_of_words_are_weighted_like_text(tmp_path):
    counts = np.random.default_rng(0).poisson(0.08, (200, 250))
    sparse.save_npz(tmp_path / "rows.npz", sparse.csr_array(counts))
    preprocessor, data = fit_preprocessor(tmp_path / "rows.npz")
    weights = np.log1p(counts) * (1 + np.log(201 / (1 + (counts > 0).sum(axis=0))))
    np.testing.assert_allclose(
        data.X.toarray(), weights / np.linalg.norm(weights, axis=1)[:, None], rtol=1e-5
    )
    assert (transform_rows(preprocessor, tmp_path / "rows.npz").X != data.X).nnz == 0
    assert (load_dataset(tmp_path / "rows.npz", FileOptions(scaling="none")).X.toarray() == counts).all()
