import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from asom_cli.experiment import workers
from asom_cli.experiment.config.schema import PAPER_METHODS
from tests.cli.studies import write_study


@pytest.fixture
def run(asom, tmp_path):
    config = write_study(tmp_path)
    return lambda *options, command="run": asom(command, config, "--jobs", 1, *options)


def test_run_writes_results_and_second_run_is_cached(run, asom, monkeypatch):
    first_run = run()
    assert (first_run.exit_code, first_run.stderr) == (0, "")
    assert "Highest accuracy" in first_run.stdout
    folds = Path("results/blobs/folds.csv").read_text()
    assert folds.startswith(
        "method,fold,accuracy,uncertainty,uncertainty_input,ari,nmi,clusters,repeat,pooled_ari,"
    )
    assert len(folds.splitlines()) == 1 + 3 * 5
    tables = {
        f"{name}.{kind}" for name in ("accuracy", "uncertainty", "ttest") for kind in ("csv", "md", "tex")
    }
    assert tables | {"report.html", "figures", "manifest.json"} <= {
        path.name for path in Path("results/blobs").iterdir()
    }

    monkeypatch.setattr(workers, "_execute_call", None)
    second_run = run()
    assert "computed" not in second_run.stdout
    assert "up to date" in second_run.stdout
    assert "computed" not in asom("cluster", "results/blobs/config.yaml").stdout


def test_cache_key_depends_on_settings_and_data(run):
    assert "maps: 8 computed" in run(command="train").stdout
    other_k = run("--set", "clusters=2", command="cluster").stdout
    assert "maps: 8 cached" in other_k
    assert "clusterings: 13 computed" in other_k
    assert "maps: 4 computed, 4 cached" in run("--set", "tau=2", command="train").stdout
    assert "cached" not in run("--force", command="train").stdout
    Path("blobs.csv").write_text(Path("blobs.csv").read_text() + "1,2,3,class 0\n")
    assert "cached" not in run(command="train").stdout
    assert not Path("results").exists()


def test_corrupt_cache_entries_are_recomputed(run):
    run(command="train")
    som_index_paths = [
        index for index in Path(".asom-cache").rglob("*.json") if "prototypes_" in index.read_text()
    ]
    truncated_path, modified_path, emptied_path = (
        index.with_suffix(".arrays.npy") for index in som_index_paths[:3]
    )
    truncated_path.write_bytes(b"truncated")
    *content, last_byte = modified_path.read_bytes()
    modified_path.write_bytes(bytes([*content, last_byte ^ 1]))
    emptied_path.with_name(emptied_path.name.replace("arrays.npy", "json")).write_text("{}")
    assert "maps: 3 computed, 5 cached" in run(command="train").stdout


def test_dry_run_writes_no_file(run, asom, tmp_path):
    assert "maps: would compute 8, 0 cached" in run("--dry-run").stdout
    assert "would try to download" in asom("run", "bow", "--dry-run").stdout
    assert {path.name for path in tmp_path.iterdir()} == {"blobs.csv", "blobs.yaml"}


def test_check_passes_equal_tables_and_reports_difference(run):
    summary = json.loads(run("--json").stdout)
    assert [row["method"] for row in summary["accuracy"]][-1] == "majority"
    assert run("--check", "results/blobs", "--out", "again", "--quiet").exit_code == 0
    stored_table = pd.read_csv("results/blobs/accuracy.csv")
    stored_table.loc[0, "mean"] -= 0.1
    stored_table.to_csv("results/blobs/accuracy.csv", index=False)
    result = run("--check", "results/blobs")
    assert result.exit_code == 1
    assert "mean of method kmeans" in result.stderr
    assert pd.read_csv("results/blobs/accuracy.csv")["mean"][0] == pytest.approx(stored_table["mean"][0])


def test_sweep_shares_tasks_and_writes_one_table(run):
    result = run("--set", "sweep={clusters: [2, auto], seed: [0, 1]}")
    assert "maps: 14 computed" in result.stdout
    sweep = pd.read_csv("results/blobs/sweep.csv")
    assert sweep.groupby(["k", "seed"]).size().tolist() == [15] * 4
    assert (sweep.query("k == '2' and method == 'kmeans'")["clusters"] == 2).all()
    assert (
        sweep.query("variant == 0")["accuracy"].tolist()
        == pd.read_csv("results/blobs/folds.csv")["accuracy"].tolist()
    )


def test_run_without_labels_reports_internal_scores(run):
    pd.read_csv("blobs.csv").drop(columns="kind").to_csv("blobs.csv", index=False)
    result = run("--set", "dataset.label=null", "--set", "clusters=3")
    assert "silhouette" in result.stdout
    folds = pd.read_csv("results/blobs/folds.csv")
    assert folds["accuracy"].isna().all()
    assert "majority" not in set(folds["method"])


@pytest.mark.parametrize("study", ["bow", "power", "piano", "ecg", "ecg-afdb"])
def test_smoke_runs_all_methods_and_marks_tables_synthetic(asom, study):
    assert (
        asom("run", study, "--smoke", "--jobs", 1, "--set", "folds=2", "--set", "som.shape=[6, 5]").exit_code
        == 0
    )
    directory = Path(f"results/{study}-smoke")
    folds = pd.read_csv(directory / "folds.csv")
    assert list(folds["method"].unique()) == [
        *PAPER_METHODS,
        "frozen-reading",
        "auto",
        "supervised",
        "majority",
    ]
    assert set(folds["repeat"]) == {0}
    assert folds["accuracy"].between(0, 1).all()
    for name in ("accuracy", "uncertainty", "ttest"):
        assert all("synthetic" in path.read_text().lower() for path in directory.glob(f"{name}.*"))


def test_smoke_does_not_replace_real_results(asom):
    Path("real").mkdir()
    Path("real/manifest.json").write_text('{"data": {"synthetic": false}}')
    Path("real/.asom-files.json").write_text('{"format": 1, "files": {"manifest.json": []}}')
    assert "contains results of real data" in asom("run", "ecg", "--smoke", "--out", "real").stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set", "som.epoch=3"], "Did you mean 'epochs'"),
        (["--set", "folds=many"], "valid integer"),
        (["--set", "folds"], "KEY=VALUE"),
        (["--set", "folds=91"], "folds=91 exceeds the limit of 90 samples"),
        (["--set", "clusters=26"], "occupy only"),
        (["--set", "dataset.path=gone.csv"], "gone.csv"),
        (["--out", "blobs.csv/inside"], "Cannot write to blobs.csv/inside"),
        (["--cache-dir", "blobs.csv"], "Cannot write the cache"),
        (["--check", "nowhere"], "no stored tables"),
        (["--smoke"], "no synthetic data generator"),
        (["digit"], "Did you mean 'digits'"),
    ],
)
def test_invalid_call_exits_2_with_short_message_and_no_output(run, options, cause):
    result = run(*options)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) <= 3
    assert not Path("results").exists()


def test_empty_study_file_is_named_in_error(asom):
    Path("data/power").mkdir(parents=True)
    Path("data/power/household_power_consumption.txt").touch()
    result = asom("run", "power")
    assert (result.exit_code, Path("results").exists()) == (2, False)
    assert "household_power_consumption.txt" in result.stderr


def test_help_and_version_import_no_numeric_library(asom):
    assert asom("--version").stdout.startswith("asom 0.")
    script = "import sys, asom_cli.cli.app; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "pandas", "pydantic", "sklearn"} & set(modules)


def test_sweep_over_files_describes_each_dataset(asom, tmp_path):
    for name, n_rows in (("small", 30), ("large", 45)):
        (tmp_path / "project" / name).mkdir(parents=True)
        write_study(tmp_path / "project" / name, n_rows)
    (tmp_path / "project/both.yaml").write_text(
        "extends: small/blobs.yaml\nmethods: [kmeans]\nsweep: {dataset.path: [small/blobs.csv, large/blobs.csv]}"
    )
    assert asom("run", "project/both.yaml", "--out", "project/out", "--jobs", 1).exit_code == 0
    summary = pd.read_csv("project/out/sweep-summary.csv").query("method == 'kmeans'")
    assert summary["dataset.path"].tolist() == ["../small/blobs.csv", "../large/blobs.csv"]
    assert summary["data"].str.extract(r"(\d+) (?:objects|samples)")[0].tolist() == ["30", "45"]
    swept_data = json.loads(Path("project/out/manifest.json").read_text())["swept_data"]
    assert [data["objects"] for data in swept_data] == [30, 45]
    assert swept_data[0]["hashes"] != swept_data[1]["hashes"]
