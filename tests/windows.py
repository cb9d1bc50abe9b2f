"""A simulation of Windows' rule that an open or memory-mapped file cannot be deleted, renamed or replaced."""

import errno
import os
from functools import partial
from pathlib import Path

import psutil
import pytest


def list_open_paths():
    """Return the files that this process has open or memory-mapped."""
    mappings = (line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines())
    return {*mappings, *(file.path for file in psutil.Process().open_files())}


def simulate_sharing_violations(monkeypatch):
    if not Path("/proc/self/maps").exists():
        pytest.skip("The simulation needs Linux's /proc.")

    def call_unless_open(operation, *paths, dir_fd=None):
        directory = Path() if dir_fd is None else Path(f"/proc/self/fd/{dir_fd}")
        open_paths = list_open_paths()
        for path in paths:
            if str((directory / path).resolve()) in open_paths:
                raise PermissionError(errno.EACCES, "The file is being used by another process", str(path))
        return operation(*paths) if dir_fd is None else operation(*paths, dir_fd=dir_fd)

    for name in ("rename", "replace", "unlink", "remove"):
        monkeypatch.setattr(os, name, partial(call_unless_open, getattr(os, name)))
