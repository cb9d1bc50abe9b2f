"""Atomic output: a crash leaves no partial file, and no file that asom did not write is overwritten."""

import errno
import hashlib
import json
import logging
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

lazy from filelock import FileLock

from asom_cli.errors import InputError
from asom_cli.storage.open_files import check_replaceable, translate_sharing_violation
from asom_cli.storage.permissions import (
    compute_common_mode,
    compute_reachable_mode,
    copy_permissions,
    create_private_directory,
    restrict_permissions,
)

FILE_MANIFEST_NAME = ".asom-files.json"
LOCK_NAME = ".asom.lock"
STAGING_NAME = ".asom-partial"
"""The staging directory while a new result is written."""
PREPARED_NAME = ".asom-ready"
"""The staging directory once it is complete. If the commit is interrupted, the next command finishes it."""
DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT)

log = logging.getLogger(__name__)


class WriteError(OSError):
    """A failed write, such as to a full disk. The message names the destination and the remedy."""


@contextmanager
def wrap_write_errors(destination: str, remedy: str) -> Iterator[None]:
    """Convert an OSError in the block to a `WriteError` that names `destination` and `remedy`."""
    try:
        yield
    except OSError as error:
        # numpy reports a short write as "N requested and M written", without an errno.
        is_full = error.errno in DISK_FULL_ERRNOS or " requested and " in str(error)
        cause = "the disk is full" if is_full else error.strerror or error
        raise WriteError(f"Cannot write {destination}: {cause}. {remedy}") from error


def compute_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that atomically replaces `path`, with its permissions, if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{uuid.uuid4().hex}.{path.name}")
    try:
        if is_rewrite := path.is_file():
            check_replaceable([path])
            temporary_path.touch(mode=0o600)
        yield temporary_path
        if is_rewrite:
            copy_permissions(path, temporary_path)
        with translate_sharing_violation(path, "It is unchanged."):
            temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def finish_interrupted_commit(directory: Path) -> None:
    """Finish the commit of a command that was killed in `directory`. Call this before reading a result."""
    if (directory / PREPARED_NAME).is_dir():
        with OutputDirectory(directory, command="").hold_lock():
            pass


@dataclass(frozen=True)
class FileManifest:
    """The record of what asom wrote to a directory."""

    command: str | None = None
    source: str | None = None
    """A study's name, or the input path relative to the directory."""
    digests: dict[str, list[str]] = field(default_factory=dict)
    """The accepted SHA-256 digests of each file, by relative path."""


def read_file_manifest(directory: Path) -> FileManifest:
    """Return the manifest of `directory` without paths outside it; an empty one if it is missing or corrupt."""
    try:
        content, root = json.loads((directory / FILE_MANIFEST_NAME).read_bytes()), directory.resolve()
        digests = {
            name: file_digests
            for name, file_digests in content["files"].items()
            if (root / name).resolve().is_relative_to(root)
        }
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        return FileManifest()
    source = content.get("source")
    return FileManifest(content.get("command"), source if isinstance(source, str) else None, digests)


class OutputDirectory:
    """An output directory. Only the files that its `FileManifest` lists are ever replaced.

    `source` is the input path or a study's name. Inputs in different directories can have the same name, and so the
    same default output directory: with `is_default`, the results of a second source are rejected.
    """

    def __init__(
        self, path: Path, command: str, source: Path | str | None = None, is_default: bool = False
    ) -> None:
        self.path, self.command, self.source, self.is_default = path, command, source, is_default
        self._is_locked = False

    def check_destination(self, names: list[str]) -> None:
        """Raise an `InputError` if files of these `names` cannot be written. Call this before any computation."""
        if self.path.is_dir():
            with self.hold_lock():
                self._check_ownership(names)
                self._check_replaceable()
        else:
            self._check_writable()

    @contextmanager
    def hold_lock(self) -> Iterator[None]:
        """Create the directory and lock it against other commands. The lock is reentrant for this instance."""
        if self._is_locked:
            yield
            return
        self._check_writable()
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / LOCK_NAME):
            self._is_locked = True
            try:
                self._finish_commit()
                yield
            finally:
                self._is_locked = False
                # filelock retries if the file that it waited for was deleted. On Windows it deletes the file itself.
                with suppress(OSError):
                    (self.path / LOCK_NAME).unlink()

    def has_same_source(self) -> bool:
        """Return whether the existing result is recorded as that of `source`."""
        return self.source is not None and read_file_manifest(self.path).source == self._format_source()

    def is_intact(self) -> bool:
        """Return whether the directory has a result and none of its files was modified or deleted."""
        manifest = read_file_manifest(self.path)
        return bool(manifest.digests) and all(
            self._is_unmodified(name, manifest) for name in manifest.digests
        )

    def publish(self, staging_directory: Path) -> list[Path]:
        """Call `replace_result` with copies of the files in `staging_directory`."""

        def copy_files(destination: Path) -> list[str]:
            for name in _list_files(staging_directory):
                (destination / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(staging_directory / name, destination / name)
            return []

        return self.replace_result(copy_files)

    def replace_result(
        self, write_files: Callable[[Path], Collection[str]], copied_from: Path | None = None
    ) -> list[Path]:
        """Atomically replace the existing result by what `write_files` writes to an empty directory.

        `write_files` returns the names of existing files that the new result reuses. A rewritten file keeps its
        permissions, and a new file has only those common to the files of this result and of `copied_from`.
        Return the backup paths of the files that the user had modified.
        """
        with self.hold_lock():
            self._check_ownership([])
            manifest = read_file_manifest(self.path)
            if self.is_default and manifest.digests and not manifest.source:
                log.warning("Replacing the results in %s, which do not record their source.", self.path)
            remedy = (
                "The existing files are unchanged. Free disk space, or choose another directory with --out."
            )
            with wrap_write_errors(f"the results to {self.path}", remedy):
                self._prepare_commit(write_files, copied_from)
            try:
                return self._commit_files()
            except KeyboardInterrupt:
                self._finish_commit()
                raise

    def _check_writable(self) -> None:
        # On Windows even the root may be missing: a drive that is not connected.
        nearest_existing = next(filter(Path.exists, (self.path, *self.path.absolute().parents)), self.path)
        try:
            tempfile.TemporaryFile(dir=nearest_existing).close()
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.path}: {error.strerror} ({nearest_existing}). "
                "Choose another directory with --out."
            ) from error

    def _check_replaceable(self) -> None:
        names = [*read_file_manifest(self.path).digests, FILE_MANIFEST_NAME]
        check_replaceable(self.path / name for name in names)

    def _check_ownership(self, names: list[str]) -> None:
        manifest = read_file_manifest(self.path)
        if isinstance(self.source, Path) and self.source.exists():
            replaced_paths = (self.path / name for name in (*names, *manifest.digests))
            if any(path.exists() and path.samefile(self.source) for path in replaced_paths):
                raise InputError(
                    f"The input {self.source} would be replaced by the results. Choose another directory with --out."
                )
        # A commit deletes the existing result, which is only right for a result of the same command.
        if manifest.command not in (None, self.command):
            raise InputError(
                f"{self.path} holds the results of `asom {manifest.command}`. Choose another directory."
            )
        if self.is_default and (source := manifest.source) and not self.has_same_source():
            displayed_source = os.path.normpath(self.path / source) if "/" in source else source
            raise InputError(
                f"{self.path} holds the results of {displayed_source}, not of {self.source}. "
                f"Choose another directory with --out, or replace them with --out {self.path}"
            )
        for name in names:
            if os.path.lexists(self.path / name) and name not in manifest.digests:
                raise InputError(
                    f"{self.path / name} was not written by asom, and would be replaced. "
                    "Move it, or choose another directory with --out."
                )

    def _prepare_commit(
        self, write_files: Callable[[Path], Collection[str]], copied_from: Path | None
    ) -> None:
        """Do every write that needs disk space, before the existing result is modified."""
        staging_directory = self.path / STAGING_NAME
        shutil.rmtree(staging_directory, ignore_errors=True)
        try:
            # The directory is private until its files have their final permissions.
            create_private_directory(staging_directory)
            reused_names, new_names = write_files(staging_directory), _list_files(staging_directory)
            self._check_ownership([*new_names, *reused_names])
            for name in new_names:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            # One thread hashes while the other waits for fsync.
            with ThreadPoolExecutor(2) as pool:
                new_digests = list(pool.map(_sync_and_hash, [staging_directory / name for name in new_names]))
            old_digests = read_file_manifest(self.path).digests
            digests = {name: [digest] for name, digest in zip(new_names, new_digests, strict=True)}
            digests |= {name: old_digests[name] for name in reused_names}
            content = {
                "format": 2,
                "command": self.command,
                "source": self._format_source(),
                "files": digests,
            }
            (staging_directory / FILE_MANIFEST_NAME).write_text(
                json.dumps(content, indent=1) + "\n", newline="\n"
            )
            _sync_and_hash(staging_directory / FILE_MANIFEST_NAME)
            self._check_replaceable()
            self._set_permissions(staging_directory, [*new_names, FILE_MANIFEST_NAME], copied_from)
            staging_directory.rename(self.path / PREPARED_NAME)
        finally:
            shutil.rmtree(staging_directory, ignore_errors=True)

    def _set_permissions(self, staging_directory: Path, names: list[str], copied_from: Path | None) -> None:
        allowed_mode = _compute_result_mode(self.path)
        if copied_from and copied_from.is_dir() and not copied_from.samefile(self.path):
            allowed_mode &= _compute_result_mode(copied_from) & compute_reachable_mode(copied_from)
        for name in names:
            if (self.path / name).is_file():
                copy_permissions(self.path / name, staging_directory / name)
            else:
                restrict_permissions(staging_directory / name, allowed_mode)

    def _commit_files(self) -> list[Path]:
        """Delete all old files before moving in a new one, so that results never mix. This is idempotent."""
        prepared_directory = self.path / PREPARED_NAME
        # A program may open a file after `_check_replaceable`.
        message_suffix = (
            f"The new results are in {prepared_directory}, and the next command moves them into place."
        )
        if (prepared_directory / FILE_MANIFEST_NAME).exists():
            old_manifest, new_manifest = read_file_manifest(self.path), read_file_manifest(prepared_directory)
            obsolete_names = [
                name
                for name in old_manifest.digests
                if (name not in new_manifest.digests or (prepared_directory / name).exists())
                and self._is_unmodified(name, old_manifest)
            ]
            for name in obsolete_names:
                with translate_sharing_violation(self.path / name, message_suffix):
                    (self.path / name).unlink()
            (prepared_directory / FILE_MANIFEST_NAME).replace(self.path / FILE_MANIFEST_NAME)
        names = [
            name for name in read_file_manifest(self.path).digests if (prepared_directory / name).is_file()
        ]
        backup_paths = []
        for path in filter(os.path.lexists, (self.path / name for name in names)):
            with translate_sharing_violation(path, message_suffix):
                backup_paths.append(_back_up_file(path))
        for name in names:
            (prepared_directory / name).move(self.path / name)
        shutil.rmtree(prepared_directory)
        return backup_paths

    def _finish_commit(self) -> None:
        prepared_directory = self.path / PREPARED_NAME
        if prepared_directory.is_dir() and not prepared_directory.is_symlink():
            for backup_path in self._commit_files():
                log.warning("An edited file was backed up as %s", backup_path)

    def _format_source(self) -> str | None:
        """Return `source` relative to the directory, so that both can move together. A symlink keeps its name."""
        if not isinstance(self.source, Path):
            return self.source
        source = self.source.parent.resolve() / self.source.name
        try:
            return Path(os.path.relpath(source, self.path.resolve())).as_posix()
        except ValueError:  # The paths are on different Windows drives.
            return source.as_posix()

    def _is_unmodified(self, name: str, manifest: FileManifest) -> bool:
        return (self.path / name).is_file() and compute_sha256(self.path / name) in manifest.digests[name]


def _compute_result_mode(directory: Path) -> int:
    return compute_common_mode(directory / name for name in read_file_manifest(directory).digests)


def _back_up_file(path: Path) -> Path:
    candidate_paths = (path.with_stem(f"{path.stem}.edited-{backup_number}") for backup_number in count(1))
    return path.rename(next(candidate for candidate in candidate_paths if not candidate.exists()))


def _sync_and_hash(path: Path) -> str:
    """Flush `path` and return its digest. A network file system may report a full disk only on fsync."""
    with path.open("r+b") as file:
        os.fsync(file)
    return compute_sha256(path)


def _list_files(directory: Path) -> list[str]:
    names = (
        path.relative_to(directory).as_posix() for path in sorted(directory.rglob("*")) if path.is_file()
    )
    return [name for name in names if name != FILE_MANIFEST_NAME]
