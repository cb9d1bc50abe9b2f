"""The ECG study (section 7.8): records of three MIT-BIH databases, as averaged spectra."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, PositiveInt

from asom_cli.numeric.arrays import Vector
from asom_cli.numeric.threads import map_in_threads
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.preprocessing.spectrum import compute_averaged_spectrum, create_spectrum_features
from asom_cli.readers.corruption import require_file
from asom_cli.readers.wfdb_records import get_signal_path, read_header, read_record
from asom_cli.studies.directory import StudyDirectory
from asom_cli.studies.download import DownloadedSource, HttpUrl
from asom_cli.studies.ecg.physionet import AFDB, NSRDB, SVDB, VFDB, Database, Downloader, find_episode_window
from asom_cli.studies.source import DownloadProgress
lazy from asom_cli.studies.ecg.synthetic import write_databases

CREDIT = "PhysioNet, Goldberger et al. 2000, ODC-By 1.0"
SAMPLE_RATE = 250


class Ecg(DownloadedSource):
    kind: Literal["ecg"] = "ecg"
    atrial: Literal["svdb", "afdb"] = "svdb"
    window: Literal["start", "episodes"] = "start"
    minutes: int = Field(default=20, ge=1, le=30)
    intervals: PositiveInt = 120
    highest_frequency: float = Field(default=40.0, gt=0, le=SAMPLE_RATE / 2)
    url: HttpUrl = "https://physionet.org/files/"

    def _download(self, directory: StudyDirectory, on_progress: DownloadProgress) -> None:
        for database, header in self._find_missing(directory):
            downloader = Downloader(database, self.url, directory, on_progress)
            if header.parent == downloader.path:
                for path in self._list_record_files(database, header):
                    downloader.download_complete_file(path)
            else:
                downloader.download_excerpt(header, 60 * self.minutes, self._uses_episode_window(database))

    def list_files(self, data_dir: Path) -> list[Path]:
        directory = self._get_directory(data_dir)
        paths = []
        for database, header in self._select_records(directory):
            paths += [header, get_signal_path(header)]
            if self._needs_annotations(database, header):
                paths.append(require_file(header.with_suffix(".atr")))
        return paths + directory.list_provenance_files()

    def load(self, data_dir: Path, jobs: int = 1) -> Dataset:
        directory = self._get_directory(data_dir)
        records, seconds = self._select_records(directory), 60 * self.minutes
        segment_length = seconds * SAMPLE_RATE // self.intervals
        windows, short_record_count = [], 0
        for database, header in records:
            first_frame = 0
            if self._needs_annotations(database, header):
                first_frame, record_header = (
                    find_episode_window(database, header, seconds),
                    read_header(header),
                )
                short_record_count += record_header.n_frames <= seconds * record_header.fs
            windows.append((header, first_frame))

        def compute_spectrum(window: tuple[Path, int]) -> Vector:
            signal = read_record(window[0], SAMPLE_RATE, window[1], seconds)
            return compute_averaged_spectrum(signal, segment_length, SAMPLE_RATE, self.highest_frequency)

        spectra = list(map_in_threads(compute_spectrum, windows, jobs))

        differences = []
        for database in self._databases:
            record_names = {header.stem for record_database, header in records if record_database is database}
            if record_names != set(database.records):
                extra_count = len(record_names - set(database.records))
                differences.append(
                    f"{database.name} has {len(record_names) - extra_count} of its {len(database.records)} records"
                    + (f" and {extra_count} more" if extra_count else "")
                )
        if short_record_count:
            differences.append(f"{short_record_count} records are too short to choose an episode from")
        notes = [f"Not the study's data in full: {'; '.join(differences)}."] if differences else []
        notes.append(
            "The paper names no records, so these are our choice. The classes are databases, not rhythms: "
            "a window need not show its database's arrhythmia."
        )
        title = directory.format_title("MIT-BIH ECG databases", CREDIT)
        return Dataset(
            title,
            np.array(spectra),
            create_spectrum_features(segment_length, SAMPLE_RATE, self.highest_frequency),
            np.array([f"{database.name}/{header.stem}" for database, header in records]),
            np.array([self._databases.index(database) for database, _ in records]),
            [f"{database.label} ({database.name})" for database in self._databases],
            [] if directory.is_synthetic else notes,
            complete=not differences and not directory.is_synthetic,
            synthetic=directory.is_synthetic,
        )

    def write_synthetic(self, data_dir: Path) -> None:
        write_databases(data_dir, self._databases, self.minutes)

    @property
    def _databases(self) -> list[Database]:
        return [NSRDB, SVDB if self.atrial == "svdb" else AFDB, VFDB]

    def _uses_episode_window(self, database: Database) -> bool:
        return self.window == "episodes" and database.has_episodes

    def _needs_annotations(self, database: Database, header: Path) -> bool:
        """Return whether the window must be located by annotations. An excerpt already is that window."""
        return self._uses_episode_window(database) and header.parent.name == database.name

    def _list_record_files(self, database: Database, header: Path) -> list[Path]:
        suffixes = [".hea", ".dat", ".atr"] if self._needs_annotations(database, header) else [".hea", ".dat"]
        return [header.with_suffix(suffix) for suffix in suffixes]

    def _get_excerpt_directory(self, directory: StudyDirectory, database: Database) -> Path:
        """Return the excerpt directory, whose name encodes the window so that other settings never reuse it."""
        window = "episodes" if self._uses_episode_window(database) else "start"
        return directory.path / database.name / f"{window}-{self.minutes}min"

    def _resolve_header_path(self, directory: StudyDirectory, database: Database, record: str) -> Path:
        complete_header = directory.path / database.name / f"{record}.hea"
        if not database.has_long_records or complete_header.with_suffix(".dat").exists():
            return complete_header
        excerpt_header = self._get_excerpt_directory(directory, database) / complete_header.name
        return (
            complete_header
            if complete_header.exists() and not excerpt_header.exists() and not directory.is_fetched
            else excerpt_header
        )

    def _find_missing(self, directory: StudyDirectory) -> list[tuple[Database, Path]]:
        all_records = [
            (database, self._resolve_header_path(directory, database, record))
            for database in self._databases
            for record in database.records
        ]
        return [
            (database, header)
            for database, header in all_records
            if not all(path.exists() for path in self._list_record_files(database, header))
        ]

    def _select_records(self, directory: StudyDirectory) -> list[tuple[Database, Path]]:
        """Return the study's records of each database if all are present, and otherwise all present records."""
        if directory.is_fetched and (missing := self._find_missing(directory)):
            example = missing[0][1].relative_to(directory.path).with_suffix("")
            raise directory.create_missing_error(
                f"{len(missing)} of the records that this config needs, such as {example}"
            )
        records = []
        for database in self._databases:
            search_directories = (
                directory.path / database.name,
                self._get_excerpt_directory(directory, database),
            )
            record_names = {
                path.stem
                for search_directory in search_directories
                for path in search_directory.glob("[!.]*.[hd][ea][at]")
            }
            record_names = (
                set(database.records)
                if record_names >= set(database.records)
                else record_names - {"00735", "03665"}
            )
            if not record_names:
                raise directory.create_missing_error(f"WFDB records in {database.name}/")
            records += [
                (database, self._resolve_header_path(directory, database, name))
                for name in sorted(record_names)
            ]
        return records
