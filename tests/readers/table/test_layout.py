"""Each non-empty row of a file is data, header, or skipped with a note."""

import re

import numpy as np
import pytest

from asom_cli.errors import InputError
from asom_cli.readers.table.table import ImpliedOptions
from tests.readers.table.text_files import format_rows, get_columns, get_rows, read_content

NAMES = ["tree", "girth", "height"]
HEADER = "tree,girth,height\n"
BODY = "fir,1.5,20.25\noak,2.5,31.5\nfir,4.25,12.5\noak,3.5,27.75\nfir,0.5,8.5\n"
ROWS = [line.split(",") for line in BODY.splitlines()]
FRACTIONS = np.random.default_rng(0).random((9, 3)).round(2).astype(str).tolist()
HEADER_BLOCKS = [
    (HEADER, NAMES),
    ("Forest survey\n\n" + HEADER, NAMES),
    (HEADER + ",m,m\n", NAMES),
    ("# logger,model,serial,program,version\n" + HEADER, NAMES),
    ("tree,Size,\n,girth,height\n", ["tree", "Size girth", "Size height"]),
    (",min,max\ntree,size,size\n", ["tree", "min size", "max size"]),
    (",north,south\n,min,min\ntree,size,size\n", ["tree", "north min size", "south min size"]),
    ("tree,2020,2020\n,girth,height\n", ["tree", "2020 girth", "2020 height"]),
    ('tree,Q1,Q2\nWhich?,How thick?,How tall?\n"{""id"":""a""}",{b},{c}\n', ["tree", "Q1", "Q2"]),
    ("T1,V1,V2\n,2020,2021\nkind,girth,height\n", ["T1", "V1", "V2"]),
    ("T1,V1,V2\nland,north,south\n,2020,2021\nkind,girth,height\n,m,m\n", ["T1", "V1", "V2"]),
    (HEADER + "d,c,c\nclass,,\n", NAMES),
    ("cD#tree,C#girth,height\n", NAMES),
    ("".join(f"# key {index}, value\n" for index in range(90)) + HEADER, NAMES),
    (HEADER + "5s,14n,14n\n", NAMES),
    (",size,size\n,min,max\ntree,,\n", ["tree", "size min", "size max"]),
    ("", ["column 1", "column 2", "column 3"]),
]


@pytest.mark.parametrize("seed", range(25))
def test_every_row_is_data_header_or_counted_in_a_note(tmp_path, seed):
    rng = np.random.default_rng(seed)

    def sample_lines(*lines):
        return [line for line in lines if rng.random() < 0.5]

    titles = sample_lines("Forest survey", "Plot 7,,", "# by the ranger", "")
    body = BODY.splitlines()
    for line in sample_lines("# rain", "", ",,", HEADER.strip()):
        body.insert(rng.integers(1, len(body)), line)
    footers = ["", *sample_lines("Legend,,", "x,not measured,", "Source: the ranger")]
    lines = [*titles, HEADER.strip(), *sample_lines(",m,m"), *body, *footers]
    fitted_table = read_content(tmp_path, "\n".join(lines) + "\n")
    for table in fitted_table, read_content(tmp_path, "\n".join(lines) + "\n", fitted_table):
        assert (list(table.columns), get_rows(table)) == (NAMES, ROWS)
        assert [lines[row_number - 1] for row_number in table.row_numbers] == BODY.splitlines()
        matches = [re.match(r"Skipped (\d+ )?row", note) for note in table.notes]
        skipped_count = sum(int(match[1] or 1) for match in matches if match)
        assert skipped_count == sum(bool(line.strip(",")) for line in lines) - 1 - len(ROWS)
        assert not re.search("Forest|Plot|ranger|rain|tree|girth|Legend|measured", " ".join(table.notes))


@pytest.mark.parametrize(("header", "names"), HEADER_BLOCKS, ids=range(len(HEADER_BLOCKS)))
def test_fit_reads_header_block_of_any_height(tmp_path, header, names):
    table = read_content(tmp_path, header + BODY)
    assert (list(table.columns), get_rows(table)) == (names, ROWS)


@pytest.mark.parametrize(("header", "names"), HEADER_BLOCKS, ids=range(len(HEADER_BLOCKS)))
def test_predict_returns_any_subset_and_order_of_rows(tmp_path, header, names):
    fitted_table, rng = read_content(tmp_path, header + BODY), np.random.default_rng(0)
    sparse_rows = [["elm", "", ""], ["", "", "7"], ["elm", "NA", "-"], ["ash", "2020", "2021"]]
    pool = [*ROWS, *sparse_rows, ["yew", "2 m", "9 m"], ["elm", "lost", "lost"], ["elm", "thin", "low"]]
    subsets = [[row] for row in pool] + [
        rng.permutation(pool)[:row_count].tolist() for row_count in range(2, 12)
    ]
    for rows in subsets:
        table = read_content(tmp_path, header + format_rows(rows), fitted_table)
        assert (list(table.columns), get_rows(table)) == (names, rows)


def test_predict_matches_reordered_names_below_titles(tmp_path):
    fitted_table = read_content(tmp_path, HEADER + BODY)
    table = read_content(
        tmp_path, "title\n" * 9 + "HEIGHT,extra, Tree,girth\n7,x,elm,2\nThe end\n", fitted_table
    )
    assert get_columns(table) == {"HEIGHT": ["7"], "extra": ["x"], "Tree": ["elm"], "girth": ["2"]}


def test_predict_locates_numeric_names_without_header_row_option(tmp_path):
    fitted_table = read_content(tmp_path, "3,1,2\n" + format_rows(FRACTIONS), header_row=1)
    assert get_rows(read_content(tmp_path, "3,1,2\n3,1,2\n", fitted_table)) == [["3", "1", "2"]]


def test_predict_without_fitted_header_skips_a_row_only_on_request(tmp_path):
    fitted_table = read_content(tmp_path, BODY)
    assert get_rows(read_content(tmp_path, HEADER + BODY, fitted_table)) == [NAMES, *ROWS]
    assert get_columns(read_content(tmp_path, HEADER + BODY, fitted_table, header_row=1)) == get_columns(
        fitted_table
    )


def test_predict_returns_the_files_names_if_a_column_is_absent(tmp_path):
    fitted_table = read_content(tmp_path, HEADER + BODY)
    assert get_columns(read_content(tmp_path, "tree;girth\nelm;2\n", fitted_table)) == {
        "tree": ["elm"],
        "girth": ["2"],
    }


@pytest.mark.parametrize("first_line", ["elm,lost,lost", "fir,thin,low", "elm,7.9 b,5 e", "elm,,", "elm,-,-"])
def test_fit_keeps_first_row_without_plain_numbers(tmp_path, first_line):
    assert get_rows(read_content(tmp_path, f"{HEADER}{first_line}\n{BODY}")) == [first_line.split(","), *ROWS]


def test_fit_keeps_data_row_above_a_row_of_text(tmp_path):
    assert len(read_content(tmp_path, f"{HEADER}ash,2,20\nelm,thin,low\n{BODY}")) == 7


def test_fit_keeps_rows_equal_to_a_numeric_header(tmp_path):
    assert len(read_content(tmp_path, "0,1\n" + "0,1\n1,1\n5,2\n" * 3, header_row=1)) == 9


@pytest.mark.parametrize("line_end", ["\n", "\r\r\n"])
def test_fit_keeps_last_row_without_numbers(tmp_path, line_end):
    assert len(read_content(tmp_path, f"{HEADER}{BODY}elm,,\n".replace("\n", line_end))) == 6


def test_fit_keeps_sparse_last_row_with_a_number_after_an_empty_row(tmp_path):
    assert len(read_content(tmp_path, "a,b,c,d\n" + "x,1,2,3\n" * 5 + "\ny,7,,\n")) == 6


def test_legend_that_starts_with_missing_token_is_skipped(tmp_path):
    content = f"{HEADER}elm,:,:\n{BODY},,\nSpecial value,,\n:,not available,\n"
    table = read_content(tmp_path, content, missing=[":"])
    assert (len(table), table.notes) == (6, ["Skipped 2 rows from row 9 to 10, below the table."])


@pytest.mark.parametrize("names", ["2023,2022,2021", "400,410,420", "0,1,2", "1/22/20,1/23/20,1/24/20"])
def test_years_wavelengths_and_dates_can_be_names(tmp_path, names):
    table = read_content(tmp_path, f"{names}\n{format_rows(FRACTIONS)}")
    assert (list(table.columns), get_rows(table)) == (names.split(","), FRACTIONS)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('"","x"\n"1",2.5\n"2",7\n', {"x": ["2.5", "7"]}),
        (",1,2\n1,2,7\n2,4,1\n", {"1": ["2", "4"], "2": ["7", "1"]}),
        (",wind\n1,head\n2,tail\n", {"wind": ["head", "tail"]}),
    ],
)
def test_empty_cell_above_row_names_marks_the_header(tmp_path, content, expected):
    assert get_columns(read_content(tmp_path, content)) == {"row names": ["1", "2"]} | expected


def test_numpy_header_comment_names_the_columns(tmp_path):
    content = "# tree girth height\n" + format_rows(ROWS, " ")
    fitted_table = read_content(tmp_path, content)
    for table in fitted_table, read_content(tmp_path, content, fitted_table):
        assert (list(table.columns), get_rows(table)) == (NAMES, ROWS)


@pytest.mark.parametrize("first_line", ["1990,2000,2005", "0.5,lost,0.25"])
def test_ambiguous_first_row_requires_header_row_option(tmp_path, first_line):
    content = f"{first_line}\n{format_rows(FRACTIONS)}"
    with pytest.raises(InputError, match="--header-row 1"):
        read_content(tmp_path, content)
    assert len(read_content(tmp_path, content, header_row=1)) == 9
    assert len(read_content(tmp_path, content, header_row=0)) == 10


def test_typical_first_row_with_unique_name_is_data(tmp_path):
    rows = [[f"tree {index}", *row[1:]] for index, row in enumerate(ROWS)]
    assert get_rows(read_content(tmp_path, format_rows(rows))) == rows


@pytest.mark.parametrize(
    "header",
    [
        "a\tb\tc\td\ncontinuous\t0 1\td\tstring\n\tclass\ti\tmeta unit=cm\n",
        "C#a\tcD#b\tiD#c\tmS#d\n",
    ],
)
def test_orange_header_declares_kinds_and_roles(tmp_path, header):
    table = read_content(tmp_path, header + "1.5\t0\t3\tx\n2.5\t?\t4\ty\n")
    assert get_columns(table) == {"a": ["1.5", "2.5"], "b": ["0", ""], "c": ["3", "4"], "d": ["x", "y"]}
    assert table.kinds == {"a": "number", "b": "text", "c": "text", "d": "text"}
    assert table.implied_options == ImpliedOptions(label="b", drop=["c"], describe=["d"])


@pytest.mark.parametrize("role_row", ["\t\n", "\n", "class\n"])
def test_orange_role_row_may_be_empty_or_short(tmp_path, role_row):
    table = read_content(tmp_path, f"a\tb\nd\tc\n{role_row}x\t1\ny\t2\n")
    assert get_rows(table) == [["x", "1"], ["y", "2"]]


def test_letters_that_resemble_orange_flags_are_data(tmp_path):
    assert len(read_content(tmp_path, "cap,stem\nc,d\nm,i\nc,s\n")) == 3
