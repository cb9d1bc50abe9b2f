import numpy as np
import pytest

from asom_cli.errors import InputError
from tests.preprocessing.tables import get_treatments, load_frame

OTHER = np.random.default_rng(0).normal(size=120)


def load_cells(cells, **options):
    return load_frame({"a": np.resize(cells, 120), "other": OTHER}, **options)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["€477K", "€40.4M", "€0", "-€1.5bn", "€2m", "€12"], [477e3, 40.4e6, 0, -1.5e9, 2e6, 12]),
        (["1.5k", "2B", "3 million", "(4K)", "12"], [1500, 2e9, 3e6, -4000, 12]),
        (["$ 4.50", "$ -", "$ (2.25)"], [4.5, 0, -2.25]),
        (["8:05", "59:30.5", "1:02:10"], [485, 3570.5, 3730]),
        (["39 mm", "-4.5mm", "0"], [39, -4.5, 0]),
        (["21 °C", "-3 °C"], [21, -3]),
        (["40 m²", "55.5 m²"], [40, 55.5]),
        (["1 star", "4 stars", "5 Stars"], [1, 4, 5]),
        (["1 234,5 €", "EUR 7,25"], [1234.5, 7.25]),
        (["Awful-3", "-2", "-1", "0", "+1", "+2", "Superb+3"], [-3, -2, -1, 0, 1, 2, 3]),
        (["Poor-1", "2", "3 (neutral)", "4", "5 - Excellent"], [1, 2, 3, 4, 5]),
        (["0", "1", "2", "3+"], [0, 1, 2, 3]),
    ],
)
def test_affixes_keep_or_multiply_number(cells, expected):
    np.testing.assert_allclose(load_cells(cells).columns[0].values[: len(cells)], expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["96 EUR", "17764 JPY"],
        ["$5", "£7"],
        ["0.48", "56%"],
        ["1 kg", "500 g"],
        ["5m", "3000"],
        ['5"', "12"],
        ["3 days", "2 weeks"],
    ],
)
def test_mixed_units_raise_with_working_option(cells):
    with pytest.raises(InputError, match=r"(?s)Column 'a'.*not in the unit.*--category a") as exception_info:
        load_cells(cells)
    assert "--missing" not in str(exception_info.value)
    with pytest.raises(InputError, match="not in the unit"):
        load_cells(cells, keep="a")
    assert set(load_cells(cells, category="a").columns[0].get_texts()) == set(cells)


def test_unknown_unit_among_known_one_is_not_advised_as_annotation():
    with pytest.raises(InputError, match="not in the unit") as exception_info:
        load_cells([f"{minutes} min" for minutes in range(80, 99)] + ["2 Seasons"])
    assert "--keep" not in str(exception_info.value)


def test_worded_number_outside_scale_raises():
    with pytest.raises(InputError, match="9 = refused"):
        load_cells(["1", "2", "3", "4", "5", "9 = refused"])


def test_mostly_numeric_column_becomes_categories_only_with_note():
    assert "'more' is not a number" in load_cells(["2", "4", "more"]).notes[0]
    assert "leading zeros" in load_cells(["0012", "0345"]).notes[0]
    assert not load_cells(
        [f"{row_index:04}" for row_index in range(120)]
    ).notes  # The id column is always text.
    with pytest.raises(InputError, match="'low' in row 1 is not a number"):
        load_cells(["low"] * 40 + [str(value) for value in OTHER[:80]])


@pytest.mark.parametrize(
    ("cells", "treatment"),
    [
        (["536001", "536002", "536003", "C536001", "536004", "C536009"], "left out"),
        (["85123A", "71053", "22752", "21730", "84406B", "22633", "84029G"], "left out"),
        (["34B", "34B", "36C", "32A", "38B"], "category"),
        (["712xx", "100xx", "945xx"], "category"),
        (["1st", "2nd", "3rd", "3rd"], "category"),
        (["18-24", "25-34", "65+"], "category"),
    ],
)
def test_codes_with_digits_and_letters_are_not_numbers(cells, treatment):
    assert get_treatments(load_cells(cells))["a"] == treatment
