"""Audio files, in any format that libsndfile reads."""

import re
from math import ceil
from pathlib import Path

import numpy as np
lazy import soundfile

from asom_cli.numeric.arrays import Vector
from asom_cli.numeric.signals import resample_signal
from asom_cli.readers.corruption import CorruptFileError, guard_file_read
from asom_cli.readers.limits import MAX_CELLS

AUDIO_SUFFIXES = (".aif", ".aiff", ".flac", ".mp3", ".oga", ".ogg", ".opus", ".wav")

# libsndfile reads a truncated WAV, AIFF or Ogg file as a shorter one, and reports it only in its log. The two
# excluded lengths are placeholders that programs write when they stream to a pipe.
_TRUNCATION_LOG = re.compile(r"(data|SSND) : (?!4294967295|21474\d{5})\d+ \(should be|lacks an end-of-stream")


def read_audio(
    path: Path, sample_rate: int = 44_100, start: float = 0.0, seconds: float | None = None
) -> Vector:
    """Return mono samples at `sample_rate` Hz: `seconds` of audio from `start`, or the whole file if `seconds` is None.

    If the file ends inside that window, return its last `seconds`. Raise InputError if it is shorter than `seconds`.
    """
    with guard_file_read(path, "an audio file", soundfile.SoundFileError), soundfile.SoundFile(path) as file:
        native_rate = file.samplerate
        stop = file.frames if seconds is None else min(file.frames, ceil((start + seconds) * native_rate))
        if stop * file.channels > MAX_CELLS:
            # `read` allocates the declared length. Seeking fails if the file does not have that many frames.
            file.seek(stop - 1)
            file.seek(0)
        samples = file.read(stop, dtype="float32", always_2d=True).mean(axis=1)
        is_incomplete = len(samples) < 0.99 * stop and (file.format != "MP3" or _has_xing_tag(path))
        if is_incomplete or (stop == file.frames and _TRUNCATION_LOG.search(file.extra_info)):
            raise CorruptFileError(path, "is truncated")
    if seconds is not None:
        if len(samples) < seconds * native_rate:
            raise CorruptFileError(
                path, f"has {len(samples) / native_rate:.1f} s of audio; at least {seconds:g} s are required"
            )
        samples = samples[-ceil(seconds * native_rate) :]
    if len(samples) == 0 or not np.isfinite(samples).all() or np.ptp(samples) == 0:
        raise CorruptFileError(path, "contains no sound")
    return resample_signal(samples, native_rate, sample_rate)[
        : None if seconds is None else round(seconds * sample_rate)
    ]


def _has_xing_tag(path: Path) -> bool:
    """Return whether the first MP3 frame is a Xing tag. Without one, libsndfile only estimates the length."""
    with path.open("rb") as file:
        id3_header = file.read(10)
        # A preceding ID3 tag declares its size in four bytes of seven bits.
        tag_size = 10 + sum(byte << 7 * index for index, byte in enumerate(id3_header[:5:-1]))
        file.seek(tag_size if id3_header.startswith(b"ID3") else 0)
        return bool(re.search(b"Xing|Info", file.read(64)))
