"""Extraction of compressed files and zip archives to a temporary directory."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath
from typing import Any

from asom_cli.errors import InputError, format_suggestion
from asom_cli.readers.corruption import guard_file_read
from asom_cli.readers.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES, check_archive

DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, NotImplementedError)


def decompress_file(path: Path, output_directory: Path) -> Path:
    """Decompress a gzip, bzip2 or xz file into `output_directory`, and return the new path.

    Return `path` itself if it has none of those suffixes.
    """
    if path.suffix.lower() not in DECOMPRESSORS:
        return path
    output_path = output_directory / path.stem
    with guard_file_read(path, f"a {path.suffix} file", *_ARCHIVE_ERRORS):
        input_stream = DECOMPRESSORS[path.suffix.lower()](path)
    # The size that these formats declare is unreliable, so the output bytes are counted.
    with input_stream, output_path.open("wb") as output_stream:
        while True:
            with guard_file_read(path, f"a {path.suffix} file", *_ARCHIVE_ERRORS):
                block = input_stream.read(1 << 22)
            if not block:
                return output_path
            if output_stream.tell() + len(block) > MAX_ARCHIVE_BYTES:
                raise InputError(
                    f"{path} unpacks to more than the limit of {MAX_ARCHIVE_BYTES / 1e9:g} GB. "
                    "Use a subset of the data."
                )
            output_stream.write(block)


def extract_zip(
    path: Path,
    output_directory: Path,
    requested_name: str | None,
    select_tables: Callable[[Collection[str]], list[str]],
) -> Path:
    """Extract the member `requested_name`, else the only table, else all members. Return the file or directory.

    `select_tables` returns those member names that are self-contained tables.
    """
    with guard_file_read(path, "a zip archive", *_ARCHIVE_ERRORS), zipfile.ZipFile(path) as archive:
        check_archive(path, archive, MAX_ARCHIVE_BYTES)
        members = {
            member.filename: member
            for member in archive.infolist()
            if not member.is_dir()
            and not any(
                path_component.startswith((".", "__MACOSX"))
                for path_component in PurePosixPath(member.filename).parts
            )
        }
        if not 0 < len(members) <= MAX_ARCHIVE_FILES:
            raise InputError(f"{path} contains {len(members):,} files; expected 1 to {MAX_ARCHIVE_FILES:,}.")
        if any(member.flag_bits & 1 for member in members.values()):
            raise InputError(f"{path} is protected by a password. Extract it, and pass the extracted file.")
        if requested_name in members:
            return Path(archive.extract(members[requested_name], output_directory))
        table_names = list(members) if len(members) == 1 else select_tables(members)
        # A few tables among many files are the metadata of a collection.
        if len(table_names) == 1 and len(members) <= 10:
            return Path(archive.extract(members[table_names[0]], output_directory))
        if len(table_names) > len(members) / 10:
            raise InputError(
                f"{path} contains several tables: select one with --sheet. "
                f"{format_suggestion(requested_name or '', table_names)}"
            )
        archive.extractall(output_directory, members.values())
    root = output_directory
    # A directory such as `year=2024` is a Parquet partition, not a wrapper.
    while len(children := list(root.iterdir())) == 1 and children[0].is_dir() and "=" not in children[0].name:
        root = children[0]
    return root
