"""The options for reading and preprocessing a file. `asom fit` and a config's `dataset` share them."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


def _wrap_in_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


def _validate_transform(value: str) -> str:
    if not re.fullmatch(r"log|none|asinh(:(?=.*[1-9])\d{1,12}(\.\d{1,12})?)?", value):
        raise ValueError("a transform is log, asinh, none, or asinh with a cofactor, such as asinh:150")
    return value


type Columns = Annotated[list[str], BeforeValidator(_wrap_in_list)]
"""Each entry is a column's name or number, a pattern such as `q*`, or several of these with commas between."""
COLUMN_OPTIONS = (
    "label", "id", "use", "drop", "describe", "text", "keep", "category", "weight", "transform", "coordinates",
)  # fmt: skip


@dataclass(frozen=True)
class FileLayout:
    """What the reader determined about the fitted file. `predict` passes it back, so that it is not inferred again."""

    column_names: tuple[str, ...] = ()
    """The columns that the model needs. Empty if the fitted file had no header."""
    encoding: str | None = None
    separator: str | None = None
    is_compensated: bool | None = None
    """Whether the reader applied an FCS spillover matrix. None for other formats and for older models."""
    numeric_column_names: tuple[str, ...] = ()
    """Those of `column_names` that hold numbers, dates or times."""
    header_checksums: tuple[tuple[int, ...], ...] | None = None
    """For each row of the header block, the checksums of its non-empty cells. None for models before format 3."""
    is_transformed: bool | None = None
    """Whether the markers of an FCS file were already transformed. None for other formats and for older models."""


class FileOptions(BaseModel):
    """Every option has a default, which is inferred from the data."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    label: str | None = None
    id: str | None = None
    use: Columns = []
    drop: Columns = []
    describe: Columns = []
    text: Columns = []
    keep: Columns = []
    category: Columns = []
    weight: dict[str, Annotated[float, Field(ge=1e-6, le=1e6)]] = {}
    transform: dict[str, Annotated[str, AfterValidator(_validate_transform)]] = {}
    scaling: Literal["auto", "standard", "range", "none"] = "auto"
    row_scaling: Literal["none", "total", "zscore", "l2"] = "none"
    coordinates: Columns = []
    """The latitude and the longitude column, in degrees."""

    sheet: str | None = None
    header_row: int | None = Field(default=None, ge=0, le=1000)
    """Counted from 1; 0 for a table without column names."""
    separator: str | None = None
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    first_year: int | None = Field(default=None, ge=1700, le=2100)
    """Two-digit years run from this year to 99 years later."""
    missing: Annotated[list[str], BeforeValidator(_wrap_in_list)] = []
    no_compensation: bool = False

    _fitted_layout: FileLayout | None = None

    @property
    def fitted_layout(self) -> FileLayout | None:
        """The fitted file's layout during `predict`, and None during `fit`."""
        return self._fitted_layout

    def with_fitted_layout(self, layout: FileLayout) -> Self:
        options = self.model_copy()
        options._fitted_layout = layout
        return options
