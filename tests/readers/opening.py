"""Helpers that call the readers without preprocessing."""

from asom_cli.readers.formats import open_input
from asom_cli.readers.options import FileOptions


def read_input(source, fitted_layout=None, **option_values):
    """Return the content of `source` as `fit` reads it, or as `predict` does if `fitted_layout` is set."""
    options = FileOptions(**option_values)
    with open_input(
        source, options.with_fitted_layout(fitted_layout) if fitted_layout else options
    ) as content:
        return content


def read_content(path, content, fitted_layout=None, **option_values):
    """Write the text or bytes `content` to `path`, and read that file."""
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_input(path, fitted_layout, **option_values)


def get_columns(table):
    return {name: column.to_pylist() for name, column in table.columns.items()}
