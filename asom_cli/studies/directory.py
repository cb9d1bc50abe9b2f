"""A study's raw data directory, which is owned by the user, by `fetch` or by the synthetic data generator."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from filelock import FileLock

from asom_cli.errors import InputError
from asom_cli.storage.files import replace_atomically

MANIFEST_NAME = "asom-fetch.json"
SYNTHETIC_MARKER = "SYNTHETIC.txt"


class StudyDirectory:
    """A data directory. Files are published atomically, and asom writes only to directories that it created."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def is_fetched(self) -> bool:
        return (self.path / MANIFEST_NAME).is_file()

    @property
    def is_synthetic(self) -> bool:
        return (self.path / SYNTHETIC_MARKER).is_file()

    @property
    def is_fetchable(self) -> bool:
        """Whether the directory is absent, empty or created by `fetch`. Any other directory is read-only."""
        # The order matters, because a concurrent fetch writes its manifest before its first file.
        return not self._has_files() or self.is_fetched

    def list_provenance_files(self) -> list[Path]:
        """Return the marker files that affect how the dataset is described."""
        return [self.path / SYNTHETIC_MARKER] if self.is_synthetic else []

    def format_title(self, name: str, credit: str) -> str:
        """Return `name` with `credit`, which is omitted for synthetic data."""
        return f"{name} ({'synthetic stand-in' if self.is_synthetic else credit})"

    def create_missing_error(self, description: str) -> InputError:
        """Return an error that reports `description` as missing with instructions to obtain it."""
        advice = (
            "Run `asom fetch` with this config, or pass its parent directory with --data-dir."
            if self.is_fetchable
            else "asom does not download into a directory that it did not create: "
            "add the missing files, or fetch into a new --data-dir."
        )
        return InputError(f"{self.path} is missing {description}. {advice}")

    @contextmanager
    def lock_for_fetch(self) -> Iterator[None]:
        """Lock the directory and create its manifest. A concurrent fetch blocks until the lock is released."""
        with self._acquire_lock("--data-dir"):
            if not self.is_fetched:
                self._write_manifest({})
            # Temporary files of a killed fetch. The lock guarantees that no process is writing them.
            for stale_file in self.path.rglob(f".{'[0-9a-f]' * 32}.*"):
                stale_file.unlink()
            yield

    @contextmanager
    def lock_for_generation(self) -> Iterator[None]:
        """Lock the directory and mark it as synthetic. Raise InputError if it contains real data."""
        if self._has_files() and not self.is_synthetic:
            raise InputError(
                f"{self.path} contains data that asom did not generate. Choose an empty directory."
            )
        with self._acquire_lock("--cache-dir"):
            (self.path / SYNTHETIC_MARKER).write_bytes(
                b"asom generated these files. They are not real data.\n"
            )
            yield

    def get_entry(self, path: Path) -> dict[str, Any]:
        """Return the manifest entry of `path`, or an empty one if the file's size differs from the recorded size."""
        file_record = self._read_manifest().get(path.relative_to(self.path).as_posix(), {})
        return file_record if file_record.get("bytes") == _get_file_size(path) else {}

    def record_file(self, path: Path, url: str, *, content_path: Path | None = None, **metadata: Any) -> None:
        """Add `path` to the manifest. `content_path` is its temporary location before publishing."""
        file_record = {"url": url, "bytes": _get_file_size(content_path or path), **metadata}
        self._write_manifest(self._read_manifest() | {path.relative_to(self.path).as_posix(): file_record})

    def _has_files(self) -> bool:
        return any(not name.startswith(".") for _, _, names in os.walk(self.path) for name in names) or any(
            link.is_symlink() for link in self.path.glob("*")
        )

    @contextmanager
    def _acquire_lock(self, option: str) -> Iterator[None]:
        """Create and lock the directory. Errors suggest `option`, which changes its location."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / ".asom.lock"):
                yield
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.path}: {error.strerror}. Choose another directory with {option}."
            ) from error

    def _read_manifest(self) -> dict[str, dict[str, Any]]:
        if not self.is_fetched:
            return {}
        try:
            manifest = json.loads((self.path / MANIFEST_NAME).read_bytes())
            if manifest["format"] == 1:
                return dict(manifest["files"])
        except OSError, ValueError, LookupError, TypeError:
            pass
        raise InputError(
            f"{self.path / MANIFEST_NAME} is corrupt or from a newer asom. "
            "Delete it to use the existing files."
        )

    def _write_manifest(self, files: dict[str, dict[str, Any]]) -> None:
        with replace_atomically(self.path / MANIFEST_NAME) as temporary_path:
            temporary_path.write_text(
                json.dumps({"format": 1, "files": files}, indent=1) + "\n", newline="\n"
            )


def _get_file_size(path: Path) -> int | None:
    return path.stat().st_size if path.is_file() else None
