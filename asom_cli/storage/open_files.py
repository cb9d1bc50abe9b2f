"""Detection of files that Windows cannot replace: those open in another program, and read-only ones."""

import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from asom_cli.errors import InputError, format_name_list

IS_WINDOWS = sys.platform == "win32"


class FileInUseError(InputError):
    """A file that cannot be replaced or deleted, usually because another program has it open."""


def check_replaceable(paths: Iterable[Path]) -> None:
    """Raise `FileInUseError`, naming each existing file of `paths` that cannot be replaced. No file is modified."""
    open_paths, read_only_paths = [], []
    for path in dict.fromkeys(filter(Path.is_file, paths)):
        if IS_WINDOWS and not path.stat().st_mode & stat.S_IWUSR:
            read_only_paths.append(str(path))
        try:
            # This has no effect, but on Windows it requires the same access as a deletion.
            path.rename(path)
        except PermissionError:
            open_paths.append(str(path))
    if open_paths:
        raise FileInUseError(
            f"Cannot replace {format_name_list(open_paths)}: open in another program, such as Excel. "
            "Close it and run again. Nothing was modified."
        )
    if read_only_paths:
        raise FileInUseError(
            f"Cannot replace {format_name_list(read_only_paths)}: marked as read-only. "
            "Clear that attribute and run again. Nothing was modified."
        )


@contextmanager
def translate_sharing_violation(path: Path, message_suffix: str) -> Iterator[None]:
    """Convert a PermissionError of the block, which replaces `path`, to a `FileInUseError` with `message_suffix`."""
    try:
        yield
    except PermissionError as error:
        raise FileInUseError(
            f"Cannot replace {path}: {error.strerror}. If it is open in another program, such as Excel, "
            f"close it and run again. {message_suffix}"
        ) from error
