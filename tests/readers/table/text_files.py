"""Helpers that write a text table and read it with the reader alone."""

from asom_cli.readers.options import FileLayout, FileOptions
from asom_cli.readers.table.delimited import read_delimited
from asom_cli.readers.table.row_profile import is_numeric


def read_content(directory, content, fitted_table=None, **keywords):
    """Read `content` as `fit` does, or as `predict` does after a fit on `fitted_table`."""
    path, options = directory / "table.csv", FileOptions(**keywords)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if fitted_table is not None:
        names = tuple(fitted_table.columns) if fitted_table.has_column_names else ()
        numeric_names = tuple(
            name for name in names if any(map(is_numeric, fitted_table.columns[name].to_pylist()))
        )
        layout = FileLayout(
            names,
            fitted_table.encoding,
            fitted_table.separator,
            None,
            numeric_names,
            fitted_table.header_checksums,
        )
        options = options.with_fitted_layout(layout)
    return read_delimited(path, options)


def get_columns(table):
    return {name: table.get_text(name).to_pylist() for name in table.columns}


def get_rows(table):
    return [list(row) for row in zip(*get_columns(table).values(), strict=True)]


def format_rows(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)
