"""Publishing under Windows' file sharing rules, simulated."""

import stat

import pytest

from asom_cli.storage import files, open_files
from asom_cli.storage.files import OutputDirectory, finish_interrupted_commit, replace_atomically
from asom_cli.storage.open_files import FileInUseError
from tests.windows import simulate_sharing_violations

NAMES = ("model.npz", "report.html", "table.csv")


def publish_text(directory, text):
    def write_files(staging_directory):
        for name in NAMES:
            (staging_directory / name).write_text(text)
        return []

    return OutputDirectory(directory, "fit").replace_result(write_files)


def read_tree(directory):
    """Return the content of each file but the lock, which the simulation leaves behind because it is open."""
    return {
        path: path.is_file() and path.read_text() for path in directory.rglob("*") if path.suffix != ".lock"
    }


@pytest.fixture(autouse=True)
def old_result(tmp_path, monkeypatch):
    publish_text(tmp_path, "old")
    simulate_sharing_violations(monkeypatch)


@pytest.mark.parametrize("is_edited", [False, True])
def test_open_file_is_named_before_anything_is_deleted(tmp_path, is_edited):
    if is_edited:
        (tmp_path / "table.csv").write_text("edited")
    expected_tree = read_tree(tmp_path)
    with (tmp_path / "table.csv").open(), pytest.raises(FileInUseError, match=r"table\.csv: open .*Close it"):
        publish_text(tmp_path, "new")
    assert read_tree(tmp_path) == expected_tree
    publish_text(tmp_path, "new")
    assert {(tmp_path / name).read_text() for name in NAMES} == {"new"}


def test_check_destination_names_all_open_files_but_no_foreign_one(tmp_path):
    with (tmp_path / "notes.csv").open("w"):
        OutputDirectory(tmp_path, "fit").check_destination([])
        with (
            (tmp_path / "table.csv").open(),
            (tmp_path / "model.npz").open(),
            pytest.raises(FileInUseError, match=r"model\.npz, \S+table\.csv: open"),
        ):
            OutputDirectory(tmp_path, "fit").check_destination([])


def test_file_opened_after_check_is_named_and_commit_finishes_later(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "check_replaceable", lambda paths: None)
    with (tmp_path / "table.csv").open(), pytest.raises(FileInUseError, match=r"table\.csv.*next command"):
        publish_text(tmp_path, "new")
    finish_interrupted_commit(tmp_path)
    assert {(tmp_path / name).read_text() for name in NAMES} == {"new"}


def test_replace_atomically_names_file_opened_while_writing(tmp_path):
    expected_tree, path = read_tree(tmp_path), tmp_path / "table.csv"
    with (
        pytest.raises(FileInUseError, match=r"table\.csv.*unchanged"),
        replace_atomically(path) as temporary_path,
    ):
        temporary_path.write_text("new")
        file = path.open()
    file.close()
    assert read_tree(tmp_path) == expected_tree


def test_read_only_file_blocks_publishing_only_on_windows(tmp_path, monkeypatch):
    (tmp_path / "table.csv").chmod(stat.S_IRUSR)
    publish_text(tmp_path, "new")
    monkeypatch.setattr(open_files, "IS_WINDOWS", True)
    with pytest.raises(FileInUseError, match=r"table\.csv: marked as read-only"):
        publish_text(tmp_path, "newer")
    assert {(tmp_path / name).read_text() for name in NAMES} == {"new"}
