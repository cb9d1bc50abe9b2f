"""Real processes: several jobs, two concurrent runs, kills, Ctrl-C and a Dask cluster on loopback."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import psutil
import pytest

from asom_cli.experiment import workers
from tests.cli.studies import write_study

ASOM = Path(sys.executable).with_name("asom")
LONG_RUN_OPTIONS = [
    "--set",
    "folds=8",
    "--set",
    "som.epochs=250",
    "--set",
    "methods=[kmeans, som+kmeans, asom+akmeans]",
]


def start_run(config, directory, *options, cache="cache"):
    command = [
        ASOM,
        "run",
        config,
        "--out",
        directory / "out",
        "--cache-dir",
        directory / cache,
        *LONG_RUN_OPTIONS,
        *options,
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell's background job ignores Ctrl-C, and child processes would inherit that.
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, text=True, start_new_session=True, preexec_fn=restore_sigint, **pipes)


def wait_for_results(process, directory):
    stdout, stderr = process.communicate(timeout=240)
    assert process.returncode == 0, stderr
    return (directory / "out" / "folds.csv").read_bytes(), stdout


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def has_cached_map(directory):
    return any("prototypes_" in path.read_text() for path in directory.glob("cache/*/[!.]*.json"))


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"), n_rows=600)


@pytest.fixture(scope="module")
def single_job_folds(config):
    return wait_for_results(start_run(config, config.parent, "--jobs", "1"), config.parent)[0]


def test_concurrent_runs_share_cache_and_match_single_job(config, single_job_folds, tmp_path):
    directories = [tmp_path / "a", tmp_path / "b"]
    runs = [
        start_run(config, directory, "--jobs", "2", cache=tmp_path / "shared") for directory in directories
    ]
    assert [
        wait_for_results(run, directory)[0] for run, directory in zip(runs, directories, strict=True)
    ] == [single_job_folds] * 2


@pytest.mark.parametrize("interruption", ["kill", "ctrl-c"])
def test_interrupted_run_leaves_no_worker_and_resumes(config, single_job_folds, tmp_path, interruption):
    process = start_run(config, tmp_path, "--jobs", "2")
    wait_until(lambda: has_cached_map(tmp_path))
    children = psutil.Process(process.pid).children(recursive=True)
    if interruption == "kill":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGINT)
    stderr = process.communicate(timeout=60)[1]
    assert len(children) >= 2
    wait_until(lambda: all(map(has_exited, children)))
    assert not (tmp_path / "out").exists()
    if interruption == "ctrl-c":
        assert (process.returncode, "Traceback" in stderr) == (130, False)
    folds, stdout = wait_for_results(start_run(config, tmp_path, "--jobs", "1"), tmp_path)
    assert folds == single_job_folds
    assert any("maps" in line and "cached" in line for line in stdout.splitlines())


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_dask_run_matches_local_after_worker_is_killed(config, single_job_folds, tmp_path):
    from distributed import LocalCluster

    cluster_options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, local_directory=tmp_path, **cluster_options
    ) as cluster:
        process = start_run(config, tmp_path, "--scheduler", cluster.scheduler_address)
        wait_until(lambda: has_cached_map(tmp_path) or process.poll() is not None)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert process.poll() is None, process.communicate()
        assert wait_for_results(process, tmp_path)[0] == single_job_folds


def test_unreachable_scheduler_exits_2(asom, config, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_TIMEOUT_SECONDS", 0.3)
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        result = asom("run", config, "--scheduler", f"tcp://127.0.0.1:{unused_socket.getsockname()[1]}")
    assert result.exit_code == 2
    assert "Cannot connect to a Dask scheduler" in result.stderr


def test_run_does_not_fork_while_another_thread_is_active(asom, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("The process forked."))
    stop_event = threading.Event()
    threading.Thread(target=stop_event.wait).start()
    try:
        result = asom("train", write_study(tmp_path), "--jobs", 2)
    finally:
        stop_event.set()
    assert "maps: 8 computed" in result.stdout
