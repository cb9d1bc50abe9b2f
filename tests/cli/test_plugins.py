"""Third-party estimators in a config."""

import json
import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pandas as pd
import pytest

from asom_cli.methods.external import dependencies
from asom_cli.methods.external.classes import Plugin, resolve_class
from tests.cli.studies import write_study

WARD = "sklearn.cluster.AgglomerativeClustering"
PLUGIN = """
import numpy as np

class BySign:
    def fit_predict(self, X):
        return np.where(X[:, 0] > 0, "high", "low")
"""


@pytest.fixture
def run(asom, tmp_path, monkeypatch):
    monkeypatch.setattr("asom_cli.report.study.export_study_figures", lambda *_: nullcontext([]))
    monkeypatch.setattr("asom_cli.cli.run_output.summarise_study", lambda directory: {})
    config = write_study(tmp_path)
    return lambda methods, *options: asom(
        "run", config, "-q", "--jobs", 1, "--set", f"methods={methods}", *options
    )


def read_accuracies():
    return pd.read_csv("results/blobs/folds.csv").groupby("method", sort=False)["accuracy"].mean()


def test_external_estimator_runs_alone_and_on_any_projection(run, tmp_path):
    write_study(tmp_path, cluster_std=1)
    result = run(
        f"""[pca+akmeans, isomap+kmeans, sklearn.mixture.BayesianGaussianMixture,
        {{name: ward, estimator: {WARD}, params: {{linkage: ward}}}},
        {{name: on the map, projection: asom, estimator: {WARD}}},
        {{projection: sklearn.decomposition.KernelPCA, projection_params: {{n_components: 2}}, method: akmeans}}]"""
    )
    assert result.exit_code == 0, result.stderr
    scores = read_accuracies()
    assert len(scores) == 7
    assert scores.drop("majority").min() > scores["majority"] + 0.25
    assert "nearest training sample" in Path("results/blobs/manifest.json").read_text()


def test_editing_plugin_invalidates_cache(run, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    assert run("[kmeans]", "--plugin", "mine.py").exit_code == 0
    accuracies_before = read_accuracies()
    assert list(accuracies_before.index) == ["kmeans", "BySign", "majority"]
    assert accuracies_before["BySign"] > accuracies_before["majority"]

    (tmp_path / "mine.py").write_text(PLUGIN.replace("> 0", "> -99"))
    assert run("[kmeans]", "--plugin", "mine.py").exit_code == 0
    assert read_accuracies()["BySign"] == accuracies_before["majority"]


def test_plugin_error_names_line_number(run, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN.replace("X[:, 0]", "X[:, 9]"))
    result = run("[som+BySign]", "--plugin", "mine.py")
    assert result.exit_code == 2
    assert "mine.BySign failed (plugin mine.py, line 6): IndexError" in result.stderr


@pytest.mark.parametrize(
    ("entry", "expected_message"),
    [
        ("estimator: os.system", "not a class of an installed package"),
        ("estimator: sklearn.cluster.k_means", "not an estimator"),
        ("estimator: joblib.Memory", "not an estimator"),
        ("estimator: pytest.__main__.X", "not a class of an installed package"),
        ("estimator: mine.BySign", "--plugin"),
        ("estimator: sklearn.cluster.Birhc", "Did you mean 'Birch'"),
        ("estimator: sklearn.decomposition.PCA", "not a clusterer"),
        (f"method: kmeans, projection: {WARD}", "not a transformer"),
        (f"estimator: {WARD}, params: {{linkgae: ward}}", "Did you mean 'linkage'"),
        (f"estimator: {WARD}, params: {{memory: here}}", "pickles"),
        (f"estimator: {WARD}, method: kmeans", "either"),
        ("method: kmeans, params: {restarts: 2}", "section"),
    ],
)
def test_config_loads_only_installed_estimators(run, tmp_path, monkeypatch, entry, expected_message):
    (tmp_path / "mine.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    result = run(f"[{{name: x, {entry}}}]")
    assert result.exit_code == 2
    assert expected_message in result.stderr
    assert "mine" not in sys.modules


PLUGIN_TEMPLATE = """
import os, sys
{import}
class BySign:
    def fit(self, X):
        {fit}
        self.labels_ = 1 * (X[:, 0] > 0)
    def predict(self, X):
        {predict}
        return 1 * (X[:, 0] > 0)
"""
HOOKS = ("import", "fit", "predict")
COMPARE_OPTIONS = [
    "--label",
    "kind",
    "--plugin",
    "mine.py",
    "--set",
    "methods=[kmeans]",
    "--set",
    "folds=2",
    "--json",
]


@pytest.mark.parametrize(("hook", "jobs"), [("import", 1), ("fit", 1), ("fit", 2), ("predict", 2)])
def test_sys_exit_in_plugin_is_reported_as_error(asom, tmp_path, hook, jobs):
    write_study(tmp_path)
    Path("mine.py").write_text(
        PLUGIN_TEMPLATE.format_map(dict.fromkeys(HOOKS, "pass") | {hook: "sys.exit(0)"})
    )
    result = asom("compare", "blobs.csv", *COMPARE_OPTIONS, "--jobs", jobs)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "it called sys.exit(0)" in result.stderr


def test_plugin_output_is_redirected_to_stderr_in_all_processes(tmp_path):
    write_study(tmp_path)
    statements = {hook: f"print('print in {hook}'); os.write(1, b'write in {hook}')" for hook in HOOKS}
    (tmp_path / "mine.py").write_text(PLUGIN_TEMPLATE.format_map(statements))
    script = "from asom_cli.cli.startup import run_console_script; run_console_script()"
    command = [sys.executable, "-c", script, "compare", "blobs.csv", *COMPARE_OPTIONS, "--jobs", "2"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "BySign" in str(json.loads(result.stdout))
    assert all(f"{function} in {hook}" in result.stderr for function in ("print", "write") for hook in HOOKS)


@pytest.mark.parametrize(
    "statement", ["import local_package.api", "from local_package import api", "__import__('local_package')"]
)
def test_editing_transitive_local_import_changes_plugin_reference(tmp_path, statement):
    (tmp_path / "local_package").mkdir()
    (tmp_path / "local_package/api.py").write_text("import local_threshold")
    (tmp_path / "mine.py").write_text(
        PLUGIN_TEMPLATE.format_map(dict.fromkeys(HOOKS, "pass") | {"fit": statement})
    )

    def resolve_after_edit(file_name, source):
        (tmp_path / file_name).write_text(source)
        return resolve_class("BySign", "clusterer", {}, [Plugin.from_file(tmp_path / "mine.py")])

    reference = resolve_after_edit("local_threshold.py", "VALUE = 0")
    assert resolve_after_edit("unrelated.py", "VALUE = 1") == reference
    assert resolve_after_edit("local_threshold.py", "VALUE = 1") != reference


def test_editing_imported_module_changes_installed_estimator_reference(tmp_path, monkeypatch):
    site_directory = tmp_path / "site-packages"
    (site_directory / "vendor").mkdir(parents=True)
    (site_directory / "vendor/__init__.py").write_text(
        "from sklearn.cluster import KMeans\nclass Custom(KMeans):\n  def fit(self, X):\n    import local_threshold"
    )
    monkeypatch.setattr(dependencies.site, "getsitepackages", lambda: [os.fspath(site_directory)])
    monkeypatch.syspath_prepend(site_directory)
    monkeypatch.syspath_prepend(tmp_path)
    digests = set()
    edits = [
        ("local_threshold.py", "A = 0"),
        ("local_threshold.py", "A = 1"),
        ("site-packages/vendor/util.py", ""),
    ]
    for file_name, source in edits:
        (tmp_path / file_name).write_text(source)
        digests.add(resolve_class("vendor.Custom", "clusterer", {}, [])["dependencies"])
    del sys.modules["vendor"]
    assert len(digests) == 3
