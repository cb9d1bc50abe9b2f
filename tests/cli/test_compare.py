import json
import os
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import dump_svmlight_file, make_blobs

METHODS = ["--set", "methods=[kmeans, som+kmeans, dbscan]", "--set", "folds=2", "--set", "som.epochs=3"]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "data").mkdir()
    for seed in range(3):
        X, classes = make_blobs(45, 3, cluster_std=3, random_state=seed)
        table = pd.DataFrame(X, columns=list("abc")).assign(**{"class": classes})
        table.to_csv(tmp_path / f"data/set{seed}.csv", index=False)
    return [f"data/set{seed}.csv" for seed in range(3)]


def test_compare_matches_run_and_exits_1_after_failed_dataset(asom, files, tmp_path):
    (tmp_path / "data/<b>.csv").write_text("a,b\n1.5,2.5\n3.5,1.5\n2.5,9.5\n")
    X, classes = make_blobs(45, 3, random_state=0)
    dump_svmlight_file(X, classes, "data/sparse.svmlight")
    arguments = [
        "compare",
        "data/<b>.csv",
        *files,
        "data/sparse.svmlight",
        "--label",
        "class",
        "--out",
        "out",
        *METHODS,
    ]
    result = asom(*arguments, "--jobs", 1, "--json")
    assert result.exit_code == 1
    assert re.search("<b> failed.*no column 'class'", result.stderr)
    assert "&lt;b&gt;" in Path("out/report.html").read_text()

    scores = pd.read_csv("out/scores.csv").pivot(index="dataset", columns="method", values="ari")
    assert list(scores.index) == ["set0", "set1", "set2", "sparse"]
    ranks = pd.read_csv("out/ranks.csv").set_index("method")["mean_rank"]
    assert ranks.to_dict() == scores.rank(axis=1, ascending=False).mean().to_dict()
    assert json.loads(result.stdout)["friedman"]["p"] == pytest.approx(
        stats.friedmanchisquare(*scores.T.values).pvalue
    )

    (tmp_path / "one.yaml").write_text("dataset: {kind: file, path: data/set1.csv, label: class}")
    assert "clusterings: 1 computed, 6 cached" in asom("run", "one.yaml", "--jobs", 1, *METHODS).stdout
    expected = pd.read_csv("results/one/accuracy.csv", index_col="method").loc["kmeans", "ari"]
    np.testing.assert_allclose(scores.loc["set1", "kmeans"], expected, atol=1e-5)


@pytest.mark.parametrize("crashes", [False, True])
def test_parallel_compare_matches_sequential_and_isolates_worker_crash(asom, files, crashes):
    copy_paths = [shutil.copy(file, file.replace("set", "copy")) for file in files]
    pd.read_csv(files[0]).drop(columns="c").to_csv("data/narrow.csv", index=False)
    Path("data/unlabelled.csv").write_text("a,b\n1.5,2.5\n3.5,1.5\n2.5,9.5\n")
    Path("mine.py").write_text(
        "import os\nclass Sign:\n  def fit_predict(self, X):\n"
        f"    if {crashes} and X.shape[1] == 2 and os.getpid() != {os.getpid()}: os._exit(1)\n"
        "    return 1 * (X[:, 0] > 0)"
    )
    options = ["data/unlabelled.csv", "--label", "class", "--plugin", "mine.py", *METHODS, "--force"]
    for jobs in (1, 2):
        narrow_paths = [] if crashes and jobs == 1 else ["data/narrow.csv"]
        assert (
            asom(
                "compare", *files, *narrow_paths, *copy_paths, *options, "--jobs", jobs, "--out", jobs
            ).exit_code
            == 1
        )
    assert Path("2/scores.csv").read_text() == Path("1/scores.csv").read_text()
    assert list(json.loads(Path("2/manifest.json").read_text())["failed"]) == ["narrow"] * crashes + [
        "unlabelled"
    ]


def test_compare_exits_2_if_no_dataset_is_scored(asom, files):
    result = asom("compare", *files, *METHODS)
    assert result.exit_code == 2
    assert "No data set could be scored" in result.stderr
    assert "--label" in result.stderr


def test_compare_with_plugin_on_dask_matches_local(asom, files, tmp_path):
    from distributed import LocalCluster

    (tmp_path / "mine.py").write_text("class Sign:\n  def fit_predict(self, X): return 1 * (X[:, 0] > 0)")
    arguments = ["compare", *files[:2], "--label", "class", "--plugin", "mine.py", *METHODS, "--force"]
    assert asom(*arguments, "--jobs", 1, "--out", "local").exit_code == 0
    cluster_options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "silence_logs": 50,
        "local_directory": tmp_path,
    }
    with LocalCluster(n_workers=1, threads_per_worker=1, **cluster_options) as cluster:
        assert asom(*arguments, "--scheduler", cluster.scheduler_address, "--out", "remote").exit_code == 0
    assert Path("remote/scores.csv").read_text() == Path("local/scores.csv").read_text()


def test_documented_plugin_example_produces_ranking(asom, files, tmp_path):
    page = (Path(__file__).parents[2] / "docs/compare.md").read_text()
    code, command, config = (
        re.search(f"```{kind}\n(.*?)```", page, re.DOTALL)[1] for kind in ("python", "sh", "yaml")
    )
    assert len((code + command).splitlines()) < 20
    (tmp_path / "mine.py").write_text(code)
    arguments = [
        argument
        for token in shlex.split(command)[1:]
        for argument in (files[:2] if "*" in token else [token])
    ]
    assert asom(*arguments, "--jobs", 1, "--set", "folds=2").exit_code == 0
    ranks = pd.read_csv("ranking/ranks.csv").set_index("method")
    assert (len(ranks), ranks["mean_rank"].sum()) == (10, 55)
    assert ranks.loc["AverageLinkage", "ari"] > 0.2

    (tmp_path / "more.yaml").write_text(config)
    assert asom(*arguments, "--jobs", 1, "--config", "more.yaml").exit_code == 0
    assert len(pd.read_csv("ranking/ranks.csv")) == 5
