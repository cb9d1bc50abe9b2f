"""Which columns become features, free text, the id or descriptions, given the options and the columns' contents."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from asom_cli.errors import InputError
from asom_cli.preprocessing.categories import MAX_CATEGORIES, compute_natural_sort_key
from asom_cli.preprocessing.dataset import Treatment
from asom_cli.preprocessing.encoders import Encoder, SphericalEncoder
from asom_cli.preprocessing.identifiers import is_row_id_name
from asom_cli.preprocessing.roles import ColumnRoles
from asom_cli.preprocessing.usability import choose_encoder, estimate_words_per_row
from asom_cli.readers.options import FileOptions
from asom_cli.readers.schema.column import Column
from asom_cli.readers.schema.table_inference import infer_schema
from asom_cli.readers.schema.typed_table import TypedTable

_MIN_WORDS = 2.5
_WORDS_PER_COLUMN = 4
_MAX_COLUMNS_BESIDE_TEXT = 5
_MAX_ID_CANDIDATES = 20
_UNUSABLE_KINDS = {
    "code": "codes that mix digits and letters (--category uses them)",
    "other": "its cells are not numbers, dates, text or simple lists",
}
_LIST_KINDS = {
    "items": ("category", "a binary feature for each of {} items"),
    "vector": ("number", "a vector of {}"),
}


@dataclass
class ColumnSelection:
    treatments: dict[str, Treatment] = field(default_factory=dict)
    encoders: dict[str, list[Encoder]] = field(default_factory=dict)
    """By the name of the table's column."""
    text_names: list[str] = field(default_factory=list)
    id_name: str | None = None

    @property
    def sorted_encoders(self) -> list[Encoder]:
        """In the order of their names, so that moving a column in the file cannot change a result."""
        encoders = [encoder for column_encoders in self.encoders.values() for encoder in column_encoders]
        return sorted(encoders, key=lambda encoder: compute_natural_sort_key(encoder.name))

    def get_names(self, *treatments: str) -> list[str]:
        return [name for name, treatment in self.treatments.items() if treatment.treatment in treatments]


def select_columns(typed: TypedTable, roles: ColumnRoles, options: FileOptions) -> ColumnSelection:
    selection = ColumnSelection(text_names=list(roles.text))
    for name, columns in typed.columns.items():
        if name in roles.excluded or name in roles.text:
            continue
        is_requested_text = name in roles.named and len(columns) == 1 and _is_free_text(columns[0])
        is_forced = (
            name in roles.keep or name in roles.category or (name in roles.named and not is_requested_text)
        )
        encoders, selection.treatments[name] = _choose_encoders(typed, name, is_forced)
        if encoders:
            selection.encoders[name] = encoders
        elif is_requested_text:
            selection.text_names.append(name)
    if roles.coordinates:
        _combine_coordinates(selection, typed, *roles.coordinates)
    selection.text_names = selection.text_names or _find_main_text(selection, typed)
    if selection.text_names:
        _prioritize_text(selection, roles.requested)
    selection.id_name = roles.id or _find_id(selection, typed, roles, options)
    for name in selection.get_names("id", "text"):
        selection.treatments[name] = replace(selection.treatments[name], treatment="left out")
    selection.treatments |= roles.excluded
    if selection.id_name and not roles.id:
        treatment = selection.treatments[selection.id_name]
        reason = "named like an id" if options.use else treatment.reason
        selection.treatments[selection.id_name] = Treatment(treatment.name, "id", reason)
    return selection


def _choose_encoders(typed: TypedTable, name: str, is_forced: bool) -> tuple[list[Encoder], Treatment]:
    kind, columns = typed.schemas[name].kind, typed.columns[name]
    if kind in _UNUSABLE_KINDS:
        return [], Treatment(name, "left out", _UNUSABLE_KINDS[kind])
    choices = [choose_encoder(column, is_forced or kind in _LIST_KINDS) for column in columns]
    encoders = [encoder for encoder, _ in choices if encoder]
    if kind in _LIST_KINDS and encoders:
        treatment, reason = _LIST_KINDS[kind]
        return encoders, Treatment(name, treatment, reason.format(len(encoders)))
    return encoders, replace(choices[0][1], name=name)


def _combine_coordinates(
    selection: ColumnSelection, typed: TypedTable, latitude: str, longitude: str
) -> None:
    for name, role, limit in ((latitude, "latitude", 90), (longitude, "longitude", 360)):
        if (
            typed.schemas[name].kind != "number"
            or not np.fmax.reduce(np.abs(typed.columns[name][0].values)) <= limit
        ):
            raise InputError(
                f"--coordinates takes LAT,LON in degrees, but the {role} '{name}' is not numbers within ±{limit}."
            )
        selection.treatments[name] = Treatment(name, role, "a point on the sphere")
    selection.encoders |= {latitude: [SphericalEncoder(latitude, longitude)], longitude: []}


def _is_free_text(column: Column) -> bool:
    is_varied = len(column.levels) > min(MAX_CATEGORIES, len(column.values) / 2)
    return column.kind == "text" and is_varied and estimate_words_per_row(column) >= _MIN_WORDS


def _find_main_text(selection: ColumnSelection, typed: TypedTable) -> list[str]:
    """Return the free-text columns, if the table has little else."""
    encoder_count = len(selection.sorted_encoders)
    if encoder_count > _MAX_COLUMNS_BESIDE_TEXT:
        return []
    unused_columns = (typed.columns[name][0] for name in selection.get_names("text", "id"))
    word_counts = {
        column.name: estimate_words_per_row(column) for column in unused_columns if column.kind == "text"
    }
    names = [name for name in word_counts if word_counts[name] >= _MIN_WORDS]
    return names if sum(word_counts[name] for name in names) >= _WORDS_PER_COLUMN * encoder_count else []


def _prioritize_text(selection: ColumnSelection, requested_names: set[str]) -> None:
    """Make the other columns descriptions unless they are requested: a single rating would outweigh every topic."""
    for name in selection.encoders.keys() - requested_names:
        selection.treatments[name] = Treatment(name, "described", "the text decides (--use adds it)")
        del selection.encoders[name]
    selection.treatments |= {name: Treatment(name, "words", "tf-idf") for name in selection.text_names}


def _find_id(
    selection: ColumnSelection, typed: TypedTable, roles: ColumnRoles, options: FileOptions
) -> str | None:
    """Return the first column detected as an id, or None if the user dropped it.

    A dropped id is never replaced by a later column, which may be as sensitive. With --use, only a name proves an id.
    """
    table = replace(typed.table, may_have_totals=False)
    candidates = [
        name
        for name in table.columns
        if (name in selection.treatments and selection.treatments[name].treatment == "id")
        or name in roles.dropped
        or name in roles.unlisted
    ]
    if options.use:
        candidates = list(filter(is_row_id_name, candidates))
    # Dropped columns are parsed only while a later column could still become the id.
    while candidates and candidates[-1] in roles.dropped:
        candidates.pop()
    for name in candidates[:_MAX_ID_CANDIDATES]:
        if name in selection.treatments:
            return name
        with suppress(InputError):
            if (
                _choose_encoders(infer_schema(table, options, [name]), name, is_forced=False)[1].treatment
                == "id"
            ):
                return None if name in roles.dropped else name
    return None
