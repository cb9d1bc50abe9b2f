import numpy as np
import pandas as pd
import pytest

from tests.preprocessing.tables import (
    create_customers,
    fit_preprocessor,
    get_treatments,
    load_frame,
    transform_rows,
)

NOISE = np.random.default_rng(0).normal(size=100)


@pytest.mark.parametrize(
    ("cells", "treatment"),
    [
        (range(1, 101), "id"),
        ([f"person {n}" for n in range(100)], "id"),
        ([f"person {n // 2 * (n > 1) or n + 500}" for n in range(100)], "left out"),
        ([1, 2] + [np.nan] * 98, "left out"),
    ],
)
def test_ids_and_mostly_missing_columns_are_excluded_unless_kept(cells, treatment):
    data = load_frame({"a": NOISE, "n": cells})
    assert (data.feature_names, get_treatments(data)["n"]) == (["a"], treatment)
    assert [str(name) for name in data.ids] == [
        str(name) for name in (cells if treatment == "id" else range(1, 101))
    ]
    assert len(load_frame({"a": NOISE, "n": cells}, keep="n").features) > 1


def test_select_columns_chooses_one_id_column():
    table = {"code": [f"c{row_index}" for row_index in range(100)], "a": NOISE, "n": range(100, 200)}
    assert get_treatments(load_frame(table)) == {"code": "id", "a": "number", "n": "left out"}
    assert get_treatments(load_frame(table, id="n")) == {"code": "left out", "a": "number", "n": "id"}


def test_dropping_id_column_numbers_rows_and_promotes_no_other_column():
    table = {
        "name": [f"p{row_index}" for row_index in range(100)],
        "passport": [f"X-{row_index}-Q" for row_index in range(100)],
        "a": NOISE,
    }
    data = load_frame(table, drop="name")
    assert data.ids.tolist() == list(range(1, 101)) and get_treatments(data)["passport"] == "left out"
    assert load_frame(table, drop="passport").ids[0] == "p0"
    assert load_frame({"b": NOISE} | table, drop="b").ids[0] == "p0"


def test_use_option_accepts_only_id_column_named_like_one():
    table = {
        "odd": ["1.5"] * 99 + ["x"],
        "ssn": range(500, 600),
        "email": [f"u{row_index}@x" for row_index in range(100)],
        "a": NOISE,
    }
    assert load_frame(table, use="a").ids[0] == 1
    assert (
        load_frame(table | {"CustomerID": [f"c{row_index}" for row_index in range(100)]}, use="a").ids[0]
        == "c0"
    )


def test_hundreds_of_categories_are_pooled():
    data = load_frame({"land": [*"ab" * 300, *(f"x{row_index}" for row_index in range(200))]})
    assert len(data.features) == 30
    assert "202 categories" in data.treatments[0].reason
    assert data.columns[0].get_texts()[-1] == "x199"


@pytest.mark.parametrize(
    ("cells", "merged"),
    [
        (["Yes", "yes ", "Yes", "No", "NO.", "No", ""], ["Yes"] * 3 + ["No"] * 3 + [""]),
        (["AA", "Aa", "aa"] * 3, ["AA", "Aa", "aa"] * 3),
        (["1", "1.0", "2", "2", "2"], [*"11222"]),
    ],
)
def test_category_labels_are_normalized_unless_case_is_significant(cells, merged):
    assert load_frame({"c": cells, "d": NOISE[: len(cells)]}, category="c").columns[0].get_texts() == merged


def test_unseen_categories_belong_to_no_known_one_and_are_counted():
    preprocessor, _ = fit_preprocessor(create_customers())
    new_dataset = transform_rows(preprocessor, create_customers()[:2].assign(town=["Oslo", ""]))
    assert not new_dataset.X[0, 3:].any() and new_dataset.X[1, 3:].any()
    assert new_dataset.imputed_count == 1
    assert "'Oslo'" in new_dataset.notes[0]


def test_low_cardinality_integer_column_gets_category_hint():
    table = pd.DataFrame({"a": NOISE, "region": [1, 2, 3, 7] * 25, "flag": [0, 1] * 50})
    (hint,) = load_frame(table).notes
    assert "integers: region." in hint and "--category" in hint
    assert not load_frame(table, category="region").notes
