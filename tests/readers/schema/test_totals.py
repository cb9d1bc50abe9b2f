import numpy as np
import pytest

from tests.preprocessing.tables import load_frame
from tests.readers.cells import format_csv, get_column_values

SALES = np.random.default_rng(0).uniform(10, 99, (12, 3)).round(1)
ROWS = [[f"shop {number}", *row] for number, row in enumerate(SALES.tolist())]
HEADER = ["shop", "a", "b", "c"]


def read_ids(read, rows):
    data = read(format_csv([HEADER, *rows]), id="shop")
    assert len(data.ids) == len(data.cells) == len(data.X)
    return data.ids.tolist(), [note for note in data.notes if "totals" in note]


@pytest.mark.parametrize("index", [0, 5, 12])
@pytest.mark.parametrize("name", ["Total", "World", "合計", ""])
def test_find_totals_detects_sum_row_at_any_index_with_any_label(read, index, name):
    ids, notes = read_ids(read, [*ROWS[:index], [name, *SALES.sum(axis=0).round(1)], *ROWS[index:]])
    assert ids == [row[0] for row in ROWS]
    assert f"row {index + 2}," in notes[0]


@pytest.mark.parametrize("name", ["Gesamtschule", "Total", "Average", "Sum Shop"])
def test_find_totals_ignores_label_without_numeric_proof(read, name):
    assert read_ids(read, [*ROWS, [name, 20.5, 80.5, 33.5]]) == ([*(row[0] for row in ROWS), name], [])


def test_find_totals_detects_subtotals_totals_with_rate_and_means(read):
    north, south = ["North total", *SALES[:5].sum(axis=0)], ["Subtotal", *SALES[5:].sum(axis=0)]
    total_row = ["Grand total", *SALES[:, :2].sum(axis=0), 0.37]
    assert len(read_ids(read, [*ROWS[:5], north, *ROWS[5:], south, total_row])[0]) == 12
    assert len(read_ids(read, [*ROWS, total_row, ["Average", *SALES.mean(axis=0).round(1)]])[0]) == 12


def test_find_totals_accepts_label_in_numeric_column(read):
    assert (
        get_column_values(read(format_csv([HEADER[1:], *SALES, ["Total", *SALES.sum(axis=0)[1:]]])))["a"]
        == SALES[:, 0].tolist()
    )


@pytest.mark.parametrize("seed", range(20))
def test_find_totals_keeps_rows_with_category_named_average(read, seed):
    rng = np.random.default_rng(seed)
    grades = rng.choice(["Poor", "Average", "Good"], 15)
    assert read_ids(read, [[grade, *rng.integers(1, 6, 3)] for grade in grades])[0] == grades.tolist()


@pytest.mark.parametrize(
    "row", [["Total Widgets", 12.5, 40.5, 1], ["Total Widgets", "", "", 1], ["Total", 66, 5, 7]]
)
def test_find_totals_requires_proof_from_most_columns(read, row):
    rows = [[f"firm {index}", index, 50 + index % 5, int(index == 3)] for index in range(12)]
    assert read_ids(read, [*rows, row])[0][-1] == row[0]


def test_rows_after_skipped_total_keep_their_index_and_number(read):
    data = read(format_csv([HEADER[1:], *SALES[:4], SALES.sum(axis=0), *SALES[4:]]))
    assert data.row_indices.tolist() == [*range(4), *range(5, 13)]
    assert data.ids.tolist() == [*range(1, 5), *range(6, 14)]


def test_dataframe_keeps_row_of_totals():
    assert len(load_frame(dict(zip("abc", np.vstack([SALES, SALES.sum(axis=0)]).T, strict=True))).ids) == 13
