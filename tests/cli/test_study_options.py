"""Unlabelled rows, coefficients, tuning and references, in the output of `run` and `compare`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.experiment.runs import create_table

CONFIG = """
dataset: {kind: file, path: table.csv, label: kind, group: subject}
folds: 2
som: {shape: [4, 4], epochs: 3}
methods:
  - kmeans
  - {method: asom+akmeans, tune: {coefficient_exponent: [-0.5, 1]}, tune_by: accuracy}
  - supervised
"""


@pytest.fixture(autouse=True)
def write_inputs(tmp_path):
    table = create_table().assign(
        subject=[f"patient{index % 15}" for index in range(90)], mass=np.arange(1, 91) / 4
    )
    table.loc[::3, "kind"] = None
    table.to_csv(tmp_path / "table.csv", index=False)
    (tmp_path / "study.yaml").write_text(CONFIG)


def test_run_reports_tuning_and_excludes_reference_from_verdict(asom):
    sweep = "sweep=[{coefficient_exponent: [0]}, {tune.clusters: [[2, 3]]}]"
    result = asom("run", "study.yaml", "--out", "out", "--jobs", 1, "--json", "--set", sweep)
    assert result.exit_code == 0, result.stderr
    summary = json.loads(result.stdout)
    assert [row["method"] for row in summary["accuracy"]] == [
        "kmeans",
        "asom+akmeans",
        "supervised",
        "majority",
    ]
    assert [row["method"] for row in summary["ttest"]] == ["kmeans"]
    for name in ("uncertainty", "overlap", "measures"):
        assert [row["method"] for row in summary[name]] == ["kmeans", "asom+akmeans"]
    assert "supervised" not in summary["majority"] + Path("out/sweep-summary.md").read_text()
    assert "clusters tuned by silhouette without labels" in Path("out/sweep-summary.md").read_text()
    assert "asom+akmeans (proposed, tuned on training labels)" in Path("out/accuracy.md").read_text()
    tuning = pd.read_csv("out/tuning.csv")
    assert tuning["fold"].tolist() == [0, 1] and tuning["uses_labels"].all()
    assert set(tuning["value"]) <= {-0.5, 1}
    assert set(pd.read_csv("out/sweep-tuning.csv").query("method == 'kmeans'")["variant"]) == {2}
    predictions = pd.read_parquet("out/predictions.parquet")
    assert predictions.groupby("method").size().tolist() == [60] * 4
    accuracy = (
        predictions["class"]
        .eq(predictions["predicted"])
        .groupby([predictions["method"], predictions["fold"]])
        .mean()
    )
    expected = pd.read_csv("out/folds.csv", index_col=["method", "fold"])["accuracy"]
    np.testing.assert_allclose(accuracy, expected.sort_index())
    assert "patient1" not in Path("out/report.html").read_text()


def test_compare_excludes_reference_from_ranking_and_checks_stored_tables(asom):
    arguments = ["compare", "table.csv", "--config", "study.yaml", "--jobs", 1, "--coefficients", "mass"]
    result = asom(*arguments, "--out", "expected", "--json")
    assert json.loads(result.stdout)["datasets"][0]["features"] == 3
    assert set(pd.read_csv("expected/ranks.csv")["method"]) == {"kmeans", "asom+akmeans"}
    assert pd.read_csv("expected/references.csv")["method"].tolist() == ["supervised", "majority"]
    assert pd.read_csv("expected/tuning.csv")["dataset"].tolist() == ["table"] * 2

    scores = pd.read_csv("expected/scores.csv")
    scores.loc[0, "ari"] += 0.1
    scores.to_csv("expected/scores.csv", index=False)
    result = asom(*arguments, "--out", "expected", "--check", "expected")
    assert result.exit_code == 1 and "scores.csv: ari of dataset table, method kmeans moved" in result.stderr
    pd.testing.assert_frame_equal(pd.read_csv("expected/scores.csv"), scores)
    assert asom(*arguments, "--out", "actual", "--check", "expected", "--tolerance", 0.11).exit_code == 0
    result = asom(*arguments, "--out", "actual", "--check", "missing")
    assert result.exit_code == 2 and "no stored tables (scores.csv" in result.stderr
