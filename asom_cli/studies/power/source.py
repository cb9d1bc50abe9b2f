"""The power study (section 7.6): one household's readings, labelled by year."""

import hashlib
from pathlib import Path
from typing import IO, Literal

import numpy as np

from asom_cli.numeric.arrays import Labels, Matrix, Vector
from asom_cli.preprocessing.dataset import Dataset, Feature, create_features
from asom_cli.preprocessing.scaling import standardize_columns
from asom_cli.readers.corruption import CorruptFileError
from asom_cli.studies.directory import StudyDirectory
from asom_cli.studies.download import (
    DownloadedSource,
    HttpUrl,
    Sha256,
    check_hash,
    download_file,
    write_body,
)
from asom_cli.studies.power.power_table import (
    ARCHIVE_NAME,
    MEMBER_NAME,
    READING_COLUMNS,
    open_table,
    read_table,
)
from asom_cli.studies.source import DownloadProgress
lazy from asom_cli.studies.power.synthetic import write_household

CREDIT = "Hebrail and Berard, UCI Machine Learning Repository, CC BY 4.0"
UCI_ROWS = 2_075_259
UCI_URLS = (
    "https://archive.ics.uci.edu/static/public/235/individual+household+electric+power+consumption.zip",
    "https://archive.ics.uci.edu/ml/machine-learning-databases/00235/household_power_consumption.zip",
)


def _scale_to_unit_range(X: Matrix, names: list[str]) -> tuple[Matrix, list[Feature]]:
    minimum, value_range = X.min(axis=0), np.ptp(X, axis=0)
    value_range[value_range == 0] = 1
    features = [
        Feature(name, scale=float(value_range[index]), offset=float(minimum[index]))
        for index, name in enumerate(names)
    ]
    return np.ascontiguousarray((X - minimum) / value_range), features


SCALINGS = {
    "standard": standardize_columns,
    "range": _scale_to_unit_range,
    "none": lambda X, names: (np.ascontiguousarray(X), create_features(names)),
}


class Power(DownloadedSource):
    kind: Literal["power"] = "power"
    date: bool = True
    scaling: Literal["standard", "range", "none"] = "standard"
    time_unit: Literal["hours", "minutes"] = "hours"
    """The unit of the time of day. It has an effect only with `scaling="none"`."""
    url: HttpUrl = UCI_URLS[0]
    sha256: Sha256 | None = "4259c9d7ece5dbee9ab8d53682baac68d791c864f0f64a52b4043cb3b90894b7"
    """The hash of the text file inside the zip, because UCI's archives of it differ."""

    def _download(self, directory: StudyDirectory, on_progress: DownloadProgress) -> None:
        # UCI publishes the file at two URLs. A user-specified mirror gets no fallback.
        fallback_urls = [url for url in UCI_URLS if url != self.url and self.url in UCI_URLS]
        for path in self._find_missing(directory):
            download_file(
                self.url, path, directory, on_progress, self._write_archive, fallback_urls=fallback_urls
            )

    def _find_missing(self, directory: StudyDirectory) -> list[Path]:
        return [] if _find_table(directory) else [directory.path / ARCHIVE_NAME]

    def list_files(self, data_dir: Path) -> list[Path]:
        directory = self._get_directory(data_dir)
        if not (table := _find_table(directory)):
            raise directory.create_missing_error(f"{ARCHIVE_NAME} or {MEMBER_NAME}")
        return [table, *directory.list_provenance_files()]

    def load(self, data_dir: Path, jobs: int = 1) -> Dataset:
        directory = self._get_directory(data_dir)
        path, is_synthetic = self.list_files(data_dir)[0], directory.is_synthetic
        all_times, readings = read_table(path)
        is_complete_row = np.isfinite(readings).all(axis=1)
        if is_complete_row.sum() < 2:
            raise CorruptFileError(path, "has fewer than two rows with all seven readings")
        timestamps = all_times[is_complete_row]
        days = timestamps.astype("datetime64[D]")
        X = np.empty((len(timestamps), 2 + len(READING_COLUMNS)), np.float32, order="F")
        X[:, 0] = (days - days.min()).astype(np.int64)
        X[:, 1] = (timestamps - days).astype(np.int64) / (3600 if self.time_unit == "hours" else 60)
        for index, column in enumerate(readings.T, start=2):
            X[:, index] = column[is_complete_row]
        feature_slice = slice(0 if self.date else 1, None)
        classes, class_names = assign_yearly_periods(timestamps)

        notes = []
        step_minutes = np.median(np.diff(all_times).astype(np.int64)) / 60
        is_complete = len(all_times) == UCI_ROWS and step_minutes == 1 and not is_synthetic
        if not is_complete and not is_synthetic:
            notes.append(
                f"Not UCI's data in full: {len(all_times):,} rows, {abs(step_minutes):g} min apart, "
                f"where UCI has {UCI_ROWS:,}, 1 min apart."
            )
        if not is_complete_row.all():
            notes.append(f"Rows dropped for a missing reading: {len(all_times) - len(timestamps):,}.")
        notes.append(
            "The classes are years and the date is a feature, as in the paper: it leaks the class."
            if self.date
            else "The date, which the paper uses and which leaks the class, is excluded."
        )
        names = ["Day", "Time_of_day", *READING_COLUMNS][feature_slice]
        X_scaled, features = SCALINGS[self.scaling](X[:, feature_slice], names)
        if self.scaling != "standard":
            notes.append(f"Scaling: {self.scaling}. The time of day is in {self.time_unit}.")
        title = directory.format_title("Household electric power consumption", CREDIT)
        return Dataset(
            title,
            X_scaled,
            features,
            timestamps,
            classes,
            class_names,
            notes,
            bool(is_complete),
            is_synthetic,
        )

    def write_synthetic(self, data_dir: Path) -> None:
        # A step that is not a multiple of a day visits all hours, and 400 of them span the four years.
        write_household(data_dir, n_rows=400, step_minutes=5189)

    def _write_archive(self, body: IO[bytes], path: Path) -> None:
        write_body(body, path)
        with open_table(path) as table:
            actual_hash = hashlib.file_digest(table, "sha256").hexdigest()  # type: ignore[call-overload]
        if self.sha256:
            check_hash(path, actual_hash, self.sha256)


def assign_yearly_periods(times: Vector) -> tuple[Labels, list[str]]:
    """Return the index of the 12-month period of each of `times`, and period names such as `2006/07`."""
    first_time = times.min()
    first_month = first_time.astype("datetime64[M]")
    n_years = (times.max().astype("datetime64[M]") - first_month).astype(int) // 12 + 1
    period_starts = first_month + np.timedelta64(12, "M") * np.arange(n_years) + (first_time - first_month)
    periods = np.searchsorted(period_starts, times, side="right") - 1
    is_present = np.bincount(periods) > 0
    years = [start.item().year for start in period_starts[np.flatnonzero(is_present)]]
    return (np.cumsum(is_present) - 1)[periods], [f"{year}/{(year + 1) % 100:02d}" for year in years]


def _find_table(directory: StudyDirectory) -> Path | None:
    names = (MEMBER_NAME, ARCHIVE_NAME, "individual+household+electric+power+consumption.zip")
    return next((directory.path / name for name in names if (directory.path / name).exists()), None)
