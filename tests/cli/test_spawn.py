"""A study with the spawn start method, which Windows and macOS use."""

import os
from pathlib import Path

import pytest


def read_cache_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).glob("*/*.npy")}


def test_spawned_workers_compute_same_study_as_single_process(asom, monkeypatch):
    for module in ("numeric.processes", "experiment.workers"):
        monkeypatch.setattr(f"asom_cli.{module}.USES_FORK", False)
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("The process forked."), raising=False)
    options = ["power", "--smoke", "--set", "folds=2", "--set", "repeats=1", "--set", "som.shape=[4, 4]"]
    options += ["--set", "methods=[som+kmeans, asom+akmeans]"]
    assert asom("cluster", *options, "--jobs", 1, "--cache-dir", "single").exit_code == 0
    # A spawned worker imports the module again, so only this process is affected.
    monkeypatch.setattr(
        "asom_cli.experiment.workers._execute_call", lambda *_: pytest.fail("No worker was used.")
    )
    result = asom("run", *options, "--jobs", 2, "--cache-dir", "spawned")
    assert result.exit_code == 0, result.stderr
    assert Path("results/power-smoke/report.html").is_file()
    expected_files = read_cache_files("single")
    assert expected_files and expected_files.items() <= read_cache_files("spawned").items()
