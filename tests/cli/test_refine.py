import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import asom_cli
from asom_cli.storage.declarations import ROWS_FILE
from asom_cli.storage.npz_files import read_npz
from tests.customers import FLAGS, OPTIONS, SIZES, customers

ROWS = customers()


@pytest.fixture(scope="module")
def fitted():
    return asom_cli.fit(ROWS, clusters=4, **OPTIONS)


@pytest.fixture
def refine(asom, fitted):
    """A function that refines the directory `out`, which has no input file, and returns its labels."""
    fitted.save("out")

    def run_refine(*options):
        result = asom("refine", "out", "--jobs", 1, *options)
        assert result.exit_code == 0, result.stderr
        return read_labels()

    return run_refine


def read_labels(directory="out"):
    return pd.read_csv(Path(directory, "labels.csv"))


def read_manifest(directory="out"):
    return json.loads(Path(directory, "manifest.json").read_text())


def assert_predict_matches_labels(asom):
    ROWS[::-1].to_csv("new.csv", index=False)
    predictions = pd.read_csv(io.StringIO(asom("predict", "out/model.npz", "new.csv").stdout))
    pd.testing.assert_frame_equal(
        predictions[list(read_labels())][::-1].reset_index(drop=True), read_labels(), atol=1e-3
    )


def test_merge_and_name_update_all_files_and_keep_som(asom, refine):
    labels_before = read_labels()
    assert labels_before["cluster"].value_counts().sort_index().tolist() == SIZES
    labels_after = refine("--merge", "2,1", "--name", "2=Middle", "--name", "3=Few")
    assert labels_after["cluster"].equals(labels_before["cluster"].map({0: 0, 1: 1, 2: 1, 3: 2}))
    assert labels_after["name"].fillna("").equals(labels_after["cluster"].map({0: "", 1: "Middle", 2: "Few"}))
    assert labels_after[["neuron", "distance"]].equals(labels_before[["neuron", "distance"]])
    assert read_manifest()["sizes"] == pd.read_csv("out/clusters.csv")["size"].tolist() == [70, 100, 30]
    assert read_manifest()["refinements"] == ["--merge 2,1 --name 2=Middle --name 3=Few"]
    assert len(read_manifest()["cluster_stability"]) == 3
    assert pd.read_csv("out/table.csv")["name"].equals(labels_after["name"])
    assert set(pd.read_csv("out/neurons.csv")["cluster"]) == {0, 1, 2}
    assert "Middle" in Path("out/report.html").read_text(encoding="utf-8")
    assert_predict_matches_labels(asom)


def test_split_recovers_merged_clusters(asom, refine):
    merged_labels = refine("--merge", "0,3", "--name", "0=Both")
    split = refine("--split", "Both")
    assert adjusted_rand_score(ROWS["group"], split["cluster"]) == 1
    is_unaffected = merged_labels["cluster"] > 0
    assert split["cluster"][is_unaffected].equals(merged_labels["cluster"][is_unaffected])
    assert (read_manifest()["names"], read_manifest()["sizes"]) == (["Both 1", "", "", "Both 2"], SIZES)
    assert_predict_matches_labels(asom)


def test_repartition_keeps_som_and_names_of_unchanged_clusters(asom, refine):
    labels_before = refine(
        *(
            argument
            for cluster_index in range(4)
            for argument in ("--name", f"{cluster_index}=n{cluster_index}")
        )
    )
    result = asom("refine", "out", "--clusters", 3, "--jobs", 1)
    labels_after = read_labels()
    assert labels_after["neuron"].equals(labels_before["neuron"])
    assert set(labels_after["cluster"]) == {0, 1, 2}
    is_named = labels_after["name"].notna()
    assert labels_after["name"][is_named].nunique() == 2
    assert labels_after["name"][is_named].equals(labels_before["name"][is_named])
    assert f"no longer in use: {', '.join(sorted(set(labels_before['name'][~is_named])))}." in result.stdout
    assert_predict_matches_labels(asom)


@pytest.mark.parametrize("method", ["asom+akmeans", "gmm", "dbscan"])
def test_refine_supports_other_methods(asom, method):
    ROWS.to_csv("rows.csv", index=False)
    asom("fit", "rows.csv", "--method", method, "--out", "out", *FLAGS)
    labels_before = read_labels()
    result = asom("refine", "out", "--clusters", 4, "--merge", "0,1", "--split", 2, "--jobs", 1)
    assert result.exit_code == 0, result.stderr
    assert set(read_labels()["cluster"]) - {-1} == {0, 1, 2, 3}
    assert read_labels()["neuron"].equals(labels_before["neuron"])
    assert_predict_matches_labels(asom)


def test_undo_reverts_one_call_at_a_time(asom, refine):
    def read_files():
        return {
            name: Path("out", name).read_bytes() for name in ("labels.csv", "clusters.csv", "manifest.json")
        }

    original_files = read_files()
    refine("--merge", "0,1", "--name", "0=A")
    merged_files = read_files()
    refine("--clusters", 2)
    refine("--undo")
    assert read_files() == merged_files
    refine("--undo")
    assert read_files() == original_files
    assert "nothing to undo" in asom("refine", "out", "--undo").stderr


def test_overwriting_refinements_requires_replace(asom, refine, fitted):
    refine("--name", "0=Mine")
    ROWS.to_csv("rows.csv", index=False)
    fitted.save("plain")
    Path("out/manifest.json").unlink()
    fit_command = ["fit", "rows.csv", "--out", "out", "--method", "kmeans", "--clusters", 2, *FLAGS]
    for command in (fit_command, ["refine", "plain", "--name", "1=Other", "--out", "out"]):
        result = asom(*command)
        assert result.exit_code == 2
        assert "--name 0=Mine" in result.stderr
    with pytest.raises(asom_cli.InputError, match="replace=True"):
        fitted.save("out")
    assert "Mine" in set(read_labels()["name"])
    assert asom(*fit_command, "--replace").exit_code == 0
    assert read_manifest()["refinements"] == []


def test_out_leaves_source_directory_unchanged(refine):
    assert refine("--merge", "0,1", "--out", "copy")["cluster"].max() == 3
    assert read_labels("copy")["cluster"].max() == 2


def test_rows_file_is_rewritten_only_if_it_differs(refine):
    asom_cli.fit(ROWS[1:], method="kmeans", clusters=2, **OPTIONS).save("other")
    stat_before = Path("out/rows.npz").stat()
    refine("--split", 0)
    assert Path("out/rows.npz").stat().st_mtime_ns == stat_before.st_mtime_ns
    refine("--merge", "0,1", "--out", "other", "--replace")
    assert len(asom_cli.Result.load("other").labels) == len(ROWS)


def test_unstored_feature_matrix_is_recomputed_identically(tmp_path):
    rows = ROWS.dropna().iloc[:, ::-1].assign(amount=lambda frame: 1.1 ** np.arange(len(frame)))
    result = asom_cli.fit(rows, method="kmeans", clusters=2, **OPTIONS)
    result.save(tmp_path)
    assert read_npz(tmp_path / "rows.npz", ROWS_FILE)["dataset"].X is None
    np.testing.assert_array_equal(asom_cli.Result.load(tmp_path).dataset.X, result.dataset.X)


def test_names_are_escaped_in_every_output(asom, refine):
    names = ["=SUM(A1)", '</script><img src=x onerror="alert(1)">', "[red]a, b; ü=1", "007"]
    result = asom(
        "refine", "out", *(f"--name={cluster_index}={name}" for cluster_index, name in enumerate(names))
    )
    assert all(name in result.stdout for name in names)
    assert read_manifest()["names"] == names
    ROWS.to_csv("new.csv", index=False)
    stdout_buffer = io.StringIO(asom("predict", "out", "new.csv").stdout)
    for file in [*Path("out").glob("*.csv"), stdout_buffer]:
        assert set(pd.read_csv(file, dtype=str)["name"]) == {"'=SUM(A1)", *names[1:]}, file
    assert "<img src=x" not in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "No change is requested"),
        (["--merge", "1"], "two or more"),
        (["--merge", "1,4"], "no cluster '4'. The clusters are numbered 0 to 3"),
        (["--split=-1"], "no cluster '-1'"),
        (["--split", "1", "--split", "1"], "once"),
        (["--name", "Savers"], "0=Savers"),
        (["--name", "0=a\x1b[2J"], "one line of text"),
        (["--name", "0=A", "--name", "1=A"], "--merge"),
        (["--merge", "0,1", "--name", "0=A", "--name", "1=B"], "both 'A' and 'B'"),
        (["--clusters", "500"], "500 clusters"),
        (["--undo", "--split", "0"], "cannot be combined"),
    ],
)
def test_invalid_call_changes_no_file(asom, refine, options, cause):
    files_before = {path: path.read_bytes() for path in Path("out").iterdir()}
    result = asom("refine", "out", *options)
    assert result.exit_code == 2
    assert cause in result.stderr
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == files_before


def test_refine_reports_missing_corrupt_or_mismatched_files(asom, refine):
    refine("--name", "0=A", "--out", "other")
    asom_cli.fit(ROWS[1:], method="kmeans", clusters=2, **OPTIONS).save("fewer")
    for foreign_path in (Path("other/state.npz"), Path("fewer/rows.npz")):
        original_bytes = Path("out", foreign_path.name).read_bytes()
        shutil.copy(foreign_path, "out")
        assert "different results" in asom("refine", "out", "--split", 0).stderr
        Path("out", foreign_path.name).write_bytes(original_bytes)
    Path("out/rows.npz").write_bytes(b"PK")
    assert "corrupt" in asom("refine", "out", "--split", 0).stderr
    Path("out/rows.npz").unlink()
    assert "is missing rows.npz" in asom("refine", "out", "--split", 0).stderr
    assert_predict_matches_labels(asom)
    shutil.copy(Path(__file__).parents[1] / "storage/synthetic-format-1.npz", "out/model.npz")
    assert "0.1.0 did not store them" in asom("refine", "out", "--split", 0).stderr


def test_model_file_contains_no_input_rows(refine):
    refine("--clusters", 3, "--split", 0)
    assert b"C0001" not in Path("out/model.npz").read_bytes()
    assert b"C0001" in Path("out/table.csv").read_bytes()
    with np.load("out/model.npz") as arrays:
        assert [name for name in arrays if len(ROWS) in arrays[name].shape] == []


def test_repartition_uses_listed_alternative(asom):
    result = asom_cli.fit(ROWS, **OPTIONS)
    alternatives = result.summary["alternatives"]
    assert len(alternatives) > 1
    alternative_labels = result.model.predict_alternatives(ROWS)
    for alternative, expected in zip(alternatives, alternative_labels, strict=True):
        refined_result = result.refine(clusters=alternative["clusters"])
        assert refined_result.labels["cluster"].tolist() == expected.tolist()
    refined_result.save("out")
    assert_predict_matches_labels(asom)


def test_cluster_key_accepts_name_with_comma(refine):
    refine("--name", "0=Young, rich", "--name", "1=Young")
    refine("--merge", "Young, rich, 2")
    assert read_manifest()["names"] == ["Young, rich", "Young", ""]
    refine("--split", "Young, rich")
    assert read_manifest()["names"] == ["Young, rich 1", "Young", "", "Young, rich 2"]
