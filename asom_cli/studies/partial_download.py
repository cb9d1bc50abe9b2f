"""The received prefix of an unfinished download, which a later attempt or a later command resumes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


class PartialDownload:
    """A file with two header lines, for the request and the response's validator, followed by the received bytes."""

    def __init__(self, path: Path, url: str, byte_range: range | None) -> None:
        self.path = path
        self._request_line = (
            json.dumps([url, byte_range and [byte_range.start, byte_range.stop]]).encode() + b"\n"
        )

    def read_state(self) -> tuple[str | None, int]:
        """Return the validator and the number of stored bytes; (None, 0) if none are stored for this request."""
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            if file.readline() == self._request_line:
                validator = file.readline().decode("latin-1").strip()
                if byte_count := self.path.stat().st_size - file.tell():
                    return validator, byte_count
        return None, 0

    def create_file(self, validator: str) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(self._request_line + validator.encode("latin-1") + b"\n")

    @contextmanager
    def open_content(self) -> Iterator[IO[bytes]]:
        """Yield the file, positioned at the first received byte. Writes append to it."""
        with self.path.open("a+b") as file:
            file.seek(0)
            file.readline()
            file.readline()
            yield file

    def delete_file(self) -> None:
        self.path.unlink(missing_ok=True)
