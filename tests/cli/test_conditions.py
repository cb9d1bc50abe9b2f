import json

import pandas as pd
import pytest
from scipy import stats

from asom_cli.experiment.config.loading import load_config
from asom_cli.report.conditions import outputs
from asom_cli.report.paper import conditions

CONFIG = """
dataset: {kind: gaussians, classes: 3, features: 3, separation: 12}
repeats: 4
som: {shape: [4, 4], epochs: 3}
kmeans: {restarts: 3}
methods:
  - kmeans
  - {name: one cluster, method: kmeans, clusters: 1}
  - som+kmeans
  - {name: symmetric, method: asom+kmeans, coefficient_exponent: 0, tau: 2}
conditions:
  samples: 45
  levels: [{name: clean}, {name: =<b>$noise^$, noise: 0.5, noise_width: 5}]
  contrasts:
    - {factor: k, level: "3", method: kmeans, baseline: one cluster}
    - {factor: a, level: "0", method: symmetric, baseline: som+kmeans}
  predictions:
    - {statement: higher, condition: clean, contrast: "k: 3", effect: positive}
    - {statement: lower, condition: clean, contrast: "k: 3", effect: negative, metric: f1}
    - {statement: unchanged, condition: clean, contrast: "a: 0", effect: positive}
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "mine.yaml").write_text(CONFIG)
    return "mine.yaml"


@pytest.fixture
def without_figures(monkeypatch):
    monkeypatch.setattr(outputs, "FIGURE_STEMS", {})


def test_run_writes_paired_effects_predictions_and_report(asom, config, tmp_path):
    result = asom("run", config, "--jobs", 1)
    assert result.exit_code == 0, result.stderr
    assert "SYNTHETIC" in result.stdout and "contradicted" in result.stdout
    directory = tmp_path / "results/mine"
    scores = pd.read_csv(directory / "scores.csv").set_index(["condition", "method", "seed"]).sort_index()
    assert scores.loc[("clean", "kmeans"), "ari"].tolist() == [1] * 4
    # One cluster of 45 samples matches one class of 15: F1 = 2 · 15 / 60, with or without the unscored noise.
    assert scores.xs("one cluster", level="method")["f1"].to_numpy() == pytest.approx(0.5 / 3, abs=1e-4)

    effects = (
        pd.read_csv(directory / "effects.csv").set_index(["metric", "contrast", "condition"]).sort_index()
    )
    noisy_scores = scores.loc["'=<b>$noise^$", "ari"]
    expected = stats.ttest_rel(noisy_scores["kmeans"], noisy_scores["one cluster"])
    assert noisy_scores["kmeans"].nunique() > 1
    assert effects.loc[("ari", "k: 3", "'=<b>$noise^$"), ["p", "low", "high"]].tolist() == pytest.approx(
        [expected.pvalue, *expected.confidence_interval()], abs=1e-5
    )
    assert not effects.xs("a: 0", level="contrast")[["wins", "losses"]].any(axis=None)
    assert pd.read_csv(directory / "predictions.csv")["outcome"].tolist() == [
        "held",
        "contradicted",
        "inconclusive",
    ]
    report = (directory / "report.html").read_text()
    assert "SYNTHETIC" in report and "<b>$" not in report and (directory / "effects-ari.png").exists()
    assert "up to date" in asom("run", config, "--jobs", 1).stdout


@pytest.mark.usefixtures("without_figures")
def test_check_detects_changed_scores(asom, config):
    arguments = ("run", config, "--jobs", 1, "--set", "repeats=2")
    assert asom(*arguments).exit_code == 0
    assert asom(*arguments, "--check", "results/mine").exit_code == 0
    result = asom(*arguments, "--set", "dataset.separation=1", "--check", "results/mine")
    assert (
        result.exit_code == 1
        and "means.csv: mean of metric ari, condition clean, method kmeans" in result.stderr
    )


@pytest.mark.usefixtures("without_figures")
def test_smoke_has_one_seed_and_no_interval(asom, config):
    summary = json.loads(asom("run", config, "--smoke", "--json", "--jobs", 1).stdout)
    assert summary["repeats"] == 1 and summary["data"]["synthetic"]
    assert (summary["effects"][0]["difference"], summary["effects"][0]["low"]) == (1, None)
    assert {row["outcome"] for row in summary["predictions"]} == {"inconclusive"}


@pytest.mark.usefixtures("without_figures")
def test_swept_datasets_are_the_replicates(asom, config, tmp_path):
    overrides = ["--set", "repeats=2", "--set", "sweep={dataset.separation: [1, 3]}"]
    summary = json.loads(asom("run", config, *overrides, "--json", "--jobs", 1).stdout)
    scores = pd.read_csv(tmp_path / "results/mine/scores.csv").query(
        "condition == 'clean' and method == 'kmeans'"
    )
    expected = stats.ttest_1samp(scores.groupby("dataset")["ari"].mean(), 0)
    assert (summary["effects"][0]["wins"], summary["effects"][0]["p"]) == pytest.approx((3, expected.pvalue))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("methods=[kmeans]", "'one cluster' is not in methods"),
        ("conditions.levels=[{name: other}]", "'clean' is not in levels"),
        ("conditions.levels=[{name: clean}, {name: clean}]", "'clean' is not unique"),
        ("conditions.levels=[{name: clean, nois: 0.1}]", "noise"),
        ("sweep={tau: [1]}", "'tau' cannot be swept"),
        ("tune={tau: [1, 2]}", "neither `supervised` nor `tune`"),
        ("dataset.features=2", "features=2 must be at least classes=3"),
    ],
)
def test_invalid_design_exits_2(asom, config, override, message):
    result = asom("run", config, "--set", override)
    assert result.exit_code == 2 and message in result.stderr


def test_packaged_contrasts_refer_to_configured_methods():
    for config in map(load_config, ["conditions", "conditions-real"]):
        references = {
            name for contrast in config.conditions.contrasts for name in (contrast.method, contrast.baseline)
        }
        assert references == {entry.name for entry in config.methods}


@pytest.mark.usefixtures("without_figures")
def test_readme_sections_are_computed_from_scores(asom, config, tmp_path, monkeypatch):
    monkeypatch.setattr(conditions, "SUBJECT_BY_CONTRAST", {"k: 3": "Three", "a: 0": "Zero"})
    for name in ("conditions", "conditions-real"):
        asom("run", config, "--jobs", 1, "--set", "conditions.levels=[{name: clean}]", "--out", name)
    text = "\n".join(conditions.render_conditions_sections(tmp_path))
    assert "**Three** raises the ARI under “clean” (+1.00).\n- **Zero** has no notable effect" in text
    assert "**1 held, 1 inconclusive, 1 contradicted**" in text


def test_readme_describes_only_packaged_contrasts():
    names = {contrast.name for contrast in load_config("conditions").conditions.contrasts}
    assert conditions.SUBJECT_BY_CONTRAST.keys() <= names
