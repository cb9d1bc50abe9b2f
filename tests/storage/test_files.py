import errno
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from asom_cli.errors import InputError
from asom_cli.storage.files import (
    FILE_MANIFEST_NAME,
    OutputDirectory,
    WriteError,
    finish_interrupted_commit,
    replace_atomically,
)


@pytest.fixture
def publish(tmp_path_factory, tmp_path):
    def publish_files(**files):
        staging = tmp_path_factory.mktemp("staging")
        for name, text in files.items():
            (staging / name).write_text(text)
        return OutputDirectory(tmp_path, "run").publish(staging)

    return publish_files


def read_contents(directory):
    return {path.name: path.read_text() for path in directory.iterdir() if path.name != FILE_MANIFEST_NAME}


def test_replacing_keeps_old_file_after_failed_write(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(ZeroDivisionError), replace_atomically(tmp_path / "a") as temporary_path:
        temporary_path.write_text("new")
        raise ZeroDivisionError
    assert read_contents(tmp_path) == {"a": "old"}


def test_publish_replaces_old_result_and_keeps_other_files(tmp_path, publish):
    publish(a="1", b="1")
    (tmp_path / "mine").write_text("keep")
    publish(a="2")
    assert read_contents(tmp_path) == {"a": "2", "mine": "keep"}


def test_publish_rejects_foreign_file(tmp_path, publish):
    (tmp_path / "b").write_text("mine")
    with pytest.raises(InputError, match="not written by asom"):
        publish(a="1", b="1")
    assert read_contents(tmp_path) == {"b": "mine"}


def test_publish_backs_up_edited_files(tmp_path, publish):
    publish(a="1", b="1")
    for name in "ab":
        (tmp_path / name).write_text("notes")
    assert publish(a="2") == [tmp_path / "a.edited-1"]
    assert read_contents(tmp_path) == {"a": "2", "a.edited-1": "notes", "b": "notes"}


def test_file_manifest_ignores_paths_outside_directory(tmp_path, publish):
    publish(a="1")
    digest = json.loads((tmp_path / FILE_MANIFEST_NAME).read_text())["files"]["a"]
    (tmp_path / "inner").mkdir()
    (tmp_path / "empty").mkdir()
    (tmp_path / "inner" / FILE_MANIFEST_NAME).write_text(json.dumps({"format": 1, "files": {"../a": digest}}))
    OutputDirectory(tmp_path / "inner", "run").publish(tmp_path / "empty")
    assert (tmp_path / "a").exists()


def test_check_rejects_result_of_other_command(tmp_path, publish):
    publish(a="1")
    with pytest.raises(InputError, match="results of `asom run`"):
        OutputDirectory(tmp_path, "fit").check_destination([])


@pytest.mark.parametrize("corrupt_text", ["[]", "{}", '{"files": 3}', "{"])
def test_corrupt_file_manifest_lists_no_files(tmp_path, publish, corrupt_text):
    publish(a="1")
    (tmp_path / FILE_MANIFEST_NAME).write_text(corrupt_text)
    with pytest.raises(InputError, match="not written by asom"):
        publish(a="2")


OLD_FILES = {"labels": "old", "model": "old", "dropped": "old"}
NEW_FILES = {"labels": "new", "model": "new", "added": "new"}


@pytest.mark.parametrize("failing_index", range(3))
def test_full_disk_leaves_old_result_unchanged(tmp_path, publish, monkeypatch, failing_index):
    publish(**OLD_FILES)
    (tmp_path / "labels").write_text("edited")
    manifest_text, copy, calls = (tmp_path / FILE_MANIFEST_NAME).read_text(), shutil.copyfile, count()

    def copy_until_full(source, target):
        copy(source, target)
        if next(calls) == failing_index:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", copy_until_full)
    with pytest.raises(WriteError, match=r"the disk is full\. The existing files are unchanged"):
        publish(**NEW_FILES)
    assert read_contents(tmp_path) == OLD_FILES | {"labels": "edited"}
    assert (tmp_path / FILE_MANIFEST_NAME).read_text() == manifest_text


def hook_file_operations(monkeypatch, action):
    def call_with_hook(operation, *arguments, **options):
        action()
        return operation(*arguments, **options)

    for name in ("rename", "replace", "unlink", "rmdir", "mkdir"):
        monkeypatch.setattr(os, name, partial(call_with_hook, getattr(os, name)))


def read_visible_files(directory):
    return {path.name: path.read_text() for path in directory.glob("[!.]*")}


def test_kill_at_any_step_never_mixes_results_and_is_recovered(
    tmp_path, tmp_path_factory, publish, monkeypatch
):
    publish(**OLD_FILES)
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "labels").write_text("edited")
    files_before, snapshots, is_copying = (
        read_visible_files(tmp_path),
        tmp_path_factory.mktemp("snapshots"),
        [],
    )

    def take_snapshot():
        if not is_copying:
            is_copying.append(True)
            shutil.copytree(tmp_path, snapshots / str(len(list(snapshots.iterdir()))))
            is_copying.clear()

    with monkeypatch.context() as patch:
        hook_file_operations(patch, take_snapshot)
        publish(**NEW_FILES)
    files_after, outcomes = NEW_FILES | {"mine": "mine", "labels.edited-1": "edited"}, []
    for directory in snapshots.iterdir():
        remaining_contents = set(read_visible_files(directory).values())
        assert {"mine", "edited"} <= remaining_contents and not {"old", "new"} <= remaining_contents
        finish_interrupted_commit(directory)
        outcomes.append([files_before, files_after].index(read_visible_files(directory)))
    assert min(outcomes.count(0), outcomes.count(1)) >= 5

    staging = tmp_path_factory.mktemp("later")
    (staging / "model").write_text("later")
    for directory in snapshots.iterdir():
        OutputDirectory(directory, "run").publish(staging)
        assert sorted(read_contents(directory).values()) == ["edited", "later", "mine"]


def test_reused_file_always_exists_and_stays_in_manifest(tmp_path, publish, monkeypatch):
    publish(rows="same", labels="old")

    def write_files(directory):
        (directory / "labels").write_text("new")
        return ["rows"]

    with monkeypatch.context() as patch:
        hook_file_operations(patch, (tmp_path / "rows").stat)
        OutputDirectory(tmp_path, "run").replace_result(write_files)
    assert read_contents(tmp_path) == {"rows": "same", "labels": "new"}
    publish(labels="newer")
    assert read_contents(tmp_path) == {"labels": "newer"}


def test_keyboard_interrupt_during_commit_finishes_it(tmp_path, publish, monkeypatch):
    publish(**OLD_FILES)
    was_interrupted = []

    def interrupt_once():
        if not (tmp_path / "model").exists() and not was_interrupted:
            was_interrupted.append(True)
            raise KeyboardInterrupt

    hook_file_operations(monkeypatch, interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        publish(**NEW_FILES)
    assert read_contents(tmp_path) == NEW_FILES


def test_concurrent_publishes_leave_one_complete_result(tmp_path, tmp_path_factory):
    stagings = [tmp_path_factory.mktemp("staging") for _ in range(6)]
    for staging in stagings:
        for name in "abcdef":
            (staging / name).write_text(staging.name)

    def publish_files(staging):
        directory = OutputDirectory(tmp_path, "run")
        directory.check_destination(list("abcdef"))
        return directory.publish(staging)

    with ThreadPoolExecutor(6) as pool:
        assert not any(pool.map(publish_files, stagings * 3))
    assert len(read_contents(tmp_path)) == 6 and len(set(read_contents(tmp_path).values())) == 1


def test_default_directory_rejects_other_source_after_move(tmp_path, monkeypatch):
    (staging := tmp_path / "staging").mkdir()
    (staging / "labels").write_text("1")
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")

    def publish_fit(source, is_default=True):
        OutputDirectory(Path("results/sales"), "fit", source, is_default).publish(staging)

    publish_fit(Path("2023/sales.csv"))
    monkeypatch.chdir((tmp_path / "project").rename(tmp_path / "moved"))
    publish_fit(Path("2023/sales.csv").absolute())
    for other_source in ("2024/sales.csv", "2023/sales.xlsx"):
        with pytest.raises(InputError, match=f"results of 2023/sales.csv, not of {other_source}"):
            publish_fit(Path(other_source))
    publish_fit(Path("2024/sales.csv"), is_default=False)
    publish_fit(Path("2024/sales.csv"))


def test_publish_warns_when_replacing_result_of_unknown_source(tmp_path, tmp_path_factory, publish, caplog):
    caplog.set_level("WARNING", "asom_cli")  # An earlier command's --quiet may have raised the level.
    publish(a="1")
    OutputDirectory(tmp_path, "run", "bow", is_default=True).publish(tmp_path_factory.mktemp("empty"))
    assert "do not record their source" in caplog.text
