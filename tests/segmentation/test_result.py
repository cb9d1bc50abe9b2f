import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

import asom_cli
from tests.customers import FLAGS, OPTIONS, customers

ROWS = customers()
KMEANS_OPTIONS = {"method": "kmeans", "clusters": 4}


@pytest.fixture(scope="module")
def result():
    return asom_cli.fit(ROWS, **KMEANS_OPTIONS, **OPTIONS)


def test_python_api_and_command_write_identical_tables(asom, result):
    ROWS.to_csv("rows.csv", index=False)
    assert (
        asom("fit", "rows.csv", "--method", "kmeans", "--clusters", 4, "--out", "cli", *FLAGS).exit_code == 0
    )
    result.save("python")
    assert {path.name for path in Path("cli").iterdir()} == {path.name for path in Path("python").iterdir()}
    for name in ("labels", "clusters", "neurons", "counts"):
        assert Path(f"cli/{name}.csv").read_text() == Path(f"python/{name}.csv").read_text()
        assert list(pd.read_csv(f"cli/{name}.csv")) == list(getattr(result, name))
    assert asom_cli.Result.load("cli").labels.equals(result.labels)
    assert asom_cli.fit("rows.csv", **KMEANS_OPTIONS, **OPTIONS).table["age"].equals(ROWS["age"])


def test_fit_keeps_index_and_does_not_modify_frame():
    frame = ROWS.sample(150, random_state=0).rename(columns={"town": "name"})
    original_frame = frame.copy()
    result = asom_cli.fit(frame, use=["age", "spend"], **KMEANS_OPTIONS)
    assert frame.equals(original_frame)
    joined = frame.assign(fitted=result.labels["cluster"], predicted=result.predict(frame[::-1])["cluster"])
    assert adjusted_rand_score(joined["group"], joined["fitted"]) == 1
    assert joined["fitted"].equals(joined["predicted"])
    assert list(result.table) == [*frame, "cluster", "asom_name", "confidence"]
    assert result.table[list(frame)].equals(frame)


def test_refine_returns_new_result(result):
    original_labels = result.labels
    refined = result.refine(merge=[0, 1], name={1: "Both"}).refine(merge=[[1, 2]], split="Both")
    assert refined.names == ["Both 1", "", "Both 2"]
    assert refined.undo().undo().labels.equals(original_labels)
    assert result.labels.equals(original_labels)


def test_loaded_model_accepts_raw_tables_and_feature_matrices(result, tmp_path):
    refined = result.refine(merge=[1, 3])
    refined.save(tmp_path / "out")
    model, expected = asom_cli.load(tmp_path / "out/model.npz"), refined.labels
    encoded = result.dataset.X
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    asom_cli.save(model, tmp_path / "again.npz")
    for rows in (ROWS, ROWS[["spend", "age"]], tmp_path / "rows.csv", encoded, pd.DataFrame(encoded)):
        assert model.predict(rows).tolist() == expected["cluster"].tolist()
        assert model.locate(rows)[0].tolist() == expected["neuron"].tolist()
        assert model.transform(rows).shape == (len(ROWS), 3)
        assert asom_cli.load(tmp_path / "again.npz").predict(rows).tolist() == expected["cluster"].tolist()
    assert isinstance(model, asom_cli.MapClustering)
    assert set(model.neuron_labels_) == {0, 1, 2}
    assert clone(model).fit(encoded).n_clusters_ == model.fit(encoded).predict(encoded).max() + 1 == 4


def test_loaded_model_reports_raw_array_and_missing_column(result):
    with pytest.warns(UserWarning, match="encoded already"):
        result.model.predict(ROWS[["age", "spend"]].to_numpy())
    with pytest.raises(asom_cli.InputError, match="is missing 1 of the model's 2 columns: 'spend'"):
        result.model.predict(ROWS[["age", "spend"]].rename(columns={"spend": "paid"}))


def test_fit_and_result_predict_treat_array_as_raw_rows():
    rows = ROWS[["age", "spend"]].to_numpy()
    result = asom_cli.fit(rows, **KMEANS_OPTIONS)
    assert adjusted_rand_score(ROWS["group"], result.labels["cluster"]) == 1
    assert result.predict(rows[:5])["cluster"].equals(result.labels["cluster"][:5])
    assert result.model.predict(pd.DataFrame(rows)).tolist() == result.labels["cluster"].tolist()


def test_repr_html_embeds_report_in_sandboxed_iframe(result, tmp_path):
    named = result.refine(name={0: '"></iframe><b>'})
    named.save(tmp_path)
    match = re.fullmatch(
        r'<iframe [^<>]*sandbox="allow-scripts"[^<>]* srcdoc="([^"<>]*)"></iframe>', named._repr_html_()
    )
    assert html.unescape(match[1]) == (tmp_path / "report.html").read_text(encoding="utf-8")


def test_set_option_configures_som_and_clusterer():
    settings = {"som.lattice": "rect", "epochs": 7, "sigma": (3, 0.5), "restarts": 2, "space": "prototypes"}
    model = asom_cli.fit(ROWS, method="som+kmeans", clusters=4, map=(4, 6), set=settings, **OPTIONS).model
    assert (model.som_.lattice_.kind, len(model.som_.history_), model.som_.shape_) == ("rect", 7, (4, 6))
    assert (model.som_.sigma, model.clusterer_.restarts) == ((3, 0.5), 2)
    assert model.clusterer_.cluster_centers_.max() < 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lable": "group"}, "Did you mean 'label'"),
        ({"n_clusters": 3}, "Did you mean 'clusters'"),
        ({"scaling": "z"}, "scaling"),
        ({"clusters": 0}, "clusters"),
        ({"map": (3,)}, "rows, cols"),
        ({"seed": None}, "seed"),
        ({"set": {"som.epoch": 5}}, "Did you mean 'epochs'"),
        ({"set": {"epoch": 5}}, "Did you mean 'epochs'"),
        ({"set": {"gmm.restarts": 5}}, "does not apply"),
        ({"set": {"space": "prototypes"}}, "does not apply"),
    ],
)
def test_fit_rejects_invalid_keyword(options, cause):
    with pytest.raises(asom_cli.InputError, match=cause):
        asom_cli.fit(ROWS, **options)


@pytest.mark.parametrize("table", [None, 3, np.zeros((2, 2, 2)), pd.DataFrame()])
def test_fit_rejects_non_tabular_input(table):
    with pytest.raises(asom_cli.InputError):
        asom_cli.fit(table)


def test_api_accepts_pandas_and_numpy_types(result, tmp_path):
    assert result.predict(ROWS.iloc[5])["cluster"].tolist() == [result.labels["cluster"][5]]
    assert len(result.predict({"code": "N1", "age": 25, "spend": 2000})) == 1
    assert result.refine(merge=np.array([2, 3]), name=["a", "b"]).names == ["a", "b", ""]
    frame = ROWS.assign(band=pd.cut(ROWS["age"], [0, 40, 99]), stay=pd.Timedelta(days=2))
    asom_cli.fit(frame, clusters=np.int64(2), use="age", describe="band").save(tmp_path)
    saved_table = pd.read_csv(tmp_path / "table.csv")[["band", "joined", "stay"]]
    assert saved_table.equals(frame[list(saved_table)].astype("str"))


def test_plots_accept_model_without_training_rows(result):
    axes = Figure().subplots()
    assert asom_cli.plot_clusters(result.refine(merge=[0, 1]).model, ax=axes) is axes
    assert {text.get_text() for text in axes.texts} == {"0", "1", "2"}
    with pytest.raises(asom_cli.InputError, match="keeps no rows"):
        asom_cli.plot_hits(result.model, ax=axes)


def test_split_does_not_separate_only_outliers():
    rows = np.r_[np.random.default_rng(0).normal(size=(198, 2)), [[5.5, 5.5], [5.6, 5.4]]]
    split = asom_cli.fit(rows, method="kmeans", clusters=1).refine(split=0)
    larger, smaller = split.summary["sizes"]
    assert larger >= smaller > 50
    assert split.model.predict(pd.DataFrame(rows)).tolist() == split.labels["cluster"].tolist()


@pytest.mark.parametrize(
    "rows", [ROWS.iloc[0], dict(ROWS.iloc[0]), ROWS[:5].to_dict("list"), ROWS[:5].to_dict("records")]
)
def test_loaded_model_treats_named_values_as_raw_rows(result, rows):
    labels = result.model.predict(rows)
    assert labels.tolist() == result.labels["cluster"][: len(result.predict(rows))].tolist()


@pytest.mark.filterwarnings("ignore:.*empty cell")
def test_plots_accept_raw_rows_with_missing_values(result):
    rows = ROWS.copy()
    rows.loc[rows.index[0]] = None
    rows.loc[rows.index[1], "age"] = None
    asom_cli.plot_hits(result.model, rows, ax=Figure().subplots())
    asom_cli.plot_classes(result.model, rows, ROWS["group"], ax=Figure().subplots())
    ax = asom_cli.plot_component(result.model, "age", rows, ax=Figure().subplots())
    means = rows["age"].groupby(result.model.locate(rows)[0]).mean().dropna()
    (plotted_values,) = (
        collection.get_array() for collection in ax.collections if collection.get_array() is not None
    )
    np.testing.assert_allclose(np.unique(np.ma.masked_invalid(plotted_values).compressed()), np.unique(means))


def test_loaded_model_keeps_row_alignment_and_issues_warnings():
    rows = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (40, 2)), columns=["a", "b"])
    model = asom_cli.fit(rows, method="kmeans", clusters=2).model
    with pytest.warns(UserWarning, match="1 row has an outlier value"):
        assert len(model.predict(pd.concat([rows, rows.sum().to_frame().T], ignore_index=True))) == 41
    with pytest.warns(UserWarning, match="a: 1 missing value"):
        assert len(model.predict(rows.assign(a=rows["a"].mask(rows.index == 3)))) == 40
