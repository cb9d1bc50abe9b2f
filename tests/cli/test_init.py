import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine

from asom_cli.experiment.cache import Cache
from asom_cli.experiment.config.loading import load_config
from asom_cli.experiment.entries import ExtractedDataset

QUICK_OPTIONS = ["--set", "folds=2", "--set", "methods=[kmeans, asom+akmeans]", "--jobs", 1, "--json"]


@pytest.fixture
def flowers(tmp_path):
    frame = load_iris(as_frame=True).frame.rename(columns={"target": "no", "petal width (cm)": 'a: "#\x07'})
    frame.to_csv(tmp_path / "my: flowers.csv", sep=";", decimal=",", index=False)
    return "my: flowers.csv"


def test_init_stores_options_and_config_runs_from_other_directory(asom, flowers):
    assert (
        asom("init", flowers, "--label", "no", "--decimal", "comma", "--out", "sub/own.yaml").exit_code == 0
    )
    config = load_config("sub/own.yaml", ())
    assert (config.dataset.label, config.dataset.decimal, len(config.methods)) == ("no", "comma", 9)
    summary = json.loads(asom("run", "sub/own.yaml", *QUICK_OPTIONS).stdout)
    assert {row["method"]: row["mean"] for row in summary["accuracy"]}["kmeans"] > 0.8


def test_init_without_label_gives_internal_scores(asom, flowers):
    assert "internal measures" in asom("init", flowers, "--drop", "no").stdout
    summary = json.loads(asom("run", "my: flowers.yaml", *QUICK_OPTIONS).stdout)
    assert not summary["accuracy"]
    assert {row["method"]: row["silhouette"] for row in summary["measures"]}["kmeans"] > 0.3


def test_init_does_not_overwrite_file(asom, flowers):
    Path("mine.yaml").write_text("mine")
    assert asom("init", flowers, "--out", "mine.yaml").exit_code == 2
    assert Path("mine.yaml").read_text() == "mine"


def test_stored_config_reruns_after_project_is_moved(asom, tmp_path):
    project = tmp_path / "before"
    (project / "data").mkdir(parents=True)
    load_wine(as_frame=True).frame.to_csv(project / "data/wine.csv", index=False)
    (project / "wine.yaml").write_text(
        "dataset: {kind: file, path: data/wine.csv, label: target}\nfolds: 2\nmethods: [kmeans]\n"
    )
    assert asom("run", "before/wine.yaml", "--out", "before/results").exit_code == 0
    assert not [
        path
        for path in (project / "results").glob("*.*")
        if str(tmp_path) in path.read_text(errors="replace")
    ]

    project.rename("after")
    assert asom("run", "after/results/config.yaml", "--check", "after/results").exit_code == 0


def test_divergence_kmeans_receives_unscaled_features(asom, tmp_path):
    load_wine(as_frame=True).frame.to_csv("wine.csv", index=False)
    (tmp_path / "wine.yaml").write_text("dataset: {kind: file, path: wine.csv, label: target}\nfolds: 2\n")

    def compute_accuracies(methods, *settings):
        result = asom("run", "wine.yaml", "--json", "--set", f"methods={methods}", *settings)
        return {row["method"]: row["mean"] for row in json.loads(result.stdout)["accuracy"]}

    default_scaling = compute_accuracies("[kmeans, divergence-kmeans]")
    unscaled_accuracies = compute_accuracies("[kmeans, divergence-kmeans]", "--set", "dataset.scaling=none")
    assert default_scaling["divergence-kmeans"] == unscaled_accuracies["divergence-kmeans"]
    assert default_scaling["kmeans"] > 0.9 > unscaled_accuracies["kmeans"]


def test_dropped_column_appears_in_no_result_or_cache_file(asom):
    frame = load_iris(as_frame=True).frame[::3]
    secrets = [f"MARKER{index}" for index in range(len(frame))]
    frame.assign(passport=secrets, constant=1).to_csv("iris.csv", index=False)
    results = [
        asom("init", "iris.csv", "--label", "target", "--drop", "pass*"),
        asom("run", "iris.yaml", *QUICK_OPTIONS),
        asom("compare", "iris.csv", "--config", "iris.yaml", *QUICK_OPTIONS),
    ]
    assert [result.exit_code for result in results] == [0, 0, 0]
    assert "constant" in results[1].stdout
    paths = [path for path in Path().rglob("*") if path.is_file() and path.name != "iris.csv"]
    contents = {path: path.read_bytes() for path in paths}
    contents |= {path: pd.read_parquet(path).to_csv().encode() for path in paths if path.suffix == ".parquet"}
    contents |= {index: (result.stdout + result.stderr).encode() for index, result in enumerate(results)}

    def find_occurrences(text):
        encodings = (text.encode(), text.encode("utf-32-le"))
        return [
            name
            for name, content in contents.items()
            if any(encoded_text in content for encoded_text in encodings)
        ]

    assert find_occurrences("MARKER") == []
    assert set(find_occurrences("passport")) <= {Path("iris.yaml")}
    (cached_dataset,) = [
        path for path in Path(".asom-cache").rglob("*.json") if b"ExtractedDataset" in contents[path]
    ]
    assert Cache(Path(".asom-cache")).load_entry(cached_dataset.stem, ExtractedDataset).dataset.cells is None
