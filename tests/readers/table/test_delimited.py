import csv
import io

import numpy as np
import pytest

from asom_cli.errors import InputError
from asom_cli.readers.table import tokenizer
from tests.readers.table.text_files import format_rows, get_columns, get_rows, read_content

NUMBERS = np.random.default_rng(0).normal(20, 5, (12, 3)).round(1).astype(str).tolist()


def format_quoted(rows, separator=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows(rows)
    return buffer.getvalue()


def insert_column(cells, index):
    rows = zip([["a", "b", "c"], *NUMBERS], ["text", *cells], strict=True)
    return [[*row[:index], cell, *row[index:]] for row, cell in rows]


def format_towns(towns):
    return format_rows([["a", "town"], *([NUMBERS[index % 12][0], town] for index, town in enumerate(towns))])


@pytest.mark.parametrize(("opening", "closing"), [('"', '"'), ('"big', '5"'), ('"big', "ok")])
@pytest.mark.parametrize("index", [0, 3])
def test_unmatched_quote_merges_no_rows(tmp_path, opening, closing, index):
    rows = insert_column(["ok", opening, *["ok"] * 6, closing, "ok", "ok", "ok"], index)
    table = read_content(tmp_path, format_rows(rows))
    assert get_rows(table) == rows[1:]
    assert "Row 3 has an unmatched quote" in table.notes[0]


@pytest.mark.parametrize("index", range(4))
def test_multiline_cell_is_no_unmatched_quote_in_any_column(tmp_path, index):
    rows = insert_column(["one\ntwo", *["three", "four"] * 5, "three"], index)
    assert get_rows(read_content(tmp_path, format_quoted(rows))) == rows[1:]


def test_multiline_cells_with_separators_are_preserved(tmp_path):
    texts = ["Dear all,\nwell, yes\nbye", "one\n2,5 litres", "short", "a\n\nb"] * 3
    rows = [[row[0], text] for row, text in zip(NUMBERS, texts, strict=True)]
    assert get_rows(read_content(tmp_path, format_quoted([["a", "text"], *rows]))) == rows


@pytest.mark.parametrize("format_table", [format_quoted, format_rows])
def test_inch_marks_are_preserved(tmp_path, format_table):
    rows = insert_column(['12"', "12", 'pipe 3/4"', "5'"] * 3, 1)
    assert get_rows(read_content(tmp_path, format_table(rows))) == rows[1:]


def test_space_before_escaped_quote_is_preserved(tmp_path):
    rows = insert_column(['she said, "yes"', "and so on, "] * 6, 1)
    assert get_columns(read_content(tmp_path, format_quoted(rows)))["text"][0] == 'she said, "yes"'


@pytest.mark.parametrize("separator", ",;\t|")
def test_separator_is_detected_among_decimal_commas(tmp_path, separator):
    rows = [[cell.replace(".", ",") for cell in row] for row in NUMBERS]
    table = read_content(tmp_path, format_quoted([["a", "b", "c"], *rows], separator))
    assert (table.separator, get_rows(table)) == (separator, rows)


@pytest.mark.parametrize("list_delimiter", ";|")
def test_delimiter_of_lists_in_cells_never_splits_rows_silently(tmp_path, list_delimiter):
    rows = [[str(index), row[0], list_delimiter.join(row * 2)] for index, row in enumerate(NUMBERS)]
    assert get_rows(read_content(tmp_path, format_rows([["id", "a", "vector"], *rows]))) == rows
    rows = [row[::2] for row in rows]
    content = format_rows([["id", "vector"], *rows])
    with pytest.raises(InputError, match="Pass --separator ','"):
        read_content(tmp_path, content)
    assert get_rows(read_content(tmp_path, content, separator=",")) == rows


def test_separator_may_have_several_characters(tmp_path):
    content = format_rows(NUMBERS, "::")
    fitted_table = read_content(tmp_path, content, separator="::")
    assert get_rows(fitted_table) == get_rows(read_content(tmp_path, content, fitted_table)) == NUMBERS


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("cp1251", ["Самара", "Воронеж", "Пермь"]),
        ("cp1252", ["Köln", "München", "Düsseldorf"]),
        ("cp1250", ["Łódź", "Kraków", "Gdańsk"]),
        ("cp932", ["東京", "さいたま", "大阪"]),
    ],
)
def test_code_page_is_detected_and_noted_without_cell_contents(tmp_path, encoding, towns):
    table = read_content(tmp_path, format_towns(towns * 4).encode(encoding))
    assert get_columns(table)["town"] == towns * 4
    assert towns[0].encode(table.encoding) == towns[0].encode(encoding)
    assert table.notes == [
        f"Read as {table.encoding}. If letters look wrong, pass --encoding, such as cp1252."
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16-le"])
def test_encoding_is_detected_from_late_accents(tmp_path, encoding):
    towns = ["Bonn", "Essen"] * 60 + ["Köln", "München", "Düsseldorf"] * 4
    assert get_columns(read_content(tmp_path, format_towns(towns).encode(encoding)))["town"] == towns


@pytest.mark.parametrize("code_page", ["cp1252", "latin1", "cp850", "mac_roman"])
@pytest.mark.parametrize("new_encoding", [None, "utf-8", "utf-8-sig", "utf-16"])
def test_predict_prefers_fitted_code_page_and_accepts_unicode(tmp_path, code_page, new_encoding):
    fitted_table = read_content(
        tmp_path, format_towns(["Århus", "Málaga"]).encode(code_page), encoding=code_page
    )
    table = read_content(tmp_path, format_towns(["Århus"]).encode(new_encoding or code_page), fitted_table)
    assert get_columns(table)["town"] == ["Århus"]


def test_predict_detects_code_page_after_ascii_fit(tmp_path):
    fitted_table, towns = (
        read_content(tmp_path, format_towns(["Bonn", "Essen"])),
        ["Самара", "Воронеж", "Пермь"] * 4,
    )
    assert (
        get_columns(read_content(tmp_path, format_towns(towns).encode("cp1251"), fitted_table))["town"]
        == towns
    )


@pytest.mark.parametrize("header", [[], [["a", "b", "c"]]], ids=["no header", "header"])
@pytest.mark.parametrize("fitted_separator", ",;\t ")
@pytest.mark.parametrize("separator", ",;\t| ")
def test_predict_accepts_any_separator(tmp_path, header, fitted_separator, separator):
    fitted_table = read_content(tmp_path, format_rows(header + NUMBERS, fitted_separator))
    assert (
        get_rows(read_content(tmp_path, format_rows(header + NUMBERS[:2], separator), fitted_table))
        == NUMBERS[:2]
    )


@pytest.mark.parametrize(("content", "expected"), [("a\n1,5\n", [["1,5"]]), ("1,5;2,5\n", [["1,5", "2,5"]])])
def test_predict_prefers_fitted_separator(tmp_path, content, expected):
    fitted_table = read_content(tmp_path, content + content.removeprefix("a\n") * 3, separator=";")
    assert get_rows(read_content(tmp_path, content, fitted_table)) == expected


@pytest.mark.parametrize("text", ["plain", "two\nlines"])
@pytest.mark.parametrize("footer", ["", "\nSource: us\n"])
def test_file_of_many_blocks_equals_file_of_one(tmp_path, monkeypatch, text, footer):
    rows = [[*row, text if float(row[0]) > 20 else "other"] for row in NUMBERS] * 40
    content = format_quoted([["a, b", "c", "d", "text"], *rows]) + footer
    expected = read_content(tmp_path, content)
    monkeypatch.setattr(tokenizer, "_HEAD_BYTES", 500)
    table = read_content(tmp_path, content)
    assert (table.columns, table.notes) == (expected.columns, expected.notes)
    assert get_rows(table) == rows


@pytest.mark.parametrize(
    ("content", "encoding"), [(b"a,b\n1,\xe9\n", "utf-8"), (b"a,b\n1,\x002\n" * 5, None)]
)
def test_undecodable_content_raises_input_error(tmp_path, content, encoding):
    with pytest.raises(InputError, match="Name its encoding"):
        read_content(tmp_path, content, encoding=encoding)


@pytest.mark.parametrize(
    "template",
    ["{}\t{}\t{}\n", "  {}   {} {} \r\n", '{}   {}   {}\t"a b {}"\n'],
    ids=["tabs, some doubled", "runs of spaces", "spaces, then a tab"],
)
def test_any_run_of_whitespace_delimits_cells(tmp_path, template):
    lines = [template.format(*row, index) for index, row in enumerate(NUMBERS)]
    lines[7] = lines[7].replace("\t", "\t\t", 1)
    assert [row[:3] for row in get_rows(read_content(tmp_path, "".join(lines)))] == NUMBERS


def test_r_table_gets_a_name_for_its_row_names(tmp_path):
    kinds = ["red oak", 'the \\"elm\\", old'] * 6
    rows = [
        [f'"plant {index}"', first_cell, second_cell, f'"{kinds[index]}"']
        for index, (first_cell, second_cell, _) in enumerate(NUMBERS)
    ]
    table = read_content(tmp_path, '"len" "leaf width" "kind"\n' + format_rows(rows, " "))
    assert list(table.columns) == ["row names", "len", "leaf width", "kind"]
    assert get_rows(table)[1] == ["plant 1", *NUMBERS[1][:2], 'the "elm", old']


def test_spaces_do_not_split_tab_separated_cells(tmp_path):
    rows = [[f"Room {index % 2}", row[0]] for index, row in enumerate(NUMBERS)]
    assert get_rows(read_content(tmp_path, format_rows([["room", "area"], *rows], "\t"))) == rows


@pytest.mark.parametrize(
    ("repeat_count", "message"),
    [(3, "Row 3 .* has 2 cells where the others have 3"), (5000, "Expected 3 columns, got 2")],
)
def test_ragged_rows_raise_input_error(tmp_path, repeat_count, message):
    with pytest.raises(InputError, match=message):
        read_content(tmp_path, "a,b,c\n" + "1,2,3\n4,5\n" * repeat_count)
