import json
from dataclasses import fields, make_dataclass

import numpy as np
import pytest

from asom_cli import SOM, InputError, save
from asom_cli.methods.registry import CLUSTERERS, PROJECTIONS
from asom_cli.preprocessing.dataset import Feature
from asom_cli.storage import migrations, serialization
from asom_cli.storage.declarations import ESTIMATORS, RECORDS, ROWS_FILE, STATE_FILE, declare_keys
from asom_cli.storage.migrations import Migration
from asom_cli.storage.npz_files import read_npz, write_npz
from asom_cli.storage.serialization import deserialize_value, serialize_value
from asom_cli.storage.stored_form import StoredObject
from tests.storage.snapshots import SNAPSHOT_PATH, list_stored_keys


def test_stored_keys_equal_snapshot_of_current_format():
    assert list_stored_keys() == json.loads(SNAPSHOT_PATH.read_text()), (
        "A stored key changed: raise FORMAT, add a migration, and run `python -m tests.storage.snapshots`."
    )


def test_declarations_cover_all_fields_parameters_and_methods():
    for record_class, declaration in RECORDS.items():
        assert {field.name for field in fields(record_class)} == set(declaration.attributes.values())
    for estimator_class, declaration in ESTIMATORS.items():
        assert set(estimator_class().get_params()) <= set(declaration.attributes.values())
    assert {
        *CLUSTERERS.values(),
        *(projection_spec.estimator for projection_spec in PROJECTIONS.values()),
    } <= set(ESTIMATORS)


def test_save_rejects_undeclared_attribute(tmp_path):
    som = SOM()
    som.extra_ = 1
    with pytest.raises(InputError, match="SOM: the attribute 'extra_' has no stored key"):
        save(som, tmp_path / "model.npz")
    with pytest.raises(InputError, match=r"state\.npz: the attribute 'extra'"):
        write_npz(tmp_path / "state.npz", STATE_FILE, {"extra": 1})
    assert not list(tmp_path.iterdir())


def test_deserialize_value_rejects_undeclared_key():
    with pytest.raises(ValueError, match="undeclared key 'predict' in SOM"):
        deserialize_value({"estimator": ["SOM", {"dict": [["predict", 1]]}]}, {})


def test_renamed_class_and_attribute_keep_stored_names(monkeypatch):
    renamed_class = make_dataclass("Renamed", ["name", "multiplier"])
    monkeypatch.setitem(RECORDS, renamed_class, declare_keys("Feature", "name", scale="multiplier"))
    serialized_value = serialize_value(renamed_class("age", 2.0), {})
    assert deserialize_value(serialized_value, {}) == Feature("age", scale=2.0)
    monkeypatch.setitem(serialization._CLASSES, "Feature", renamed_class)
    assert deserialize_value(serialized_value, {}) == renamed_class("age", 2.0)


def test_migration_converts_dict_to_record_only_in_its_file_and_format(tmp_path, monkeypatch):
    def convert_data(content):
        content["data"] = StoredObject("Feature", content["data"])

    with monkeypatch.context() as patch:
        patch.setattr("asom_cli.storage.npz_files.FORMAT", 2)
        write_npz(
            tmp_path / "old.npz", ROWS_FILE, {"dataset": {"name": "age"}, "training_indices": np.arange(2)}
        )
    write_npz(tmp_path / "new.npz", ROWS_FILE, {"dataset": {"name": "age"}})
    steps = [(1, "rows.npz", dict.clear), (2, "state.npz", dict.clear), (2, "rows.npz", convert_data)]
    monkeypatch.setattr(migrations, "MIGRATIONS", [Migration(*step) for step in steps])
    assert read_npz(tmp_path / "old.npz", ROWS_FILE)["dataset"] == Feature("age")
    assert read_npz(tmp_path / "new.npz", ROWS_FILE)["dataset"] == {"name": "age"}


def test_format_2_estimator_refitted_after_loading_is_migrated():
    content = {"estimator": StoredObject("MapClustering", {"n_clusters": 3, "model_": None})}
    migrations.migrate_content(content, "model.npz", 2)
    assert serialization.instantiate_objects(content)["estimator"].n_clusters == 3
