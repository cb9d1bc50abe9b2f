import numpy as np
import pytest
import soundfile

from asom_cli.errors import InputError
from asom_cli.readers.audio import read_audio

RATE = 8000
NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (5 * RATE, 2)).astype(np.float32)


@pytest.mark.parametrize(
    ("start", "seconds", "first", "last"), [(1, 2, 1, 3), (4, 2, 3, 5), (9, 5, 0, 5), (0, None, 0, 5)]
)
def test_read_audio_returns_window_in_mono(tmp_path, start, seconds, first, last):
    soundfile.write(tmp_path / "a.wav", NOISE, RATE, "FLOAT")
    samples = read_audio(tmp_path / "a.wav", RATE, start, seconds)
    np.testing.assert_array_equal(samples, NOISE[first * RATE : last * RATE].mean(axis=1))


def test_read_audio_resampling_preserves_pitch(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.sin(2 * np.pi * 440 * np.arange(96_000) / 48_000) / 2, 48_000)
    samples = read_audio(tmp_path / "a.wav", seconds=1)
    assert (len(samples), np.abs(np.fft.rfft(samples)).argmax()) == (44_100, 440)


@pytest.mark.parametrize("suffix", ["wav", "aiff", "flac", "ogg", "mp3"])
def test_read_audio_rejects_truncated_file(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    soundfile.write(path, NOISE, RATE)
    assert len(read_audio(path, RATE, start=4, seconds=1)) == RATE
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=f"a.{suffix} is (truncated|corrupt)"):
        read_audio(path, RATE, start=4, seconds=1)


def test_read_audio_accepts_ogg_with_trailing_tag(tmp_path):
    soundfile.write(path := tmp_path / "a.ogg", NOISE, RATE)
    path.write_bytes(path.read_bytes() + b"TAG" + bytes(125))
    assert len(read_audio(path, RATE)) == len(NOISE)


def test_read_audio_accepts_streamed_wav_without_length(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", NOISE, RATE)
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 4 + content[8:40] + b"\xff" * 4 + content[44:])
    assert len(read_audio(path, RATE)) == len(NOISE)


@pytest.mark.parametrize(("samples", "cause"), [(NOISE[:RATE], r"has 1\.0 s"), (0 * NOISE, "no sound")])
def test_read_audio_rejects_short_or_silent_file(tmp_path, samples, cause):
    soundfile.write(tmp_path / "a.wav", samples, RATE)
    with pytest.raises(InputError, match=cause):
        read_audio(tmp_path / "a.wav", seconds=2)


@pytest.mark.parametrize("tag", [b"", b"ID3\x03\0\0\0\0\x01\0" + bytes(128)])
def test_read_audio_detects_mp3_truncation_only_with_xing_tag(tmp_path, tag):
    # The quiet start makes libsndfile's estimate of the length far too long.
    samples = np.append(np.zeros(44_100), np.tile(NOISE[:, 0], 2))
    soundfile.write(
        path := tmp_path / "a.mp3", samples, 44_100, bitrate_mode="VARIABLE", compression_level=0.3
    )
    content = path.read_bytes()
    path.write_bytes(tag + content[content.index(b"\xff\xfb", content.index(b"Xing")) :])
    assert len(read_audio(path)) == pytest.approx(len(samples), rel=0.03)
    path.write_bytes(tag + content[: len(content) // 2])
    with pytest.raises(InputError, match="is truncated"):
        read_audio(path)


def test_read_audio_rejects_header_larger_than_file(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", NOISE, RATE)
    content = path.read_bytes()
    # Set the 36-bit sample count of the STREAMINFO block to its maximum.
    path.write_bytes(content[:21] + bytes([content[21] | 0x0F]) + b"\xff" * 4 + content[26:])
    with pytest.raises(InputError, match=r"a\.flac is corrupt"):
        read_audio(path)
