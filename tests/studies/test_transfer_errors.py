"""The messages and retries of requests that fail before a response arrives."""

import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager

import pytest

from asom_cli.studies import transfer
from asom_cli.studies.directory import StudyDirectory
from asom_cli.studies.download import DownloadError, download_file
from tests.studies.server import ignore_progress, run_server


@pytest.fixture
def download(tmp_path, retry_delays):
    def run_download(base_url):
        output_path = tmp_path / "data" / "file"
        download_file(f"{base_url}/file", output_path, StudyDirectory(output_path.parent), ignore_progress)
        return output_path.read_bytes()

    return run_download


@contextmanager
def run_tls_server(directory, address="127.0.0.1", is_expired=False):
    """Serve one file with a new self-signed certificate for `address`, stored as `directory`/certificate.pem."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on the PATH")
    commands = [
        "req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -subj /CN=test -out request.pem",
        "ca -batch -config ca.cnf -selfsign -keyfile key.pem -in request.pem -out certificate.pem "
        f"-startdate 20200101000000Z -enddate {2021 if is_expired else 2099}0101000000Z",
    ]
    (directory / "index").touch()
    (directory / "ca.cnf").write_text(
        "[ca]\ndefault_ca=authority\n"
        "[authority]\ndatabase=index\nnew_certs_dir=.\nrand_serial=yes\nserial=serial\ndefault_md=sha256\n"
        "policy=policy\nx509_extensions=extensions\n"
        f"[policy]\ncommonName=supplied\n[extensions]\nsubjectAltName=IP:{address}\n"
    )
    for command in commands:
        subprocess.run(["openssl", *command.split()], cwd=directory, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(directory / "certificate.pem", directory / "key.pem")
    with run_server(context) as server:
        server.files["file"] = b"content"
        yield server


def test_untrusted_certificate_is_not_retried_and_ca_bundle_fixes_it(
    download, tmp_path, retry_delays, monkeypatch
):
    with run_tls_server(tmp_path) as server:
        with pytest.raises(DownloadError, match=r"self.signed certificate.*REQUESTS_CA_BUNDLE") as error:
            download(server.url)
        assert error.value.affects_host and retry_delays == [] and "Run again" not in str(error.value)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "certificate.pem"))
        assert download(server.url) == b"content"


@pytest.mark.parametrize(
    ("settings", "bundle_name", "cause"),
    [
        ({"is_expired": True}, "certificate.pem", "certificate has expired"),
        ({"address": "127.0.0.2"}, "certificate.pem", "IP address mismatch"),
        ({}, "missing.pem", "invalid path"),
        ({}, "ca.cnf", "no certificate"),
    ],
)
def test_tls_failure_names_cause_and_is_not_retried(
    download, tmp_path, retry_delays, monkeypatch, settings, bundle_name, cause
):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / bundle_name))
    with (
        run_tls_server(tmp_path, **settings) as server,
        pytest.raises(DownloadError, match=f"{cause}.*REQUESTS_CA_BUNDLE"),
    ):
        download(server.url)
    assert retry_delays == []


def test_refused_connection_is_reported_and_retried(download, refusing_url, retry_delays):
    with pytest.raises(DownloadError, match=r"the connection failed \(Connection refused\)") as error:
        download(refusing_url)
    assert error.value.affects_host and retry_delays == [2, 4, 8]


def test_failure_after_redirect_does_not_affect_original_host(download, server, refusing_url):
    server.redirect_url, server.faults["file"] = refusing_url, ["redirect"] * 4
    with pytest.raises(DownloadError, match="Connection refused") as error:
        download(server.url)
    assert not error.value.affects_host


def test_redirect_loop_is_reported_and_not_retried(download, server, retry_delays):
    server.redirect_url, server.faults["file"] = f"{server.url}/file", ["redirect"] * 40
    with pytest.raises(DownloadError, match="30 redirects"):
        download(server.url)
    assert retry_delays == []


def test_failed_name_lookup_is_named(download, server, monkeypatch):
    def fail_lookup(*arguments):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", fail_lookup)
    with pytest.raises(DownloadError, match="host name cannot be resolved: Name or service not known"):
        download(server.url)


def test_timeout_is_named(download, monkeypatch):
    monkeypatch.setattr(transfer, "TIMEOUT_SECONDS", 0.02)
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(DownloadError, match="timed out"):
        download(f"http://127.0.0.1:{listener.getsockname()[1]}")


def test_unreachable_proxy_is_named(download, server, refusing_url, monkeypatch):
    monkeypatch.delenv("no_proxy")
    monkeypatch.setenv("http_proxy", refusing_url)
    with pytest.raises(DownloadError, match=r"proxy failed \(Connection refused\).*HTTPS_PROXY"):
        download(server.url)
