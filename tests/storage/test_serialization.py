import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.preprocessing import StandardScaler

from asom_cli import SOM, AutoClustering, CoordinateVotes, InputError, MapClustering, load, save
from asom_cli.methods.registry import CLUSTERERS
from asom_cli.preprocessing.dataset import Feature
from asom_cli.storage.serialization import deserialize_value, serialize_value

X, _ = make_blobs(90, 3, centers=3, center_box=(5, 25), random_state=1)


@pytest.fixture
def path(tmp_path):
    save(SOM((2, 3), epochs=2).fit(X), tmp_path / "model")
    return tmp_path / "model"


def rewrite_description(path, transform):
    with np.load(path) as file:
        arrays = dict(file)
    arrays["asom"] = np.frombuffer(transform(arrays["asom"].tobytes()), np.uint8)
    with path.open("wb") as file:
        np.savez(file, **arrays)


@pytest.mark.parametrize("method", [*CLUSTERERS, "asom+akmeans", "pca+kmeans", "isomap+kmeans"])
def test_loaded_map_clustering_predicts_like_original(tmp_path, method):
    fitted_model = MapClustering(3, method=method, som=SOM((4, 4), epochs=3), random_state=0).fit(X)
    save(fitted_model, tmp_path / "model.npz")
    loaded_model = load(str(tmp_path / "model.npz"))
    np.testing.assert_array_equal(loaded_model.predict(X + 0.3), fitted_model.predict(X + 0.3))
    np.testing.assert_array_equal(loaded_model.locate(X), fitted_model.locate(X))
    np.testing.assert_array_equal(loaded_model.labels_, fitted_model.labels_)
    assert repr(loaded_model) == repr(fitted_model)


@pytest.mark.parametrize("estimator", [AutoClustering(3, som=SOM((3, 3))), CoordinateVotes(3, form="linear")])
def test_loaded_clusterer_predicts_like_original(tmp_path, estimator):
    save(estimator.set_params(random_state=0).fit(X), tmp_path / "model.npz")
    np.testing.assert_array_equal(load(tmp_path / "model.npz").predict(X), estimator.predict(X))


def test_save_preserves_feature_names_random_state_and_output_config(path):
    frame = pd.DataFrame(X, columns=["a", "b", "ç"])
    som = SOM((np.int64(2), 2), init="sample", random_state=np.random.RandomState(3)).fit(frame)
    save(som.set_output(transform="pandas"), path)
    loaded_model = load(path)
    assert loaded_model.feature_names_in_.tolist() == ["a", "b", "ç"]
    assert isinstance(loaded_model.transform(frame), pd.DataFrame)
    np.testing.assert_array_equal(loaded_model.fit(frame).prototypes_, som.fit(frame).prototypes_)


def test_serialize_value_round_trips_sparse_matrix_integer_key_and_nan():
    arrays = {}
    restored_value = deserialize_value(
        json.loads(json.dumps(serialize_value({1: sparse.csr_array(X), "nan": np.nan}, arrays))), arrays
    )
    np.testing.assert_array_equal(restored_value[1].toarray(), X)
    assert np.isnan(restored_value["nan"])


def test_failed_save_preserves_existing_file(path):
    original_bytes = path.read_bytes()
    with pytest.raises(InputError, match="Cannot save a StandardScaler"):
        save(StandardScaler(), path)
    assert path.read_bytes() == original_bytes


def test_load_rejects_corruption_or_returns_original_values(path):
    original_bytes, expected = path.read_bytes(), load(path).prototypes_
    for length in range(0, len(original_bytes), 97):
        path.write_bytes(original_bytes[:length])
        with pytest.raises(InputError, match="corrupt"):
            load(path)
    for offset in range(0, len(original_bytes), 13):
        corrupt_bytes = bytearray(original_bytes)
        corrupt_bytes[offset] ^= 0x55
        path.write_bytes(corrupt_bytes)
        try:
            np.testing.assert_array_equal(load(path).prototypes_, expected)
        except InputError as error:
            assert "corrupt" in str(error)


def test_load_rejects_newer_format(path):
    rewrite_description(path, lambda _: json.dumps({"format": 99, "written_by": "9.0"}).encode())
    with pytest.raises(InputError, match=r"format 99, from asom 9\.0.*Upgrade"):
        load(path)


@pytest.mark.parametrize(
    "transform", [lambda text: text.replace(b'"SOM"', b'"pathlib.Path"'), lambda _: b"[" * 10**5]
)
def test_load_rejects_undeclared_class_and_deep_nesting(path, transform):
    rewrite_description(path, transform)
    with pytest.raises(InputError, match="not an asom model"):
        load(path)


def test_load_rejects_pickle_and_compressed_archive(tmp_path):
    np.savez(tmp_path / "pickle.npz", asom=np.array([{}]))
    with pytest.raises(InputError, match="allow_pickle"):
        load(tmp_path / "pickle.npz")
    np.savez_compressed(tmp_path / "zeros.npz", asom=np.zeros(10**6))
    with pytest.raises(InputError, match="it is compressed"):
        load(tmp_path / "zeros.npz")


def test_predict_reads_format_1_model(asom, tmp_path):
    """The model was fitted on synthetic rows: red and old near (0, 0), blue and recent near (9, 9)."""
    (tmp_path / "new.csv").write_text(
        "name,x,y,colour,day\n007,0.2,0.1,red,2020-01-05\n008,9.1,8.8,blue,2022-01-05\n009,,9,blue,2022-01-09\n"
    )
    result = asom("predict", Path(__file__).with_name("synthetic-format-1.npz"), "new.csv")
    assignments, distances = zip(
        *(line.rsplit(",", 4)[:2] for line in result.stdout.split()[1:]), strict=True
    )
    assert assignments == ("007,0,0", "008,8,1", "009,2,1")
    np.testing.assert_allclose(np.array(distances, float), [0.196231, 0.065745, 0.734613], atol=1e-5)


def test_format_1_auto_clustering_keeps_som():
    """The model was fitted on synthetic samples near (0, 0) and (9, 9)."""
    model, samples = load(Path(__file__).with_name("synthetic-auto-format-1.npz")), [[0, 0], [9, 9]]
    assert model.predict(samples).tolist() == [0, 1]
    np.testing.assert_allclose(model.locate(samples), [[0, 3], [2.27948984, 2.07899636]])


@pytest.mark.parametrize("length", [1, 3, 1500])
def test_serialize_value_round_trips_homogeneous_lists(length):
    features = [Feature(f"ä\n{index}", scale=index / 7) for index in range(length)]
    vectors, arrays = list(np.arange(2.0 * length).reshape(length, 2)), {}
    serialized_value = serialize_value(
        {"features": features, "first": features[0], "vectors": vectors}, arrays
    )
    restored_value = deserialize_value(json.loads(json.dumps(serialized_value)), arrays)
    assert (restored_value["features"], restored_value["first"]) == (features, features[0])
    np.testing.assert_array_equal(restored_value["vectors"], vectors)
