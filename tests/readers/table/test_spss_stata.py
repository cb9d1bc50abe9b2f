import datetime
from functools import partial

import pandas as pd
import pyreadstat
import pytest

from asom_cli.errors import InputError
from tests.readers.opening import get_columns, read_content, read_input

WRITERS = {
    ".sav": pyreadstat.write_sav,
    ".zsav": partial(pyreadstat.write_sav, compress=True),
    ".por": pyreadstat.write_por,
    ".dta": pyreadstat.write_dta,
}
REGIONS = {1: "North", 2: "South", 3: "West"}
COUNTRIES = {40: "Austria", 56: "Belgium", 250: "France"}


def read_variable(path, values, labels, **metadata):
    """Write `values` as the variable `v`, and return its cells and whether it is declared categorical."""
    WRITERS[path.suffix](pd.DataFrame({"v": values}), path, variable_value_labels={"v": labels}, **metadata)
    table = read_input(path)
    return get_columns(table)["v"], table.kinds.get("v") == "text"


@pytest.mark.parametrize("suffix", WRITERS)
def test_read_spss_or_stata_keeps_numbers_strings_and_dates(tmp_path, suffix):
    columns = {"X": [1.5, None], "CITY": ["Bonn", "Ulm"], "BORN": [datetime.date(1955, 12, 25), None]}
    WRITERS[suffix](pd.DataFrame(columns), tmp_path / f"a{suffix}")
    assert get_columns(read_input(tmp_path / f"a{suffix}")) == columns


@pytest.mark.parametrize(
    ("values", "labels", "measure", "expected"),
    [
        ([1, 3, None], REGIONS, "nominal", (["North", "West", None], True)),
        ([40, 250], COUNTRIES, "nominal", (["Austria", "France"], True)),
        ([40, 250], COUNTRIES, "unknown", ([40, 250], True)),
        ([1, 2, 4], {1: "Other", 2: "Other"}, "nominal", (["Other (1)", "Other (2)", "4"], False)),
        (["f", "m"], {"f": "Female", "m": "Male"}, "nominal", (["Female", "Male"], True)),
        ([1, 3], {1: "Low", 2: "Medium", 3: "High"}, "ordinal", ([1, 3], False)),
        ([1, 4, 7], {1: "Disagree", 7: "Agree"}, "nominal", ([1, 4, 7], False)),
        ([1, 7], {1: "Disagree", 7: "Agree"}, "nominal", ([1, 7], False)),
        ([1, 2, 4], {1: "Never", 2: "2", 3: "3", 4: "Always"}, "nominal", ([1, 2, 4], False)),
        ([34, 89], {89: "89 or older"}, "nominal", ([34, 89], False)),
    ],
)
def test_read_spss_decodes_categories_and_keeps_scales_numeric(tmp_path, values, labels, measure, expected):
    read_values = partial(read_variable, tmp_path / "a.sav", labels=labels, variable_measure={"v": measure})
    assert read_values(values) == expected
    assert read_values(values[:1])[0] == expected[0][:1]


def test_read_spss_ignores_user_missing_values_and_their_labels(tmp_path):
    labels = {0: "Left", 10: "Right", 77: "Refusal", 88: "Unknown", 99: "No answer"}
    metadata = {"missing_ranges": {"v": [77, {"lo": 88, "hi": 99}]}, "variable_measure": {"v": "nominal"}}
    assert read_variable(tmp_path / "a.sav", [0, 5, 77, 99], labels, **metadata) == (
        [0, 5, None, None],
        False,
    )


def test_read_stata_decodes_labels_and_extended_missing_values(tmp_path):
    labels = REGIONS | {"a": "Refusal"}
    actual = read_variable(tmp_path / "a.dta", [1, "a", 2], labels, missing_user_values={"v": ["a"]})
    assert actual == (["North", None, "South"], True)


@pytest.mark.parametrize("suffix", WRITERS)
def test_read_spss_or_stata_rejects_truncated_file(tmp_path, suffix):
    WRITERS[suffix](pd.DataFrame({"X": [index / 7 for index in range(500)]}), path := tmp_path / f"a{suffix}")
    with pytest.raises(InputError, match=f"a{suffix} is corrupt"):
        read_content(path, path.read_bytes()[:-900])


def test_read_stata_checks_declared_size_before_reading_values(tmp_path):
    pyreadstat.write_dta(pd.DataFrame({"x": [1.0]}), path := tmp_path / "a.dta")
    content = path.read_bytes().replace(b"<N>\x01\0\0\0", b"<N>" + (2 * 10**9).to_bytes(4, "little"))
    with pytest.raises(InputError, match="2,000,000,000 rows"):
        read_content(path, content)
