"""Migrations from earlier formats, with one module per subject.

A step for an npz file modifies its stored form in place (see `storage.stored_form`), so it uses stored names only.
To convert a dict to a declared dataclass, replace it by `StoredObject(class_name, fields)`.
"""

from collections.abc import Callable
from typing import NamedTuple

from asom_cli.storage.migrations import diagnostics, estimators, preprocessors
from asom_cli.storage.stored_form import StoredContent


class Migration(NamedTuple):
    source_format: int
    file_name: str
    """The stored name of the file's declaration: "model.npz", "rows.npz" or "state.npz"."""
    step: Callable[[StoredContent], None]


MIGRATIONS = [
    Migration(1, "model.npz", estimators.separate_auto_from_som),
    Migration(1, "model.npz", estimators.convert_auto_to_rule),
    Migration(1, "model.npz", estimators.add_empty_alternatives),
    Migration(1, "model.npz", preprocessors.add_identity_transforms),
    Migration(2, "model.npz", estimators.remove_detached_model),
    Migration(2, "model.npz", preprocessors.convert_recipe_to_preprocessor),
    Migration(2, "rows.npz", preprocessors.remove_dataset_recipe),
    Migration(2, "model.npz", estimators.convert_auto_to_records),
    Migration(2, "model.npz", diagnostics.convert_confidence_to_record),
    Migration(2, "state.npz", diagnostics.convert_evidence_to_refits),
]
"""In order of application."""


def migrate_content(content: StoredContent, file_name: str, stored_format: int) -> None:
    """Migrate `content`, the stored form of a `file_name` of `stored_format`, to the current format."""
    for migration in MIGRATIONS:
        if migration.file_name == file_name and migration.source_format >= stored_format:
            migration.step(content)
