import numpy as np

from asom_cli.preprocessing.dataset import Dataset, create_features
from asom_cli.profiles import listing
from asom_cli.profiles.array_encoding import decode_array
from asom_cli.profiles.listing import select_listed_rows, serialize_rows
from asom_cli.profiles.variables import Variables
from asom_cli.readers.schema.column import Column

N_ROWS = 60_000


def test_select_listed_rows_includes_required_rows_outliers_and_every_group():
    groups, outlier_mask = np.zeros(N_ROWS, int), np.arange(N_ROWS) % 9999 == 1
    groups[-50:] = np.arange(1, 51)
    row_indices = select_listed_rows(np.arange(N_ROWS), groups, np.array([17, 18, 19]), outlier_mask)
    assert {17, 18, 19, *np.flatnonzero(outlier_mask)} <= set(row_indices) and len(
        set(groups[row_indices])
    ) == 51
    assert 20_000 <= len(row_indices) < 20_100


def test_select_listed_rows_shrinks_subsample_instead_of_truncating_ids():
    ids = np.array([f"{row:0200}" for row in range(N_ROWS)])
    row_indices = select_listed_rows(ids, np.zeros(N_ROWS, int), np.array([0]), None)
    serialized_rows = serialize_rows(Variables(N_ROWS), ids, row_indices, np.array([], int))
    assert (
        serialized_rows["ids"] == ids[row_indices].tolist()
        and len("".join(serialized_rows["ids"])) < 1_010_000
    )


def test_serialize_rows_keeps_label_and_top_columns_above_cell_limit(monkeypatch):
    monkeypatch.setattr(listing, "MAX_CELLS", 9)
    X, ids = np.arange(12.0).reshape(3, 4), np.arange(3)
    text = Column("review", "text", np.array([1, 0, 1]), ["very " * 99, "a\n  b"], is_free_text=True)
    data = Dataset("", X, create_features("abcd"), ids, np.array([0, 1, 0]), ["x", "y"], described=[text])
    serialized_rows = serialize_rows(Variables.from_dataset(data), ids, ids, np.array([4, 5, 3, 1, 0, 2]))
    assert [column["name"] for column in serialized_rows["columns"]] == ["b", "d", "class"]
    assert decode_array(serialized_rows["cells"]).tolist() == [[1, 5, 9], [3, 7, 11], [0, 1, 0]]
    assert serialized_rows["hidden_columns"] == 2
    assert serialized_rows["texts"] == ["a b", ("very " * 32)[:159] + "…", "a b"]
