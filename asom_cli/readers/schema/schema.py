"""The schema that `fit` infers from a table and stores, and that `predict` applies."""

from dataclasses import dataclass, field

from asom_cli.readers.options import FileLayout


@dataclass
class ColumnSchema:
    """How to parse one column."""

    name: str
    kind: str
    """One of "number", "date", "time", "text", "binary" (a token or nothing), "items" (a set per cell) and
    "vector" (a list of numbers per cell); or "code" and "other", which give no values."""
    locale: str | None = None
    """Either "point" or "comma" for numbers; "dmy", "mdy" or "ymd" for dates. None if the fitted file proved none."""
    unit: str | None = ""
    """The normalized unit, currency or "%". None if the model predates stored units."""
    max_magnitude: float = 0.0
    """The largest absolute value, which tells fractions from percentages in new rows."""
    scale_labels: dict[str, float] = field(default_factory=dict)
    """The numbers of worded scale points, such as {"Superb +3": 3}."""
    ignores_annotations: bool = False
    """Whether text around any number, such as the flag in "7.9 b", is ignored."""
    first_year: int | None = None
    """Two-digit years run from this year to 99 years later."""
    tokens: list[str] = field(default_factory=list)
    """The token that means 1 in a binary column, or the items that have an indicator column."""
    item_separator: str = ","
    vector_length: int = 0

    def get_column_names(self) -> list[str]:
        """Return the names of the typed columns that the cells expand to."""
        if self.kind == "items":
            return [f"{self.name}: {token}" for token in self.tokens]
        return [f"{self.name}[{index}]" for index in range(self.vector_length)] or [self.name]


@dataclass
class Schema:
    columns: list[ColumnSchema] = field(default_factory=list)
    layout: FileLayout = field(default_factory=FileLayout)
    missing_markers: list[str] = field(default_factory=list)
    header_row: int | None = None
    """The `header_row` option of a table without column names."""
    unnamed_column_count: int | None = None
    """The width of a table without column names, whose columns are matched by position."""

    @property
    def has_decimal_comma(self) -> bool:
        return {column.locale for column in self.columns if column.kind == "number"} == {"comma"}
