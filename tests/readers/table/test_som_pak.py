import pytest

from asom_cli.errors import InputError
from asom_cli.readers.table.table import ImpliedOptions
from tests.readers.table.text_files import get_columns, get_rows, read_content

BODY = "1.5 2.25 oak\n# a comment\nx 3.5 elm old weight=2\n4.5 1.75\n2.5 0.5 oak\n"
ROWS = [
    ["1.5", "2.25", "oak", ""],
    ["", "3.5", "elm", "old"],
    ["4.5", "1.75", "", ""],
    ["2.5", "0.5", "oak", ""],
]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("2\n", ["column 1", "column 2", "label", "label (2)"]),
        ("2 hexa 2 2 bubble\n", ["column 1", "column 2", "label", "label (2)"]),
        ("2\n#n girth height\n#l tree age\n", ["girth", "height", "tree", "age"]),
        ("#n girth height\n", ["girth", "height", "label", "label (2)"]),
    ],
)
def test_read_som_pak_uses_first_label_as_class(tmp_path, header, names):
    table = read_content(tmp_path, header + BODY)
    assert (list(table.columns), get_rows(table)) == (names, ROWS)
    assert table.implied_options == ImpliedOptions(label=names[2], describe=names[3:])
    assert get_rows(read_content(tmp_path, header + "1.5 2.25\n", table)) == [["1.5", "2.25"]]


def test_read_som_pak_uses_unique_labels_as_ids(tmp_path):
    assert read_content(tmp_path, "2\n1.5 2 ant\n2.5 7 bee\n0.5 3 cat\n").implied_options == ImpliedOptions(
        id="label"
    )


def test_read_som_pak_rejects_row_with_too_few_components(tmp_path):
    with pytest.raises(InputError, match=r"Row 7 .* has 1 of the 2 components"):
        read_content(tmp_path, "2\n" + BODY + "3.5\n")


def test_single_column_of_integers_is_not_som_pak(tmp_path):
    assert get_columns(read_content(tmp_path, "1\n4\n2\n2\n")) == {"column 1": ["1", "4", "2", "2"]}
