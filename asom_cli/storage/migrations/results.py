"""Migrate result files (`manifest.json`, `map.json` and the CSV tables) to the latest format on reading."""

import re
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from asom_cli.errors import InputError
from asom_cli.profiles.array_encoding import encode_array

LATEST_FORMAT = 3

_FORMAT_1_KIND_BY_SUFFIX = {" (days since 1970)": "date", " (hours since midnight)": "time"}
"""Format 1 encodes the kind of a variable as a suffix of its name."""
_FORMAT_2_COLUMN_CHANGES = {
    "verdict.csv": ("detectable", ["low", "high"]),
    "ttest.csv": ("detectable", ["low", "high"]),
    "accuracy.csv": ("above_chance", ["ari", "nmi"]),
    "sweep-summary.csv": ("repeats", ["ari", "nmi"]),
    "folds.csv": ("repeat", []),
    "sweep.csv": ("repeat", []),
}
"""For each table, the column that format 2 added and the columns that it redefined."""
_FORMAT_3_FOLD_COLUMNS = ["pooled_ari", "pooled_nmi", "pooled_p"]
"""The columns that format 3 added to `folds.csv` and `sweep.csv`."""
_FORMAT_2_SAMPLE_COUNT = re.compile(r"(?<=\d) objects(?=, [\d,]+ features, )")


def check_format(content: dict[str, Any], path: Path) -> None:
    """Raise InputError unless `content`, read from `path`, has a supported "format" value."""
    if content.get("format") not in range(1, LATEST_FORMAT + 1):
        raise InputError(
            f"{path} has format {content.get('format')}; the supported formats are 1 to {LATEST_FORMAT}. "
            "Run asom again to rewrite it."
        )


def migrate_study_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """Return a study's manifest with defaults for the keys that earlier formats lack. "format" is unchanged."""
    format_3_defaults = {"references": ["majority"], "tuned": {}, "forward_chaining": False}
    return {"repeats": 1, "frozen": None, "swept_data": []} | format_3_defaults | manifest


def migrate_fold_table(folds: pd.DataFrame, manifest: dict[str, Any]) -> pd.DataFrame:
    """Return the rows of `folds.csv` or `sweep.csv` with a `repeat` column, which format 1 lacks."""
    return folds.assign(repeat=0) if manifest["format"] == 1 else folds


def has_sweep_confusion(manifest: dict[str, Any]) -> bool:
    """Return whether a labelled sweep with this manifest has `sweep-confusion.csv`, which format 1 lacks."""
    return manifest["format"] > 1


def migrate_map(content: dict[str, Any]) -> dict[str, Any]:
    """Return the content of `map.json` with every key that the figures and tables read.

    Format 1 lacks the per-sample data of the HTML report, so its "partitions" list is empty.
    """
    if content["format"] > 1:
        return content
    planes = {plane["name"]: plane["values"] for plane in content["planes"]}
    marker_names = [name for cluster in content["clusters"] for name, *_ in cluster["features"]]
    names = list(dict.fromkeys([*planes, *marker_names]))
    suffixes = [next(filter(name.endswith, _FORMAT_1_KIND_BY_SUFFIX), "") for name in names]
    neuron_means = np.array([planes.get(name, [None] * len(content["neurons"])) for name in names], float)
    clusters = [
        cluster
        | {"name": "", "features": [[names.index(name), *means] for name, *means in cluster["features"]]}
        for cluster in content["clusters"]
    ]
    return content | {
        "maps": [*content["maps"][:-1], content["maps"][-1] | {"planes": encode_array(neuron_means)}],
        "neuron_clusters": [neuron["cluster"] for neuron in content["neurons"]],
        "clusters": clusters,
        "variables": {
            "name": [name.removesuffix(suffix) for name, suffix in zip(names, suffixes, strict=True)],
            "kind": [_FORMAT_1_KIND_BY_SUFFIX.get(suffix, "number") for suffix in suffixes],
            "role": ["used"] * len(names),
            "column": [""] * len(names),
        },
        "partitions": [],
    }


def migrate_score_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table of strings with "N samples" in its `data` column, where formats 1 and 2 have "N objects"."""
    if "data" not in table:
        return table
    return table.assign(data=[_FORMAT_2_SAMPLE_COUNT.sub(" samples", text) for text in table["data"]])


def find_incomparable_columns(file_name: str, stored_table: pd.DataFrame) -> list[str]:
    """Return the columns that were added or redefined after `stored_table` was written.

    A CSV table has no format number: an earlier format is recognized by the absence of the added columns.
    """
    added_column, redefined_columns = _FORMAT_2_COLUMN_CHANGES.get(file_name, (None, []))
    columns = [added_column, *redefined_columns] if added_column and added_column not in stored_table else []
    return columns + [column for column in _FORMAT_3_FOLD_COLUMNS if column not in stored_table]
