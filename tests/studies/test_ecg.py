import hashlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import wfdb

from asom_cli.errors import InputError
from asom_cli.studies.directory import MANIFEST_NAME
from asom_cli.studies.ecg import physionet
from asom_cli.studies.ecg import source as ecg
from asom_cli.studies.ecg.physionet import AFDB, NSRDB, SVDB, VFDB, find_episode_window
from asom_cli.studies.ecg.source import Ecg
from asom_cli.studies.ecg.synthetic import write_record
from tests.studies.server import ignore_progress, read_directory_files

SMALL_DATABASES = [
    replace(database, record_names=" ".join(database.records[:2])) for database in (NSRDB, SVDB, AFDB, VFDB)
]
EPISODE_SETTINGS = {"atrial": "afdb", "window": "episodes"}


@pytest.fixture(scope="module")
def complete_directory(tmp_path_factory):
    """A data directory with complete five-minute records, like a user's own copy."""
    data_dir = tmp_path_factory.mktemp("whole")
    for database in SMALL_DATABASES:
        (directory := data_dir / "ecg" / database.name).mkdir(parents=True)
        for record in database.records:
            write_record(directory / record, database, 300, seed=int(record))
        checksum_lines = [
            f"{hashlib.sha256(content).hexdigest()} {name}\n"
            for name, content in read_directory_files(directory).items()
        ]
        (directory / "SHA256SUMS.txt").write_text("".join(checksum_lines))
    return data_dir


@pytest.fixture
def create_source(server, complete_directory, monkeypatch):
    for database in SMALL_DATABASES:
        monkeypatch.setattr(ecg, database.name.upper(), database)
    server.files = {
        name.replace("/", "/1.0.0/"): content
        for name, content in read_directory_files(complete_directory / "ecg").items()
    }
    return lambda **settings: Ecg(**{"url": server.url, "minutes": 1, "intervals": 6} | settings)


def test_record_lists_match_paper_sizes():
    assert [len(set(database.records)) for database in (NSRDB, SVDB, AFDB, VFDB)] == [18, 23, 23, 22]


@pytest.mark.parametrize("database", [SVDB, AFDB, VFDB], ids=lambda database: database.name)
@pytest.mark.parametrize("seed", range(8))
def test_find_episode_window_matches_exhaustive_search(tmp_path, database, seed):
    rng = np.random.default_rng(seed)
    frames = np.sort(rng.choice(220, 1 + 3 * seed, replace=False))
    symbols = rng.choice(["N", "S", "V"], len(frames)).tolist()
    rhythms = ["(N", "(AFIB", "(AFL", "(VT\0", "(VF", "(VER", ""]
    notes = [rhythms[index] for index in rng.integers(len(rhythms), size=len(frames))]
    wfdb.write_annotations(tmp_path / "r.atr", wfdb.Annotation("r", "atr", frames, symbols, aux_note=notes))
    (tmp_path / "r.hea").write_text("r 1 1 200\nr.dat 16\n")
    is_target = np.zeros(220, int)
    for frame, symbol, note in zip(frames, symbols, notes, strict=True):
        if database is SVDB:
            is_target[frame] = symbol == "S"
        elif note:
            is_target[frame:] = note in (["(AFIB", "(AFL"] if database is AFDB else ["(VT\0", "(VF"])
    expected = np.argmax([is_target[start : start + 30].sum() for start in range(171)])
    assert find_episode_window(database, tmp_path / "r.hea", 30) == expected


@pytest.mark.parametrize("honours_ranges", [True, False])
@pytest.mark.parametrize("settings", [{}, {"window": "episodes"}, EPISODE_SETTINGS])
def test_fetched_excerpts_match_features_of_complete_records(
    create_source, server, complete_directory, tmp_path, settings, honours_ranges
):
    server.honours_ranges = honours_ranges
    source = create_source(**settings)
    for _ in range(2):
        source.fetch(tmp_path, ignore_progress)
    dataset = source.load(tmp_path)
    assert dataset.complete and dataset.X.shape == (6, 400)
    np.testing.assert_array_equal(dataset.X, source.load(complete_directory).X)
    assert len(server.requested_names) == len(set(server.requested_names))


def test_excerpt_keeps_publisher_bytes_with_updated_header(
    create_source, server, complete_directory, tmp_path
):
    create_source(**EPISODE_SETTINGS).fetch(tmp_path, ignore_progress)
    first_frame = int(wfdb.read_annotations(complete_directory / "ecg/afdb/04015.atr").sample[1])
    excerpt = tmp_path / "ecg/afdb/episodes-1min/04015.dat"
    assert (
        excerpt.read_bytes()
        == server.files["afdb/1.0.0/04015.dat"][3 * first_frame : 3 * (first_frame + 15_000)]
    )
    header = wfdb.read_header(excerpt.with_suffix(".hea"))
    assert header.n_frames == 15_000 and f"from frame {first_frame} " in header.comments[-1]
    file_records = json.loads((tmp_path / "ecg" / MANIFEST_NAME).read_text())["files"]
    assert file_records["afdb/episodes-1min/04015.dat"]["first_frame"] == first_frame


def test_changed_window_settings_require_new_excerpts(create_source, complete_directory, tmp_path):
    feature_matrices = []
    for settings in (
        {"atrial": "afdb"},
        EPISODE_SETTINGS,
        EPISODE_SETTINGS | {"minutes": 2, "intervals": 12},
    ):
        source = create_source(**settings)
        with pytest.raises(InputError, match="asom fetch"):
            source.load(tmp_path)
        source.fetch(tmp_path, ignore_progress)
        feature_matrices.append(source.load(tmp_path).X)
        np.testing.assert_array_equal(feature_matrices[-1], source.load(complete_directory).X)
    assert not np.allclose(feature_matrices[0][2:], feature_matrices[1][2:])
    np.testing.assert_array_equal(create_source(atrial="afdb").load(tmp_path).X, feature_matrices[0])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("vfdb/1.0.0/419.dat", "SHA-256"),
        ("nsrdb/1.0.0/16272.hea", "SHA-256"),
        ("nsrdb/1.0.0/16272.dat", "shorter than"),
        (f"svdb/1.0.0/{physionet.CHECKSUM_FILE}", "hashes"),
    ],
)
def test_fetch_stops_at_invalid_file_and_resumes(
    create_source, server, complete_directory, tmp_path, name, cause
):
    valid_content, server.files[name] = server.files[name], server.files[name][:50]
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        create_source().fetch(tmp_path, ignore_progress)
    with pytest.raises(InputError, match="asom fetch"):
        create_source().load(tmp_path)
    server.files[name] = valid_content
    create_source().fetch(tmp_path, ignore_progress)
    np.testing.assert_array_equal(
        create_source().load(tmp_path).X, create_source().load(complete_directory).X
    )


def test_manual_complete_record_replaces_failed_range(create_source, server, complete_directory, tmp_path):
    del server.files["afdb/1.0.0/04043.dat"]
    with pytest.raises(InputError, match=r"put it in .*afdb"):
        create_source(**EPISODE_SETTINGS).fetch(tmp_path, ignore_progress)
    shutil.copy(complete_directory / "ecg/afdb/04043.dat", tmp_path / "ecg/afdb")
    create_source(**EPISODE_SETTINGS).fetch(tmp_path, ignore_progress)
    np.testing.assert_array_equal(
        create_source(**EPISODE_SETTINGS).load(tmp_path).X,
        create_source(**EPISODE_SETTINGS).load(complete_directory).X,
    )


def test_load_selects_listed_records_and_reports_missing_ones(create_source, complete_directory, tmp_path):
    shutil.copytree(complete_directory / "ecg", tmp_path / "ecg")
    write_record(tmp_path / "ecg/svdb/800", SVDB, 300, seed=0)
    assert "svdb/800" not in create_source().load(tmp_path).ids
    (tmp_path / "ecg/vfdb/418.hea").unlink()
    with pytest.raises(InputError, match=r"418\.hea is missing"):
        create_source().load(tmp_path)
    (tmp_path / "ecg/vfdb/418.dat").unlink()
    dataset = create_source().load(tmp_path)
    assert not dataset.complete and "vfdb has 1 of its 2 records" in dataset.notes[0]


def test_load_notes_records_too_short_for_episode_selection(create_source, complete_directory):
    dataset = create_source(minutes=5, **EPISODE_SETTINGS).load(complete_directory)
    assert not dataset.complete and "4 records are too short" in dataset.notes[0]
