"""Test section 7.2's claim: in every fold, at least 95% of the samples in overlapping areas are misclassified."""

import pandas as pd

from asom_cli.report.fold_scores import FoldScores

CLAIMED_ERROR_RATE = 0.95


def compute_overlap_errors(scores: FoldScores) -> pd.DataFrame | None:
    """Return each method's error rates inside and outside overlapping areas, or None without overlap counts."""
    if scores.confusion is None or "overlapping" not in scores.confusion:
        return None
    confusion = scores.confusion
    counts = pd.DataFrame(
        {"inside": confusion["overlapping"], "outside": confusion["count"] - confusion["overlapping"]}
    )
    fold_keys = [confusion["method"], confusion["fold"]]
    is_error = confusion["class"] != confusion["predicted"]
    sample_counts = counts.groupby(fold_keys, sort=False).sum()
    error_counts = counts.mul(is_error, axis=0).groupby(fold_keys, sort=False).sum()
    sample_totals = sample_counts.groupby("method", sort=False).sum()
    error_totals = error_counts.groupby("method", sort=False).sum()
    fold_error_rates = (error_counts["inside"] / sample_counts["inside"]).groupby("method", sort=False)
    return pd.DataFrame(
        {
            "overlapping": sample_totals["inside"],
            "wrong": error_totals["inside"] / sample_totals["inside"],
            "wrong_elsewhere": error_totals["outside"] / sample_totals["outside"],
            "folds": fold_error_rates.count(),
            "folds_reaching": fold_error_rates.agg(lambda rates: (rates >= CLAIMED_ERROR_RATE).sum()),
        }
    )


def list_supporting_methods(overlap_errors: pd.DataFrame) -> list[str]:
    """List the methods, with sample counts, that satisfy the claim in every fold that has overlapping samples."""
    supporting_rows = overlap_errors.query("folds > 0 and folds_reaching == folds")
    return [
        f"{method} (on {count:,} such samples)" for method, count in supporting_rows["overlapping"].items()
    ]
