import numpy as np
import pytest

from asom_cli.errors import InputError
from asom_cli.readers.wfdb_records import read_record


def write_record(directory, first_channel, gain=200):
    """Write a record in format 212: two 12-bit samples in three bytes. The second channel is all ones."""
    frames = [bytes([value & 0xFF, value >> 8 & 0x0F, 1]) for value in first_channel]
    (directory / "007.dat").write_bytes(b"".join(frames))
    (directory / "007.hea").write_text(
        f"007 2 2 {len(frames)}\n" + f"007.dat 212 {gain} 12 0 0 0 0 ECG\n" * 2
    )
    return directory / "007.hea"


@pytest.mark.parametrize("gain", [200, 0])
def test_read_record_returns_first_channel_in_millivolts(tmp_path, gain):
    header = write_record(tmp_path, [200, -400, 2000, 100, 0, 20], gain)
    np.testing.assert_allclose(read_record(header, sample_rate=2), [1, -2, 10, 0.5, 0, 0.1])
    np.testing.assert_allclose(read_record(header, sample_rate=2, start=1, seconds=1), [-2, 10])


def test_read_record_interpolates_invalid_samples(tmp_path):
    np.testing.assert_allclose(
        read_record(write_record(tmp_path, [0, -2048, -2048, 600]), sample_rate=2), [0, 1, 2, 3]
    )


@pytest.mark.parametrize("samples", [[5] * 4, [-2048] * 4])
def test_read_record_rejects_constant_signal(tmp_path, samples):
    with pytest.raises(InputError, match=r"007\.dat contains a constant signal"):
        read_record(write_record(tmp_path, samples))


def test_read_record_rejects_short_record(tmp_path):
    with pytest.raises(InputError, match=r"007\.hea describes 2 s of signal; at least 3 s are required"):
        read_record(write_record(tmp_path, [1, 2, 3, 4]), seconds=3)


@pytest.mark.parametrize("name", ["007.hea", "007.dat"])
def test_read_record_names_missing_file(tmp_path, name):
    header = write_record(tmp_path, [1, 2, 3, 4])
    (tmp_path / name).unlink()
    with pytest.raises(InputError, match=f"{name} is missing"):
        read_record(header)


def test_read_record_rejects_header_larger_than_signal_file(tmp_path):
    header = write_record(tmp_path, [1, 2, 3, 4])
    header.write_text(header.read_text().replace("007 2 2 4", f"007 2 2 {10**12}"))
    with pytest.raises(InputError, match=r"007\.dat is corrupt"):
        read_record(header)
