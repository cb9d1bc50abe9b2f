"""The four ECG databases: their records, their episodes, and how to download them."""

import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
lazy import wfdb

from asom_cli.readers.corruption import CorruptFileError, guard_file_read, translate_parser_errors
from asom_cli.readers.wfdb_records import read_annotations, read_header
from asom_cli.storage.files import replace_atomically
from asom_cli.studies.directory import StudyDirectory
from asom_cli.studies.download import create_validating_writer, download_file, join_url, write_body
from asom_cli.studies.source import DownloadProgress

FRAME_BYTES = 3
"""Two channels of 12 bits: WFDB's format 212."""
CHECKSUM_FILE = "SHA256SUMS.txt"


@dataclass(frozen=True)
class Database:
    name: str
    label: str
    sample_rate: int
    record_names: str
    has_long_records: bool = False
    """Records last many hours, so only the window is downloaded."""
    rhythms: tuple[str, ...] = ()
    beats: tuple[str, ...] = ()

    @property
    def records(self) -> list[str]:
        return self.record_names.split()

    @property
    def has_episodes(self) -> bool:
        return bool(self.rhythms or self.beats)


NSRDB = Database(
    "nsrdb",
    "normal",
    128,
    "16265 16272 16273 16420 16483 16539 16773 16786 16795 "
    "17052 17453 18177 18184 19088 19090 19093 19140 19830",
    has_long_records=True,
)
# Of 78 records, the 23 with the highest fraction of supraventricular beats in their first 20 minutes.
SVDB = Database(
    "svdb",
    "atrial",
    128,
    "809 820 821 822 823 824 825 828 842 852 854 855 861 863 865 869 876 877 880 881 885 889 891",
    beats=("S", "A", "a", "J"),
)
# All but 00735 and 03665, which have no signals.
AFDB = Database(
    "afdb",
    "atrial",
    250,
    "04015 04043 04048 04126 04746 04908 04936 05091 05121 05261 06426 06453 "
    "06995 07162 07859 07879 07910 08215 08219 08378 08405 08434 08455",
    has_long_records=True,
    rhythms=("(AFIB", "(AFL"),
)
VFDB = Database(
    "vfdb",
    "ventricular",
    250,
    "418 419 420 421 422 423 424 425 426 427 428 429 430 602 605 607 609 610 611 612 614 615",
    rhythms=("(VT", "(VF", "(VFIB", "(VFL"),
)


def find_episode_window(database: Database, header_path: Path, seconds: float) -> int:
    """Return the first frame of the earliest window with the most target rhythm or beats in the record's `.atr`."""
    header = read_header(header_path)
    if not header.n_frames:
        raise CorruptFileError(header_path, "does not declare the record's length")
    window_frames = int(np.ceil(seconds * header.fs))
    frames, symbols, notes = read_annotations(header_path.with_suffix(".atr"))
    if database.beats:
        beats = frames[np.isin(symbols, database.beats)]
        edges, target_counts = np.column_stack([beats, beats + 1]).ravel(), np.tile([1, 0], len(beats))
    else:
        is_rhythm_change = np.char.startswith(notes, "(")
        edges = np.minimum(frames[is_rhythm_change], header.n_frames)
        target_counts = np.diff(edges, append=header.n_frames) * np.isin(
            notes[is_rhythm_change], database.rhythms
        )
    # The cumulative target count is linear between edges, so an optimal window starts or ends at an edge.
    knots = np.concatenate([[0], edges, [max(header.n_frames, edges.max(initial=0))]])
    count_before = partial(np.interp, xp=knots, fp=np.concatenate([[0, 0], np.cumsum(target_counts)]))
    max_start = max(header.n_frames - window_frames, 0)
    start_frames = np.unique(np.clip(np.concatenate([knots, knots - window_frames]), 0, max_start))
    return int(
        start_frames[np.argmax(count_before(start_frames + window_frames) - count_before(start_frames))]
    )


class Downloader:
    """Downloads one database's files and verifies them against the publisher's checksum file."""

    def __init__(
        self, database: Database, url: str, directory: StudyDirectory, on_progress: DownloadProgress
    ) -> None:
        self.database, self.directory, self.on_progress = database, directory, on_progress
        self.url = join_url(url, f"{database.name}/1.0.0")
        self.path = directory.path / database.name

    def download_complete_file(self, output_path: Path) -> None:
        if not output_path.exists():
            write_response = partial(write_body, expected_hash=self._load_hashes()[output_path.name])
            download_file(
                join_url(self.url, output_path.name),
                output_path,
                self.directory,
                self.on_progress,
                write_response,
            )

    def download_excerpt(self, output_path: Path, seconds: float, select_episode: bool) -> None:
        """Download a window of `seconds` as a separate record. Keep the publisher's metadata in `original/`."""
        original_header = self.path / "original" / output_path.name
        self.download_complete_file(original_header)
        if select_episode:
            self.download_complete_file(original_header.with_suffix(".atr"))
        header = read_header(original_header)
        layout = [(signal.file_name, signal.format, signal.byte_offset or 0) for signal in header.signals]
        if layout != [(f"{output_path.stem}.dat", "212", 0)] * 2:
            raise CorruptFileError(
                original_header, "does not describe one file of two channels in format 212"
            )
        first_frame = find_episode_window(self.database, original_header, seconds) if select_episode else 0
        frames = range(first_frame, first_frame + int(np.ceil(seconds * header.fs)))
        if frames.stop > (header.n_frames or 0):
            raise CorruptFileError(original_header, f"describes less than {seconds / 60:g} minutes")
        download_file(
            join_url(self.url, f"{output_path.stem}.dat"),
            output_path.with_suffix(".dat"),
            self.directory,
            self.on_progress,
            partial(_write_excerpt, original_header, output_path, frames),
            byte_range=range(FRAME_BYTES * frames.start, FRAME_BYTES * frames.stop),
            manual_step=f"put it in {self.path}, with the record's .hea and .atr files",
        )

    def _load_hashes(self) -> dict[str, str]:
        path = self.path / CHECKSUM_FILE
        if not path.exists():
            download_file(
                join_url(self.url, CHECKSUM_FILE),
                path,
                self.directory,
                self.on_progress,
                create_validating_writer(self._read_hashes),
            )
        return self._read_hashes(path)

    def _read_hashes(self, path: Path) -> dict[str, str]:
        names = [f"{record}.{suffix}" for record in self.database.records for suffix in ("hea", "dat", "atr")]
        with guard_file_read(path, "a list of this database's hashes", KeyError):
            hash_by_name = {line[64:].strip(" *"): line[:64] for line in path.read_text("utf-8").splitlines()}
            return {name: hash_by_name[name] for name in names}


def _write_excerpt(
    original_header: Path, output_path: Path, frames: range, body: IO[bytes], path: Path
) -> dict[str, Any]:
    """Write the signal to `path` and a header with its length, start time and checksums to `output_path`."""
    signal_bytes = body.read()
    if len(signal_bytes) != FRAME_BYTES * len(frames):
        raise CorruptFileError(path, "is shorter than the record's header declares")
    with tempfile.TemporaryDirectory() as temporary_name:
        # Write the bytes at their original offset in a sparse file, so that wfdb extracts the window.
        sparse_header = Path(temporary_name, original_header.name)
        excerpt_header = Path(temporary_name, "excerpt", original_header.name)
        excerpt_header.parent.mkdir()
        sparse_header.write_bytes(original_header.read_bytes())
        with sparse_header.with_suffix(".dat").open("wb") as file:
            file.seek(FRAME_BYTES * frames.start)
            file.write(signal_bytes)
        with translate_parser_errors(path, "a signal in format 212"):
            record = wfdb.read_record(
                sparse_header, layout="uniform", kind="digital", start=frames.start, stop=frames.stop
            )
        comment = f"Excerpt: {len(frames)} frames from frame {frames.start} of the publisher's record"
        record.with_comments([*record.metadata.comments, comment]).write(excerpt_header.with_suffix(""))
        path.write_bytes(excerpt_header.with_suffix(".dat").read_bytes())
        with replace_atomically(output_path) as temporary_path:
            temporary_path.write_bytes(excerpt_header.read_bytes())
    return {"first_frame": frames.start, "frames": len(frames)}
