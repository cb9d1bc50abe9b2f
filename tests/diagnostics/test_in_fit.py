import numpy as np
import pandas as pd
import pytest

import asom_cli
from tests.synthetic import unclustered
from tests.synthetic.conditions import make_four_gaussians
from tests.synthetic.scoring import compute_ari


@pytest.mark.parametrize(
    ("generator", "n_features"),
    [(unclustered.make_uniform, 2), (unclustered.make_ratings, 2), (unclustered.make_ratings, 8)],
)
def test_imputed_values_do_not_create_cluster_tendency(generator, n_features):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(generator(rng, 1_000, n_features)).add_prefix("v")
    result = asom_cli.fit(table.mask(rng.random(table.shape) < 0.3), method="kmeans", clusters=3, jobs=1)
    assert result.summary["structure"] == "none"
    assert "3 segments divide a continuum" in result.summary["trust"][0]


def test_background_noise_keeps_nearest_cluster_and_is_flagged_far():
    X, labels = make_four_gaussians(0, noise=0.2)
    result = asom_cli.fit(pd.DataFrame(X).add_prefix("x"), clusters=4, map="3x3", jobs=1).labels
    assert compute_ari(labels, result["cluster"].to_numpy()) > 0.95
    assert result["cluster"].min() == 0
    assert result["far"][labels < 0].mean() > 0.9
    assert result["far"][labels >= 0].mean() < 0.01


def test_auto_reports_one_stability_per_partition_without_further_refits(monkeypatch, tmp_path):
    monkeypatch.setattr("asom_cli.diagnostics.assessment.run_refits", None)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4))).add_prefix("x")
    result = asom_cli.fit(table, map="3x3", jobs=1, out=tmp_path / "result")
    stabilities = {each["clusters"]: each["stability"] for each in result.summary["alternatives"]}
    assert result.summary["stability"] == stabilities.pop(result.summary["clusters"]) < 1
    n_clusters, expected = stabilities.popitem()
    assert (
        asom_cli.Result.load(tmp_path / "result").refine(clusters=n_clusters).summary["stability"] == expected
    )


def test_class_f1_counts_unlabelled_rows_against_cluster():
    x = np.repeat([0, 100], 30) + np.random.default_rng(0).normal(size=60)
    table = pd.DataFrame({"x": x, "kind": ["common"] * 30 + ["rare"] * 10 + [None] * 20})
    summary = asom_cli.fit(table, label="kind", method="kmeans", clusters=2, map="3x3", jobs=1).summary
    assert summary["scores"]["ARI"] == 1
    assert list(summary["class_f1"].items()) == [("rare", 2 * 10 / (10 + 30)), ("common", 1)]
