import hashlib
import json
import time
from email.utils import formatdate
from functools import partial

import numpy as np
import pytest

from asom_cli.studies import transfer
from asom_cli.studies.directory import MANIFEST_NAME, StudyDirectory
from asom_cli.studies.download import DownloadError, download_file, write_body
from tests.studies.server import ignore_progress, read_directory_files, run_server

DATA = np.random.default_rng(0).bytes(300_000)
DATA_HASH = hashlib.sha256(DATA).hexdigest()


@pytest.fixture
def download_data(server, tmp_path):
    server.files["data.bin"] = DATA

    def run_download(on_progress=ignore_progress, expected_hash=None, byte_range=None):
        directory, write_response = StudyDirectory(tmp_path), partial(write_body, expected_hash=expected_hash)
        with directory.lock_for_fetch():
            download_file(
                f"{server.url}/data.bin",
                tmp_path / "data.bin",
                directory,
                on_progress,
                write_response,
                byte_range=byte_range,
            )
        return (tmp_path / "data.bin").read_bytes()

    return run_download


def test_download_file_stores_reports_and_records_file(download_data, server, tmp_path):
    reports = []
    assert download_data(lambda *report: reports.append(report), DATA_HASH) == DATA
    assert reports[0][1] < len(DATA)
    assert reports[-1] == ("data.bin", len(DATA), len(DATA))
    file_record = json.loads((tmp_path / MANIFEST_NAME).read_text())["files"]["data.bin"]
    assert file_record == {"url": f"{server.url}/data.bin", "bytes": len(DATA), "sha256": DATA_HASH}
    assert server.requests[0][1]["User-Agent"].startswith("asom/")


@pytest.mark.parametrize("fault", ["truncate", "disconnect", 429, 500, 503])
def test_download_file_retries_transient_fault(download_data, server, fault):
    server.faults["data.bin"] = [fault, fault]
    assert download_data() == DATA


@pytest.mark.parametrize(
    ("faults", "expected_hash", "cause", "attempts"),
    [
        ([], "0" * 64, f"SHA-256 {DATA_HASH}", 1),
        ([404], None, "answered 404", 1),
        ([403], None, "answered 403", 1),
        (["disconnect"] * 4, None, "connection failed", 4),
        ([429] * 4, None, "answered 429", 4),
        (["truncate"] * 4, None, "was interrupted", 4),
    ],
)
def test_download_file_failure_leaves_no_file_and_gives_instructions(
    download_data, server, tmp_path, faults, expected_hash, cause, attempts
):
    server.faults["data.bin"] = list(faults)
    with pytest.raises(DownloadError, match=cause) as error:
        download_data(expected_hash=expected_hash)
    assert f"{server.url}/data.bin" in str(error.value)
    assert f"save it as {tmp_path / 'data.bin'}" in str(error.value)
    assert "--set dataset.url=" in str(error.value)
    assert list(read_directory_files(tmp_path)) == [MANIFEST_NAME]
    assert len(server.requested_names) == attempts


@pytest.mark.parametrize(
    ("status", "retry_after", "expected_delay"),
    [(429, "600", 600), (503, "7", 7), (429, "soon", 60), (429, None, 60), (503, None, 2)],
)
def test_retry_delay_follows_retry_after_and_is_logged(
    download_data, server, retry_delays, caplog, status, retry_after, expected_delay
):
    server.faults["data.bin"], server.retry_after = [status], retry_after
    assert download_data() == DATA
    assert retry_delays == [expected_delay]
    assert caplog.messages == [
        f"The server answered {status}. Waiting {expected_delay} s before trying again."
    ]


def test_retry_after_accepts_http_date(download_data, server, retry_delays):
    server.faults["data.bin"], server.retry_after = [429], formatdate(time.time() + 900, usegmt=True)
    download_data()
    assert retry_delays == [pytest.approx(900, abs=60)]


def test_download_file_stops_if_retry_after_exceeds_limit(download_data, server, retry_delays):
    server.faults["data.bin"], server.retry_after = [429], "86400"
    with pytest.raises(DownloadError, match=r"over an hour.*Run again later"):
        download_data()
    assert (retry_delays, len(server.requested_names)) == ([], 1)


def test_retries_share_one_budget_with_exponential_backoff(download_data, server, retry_delays):
    server.faults["data.bin"] = [500, "truncate", "disconnect", "truncate"]
    with pytest.raises(DownloadError):
        download_data()
    assert retry_delays == [2, 4, 8]


@pytest.mark.parametrize(
    ("contact", "expected_header"), [("me@example.org", "me@example.org"), ("Ł\nX: y\n", "%C5%81%0AX: y")]
)
def test_contact_is_requested_after_403_and_sent_in_user_agent(
    download_data, server, monkeypatch, contact, expected_header
):
    server.faults["data.bin"] = [403]
    with pytest.raises(DownloadError, match="ASOM_CONTACT"):
        download_data()
    monkeypatch.setenv("ASOM_CONTACT", contact)
    download_data()
    assert server.requests[1][1]["User-Agent"].endswith(f" ({expected_header})")


@pytest.mark.parametrize("byte_range", [None, range(100_001, 200_003)])
def test_stream_url_decodes_unrequested_gzip(download_data, server, byte_range):
    server.gzip, server.honours_ranges, server.faults["data.bin"] = "all", False, ["truncate"]
    assert download_data(byte_range=byte_range) == (
        DATA[byte_range.start : byte_range.stop] if byte_range else DATA
    )


def test_stream_url_uses_proxy_from_environment(download_data, server, monkeypatch):
    monkeypatch.delenv("no_proxy")
    with run_server() as proxy:
        proxy.files[f"{server.url}/data.bin"] = b"by proxy"
        monkeypatch.setenv("http_proxy", proxy.url)
        assert download_data() == b"by proxy"
    assert not server.requested_names


@pytest.mark.parametrize("honours_ranges", [True, False])
@pytest.mark.parametrize("byte_range", [range(10), range(100_001, 200_003), range(299_990, 300_000)])
def test_stream_url_returns_range_with_or_without_server_support(
    download_data, server, honours_ranges, byte_range
):
    server.honours_ranges = honours_ranges
    byte_counts = []
    assert (
        download_data(lambda name, size, total: byte_counts.append(size), byte_range=byte_range)
        == DATA[byte_range.start : byte_range.stop]
    )
    assert max(byte_counts) == (len(byte_range) if honours_ranges else byte_range.stop)


def test_stream_url_rejects_mismatched_content_range(download_data, server):
    server.faults["data.bin"] = ["wrong range"]
    with pytest.raises(DownloadError, match="Content-Range"):
        download_data(byte_range=range(50, 90))


def test_download_file_rejects_empty_response(download_data, server):
    server.files["data.bin"] = b""
    with pytest.raises(DownloadError, match="is empty"):
        download_data()


def list_requested_ranges(server):
    return [headers["Range"] for _, headers in server.requests]


@pytest.mark.parametrize(
    ("validator", "header"),
    [("etag", "ETag"), ("date", "Last-Modified"), ("weak etag and date", "Last-Modified")],
)
def test_interrupted_transfer_resumes_at_first_missing_byte(
    download_data, server, tmp_path, validator, header
):
    server.validator, server.faults["data.bin"] = validator, ["truncate", 503, "truncate"]
    reports = []
    assert download_data(lambda *report: reports.append(report[1:]), DATA_HASH) == DATA
    assert list_requested_ranges(server) == [None, "bytes=150000-", "bytes=150000-", "bytes=225000-"]
    assert server.requests[-1][1]["If-Range"] == server.build_validators(DATA)[header]
    assert reports == sorted(reports) and reports[-1] == (len(DATA), len(DATA))
    assert set(read_directory_files(tmp_path)) == {MANIFEST_NAME, "data.bin"}


@pytest.mark.parametrize("fault", ["truncate", "short range"])
def test_interrupted_byte_range_resumes_within_range(download_data, server, fault):
    server.validator, server.faults["data.bin"] = "etag", [fault]
    assert download_data(byte_range=range(1000, 3000)) == DATA[1000:3000]
    assert list_requested_ranges(server) == ["bytes=1000-2999", "bytes=2000-2999"]


def test_attempts_that_receive_new_bytes_do_not_exhaust_retries(download_data, server, retry_delays):
    server.validator, server.faults["data.bin"] = "etag", ["truncate"] * 10
    assert download_data() == DATA
    assert retry_delays == [2] * 10


def test_retries_are_limited_if_server_ignores_ranges(download_data, server):
    server.validator, server.honours_ranges, server.faults["data.bin"] = "etag", False, ["truncate"] * 10
    with pytest.raises(DownloadError, match="closed the connection before the end"):
        download_data()
    assert len(server.requests) == 4


@pytest.mark.parametrize("byte_range", [None, range(1000, 250_000)])
@pytest.mark.parametrize(
    "settings",
    [{"validator": None}, {"honours_ranges": False}, {"gzip": "all", "honours_ranges": False}],
    ids=str,
)
def test_transfer_restarts_if_it_cannot_resume(download_data, server, settings, byte_range):
    vars(server).update({"validator": "etag", "faults": {"data.bin": ["truncate"]}} | settings)
    assert download_data(byte_range=byte_range) == (DATA[1000:250_000] if byte_range else DATA)


def test_transfer_restarts_if_resumed_range_mismatches(download_data, server):
    server.validator, server.faults["data.bin"] = "etag", ["truncate", "wrong range"]
    assert download_data() == DATA
    assert list_requested_ranges(server) == [None, "bytes=150000-", None]


@pytest.fixture
def interrupted_download(download_data, server, tmp_path):
    """A fetch that received half of the file, and was then stopped with Ctrl-C."""

    def interrupt(seconds):
        raise KeyboardInterrupt

    server.validator, server.faults["data.bin"] = "etag", ["truncate"]
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(transfer, "sleep", interrupt)
        download_data()
    assert not (tmp_path / "data.bin").exists()
    server.requests.clear()


@pytest.mark.usefixtures("interrupted_download")
def test_later_fetch_resumes_interrupted_download(download_data, server):
    assert download_data() == DATA
    assert list_requested_ranges(server) == ["bytes=150000-"]


@pytest.mark.usefixtures("interrupted_download")
@pytest.mark.parametrize("honours_if_range", [True, False])
@pytest.mark.parametrize("new_size", [100_000, 300_000])
def test_changed_file_is_not_appended_to_old_prefix(download_data, server, honours_if_range, new_size):
    server.files["data.bin"], server.honours_if_range = DATA[::-1][:new_size], honours_if_range
    assert download_data() == DATA[::-1][:new_size]


@pytest.mark.usefixtures("interrupted_download")
def test_stored_prefix_is_not_used_for_other_range(download_data):
    assert download_data(byte_range=range(5, 200_000)) == DATA[5:200_000]


@pytest.mark.usefixtures("interrupted_download")
def test_corrupt_prefix_is_discarded(download_data, tmp_path):
    partial_path = tmp_path / ".data.bin.part"
    partial_path.write_bytes(partial_path.read_bytes()[:-100] + bytes(100))
    with pytest.raises(DownloadError, match="SHA-256"):
        download_data(expected_hash=DATA_HASH)
    assert download_data(expected_hash=DATA_HASH) == DATA
