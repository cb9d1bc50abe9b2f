"""Orange's headers, which declare each column's type and role: in two rows below the names, or as name prefixes."""

import re
from dataclasses import replace

import pyarrow.compute as pc

from asom_cli.readers.table.header import Header
from asom_cli.readers.table.row_profile import Rows
from asom_cli.readers.table.table import ImpliedOptions, Table

_TYPES = {"c": "continuous", "d": "discrete", "s": "string", "t": "time"}
_ROLES = {"c": "class", "m": "meta", "i": "ignore", "w": "weight"}
_PREFIXES = _ROLES | {letter.upper(): name for letter, name in _TYPES.items()}
_KINDS = {"continuous": "number", "discrete": "text", "string": "text"}
_PREFIXED_NAME = re.compile(r"(?:([cmi]?[CDST]|[CDST]?[cmi])#(?=[^\W\d]))?(.*)", re.DOTALL)
_ATTRIBUTE = re.compile(r"(\\ |\S)+=(\\ |\S)*")


def parse_orange_header(head: Rows) -> Header | None:
    """Return the Orange header in the first rows of the file, or None if there is none."""
    names = head.get(1, [])
    type_cells, role_cells = (
        (head.get(row_number, []) + [""] * len(names))[: len(names)] for row_number in (2, 3)
    )
    # A discrete type may be written as the list of its values.
    types = ["discrete" if " " in cell else _TYPES.get(cell, cell) for cell in type_cells]
    roles = [{_ROLES.get(flag, flag) for flag in _ATTRIBUTE.sub("", cell).split()} for cell in role_cells]
    is_valid = set(types) <= {"", *_TYPES.values()} and set().union(*roles) <= set(_ROLES.values())
    # Single letters and phrases also occur as data, so a keyword must confirm them.
    has_type_keyword = any(map({*_TYPES, *_TYPES.values()}.__contains__, type_cells))
    has_role_keyword = not set(role_cells).isdisjoint(_ROLES.values())
    if is_valid and (has_role_keyword or (has_type_keyword and all(types) and "" in role_cells)):
        declarations = [flags | {type_name} for type_name, flags in zip(types, roles, strict=True)]
        return Header(names, range(1, 4), declarations)
    matches = list(filter(None, map(_PREFIXED_NAME.fullmatch, names)))
    declarations = [{_PREFIXES[letter] for letter in match[1] or ""} for match in matches]
    return Header([match[2] for match in matches], range(1, 2), declarations) if any(declarations) else None


def apply_declarations(table: Table, declarations: dict[str, set[str]]) -> Table:
    """Return `table` with the kinds and implied options of `declarations`, which maps column names to keywords."""

    def select_names(*keywords: str) -> list[str]:
        return [
            name
            for name, declared_keywords in declarations.items()
            if declared_keywords.intersection(keywords)
        ]

    kinds = {name: kind for keyword, kind in _KINDS.items() for name in select_names(keyword)}
    # A continuous class is a regression target, which cannot serve as class labels.
    label = next((name for name in select_names("class") if kinds.get(name) != "number"), None)
    dropped_names = select_names("ignore")
    described_names = [
        name for name in select_names("class", "meta", "weight") if name not in (label, *dropped_names)
    ]
    # Orange writes a missing value as `?` in columns of any type.
    columns = {name: pc.replace_substring_regex(table.columns[name], r"^\?$", "") for name in kinds}
    implied_options = ImpliedOptions(label=label, drop=dropped_names, describe=described_names)
    return replace(table, columns=table.columns | columns, kinds=kinds, implied_options=implied_options)
