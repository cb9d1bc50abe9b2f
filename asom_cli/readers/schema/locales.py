"""Choosing each column's decimal mark and date order. A cell with two possible values is an error."""

import re
from collections.abc import Iterable

from asom_cli.errors import InputError
from asom_cli.readers.schema.parsing import Candidates, ColumnCells

LOCALE_OPTIONS = {"number": "decimal", "date": "dates"}
_CUSTOMARY_SIGNS = {"comma": ",", "point": "[.$£]"}
_AMBIGUITIES = {
    "number": "its mark may precede decimals or group thousands",
    "date": "its field order is ambiguous",
}


def find_proven_locale(columns: Iterable[Candidates]) -> str | None:
    """Return the locale that a table's columns of one kind prove, if they agree."""
    proven = {column.best_locales[0] for column in columns if len(column.best_locales) == 1} - {""}
    return min(proven) if len(proven) == 1 else None


def choose_locale(candidates: Candidates, table_locale: str | None, default_locale: str | None) -> str | None:
    """Return the column's locale, or None if the evidence leaves several.

    The evidence is, in order: the column's cells, the table's other columns or the user's option (`table_locale`),
    and the fitted file or the separator (`default_locale`).
    """
    preferred_locales = (find_proven_locale([candidates]), table_locale, default_locale)
    return next((locale for locale in preferred_locales if locale in candidates.best_locales), None)


def reject_ambiguous_cells(
    column: ColumnCells, kind: str, candidates: Candidates, locale: str, *alternatives: str | None
) -> None:
    """Raise InputError if a cell has one value under `locale`, and another under one of `alternatives`."""
    for alternative in filter(None, alternatives):
        if (index := candidates.find_difference(locale, alternative)) is not None:
            choices = sorted({*candidates.best_locales, alternative})
            raise InputError(
                f"has {column.cells[index].as_py().strip()!r}, and {_AMBIGUITIES[kind]}. Specify "
                + " or ".join(f"--{LOCALE_OPTIONS[kind]} {choice}" for choice in choices)
            )


def get_separator_locale(separator: str | None) -> str:
    return "comma" if separator == ";" else "point"


def get_customary_locale(column: ColumnCells, candidates: Candidates, separator: str | None) -> str | None:
    """Return "comma" for an ambiguous comma among semicolons, and "point" for a point, dollar or pound elsewhere."""
    if "point" not in candidates.values or (index := candidates.find_difference("point", "comma")) is None:
        return None
    locale = get_separator_locale(separator)
    return locale if re.search(_CUSTOMARY_SIGNS[locale], column.cells[index].as_py()) else None
