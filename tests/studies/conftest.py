import socket

import pytest

from asom_cli.studies import transfer
from tests.studies.server import run_server


@pytest.fixture
def retry_delays(monkeypatch):
    """Record the delays between attempts instead of sleeping."""
    delays = []
    monkeypatch.setattr(transfer, "sleep", delays.append)
    monkeypatch.delenv("ASOM_CONTACT", raising=False)
    return delays


@pytest.fixture
def server(retry_delays):
    with run_server() as publisher:
        yield publisher


@pytest.fixture
def refusing_url():
    """The address of a loopback port that is bound, but accepts no connection."""
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound_socket.getsockname()[1]}"
