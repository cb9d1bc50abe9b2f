import numpy as np
import pandas as pd
import pytest

import asom_cli
from asom_cli.diagnostics.outliers import OutlierThresholds
from tests.customers import OPTIONS, customers


@pytest.mark.parametrize("n_features", [1, 2, 10, 200])
def test_flag_outliers_flags_only_samples_30_deviations_out(n_features):
    rng = np.random.default_rng(n_features)
    labels = np.arange(6000) % 2
    X = rng.normal(size=(6000, n_features)) + 100 * labels[:, None]
    X[:30, 0] += 30
    assert np.flatnonzero(OutlierThresholds.from_clusters(X, labels).flag_outliers(X)).tolist() == list(
        range(30)
    )


def test_cluster_of_scattered_outliers_does_not_mask_new_outlier():
    X = np.r_[np.random.default_rng(0).normal(size=(1000, 2)), [[90, 0], [0, 400], [-200, 0], [5, -70]]]
    thresholds = OutlierThresholds.from_clusters(X, np.repeat([0, 1], [1000, 4]))
    assert thresholds.flag_outliers(np.array([[0.0, 1], [30, 0]])).tolist() == [False, True]


def test_flag_outliers_accepts_identical_samples_and_all_noise():
    X = np.repeat([[0.1, 0.7], [3.3, 0.9]], 50, axis=0)
    assert not OutlierThresholds.from_clusters(X, np.repeat([0, 1], 50)).flag_outliers(X).any()
    assert not OutlierThresholds.from_clusters(X, np.full(100, -1)).flag_outliers(X).any()


@pytest.mark.parametrize("direction", [[1, 0, 0], [0.6, -0.6, 0.53]])
def test_fit_flags_rare_outliers_that_subsamples_miss(direction):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200_000, 3)) + 8 * np.eye(3)[np.arange(200_000) % 2]
    outlier_indices = np.sort(rng.choice(200_000, 30, replace=False))
    X[outlier_indices] += 30 * np.array(direction)
    result = asom_cli.fit(pd.DataFrame(X, columns=["a", "b", "c"]), clusters=2, map=(5, 5), jobs=1)
    assert np.flatnonzero(result.labels["far"]).tolist() == outlier_indices.tolist()
    assert (result.summary["far"], result.labels["confidence"][outlier_indices].max()) == (30, 0)
    assert any(note.startswith("30 of 200,000 rows are outliers") for note in result.summary["notes"])


def test_fit_leaves_empty_rows_unassigned_and_other_labels_unchanged():
    rows = customers()
    empty_rows = rows[:25].assign(age=np.nan, spend=np.nan, code=[f"X{number}" for number in range(25)])
    reference = asom_cli.fit(rows, clusters=4, **OPTIONS)
    result = asom_cli.fit(pd.concat([empty_rows, rows], ignore_index=True), clusters=4, **OPTIONS)
    assert result.labels["cluster"].tolist() == [-1] * 25 + reference.labels["cluster"].tolist()
    assert result.labels["neuron"][:25].eq(-1).all()
    assert (result.summary["empty"], result.summary["noise"], result.summary["scores"]["ARI"]) == (25, 0, 1)
    assert result.refine(merge=[0, 1], split=2).labels["cluster"][:25].eq(-1).all()
    with pytest.warns(UserWarning, match="25 rows have no values"):
        assert result.predict(empty_rows)["cluster"].eq(-1).all()
