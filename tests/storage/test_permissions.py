import os
import shutil
import stat

import pytest

from asom_cli.storage.files import FILE_MANIFEST_NAME, OutputDirectory, replace_atomically
from asom_cli.storage.permissions import copy_permissions

pytestmark = pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")


@pytest.fixture(autouse=True)
def default_umask():
    original_umask = os.umask(0o022)
    yield
    os.umask(original_umask)


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def publish_files(directory, names, copied_from=None):
    def write_files(staging_directory):
        assert get_mode(staging_directory) & 0o077 == 0
        for name in names:
            (staging_directory / name).write_text(name)
        return []

    OutputDirectory(directory, "fit").replace_result(write_files, copied_from)
    return {name: get_mode(directory / name) for name in names}


def test_rewritten_files_keep_modes_and_new_file_gets_common_bits(tmp_path):
    assert publish_files(tmp_path, "abc") == dict.fromkeys("abc", 0o644)
    for name, mode in {"a": 0o640, "b": 0o664, "c": 0o444, FILE_MANIFEST_NAME: 0o600, ".": 0o750}.items():
        (tmp_path / name).chmod(mode)
    assert publish_files(tmp_path, "abcd") == {"a": 0o640, "b": 0o664, "c": 0o444, "d": 0o640}
    assert (get_mode(tmp_path), get_mode(tmp_path / FILE_MANIFEST_NAME)) == (0o750, 0o600)


@pytest.mark.parametrize(
    ("directory_mode", "file_mode", "expected"),
    [(0o755, 0o644, 0o644), (0o755, 0o600, 0o600), (0o750, 0o644, 0o640)],
)
def test_copy_is_not_more_accessible_than_original(tmp_path, directory_mode, file_mode, expected):
    publish_files(tmp_path / "original", "a")
    (tmp_path / "original/a").chmod(file_mode)
    (tmp_path / "original").chmod(directory_mode)
    assert publish_files(tmp_path / "copy", "a", tmp_path / "original") == {"a": expected}


def test_replace_atomically_preserves_mode_and_creates_owner_only_temporary_file(tmp_path):
    path = tmp_path / "model.npz"
    path.touch(mode=0o640)
    with replace_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        assert get_mode(temporary_path) == 0o600
    assert get_mode(path) == 0o640


def test_copy_permissions_drops_group_access_if_group_cannot_be_kept(tmp_path, monkeypatch):
    class OtherGroupFile:
        def stat(self):
            return os.stat_result((0o100664, 0, 0, 1, 0, (tmp_path / "new").stat().st_gid + 1, 0, 0, 0, 0))

    def deny_chown(*arguments, **options):
        raise PermissionError

    monkeypatch.setattr(shutil, "chown", deny_chown)
    (tmp_path / "new").touch(mode=0o600)
    copy_permissions(OtherGroupFile(), tmp_path / "new")
    assert get_mode(tmp_path / "new") == 0o644
