"""The settings that tuning selected, as a table and as sentences."""

import json
from collections import Counter
from typing import Any

import pandas as pd

from asom_cli.experiment.config.schema import Config
from asom_cli.experiment.entries import FoldEvaluation, FoldEvaluations

MAX_DESCRIBED_SELECTIONS = 5
TUNING_DTYPES = {
    "method": str,
    "fold": int,
    "tune_by": str,
    "uses_labels": bool,
    "score": float,
    "key": str,
    "value": str,
}


def list_tuned_methods(config: Config, evaluations: FoldEvaluations) -> dict[str, str]:
    """Return the `tune_by` of each method that had more than one candidate, by name."""
    return {
        method_entry.name: config.get_tuning_criterion(method_entry)
        for method_entry in config.methods
        if evaluations[method_entry.name, 0].tuned_values
    }


def build_tuning_table(config: Config, evaluations: FoldEvaluations) -> pd.DataFrame:
    """Return one row per tuned method, fold and key."""
    criteria = list_tuned_methods(config, evaluations)
    rows = [
        (
            method,
            fold,
            criteria[method],
            criteria[method] != "silhouette",
            evaluation.tuning_score,
            key,
            format_setting(value),
        )
        for (method, fold), evaluation in evaluations.items()
        for key, value in evaluation.tuned_values.items()
    ]
    return pd.DataFrame(rows, columns=list(TUNING_DTYPES)).astype(TUNING_DTYPES)


def describe_tuning(tune_by: str, folds: list[FoldEvaluation]) -> str:
    """Return a sentence with the criterion, and the most frequent selections."""
    selections = Counter(
        ", ".join(f"{key}={format_setting(value)}" for key, value in fold.tuned_values.items())
        for fold in folds
    )
    counts = [
        f"{selection} in {count}" for selection, count in selections.most_common(MAX_DESCRIBED_SELECTIONS)
    ]
    labels = "without labels" if tune_by == "silhouette" else "with the training labels"
    return f"Tuned in each training set by {tune_by}, {labels}: {'; '.join(counts)} of {len(folds)} folds."


def format_setting(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
