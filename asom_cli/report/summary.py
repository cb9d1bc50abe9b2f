"""Build the JSON summary of a study that `--json` prints."""

import math
from pathlib import Path
from typing import Any

from asom_cli.report.results import Study
from asom_cli.report.tables.claims import CLAIMS, describe_majority_comparison, evaluate_claims
from asom_cli.report.tables.scores import build_study_tables
from asom_cli.report.tables.sweep import build_sweep_table, read_variants

SUMMARY_FORMAT = 2
MANIFEST_KEYS = ("name", "seed", "folds", "repeats", "clusters", "proposed", "ours", "references", "tuned")
TABLE_NAMES = ("accuracy", "ttest", "uncertainty", "overlap", "measures")


def summarise_study(directory: Path) -> dict[str, Any]:
    """Return the study in `directory` as strict JSON, with the fields that docs/results.md lists."""
    study = Study(directory)
    records = {name: table.frame.to_dict("records") for name, table in build_study_tables(study).items()}
    for record in records.get("accuracy", []):
        record["classes"] = {name: record.pop(f"class:{name}", None) for name in study.class_names}
    variants = read_variants(study)
    summary = {
        "format": SUMMARY_FORMAT,
        **{key: study.manifest[key] for key in MANIFEST_KEYS},
        "data": study.data | {"statement": study.statement},
        "notes": study.notes,
        "majority": describe_majority_comparison(study.scores) if study.class_names else None,
        "verdicts": [
            result.to_record()
            | {"title": CLAIMS[result.claim], "conclusion": result.conclusion, "evidence": result.evidence}
            for result in evaluate_claims(study)
        ],
        **{name: records.get(name, []) for name in TABLE_NAMES},
        "sweep": build_sweep_table(study, variants).frame.to_dict("records") if variants else [],
    }
    return _replace_non_finite(summary)


def _replace_non_finite(value: Any) -> Any:
    """Replace NaN and infinity with None, recursively."""
    if isinstance(value, dict):
        return {key: _replace_non_finite(nested_value) for key, nested_value in value.items()}
    if isinstance(value, list):
        return [_replace_non_finite(nested_value) for nested_value in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
