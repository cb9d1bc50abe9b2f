"""A table's typed columns, built from its cells and their schemas in the same way for `fit` and `predict`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from asom_cli.numeric.arrays import Vector
from asom_cli.readers.limits import check_shape
from asom_cli.readers.schema.column import Column
from asom_cli.readers.schema.expansion import EXPANDERS, read_text_column
from asom_cli.readers.schema.parsing import ColumnCells
from asom_cli.readers.schema.scalars import ScalarColumn
from asom_cli.readers.schema.schema import ColumnSchema
from asom_cli.readers.table.table import Table


@dataclass
class TypedTable:
    table: Table
    schemas: dict[str, ColumnSchema]
    columns: dict[str, list[Column]]
    """The typed columns of each schema: one, or one per item or vector element, or none."""
    unexpected_masks: dict[str, Vector] = field(default_factory=dict)
    """By column name, the mask of the cells that do not fit the schema."""
    notes: dict[str, str] = field(default_factory=dict)
    """By column name."""
    skipped_indices: list[int] = field(default_factory=list)
    """The indices, among the file's data rows, of the totals that `table` lacks."""

    @classmethod
    def from_scalars(cls, table: Table, schemas: list[ColumnSchema], scalars: list[ScalarColumn]) -> Self:
        """Return the table with its scalar and text columns. `expand_columns` adds the others."""
        typed_table = cls(
            table, {schema.name: schema for schema in schemas}, {schema.name: [] for schema in schemas}
        )
        for scalar in scalars:
            name, kind, is_percent = scalar.schema.name, scalar.schema.kind, scalar.schema.unit == "%"
            typed_table.columns[name] = [Column(name, kind, scalar.values, [], is_percent, table.row_numbers)]
            typed_table.unexpected_masks[name] = scalar.invalid_mask
        for schema in typed_table.select_schemas("text"):
            typed_table.columns[schema.name] = [read_text_column(table, schema.name)]
        return typed_table

    def expand_columns(self, cells: dict[str, ColumnCells]) -> None:
        """Build the numeric columns of the binary, items and vector schemas."""
        for schema in self.select_schemas(*EXPANDERS):
            names = schema.get_column_names()
            check_shape(self.table.path, len(self.table), len(names))
            expand = EXPANDERS[schema.kind]
            matrix, self.unexpected_masks[schema.name] = expand(self.table, cells[schema.name], schema)
            self.columns[schema.name] = [
                Column(name, "number", row, row_numbers=self.table.row_numbers)
                for name, row in zip(names, matrix, strict=True)
            ]

    def select_schemas(self, *kinds: str) -> list[ColumnSchema]:
        return [schema for schema in self.schemas.values() if schema.kind in kinds]

    def find_unexpected_cells(self, *kinds: str) -> list[tuple[ColumnSchema, Vector]]:
        """Return the schemas of `kinds` that some cells do not fit, each with the mask of those cells."""
        masks = ((schema, self.unexpected_masks[schema.name]) for schema in self.select_schemas(*kinds))
        return [(schema, mask) for schema, mask in masks if mask.any()]

    def get_columns(self, names: Iterable[str]) -> dict[str, Column]:
        """Return the typed columns of the table's columns `names`, by their own names."""
        return {column.name: column for name in names for column in self.columns[name]}
