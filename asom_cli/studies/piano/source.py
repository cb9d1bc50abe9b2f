"""The piano study (section 7.7): recordings of three composers, as averaged spectra."""

import csv
import re
from collections import Counter
from importlib.resources import files
from pathlib import Path
from time import sleep
from typing import Literal
from urllib.parse import urlsplit

import numpy as np
from pydantic import Field, PositiveInt

from asom_cli.errors import format_name_list
from asom_cli.numeric.arrays import Vector
from asom_cli.numeric.threads import map_in_threads
from asom_cli.preprocessing.dataset import Dataset
from asom_cli.preprocessing.spectrum import compute_averaged_spectrum, create_spectrum_features
from asom_cli.readers.audio import AUDIO_SUFFIXES, read_audio
from asom_cli.studies.directory import MANIFEST_NAME, StudyDirectory
from asom_cli.studies.download import (
    DownloadedSource,
    DownloadError,
    HttpUrl,
    create_validating_writer,
    download_file,
    join_url,
)
from asom_cli.studies.source import DownloadProgress
lazy from asom_cli.studies.piano.synthetic import write_pieces

CREDIT = "Bach, Beethoven and Chopin"
COMPOSERS = ("bach", "beethoven", "chopin")
SAMPLE_RATE = 44_100
REQUEST_DELAY_SECONDS = 5
"""The delay between requests to the publishers, because Wikimedia blocks fast clients for ten minutes."""
DEAD_LINK_PATTERN = re.compile(r"the server answered (404|410)")


def load_recording_urls() -> dict[str, str]:
    """Return the URL of each recording by file name. The CSV file also credits the performers."""
    csv_text = files("asom_cli.studies.piano").joinpath("recordings.csv").read_text(encoding="utf-8")
    return {row["file"]: row["url"] for row in csv.DictReader(csv_text.splitlines())}


class Piano(DownloadedSource):
    kind: Literal["piano"] = "piano"
    start: float = Field(default=10.0, ge=0, le=3600)
    seconds: float = Field(default=30.0, ge=0.1, le=3600)
    intervals: PositiveInt = 300
    url: HttpUrl | None = None
    """A mirror that serves each recording under its file name. By default each has its own URL."""

    def _download(self, directory: StudyDirectory, on_progress: DownloadProgress) -> None:
        write_response = create_validating_writer(
            lambda path: read_audio(path, SAMPLE_RATE, start=10, seconds=1)
        )
        urls, unavailable_hosts = self._find_missing(directory), set[str]()
        errors: dict[Path, DownloadError] = {}
        for index, (path, url) in enumerate(urls.items()):
            if (host := urlsplit(url).netloc) in unavailable_hosts:
                continue
            if index and not self.url:
                sleep(REQUEST_DELAY_SECONDS)
            try:
                download_file(url, path, directory, on_progress, write_response)
            except DownloadError as error:
                errors[path] = error
                if error.affects_host:
                    unavailable_hosts.add(host)
        for path in list(errors):
            # The study requires every class, so a link is recorded as dead only if its class has other files.
            if DEAD_LINK_PATTERN.search(errors[path].reason) and _list_audio_files(
                directory, path.parent.name
            ):
                directory.record_file(path, urls[path], dead=str(errors.pop(path)))
        if errors:
            raise DownloadError(_format_failures(directory, errors, len(self._find_missing(directory))))

    def list_files(self, data_dir: Path) -> list[Path]:
        directory = self._get_directory(data_dir)
        return [
            path for paths in self._group_by_composer(directory) for path in paths
        ] + directory.list_provenance_files()

    def load(self, data_dir: Path, jobs: int = 1) -> Dataset:
        directory = self._get_directory(data_dir)
        groups = self._group_by_composer(directory)
        paths = [path for group in groups for path in group]
        segment_length = round(self.seconds * SAMPLE_RATE) // self.intervals

        def compute_spectrum(path: Path) -> Vector:
            return compute_averaged_spectrum(
                read_audio(path, SAMPLE_RATE, self.start, self.seconds), segment_length, SAMPLE_RATE
            )

        X = list(map_in_threads(compute_spectrum, paths, jobs))
        ids = [path.relative_to(directory.path).as_posix() for path in paths]
        class_sizes, expected_sizes = (
            [len(group) for group in groups],
            Counter(name.split("/")[0] for name in load_recording_urls()),
        )
        is_complete = (
            class_sizes == [expected_sizes[composer] for composer in COMPOSERS] and not directory.is_synthetic
        )
        notes = [] if directory.is_synthetic else self._build_notes(directory, ids, is_complete)
        classes, class_names = (
            np.repeat(np.arange(len(class_sizes)), class_sizes),
            [name.title() for name in COMPOSERS],
        )
        features = create_spectrum_features(segment_length, SAMPLE_RATE)
        title = directory.format_title("Piano recordings", CREDIT)
        return Dataset(
            title,
            np.array(X),
            features,
            np.array(ids),
            classes,
            class_names,
            notes,
            is_complete,
            directory.is_synthetic,
        )

    def write_synthetic(self, data_dir: Path) -> None:
        write_pieces(data_dir, COMPOSERS, self.seconds)

    def _build_notes(self, directory: StudyDirectory, names: list[str], is_complete: bool) -> list[str]:
        notes = []
        if not is_complete:
            notes.append(f"Not the full set: {len(names)} recordings, where ours and the paper's have 32.")
        if dead_names := [
            name for name in load_recording_urls() if _get_dead_url(directory, directory.path / name)
        ]:
            notes.append(f"Excluded because of a dead link: {', '.join(dead_names)}.")
        listed_names = load_recording_urls().keys()
        if listed_names >= set(names) and (absent_names := sorted(listed_names - {*names, *dead_names})):
            notes.append(f"Excluded because the file is missing: {format_name_list(absent_names)}.")
        notes.append(
            "The paper names no pieces, so these are not its recordings. "
            "Where performers differ by composer, the piano and the room can leak the class."
        )
        return notes

    def _group_by_composer(self, directory: StudyDirectory) -> list[list[Path]]:
        if directory.is_fetched and (missing := self._find_missing(directory)):
            raise directory.create_missing_error(
                f"{len(missing)} of its recordings, such as {next(iter(missing)).name}"
            )
        groups = [_list_audio_files(directory, composer) for composer in COMPOSERS]
        if empty_directories := [
            f"{composer}/" for composer, group in zip(COMPOSERS, groups, strict=True) if not group
        ]:
            raise directory.create_missing_error(f"audio files in {', '.join(empty_directories)}")
        return groups

    def _find_missing(self, directory: StudyDirectory) -> dict[Path, str]:
        """Return the URL of each recording that is absent and not recorded as dead at that URL."""
        urls = {
            directory.path / name: join_url(self.url, name) if self.url else url
            for name, url in load_recording_urls().items()
        }
        return {
            path: url
            for path, url in urls.items()
            if not path.exists() and url != _get_dead_url(directory, path)
        }


def _format_failures(directory: StudyDirectory, errors: dict[Path, DownloadError], missing_count: int) -> str:
    """Return a message with the cause of each failure, the remedies for each distinct cause, and how to continue."""
    paths_by_reason: dict[str, list[Path]] = {}
    for path, error in errors.items():
        paths_by_reason.setdefault(error.reason, []).append(path)
    lines = [f"Recordings still missing: {missing_count}."]
    for first_path, *other_paths in paths_by_reason.values():
        lines.append(str(errors[first_path]))
        if other_names := [path.relative_to(directory.path).as_posix() for path in other_paths]:
            lines[-1] += f" The same applies to {format_name_list(other_names)}."
    if skipped_count := missing_count - len(errors):
        lines.append(f"Not requested, because their server is unavailable: {skipped_count}.")
    if all(_list_audio_files(directory, composer) for composer in COMPOSERS):
        lines.append(
            f"To continue without them, delete {directory.path / MANIFEST_NAME} and run again. "
            "The results will name the missing recordings."
        )
    return "\n".join(lines)


def _list_audio_files(directory: StudyDirectory, composer: str) -> list[Path]:
    paths = (
        path
        for path in directory.path.glob("*/*")
        if path.parent.name.lower() == composer
        and path.suffix.lower() in AUDIO_SUFFIXES
        and not path.name.startswith(".")
    )
    # Windows compares paths without case, and the order determines the folds.
    return sorted(paths, key=lambda path: path.parts)


def _get_dead_url(directory: StudyDirectory, path: Path) -> str | None:
    """Return the URL at which `path` returned 404 or 410. Other recorded statuses may be transient."""
    entry = directory.get_entry(path)
    return entry["url"] if DEAD_LINK_PATTERN.search(entry.get("dead", "")) else None
