"""Format variants of a table yield the values of the clean file, or an error that names the cause."""

import datetime
import decimal
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from asom_cli.errors import InputError
from asom_cli.preprocessing.inputs import load_dataset
from asom_cli.readers.options import FileOptions
from tests.preprocessing.tables import fit_preprocessor, transform_rows, write_file

CLEAN = """\
amount,born,city,debt
1234.5,2020-01-31,Köln,-1.5
20.25,2020-02-01,Bonn,2
3000,2020-03-05,Köln,
7.5,2021-01-01,Bonn,-4.25
"""
NAMES = ["amount", "born", "city = Bonn", "debt"]
VALUES = [[1234.5, 18292, 0, -1.5], [20.25, 18293, 1, 2], [3000, 18326, 0, np.nan], [7.5, 18628, 1, -4.25]]
GERMAN = """\
Kunden, Stand März;;;
;;;
amount;born;city;debt
1.234,50;31.01.2020;Köln;-1,5
20,25;01.02.2020;Bonn;2
3.000;05.03.2020;Köln;
7,5;01.01.2021;Bonn;-4,25
Summe;;;-3,75
"""


def replace_in_clean(*replacements):
    text = CLEAN
    for old_text, new_text in zip(replacements[::2], replacements[1::2], strict=True):
        assert old_text in text
        text = text.replace(old_text, new_text)
    return text


def replace_dates(*dates):
    pairs = zip(["2020-01-31", "2020-02-01", "2020-03-05", "2021-01-01"], dates, strict=True)
    return replace_in_clean(*(text for pair in pairs for text in pair))


def get_values(data):
    return np.column_stack([data.get_feature_values(index) for index in range(len(data.features))])


VARIANTS = {
    "clean": CLEAN,
    "German export": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "Excel's Unicode text": replace_in_clean(",", "\t", "\n", "\r\n").encode("utf-16"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "old Mac line ends": replace_in_clean("\n", "\r"),
    "pipes": replace_in_clean(",", "|"),
    "spaces after commas": replace_in_clean(",", ", ", "Bonn", '"Bonn"'),
    "separator line": "sep=,\n" + CLEAN,
    "comments": "# made today\n# by us\n" + CLEAN + "# the end\n",
    "details above": "Exported:,2024-01-01\n\n" + CLEAN,
    "group names": "Money,,Place,\n" + CLEAN,
    "no units": replace_in_clean("debt\n", "debt\n-,,,-\n"),
    "units": replace_in_clean("debt\n", "debt\nEUR,,,EUR\n"),
    "empty rows": replace_in_clean("2\n", "2\n,,,\n\n  \n") + ",,,\n",
    "margins": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "source below": CLEAN + ",,,\nSource: us,,,\n",
    "R's row names": "".join(f'"{n}",' * (n > 0) + f"{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "pandas' index": "".join(f"{n * n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "columns reversed": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
    "accounting": replace_in_clean("1234.5", '"$1,234.50"', "-1.5", "(1.5)", "-4.25", "4.25-"),
    "currency codes": replace_in_clean("1234.5", "EUR 1234.5", "20.25", "EUR 20.25", "3000", "3000 EUR"),
    "typography": replace_in_clean("1234.5", "1\xa0234.5", "-1.5", "−1.5", "7.5", "７.５"),
    "spreadsheet error": replace_in_clean("Köln,\n", "Köln,#DIV/0!\n"),
    "infinity": replace_in_clean("Köln,\n", "Köln,inf\n"),
    "spellings": replace_in_clean("05,Köln", "05, KO\u0308LN."),
    "day first": replace_dates("31/01/2020", "01/02/2020", "05/03/2020", "01/01/2021"),
    "month first": replace_dates("1/31/20", "2/1/20 12:00 AM", "3/5/20", "1/1/21"),
    "month names": replace_dates("31 Jan 2020", "1-Feb-20", '"March 5, 2020"', "1 Jan 2021"),
    "time zones": replace_dates(
        "2020-01-31T01:00+01:00", "2020-02-01T00:00Z", "2020/03/05", "2021-01-01 00:00:00"
    ),
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_load_dataset_reads_format_variants_like_clean_file(read, content):
    data = read(content)
    assert data.feature_names == NAMES
    np.testing.assert_allclose(get_values(data), VALUES)
    assert data.imputed_count == 1


@pytest.mark.parametrize(
    ("content", "advice", "options", "first_column"),
    [
        ("a;b\n1.234;5\n2.345;7\n", "--decimal point", {"decimal": "comma"}, [1234, 2345]),
        ('a,b\n"1,234",5\n"2,345",7\n', "--decimal point", {"decimal": "point"}, [1234, 2345]),
        ("a\n1,5\n2,5\n", "--separator ';'", {"separator": ";"}, [1.5, 2.5]),
        ("a,b\n01/02/1970,1\n01/03/1970,5\n", "--dates dmy", {"dates": "dmy"}, [31, 59]),
        ("a,b\n01/02/1970,1\n01/03/1970,5\n", "--dates mdy", {"dates": "mdy"}, [1, 2]),
        ("land,2019,2020\nA,1.5,2\nB,3,4\n", "--header-row 1", {"header_row": 1}, [1.5, 3]),
        ("a\n1\n2\n3\n6\nlost\n", "'lost' in row 6", {"missing": ["lost"]}, [1, 2, 3, 6, np.nan]),
    ],
)
def test_load_dataset_rejects_ambiguous_table_until_option_is_set(
    read, content, advice, options, first_column
):
    with pytest.raises(InputError, match=advice):
        read(content)
    np.testing.assert_allclose(get_values(read(content, **options))[:, 0], first_column)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows of data"),
        ("name,same\nAl,1\nBo,1\nCy,1\n", "no usable column(.|\n)*same: constant"),
        ("a,b,c\n1,2,3\n4,5\n6,7,9\n", "2 cells where the others have 3: '4 . 5'"),
        ("a,b\n1,2\n4,5\n6,7\n8", "1 cells where the others have 2"),
        ('a,b\n1,"x, y"\n2,"\n7,x\n5,"\n4,"x, y"\n6,x\n', "Row 3 .* unclosed quote"),
        ("a\n" + "".join(f"{day}/02/2024\n" for day in range(13, 20)) + "02/20/2024\n", "is not a date"),
        ("a,b\n1e308,1\n-1e308,2\n", "too large"),
    ],
)
def test_load_dataset_rejects_malformed_table_with_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("content", "names", "first_row"),
    [
        ("5.1,3.5,a\n4.9,3,a\n6,2,b\n", ["column 1", "column 2", "column 3 = a"], [5.1, 3.5, 1]),
        (" 1.5   2.5\n2.5 3.7 \n3.1 4.4\n", ["column 1", "column 2"], [1.5, 2.5]),
        ("1,5;2,5\n2,5;3,7\n", ["column 1", "column 2"], [1.5, 2.5]),
        ("u,v\nu,w\nx,v\nx,w\n", ["column 1 = u", "column 2 = v"], [1, 1]),
        ("7,,\n1,2,3.5\n4,6,1.5\n", ["column 1", "column 2", "column 3"], [7, np.nan, np.nan]),
        ("0,1\n1.5,2\n3,4.5\n", ["0", "1"], [1.5, 2]),
        ("land,2019,2020,2021\nA,1,2,7\nB,3,4,1\n", ["2019", "2020", "2021"], [1, 2, 7]),
        ("# a,b\n1.5,2\n3,4.5\n", ["a", "b"], [1.5, 2]),
        ("a,a\n1.5,2\n3,4.5\n", ["a", "a (2)"], [1.5, 2]),
        ("a,b\nNA,NA\n1,2\n3,6\n", ["a", "b"], [np.nan, np.nan]),
        ("a;b\n1.234;5,5\n12;7\n", ["a", "b"], [1234, 5.5]),
        ("a,b\n1.234,17:30\n12,6:00\n", ["a", "b (cos)", "b (sin)"], [1.234, 17.5, 17.5]),
        ("kids\n0\n0\n0\n1+\n1+\n" + "0\n" * 9, ["kids"], [0]),
    ],
)
def test_load_dataset_separates_header_from_data_rows(read, content, names, first_row):
    data = read(content)
    assert data.feature_names == names
    np.testing.assert_allclose(get_values(data)[0], first_row)


def test_load_dataset_inspects_last_row_of_large_file(read):
    rows = "a,b\n" + "".join(f"{row_index % 7}.5,x\n" for row_index in range(50_000))
    assert read((rows + "1,é\n").encode()).columns[1].levels[:2] == ["x", "é"]
    with pytest.raises(InputError, match="'oops' in row 50,002"):
        read(rows + "oops,x\n")


def test_load_dataset_reads_very_long_cell(read):
    assert get_values(read(f"a,b\n1,{'x' * 300_000}\n2,y\n5,y\n"))[:, 0] == pytest.approx([1, 2, 5])


def test_load_dataset_keeps_ids_and_labels_as_text(read):
    data = read("No,x,Kind\n0007,1.5,NA\n08,2,10\n1e3,4,2\n9,1,\n", id="no", label="3")
    assert data.ids.tolist() == ["0007", "08", "1e3", "9"]
    assert data.feature_names == ["x"]
    assert (data.class_names, data.classes.tolist()) == (["2", "10", "NA"], [2, 1, 0, -1])
    with pytest.raises(InputError, match="Did you mean 'city'"):
        read(CLEAN, label="citty")


def build_typed_rows():
    lines = [line.split(",") for line in CLEAN.splitlines()]
    return lines[0], [
        [
            float(first_cell),
            datetime.date.fromisoformat(second_cell),
            third_cell,
            float(fourth_cell) if fourth_cell else None,
        ]
        for first_cell, second_cell, third_cell, fourth_cell in lines[1:]
    ]


def test_load_dataset_skips_workbook_cover_title_and_margins(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Data")
    header, rows = build_typed_rows()
    for row in [["Title"], [], header, *rows]:
        sheet.append([None, *row])
    workbook.save(tmp_path / "book.XLSX")
    data = load_dataset(tmp_path / "book.XLSX", FileOptions())
    np.testing.assert_allclose(get_values(data), VALUES)
    assert "'Data'" in data.notes[0]
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        load_dataset(tmp_path / "book.XLSX", FileOptions(sheet="data"))


def test_load_dataset_ignores_locale_for_numeric_workbook_cells(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["a", "b"], [1.234, "2,5"], [2.345, "7,25"]]:
        workbook.active.append(row)
    workbook.save(tmp_path / "book.xlsx")
    np.testing.assert_allclose(
        get_values(load_dataset(tmp_path / "book.xlsx", FileOptions())), [[1.234, 2.5], [2.345, 7.25]]
    )


def test_load_dataset_rejects_workbook_above_size_limits(tmp_path, monkeypatch):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = 1
    workbook.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="1,048,576 rows × 16,384 columns"):
        load_dataset(tmp_path / "far.xlsx", FileOptions())
    monkeypatch.setattr("asom_cli.readers.table.workbook.MAX_WORKBOOK_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2 * 10**6))
    with pytest.raises(InputError, match="unpacks to"):
        load_dataset(tmp_path / "packed.xlsx", FileOptions())


def test_load_dataset_reports_password_protected_workbook():
    with pytest.raises(InputError, match="protected by a password"):
        load_dataset(Path(__file__).parent / "../readers/table/synthetic-password.xlsx", FileOptions())


def test_load_dataset_keeps_parquet_types(tmp_path):
    header, rows = build_typed_rows()
    columns = dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
    columns["amount"] = [decimal.Decimal(str(amount)) for amount in columns["amount"]]
    columns["city"] = pa.array(columns["city"]).dictionary_encode()
    pyarrow.parquet.write_table(pa.table(columns | {"lists": [[1]] * 4}), tmp_path / "table.parquet")
    data = load_dataset(tmp_path / "table.parquet", FileOptions())
    np.testing.assert_allclose(get_values(data), VALUES)
    assert data.treatments[-1].treatment == "left out"


def test_npy_input_matches_columns_by_position_and_rejects_pickles(tmp_path):
    path = tmp_path / "rows.npy"
    np.save(path, np.array([[1, 20], [3, np.nan], [2, 70]], ">f4", order="F"))
    preprocessor, data = fit_preprocessor(path)
    np.testing.assert_allclose(get_values(data), [[1, 20], [3, np.nan], [2, 70]])
    np.save(path, np.ones((2, 3)))
    with pytest.raises(InputError, match="3 unnamed columns"):
        transform_rows(preprocessor, path)
    np.save(path, np.array([[{}]]))
    with pytest.raises(InputError, match="pickled"):
        load_dataset(path, FileOptions())


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "npy", "npz", "svm", "pdf"])
def test_load_dataset_names_file_with_wrong_format(read, suffix):
    with pytest.raises(InputError, match=rf"wrong\.{suffix}"):
        read(CLEAN, f"wrong.{suffix}")


def test_transform_uses_fitted_locale_formats(read, tmp_path):
    preprocessor, _ = fit_preprocessor(write_file(tmp_path / "table.csv", GERMAN))
    (tmp_path / "new.csv").write_text("DEBT;extra;City;born;amount\n2;x;bonn;01/02/2020;3.000\n")
    new_data = transform_rows(preprocessor, tmp_path / "new.csv")
    np.testing.assert_allclose(
        [[new_data.get_feature_values(index)[0] for index in range(4)]], [[3000, 18293, 1, 2]]
    )


@pytest.mark.parametrize(
    ("fitted", "new_content", "expected"),
    [
        ("a,b\n0.05,1\n0.3,4\n", "a,b\n20%,1\n", [0.2]),
        ("a,b\n5,1\n30,4\n", "a,b\n20%,1\n", [20]),
        ("a,b\n5%,1\n30%,4\n", "a,b\n20,1\n", [20]),
        ("a;b\n0,5;1\n3,5;4\n", "a,b\n1.234,1\n", [1.234]),
        ("a,b\n0.5,1\n3.5,4\n", "a;b\n1,234;1\n", [1.234]),
        ("a,b\nTRUE,1\nTRUE,4\nFALSE,2\n", "a,b\n1,1\n0,1\n", [1, 0]),
        ("a,b\nAverage,1\nAverage,4\nGood,2\n", "a,b\nGood,1\nAverage,3\n", [0, 1]),
    ],
)
def test_transform_preserves_values_across_notations(read, tmp_path, fitted, new_content, expected):
    preprocessor, data = fit_preprocessor(write_file(tmp_path / "table.csv", fitted))
    (tmp_path / "new.csv").write_text(new_content)
    X = transform_rows(preprocessor, tmp_path / "new.csv").X
    np.testing.assert_allclose(data.features[0].decode(X[:, 0]), expected)


def test_missing_option_matches_numeric_value_in_any_notation(read):
    np.testing.assert_allclose(
        get_values(read("a\n1.5\n-999.0\n-999\n2.5\n", missing=["-999"]))[:, 0], [1.5, np.nan, np.nan, 2.5]
    )


def test_load_dataset_reads_comma_in_dollar_amount_as_thousands_separator(read):
    np.testing.assert_allclose(get_values(read('a,b\n"$1,234",5\n$90,7\n'))[:, 0], [1234, 90])


def test_load_dataset_notes_empty_rows_that_shift_row_numbers(read):
    assert read("a,b\n1,2\n,\n3,7\n,\n").notes[0].endswith("do not count: 1.")
    assert read("a,b\n1,2\n3,7\n,\n").notes == []


def test_load_dataset_reads_dataframe_like_csv():
    header, rows = build_typed_rows()
    frame = pd.DataFrame(rows, columns=header, index=pd.Index(list("wxyz"), name="who"))
    frame["debt"] = [-1.5, 2, "n/a", -4.25]
    preprocessor, data = fit_preprocessor(frame, id="who")
    np.testing.assert_allclose(get_values(data), VALUES)
    assert data.ids.tolist() == list("wxyz")
    np.testing.assert_allclose(transform_rows(preprocessor, frame[2:]).X, data.X[2:])


@pytest.mark.parametrize(
    ("name", "count"), [("review", 1), ("review", 12), ("the review", 1), ("the review", 2)]
)
def test_transform_does_not_split_single_text_column(tmp_path, name, count):
    texts = [
        f"we ate {dish} with {side} for lunch"
        for dish in ("rice", "beef", "soup")
        for side in ("tea", "beer", "milk", "wine")
    ]
    preprocessor, fitted_dataset = fit_preprocessor(pd.DataFrame({name: texts}), text=name)
    (tmp_path / "new.csv").write_text("\n".join([name, *texts[:count]]))
    new_data = transform_rows(preprocessor, tmp_path / "new.csv")
    np.testing.assert_array_equal(new_data.X.toarray(), fitted_dataset.X.toarray()[:count])
