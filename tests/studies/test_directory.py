"""Invariants of the data directories of all four studies."""

import shutil

import numpy as np
import pytest
from pydantic import ValidationError

from asom_cli.errors import InputError
from asom_cli.studies.bow.source import BagOfWords
from asom_cli.studies.digits import Digits
from asom_cli.studies.directory import MANIFEST_NAME, SYNTHETIC_MARKER, StudyDirectory
from asom_cli.studies.ecg.source import Ecg
from asom_cli.studies.piano.source import Piano
from asom_cli.studies.power.source import Power
from tests.studies.server import ignore_progress, read_directory_files

STUDIES = {
    "bow": BagOfWords(),
    "bow-words": BagOfWords(objects="words"),
    "power": Power(),
    "piano": Piano(seconds=2),
    "ecg": Ecg(minutes=1),
    "ecg-afdb": Ecg(minutes=1, atrial="afdb", window="episodes"),
}
parametrize_studies = pytest.mark.parametrize("source", STUDIES.values(), ids=STUDIES)


@pytest.fixture(scope="module")
def synthetic_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("generated")
    for source in STUDIES.values():
        source.write_synthetic(directory)
    return directory


@parametrize_studies
def test_load_marks_synthetic_data(source, synthetic_directory):
    dataset = source.load(synthetic_directory)
    assert dataset.synthetic and not dataset.complete and "synthetic" in dataset.title
    assert dataset.X.shape == (len(dataset.ids), len(dataset.feature_names))
    assert len(set(dataset.ids)) == len(dataset.classes) >= 12
    assert len(dataset.class_names) == {"bow": 5, "power": 4}.get(source.kind, 3)
    assert np.bincount(dataset.classes).min() >= 4
    assert np.isfinite(dataset.X.sum())
    assert synthetic_directory / source.kind / SYNTHETIC_MARKER in source.list_files(synthetic_directory)


@parametrize_studies
def test_write_synthetic_is_deterministic(source, synthetic_directory, tmp_path):
    source.write_synthetic(tmp_path)
    assert read_directory_files(tmp_path).items() <= read_directory_files(synthetic_directory).items()


@parametrize_studies
def test_listed_files_suffice_for_load(source, synthetic_directory, tmp_path):
    for path in source.list_files(synthetic_directory):
        copy_path = tmp_path / path.relative_to(synthetic_directory)
        copy_path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy_path)
    assert abs(source.load(tmp_path).X - source.load(synthetic_directory).X).max() == 0


@parametrize_studies
@pytest.mark.parametrize("fraction", [0, 0.1, 0.6])
def test_load_names_empty_or_truncated_file(source, fraction, synthetic_directory, tmp_path):
    shutil.copytree(synthetic_directory / source.kind, tmp_path / source.kind)
    path_by_suffix = {
        path.suffix: path for path in source.list_files(tmp_path) if path.name != SYNTHETIC_MARKER
    }
    for path in path_by_suffix.values():
        original_bytes = path.read_bytes()
        # A header's end is a comment, whose truncation is harmless.
        path.write_bytes(
            original_bytes[: int(len(original_bytes) * fraction * (0.5 if path.suffix == ".hea" else 1))]
        )
        with pytest.raises(InputError, match=path.name):
            source.load(tmp_path)
        path.write_bytes(original_bytes)


@parametrize_studies
def test_missing_data_error_suggests_fetch(source, tmp_path):
    for method in (source.list_files, source.load):
        with pytest.raises(InputError, match="asom fetch"):
            method(tmp_path)


@parametrize_studies
def test_user_directory_is_never_modified(source, server, tmp_path):
    (tmp_path / source.kind).mkdir()
    (tmp_path / source.kind / "notes.txt").write_text("mine")
    source.model_copy(update={"url": server.url}).fetch(tmp_path, ignore_progress)
    with pytest.raises(InputError, match="did not generate"):
        source.write_synthetic(tmp_path)
    with pytest.raises(InputError, match="did not create"):
        source.list_files(tmp_path)
    assert [path.name for path in (tmp_path / source.kind).iterdir()] == ["notes.txt"]
    assert not server.requested_names


def test_directory_with_only_hidden_files_is_fetchable(tmp_path):
    (tmp_path / ".DS_Store").write_text("x")
    assert StudyDirectory(tmp_path).is_fetchable


def test_lock_for_fetch_removes_stale_temporary_files(tmp_path):
    (tmp_path / f".{'a1' * 16}.data.zip").write_text("half")
    (tmp_path / ".gitkeep").touch()
    with StudyDirectory(tmp_path).lock_for_fetch():
        assert set(read_directory_files(tmp_path)) == {".gitkeep", MANIFEST_NAME}


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2, "files": {}}'])
def test_get_entry_names_corrupt_or_newer_manifest(tmp_path, text):
    (tmp_path / MANIFEST_NAME).write_text(text)
    with pytest.raises(InputError, match=MANIFEST_NAME):
        StudyDirectory(tmp_path).get_entry(tmp_path / "any")


def test_fetch_names_unwritable_data_directory(server, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"Cannot write to .*--data-dir"):
        Power(url=server.url).fetch(tmp_path / "file", ignore_progress)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (BagOfWords, {"words": 0}),
        (BagOfWords, {"documents": {"nyt": 5}}),
        (Power, {"url": "mirror/power.zip"}),
        (Power, {"sha256": "abc"}),
        (Piano, {"seconds": float("nan")}),
        (Ecg, {"highest_frequency": 126}),
    ],
)
def test_source_rejects_invalid_settings(kind, settings):
    with pytest.raises(ValidationError):
        kind(**settings)


def test_digits_loads_without_files(tmp_path):
    dataset = Digits().load(tmp_path)
    assert Digits().list_files(tmp_path) == []
    assert (dataset.X.shape, dataset.X.min(), dataset.X.max(), len(dataset.class_names)) == (
        (1797, 64),
        0,
        1,
        10,
    )
