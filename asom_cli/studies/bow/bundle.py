"""UCI's zip archive of all Bag of Words files. A member's path is the archive's path joined with its name."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from asom_cli.readers.corruption import guard_file_read, translate_parser_errors

BUNDLE_NAME = "bag+of+words.zip"
BUNDLE_URL = f"https://archive.ics.uci.edu/static/public/164/{BUNDLE_NAME}"
# zipfile raises RuntimeError for an encrypted member or an unsupported compression method.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError)


def find_bundle_member(directory: Path, file_name: str) -> Path | None:
    """Return the path of the member `file_name`, at any depth, of the bundle in `directory`; None if there is none."""
    if not (bundle_path := directory / BUNDLE_NAME).exists():
        return None
    with guard_file_read(bundle_path, "a zip archive", *_ZIP_ERRORS), zipfile.ZipFile(bundle_path) as archive:
        members = map(PurePosixPath, archive.namelist())
    paths = (bundle_path / member for member in members if member.name == file_name)
    return next((path for path in paths if path.is_relative_to(bundle_path)), None)


def get_containing_file(path: Path) -> Path:
    """Return the bundle if `path` is one of its members, and `path` otherwise."""
    return next((parent for parent in path.parents if parent.name == BUNDLE_NAME and parent.is_file()), path)


@contextmanager
def open_data_file(path: Path, format_name: str) -> Iterator[IO[bytes]]:
    """Open a regular file or a member of the bundle, which is not extracted. Errors name `path` and `format_name`."""
    if (containing_path := get_containing_file(path)) == path:
        with guard_file_read(path, format_name), path.open("rb") as file:
            yield file
        return
    with (
        translate_parser_errors(path, format_name, KeyError, *_ZIP_ERRORS),
        zipfile.ZipFile(containing_path) as archive,
        archive.open(path.relative_to(containing_path).as_posix()) as member,
    ):
        yield member
