"""The on-disk cache of stage results. A key is a hash of the inputs and settings, per version of the code."""

import hashlib
import json
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from asom_cli.errors import SetupError
from asom_cli.experiment.entries import CacheEntry
from asom_cli.storage.files import compute_sha256, replace_atomically, wrap_write_errors
from asom_cli.storage.open_files import FileInUseError
from asom_cli.storage.serialization import deserialize_value, serialize_value

PACKAGE_DIRECTORY = Path(__file__).parents[1]
LIBRARIES = ("asom", "numpy", "scipy", "scikit-learn", "pandas")
MMAP_THRESHOLD_BYTES = 2**20
"""A larger array has its own file and is memory-mapped, so that workers on one machine share it.

Windows cannot replace a mapped file. So the file's name includes a hash of its content, and it is written once.
"""
_SMALL_ARRAYS = "arrays"
"""The file in which an entry's other arrays are concatenated: a dataset has arrays for each column."""
_ENTRY_TYPES = {entry_type.__name__: entry_type for entry_type in CacheEntry.__subclasses__()}


def compute_key(*components: Any) -> str:
    return hashlib.sha256(json.dumps(components, sort_keys=True).encode()).hexdigest()[:32]


@cache
def get_library_versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


@cache
def compute_code_version(*excluded_packages: str) -> str:
    """Return a hash of the package's source, without `excluded_packages`, and of the versions of `LIBRARIES`."""
    excluded_names = {"__pycache__", "configs", "cli", *excluded_packages}
    digests = [
        compute_sha256(path)
        # The order and the set of files are the same on every platform, whatever a file manager adds.
        for path in sorted(PACKAGE_DIRECTORY.rglob("[!.]*"), key=lambda path: path.parts)
        if path.is_file() and excluded_names.isdisjoint(path.relative_to(PACKAGE_DIRECTORY).parts)
    ]
    return compute_key(digests, get_library_versions())[:12]


class Cache:
    """An entry's JSON index is written last, and commits it. Equal keys imply equal bytes, so writers may race."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.directory = root / compute_code_version("report")

    def create_directory(self) -> None:
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            (self.directory / ".gitignore").write_text("*\n")
        except OSError as error:
            raise SetupError(
                f"Cannot write the cache in {self.root}: {error.strerror}. Set --cache-dir to a writable directory."
            ) from error

    def __contains__(self, key: str) -> bool:
        """Return whether the entry exists and matches its checksum."""
        try:
            index = self._read_index(key)
            digests = {name: compute_sha256(self._get_array_path(key, name)) for name in index["files"]}
            return index.pop("digest") == compute_key(digests, index)
        except OSError, ValueError, KeyError, TypeError:
            return False

    def load_entry[Entry: CacheEntry](self, key: str, entry_type: type[Entry]) -> Entry:
        """Return the entry with `key`, which is an instance of `entry_type`."""
        index, arrays = self._read_index(key), dict[str, np.ndarray]()
        for file_name, array_names in index["files"].items():
            path = self._get_array_path(key, file_name)
            if file_name == _SMALL_ARRAYS:
                with path.open("rb") as file:
                    arrays |= {name: np.load(file) for name in array_names}
            else:
                arrays[array_names[0]] = np.asarray(np.load(path, mmap_mode="r"))
        return cast(Entry, _ENTRY_TYPES[index["type"]](**deserialize_value(index["content"], arrays)))

    def save_entry(self, key: str, entry: CacheEntry) -> None:
        arrays: dict[str, np.ndarray] = {}
        content = serialize_value(vars(entry), arrays)
        groups: dict[str, list[str]] = {}
        for name, array in arrays.items():
            groups.setdefault(name if array.nbytes > MMAP_THRESHOLD_BYTES else _SMALL_ARRAYS, []).append(name)
        files: dict[str, list[str]] = {}
        digests: dict[str, str] = {}
        with wrap_write_errors(
            f"the cache in {self.root}", "Free disk space, or set --cache-dir to another directory."
        ):
            for group_name, array_names in groups.items():
                write_arrays = partial(_write_arrays, [arrays[name] for name in array_names])
                digest = _hash_output(write_arrays)
                file_name = group_name if group_name == _SMALL_ARRAYS else f"{group_name}-{digest[:16]}"
                _write_if_different(self._get_array_path(key, file_name), write_arrays, digest)
                files[file_name], digests[file_name] = array_names, digest
            index = {"type": type(entry).__name__, "files": files, "content": content}
            index_bytes = json.dumps(index | {"digest": compute_key(digests, index)}).encode()
            _write_if_different(
                self.directory / f"{key}.json",
                lambda file: file.write(index_bytes),
                hashlib.sha256(index_bytes).hexdigest(),
            )

    def _read_index(self, key: str) -> dict[str, Any]:
        return json.loads((self.directory / f"{key}.json").read_bytes())

    def _get_array_path(self, key: str, file_name: str) -> Path:
        return self.directory / f"{key}.{file_name}.npy"


def _write_arrays(arrays: list[np.ndarray], file: Any) -> None:
    for array in arrays:
        np.save(file, array, allow_pickle=False)


def _hash_output(write_content: Callable[[Any], object]) -> str:
    """Return the SHA-256 of the bytes that `write_content` writes to its file argument."""
    hasher = hashlib.sha256()
    write_content(SimpleNamespace(write=hasher.update))
    return hasher.hexdigest()


def _write_if_different(path: Path, write_content: Callable[[Any], object], digest: str) -> None:
    """Write `path` atomically, unless it has the SHA-256 `digest`: another process may have it open."""

    def is_current() -> bool:
        return path.is_file() and compute_sha256(path) == digest

    if is_current():
        return
    try:
        with replace_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            write_content(file)
    except FileInUseError:
        # A concurrent run may have written and opened the same file in the meantime.
        if not is_current():
            raise
