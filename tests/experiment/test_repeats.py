from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from tests.cli.studies import write_study


@pytest.fixture
def run(asom, tmp_path, monkeypatch):
    monkeypatch.setattr("asom_cli.report.study.export_study_figures", lambda *_: nullcontext([]))
    config = write_study(tmp_path)

    def run_study(out, *settings):
        result = asom("run", config, "--jobs", 1, "--out", out, *(f"--set={setting}" for setting in settings))
        assert result.exit_code == 0, result.stderr
        return Path(out)

    return run_study


@pytest.mark.parametrize("tau", ["auto", 2])
def test_first_repeat_equals_single_run_and_later_repeats_differ(run, tau):
    single_repeat = pd.read_csv(run("single_repeat", f"tau={tau}") / "folds.csv")
    directory = run("three_repeats", f"tau={tau}", "repeats=3")
    three_repeats = pd.read_csv(directory / "folds.csv")
    pd.testing.assert_frame_equal(three_repeats.query("repeat == 0").reset_index(drop=True), single_repeat)
    assert three_repeats.query("method == 'kmeans'")[["fold", "repeat"]].values.tolist() == [
        [fold, fold // 3] for fold in range(9)
    ]
    held_out = (
        pd.read_parquet(directory / "predictions.parquet").groupby(["method", "fold"])["id"].agg(frozenset)
    )
    assert held_out.nunique() == 9


def test_fold_scores_are_reproducible_from_predictions(run):
    directory = run("out", "repeats=2")
    rows = pd.read_parquet(directory / "predictions.parquet")
    assert list(rows) == ["method", "repeat", "fold", "id", "class", "cluster", "predicted"]
    assert len(rows) == 5 * 2 * 90 and not rows.duplicated(["method", "repeat", "id"]).any()
    assert rows.groupby("id")["class"].first().tolist() == pd.read_csv("blobs.csv")["kind"].tolist()

    accuracies = (
        (rows["class"] == rows["predicted"]).groupby([rows["method"], rows["fold"]], sort=False).mean()
    )
    assert accuracies.tolist() == pytest.approx(pd.read_csv(directory / "folds.csv")["accuracy"].tolist())
    folds = pd.read_csv(directory / "folds.csv")
    summary = pd.read_csv(directory / "accuracy.csv", index_col="method")
    for column, measure in {"ari": adjusted_rand_score, "nmi": normalized_mutual_info_score}.items():
        fold_rows = rows.groupby(["method", "fold"], sort=False)
        expected = [measure(fold["class"], fold["cluster"]) for _, fold in fold_rows]
        assert folds[column].tolist() == pytest.approx(expected)
        pooled_means = folds.groupby("method")[f"pooled_{column}"].mean()
        assert summary[column].to_dict() == pytest.approx(pooled_means.to_dict(), abs=1e-5)

    uncertain_rows = (
        pd.read_csv(directory / "folds.csv").groupby("method")["uncertainty"].sum().drop("majority") * 30
    )
    overlap = pd.read_csv(directory / "overlap.csv", index_col="method")
    assert overlap["overlapping"].to_dict() == pytest.approx(uncertain_rows.to_dict())


def test_predictions_without_labels_contain_only_clusters(run):
    directory = run("out", "dataset.label=null", "dataset.drop=[kind]", "clusters=3")
    rows = pd.read_parquet(directory / "predictions.parquet")
    assert len(rows) == 4 * 90 and set(rows["cluster"]) == {0, 1, 2}
    assert rows[["class", "predicted"]].isna().all(axis=None)


def test_frozen_reading_ignores_shared_settings_and_is_not_baseline(run):
    methods = "methods=[kmeans, asom+akmeans, frozen-reading]"
    directories = (
        run("default_scores", methods),
        run("overridden_scores", methods, "akmeans.similarity=linear", "hit_weights=false"),
    )
    default_scores, overridden_scores = (
        pd.read_csv(directory / "folds.csv", index_col="method") for directory in directories
    )
    assert default_scores.loc["frozen-reading"].equals(overridden_scores.loc["frozen-reading"])
    assert not default_scores.loc["asom+akmeans"].equals(overridden_scores.loc["asom+akmeans"])
    assert pd.read_csv(directories[0] / "ttest.csv")["method"].tolist() == ["kmeans"]
    assert "# Verdict on frozen-reading" in (directories[0] / "verdict.md").read_text()


def test_pooled_scores_do_not_merge_unmatched_clusters(run):
    """With 12 equal, separated clusters in 3 classes, every fold finds the same partition."""
    clusters = np.arange(120) % 12
    X = 30 * np.column_stack([clusters // 4, clusters % 4]) + np.random.default_rng(0).normal(size=(120, 2))
    pd.DataFrame(X, columns=["a", "b"]).assign(kind=clusters % 3).to_csv("blobs.csv", index=False)
    summary = pd.read_csv(run("out", "clusters=12", "methods=[kmeans]") / "accuracy.csv", index_col="method")
    expected = [
        measure(clusters % 3, clusters) for measure in (adjusted_rand_score, normalized_mutual_info_score)
    ]
    assert summary.loc["kmeans", ["ari", "nmi"]].tolist() == pytest.approx(expected, abs=1e-5)
    assert summary["above_chance"].to_dict() == {"kmeans": True, "majority": False}


def test_identical_rows_share_fold_and_row_order_changes_no_score(run):
    table = pd.read_csv("blobs.csv")[:30]
    table = pd.concat([table] * 3, ignore_index=True).assign(name=[f"row {index}" for index in range(90)])
    table.to_csv("blobs.csv", index=False)
    directory = run("original", "dataset.id=name")
    table.sample(frac=1, random_state=0).to_csv("blobs.csv", index=False)
    assert (run("shuffled", "dataset.id=name") / "folds.csv").read_text() == (
        directory / "folds.csv"
    ).read_text()
    folds = pd.read_parquet(directory / "predictions.parquet").groupby("id")["fold"].first()
    assert table.assign(fold=table["name"].map(folds)).groupby("a")["fold"].nunique().tolist() == [1] * 30
