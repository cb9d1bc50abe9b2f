"""What must not change the clusters, on seeded tables."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

from asom_cli import fit
from asom_cli.preprocessing.order import compute_canonical_order
from tests.preprocessing.tables import GROUPS, create_customers, fit_preprocessor, load_frame, transform_rows

pytestmark = pytest.mark.parametrize("seed", range(3))


def fit_labels(table, k=None):
    return fit(table, clusters=k, jobs=1).labels["cluster"].to_numpy()


def create_noisy_table(seed):
    """Return overlapping groups with a heavy tail, missing values and an outlier, where any change moves rows."""
    rng = np.random.default_rng(seed)
    table = create_customers(seed).assign(spend=np.exp(2 * rng.normal(size=len(GROUPS))))
    table[["age", "height"]] += rng.normal(size=(len(table), 2)) * [20, 0.1]
    table.loc[3, "income"] = 7e7
    return table.mask(rng.random(table.shape) < 0.05)


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.sample(frac=1, random_state=0),
        lambda table: table.sort_values("income"),
        lambda table: table.iloc[:, ::-1].set_axis([f"q{n}" for n in range(5)], axis=1),
        lambda table: table.assign(spend=table.spend * 1013, height=table.height / 2.54),
    ],
    ids=["shuffled", "sorted", "moved and renamed", "other units"],
)
def test_fit_is_invariant_to_order_names_and_units(seed, change):
    table = create_noisy_table(seed)
    changed_table = change(table)
    inverse_order = np.argsort(changed_table.index)
    changed_table = changed_table.reset_index(drop=True)
    np.testing.assert_allclose(
        pdist(load_frame(changed_table).X[inverse_order]), pdist(load_frame(table).X), atol=1e-9
    )
    assert adjusted_rand_score(fit_labels(changed_table, 4)[inverse_order], fit_labels(table, 4)) == 1


def test_fit_is_robust_to_one_outlier_value(seed):
    table = create_customers(seed)
    table.iloc[seed, seed] *= -1e5 if seed else 1e5
    assert adjusted_rand_score(fit_labels(table), GROUPS) > 0.95


def test_missing_values_create_no_cluster(seed):
    table = create_customers(seed)
    table.iloc[np.random.default_rng(seed).random(len(table)) < 0.2, seed] = np.nan
    assert adjusted_rand_score(fit_labels(table), GROUPS) > 0.95


def test_imputed_values_have_variance_of_observed_values(seed):
    rng = np.random.default_rng(seed)
    X = load_frame(
        create_customers(seed).assign(zest=np.where(np.arange(180) % 2, rng.normal(size=180), np.nan))
    ).X
    assert abs(X[::2, -1].mean()) < 0.5 and 0.7 < X[::2, -1].std() < 1.3
    assert len(np.unique(X[::2, -1])) > 80


def test_imputation_is_deterministic_and_hidden_from_display(seed):
    original_table, table = create_customers(seed), create_customers(seed)
    table.loc[::5, "age"] = np.nan
    table.loc[7] = np.nan
    preprocessor, data = fit_preprocessor(table.assign(name=[f"n{row}" for row in table.index]))
    np.testing.assert_array_equal(data.get_feature_values(0), table.age)
    assert (
        np.abs(data.features[0].decode(data.X[::5, 0]) - original_table.age[::5]).max() < 9
    )  # Groups are 16 apart.
    assert np.flatnonzero(data.is_empty).tolist() == [7]
    new_dataset = transform_rows(preprocessor, pd.DataFrame(table[:11]).assign(name="x"))
    np.testing.assert_allclose(new_dataset.X, data.X[:11])
    assert np.flatnonzero(new_dataset.is_empty).tolist() == [7]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_canonical_order_breaks_ties_between_equal_sums(seed, form):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (200, 6)).astype(float)
    X_shuffled = rng.permutation(X)
    np.testing.assert_array_equal(
        X_shuffled[compute_canonical_order(form(X_shuffled))], X[compute_canonical_order(form(X))]
    )
