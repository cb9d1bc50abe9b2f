import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.preprocessing import minmax_scale, scale

from asom_cli.errors import InputError
from tests.preprocessing.tables import GROUPS, create_customers, fit_preprocessor, load_frame, transform_rows


def draw_normal(*shape):
    return np.random.default_rng(1).normal(size=shape)


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [("auto", scale), ("standard", scale), ("range", minmax_scale), ("none", np.array)],
)
def test_scalings_equal_scikit_learns(scaling, expected):
    X = draw_normal(25_000, 3).clip(-4, 4) * [1, 100, 1e-3] + [0, 1e6, 5]
    np.testing.assert_allclose(
        load_frame(dict(zip("abc", X.T, strict=True)), scaling=scaling).X, expected(X), atol=1e-9
    )


@pytest.mark.parametrize(
    ("X", "choice"),
    [
        (load_digits().data, "none"),
        (draw_normal(100, 80) * np.geomspace(1, 5, 80) + np.arange(80), "none"),
        (draw_normal(100, 7) * np.linspace(1, 2, 7), "none"),
        (draw_normal(100, 80) * np.r_[1000, np.ones(79)], "standard"),
        (draw_normal(100, 80) * np.geomspace(1, 1000, 80), "standard"),
        (np.c_[draw_normal(100, 8).round().clip(-1, 1) * 2 + 3, draw_normal(100) / 10 + 1.7], "standard"),
        (draw_normal(100, 3) * [1, 2, 3], "standard"),
        (load_wine().data, "standard"),
        (load_breast_cancer().data, "standard"),
    ],
)
def test_common_unit_detection_ignores_column_names(X, choice):
    for name in ("q{}", "{0}{0}a (cm)"):
        data = load_frame({name.format(index): column for index, column in enumerate(X.T)})
        assert data.choices["Scaling"].startswith(choice)


def test_outlier_pixel_is_clipped_without_changing_other_values():
    pixels = pd.DataFrame(load_digits().data[:300]).add_prefix("p")
    X_clean = load_frame(pixels).X
    pixels.iloc[7, 20] = 1e6
    data = load_frame(pixels)
    assert np.count_nonzero(X_clean != data.X) == 1 and data.X.max() < 32
    assert np.flatnonzero(data.has_outlier_value).tolist() == [7]


def test_categorical_and_binary_features_differ_by_one_std():
    X = load_frame({"a": [5] * 2 + [0, 10] * 49, "b": ["u", "v"] + ["w"] * 98, "rare": [10] * 99 + [20]}).X
    assert X[:, 0].std() == pytest.approx(1)
    assert np.linalg.norm(X[0] - X[1]) == pytest.approx(1)
    assert np.linalg.norm(X[97] - X[99]) == pytest.approx(1)


def test_outlier_value_is_reported_and_kept_for_display(tmp_path):
    table = create_customers()
    table.loc[15, "age"] = 4500
    data = load_frame(table)
    assert np.flatnonzero(data.has_outlier_value).tolist() == [15]
    assert "age = 4500 in row" in data.notes[0]
    assert data.get_feature_values(0)[15] == 4500 and np.abs(data.X).max() < 5
    assert "Logged" not in data.choices
    assert data.features[0].decode(data.X[15, 0] + data.clipping_distance[15]) == pytest.approx(4500)


def test_small_distant_cluster_is_neither_clipped_nor_transformed():
    values = np.r_[draw_normal(950) + 5, draw_normal(30) + 100, draw_normal(20) + 200]
    data = load_frame({"a": values})
    assert not data.has_outlier_value.any()
    np.testing.assert_allclose(data.features[0].decode(data.X[:, 0]), values)


def test_rare_distant_values_are_flagged_as_outliers():
    assert np.flatnonzero(
        load_frame({"a": np.r_[draw_normal(30) + 30, draw_normal(50_000)]}).has_outlier_value
    ).tolist() == list(range(30))


@pytest.mark.parametrize(
    ("values", "transform"),
    [
        (np.exp(1.5 * draw_normal(500)), "asinh"),
        (10.0 ** (1 + 2 * GROUPS + 0.2 * draw_normal(180)), "asinh"),
        (np.exp(2 * draw_normal(500)) * (np.arange(500) % 3 == 0), "asinh"),
        (np.exp(2 * draw_normal(500)) * (-1) ** np.arange(500), "asinh"),
        (np.abs(draw_normal(500)), "none"),
        (draw_normal(500), "none"),
        (np.exp(0.3 * draw_normal(500)), "none"),
    ],
)
def test_heavy_tail_transform_is_unit_invariant(values, transform):
    data = load_frame({"a": values})
    assert data.features[0].transform == transform
    assert ("Logged" in data.choices) == (transform != "none")
    np.testing.assert_allclose(load_frame({"a": values / 977}).X, data.X, atol=1e-9)
    np.testing.assert_allclose(data.features[0].decode(data.X[:, 0]), values, atol=1e-9)
    assert load_frame({"a": values}, transform={"a": "none"}).features[0].transform == "none"


def test_transform_option_overrides_automatic_choice():
    continuous_values = np.exp(draw_normal(200)).clip(0.1, 10)
    table = {"a": continuous_values, "b": continuous_values - 1, "c": 100 * continuous_values}
    preprocessor, data = fit_preprocessor(table, transform={"c": "asinh:150", "*": "log"}, scaling="none")
    np.testing.assert_allclose(
        data.X[:, [0, 2]].T, [np.log(continuous_values), np.arcsinh(continuous_values / 1.5)]
    )
    assert data.features[1].transform == "asinh"
    new_dataset = transform_rows(preprocessor, pd.DataFrame({"a": [0, -1], "b": [0, 1], "c": [0, 1]}))
    assert (new_dataset.X[:, 0] < data.X[:, 0].min()).all() and np.isfinite(new_dataset.X).all()
    with pytest.raises(InputError, match="'town' is not"):
        load_frame(create_customers(), transform={"town": "log"})


@pytest.mark.parametrize(
    ("column", "codes"),
    [
        ("age", [-999] * 2),
        ("age", [998, 999, 999]),
        ("age", [9999.9] * 5),
        ("income", [-99] * 9),
        ("height", [-200] * 3),
    ],
)
def test_sentinel_value_raises_until_missing_or_keep_is_set(column, codes):
    table = create_customers()
    table.loc[: len(codes) - 1, column] = codes
    with pytest.raises(InputError, match=f"'{column}'.*--missing {codes[-1]}"):
        load_frame(table)
    data = load_frame(table, missing=codes)
    values = data.get_feature_values(data.feature_names.index(column))
    assert np.nanmean(values) == pytest.approx(table[column][len(codes) :].mean())
    assert load_frame(table, keep=column).imputed_count == 0


@pytest.mark.parametrize(
    "values",
    [np.r_[np.zeros(50), draw_normal(50) + 1000], [1, 2, 3, 1000] * 10, np.r_[99, 99, np.arange(98) / 1.5]],
)
def test_zeros_levels_and_ordinary_maxima_are_not_sentinels(values):
    np.testing.assert_array_equal(load_frame({"a": values}).get_feature_values(0), values)
