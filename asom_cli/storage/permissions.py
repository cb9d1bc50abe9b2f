"""Permission bits of rewritten files, so that rewriting a result never exposes it to more users."""

import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from asom_cli.storage import open_files


def create_private_directory(path: Path) -> None:
    """Create a directory that only its owner can enter; on Windows, one with the access rights of its parent."""
    # On Windows, mode 0o700 sets an access control list that files keep after they are moved out of the directory.
    path.mkdir(mode=0o777 if open_files.IS_WINDOWS else 0o700)


def copy_permissions(original_path: Path, new_path: Path) -> None:
    """Give `new_path` the permission bits and the group of `original_path`."""
    original_status = original_path.stat()
    mode = stat.S_IMODE(original_status.st_mode)
    if original_status.st_gid != new_path.stat().st_gid:
        try:
            shutil.chown(new_path, group=original_status.st_gid)
        except OSError:  # Network file systems report ENOTSUP or EINVAL instead of EPERM.
            # The group bits would apply to a different group, which gets only the access of other users.
            mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    _set_mode(new_path, mode)


def restrict_permissions(path: Path, allowed_mode: int) -> None:
    """Clear the group and other bits of `path` that are not set in `allowed_mode`."""
    _set_mode(path, stat.S_IMODE(path.stat().st_mode) & (allowed_mode | stat.S_IRWXU))


def compute_common_mode(paths: Iterable[Path]) -> int:
    """Return the permission bits that all existing files of `paths` have."""
    mode = 0o777
    for path in filter(os.path.isfile, paths):
        mode &= path.stat().st_mode
    return mode


def compute_reachable_mode(directory: Path) -> int:
    """Return all permission bits of the user classes that may traverse `directory`."""
    directory_mode = directory.stat().st_mode
    return sum(0o7 << shift for shift in (0, 3, 6) if directory_mode >> shift & 1)


def _set_mode(path: Path, mode: int) -> None:
    # File systems without permissions, such as FAT, give all files one mode and reject chmod.
    if stat.S_IMODE(path.stat().st_mode) != mode:
        path.chmod(mode)
