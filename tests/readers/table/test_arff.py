import pytest
from sklearn.externals import _arff

from asom_cli.errors import InputError
from tests.readers.opening import get_columns, read_content

HEADER = """% Invented trees
@RELATION some trees
@ATTRIBUTE\t'leaf width'\tREAL
@attribute rings integer [0, 99]
@attribute soil{1,2,3}
@attribute planted date "yyyy-MM-dd"
@attribute name string
@data
"""


def test_private_sklearn_arff_parser_keeps_its_interface():
    """`read_arff` depends on this private module, which a scikit-learn release may change without notice."""
    header = "@relation r\n@attribute a numeric\n@attribute b {x,y}\n@attribute c string\n@data\n"
    content = _arff.loads(header + "1.5,y,'p q'\n?,?,?\n{2 z}\n")
    assert content["attributes"] == [("a", "NUMERIC"), ("b", ["x", "y"]), ("c", "STRING")]
    assert content["data"] == [[1.5, "y", "p q"], [None, None, None], [0, "x", "z"]]
    with pytest.raises(_arff.ArffException):
        _arff.loads(header + "1.5\n")


def test_read_arff_supports_all_attribute_types(tmp_path):
    rows = "1.5,7,1,2020-01-31,'Tilleul, âgé'\n% lost\n?,9.5,3,2020-02-01,b\n2.25,7,1,2021-01-01,c\n"
    table = read_content(tmp_path / "trees.arff", HEADER + rows)
    assert get_columns(table) == {
        "leaf width": [1.5, None, 2.25],
        "rings": [7, 9.5, 7],
        "soil": ["1", "3", "1"],
        "planted": ["2020-01-31", "2020-02-01", "2021-01-01"],
        "name": ["Tilleul, âgé", "b", "c"],
    }
    assert table.kinds == {"soil": "text", "name": "text"}


def test_read_arff_expands_sparse_rows(tmp_path):
    text = "@relation r\n@attribute a numeric\n@attribute b numeric\n@data\n{0 1.5}\n{1 2.5}\n{0 3,1 1}\n"
    assert get_columns(read_content(tmp_path / "r.arff", text)) == {"a": [1.5, 0, 3], "b": [0, 2.5, 1]}


@pytest.mark.parametrize(("rows", "message"), [("1.5,7\n", "not an ARFF file.*line 9"), ("", "no rows")])
def test_read_arff_rejects_malformed_file(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_content(tmp_path / "trees.arff", HEADER + rows)
