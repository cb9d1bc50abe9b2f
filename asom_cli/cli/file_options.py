"""The options that commands share. Those about a file are fields of `FileOptions` under the same names."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Option
lazy from pydantic import ValidationError

from asom_cli.errors import InputError
lazy from asom_cli.readers.options import FileOptions

type Command = Callable[..., None]

_EXAMPLES = {"weight": "2", "transform": "log"}


def _create_column_option(text: str, metavar: str | None = "COLUMN") -> Any:
    return Option(help=text, metavar=metavar, rich_help_panel="Columns")


def _create_reading_option(text: str, **settings: Any) -> Any:
    return Option(help=text, rich_help_panel="Reading the file (rarely needed)", **settings)


File = Annotated[
    Path,
    Argument(
        metavar="FILE",
        help="A table (CSV, xlsx, Parquet, JSON Lines, SPSS, Stata, ARFF, FCS, SOM_PAK, npy), a sparse matrix (LIBSVM, "
        "Matrix Market, npz), or a directory of text, sound, WFDB, FCS or 10x files. It may be a .gz or .zip file.",
    ),
]

Jobs = Annotated[int | None, Option(min=1, help="Cores to use in all.", show_default="all")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print no summary or warnings.")]


def _declare_column_options(
    label: Annotated[
        list[str] | None, _create_column_option("Known classes. They only colour and score.")
    ] = None,
    use: Annotated[
        list[str] | None, _create_column_option("Use only these, such as age,income or 'q*'.", "COLUMNS")
    ] = None,
    drop: Annotated[
        list[str] | None,
        _create_column_option("Exclude these from every result but the table's copy.", "COLUMNS"),
    ] = None,
    describe: Annotated[
        list[str] | None, _create_column_option("Show these per cluster, but do not use them.", "COLUMNS")
    ] = None,
    text: Annotated[
        list[str] | None, _create_column_option("Cluster by the words in these.", "COLUMNS")
    ] = None,
    keep: Annotated[
        list[str] | None,
        _create_column_option(
            "Use these as numbers although they look like ids or have annotations.", "COLUMNS"
        ),
    ] = None,
    category: Annotated[
        list[str] | None, _create_column_option("Treat these as categorical.", "COLUMNS")
    ] = None,
    weight: Annotated[
        list[str] | None, _create_column_option("Multiply a column's features.", "COLUMN=2")
    ] = None,
    transform: Annotated[
        list[str] | None,
        _create_column_option("log, asinh or none, in place of the automatic choice.", "COLUMN=log"),
    ] = None,
    scaling: Annotated[
        Literal["auto", "standard", "range", "none"],
        _create_column_option("standard gives z-scores, range gives 0 to 1.", None),
    ] = "auto",
    row_scaling: Annotated[
        Literal["none", "total", "zscore", "l2"],
        _create_column_option("Scale each row's numbers first, to compare proportions or shapes.", None),
    ] = "none",
    coordinates: Annotated[
        list[str] | None, _create_column_option("Treat these degrees as points on the globe.", "LAT,LON")
    ] = None,
    no_compensation: Annotated[
        bool,
        Option("--no-compensation", help="Do not apply an FCS spillover matrix.", rich_help_panel="Columns"),
    ] = False,
) -> None:
    """Declare the options of `fit` alone. Only the signature is used."""


def _declare_reading_options(
    id: Annotated[
        list[str] | None, _create_column_option("Names the rows in the output, in place of row numbers.")
    ] = None,
    sheet: Annotated[
        str | None, _create_reading_option("The workbook's sheet, or the zip's file.", metavar="NAME")
    ] = None,
    header_row: Annotated[
        int | None, _create_reading_option("The row of column names; 0 if there is none.", min=0, max=1000)
    ] = None,
    separator: Annotated[
        str | None, _create_reading_option("One character, 'tab' or 'space'.", metavar="CHAR")
    ] = None,
    encoding: Annotated[
        str | None,
        _create_reading_option("Such as cp1251, if the detected encoding is wrong.", metavar="NAME"),
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, _create_reading_option("The decimal mark, if 1.234 is ambiguous.")
    ] = None,
    dates: Annotated[
        Literal["dmy", "mdy", "ymd"] | None,
        _create_reading_option("The field order, if 01/02/24 is ambiguous."),
    ] = None,
    first_year: Annotated[
        int | None,
        _create_reading_option("The earliest year that a two-digit year can mean.", metavar="YEAR"),
    ] = None,
    missing: Annotated[
        list[str] | None, _create_reading_option("A missing-value marker; repeatable.", metavar="TEXT")
    ] = None,
) -> None:
    """Declare the options for reading any file. Only the signature is used."""


def _add_options(*groups: Command) -> Callable[[Command], Command]:
    """Return a decorator that adds the groups' parameters for typer. `build_file_options` collects them."""
    added_parameters = {
        name: option for group in groups for name, option in inspect.signature(group).parameters.items()
    }

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**values: Any) -> None:
            command(**{name: value for name, value in values.items() if name not in added_parameters})

        parameters = [*inspect.signature(command).parameters.values(), *added_parameters.values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


with_file_options = _add_options(_declare_column_options, _declare_reading_options)
with_reading_options = _add_options(_declare_reading_options)


def build_file_options(context: Context) -> FileOptions:
    values = {
        name: value
        for name in FileOptions.model_fields
        if (value := context.params.get(name)) not in (None, (), [])
    }
    for name in values.keys() & {"label", "id"}:
        if len(values[name]) > 1:
            raise InputError(
                f"--{name} is given {len(values[name])} times, and takes one column. "
                "To show further columns without using them, name them in --describe."
            )
        values[name] = values[name][0]
    for name in values.keys() & {"weight", "transform"}:
        values[name] = dict(_parse_assignment(name, text) for text in values[name])
    try:
        return FileOptions(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ")
        raise InputError(
            f"--{str(problem['loc'][0]).replace('_', '-')} cannot be '{problem['input']}': {reason}."
        ) from error


def _parse_assignment(option: str, text: str) -> tuple[str, str]:
    columns, _, value = text.rpartition("=")
    if not columns.strip():
        raise InputError(f"--{option} takes COLUMN=VALUE, such as income={_EXAMPLES[option]}, not '{text}'.")
    return columns.strip(), value.strip()


def limit_cores(jobs: int | None) -> None:
    """Set the thread count that pyarrow and the numeric libraries read on import."""
    if jobs:
        os.environ["OMP_NUM_THREADS"] = str(jobs)
