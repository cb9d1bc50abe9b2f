import os
import sys
from types import SimpleNamespace

import pytest
import requests

from asom_cli.preprocessing.inputs import load_dataset
from asom_cli.readers.options import FileOptions


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """No test can reach a publisher, whatever address it forgets to replace."""
    send = requests.Session.send
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "*")

    def guarded(session, request, **options):
        if not request.url.startswith(("http://127.0.0.1:", "https://127.0.0.1:")):
            pytest.fail(f"A test tried to reach {request.url}")
        return send(session, request, **options)

    monkeypatch.setattr(requests.Session, "send", guarded)


@pytest.fixture
def asom(tmp_path, monkeypatch, capsys):
    """Return a function that runs the command in this process, in an empty working directory."""
    from asom_cli.cli.app import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ASOM_DATA_DIR", raising=False)
    monkeypatch.delenv("ASOM_CACHE_DIR", raising=False)

    def run_command(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["asom", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        stdout, stderr = capsys.readouterr()
        return SimpleNamespace(exit_code=exit_info.value.code or 0, stdout=stdout, stderr=stderr)

    return run_command


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and read that file with the options given."""

    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_dataset(tmp_path / name, FileOptions(**options))

    return read
