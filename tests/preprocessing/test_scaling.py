import numpy as np
from scipy.stats import zscore

from asom_cli.preprocessing.scaling import standardize_columns


def test_standardize_columns_matches_scipy_and_is_invertible():
    X = np.random.default_rng(0).normal([0, 1e8, -5], [1, 3, 1e-3], (50, 3))
    Z, features = standardize_columns(X, list("abc"))
    np.testing.assert_allclose(Z, zscore(X), atol=1e-6)
    np.testing.assert_allclose(
        [feature.decode(scaled_column) for feature, scaled_column in zip(features, Z.T, strict=True)], X.T
    )


def test_standardize_columns_maps_constant_to_zero():
    assert not standardize_columns(np.full((7, 1), 0.1), ["a"])[0].any()


def test_standardize_columns_accumulates_in_float64():
    Z = standardize_columns(
        np.random.default_rng(0).normal(240, 3, (500_000, 2)).astype(np.float32), ["a", "b"]
    )[0]
    assert Z.dtype == np.float32
    np.testing.assert_allclose(Z.mean(axis=0, dtype=np.float64), 0, atol=1e-6)
