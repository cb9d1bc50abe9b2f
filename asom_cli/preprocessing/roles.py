"""The roles that the options assign to a table's columns."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import combinations

from asom_cli.errors import InputError
from asom_cli.preprocessing.dataset import Treatment
from asom_cli.readers.options import FileOptions
from asom_cli.readers.table.table import Table, compute_name_key

_EXCLUDING_OPTIONS = {
    "label": ("label", "only colours and scores"),
    "id": ("id", "carried through as text"),
    "describe": ("described", "--describe"),
    "drop": ("left out", "--drop"),
}
"""The treatment and reason of each option, in order of precedence where patterns overlap."""
_REQUESTING_OPTIONS = ("use", "text", "keep", "weight", "coordinates")
_SINGLE_OPTIONS = ("label", "id")
_LIST_OPTIONS = ("use", "drop", "describe", "text", "keep", "category", "weight", "coordinates")
_CONFLICTS = [
    *((requesting, excluding) for requesting in _REQUESTING_OPTIONS for excluding in _EXCLUDING_OPTIONS),
    *((option, "drop") for option in ("category", "describe", "label", "id")),
    *combinations(("text", "category", "transform", "coordinates"), 2),
]


@dataclass
class ColumnRoles:
    label: str | None
    id: str | None
    excluded: dict[str, Treatment]
    """The columns that are not features, whatever they hold."""
    dropped: set[str]
    unlisted: set[str]
    """The columns that --use omits."""
    text: list[str]
    category: set[str]
    keep: set[str]
    coordinates: list[str]
    requested: set[str]
    """The columns that some option requests as features, by name or by pattern."""
    named: set[str]
    """The columns that --use or --weight names exactly."""
    weights: dict[str, float]
    transforms: dict[str, str]
    named_transforms: set[str]
    """The columns that --transform names exactly."""


def assign_roles(table: Table, options: FileOptions) -> ColumnRoles:
    """Resolve the column options. An exact name overrides a pattern, and two conflicting names are an error."""
    user_drops = match_columns(table, options.drop, "--drop")
    named_transforms = _get_exact(match_columns(table, options.transform, "--transform"))
    options = _add_implied_options(table, options)
    matches = _match_options(table, options)
    exact = {option: _get_exact(names) for option, names in matches.items()} | {"transform": named_transforms}
    for first, second in _CONFLICTS:
        if conflicting := exact[first] & exact[second]:
            raise InputError(
                f"Column '{min(conflicting)}' is in both --{first} and --{second}. Name it in one option only."
            )
    if len(matches["coordinates"]) not in (0, 2):
        raise InputError(f"--coordinates takes two columns, LAT,LON, but got {len(matches['coordinates'])}.")

    exactly_requested = set().union(*(exact[option] for option in _REQUESTING_OPTIONS))
    # Where two patterns overlap, dropping wins over describing, so that excluded data is never shown.
    described = matches["describe"].keys() - (matches["drop"].keys() - exact["describe"])
    implied_names = {*table.implied_options.drop, *table.implied_options.describe} - user_drops.keys()
    implied_names -= exact["label"] | exact["id"]
    excluded: dict[str, Treatment] = {}
    for option, (treatment, reason) in reversed(_EXCLUDING_OPTIONS.items()):
        names = set((matches | {"describe": described})[option]) - exactly_requested
        excluded |= {name: Treatment(name, treatment, reason) for name in names}
    for name in implied_names & excluded.keys():
        excluded[name] = replace(excluded[name], reason="not a measurement in this format (--keep uses it)")
    dropped = {name for name in user_drops if name in excluded and excluded[name].treatment == "left out"}
    listed = matches["use"].keys() | matches["text"].keys() | matches["coordinates"].keys() | excluded.keys()
    unlisted = table.columns.keys() - listed if options.use else set()
    if weighted := unlisted & exact["weight"]:
        raise InputError(f"Column '{min(weighted)}' has a --weight, but is not in --use. Add it there.")
    excluded |= {name: Treatment(name, "left out", "not in --use") for name in unlisted}
    return ColumnRoles(
        label=next(iter(matches["label"]), None),
        id=next(iter(matches["id"]), None),
        excluded=excluded,
        dropped=dropped,
        unlisted=unlisted,
        text=[name for name in table.columns if name in matches["text"] and name not in excluded],
        category=set(matches["category"]),
        keep=set(matches["keep"]),
        coordinates=list(matches["coordinates"]),
        requested={name for option in ("use", "keep", "weight", "coordinates") for name in matches[option]},
        named=exact["use"] | exact["weight"],
        weights=_resolve_values(table, options.weight, "--weight"),
        transforms=table.implied_options.transform | _resolve_values(table, options.transform, "--transform"),
        named_transforms=named_transforms,
    )


def match_columns(table: Table, entries: Iterable[str], option: str) -> dict[str, bool]:
    """Return the columns that an option's entries select, each with whether it is named exactly."""
    matches: dict[str, bool] = {}
    for entry in entries:
        # A column's own name may contain a comma, a star or a bracket.
        for pattern in (
            [entry] if table.find_column(entry) else filter(None, map(str.strip, entry.split(",")))
        ):
            is_glob = not table.find_column(pattern) and bool({"*", "?", "["} & set(pattern))
            key = compute_name_key(pattern)
            if is_glob and (
                names := [name for name in table.columns if fnmatchcase(compute_name_key(name), key)]
            ):
                matches = dict.fromkeys(names, False) | matches
            else:
                matches[table.require_column(pattern, option)] = True
    return matches


def _match_options(table: Table, options: FileOptions) -> dict[str, dict[str, bool]]:
    """Return the result of `match_columns` for each option. --label and --id take one name, and no pattern."""
    lists = {
        option: match_columns(table, getattr(options, option), f"--{option}") for option in _LIST_OPTIONS
    }
    return lists | {
        option: {
            table.require_column(name, f"--{option}"): True
            for name in filter(None, [getattr(options, option)])
        }
        for option in _SINGLE_OPTIONS
    }


def _get_exact(matches: dict[str, bool]) -> set[str]:
    return {name for name, is_exact in matches.items() if is_exact}


def _add_implied_options(table: Table, options: FileOptions) -> FileOptions:
    """Add the roles that the format declares, for the columns that the user has neither named nor dropped."""
    implied, matches = table.implied_options, _match_options(table, options)
    # A pattern such as `*-A` does not request what the format excludes.
    assigned_names = set(matches["drop"]).union(*map(_get_exact, matches.values()))
    single_names = {
        option: getattr(options, option) or getattr(implied, option)
        for option in _SINGLE_OPTIONS
        if getattr(implied, option) not in assigned_names
    }
    name_lists = {
        option: [
            *getattr(options, option),
            *(name for name in getattr(implied, option) if name not in assigned_names),
        ]
        for option in ("drop", "describe")
    }
    return options.model_copy(update={**single_names, **name_lists})


def _resolve_values[Value](table: Table, values: dict[str, Value], option: str) -> dict[str, Value]:
    """Return an option's value per column. A name overrides a pattern, and otherwise a later entry an earlier one."""
    matches = [
        (is_exact, name, value)
        for entry, value in values.items()
        for name, is_exact in match_columns(table, [entry], option).items()
    ]
    return {name: value for _, name, value in sorted(matches, key=lambda match: match[0])}
