"""No update, input or result is lost, and a dropped column stays in the copies of the input table."""

import base64
import gzip
import json
import os
import re
import threading
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import asom_cli
from asom_cli import InputError, Result
from asom_cli.cli.refine import refine
from asom_cli.storage.declarations import MODEL_FILE, STATE_FILE
from asom_cli.storage.npz_files import read_npz
from tests.customers import customers

ROWS = customers()
FIT_OPTIONS = {"method": "kmeans", "clusters": 3, "use": ["age", "spend"], "map": (3, 3), "jobs": 1}


@pytest.fixture(scope="module")
def result():
    return asom_cli.fit(ROWS, **FIT_OPTIONS)


def read_manifest(directory):
    return json.loads(Path(directory, "manifest.json").read_text())


def test_concurrent_refine_calls_both_take_effect(result, tmp_path, monkeypatch):
    result.save(tmp_path)
    barrier, load = threading.Barrier(2), Result.load

    def load_and_wait(*arguments, **options):
        loaded_value = load(*arguments, **options)
        # The barrier is passed only if both calls have loaded the same revision, which the lock must prevent.
        with suppress(threading.BrokenBarrierError):
            barrier.wait(timeout=0.3)
        return loaded_value

    monkeypatch.setattr(Result, "load", load_and_wait)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: refine(tmp_path, name=[name], quiet=True), ["0=A", "1=B"]))
    assert read_manifest(tmp_path)["names"] == ["A", "B", ""]


def test_save_rejects_result_loaded_before_another_refinement(result, tmp_path):
    result.save(tmp_path)
    first_result, second_result = Result.load(tmp_path), Result.load(tmp_path)
    first_result.refine(name={0: "A"}).save(tmp_path)
    with pytest.raises(InputError, match="--name 0=A"):
        second_result.refine(name={1: "B"}).save(tmp_path)


def test_if_revision_rejects_repeated_command(asom, result):
    result.save("out")
    revision = read_manifest("out")["revision"]
    assert re.fullmatch("[0-9a-f]{12}", revision)
    command = ["refine", "out", "--merge", "0,1", "--if-revision", revision, "--jobs", 1]
    assert asom(*command).exit_code == 0
    manifest, repeated_run = read_manifest("out"), asom(*command)
    assert repeated_run.exit_code == 2
    assert f"is at revision {manifest['revision']}" in repeated_run.stderr
    assert read_manifest("out") == manifest


def test_revision_depends_on_clusters_and_names(result):
    other_fit = asom_cli.fit(ROWS, **FIT_OPTIONS | {"use": ["age"]})
    results = [result, other_fit, result.refine(name={0: "A"}), result.refine(name={0: "B"})]
    assert len({loaded_result.summary["revision"] for loaded_result in results}) == 4


def test_numeric_name_is_ambiguous_and_hash_prefix_is_a_number(asom, result):
    named_result = result.refine(name=["1", "2", "3"])
    named_result.save("out")
    rejected_run = asom("refine", "out", "--merge", "1,2")
    assert rejected_run.exit_code == 2
    assert "ambiguous" in rejected_run.stderr and "'#0' or '#1'" in rejected_run.stderr
    assert asom("refine", "out", "--merge", "#1,3", "--jobs", 1).exit_code == 0
    assert read_manifest("out")["names"] == ["1", "2 + 3"]
    merged_result = named_result.refine(merge=[1, 2])
    assert (merged_result.names, merged_result.refinements[-1]) == (["1", "2 + 3"], "--merge '#1,#2'")
    assert result.refine(name=["0", "#0"]).refine(name={"0": "A"}).names == ["A", "#0", ""]
    assert result.refine(name=["", "#0"]).refine(name={"#0": "A"}).names == ["A", "#0", ""]


def test_fit_and_save_never_overwrite_input(result, tmp_path):
    result.save(tmp_path)
    source = tmp_path / "table.csv"
    original_bytes = source.read_bytes()
    with pytest.raises(InputError, match="would be replaced by the results"):
        asom_cli.fit(source, out=tmp_path, replace=True, **FIT_OPTIONS)
    with pytest.raises(InputError, match="would be replaced by the results"):
        asom_cli.fit(source, **FIT_OPTIONS).save(tmp_path, replace=True)
    assert source.read_bytes() == original_bytes


def test_replacing_other_dataset_requires_replace(asom, result):
    result.save("first")
    asom_cli.fit(ROWS[1:], out="second", **FIT_OPTIONS)
    with pytest.raises(InputError, match="another data set"):
        result.save("second")
    command = ["refine", "first", "--name", "0=A", "--out", "second"]
    rejected_run = asom(*command)
    assert rejected_run.exit_code == 2 and "another data set" in rejected_run.stderr
    assert read_manifest("second")["objects"] == len(ROWS) - 1
    assert asom(*command, "--replace").exit_code == 0
    assert read_manifest("second")["objects"] == len(ROWS)


def test_save_replaces_result_of_same_frame_or_same_path(tmp_path):
    frame = ROWS.assign(age=ROWS["age"].mask(ROWS.index == 0))
    for n_clusters in (2, 3):
        asom_cli.fit(frame, **FIT_OPTIONS | {"clusters": n_clusters}).save(tmp_path / "frame")
        ROWS[n_clusters:].to_csv(tmp_path / "rows.csv", index=False)
        asom_cli.fit(tmp_path / "rows.csv", **FIT_OPTIONS).save(tmp_path / "file")
    assert read_manifest(tmp_path / "frame")["clusters"] == 3
    assert read_manifest(tmp_path / "file")["objects"] == len(ROWS) - 3


def test_refine_keeps_source_of_default_directory(asom):
    Path("other").mkdir()
    for path in ("rows.csv", "other/rows.csv"):
        ROWS.to_csv(path, index=False)
    flags = ["--method", "kmeans", "--clusters", 2, "--use", "age", "--jobs", 1, "--replace"]
    assert asom("fit", "rows.csv", *flags).exit_code == 0
    assert asom("refine", "results/rows-clusters", "--name", "0=A").exit_code == 0
    assert "holds the results of rows.csv" in asom("fit", "other/rows.csv", *flags).stderr


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_refine_keeps_private_files_private(asom, result):
    result.save("out")
    for path in Path("out").iterdir():
        path.chmod(0o600)
    assert asom("refine", "out", "--name", "0=A").exit_code == 0
    assert asom("refine", "out", "--name", "0=B", "--out", "copy").exit_code == 0
    assert {path.stat().st_mode & 0o777 for path in [*Path("out").iterdir(), *Path("copy").iterdir()]} == {
        0o600
    }


def read_all_payloads(path):
    """Return the bytes of `path`, and of its decoded arrays and its compressed base64 strings."""
    payloads = [path.read_bytes()]
    if zipfile.is_zipfile(path) and (
        declaration := {"model": MODEL_FILE, "state": STATE_FILE}.get(path.stem)
    ):
        with np.printoptions(threshold=10**9):
            payloads.append(repr(read_npz(path, declaration)).encode())
    for text in re.findall(rb"[A-Za-z0-9+/]{16,}={0,2}", payloads[0]):
        for decompress in (bytes, zlib.decompress, gzip.decompress):
            with suppress(ValueError, OSError, EOFError, zlib.error):
                payloads.append(decompress(base64.b64decode(text)))
    return b"".join(payloads)


def test_dropped_column_appears_only_in_table_copies(tmp_path):
    rng = np.random.default_rng(0)
    rows = ROWS.assign(
        code=[f"VISIBLE{index}" for index in range(len(ROWS))],
        email=[f"SECRET{index}" for index in range(len(ROWS))],
        diagnosis=rng.choice(["SECRET a", "SECRET b"], len(ROWS)),
    )
    fit_result = asom_cli.fit(
        rows, id="code", drop=["email", "diagnosis"], method="kmeans", clusters=3, jobs=1
    )
    fit_result.refine(merge=[0, 1]).save(tmp_path)
    payloads = {path.name: read_all_payloads(path) for path in tmp_path.iterdir()}
    assert b"VISIBLE1" in payloads["report.html"]
    assert {name for name in payloads if b"SECRET" in payloads[name]} == {"table.csv", "rows.npz"}
