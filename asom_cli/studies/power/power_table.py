"""UCI's household power format: semicolons, d/m/yyyy dates, and `?` for a missing reading."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import csv

from asom_cli.numeric.arrays import Matrix, Vector
from asom_cli.readers.corruption import CorruptFileError, guard_file_read

ARCHIVE_NAME = "household_power_consumption.zip"
MEMBER_NAME = "household_power_consumption.txt"
MAX_MEMBER_BYTES = 2_000_000_000
"""Fifteen times the size of UCI's file."""
READING_COLUMNS = [
    "Global_active_power",
    "Global_reactive_power",
    "Voltage",
    "Global_intensity",
    "Sub_metering_1",
    "Sub_metering_2",
    "Sub_metering_3",
]
HEADER = ";".join(["Date", "Time", *READING_COLUMNS])


@contextmanager
def open_table(path: Path) -> Iterator[IO[bytes]]:
    """Open the text file `path`, or the member `MEMBER_NAME` if `path` is a zip archive."""
    with guard_file_read(path, "UCI's household power table", zipfile.BadZipFile, zlib.error, KeyError):
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive, archive.open(MEMBER_NAME) as member:
                if archive.getinfo(MEMBER_NAME).file_size > MAX_MEMBER_BYTES:
                    raise CorruptFileError(
                        path, f"unpacks to more than the limit of {MAX_MEMBER_BYTES:,} bytes"
                    )
                yield member
        else:
            with path.open("rb") as file:
                yield file


def read_table(path: Path) -> tuple[Vector, Matrix]:
    """Return datetime64 timestamps, and float32 readings of shape (n_rows, 7) with NaN for missing values."""
    timestamps, readings = [], []
    date_cache: dict[str, int] = {}
    time_cache: dict[str, int] = {}
    with open_table(path) as file:
        if file.readline(1000).decode("utf-8-sig").strip().lower() != HEADER.lower():
            raise CorruptFileError(path, f"does not start with the line {HEADER}")
        while (text := file.read(1 << 22) + file.readline(1000)).strip():
            date, time_of_day, *columns = _parse_rows(text)
            timestamps.append(
                _convert_to_seconds(date, _parse_date, date_cache)
                + _convert_to_seconds(time_of_day, _parse_time_of_day, time_cache)
            )
            readings.append(np.array([column.to_numpy(zero_copy_only=False) for column in columns]))
    if not timestamps:
        raise CorruptFileError(path, "has a header and no rows")
    return np.concatenate(timestamps).astype("datetime64[s]"), np.concatenate(readings, axis=1).T


def _parse_rows(text: bytes) -> list[Any]:
    dictionary_type = pa.dictionary(pa.int32(), pa.string())
    types = {"Date": dictionary_type, "Time": dictionary_type} | dict.fromkeys(READING_COLUMNS, pa.float32())
    table = csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(column_names=list(types), use_threads=False, block_size=len(text) + 1),
        csv.ParseOptions(delimiter=";"),
        csv.ConvertOptions(column_types=types, null_values=["?", ""]),
    )
    return [column.combine_chunks() for column in table.columns]


def _convert_to_seconds(column: Any, parse: Callable[[str], int], cache: dict[str, int]) -> Vector:
    """Apply `parse` once per distinct text, because two million rows share about 1,440 dates and times."""
    distinct_texts = column.dictionary.to_pylist()
    cache.update({text: parse(text) for text in distinct_texts if text not in cache})
    return np.array([cache[text] for text in distinct_texts], np.int64)[column.indices.to_numpy()]


def _parse_date(text: str) -> int:
    return int((datetime.strptime(text, "%d/%m/%Y") - datetime(1970, 1, 1)).total_seconds())


def _parse_time_of_day(text: str) -> int:
    time_of_day = datetime.strptime(text, "%H:%M:%S")
    return 3600 * time_of_day.hour + 60 * time_of_day.minute + time_of_day.second
