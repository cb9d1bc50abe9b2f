"""Conversion of parser exceptions to one error type that names the unreadable file."""

import errno
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from asom_cli.errors import InputError


class CorruptFileError(InputError):
    """A data file that is empty, truncated or in another format. `problem` is a predicate such as "is empty"."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(path, problem)
        self.path, self.problem = path, problem

    def __str__(self) -> str:
        return (
            f"{self.path} {self.problem}. Replace it with an intact copy, or delete it if asom downloaded it."
        )


def require_file(path: Path) -> Path:
    """Return `path`. Raise InputError unless it is a non-empty regular file."""
    if not path.is_file():
        raise InputError(f"{path} is missing. Restore the file.")
    if path.stat().st_size == 0:
        raise CorruptFileError(path, "is empty")
    return path


@contextmanager
def translate_parser_errors(path: Path, format_name: str, *error_types: type[Exception]) -> Iterator[None]:
    """Re-raise I/O errors, ValueError and `error_types` as a one-line error naming `path` and `format_name`."""
    handled_types: tuple[type[Exception], ...] = (OSError, ValueError, EOFError, OverflowError, *error_types)
    try:
        yield
    except InputError, MemoryError:
        raise
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Change its permissions.") from error
    except handled_types as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise
        detail = " ".join(str(error).split())[:200].rstrip(".")
        raise CorruptFileError(path, f"is corrupt or is not {format_name} ({detail})") from error


def guard_file_read(
    path: Path, format_name: str, *error_types: type[Exception]
) -> AbstractContextManager[None]:
    """Check that `path` is a non-empty file, and return the context of `translate_parser_errors`."""
    return translate_parser_errors(require_file(path), format_name, *error_types)
