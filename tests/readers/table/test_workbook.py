import openpyxl

from asom_cli.readers.options import FileLayout, FileOptions
from asom_cli.readers.table.workbook import read_workbook
from tests.readers.table.text_files import get_columns


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def test_read_workbook_joins_header_block_and_skips_title_and_footer(tmp_path):
    header = [["Harvest"], [], [None, "north", "south"], [None, 2020, 2020], ["farm", "rye", "rye"]]
    rows = [*header, *([f"f{index}", index, 7] for index in range(9)), [], ["Source: census"]]
    table = read_workbook(write_workbook(tmp_path / "book.xlsx", data=rows), FileOptions())
    assert list(table.columns) == ["farm", "north 2020 rye", "south 2020 rye"]
    assert table.row_numbers.tolist() == list(range(6, 15))


def test_predict_selects_sheet_with_fitted_columns(tmp_path):
    path = write_workbook(tmp_path / "book.xlsx", cover=[["Read", "me"]] * 30, data=[["b", "a"], [1, None]])
    table = read_workbook(path, FileOptions().with_fitted_layout(FileLayout(("a", "b"))))
    assert get_columns(table) == {"b": ["1"], "a": [""]}
