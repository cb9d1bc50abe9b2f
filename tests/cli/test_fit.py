import csv
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

SOM_KMEANS_FLAGS = ["--method", "som+kmeans", "--clusters", 3]


@pytest.fixture
def wines(tmp_path):
    frame = load_wine(as_frame=True).frame.rename(columns={"ash": "Asche ä"})
    frame.insert(0, "bottle", [f"{row_index:04d}" for row_index in range(len(frame))])
    frame.to_csv(tmp_path / "wines.csv", index=False)
    return frame


def read_labels(directory):
    return pd.read_csv(Path(directory, "labels.csv"), dtype={"id": str})


def test_fit_recovers_wine_cultivars_and_prints_hyperparameters(asom, wines):
    result = asom("fit", "wines.csv", "--id", "bottle", "--label", "target")
    assert result.exit_code == 0
    labels = read_labels("results/wines-clusters")
    assert list(labels) == ["id", "neuron", "cluster", "name", "confidence", "distance", "far"]
    assert labels["id"].tolist() == wines["bottle"].tolist()
    score = adjusted_rand_score(wines["target"], labels["cluster"])
    assert score > 0.7
    for expected in [
        "Scaling: +standard",
        r"Map: +\d+x\d+ \(chosen",
        r"Clusters: \d \(chosen",
        f"ARI {score:.3f}",
    ]:
        assert re.search(expected, result.stdout)
    assert "proline" in Path("results/wines-clusters/report.html").read_text(encoding="utf-8")


def test_fit_applies_and_reports_overrides(asom, wines):
    options = (
        "--method asom+akmeans --clusters 2 --map 3x5 --tau 0.6 --scaling range --drop hue --category target"
    )
    manifest = json.loads(asom("fit", "wines.csv", "--out", "out", "--json", *options.split()).stdout)
    assert (
        manifest["choices"] | {"Scaling": "range", "Map": "3x5 (given)", "Tau": "0.6 (given)"}
        == manifest["choices"]
    )
    assert manifest["features"] == 13 - 1 + 3
    assert read_labels("out")["neuron"].max() < 15
    assert read_labels("out")["cluster"].value_counts().sort_index().tolist() == manifest["sizes"]


def test_fit_skips_scaling_for_non_negative_method(asom, wines):
    result = asom("fit", "wines.csv", "--method", "divergence-kmeans", "--clusters", 2, "--json")
    assert json.loads(result.stdout)["choices"]["Scaling"] == "none"


def test_export_format_label_and_row_numbers_do_not_change_clusters(asom, wines, tmp_path):
    assert (
        asom("fit", "wines.csv", "--label", "target", "--out", "clean", "--quiet", *SOM_KMEANS_FLAGS).stdout
        == ""
    )
    unlabelled_frame = wines.drop(columns="target")
    german_csv = "Weine im März\n\n" + unlabelled_frame.to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "german.csv").write_text(german_csv, encoding="cp1252", newline="\r\n")
    unlabelled_frame.to_csv("unicode.txt", sep="\t", encoding="utf-16", index=False)
    unlabelled_frame.assign(row=range(len(unlabelled_frame))).to_excel("numbered.xlsx")
    for name in ("german.csv", "unicode.txt", "numbered.xlsx"):
        assert asom("fit", name, "--out", "other", "--jobs", 1, *SOM_KMEANS_FLAGS).exit_code == 0
        assert read_labels("other").drop(columns="id").equals(read_labels("clean").drop(columns="id"))


def test_fit_escapes_formulas_and_control_characters_in_ids(asom, tmp_path):
    ids = ["=1+1", "@x", "-5", 'a,"b"', "\x1b[2J", "+cmd"]
    pd.DataFrame({"id": ids, "[red]\x1b": [1.0, 2, 3, 7, 8, 9]}).to_csv("odd.csv", index=False)
    # So many control characters in so short a file would be detected as binary content.
    options = ["--encoding", "utf-8", "--id", "id", "--method", "kmeans", "--clusters", 2]
    result = asom("fit", "odd.csv", "--out", "out", *options)
    assert "[red]\ufffd" in result.stdout
    with (tmp_path / "out/labels.csv").open(encoding="utf-8") as file:
        assert [row["id"] for row in csv.DictReader(file)] == [
            "'=1+1",
            "'@x",
            "-5",
            'a,"b"',
            "\ufffd[2J",
            "'+cmd",
        ]


def test_fit_never_overwrites_user_files(asom, wines, tmp_path):
    (tmp_path / "labels.csv").write_text("mine")
    assert "not written by asom" in asom("fit", "wines.csv", "--out", ".", *SOM_KMEANS_FLAGS).stderr
    assert (tmp_path / "labels.csv").read_text() == "mine"
    asom("fit", "wines.csv", "--out", "out", *SOM_KMEANS_FLAGS)
    assert "would be replaced" in asom("fit", "out/labels.csv", "--out", "out", *SOM_KMEANS_FLAGS).stderr
    (tmp_path / "out/labels.csv").write_text("edited")
    assert asom("fit", "wines.csv", "--out", "out", *SOM_KMEANS_FLAGS).exit_code == 0
    assert (tmp_path / "out/labels.edited-1.csv").read_text() == "edited"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--map 20", "such as 20x20"),
        ("--map 99999x99999", "limit"),
        ("--method kmean", "Did you mean 'kmeans'"),
        ("--method kmeans --tau 1", "--tau does not apply"),
        ("--method akmeans --tau nan", "positive"),
        ("--clusters 500", "500 clusters"),
        ("--label hue --keep hue", "one option only"),
    ],
)
def test_invalid_option_exits_2_and_writes_nothing(asom, wines, options, cause):
    result = asom("fit", "wines.csv", "--out", "out", *options.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert not Path("out").exists()


def test_model_size_is_independent_of_row_count(asom, tmp_path):
    sizes = []
    for n_rows in (2000, 10_000):
        np.save(tmp_path / "rows.npy", np.random.default_rng(0).normal(size=(n_rows, 2)))
        asom("fit", "rows.npy", "--out", "out", "--method", "asom+akmeans", "--clusters", 2, "--map", "4x4")
        sizes.append((tmp_path / "out/model.npz").stat().st_size)
    assert sizes[1] < sizes[0] + 1000


def test_set_option_configures_clique_and_notes_name_subspaces(asom, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 10, (900, 4)), columns=["width", "age", "salt", "depth"])
    frame.loc[:449, ["width", "salt"]] = rng.normal(3, 0.2, (450, 2))
    frame.to_csv(tmp_path / "planted.csv", index=False)
    result = asom("fit", "planted.csv", "--method", "clique", "--set", "intervals=7", "--json")
    notes = " ".join(json.loads(result.stdout)["notes"])
    assert "has 7 intervals" in notes
    assert "Cluster 0 lies in the features salt, width." in notes


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("max_dim=2", "max_dims"),
        ("max_dims=two", "integer"),
        ("max_dims", "KEY=VALUE"),
        ("epoch=1", "unknown"),
    ],
)
def test_invalid_setting_is_reported_before_reading_input(asom, setting, cause):
    result = asom("fit", "absent.csv", "--method", "clique", "--set", setting)
    assert result.exit_code == 2
    assert cause in result.stderr
