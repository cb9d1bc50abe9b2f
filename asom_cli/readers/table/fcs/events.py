"""Decoding of an FCS file. FlowIO parses the keywords and scales the channels.

The DATA segment is decoded here, because FlowIO supports neither 24-bit integers nor the per-channel data
types of FCS 3.2.
"""

import math
import re
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
lazy import flowio

from asom_cli.errors import InputError
from asom_cli.numeric.arrays import Matrix, Vector
from asom_cli.readers.corruption import guard_file_read

FCS_SUFFIXES = (".fcs", ".lmd")
_SIGNATURE = re.compile(rb"FCS\d\.\d {4}")
_VERSIONS = ("2.0", "3.0", "3.1", "3.2")
_BIT_COUNTS = {"I": range(8, 65, 8), "F": [32], "D": [64]}


def is_fcs(path: Path) -> bool:
    """Return whether `path` has an FCS suffix or starts with the FCS signature."""
    if path.suffix.lower() in FCS_SUFFIXES:
        return True
    # Reading from a pipe would consume its first bytes.
    if not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return bool(_SIGNATURE.match(file.read(10)))
    except OSError:
        return False  # The reader that needs this file reports the error.


def translate_fcs_errors(path: Path) -> AbstractContextManager[None]:
    """Return a context that reports malformed content as an InputError naming `path`."""
    return guard_file_read(
        path, "an FCS file", flowio.exceptions.FlowIOException, LookupError, TypeError, re.error
    )


def read_metadata(path: Path) -> flowio.FlowData:
    """Parse the HEADER and TEXT segments of the first data set in `path`."""
    with translate_fcs_errors(path), path.open("rb") as file:
        metadata = flowio.FlowData(file, ignore_offset_discrepancy=True, only_text=True, nextdata_offset=0)
        if not len(metadata.channels) == max(metadata.channels) == metadata.channel_count:
            raise ValueError(f"$PAR is {metadata.channel_count:,}, which does not match the $PnN keywords")
    if metadata.version not in _VERSIONS:
        raise InputError(
            f"{path} is FCS {metadata.version}; the supported versions are {', '.join(_VERSIONS)}."
        )
    # FCS 3.2 makes $MODE optional, because list mode is its only mode.
    if (mode := metadata.text.get("mode", "L").strip().upper()) != "L":
        raise InputError(f"{path} stores histograms ($MODE is {mode!r}). Export it in list mode.")
    return metadata


def read_events(path: Path, metadata: flowio.FlowData) -> Matrix:
    """Return the events on a linear scale, with shape (n_events, n_channels)."""
    with translate_fcs_errors(path), np.errstate(all="ignore"):
        channel_numbers = range(1, metadata.channel_count + 1)
        formats = [
            _get_channel_format(path, metadata.text, channel_number) for channel_number in channel_numbers
        ]
        offsets = np.cumsum([0, *(byte_count for _, byte_count in formats)])
        event_size = int(offsets[-1])
        start = _locate_data(metadata, event_size)
        segment = np.fromfile(path, np.uint8, metadata.event_count * event_size, offset=start)
        event_bytes = segment.reshape(metadata.event_count, event_size)
        byte_step = _get_byte_step(metadata.text["byteord"])
        events = np.empty((metadata.event_count, metadata.channel_count))
        for index, (data_type, byte_count) in enumerate(formats):
            channel_bytes = event_bytes[:, offsets[index] : offsets[index + 1]][:, ::byte_step]
            if data_type == "I":
                events[:, index] = _decode_integers(channel_bytes, metadata.pnr_values[index])
            else:
                events[:, index] = np.ascontiguousarray(channel_bytes).view(f"<f{byte_count}")[:, 0]
        metadata.events = events
        scaled_events = metadata.as_array()
        metadata.events = None
    return scaled_events


def _get_channel_format(path: Path, keywords: dict[str, str], number: int) -> tuple[str, int]:
    """Return the data type (I, F or D) and the byte count of channel `number`, counted from 1."""
    data_type = keywords.get(f"p{number}datatype", keywords["datatype"]).strip().upper()
    bit_count = keywords[f"p{number}b"].strip()
    if not bit_count.isdecimal() or int(bit_count) not in _BIT_COUNTS.get(data_type, []):
        raise InputError(
            f"{path} stores channel {number} with $DATATYPE {data_type!r} and $P{number}B {bit_count!r}; expected "
            "integers in whole bytes, or floats. Export it again as floats."
        )
    return data_type, int(bit_count) // 8


def _get_byte_step(byte_order: str) -> int:
    """Return the slice step that converts values in `byte_order` ($BYTEORD) to little-endian."""
    positions = [int(position) for position in byte_order.split(",")]
    for step in (1, -1):
        if positions[::step] == sorted(positions):
            return step
    raise ValueError(f"$BYTEORD {byte_order} is neither little-endian nor big-endian")


def _locate_data(metadata: flowio.FlowData, event_size: int) -> int:
    """Return the offset of the DATA segment, from whichever of HEADER and TEXT best matches $TOT.

    Many instruments declare the end offset one byte off, in either segment or both, so it only validates the start.
    """
    data_size = metadata.event_count * event_size
    if metadata.event_count == 0:
        return 0
    segments = [(metadata.header["data_start"], metadata.header["data_stop"])]
    if metadata.version != "2.0":
        segments.append((int(metadata.text["begindata"]), int(metadata.text["enddata"])))
    # The HEADER offsets are 0 in a file above 100 MB.
    size_errors = [(abs(stop + 1 - start - data_size), start) for start, stop in segments if start > 0]
    min_error, start = min(size_errors, default=(math.inf, 0))
    if min_error > max(event_size - 1, 1) or not start < start + data_size <= metadata.file_size:
        raise ValueError(f"the DATA segment does not contain the {metadata.event_count:,} events of $TOT")
    if any(error == min_error and other_start != start for error, other_start in size_errors):
        raise ValueError("HEADER and TEXT declare different DATA offsets")
    return start


def _decode_integers(channel_bytes: Matrix, value_range: float) -> Vector:
    """Decode little-endian rows of `channel_bytes`, masking the bits above `value_range` ($PnR)."""
    byte_count = channel_bytes.shape[1]
    bit_count = (math.ceil(value_range) - 1).bit_length()
    # Instruments overstate the range of narrow channels harmlessly, but never beyond 32 bits.
    if value_range < 1 or bit_count > max(8 * byte_count, 32):
        raise ValueError(f"a channel of {8 * byte_count} bits declares the range {value_range:,.0f}")
    padded_bytes = np.zeros((len(channel_bytes), 8), np.uint8)
    padded_bytes[:, :byte_count] = channel_bytes
    return padded_bytes.view("<u8")[:, 0] & np.uint64(2**bit_count - 1)
