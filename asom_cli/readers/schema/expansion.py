"""Text columns, and the columns that expand to a matrix: checkboxes, sets of items and vectors.

Each expander returns the (n_columns, n_rows) values, and the mask of the cells that do not fit the schema.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from asom_cli.numeric.arrays import Matrix, Vector
from asom_cli.readers.schema import lists
from asom_cli.readers.schema.cells import DistinctCells, encode_dictionary
from asom_cli.readers.schema.column import Column
from asom_cli.readers.schema.parsing import ColumnCells
from asom_cli.readers.schema.schema import ColumnSchema
from asom_cli.readers.table.table import Table


def read_text_column(table: Table, name: str) -> Column:
    codes, levels = encode_dictionary(table.get_text(name))
    return Column(name, "text", codes, levels.to_pylist(), row_numbers=table.row_numbers)


def _expand_binary(table: Table, column: ColumnCells, schema: ColumnSchema) -> tuple[Matrix, Vector]:
    text = read_text_column(table, column.name)
    tokens = np.array([level.lower().removesuffix(".0") for level in text.levels])
    is_checked = tokens == schema.tokens[0]
    is_unexpected = ~is_checked & ~np.isin(tokens, ["", "0"])
    return is_checked[None, text.values].astype(float), is_unexpected[text.values]


def _expand_items(table: Table, column: ColumnCells, schema: ColumnSchema) -> tuple[Matrix, Vector]:
    cell_lists, codes = _read_lists(
        table, column, partial(lists.split_items, separator=schema.item_separator)
    )
    matrix, is_unexpected = lists.build_indicators(cell_lists, schema.tokens)
    return matrix[:, codes], is_unexpected[codes]


def _expand_vectors(table: Table, column: ColumnCells, schema: ColumnSchema) -> tuple[Matrix, Vector]:
    cell_lists, codes = _read_lists(table, column, lists.split_vectors)
    matrix, is_unexpected = lists.build_vectors(cell_lists, schema.vector_length)
    return matrix[:, codes], is_unexpected[codes]


def _read_lists(
    table: Table, column: ColumnCells, split: Callable[[pa.Array], pa.Array]
) -> tuple[pa.Array, Vector]:
    """Return a column's lists, and each row's index into them."""
    if lists.is_list_column(column.cells):
        return column.cells.combine_chunks(), np.arange(len(table))
    cells = DistinctCells.from_column(table.get_text(column.name), [*column.missing_markers, "[]"])
    cell_lists = split(cells.texts)
    # Missing cells have the code -1, which selects this null list.
    return pa.concat_arrays([cell_lists, pa.nulls(1, cell_lists.type)]), cells.codes


EXPANDERS = {"binary": _expand_binary, "items": _expand_items, "vector": _expand_vectors}
