import subprocess
import sys
from types import SimpleNamespace

import pytest

from asom_cli.numeric import processes

PARENT_SCRIPT = """
import os, sys, time
from asom_cli.numeric import processes

# As on Windows, the parent's ID does not change when it terminates.
os.getppid = lambda parent_pid=os.getppid(): parent_pid

def report_and_sleep(item):
    os.write(1, b"started\\n")
    time.sleep(120)

if __name__ == "__main__":
    processes.USES_FORK = sys.argv[1] == "fork"
    with processes.open_process_pool(report_and_sleep, 2) as map_unordered:
        list(map_unordered(range(2)))
"""


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_workers_exit_when_parent_is_killed(tmp_path, start_method):
    (tmp_path / "parent.py").write_text(PARENT_SCRIPT)
    command = [sys.executable, tmp_path / "parent.py", start_method]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        assert [parent.stdout.readline() for _ in range(2)] == [b"started\n"] * 2
        parent.kill()
        # The workers inherit the pipe, so it closes only when both have exited.
        assert parent.communicate(timeout=60)[0] == b""


@pytest.mark.parametrize(("platform", "expected_count"), [("win32", 61), ("linux", 128), ("darwin", 128)])
def test_pool_has_at_most_61_workers_on_windows(monkeypatch, platform, expected_count):
    worker_counts = []

    def create_pool(n_workers, *arguments, **options):
        worker_counts.append(n_workers)
        return SimpleNamespace(shutdown=lambda: None)

    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(processes, "ProcessPoolExecutor", create_pool)
    with processes.open_process_pool(abs, 128):
        assert worker_counts == [expected_count]
