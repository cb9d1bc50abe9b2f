import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from asom_cli.preprocessing.dataset import Dataset, create_features
from asom_cli.profiles import variables
from asom_cli.profiles.statistics import compute_group_statistics, compute_moments, count_category_levels
from asom_cli.profiles.variables import Variables
from asom_cli.readers.schema.column import Column

N_ROWS = 200


def make_dataset(seed):
    """Return a dataset whose columns have missing values and are unrelated to its X."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.lognormal(size=(N_ROWS, 3)) + np.array([0, 1e9, -2]), columns=["a", "b", "c"])
    frame = frame.mask(rng.random(frame.shape) < [0.3, 0, 0.97])
    levels, codes = ["", "basic", "pro"], rng.integers(0, 3, N_ROWS)
    columns = [Column(name, "number", frame[name].to_numpy()) for name in frame]
    columns.append(Column("plan", "text", codes, levels))
    data = Dataset("", np.zeros((N_ROWS, 1)), create_features(["a"]), np.arange(N_ROWS), columns=columns)
    return data, frame, pd.Series(np.array(levels)[codes]), rng.choice([-1, 0, 1, 3], N_ROWS)


def assert_matches_pandas(statistics, frame, groups):
    frame_groups = frame.groupby(groups)
    expected = {"mean": frame_groups.mean(), "median": frame_groups.median(), "std": frame_groups.std()}
    for name, values in (expected | {"missing": frame.isna().groupby(groups).mean()}).items():
        np.testing.assert_allclose(getattr(statistics, name), values.reindex(range(4)), rtol=1e-6, atol=1e-12)
    assert statistics.size.tolist() == [np.sum(groups == group) for group in range(4)]


@pytest.mark.parametrize("seed", range(3))
def test_group_statistics_match_pandas_on_input_columns(seed, monkeypatch):
    monkeypatch.setattr(variables, "MAX_BLOCK_ELEMENTS", 2 * N_ROWS)
    data, frame, _, groups = make_dataset(seed)
    statistics = compute_group_statistics(Variables.from_dataset(data), groups, 4)
    assert statistics.names == ["a", "b", "c"]
    assert_matches_pandas(statistics, frame, groups)


@pytest.mark.parametrize("kind", ["number", "word"])
def test_group_statistics_match_pandas_on_sparse_columns_and_binarize_words(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(1, size=(N_ROWS, 4)) * (rng.random((N_ROWS, 4)) < [0, 0.1, 0.5, 0.9])
    groups = rng.choice([-1, 0, 1, 3], N_ROWS)
    data = Dataset("", sparse.csr_array(X), create_features("abcd", kind), np.arange(N_ROWS))
    frame = pd.DataFrame(X if kind == "number" else X != 0, dtype=float)
    assert_matches_pandas(compute_group_statistics(Variables.from_dataset(data), groups, 4), frame, groups)


def test_category_counts_include_missing_values():
    data, _, plans, groups = make_dataset(0)
    levels, counts = count_category_levels(Variables.from_dataset(data), groups, 4)["plan"]
    assert levels[-1] == ""
    assert (
        counts.tolist() == pd.crosstab(groups, plans).reindex(range(4), fill_value=0)[levels].values.tolist()
    )


def test_merge_groups_equals_moments_of_union():
    data, _, _, groups = make_dataset(1)
    dataset_variables = Variables.from_dataset(data)
    variable_indices, union_labels = (
        np.arange(len(dataset_variables.all_variables)),
        np.array([0, 1, 0, 0, 1]),
    )
    merged_moments = compute_moments(dataset_variables, groups + 1, 5, variable_indices).merge_groups(
        union_labels, 2
    )
    expected = compute_moments(dataset_variables, union_labels[groups + 1], 2, variable_indices)
    for name in ("count", "mean", "std"):
        np.testing.assert_allclose(getattr(merged_moments, name), getattr(expected, name), rtol=1e-6)


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        (Column("", "number", np.array([1999, np.nan, 2024])), "year"),
        (Column("", "number", np.array([1999.5, 2000, 2024])), "number"),
        (Column("", "number", np.array([0, 1, np.nan])), "flag"),
        (Column("", "number", np.array([0, 1, 0.5])), "number"),
        (Column("", "number", np.array([0, 1, 1.0]), is_percent=True), "percent"),
        (Column("", "date", np.array([1, 2, np.nan])), "date"),
        (Column("", "date", np.array([1, 2, 2.5])), "datetime"),
    ],
)
def test_variables_infer_display_kind_from_values(column, kind):
    data = Dataset("", np.zeros((3, 1)), create_features("a"), np.arange(3), columns=[column])
    assert Variables.from_dataset(data).dense_variables[0].kind == kind
