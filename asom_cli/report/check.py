"""Compare a run's tables with stored tables, for `--check`."""

import math
import re
from pathlib import Path

import pandas as pd

from asom_cli.errors import InputError
from asom_cli.report.results import Study, read_csv
from asom_cli.storage.migrations.results import find_incomparable_columns, migrate_score_table

STUDY_KEY_COLUMNS = {
    "verdict.csv": ["claim"],
    "accuracy.csv": ["method"],
    "uncertainty.csv": ["method"],
    "ttest.csv": ["method"],
    "overlap.csv": ["method"],
    "measures.csv": ["method"],
    "folds.csv": ["method", "fold"],
    "sweep-summary.csv": ["variant", "method"],
    "sweep.csv": ["variant", "method", "fold"],
    "means.csv": ["metric", "condition", "method"],
}
COMPARISON_KEY_COLUMNS = {
    "scores.csv": ["dataset", "method"],
    "references.csv": ["dataset", "method"],
    "ranks.csv": ["method"],
    "tests.csv": ["first", "second"],
}
KEY_COLUMNS = STUDY_KEY_COLUMNS | COMPARISON_KEY_COLUMNS
DERIVED_TABLES = ("ranks.csv", "tests.csv")
"""Sensitive to small score changes, so they are not compared if a stored scores.csv has changed."""
FREE_TEXT_COLUMNS = {"notes", "remarks"}
DERIVED_COLUMNS = {
    *("t", "p", "p_corrected", "pooled_p"),
    *("rival", "beaten", "detectable", "above_chance", "folds_reaching"),
}
"""Sensitive to small score changes, so they are compared only in rows whose scores are unchanged."""
ROUNDING_TOLERANCE = 2e-6
"""Tables are stored with six significant digits."""


def read_stored_tables(stored_directory: Path, command: str = "run") -> dict[str, pd.DataFrame]:
    """Read the tables in `stored_directory` as strings, by file name. Raise InputError if there are none."""
    file_names = COMPARISON_KEY_COLUMNS if command == "compare" else STUDY_KEY_COLUMNS
    paths = [stored_directory / file_name for file_name in file_names]
    tables = {path.name: _read_table(path) for path in paths if path.exists()}
    if not tables:
        raise InputError(
            f"{stored_directory} contains no stored tables ({', '.join(file_names)}). "
            f"--check must be the output directory of an earlier `asom {command}`."
        )
    return tables


def compare_tables(
    run_directory: Path, stored_directory: Path, tolerance: float, command: str = "run"
) -> list[str]:
    """Return one message per difference above `tolerance` between the tables in the two directories."""
    if not 0 <= tolerance < math.inf:
        raise InputError(f"--tolerance must be a finite number of at least 0; got {tolerance}.")
    expected_tables = read_stored_tables(stored_directory, command)
    if run_directory.samefile(stored_directory):
        raise InputError(f"--check and --out must be different directories; both are {stored_directory}.")
    swept_keys = set(Study(run_directory).manifest["swept"]) if command == "run" else set()
    if "scores.csv" in expected_tables and _find_differences(
        expected_tables["scores.csv"], _read_table(run_directory / "scores.csv"), 0, set()
    ):
        expected_tables = {
            name: table for name, table in expected_tables.items() if name not in DERIVED_TABLES
        }
    messages = []
    for file_name, expected in expected_tables.items():
        if not (run_directory / file_name).exists():
            messages.append(f"{file_name}: stored, but this run did not write it.")
            continue
        actual = _read_table(run_directory / file_name)
        ignored_columns = find_incomparable_columns(file_name, expected)
        differences = _find_differences(
            expected.drop(columns=ignored_columns, errors="ignore"),
            actual.drop(columns=ignored_columns, errors="ignore"),
            tolerance,
            exact_columns=swept_keys if "variant" in KEY_COLUMNS[file_name] else set(),
        )
        messages += [f"{file_name}: {difference}." for difference in differences]
        messages += _find_stale_copies(run_directory / file_name, stored_directory / file_name)
    return messages


def _find_stale_copies(actual_csv: Path, expected_csv: Path) -> list[str]:
    """Return one message per Markdown or LaTeX copy whose scores differ although the CSV files are identical."""
    if actual_csv.read_bytes() != expected_csv.read_bytes():
        return []
    path_pairs = [
        (actual_csv.with_suffix(suffix), expected_csv.with_suffix(suffix)) for suffix in (".md", ".tex")
    ]
    return [
        f"{expected.name}: its scores differ from those of {expected_csv.name}."
        for actual, expected in path_pairs
        if actual.is_file() and expected.is_file() and _extract_scores(actual) != _extract_scores(expected)
    ]


def _extract_scores(path: Path) -> list[bytes]:
    """Return the decimal numbers in the table rows of a Markdown or LaTeX file."""
    rows = [line for line in path.read_bytes().splitlines() if line.startswith(b"|") or line.endswith(b"\\")]
    return re.findall(rb"-?\d+\.\d+", b" ".join(rows).replace(b"$-$", b"-"))


def _read_table(path: Path) -> pd.DataFrame:
    """Read a table as strings, indexed by row labels such as "method kmeans, fold 0"."""
    key_columns = KEY_COLUMNS[path.name]
    table = migrate_score_table(read_csv(path, str).fillna(""))
    if (
        # A comparison of one method has no pairwise tests.
        (table.empty and path.name != "tests.csv")
        or not set(key_columns) < set(table) - FREE_TEXT_COLUMNS
        or table.duplicated(key_columns).any()
    ):
        raise InputError(
            f"{path} is not a valid result table: it must have one row of scores per {' and '.join(key_columns)}. "
            "Store it again from a new output directory."
        )
    row_labels = [
        ", ".join(f"{column} {value}" for column, value in zip(key_columns, row, strict=True))
        for row in table[key_columns].values
    ]
    return table.set_axis(row_labels).drop(columns=[*key_columns, *FREE_TEXT_COLUMNS], errors="ignore")


def _find_differences(
    expected: pd.DataFrame, actual: pd.DataFrame, tolerance: float, exact_columns: set[str]
) -> list[str]:
    """Describe the missing, new and changed cells. `exact_columns` are compared with tolerance 0."""
    differences = []
    for axis_name, expected_labels, actual_labels in (
        ("column", expected.columns, actual.columns),
        ("row", expected.index, actual.index),
    ):
        differences += [
            f"the {axis_name} '{label}' is missing" for label in expected_labels if label not in actual_labels
        ]
        differences += [
            f"the {axis_name} '{label}' is new" for label in actual_labels if label not in expected_labels
        ]
    common_columns = [column for column in expected if column in actual]
    score_columns = [column for column in common_columns if column not in DERIVED_COLUMNS]
    actual_rows = actual.to_dict("index")
    for row_label, expected_row in expected.to_dict("index").items():
        if (actual_row := actual_rows.get(row_label)) is None:
            continue
        has_equal_scores = all(
            _is_close(expected_row[column], actual_row[column], 0) for column in score_columns
        )
        for column in common_columns if has_equal_scores else score_columns:
            old_value, new_value = expected_row[column], actual_row[column]
            if not _is_close(old_value, new_value, 0 if column in exact_columns else tolerance):
                location = "the data" if column == "data" else f"{column} of {row_label}"
                differences.append(
                    f"{location} moved from {old_value or 'undefined'} to {new_value or 'undefined'}"
                )
    return list(dict.fromkeys(differences))


def _is_close(expected: str, actual: str, tolerance: float) -> bool:
    try:
        return expected == actual or abs(float(expected) - float(actual)) <= tolerance + ROUNDING_TOLERANCE
    except ValueError:
        return False
