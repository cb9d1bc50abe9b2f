"""Download of a study's files: validated, recorded in the manifest, and published atomically."""

import shutil
from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Annotated, Any

from pydantic import StringConstraints

from asom_cli.errors import InputError
from asom_cli.readers.corruption import CorruptFileError
from asom_cli.storage.files import compute_sha256, replace_atomically
from asom_cli.studies.directory import StudyDirectory
from asom_cli.studies.source import DatasetSource, DownloadProgress
lazy from asom_cli.studies.transfer import stream_url
lazy from asom_cli.studies.transfer_errors import TransferError

type HttpUrl = Annotated[str, StringConstraints(pattern=r"^https?://[^\s/]+\S*$")]
type Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$", to_lower=True)]
type ResponseWriter = Callable[[IO[bytes], Path], dict[str, Any] | None]
"""Writes a response body to a path and returns manifest metadata. Raises CorruptFileError on invalid content."""


class DownloadError(InputError):
    """A failed download. `affects_host` is True if requests for the server's other files would fail too."""

    def __init__(self, message: str, reason: str = "", affects_host: bool = False) -> None:
        super().__init__(message)
        self.reason, self.affects_host = reason, affects_host


class DownloadedSource(DatasetSource):
    """A study whose files are downloaded from their publisher to `data_dir / kind`."""

    kind: str

    def fetch(self, data_dir: Path, on_progress: DownloadProgress) -> None:
        directory = self._get_directory(data_dir)
        if directory.is_fetchable and self._find_missing(directory):
            with directory.lock_for_fetch():
                self._download(directory, on_progress)

    def _get_directory(self, data_dir: Path) -> StudyDirectory:
        return StudyDirectory(data_dir / self.kind)

    @abstractmethod
    def _find_missing(self, directory: StudyDirectory) -> Collection[Any]:
        """Return the items that these settings require and `directory` does not contain."""

    @abstractmethod
    def _download(self, directory: StudyDirectory, on_progress: DownloadProgress) -> None:
        """Download the missing items. Find them again, because a concurrent fetch may have added some."""


def join_url(base_url: str, name: str) -> str:
    return f"{base_url.rstrip('/')}/{name}"


def write_body(body: IO[bytes], path: Path, expected_hash: str | None = None) -> None:
    """Write `body` unchanged to `path`. Raise CorruptFileError if it is empty or does not match `expected_hash`."""
    with path.open("wb") as file:
        shutil.copyfileobj(body, file)
    if path.stat().st_size == 0:
        raise CorruptFileError(path, "is empty")
    if expected_hash:
        check_hash(path, compute_sha256(path), expected_hash)


def create_validating_writer(read_file: Callable[[Path], object]) -> ResponseWriter:
    """Return a writer that validates with `read_file`, to reject an error page served with status 200."""

    def write_response(body: IO[bytes], path: Path) -> None:
        write_body(body, path)
        read_file(path)

    return write_response


def check_hash(path: Path, actual_hash: str, expected_hash: str) -> None:
    if actual_hash != expected_hash:
        raise CorruptFileError(path, f"has the SHA-256 {actual_hash}; expected {expected_hash}")


def download_file(
    url: str,
    output_path: Path,
    directory: StudyDirectory,
    on_progress: DownloadProgress,
    write_response: ResponseWriter = write_body,
    *,
    fallback_urls: Sequence[str] = (),
    byte_range: range | None = None,
    manual_step: str | None = None,
) -> None:
    """Download `url`, or its `byte_range`, to `output_path`, and record it in the manifest of `directory`."""

    def publish_response(candidate_url: str, body: IO[bytes]) -> None:
        with replace_atomically(output_path) as temporary_path:
            metadata = write_response(body, temporary_path) or {}
            directory.record_file(
                output_path,
                candidate_url,
                content_path=temporary_path,
                sha256=compute_sha256(temporary_path),
                **metadata,
            )

    report_bytes = partial(on_progress, output_path.relative_to(directory.path).as_posix())
    partial_path = output_path.with_name(f".{output_path.name}.part")
    failures = {}
    for candidate_url in (url, *fallback_urls):
        try:
            return stream_url(
                candidate_url,
                partial(publish_response, candidate_url),
                report_bytes,
                partial_path,
                byte_range,
            )
        except TransferError as error:
            failures[candidate_url] = error
    sentences = [f"Could not download {candidate_url}: {error}." for candidate_url, error in failures.items()]
    sentences += dict.fromkeys(remedy for error in failures.values() for remedy in error.remedies)
    sentences.append(
        "You can select a mirror with --set dataset.url=ADDRESS, "
        f"or download the file manually and {manual_step or f'save it as {output_path}'}."
    )
    raise DownloadError(" ".join(sentences), failures[url].reason, failures[url].affects_host)
