"""Signals and annotations in PhysioNet's WFDB format. A record is named by the path of its `.hea` file."""

from pathlib import Path
from typing import Any

import numpy as np
lazy import wfdb

from asom_cli.numeric.arrays import Vector
from asom_cli.numeric.signals import resample_signal
from asom_cli.readers.corruption import CorruptFileError, guard_file_read, require_file

_PARSER_ERRORS = (LookupError, TypeError)
_FLAC_FORMATS = ("508", "516", "524")


def read_header(path: Path) -> Any:
    """Return wfdb's header of a single-segment record: `fs`, `n_frames`, `signals` and `comments`."""
    with guard_file_read(path, "a WFDB header", *_PARSER_ERRORS):
        header = wfdb.read_header(path.absolute())
    if not isinstance(header, wfdb.SingleSegmentHeader):
        raise CorruptFileError(path, "describes a multi-segment record, which is not supported")
    if not header.signals:
        raise CorruptFileError(path, "declares no signal")
    if len(header.signals) != header.n_signals or header.fs <= 0:
        raise CorruptFileError(path, "is corrupt or is not a WFDB header")
    return header


def get_signal_path(path: Path) -> Path:
    """Return the file that contains the first channel of the record `path`."""
    return require_file(path.parent / read_header(path).signals[0].file_name)


def read_record(path: Path, sample_rate: float = 250, start: int = 0, seconds: float | None = None) -> Vector:
    """Return the first channel at `sample_rate` Hz: `seconds` from frame `start`, or the rest if `seconds` is None.

    Invalid samples are linearly interpolated. Raise InputError if the record is too short.
    """
    header, signal_path = read_header(path), get_signal_path(path)
    stop = None if seconds is None else start + int(np.ceil(seconds * header.fs))
    if stop and header.n_frames and stop > header.n_frames:
        duration = header.n_frames / header.fs
        raise CorruptFileError(
            path, f"describes {duration:g} s of signal; at least {stop / header.fs:g} s are required"
        )
    with guard_file_read(signal_path, f"the signal that {path.name} describes", *_PARSER_ERRORS):
        # wfdb allocates the declared length before reading, and an uncompressed frame takes at least a byte.
        frame_count = stop or header.n_frames or 0
        if header.signals[0].format not in _FLAC_FORMATS and frame_count > signal_path.stat().st_size:
            raise ValueError(f"it is too small for {frame_count:,} frames")
        record = wfdb.read_record(path.absolute(), layout="uniform", channels=[0], start=start, stop=stop)
    samples = record.signals.values[:, 0]
    valid_indices = np.flatnonzero(np.isfinite(samples))
    if len(valid_indices) == 0 or np.ptp(samples[valid_indices]) == 0:
        raise CorruptFileError(signal_path, "contains a constant signal")
    if len(valid_indices) < len(samples):
        samples = np.interp(np.arange(len(samples)), valid_indices, samples[valid_indices])
    return resample_signal(samples, header.fs, sample_rate)[
        : None if seconds is None else round(seconds * sample_rate)
    ]


def read_annotations(path: Path) -> tuple[Vector, Vector, Vector]:
    """Return the frame, symbol and note of each annotation in an `.atr` file."""
    with guard_file_read(path, "a WFDB annotation file", *_PARSER_ERRORS):
        if not path.read_bytes().endswith(b"\0\0"):
            raise CorruptFileError(path, "is truncated: the end marker is missing")
        annotations = wfdb.read_annotations(path.absolute())
    notes = [note.rstrip("\0") for note in annotations.aux_note]
    return annotations.sample, np.array(annotations.symbol, dtype=str), np.array(notes, dtype=str)
