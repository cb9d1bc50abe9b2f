import uuid

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from tests.readers.opening import get_columns, read_input


@pytest.mark.parametrize("storage_type", [pa.uuid(), pa.binary(16)])
def test_read_parquet_converts_uuids_to_strings(tmp_path, storage_type):
    ids = [uuid.UUID(int=7**exponent) for exponent in (40, 41, 42)]
    arrow_table = pa.table({"id": pa.array([identifier.bytes for identifier in ids], storage_type)})
    pyarrow.parquet.write_table(arrow_table, tmp_path / "a.parquet")
    assert get_columns(read_input(tmp_path / "a.parquet")) == {"id": list(map(str, ids))}


def test_read_parquet_files_unifies_partition_schemas(tmp_path):
    directory = tmp_path / "sales.parquet"
    pd.DataFrame({"land": "Chile", "a": [1, 7]}).to_parquet(directory, partition_cols=["land"])
    pd.DataFrame({"land": "Peru", "a": [2.5, 1], "b": [0.5, 4]}).to_parquet(
        directory, partition_cols=["land"]
    )
    (directory / "_SUCCESS").touch()
    assert get_columns(read_input(directory)) == {
        "land": ["Chile", "Chile", "Peru", "Peru"],
        "a": [1, 7, 2.5, 1],
        "b": [None, None, 0.5, 4],
    }


def test_read_frame_declares_every_row_as_data():
    table = read_input(pd.DataFrame({"a": [1, 2, 3]}, index=pd.Index(["x", "y", "Total"], name="firm")))
    assert get_columns(table) == {"firm": ["x", "y", "Total"], "a": [1, 2, 3]}
    assert not table.may_have_totals
