import pytest

from asom_cli.errors import InputError
from asom_cli.readers.options import FileLayout
from tests.readers.opening import get_columns, read_content

RECORDS = (
    '{"a": 1, "user": {"home": {"city": "Köln"}, "tags": ["x", "y"]}}\n\n{"a": 2.5, "b": true, "c": null}'
)


@pytest.mark.parametrize(
    "text", [RECORDS, "\ufeff" + RECORDS.replace("\n", "\r\n")], ids=["plain", "Windows"]
)
def test_read_json_lines_flattens_objects_and_keeps_lists(tmp_path, text):
    table = read_content(tmp_path / "a.jsonl", text)
    assert get_columns(table) == {
        "a": [1, 2.5],
        "user.home.city": ["Köln", None],
        "user.tags": [["x", "y"], None],
        "b": [None, True],
        "c": [None, None],
    }
    assert not table.may_have_totals


def test_read_json_lines_treats_omitted_fitted_key_as_missing(tmp_path):
    layout = FileLayout(column_names=("a", "b"))
    assert get_columns(read_content(tmp_path / "a.jsonl", '{"a": 1}', layout)) == {"a": [1], "b": [None]}
    assert get_columns(read_content(tmp_path / "a.jsonl", '{"z": 1}', layout)) == {"z": [1]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n{"a": "x"}\n', "one type per key.*/a"),
        ('{"a": 1}\n{"a": ', "corrupt"),
        ("[1, 2]\n", "one object per line"),
        (b'{"a": "\xff"}\n', "UTF-?8"),
        ("{}\n", "no rows"),
    ],
)
def test_read_json_lines_rejects_malformed_file(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_content(tmp_path / "a.jsonl", content)


def test_read_json_lines_checks_size_before_parsing(tmp_path, monkeypatch):
    monkeypatch.setattr("pyarrow.json.read_json", lambda *_: pytest.fail("The file was parsed"))
    with pytest.raises(InputError, match="30,000 rows × 30,000 columns"):
        read_content(tmp_path / "a.jsonl", "".join(f'{{"k{index}": 1}}\n' for index in range(30_000)))
