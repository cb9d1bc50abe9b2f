import csv

import pandas as pd
import pyarrow as pa
import pytest

from asom_cli.safe_text import escape_cells, write_csv


@pytest.mark.parametrize("dtype", [pa.string(), pa.large_string()])
def test_escape_cells_changes_only_formulas_and_control_characters(dtype):
    safe_cells = ["plain", "-1.5", "-1,5", "-2e-07", "+4%", "-", "a=b", "two\nlines", "", None]
    expected_escapes = {
        "=1+1": "'=1+1",
        " @x": "' @x",
        "-2+3": "'-2+3",
        "\x1b[2J": "\ufffd[2J",
        "\x9bm": "\ufffdm",
    }
    assert escape_cells(pa.array([*safe_cells, *expected_escapes], dtype)).to_pylist() == [
        *safe_cells,
        *expected_escapes.values(),
    ]


def test_write_csv_escapes_header_and_cells(tmp_path):
    frame = pd.DataFrame({"=name": ["\x1b[31m", "é"], "\x07": [-1 / 3, None]})
    write_csv(tmp_path / "table.csv", frame)
    rows = list(csv.reader((tmp_path / "table.csv").read_text("utf-8").splitlines()))
    assert rows == [["'=name", "\ufffd"], ["\ufffd[31m", "-0.333333"], ["é", ""]]
