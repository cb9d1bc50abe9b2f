"""Streaming HTTP GET with retries, resumption, byte ranges and content decoding."""

import gzip
import io
import logging
import os
import re
import string
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from time import sleep
from typing import IO, Any
from urllib.parse import quote

import requests
from urllib3.exceptions import HTTPError

from asom_cli.readers.corruption import CorruptFileError
from asom_cli.studies.partial_download import PartialDownload
from asom_cli.studies.transfer_errors import (
    TransferError,
    create_interruption_error,
    create_request_error,
    create_status_error,
)

type ByteProgress = Callable[[int, int | None], None]

TIMEOUT_SECONDS = 30.0
MAX_RETRIES = 3
"""The number of consecutive retries that receive no new bytes."""
GZIP_MAGIC = b"\x1f\x8b"
CONTENT_RANGE_PATTERN = re.compile(r"bytes (\d+)-\d+/(\d+)?")

logger = logging.getLogger(__name__)


def stream_url[T](
    url: str,
    consume_body: Callable[[IO[bytes]], T],
    report_bytes: ByteProgress,
    partial_path: Path,
    byte_range: range | None = None,
) -> T:
    """Call `consume_body` with the body of `url`, or its `byte_range`, and again after an interrupted transfer.

    The body always starts at its first byte, but those bytes that `partial_path` contains are not requested again.
    """
    partial = PartialDownload(partial_path, url, byte_range)
    retry_count, max_stored_bytes = 0, partial.read_state()[1]
    while True:
        try:
            with _open_body(url, byte_range, partial, report_bytes) as body:
                result = consume_body(body)
        except CorruptFileError as error:
            partial.delete_file()
            raise TransferError(f"the response {error.problem}") from error
        except TransferError as error:
            if (stored_bytes := partial.read_state()[1]) > max_stored_bytes:
                retry_count, max_stored_bytes = 0, stored_bytes
            if not error.is_retryable or retry_count == MAX_RETRIES:
                raise
            retry_count += 1
            seconds = error.requested_delay or 2**retry_count
            logger.warning(
                "%s%s. Waiting %.0f s before trying again.",
                error.reason[0].upper(),
                error.reason[1:],
                seconds,
            )
        else:
            partial.delete_file()
            return result
        sleep(seconds)


@contextmanager
def _open_body(
    url: str, byte_range: range | None, partial: PartialDownload, report_bytes: ByteProgress
) -> Iterator[IO[bytes]]:
    """Send the request, and yield the bytes stored in `partial` followed by those of the response."""
    start, stop = (byte_range.start, byte_range.stop) if byte_range else (0, None)
    validator, stored_bytes = partial.read_state()
    with ExitStack() as stack:
        response = None
        if validator and start + stored_bytes != stop:
            response = stack.enter_context(_send_request(url, start + stored_bytes, stop, validator))
            # Some servers ignore If-Range, so the validator of a partial response is compared too.
            is_continuation = (
                _get_validator(response) == validator
                and _parse_content_range(response)[0] == start + stored_bytes
            )
            if response.status_code == 416 or (response.status_code == 206 and not is_continuation):
                response.close()
                response = None
        if response is None:
            response, stored_bytes = stack.enter_context(_send_request(url, start, stop)), 0
        if not response.ok:
            raise create_status_error(response)
        if response.status_code != 206 or not stored_bytes:
            stored_bytes = 0
            partial.delete_file()
            if validator := _get_validator(response):
                partial.create_file(validator)
        stored_file = stack.enter_context(partial.open_content()) if validator else None
        # A server that ignores the range also sends the bytes before `start`, which count as progress.
        origin = start if response.status_code == 206 else 0

        def report_offset(offset: int, final_offset: int | None) -> None:
            report_bytes(offset - origin, final_offset and final_offset - origin)

        reader = _ResponseReader(response, start + stored_bytes, stop, report_offset)
        yield io.BufferedReader(_ResumedStream(stored_file, stored_bytes, reader))


def _send_request(url: str, start: int, stop: int | None, validator: str | None = None) -> requests.Response:
    """Request the bytes from `start` to `stop`, or to the end. With `validator`, only if the file is unchanged."""
    headers = {
        "User-Agent": f"asom/{version('asom')} ({_get_contact() or 'research dataset fetcher'})",
        # Ranges and hashes refer to the unencoded bytes.
        "Accept-Encoding": "identity",
    }
    if start or stop:
        headers["Range"] = f"bytes={start}-{stop - 1 if stop else ''}"
    if validator:
        headers["If-Range"] = validator
    try:
        # requests applies the environment's proxies, credentials and certificates, which urllib3 does not.
        return requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS)
    except (OSError, HTTPError) as error:
        raise create_request_error(error, url) from error


def _get_contact() -> str:
    """Return ASOM_CONTACT, percent-encoded to the printable ASCII that a header allows."""
    return quote(os.environ.get("ASOM_CONTACT", "").strip(), string.punctuation + " ", errors="replace")


def _get_validator(response: requests.Response) -> str | None:
    """Return the value for If-Range, which forbids a weak ETag; None if the response cannot be resumed."""
    if _is_gzip_encoded(response):
        return None
    etag = response.headers.get("ETag", "")
    return etag if etag.startswith('"') else response.headers.get("Last-Modified")


def _parse_content_range(response: requests.Response) -> tuple[int | None, int | None]:
    """Return the offset of the response's first byte and the file's size; each is None if it is not stated."""
    if not (match := CONTENT_RANGE_PATTERN.match(response.headers.get("Content-Range", ""))):
        return None, None
    return int(match[1]), int(match[2]) if match[2] else None


def _is_gzip_encoded(response: requests.Response) -> bool:
    return response.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip")


def _open_decoded_stream(response: Any) -> Any:
    """Return the body stream, decoding the gzip that some servers apply despite Accept-Encoding."""
    if not _is_gzip_encoded(response):
        return response.raw
    response.raw.auto_close = False
    stream = io.BufferedReader(response.raw)
    # Some servers set this header for a .gz file without compressing it a second time.
    if response.url.partition("?")[0].endswith(".gz"):
        with _translate_stream_errors(), suppress(zlib.error):
            if zlib.decompressobj(wbits=31).decompress(stream.peek(), 2) != GZIP_MAGIC:
                return stream
    return gzip.GzipFile(fileobj=stream)


@contextmanager
def _translate_stream_errors() -> Iterator[None]:
    try:
        yield
    except (HTTPError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise create_interruption_error(error) from error


class _ResponseReader:
    """Reads the file's bytes from `start` to `stop`, whether the server honoured the range (206) or not (200)."""

    def __init__(
        self, response: requests.Response, start: int, stop: int | None, report_offset: ByteProgress
    ) -> None:
        self._stream, self._report_offset = _open_decoded_stream(response), report_offset
        self._start, self._stop, self._offset = start, stop, 0
        file_size = getattr(self._stream, "length_remaining", None)
        if response.status_code == 206:
            first_offset, file_size = _parse_content_range(response)
            if first_offset != start:
                raise CorruptFileError(Path(), "has a Content-Range that differs from the requested range")
            self._offset = start
        if _is_gzip_encoded(response):
            file_size = None
        self._expected_stop = file_size and min(file_size, stop or file_size)

    def read_chunk(self, size: int) -> bytes:
        """Return at most `size` bytes; none at the end."""
        while self._offset < self._start and self._read_stream(min(self._start - self._offset, 1 << 16)):
            pass
        size = size if self._stop is None else min(size, self._stop - self._offset)
        return self._read_stream(size) if size else b""

    def _read_stream(self, size: int) -> bytes:
        with _translate_stream_errors():
            # Unlike `read`, `read1` does not discard the bytes that precede a connection failure.
            chunk: bytes = self._stream.read1(size)
            if not chunk and self._offset < (self._expected_stop or 0):
                raise EOFError("the server sent only a part of the requested range")
        self._offset += len(chunk)
        self._report_offset(self._offset, self._expected_stop or self._stop)
        return chunk


class _ResumedStream(io.RawIOBase):
    """The next `stored_bytes` of `stored_file`, then the bytes of `reader`, which are appended to that file."""

    def __init__(self, stored_file: IO[bytes] | None, stored_bytes: int, reader: _ResponseReader) -> None:
        self._stored_file, self._unread_bytes, self._reader = stored_file, stored_bytes, reader

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._stored_file and self._unread_bytes:
            chunk = self._stored_file.read(min(len(buffer), self._unread_bytes))
            self._unread_bytes -= len(chunk)
        else:
            chunk = self._reader.read_chunk(len(buffer))
            if self._stored_file:
                self._stored_file.write(chunk)
        buffer[: len(chunk)] = chunk
        return len(chunk)
