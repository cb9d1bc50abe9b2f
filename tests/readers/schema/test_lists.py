import numpy as np
import pandas as pd
import pytest

from asom_cli.errors import InputError
from tests.preprocessing.tables import fit_preprocessor, get_treatments, load_frame, transform_rows
from tests.readers.cells import get_column_values

RNG = np.random.default_rng(0)
ITEMS = ["box", "ice hockey", "row", "ski"]
SETS = [RNG.choice(ITEMS, RNG.integers(0, 4), replace=False).tolist() for _ in range(60)]
VECTORS = RNG.normal(size=(60, 3)).round(3)


@pytest.mark.parametrize("format_cell", [list, str, ", ".join, ";".join, "|".join])
def test_item_lists_become_indicator_columns(format_cell):
    preprocessor, data = fit_preprocessor({"likes": [format_cell(tokens) for tokens in SETS]})
    assert get_column_values(data) == {
        f"likes: {token}": [token in tokens for tokens in SETS] for token in ITEMS
    }
    new_dataset = transform_rows(preprocessor, pd.DataFrame({"likes": [format_cell(["Ski", "golf"])]}))
    assert [values[0] for values in get_column_values(new_dataset).values()] == [0, 0, 0, 1]
    assert "golf" in new_dataset.notes[0]


@pytest.mark.parametrize(
    "format_cell", [np.ndarray.tolist, np.array, str, lambda vector: str(vector.tolist())]
)
def test_vectors_become_numeric_columns(format_cell):
    preprocessor, data = fit_preprocessor({"vec": [*map(format_cell, VECTORS), None]}, weight={"vec": 2})
    assert data.feature_names == ["vec[0]", "vec[1]", "vec[2]"] and data.is_empty.tolist() == [False] * 60 + [
        True
    ]
    np.testing.assert_allclose(data.X[:60], 2 * (VECTORS - VECTORS.mean(axis=0)) / VECTORS.std(axis=0))
    with pytest.raises(InputError, match="not a list of numbers"):
        transform_rows(preprocessor, pd.DataFrame({"vec": [format_cell(VECTORS[0, :2])]}))


@pytest.mark.parametrize(
    ("cells", "treatment"),
    [
        (["Paris, France", "Lyon, France", "Bonn, Germany"] * 20, "category"),
        (["Yes, often", "Yes, sometimes", "No"] * 20, "category"),
        ([f"{last}, {first}" for last in "ABCDEF" for first in "mnopqrstuv"], "id"),
    ],
)
def test_text_with_commas_is_not_a_list(cells, treatment):
    data = load_frame({"text": cells, "a": VECTORS[:, 0]})
    assert get_treatments(data)["text"] == treatment and not any(":" in name for name in data.feature_names)
