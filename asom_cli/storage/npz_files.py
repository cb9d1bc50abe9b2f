"""Versioned npz files: a JSON description plus plain arrays. No content of such a file is ever executed."""

import hashlib
import json
import zipfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
lazy import pyarrow as pa

from asom_cli.errors import InputError
from asom_cli.storage.declarations import ESTIMATORS, FORMAT, MODEL_FILE, Declaration
from asom_cli.storage.files import replace_atomically
from asom_cli.storage.migrations import migrate_content
from asom_cli.storage.serialization import (
    decode_stored_form,
    instantiate_objects,
    map_to_attributes,
    map_to_keys,
    read_arrow_stream,
    serialize_value,
)

MAX_DESCRIPTION_BYTES = 100_000_000
_DESCRIPTION_MEMBER = "asom"
_CELLS_MEMBER = "cells.arrows"


def write_npz(
    path: Path, declaration: Declaration, attribute_values: Mapping[str, Any], cells: pa.Table | None = None
) -> None:
    """Write `attribute_values` under the stored keys of `declaration`.

    `cells` may be large, so it is streamed to the file without a copy. `read_npz` returns it under "cells".
    """
    arrays: dict[str, Any] = {}
    content = serialize_value(map_to_keys(declaration, attribute_values), arrays)
    description = {"format": FORMAT, "written_by": version("asom"), "content": content}
    arrays[_DESCRIPTION_MEMBER] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    with replace_atomically(path) as temporary_path:
        with temporary_path.open("wb") as file:
            np.savez(file, **arrays)
        if cells is not None:
            with (
                zipfile.ZipFile(temporary_path, "a") as archive,
                archive.open(zipfile.ZipInfo(_CELLS_MEMBER), "w", force_zip64=True) as member,
                pa.ipc.new_stream(member, cells.schema) as stream,
            ):
                stream.write_table(cells)


def read_npz(path: Path, declaration: Declaration) -> dict[str, Any]:
    """Return the values of the file at `path` by Python attribute name, migrated to the current format."""
    try:
        description, arrays = _read_members(path)
        content = decode_stored_form(description["content"], arrays)
        migrate_content(content, declaration.stored_name, description["format"])
        attribute_values = map_to_attributes(declaration, instantiate_objects(content))
        if declaration is MODEL_FILE and type(attribute_values.get("estimator")) not in ESTIMATORS:
            raise ValueError("it contains no estimator")
        if _CELLS_MEMBER in arrays:
            attribute_values["cells"] = read_arrow_stream(arrays[_CELLS_MEMBER])
    except InputError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    except Exception as error:  # zipfile, numpy and json raise a dozen exception types for corrupt bytes.
        raise InputError(
            f"{path} is corrupt or is not an asom model ({str(error)[:200]}). Copy it again, or fit a new one."
        ) from error
    return attribute_values


def _read_members(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the parsed JSON description and the arrays."""
    with zipfile.ZipFile(path) as archive:
        # asom stores members uncompressed, so a decompression bomb is rejected before any member is read.
        if sum(member.file_size for member in archive.infolist()) > path.stat().st_size:
            raise ValueError("it is compressed, and asom's models are not")
        if archive.getinfo(f"{_DESCRIPTION_MEMBER}.npy").file_size > MAX_DESCRIPTION_BYTES:
            raise ValueError(f"its description exceeds {MAX_DESCRIPTION_BYTES:,} bytes")
    with np.load(path, allow_pickle=False) as arrays:
        description = json.loads(arrays[_DESCRIPTION_MEMBER].tobytes())
        if description["format"] > FORMAT:
            raise InputError(
                f"{path} has model format {description['format']}, from asom {description['written_by']}; "
                f"this version reads formats up to {FORMAT}. Upgrade asom."
            )
        return description, dict(arrays)


def compute_fingerprint(path: Path) -> str | None:
    """Return a hash of the sizes and CRCs of the members of `path`; None if it is missing or not a zip file."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [(member.file_size, member.CRC) for member in archive.infolist()]
    except OSError, ValueError, NotImplementedError, zipfile.BadZipFile:
        return None
    return hashlib.sha256(json.dumps(members).encode()).hexdigest()
