"""The data files of SOM_PAK and the SOM Toolbox: the dimension, then lines of that many numbers and any labels."""

import re
from itertools import filterfalse, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa

from asom_cli.errors import InputError
from asom_cli.readers.limits import MAX_CLASSES, check_shape
from asom_cli.readers.table.table import ImpliedOptions, Table, format_skipped_note, make_unique_names

_DIMENSION = re.compile(r"(\d{1,6})(\s+(hexa|rect)\b.*)?")
_COMPONENT = re.compile(r"[-+.\d][-+.\deE]*|x|NaN")
_QUALIFIER = re.compile(r"(weight|fixed)=")


def detect_som_pak_dimension(lines: list[str]) -> int | None:
    """Return the number of components that the first `lines` declare, if most data rows have that many."""
    rows = [line.strip() for line in lines if line.strip() and not line.startswith("#")][:10]
    names = _parse_declared_names(lines, "#n")
    declaration = _DIMENSION.fullmatch("".join(rows[:1]))
    dimension = int(declaration[1]) if declaration else len(names)
    is_complete = [
        len(list(filter(_COMPONENT.fullmatch, row.split()[:dimension]))) == dimension
        for row in rows[bool(declaration) :]
    ]
    return dimension if (dimension > 1 or names) and 2 * sum(is_complete) > len(is_complete) else None


def read_som_pak(path: Path, text: str, dimension: int) -> Table:
    lines = text.splitlines()
    check_shape(path, len(lines), dimension)
    rows = {line_number: cells for line_number, line in enumerate(lines, 1) if (cells := line.split())}
    comments = {
        line_number: rows.pop(line_number)
        for line_number in list(rows)
        if rows[line_number][0].startswith("#")
    }
    if _DIMENSION.fullmatch(" ".join(rows[min(rows)])) and (dimension > 1 or rows[min(rows)] == ["1"]):
        del rows[min(rows)]
    notes = format_skipped_note(
        [line_number for line_number, row in comments.items() if row[0] not in ("#n", "#l")], "as comments"
    )
    if line_number := next((line_number for line_number, row in rows.items() if len(row) < dimension), None):
        raise InputError(
            f"Row {line_number:,} of {path} has {len(rows[line_number])} of the {dimension} components. "
            "Write x for a missing component."
        )
    components = [
        ["" if cell == "x" else cell for cell in column] for column in zip(*rows.values(), strict=False)
    ]
    row_labels = [list(filterfalse(_QUALIFIER.match, row[dimension:])) for row in rows.values()]
    if sum(map(len, row_labels)) < sum(map(len, rows.values())) - dimension * len(rows):
        notes.append("The qualifiers weight= and fixed= are ignored: every row has weight 1.")
    check_shape(path, len(rows), max(map(len, row_labels)))
    label_columns = list(zip_longest(*row_labels, fillvalue=""))
    component_names = (_parse_declared_names(lines, "#n") + [""] * dimension)[:dimension]
    label_names = (_parse_declared_names(lines, "#l") + ["label"] * len(label_columns))[: len(label_columns)]
    names = make_unique_names(component_names + label_names)
    columns = [pa.chunked_array([cells], pa.string()) for cells in [*components[:dimension], *label_columns]]
    implied_options = _assign_label_roles(names[dimension:], label_columns)
    return Table(
        path,
        dict(zip(names, columns, strict=True)),
        notes,
        " ",
        np.array(list(rows)),
        implied_options=implied_options,
    )


def _assign_label_roles(names: list[str], columns: list[tuple[str, ...]]) -> ImpliedOptions:
    """Use the first label column as the id if its values are unique, or else as the class. Describe the others."""
    if columns and len(set(columns[0])) == len(columns[0]):
        return ImpliedOptions(id=names[0], describe=names[1:])
    if columns and len(set(columns[0])) <= MAX_CLASSES:
        return ImpliedOptions(label=names[0], describe=names[1:])
    return ImpliedOptions(describe=names)


def _parse_declared_names(lines: list[str], keyword: str) -> list[str]:
    """Return the names on the SOM Toolbox line `keyword`: #n for components, or #l for labels."""
    return next((line.split()[1:] for line in lines[:1000] if line.split(maxsplit=1)[:1] == [keyword]), [])
