"""A loopback HTTP server with fault injection."""

import gzip
import hashlib
import threading
from contextlib import contextmanager, suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class PublisherHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, self.path.lstrip("/")
        server.requests.append((name, self.headers))
        fault = server.faults[name].pop(0) if server.faults.get(name) else None
        if fault == "disconnect":
            return
        if fault == "redirect":
            self.send_response(302)
            self.send_header("Location", server.redirect_url)
            self.end_headers()
            return
        if isinstance(fault, int) or name not in server.files:
            self.send_response(fault or 404)
            if server.retry_after:
                self.send_header("Retry-After", server.retry_after)
            self.end_headers()
            return
        body = server.files[name]
        validators = server.build_validators(body)
        is_unchanged = self.headers["If-Range"] in (None, *validators.values()) or not server.honours_if_range
        if server.honours_ranges and "Range" in self.headers and is_unchanged:
            first_text, last_text = self.headers["Range"].removeprefix("bytes=").split("-")
            first_byte, last_byte = (
                0 if fault == "wrong range" else int(first_text),
                int(last_text or len(body) - 1),
            )
            if first_byte >= len(body):
                self.send_error(416)
                return
            last_byte = (first_byte + last_byte) // 2 if fault == "short range" else last_byte
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {first_byte}-{last_byte}/{len(body)}")
            body = body[first_byte : last_byte + 1]
        else:
            self.send_response(200)
        for header, value in validators.items():
            self.send_header(header, value)
        if server.gzip:
            self.send_header("Content-Encoding", "gzip")
            if server.gzip == "all" or not name.endswith(".gz"):
                body = gzip.compress(body, compresslevel=1)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        # A client may disconnect after reading a prefix.
        with suppress(ConnectionError):
            self.wfile.write(body[: len(body) // 2] if fault == "truncate" else body)

    def log_message(self, *args):
        pass


class PublisherServer(ThreadingHTTPServer):
    """Serves `files`. `faults` queues failures per name: a status, or a string that `PublisherHandler` tests for.

    With `gzip`, every response declares gzip encoding: "all" compresses each body, and "once" skips .gz files.
    `validator` selects the headers that permit resuming: "etag", "date", "weak etag and date" or None.
    """

    def __init__(self, tls_context=None):
        super().__init__(("127.0.0.1", 0), PublisherHandler)
        if tls_context:
            self.socket = tls_context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls_context else 'http'}://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.requests = {}, {}, []
        self.honours_ranges, self.retry_after, self.gzip = True, None, None
        self.validator, self.honours_if_range, self.redirect_url = None, True, None

    def build_validators(self, body):
        digest = hashlib.sha256(body).hexdigest()
        date = {"Last-Modified": formatdate(int(digest[:7], 16), usegmt=True)}
        return {
            None: {},
            "etag": {"ETag": f'"{digest}"'},
            "date": date,
            "weak etag and date": {"ETag": f'W/"{digest}"'} | date,
        }[self.validator]

    @property
    def requested_names(self):
        return [name for name, _ in self.requests]


@contextmanager
def run_server(tls_context=None):
    with PublisherServer(tls_context) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


def ignore_progress(name, done, total):
    """Discard a progress report."""


def read_directory_files(directory):
    """Return the bytes of every file below `directory`, including hidden files but not the lock."""
    paths = (path for path in directory.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}
