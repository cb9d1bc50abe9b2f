"""Exhausted resources and name collisions: no data is lost, and the error is one line."""

import errno
import io
import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, delayed

from asom_cli.cli import app

CONFIG = "dataset: {kind: file, path: sales.csv, label: kind}\nfolds: 2\nmethods: [kmeans]\n"


def write_sales(directory, names=("a", "b")):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(40, 2)) + np.repeat([[0], [9]], 20, axis=0), columns=["x", "y"])
    Path(directory).mkdir()
    frame.assign(kind=np.repeat(names, 20)).to_csv(f"{directory}/sales.csv", index=False)
    Path(directory, "sales.yaml").write_text(CONFIG)


def read_result_files():
    return {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "file", "directory"), [("fit", "sales.csv", "sales-clusters"), ("run", "sales.yaml", "sales")]
)
def test_file_with_same_name_does_not_replace_default_output(asom, command, file, directory):
    write_sales("2023")
    write_sales("2024")
    assert asom(command, f"2023/{file}", "--jobs", 1).exit_code == 0
    files_before = read_result_files()
    result = asom(command, f"2024/{file}", "--jobs", 1)
    assert result.exit_code == 2 and "the results of 2023/sales.csv" in result.stderr
    assert read_result_files() == files_before
    assert asom(command, f"2024/{file}", "--jobs", 1, "--out", f"results/{directory}").exit_code == 0


def test_predict_completes_interrupted_publish(asom, monkeypatch):
    def simulate_kill(*arguments):
        raise SystemExit(137)

    write_sales("data")
    asom("fit", "data/sales.csv", "--out", "clusters", "--clusters", 2, "--jobs", 1)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "move", simulate_kill)
        asom("fit", "data/sales.csv", "--out", "clusters", "--clusters", 3, "--jobs", 1)
    assert not Path("clusters/model.npz").exists()
    predictions = pd.read_csv(io.StringIO(asom("predict", "clusters", "data/sales.csv").stdout))
    assert set(predictions["cluster"]) == set(pd.read_csv("clusters/labels.csv")["cluster"]) == {0, 1, 2}


def test_escape_sequences_in_class_names_reach_no_output(asom):
    write_sales("data", names=("\x1b[31mred", "bell\x07\x9b2J"))
    runs = [
        asom("run", "data/sales.yaml", "--jobs", 1),
        asom("fit", "data/sales.csv", "--label", "kind", "--jobs", 1),
    ]
    assert [run.exit_code for run in runs] == [0, 0]
    texts = {
        path: data.decode()
        for path, data in read_result_files().items()
        if path.suffix not in (".npz", ".png", ".pdf", ".parquet")
    }
    for path in Path("results").rglob("*.parquet"):
        texts[path] = pd.read_parquet(path).to_csv()
    texts |= {run_index: run.stdout + run.stderr for run_index, run in enumerate(runs)}
    assert "[31mred" in texts[Path("results/sales/accuracy.csv")]
    assert [name for name, text in texts.items() if set(text) & set("\x1b\x07\x9b")] == []


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space"), OSError("80 requested and 0 written")])
def test_full_cache_disk_gives_one_line_error(asom, monkeypatch, error):
    def raise_error(*arguments, **options):
        raise error

    write_sales("data")
    monkeypatch.setattr(np, "save", raise_error)
    run = asom("extract", "data/sales.yaml", "--jobs", 1)
    (line,) = run.stderr.splitlines()
    assert run.exit_code == 1
    assert "cache in .asom-cache: the disk is full" in line and "--cache-dir" in line


def run_in_worker(function):
    return lambda: Parallel(2)([delayed(function)()])


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda: np.empty(2**60, np.uint8), "Out of memory (Unable to allocate 1.00 EiB"),
        (run_in_worker(lambda: bytearray(2**60)), "Out of memory. "),
        # The kernel's out-of-memory killer sends SIGKILL.
        (run_in_worker(lambda: os.kill(os.getpid(), signal.SIGKILL)), "ran out of memory"),
    ],
)
def test_out_of_memory_gives_one_line_error(asom, monkeypatch, function, cause):
    monkeypatch.setattr(app, "app", lambda prog_name: function())
    run = asom()
    (line,) = run.stderr.splitlines()
    assert run.exit_code == 1 and cause in line and "--jobs" in line


def test_internal_error_keeps_traceback(asom, monkeypatch):
    monkeypatch.setattr(app, "app", lambda prog_name: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        asom()
