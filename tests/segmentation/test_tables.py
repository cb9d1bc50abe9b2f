import numpy as np
import pandas as pd
import pytest

import asom_cli
from tests.customers import FLAGS, OPTIONS, customers

KMEANS_OPTIONS = {"method": "kmeans", "clusters": 4}


@pytest.fixture(scope="module")
def saved_result(tmp_path_factory):
    """The result directory, and the input rows joined with labels.csv."""
    rows, directory = customers(), tmp_path_factory.mktemp("tables")
    rows.loc[::7, "spend"] = np.nan
    rows.loc[[7, 14], "age"] = np.nan
    asom_cli.fit(rows, out=directory, **KMEANS_OPTIONS, **OPTIONS)
    return directory, rows.join(pd.read_csv(directory / "labels.csv"))


def test_cluster_table_matches_pandas_groupby(saved_result):
    directory, rows = saved_result
    actual, groups = (
        pd.read_csv(directory / "clusters.csv", index_col="cluster").sort_index(),
        rows.groupby("cluster"),
    )
    assert actual["size"].to_dict() == groups.size().to_dict()
    assert actual["size"][-1] == 2
    for column in ("age", "spend"):
        for statistic in ("mean", "median", "std"):
            np.testing.assert_allclose(
                actual[f"{column}_{statistic}"], groups[column].agg(statistic), rtol=1e-8
            )
    for column in ("age", "spend", "town"):
        np.testing.assert_allclose(actual[f"{column}_missing"], groups[column].agg(lambda v: v.isna().mean()))
    assert (pd.to_datetime(actual["joined_mean"]) - groups["joined"].mean()).abs().max() <= pd.Timedelta(
        hours=12
    )
    assert actual["group_commonest"][0:].tolist() == groups["group"].agg(lambda v: v.mode()[0])[0:].tolist()


def test_neuron_table_matches_pandas_groupby(saved_result):
    directory, rows = saved_result
    actual, groups = pd.read_csv(directory / "neurons.csv"), rows.groupby("neuron")
    assert actual["size"].tolist() == groups.size().reindex(actual["neuron"], fill_value=0).tolist()
    np.testing.assert_allclose(
        actual["spend_mean"], groups["spend"].mean().reindex(actual["neuron"]), rtol=1e-8
    )
    assert (actual["row"] * (actual["col"].max() + 1) + actual["col"]).equals(actual["neuron"])


def test_count_table_matches_pandas_crosstab(saved_result):
    directory, rows = saved_result
    towns = pd.read_csv(directory / "counts.csv").query("column == 'town'").fillna({"value": "?"})
    for column, normalize in [
        ("count", False),
        ("share_of_cluster", "index"),
        ("share_of_value", "columns"),
    ]:
        expected = pd.crosstab(rows["cluster"], rows["town"].fillna("?"), normalize=normalize)
        np.testing.assert_allclose(towns.pivot(index="cluster", columns="value", values=column), expected)


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ",")])
def test_labelled_table_preserves_input_cells(asom, separator, decimal):
    rows = customers().assign(zip="00123", remark=' a, "b";\nc')
    rows.to_csv("rows.csv", index=False, sep=separator, decimal=decimal, float_format="%.3f")
    asom("fit", "rows.csv", "--method", "kmeans", "--clusters", 4, "--out", "out", *FLAGS)
    original_table, actual = (
        pd.read_csv(name, sep=separator, dtype=str) for name in ("rows.csv", "out/table.csv")
    )
    assert list(actual) == [*original_table, "cluster", "name", "confidence"]
    assert actual[list(original_table)].equals(original_table)
    added_columns = pd.read_csv("out/table.csv", sep=separator, decimal=decimal)[["cluster", "confidence"]]
    pd.testing.assert_frame_equal(
        added_columns, pd.read_csv("out/labels.csv")[list(added_columns)], check_dtype=False
    )


def test_labelled_table_with_lists_is_written_as_parquet(tmp_path):
    rows = customers()
    asom_cli.fit(rows.assign(basket=[[1, 2]] * len(rows)), **KMEANS_OPTIONS, **OPTIONS).save(tmp_path)
    assert pd.read_parquet(tmp_path / "table.parquet")["basket"][0].tolist() == [1, 2]


def test_cluster_table_lists_top_words_of_each_topic():
    rng = np.random.default_rng(0)
    topics = [["flour", "sugar", "oven", "butter", "dough"], ["goal", "keeper", "match", "referee", "pitch"]]
    texts = [" ".join([*rng.choice(topics[row % 2], 6), "today"]) for row in range(60)]
    result = asom_cli.fit(pd.DataFrame({"review": texts}), text="review", method="kmeans", clusters=2)
    words = result.clusters["top_words"].str.split(", ").map(set)
    assert [words[cluster] for cluster in result.labels["cluster"][:2]] == [set(topic) for topic in topics]
