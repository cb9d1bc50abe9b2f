import shlex

import numpy as np
import pandas as pd
import pytest

from asom_cli.errors import InputError
from asom_cli.preprocessing.inputs import load_dataset
from asom_cli.readers.options import FileLayout, FileOptions
from tests.preprocessing.tables import fit_preprocessor, transform_rows, write_file
from tests.readers.cells import format_csv, get_column_values

CHECKBOXES = "age,bus,car,land\n31,Bus,,Peru\n45,,1,Peru\n27,Bus,,Peru\n45,NA,1,Peru\n"


@pytest.fixture
def predict_values(tmp_path):
    def predict_values(fitted, new):
        preprocessor, _ = fit_preprocessor(write_file(tmp_path / "table.csv", fitted))
        if isinstance(new, str):
            (tmp_path / "new.csv").write_text(new)
            new = tmp_path / "new.csv"
        return get_column_values(transform_rows(preprocessor, new))

    return predict_values


def test_token_or_empty_column_is_binary(read, predict_values):
    assert get_column_values(read(CHECKBOXES)) == {
        "age": [31, 45, 27, 45],
        "bus": [1, 0, 1, 0],
        "car": [0, 1, 0, 1],
    }
    assert predict_values(CHECKBOXES, "age,BUS,car\n30,,1\n33,,0\n") == {
        "age": [30, 33],
        "bus": [0, 0],
        "car": [1, 0],
    }
    assert predict_values(CHECKBOXES, "age,bus,car\n30,bus,\n") == {"age": [30], "bus": [1], "car": [0]}


def test_constant_with_rare_missing_value_is_not_binary(read):
    rows = [[row_index % 7, "" if row_index == 9 else "Peru"] for row_index in range(50)]
    assert list(get_column_values(read(format_csv([["a", "land"], *rows])))) == ["a"]


def test_invalid_cell_advice_works_and_erases_no_number(read):
    rows = [[row_index % 7 + 0.5, row_index % 5 + 0.5, row_index % 3] for row_index in range(20)]
    rows[3][0], rows[8][1], rows[9][1] = "7.9 b", "it's lost", "1.5 p"
    text = format_csv([["a", "b", "c"], *rows])
    with pytest.raises(InputError, match=r"'7\.9 b' in row 5") as exception_info:
        read(text)
    advice = [shlex.split(line.partition(" add ")[2]) for line in str(exception_info.value).splitlines()[2:]]
    assert advice[:2] == [["--missing", "it's lost"], ["--keep", "a", "--keep", "b"]]
    assert advice[3] == ["--drop", "a", "--drop", "b"]
    values = get_column_values(read(text, missing=["it's lost"], keep=["a", "b"]))
    assert (values["a"][3], values["b"][7:11]) == (7.9, [2.5, None, 1.5, 0.5])


@pytest.mark.parametrize("spelling", ["{} p", "<{}"])
def test_mostly_flagged_numbers_raise_instead_of_becoming_text(read, spelling):
    rows = [
        [row_index % 3, spelling.format(row_index / 8) if row_index % 2 else row_index / 8]
        for row_index in range(30)
    ]
    with pytest.raises(InputError, match=r"Column 'b'.*15 such cells"):
        read(format_csv([["a", "b"], *rows]))


def test_dotted_time_is_not_parsed_as_date(read):
    data = read("day;clock\n13.05.21;00.00.00\n14.05.21;10.10.12\n19.05.21;23.30.00\n")
    assert get_column_values(data) == {"day": [18760, 18761, 18766], "clock": pytest.approx([0, 10.17, 23.5])}


@pytest.mark.parametrize("seed", range(3))
def test_schema_inference_is_invariant_to_row_order(read, seed):
    """One cell in a thousand proves the decimal mark, the order of dates, or that numbers are codes."""
    rows = [
        [f"{row_index % 9 + 1}.{row_index % 800 + 100}", f"0{row_index % 9 + 1}/02/2024", row_index % 4 + 100]
        for row_index in range(999)
    ]
    rows.append(["2,5", "02/13/2024", "007"])
    order = np.random.default_rng(seed).permutation(1000)
    values = get_column_values(
        read(format_csv([["a", "b", "c"], *(rows[row_index] for row_index in order)], ";"))
    )
    first_row_index = order.tolist().index(0)
    assert [values[name][first_row_index] for name in "abc"] == [1100, 19724, "100"]


@pytest.mark.parametrize(
    ("fitted", "new", "expected"),
    [
        ("5%\n90%", "2", 2),
        ("5%\n90%", "1", 1),
        ("5%\n250%", "2.5", 2.5),
        ("0.1%\n0.9%", "0.5", 0.5),
        ("0.05\n0.3", "0.5%", 0.005),
        ("2\n5", "20%", 20),
    ],
)
def test_predict_converts_percentages_to_fitted_scale(predict_values, fitted, new, expected):
    assert predict_values(f"a\n{fitted}\n", f"a\n{new}\n") == {"a": [expected]}


def test_predict_reads_fraction_as_percentage_only_in_workbook(predict_values, tmp_path):
    pd.DataFrame({"a": [0.25, 1]}).to_excel(tmp_path / "new.xlsx", index=False)
    assert predict_values("a\n5%\n90%\n", tmp_path / "new.xlsx") == {"a": [25, 100]}
    with pytest.raises(InputError, match=r"may mean 0\.25% or 25%"):
        predict_values("a\n5%\n90%\n", "a\n0.25\n")


def test_predict_numbers_columns_without_empty_ones_for_model_before_format_3(tmp_path):
    preprocessor, _ = fit_preprocessor(write_file(tmp_path / "table.csv", "1.5,20\n2.5,30\n7,25\n"))
    path = write_file(tmp_path / "new.csv", ",3.5,,40\n")
    with pytest.raises(InputError, match="4 unnamed columns"):
        transform_rows(preprocessor, path)
    preprocessor.schema.layout = FileLayout(separator=",")
    assert get_column_values(transform_rows(preprocessor, path)) == {"column 1": [3.5], "column 2": [40]}


def test_predict_numbers_nameless_column_without_margin_for_model_before_format_3(tmp_path):
    preprocessor, _ = fit_preprocessor(
        write_file(tmp_path / "table.csv", "a,b,\n1.5,1,20\n2.5,1,30\n7,1,25.5\n")
    )
    preprocessor.schema.layout = FileLayout(("a", "column 3"), separator=",")
    data = transform_rows(preprocessor, write_file(tmp_path / "new.csv", ",,a,b,\n,,3.5,1,40\n"))
    assert get_column_values(data) == {"a": [3.5], "column 3": [40]}


def test_id_like_column_with_duplicates_is_used_with_note(read):
    data = read("zip,a\n10115,1.5\n80331,2.5\n10115,7\n")
    assert data.feature_names == ["a", "zip"]
    assert "their values repeat: zip" in data.notes[-1]


def test_float_ids_keep_all_digits():
    frame = pd.DataFrame({"who": [123456789012.0, np.nan, 2.5], "a": [1.5, 2.5, 7]})
    assert load_dataset(frame, FileOptions(id="who")).ids.tolist() == ["123456789012", "", "2.5"]


@pytest.mark.parametrize(
    ("fitted", "new", "message"),
    [
        (
            "a\n70 kg\n80 kg\n",
            "a\n150 lb\n",
            r"'150 lb' in row 2 is not in the unit of the column \(kg\)",
        ),
        ("a\n70\n80\n", "a\n150 lb\n", "'150 lb'"),
        ("a\n€70\n€80\n", "a\n$75\n", r"\(EUR\)"),
        ("a,b\n1.5,1\n2.5,3\n", 'a,b\n1.234,1\n"2,5",1\n', "--decimal comma or --decimal point"),
        ("a\n25/03/2020\n01/04/2020\n", "a\n03/04/2020\n04/25/2020\n", "--dates dmy or --dates mdy"),
    ],
)
def test_predict_rejects_other_unit_or_conflicting_locale(predict_values, fitted, new, message):
    with pytest.raises(InputError, match=message):
        predict_values(fitted, new)


def test_predict_accepts_fitted_unit_in_any_spelling_or_omitted(predict_values):
    assert predict_values("a\n70 lb\n80 lb\n", "a\n1 LBS\n2lb\n3\n") == {"a": [1, 2, 3]}
    assert predict_values("a\n€70\n€80\n", "a\n1.5K EUR\n2\n") == {"a": [1500, 2]}


def test_predict_counts_only_fitted_token_as_one_and_reports_others(tmp_path):
    preprocessor, _ = fit_preprocessor(write_file(tmp_path / "table.csv", CHECKBOXES))
    data = transform_rows(
        preprocessor, pd.DataFrame({"age": 30, "bus": ["BUS", "N", "-", ""], "car": [1.0, 0, 0, 0]})
    )
    assert get_column_values(data) == {"age": [30] * 4, "bus": [1, 0, 0, 0], "car": [1, 0, 0, 0]}
    assert data.notes == ["bus: 2 cells are not the fitted token 'bus', and count as 0, such as 'N', '-'."]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["15/03/98", "16/03/99", "17/03/03"], {"dates": "dmy"}, ["1998-03-15", "1999-03-16", "2003-03-17"]),
        (["15/03/45", "16-Mar-70", "29/02/04"], {}, ["1945-03-15", "1970-03-16", "2004-02-29"]),
        (["15/03/31", "15/03/59"], {"first_year": 1925}, ["1931-03-15", "1959-03-15"]),
        (["15/03/31", "15/03/59"], {"first_year": 2000}, ["2031-03-15", "2059-03-15"]),
        (["22-11-03", "21-07-25"], {"dates": "ymd"}, ["2022-11-03", "2021-07-25"]),
        (["98-11-03", "99-07-25"], {}, ["1998-11-03", "1999-07-25"]),
    ],
)
def test_two_digit_years_follow_proof_or_option(cells, options, expected):
    values = load_dataset(pd.DataFrame({"day": cells}), FileOptions(keep="day", **options)).columns[0].values
    np.testing.assert_array_equal(values, np.array(expected, "M8[D]").astype(float))


@pytest.mark.parametrize(
    ("cells", "option"), [("15/03/41 15/03/59", "--first-year"), ("22-11-03 21-07-25", "--dates ymd")]
)
def test_ambiguous_two_digit_years_raise(cells, option):
    with pytest.raises(InputError, match=option):
        load_dataset(pd.DataFrame({"day": cells.split()}), FileOptions())


def test_predict_applies_fitted_century(predict_values):
    values = predict_values("day\n15/03/45\n16/03/70\n16/03/04\n", "day\n01/01/40\n01/01/26\n")["day"]
    assert values == np.array(["1940-01-01", "2026-01-01"], "M8[D]").astype(float).tolist()
