"""Isolation of the command's exit code and standard output from third-party code."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from asom_cli.errors import InputError

PLUGIN_FILENAME_PREFIX = "plugin "
"""Marks the frames of a plugin in a traceback."""
_STDOUT_DESCRIPTOR, _STDERR_DESCRIPTOR = 1, 2


@contextmanager
def isolate_external_code(name: str) -> Iterator[None]:
    """Redirect the block's standard output to standard error, and convert its exceptions and `sys.exit`.

    The resulting InputError starts with `name`, and has the line number of the innermost plugin frame.
    """
    try:
        with _redirect_stdout_to_stderr():
            yield
    except InputError, MemoryError:
        raise
    except (Exception, SystemExit) as error:
        locations = [
            f" ({frame.f_code.co_filename}, line {line_number})"
            for frame, line_number in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename.startswith(PLUGIN_FILENAME_PREFIX)
        ]
        is_exit = isinstance(error, SystemExit)
        cause = (
            f"it called sys.exit({', '.join(map(repr, error.args))})"
            if is_exit
            else f"{type(error).__name__}: {error}"
        )
        raise InputError(f"{name} failed{locations[-1] if locations else ''}: {cause}") from error


@contextmanager
def _redirect_stdout_to_stderr() -> Iterator[None]:
    """Redirect `sys.stdout` and its file descriptor, to which subprocesses and extension modules write."""
    _flush_process_stdout()
    saved_descriptor = os.dup(_STDOUT_DESCRIPTOR)
    os.dup2(_STDERR_DESCRIPTOR, _STDOUT_DESCRIPTOR)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _flush_process_stdout()
        os.dup2(saved_descriptor, _STDOUT_DESCRIPTOR)
        os.close(saved_descriptor)


def _flush_process_stdout() -> None:
    if sys.__stdout__:
        sys.__stdout__.flush()
